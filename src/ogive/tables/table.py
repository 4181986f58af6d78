"""A table that has been found in a file, and the choice of its columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ogive.tables.layout.names import Column, Header
from ogive.tables.roles.defaults import Roles, one_curve
from ogive.tables.roles.variable import Variable, variables_of
from ogive.tables.selection import Selection
from ogive.tables.sources.source import Source
from ogive.tables.values.cells import quoted
from ogive.tables.values.notation import Array
from ogive.tables.wording import abridged

Columns = Column | Iterable[Column] | None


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
        self.variables = variables_of(header, numeric, source)
        self.notes: list[str] = []
        self.doubt = ""  # why the columns cannot be chosen by default

    def __repr__(self) -> str:
        return f"<Table of {self.origin}: {self.header.listing()}>"

    def select(self, *columns: Column) -> Selection:
        """These columns, or else all numeric ones, down to the last row with a value in any."""
        return self.selected(Roles(self.variables, [], self._find(columns or self.numeric), [], []))

    def selected(self, roles: Roles) -> Selection:
        """The columns of x, y and sigma, in that order."""
        indices = [each.index for each in roles.xs + roles.ys + roles.errors]
        with naming(self.origin):
            arrays, faults, remarks = self.source.read(indices)
            rows = _count_rows(arrays)
            # Text below the last number is a footer.
            if faults := [fault for fault in faults if fault.row < rows or not rows]:
                raise ValueError(min(faults, key=lambda fault: fault.row).message)
            if not rows:
                raise ValueError(f"column {quoted(self.names[indices[0]])} has no numbers")
            notes = self.notes + self.source.close(rows)
        notes += dict.fromkeys(remarks)
        if unused := [each.index for each in roles.unused if each.is_numeric]:
            notes.append(f"not used: {abridged(unused, self.header.describe)}")
        return self._selection(indices, arrays, rows, notes + roles.notes)

    def every_row(self, *columns: Column) -> Selection:
        """These columns in all rows of the table, with a gap wherever a cell holds no number."""
        with naming(self.origin):
            indices, rows = [*map(self.header.index, columns)], len(self.source.lines)
            arrays = self.source.read(indices).arrays
            return self._selection(indices, arrays, rows, self.notes + self.source.close(rows))

    def _selection(
        self, indices: list[int], arrays: list[Array], rows: int, notes: list[str]
    ) -> Selection:
        arrays = arrays if rows == len(self.source.lines) else [each[:rows] for each in arrays]
        names, numbers = [self.names[at] for at in indices], [at + 1 for at in indices]
        return Selection(arrays, names, numbers, self.source.lines[:rows], notes, self.source.word)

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
        roles = self.roles(x, y, sigma, by)
        if not (roles.xs and roles.ys):
            with naming(self.origin):
                roles = one_curve(roles)
        selection = self.selected(roles)
        for name, column in zip(selection.names, selection.columns, strict=True):
            if not _count_rows([column]):
                raise ValueError(f"{self.origin}: column {quoted(name)} has no numbers")
        return selection

    def roles(self, x: Columns, y: Columns, sigma: Columns, by: Columns) -> Roles:
        """The columns that the user has chosen."""
        xs, ys, errors, keys = map(self._find, (x, y, sigma, by))
        if self.doubt and not (xs or ys):
            raise ValueError(f"{self.origin}: {self.doubt}")
        return Roles(self.variables, xs, ys, errors, keys)

    def _find(self, columns: Columns) -> list[Variable]:
        if isinstance(columns, str) or not isinstance(columns, Iterable):
            columns = [] if columns is None else [columns]
        return [self.variables[self.number(column) - 1] for column in columns]

    def replicates(self, column: Column) -> list[int]:
        """A column's number or, if neighbours share the name, the numbers of them all."""
        numbers = [index + 1 for index in self.header.matches(str(column).strip())]
        is_shared = len(numbers) > 1 and numbers[-1] - numbers[0] < len(numbers)
        return numbers if is_shared and not str(column).isdecimal() else [self.number(column)]

    def number(self, column: Column) -> int:
        """A column's number, from 1."""
        with naming(self.origin):
            return self.header.index(column) + 1

    def labels(self, column: Column, selection: Selection, as_names: bool = False) -> list[str]:
        """The text of a column in the rows of a selection. Names hold for rows merged with them."""
        with naming(self.origin):
            index = self.header.index(column)
            labels = self.variables[index].labels if as_names else self.source.labels(index)
        return [labels[row] for row in np.searchsorted(self.source.lines, selection.lines).tolist()]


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
