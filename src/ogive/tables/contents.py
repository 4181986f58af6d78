"""The tables of a file."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.header import counts_rows, find_header, find_title, header_of
from ogive.tables.layout.names import Header
from ogive.tables.layout.orientation import Orientation, Outline
from ogive.tables.layout.top_row import Evidence
from ogive.tables.sources.body import Body
from ogive.tables.sources.rows import Rows
from ogive.tables.sources.sideways import Sideways
from ogive.tables.table import Table
from ogive.tables.values.cells import (
    GAP,
    SAMPLE_ROWS,
    Grid,
    is_value,
    kind_of,
    kinds_of,
    labels_of,
    quoted,
    text_of,
)
from ogive.tables.values.notation import Notation
from ogive.tables.values.ordinals import counting_word

_HEADER_BLOCK = 2  # rows of numbers that may together be part of a header


@dataclass
class Sheet:
    """The cells of a text file or of one sheet of a workbook."""

    grid: Grid
    blocks: list[Block]
    notation: Notation
    name: str = ""  # A text file has none.
    is_hidden: bool = False
    long_rows: dict[int, Rows] = field(default_factory=dict)  # by the position of the first

    @property
    def word(self) -> str:
        return "row" if self.name else "line"


@dataclass
class Entry:
    """A table as it stands on its sheet."""

    sheet: Sheet
    block: Block
    above: dict[int, list[str]]  # the rows of its header, by line
    title: str
    footer: Grid = field(default_factory=Grid)
    number: int = 0

    @cached_property
    def rows(self) -> Rows:
        block = self.block
        return self.sheet.long_rows.get(block.rows[0]) or Rows(self.sheet.grid.take(block.rows))

    @cached_property
    def sample(self) -> Grid:
        return self.rows.grid.part(0, SAMPLE_ROWS)

    @cached_property
    def header(self) -> Header:
        return header_of([*self.above.values()], self.block)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.above, self.sample, self.block, self.header)

    @property
    def caption(self) -> str:
        sheet = self.sheet.name and f"sheet {quoted(self.sheet.name)}"
        return " on ".join(filter(None, [self.title and quoted(self.title), sheet]))

    def open(self, origin: str, curves_in: Orientation | None) -> Table:
        sheet, header, top = self.sheet, self.header, self.outline.top
        body = Body(self.rows, self.block, header.names, sheet.notation, sheet.word, self.footer)
        orientation = curves_in or self.outline.orientation
        if orientation == "rows":
            if top is None:
                raise ValueError("has no row of x above its curves, with numbers or dates in order")
            turned = Sideways(body, self.block, header, self.above, top, sheet.notation)
            return Table(origin, turned.header, turned.numeric, turned)
        table = Table(origin, header, self._numeric(body), body)
        for line, cells in [*self.above.items()][1:]:  # It may be a sample with a name for a dose.
            pattern, kinds = self.block.pattern, kinds_of(cells)
            if pattern.is_labelled(kinds, cells) and pattern.tally(kinds)[0]:
                label = quoted(cells[pattern.lead])
                table.notes.append(f"{sheet.word} {line} left out as a heading ({label})")
        if top and orientation is None:
            table.doubt = (
                f"the curves may run down the columns, or along the rows with x in {sheet.word} "
                f"{top.line}; choose with --curves-in columns or --curves-in rows"
            )
        return table

    def _numeric(self, body: Body) -> list[int]:
        block, captions = self.block, self.header.captions
        numeric = [column for column in range(len(captions)) if is_value(block.kind(column))]
        is_unnamed = captions[0].lower() in ("", "unnamed: 0", "index", "...1")
        if self.above and is_unnamed and len(numeric) > 2 and numeric[0] == 0:
            numeric = numeric[counts_rows(self.sample.column(0)) :]
        if body.date_and_clock:
            numeric.remove(body.date_and_clock[1])
        if len(self.rows.lines) > len(block.rows):  # Numbers may stand in the bulk alone.
            empty = [at for at, name in enumerate(captions) if name and block.kind(at) == GAP]
            for column, cells in (self.rows.cells(empty) if empty else {}).items():
                numeric += [column] * any(is_value(kind_of(cell)) for cell in set(cells))
        return sorted(numeric)

    def refuse_split_decimals(self) -> None:
        """Refuse whole numbers under too few names: their commas may be decimal marks."""
        grid, start, notation = self.sheet.grid, self.block.rows[0], self.sheet.notation
        if notation.delimiter != "," or notation.decimal or not start:
            return
        has_names = self.above or grid.adjoin(start - 1, start)
        if has_names and len(grid.rows[start - 1]) < self.block.pattern.width:
            lines = [",".join(map(text_of, row)) for row in self.sample.rows]
            if all(re.fullmatch(r"[-\d,]+", line) for line in lines):
                raise ValueError(
                    f"line {grid.lines[start]}: the commas in {quoted(lines[0])} may be decimal "
                    "marks or separate columns; say which with --decimal , or --decimal ."
                )


def find_entries(sheets: list[Sheet]) -> list[Entry]:
    """The tables on some sheets, numbered from 1. Stray numbers count only if there is no table."""
    entries = [entry for sheet in sheets for entry in _entries(sheet)]
    if not entries:
        raise ValueError("has no rows of numbers")
    for number, entry in enumerate(entries, 1):
        entry.number = number
    return entries


def _entries(sheet: Sheet) -> list[Entry]:
    """From the foot up, since a row of numbers may be a header of the table below it."""
    grid, spaced = sheet.grid, (sheet.notation.delimiter or "").startswith(" ")
    largest = max(sheet.blocks, key=lambda block: block.size, default=None)
    ends = [0] + [block.rows[-1] + 1 for block in sheet.blocks if len(block.rows) > _HEADER_BLOCK]
    entries: list[Entry] = []
    top = math.inf
    for block in reversed(sheet.blocks):
        free = ends[bisect_right(ends, block.rows[0]) - 1]
        rows, columns = len(block.rows), len(block.pattern.kinds)
        is_stray = columns < 2 and (rows < 3 or _are_settings(grid, block))
        if grid.lines[block.rows[0]] >= top or (is_stray and block is not largest):
            continue
        above = find_header(grid, block, free, spaced)
        names = next(iter(above.values()), [])
        if rows > _HEADER_BLOCK or block is largest or sum(map(bool, names)) >= columns > 1:
            top = min(above, default=grid.lines[block.rows[0]])
            title = find_title(grid, grid.lines[free - 1] if free else 0, top, spaced)
            entries.append(Entry(sheet, block, above, title))
    for entry in entries[:1]:
        entry.footer = grid.part(entry.block.rows[-1] + 1)
    entries.reverse()
    for place in range(1, len(entries)):
        entries[place] = _with_shared_header(entries[place], entries[place - 1])
    return entries


def _are_settings(grid: Grid, block: Block) -> bool:
    """Whether the labels beside a column of values are names, and not an x like `Day 3`."""
    rows, labels = grid.take(block.rows[:SAMPLE_ROWS]), block.pattern.labels
    return bool(labels) and not any(counting_word(labels_of(rows.column(at))) for at in labels)


def _with_shared_header(entry: Entry, earlier: Entry) -> Entry:
    """Sections may stand under one header, or one row of x."""
    if entry.above or entry.block.pattern != earlier.block.pattern:
        return entry
    top, own = earlier.outline.top, entry.outline.top
    if own and own.evidence > Evidence.WEAK:
        return entry
    rows = dict(zip(earlier.rows.grid.lines, earlier.rows.grid.rows, strict=True))
    is_x = top and top.line in rows and top.evidence > Evidence.WEAK
    shared = {top.line: [*map(text_of, rows[top.line])]} if top and is_x else {}
    return replace(entry, above=earlier.above | shared)
