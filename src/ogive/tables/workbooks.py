"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ogive.tables.cells import Cell, Grid, quoted
from ogive.tables.names import spelling

_Value = int | float | str | bool | time | date | datetime | timedelta

MAX_UNPACKED = 1 << 30
MAX_CELLS = 50_000_000
_EPOCH = datetime(1899, 12, 31)
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
_FAR_ROW = re.compile(rb' r="[A-Z]+(\d{4,10})"[^>/]*>')
_DAMAGE = CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError


def read_sheets(data: bytes, sheet: str | int | None) -> Iterator[tuple[str, Grid]]:
    """The name and cells of the sheet asked for, or else of every sheet, hidden ones last."""
    try:
        if data.startswith(b"PK"):
            _refuse_huge(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            sheets.sort(key=lambda entry: entry.visible != SheetVisibleEnum.Visible)
        names = [entry.name for entry in sheets]
        for name in names if sheet is None else [_find(sheet, names)]:
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            yield name, _to_grid(cells.to_python(skip_empty_area=False))
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"is a broken workbook, or not a workbook ({cause})") from None


def _refuse_huge(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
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


def _to_grid(rows: list[list[_Value]]) -> Grid:
    grid = Grid()
    clocks: set[int] = set()

    def convert(column: int, value: _Value) -> Cell:
        if isinstance(value, time):
            clocks.add(column)
        # A time past 24 hours in a cell formatted for the time of day looks like a date in 1900.
        if isinstance(value, date) and value.year <= 1900 and column in clocks:
            value = datetime.fromisoformat(value.isoformat()) - _EPOCH
        if isinstance(value, timedelta):
            minutes, seconds = divmod(abs(value.total_seconds()), 60)
            sign = "-" * (value.days < 0)
            return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
        return float(value) if type(value) is int else str(value)

    for line, row in enumerate(rows, 1):
        cells = [
            value if type(value) is float or type(value) is str else convert(column, value)
            for column, value in enumerate(row)
        ]
        if any(not isinstance(cell, str) or cell.strip() for cell in cells):
            grid.lines.append(line)
            grid.rows.append(cells)
    return grid
