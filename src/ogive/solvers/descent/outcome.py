"""How a run that took all its steps has ended, and whether its rate is to blame."""

from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.scatter import SIGNIFICANT, serial_correlation
from ogive.solvers.status import Status

# As shares of the best constant's loss: what spoils a fit, and what a plot barely shows.
_RUINOUS, _FAINT = 0.1, 1e-3
_USELESS = 0.97  # From this share on, a network is no better than the constant.
_SPIKE = 10.0  # Many units that all move at once may raise the loss so far, and take no harm.
# Steps of a unit, in its widths: one that creeps, a bold one, and one that clears its whole slope.
_CREEP, _STRIDE, _LEAP = 0.1, 1.0, 3.0
_SETTLED = 1e-10  # The loss's relative change over the last tenth of a run that has converged.
_STALLED = 1e-2  # Its relative fall over the second half of one that has stalled.


class Course(NamedTuple):
    """What a run has shown."""

    losses: Array  # At the start and after each step.
    constant_loss: float
    longest_step: float  # The most that one step has changed a unit's argument, over the data.
    last_move: float  # The loss of the last curve, measured against the one before it.
    residual: Array  # At the end, weighted and in the order of x.
    has_units: bool

    @property
    def tail(self) -> Array:
        """The last tenth of the losses."""
        return self.losses[-2 - len(self.losses) // 10 :]

    @property
    def spike(self) -> float:
        """The greatest loss, in multiples of the first or, if that is less, of the constant's."""
        return float(self.losses.max() / max(self.losses[0], self.constant_loss))


def outcome(course: Course) -> Status:
    losses, loss = course.losses, course.losses[-1]
    is_poor = loss > _FAINT * course.constant_loss
    # A unit that is thrown flat has no gradient left, and may die with no rise in the loss.
    has_overshot = course.spike > _SPIKE or course.longest_step > _LEAP
    if is_poor and (has_overshot or _keeps_swinging(course)):
        return Status.RATE_TOO_HIGH
    has_fallen = loss < (1 - 1e3 * _SETTLED) * losses[0]  # A tiny rate looks settled too.
    is_settled = has_fallen and np.ptp(course.tail) <= _SETTLED * loss
    # Where only noise is left, no rate could do better.
    misses_shape = serial_correlation(course.residual, len(course.residual)) > SIGNIFICANT
    is_useless = misses_shape and loss > _USELESS * course.constant_loss
    if is_useless and (course.has_units or not is_settled):
        if course.spike > 1 or course.longest_step > _STRIDE:
            return Status.RATE_TOO_HIGH
        is_creeping = course.longest_step < _CREEP and not is_settled
        return Status.RATE_TOO_LOW if is_creeping else Status.STALLED
    if is_settled:
        return Status.CONVERGED if course.last_move <= _SETTLED * loss else Status.RATE_TOO_HIGH
    is_slow = course.tail.min() > (1 - _STALLED) * losses[len(losses) // 2 - 1]
    return Status.STALLED if is_poor and misses_shape and is_slow else Status.STEP_LIMIT


def _keeps_swinging(course: Course) -> bool:
    """Adam has brief bursts at any rate. They count only if one spoils the run's end."""
    tail = course.tail
    rise = tail - np.minimum.accumulate(tail)
    # A curve that flips between two sides of the data may have the same loss on both.
    wasted_move = course.last_move - (tail[-2] - tail[-1])
    is_steady = np.quantile(rise, 0.75) > _FAINT * course.constant_loss
    return bool(is_steady or max(rise[-1], wasted_move) > _RUINOUS * course.constant_loss)
