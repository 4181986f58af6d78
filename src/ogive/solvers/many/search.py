"""The search for the best network of a given size, for a block of curves at once.

Most curves are settled by one short path. Those left in doubt get a wider search.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.many.curves import HIGH, LOW, PLACES, POINTS, SCALE, ZERO
from ogive.kernels.many.levenberg import Effort
from ogive.kernels.many.starts import GAIN
from ogive.model.arrays import Array
from ogive.solvers.many.crowd import Candidates, Crowd, Rows
from ogive.solvers.noise import serial_correlation

MOST_UNITS = 6
"""Beyond this, the search and the QR factorisation of the single-curve solver pay."""

# While searching, a firm ridge keeps units from cancelling each other.
GLANCE = Effort(steps=2, tolerance=1e-3, height_limit=3.0)
SCOUT = Effort(steps=15, tolerance=1e-3, height_limit=10.0)
FULL = Effort(steps=200, tolerance=1e-11, height_limit=1e4)

_LOOK = GLANCE._replace(steps=0)
_LOOSE = SCOUT._replace(height_limit=100.0)  # For units that are meant to overlap.
_HOPELESS = 2.5  # A start with so many times the best loss is not followed.
_COARSE, _MEDIUM, _FINE = 8, 16, 64  # Gaps in the grid of places for a new unit.


def best_of_size(crowd: Crowd, rows: Rows, units: int) -> Candidates:
    start = crowd.unsolved(rows)
    if units:
        first = _starts(crowd, _with_room(crowd, start), 0, 1, _COARSE if units == 1 else _MEDIUM)
        start = _grown_to(crowd, next(first), units)
    return reconsider(crowd, crowd.descend(start, FULL), FULL, is_thorough=True)


def grow(crowd: Crowd, parents: Candidates) -> Candidates:
    """The most promising networks with one more unit."""
    slot = parents.units
    starts = _starts(crowd, _with_room(crowd, parents), slot, 1 if slot < 2 else 2, _MEDIUM)
    best = crowd.descend(next(starts), GLANCE)
    for start in starts:
        hopeful = np.flatnonzero(crowd.descend(start, _LOOK).loss < _HOPELESS * best.loss)
        best.accept(hopeful, crowd.descend(start.at(hopeful), GLANCE))
    return best


def _grown_to(crowd: Crowd, start: Candidates, units: int) -> Candidates:
    while start.units < units:
        start = grow(crowd, start)
    return start


def _with_room(crowd: Crowd, parents: Candidates) -> Candidates:
    slot = parents.units
    roomy = crowd.unsolved(parents.rows, slot + 1)
    roomy.points[:, : crowd.terms] = parents.points[:, : crowd.terms]
    roomy.parts[..., :slot] = parents.parts
    roomy.parts[1, :, slot] = 1 if crowd.layout(slot + 1).may_be_positive(slot) else -1
    return roomy


def least(crowd: Crowd, starts: Iterator[Candidates], effort: Effort) -> Candidates:
    """Descend from rival starts for the same curves, and keep the best of each."""
    rivals = list(starts)
    found = crowd.descend(Candidates.joined(*rivals), effort)
    # A later start must be better by more than rounding.
    loss = found.loss.reshape(len(rivals), -1) * (1 + 1e-5 * np.arange(len(rivals))[:, None])
    return found.at(np.fmin(loss, np.inf).argmin(axis=0) * loss.shape[1] + np.arange(loss.shape[1]))


def reconsider(
    crowd: Crowd, best: Candidates, effort: Effort, is_thorough: bool = False
) -> Candidates:
    """Where a fit is in doubt, begin again elsewhere, and place each unit anew while that helps.

    A thorough search also tries overlapping units, where the residual has a clear shape.
    """

    def challenge(which: Rows, starts: Iterator[Candidates], scout: Effort = SCOUT) -> None:
        rival = least(crowd, starts, scout)
        close = np.flatnonzero(rival.squares < 1.1 * best.squares[which])
        best.accept(which[close], crowd.descend(rival.at(close), effort))

    doubtful = np.flatnonzero(_is_doubtful(crowd, best))
    if best.units > 1 and len(doubtful):
        firsts = _starts(
            crowd, _with_room(crowd, crowd.unsolved(best.rows[doubtful])), 0, 3, _MEDIUM
        )
        next(firsts)  # That path has been taken.
        challenge(doubtful, (_grown_to(crowd, first, best.units) for first in firsts))
        if is_thorough and len(misfits := doubtful[_shape_left(crowd, best.at(doubtful)) > 2.2]):
            pairs = _overlapping(crowd, best.rows[misfits])
            challenge(misfits, (_grown_to(crowd, pair, best.units) for pair in pairs), _LOOSE)
    for _ in range(min(best.units, 3)):
        if not len(doubtful):
            break
        before = best.loss[doubtful]
        for slot in range(best.units):
            challenge(doubtful, _starts(crowd, best.at(doubtful), slot, 3, _FINE, is_wide=True))
        doubtful = doubtful[best.loss[doubtful] < 0.99 * before]
    return best


def _is_doubtful(crowd: Crowd, found: Candidates) -> NDArray[np.bool_]:
    """Whether a unit is faint, huge, abrupt or outside the data, or the residual has a shape."""
    facts = crowd.facts.take(found.rows, axis=0).T
    height, weight, _ = found.parts.swapaxes(1, 2)
    size, midpoint = abs(height) / facts[SCALE], crowd.midpoints(found).T
    widths = abs(weight) * (facts[HIGH] - facts[LOW])
    is_odd = (size * facts[POINTS] < 25 * np.sqrt(found.squares)) | (size > 2)
    is_odd |= (widths > 6 * facts[PLACES]) | (midpoint < facts[LOW]) | (midpoint > facts[HIGH])
    # On a slope, a step has a rival that goes the other way at the other end.
    is_doubtful = is_odd.any(axis=0) | crowd.constraints.linear
    if found.units > 1:
        is_doubtful |= _shape_left(crowd, found) > 1.5
    if crowd.constraints.limits:
        is_doubtful |= crowd.is_at_limit(found)
    return np.asarray(is_doubtful & (found.squares > 1e-26 * facts[POINTS]))


def _shape_left(crowd: Crowd, found: Candidates) -> Array:
    return serial_correlation(crowd.examine(found)[0])


def _starts(
    crowd: Crowd, parents: Candidates, slot: int, proposals: int, gaps: int, is_wide: bool = False
) -> Iterator[Candidates]:
    """The parents with this unit where it gains most, or as one half of another unit."""
    for proposal in crowd.propose(parents, slot, proposals, gaps):
        start = parents.copy()
        start.parts[0, :, slot], start.parts[1:, :, slot] = 0.0, proposal[:, :GAIN].T
        yield start
    if is_wide and crowd.constraints.signs(parents.units)[:, slot].all():
        yield _mirrored(crowd, parents, slot)
        yield _mirrored(crowd, parents, slice(slot + 1))
    for other in range(parents.units):
        if other != slot:
            yield _split(crowd, parents, other, slot)
            if is_wide and crowd.is_listed:  # Each may have taken the other's job.
                yield _swapped(crowd, parents, other, slot)


def _overlapping(crowd: Crowd, rows: Rows) -> Iterator[Candidates]:
    """Pairs of units that draw a shape by their difference, which neither hints at alone."""
    low, high = crowd.facts[rows, LOW, None], crowd.facts[rows, HIGH, None]
    signs = ((1, -1) if each.all() else (1,) for each in crowd.constraints.signs(2).T)
    places, steepness = (0.25, 0.5, 0.75), ((5, 12), (12, 5))
    for place, weights, sign in itertools.product(places, steepness, itertools.product(*signs)):
        start = crowd.unsolved(rows, 2)
        start.parts[1] = np.multiply(sign, weights) / (high - low)
        yield _placed(crowd, start, low + (high - low) * place)


def _split(crowd: Crowd, parents: Candidates, unit: int, slot: int) -> Candidates:
    """One broad unit often covers two steps that go the same way."""
    start = parents.copy()
    height, weight, _ = start.parts
    midpoint, reach = crowd.midpoints(start), 1.2 / abs(weight[:, unit])
    height[:, slot] = height[:, unit] = height[:, unit] / 2
    weight[:, slot] = weight[:, unit] = 2.5 * weight[:, unit]
    midpoint[:, [unit, slot]] = midpoint[:, [unit]] + reach[:, None] * [-1, 1]
    return _placed(crowd, start, midpoint)


def _mirrored(crowd: Crowd, parents: Candidates, units: int | slice) -> Candidates:
    """The same steps, but each at its height on the other side. No descent can make that change."""
    start, midpoint = parents.copy(), crowd.midpoints(parents)
    start.parts[:2, :, units] *= -1
    return _placed(crowd, start, midpoint)


def _swapped(crowd: Crowd, parents: Candidates, unit: int, slot: int) -> Candidates:
    start, midpoint = parents.copy(), crowd.midpoints(parents)
    for each in start.parts[0], start.parts[1], midpoint:
        each[:, [unit, slot]] = each[:, [slot, unit]]
    return _placed(crowd, start, midpoint)


def _placed(crowd: Crowd, start: Candidates, midpoint: Array) -> Candidates:
    """Put the units at these midpoints, with weights of a sign that each may have."""
    _, weight, position = start.parts
    layout = crowd.layout(start.units)
    for unit in range(start.units):
        if not layout.may_be_positive(unit) or not layout.may_be_negative(unit):
            weight[:, unit] = np.copysign(weight[:, unit], layout.may_be_positive(unit) - 0.5)
    if layout.anchored.any():
        bias = weight * (crowd.facts[start.rows, ZERO, None] - midpoint)
        midpoint = np.where(layout.anchored, bias, midpoint)
    position[:] = midpoint
    return start
