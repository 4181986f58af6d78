"""Many short curves, each made ready for a lane: gaps closed up, and repeats averaged."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.jit import kernel
from ogive.kernels.lanes import Array

U, Y, ROOT_WEIGHT = range(3)

POINTS = 0  # How many samples have no gap, or −1 if one of them is unusable.
PLACES = 1  # How many distinct u have a weight.
FIRST_PLACE = 2  # 1 if the first place is a dose of zero, else 0.
LOW, HIGH, GAP = 3, 4, 5  # The span of u, and the least step in it.
LEAST, MOST = 6, 7  # Of y.
SCALE = 8  # The range of y or, if that is 0, its size.
SIGMA = 9  # That of a sample of average weight.
HIDDEN = 10  # The sum of squares among repeats, in scales.
ZERO = 11  # The u at which bias and offset are stated. The caller sets it.
FACTS = 12


class Readings(NamedTuple):
    """Rows sorted by u, with NaN at gaps. `u` and `sigma` may have one row for all curves."""

    u: Array
    y: Array
    sigma: Array
    largest: float  # A number beyond this makes its curve unusable.
    sigma_ratio: float  # So do two sigmas that differ by more than this factor.
    zero_dose: float  # A u of minus infinity is put so many spans below the others.

    def of(self, rows: NDArray[np.intp]) -> tuple[Array, Array, Array]:
        u, sigma = (each if len(each) == 1 else each[rows] for each in (self.u, self.sigma))
        return u, self.y[rows], sigma


class Curves(NamedTuple):
    """Weighted least-squares problems. A residual times its root weight is in scales of y."""

    samples: Array  # For each curve the rows U, Y and ROOT_WEIGHT. Padding has no weight.
    facts: Array


@kernel
def condense_curves(
    readings: Readings, rows: NDArray[np.intp], trust: Array, curves: Curves
) -> None:
    """Fill these rows of `curves`. `trust` has further root weights for each, or for all."""
    u, y, sigma, largest, sigma_ratio, zero_dose = readings
    for job in range(len(rows)):
        curve, own_trust = rows[job], trust[min(job, len(trust) - 1)]
        samples, facts = curves.samples[curve], curves.facts[curve]
        own_u, own_sigma = u[min(curve, len(u) - 1)], sigma[min(curve, len(sigma) - 1)]
        points, places, hidden, weights = 0, 0, 0.0, 0.0
        least, most, gap, last, reference = np.inf, -np.inf, np.inf, np.nan, np.nan
        finest, coarsest = np.inf, 0.0
        for i in range(y.shape[1]):
            at, value, error = own_u[i], y[curve, i], own_sigma[i]
            if np.isnan(at) or np.isnan(value) or np.isnan(error):
                continue
            finest, coarsest = min(finest, error), max(coarsest, error)
            has_weight = 0.0 < error <= largest and coarsest <= sigma_ratio * finest
            if not (at <= largest and abs(value) <= largest and has_weight):
                points, places = -1, 0
                break
            reference = reference if points else error
            weight = (reference / error) * (reference / error)
            points, weights = points + 1, weights + weight
            least, most = min(least, value), max(most, value)
            weight *= own_trust[i] * own_trust[i]
            if at == last and samples[ROOT_WEIGHT, places - 1] == 0.0:
                samples[Y, places - 1], samples[ROOT_WEIGHT, places - 1] = value, weight
            elif at == last:
                before, change = samples[ROOT_WEIGHT, places - 1], value - samples[Y, places - 1]
                samples[ROOT_WEIGHT, places - 1] = before + weight
                samples[Y, places - 1] += change * (weight / (before + weight))
                hidden += change * change * (before * weight / (before + weight))
            else:
                samples[U, places], samples[Y, places] = at, value
                samples[ROOT_WEIGHT, places] = weight
                gap = at - last if at - last < gap else gap
                places, last = places + 1, at

        first = 1 if places and samples[U, 0] == -np.inf else 0
        low, high = (samples[U, first], last) if places > first else (0.0, 0.0)
        if first:
            samples[U, 0] = low - zero_dose * (high - low if high > low else 1.0)
        scale = most - least if most > least else abs(most) if most else 1.0
        to_mean_of_one = math.sqrt(points / weights)
        factor = to_mean_of_one / scale
        kept, first = 0, first if samples[ROOT_WEIGHT, 0] else 0
        for i in range(places):
            weight = samples[ROOT_WEIGHT, i]
            samples[U, kept], samples[Y, kept] = samples[U, i], samples[Y, i]
            samples[ROOT_WEIGHT, kept] = math.sqrt(weight) * factor
            kept += weight != 0.0
        for i in range(kept, samples.shape[1]):
            samples[U, i], samples[Y, i], samples[ROOT_WEIGHT, i] = high, 0.0, 0.0
        facts[POINTS], facts[PLACES], facts[FIRST_PLACE] = points, kept, first
        facts[LOW], facts[HIGH], facts[GAP] = low, high, gap
        facts[LEAST], facts[MOST], facts[SCALE] = least, most, scale
        facts[SIGMA], facts[HIDDEN] = reference * to_mean_of_one, hidden * factor * factor
