"""Laws that noise may follow, and how well each explains the residuals of a block of fits.

A law gives the variance at each place, up to one scale, and the correlation of neighbours. Either
way, two diagonals turn the residuals into independent ones of equal size.
"""

import math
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
    shapes = _shapes(fitted, is_present)
    return np.ascontiguousarray(
        shapes[..., laws["shape"], :] * (1 - laws["floor"][:, None]) + laws["floor"][:, None]
    )


def _shapes(fitted: Array, is_present: Flags) -> Array:
    first = np.take_along_axis(fitted, is_present.argmax(axis=-1)[..., None], -1)
    fitted = np.where(is_present, fitted, first)
    size, share = _relative(abs(fitted)), _relative(fitted - fitted.min(axis=-1, keepdims=True))
    change = _relative(abs(np.diff(fitted, prepend=first)) * is_present)
    shapes = [np.ones(size.shape), size, size * size, 4 * share * (1 - share), change]
    return np.ascontiguousarray(np.stack(shapes, axis=-2))


def _relative(values: Array) -> Array:
    return np.asarray(values / (values.max(axis=-1, keepdims=True) + 1e-300))


class Whitening:
    """For each curve and law, the diagonals of W such that W·noise is independent and even."""

    def __init__(self, laws: NDArray[Any], misfit: Misfit) -> None:
        self.laws, self.misfit, is_present = laws, misfit, misfit.repeats > 0
        shapes, size = _shapes(misfit.fitted, is_present), (len(is_present), len(laws))
        rows, sums = np.empty((3, *size, is_present.shape[1])), np.empty((2, *size))
        figures = np.array([laws["shape"], laws["floor"], laws["rho"]])
        _diagonals(shapes, figures, np.array(misfit[3:], order="C"), rows, sums)
        (self.variance, self.own, self.before), (self._volume, self._pure) = rows, sums

    def apply(self, columns: Array) -> Array:
        """W·columns, for columns of shape (curves, count, places)."""
        white = self.own[:, :, None] * columns[:, None]
        white[..., 1:] -= self.before[:, :, None, 1:] * columns[:, None, :, :-1]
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
        y, is_present = self.misfit.y, self.misfit.repeats > 0
        places = is_present.sum(axis=1, keepdims=True) - spent
        freedom, pure = np.sum(self.misfit.repeats - is_present, axis=1, keepdims=True), self._pure
        pooled = (squares + pure) / (places + freedom) + 1e-300
        is_split = (self.laws["kind"] == "correlated") & (squares * freedom > pure * places)
        is_split &= (pure > 0) & (places >= 1)
        variance = np.where(is_split, squares / places, pooled)
        fit = places * np.log(variance) + freedom * np.log(
            np.where(is_split, pure / freedom, pooled)
        )
        # On few places, slow drift cannot be told from the curve, nor from a change of size.
        rho = np.where(
            self.laws["shape"] == EVEN, self.laws["rho"], _UNEVEN * (self.laws["rho"] > 0)
        )
        count = is_present.sum(axis=1, keepdims=True)
        moves = np.diff(y) * is_present[:, 1:]
        turns = (moves > 0).any(axis=1, keepdims=True) & (moves < 0).any(axis=1, keepdims=True)
        is_ruled_out = (rho * _PLACES_FOR_DRIFT > count) | (turns & (self.laws["shape"] == CHANGE))
        prior = np.where(is_ruled_out, np.inf, -2 * np.log(self.laws["odds"]))
        return fit + self._volume + prior, variance


@kernel
def _carry_back(own: Array, before: Array, columns: Array, found: Array) -> None:
    """Solve with the transpose of the two diagonals, from the last place to the first."""
    last = columns.shape[2] - 1
    for row in range(len(own)):
        for law in range(own.shape[1]):
            for i in range(last, -1, -1):
                inverse = 1 / own[row, law, i] if own[row, law, i] > 0 else 0.0
                carry = before[row, law, i + 1] if i < last else 0.0
                for k in range(columns.shape[1]):
                    later = found[row, law, k, i + 1] if i < last else 0.0
                    found[row, law, k, i] = (columns[row, k, i] + carry * later) * inverse


@kernel
def _diagonals(shapes: Array, laws: Array, replicates: Array, rows: Array, sums: Array) -> None:
    """`rows` gets the variances and W's diagonals; `sums` the log-determinants and pure errors."""
    for row in range(len(shapes)):
        for law in range(laws.shape[1]):
            shape, floor, rho = int(laws[0, law]), laws[1, law], laws[2, law]
            gain = 1 / math.sqrt(1 - rho * rho) if rho < 1 else 1.0
            volume, product, pure, last = 0.0, 1.0, 0.0, 0.0
            for i in range(shapes.shape[2]):
                variance = shapes[row, shape, i] * (1 - floor) + floor
                repeats, own, before = replicates[0, row, i], 0.0, 0.0
                if repeats > 0:
                    inverse = 1 / math.sqrt(variance) if floor < 1 else 1.0
                    own = inverse * gain if i else inverse
                    # A running total's variance is that of its steps, and not of its values.
                    before = rho * gain * last if rho < 1 else own
                    last, product = inverse, product * own
                    if repeats > 1:
                        volume += (repeats - 1) * math.log(variance)
                        pure += replicates[1, row, i] / variance
                if product > 1e250:  # Logarithms are slow, so they are taken seldom.
                    volume, product = volume - 2 * math.log(product), 1.0
                rows[0, row, law, i], rows[1, row, law, i] = variance, own
                rows[2, row, law, i] = before
            sums[0, row, law], sums[1, row, law] = volume - 2 * math.log(product), pure
