"""A table whose columns run down its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.meanings import Meaning, meaning_of, names_control
from ogive.tables.sources.rows import Rows, notations_of
from ogive.tables.sources.source import Values, to_values
from ogive.tables.values.cells import (
    CLOCK,
    DATE,
    NUMBER,
    TEXT,
    Cell,
    Grid,
    is_value,
    kind_of,
    kinds_of,
    labels_of,
    quoted,
    text_of,
)
from ogive.tables.values.notation import Array, Notation, Parsed, rough_values
from ogive.tables.values.ordinals import counting_word
from ogive.tables.values.series import is_merged, is_ordered
from ogive.tables.values.times import later_by
from ogive.tables.wording import abridged, span

_CLOCK_NAME = re.compile(r"time|(?:uhr)?zeit|heure|hora|column ", re.IGNORECASE)
_DATE_NAME = re.compile(r"dat[eu]|day|time|yyyy", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"(?:1[89]|2[01])\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


class Body:
    """The rows of a block, with `footer` the rows below it that belong to no table."""

    def __init__(
        self,
        rows: Rows,
        block: Block,
        names: Sequence[str],
        given: Notation,
        word: str,
        footer: Grid,
    ) -> None:
        self.lines, self.word = rows.lines, word
        self.times = {column for column, kind in enumerate(block.kinds) if kind in (CLOCK, DATE)}
        self._rows, self._block, self._names, self._footer = rows, block, names, footer
        self._is_spaced = (given.delimiter or "").startswith(" ")
        self._ends = rows.grid.ends()
        self._written = notations_of(self._ends, block, given)
        self._values: dict[int, Values] = {}
        self.ranks: dict[int, Array] = {}
        self._labels: dict[int, list[str]] = {}

    def read(self, columns: Sequence[int]) -> Values:
        date, clock = self.date_and_clock or (-1, -1)
        joins_clock = date in columns and clock not in columns
        wanted = [at for at in [*columns, *[clock] * joins_clock] if at not in self._values]
        for column, parsed in self.parse(wanted).items():
            self._values[column] = self._converted(column, parsed)
        found = {column: self._values[column] for column in columns}
        if joins_clock:
            both = Values.joined([found[date], self._values[clock]])
            instants = later_by(both.arrays[0], self.parse([clock])[clock].values)
            found[date] = Values([instants], both.faults, [f"times of day from column {clock + 1}"])
        return Values.joined(found[column] for column in columns)

    def parse(self, columns: Sequence[int]) -> dict[int, Parsed]:
        return self._rows.parse({column: self._notation(column) for column in columns})

    def cells(self, columns: Sequence[int]) -> dict[int, list[Cell]]:
        return self._rows.cells(columns) if columns else {}

    def locate(self, column: int, row: int) -> tuple[str, Cell]:
        return f"{self.word} {self.lines[row]}", self._rows.cells([column])[column][row]

    def labels(self, column: int) -> list[str]:
        if column not in self._labels:
            self._labels[column] = labels_of(self._rows.cells([column])[column])
        return self._labels[column]

    def first_and_last(self, column: int) -> list[str]:
        return labels_of(self._ends.column(column))

    def close(self, rows: int) -> list[str]:
        self._refuse_cut_off(rows == len(self.lines))
        self._refuse_ragged(self.lines[rows - 1])
        if not (rest := [*self.lines[rows:].tolist(), *self._footer.lines]):
            return []
        # A labelled row of numbers may be a result, or a sample that the user misses.
        labelled = (row for row in self._footer.rows if any(map(is_value, kinds_of(row))))
        labels = [cell for row in labelled for cell in row[:1] if kind_of(cell) == TEXT]
        shown = f" ({abridged(labels, quoted)})" * bool(labels)
        return [f"{span(self.word, rest)} left out as a footer{shown}"]

    @cached_property
    def date_and_clock(self) -> tuple[int, int] | None:
        """The two columns in which a logger gives the day and the time of each reading."""
        kinds = self._block.kinds
        for date, pair in enumerate(pairwise(kinds[: len(self._names)])):
            if pair == (DATE, CLOCK) and sum(map(is_value, kinds)) > 2:
                is_bare = ":" not in str(self._ends.column(date)[0])
                if is_bare and _CLOCK_NAME.match(self._names[date + 1]):
                    return date, date + 1
        return None

    def _converted(self, column: int, parsed: Parsed) -> Values:
        name, notation = self._names[column], self._notation(column)
        labels = self.labels(column) if parsed.faults else []
        is_read = bool(labels) and not np.isnan(parsed.values).all()
        controls = [row for row in parsed.faults if is_read and names_control(labels[row])]
        parsed = parsed._replace(faults=sorted({*parsed.faults} - {*controls}))
        values = to_values(parsed, notation, name, partial(self.locate, column))
        if controls:
            words = abridged([*dict.fromkeys(labels[row] for row in controls)], quoted)
            lines = f"{self.word}{'s' * (len(controls) > 1)} {abridged([*self.lines[controls]])}"
            values.notes.append(
                f"{lines} left out, with {words} for {quoted(name)} (write 0 if that is meant)"
            )
        if (column == self._block.pattern.lead or notation.kind == TEXT) and not values.faults:
            self._fill_down(column, values, controls)
        return values

    def _fill_down(self, column: int, values: Values, controls: list[int]) -> None:
        """Give an x that is written once for several rows to them all."""
        is_written = ~np.isnan(array := values.arrays[0])
        is_written[controls] = True
        if not is_written[1:2].all() and is_merged(is_written) and self._may_merge(column):
            written = np.flatnonzero(is_written)[np.cumsum(is_written) - 1]
            values.arrays[0], self.ranks[column] = array[written], np.arange(len(array)) - written
            name = quoted(self._names[column])
            values.notes.append(f"{name} repeated in the empty cells below it")

    def _notation(self, column: int) -> Notation:
        notation = self._written(column)
        if self._block.kind(column) == TEXT and counting_word(self.first_and_last(column)):
            return replace(notation, kind=TEXT)
        if notation.kind == CLOCK and meaning_of(self._names[column]) is Meaning.CONCENTRATION:
            return replace(notation, kind=NUMBER)  # A dilution of 1:10 is no time.
        # Read as numbers, dates like 20240131 would jump at each month.
        if _DATE_NAME.search(self._names[column]):
            cells = self._ends.column(column)
            texts = [text_of(cell) for cell in cells if kind_of(cell) == NUMBER]
            if texts and all(map(_COMPACT_DATE.fullmatch, texts)):
                return replace(notation, kind=DATE)
        return notation

    def _may_merge(self, column: int) -> bool:
        """Whether a value may stand for several rows. If each has its own time, those are gaps."""
        return meaning_of(self._names[column]).may_be_x or not any(
            meaning_of(name) is Meaning.TIME
            and is_ordered(rough_values(self._ends.column(at)), True)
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
