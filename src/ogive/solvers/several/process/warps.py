"""Bending the interval [0, 1] onto itself: t = log(1 + (eᶜ − 1)·s) / c.

The slope at 0 is eᶜ times that at 1. So c = 0 changes nothing, and c = log(high / low) takes the
logarithm of a quantity that runs from low to high. Halfway to its pole a warp turns straight.
"""

from typing import Any

import numpy as np

from ogive.model.arrays import Array

STRONGEST = 20.0  # Beyond this c, rounding would swallow one end of the interval.
_WEAKEST = 1e-7  # Stands in for c = 0, where the formulas are 0/0.
_OVERSHOOT = 0.2  # The inverse stays exponential this far past the ends.


def warp(s: Array, c: Any) -> tuple[Array, Array]:
    """t, and its slope."""
    c = _usable(c)
    reach = 0.5 / np.expm1(abs(c))
    within = np.where(c > 0, np.maximum(s, -reach), np.minimum(s, 1 + reach))
    slope = np.expm1(c) / (c * (1 + np.expm1(c) * within))
    return np.log1p(np.expm1(c) * within) / c + (s - within) * slope, slope


def unwarp(t: Array, c: Any) -> tuple[Array, Array]:
    """s, and its slope."""
    c, within = _usable(c), np.clip(t, -_OVERSHOOT, 1 + _OVERSHOOT)
    slope = c * np.exp(c * within) / np.expm1(c)
    return np.expm1(c * within) / np.expm1(c) + (t - within) * slope, slope


def evening(s: Array) -> Array:
    """For each row, the c that takes the median of its distinct values to the middle."""
    median = np.clip([np.median(np.unique(row)) for row in s], 1e-4, 1 - 1e-4)
    return np.asarray(2 * np.log(1 / median - 1) * s.any(axis=1))


def _usable(c: Any) -> Array:
    return np.where(abs(c) < _WEAKEST, _WEAKEST, np.clip(c, -STRONGEST, STRONGEST))
