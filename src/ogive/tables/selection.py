"""Columns that have been read from a table, and an account of what was left out."""

from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from ogive.tables.layout.names import described
from ogive.tables.values.notation import Array
from ogive.tables.wording import abridged, counted, span


@dataclass(frozen=True, eq=False)
class Selection:
    """Columns of a table, as arrays of one length.

    Numbers are float64 with NaN for gaps, clock times are seconds, and dates are datetime64 with
    NaT for gaps. `numbers` holds each column's number, and `lines` each row's line, both from 1.
    """

    columns: list[Array]
    names: list[str]
    numbers: list[int]
    lines: NDArray[np.int64]
    notes: list[str] = field(default_factory=list, repr=False)
    word: str = field(default="line", repr=False)

    @property
    def gaps(self) -> int:
        """The count of cells without a value."""
        if len(self.columns) <= len(self.lines):
            return sum(int(np.isnan(column).sum()) for column in self.columns)
        alike = groupby(self.columns, key=attrgetter("dtype"))  # Many short ones go as one.
        return sum(int(np.isnan(np.concatenate([*columns])).sum()) for _, columns in alike)

    def describe(self) -> str:
        """One line that says which columns and lines were used, and what was left out."""
        columns, gaps = range(len(self.names)), self.gaps
        if self.word == "column":  # The file has its curves in rows.
            noun, size = "series", counted(len(self.lines), "point")
        else:
            noun, size = "column" + "s" * (len(columns) > 1), counted(len(self.lines), "row")
        parts = [
            f"{noun} {abridged(columns, lambda at: described(self.numbers[at], self.names[at]))}",
            f"{span(self.word, self.lines)} ({size})",
            counted(gaps, "gap") if gaps else "no gaps",
        ]
        if skipped := int(self.lines[-1] - self.lines[0]) + 1 - len(self.lines):
            parts.append(f"{counted(skipped, self.word)} without data skipped")
        return "; ".join(parts + self.notes)
