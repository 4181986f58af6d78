"""The many curves of a wide or a long table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.tables.cells import GAP, NUMBER, kind_of, quoted
from ogive.tables.columns import Array, Notation
from ogive.tables.table import Selection, Table

Indices = NDArray[np.intp]

_DEEPEST_KEYS = 4
_FEWEST_PLACES = 5  # A curve has at least so many x. Fewer may be numbers of replicates.
_MOST_REPLICATES = 16
_WELL = re.compile(r"[A-P]\d\d?")
_CONDITION = re.compile(r"time|temp|cycle|T ?°", re.IGNORECASE)
_X_NAME = re.compile(r"time|date|day|doy|hour|cycle|dose|conc|^[tx]\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class CurveSet:
    """A curve for each group of rows and each column of `y`, in that order."""

    origin: str
    description: str
    keys: list[tuple[str, list[str]]]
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
    if not (x or y or sigma or by) and (sideways := _curves_in_rows(table)):
        return sideways
    columns = [table.number(each) for each in y]
    errors = [table.number(sigma)] if sigma else []
    free = [number for number in table.numeric if number not in columns + errors]
    first = table.number(x) if x else _named(table, "x")
    keys = [table.number(each) for each in by or ()]
    if by is None and free:
        keys, first = _detect_keys(table, free, first)
    first = first or next((number for number in free if number not in keys), None)
    if first is None:
        raise ValueError(f"{table.origin}: no column of numbers is left for x")
    if len({first, *keys, *errors} - set(columns)) < 1 + len(keys) + len(errors):
        raise ValueError(f"{table.origin}: x, y, sigma and the groups must be different columns")
    columns = columns or _curve_columns(table, [first, *keys, *errors], bool(keys))

    selection = table.select(first, *columns, *errors)
    values = selection.columns[1 : 1 + len(columns)]
    for name, column in zip(selection.names[1:], selection.columns[1:], strict=True):
        if column.dtype.kind != "f":
            raise ValueError(f"{table.origin}: column {quoted(name)} holds dates; choose with --y")
    labels = [table.labels(number, selection) for number in keys]
    group, leaders = _groups(labels, len(selection.lines))
    names = selection.names[1 : 1 + len(columns)]
    headings = [
        (table.names[number - 1], [texts[row] for row in leaders for _ in names])
        for number, texts in zip(keys, labels, strict=True)
    ]
    description = selection.describe()
    if keys:
        listed = " and ".join(quoted(heading) for heading, _ in headings)
        description += f"; a curve for each {listed}"
    if len(names) > 1 or not keys:
        headings.append(("curve", names * len(leaders)))
    x_values, sigma_values = selection.columns[0], selection.columns[-1] if errors else None
    axes = selection.names[0], names[0] if len(names) == 1 else "y"
    return CurveSet(
        table.origin, description, headings, *axes, x_values, np.array(values), sigma_values, group
    )


def _curves_in_rows(table: Table) -> CurveSet | None:
    """A table with x along its top and a name before each row, if this is one."""
    if table.numeric[0] != 2 or len(table.numeric) < _FEWEST_PLACES:
        return None
    headings = [table.names[number - 1] for number in table.numeric]
    x, is_faulty = Notation(NUMBER, ".", None, None).parse(headings)
    has_no_header = headings[0] == "column 2"
    if is_faulty.any() and not has_no_header:
        return None
    selection = table.select()
    if any(column.dtype.kind != "f" for column in selection.columns):
        return None
    y, names, heading = np.transpose(selection.columns), table.labels(1, selection), table.names[0]
    if has_no_header:
        x, y, heading, names = y[0], y[1:], names[0], names[1:]
    if not _is_monotone(x) or not names or (len(y) >= _FEWEST_PLACES and _is_monotone(y[:, 0])):
        return None
    description = f"{selection.describe()}; a curve in each row, with x along the top"
    keys, group = [(heading or "curve", names)], np.zeros(len(x), dtype=np.intp)
    return CurveSet(table.origin, description, keys, "x", "y", x, y, None, group)


def _is_monotone(values: Array) -> bool:
    return bool((np.diff(values) > 0).all() or (np.diff(values) < 0).all())


def _named(table: Table, name: str) -> int | None:
    return next((n for n in table.numeric if table.names[n - 1].strip().lower() == name), None)


def _curve_columns(table: Table, taken: list[int], is_long: bool) -> list[int]:
    """The columns to fit when none is named."""
    columns = [number for number in table.numeric if number not in taken]
    if not columns:
        raise ValueError(f"{table.origin}: no column of numbers is left to fit")
    if is_long:
        if (named := _named(table, "y")) in columns:
            return [named]
        values = table.select(*columns).columns
        return [n for n, v in zip(columns, values, strict=True) if not _is_code(v)] or columns
    # Plate readers put a clock and a temperature before the wells.
    if _WELL.fullmatch(table.names[columns[-1] - 1]):
        columns = list(dropwhile(lambda n: _CONDITION.match(table.names[n - 1]), columns))
    # A well without readings is still one of the curves.
    rows, numeric = table.select(taken[0]), {*table.numeric, *taken}
    empty = [
        number
        for number, name in enumerate(table.names, 1)
        if number > taken[0] and number not in numeric and name != f"column {number}"
        if all(kind_of(cell) == GAP for cell in set(table.labels(number, rows)))
    ]
    return sorted(columns + empty)


def _is_code(values: Array) -> bool:
    """Whether a column holds a few whole numbers, as flags of quality do."""
    distinct = np.unique(values[~np.isnan(values)])
    return values.dtype.kind != "f" or (len(distinct) <= 8 and not (distinct % 1).any())


def _groups(keys: Sequence[Any], rows: int) -> tuple[Indices, list[int]]:
    """Each row's group, numbered in order of appearance, and the first row of each group."""
    group = np.zeros(rows, dtype=np.intp)
    for key in keys:
        if isinstance(key, list):
            numbers = {label: number for number, label in enumerate(dict.fromkeys(key))}
            key = np.fromiter(map(numbers.__getitem__, key), np.intp, rows)
        code = np.unique(key, return_inverse=True)[1]
        group = np.unique(group * (code.max() + 1) + code, return_inverse=True)[1]
    leaders = np.unique(group, return_index=True)[1]
    return np.argsort(np.argsort(leaders))[group], np.sort(leaders).tolist()


