"""From a file of any supported kind to its table."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from ogive.tables.arrays import read_npy
from ogive.tables.body import Body
from ogive.tables.cells import GAP, Grid, is_value, quoted, text_of
from ogive.tables.delimiters import DELIMITERS, choose_splitter
from ogive.tables.layout import Layout, adjoin, find_layout, kinds_of, lies_sideways
from ogive.tables.names import counts_rows, find_headings
from ogive.tables.table import Table, naming
from ogive.tables.text import MIN_HEAD, first_lines, lines_of, to_utf8

MAX_BYTES = 2 << 30
BULK_BYTES = 1 << 19  # Below this, importing Arrow takes longer than it saves.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    skip: int = 0,
) -> Table:
    """Find the table in delimited text, a workbook or a .npy file.

    Titles, metadata, units, comments and footers are recognised, and so is the way in which numbers
    and dates are written. The options are for files that leave something in doubt.

    Parameters
    ----------
    source
        A path, or "-" for standard input.
    sheet
        A workbook's sheet, by name or by number from 1. By default, the first that holds a table.
    encoding
        Needed for text that is not UTF-8, UTF-16 or Windows-1252.
    delimiter
        The character between cells. A space stands for any run of spaces and tabs.
    decimal
        The decimal mark, "." or ",".
    dayfirst
        Whether 01/02/2024 is in February.
    skip
        The number of lines to pass over before looking for the table.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it is broken, ambiguous, too large or without numbers. Faults in a column are raised when
        that column is selected. The message is one line that names the file.

    Examples
    --------
    >>> x, y = read_table("run.csv").curve("time", "signal").columns  # doctest: +SKIP
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise ValueError(f"delimiter must be one character, and no quote, not {delimiter!r}")
    if skip < 0:
        raise ValueError(f"skip must be 0 or more, not {skip}")
    origin = "standard input" if source == "-" else os.fspath(source)
    reader = _Reader(origin, decimal, dayfirst, skip)
    with naming(origin):
        data = _read_bytes(source)
        if bytes(data[:4]) in _WORKBOOK_SIGNATURES:
            return reader.workbook(bytes(data), sheet)
        if bytes(data[:6]) == b"\x93NUMPY":
            return read_npy(data, origin)
        return reader.text(to_utf8(data, encoding), delimiter)


def _read_bytes(source: str | os.PathLike[str]) -> memoryview:
    with nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb") as file:
        size = 0 if source == "-" else os.fstat(file.fileno()).st_size
        if size > MAX_BYTES:
            data = None
        elif size:
            data = np.fromfile(file, np.uint8, size).data  # five times as quick as read()
        else:
            blocks = iter(lambda: file.read(1 << 20), b"")  # A pipe has no size.
            data = memoryview(b"".join(islice(blocks, 1 + (MAX_BYTES >> 20))))
    if data is None or len(data) > MAX_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_BYTES >> 30} GiB")
    if not re.search(rb"\S", data):
        raise ValueError("is empty")
    return data


