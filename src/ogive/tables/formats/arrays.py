"""NumPy's .npy files."""

import io
import math
from collections.abc import Sequence

import numpy as np

from ogive.tables.layout.names import Header
from ogive.tables.layout.orientation import Orientation
from ogive.tables.layout.top_row import lies_sideways
from ogive.tables.sources.source import Fault, Values
from ogive.tables.table import Table
from ogive.tables.values.cells import MAX_COLUMNS, quoted, text_of
from ogive.tables.values.notation import Array

_NUMERIC = "biufMm"
_HEADER_BYTES = 1 << 20


class _Arrays:
    word = "row"

    def __init__(self, names: list[str], columns: list[Array]) -> None:
        self._names, self._columns = names, columns
        self.ranks: dict[int, Array] = {}
        self.lines = np.arange(1, len(columns[0]) + 1)
        self.times = {at for at, column in enumerate(columns) if column.dtype.kind in "Mm"}

    def read(self, columns: Sequence[int]) -> Values:
        return Values.joined(map(self._convert, columns))

    def labels(self, column: int) -> list[str]:
        array = self._columns[column]
        return [*map(text_of, (array if array.dtype.kind == "f" else array.astype(str)).tolist())]

    def first_and_last(self, column: int) -> list[str]:
        return self.labels(column)

    def close(self, rows: int) -> list[str]:
        return []

    def _convert(self, column: int) -> Values:
        array, name = self._columns[column], quoted(self._names[column])
        if array.dtype.kind not in _NUMERIC:
            fault = Fault(0, f"column {name} holds {array.dtype.name}, not real numbers")
            return Values([np.full(len(array), np.nan)], [fault], [])
        if array.dtype.kind == "m":
            return Values([np.asarray(array / np.timedelta64(1, "s"))], [], [])
        if array.dtype.kind == "M":
            return Values([array.astype(np.promote_types(array.dtype, "M8[us]"))], [], [])
        for row in np.flatnonzero(np.isinf(array))[:1]:
            fault = Fault(0, f"row {row + 1}: '{array[row]}' in column {name} is not finite")
            return Values([np.where(np.isinf(array), np.nan, array)], [fault], [])
        return Values([array.astype(np.float64)], [], [])


def read_npy(data: memoryview, origin: str, curves_in: Orientation | None) -> Table:
    array = _load(data)
    if array.dtype.names and array.ndim == 1 and all(f.ndim == 0 for f in _fields(array.dtype)):
        names = [*map(text_of, array.dtype.names)]
        columns = [array[name] for name in array.dtype.names]
    elif array.ndim in (1, 2) and not array.dtype.names:
        array = array.reshape(len(array), -1)
        is_sideways = curves_in == "rows" if curves_in else lies_sideways(*array.shape)
        array = array if is_sideways else array.T
        if len(array) > MAX_COLUMNS:
            raise ValueError(f"has more than the limit of {MAX_COLUMNS:,} columns")
        columns = list(array)
        names = [""] * len(columns)
    else:
        raise ValueError(f"holds an array of shape {array.shape}, which is not a table")
    numeric = [n for n, column in enumerate(columns) if column.dtype.kind in _NUMERIC]
    if not numeric:
        raise ValueError(f"holds {array.dtype.name}, not real numbers")
    header = Header([names])
    return Table(origin, header, numeric, _Arrays(header.names, columns))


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
