"""A table that has been found in a file, and the choice of its columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ogive.tables.layout.header import Header, described, spelling, without_unit
from ogive.tables.roles.keys import find_keys, groups_of
from ogive.tables.roles.panels import Panel, find_panels
from ogive.tables.roles.variable import Variable
from ogive.tables.sources.source import Source, abridged, counted, span
from ogive.tables.values.cells import quoted
from ogive.tables.values.notation import Array

Column = str | int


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
        alike = groupby(self.columns, key=lambda column: column.dtype)  # Many short ones go as one.
        return sum(int(np.isnan(np.concatenate([*columns])).sum()) for _, columns in alike)

    def describe(self) -> str:
        """One line that says which columns and lines were used, and what was left out."""
        columns, gaps = [*zip(self.numbers, self.names, strict=True)], self.gaps
        if self.word == "column":  # The file has its curves in rows.
            noun, size = "series", counted(len(self.lines), "point")
        else:
            noun, size = "column" + "s" * (len(columns) > 1), counted(len(self.lines), "row")
        parts = [
            f"{noun} {abridged(columns, lambda each: described(*each))}",
            f"{span(self.word, self.lines)} ({size})",
            counted(gaps, "gap") if gaps else "no gaps",
        ]
        if skipped := int(self.lines[-1] - self.lines[0]) + 1 - len(self.lines):
            parts.append(f"{counted(skipped, self.word)} without data skipped")
        return "; ".join(parts + self.notes)


class Table:
    """A table of a file, as `read_table` returns it. Cells are converted when they are selected.

    A column is given by its name, whatever its case and spaces, or by its number from 1.
    `names` lists every column, and `numeric` the numbers of those with numbers, times or dates.
    If the file has its curves in rows, each row is a column here.
    """

    def __init__(self, origin: str, header: Header, numeric: list[int], source: Source) -> None:
        self.origin, self.header, self.source = origin, header, source
        self.names = header.names
        self.numeric = [column + 1 for column in numeric]
        kept = set(numeric)
        self.variables = [Variable(at, at in kept, header, source) for at in range(len(self.names))]
        self.notes: list[str] = []
        self.doubt = ""  # why the columns cannot be chosen by default

    def __repr__(self) -> str:
        return f"<Table of {self.origin}: {self._listing()}>"

    def select(self, *columns: Column, also_used: Sequence[Variable] = ()) -> Selection:
        """These columns, or else all numeric ones, down to the last row with a value in any."""
        with naming(self.origin):
            indices = [self._index(column) for column in columns or self.numeric]
            found = self.source.read(indices)
            rows = _count_rows([values.array for values in found])
            faults = [each.fault for each in found if each.fault]
            # Text below the last number is a footer.
            if faults := [fault for fault in faults if fault.row < rows or not rows]:
                raise ValueError(min(faults, key=lambda fault: fault.row).message)
            if not rows:
                raise ValueError(f"column {quoted(self.names[indices[0]])} has no numbers")
            closing = self.source.close(rows)
        used = {*indices, *(each.index for each in also_used)}
        unused = abridged([n - 1 for n in self.numeric if n - 1 not in used], self.header.describe)
        notes = [*dict.fromkeys(values.note for values in found if values.note)]
        return Selection(
            [values.array[:rows] for values in found],
            [self.names[index] for index in indices],
            [index + 1 for index in indices],
            self.source.lines[:rows],
            self.notes + closing + notes + [f"not used: {unused}"] * bool(unused),
            self.source.word,
        )

    def every_row(self, *columns: Column) -> Selection:
        """These columns in all rows of the table, with a gap wherever a cell holds no number."""
        with naming(self.origin):
            indices = list(map(self._index, columns))
            arrays = [values.array for values in self.source.read(indices)]
            notes = self.notes + self.source.close(len(self.source.lines))
        names, numbers = [self.names[at] for at in indices], [at + 1 for at in indices]
        return Selection(arrays, names, numbers, self.source.lines, notes, self.source.word)

    def curve(
        self,
        x: Column | Sequence[Column] | None = None,
        y: Column | Sequence[Column] | None = None,
        sigma: Column | None = None,
        by: Sequence[Column] = (),
    ) -> Selection:
        """Select x, y and, if given, sigma, in that order. x and y may each be several columns.

        By default x is the column that its name or place shows to be x, and y the first
        measurement. Where that is in doubt, an error names the choice. `by` lists columns that
        tell related curves apart, and so are neither.
        """
        xs, ys, errors, keys = map(self.find, (x, y, sigma, by))
        if not (xs and ys):
            with naming(self.origin):
                xs, ys = self._completed(xs, ys, errors + keys)
        selection = self.select(*(each.index + 1 for each in xs + ys + errors), also_used=keys)
        for name, column in zip(selection.names, selection.columns, strict=True):
            if not _count_rows([column]):
                raise ValueError(f"{self.origin}: column {quoted(name)} has no numbers")
        return selection

    def find(self, columns: Column | Iterable[Column] | None) -> list[Variable]:
        """None, one or several columns."""
        if isinstance(columns, str) or not isinstance(columns, Iterable):
            columns = [] if columns is None else [columns]
        return [self.variables[self.number(column) - 1] for column in columns]

    def replicates(self, column: Column) -> list[int]:
        """A column's number or, if neighbours share the name, the numbers of them all."""
        numbers = [index + 1 for index in self._matches(str(column).strip())]
        is_shared = len(numbers) > 1 and numbers[-1] - numbers[0] < len(numbers)
        return numbers if is_shared and not str(column).isdecimal() else [self.number(column)]

    def panels(self, xs: list[Variable], ys: list[Variable], taken: list[Variable]) -> list[Panel]:
        """Each x with its measurements, given those that the user has chosen."""
        if self.doubt and not (xs or ys):
            raise ValueError(self.doubt)
        return find_panels(self.variables, xs[0] if xs else None, ys, xs[1:] + taken)

    def keys(self, panel: Panel, taken: list[Variable]) -> list[Variable]:
        """The columns that name the curves, if the table is long."""
        used = {panel.x, *taken}
        return find_keys(panel.x, [each for each in self.variables if each not in used], panel.ys)

    def _completed(
        self, xs: list[Variable], ys: list[Variable], taken: list[Variable]
    ) -> tuple[list[Variable], list[Variable]]:
        given = {*xs, *ys, *taken}
        for chosen, name in (xs, "x"), (ys, "y"):
            named = (each for each in self.variables if spelling(each.caption) == name)
            chosen += [each for each in named if each not in given][: not chosen]
        if xs and ys:
            return xs, ys
        if len({*xs, *ys, *taken, *self.find(self.numeric)}) < 2 + len(taken):
            raise ValueError(
                "a curve needs columns of numbers for x and y, and there are too few "
                f"among {self._listing()}"
            )
        panel, *others = self.panels(xs, ys, taken)
        if ys and others:
            raise ValueError("those columns each have their own x; fit them with `ogive batch`")
        keys = [] if ys or len(xs) > 1 else self.keys(panel, taken)
        y = next(each for each in panel.ys if each not in keys)
        if not (xs or all(key.names_replicates for key in keys)):
            count = groups_of(keys, len(self.source.lines)).max() + 1
            names = " and ".join(quoted(key.name) for key in keys)
            raise ValueError(
                f"holds {count:,} curves, told apart by {names}; fit each with `ogive batch`, fit "
                f"them together with --by, or pool them with --x {panel.x.option} --y {y.option}"
            )
        return xs or [panel.x], ys or [y]

    def number(self, column: Column) -> int:
        """A column's number, from 1."""
        with naming(self.origin):
            return self._index(column) + 1

    def labels(self, column: Column, selection: Selection, as_names: bool = False) -> list[str]:
        """The text of a column in the rows of a selection. Names hold for rows merged with them."""
        with naming(self.origin):
            index = self._index(column)
            labels = self.variables[index].labels if as_names else self.source.labels(index)
        return [labels[row] for row in np.searchsorted(self.source.lines, selection.lines).tolist()]

    def _index(self, column: Column) -> int:
        if not isinstance(column, str | int | np.integer):
            raise TypeError(f"a column is a name or a number from 1, not {column!r}")
        if isinstance(column, int) and 1 <= column <= len(self.names):
            return column - 1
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
        for heading in [self.names, *self.header.rows]:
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


def _count_rows(columns: list[Array]) -> int:
    """The number of rows down to the last with a value."""
    if any(not np.isnan(column[-1]) for column in columns):
        return len(columns[0])
    return 1 + int(np.flatnonzero(~np.all([*map(np.isnan, columns)], axis=0)).max(initial=-1))
