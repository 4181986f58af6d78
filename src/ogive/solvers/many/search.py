"""The search for the best network of a given size, for a block of curves at once.

Most curves are settled by one short path. Those left in doubt get a wider search.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.candidates import ROUNDING_GAIN, Candidates
from ogive.solvers.many.block import Block
from ogive.solvers.many.kernels.levenberg import Effort
from ogive.solvers.rules import NOISY_HEIGHT
from ogive.solvers.scatter import serial_correlation

# While searching, a firm ridge keeps units from cancelling each other.
_BRIEF = Effort(steps=2, tolerance=1e-3, height=NOISY_HEIGHT / 5)
SCOUT = Effort(steps=15, tolerance=1e-3, height=NOISY_HEIGHT)
FULL = Effort(steps=200, tolerance=1e-10, height=3e3)

LAST = FULL._replace(tolerance=1e-14)  # Where Python costs more than the last digits do.

_PROJECT = _BRIEF._replace(steps=0)  # Only the linear parameters are solved for.
_LOOSE = SCOUT._replace(height=10 * NOISY_HEIGHT)  # For units that are meant to overlap.
_HOPELESS = 2.5  # A start with so many times the best loss is not followed.
_CLOSE = 1.1  # A rival within this factor of the best squares is.
_GAIN = 0.99  # Units are placed anew for as long as that leaves less than this share of the loss.
_COARSE, _MEDIUM, _FINE = 8, 16, 64  # Gaps in the grid of places for a new unit.
_PROPOSALS = _MOST_PASSES = 3  # For a fit in doubt.
_SOME_SHAPE, _CLEAR_SHAPE = 1.5, 2.2  # The residuals' serial correlation, in standard errors.
_EXACT_ERROR = 1e-13  # In scales of y. Such a fit is beyond doubt.
_HALF_WEIGHT, _HALF_SHIFT = 2.5, 1.2  # A unit's halves: their weights, and widths from its middle.


def best_of_size(block: Block, rows: Rows, units: int) -> Candidates:
    return reconsider(block, first_of_size(block, rows, units, FULL), FULL, is_thorough=True)


def first_of_size(block: Block, rows: Rows, units: int, effort: Effort) -> Candidates:
    """The end of the one short path."""
    start = block.unsolved(rows, min(units, 1))
    if units:
        start.steps[1:, :, 0] = block.propose(start, 0, 1, _COARSE if units == 1 else _MEDIUM)[0]
    return block.descend(_grown_to(block, start, units), effort)


def larger(block: Block, parents: Candidates, proposals: int) -> Iterator[Candidates]:
    """Starts with one more unit."""
    return _starts(block, _with_room(block, parents), parents.units, proposals, _MEDIUM)


def _grown_to(block: Block, best: Candidates, units: int) -> Candidates:
    while best.units < units:
        starts = larger(block, best, 1 if best.units < 2 else 2)
        best = block.descend(next(starts), _BRIEF)
        for start in starts:
            hopeful = np.flatnonzero(block.descend(start, _PROJECT).loss < _HOPELESS * best.loss)
            best.accept(hopeful, block.descend(start.at(hopeful), _BRIEF))
    return best


def _with_room(block: Block, parents: Candidates) -> Candidates:
    slot = parents.units
    roomy = block.unsolved(parents.rows, slot + 1)
    roomy.points[:, roomy.layout.baseline] = parents.points[:, parents.layout.baseline]
    roomy.steps[..., :slot] = parents.steps
    roomy.steps[1, :, slot] = 1 if block.constraints.signs(slot + 1)[0, slot] else -1
    return roomy


def least(block: Block, starts: Iterator[Candidates], effort: Effort) -> Candidates:
    """Descend from rival starts for the same curves, and keep the best of each."""
    rivals = list(starts)
    found = block.descend(Candidates.joined(*rivals), effort)
    handicap = 1 + ROUNDING_GAIN * np.arange(len(rivals))[:, None]
    loss = found.loss.reshape(len(rivals), -1) * handicap
    return found.at(np.fmin(loss, np.inf).argmin(axis=0) * loss.shape[1] + np.arange(loss.shape[1]))


def reconsider(
    block: Block, best: Candidates, effort: Effort, is_thorough: bool = False
) -> Candidates:
    """Where a fit is in doubt, begin again elsewhere, and place each unit anew while that helps.

    A thorough search also tries overlapping units, where the residual has a clear shape.
    """

    def challenge(which: Rows, starts: Iterator[Candidates], scout: Effort = SCOUT) -> None:
        rival = least(block, starts, scout)
        close = np.flatnonzero(rival.squares < _CLOSE * best.squares[which])
        best.accept(which[close], block.descend(rival.at(close), effort))

    doubtful = np.flatnonzero(is_in_doubt(block, best))
    if best.units > 1 and len(doubtful):
        empty = _with_room(block, block.unsolved(best.rows[doubtful]))
        firsts = _starts(block, empty, 0, _PROPOSALS, _MEDIUM)
        next(firsts)  # That path has been taken.
        challenge(doubtful, (_grown_to(block, first, best.units) for first in firsts))
        is_misfit = is_thorough and correlation(block, best.at(doubtful)) > _CLEAR_SHAPE
        if np.any(is_misfit):
            misfits = doubtful[is_misfit]
            pairs = _overlapping(block, best.rows[misfits])
            challenge(misfits, (_grown_to(block, pair, best.units) for pair in pairs), _LOOSE)
    for _ in range(min(best.units, _MOST_PASSES)):
        if not len(doubtful):
            break
        before = best.loss[doubtful]
        for slot in range(best.units):
            starts = _starts(block, best.at(doubtful), slot, _PROPOSALS, _FINE, is_wide=True)
            challenge(doubtful, starts)
        doubtful = doubtful[best.loss[doubtful] < _GAIN * before]
    return best


def is_in_doubt(block: Block, found: Candidates) -> Flags:
    """Whether a unit is odd or on a limit, or the residual has a shape."""
    is_doubtful = block.has_odd_unit(found)
    if block.constraints.linear:  # On a slope, a step has a rival at the other end.
        is_doubtful[:] = True
    if found.units > 1:
        is_doubtful |= correlation(block, found) > _SOME_SHAPE
    if block.constraints.limits:
        is_doubtful |= block.is_at_limit(found)
    if not np.count_nonzero(is_doubtful):
        return is_doubtful
    return np.asarray(
        is_doubtful & (found.squares > _EXACT_ERROR**2 * block.stats["samples"][found.rows])
    )


def correlation(block: Block, found: Candidates) -> Array:
    return serial_correlation(block.residuals(found), block.stats["places"][found.rows])


def _starts(
    block: Block, parents: Candidates, slot: int, proposals: int, gaps: int, is_wide: bool = False
) -> Iterator[Candidates]:
    """The parents with this unit where it gains most, or as one half of another unit."""
    for proposal in block.propose(parents, slot, proposals, gaps):
        start = parents.copy()
        start.steps[0, :, slot], start.steps[1:, :, slot] = 0.0, proposal
        yield start
    if is_wide and block.constraints.signs(parents.units)[:, slot].all():
        yield _mirrored(block, parents, slot)
        yield _mirrored(block, parents, slice(slot + 1))
    for other in range(parents.units):
        if other != slot:
            yield _split(block, parents, other, slot)
            if is_wide and block.constraints.listed_units:  # Each may have taken the other's job.
                yield _swapped(block, parents, other, slot)


def _overlapping(block: Block, rows: Rows) -> Iterator[Candidates]:
    """Pairs of units that draw a shape by their difference, which neither hints at alone."""
    low, high = block.stats["low"][rows, None], block.stats["high"][rows, None]
    signs = ((1, -1) if each.all() else (1,) for each in block.constraints.signs(2).T)
    places, steepness = (0.25, 0.5, 0.75), ((5, 12), (12, 5))
    for place, weights, sign in itertools.product(places, steepness, itertools.product(*signs)):
        start = block.unsolved(rows, 2)
        start.steps[1] = np.multiply(sign, weights) / (high - low)
        yield _placed(block, start, low + (high - low) * place)


def _split(block: Block, parents: Candidates, unit: int, slot: int) -> Candidates:
    """One broad unit often covers two steps that go the same way."""
    start = parents.copy()
    height, weight, _ = start.steps
    midpoint, reach = block.midpoints(start), _HALF_SHIFT / abs(weight[:, unit])
    height[:, slot] = height[:, unit] = height[:, unit] / 2
    weight[:, slot] = weight[:, unit] = _HALF_WEIGHT * weight[:, unit]
    midpoint[:, [unit, slot]] = midpoint[:, [unit]] + reach[:, None] * [-1, 1]
    return _placed(block, start, midpoint)


def _mirrored(block: Block, parents: Candidates, units: int | slice) -> Candidates:
    """The same steps, but each at its height on the other side. No descent can make that change."""
    start, midpoint = parents.copy(), block.midpoints(parents)
    start.steps[:2, :, units] *= -1
    return _placed(block, start, midpoint)


def _swapped(block: Block, parents: Candidates, unit: int, slot: int) -> Candidates:
    start, midpoint = parents.copy(), block.midpoints(parents)
    for each in start.steps[0], start.steps[1], midpoint:
        each[:, [unit, slot]] = each[:, [slot, unit]]
    return _placed(block, start, midpoint)


def _placed(block: Block, start: Candidates, midpoint: Array) -> Candidates:
    """Put the units at these midpoints, with weights of a sign that each may have."""
    _, weight, position = start.steps
    positive, negative = block.constraints.signs(start.units)
    weight[:] = np.where(positive & negative, weight, np.copysign(weight, positive - 0.5))
    if "bias" in block.constraints.limits:
        bias = weight * (block.stats["origin"][start.rows, None] - midpoint)
        midpoint = np.where(block.constraints.is_anchored(start.units), bias, midpoint)
    position[:] = midpoint
    return start
