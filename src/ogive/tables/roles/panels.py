"""Each x of a table, with the measurements that go with it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ogive.tables.layout.meanings import Meaning, words_of
from ogive.tables.roles.trials import counts_trials
from ogive.tables.roles.variable import IN_STEP, Variable
from ogive.tables.roles.x import find_x
from ogive.tables.values.series import (
    FEWEST_POINTS,
    is_even,
    is_ordered,
    present,
)

_PERIODS = range(2, 5)  # at which an x without a telling name is looked for again


class Panel(NamedTuple):
    x: Variable
    ys: list[Variable]


def find_panels(
    variables: list[Variable], x: Variable | None, ys: list[Variable], taken: Sequence[Variable]
) -> list[Panel]:
    """One panel, or several if x comes again. `x` and `ys` are chosen unless they are given."""
    given = {x, *ys, *taken}
    columns = [each for each in variables if each.is_numeric and each not in taken]
    free = [each for each in columns if each not in given]
    if x is None:
        texts = [each for each in variables if not each.is_numeric and each not in given]
        x = find_x(free, texts, bool(ys))
    parted = _after_empty_columns(variables)
    xs = _repeats(x, columns, parted) if x in columns else [x]
    if len(xs) > 1 and not set(xs).intersection(ys):
        panels = [
            Panel(each, [y for y in ys if y in part] if ys else _measurements(each, part))
            for each, part in zip(xs, _parts(columns, xs), strict=True)
        ]
        if panels := [panel for panel in panels if panel.ys]:
            return panels
    # Labels beyond an empty column start a table of results.
    ends = [each.index for each in parted if not each.is_numeric and each.index > x.index]
    own = [each for each in free if each.index < ends[0]] if ends else free
    if not (ys := ys or _measurements(x, own) or _measurements(x, free)):
        raise ValueError("no column of numbers is left to fit")
    return [Panel(x, ys)]


def _after_empty_columns(variables: list[Variable]) -> list[Variable]:
    is_filled = [each.is_numeric or bool(each.caption) or any(each.labels) for each in variables]
    return [variables[at] for at in range(1, len(variables)) if is_filled[at] > is_filled[at - 1]]


def _parts(columns: list[Variable], xs: list[Variable]) -> list[list[Variable]]:
    """Signals follow their x, unless the table starts with a signal and ends with an x."""
    places = _places(columns, xs)
    signals_lead = xs[-1] is columns[-1] and xs[0] is not columns[0]
    cuts = [place + 1 for place in places[:-1]] if signals_lead else places[1:]
    return [columns[start:stop] for start, stop in pairwise([0, *cuts, len(columns)])]


def _places(columns: list[Variable], chosen: list[Variable]) -> list[int]:
    wanted = set(chosen)
    return [place for place, each in enumerate(columns) if each in wanted]


def _repeats(x: Variable, columns: list[Variable], parted: list[Variable]) -> list[Variable]:
    """`x` and the x of further signals: by name, after an empty column, or at a fixed period."""
    place = columns.index(x)
    kin = (each for each in columns if each.meaning is x.meaning)
    alike = [each for each in kin if each is x or _is_named_alike(each, x)]
    are_apart = len(alike) > 1 and min(np.diff(_places(columns, alike))) > 1
    if are_apart and all(each.is_designed for each in alike):
        return alike
    starts = [each for each in parted if each.is_numeric and each.index > x.index + 2]
    starts = [each for each in starts if each.is_designed and each is not columns[-1]]
    if starts := [each for each in starts if each.meaning.may_be_x or is_even(each.values)]:
        return [x, *starts]
    for period in _PERIODS:
        others = columns[place::period][1:]
        is_periodic = others and place < period and len(columns) % period == 0
        if is_periodic and all(_resembles(each, x) for each in others):
            return [x] if _resembles(columns[place + 1], x) else [x, *others]
    return [x]


def _is_named_alike(other: Variable, x: Variable) -> bool:
    """As `Time` is like `Time`, `Time 2` like `Time 1`, and `red time` like `blue time`."""
    if not x.meaning.may_be_x:
        return other.caption == x.caption != ""
    a, b = words_of(other.caption), words_of(x.caption)
    return a[0].rstrip("0123456789") == b[0].rstrip("0123456789") or a[-1] == b[-1]


def _resembles(other: Variable, x: Variable) -> bool:
    """Whether a column has the values of x, or like x goes in even steps over much of its range."""
    a, b = present(other.values[:1000]), present(x.values[:1000])
    if min(len(a), len(b)) < FEWEST_POINTS or not is_ordered(a):
        return False
    is_named_otherwise = x.meaning.may_be_x and other.caption and not other.meaning.may_be_x
    overlap = min(a.max(), b.max()) - max(a.min(), b.min())
    is_like = is_even(a) and is_even(b) and 4 * overlap > max(np.ptp(a), np.ptp(b))
    return (is_like and not is_named_otherwise) or np.array_equal(a[: len(b)], b[: len(a)])


def _measurements(x: Variable, columns: list[Variable]) -> list[Variable]:
    columns = [each for each in columns if each is not x]
    if len(columns) < 2:
        return columns
    times, plain = x.source.times, Meaning.NONE
    telling = (each for each in columns if each.meaning is not plain or each.index in times)
    conditions = {
        each for each in telling if _is_condition(each, x) or counts_trials(each, x, columns)
    }
    return [each for each in columns if each not in conditions] or columns


def _is_condition(column: Variable, x: Variable) -> bool:
    """Whether a column is a further clock, a counter, a flag, or a held or scanned temperature."""
    if column.holds_times:
        return True
    if column.is_identity:  # After x, `Number` may as well be a count that grows.
        return column.index < x.index or not column.varies or is_even(np.unique(column.values))
    if column.meaning is Meaning.FLAG:
        return column.is_whole
    if column.meaning is Meaning.TIME:
        return column.is_designed and not column.is_one_of_several
    if column.meaning is Meaning.TEMPERATURE:
        return column.is_held or column.correlation(x) > IN_STEP
    if column.meaning is not Meaning.AXIS:
        return False
    is_coarser = column.index < x.index and column.has_levels and is_ordered(column.values)
    return is_coarser or (is_even(np.unique(column.values)) and column.correlation(x) > IN_STEP)
