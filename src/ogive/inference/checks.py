"""The compiled checks behind a verdict, on a block of fits of one size.

What they find is a set of bits for each unit, and one for the curve as a whole.
"""

import math
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ogive.compiled.arrays import Array
from ogive.compiled.jit import inline, kernel, subroutine
from ogive.inference.verdict import Concern
from ogive.solvers.curves import ROOT_WEIGHT, Curves, U, Y
from ogive.solvers.layout import Layout
from ogive.solvers.scatter import SIGNIFICANT
from ogive.solvers.signs import excess_misfit

NOISY = 1e-5
"""In ranges of y. What a more precise fit leaves is its own error, and follows no law of noise."""

UNKNOWN = {name: 1 << bit for bit, name in enumerate(["midpoint", "width", "height", "offset"], 11)}
"""Beside the bits of the concerns: a value is too uncertain to be given as a number."""
APPROXIMATION = 1
"""Of the curve: it is good, though its units mean nothing on their own."""

_MIDPOINT, _WIDTH, _HEIGHT, _OFFSET = UNKNOWN.values()
_CANCELS, _NARROW = Concern.CANCELLING.bit, Concern.NARROW.bit
_NO_PLATEAU, _UNDETERMINED = Concern.NO_PLATEAU.bit, Concern.UNDETERMINED.bit
_TOO_FEW_UNITS, _LINEAR_AXIS = Concern.TOO_FEW_UNITS.bit, Concern.LINEAR_AXIS.bit
_VAGUE = _CANCELS | _NO_PLATEAU | _UNDETERMINED

# The units of a fit are no steps of their own if its error, in ranges of y, is below the first
# figure and there are five of them, or below the second and there are three.
_PRECISE, _VERY_PRECISE = 1e-3, 1e-5
_CLEAR = 0.04  # With less error, the curve as a whole is beyond doubt.
_ROUNDINGS = 10  # Residuals within so many rounding errors have no meaningful structure.
_CANCELLING = 3.0  # A unit that changes by so many ranges of y is undone by another.
_NEAR_PLATEAU = math.log(3)  # In widths. Data that come within a quarter of the height show it.
_BLURRED, _BLURRED_ALONE, _UNKNOWN_WIDTH = 0.35, 0.15, 0.7  # Relative standard errors of a width.
_JUMP, _SPARSE = 8.0, 1.2  # A gap of so many widths holds the whole step, or much of it.
_LEVEL, _SLOPE = 1.5, 3.5  # In widths from a midpoint: where a plateau begins, and a slope ends.
_SHOWN, _TALL = 3, 6.0  # So many places show either, if the step is so many noises high.
_BY_CHANCE = 16.0  # The best of many places for a step explains up to so many variances of noise.
_AS_GOOD = 9.0  # A rival curve within so many variances fits about as well.
_PRESENT = 2.5  # A height within so many standard errors of 0 may be none.
_UNKNOWN_PLACE = 0.25  # The standard error of a midpoint, as a share of the span of the data.
# In log(x): the least span and mean step of a dilution series, and its greatest step over the mean.
_SERIES, _DILUTION, _UNEVEN = 3.4, 0.33, 2.5


class Subject(NamedTuple):
    """The fits to check, with a row for each."""

    layout: Layout
    points: Array  # Their positions are biases, at the curve's origin.
    errors: Array  # Of the weights, biases, heights, offset, slope and midpoints.
    residual: Array
    noise: Array  # Its variance in scales of y, its freedom, and 1 if the errors allow for drift.
    is_free: Array  # For each entry of a point, in all fits.
    spent: float  # The number of parameters, or the effective one.
    is_size_chosen: bool
    zero: float  # The u at which x is 0, or NaN if the axis is not linear.


