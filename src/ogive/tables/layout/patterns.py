"""What the rows of one table have in common, and how any other row stands to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from ogive.tables.layout.meanings import names_control
from ogive.tables.values.cells import (
    CLOCK,
    DATE,
    GAP,
    NUMBER,
    TEXT,
    TIME_UNITS,
    Cell,
    Kinds,
    is_value,
    text_of,
)

Shape = tuple[int, tuple[int, ...]]  # a row's width, and where it has text

_BAD_NUMBER = re.compile(r"[-+<>~.\s]*\d")
_OUT_OF_RANGE = re.compile(
    r"[<>≤≥]=? ?(?:[\d.,]+(?:e[-+]?\d+)?|[LU]?LO[DQ])"
    r"|OVRFLW|over(?:flow)?|range\?|undetermined|BLQ",
    re.IGNORECASE,
)


class Role(Enum):
    DATA = auto()
    FAULTY = auto()  # data, with bad cells or hardly any
    HEADING = auto()  # names over the columns of values
    REMARK = auto()  # a title, or a labelled result


@dataclass(frozen=True)
class Pattern:
    """The columns that hold values, with their kinds, and those that hold labels."""

    width: int
    kinds: dict[int, str]
    labels: tuple[int, ...]

    @classmethod
    def of(cls, rows: Counter[Kinds]) -> "Pattern":
        """The pattern of the usual rows among these, some of which hold values."""
        width, labels = usual = usual_shape(rows) or (0, ())
        columns: list[Counter[str]] = [Counter() for _ in range(width)]
        for row, count in rows.items():
            if shape_of(row) == usual:
                for column, kind in zip(columns, row, strict=True):
                    if is_value(kind):
                        column[kind] += count
        filled = [index for index, column in enumerate(columns) if column]
        fullest = max(column.total() for column in columns)
        # An x that is written once for several replicates still leads its rows.
        kept = [at for at in filled if 2 * columns[at].total() >= fullest or at == filled[0]]
        return cls(width, {at: columns[at].most_common(1)[0][0] for at in kept}, labels)

    @cached_property
    def lead(self) -> int:
        """The first column of values."""
        return min(self.kinds)

    def tally(self, row: Kinds) -> tuple[int, int]:
        """How many of the columns of values hold one in this row, and how many something else."""
        filled = [
            _suits(row[column], kind)
            for column, kind in self.kinds.items()
            if column < len(row) and row[column] != GAP
        ]
        return sum(filled), len(filled) - sum(filled)

    def is_data(self, row: Kinds) -> bool:
        values, others = self.tally(row)
        return not others and values >= min(2, len(self.kinds))

    def is_labelled(self, row: Kinds, cells: Sequence[Cell]) -> bool:
        """Whether a row has a word where its first value would stand, as in `Points, 25`."""
        has_text = self.lead < len(row) and row[self.lead] == TEXT
        return has_text and not _BAD_NUMBER.match(text_of(cells[self.lead]))

    def is_control(self, row: Kinds, cells: Sequence[Cell]) -> bool:
        """Whether a row has readings, and a word such as `DMSO` where its dose would stand."""
        has_readings = self.is_labelled(row, cells) and self.tally(row)[0] > 0
        return has_readings and names_control(text_of(cells[self.lead]))

    def role(self, row: Kinds, cells: Sequence[Cell]) -> Role:
        if self.is_data(row):
            return Role.DATA
        values, others = self.tally(row)
        least = min(2, len(self.kinds))
        # Beside a label, one such cell would otherwise pass for the name of its column.
        if least == 1 and others and _OUT_OF_RANGE.fullmatch(text_of(cells[self.lead])):
            return Role.FAULTY
        if not values and others >= max(len(self.kinds) / 2, least):
            return Role.HEADING if len(set(cells) - {""}) >= least else Role.REMARK
        has_own_label = any(column < self.lead for column in self.labels)
        is_reading = (values and has_own_label) or self.is_control(row, cells)
        if self.is_labelled(row, cells) and not is_reading:
            return Role.REMARK
        # A label with no readings has its place in the table. A title stands elsewhere, or alone.
        stray = (at for at, kind in enumerate(row[: self.lead]) if kind == TEXT)
        is_title = any(at not in self.labels or len(row) < self.width for at in stray)
        return Role.REMARK if is_title and not values else Role.FAULTY


def _suits(kind: str, column: str) -> bool:
    if column == CLOCK:
        return kind == CLOCK or kind in TIME_UNITS
    return kind == column or (kind == NUMBER and column != DATE)


def shape_of(row: Kinds) -> Shape:
    return len(row), tuple(column for column, kind in enumerate(row) if kind == TEXT)


def weight_of(row: Kinds) -> float:
    """How much data a row holds. A lone value is likely to be metadata."""
    values = sum(map(is_value, row))
    return values**2 / (values + row.count(TEXT) / 2) if values > 1 else values / 10


def usual_shape(rows: Counter[Kinds]) -> Shape | None:
    """The shape of the rows that hold most data."""
    weights: dict[Shape, float] = defaultdict(float)
    for row, count in rows.items():
        if weight := weight_of(row):
            weights[shape_of(row)] += count * weight
    return max(weights, key=weights.__getitem__, default=None)
