"""Quick signs that noise is not constant and independent. Each is in standard errors."""

import math

import numpy as np

from ogive.compiled.arrays import Array, Flags
from ogive.compiled.jit import kernel
from ogive.solvers.laws import Misfit

# Together, constant and independent noise passes one of these limits in about one fit of 13.
_CORRELATED, _GROWING, _MIDDLING, _CLUSTERED = 1.9, 2.25, 1.9, 2.3
_HINT = 2.2  # Of uneven size, in residuals that are clipped.


@np.errstate(all="ignore")
def speaks_against_constant(misfit: Misfit, spent: float) -> Flags:
    """Whether the residuals show correlation, an uneven size or clustered repeats."""
    places, samples, squares, pure_error, lagged, growing, middling = _signs(*misfit[1:])
    # Each parameter takes about 1/places off the correlation of neighbours, and the ends as much.
    is_other = (lagged + (spent + 1) / places) * np.sqrt(places) > _CORRELATED
    is_other |= (growing > _GROWING) | (middling > _MIDDLING)
    if (samples > places).any():
        is_other |= lack_of_fit(squares, places - spent, pure_error, samples - places) > _CLUSTERED
    return np.asarray(is_other)


def seems_uneven(fitted: Array, residual: Array, limit: Array) -> Flags:
    """The same for the size alone, with NaN at gaps. No residual counts for more than `limit`."""
    clipped = np.minimum(abs(residual), limit)
    *_, growing, middling = _signs(fitted, clipped, clipped >= 0, np.zeros(clipped.shape))
    return np.asarray(np.fmax(growing, middling) > _HINT).reshape(residual.shape[:-1])


@np.errstate(all="ignore")
def lack_of_fit(squares: Array, freedom: Array, pure_error: Array, pure_freedom: Array) -> Array:
    """By how many standard errors the means miss the curve more than repeats scatter, or NaN."""
    # The cube root of an F ratio is nearly normal (Paulson 1942).
    root = np.cbrt(squares / freedom / pure_error * pure_freedom)
    a, b = np.divide(2 / 9, freedom), np.divide(2 / 9, pure_freedom)
    return np.where(freedom >= 1, ((1 - b) * root - (1 - a)) / np.sqrt(b * root**2 + a), np.nan)


def _signs(*arrays: Array | Flags) -> Array:
    ready = [np.require(np.atleast_2d(each), float, ["C", "W", "A"]) for each in arrays]
    found = np.empty((7, len(ready[0])))
    _measure(ready[0], ready[1], ready[2], ready[3], found)
    return found


@kernel
def _measure(fitted: Array, residual: Array, repeats: Array, scatter: Array, found: Array) -> None:
    """Score tests for a variance that follows the signal's size, or peaks between its extremes."""
    for row in range(len(fitted)):
        places = samples = squares = pure_error = lagged = last = 0.0
        least, most = np.inf, -np.inf
        for i in range(fitted.shape[1]):
            if repeats[row, i] > 0:
                places, samples = places + 1, samples + repeats[row, i]
                squares, pure_error = squares + residual[row, i] ** 2, pure_error + scatter[row, i]
                lagged, last = lagged + last * residual[row, i], residual[row, i]
                least, most = min(least, fitted[row, i]), max(most, fitted[row, i])
        found[0, row], found[1, row], found[2, row] = places, samples, squares
        found[3, row], found[4, row] = pure_error, lagged / squares
        per_range, per_variance = 1 / (most - least), samples / (squares + pure_error)
        floor = max(least, -most, 0.0)  # The least size, taken off so that nothing cancels.
        for sign in range(2):
            total = total_squares = along = 0.0
            for i in range(fitted.shape[1]):
                if repeats[row, i] > 0:
                    share = (fitted[row, i] - least) * per_range
                    size = (abs(fitted[row, i]) - floor) * per_range
                    shape = share * (1 - share) if sign else size
                    total += repeats[row, i] * shape
                    total_squares += repeats[row, i] * shape * shape
                    along += shape * (residual[row, i] ** 2 + scatter[row, i])
            spread = math.sqrt(2 * (total_squares - total * total / samples))
            found[5 + sign, row] = (along * per_variance - total) / spread
