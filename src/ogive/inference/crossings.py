"""Where curves reach a level: the stretch of x in which the band holds it (Fieller 1954)."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.inference.bands import quantile
from ogive.inference.landmarks import find_crossings, new_grid
from ogive.inference.linearised import FAR, Linearised, Reading
from ogive.model.arrays import Array, Flags, finite_floats
from ogive.model.calculus import blocks

Scatter = Callable[[Array], Array]  # The standard deviation of a reading, given its true value.

_ZERO_DOSE = 15.0  # In log(x): how far down to look for an end, if the doses go down to 0.
_SIDES = np.array([-1.0, 1.0])[:, None, None]
_PLATEAU_ROOM = 4.0  # In half-widths of the interval.
_LADDER, _RUNGS = np.linspace(0, 1, 32), np.linspace(0, 1, 9)  # Coarse, and then twice finer.


class Crossing(NamedTuple):
    """An x at which the curve reaches a value, with the ends of its confidence interval."""

    x: Any
    lower: Any
    upper: Any


class Goal(NamedTuple):
    """A value of y, or a share of the way from the left plateau to the right one."""

    value: float
    is_share: bool


def read_goal(y: Any = None, fraction: Any = None) -> Goal:
    if (y is None) == (fraction is None):
        raise ValueError("give either y or fraction")
    name, value = ("y", y) if fraction is None else ("fraction", fraction)
    if (number := finite_floats(value, name)).ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {number.shape}")
    if fraction is not None and not 0 < number < 1:
        raise ValueError(f"fraction must lie between 0 and 1, like 0.9 for EC90, not {fraction}")
    return Goal(float(number), fraction is not None)


@np.errstate(all="ignore")
def level_to_reach(fits: Linearised, goal: Goal) -> tuple[Linearised, Reading]:
    """The curves to search, and their level. One that rises and falls again has NaN for a share."""
    given = goal.value
    if not goal.is_share:
        return fits, Reading(np.full((1, len(fits.noise)), given), np.zeros((1, 1, 1)))
    # The plateaus are those of the steps alone, and their uncertainty counts too.
    fits, ends = fits.without_slope(), np.full((2, len(fits.noise)), [[-FAR], [FAR]])
    plateaus = fits.read(ends)
    has_change = abs(plateaus.value[1] - plateaus.value[0]) >= _swing(fits) / 2
    level = plateaus.value[:1] + given * np.diff(plateaus.value, axis=0)
    return fits, Reading(
        np.where(has_change, level, np.nan),
        plateaus.shifts[:, :1] + given * np.diff(plateaus.shifts, axis=1),
    )


@np.errstate(all="ignore")
def first_crossings(fits: Linearised, target: Reading, level: float, are_doses: bool) -> Array:
    """The u and the ends of its interval, with shape (3, curves).

    A level that the data do not reach has no u. Its interval lies beyond one end of them or, if the
    side would be a guess, is the whole axis.
    """
    (u,), _ = _roots(fits, target.value)
    found = np.vstack([u, *interval(fits, target, np.array([[u], [u]]), level)])
    if not (is_beyond := ~(u >= fits.span[0])).any():
        return found
    (low, high), ends = fits.span, fits.read(fits.span)
    outside = np.array([np.where(fits.has_zero, -FAR, 2 * low - high), 2 * high - low])
    (before, after), (first, last) = fits.values(outside) - target.value, ends.value - target.value
    factor = quantile(level, fits.freedom)
    has_trend = abs(last - first) > factor * (ends.at(1) - ends.at(0)).stderr
    # With a control, most of the change may lie below the lowest dose.
    has_acted = (
        fits.has_zero & (abs(first - before) > abs(last - first)) & (abs(first) < abs(before))
    )
    is_below = (before * first < 0) & (has_trend | fits.has_zero)
    starts_there = abs(first) < np.fmin(abs(last), factor * ends.at(0).stderr)
    is_below |= has_trend & starts_there & ~fits.has_zero & ~target.shifts.any(axis=(0, 1))
    is_below |= has_acted & target.shifts.any(axis=(0, 1))
    # A flat response below its level may be a drug that does nothing, or one that always kills.
    is_idle = ~has_trend & ((last > 0) | fits.has_zero | (not are_doses))
    is_above = is_idle | (has_trend & ((abs(last) < abs(first)) | (last * after < 0)))
    beyond = _beyond(fits, is_below)
    beyond[1, ~is_below & ~is_above] = -np.inf
    return np.where(np.isnan(target.value), np.nan, np.where(is_beyond, beyond, found))


@np.errstate(all="ignore")
def unknowns(fit: Linearised, y: Array, noise: Array, profile: Scatter, level: float) -> Array:
    """The same for readings of one curve. If it reaches one twice, the interval holds both."""
    found = np.full((3, len(y)), np.nan)
    first, last = fit.values(np.array([np.where(fit.has_zero, -FAR, fit.span[0]), fit.span[1]]))

    def scatter(block: slice, values: Array) -> Array:
        return noise[block] * profile(values)

    for block in blocks(len(y), 8 * fit.units):
        target = Reading(np.array(y[block, None]), np.zeros((1, 1, 1)))
        roots, is_below = (
            _roots(fit, target.value),
            abs(target.value - first) < abs(target.value - last),
        )
        ends = interval(fit, target, roots, level, partial(scatter, block))
        inside = np.array([roots[0], *ends])
        found[:, block] = np.where(np.isnan(roots[0]), _beyond(fit, is_below), inside)[..., 0]
    return np.where(np.isnan(y), np.nan, found)


@np.errstate(all="ignore")
def interval(
    fits: Linearised, target: Reading, roots: Array, level: float, scatter: Scatter | None = None
) -> Array:
    """The ends below `roots[0]` and above `roots[1]`. Each has the shape (crossings, curves).

    An end is open if the band still holds the level one span of the data beyond them.
    """
    roots, factor = np.nan_to_num(np.clip(roots, -FAR, FAR)), quantile(level, fits.freedom)
    miss = _miss_of_argument if fits.is_chance and fits.units == 1 and scatter is None else _miss
    misses = miss(fits, target, roots, scatter)
    low = np.where(fits.has_zero, np.minimum(roots[0], fits.span[1]) - _ZERO_DOSE, fits.span[0])
    high = fits.span[1]
    reach = np.array([2 * low - high - roots[0], 2 * high - low - roots[1]])

    # The search starts well inside the interval that a straight line would have.
    slope = fits.values(roots.reshape(-1, len(high)), 1).reshape(roots.shape)
    straight = factor * misses(roots[None])[1][0] / abs(slope)
    nearest = np.nan_to_num(straight / abs(4 * reach))
    shares = np.clip(nearest, 1e-14, 1e-2) ** (1 - _LADDER[:, None, None, None])
    u = np.concatenate([roots[None], roots + reach * shares])
    for turn in range(3):
        distance, error = misses(u)
        margin = np.fmax(distance - factor * error, -np.inf)  # Negative where the band holds it.
        is_outside = margin[1:] > 0
        if not turn:
            is_open = ~is_outside.any(axis=0)
        pair = is_outside.argmax(axis=0) + np.arange(2)[:, None, None, None]
        (inner, outer), (within, beyond) = (
            np.take_along_axis(each, pair, 0) for each in (u, margin)
        )
        u = inner + (outer - inner) * _RUNGS[:, None, None, None]
        u[-1] = outer
    ends = inner + (outer - inner) * np.clip(np.nan_to_num(within / (within - beyond)), 0, 1)
    # A level that follows the plateaus moves with the whole curve, which the band does not see.
    # If the data end soon after it, they do not show the plateau on that side.
    if (follows := target.shifts.any(axis=0)).any():
        straight = np.where(follows, straight, 0.0)
        ends = _SIDES * np.fmax(_SIDES * ends, _SIDES * roots + straight)
        limits = np.array([np.where(fits.has_zero, -np.inf, fits.span[0]), high])[:, None]
        is_open |= follows & (_SIDES * (limits - roots) < _PLATEAU_ROOM * straight)
    if scatter is None:  # Nothing was measured between a dose of zero and the lowest one.
        is_open[0] |= fits.has_zero & (roots[0] < fits.span[0])
        ends[1] = np.fmax(ends[1], fits.span[0])
    return np.asarray(np.where(is_open, _SIDES * np.inf, ends))


Misses = Callable[[Array], tuple[Array, Array]]


def _miss(fits: Linearised, target: Reading, roots: Array, scatter: Scatter | None) -> Misses:
    """A function for the curve's distance from its level at u, and the standard error of that."""

    def misses(u: Array) -> tuple[Array, Array]:
        curve = _read(fits, u)
        miss = curve - Reading(target.value, target.shifts[:, None, None])
        error = fits.stderr(miss, u)
        return abs(miss.value), np.hypot(error, scatter(curve.value)) if scatter else error

    return misses


