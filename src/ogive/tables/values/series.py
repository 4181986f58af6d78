"""How the values of a column run: the signs by which x, labels and measurements are told apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

FEWEST_POINTS = 4  # of a curve, since a step has four parameters
_SAMPLE = 100_000


def present(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def count_distinct(values: Floats) -> int:
    return len(np.unique(present(values)))


def varies(values: Floats) -> bool:
    """Whether there are enough distinct values for a curve."""
    return any(count_distinct(part) >= FEWEST_POINTS for part in (values[:100], values))


def is_ordered(values: Floats, strictly: bool = False) -> bool:
    """Whether values only rise or only fall."""
    steps = np.diff(present(values))
    if strictly:
        return bool(len(steps) and ((steps > 0).all() or (steps < 0).all()))
    return bool((steps > 0).any() != (steps < 0).any())


def has_levels(values: Floats) -> bool:
    """Whether values come again and again, as doses with replicates and numbers of wells do."""
    known = present(values[:_SAMPLE])
    return 2 * len(np.unique(known)) <= len(known)


def is_series(values: Floats) -> bool:
    """Whether values are in order, but for a control that may stand at either end."""
    return any(map(is_ordered, (values, values[1:], values[:-1])))


def is_designed(values: Floats) -> bool:
    """Whether values look set rather than measured."""
    return is_series(values) or has_levels(values)


def is_steady(values: Floats) -> bool:
    """Whether values keep within a factor of two, as the sizes of groups do."""
    known = present(values)
    return bool(len(known) and known.max() <= 2 * known.min())


def is_counter(values: Floats) -> bool:
    known = present(values)
    return bool(len(known) > 1 and known[0] in (0, 1) and (np.diff(known) == 1).all())


def is_even(values: Floats) -> bool:
    """Whether values go in equal steps or by equal factors, as no sigmoid does."""
    known = present(values)
    scales = [known, np.log(known)] if (known > 0).all() else [known]
    steps = (np.diff(scale) for scale in scales if len(known) >= FEWEST_POINTS)
    return any(np.ptp(each) < abs(each.mean()) / 4 for each in steps)


def restarts(values: Floats) -> Indices:
    """The rows at which ordered values go back and start again. None, unless each run is long."""
    rows = np.flatnonzero(~np.isnan(values))
    steps = np.sign(np.diff(values[rows]))
    backs = np.flatnonzero(steps == -np.sign(steps.sum())) + 1
    runs = np.diff(backs, prepend=0, append=len(rows))
    return rows[backs] if runs.min() >= FEWEST_POINTS else rows[:0]


def grouped(group: Indices, key: Floats | Sequence[str]) -> Indices:
    """Divide groups of rows further by a key. The groups are numbered as they appear."""
    code: NDArray[Any]
    if isinstance(key, np.ndarray):
        code = np.unique(key, return_inverse=True)[1]
    else:
        numbers = {label: number for number, label in enumerate(dict.fromkeys(key))}
        code = np.fromiter(map(numbers.__getitem__, key), np.intp, len(key))
    pairs = group * (code.max() + 1) + code
    _, leaders, divided = np.unique(pairs, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(leaders))[divided]


def is_ordered_within(x: Floats, group: Indices) -> bool:
    order = np.argsort(group, kind="stable")
    order = order[~np.isnan(x[order])]
    steps = np.diff(x[order])[np.diff(group[order]) == 0]
    return bool((steps > 0).any() != (steps < 0).any())


def total_span(x: Floats, group: Indices) -> float:
    """The sum of the ranges of x in the groups."""
    order = np.argsort(group, kind="stable")
    x, starts = x[order], np.flatnonzero(np.diff(group[order], prepend=-1))
    return float(np.nansum(np.fmax.reduceat(x, starts) - np.fmin.reduceat(x, starts)))


def spread(cells: Sequence[str]) -> list[str]:
    """Give each empty cell the text before it, as if the two were merged."""
    last = ""
    return [last := cell or last for cell in cells]


def unmerged(cells: list[str]) -> list[str]:
    """The cells, spread if they look merged."""
    return spread(cells) if is_merged([*map(bool, cells)]) else cells


def is_merged(filled: Sequence[bool] | NDArray[np.bool_]) -> bool:
    """Whether each of several entries is followed by empty cells, as merged cells leave them."""
    places = np.flatnonzero(filled)
    spans = np.diff(places, append=len(filled))
    return bool(len(places) > 1 and places[0] == 0 and spans.min() > 1)