@kernel
def check(curves: Curves, fits: Subject, found: NDArray[Any]) -> None:
    """Set a column of bits for each unit and, last, that of the curve."""
    units = fits.layout.units
    for row in range(len(found)):
        table, stats, own = curves.table[row], curves.stats[row], found[row]
        variance, freedom = fits.noise[row, 0], fits.noise[row, 1]
        error, extent = math.sqrt(variance), stats["most"] - stats["least"]
        explained, squares, structure = _measure(table, stats, fits.residual[row], fits.spent)
        is_noise = explained <= _BY_CHANCE * variance * (1 + 2 / max(freedom, 1.0))
        tangled = vague = overlapping = 0
        for unit in range(units):
            own[unit] = bits = _check_unit(table, stats, fits, row, unit, squares, is_noise)
            tangled += bits & (_VAGUE | _NARROW) != 0
            if bits & _VAGUE and not bits & _NARROW:
                vague, overlapping = vague + 1, overlapping + _overlaps(fits, row, unit)

        has_structure = structure > SIGNIFICANT and error > _ROUNDINGS * stats["rounding"]
        limit = _PRECISE if units >= 5 else _VERY_PRECISE if units >= 3 else 0.0
        is_precise = error < limit and extent > 0
        is_approximation = is_precise and (tangled > 0 or has_structure)
        if fits.is_size_chosen:  # Each unit is needed, though not as a step.
            is_approximation |= (overlapping > 0 and error < _CLEAR) or 2 * vague > units >= 3
        # The wrong axis causes the other concerns, and their advice would lead astray.
        is_diluted = (
            not is_precise and error > NOISY and _is_dilution_series(table, stats, fits.zero)
        )
        # A step between two samples shows in the curve itself, unless that is precise.
        moot = _VAGUE | (_NARROW * (is_precise or is_diluted))
        for unit in range(units if is_approximation or is_diluted else 0):
            own[unit] &= ~moot
        has_structure &= (
            not (is_precise or is_diluted or fits.noise[row, 2]) and error > _VERY_PRECISE
        )
        own[units] = APPROXIMATION * is_approximation + _LINEAR_AXIS * is_diluted
        own[units] += _TOO_FEW_UNITS * has_structure
        own[units] += _OFFSET * (fits.errors[row, 3 * units] > extent > 0)


@inline
def _measure(table: Array, stats: Any, residual: Array, spent: float) -> tuple[float, float, float]:
    """The squares that a fit removes from those about the mean, and those that it leaves.

    Then by how many standard errors neighbouring residuals agree, or means miss the curve.
    """
    total = level = spread = squares = lagged = last = 0.0
    places, per_scale = stats["places"], 1 / stats["scale"]
    for i in range(places):
        root_weight, left = table[ROOT_WEIGHT, i] * stats["scale"], residual[i]
        y = (table[Y, i] - stats["least"]) * per_scale * root_weight
        total, level, spread = total + root_weight**2, level + root_weight * y, spread + y * y
        squares, lagged, last = squares + left * left, lagged + last * left, left
    structure = lagged / (squares + 1e-300) * math.sqrt(places)
    if stats["samples"] > places:
        pure_freedom = stats["samples"] - places + 0.0
        excess = excess_misfit(squares, places - spent, stats["pure_error"], pure_freedom)
        structure = excess if excess > structure else structure
    return spread - level * level / total - squares, squares, structure


@inline
def _check_unit(
    table: Array, stats: Any, fits: Subject, row: int, unit: int, squares: float, is_noise: bool
) -> int:
    (terms, units, first_weight, first_position, _), is_free = fits.layout, fits.is_free
    point, errors, last = fits.points[row], fits.errors[row], stats["places"] - 1
    height, weight = point[terms + unit], abs(point[first_weight + unit])
    midpoint = stats["origin"] - point[first_position + unit] / point[first_weight + unit]
    has_free_width, has_free_place = is_free[first_weight + unit], is_free[first_position + unit]
    blur, variance = errors[unit] / weight, fits.noise[row, 0]
    before = left = right = on_slope = 0
    for i in range(last + 1):
        z = weight * (table[U, i] - midpoint)
        before, on_slope = before + (z < 0), on_slope + (abs(z) < _SLOPE)
        left, right = left + (z < -_LEVEL), right + (z > _LEVEL)

    is_narrow = False
    if has_free_width and stats["zero_doses"] < before <= last:
        gap = weight * (table[U, before] - table[U, before - 1])
        is_blurred = blur > (_BLURRED_ALONE if on_slope < 2 else _BLURRED)
        is_narrow = gap > _JUMP or (gap > _SPARSE and on_slope < _SHOWN and is_blurred)
    first_z, last_z = weight * (table[U, 0] - midpoint), weight * (table[U, last] - midpoint)
    cancels = units + terms > 2 and (
        abs(height) * (math.tanh(last_z / 2) - math.tanh(first_z / 2))
        > 2 * _CANCELLING * (stats["most"] - stats["least"])
    )
    # If the width is in doubt, a single x cannot show a plateau: it may lie on a longer slope.
    if blur > (_BLURRED_ALONE if units == 1 else _BLURRED):
        first_z = weight * (table[U, min(1, last)] - midpoint)
        last_z = weight * (table[U, max(last - 1, 0)] - midpoint)
    lowest, highest = (first_z, last_z) if point[first_weight + unit] > 0 else (-last_z, -first_z)
    is_cut_off = highest < _NEAR_PLATEAU or (
        lowest > -_NEAR_PLATEAU and (is_free[0] > 0 or units > 1)
    )
    is_lone = units == 1 and is_free[0] > 0 and not is_free[terms - 1] * (terms - 1)
    if is_lone and has_free_width and has_free_place and not is_cut_off:
        is_shown = min(left, right) >= max(0.2 * (last + 1), 2.0) and max(left, right) >= _SHOWN
        if not (is_shown and (height / stats["scale"]) ** 2 > _TALL**2 * variance):
            slope = point[terms - 1] * (terms - 1)
            is_cut_off = _squares_of_parabola(table, stats, slope) - squares < _AS_GOOD * variance

    of_height, of_midpoint = errors[2 * units + unit], errors[3 * units + 2 + unit]
    is_absent = of_height > 0 and (is_noise or not abs(height) > _PRESENT * of_height)
    is_lost = of_midpoint > _UNKNOWN_PLACE * (stats["high"] - stats["low"]) and not is_narrow
    bits = _HEIGHT * is_absent + _MIDPOINT * (of_midpoint > 0 and (is_absent or is_lost))
    bits += _WIDTH * (blur > 0 and (is_absent or is_narrow or blur > _UNKNOWN_WIDTH))
    is_open = bits & (_HEIGHT | _MIDPOINT | _WIDTH * (not is_narrow)) != 0
    bits += _NARROW * (is_narrow and not is_absent)
    if cancels:
        return bits + _CANCELS
    if is_cut_off and is_free[terms + unit] and has_free_width + has_free_place and not is_noise:
        return bits + _NO_PLATEAU
    return int(bits + _UNDETERMINED * is_open)


