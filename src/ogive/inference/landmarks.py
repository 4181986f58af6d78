"""The compiled search along curves: for their main change, and for where they cross a level.

A curve is a row of `Linearised.table`. Each is first surveyed on a grid that resolves every unit.
"""

import math

import numpy as np

from ogive.compiled.arrays import WIDTH, Array, padded
from ogive.compiled.jit import inline, kernel, merged, subroutine
from ogive.compiled.lanes import Lanes, lane, load, spread, store
from ogive.compiled.sigmoid import sigmoid

_VALUE, _SLOPE, _BEND = range(3)  # Rows of a grid, and orders of derivatives.
_U = 4  # The row with its places.
_POINTS_PER_UNIT = 128  # The most that one unit can add to a grid.
_FLAT = 40.0  # So many widths from its midpoint, a unit has reached its plateau.
_RIPPLE = 1e-4  # Of the curve's range. A smaller change is only the error of a precise fit.
_SETTLED = 1e-7  # Of its bracket. After so small a step, Newton's method is down to rounding.


def new_grid(units: int) -> Array:
    return np.zeros((_U + 1, padded(_POINTS_PER_UNIT * (units + 1))))


@kernel
def find_main_change(
    curves: Array, limits: Array, direction: float, grid: Array, places: Array
) -> None:
    """The u at which each curve's main change starts, ends and is halfway; NaN if it has none.

    Further rows of `places` come in threes, highest first: a peak of the slope, the greatest
    bend before it, and a peak of the bend before the steepest point.

    The rows of `limits` are as in `find_crossings`, and then the noise.
    A turn by less than the noise does not end a change. A `direction` of 0 allows either.
    """
    for row in range(len(curves)):
        curve, count = curves[row], _survey(curves[row], limits, row, grid)
        first, last, sign = _main_change(grid, count, limits[3, row], direction)
        for place in range(len(places)):
            places[place, row] = np.nan
        if not sign:
            continue
        places[0, row], places[1, row] = grid[_U, first], grid[_U, last]
        half, i = (grid[_VALUE, first] + grid[_VALUE, last]) / 2, first
        while sign * (half - grid[_VALUE, i + 1]) > 0.0 and i + 1 < last:
            i += 1
        places[2, row] = _solve(curve, grid, _VALUE, half, i)
        steeper, sharper, peak, bend, steepest = np.inf, np.inf, first, first, -1
        for place in range(3, len(places), 3):
            peak = _highest_peak(grid, _SLOPE, sign, first, last, steeper, peak)
            steepest = peak if steepest < 0 else steepest
            own_bend = _highest_peak(grid, _BEND, sign, first, peak, np.inf, first)
            bend = _highest_peak(grid, _BEND, sign, first, steepest, sharper, bend)
            steeper, sharper = sign * grid[_SLOPE, peak], sign * grid[_BEND, bend]
            places[place, row] = _summit(curve, grid, _SLOPE, sign, peak, first, last)
            own = _summit(curve, grid, _BEND, sign, own_bend, first, last)
            other = (
                own if bend == own_bend else _summit(curve, grid, _BEND, sign, bend, first, last)
            )
            places[place + 1, row] = min(own, places[place, row])
            places[place + 2, row] = min(other, places[3, row])


@kernel
def find_crossings(curves: Array, limits: Array, levels: Array, grid: Array, found: Array) -> None:
    """The first and last u at which each curve is at each of its levels, or NaN.

    The rows of `limits` are the ends of the data, and 1 where a dose of zero lies below them.
    """
    for row in range(len(curves)):
        count = _survey(curves[row], limits, row, grid)
        for job in range(len(levels)):
            level, first, last = levels[job, row], -1, -1
            for i in range(count - 1):
                before, after = grid[_VALUE, i], grid[_VALUE, i + 1]
                if min(before, after) <= level <= max(before, after) and before != after:
                    first, last = i if first < 0 else first, i
            for end in range(2):
                i = last if end else first
                found[end, job, row] = (
                    _solve(curves[row], grid, _VALUE, level, i) if i >= 0 else np.nan
                )


