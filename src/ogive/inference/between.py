"""What the band must allow for in each gap, beyond the errors of the network's parameters."""

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.curves import Curves
from ogive.solvers.departure import Departure, can_guide
from ogive.solvers.rounds import ONE_CURVE

_NONE = np.empty((0, 3))
_NOISE = 2.0  # So many deviations of a departure may be the guide's own noise.
_PINNED = 100.0  # A departure of more of the network's standard errors is the guide's fault.
_OF_BULGE = 0.5  # A corner bulges twice as far as a cubic: that is two such standard errors.


def gap_errors(
    curves: Curves, parameters: Parameters, error: float, spent: float, is_guided: bool = False
) -> Array:
    """The ends of each gap, and a further standard error in its middle. `error` is the noise."""
    (stats,) = curves.stats
    if not (can_guide(curves.stats).item() and np.isfinite(error)):
        return _NONE
    departure = Departure(curves, ONE_CURVE, parameters, np.array([error / stats["scale"]]), spent)
    if departure.is_plain[0] and not is_guided:
        return _NONE
    explained = np.maximum(_NOISE * departure.noise, departure.at_samples)
    further = np.sqrt(np.maximum(departure.distance**2 - explained**2, 0.0))
    if is_guided:  # Such a network is as uncertain as its guide.
        stderr = np.fmin(departure.guide.stderr, _local_limit(departure))
        further = np.hypot(further, np.hypot(stderr, _OF_BULGE * departure.bulge))
    elif further.any():
        further /= 1 + further / (_PINNED * departure.own_stderr())
    u = departure.guide.u[0, : stats["places"] - stats["zero_doses"]]
    gaps = np.column_stack([u[:-1], u[1:], further[0, : len(u) - 1] * stats["scale"]])
    return gaps if gaps[:, 2].any() and np.isfinite(gaps).all() else _NONE


def _local_limit(departure: Departure) -> Array:
    """The guide takes a curve to be equally rough everywhere, but a calm stretch hides little.

    This is the most that the slope changes near each gap, over half its length, plus the noise.
    """
    gap, rise = np.diff(departure.guide.u), np.diff(departure.guided[..., [0, -1]])[..., 0]
    bend = np.pad(np.nan_to_num(abs(np.diff(rise / gap))), ((0, 0), (2, 2)))
    near = np.lib.stride_tricks.sliding_window_view(bend, 4, axis=1).max(axis=2)
    return np.asarray(near * gap / 2 + departure.noise[:, None])
