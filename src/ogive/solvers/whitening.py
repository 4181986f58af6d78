"""How well each law of noise explains the residuals of a block of fits.

Under any law, two diagonals turn the residuals into independent ones of equal size.
"""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.arrays import WIDTH, aligned_zeros, padded, scratch
from ogive.compiled.columns import dot
from ogive.compiled.jit import kernel
from ogive.compiled.lanes import get, if_less, lane, load, put, root, spread, store, total
from ogive.model.arrays import Array
from ogive.solvers.laws import CHANGE, EVEN, LAW, Misfit, shapes_of

_PLACES_FOR_DRIFT = 24  # A correlation needs this many places, times itself.
_UNEVEN = 0.6  # Drift of uneven size needs as many as this correlation does.
_FACTORS = 64  # Logarithms are slow, and a product of so many factors cannot overflow.
_RHO, _GAIN, _LEAST_PLACES, _PRIOR = range(CHANGE + 1, CHANGE + 5)  # Rows of the figures.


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
        self._figures, sums = (
            _figures(laws.tobytes()),
            np.empty((3, len(is_present), padded(len(laws)))),
        )
        self._counts = np.empty((3, len(is_present), 1))
        y, _, _, repeats, scatter = map(np.ascontiguousarray, misfit)
        _fill_diagonals(
            shapes, self._figures, y, repeats, scatter, self._diagonals, sums, self._counts
        )
        self._volume, self._pure, self.total_variance = sums[..., : len(laws)]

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
        (count, freedom, turns), figures = self._counts, self._figures[:, : self._shape[1]]
        squares, places, freedom, pure = map(
            self.pooled, (squares, count - spent, freedom, self._pure)
        )
        places = np.maximum(places, 1 - freedom)  # A fit may have more parameters than samples.
        variance = (squares + pure) / (places + freedom) + 1e-300
        fit = (places + freedom) * np.log(variance)
        if freedom.any():
            is_split = (self.laws["kind"] == "correlated") & (squares * freedom > pure * places)
            is_split &= (pure > 0) & (places >= 1)
            variance = np.where(is_split, squares / places, variance)
            fit = np.where(
                is_split, places * np.log(variance) + freedom * np.log(pure / freedom), fit
            )
        is_ruled_out = (figures[_LEAST_PLACES] > count) | (turns * figures[CHANGE] > 0)
        is_ruled_out = is_ruled_out.all(axis=0) if self.is_pooled else is_ruled_out
        return np.where(
            is_ruled_out, np.inf, fit + self.pooled(self._volume) + figures[_PRIOR]
        ), variance


def within_reach(laws: NDArray[Any], places: int) -> NDArray[Any]:
    """Without those that so few places rule out, which would only take up lanes."""
    return laws[_figures(laws.tobytes())[_LEAST_PLACES, : len(laws)] <= places]


@functools.cache
def _figures(packed: bytes) -> Array:
    """For each law, the share of each shape in its variance, and then the rows named above."""
    laws = np.frombuffer(packed, LAW)
    found, rho = np.zeros((_PRIOR + 1, padded(len(laws)))), laws["rho"]
    found[EVEN] = found[_GAIN] = 1.0
    figures = found[:, : len(laws)]
    figures[EVEN] = laws["floor"]
    figures[laws["shape"], np.arange(len(laws))] += 1 - laws["floor"]
    figures[_RHO], figures[_GAIN] = rho, np.where(rho < 1, 1 - rho * rho, 1.0) ** -0.5
    # On few places, slow drift cannot be told from the curve, nor from a change of size.
    figures[_LEAST_PLACES] = _PLACES_FOR_DRIFT * np.where(
        laws["shape"] == EVEN, rho, _UNEVEN * (rho > 0)
    )
    figures[_PRIOR] = -2 * np.log(laws["odds"])
    return found


def _with_room(columns: Array) -> tuple[Array, Array]:
    return np.ascontiguousarray(columns), scratch(aligned_zeros, *columns.shape[1:], WIDTH)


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
    shapes: Array,
    figures: Array,
    y: Array,
    repeats: Array,
    scatter: Array,
    diagonals: Array,
    sums: Array,
    counts: Array,
) -> None:
    """`sums` gets each law's log-determinant, pure error and summed variance.

    `counts` gets the places, the repeats beyond one at each, and 1 if the samples turn.
    """
    for row in range(len(shapes)):
        places = further = lowest = highest = 0.0
        for i in range(y.shape[1]):
            if repeats[row, i] > 0:
                move = y[row, i] - y[row, max(i - 1, 0)]
                places, further = places + 1, further + repeats[row, i] - 1
                lowest, highest = min(lowest, move), max(highest, move)
        counts[0, row, 0], counts[1, row, 0], counts[2, row, 0] = (
            places,
            further,
            lowest < 0 < highest,
        )
        for law in range(0, figures.shape[1], WIDTH):
            rho, gain, product = (
                load(figures, (_RHO, law)),
                load(figures, (_GAIN, law)),
                spread(1.0),
            )
            pure = last = summed = spread(0.0)
            store(sums, (0, row, law), spread(0.0))
            for i in range(y.shape[1]):
                if repeats[row, i] > 0:
                    variance = spread(0.0)
                    for shape in range(_RHO):
                        variance += shapes[row, shape, i] * load(figures, (shape, law))
                    inverse = 1.0 / root(variance)
                    own = inverse * gain if i else inverse
                    store(diagonals, (row, 0, i, law), own)
                    # A running total's variance is that of its steps, and not of its values.
                    store(diagonals, (row, 1, i, law), if_less(rho, 1.0, rho * gain * last, own))
                    last, product = inverse, product * own
                    pure += scatter[row, i] * inverse * inverse
                    summed += variance * repeats[row, i]
                    for each in range(WIDTH if repeats[row, i] > 1 else 0):
                        sums[0, row, law + each] += (repeats[row, i] - 1) * math.log(
                            lane(variance, each)
                        )
                if i % _FACTORS == _FACTORS - 1 or i == y.shape[1] - 1:
                    for each in range(WIDTH):
                        sums[0, row, law + each] -= 2 * math.log(lane(product, each))
                    product = spread(1.0)
            store(sums, (1, row, law), pure)
            store(sums, (2, row, law), summed)
