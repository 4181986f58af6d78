"""What a file holds, as `ogive tables` lists it."""

from typing import Any, NamedTuple

from ogive.tables.choice import find_entry
from ogive.tables.contents import Entry
from ogive.tables.formats.arrays import read_npy
from ogive.tables.layout.orientation import Orientation
from ogive.tables.reading import File
from ogive.tables.table import naming
from ogive.tables.values.cells import GAP
from ogive.tables.wording import abridged, counted, span


class Listing(NamedTuple):
    number: int
    title: str
    sheet: str
    lines: tuple[int, int]  # the first and last of its data
    rows: int
    columns: int
    curves_in: str  # "columns", "rows", "columns or rows", or nothing for a table of results
    names: list[str]

    def describe(self) -> str:
        word = "row" if self.sheet else "line"
        place = [f"sheet {self.sheet!r}"] * bool(self.sheet) + [span(word, sorted({*self.lines}))]
        size = f"{counted(self.rows, 'row')} of {counted(self.columns, 'column')}"
        kind = f"curves in {self.curves_in}" if self.curves_in else "no curves"
        heading = f"Table {self.number}" + f": {self.title}" * bool(self.title)
        return f"{heading}\n  {', '.join(place)}; {size}; {kind}\n  {abridged(self.names)}"


def list_tables(
    source: str, table: str | None, curves_in: Orientation | None, **options: Any
) -> list[Listing]:
    file = File(source, **options)
    with naming(file.origin):
        if file.is_array:
            array = read_npy(file.data, file.origin, curves_in)
            rows, names = len(array.source.lines), array.names
            return [Listing(1, "", "", (1, rows), rows, len(names), "columns", names)]
        entries = file.entries()
        chosen = entries if table is None else [find_entry(entries, table)]
        return [_listing(entry, curves_in) for entry in chosen]


def _listing(entry: Entry, curves_in: Orientation | None) -> Listing:
    lines, outline = entry.rows.lines, entry.outline
    orientation = curves_in or (outline.orientation or "columns or rows") * outline.holds_curves
    names = entry.open("", curves_in).names
    filled = [
        at for at, name in enumerate(entry.header.captions) if name or entry.block.kind(at) != GAP
    ]
    if (curves_in or outline.orientation) != "rows":
        names = [names[column] for column in filled]
    place = entry.number, entry.title, entry.sheet.name, (int(lines[0]), int(lines[-1]))
    return Listing(*place, len(lines), len(filled), orientation, names)
