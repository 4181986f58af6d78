"""Laws that noise may follow, and how well each explains the residuals of a block of fits.

A law gives the variance at each place, up to one scale, and the correlation of neighbours. Either
way, two diagonals turn the residuals into independent ones of equal size.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array, Flags

# What the variance follows, from 0 to 1: nothing; the size of the signal or its square; the share
# of the way between its extremes, times the share left; or its change since the last place.
EVEN, SIZE, SQUARE, SHARE, CHANGE = range(5)

LAW = np.dtype([("kind", "U12"), ("shape", int), ("floor", float), ("rho", float), ("odds", float)])
LAWS = np.array(
    [("constant", EVEN, 1.0, 0.0, 1.0)]
    + [("counts", SIZE, floor, 0.0, 0.08) for floor in (0.1, 0.003)]
    + [("proportional", SQUARE, floor, 0.0, 0.08) for floor in (0.1, 0.01, 1e-4)]
    + [("fractions", SHARE, floor, 0.0, 0.08) for floor in (0.1, 0.01, 1e-3)]
    + [("correlated", EVEN, 1.0, rho, 0.08) for rho in (0.0, 0.3, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98)]
    + [("correlated", SQUARE, 0.01, rho, 0.02) for rho in (0.5, 0.8)]
    + [("correlated", CHANGE, floor, 1.0, 0.04) for floor in (0.1, 0.005)],  # Running totals.
    LAW,
)
"""`floor` is the least variance, as a share of the greatest. `odds` are those before any data."""

# In standard errors, for the four signs of other noise. Together, constant and independent noise
# shows one of them in about one fit of twelve.
_CORRELATED, _GROWING, _MIDDLING, _CLUSTERED = 1.9, 2.15, 1.85, 2.3
_PLACES_FOR_DRIFT = 26  # A correlation needs this many places, times itself.
# On a short curve, slow drift gets lower odds, or it would widen the errors of every true step.
_SLOW, _LONG, _SLOW_DOUBT = 0.7, 48, 5.0
_UNEVEN = 0.6  # Drift of uneven size needs as many as this correlation does.


class Misfit(NamedTuple):
    """A block of fits at its places. Residuals and scatter are weighted, and padding is 0."""

    fitted: Array
    residual: Array
    repeats: Array
    scatter: Array

    def at(self, rows: Any) -> "Misfit":
        return Misfit(*(np.ascontiguousarray(each[rows]) for each in self))


def variances(laws: NDArray[Any], fitted: Array, is_present: Flags) -> Array:
    """Under each law, with shape (curves, laws, places)."""
    shapes = np.stack([np.ones(fitted.shape), *_shapes(fitted, is_present)], axis=-2)
    return np.ascontiguousarray(
        shapes[..., laws["shape"], :] * (1 - laws["floor"][:, None]) + laws["floor"][:, None]
    )


def _shapes(fitted: Array, is_present: Flags) -> list[Array]:
    first = np.take_along_axis(fitted, is_present.argmax(axis=-1)[..., None], -1)
    fitted = np.where(is_present, fitted, first)
    size, share = _relative(abs(fitted)), _relative(fitted - fitted.min(axis=-1, keepdims=True))
    change = _relative(abs(np.diff(fitted, prepend=first)) * is_present)
    return [size, size * size, 4 * share * (1 - share), change]


def _relative(values: Array) -> Array:
    return np.asarray(values / (values.max(axis=-1, keepdims=True) + 1e-300))


class Whitening:
    """For each curve and law, the diagonals of W such that W·noise is independent and even."""

    def __init__(self, laws: NDArray[Any], misfit: Misfit) -> None:
        self.laws, self.misfit, is_present = laws, misfit, misfit.repeats > 0
        self.variance, rho = variances(laws, misfit.fitted, is_present), laws["rho"][:, None]
        inverse = is_present[:, None] / np.sqrt(self.variance)
        self.own = inverse / np.sqrt(np.where(rho < 1, 1 - rho**2, 1.0))
        self.own[..., 0] = inverse[..., 0]
        # A running total's variance is that of its steps, and other noise's that of its values.
        before = np.where(rho < 1, np.sqrt(self.variance[..., 1:]) * inverse[..., :-1], 1.0)
        self.before = rho * self.own[..., 1:] * before

    def apply(self, columns: Array) -> Array:
        """W·columns, for columns of shape (curves, count, places)."""
        white = self.own[:, :, None] * columns[:, None]
        white[..., 1:] -= self.before[:, :, None] * columns[:, None, :, :-1]
        return white

    def spread(self, columns: Array) -> Array:
        """W⁻ᵀ·columns, whose products are the covariances of the columns' sums over the noise."""
        own = np.where(self.own > 0, self.own, 1.0)[:, :, None]
        found, carry = columns[:, None] / own, self.before[:, :, None] / own[..., :-1]
        reach = 1
        while reach < found.shape[-1]:  # Each pass doubles how far back a value has been carried.
            found[..., :-reach] += carry * found[..., reach:]
            carry, reach = carry[..., :-reach] * carry[..., reach:], 2 * reach
        return np.asarray(found)

    def deviance(self, squares: Array, spent: float = 0.0) -> tuple[Array, Array]:
        """Twice the negative log-posterior of each law, and the variance that goes with it.

        `squares` are those of the whitened residuals. Under a correlated law, the means of repeats
        may also scatter more than the repeats themselves suggest.
        """
        _, _, repeats, scatter = self.misfit
        is_present = repeats > 0
        places = is_present.sum(axis=1, keepdims=True) - spent
        surplus = (repeats - is_present)[:, None]
        freedom, pure = surplus.sum(axis=2), np.sum(scatter[:, None] / self.variance, axis=2)
        pooled = (squares + pure) / (places + freedom) + 1e-300
        is_split = (self.laws["kind"] == "correlated") & (squares * freedom > pure * places)
        is_split &= (pure > 0) & (places >= 1)
        variance = np.where(is_split, squares / places, pooled)
        fit = places * np.log(variance) + freedom * np.log(
            np.where(is_split, pure / freedom, pooled)
        )
        volume = surplus * np.log(self.variance) - 2 * np.log(np.where(self.own > 0, self.own, 1.0))
        # On few places, slow drift cannot be told from the curve, nor from a change of size.
        rho = np.where(
            self.laws["shape"] == EVEN, self.laws["rho"], _UNEVEN * (self.laws["rho"] > 0)
        )
        count = is_present.sum(axis=1, keepdims=True)
        odds = self.laws["odds"] / np.where((rho > _SLOW) & (count < _LONG), _SLOW_DOUBT, 1.0)
        prior = np.where(rho * _PLACES_FOR_DRIFT > count, np.inf, -2 * np.log(odds))
        return fit + volume.sum(axis=2) + prior, variance


