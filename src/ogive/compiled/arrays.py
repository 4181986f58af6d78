"""The arrays that kernels take."""

import ctypes
import math
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

WIDTH = 8
"""Floats in a vector: one register of 512 bits."""
FIRST = cast(int, np.int64(0))
"""Index 0. Passing a literal 0 would have Numba compile one more copy of the function called."""

Array: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]  # Indices of curves.
Flags: TypeAlias = NDArray[np.bool_]


def padded(length: int) -> int:
    """Round a length up to whole vectors."""
    return -(-length // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> Array:
    """Allocate on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) // 8 % WIDTH
    return memory[skip : skip + size].reshape(shape)
