"""The many curves of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np

from ogive.tables.layout.header import Header, spelling
from ogive.tables.roles.keys import groups_of
from ogive.tables.roles.panels import Panel
from ogive.tables.roles.variable import Variable
from ogive.tables.table import Table, naming
from ogive.tables.values.cells import GAP, kind_of, quoted
from ogive.tables.values.notation import Array
from ogive.tables.values.series import (
    Indices,
    count_distinct,
    grouped,
    is_ordered_within,
    present,
)

Keys = list[tuple[str, list[str]]]

_MOST_REPLICATES = 16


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
    xs, ys, errors, keys = map(table.find, (x, numbers, sigma, by))
    if len({*xs, *keys, *errors} - set(ys)) < len(xs + keys + errors):
        raise ValueError(f"{table.origin}: x, y, sigma and the groups must be different columns")
    with naming(table.origin):
        panels = table.panels(xs, ys, keys + errors)
        table.source.read([each.index for panel in panels for each in panel.ys])  # in one pass
        if by is None and len(panels) == 1:
            keys = table.keys(panels[0], ys + errors)
        group = groups_of(keys, len(table.source.lines))
        if by is None and len(panels) == 1:
            _refuse_doubtful(panels[0], keys, group, has_x=bool(xs))
        if not ys and len(panels) == 1:
            panels = [_completed(table, panels[0], keys, group)]

    pairs = [(panel.x, each) for panel in panels for each in panel.ys]
    ys = [each for _, each in pairs]
    used = [panel.x for panel in panels] + ys + errors
    selection = table.select(*(each.index + 1 for each in used), also_used=keys)
    values = dict(zip(used, selection.columns, strict=True))
    for each in ys + errors:
        if values[each].dtype.kind != "f":
            name = quoted(each.name)
            raise ValueError(f"{table.origin}: column {name} holds dates; choose with --y")
    group = group[: len(selection.lines)]
    leaders = np.unique(group, return_index=True)[1].tolist()
    # A name that every column has says what they hold, and not that they are replicates.
    pools = by is None and (len(numbers) > len(y) or len({each.name for each in ys}) > 1)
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
    axes = used[0].caption or "x", captions.pop() if len(captions) == 1 else "y"
    x_values, y_values = values[used[0]], np.array([values[each] for each in ys])
    sigmas = values[errors[0]] if errors else None
    if len(panels) > 1 or count < len(ys):  # Lay the columns end to end, as a long table has them.
        x_values = np.concatenate([values[own] for own, _ in pairs])
        y_values, group = y_values.reshape(1, -1), np.add.outer(curve, group * count).ravel()
        sigmas = None if sigmas is None else np.tile(sigmas, len(ys))
    return CurveSet(table.origin, description, headings, *axes, x_values, y_values, sigmas, group)


def _refuse_doubtful(panel: Panel, keys: list[Variable], group: Indices, has_x: bool) -> None:
    """Refuse an x that is one only by its place, and a wide table that may be long."""
    x, ys = panel.x, [each for each in panel.ys if each not in keys]
    is_plain = has_x or x.meaning.may_be_x or x.is_designed or is_ordered_within(x.values, group)
    if len(ys) > 1 and not is_plain:
        raise ValueError(
            f"no column is clearly x. Name it, as in --x {x.option}; "
            "or if each row is a curve, put a row of x above them"
        )
    if not keys and len(present(x.values)) > _MOST_REPLICATES * count_distinct(x.values):
        raise ValueError(
            f"the values of {quoted(x.name)} repeat. If the table is long, name "
            "its columns with --by, --x and --y; if it is wide, add --wide"
        )


def _completed(table: Table, panel: Panel, keys: list[Variable], group: Indices) -> Panel:
    """A long table's panel without facts about its curves, or a wide one's with its empty wells."""
    ys = [each for each in panel.ys if each not in keys]
    if keys:
        changing = [each for each in ys if grouped(group, each.values).max() > group.max()]
        named = [each for each in ys if spelling(each.caption) == "y"]
        return Panel(panel.x, named or changing or ys)
    later = table.variables[panel.x.index + 1 :]
    unread = (each for each in later if each.caption and not each.is_numeric)
    empty = [each for each in unread if all(kind_of(cell) == GAP for cell in set(each.labels))]
    return Panel(panel.x, sorted(ys + empty, key=lambda each: each.index))


def _names_of_curves(header: Header, columns: list[int], pools: bool) -> tuple[Keys, list[int]]:
    """The headings and labels of the curves, and the curve of each column.

    If they are to be pooled, neighbours of one name are replicates of one curve.
    """
    titles = [title or "curve" for title in header.titles or [""]]
    rows = [[row[column] for column in columns] for row in header.rows[: len(titles)]]
    first = rows[0] if header.titles else header.apart(columns)
    rows[0] = [name or header.names[at] for at, name in zip(columns, first, strict=True)]
    names = [*zip(*rows, strict=True)]
    if len(set(names)) == len(names):
        return [*zip(titles, rows, strict=True)], [*range(len(names))]
    sizes = [len([*same]) for _, same in groupby(names)] if pools else [1] * len(names)
    if len(set(names)) < len(sizes):
        titles, rows = [*titles, "column"], [*rows, [str(column + 1) for column in columns]]
    starts = [0, *accumulate(sizes[:-1])]
    keys = [(title, [row[at] for at in starts]) for title, row in zip(titles, rows, strict=True)]
    return keys, np.repeat(range(len(sizes)), sizes).tolist()