@np.errstate(all="ignore")
def speaks_against_constant(misfit: Misfit, spent: float) -> Flags:
    """Whether the residuals show a sign of correlation, of uneven size or of clustered repeats."""
    fitted, residual, repeats, scatter = misfit
    is_present, squares = repeats > 0, residual * residual
    places, samples, total, pure = (
        each.sum(axis=1) for each in (is_present, repeats, squares, scatter)
    )
    # Each parameter takes about 1/places off the correlation of neighbours, and the ends as much.
    lagged = np.einsum("ij,ij->i", residual[:, 1:], residual[:, :-1]) / total
    is_other = (lagged + (spent + 1) / places) * np.sqrt(places) > _CORRELATED
    size, _, share, _ = _shapes(fitted, is_present)
    squares = (squares + scatter) * (samples / (total + pure))[:, None]
    for shape, limit in (size, _GROWING), (share, _MIDDLING):
        shape = shape - (np.einsum("ij,ij->i", shape, repeats) / samples)[:, None]
        spread = np.sqrt(2 * np.einsum("ij,ij,ij->i", shape, shape, repeats))
        is_other |= np.einsum("ij,ij->i", shape, squares) > limit * spread
    return np.asarray(
        is_other | (lack_of_fit(total, places - spent, pure, samples - places) > _CLUSTERED)
    )


@np.errstate(all="ignore")
def lack_of_fit(squares: Array, freedom: Array, pure_error: Array, pure_freedom: Array) -> Array:
    """By how many standard errors the means miss the curve more than repeats scatter, or NaN."""
    # The cube root of an F ratio is nearly normal (Paulson 1942).
    root = np.cbrt(squares / freedom / pure_error * pure_freedom)
    a, b = np.divide(2 / 9, freedom), np.divide(2 / 9, pure_freedom)
    return np.where(freedom >= 1, ((1 - b) * root - (1 - a)) / np.sqrt(b * root**2 + a), np.nan)
