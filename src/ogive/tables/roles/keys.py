"""The columns that name the curves of a long table."""

from collections.abc import Sequence

import numpy as np

from ogive.tables.layout.meanings import Meaning
from ogive.tables.roles.variable import Rank, Variable
from ogive.tables.values.series import FEWEST_POINTS, Indices, grouped, is_ordered, total_span

_OVERLAP = 1.2  # Curves share their x if their ranges add up to this multiple of the whole.
_COVERED = 0.8  # the share of all x that a curve has, if names and x are crossed


def find_keys(x: Variable, others: Sequence[Variable], ys: Sequence[Variable]) -> list[Variable]:
    """Those of the `others` that part the rows into curves. One of `ys` is left to be fitted.

    Text is tried first. Numbers must stand before x, or have a name like `well` or `dose`.
    """
    texts = [each for each in others if not each.is_numeric]
    numbers = [
        each
        for each in others
        if each.is_numeric and (each.index < x.index or each.meaning is not Meaning.NONE)
    ]
    if x.meaning is Meaning.TIME and (rank := Rank(x.index, False, x.header, x.source)).labels:
        texts = [each for each in texts if each.has_levels] or [rank]
    if not (texts or numbers) or is_ordered(x.values, strictly=True):
        return []
    keys: list[Variable] = []
    group = groups_of([], len(x.values))
    for key in texts + numbers:
        if key.has_levels and not {*keys, key}.issuperset(ys):
            divided = grouped(group, key.labels)
            is_synonym = divided.max() == group.max() and len(set(key.labels)) > 1
            if is_synonym or runs_anew(x, key, group, divided):
                keys, group = [*keys, key], divided
    return sorted(keys, key=lambda key: key.index)


def groups_of(keys: Sequence[Variable], rows: int) -> Indices:
    """Each row's curve, from 0 in the order in which they appear."""
    group = np.zeros(rows, np.intp)
    for key in keys:
        group = grouped(group, key.labels)
    return group


def runs_anew(x: Variable, key: Variable, group: Indices, divided: Indices) -> bool:
    """Whether a key divides groups of rows into curves that each cover the same x again."""
    if total_span(x.values, divided) < _OVERLAP * total_span(x.values, group):
        return False
    places, before = (
        (grouped(each, x.values).max() + 1) / (each.max() + 1) for each in (divided, group)
    )
    sizes = np.bincount(divided)
    # Names stand in long stretches, or each meets every x. Flags and counts do neither.
    is_regular = np.count_nonzero(np.diff(divided)) < 2 * len(sizes) or places > _COVERED * before
    if key.is_numeric:
        return bool(is_regular and places >= FEWEST_POINTS)
    return bool((is_regular or sizes.max() < 2 * np.median(sizes)) and places >= 2)
