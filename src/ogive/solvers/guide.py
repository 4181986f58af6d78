"""The plainest curve that the samples allow: a smoothing spline that adds no turn of its own.

It is the mean of a curve whose slope wanders at random (Wahba 1978). That model also says how
much noise the samples may have, and how far the curve may stray in a gap.
"""

import math
from typing import NamedTuple

import numpy as np

from ogive.compiled.arrays import Array, Rows
from ogive.compiled.jit import kernel, merged, subroutine
from ogive.solvers.curves import ROOT_WEIGHT, Curves, U, Y

FEWEST_PLACES = 7
"""With fewer, a spline cannot tell noise from shape."""

_RATIOS: Array = np.ldexp(
    1.0, np.arange(-64, 5, 2)
)  # Of the noise's variance to the slope's, over the span.
# In deviance above the least. The guide is as close to the samples as the first allows, since
# smoothing is for the network to do. The second bounds the noise.
_LIKELY, _PLAUSIBLE = 1.0, 4.0
_FIRST_SLOPE = 1e4  # Its variance, in that of the slope's change. It is as good as unknown.
_MONOTONE = 3.0  # A cubic whose slopes are within so many times its secant is monotone.
_TURN = 2.0  # Where the samples turn, the lesser of their two slopes counts so many times.
_STEEPEST = 1.5  # In steepest secants. A cubic between two plateaus is as steep.
_MIDDLE = 100.0  # The variance in the middle of a gap is about its length³ over this.
_T, _Y, _VARIANCE, _SURPRISE, _VALUE_GAIN, _SLOPE_GAIN, _SECANT, _PIVOT, _SCRATCH = range(9)


class Guide(NamedTuple):
    """A cubic in each gap of some curves. Heights are in scales of y, above the least y."""

    u: Array  # The places, without a dose of zero. Padding repeats the last.
    value: Array
    slope: Array
    most_noise: Array
    squares: Array  # Those of a fit with no parameters that is as probable as the guide.
    wander: Array  # The standard error in the middle of a gap of length 1.

    @classmethod
    def of(cls, curves: Curves, rows: Rows, error: Array) -> "Guide":
        """No curve is smoothed by more than its `error`, in scales of y."""
        points = curves.table.shape[2]
        guide = cls(*np.zeros((3, len(rows), points)), *np.empty((3, len(rows))))
        work, found = np.empty((_SCRATCH, points)), np.empty((2, len(_RATIOS)))
        _draw(curves, rows, error, _RATIOS, work, found, guide)
        return guide

    @property
    def stderr(self) -> Array:
        """In the middle of each gap, if the samples are exact."""
        return np.asarray(self.wander[:, None] * np.diff(self.u) ** 1.5)

    def inside(self, share: Array) -> tuple[Array, Array]:
        """The u and the values at these shares of each gap, with shape (curves, gaps, shares)."""
        gap, rise = np.diff(self.u)[..., None], np.diff(self.value)[..., None]
        left, right = self.slope[:, :-1, None] * gap - rise, self.slope[:, 1:, None] * gap - rise
        bulge = share * (1 - share) * ((1 - share) * left - share * right)
        return self.u[:, :-1, None] + share * gap, self.value[:, :-1, None] + share * rise + bulge


@kernel
def _draw(
    curves: Curves, rows: Rows, error: Array, ratios: Array, work: Array, found: Array, guide: Guide
) -> None:
    for job in range(len(rows)):
        table, stats = curves.table[rows[job]], curves.stats[rows[job]]
        first, span, scale = stats["zero_doses"], stats["high"] - stats["low"], stats["scale"]
        count, repeats = stats["places"] - first, 0.0
        for i in range(count):
            work[_T, i] = (table[U, first + i] - stats["low"]) / span
            work[_Y, i] = (table[Y, first + i] - stats["least"]) / scale
            work[_VARIANCE, i] = 1 / (table[ROOT_WEIGHT, first + i] * scale) ** 2
        if stats["pure_error"] > 0:  # Copies of a reading do not show that it is exact.
            repeats = stats["samples"] - stats["places"]
        freedom, least, closest = count - 2 + repeats, np.inf, 0
        for k in range(len(ratios)):
            squares, spread = _filter(work, count, ratios[k])
            found[0, k] = (squares + stats["pure_error"] / ratios[k]) / freedom + 1e-300
            found[1, k] = freedom * math.log(found[0, k]) + spread + repeats * math.log(ratios[k])
            least = found[1, k] if found[1, k] < least else least
        guide.most_noise[job] = 0.0
        for k in range(len(ratios) - 1, -1, -1):
            closest = k if found[1, k] <= least + _LIKELY else closest
            if found[1, k] <= least + _PLAUSIBLE:
                noise = math.sqrt(found[0, k] * ratios[k])
                guide.most_noise[job] = max(guide.most_noise[job], noise)
        line = freedom * found[0, -1] * ratios[-1]  # The smoothest guide is as good as a line.
        guide.squares[job] = line * math.exp((least - found[1, -1]) / freedom)
        while closest and found[0, closest] * ratios[closest] > error[job] ** 2:
            closest -= 1
        guide.wander[job] = math.sqrt(found[0, closest] / _MIDDLE / span) / span
        _filter(work, count, ratios[closest])
        _smooth(work, count, ratios[closest], guide.value[job])
        _spline_slopes(work, count, guide.value[job], guide.slope[job])
        _limit_slopes(work, count, guide.slope[job])
        for i in range(table.shape[1]):
            guide.u[job, i] = table[U, first + min(i, count - 1)]
            guide.value[job, i] = guide.value[job, min(i, count - 1)]
            guide.slope[job, i] /= span


