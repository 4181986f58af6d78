"""Quick signs that noise is not constant and independent. Each is in standard errors."""

import math
from typing import Any

import numpy as np

from ogive.compiled.arrays import Array, Flags
from ogive.compiled.jit import in_python, inline, kernel
from ogive.solvers.laws import Misfit

# Together, constant and independent noise passes one of these limits in about one fit of 13.
_CORRELATED, _GROWING, _MIDDLING, _CLUSTERED = 1.9, 2.25, 1.9, 2.3
_ANY, _UNEVEN = range(2)  # What is found: whether there is any sign, and that of an uneven size.
_HINT = 2.2  # Of uneven size, in residuals that are clipped.


def speaks_against_constant(misfit: Misfit, spent: float) -> Flags:
    """Whether the residuals show correlation, an uneven size or clustered repeats."""
    found = np.empty((2, len(misfit.fitted)))
    fitted, residual, repeats, scatter = map(np.ascontiguousarray, misfit[1:])
    _measure(fitted, residual, repeats, scatter, float(spent), found)
    return np.asarray(found[_ANY] > 0)


def seems_uneven(fitted: Array, residual: Array, limit: Array) -> Flags:
    """The same for the size alone, with NaN at gaps. No residual counts for more than `limit`."""
    clipped = np.minimum(abs(residual), limit)
    arrays = fitted, clipped, clipped >= 0, np.zeros(clipped.shape)
    ready = [np.require(np.atleast_2d(each), float, ["C", "W", "A"]) for each in arrays]
    found = np.empty((2, len(ready[0])))
    _measure(ready[0], ready[1], ready[2], ready[3], 0.0, found)
    return np.asarray(found[_UNEVEN] > _HINT).reshape(residual.shape[:-1])


@inline
def excess_misfit(squares: Any, freedom: Any, pure_error: Any, pure_freedom: Any) -> Any:
    """By how many standard errors the means miss the curve more than repeats scatter, or NaN."""
    # The cube root of an F ratio is nearly normal (Paulson 1942). It needs some freedom.
    root = np.cbrt(squares / freedom / pure_error * pure_freedom) + 0.0 * np.sqrt(freedom - 1.0)
    a, b = 2 / 9 / freedom, 2 / 9 / pure_freedom
    return ((1 - b) * root - (1 - a)) / np.sqrt(b * root * root + a)


lack_of_fit = np.errstate(all="ignore")(in_python(excess_misfit))
"""The same for arrays."""


@kernel
def _measure(
    fitted: Array, residual: Array, repeats: Array, scatter: Array, spent: float, found: Array
) -> None:
    """The variance may follow the signal's size or peak between its extremes: two score tests."""
    for row in range(len(fitted)):
        places = samples = squares = pure_error = lagged = last = 0.0
        least, most = np.inf, -np.inf
        for i in range(fitted.shape[1]):
            if repeats[row, i] > 0:
                places, samples = places + 1, samples + repeats[row, i]
                squares, pure_error = squares + residual[row, i] ** 2, pure_error + scatter[row, i]
                lagged, last = lagged + last * residual[row, i], residual[row, i]
                least, most = min(least, fitted[row, i]), max(most, fitted[row, i])
        per_range, per_variance = 1 / (most - least), samples / (squares + pure_error)
        floor = max(least, -most, 0.0)  # The least size, taken off so that nothing cancels.
        sizes = size_squares = by_size = middles = middle_squares = by_middle = 0.0
        for i in range(fitted.shape[1]):
            count = repeats[row, i]
            if count > 0:
                size, share = (
                    (abs(fitted[row, i]) - floor) * per_range,
                    (fitted[row, i] - least) * per_range,
                )
                middle, own = share * (1 - share), residual[row, i] ** 2 + scatter[row, i]
                sizes, size_squares = sizes + count * size, size_squares + count * size * size
                middles, middle_squares = (
                    middles + count * middle,
                    middle_squares + count * middle**2,
                )
                by_size, by_middle = by_size + size * own, by_middle + middle * own
        growing = _score(by_size * per_variance, sizes, size_squares, samples)
        middling = _score(by_middle * per_variance, middles, middle_squares, samples)
        # Each parameter takes about 1/places off the neighbours' correlation, and the ends too.
        is_other = (lagged / squares + (spent + 1) / places) * math.sqrt(places) > _CORRELATED
        if samples > places:
            is_other |= (
                excess_misfit(squares, places - spent, pure_error, samples - places) > _CLUSTERED
            )
        found[_ANY, row] = is_other or growing > _GROWING or middling > _MIDDLING
        found[_UNEVEN, row] = middling if middling > growing or math.isnan(growing) else growing


@inline
def _score(along: float, total: float, squares: float, samples: float) -> float:
    return (along - total) / math.sqrt(2 * (squares - total * total / samples))
