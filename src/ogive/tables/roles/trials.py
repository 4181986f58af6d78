"""Counts of successes, beside the number of trials that each is out of."""

from collections.abc import Sequence

import numpy as np

from ogive.tables.layout.meanings import Meaning
from ogive.tables.roles.variable import Variable
from ogive.tables.values.cells import quoted
from ogive.tables.values.series import count_distinct, is_steady

_TREND = 0.7  # the correlation with x above which a count was measured
_MOST_COLUMNS = 3  # of a tally: trials, successes and their share. More are wells or channels.


def counts_trials(column: Variable, x: Variable, others: Sequence[Variable]) -> bool:
    """Whether it is called n or the like, and is no population or total that changes with x."""
    if column.meaning is not Meaning.TRIALS or not (column.is_numeric and column.is_whole):
        return False
    is_bound = any(_bounds(column, each) for each in others if each is not column)
    return is_steady(column.values) or (is_bound and column.correlation(x) < _TREND)


def first_measurement(x: Variable, ys: Sequence[Variable]) -> Variable:
    """The first that changes. If it may be the trials of the next, an error names the choice."""
    if not 1 < len(ys) <= _MOST_COLUMNS:
        return ys[0]
    changing = (each for each in ys if each.varies or count_distinct(each.values) != 1)
    y, following = next(changing, ys[0]), next(changing, None)
    is_set = is_steady(y.sample) and y.correlation(x) < _TREND
    if following and (is_set or y.meaning is Meaning.TRIALS) and _bounds(y, following):
        raise _either(y, following)
    return y


def trials_beside(x: Variable, y: Variable, unused: Sequence[Variable]) -> list[str]:
    """A note on the trials of counts. Out of unequal trials, counts alone make no curve."""
    for each in unused:
        is_named = counts_trials(each, x, [y])
        is_near = each.is_numeric and each.meaning is Meaning.NONE and each.index == y.index - 1
        if (is_named or is_near) and _bounds(each, y):
            if count_distinct(each.values) == 1:
                return [f"counts fitted as they are (--trials {each.option} fits their share)"]
            if is_named:
                raise _either(each, y)
    return []


def _bounds(trials: Variable, counts: Variable) -> bool:
    is_outside = (counts.values < 0) | (counts.values > trials.values)
    return trials.is_whole and counts.is_whole and not np.any(is_outside)


def _either(trials: Variable, counts: Variable) -> ValueError:
    return ValueError(
        f"{quoted(counts.name)} may count successes out of {quoted(trials.name)}; fit their share "
        f"with --y {counts.option} --trials {trials.option}, or choose --y {counts.option} "
        f"or --y {trials.option}"
    )
