"""Where a table's columns come from: rows of cells, the same turned sideways, or arrays."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ogive.tables.values.cells import (
    CLOCK,
    DAY_AND_MONTH,
    NUMBER,
    TEXT,
    UNIT,
    Cell,
    kind_of,
    quoted,
    text_of,
)
from ogive.tables.values.notation import Array, Notation, Parsed
from ogive.tables.values.times import DAY, past_midnight


class Fault(NamedTuple):
    row: int
    message: str


class Values(NamedTuple):
    """Columns, with NaN or NaT at their gaps and faults. A fault matters once its row is used."""

    arrays: list[Array]
    faults: list[Fault]
    notes: list[str]

    @classmethod
    def joined(cls, parts: Iterable["Values"]) -> "Values":
        whole = cls([], [], [])
        for part in parts:
            whole.arrays.extend(part.arrays)
            whole.faults.extend(part.faults)
            whole.notes.extend(part.notes)
        return whole


def to_values(
    parsed: Parsed, notation: Notation, name: str, locate: Callable[[int], tuple[str, Cell]]
) -> Values:
    """Put a column's first fault into words. `locate` gives the place and the cell of a row."""
    array, faults, notes = parsed.values, [], []
    if parsed.doubt:
        faults = [Fault(parsed.doubt.row, f"{locate(parsed.doubt.row)[0]}: {parsed.doubt}")]
    elif parsed.faults:
        faults = [bad_cell(parsed.faults[0], *locate(parsed.faults[0]), name, notation)]
    if notation.kind == CLOCK:
        overnight = past_midnight(array)
        array = array + DAY * overnight
        onward = ", counting on past midnight" * bool(overnight.any())
        notes = [f"{quoted(name)} in seconds{onward}"]
    elif notation.kind == TEXT:
        notes = [f"{quoted(name)} as numbers"]
    return Values([array], faults, notes)


def bad_cell(row: int, place: str, cell: Cell, name: str, notation: Notation) -> Fault:
    cause = f"is not {notation.noun}; correct it, or write NA to leave it out"
    if UNIT.fullmatch(unit := kind_of(cell)) and UNIT.fullmatch(notation.kind):
        cause = f"is in {unit} where other cells are in {notation.kind}; write all in one unit"
    elif notation.kind == NUMBER and re.fullmatch(r"1[:/][\d,]+", text_of(cell)):
        cause = "is a ratio; write it as one number, such as 100 or 0.01 for 1:100"
    elif DAY_AND_MONTH.fullmatch(text_of(cell)):
        cause = "is a date without a clear year; write the years with four digits"
    return Fault(row, f"{place}: {quoted(cell)} in column {quoted(name)} {cause}")


class Source(Protocol):
    """Columns and rows count from 0."""

    word: str  # what the file calls a row
    times: set[int]  # the columns of dates and of clock times
    ranks: dict[int, Array]  # of the rows below each value, where it is written once for them all

    @property
    def lines(self) -> NDArray[np.int64]: ...

    def read(self, columns: Sequence[int]) -> Values: ...

    def labels(self, column: int) -> list[str]: ...

    def first_and_last(self, column: int) -> list[str]:
        """Some labels, which cost little however long the table is."""

    def close(self, rows: int) -> list[str]:
        """Check that so many rows are whole, and say what is left out below them."""
