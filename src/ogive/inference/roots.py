"""The root of each fit's covariance, from the model linearised there, with one fit in each lane."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ogive.compiled.arrays import WIDTH, Array, padded, scratch
from ogive.compiled.jit import inline, kernel, merged
from ogive.compiled.lanes import Lanes, get, if_less, load, magnitude, put, spread, store
from ogive.compiled.sigmoid import sigmoid
from ogive.inference.uncertainty import StandardErrors
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import ROOT_WEIGHT, Curves, U
from ogive.solvers.layout import Layout
from ogive.solvers.many.kernels.bundle import (
    CHANGE,
    OWN,
    SPARE,
    TRIAL,
    Bundle,
    new_bundle,
    orthogonalise,
)

_FREE, _TURNS = range(2)
_DEVIATION = OWN
_RANK_TOLERANCE = 1e-14  # A column this close to the span of the others is lost in rounding.
_NO_PRIOR, _NO_BASIS = np.empty((0, 0)), np.empty((0, 0, 0))


def as_points(layout: Layout, parameters: Parameters) -> Array:
    """A row for each network, whose positions are biases."""
    weight, bias, height, offset, slope = parameters
    baseline = (offset[:, None], slope[:, None])[layout.baseline]
    return np.concatenate([*baseline, height, weight, bias], axis=1)


def covariance_root(
    curves: Curves,
    points: Array,
    constraints: Constraints,
    deviation: Array | None = None,
    prior: Array = _NO_PRIOR,
    basis: Array = _NO_BASIS,
) -> Array:
    """For noise of these deviations, in scales of y, or of 1.

    The rows are those of `Uncertainty`, and then the midpoints. `prior` has a row for each curve,
    with the root of a precision for each of the solver's coordinates. Infinity fixes a coordinate.
    `basis`, of shape (curves, coordinates, places), gets the weighted Jacobian times the root.
    """
    layout = Layout.of_point(points, constraints.terms)
    kinds = _kinds(constraints, layout)
    if len(prior):
        kinds = np.array([kinds[_FREE] * (prior[0] < np.inf), kinds[_TURNS]])
        prior = np.where(kinds[_FREE], prior, 0.0)
    bundle = scratch(_new_bundle, layout.size, curves.table.shape[2], prior.shape[1])
    root = np.empty((4 * layout.units + 2, layout.size, padded(len(points))))
    deviation = np.ones(len(points)) if deviation is None else deviation
    _linearise(curves, layout, kinds, prior, points, deviation, bundle, root, basis)
    return root[..., : len(points)].transpose(2, 0, 1)


def standard_errors(errors: Array, weight: Array) -> StandardErrors:
    """From the lengths of a root's rows, of one fit or of a block."""
    by_weight, bias, height, offset, slope, midpoint = _rows_of(weight.shape[-1])(errors.T)
    by_weight = by_weight.T
    return StandardErrors(
        midpoint.T, by_weight / weight / weight, height.T, offset, by_weight, bias.T, slope
    )


@functools.cache
def _rows_of(units: int) -> Callable[[Array], Any]:
    *of_units, midpoints = (slice(at, at + units) for at in (0, units, 2 * units, 3 * units + 2))
    return operator.itemgetter(*of_units, 3 * units, 3 * units + 1, midpoints)


def _new_bundle(size: int, places: int, priors: int) -> Bundle:
    """No other kernel shares it, so the priors' places keep a weight of 0."""
    return new_bundle(size, places + priors)


@functools.lru_cache(16)
def _kinds(constraints: Constraints, layout: Layout) -> Array:
    kinds = np.zeros((2, layout.size))
    kinds[_FREE] = constraints.free(layout.units)
    kinds[_TURNS, layout.weights] = ~constraints.is_anchored(layout.units)
    return kinds


