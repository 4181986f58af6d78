"""Where a unit should begin, for many curves, one in each lane. Nothing here is random."""

import numpy as np

from ogive.compiled.arrays import WIDTH, Array, aligned_zeros
from ogive.compiled.columns import dot
from ogive.compiled.jit import inline, kernel, merged
from ogive.compiled.lanes import Lanes, clamp, get, if_less, lane, load, magnitude, put, spread
from ogive.solvers.candidates import Candidates
from ogive.solvers.curves import ROOT_WEIGHT, Curves, U
from ogive.solvers.many.kernels.bundle import (
    CHANGE,
    FLATTEST,
    LOWER,
    ORIGIN,
    STEEPEST,
    TRIAL,
    UPPER,
    Bundle,
    Model,
    enter,
    fill_columns,
    orthogonalise,
)

# Rows of a catalogue. The first three are also what `propose` reports of a unit.
WEIGHT, POSITION, GAIN, _MIDPOINT, _EDGE = range(5)

_BROAD = 3  # Units that span the data: one in the middle, and one beyond each end.
_BROAD_WEIGHT, _NARROW_WEIGHT = 5.0, 3.0  # Times the span of the data, or of a unit's own stretch.
_RANK_TOLERANCE = 1e-7  # Finer differences between units do not change which start is best.
_RIDGE = 1e-4  # Keeps a unit that is nearly in the others' span from winning with a huge height.
# Entries are alike if their weights differ by less than this factor, and their midpoints by less
# than so many widths.
_ALIKE_WEIGHT, _ALIKE_WIDTHS = 3.0, 3.5


def new_catalogue(gaps: int) -> Array:
    """Room for units on a grid of so many gaps, a power of 2, and on coarser grids."""
    return aligned_zeros(5, 2 * (2 * gaps + _BROAD), WIDTH)


