"""The first look at a function, for what interpolation alone might step over."""

import math

import numpy as np

from ogive.formulas.expression import Expression
from ogive.model.arrays import Array
from ogive.solvers.function.target import Target

MOST_PROBES = 2_000_001
COSTLY = 2e-4
"""Seconds a point."""

_LONG_EXPRESSION = 1000  # Operations.
_EVEN_PER_RUNG = 8  # So many even probes for each one toward a side of an end or zero.
_DEEPEST = 1e-15  # The last rung's distance, in lengths of the domain or in units of x if less.
_CANCELLING = 1e-3  # In the same measure, how near to a 0/0 an expression may lose its digits.


def probe(target: Target, count: int | None, spare_limits: bool = False) -> None:
    """Call the function at `count` even points, and geometrically toward the ends and zero.

    With `spare_limits`, no rung leads toward a point at which the function is undefined.
    """
    low, high = target.domain
    count = count or _usual_count(target)
    target(_even(target, count))
    anchors = _anchors(target)
    if spare_limits:
        anchors = anchors[~np.isnan(target(anchors))]
    x = [anchors]
    for anchor in anchors:
        nearest = max(_DEEPEST * min(high - low, 1.0), 4 * math.ulp(anchor))
        for side, room in (1, high - anchor), (-1, anchor - low):
            if room > nearest:
                shares = np.arange(rungs := count // _EVEN_PER_RUNG + 1) / rungs
                x.append(anchor + side * nearest ** (1 - shares) * room**shares)
    target(np.concatenate(x).clip(low, high))
    # A point beside a NaN tells whether it stands alone.
    beside = target.x[np.isnan(target.y)][:100, None] + (high - low) * np.array([-1e-5, 1e-5])
    target(beside.clip(low, high))
    if not np.isfinite(target.y).any():
        said = f": it raised {target.complaint!r}" if target.complaint else ""
        raise ValueError(
            f"the function has no finite value from {low:g} to {high:g}{said}"
        ) from target.complaint


def is_beside_limit(target: Target, x: float) -> bool:
    """Whether x is so near an undefined end or zero that (1 − cos x)/x² and its like cancel."""
    anchors = _anchors(target)
    reach = _CANCELLING * min(target.domain[1] - target.domain[0], 1.0)
    return bool((abs(x - anchors[np.isnan(target(anchors))]) < reach).any())


def _anchors(target: Target) -> Array:
    return np.unique(np.clip([0.0, *target.domain], *target.domain))


def _usual_count(target: Target) -> int:
    if isinstance(target.function, Expression):
        return 200_001 if len(target.function.steps) < _LONG_EXPRESSION else 4001
    target(_even(target, 11))  # A first call may be slow for reasons of its own.
    target(_even(target, 101))
    return 101 if target.seconds_a_point >= COSTLY else 4001 if target.takes_arrays else 1001


def _even(target: Target, count: int) -> Array:
    """Unlike those of `linspace`, these points recur exactly in a finer set."""
    return target.between(*target.domain, np.arange(count) / (count - 1))
