"""NumPy's .npy files."""

import io
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ogive.tables.cells import quoted, text_of
from ogive.tables.columns import Array
from ogive.tables.layout import MAX_COLUMNS, lies_sideways
from ogive.tables.table import Extract, Table

_NUMERIC = "biufMm"
_HEADER_BYTES = 1 << 20


@dataclass
class _Arrays:
    names: list[str]
    columns: list[Array]
    word: str = "row"

    def values(self, columns: list[int]) -> Extract:
        arrays = [self._convert(column) for column in columns]
        return Extract(np.arange(1, len(arrays[0]) + 1), arrays, [])

    def labels(self, column: int, lines: NDArray[np.int64]) -> list[str]:
        array = self.columns[column][lines - 1]
        return [*map(text_of, (array if array.dtype.kind == "f" else array.astype(str)).tolist())]

    def _convert(self, column: int) -> Array:
        array, name = self.columns[column], quoted(self.names[column])
        if array.dtype.kind not in _NUMERIC:
            raise ValueError(f"column {name} holds {array.dtype.name}, not real numbers")
        for row in np.flatnonzero(np.isinf(array))[:1]:
            raise ValueError(f"row {row + 1}: '{array[row]}' in column {name} is not finite")
        if array.dtype.kind == "m":
            return np.asarray(array / np.timedelta64(1, "s"))
        return array.astype("M8[us]" if array.dtype.kind == "M" else np.float64)


def read_npy(data: memoryview, origin: str) -> Table:
    array = _load(data)
    if array.dtype.names and array.ndim == 1 and all(f.ndim == 0 for f in _fields(array.dtype)):
        names = [*map(text_of, array.dtype.names)]
        columns = [array[name] for name in array.dtype.names]
    elif array.ndim in (1, 2) and not array.dtype.names:
        array = array.reshape(len(array), -1)
        array = array if lies_sideways(*array.shape) else array.T
        if len(array) > MAX_COLUMNS:
            raise ValueError(f"has more than the limit of {MAX_COLUMNS:,} columns")
        columns = list(array)
        names = [f"column {number}" for number in range(1, len(columns) + 1)]
    else:
        raise ValueError(f"holds an array of shape {array.shape}, which is not a table")
    numeric = [n for n, column in enumerate(columns, 1) if column.dtype.kind in _NUMERIC]
    if not numeric:
        raise ValueError(f"holds {array.dtype.name}, not real numbers")
    return Table(origin, [names], numeric, _Arrays(names, columns))


def _fields(dtype: np.dtype[np.void]) -> list[np.dtype[np.generic]]:
    return [dtype[name] for name in dtype.names or ()]


def _load(data: memoryview) -> Array:
    """View the array in place, so that a false header cannot claim memory or run a pickle."""
    stream, npy = io.BytesIO(data[:_HEADER_BYTES]), np.lib.format
    try:
        is_first = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, fortran_order, dtype = read_header(stream)
    except Exception:  # The header is Python source, and its parser fails in many ways.
        raise ValueError("is a broken .npy file") from None
    if dtype.hasobject:
        raise ValueError("holds Python objects, which are unsafe to load; save plain numbers")
    if min(shape, default=1) <= 0 or not dtype.itemsize:
        raise ValueError("holds an empty array")
    if math.prod(shape) * dtype.itemsize > len(data) - stream.tell():
        raise ValueError("is a .npy file that has been cut off")
    return np.ndarray(shape, dtype, data, stream.tell(), order="F" if fortran_order else "C")
