"""Which fits a wider search might better."""

import math

from ogive.compiled.arrays import Flags
from ogive.compiled.jit import kernel
from ogive.solvers.candidates import SQUARES, Candidates
from ogive.solvers.curves import Curves
from ogive.solvers.many.kernels.bundle import Model

# A unit is odd if its height is under 25 standard errors of the mean or over twice the range, or if
# it is narrower than a sixth of the mean gap.
_FAINT, _HUGE, _ABRUPT = 25.0, 2.0, 6.0


@kernel
def find_odd_units(curves: Curves, model: Model, fits: Candidates, is_odd: Flags) -> None:
    """Whether a unit of each fit is faint, huge, abrupt or outside the data."""
    (terms, units, first_weight, first_position, _), rows, points, outcomes = fits
    for job in range(len(rows)):
        stats, is_odd[job] = curves.stats[rows[job]], False
        for k in range(units):
            size, weight = (
                abs(points[job, terms + k]) / stats["scale"],
                points[job, first_weight + k],
            )
            position = points[job, first_position + k]
            midpoint = stats["origin"] - position / weight if model.anchored[k] else position
            is_odd[job] |= (
                size * stats["samples"] < _FAINT * math.sqrt(outcomes[job, SQUARES])
                or size > _HUGE
                or abs(weight) * (stats["high"] - stats["low"]) > _ABRUPT * stats["places"]
                or not stats["low"] <= midpoint <= stats["high"]
            )