def _miss_of_argument(fits: Linearised, target: Reading, roots: Array, _: object) -> Misses:
    """The same for the unit's argument. A band of chances closes too soon near 0 and 1."""
    at_root = _read(fits, roots[None]).shifts - target.shifts[:, None, None]
    slope = fits.values(roots.reshape(-1, roots.shape[-1]), 1).reshape(roots.shape)
    by_turn = (fits.root[:, 0] / fits.parameters.weight[0])[:, None, None, None]

    def misses(u: Array) -> tuple[Array, Array]:
        miss = Reading(slope * (u - roots), at_root + slope * (u - roots) * by_turn)
        return abs(miss.value), miss.stderr

    return misses


def _read(fits: Linearised, u: Array) -> Reading:
    value, shifts = fits.read(u.reshape(-1, u.shape[-1]))
    return Reading(value.reshape(u.shape), shifts.reshape(len(shifts), *u.shape))


def _roots(fits: Linearised, levels: Array) -> Array:
    found, limits = np.empty((2, *levels.shape)), np.vstack([fits.span, fits.has_zero])
    find_crossings(fits.table, limits, np.ascontiguousarray(levels), new_grid(fits.units), found)
    return found


def with_exact_ends(found: Crossing, x: NDArray[Any]) -> Crossing:
    """Where an interval starts at an end of the data, give that x itself, free of rounding.

    x has a row for each crossing, or one for all.
    """
    for end in found[1:] if x.dtype.kind == "f" else ():
        rows = np.flatnonzero(np.isnan(found.x) & np.isfinite(end))
        own, near = x[rows % len(x)], end.flat[rows][:, None]
        is_same = abs(own - near) <= 1e-12 * abs(near)
        end.flat[rows] = np.where(
            is_same.any(axis=1), own[np.arange(len(rows)), is_same.argmax(axis=1)], near[:, 0]
        )
    return found


def _beyond(fits: Linearised, is_below: Flags) -> Array:
    low, high = fits.span
    ends = np.where(is_below, -np.inf, high), np.where(is_below, low, np.inf)
    return np.array([np.full(is_below.shape, np.nan), *ends])


@np.errstate(all="ignore")
def _swing(fits: Linearised) -> Array:
    """About the range of each curve over the data, from its values across each step."""
    weight, bias, *_ = fits.parameters
    near = (np.linspace(-8, 8, 17)[:, None, None] - bias) / weight
    ends = np.array([np.where(fits.has_zero, -FAR, fits.span[0]), fits.span[1]])
    u = np.vstack([np.clip(near.reshape(-1, len(fits.noise)), *ends), ends])
    return np.asarray(np.ptp(fits.values(u), axis=0))
