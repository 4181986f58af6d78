"""The quick way through large text files.

Arrow reads all but the last lines, where footers are. On meeting anything irregular it gives up,
and the file is read cell by cell, which either copes or names the line at fault.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from ogive.tables.cells import DATE, MARKERS, NUMBER, Cell, Grid
from ogive.tables.columns import Array, Notation
from ogive.tables.layout import Layout, kinds_of
from ogive.tables.table import Extract
from ogive.tables.text import COMMENT, Splitter, lines_of
from ogive.threads import core_count, in_threads

_TAIL_LINES = 20
_TAIL_BYTES = 1 << 18
_BLOCK = 1 << 20
_COMMENT_LINE = re.compile(rf"\n{COMMENT.pattern}[^\r\n]*".encode(), re.MULTILINE)
_LINE_FEED = re.compile(rb"\n")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?P<zone>Z|[-+][\d:]+)?)?")
_NULLS = sorted({case for marker in MARKERS for case in (marker, marker.lower(), marker.upper())})
_COMMENT_MARKS = b"#/%!="
_SPACE, _TAB, _NEWLINE, _RETURN, _QUOTE = b' \t\n\r"'


class Bulk:
    def __init__(self, data: memoryview, start: int, layout: Layout, splitter: Splitter) -> None:
        """The table's first row stands at the offset `start`."""
        ending = bytes(data[max(start, len(data) - _TAIL_BYTES) :]).splitlines(keepends=True)[1:]
        count = min(_TAIL_LINES, len(ending))
        # The tail follows a row of data, so that it holds all the signs of the table's end.
        while count < len(ending):
            rows = splitter.grid([ending[-count - 1].decode()], 1, whole=False).rows
            if rows and layout.pattern.is_data(kinds_of(rows[0])):
                break
            count += 1
        self._tail = memoryview(b"".join(ending[len(ending) - count :]))
        self._body = np.frombuffer(data[start : len(data) - len(self._tail)], np.uint8)
        self._sample, self._splitter = layout.sample, splitter

    def values(
        self, notations: dict[int, Notation], read_tail: Callable[[Grid, int], Extract]
    ) -> Extract | None:
        """The columns, with the last lines as `read_tail` reads them after a given line."""
        decimals = [notation.decimal for notation in notations.values() if notation.decimal]
        decimal = decimals[0] if decimals else "."
        types = {column: self._type(column, how, decimal) for column, how in notations.items()}
        try:
            table = self._read(types, decimal)
            pieces = list(map(_to_arrays, table.columns, notations.values()))
        except ValueError:
            return None
        # A footer that began before the last lines cannot be told from gaps.
        if all(np.isnan(chunks[-1][-1]) for chunks in pieces):
            return None
        tail = read_tail(self._split_tail(table), self._sample.lines[0] + len(table) - 1)
        arrays = [np.concatenate([*a, b]) for a, b in zip(pieces, tail.columns, strict=True)]
        lines = self._lines(table, tail.lines)
        gaps = np.flatnonzero(np.isnan(arrays[0][: len(table)]))
        for array in arrays[1:]:
            gaps = gaps[np.isnan(array[gaps])]
        if len(gaps):
            kept = np.ones(len(lines), bool)
            kept[self._empty_lines(gaps)] = False
            lines, arrays = lines[kept], [array[kept] for array in arrays]
        return Extract(lines, arrays, tail.notes)

    def cells(self, column: int) -> tuple[NDArray[np.int64], Sequence[Cell]] | None:
        """The lines and the text of a column."""
        try:
            table = self._read({column: pa.string()}, ".")
        except ValueError:
            return None
        tail = self._split_tail(table)
        return self._lines(table, tail.lines), table.column(0).to_pylist() + tail.column(column)

    def _lines(self, table: pa.Table, tail: Sequence[int] | Array) -> NDArray[np.int64]:
        lines = np.arange(self._sample.lines[0], self._sample.lines[0] + len(table) + len(tail))
        lines[len(table) :] = tail
        return lines

    def _split_tail(self, table: pa.Table) -> Grid:
        return self._splitter.grid(lines_of(self._tail), self._sample.lines[0] + len(table))

    @cached_property
    def _marks(self) -> set[int]:
        """Which of the bytes that call for care the lines hold."""
        blocks = (bytes(self._body[at : at + _BLOCK]) for at in range(0, len(self._body), _BLOCK))
        return {mark for block in blocks for mark in _COMMENT_MARKS + b'"\t\r' if mark in block}

    @cached_property
    def _text(self) -> NDArray[np.uint8]:
        """The lines with comments emptied and runs of spaces closed up."""
        text = self._body
        if self._marks.intersection(_COMMENT_MARKS):
            text = np.frombuffer(_COMMENT_LINE.sub(b"\n", text.data), np.uint8)
        if self._splitter.spaced:
            if _TAB in self._marks:
                text = np.where(text == _TAB, np.uint8(_SPACE), text)
            text = text[(text != _SPACE) | np.append(False, text[:-1] > _SPACE)]
            if (trailing := (text[:-1] == _SPACE) & (text[1:] < _SPACE)).any():
                text = text[np.append(~trailing, True)]
        return text

    @cached_property
    def _line_ends(self) -> NDArray[np.intp]:
        ends = self._text == _NEWLINE
        if _RETURN in self._marks:
            ends |= (self._text == _RETURN) & np.append(~ends[1:], True)
        return np.flatnonzero(ends)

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
        width = self._splitter.width
        read = partial(
            csv.read_csv,
            read_options=csv.ReadOptions(
                column_names=[str(column) for column in range(width)],
                block_size=max(_BLOCK, 2000 * width),
                use_threads=False,
            ),
            parse_options=csv.ParseOptions(
                delimiter=self._splitter.delimiter[0], ignore_empty_lines=False
            ),
            convert_options=csv.ConvertOptions(
                column_types={str(column): kind for column, kind in types.items()},
                include_columns=[str(column) for column in types],
                null_values=_NULLS,
                decimal_point=decimal,
                check_utf8=False,
            ),
        )
        if max(types) >= width:
            raise ValueError("most rows lack this column")
        # Where Arrow converts every cell, no comment or line break can hide in one.
        if len(types) == width and pa.string() not in types.values() and not self._splitter.spaced:
            with suppress(ValueError):
                return _in_pieces(read, self._body)
        table = _in_pieces(read, self._text)
        if _QUOTE in self._marks and len(table) != len(self._line_ends):
            raise ValueError("a quoted cell spans lines")
        return table

    def _empty_lines(self, rows: NDArray[np.intp]) -> list[int]:
        text, starts = self._text, np.append(0, self._line_ends + 1)
        filler = f' \t\r\n"{self._splitter.delimiter}'.encode()
        spans = zip(rows.tolist(), starts[rows].tolist(), starts[rows + 1].tolist(), strict=True)
        return [row for row, start, stop in spans if not bytes(text.data[start:stop]).strip(filler)]


