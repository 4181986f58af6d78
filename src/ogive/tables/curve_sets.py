"""The many curves of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np

from ogive.tables.layout.names import Header
from ogive.tables.roles.defaults import many_curves
from ogive.tables.roles.keys import groups_of
from ogive.tables.table import Table, naming
from ogive.tables.values.cells import quoted
from ogive.tables.values.notation import Array
from ogive.tables.values.series import (
    Indices,
)

Keys = list[tuple[str, list[str]]]


@dataclass(frozen=True, eq=False)
class CurveSet:
    """A curve for each group of rows and each column of `y`, in that order."""

    origin: str
    description: str
    keys: Keys
    """The headings that tell the curves apart, with each curve's label."""
    x_name: str
    y_name: str
    x: Array
    y: Array  # Shape (columns, rows).
    sigma: Array | None
    group: Indices  # Of each row, from 0.

    def __len__(self) -> int:
        return len(self.keys[0][1])

    def stacks(self) -> Iterator[tuple[Indices, Array, Array, Array | None]]:
        """Curves of like length as arrays, padded with gaps: their numbers, x, y and sigma."""
        if not self.group.any():
            yield np.arange(len(self)), self.x, self.y, self.sigma
            return
        order, lengths = np.argsort(self.group, kind="stable"), np.bincount(self.group)
        # The shortest go with ordinary ones, so that a stack is never too short to be fitted.
        room = np.maximum(lengths, min(lengths.max(), 63))
        starts, classes = np.cumsum(lengths) - lengths, np.log2(room).astype(int) // 2
        for size in np.unique(classes):
            groups = np.flatnonzero(classes == size)
            steps = np.arange(room[groups].max())
            rows = order.take(starts[groups, None] + steps, mode="clip")
            y = np.where(steps < lengths[groups, None], self.y[:, rows], np.nan)
            rows = np.tile(rows, (len(y), 1))
            numbers = (groups * len(y) + np.arange(len(y))[:, None]).ravel()
            sigma = None if self.sigma is None else self.sigma[rows]
            yield numbers, self.x[rows], y.reshape(rows.shape), sigma


def read_curves(
    table: Table, x: str | None, y: Sequence[str], sigma: str | None, by: Sequence[str] | None
) -> CurveSet:
    """Columns are names or numbers from 1. If `by` is None, the table's own shape decides."""
    numbers = [number for name in y for number in table.replicates(name)]
    roles = table.roles(x, numbers, sigma, by)
    others = roles.xs + roles.keys + roles.errors
    if len(set(others) - set(roles.ys)) < len(others):
        raise ValueError(f"{table.origin}: x, y, sigma and the groups must be different columns")
    with naming(table.origin):
        roles = many_curves(roles, finds_keys=by is None)
    selection, xs, ys, keys = table.selected(roles), roles.xs, roles.ys, roles.keys
    x_columns, measured = selection.columns[: len(xs)], selection.columns[len(xs) :]
    for each, values in zip(ys + roles.errors, measured, strict=True):
        if values.dtype.kind != "f":
            name = quoted(each.name)
            raise ValueError(f"{table.origin}: column {name} holds dates; choose with --y")
    if len({values.dtype.kind for values in x_columns}) > 1:
        raise ValueError(f"{table.origin}: only some curves have dates for x; choose with --y")
    group = groups_of(keys, len(table.source.lines))[: len(selection.lines)]
    leaders = np.unique(group, return_index=True)[1].tolist()
    # A name that every column has says what they hold, and not that they are replicates.
    pools = by is None and (len(numbers) > len(y) or any(each.name != ys[0].name for each in ys))
    names, curve = _names_of_curves(table.header, [each.index for each in ys], pools)
    count = curve[-1] + 1

    headings = [
        (key.name, [key.labels[row] for row in leaders for _ in range(count)]) for key in keys
    ]
    description = selection.describe()
    if keys:
        description += f"; a curve for each {' and '.join(quoted(name) for name, _ in headings)}"
    if count < len(ys):
        description += "; replicates pooled (--wide fits each)"
    if count > 1 or not keys:
        headings += [(title, labels * len(leaders)) for title, labels in names]
    captions = {each.caption or "y" for each in ys}
    axes = xs[0].caption or "x", captions.pop() if len(captions) == 1 else "y"
    x_values, y_values = x_columns[0], np.array(measured[: len(ys)])
    sigmas = measured[-1] if roles.errors else None
    if len(xs) > 1 or count < len(ys):  # Lay the columns end to end, as a long table has them.
        x_values = np.concatenate(x_columns * (len(ys) // len(xs)))
        y_values, group = y_values.reshape(1, -1), np.add.outer(curve, group * count).ravel()
        sigmas = None if sigmas is None else np.tile(sigmas, len(ys))
    return CurveSet(table.origin, description, headings, *axes, x_values, y_values, sigmas, group)


def _names_of_curves(header: Header, columns: list[int], pools: bool) -> tuple[Keys, list[int]]:
    """The headings and labels of the curves, and the curve of each column.

    If they are to be pooled, neighbours of one name are replicates of one curve.
    """
    titles = [title or "curve" for title in header.titles or [""]]
    rows = [[row[column] for column in columns] for row in header.rows[: len(titles)]]
    first = rows[0] if header.titles else header.apart(columns)
    rows[0] = [name or header.names[at] for at, name in zip(columns, first, strict=True)]
    names = rows[0] if len(rows) == 1 else [*zip(*rows, strict=True)]
    if len(set(names)) == len(names):
        return [*zip(titles, rows, strict=True)], [*range(len(names))]
    sizes = [len([*same]) for _, same in groupby(names)] if pools else [1] * len(names)
    if len(set(names)) < len(sizes):
        titles, rows = [*titles, "column"], [*rows, [str(column + 1) for column in columns]]
    starts = [0, *accumulate(sizes[:-1])]
    keys = [(title, [row[at] for at in starts]) for title, row in zip(titles, rows, strict=True)]
    return keys, np.repeat(range(len(sizes)), sizes).tolist()
