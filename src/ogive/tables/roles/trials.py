"""Counts of successes, beside the number of trials that each is out of."""

from collections.abc import Sequence

import numpy as np

from ogive.tables.layout.meanings import Meaning
from ogive.tables.roles.variable import Variable
from ogive.tables.values.cells import quoted
from ogive.tables.values.series import count_distinct, is_steady


def first_measurement(ys: Sequence[Variable]) -> Variable:
    """The first that changes. If it may be the trials of the next, an error names the choice."""
    changing = (each for each in ys if count_distinct(each.values) != 1 or each.varies)
    y, following = next(changing, ys[0]), next(changing, None)
    if following and (y.meaning is Meaning.TRIALS or is_steady(y.values)) and _bounds(y, following):
        raise _either(y, following)
    return y


def trials_beside(y: Variable, unused: Sequence[Variable]) -> list[str]:
    """A note on the trials of counts. Out of unequal trials, counts alone make no curve."""
    for each in unused:
        is_near = each.meaning is Meaning.NONE and each.index == y.index - 1
        if each.is_numeric and (each.meaning is Meaning.TRIALS or is_near) and _bounds(each, y):
            if count_distinct(each.values) == 1:
                return [f"counts fitted as they are (--trials {each.option} fits their share)"]
            if each.meaning is Meaning.TRIALS:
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