@kernel
def _linearise(
    curves: Curves,
    layout: Layout,
    kinds: Array,
    priors: Array,
    points: Array,
    deviations: Array,
    bundle: Bundle,
    roots: Array,
    bases: Array,
) -> None:
    """A unit moves by the logarithm of its weight, and by a shift of its argument. `kinds` says of
    each entry whether it is free, and whether it turns about a midpoint. `priors` holds the roots
    of their precisions, for which the bundle needs a further place each. If it is empty, a root's
    row is infinite where the data leave an entry open. Unless empty, `bases` gets the columns of Q.
    """
    samples, _, matrices, vectors, _ = bundle
    size, places, triangle, inverse = layout.size, curves.table.shape[2], matrices[0], matrices[1]
    most = 0.1 / _RANK_TOLERANCE if samples.shape[1] == places else np.inf
    for first in range(0, len(points), WIDTH):
        filled = min(WIDTH, len(points) - first)
        for each in range(filled):
            table, stats = curves.table[first + each], curves.stats[first + each]
            for i in range(places):
                samples[U, i, each] = table[U, i] - stats["origin"]
                samples[ROOT_WEIGHT, i, each] = table[ROOT_WEIGHT, i]
            for j in range(size):
                vectors[TRIAL, j, each] = points[first + each, j]
                vectors[CHANGE, j, each] = kinds[_FREE, j]
            bundle.state[_DEVIATION, each] = deviations[first + each]
            for j in range(1, layout.terms):  # The slope's column could overflow when squared.
                vectors[CHANGE, j, each] *= stats["scale"] / (stats["high"] - stats["low"])
        _fill_columns(layout, kinds, bundle)
        for each in range(filled if len(priors) else 0):
            for j in range(size):
                bundle.columns[j, places + j, each] = priors[first + each, j]
        orthogonalise(bundle, size, size, _RANK_TOLERANCE)
        for each in range(filled if len(bases) else 0):
            for j in range(size):
                for i in range(places):
                    bases[first + each, j, i] = bundle.columns[j, i, each]
        for j in range(size):
            length = spread(0.0)
            for k in range(size):
                entry = spread(kinds[_FREE, j] if j == k else 0.0)
                for earlier in range(j, k):
                    entry -= get(inverse, j, earlier) * get(triangle, k, earlier)
                put(inverse, j, k, entry / get(triangle, k, k))
                length += magnitude(get(inverse, j, k)) * get(vectors, SPARE, j)
            for k in range(size):
                entry = get(inverse, j, k) * get(vectors, CHANGE, j)
                put(inverse, j, k, if_less(length, most, entry, np.inf))
        _to_parameters(layout, kinds, bundle, roots, first)


@merged
def _to_parameters(layout: Layout, kinds: Array, bundle: Bundle, roots: Array, first: int) -> None:
    """From the solver's coordinates, and from unit noise. What is open stays so without noise."""
    (terms, units, first_weight, first_position, size), vectors = layout, bundle.vectors
    inverse, deviation = bundle.matrices[1], load(bundle.state, (_DEVIATION, 0))
    for k in range(size):
        for j in range(size):
            entry = get(inverse, j, k)
            put(inverse, j, k, if_less(magnitude(entry), np.inf, _times(entry, deviation), entry))
        store(roots, (3 * units, k, first), get(inverse, 0, k))
        store(roots, (3 * units + 1, k, first), get(inverse, 1, k) if terms > 1 else spread(0.0))
        for unit in range(units):
            weight, bias = (
                get(vectors, TRIAL, first_weight + unit),
                get(vectors, TRIAL, first_position + unit),
            )
            turn, shift = (
                get(inverse, first_weight + unit, k),
                get(inverse, first_position + unit, k),
            )
            turned, turns = _times(bias, turn), kinds[_TURNS, first_weight + unit]
            store(roots, (unit, k, first), weight * turn)
            store(roots, (units + unit, k, first), shift + turned if turns else shift)
            store(roots, (2 * units + unit, k, first), get(inverse, terms + unit, k))
            store(
                roots,
                (3 * units + 2 + unit, k, first),
                (0.0 - shift if turns else turned - shift) / weight,
            )


@inline
def _times(factor: Lanes, other: Lanes) -> Lanes:
    """A product in which 0 times infinity is 0."""
    return if_less(0.0, magnitude(factor), factor * other, 0.0)


@merged
def _fill_columns(layout: Layout, kinds: Array, bundle: Bundle) -> None:
    terms, units, first_weight, first_position, _ = layout
    samples, columns, _, vectors, _ = bundle
    for i in range(samples.shape[1]):
        u, root_weight = get(samples, U, i), get(samples, ROOT_WEIGHT, i)
        for j in range(terms):
            put(columns, j, i, root_weight * u if j else root_weight)
        for k in range(units):
            z = get(vectors, TRIAL, first_weight + k) * u
            bias = get(vectors, TRIAL, first_position + k)
            value = sigmoid(z + bias) * root_weight
            shift = get(vectors, TRIAL, terms + k) * value * sigmoid(0.0 - z - bias)
            put(columns, terms + k, i, value)
            put(columns, first_weight + k, i, shift * (z + bias * kinds[_TURNS, first_weight + k]))
            put(columns, first_position + k, i, shift)
