"""Where a unit should begin, for many curves, one in each lane. Nothing here is random."""

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.jit import inline, kernel, merged
from ogive.kernels.lanes import WIDTH, Array, Lanes, aligned_zeros, clamp, lane, load, spread
from ogive.kernels.many.bundle import (
    CHANGE,
    FLATTEST,
    LOWER,
    ORIGIN,
    STEEPEST,
    TRIAL,
    UPPER,
    Bundle,
    Layout,
    dot,
    enter,
    fill_columns,
    orthogonalise,
)
from ogive.kernels.many.curves import FIRST_PLACE, PLACES, ROOT_WEIGHT, Curves, U
from ogive.kernels.many.lanes import get, if_less, magnitude, put
from ogive.kernels.single.qr import FIRST

# Rows of a catalogue. The first three are also what `propose` reports of a unit.
WEIGHT, POSITION, GAIN, _MIDPOINT, _EDGE = range(5)

_BROAD = 3


def new_catalogue(gaps: int) -> Array:
    """Room for units on a grid of so many gaps, a power of 2, and on coarser grids."""
    return aligned_zeros(5, 2 * (2 * gaps + _BROAD), WIDTH)


@kernel
def propose(
    curves: Curves,
    layout: Layout,
    bundle: Bundle,
    catalogue: Array,
    slot: int,
    rows: NDArray[np.intp],
    points: Array,
    proposals: Array,
) -> None:
    """For each point, the best few units to take the place of unit `slot`, unlike each other.

    `proposals` has the shape (proposals, points, 3). A missing one has a gain of −∞.
    """
    count, size, own = layout.terms + layout.units, points.shape[1], layout.terms + slot
    vectors, gaps = bundle.vectors, (catalogue.shape[1] // 2 - _BROAD) // 2
    for first in range(0, len(rows), WIDTH):
        filled, most_gaps = min(WIDTH, len(rows) - first), FIRST
        for each in range(filled):
            curve = rows[first + each]
            enter(curves, layout, bundle, each, curve, points[first + each])
            skipped = int(curves.facts[curve, FIRST_PLACE])
            own_gaps = int(curves.facts[curve, PLACES]) - 1 - skipped
            most_gaps, stride = max(most_gaps, min(own_gaps, gaps)), max(own_gaps / gaps, 1.0)
            for j in range(gaps + 1):
                place = skipped + min(int(j * stride + 0.5), own_gaps)
                catalogue[_EDGE, j, each] = curves.samples[curve, U, place]
        put(vectors, TRIAL, own, spread(0.0))
        fill_columns(layout, bundle)
        for j in range(count):
            is_free = if_less(get(vectors, LOWER, j), get(vectors, UPPER, j), 1.0, 0.0)
            put(vectors, CHANGE, j, spread(0.0) if j == own else is_free)
        orthogonalise(bundle, count, size, 1e-7)
        listed = _list_units(layout, bundle, catalogue, own, gaps, most_gaps)
        for turn in range(len(proposals)):
            weight, position, gain = _take_best(catalogue, listed)
            for each in range(filled):
                proposals[turn, first + each, WEIGHT] = lane(weight, each)
                proposals[turn, first + each, POSITION] = lane(position, each)
                proposals[turn, first + each, GAIN] = lane(gain, each)


@merged
def _list_units(
    layout: Layout, bundle: Bundle, catalogue: Array, own: int, gaps: int, most_gaps: int
) -> int:
    """Fill the catalogue: broad units, and ever narrower ones where the samples are."""
    low, high = get(catalogue, _EDGE, 0), get(catalogue, _EDGE, gaps)
    for j in range(_BROAD):
        put(catalogue, WEIGHT, j, 5.0 / (high - low))
        put(catalogue, _MIDPOINT, j, low + (high - low) * (0.6 * j - 0.1))
    shapes, stride = _BROAD, gaps // 2
    while stride:
        for j in range(0, most_gaps, stride):
            left, right = get(catalogue, _EDGE, j), get(catalogue, _EDGE, j + stride)
            put(catalogue, WEIGHT, shapes, 3.0 / (right - left))
            put(catalogue, _MIDPOINT, shapes, 0.5 * left + 0.5 * right)
            shapes += 1
        stride //= 2
    listed, weights = 0, own + layout.units
    # The entries for negative weights lie second, and are made first, from the others.
    may_be_positive = layout.box[0, 0, weights] <= layout.box[0, 1, weights]
    for side in range(1, -1, -1):
        if layout.box[side, 0, weights] <= layout.box[side, 1, weights]:
            for j in range(shapes):
                entry = shapes + j if side and may_be_positive else j
                _score(layout, bundle, catalogue, own, side, j, entry)
            listed += shapes
    return listed


@merged
def _score(
    layout: Layout, bundle: Bundle, catalogue: Array, own: int, side: int, shape: int, entry: int
) -> None:
    """Fit a shape to the unit's limits, and find what it would gain with its best height."""
    samples, columns, _, _, state = bundle
    units, box, spare = layout.units, layout.box[side], layout.terms + 3 * layout.units + 1
    steepness, midpoint = get(catalogue, WEIGHT, shape), get(catalogue, _MIDPOINT, shape)
    weight = (1.0 - 2 * side) * clamp(
        steepness, load(state, (FLATTEST, 0)), load(state, (STEEPEST, 0))
    )
    weight = clamp(weight, box[0, own + units], box[1, own + units])
    least, most = box[0, own + 2 * units], box[1, own + 2 * units]
    if layout.anchored[own - layout.terms]:
        origin = load(state, (ORIGIN, 0))
        position = clamp(weight * (origin - midpoint), least, most)
        midpoint = origin - position / weight
    else:
        position = midpoint = clamp(midpoint, least, most)
    square = pull = first = second = spread(0.0)
    for i in range(samples.shape[1]):
        value = _outline(weight * (get(samples, U, i) - midpoint)) * get(samples, ROOT_WEIGHT, i)
        put(columns, spare, i, value)
        square, pull = square + value * value, pull + value * get(columns, spare - 1, i)
        first, second = first + value * get(columns, 0, i), second + value * get(columns, 1, i)
    # The ridge keeps a unit that is nearly in the others' span from winning with a huge height.
    square = 1.0001 * square - first * first - second * second
    for j in range(2, layout.terms + units):
        if j != own:
            along = dot(columns, spare, j)
            square -= along * along
    height = clamp(pull / square, box[0, own], box[1, own])
    gain = height * (2.0 * pull - height * square)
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
        struck = if_less(magnitude(apart), 3.5, -np.inf, gain)
        put(catalogue, GAIN, j, if_less(0.3, ratio, if_less(ratio, 3.0, struck, gain), gain))
    return weight, position, best
