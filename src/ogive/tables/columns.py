"""Turning the cells of a column into an array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.tables.cells import CLOCK, DATE, GAP, Cell, kind_of
from ogive.tables.numbers import decimal_mark, parse_numbers, refuse_ambiguous
from ogive.tables.times import parse_clocks, parse_dates

Array = NDArray[Any]


@dataclass
class Notation:
    """How a column is written. What is still unknown is learnt from the first cells to show it."""

    kind: str
    decimal: str | None
    dayfirst: bool | None
    delimiter: str | None

    @property
    def noun(self) -> str:
        return {CLOCK: "a clock time", DATE: "a date"}.get(self.kind, "a finite number")

    def parse(self, cells: Sequence[Cell]) -> tuple[Array, NDArray[np.bool_]]:
        """The values, and which cells are neither a value nor a gap."""
        values: Array
        if self.kind == CLOCK:
            values = parse_clocks(cells)
        elif self.kind == DATE:
            values, self.dayfirst = parse_dates(cells, self.dayfirst)
        else:
            self.decimal = self.decimal or decimal_mark(cells)
            if self.decimal is None:
                refuse_ambiguous(cells, self.delimiter)
            values = parse_numbers(cells, self.decimal or ".", self.kind)
        faulty = np.isnan(values)
        faulty[faulty] = [kind_of(cells[row]) != GAP for row in np.flatnonzero(faulty).tolist()]
        return values, faulty
