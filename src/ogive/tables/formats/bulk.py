"""The quick way through the middle of a large text file.

The tables are found among the first and last lines. Arrow reads all between, on condition that
those are further rows of one table. If they are not, the file is read cell by cell.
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

from ogive.tables.formats.lines import COMMENT
from ogive.tables.formats.text import Splitter
from ogive.tables.values.cells import DATE, MARKERS, NUMBER, Cell
from ogive.tables.values.notation import Array, Notation
from ogive.threads import core_count, in_threads

_BLOCK = 1 << 20
_COMMENT_LINE = re.compile(rf"\n{COMMENT.pattern}[^\r\n]*".encode(), re.MULTILINE)
_LINE_FEED = re.compile(rb"\n")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:]+(?:\.\d{1,6})?(?P<zone>Z|[-+][\d:]+)?)?")
_NULLS = sorted({case for marker in MARKERS for case in (marker, marker.lower(), marker.upper())})
_COMMENT_MARKS = b"#/%!="
_SPACE, _TAB, _NEWLINE, _RETURN, _QUOTE = b' \t\n\r"'


class IrregularError(Exception):
    """The middle of a file holds more than further rows of one table."""


class Bulk:
    """Whole lines that each have `width` cells, or none."""

    def __init__(self, data: memoryview, splitter: Splitter, width: int) -> None:
        self._body, self._splitter, self._width = np.frombuffer(data, np.uint8), splitter, width
        self.count = 0  # of lines, known once any column has been read

    def values(
        self, notations: dict[int, Notation], sample: Callable[[int], list[Cell]]
    ) -> dict[int, list[Array]]:
        """The columns that Arrow can convert by itself, in pieces."""
        decimal = next((how.decimal for how in notations.values() if how.decimal), ".")
        types = {at: _type(sample(at), how, decimal) for at, how in notations.items()}
        known = {at: kind for at, kind in types.items() if kind and at < self._width}
        try:
            table = self._read(known, decimal) if known else {}
        except pa.ArrowInvalid:
            return {}
        found = {
            at: [_view(piece) for piece in table[str(at)].chunks if len(piece)] for at in known
        }
        return {at: each for at, each in found.items() if not any(np.isinf(a).any() for a in each)}

    def cells(self, columns: Sequence[int]) -> dict[int, list[str]]:
        """The text of some columns."""
        known = [column for column in columns if column < self._width] or [0]
        try:
            table = self._read(dict.fromkeys(known, pa.string()), ".")
        except pa.ArrowInvalid:
            raise IrregularError from None
        empty = [""] * self.count
        return {at: table[str(at)].to_pylist() if at in known else empty for at in columns}

    def cell_counts(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """For each of some lines: 0 if it is empty, 1 if just one cell is filled, and else 2."""
        text, starts = self._text.data, np.append(0, self._line_ends + 1)
        delimiter = self._splitter.delimiter[0].encode()
        spans = zip(starts[rows].tolist(), starts[rows + 1].tolist(), strict=True)
        lines = (bytes(text[start:stop]).strip(b' \t\r\n"' + delimiter) for start, stop in spans)
        return np.array([bool(line) + (delimiter in line) for line in lines], np.intp)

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
            text = np.frombuffer(_COMMENT_LINE.sub(b"\n", b"\n" + text.data), np.uint8)[1:]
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

    def _read(self, types: dict[int, pa.DataType], decimal: str) -> pa.Table:
        read = partial(
            csv.read_csv,
            read_options=csv.ReadOptions(
                column_names=[str(column) for column in range(self._width)],
                block_size=max(_BLOCK, 2000 * self._width),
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
        table = None
        # Where Arrow converts every cell, no comment or line break can hide in one.
        is_plain = len(types) == self._width and pa.string() not in types.values()
        if is_plain and not self._splitter.spaced:
            with suppress(pa.ArrowInvalid):
                table = _in_pieces(read, self._body)
        if table is None:
            table = _in_pieces(read, self._text)
            if _QUOTE in self._marks and len(table) != len(self._line_ends):
                raise IrregularError  # A quoted cell spans lines.
        self.count = len(table)
        return table


def _type(sample: list[Cell], notation: Notation, decimal: str) -> pa.DataType | None:
    if notation.kind == NUMBER and notation.decimal in (decimal, None):
        cells = "".join(map(str, sample))
        is_grouped = ("," if decimal == "." else ".") in cells
        is_doubtful = notation.decimal is None and notation.delimiter == ";" and "." in cells
        if not (is_grouped or is_doubtful):
            return pa.float64()
    if notation.kind == DATE and (iso := _ISO.fullmatch(str(sample[0]))):
        return pa.timestamp("us", "UTC" if iso["zone"] else None)
    return None


def _in_pieces(read: Callable[[pa.Buffer], pa.Table], text: NDArray[np.uint8]) -> pa.Table:
    """Read on all cores. Arrow's own threads are capped by OMP_NUM_THREADS, which is for BLAS."""
    cores, tables = core_count(), list[pa.Table]()
    size = max(len(text) // (4 * cores), _BLOCK // 4)
    ends = (_LINE_FEED.search(text.data, at) for at in range(size, len(text), size))
    cuts = sorted({0, len(text), *(end.end() for end in ends if end)})
    pieces = [pa.py_buffer(text[start:stop]) for start, stop in pairwise(cuts)]
    in_threads(read, pieces, cores, tables.append)
    return pa.concat_tables(tables)


def _view(chunk: pa.Array) -> Array:
    """A chunk of numbers or instants. Arrow's own conversion would import pandas."""
    validity, data = chunk.buffers()
    values = np.frombuffer(data, "f8" if chunk.type == pa.float64() else "M8[us]", len(chunk))
    if not chunk.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(chunk), bitorder="little")
    return np.where(valid, values, np.array(None, values.dtype))