@subroutine
def _survey(curve: Array, limits: Array, row: int, grid: Array) -> int:
    """Fill the grid, with a point on each turn of the curve. Returns the number of points."""
    units, low, high = len(curve) // 3, limits[0, row], limits[1, row]
    u, count, coarsest = low, 0, (high - low) / (8 * units - 4) if units > 1 else high - low
    for k in range(units if limits[2, row] else 0):
        weight = curve[units + k]
        u = min(u, -curve[2 * units + k] / weight - _FLAT / abs(weight))
    while u < high and count < grid.shape[1] - WIDTH:
        grid[_U, count], count, step = u, count + 1, max(coarsest, low - u)
        for k in range(units):
            z = abs(curve[units + k] * u + curve[2 * units + k])
            step = min(step, max(0.7, z / 3, z - 8.0) * abs(1 / curve[units + k]))
        u += step
    for i in range(count, count + WIDTH):
        grid[_U, i] = high
    count += 1
    for start in range(0, count, WIDTH):
        found = _derivatives(curve, load(grid, (_U, start)))
        for order in range(_U):
            store(grid, (order, start), found[order])
    for i in range(count - 1 if count > 2 else 0):
        if grid[_SLOPE, i] * math.copysign(1.0, grid[_SLOPE, i + 1]) < 0.0 and grid[_SLOPE, i + 1]:
            turn = _solve(curve, grid, _SLOPE, 0.0, i)
            is_later = turn - grid[_U, i] > grid[_U, i + 1] - turn
            nearer, found = min(max(i + is_later, 1), count - 2), _derivatives(curve, spread(turn))
            for order in range(_U):
                grid[order, nearer] = lane(found[order], 0)
            grid[_U, nearer], grid[_SLOPE, nearer] = turn, 0.0
    return count


@merged
def _main_change(grid: Array, count: int, noise: float, direction: float) -> tuple[int, int, float]:
    """The first and last point of the largest change, and its sign, which is 0 if there is none."""
    least = most = grid[_VALUE, 0]
    for i in range(count):
        least, most = min(least, grid[_VALUE, i]), max(most, grid[_VALUE, i])
    largest = _RIPPLE * (most - least)
    allowed, found = max(largest, noise), (0, 0, 0.0)
    for sign in (1.0, -1.0):
        start = top = 0
        for i in range(1, count if sign != -direction else 0):
            value = sign * grid[_VALUE, i]
            if value < sign * grid[_VALUE, start] or value < sign * grid[_VALUE, top] - allowed:
                start = top = i
            elif value >= sign * grid[_VALUE, top]:
                top, change = i, value - sign * grid[_VALUE, start]
                if change >= largest and change > 0.0:
                    largest, found = change, (start, top, sign)
    return found


@subroutine
def _highest_peak(
    grid: Array, order: int, sign: float, first: int, last: int, ceiling: float, otherwise: int
) -> int:
    """The highest local maximum below the ceiling, of a derivative in the sense of the change."""
    highest = -np.inf
    for i in range(first, last + 1):
        value = sign * grid[order, i]
        before, after = sign * grid[order, max(i - 1, first)], sign * grid[order, min(i + 1, last)]
        if highest < value < ceiling and value >= max(before, after):
            highest, otherwise = value, i
    return otherwise


@subroutine
def _summit(
    curve: Array, grid: Array, order: int, sign: float, i: int, first: int, last: int
) -> float:
    """The exact place of the peak beside a point. It may be an end of the change."""
    left = i - (sign * grid[order + 1, i] < 0.0)
    if (
        first <= left < last
        and sign * grid[order + 1, left] > 0.0 > sign * grid[order + 1, left + 1]
    ):
        return _solve(curve, grid, order + 1, 0.0, left)
    return float(grid[_U, i])


@subroutine
def _solve(curve: Array, grid: Array, order: int, level: float, i: int) -> float:
    """Where a derivative reaches a level between point i and the next, by Newton's method."""
    low, high, at_low = grid[_U, i], grid[_U, i + 1], grid[order, i] - level
    u = low + (high - low) * (at_low / (grid[order, i] - grid[order, i + 1])) if at_low else low
    settled = _SETTLED * (high - low)
    for _ in range(64):
        found = _derivatives(curve, spread(u))
        miss = lane(found[order], 0) - level
        step = miss / lane(found[order + 1], 0) if miss else 0.0
        if abs(step) <= settled:
            return float(min(max(u - step, low), high))
        low, high = (u, high) if (miss > 0.0) == (at_low > 0.0) else (low, u)
        u = u - step if low < u - step < high else (low + high) / 2
    return float(u)


@inline
def _derivatives(curve: Array, u: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """The curve and its first four."""
    units, slope = len(curve) // 3, curve[len(curve) - 1]
    value, first = curve[len(curve) - 2] + slope * u, spread(slope)
    second = third = fourth = spread(0.0)
    for k in range(units):
        weight = curve[units + k]
        z = weight * u + curve[2 * units + k]
        below, above = sigmoid(z), sigmoid(0.0 - z)
        both, lean = below * above, weight * (above - below)
        rise = curve[k] * weight * both
        value, first, second = value + curve[k] * below, first + rise, second + rise * lean
        third += rise * (weight * weight) * (1.0 - 6.0 * both)
        fourth += rise * lean * (weight * weight) * (1.0 - 12.0 * both)
    return value, first, second, third, fourth
