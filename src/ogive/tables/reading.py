"""From a file of any supported kind to its tables."""

import os
import re
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from ogive.tables.choice import choose
from ogive.tables.contents import Entry, Sheet, find_entries
from ogive.tables.formats.arrays import read_npy
from ogive.tables.formats.delimiters import DELIMITERS, choose_splitter
from ogive.tables.formats.lines import MIN_HEAD, first_lines, lines_of, to_utf8
from ogive.tables.layout.blocks import split
from ogive.tables.layout.orientation import Orientation
from ogive.tables.table import Table, naming
from ogive.tables.values.cells import NUMBER, quoted
from ogive.tables.values.notation import Notation

MAX_BYTES = 2 << 30
BULK_BYTES = 1 << 19  # Below this, importing Arrow takes longer than it saves.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: str | os.PathLike[str],
    *,
    table: str | int | None = None,
    curves_in: Orientation | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    skip: int = 0,
) -> Table:
    """Read a table from delimited text, a workbook or a .npy file.

    The file is split into its tables. Titles, metadata, units, comments and footers are recognised,
    and so is the way in which numbers and dates are written. The options are for files that leave
    something in doubt.

    Parameters
    ----------
    source
        A path, or "-" for standard input.
    table
        One of several tables, by number from 1 or by title. By default, the one that holds curves.
    curves_in
        "columns" or "rows": which way the curves run.
    sheet
        Only this sheet of a workbook, by name or by number from 1.
    encoding
        Needed for text that is not UTF-8, UTF-16 or Windows-1252.
    delimiter
        The character between cells. A space stands for any run of spaces and tabs.
    decimal
        The decimal mark, "." or ",".
    dayfirst
        Whether 01/02/2024 is in February.
    skip
        The number of lines to pass over before looking for the first table of curves.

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
    if curves_in not in (None, "columns", "rows"):
        raise ValueError(f"curves_in must be 'columns' or 'rows', not {curves_in!r}")
    file = File(source, sheet, encoding, delimiter, decimal, dayfirst, skip)
    with naming(file.origin):
        if file.is_array:
            if table not in (None, 1, "1"):
                raise ValueError("holds just one table")
            return read_npy(file.data, file.origin, curves_in)
        entries = file.entries()
        entry = choose(entries, table, takes_first=skip > 0)
        entry.refuse_split_decimals()
        found = entry.open(file.origin, curves_in)
    if len(entries) > 1:
        caption = entry.caption and f" ({entry.caption})"
        found.notes.append(f"table {entry.number} of {len(entries)}{caption}")
    elif entry.sheet.name:
        found.notes.append(f"sheet {quoted(entry.sheet.name)}")
    return found


@dataclass
class File:
    """A file, with what the user has said about it."""

    source: str | os.PathLike[str]
    sheet: str | int | None
    encoding: str | None
    delimiter: str | None
    decimal: str | None
    dayfirst: bool | None
    skip: int

    def __post_init__(self) -> None:
        decimal, delimiter, skip = self.decimal, self.delimiter, self.skip
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise ValueError(f"delimiter must be one character, and no quote, not {delimiter!r}")
        if skip < 0:
            raise ValueError(f"skip must be 0 or more, not {skip}")

    @property
    def origin(self) -> str:
        return "standard input" if self.source == "-" else os.fspath(self.source)

    @cached_property
    def data(self) -> memoryview:
        return _read_bytes(self.source)

    @property
    def is_array(self) -> bool:
        return bytes(self.data[:6]) == b"\x93NUMPY"

    def entries(self) -> list[Entry]:
        is_workbook = bytes(self.data[:4]) in _WORKBOOK_SIGNATURES
        return find_entries(self._workbook() if is_workbook else [self._text()])

    def _workbook(self) -> list[Sheet]:
        from ogive.tables.formats.workbooks import read_sheets

        sheets, notation = [], Notation(decimal=self.decimal, dayfirst=self.dayfirst)
        for name, whole, is_hidden in read_sheets(bytes(self.data), self.sheet):
            grid = whole.part(int(np.searchsorted(whole.lines, self.skip + 1)))
            sheets.append(Sheet(grid, split(grid), notation, name, is_hidden))
        return sheets

    def _text(self) -> Sheet:
        data = to_utf8(self.data, self.encoding)
        if re.match(rb'\s*(?:\{\s*"|\[\s*[\[{]|<[?!])', data):
            raise ValueError("is JSON or markup, not a table; save it as CSV")
        head = first_lines(data, self.skip)
        delimiters: tuple[str, ...] = (self.delimiter,) if self.delimiter else DELIMITERS
        if (
            self.decimal == ","
            and not self.delimiter
            and not any('"' in line for line in head[-20:])
        ):
            delimiters = tuple(mark for mark in delimiters if mark != ",")
        splitter = choose_splitter(head, delimiters)
        notation = Notation(NUMBER, self.decimal, self.dayfirst, splitter.delimiter)
        if len(data) >= BULK_BYTES and len(head) >= MIN_HEAD:
            from ogive.tables.formats.long_rows import read_long

            if sheet := read_long(data, self.skip, head, splitter, notation):
                return sheet
        grid = splitter.grid(islice(lines_of(data), self.skip, None), self.skip + 1)
        return Sheet(grid, split(grid), notation)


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
