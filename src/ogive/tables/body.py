"""The rows of a table: where they end, and whether they are whole."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ogive.tables.cells import (
    CLOCK,
    DATE,
    GAP,
    NUMBER,
    TEXT,
    Cell,
    Grid,
    is_value,
    kind_of,
    quoted,
    text_of,
)
from ogive.tables.columns import Array, Notation
from ogive.tables.layout import Layout, adjoin, kinds_of
from ogive.tables.numbers import AmbiguousCellError, decimal_mark
from ogive.tables.table import Extract, span
from ogive.tables.times import DAY, as_duration, past_midnight

if TYPE_CHECKING:
    from ogive.tables.bulk import Bulk

_SUMMARY = re.compile(
    r"(?:grand )?(?:totals?|summe?|mean|average|avg|median|std?\.? ?dev|std|sd|sem|count"
    r"|min(?:imum)?|max(?:imum)?)\.?|\D+[:=]",
    re.IGNORECASE,
)

_CLOCK_NAME = re.compile(r"time|(?:uhr)?zeit|heure|hora|column ", re.IGNORECASE)
_DATE_NAME = re.compile(r"dat[eu]|day|time|yyyy", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"(?:1[89]|2[01])\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")


@dataclass
class Body:
    """The cells from a table's first row of data to the end of the file."""

    layout: Layout
    names: Sequence[str]
    width: int  # numbers beyond it show that a row is split wrongly
    load: Callable[[], Grid]
    decimal: str | None
    dayfirst: bool | None
    delimiter: str | None
    word: str  # what the file's rows are called
    bulk: "Bulk | None" = None

    def values(self, columns: list[int]) -> Extract:
        date, clock = self.date_and_clock or (-1, -1)
        joins_clock = date in columns and clock not in columns
        notations = {column: self._notation(column) for column in columns + [clock] * joins_clock}
        parse = partial(self._parse, notations)
        extract = self.bulk.values(notations, parse) if self.bulk else None
        lines, arrays, notes = extract or parse(self._grid, self.layout.sample.lines[0] - 1)
        if joins_clock:
            arrays[columns.index(date)] += as_duration(arrays.pop())
            notes.append(f"times of day from column {clock + 1}")
        for column, array in zip(columns, arrays, strict=True):
            if notations[column].kind == CLOCK:
                overnight = past_midnight(array)
                array[overnight] += DAY
                past = ", counting on past midnight" if overnight.any() else ""
                notes.append(f"{quoted(self.names[column])} in seconds{past}")
        if self.layout.earlier:
            notes.append(f"an earlier table at {self.word} {self.layout.earlier[0]}")
        return Extract(lines, arrays, notes)

    @cached_property
    def date_and_clock(self) -> tuple[int, int] | None:
        """The two columns in which a logger gives the day and the time of each reading."""
        kinds = self.layout.kinds
        for date, pair in enumerate(pairwise(kinds)):
            if pair == (DATE, CLOCK) and sum(map(is_value, kinds)) > 2:
                is_bare = ":" not in str(self.layout.sample.column(date)[0])
                if is_bare and _CLOCK_NAME.match(self.names[date + 1]):
                    return date, date + 1
        return None

    def labels(self, column: int, lines: NDArray[np.int64]) -> list[str]:
        known, cells = self._cells(column)
        texts = {cell: text_of(cell).strip('"') for cell in set(cells)}
        return [texts[cells[row]] for row in np.searchsorted(known, lines).tolist()]

    def has_values(self, column: int) -> bool:
        return any(is_value(kind_of(cell)) for cell in set(self._cells(column)[1]))

    def _cells(self, column: int) -> tuple[Sequence[int] | Array, Sequence[Cell]]:
        if self.bulk and (cells := self.bulk.cells(column)):
            return cells
        return self._grid.lines, self._grid.column(column)

    @cached_property
    def _grid(self) -> Grid:
        return self.load()

    @cached_property
    def _common_decimal(self) -> str | None:
        sample, columns = self.layout.sample, self.layout.pattern.kinds
        return decimal_mark(chain.from_iterable(map(sample.column, columns)))

    def _notation(self, column: int) -> Notation:
        kind = self.layout.kinds[column] if column < len(self.layout.kinds) else GAP
        sample = self.layout.sample.column(column)
        if _DATE_NAME.search(self.names[column]) and _are_compact_dates(sample):
            kind = DATE
        decimal = self.decimal or decimal_mark(sample) or self._common_decimal
        return Notation(kind if is_value(kind) else NUMBER, decimal, self.dayfirst, self.delimiter)

    def _parse(self, notations: dict[int, Notation], grid: Grid, previous: int) -> Extract:
        """Read the rows that follow the line `previous`, up to a footer or another table."""
        arrays, faults = [], []
        for column, notation in notations.items():
            try:
                values, faulty = notation.parse(grid.column(column))
            except AmbiguousCellError as error:
                raise ValueError(f"{self.word} {grid.lines[error.row]}: {error}") from None
            arrays.append(values)
            faults.append(faulty)
        lines = np.array(grid.lines, np.int64)
        filled = ~np.all([np.isnan(values) for values in arrays], axis=0)
        faulty = np.any(faults, axis=0)
        detached = np.diff(lines, prepend=previous) > 1
        stop = self._next_section(grid, filled & ~faulty, detached)
        end = self._footer(grid, filled[:stop])
        self._refuse_cut_off(grid, end, stop)
        if not end and previous < self.layout.sample.lines[0]:
            end = stop  # A column of text: quote its first cell.
        for row in np.flatnonzero(faulty[:end])[:1]:
            column = next(c for c, fault in zip(notations, faults, strict=True) if fault[row])
            raise ValueError(
                f"{self.word} {lines[row]}: {quoted(grid.rows[row][column])} in column "
                f"{quoted(self.names[column])} is not {notations[column].noun}; "
                "correct it, or write NA to leave it out"
            )
        self._refuse_ragged(grid.part(0, end))
        notes = []
        if end < len(lines):
            rest = "a footer or another table" if filled[stop:].any() else "a footer"
            notes.append(f"{span(self.word, lines[end:])} left out as {rest}")
        return Extract(lines[:end], [values[:end] for values in arrays], notes)

    def _next_section(self, grid: Grid, clean: Array, detached: Array) -> int:
        """Where an empty line is followed by a new heading, or by nothing but labelled results."""
        pattern, stop = self.layout.pattern, 0
        resumes = np.append(np.flatnonzero(clean), len(clean))
        for start in np.flatnonzero(detached & ~clean).tolist():
            if start >= stop:
                stop = resumes[np.searchsorted(resumes, start)]
                rows = grid.rows[start:stop]
                closes = stop == len(clean) and all(map(pattern.is_labelled, rows))
                if closes or any(map(pattern.is_heading, rows)):
                    return int(start)
        return len(clean)

    def _footer(self, grid: Grid, filled: Array) -> int:
        """Where the closing rows start that have no number in a used column, or sum up the rest."""
        for row in np.flatnonzero(filled)[::-1]:
            label = _label(grid.rows[row])
            if not _SUMMARY.fullmatch(label) or (row and label == _label(grid.rows[row - 1])):
                return int(row) + 1
        return 0

    def _refuse_cut_off(self, grid: Grid, end: int, stop: int) -> None:
        pattern = self.layout.pattern
        last = stop - 1
        if last < 0 or not (last < end or adjoin(grid, last - 1, last)):
            return
        cells = grid.rows[last]
        earlier = self.layout.sample.rows[:-1] + grid.rows[max(0, last - 10) : last]
        usual = min([self.width, *map(len, earlier)])
        is_lost = any(text_of(cell) for row in earlier for cell in row[len(cells) : usual])
        if is_lost and (last < end or pattern.tally(kinds_of(cells[:-1] or cells))[0]):
            raise ValueError(
                f"{self.word} {grid.lines[last]} has {len(cells)} of {usual} cells: "
                "the file seems to be cut off"
            )

    def _refuse_ragged(self, grid: Grid) -> None:
        """Refuse rows whose cells cannot be told to their columns."""
        spaced = bool(self.delimiter) and str(self.delimiter)[0] == " "
        widths = np.fromiter(map(len, grid.rows), int, len(grid.rows))
        for row in np.flatnonzero(widths != self.width).tolist():
            cells = grid.rows[row]
            spills = any(map(is_value, kinds_of(cells[self.width : self.width + 1])))
            if spills or (spaced and len(cells) < self.width):
                raise ValueError(
                    f"{self.word} {grid.lines[row]} has {len(cells)} cells "
                    f"where the table has {self.width} columns"
                )


def _are_compact_dates(cells: list[Cell]) -> bool:
    """Whether numbers are dates like 20240131. Read as numbers, they would jump at each month."""
    texts = [text_of(cell) for cell in cells if kind_of(cell) == NUMBER]
    return bool(texts) and all(map(_COMPACT_DATE.fullmatch, texts))


def _label(cells: list[Cell]) -> str:
    first = next(filter(text_of, cells), "")
    return text_of(first) if kind_of(first) == TEXT else ""
