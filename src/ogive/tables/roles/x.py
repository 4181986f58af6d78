"""Which column is x: by its name if it is called time or dose, and else by its place."""

import numpy as np

from ogive.tables.layout.meanings import Meaning
from ogive.tables.layout.names import spelling
from ogive.tables.roles.keys import runs_anew
from ogive.tables.roles.variable import IN_STEP, Variable
from ogive.tables.values.series import (
    FEWEST_POINTS,
    grouped,
    is_even,
    is_ordered,
    is_ordered_within,
    present,
    restarts,
)

_SCAN = 10  # degrees that a scan of temperature covers at least
_RAMPED = 0.8  # the correlation with time above which a temperature may have been scanned
_FIRST_ROWS = 5000  # that show how the rows are ordered
_DOSES = Meaning.DOSE, Meaning.CONCENTRATION
_HINTS = Meaning.AXIS, Meaning.CONCENTRATION, Meaning.TEMPERATURE  # names that may be x, or y
_NAMES = Meaning.TIME, Meaning.DOSE, *_HINTS


def find_x(free: list[Variable], texts: list[Variable], has_y: bool) -> Variable:
    """One of the `free` columns of numbers, or of the `texts`. If two may be, an error says so."""
    telling = [each for each in free if each.meaning in _NAMES]
    if exact := [each for each in telling if spelling(each.caption) == "x"]:
        return exact[0]
    spare = len(free) - 2 + has_y  # columns besides one x and one y
    named = [each for each in telling if each.is_named(Meaning.TIME, Meaning.DOSE)]
    named = [each for each in named if each is free[0] or not each.is_one_of_several]
    if len(named) > 1:
        named = [each for each in named if each.is_designed or len(restarts(each.values))]
    if named and spare > 0:
        x = max(named, key=_pace)
        _refuse_crossed(x, telling)
        return _scanned(x, free) or x
    if named:
        _refuse_timed(named[0], free[0])
        return named[0]
    if counted := _in_labels(texts, free):
        return counted
    if not free:
        raise ValueError("no column of numbers is left for x")
    _refuse_unread(texts, free)
    return _by_place(free, spare)


def _pace(variable: Variable) -> int:
    """Of a year and a day, or a day and an hour, x is the one that changes more often."""
    changes = np.count_nonzero(np.diff(variable.values[:_FIRST_ROWS]))
    return int(changes).bit_length()


def _refuse_crossed(x: Variable, free: list[Variable]) -> None:
    """Readings at several doses and several times make curves of either."""
    rivals = _DOSES if x.meaning is Meaning.TIME else (Meaning.TIME,)
    for other in free:
        if not other.is_named(*rivals):
            continue
        is_dose = other.meaning is Meaning.DOSE and other.has_levels
        if is_dose or (x.has_levels and other.is_designed):
            raise _either(x, other)


def _refuse_timed(time: Variable, first: Variable) -> None:
    """A time may be what was measured, as are the days that seeds take at each temperature."""
    is_set = first is not time and first.meaning.may_be_x and is_even(first.values)
    if is_set and time.meaning is Meaning.TIME and not is_even(time.values):
        raise _either(first, time)


def _scanned(time: Variable, free: list[Variable]) -> Variable | None:
    """A temperature that rose or fell in step with the time, while something else was measured."""
    temperatures = [each for each in free if each.is_named(Meaning.TEMPERATURE)]
    if time.meaning is not Meaning.TIME or not 0 < len(temperatures) < len(free) - 1:
        return None
    temperature = temperatures[0]
    correlation = temperature.correlation(time)
    if correlation < _RAMPED or np.ptp(present(temperature.values)) < _SCAN:
        return None
    if correlation < IN_STEP:
        raise _either(time, temperature)
    return temperature


def _in_labels(texts: list[Variable], free: list[Variable]) -> Variable | None:
    """Labels like `Day 3`, unless they name curves whose x is among the numbers."""
    if not (counted := [each for each in texts if each.counting_word]):
        return None
    x, others = max(counted, key=_pace), free[:-1]
    hinted = (each for each in others if each.is_named(*_HINTS) and each.is_designed)
    if any(each.holds_times for each in others) or any(_pace(each) > _pace(x) for each in hinted):
        return None
    return None if others and _runs_within(others[0], x) else x


def _refuse_unread(texts: list[Variable], free: list[Variable]) -> None:
    """A time or dose that is not made of numbers must not leave its place to a measurement."""
    named = (each for each in texts if each.meaning in (Meaning.TIME, Meaning.AXIS, *_DOSES))
    for text in (each for each in named if len(set(each.labels)) >= FEWEST_POINTS):
        faults = text.source.read([text.index]).faults
        if faults and not (free[0].meaning.may_be_x or is_even(np.unique(free[0].values))):
            raise ValueError(f"{faults[0].message}, or choose x with --x")


def _by_place(free: list[Variable], spare: int) -> Variable:
    """The first column that does not number or group the rows, unless a name hints at another."""
    while spare > 0 and (free[0].is_identity or (not free[0].varies and _is_set(free[1]))):
        free, spare = free[1:], spare - 1
    first = free[0]
    hinted = [each for each in free if each.is_named(*_HINTS) or (each.holds_times and each.varies)]
    if spare > 0 and _runs_within(second := free[1], first) and not second.is_identity:
        if (first in hinted) == (second in hinted):
            raise _either(first, second)
        return hinted[0]
    rival = None if first in hinted else next((each for each in hinted if each.is_designed), None)
    if rival and is_ordered(first.values):
        if rival.has_levels and spare > 0 and not is_even(np.unique(first.values)):
            raise _either(first, rival)
        return first
    return rival or first


def _is_set(variable: Variable) -> bool:
    return variable.varies and variable.is_designed


def _runs_within(inner: Variable, outer: Variable) -> bool:
    """Whether one column runs through its values anew for each value of another."""
    whole = np.zeros(len(outer.values), np.intp)
    start = grouped(whole[:_FIRST_ROWS], outer.values[:_FIRST_ROWS])
    if not (is_ordered_within(inner.values[:_FIRST_ROWS], start) and outer.has_levels):
        return False
    return inner.varies and runs_anew(inner, outer, whole, grouped(whole, outer.values))


def _either(*rivals: Variable) -> ValueError:
    options = (f"--x {each.option}" for each in sorted(rivals, key=lambda each: each.index))
    return ValueError(f"two columns may be x; choose with {' or '.join(options)}")
