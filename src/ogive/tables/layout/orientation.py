"""Whether a table's curves run down its columns or along its rows, and whether it has any."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.meanings import Meaning, counts_time
from ogive.tables.layout.names import Header
from ogive.tables.layout.top_row import Evidence, TopRow, find_top_row
from ogive.tables.values.cells import TEXT, Grid, kinds_of, labels_of, text_of
from ogive.tables.values.notation import rough_values
from ogive.tables.values.ordinals import counting_word
from ogive.tables.values.series import (
    FEWEST_POINTS,
    Floats,
    is_counter,
    is_designed,
    is_ordered,
    varies,
)

Orientation = Literal["columns", "rows"]

_PLATE_ROW = re.compile(r"[A-P]?")


class Outline:
    """A table as its header and a sample of its first rows show it."""

    def __init__(
        self, above: dict[int, list[str]], sample: Grid, block: Block, header: Header
    ) -> None:
        self._sample, self._block, self._header = sample, block, header
        self._lead, self._labels = block.pattern.lead, block.pattern.labels
        self.top = find_top_row(above, sample, block)

    @cached_property
    def orientation(self) -> Orientation | None:
        """None, if both are plausible."""
        top = self.top
        if top is None:
            return "columns"
        if self._has_x_down(top):
            return "columns" if top.evidence < Evidence.ORDERED or self._is_headed(top) else None
        is_bare = not self._labels and top.columns[0] == self._lead  # numbers, and nothing else
        if is_bare and top.evidence < Evidence.NAMED:
            return None if top.evidence is Evidence.ORDERED else "columns"
        if top.evidence is Evidence.COUNTS:
            return "rows" if self._names_rows and not (self._is_plate or top.label) else None
        return None if top.evidence is Evidence.WEAK else "rows"

    @cached_property
    def holds_curves(self) -> bool:
        """False for what are clearly results or settings: few rows, or a name for each."""
        if self._block.is_patchwork or self._is_plate:
            return False
        if self.top and self.top.evidence > Evidence.WEAK and self.orientation != "columns":
            return True
        if self._has_x_in_labels:
            return True
        if len(self._sample.rows) < FEWEST_POINTS or len(self._block.pattern.kinds) < 2:
            return False
        if self._has_named_x(()):
            return True
        # Points in no order need names for their columns, or they are just a grid of numbers.
        names = [self._header.captions[column] for column in self._block.pattern.kinds]
        is_named = set(kinds_of(names)) == {TEXT} and len(set(names)) > 1
        return not self._names_rows and (is_named or self._runs_like_x(self._lead))

    def _values(self, column: int) -> Floats:
        return rough_values(self._sample.column(column))

    def _runs_like_x(self, column: int) -> bool:
        return varies(values := self._values(column)) and is_designed(values)

    def _has_named_x(self, besides: Sequence[int]) -> bool:
        columns = sorted(set(self._block.pattern.kinds).difference(besides))
        return any(self._header.meanings[at].may_be_x and self._runs_like_x(at) for at in columns)

    @cached_property
    def _has_x_in_labels(self) -> bool:
        words = {at: counting_word(labels_of(self._sample.column(at))) for at in self._labels}
        return any(counts_time(word, self._header.captions[at]) for at, word in words.items())

    def _has_x_down(self, top: TopRow) -> bool:
        if self._has_named_x(top.columns) or (self._has_x_in_labels and not top.label):
            return True
        has_number_for_name = self._labels and self._header.captions[self._lead]
        if self._names_rows or (self._lead in top.columns and has_number_for_name):
            return False
        return self._runs_like_x(self._lead)

    def _is_headed(self, top: TopRow) -> bool:
        """Whether the first column is a named x, so that the numbers beside its name are names."""
        first = self._values(self._lead)
        # Under the corner `Time`, the numbers 1, 2, 3 may as well be those of wells.
        numbers_rows = top.columns[0] == self._lead + 1 and is_counter(first) and first[0] == 1
        is_named = bool(self._header.captions[self._lead]) and self._lead not in top.columns
        return is_named and top.evidence is Evidence.ORDERED and not (self._labels or numbers_rows)

    @cached_property
    def _names_rows(self) -> bool:
        """Whether labels, or a column such as `well`, give most rows a name of their own."""
        is_numbered = self._header.meanings[self._lead] is Meaning.IDENTITY
        is_topped = self.top is not None and self.top.evidence > Evidence.WEAK
        columns = [at for at in self._labels if at < self._lead or is_topped or is_numbered]
        if is_numbered and not self._counts_points():
            columns.append(self._lead)
        names = set(zip(*map(self._sample.column, columns), strict=True))
        return 2 * len(names) > len(self._sample.rows)

    def _counts_points(self) -> bool:
        """Whether the first column counts the rows, and the next may be x."""
        others = [
            at for at in self._block.pattern.kinds if not self.top or at not in self.top.columns
        ]
        is_followed = any(is_ordered(self._values(column)) for column in others[1:2])
        return is_followed and is_counter(self._values(self._lead))

    @cached_property
    def _is_plate(self) -> bool:
        """Whether it has a value for each well, in rows A, B, C and columns 1, 2, 3."""
        if not (self.top and self.top.evidence is Evidence.COUNTS and self.top.columns[0]):
            return False
        letters = map(text_of, self._sample.column(self.top.columns[0] - 1))
        return all(map(_PLATE_ROW.fullmatch, letters))
