"""The arrays that kernels take."""

import ctypes
import math
import threading
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

WIDTH = 8
"""Floats in a vector: one register of 512 bits."""

Array: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]  # Indices of curves.
Flags: TypeAlias = NDArray[np.bool_]
Memory = TypeVar("Memory")

_SCRATCH: Any = threading.local()
_MOST_KEPT, _LARGEST_KEPT = 24, 4000  # That is at most some megabytes for each thread.


def padded(length: int) -> int:
    """Round a length up to whole vectors."""
    return -(-length // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> Array:
    """Allocate on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) // 8 % WIDTH
    return memory[skip : skip + size].reshape(shape)


def scratch(make: Callable[..., Memory], *size: int) -> Memory:
    """What `make(*size)` gave this thread before, if it still has that. The contents are stale.

    Fresh memory would cost a small fit a tenth of its time.
    """
    kept, key = _SCRATCH.__dict__, (make, size)
    if key in kept:
        return cast(Memory, kept[key])
    if len(kept) >= _MOST_KEPT:
        kept.clear()
    memory = make(*size)
    if math.prod(size[:2]) <= _LARGEST_KEPT:
        kept[key] = memory
    return memory