@dataclass(frozen=True)
class _Reader:
    origin: str
    decimal: str | None
    dayfirst: bool | None
    skip: int

    def workbook(self, data: bytes, sheet: str | int | None) -> Table:
        from ogive.tables.workbooks import read_sheets

        tables = []
        for name, whole in read_sheets(data, sheet):
            grid = whole.part(int(np.searchsorted(whole.lines, self.skip + 1)))
            if any(any(map(is_value, kinds_of(row))) for row in grid.rows[:1000]):
                table, body = self._table(grid, None, None, "row")
                table.notes.append(f"sheet {quoted(name)}")
                if len(table.numeric) > 1 and len(body.layout.sample.rows) > 2:
                    return table
                tables.append((len(table.numeric) * len(body.layout.sample.rows), table))
        if not tables:
            raise ValueError("has no rows of numbers" + " on that sheet" * (sheet is not None))
        return max(tables, key=lambda entry: entry[0])[1]

    def text(self, data: memoryview, delimiter: str | None) -> Table:
        if re.match(rb'\s*(?:\{\s*"|\[\s*[\[{]|<[?!])', data):
            raise ValueError("is JSON or markup, not a table; save it as CSV")
        head = first_lines(data, self.skip)
        delimiters: tuple[str, ...] = (delimiter,) if delimiter else DELIMITERS
        if self.decimal == "," and not delimiter and not any('"' in line for line in head[-20:]):
            delimiters = tuple(mark for mark in delimiters if mark != ",")
        splitter = choose_splitter(head, delimiters)

        def split(skip: int) -> Grid:
            return splitter.grid(islice(lines_of(data), skip, None), skip + 1)

        if len(data) < BULK_BYTES or len(head) < MIN_HEAD:
            return self._table(split(self.skip), None, splitter.delimiter, "line")[0]
        grid = splitter.grid(head, self.skip + 1, whole=False)
        table, body = self._table(grid, split, splitter.delimiter, "line")
        above = islice(lines_of(data), body.layout.sample.lines[0] - 1)

        from ogive.tables.bulk import Bulk

        body.bulk = Bulk(data, len("".join(above).encode()), body.layout, splitter)
        return table

    def _table(
        self, grid: Grid, split: Callable[[int], Grid] | None, delimiter: str | None, word: str
    ) -> tuple[Table, Body]:
        """The table in a grid. If that is only the file's start, `split` reads on from a line."""
        if _is_sideways(grid):
            rows = [list(cells) for cells in zip(*grid.rows, strict=True)]
            grid, word = Grid([*range(1, len(rows) + 1)], rows), "cell"
        layout = find_layout(grid)
        headings = find_headings(grid, layout, spaced=delimiter in (" ", "  "))
        if delimiter == "," and self.decimal is None:
            _refuse_split_decimals(grid, layout, headings)
        given = [next(filter(None, names), "") for names in zip_longest(*headings, fillvalue="")]
        filled = [column for column, name in enumerate(given) if name]
        width = max(layout.pattern.width, 1 + max(filled, default=0))
        given = (given + [""] * width)[:width]
        names = [name or f"column {number}" for number, name in enumerate(given, 1)]

        def load() -> Grid:
            return split(layout.sample.lines[0] - 1) if split else grid.part(layout.start)

        body = Body(layout, names, width, load, self.decimal, self.dayfirst, delimiter, word)
        numeric = [n for n, kind in enumerate(layout.kinds[:width], 1) if is_value(kind)]
        if headings and len(numeric) > 2 and _is_index(headings[0][0], layout):
            numeric.remove(1)
        if body.date_and_clock:
            numeric.remove(body.date_and_clock[1] + 1)
        # A named column that starts with a long gap may yet hold numbers.
        if split or layout.goes_on:
            late = [c for c in filled if c < len(layout.kinds) and layout.kinds[c] == GAP]
            numeric = sorted(numeric + [column + 1 for column in late if body.has_values(column)])
        return Table(self.origin, [names, *headings], numeric, body), body


def _is_index(name: str, layout: Layout) -> bool:
    is_unnamed = name.lower() in ("", "unnamed: 0", "index", "...1")
    return is_unnamed and counts_rows(layout.sample.column(0))


def _is_sideways(grid: Grid) -> bool:
    widths = {len(row) for row in grid.rows[:4]}
    has_values = (all(map(is_value, kinds_of(row[1:10]))) for row in grid.rows)
    return len(widths) == 1 and lies_sideways(len(grid.rows), widths.pop()) and all(has_values)


def _refuse_split_decimals(grid: Grid, layout: Layout, headings: list[list[str]]) -> None:
    """Refuse whole numbers under too few names: their commas may be decimal marks."""
    sample = layout.sample
    above = grid.rows[layout.start - 1] if layout.start else []
    has_names = above and (headings or adjoin(grid, layout.start - 1, layout.start))
    if has_names and len(above) < layout.pattern.width:
        lines = [",".join(map(text_of, row)) for row in sample.rows]
        if all(re.fullmatch(r"[-\d,]+", line) for line in lines):
            raise ValueError(
                f"line {sample.lines[0]}: the commas in {quoted(lines[0])} may be decimal marks "
                "or separate columns; say which with --decimal , or --decimal ."
            )
