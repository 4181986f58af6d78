"""The quick way through large text files.

Arrow reads all but the last lines, where footers are. On meeting anything irregular it gives up,
and the file is read cell by cell, which either copes or names the line at fault.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from ogive.tables.cells import DATE, MARKERS, NUMBER, Cell, Grid
from ogive.tables.columns import Array, Notation
from ogive.tables.text import COMMENT, Splitter, lines_of

_TAIL_LINES = 100
_COMMENT_LINE = re.compile(rf"\n{COMMENT.pattern}[^\r\n]*".encode(), re.MULTILINE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?P<zone>Z|[-+][\d:]+)?)?")
_NULLS = sorted({case for marker in MARKERS for case in (marker, marker.lower(), marker.upper())})
_SPACE, _NEWLINE = b" \n"


class Bulk:
    def __init__(self, data: bytes, start: int, sample: Grid, splitter: Splitter) -> None:
        """The table's first row, which is also the sample's, stands at the offset `start`."""
        stop = len(data)
        for _ in range(_TAIL_LINES):
            stop = max(start, data.rfind(b"\n", start, stop - 1) + 1)
        self._data, self._start, self._stop = data, start, stop
        self._sample, self._splitter = sample, splitter

    def values(
        self, notations: dict[int, Notation]
    ) -> tuple[NDArray[np.int64], list[Array], Grid] | None:
        """Line numbers and columns up to the last lines, and those lines."""
        decimals = [notation.decimal for notation in notations.values() if notation.decimal]
        decimal = decimals[0] if decimals else "."
        types = {column: self._type(column, how, decimal) for column, how in notations.items()}
        try:
            table = self._read(types, decimal)
            arrays = [
                _to_array(column, notation)
                for column, notation in zip(table.columns, notations.values(), strict=True)
            ]
        except ValueError:
            return None
        lines = self._lines(table)
        tail = self._tail(table)
        gaps = np.flatnonzero(np.isnan(arrays[0]))
        for array in arrays[1:]:
            gaps = gaps[np.isnan(array[gaps])]
        if len(gaps):
            empty = self._empty_lines(gaps)
            lines, arrays = np.delete(lines, empty), [np.delete(array, empty) for array in arrays]
        # A footer that began before the last lines cannot be told from gaps.
        ends_in_gap = len(gaps) and gaps[-1] == len(table) - 1 and gaps[-1] not in empty
        return None if ends_in_gap or not len(lines) else (lines, arrays, tail)

    def cells(self, column: int) -> tuple[NDArray[np.int64], Sequence[Cell]] | None:
        try:
            table = self._read({column: pa.string()}, ".")
        except ValueError:
            return None
        tail = self._tail(table)
        lines = np.concatenate([self._lines(table), np.array(tail.lines, np.int64)])
        return lines, table.column(0).to_pylist() + tail.column(column)

    def _lines(self, table: pa.Table) -> NDArray[np.int64]:
        return np.arange(self._sample.lines[0], self._sample.lines[0] + len(table))

    def _tail(self, table: pa.Table) -> Grid:
        lines = lines_of(self._data[self._stop :])
        return self._splitter.grid(lines, self._sample.lines[0] + len(table))

    def _holds(self, text: bytes) -> bool:
        return self._data.find(text, self._start, self._stop) >= 0

    @cached_property
    def _text(self) -> NDArray[np.uint8]:
        """The lines for Arrow, with comments emptied and runs of spaces closed up."""
        view: bytes | memoryview = memoryview(self._data)[self._start : self._stop]
        if any(map(self._holds, (b"#", b"/", b"%", b"!", b"="))):
            view = _COMMENT_LINE.sub(b"\n", view)
        text = np.frombuffer(view, np.uint8)
        if self._splitter.spaced:
            text = (
                np.where(text == ord("\t"), np.uint8(_SPACE), text) if self._holds(b"\t") else text
            )
            text = text[np.append((text[:-1] != _SPACE) | (text[1:] > _SPACE), True)]
            text = text[(text != _SPACE) | np.append(False, text[:-1] != _NEWLINE)]
        return text

    def _type(self, column: int, notation: Notation, decimal: str) -> pa.DataType:
        """What Arrow can convert by itself. The rest it hands over as text."""
        if notation.kind == NUMBER and notation.decimal in (decimal, None):
            cells = "".join(map(str, self._sample.column(column)))
            is_grouped = ("," if decimal == "." else ".") in cells
            is_doubtful = notation.decimal is None and notation.delimiter == ";" and "." in cells
            if not (is_grouped or is_doubtful):
                return pa.float64()
        if notation.kind == DATE and (iso := _ISO.fullmatch(str(self._sample.column(column)[0]))):
            return pa.timestamp("us", "UTC" if iso["zone"] else None)
        return pa.string()

    def _read(self, types: dict[int, pa.DataType], decimal: str) -> pa.Table:
        table = csv.read_csv(
            pa.py_buffer(self._text),
            csv.ReadOptions(
                column_names=[str(column) for column in range(self._splitter.width)],
                block_size=max(1 << 20, 2000 * self._splitter.width),
            ),
            csv.ParseOptions(delimiter=self._splitter.delimiter[0], ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types={str(column): kind for column, kind in types.items()},
                include_columns=[str(column) for column in types],
                include_missing_columns=True,
                null_values=_NULLS,
                decimal_point=decimal,
                check_utf8=False,
            ),
        )
        if self._holds(b'"') and len(table) != np.count_nonzero(self._text == _NEWLINE):
            raise ValueError("a quoted cell spans lines")
        return table

    def _empty_lines(self, rows: NDArray[np.intp]) -> list[int]:
        starts = np.append(0, np.flatnonzero(self._text == _NEWLINE) + 1)
        filler = f' \t\r\n"{self._splitter.delimiter}'.encode()
        text = self._text.data
        return [
            row
            for row in rows[rows < len(starts) - 1].tolist()
            if not bytes(text[starts[row] : starts[row + 1]]).strip(filler)
        ]


def _to_array(column: pa.ChunkedArray, notation: Notation) -> Array:
    if column.type == pa.string():
        values, faulty = notation.parse(column.to_pylist())
    else:
        values = np.concatenate([_view(chunk) for chunk in column.chunks])
        faulty = np.isinf(values)
    if faulty.any():
        raise ValueError("a cell holds no value")
    return values


def _view(chunk: pa.Array) -> Array:
    """A chunk of numbers or instants. Arrow's own conversion would import pandas."""
    validity, data = chunk.buffers()
    values = np.frombuffer(data, "f8" if chunk.type == pa.float64() else "M8[us]", len(chunk))
    if not chunk.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(chunk), bitorder="little")
    return np.where(valid, values, np.array(None, values.dtype))
