"""The many curves of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ogive.tables.cells import GAP, kind_of, quoted
from ogive.tables.notation import Array, as_numbers
from ogive.tables.roles import Panel
from ogive.tables.series import Indices, count_distinct, grouped, has_levels, present
from ogive.tables.table import Table, naming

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
    first, ys, errors, keys = (
        [table.number(each) - 1 for each in given if each] for given in ([x], y, [sigma], by or ())
    )
    if len({*first, *keys, *errors} - set(ys)) < len(first + keys + errors):
        raise ValueError(f"{table.origin}: x, y, sigma and the groups must be different columns")
    with naming(table.origin):
        panels = table.panels(first[0] if first else None, ys, keys + errors)
        if by is None and len(panels) == 1:
            keys = _find_keys(table, panels[0], errors, bool(x), bool(ys))
        group = np.zeros(len(table.source.lines), np.intp)
        labels = [table.roles.key(key) for key in keys]
        for each in labels:
            group = grouped(group, each)
        if not ys:
            panels = [_with_curves(table, panel, keys, group, len(panels) == 1) for panel in panels]

    xs, ys = [panel.x for panel in panels], [column for panel in panels for column in panel.ys]
    numbers = [column + 1 for column in xs + ys + errors]
    selection = table.select(*numbers, also_used=[key + 1 for key in keys])
    values = dict(zip(xs + ys + errors, selection.columns, strict=True))
    for column in ys + errors:
        if values[column].dtype.kind != "f":
            name = quoted(table.names[column])
            raise ValueError(f"{table.origin}: column {name} holds dates; choose with --y")
    group = group[: len(selection.lines)]
    leaders = np.unique(group, return_index=True)[1].tolist()
    names, curve = _names_of_curves(table, ys, pools=by is None and not y)
    count = curve[-1] + 1

    headings = [
        (table.names[key], [texts[row] for row in leaders for _ in range(count)])
        for key, texts in zip(keys, labels, strict=True)
    ]
    description = selection.describe()
    if keys:
        description += f"; a curve for each {' and '.join(quoted(name) for name, _ in headings)}"
    if count < len(ys):
        description += "; replicates pooled (--wide fits each)"
    if count > 1 or not keys:
        headings += [(title, texts * len(leaders)) for title, texts in names]
    captions = {table.header.captions[column] or "y" for column in ys}
    axes = table.header.captions[xs[0]] or "x", captions.pop() if len(captions) == 1 else "y"
    x_values, y_values = values[xs[0]], np.array([values[column] for column in ys])
    sigmas = values[errors[0]] if errors else None
    if len(panels) > 1 or count < len(ys):  # Lay the columns end to end, as a long table has them.
        x_values = np.concatenate([values[panel.x] for panel in panels for _ in panel.ys])
        y_values, group = y_values.reshape(1, -1), np.add.outer(curve, group * count).ravel()
        sigmas = None if sigmas is None else np.tile(sigmas, len(ys))
    return CurveSet(table.origin, description, headings, *axes, x_values, y_values, sigmas, group)


def _find_keys(table: Table, panel: Panel, taken: list[int], has_x: bool, has_y: bool) -> list[int]:
    """The columns that name the curves, unless the table leaves them or x in doubt."""
    keys, group = table.roles.keys(panel, taken, has_y)
    name = quoted(table.names[panel.x])
    if not has_x and len(panel.ys) > 1 and not table.roles.is_plain_x(panel.x, group):
        raise ValueError(
            f"no column is clearly x. Name it, as in --x {table.header.option(panel.x)}; "
            "or if each row is a curve, put a row of x above them"
        )
    x, *others = (
        as_numbers(each.array)
        for each in table.source.read([panel.x, *panel.ys[:_MOST_REPLICATES]])
    )
    if not keys and has_levels(x) and _may_be_long(x, others if len(others) > 1 else []):
        raise ValueError(
            f"the values of {name} repeat. If the table is long, name its columns with --by, --x "
            "and --y; if it is wide, add --wide"
        )
    return keys


def _may_be_long(x: Array, others: list[Array]) -> bool:
    """Whether x repeats too often for replicates, or once for each value of another column."""
    known = ~np.isnan(x)
    places = grouped(np.zeros(known.sum(), np.intp), x[known])
    labels = (each[known] for each in others if 4 * count_distinct(each) <= len(each))
    is_crossed = any(grouped(places, each).max() + 1 == len(places) for each in labels)
    return is_crossed or len(present(x)) > _MOST_REPLICATES * count_distinct(x)


def _with_curves(
    table: Table, panel: Panel, keys: list[int], group: Indices, is_alone: bool
) -> Panel:
    """A panel without what only describes its curves, and with wells that have no readings."""
    table.source.read(panel.ys)
    ys = [column for column in panel.ys if column not in keys]
    if keys:
        return Panel(panel.x, [at for at in ys if not table.roles.is_fact(at, group)] or ys)
    numeric = set(table.numeric)
    empty = [
        column
        for column, caption in enumerate(table.header.captions)
        if is_alone and caption and column > panel.x and column + 1 not in numeric
        if all(kind_of(cell) == GAP for cell in set(table.source.labels(column)))
    ]
    return Panel(panel.x, sorted(ys + empty))


def _names_of_curves(table: Table, ys: list[int], pools: bool) -> tuple[Keys, list[int]]:
    """The headings and labels of the curves, and the curve of each column.

    Neighbours of one name are replicates, unless no column has another.
    """
    header = table.header
    if header.titles:
        rows = [[row[column] for column in ys] for row in header.rows]
        keys = [(title or "curve", row) for title, row in zip(header.titles, rows, strict=True)]
    else:
        keys = [("curve", header.apart(ys))]
    keys[0][1][:] = [name or table.names[at] for at, name in zip(ys, keys[0][1], strict=True)]
    names = [*zip(*(labels for _, labels in keys), strict=True)]
    sizes = [len([*same]) for _, same in groupby(names)]
    if pools and len(sizes) > 1:
        starts = np.cumsum([0, *sizes[:-1]]).tolist()
        pooled = [(title, [labels[start] for start in starts]) for title, labels in keys]
        return pooled, np.repeat(range(len(sizes)), sizes).tolist()
    if len(set(names)) < len(names):
        keys.append(("column", [str(column + 1) for column in ys]))
    return keys, [*range(len(ys))]