@kernel
def propose(
    curves: Curves,
    model: Model,
    bundle: Bundle,
    catalogue: Array,
    slot: int,
    fits: Candidates,
    out: Array,
) -> None:
    """For each point, the best few units to take the place of unit `slot`, unlike each other.

    `out` has the shape (proposals, points, 3). A missing one has a gain of −∞.
    """
    (terms, _, count, _, size), rows, points, _ = fits
    own = terms + slot
    vectors, gaps = bundle.vectors, (catalogue.shape[1] // 2 - _BROAD) // 2
    for first in range(0, len(rows), WIDTH):
        filled, most_gaps = min(WIDTH, len(rows) - first), 0
        for each in range(filled):
            curve = rows[first + each]
            enter(curves, model, bundle, each, curve, points[first + each])
            skipped = curves.stats[curve]["zero_doses"]
            own_gaps = curves.stats[curve]["places"] - 1 - skipped
            most_gaps, stride = max(most_gaps, min(own_gaps, gaps)), max(own_gaps / gaps, 1.0)
            for j in range(gaps + 1):
                place = skipped + min(int(j * stride + 0.5), own_gaps)
                catalogue[_EDGE, j, each] = curves.table[curve, U, place]
        put(vectors, TRIAL, own, spread(0.0))
        fill_columns(model, bundle)
        for j in range(count):
            is_free = if_less(get(vectors, LOWER, j), get(vectors, UPPER, j), 1.0, 0.0)
            put(vectors, CHANGE, j, spread(0.0) if j == own else is_free)
        orthogonalise(bundle, count, size, _RANK_TOLERANCE)
        listed = _list_units(model, bundle, catalogue, own, gaps, most_gaps)
        for turn in range(len(out)):
            weight, position, gain = _take_best(catalogue, listed)
            for each in range(filled):
                out[turn, first + each, WEIGHT] = lane(weight, each)
                out[turn, first + each, POSITION] = lane(position, each)
                out[turn, first + each, GAIN] = lane(gain, each)


@merged
def _list_units(
    model: Model, bundle: Bundle, catalogue: Array, own: int, gaps: int, most_gaps: int
) -> int:
    """Fill the catalogue: broad units, and ever narrower ones where the samples are."""
    low, high = get(catalogue, _EDGE, 0), get(catalogue, _EDGE, gaps)
    for j in range(_BROAD):
        put(catalogue, WEIGHT, j, _BROAD_WEIGHT / (high - low))
        put(catalogue, _MIDPOINT, j, low + (high - low) * (0.6 * j - 0.1))
    shapes, stride = _BROAD, gaps // 2
    while stride:
        for j in range(0, most_gaps, stride):
            left, right = get(catalogue, _EDGE, j), get(catalogue, _EDGE, j + stride)
            put(catalogue, WEIGHT, shapes, _NARROW_WEIGHT / (right - left))
            put(catalogue, _MIDPOINT, shapes, 0.5 * left + 0.5 * right)
            shapes += 1
        stride //= 2
    listed, weights = 0, own + model.layout.units
    # The entries for negative weights lie second, and are made first, from the others.
    may_be_positive = model.box[0, 0, weights] <= model.box[0, 1, weights]
    for side in range(1, -1, -1):
        if model.box[side, 0, weights] <= model.box[side, 1, weights]:
            for j in range(shapes):
                entry = shapes + j if side and may_be_positive else j
                _score(model, bundle, catalogue, own, side, j, entry)
            listed += shapes
    return listed


@merged
def _score(
    model: Model, bundle: Bundle, catalogue: Array, own: int, side: int, shape: int, entry: int
) -> None:
    """Fit a shape to the unit's limits, and find what it would gain with its best height."""
    samples, columns, _, _, state = bundle
    units, box, spare = model.layout.units, model.box[side], model.layout.size + 1
    steepness, midpoint = get(catalogue, WEIGHT, shape), get(catalogue, _MIDPOINT, shape)
    weight = (1.0 - 2 * side) * clamp(
        steepness, load(state, (FLATTEST, 0)), load(state, (STEEPEST, 0))
    )
    weight = clamp(weight, box[0, own + units], box[1, own + units])
    least, most = box[0, own + 2 * units], box[1, own + 2 * units]
    if model.anchored[own - model.layout.terms]:
        origin = load(state, (ORIGIN, 0))
        position = clamp(weight * (origin - midpoint), least, most)
        midpoint = origin - position / weight
    else:
        position = midpoint = clamp(midpoint, least, most)
    square = side = first = second = spread(0.0)
    for i in range(samples.shape[1]):
        value = _outline(weight * (get(samples, U, i) - midpoint)) * get(samples, ROOT_WEIGHT, i)
        put(columns, spare, i, value)
        square, side = square + value * value, side + value * get(columns, spare - 1, i)
        first, second = first + value * get(columns, 0, i), second + value * get(columns, 1, i)
    square = (1 + _RIDGE) * square - first * first - second * second
    for j in range(2, model.layout.first_weight):
        if j != own:
            along = dot(columns, spare, j)
            square -= along * along
    height = clamp(side / square, box[0, own], box[1, own])
    gain = height * (2.0 * side - height * square)
    put(catalogue, GAIN, entry, if_less(steepness, np.inf, gain, -np.inf))
    put(catalogue, WEIGHT, entry, weight)
    put(catalogue, POSITION, entry, position)
    put(catalogue, _MIDPOINT, entry, midpoint)


@inline
def _outline(z: Lanes) -> Lanes:
    """σ(z) to within 0.04, which is enough to rank starts, in a fifth of the operations."""
    z = clamp(z * (1 / 3.5), -1.0, 1.0)
    return 0.5 + z * (0.75 - 0.25 * z * z)


@merged
def _take_best(catalogue: Array, listed: int) -> tuple[Lanes, Lanes, Lanes]:
    """The weight, position and gain of the best entry. It and those like it are struck out."""
    weight, position = get(catalogue, WEIGHT, 0), get(catalogue, POSITION, 0)
    midpoint, best = get(catalogue, _MIDPOINT, 0), spread(-np.inf)
    for j in range(listed):
        gain = get(catalogue, GAIN, j)
        weight = if_less(best, gain, get(catalogue, WEIGHT, j), weight)
        position = if_less(best, gain, get(catalogue, POSITION, j), position)
        midpoint = if_less(best, gain, get(catalogue, _MIDPOINT, j), midpoint)
        best = if_less(best, gain, gain, best)
    inverse = 1.0 / weight
    for j in range(listed):
        ratio, gain = get(catalogue, WEIGHT, j) * inverse, get(catalogue, GAIN, j)
        apart = (get(catalogue, _MIDPOINT, j) - midpoint) * weight * clamp(ratio, 0.0, 1.0)
        struck = if_less(magnitude(apart), _ALIKE_WIDTHS, -np.inf, gain)
        struck = if_less(ratio, _ALIKE_WEIGHT, struck, gain)
        put(catalogue, GAIN, j, if_less(1 / _ALIKE_WEIGHT, ratio, struck, gain))
    return weight, position, best