def _detect_keys(table: Table, free: list[int], x: int | None) -> tuple[list[int], int | None]:
    """The columns that name the curves of a long table, and that of x. A wide table has none.

    Names are columns of text, and columns of numbers before an x that runs anew in each group.
    """
    selection = table.select(*free[: _DEEPEST_KEYS + 2], *([x] if x else []))
    values = dict(zip(selection.numbers, map(_as_numbers, selection.columns), strict=True))
    texts, rows = _repeated_labels(table, selection), len(selection.lines)
    has_y = len(free) < len(table.numeric)
    depths = range(min(_DEEPEST_KEYS, len(free) - 2 + has_y), -1, -1)
    for depth in depths:
        place = free[depth] if depth or not x else x
        if place == (x or place) and (depth or texts):
            if not x and depth and _is_more_like_x(table, values, free[depth - 1], place):
                continue
            group, _ = _groups([*texts.values(), *(values[n] for n in free[:depth])], rows)
            if _runs_anew(values[place], group, must_be_ordered=depth > 0):
                return sorted([*texts, *free[:depth]]), place
    place = x or free[0]
    if _may_be_long(values.pop(place), list(values.values())):
        raise ValueError(
            f"{table.origin}: the values of {quoted(table.names[place - 1])} repeat. If the table "
            "is long, name its columns with --by, --x and --y; if it is wide, add --wide"
        )
    return [], place


def _is_more_like_x(table: Table, values: dict[int, Array], key: int, x: int) -> bool:
    """Columns (well, time) and (time, well) have one shape: only names and fractions differ."""
    key_likeness, x_likeness = (
        (bool(_X_NAME.search(table.names[n - 1])), bool((values[n] % 1 > 0).any()))
        for n in (key, x)
    )
    return key_likeness > x_likeness


def _as_numbers(column: Array) -> Array:
    if column.dtype.kind == "M":
        return np.asarray((column - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
    return column


def _repeated_labels(table: Table, selection: Selection) -> dict[int, list[str]]:
    """The columns of text that could name curves. Remarks and flags leave most cells blank."""
    found = {}
    for number in sorted(set(range(1, len(table.names) + 1)) - set(table.numeric)):
        labels = table.labels(number, selection)
        if 2 <= len(set(labels)) <= len(labels) / 3 and labels.count("") < len(labels) / 10:
            found[number] = labels
    return found


def _runs_anew(x: Array, group: Indices, must_be_ordered: bool) -> bool:
    """Whether each group holds a curve's worth of x, and the groups cover the same x again."""
    order = np.argsort(group, kind="stable")
    order = order[~np.isnan(x[order])]
    x, group = x[order], group[order]
    is_new = np.diff(group, prepend=-1) != 0
    steps, starts = np.diff(x)[~is_new[1:]], np.flatnonzero(is_new)
    if np.count_nonzero(steps) < (_FEWEST_PLACES - 1) * len(starts) or len(starts) < 2:
        return False
    spans = np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts)
    is_ordered = not ((steps < 0).any() and (steps > 0).any())
    return bool(spans.sum() > 1.2 * np.ptp(x) and (is_ordered or not must_be_ordered))


def _may_be_long(x: Array, others: list[Array]) -> bool:
    """Whether x repeats too often for replicates, or once for each value of another column."""
    is_present = ~np.isnan(x)
    x = x[is_present]
    places = len(np.unique(x))
    if len(x) > _MOST_REPLICATES * places:
        return True
    for column in others if len(x) > 1.5 * places else []:
        column = column[is_present]
        is_label = not (column % 1).any() and len(np.unique(column)) <= len(x) / 4
        if is_label and len(_groups([x, column], len(x))[1]) == len(x):
            return True
    return False