def _in_pieces(read: Callable[[pa.Buffer], pa.Table], text: NDArray[np.uint8]) -> pa.Table:
    """Read on all cores. Arrow's own threads are capped by OMP_NUM_THREADS, which is for BLAS."""
    cores, tables = core_count(), list[pa.Table]()
    size = max(len(text) // (4 * cores), _BLOCK // 4)
    ends = (_LINE_FEED.search(text.data, at) for at in range(size, len(text), size))
    cuts = sorted({0, len(text), *(end.end() for end in ends if end)})
    pieces = [pa.py_buffer(text[start:stop]) for start, stop in pairwise(cuts)]
    in_threads(read, pieces, cores, tables.append)
    return pa.concat_tables(tables)


def _to_arrays(column: pa.ChunkedArray, notation: Notation) -> list[Array]:
    if column.type == pa.string():
        values, faulty = notation.parse(column.to_pylist())
        chunks, is_faulty = [values], faulty.any()
    else:
        chunks = [_view(chunk) for chunk in column.chunks if len(chunk)]
        is_faulty = np.any([np.isinf(chunk).any() for chunk in chunks])
    if is_faulty:
        raise ValueError("a cell holds no value")
    return chunks


def _view(chunk: pa.Array) -> Array:
    """A chunk of numbers or instants. Arrow's own conversion would import pandas."""
    validity, data = chunk.buffers()
    values = np.frombuffer(data, "f8" if chunk.type == pa.float64() else "M8[us]", len(chunk))
    if not chunk.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(chunk), bitorder="little")
    return np.where(valid, values, np.array(None, values.dtype))
