"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ogive.tables.layout.names import spelling
from ogive.tables.values.cells import Cell, Grid, quoted

_Value = int | float | str | bool | time | date | datetime | timedelta

MAX_UNPACKED = 1 << 30
MAX_CELLS = 50_000_000
_EPOCH, _ODS_EPOCH, _MAC_EPOCH = (
    datetime(1899, 12, 31),
    datetime(1899, 12, 30),
    datetime(1904, 1, 1),
)
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
_FAR_ROW = re.compile(rb' r="[A-Z]+(\d{4,10})"[^>/]*>')
_DAMAGE = CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError


def read_sheets(data: bytes, sheet: str | int | None) -> Iterator[tuple[str, Grid, bool]]:
    """The sheet asked for, or else every sheet: its name, its cells and whether it is hidden."""
    try:
        tells_merged = True
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _refuse_huge(archive)
                tells_merged = "content.xml" not in archive.namelist()  # Not for OpenDocument.
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        names = [entry.name for entry in sheets]
        shown = [entry.name for entry in sheets if entry.visible == SheetVisibleEnum.Visible]
        for name in names if sheet is None else [_find(sheet, names)]:
            cells = book.get_sheet_by_name(name, load_merged_cells=tells_merged)
            rows = cells.to_python(skip_empty_area=False)
            _unmerge(rows, cells.merged_cell_ranges if tells_merged else [])
            yield name, _to_grid(rows), name not in shown
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"is a broken workbook, or not a workbook ({cause})") from None


def _refuse_huge(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise ValueError(f"unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB")
    # Reading proves the stated sizes. A sheet is held whole, up to its farthest cell.
    for member in archive.infolist():
        with archive.open(member) as stream:
            xml = stream.read(member.file_size + 1)
        if letters := set(_FAR_COLUMN.findall(xml)):
            width = max(_column_number(name) for name in letters)
            if width * max(map(int, _FAR_ROW.findall(xml)), default=0) > MAX_CELLS:
                raise ValueError(f"has a sheet of more than the limit of {MAX_CELLS:,} cells")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _find(sheet: str | int, names: list[str]) -> str:
    for name in names:
        if isinstance(sheet, str) and spelling(name) == spelling(sheet):
            return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    listing = ", ".join(f"{number} {quoted(name)}" for number, name in enumerate(names, 1))
    raise ValueError(f"there is no sheet {quoted(str(sheet))}; there are {listing}")


def _unmerge(
    rows: list[list[_Value]], merged: list[tuple[tuple[int, int], tuple[int, int]]]
) -> None:
    """Give every cell of a merged range its value."""
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])


def _to_grid(rows: list[list[_Value]]) -> Grid:
    grid, epoch = Grid(), _epoch_of_times(rows)

    def convert(value: _Value) -> Cell:
        if epoch and isinstance(value, date) and value.year <= _MAC_EPOCH.year:
            instant = datetime.fromisoformat(value.isoformat())
            # The 1900 system counts a 29 February that never was.
            value = instant - (_ODS_EPOCH if epoch == _EPOCH and instant.month > 2 else epoch)
        if isinstance(value, timedelta):
            minutes, seconds = divmod(abs(value.total_seconds()), 60)
            sign = "-" * (value.days < 0)
            return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
        return float(value) if type(value) is int else str(value)

    for line, row in enumerate(rows, 1):
        cells = [
            value if type(value) is float or type(value) is str else convert(value) for value in row
        ]
        if any(not isinstance(cell, str) or cell.strip() for cell in cells):
            grid.lines.append(line)
            grid.rows.append(cells)
    return grid


def _epoch_of_times(rows: list[list[_Value]]) -> datetime | None:
    """The workbook's day 0, if times past 24 hours show as dates just after it.

    They do in cells that are formatted for a time of day. True dates would go on for years.
    """
    years = {value.year for row in rows for value in row if isinstance(value, date)}
    early = {year for year in years if year < 1950}
    if early == {_MAC_EPOCH.year}:
        return _MAC_EPOCH
    if early and early <= {1899, 1900}:
        return _ODS_EPOCH if 1899 in early else _EPOCH
    return None