@subroutine
def _squares_of_parabola(table: Array, stats: Any, slope: float) -> float:
    """What the best one leaves. If a step leaves as much, its plateau may be noise."""
    t0 = t1 = t2 = t3 = t4 = y0 = y1 = y2 = squares = 0.0
    per_span, per_scale = 1 / (stats["high"] - stats["low"]), 1 / stats["scale"]
    for i in range(stats["places"]):
        u, weight = table[U, i], (table[ROOT_WEIGHT, i] * stats["scale"]) ** 2
        t = max((u - stats["low"]) * per_span, -0.2) - 0.5  # A dose of zero goes just below.
        y = (table[Y, i] - stats["least"] - slope * (u - stats["low"])) * per_scale
        t0, t1, t2 = t0 + weight, t1 + weight * t, t2 + weight * t**2
        t3, t4, squares = t3 + weight * t**3, t4 + weight * t**4, squares + weight * y * y
        y0, y1, y2 = y0 + weight * y, y1 + weight * t * y, y2 + weight * t**2 * y
    # The constant is eliminated from the normal equations, and then the line.
    line, both, along = t2 - t1 * t1 / t0, t3 - t1 * t2 / t0, y1 - t1 * y0 / t0
    bend, across = t4 - t2 * t2 / t0 - both * both / line, y2 - t2 * y0 / t0 - both * along / line
    return float(squares - y0 * y0 / t0 - along * along / line - across * across / bend)


@subroutine
def _overlaps(fits: Subject, row: int, unit: int) -> bool:
    """Whether a unit shares its slope with another."""
    weights, biases = (
        fits.points[row, fits.layout.first_weight :],
        fits.points[row, fits.layout.first_position :],
    )
    for other in range(len(biases)):
        apart = abs(biases[other] / weights[other] - biases[unit] / weights[unit])
        if other != unit and apart < _SLOPE / abs(weights[other]) + _SLOPE / abs(weights[unit]):
            return True
    return False


@subroutine
def _is_dilution_series(table: Array, stats: Any, zero: float) -> bool:
    """Whether there are a few x that grow by a roughly constant, large factor."""
    last = stats["places"] - 1
    top = table[U, last] - zero
    first = int(table[U, 0] - zero <= 1e-12 * top)  # After any dose of zero.
    steps, least = last - first, table[U, min(first, last)] - zero
    if not (steps >= 3 and table[U, 0] - zero >= -1e-12 * top and least > 1e-12 * top):
        return False
    if not (table[U, 2] - table[U, 0]) * last < 1.5 * (table[U, last] - table[U, 0]):
        return False
    total, greatest = math.log(top / least), 0.0
    for i in range(first, last):
        greatest = max(greatest, (table[U, i + 1] - zero) / (table[U, i] - zero))
    return math.log(greatest) * steps < _UNEVEN * total and total > max(_SERIES, _DILUTION * steps)
