"""A table whose columns run down its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.meanings import Meaning, meaning_of
from ogive.tables.sources.rows import Rows, notations_of
from ogive.tables.sources.source import Values, span, to_values
from ogive.tables.values.cells import (
    CLOCK,
    DATE,
    NUMBER,
    Cell,
    is_value,
    kind_of,
    kinds_of,
    quoted,
    text_of,
)
from ogive.tables.values.notation import Notation, Parsed, rough_values
from ogive.tables.values.series import is_merged, is_ordered
from ogive.tables.values.times import later_by

_CLOCK_NAME = re.compile(r"time|(?:uhr)?zeit|heure|hora|column ", re.IGNORECASE)
_DATE_NAME = re.compile(r"dat[eu]|day|time|yyyy", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"(?:1[89]|2[01])\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


class Body:
    """The rows of a block, with `footer` the lines below it that belong to no table."""

    def __init__(
        self,
        rows: Rows,
        block: Block,
        names: Sequence[str],
        given: Notation,
        word: str,
        footer: Sequence[int],
    ) -> None:
        self.lines, self.word = rows.lines, word
        self.times = {column for column, kind in enumerate(block.kinds) if kind in (CLOCK, DATE)}
        self._rows, self._block, self._names, self._footer = rows, block, names, footer
        self._is_spaced = (given.delimiter or "").startswith(" ")
        self._written = notations_of(rows.grid, block, given)
        self._values: dict[int, Values] = {}
        self._labels: dict[int, list[str]] = {}

    def read(self, columns: Sequence[int]) -> list[Values]:
        date, clock = self.date_and_clock or (-1, -1)
        joins_clock = date in columns and clock not in columns
        wanted = [at for at in [*columns, *[clock] * joins_clock] if at not in self._values]
        for column, parsed in self.parse(wanted).items():
            locate = partial(self.locate, column)
            values = to_values(parsed, self._notation(column), self._names[column], locate)
            if column == self._block.pattern.lead and self._is_merged(column, values):
                values = _filled_down(values, self._names[column])
            self._values[column] = values
        found = {column: self._values[column] for column in columns}
        if joins_clock:
            days, times = found[date], self._values[clock]
            note = f"times of day from column {clock + 1}"
            instants = later_by(days.array, self.parse([clock])[clock].values)
            found[date] = Values(instants, days.fault or times.fault, note)
        return [found[column] for column in columns]

    def parse(self, columns: Sequence[int]) -> dict[int, Parsed]:
        return self._rows.parse({column: self._notation(column) for column in columns})

    def cells(self, columns: Sequence[int]) -> dict[int, list[Cell]]:
        return self._rows.cells(columns) if columns else {}

    def locate(self, column: int, row: int) -> tuple[str, Cell]:
        return f"{self.word} {self.lines[row]}", self._rows.cells([column])[column][row]

    def labels(self, column: int) -> list[str]:
        if column not in self._labels:
            cells = self._rows.cells([column])[column]
            texts = {cell: text_of(cell).strip('"') for cell in dict.fromkeys(cells)}
            self._labels[column] = [*map(texts.__getitem__, cells)]
        return self._labels[column]

    def close(self, rows: int) -> list[str]:
        self._refuse_cut_off(rows == len(self.lines))
        self._refuse_ragged(self.lines[rows - 1])
        rest = [*self.lines[rows:].tolist(), *self._footer]
        return [f"{span(self.word, rest)} left out as a footer"] if rest else []

    @cached_property
    def date_and_clock(self) -> tuple[int, int] | None:
        """The two columns in which a logger gives the day and the time of each reading."""
        kinds = self._block.kinds
        for date, pair in enumerate(pairwise(kinds[: len(self._names)])):
            if pair == (DATE, CLOCK) and sum(map(is_value, kinds)) > 2:
                is_bare = ":" not in str(self._rows.grid.part(0, 1).column(date)[0])
                if is_bare and _CLOCK_NAME.match(self._names[date + 1]):
                    return date, date + 1
        return None

    def _notation(self, column: int) -> Notation:
        notation = self._written(column)
        if notation.kind == CLOCK and meaning_of(self._names[column]) is Meaning.CONCENTRATION:
            return replace(notation, kind=NUMBER)  # A dilution of 1:10 is no time.
        # Read as numbers, dates like 20240131 would jump at each month.
        if _DATE_NAME.search(self._names[column]):
            cells = self._rows.grid.part(0, 1000).column(column)
            texts = [text_of(cell) for cell in cells if kind_of(cell) == NUMBER]
            if texts and all(map(_COMPACT_DATE.fullmatch, texts)):
                return replace(notation, kind=DATE)
        return notation

    def _is_merged(self, column: int, values: Values) -> bool:
        """Whether each value stands for several rows. If each has its own time, those are gaps."""
        array = values.array
        if values.fault or not np.isnan(array[1:2]).any() or not is_merged(~np.isnan(array)):
            return False
        first = self._rows.grid.part(0, 1000)
        return meaning_of(self._names[column]).may_be_x or not any(
            meaning_of(name) is Meaning.TIME and is_ordered(rough_values(first.column(at)), True)
            for at, name in enumerate(self._names)
        )

    def _refuse_cut_off(self, is_used: bool) -> None:
        *earlier, cells = self._rows.grid.rows[-100:]
        usual = min([len(self._names), *map(len, earlier)])
        is_lost = any(text_of(cell) for row in earlier for cell in row[len(cells) : usual])
        if is_lost and (is_used or self._block.pattern.tally(kinds_of(cells[:-1] or cells))[0]):
            raise ValueError(
                f"{self.word} {self.lines[-1]} has {len(cells)} of {usual} cells: "
                "the file seems to be cut off"
            )

    def _refuse_ragged(self, last: int) -> None:
        """Refuse rows, down to a line, whose cells cannot be told to their columns."""
        grid, width = self._rows.grid, len(self._names)
        widths = np.fromiter(map(len, grid.rows), int, len(grid.rows))
        for row in np.flatnonzero(widths != width).tolist():
            cells, line = grid.rows[row], grid.lines[row]
            spills = any(map(is_value, kinds_of(cells[width : width + 1])))
            if line <= last and (spills or (self._is_spaced and len(cells) < width)):
                raise ValueError(
                    f"{self.word} {line} has {len(cells)} cells where the table has {width} columns"
                )


def _filled_down(values: Values, name: str) -> Values:
    """Give an x that is written once for several rows to them all."""
    array, filled = values.array, ~np.isnan(values.array)
    notes = filter(None, [values.note, f"{quoted(name)} repeated in the empty cells below it"])
    written = np.flatnonzero(filled)[np.cumsum(filled) - 1]
    return Values(array[written], None, "; ".join(notes), np.arange(len(array)) - written)
