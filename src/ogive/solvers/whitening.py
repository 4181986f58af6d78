"""How well each law of noise explains the residuals of a block of fits.

Under any law, two diagonals turn the residuals into independent ones of equal size.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.arrays import WIDTH, aligned_zeros, padded
from ogive.compiled.columns import dot
from ogive.compiled.jit import kernel
from ogive.compiled.lanes import get, if_less, load, put, spread, store, total
from ogive.model.arrays import Array
from ogive.solvers.laws import CHANGE, EVEN, Misfit, shapes_of

_PLACES_FOR_DRIFT = 24  # A correlation needs this many places, times itself.
_UNEVEN = 0.6  # Drift of uneven size needs as many as this correlation does.


class Whitening:
    """For each curve and law, the diagonals of W such that W·noise is independent and even."""

    def __init__(self, laws: NDArray[Any], misfit: Misfit, is_pooled: bool = False) -> None:
        """If the curves are pooled, one law and one scale hold for them all."""
        self.laws, self.misfit, is_present = laws, misfit, misfit.repeats > 0
        self.is_pooled, self._shape = is_pooled, (len(is_present), len(laws))
        if is_pooled:
            shapes = shapes_of(misfit.fitted.ravel(), is_present.ravel())
            shapes = shapes.reshape(-1, *is_present.shape).swapaxes(0, 1).copy()
        else:
            shapes = shapes_of(misfit.fitted, is_present)
        # The kernels hold a law in each lane.
        self._diagonals = np.zeros((len(is_present), 2, is_present.shape[1], padded(len(laws))))
        figures, sums = (
            np.array([laws["shape"], laws["floor"], laws["rho"]]),
            np.empty((3, *self._shape)),
        )
        _fill_diagonals(shapes, figures, np.array(misfit[3:], order="C"), self._diagonals, sums)
        self._volume, self._pure, self.total_variance = sums

    def pooled(self, values: Any) -> Any:
        """A row for each curve, or their sum if the curves are pooled."""
        return values.sum(axis=0, keepdims=True) if self.is_pooled else values

    def pivots(self, columns: Array) -> Array:
        """The squares of each of W·columns, once those before it are projected out.

        Columns have the shape (curves, count, places), and the result (count, curves, laws).
        """
        found = np.empty((columns.shape[1], len(columns), self._diagonals.shape[-1]))
        _project(self._diagonals, *_with_room(columns), found)
        return found[..., : self._shape[1]]

    def variances_along(self, basis: Array) -> Array:
        """Under each law, the summed variances of the noise's sums along the columns."""
        found = np.empty((len(basis), self._diagonals.shape[-1]))
        _spread(self._diagonals, *_with_room(basis), found, np.empty((0, 0, 0)))
        return found[:, : self._shape[1]]

    def covariance_along(self, basis: Array, shares: Array) -> Array:
        """The covariance of those sums, if each law contributes its share."""
        weights = np.zeros((len(basis), self._diagonals.shape[-1]))
        weights[:, : self._shape[1]], found = shares, np.zeros((len(basis), *basis.shape[1:2] * 2))
        _spread(self._diagonals, *_with_room(basis), weights, found)
        return found

    def deviance(self, squares: Array, spent: float = 0.0) -> tuple[Array, Array]:
        """Twice the negative log-posterior of each law, and the variance that goes with it.

        `squares` are those of the whitened residuals. Under a correlated law, the means of repeats
        may also scatter more than the repeats themselves suggest.
        """
        y, is_present = self.misfit.y, self.misfit.repeats > 0
        places = is_present.sum(axis=1, keepdims=True) - spent
        freedom, pure = np.sum(self.misfit.repeats - is_present, axis=1, keepdims=True), self._pure
        squares, places, freedom, pure = map(self.pooled, (squares, places, freedom, pure))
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
        is_ruled_out = is_ruled_out.all(axis=0) if self.is_pooled else is_ruled_out
        prior = np.where(is_ruled_out, np.inf, -2 * np.log(self.laws["odds"]))
        return fit + self.pooled(self._volume) + prior, variance


def _with_room(columns: Array) -> tuple[Array, Array]:
    return np.require(columns, float, ["C", "W"]), aligned_zeros(*columns.shape[1:], WIDTH)


@kernel
def _project(diagonals: Array, columns: Array, white: Array, found: Array) -> None:
    """Gram-Schmidt. A column of zeros gets a pivot of 0, and changes no other."""
    count, places = columns.shape[1:]
    for row in range(len(columns)):
        for law in range(0, diagonals.shape[3], WIDTH):
            for j in range(count):
                last = 0.0
                for i in range(places):
                    own, before = (
                        load(diagonals, (row, 0, i, law)),
                        load(diagonals, (row, 1, i, law)),
                    )
                    put(white, j, i, own * columns[row, j, i] - before * last)
                    last = columns[row, j, i]
                for k in range(j):
                    along = dot(white, j, k) / (load(found, (k, row, law)) + 1e-300)
                    for i in range(places):
                        put(white, j, i, get(white, j, i) - along * get(white, k, i))
                store(found, (j, row, law), dot(white, j, j))


@kernel
def _spread(diagonals: Array, basis: Array, carried: Array, by_law: Array, summed: Array) -> None:
    """The products of W⁻ᵀ·basis, weighted `by_law`; or their traces there, if `summed` is empty."""
    count, places = basis.shape[1:]
    for row in range(len(basis)):
        for law in range(0, diagonals.shape[3], WIDTH):
            for i in range(places - 1, -1, -1):
                own, after = load(diagonals, (row, 0, i, law)), min(i + 1, places - 1)
                inverse = if_less(0.0, own, 1.0 / own, 0.0)
                carry = load(diagonals, (row, 1, after, law))
                for j in range(count):
                    later = carry * get(carried, j, after) if after > i else spread(0.0)
                    put(carried, j, i, (basis[row, j, i] + later) * inverse)
            weight = load(by_law, (row, law)) if len(summed) else spread(0.0)
            for j in range(count):
                if not len(summed):
                    weight += dot(carried, j, j)
                for k in range(j + 1 if len(summed) else 0):
                    summed[row, j, k] += total(weight * dot(carried, j, k))
                    summed[row, k, j] = summed[row, j, k]
            store(by_law, (row, law), weight)


@kernel
def _fill_diagonals(
    shapes: Array, laws: Array, replicates: Array, diagonals: Array, sums: Array
) -> None:
    """`sums` gets the log-determinants, the pure errors and the summed variances."""
    for row in range(len(shapes)):
        for law in range(laws.shape[1]):
            shape, floor, rho = int(laws[0, law]), laws[1, law], laws[2, law]
            gain = 1 / math.sqrt(1 - rho * rho) if rho < 1 else 1.0
            volume, product, pure, last, summed = 0.0, 1.0, 0.0, 0.0, 0.0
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
                diagonals[row, 0, i, law], diagonals[row, 1, i, law] = own, before
                summed += variance * repeats
            sums[0, row, law], sums[1, row, law] = volume - 2 * math.log(product), pure
            sums[2, row, law] = summed
