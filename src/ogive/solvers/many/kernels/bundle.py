"""Eight curves side by side, one in each lane, and their linearised model.

Nothing is scaled, since steps are taken in coordinates that are free of scale.
No lane reads another, so a curve's result does not depend on its company. Nothing allocates or
recurses, so with lanes of one number this is also the program of a GPU thread.
"""

from typing import NamedTuple

from ogive.compiled.arrays import WIDTH, Array, aligned_zeros
from ogive.compiled.columns import dot
from ogive.compiled.jit import inline
from ogive.compiled.lanes import clamp, get, if_less, load, put, root, spread
from ogive.compiled.sigmoid import FAR_TAIL, sigmoid, sigmoid_slope
from ogive.solvers.curves import ROOT_WEIGHT, Curves, U, Y
from ogive.solvers.layout import Layout
from ogive.solvers.rules import LEAST_WEIGHT, NARROWEST

# Rows of `Bundle.vectors`, each laid out as a point.
TRIAL, POINT, LOWER, UPPER, HELD, CHANGE, PIVOT, SPARE, _VECTORS = range(9)
# Rows of `Bundle.state`. Those from OWN on are each kernel's own.
ORIGIN, RANGE, FLATTEST, STEEPEST, OWN = range(5)
_STATES = 17


class Model(NamedTuple):
    """The size of a network, and the limits on it."""

    layout: Layout
    box: Array  # For positive and for negative weights, the lower and upper limits of a point.
    anchored: Array  # 1 for each unit that is placed by its bias.
    is_bounded: bool  # Whether a height or a term of the baseline has a limit, but is not fixed.


class Bundle(NamedTuple):
    """Memory for one layout. The last axis of each array runs over the lanes."""

    samples: Array
    columns: Array  # One for each entry of a point, the residual, and spares.
    matrices: Array
    vectors: Array
    state: Array


def new_bundle(size: int, places: int) -> Bundle:
    """For points of this size, and curves with at most so many places."""
    return Bundle(
        aligned_zeros(3, places, WIDTH),
        aligned_zeros(size + 4, places, WIDTH),
        aligned_zeros(3, size + 2, size + 4, WIDTH),
        aligned_zeros(_VECTORS, size + 2, WIDTH),
        aligned_zeros(_STATES, WIDTH),
    )


# These are inlined because a call passes each array field by field, which costs as much as a step.
@inline
def enter(
    curves: Curves, model: Model, bundle: Bundle, lane: int, curve: int, point: Array
) -> None:
    """Put a curve into a lane, with its limits, and with `point` within them as its trial."""
    (terms, units, first_weight, _, size), box, _, _ = model
    samples, _, _, vectors, state = bundle
    for i in range(samples.shape[1]):
        samples[U, i, lane] = curves.table[curve, U, i]
        samples[Y, i, lane] = curves.table[curve, Y, i]
        samples[ROOT_WEIGHT, i, lane] = curves.table[curve, ROOT_WEIGHT, i]
    stats = curves.stats[curve]
    flattest = LEAST_WEIGHT / (stats["high"] - stats["low"])
    steepest = min(1 / (NARROWEST * stats["gap"]), stats["steepest"])
    state[ORIGIN, lane], state[RANGE, lane] = stats["origin"], stats["scale"]
    state[FLATTEST, lane], state[STEEPEST, lane] = flattest, steepest
    for j in range(terms):
        vectors[LOWER, j, lane], vectors[UPPER, j, lane] = box[0, 0, j], box[0, 1, j]
    for k in range(terms, first_weight):
        side = 1 if point[k + units] < 0.0 else 0
        for j in (k, k + 2 * units):
            vectors[LOWER, j, lane], vectors[UPPER, j, lane] = box[side, 0, j], box[side, 1, j]
        least, most = box[side, 0, k + units], box[side, 1, k + units]
        vectors[LOWER, k + units, lane] = min(max(-steepest if side else flattest, least), most)
        vectors[UPPER, k + units, lane] = min(max(-flattest if side else steepest, least), most)
    for j in range(size):
        least, most = vectors[LOWER, j, lane], vectors[UPPER, j, lane]
        vectors[TRIAL, j, lane] = min(max(point[j], least), most)


@inline
def fill_columns(model: Model, bundle: Bundle) -> None:
    """The weighted Jacobian at the trial, as if every height were 1, and then the residual.

    A unit's coordinates are the logarithm of its weight and a shift of its argument.
    """
    (terms, units, first_weight, _, residual), _, anchored, _ = model
    samples, columns, _, vectors, state = bundle
    origin = load(state, (ORIGIN, 0))
    for i in range(samples.shape[1]):
        root_weight = get(samples, ROOT_WEIGHT, i)
        left = (get(samples, Y, i) - get(vectors, TRIAL, 0)) * root_weight
        put(columns, 0, i, root_weight)
        if terms > 1:
            ramp = (get(samples, U, i) - origin) * root_weight
            put(columns, 1, i, ramp)
            left -= get(vectors, TRIAL, 1) * ramp
        put(columns, residual, i, left)
    for k in range(terms, first_weight):
        height, weight = get(vectors, TRIAL, k), get(vectors, TRIAL, k + units)
        position = get(vectors, TRIAL, k + 2 * units)
        pivot, lift = (origin, position) if anchored[k - terms] else (position, spread(0.0))
        for i in range(samples.shape[1]):
            z = clamp(weight * (get(samples, U, i) - pivot) + lift, -FAR_TAIL, FAR_TAIL)
            value, root_weight = sigmoid(z), get(samples, ROOT_WEIGHT, i)
            shift = sigmoid_slope(value) * root_weight
            put(columns, k, i, value * root_weight)
            put(columns, k + units, i, shift * (z - lift))
            put(columns, k + 2 * units, i, shift)
            put(columns, residual, i, get(columns, residual, i) - height * (value * root_weight))


@inline
def orthogonalise(bundle: Bundle, count: int, residual: int, tolerance: float) -> None:
    """Make the first columns orthonormal, and the residual normal to them, by Gram-Schmidt.

    Each column is first multiplied by its entry in CHANGE. The transposed R goes to the first
    matrix, and each column's length to SPARE. No pivot is below `tolerance` times that length.
    """
    _, columns, matrices, vectors, _ = bundle
    triangle = matrices[0]
    for step in range(count + 1):
        j = step if step < count else residual
        factor = get(vectors, CHANGE, j) if step < count else spread(1.0)
        for i in range(columns.shape[1]):
            put(columns, j, i, factor * get(columns, j, i))
        length = root(dot(columns, j, j)) + 1e-150
        for other in range(step):
            along = dot(columns, j, other)
            put(triangle, j, other, along)
            for i in range(columns.shape[1]):
                put(columns, j, i, get(columns, j, i) - along * get(columns, other, i))
        if step < count:
            pivot = root(dot(columns, j, j))
            inverse = if_less(tolerance * length, pivot, 1.0 / pivot, 0.0)
            put(triangle, j, j, if_less(tolerance * length, pivot, pivot, tolerance * length))
            put(vectors, SPARE, j, length)
            for i in range(columns.shape[1]):
                put(columns, j, i, inverse * get(columns, j, i))
