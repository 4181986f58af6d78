"""A table that has been found in a file, and the choice of its columns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ogive.tables.cells import quoted
from ogive.tables.columns import Array
from ogive.tables.names import spelling, without_unit

Column = str | int
_LISTED = 12  # names that a description shows before it abridges them


class Extract(NamedTuple):
    lines: NDArray[np.int64]
    columns: list[Array]
    notes: list[str]


class Source(Protocol):
    """Where a table's cells come from. Columns count from 0."""

    word: str

    def values(self, columns: list[int]) -> Extract: ...

    def labels(self, column: int, lines: NDArray[np.int64]) -> list[str]: ...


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
        return sum(int(np.isnan(column).sum()) for column in self.columns)

    def describe(self) -> str:
        """One line that says which columns and lines were used, and what was left out."""
        columns = [
            str(number) if name == f"column {number}" else f"{number} {quoted(name)}"
            for number, name in zip(self.numbers, self.names, strict=True)
        ]
        if len(columns) > _LISTED:
            columns[3:-1] = [f"{len(columns) - 4} more"]
        parts = [
            f"column{'s' * (len(columns) > 1)} {', '.join(columns)}",
            f"{span(self.word, self.lines)} ({_count(len(self.lines), 'row')})",
            _count(self.gaps, "gap") if self.gaps else "no gaps",
        ]
        if skipped := int(self.lines[-1] - self.lines[0]) + 1 - len(self.lines):
            parts.append(f"{_count(skipped, f'{self.word}')} without data skipped")
        return "; ".join(parts + self.notes)


class Table:
    """The table in a file, as `read_table` returns it. Cells are converted when they are selected.

    A column is given by its name, whatever its case and spaces, or by its number from 1.
    `names` lists every column, and `numeric` the numbers of those with numbers, times or dates.
    """

    def __init__(
        self, origin: str, headings: list[list[str]], numeric: list[int], source: Source
    ) -> None:
        self.origin = origin
        self.names = headings[0]
        self.numeric = numeric
        self.notes: list[str] = []
        self._headings = headings
        self._source = source

    def __repr__(self) -> str:
        return f"<Table of {self.origin}: {self._listing()}>"

    def select(self, *columns: Column) -> Selection:
        """These columns, or else all numeric ones, down to the last row with a value in any."""
        with naming(self.origin):
            indices = [self._index(column) for column in columns or self.numeric]
            distinct = list(dict.fromkeys(indices))
            lines, arrays, notes = self._source.values(distinct)
            if not len(lines) or all(map(_is_empty, arrays)):
                raise ValueError(f"column {quoted(self.names[indices[0]])} has no numbers")
        by_index = dict(zip(distinct, arrays, strict=True))
        return Selection(
            [by_index[index] for index in indices],
            [self.names[index] for index in indices],
            [index + 1 for index in indices],
            lines,
            self.notes + notes,
            self._source.word,
        )

    def curve(
        self,
        x: Column | Sequence[Column] | None = None,
        y: Column | None = None,
        sigma: Column | None = None,
    ) -> Selection:
        """Select x (one column or several), y and, if given, sigma, in that order.

        Where x or y is not given, it is the column of that name, or else the first numeric
        column that is not in use.
        """
        inputs: Sequence[Column | None]
        inputs = [x] if x is None or isinstance(x, str | int | np.integer) else [*x] or [None]
        wanted = [*inputs, y] + [sigma] * (sigma is not None)
        with naming(self.origin):
            indices = [None if column is None else self._index(column) for column in wanted]
            for place, name in ((0, "x"), (len(inputs), "y")):
                named = [index for index in self._matches(name) if index not in indices]
                if indices[place] is None and named:
                    indices[place] = named[0]
            unused = (number - 1 for number in self.numeric if number - 1 not in indices)
            chosen = [next(unused, -1) if index is None else index for index in indices]
            if -1 in chosen:
                raise ValueError(
                    "a curve needs columns of numbers for x and y, and there are too few "
                    f"among {self._listing()}"
                )
        selection = self.select(*(index + 1 for index in chosen))
        for name, column in zip(selection.names, selection.columns, strict=True):
            if _is_empty(column):
                raise ValueError(f"{self.origin}: column {quoted(name)} has no numbers")
        return selection

    def number(self, column: Column) -> int:
        """A column's number, from 1."""
        with naming(self.origin):
            return self._index(column) + 1

    def labels(self, column: Column, selection: Selection) -> list[str]:
        """The text of a column in the rows of a selection."""
        with naming(self.origin):
            return self._source.labels(self._index(column), selection.lines)

    def _index(self, column: Column) -> int:
        if not isinstance(column, str | int | np.integer):
            raise TypeError(f"a column is a name or a number from 1, not {column!r}")
        text = str(column).strip()
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return int(text) - 1
        matches = self._matches(text) if isinstance(column, str) else []
        if len(matches) > 1:
            numbers = " and ".join(str(index + 1) for index in matches)
            raise ValueError(f"columns {numbers} are called {quoted(text)}; give one by number")
        if not matches:
            raise ValueError(f"there is no column {quoted(text)}; there are {self._listing()}")
        return matches[0]

    def _matches(self, name: str) -> list[int]:
        exact, loose = self._lookups
        found = (names[spelling(name)] for names in loose if spelling(name) in names)
        return exact.get(name) or next(found, [])

    @cached_property
    def _lookups(self) -> tuple[dict[str, list[int]], list[dict[str, list[int]]]]:
        """The columns by exact name, and by ever looser names, down to those of other headings."""
        rows = [[*map(str, self.names)]]
        for heading in self._headings:
            rows += [[*map(spelling, heading)], [spelling(without_unit(name)) for name in heading]]
        lookups: list[dict[str, list[int]]] = [{} for _ in rows]
        for lookup, row in zip(lookups, rows, strict=True):
            for index, name in enumerate(row[: len(self.names)]):
                lookup.setdefault(name, []).append(index)
        return lookups[0], lookups[1:]

    def _listing(self) -> str:
        listed = [f"{number} {quoted(name)}" for number, name in enumerate(self.names[:400], 1)]
        return ", ".join(listed) + ", ..." * (len(self.names) > len(listed))


@contextmanager
def naming(origin: str) -> Iterator[None]:
    """Put the file's name before the message of any error about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{origin}: {error}") from None


def span(word: str, lines: NDArray[np.int64]) -> str:
    return f"{word} {lines[0]}" if len(lines) == 1 else f"{word}s {lines[0]}-{lines[-1]}"


def _is_empty(column: Array) -> bool:
    return bool(np.isnan(column[0]) and np.isnan(column).all())


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
