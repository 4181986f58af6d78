"""The columns that name the curves of a long table."""

from collections.abc import Sequence

import numpy as np

from ogive.tables.layout.meanings import Meaning, names_replicates
from ogive.tables.roles.variable import Rank, Variable
from ogive.tables.values.cells import SAMPLE_ROWS, quoted
from ogive.tables.values.ordinals import MONTH
from ogive.tables.values.series import (
    FEWEST_POINTS,
    Indices,
    grouped,
    is_ordered,
    is_ordered_within,
    restarts,
    total_span,
)

_OVERLAP = 1.2  # Curves share their x if their ranges add up to this multiple of the whole.
_LEAP = 3  # x leaps from one group to the next if it moves this many of its longest steps.


def find_keys(x: Variable, others: Sequence[Variable], ys: Sequence[Variable]) -> list[Variable]:
    """Those of the `others` that part the rows into curves. One of `ys` is left to be fitted.

    Text is tried first, since numbers may be measurements.
    """
    texts = [each for each in others if not each.is_numeric]
    numbers = [each for each in others if each.is_numeric]
    rank = Rank(x.index, False, "", Meaning.NONE, x.header, x.source)
    if x.meaning is Meaning.TIME and rank.labels:
        texts = [each for each in texts if each.has_levels] or [rank]
    if len(texts + numbers) < 1 + (not set(ys).isdisjoint(numbers[:1])):
        return []
    if is_ordered(x.values, strictly=True):  # Only names can part rows whose x never comes again.
        texts, numbers = _naming(texts + numbers), []
        if texts and not _may_leap(x):
            texts = [each for each in texts if each.meaning is Meaning.IDENTITY]
    keys: list[Variable] = []
    group = groups_of([], len(x.values))
    for key in texts + numbers:
        if key.has_levels and not {*keys, key}.issuperset(ys):
            divided = grouped(group, key.values if key.is_numeric else key.labels)
            is_name = _is_name(key) or key.index < x.index
            is_synonym = is_name and divided.max() == group.max() and len(set(key.labels)) > 1
            if is_synonym or _parts(x, key, group, divided):
                keys, group = [*keys, key], divided
    return sorted(keys, key=lambda key: key.index)


def groups_of(keys: Sequence[Variable], rows: int) -> Indices:
    """Each row's curve, from 0 in the order in which they appear."""
    group = np.zeros(rows, np.intp)
    for key in keys:
        group = grouped(group, key.labels)
    return group


def pooled(x: Variable, others: Sequence[Variable], keys: Sequence[Variable]) -> list[str]:
    """Notes on what is fitted as one curve, though labels or empty lines part it."""
    names, lines = _naming(others), x.source.lines
    if names and keys:
        group = groups_of(keys, len(lines))
        names = [each for each in names if grouped(group, each.labels).max() > group.max()]
    if names:
        return [f"groups of {quoted(at.name)} pooled (--by {at.option} parts them)" for at in names]
    is_interrupted = lines[-1] - lines[0] >= len(lines)
    if keys or not (is_interrupted or x.counting_word):
        return []
    starts = restarts(x.values)
    if len(starts) and x.counting_word == MONTH:
        raise ValueError(
            f"{x.source.word} {lines[starts[0]]}: the months come round again; "
            "add their years, as in Jan 2024, or pool them with --x and --y"
        )
    return [f"{len(starts) + 1:,} runs pooled as replicates"] * bool(len(starts))


def _naming(columns: Sequence[Variable]) -> list[Variable]:
    """Those that number subjects, or hold labels that recur."""
    identity = Meaning.IDENTITY
    likely = (each for each in columns if each.meaning is identity or not each.is_numeric)
    return [each for each in likely if each.has_groups]


def _may_leap(x: Variable) -> bool:
    steps = np.abs(np.diff(x.values))
    return not steps.max() <= _LEAP * np.median(steps[:SAMPLE_ROWS])


def _parts(x: Variable, key: Variable, group: Indices, divided: Indices) -> bool:
    """Whether a key divides groups of rows into curves, and not one curve into its phases."""
    if not is_ordered(x.values, strictly=True) and runs_anew(x, key, group, divided):
        return True
    if divided.max() == group.max() or names_replicates(key.caption) or not _naming([key]):
        return False
    points = np.bincount(divided[np.unique(grouped(divided, x.values), return_index=True)[1]])
    if np.median(points) < FEWEST_POINTS:
        return False
    steps, is_border = np.nan_to_num(np.abs(np.diff(x.values))), np.diff(divided) != 0
    leaps = steps[is_border].min() > _LEAP * steps[~is_border].max(initial=0)
    is_stacked = is_border.sum() == divided.max()
    return bool(key.meaning is Meaning.IDENTITY or (is_stacked and leaps))


def runs_anew(x: Variable, key: Variable, group: Indices, divided: Indices) -> bool:
    """Whether a key divides groups of rows into curves in each of which x starts again."""
    overlaps = total_span(x.values, divided) >= _OVERLAP * total_span(x.values, group)
    if not (overlaps or _goes_back(x, key, group, divided)):
        return False
    sizes, repeats = np.bincount(divided), np.bincount(grouped(divided, x.values))
    if len(repeats) < (2 if overlaps and not key.is_numeric else FEWEST_POINTS) * len(sizes):
        return False
    # Names stand in long stretches, or meet each x equally often. Flags and counts do neither.
    is_stacked = np.count_nonzero(np.diff(divided)) < 2 * len(sizes)
    is_crossed = not np.ptp(repeats) and len(repeats) > 1.5 * (grouped(group, x.values).max() + 1)
    is_even = sizes.max() < 2 * np.median(sizes)
    return bool(is_stacked or is_crossed or (is_even and _is_name(key)))


def _goes_back(x: Variable, key: Variable, group: Indices, divided: Indices) -> bool:
    """Whether x is in order only under each name, as when each drug has its own range of doses."""
    is_mixed = _is_name(key) and not is_ordered_within(x.values, group)
    return is_mixed and is_ordered_within(x.values, divided)


def _is_name(key: Variable) -> bool:
    is_telling = key.meaning.may_be_x or key.meaning is Meaning.IDENTITY
    return not key.is_numeric or (is_telling and not key.is_held)