@subroutine
def _filter(work: Array, count: int, ratio: float) -> tuple[float, float]:
    """Kalman's filter for value and slope. Returns Σ surprise²/variance and Σ log(variance)."""
    value, slope, squares, spread = work[_Y, 0], 0.0, 0.0, 0.0
    of_value, of_both, of_slope = ratio * work[_VARIANCE, 0], 0.0, _FIRST_SLOPE * (1 + ratio)
    determinant = of_value * of_slope  # Carried along, so that no variance is a difference.
    for i in range(1, count):
        gap, noise = work[_T, i] - work[_T, i - 1], ratio * work[_VARIANCE, i]
        determinant += gap * (of_value + gap * (of_both + gap * (of_slope / 3 + gap / 12)))
        of_value += gap * (2 * of_both + gap * (of_slope + gap / 3))
        of_both += gap * (of_slope + gap / 2)
        variance, surprise = of_value + noise, work[_Y, i] - value - gap * slope
        inverse = 1 / variance
        work[_SURPRISE, i] = surprise * inverse
        work[_VALUE_GAIN, i], work[_SLOPE_GAIN, i] = of_value * inverse, of_both * inverse
        value += gap * slope + work[_VALUE_GAIN, i] * surprise
        slope += work[_SLOPE_GAIN, i] * surprise
        of_slope = (determinant + (of_slope + gap) * noise) * inverse
        kept = noise * inverse
        of_value, of_both, determinant = of_value * kept, of_both * kept, determinant * kept
        squares += surprise * surprise * inverse
        spread += math.log(variance)
    return squares, spread - math.log(1 + ratio)


@merged
def _smooth(work: Array, count: int, ratio: float, value: Array) -> None:
    """The backward pass after the filter (de Jong 1989)."""
    by_value = by_slope = 0.0
    for i in range(count - 1, 0, -1):
        pull = work[_SURPRISE, i] - work[_VALUE_GAIN, i] * by_value
        pull -= work[_SLOPE_GAIN, i] * by_slope
        value[i] = work[_Y, i] - ratio * work[_VARIANCE, i] * pull
        by_value += pull
        by_slope += (work[_T, i] - work[_T, i - 1]) * by_value
    value[0] = work[_Y, 0] + ratio * work[_VARIANCE, 0] * by_value


@merged
def _spline_slopes(work: Array, count: int, value: Array, slope: Array) -> None:
    """Those of the not-a-knot spline, whose ends keep their curvature."""
    t, secant, pivot, last = work[_T], work[_SECANT], work[_PIVOT], count - 1
    for i in range(last):
        secant[i] = (value[i + 1] - value[i]) / max(t[i + 1] - t[i], 1e-300)
    for i in range(count):
        middle = min(max(i, 1), last - 1)
        before, after = t[middle] - t[middle - 1], t[middle + 1] - t[middle]
        both, left, right = before + after, secant[middle - 1], secant[middle]
        if i == 0:
            side = ((before + 2 * both) * after * left + before * before * right) / both
            pivot[i], slope[i] = both / after, side / after
            continue
        lower, diagonal, side = after, 2 * both, 3 * (after * left + before * right)
        if i == last:
            lower, diagonal = both, before
            side = (after * after * left + (after + 2 * both) * before * right) / both
        diagonal -= lower * pivot[i - 1]
        pivot[i], slope[i] = before / diagonal, (side - lower * slope[i - 1]) / diagonal
    for i in range(last - 1, -1, -1):
        slope[i] -= pivot[i] * slope[i + 1]


@merged
def _limit_slopes(work: Array, count: int, slope: Array) -> None:
    """Keep a gap monotone, unless the samples turn beside it or bend steadily toward a turn.

    This is Hyman's filter, relaxed in the manner of Dougherty, Edelman and Hyman (1989).
    """
    t, secant, gaps, steepest = work[_T], work[_SECANT], count - 1, 0.0
    for i in range(gaps):
        steepest = max(steepest, _STEEPEST * abs(secant[i]))
    for i in range(count):
        slope[i] = min(max(slope[i], -steepest), steepest)
    for i in range(gaps):
        before, after = secant[max(i - 1, 0)], secant[min(i + 1, gaps - 1)]
        turn = min(max(before, secant[i], after), -min(before, secant[i], after))
        turn = _TURN * max(turn, 0.0)
        j, k = max(i, 1), min(i + 1, gaps - 1)
        left = (secant[j] - secant[j - 1]) / (t[j + 1] - t[j - 1])
        right = (secant[k] - secant[k - 1]) / (t[k + 1] - t[k - 1])
        bend = max(min(left, right), min(max(left, right), 0.0)) * (t[i + 1] - t[i])
        for end in range(2):
            parabola = secant[i] + (2 * end - 1) * bend
            least, most = min(-turn, secant[i], parabola), max(turn, secant[i], parabola)
            slope[i + end] = min(max(slope[i + end], _MONOTONE * least), _MONOTONE * most)
