"""Robust fits for a block of curves: the weights and the fits take turns, as they do for one."""

from collections.abc import Callable

import numpy as np

from ogive.kernels.many.curves import POINTS, SCALE, SIGMA, ZERO
from ogive.kernels.many.levenberg import Effort
from ogive.kernels.rules import CONVERGED
from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.solvers import robust
from ogive.solvers.many.crowd import Candidates, Crowd, Rows
from ogive.solvers.many.search import FULL, SCOUT
from ogive.solvers.many.size import polished

_MOST_SEARCHES = 4
_MOST_ROUNDS = 30
_FIRM = SCOUT._replace(steps=FULL.steps, tolerance=1e-5)


def robust_fits(
    crowd: Crowd, rows: Rows, search: Callable[[Rows], list[Candidates]], is_size_chosen: bool
) -> list[Candidates]:
    """`search` gives the least-squares fits of some rows, grouped by size."""
    crowd.reweigh(rows, _first_weights(crowd, rows))
    groups, settled = search(rows), []
    for _ in range(_MOST_SEARCHES - 1):
        following = []
        for best in groups:
            before = best.squares.copy()
            change = _settle(crowd, best, _FIRM, 1e-2).squares / before
            # Where the problem has changed much, a different network may now be the best.
            has_changed = (change < 0.8) | (change > 1.25)
            settled.append(best.at(np.flatnonzero(~has_changed)))
            following.append(best.at(np.flatnonzero(has_changed)))
        rivals = search(np.concatenate([rows[:0], *(each.rows for each in following)]))
        if is_size_chosen:
            following = rivals
        elif rivals:
            following[0].accept(np.arange(len(rivals[0].rows)), rivals[0])
        groups = following

    found = []
    for best in _by_size(settled + groups):
        plain = _settle(crowd, best.copy(), FULL, 1e-4)
        found.append(polished(crowd, best, plain) if is_size_chosen else plain)
    return found


def residuals(crowd: Crowd, fits: Candidates) -> Array:
    """Of each reading, in scales of y, weighted by its sigma alone. They are NaN at gaps."""
    u, y, sigma = crowd.readings.of(fits.rows)
    facts = crowd.facts[fits.rows].T[..., None]
    left = y - fits.points[:, :1]
    if crowd.constraints.linear:
        left -= fits.points[:, 1:2] * (u - facts[ZERO])
    for height, weight, midpoint in np.transpose(
        [*fits.parts[:2], crowd.midpoints(fits)], (2, 0, 1)
    ):
        left -= height[:, None] * sigmoid_derivative(weight[:, None] * (u - midpoint[:, None]), 0)
    return np.where(np.isnan(u), np.nan, left / facts[SCALE] * (facts[SIGMA] / sigma))


def _first_weights(crowd: Crowd, rows: Rows) -> Array:
    u, y, sigma = np.broadcast_arrays(*crowd.readings.of(rows))
    root_weight = crowd.facts[rows, SIGMA, None] / sigma
    is_present, points = ~(np.isnan(u) | np.isnan(y + sigma)), crowd.facts[rows, POINTS]
    trust = np.ones(y.shape)
    for count in np.unique(points).astype(int):
        alike = is_present & (points == count)[:, None]
        closed_up = (each[alike].reshape(-1, count) for each in (u, y, root_weight))
        trust[alike] = robust.median_weights(*closed_up).ravel()
    return trust


def _settle(crowd: Crowd, best: Candidates, effort: Effort, tolerance: float) -> Candidates:
    """Repeat, in place, until a round moves a curve by less than this share of its error."""
    moving, residual = np.arange(len(best.rows)), residuals(crowd, best)
    free = crowd.constraints.free_count(best.units)
    for _ in range(_MOST_ROUNDS):
        if not len(moving):
            break
        fits = best.at(moving)
        trust = robust.next_weights(residual, free, robust.ROUNDING)
        crowd.reweigh(fits.rows, trust)
        best.replace(moving, crowd.descend(fits, effort))
        before, residual = residual, residuals(crowd, fits)
        moved = np.nansum(((residual - before) * trust) ** 2, axis=1)
        goes_on = (moved > tolerance**2 * fits.squares + 1e-24) & (fits.code == CONVERGED)
        moving, residual = moving[goes_on], residual[goes_on]
    return best


def _by_size(groups: list[Candidates]) -> list[Candidates]:
    sizes = {each.units for each in groups}
    return [Candidates.joined(*(each for each in groups if each.units == size)) for size in sizes]
