"""A table that has been found in a file, and the choice of its columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from ogive.tables.cells import quoted
from ogive.tables.names import Header, spelling, without_unit
from ogive.tables.notation import Array
from ogive.tables.roles import Panel, Roles
from ogive.tables.source import Source, abridged, counted, not_used, span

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
        return sum(int(np.isnan(column).sum()) for column in self.columns)

    def describe(self) -> str:
        """One line that says which columns and lines were used, and what was left out."""
        columns = [
            str(number) if name == f"column {number}" else f"{number} {quoted(name)}"
            for number, name in zip(self.numbers, self.names, strict=True)
        ]
        noun, across = ("column", "row") if self.word != "column" else ("series", "point")
        parts = [
            f"{noun}{'s' * (len(columns) > 1 and noun == 'column')} {abridged(columns)}",
            f"{span(self.word, self.lines)} ({counted(len(self.lines), across)})",
            counted(self.gaps, "gap") if self.gaps else "no gaps",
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
        self.roles = Roles(header, numeric, source)
        self.notes: list[str] = []
        self.doubt = ""  # why the columns cannot be chosen by default

    def __repr__(self) -> str:
        return f"<Table of {self.origin}: {self._listing()}>"

    def select(self, *columns: Column, also_used: Sequence[int] = ()) -> Selection:
        """These columns, or else all numeric ones, down to the last row with a value in any."""
        with naming(self.origin):
            indices = [self._index(column) for column in columns or self.numeric]
            found = self.source.read(indices)
            rows = _count_rows([values.array for values in found])
            for fault in sorted((each.fault for each in found if each.fault), key=itemgetter(0))[
                :1
            ]:
                if fault.row < rows or not rows:
                    raise ValueError(fault.message)
            if not rows:
                raise ValueError(f"column {quoted(self.names[indices[0]])} has no numbers")
            closing = self.source.close(rows)
        used = {*indices, *(number - 1 for number in also_used)}
        unused = [self.header.describe(n - 1) for n in self.numeric if n - 1 not in used]
        notes = [*dict.fromkeys(values.note for values in found if values.note)]
        return Selection(
            [values.array[:rows] for values in found],
            [self.names[index] for index in indices],
            [index + 1 for index in indices],
            self.source.lines[:rows],
            self.notes + closing + notes + not_used(unused),
            self.source.word,
        )

    def curve(
        self,
        x: Column | Sequence[Column] | None = None,
        y: Column | Sequence[Column] | None = None,
        sigma: Column | None = None,
    ) -> Selection:
        """Select x, y and, if given, sigma, in that order. x and y may each be several columns.

        By default x is the column that its name or place shows to be x, and y the first
        measurement. Where that is in doubt, an error names the choice.
        """
        with naming(self.origin):
            xs, ys, errors = ([*map(self._index, _listed(each))] for each in (x, y, sigma))
            if not (xs and ys):
                if len({*xs, *ys, *errors, *(n - 1 for n in self.numeric)}) < 2 + len(errors):
                    raise ValueError(
                        "a curve needs columns of numbers for x and y, and there are too few "
                        f"among {self._listing()}"
                    )
                xs, ys = self._completed(xs, ys, errors)
        selection = self.select(*(index + 1 for index in xs + ys + errors))
        for name, column in zip(selection.names, selection.columns, strict=True):
            if not _count_rows([column]):
                raise ValueError(f"{self.origin}: column {quoted(name)} has no numbers")
        return selection

    def _completed(
        self, xs: list[int], ys: list[int], taken: list[int]
    ) -> tuple[list[int], list[int]]:
        for given, name in ((xs, "x"), (ys, "y")):
            named = [at for at, each in enumerate(self.names[:1000]) if spelling(each) == name]
            given += [at for at in named[: not given] if at not in xs + ys + taken]
        if xs and ys:
            return xs, ys
        is_open = not (xs or ys)
        panels = self.panels(xs[0] if xs else None, ys, xs[1:] + taken)
        if len(panels) > 1 and ys:
            raise ValueError("those columns each have their own x; fit them with `ogive batch`")
        panel = panels[0]
        keys, group = self.roles.keys(panel, taken, bool(ys)) if len(xs) < 2 else ([], None)
        ys = ys or [column for column in panel.ys if column not in keys][:1]
        if keys and is_open and group is not None:
            names = " and ".join(quoted(self.names[key]) for key in keys)
            raise ValueError(
                f"holds {group.max() + 1:,} curves, told apart by {names}; fit each with `ogive "
                f"batch`, or pool them with --x {self.header.option(panel.x)} "
                f"--y {self.header.option(ys[0])}"
            )
        return xs or [panel.x], ys

    def panels(self, x: int | None, ys: Sequence[int], taken: Sequence[int]) -> list[Panel]:
        """Each x with its measurements, as `Roles` has them."""
        if self.doubt and x is None and not ys:
            raise ValueError(self.doubt)
        panels = self.roles.panels(x, ys, taken)
        if not panels[0].ys:
            raise ValueError("no column of numbers is left to fit")
        return panels

    def number(self, column: Column) -> int:
        """A column's number, from 1."""
        with naming(self.origin):
            return self._index(column) + 1

    def labels(self, column: Column, selection: Selection) -> list[str]:
        """The text of a column in the rows of a selection."""
        with naming(self.origin):
            labels = self.source.labels(self._index(column))
        return [labels[row] for row in np.searchsorted(self.source.lines, selection.lines).tolist()]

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


def _listed(columns: Column | Sequence[Column] | None) -> Sequence[Column]:
    if columns is None:
        return []
    return (
        [*columns] if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    )


def _count_rows(columns: list[Array]) -> int:
    """The number of rows down to the last with a value."""
    if any(not np.isnan(column[-1]) for column in columns):
        return len(columns[0])
    return 1 + int(np.flatnonzero(~np.all([*map(np.isnan, columns)], axis=0)).max(initial=-1))
