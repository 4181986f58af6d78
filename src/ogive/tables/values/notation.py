"""Turning the cells of a column into an array."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.tables.values.cells import (
    CLOCK,
    DATE,
    GAP,
    NUMBER,
    TEXT,
    Cell,
    is_value,
    kind_of,
    kinds_of,
    text_of,
    usual_kind,
)
from ogive.tables.values.numbers import (
    AmbiguousCellError,
    decimal_mark,
    parse_numbers,
    refuse_ambiguous,
)
from ogive.tables.values.ordinals import ordinals_in
from ogive.tables.values.times import parse_clocks, parse_dates

Array = NDArray[Any]

_SAMPLE = 100  # cells that show a column's kind
_SWITCH = {"false": 0.0, "true": 1.0}


class Parsed(NamedTuple):
    values: Array
    faults: list[int]  # the cells that are neither a value nor a gap
    doubt: AmbiguousCellError | None = None  # If there is one, the values are just one reading.


@dataclass(frozen=True)
class Notation:
    """How a column is written. What is unknown is learnt from the first cells to show it."""

    kind: str = NUMBER  # Text is read for the numbers in it, as `Day 3` is.
    decimal: str | None = None
    dayfirst: bool | None = None
    delimiter: str | None = None

    @property
    def noun(self) -> str:
        nouns = {CLOCK: "a clock time", DATE: "a date", TEXT: "numbered like the others"}
        return nouns.get(self.kind, "a finite number")

    def suiting(self, cells: Sequence[Cell]) -> "Notation":
        """This notation, with the kind that most of the cells have."""
        kind = usual_kind(kinds_of(cells[:_SAMPLE]))
        return replace(self, kind=kind if is_value(kind) else NUMBER)

    def parse(self, cells: Sequence[Cell]) -> Parsed:
        try:
            values = self._values(cells)
        except AmbiguousCellError as doubt:
            return replace(self, decimal=".", dayfirst=False).parse(cells)._replace(doubt=doubt)
        missing = np.flatnonzero(np.isnan(values)).tolist()
        return Parsed(values, [row for row in missing if kind_of(cells[row]) != GAP])

    def _values(self, cells: Sequence[Cell]) -> Array:
        if self.kind == CLOCK:
            return parse_clocks(cells)
        if self.kind == DATE:
            return parse_dates(cells, self.dayfirst)
        if self.kind == TEXT:
            texts = [*map(text_of, cells)]
            pairs = zip(ordinals_in(texts).numbers, texts, strict=True)
            return parse_numbers([number or text for number, text in pairs], ".")
        # A FALSE among numbers is a spreadsheet's failed formula, and no zero.
        if all(text_of(cell).lower() in _SWITCH or kind_of(cell) == GAP for cell in cells):
            return np.array([_SWITCH.get(text_of(cell).lower(), np.nan) for cell in cells])
        decimal = self.decimal or decimal_mark(cells)
        if decimal is None:
            refuse_ambiguous(cells, self.delimiter)
        return parse_numbers(cells, decimal or ".", self.kind)


def as_numbers(values: Array) -> NDArray[np.float64]:
    """Numbers as they are, and dates as days."""
    if values.dtype.kind == "M":
        return np.asarray((values - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
    return values


def rough_values(cells: Sequence[Cell]) -> NDArray[np.float64]:
    """Cells as numbers, well enough to judge their order, with NaN for anything else."""
    return as_numbers(Notation().suiting(cells).parse(cells).values)
