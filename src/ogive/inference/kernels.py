"""The model linearised at each of many fits, one fit in each lane."""

import numpy as np

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import kernel, merged
from ogive.compiled.lanes import get, if_less, magnitude, put, spread
from ogive.compiled.sigmoid import sigmoid
from ogive.solvers.curves import ROOT_WEIGHT, Curves, U
from ogive.solvers.layout import Layout
from ogive.solvers.many.kernels.bundle import CHANGE, SPARE, TRIAL, Bundle, orthogonalise

_FREE, _TURNS = range(2)
_RANK_TOLERANCE = 1e-14  # A column this close to the span of the others is lost in rounding.


@kernel
def linearise(
    curves: Curves,
    layout: Layout,
    kinds: Array,
    priors: Array,
    points: Array,
    bundle: Bundle,
    roots: Array,
    bases: Array,
) -> None:
    """For each point, whose positions are biases, a root of the covariance under unit noise.

    A unit moves by the logarithm of its weight, and by a shift of its argument. `kinds` says of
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
                for each in range(filled):
                    roots[first + each, j, k] = inverse[j, k, each]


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
