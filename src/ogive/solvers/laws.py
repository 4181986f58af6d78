"""Laws that noise may follow, and how well each explains the residuals of a block of fits.

A law gives the variance at each place, up to one scale, and the correlation of neighbours. Either
way, two diagonals turn the residuals into independent ones of equal size.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.jit import kernel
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

_PLACES_FOR_DRIFT = 24  # A correlation needs this many places, times itself.
_UNEVEN = 0.6  # Drift of uneven size needs as many as this correlation does.


class Misfit(NamedTuple):
    """A block of fits at its places. Residuals and scatter are weighted, and padding is 0."""

    y: Array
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
        found = np.empty((*self.own.shape[:2], *columns.shape[1:]))
        _carry_back(self.own, self.before, np.require(columns, float, ["C", "W"]), found)
        return found

    def deviance(self, squares: Array, spent: float = 0.0) -> tuple[Array, Array]:
        """Twice the negative log-posterior of each law, and the variance that goes with it.

        `squares` are those of the whitened residuals. Under a correlated law, the means of repeats
        may also scatter more than the repeats themselves suggest.
        """
        y, _, _, repeats, scatter = self.misfit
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
        moves = np.diff(y) * is_present[:, 1:]
        turns = (moves > 0).any(axis=1, keepdims=True) & (moves < 0).any(axis=1, keepdims=True)
        is_ruled_out = (rho * _PLACES_FOR_DRIFT > count) | (turns & (self.laws["shape"] == CHANGE))
        prior = np.where(is_ruled_out, np.inf, -2 * np.log(self.laws["odds"]))
        return fit + volume.sum(axis=2) + prior, variance


@kernel
def _carry_back(own: Array, before: Array, columns: Array, found: Array) -> None:
    """Solve with the transpose of the two diagonals, from the last place to the first."""
    last = columns.shape[2] - 1
    for row in range(len(own)):
        for law in range(own.shape[1]):
            for i in range(last, -1, -1):
                inverse = 1 / own[row, law, i] if own[row, law, i] > 0 else 0.0
                carry = before[row, law, i] if i < last else 0.0
                for k in range(columns.shape[1]):
                    later = found[row, law, k, i + 1] if i < last else 0.0
                    found[row, law, k, i] = (columns[row, k, i] + carry * later) * inverse
