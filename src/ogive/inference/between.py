"""What the band must allow for in each gap, beyond the errors of the network's parameters."""

import numpy as np

from ogive.inference.evidence import Evidence
from ogive.inference.uncertainty import lengths
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.departure import CLIFF, Departure, can_guide

_NONE = np.empty((0, 4))
_NOISE = 2.0  # So many deviations of a departure may be the guide's own noise.
_PINNED = 100.0  # A departure of more of the network's standard errors is the guide's fault.
_OF_BULGE = 0.5  # A corner bulges twice as far as a cubic: that is two such standard errors.
# A step may lie anywhere in its gap if that spans so many widths, and the width is so uncertain.
# So may any that is a cliff in even the least gap.
_JUMP, _BLUR = 4.0, 0.7


def gap_errors(evidence: Evidence, error: Array, is_guided: bool = False) -> Array:
    """A further standard error in the middle of each gap. `error` is the noise, in scales of y."""
    curves, found = evidence.curves, np.zeros(np.diff(evidence.u).shape)
    if len(rows := np.flatnonzero(can_guide(curves.stats) & np.isfinite(error))):
        parameters = Parameters(*(each[rows] for each in evidence.parameters))
        departure = Departure(curves, rows, parameters, error[rows], evidence.spent)
        explained = np.maximum(_NOISE * departure.noise, departure.at_samples)[:, None]
        further = np.sqrt(np.maximum(departure.distance**2 - explained**2, 0.0))
        if is_guided:  # Such a network is as uncertain as its guide.
            stderr = np.fmin(departure.guide.stderr, _local_limit(departure))
            further = np.hypot(further, np.hypot(stderr, _OF_BULGE * departure.bulge))
        else:
            further[departure.is_plain] = 0.0
            if len(some := np.flatnonzero(further.any(axis=1))):
                further[some] /= 1 + further[some] / (_PINNED * departure.own_stderr(some))
        # The guide leaves out a dose of zero, whose gap comes first.
        has_zero = curves.stats["zero_doses"][rows, None] > 0
        found[rows] = np.where(has_zero, np.roll(further, 1, axis=1), further)
    return np.asarray(found * curves.stats["scale"][:, None])


def listed_gaps(evidence: Evidence, band_root: Array, errors: Array | None = None) -> Array:
    """Rows of a curve, the ends of one of its gaps, and the further error there, in order.

    To the `errors` of each gap come those of jumps, which the linearised model cannot move.
    """
    (weight, bias, height, _, _), units = evidence.parameters, evidence.units
    is_blurred = lengths(band_root[:, :units]) > _BLUR * abs(weight)
    is_blurred |= abs(weight) * evidence.stats["gap"][:, None] > CLIFF
    rows = np.flatnonzero(
        is_blurred.any(axis=1) | (False if errors is None else errors.any(axis=1))
    )
    if not len(rows):
        return _NONE
    u = np.maximum(evidence.u[rows], evidence.span[0, rows, None])
    left, right, midpoint = u[:, :-1], u[:, 1:], (-bias / weight)[rows, :, None]
    is_jump = (left[:, None] < midpoint) & (midpoint <= right[:, None]) & is_blurred[rows, :, None]
    is_jump &= (right - left)[:, None] * abs(weight[rows, :, None]) > _JUMP
    found = abs(np.sum(is_jump * height[rows, :, None], axis=1)) / 2
    found = found if errors is None else np.fmax(found, errors[rows])
    curve, gap = np.nonzero((found > 0) & (found < np.inf) & (left < right))
    return np.column_stack([rows[curve], *(each[curve, gap] for each in (left, right, found))])


def _local_limit(departure: Departure) -> Array:
    """The guide takes a curve to be equally rough everywhere, but a calm stretch hides little.

    This is the most that the slope changes near each gap, over half its length, plus the noise.
    """
    gap, rise = np.diff(departure.guide.u), np.diff(departure.guided[..., [0, -1]])[..., 0]
    bend = np.pad(np.nan_to_num(abs(np.diff(rise / gap))), ((0, 0), (2, 2)))
    near = np.lib.stride_tricks.sliding_window_view(bend, 4, axis=1).max(axis=2)
    return np.asarray(near * gap / 2 + departure.noise[:, None])
