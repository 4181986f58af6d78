"""Whether a table's curves run down its columns or along its rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np

from ogive.tables.blocks import Block
from ogive.tables.cells import (
    CLOCK,
    DATE,
    GAP,
    TEXT,
    Cell,
    Grid,
    is_value,
    kind_of,
    masked,
    text_of,
)
from ogive.tables.endings import count_readings
from ogive.tables.meanings import Meaning, meaning_of, words_of
from ogive.tables.names import Header
from ogive.tables.notation import Notation, rough_values
from ogive.tables.series import (
    FEWEST_POINTS,
    is_counter,
    is_designed,
    is_even,
    is_merged,
    is_ordered,
    spread,
    varies,
)

Orientation = Literal["columns", "rows"]

_CONDITIONS = 5  # rows of x and of conditions that may stand above the curves
_NUMBERED = re.compile(r"(\D*?)(\d+(?:\.\d+)?)(.*)")
_YEARS = range(1800, 2101)
_PLATE_ROW = re.compile(r"[A-P]?")


class Evidence(IntEnum):
    WEAK = 0  # It may just number the columns, or be a curve itself.
    ORDERED = 1
    NAMED = 2  # by its label, or by holding dates or times


@dataclass(frozen=True)
class Top:
    """A row that may hold x."""

    line: int
    label: str
    columns: list[int]
    cells: list[Cell]  # in those columns
    evidence: Evidence


def _rank(top: Top) -> tuple[Evidence, bool]:
    return top.evidence, meaning_of(top.label) in (Meaning.TIME, Meaning.DOSE)


def lies_sideways(rows: int, columns: int) -> bool:
    """Whether x and y run along the rows, as `numpy.savetxt(path, (x, y))` leaves them."""
    return rows <= 3 and columns >= 10


class Shape:
    """The signs of a table's orientation: the rows above its data, and the first of those."""

    def __init__(self, above: dict[int, list[str]], sample: Grid, block: Block, header: Header):
        self._above, self._sample, self._block, self._header = above, sample, block, header
        self.top = max(self._tops(), key=_rank, default=None)

    def orientation(self) -> Orientation | None:
        """None, if both are plausible."""
        top = self.top
        if top is None:
            return "columns"
        if not self._runs_down(top):
            is_bare = not self._block.pattern.labels and top.columns[0] == self._block.pattern.lead
            if top.evidence is Evidence.WEAK:
                return "columns" if is_bare else None
            return "rows"
        if top.evidence is Evidence.WEAK:
            return "columns"
        lead = self._block.pattern.lead
        is_named = self._header.captions[lead] and lead not in top.columns
        # Under the corner `Time`, the numbers 1, 2, 3 may as well be those of wells.
        first = rough_values(self._sample.column(lead))
        is_corner = top.columns[0] == lead + 1 and is_counter(first) and first[0] == 1
        is_clear = top.evidence is Evidence.ORDERED and not self._block.pattern.labels
        return "columns" if is_named and is_clear and not is_corner else None

    def holds_curves(self) -> bool:
        """False for what are clearly results or settings: few rows, or a label for each."""
        if self._block.is_patchwork:
            return False
        if self.orientation() != "columns":
            return not self._is_plate()
        if len(self._sample.rows) < FEWEST_POINTS or len(self._block.pattern.kinds) < 2:
            return False
        return not self._names_rows() or self._has_x(())

    def _runs_down(self, top: Top) -> bool:
        lead = self._block.pattern.lead
        if self._has_x(top.columns):
            return True
        if self._names_rows() or (lead in top.columns and top.line in self._above and lead):
            return False
        first = rough_values(self._sample.column(lead))
        return varies(first) and is_designed(first)

    def _has_x(self, others: Sequence[int]) -> bool:
        """Whether a column is named like x, and runs like it."""
        columns = [*self._block.pattern.kinds][: 4 * _CONDITIONS]
        named = (at for at in columns if at not in others and self._header.meaning(at).may_be_x)
        found = (rough_values(self._sample.column(column)) for column in named)
        return any(varies(values) and is_designed(values) for values in found)

    def _names_rows(self) -> bool:
        """Whether the labels before the values give most rows a name of their own."""
        pattern = self._block.pattern
        columns = [column for column in pattern.labels if column < pattern.lead]
        if self._header.meaning(pattern.lead) is Meaning.IDENTITY:
            first = rough_values(self._sample.column(pattern.lead))
            following = [*pattern.kinds][1:2]
            is_index = any(is_ordered(rough_values(self._sample.column(at))) for at in following)
            columns += [pattern.lead] * (not (is_index and is_counter(first)))
        names = set(zip(*map(self._sample.column, columns), strict=True))
        return 2 * len(names) > len(self._sample.rows)

    def _is_plate(self) -> bool:
        """Whether it has a value for each well, in rows A, B, C and columns 1, 2, 3."""
        labels = (self._sample.column(column) for column in self._block.pattern.labels[:1])
        is_lettered = any(all(_PLATE_ROW.fullmatch(text_of(c)) for c in row) for row in labels)
        return is_lettered and self.top is not None and self.top.evidence is Evidence.WEAK

    def _tops(self) -> Iterator[Top]:
        for line, names in self._above.items():
            cells, stem = _numbers_in(names)
            yield from self._top(line, cells, stem, is_heading=True)
        sample = self._sample
        for row, (line, cells) in enumerate(
            zip(sample.lines[:_CONDITIONS], sample.rows, strict=False)
        ):
            if len(sample.rows) > row + 1:
                for top in self._top(line, cells, None, is_heading=False):
                    if top.evidence is Evidence.NAMED or not (row or self._above):
                        yield top

    def _top(
        self, line: int, row: Sequence[Cell], stem: str | None, is_heading: bool
    ) -> Iterator[Top]:
        columns = [at for at, cell in enumerate(row) if is_value(kind_of(cell))]
        if len(columns) < FEWEST_POINTS:
            return
        stretch = [text_of(cell) for cell in row[columns[0] : max(self._block.pattern.kinds) + 1]]
        if is_merged([*map(bool, stretch)]) and is_value(self._block.kind(columns[0] + 1)):
            row = [*row[: columns[0]], *spread(stretch)]
            columns = [at for at, cell in enumerate(row) if is_value(kind_of(cell))]
        below = self._sample.rows[-2:]
        ends = [[row[at], *(each[at] for each in below if at < len(each))] for at in columns]
        columns = columns[: count_readings(ends, 0)]
        cells = [row[column] for column in columns]
        x = rough_values(cells)
        is_bare = not self._above and not self._block.pattern.labels
        if is_bare and lies_sideways(len(self._sample.rows), len(columns)):
            yield Top(line, "", columns, cells, Evidence.NAMED)
        elif (
            varies(x)
            and is_designed(x)
            and (is_heading or is_ordered(x) or self._label(row, columns))
        ):
            label = self._label(row, columns)
            yield Top(line, label, columns, cells, self._evidence(label, cells, stem, is_heading))

    def _label(self, row: Sequence[Cell], columns: list[int]) -> str:
        """The name of x before a row, if it is neither a column's name nor a curve's."""
        for column in reversed(range(columns[0])):
            label = text_of(row[column])
            below = [
                words_of(text_of(cell))[:1] for cell in self._sample.column(column)[:_CONDITIONS]
            ]
            is_own = self._block.kind(column) == TEXT and below.count(words_of(label)[:1]) < len(
                below
            )
            if meaning_of(label).may_be_x and (is_own or self._block.kind(column) == GAP):
                return label
        return ""

    def _evidence(
        self, label: str, cells: list[Cell], stem: str | None, is_heading: bool
    ) -> Evidence:
        x = rough_values(cells)
        is_temperature = meaning_of(label) is Meaning.TEMPERATURE
        if Notation().suiting(cells).kind in (CLOCK, DATE) or (label and not is_temperature):
            return Evidence.NAMED
        if is_temperature:
            return Evidence.NAMED if is_ordered(x) else Evidence.WEAK
        if stem is not None:
            says_x = meaning_of(stem).may_be_x and not (len(stem) == 1 and is_counter(x))
            return Evidence(says_x or all(value in _YEARS for value in x))
        if is_counter(x):
            names = (
                text_of(cell)
                for at in self._block.pattern.labels[:1]
                for cell in self._sample.column(at)
            )
            return Evidence(self._names_rows() and not all(map(_PLATE_ROW.fullmatch, names)))
        if is_heading or is_even(x):
            return Evidence.ORDERED
        # Chosen values have fewer digits than readings.
        digits = [
            np.mean([len(text_of(cell)) for cell in row[-len(cells) :]])
            for row in self._sample.rows[:2]
        ]
        return Evidence(bool(self._block.pattern.labels) and digits[0] < digits[1] - 1)


def _numbers_in(names: list[str]) -> tuple[list[str], str | None]:
    """The names; or if they are like `Day 1`, `Day 3`, their numbers and the word before those."""
    if sum(is_value(kind_of(name)) for name in names) >= FEWEST_POINTS:
        return names, None
    matches = [_NUMBERED.fullmatch(name) for name in names]
    forms = [match and (match[1], masked(match[3])) for match in matches]
    usual = max(counts := Counter(filter(None, forms)), key=counts.__getitem__, default=("", ""))
    numbers = [
        match[2] if match and form == usual else ""
        for match, form in zip(matches, forms, strict=True)
    ]
    return numbers, (usual[0] + usual[1]).strip(" _-=:")
