"""The normal equations of eight curves, and the best heights that they give within a box."""

import numpy as np

from ogive.compiled.arrays import Array
from ogive.compiled.jit import inline, merged, subroutine
from ogive.compiled.lanes import (
    Lanes,
    clamp,
    get,
    if_less,
    load,
    magnitude,
    put,
    spread,
    total,
)
from ogive.solvers.many.kernels.bundle import (
    CHANGE,
    HELD,
    LOWER,
    PIVOT,
    RANGE,
    SPARE,
    TRIAL,
    UPPER,
    Bundle,
    Model,
)

# The matrices: the products of the columns, what elimination leaves, and that kept for the point.
PRODUCTS, REDUCED, KEPT = range(3)
_ROUNDING = 1e-14  # Elimination cannot resolve less than this share of a diagonal entry.


@merged
def multiply_columns(bundle: Bundle, size: int) -> None:
    """The lower triangle of all products of columns, eight at a time so that sums overlap."""
    columns, products = bundle.columns, bundle.matrices[PRODUCTS]
    for j in range(0, size + 1, 2):
        for k in range(0, min(j + 2, size + 1), 4):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = spread(0.0)
            for i in range(columns.shape[1]):
                a, b = get(columns, j, i), get(columns, j + 1, i)
                c0, c1 = get(columns, k, i), get(columns, k + 1, i)
                c2, c3 = get(columns, k + 2, i), get(columns, k + 3, i)
                a0, a1, a2, a3 = a0 + a * c0, a1 + a * c1, a2 + a * c2, a3 + a * c3
                b0, b1, b2, b3 = b0 + b * c0, b1 + b * c1, b2 + b * c2, b3 + b * c3
            _put_four(products, j, k, a0, a1, a2, a3)
            _put_four(products, j + 1, k, b0, b1, b2, b3)


@inline
def _put_four(matrix: Array, j: int, k: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> None:
    put(matrix, j, k, a)
    put(matrix, j, k + 1, b)
    put(matrix, j, k + 2, c)
    put(matrix, j, k + 3, d)


@inline
def solve(source: Array, target: Array, vectors: Array, first: int, end: int, size: int) -> None:
    """Solve the normal equations for entries first…end that are not HELD, into CHANGE.

    The last row of `source` is the residual's. The later rows of `target` are left with the normal
    equations of the other entries, given that these adapt.
    """
    for j in range(first, size + 1):
        for k in range(first, j + 1):
            put(target, j, k, get(source, j, k))
    for j in range(first, end):
        pivot = get(target, j, j)
        inverse = if_less(_ROUNDING * get(source, j, j), pivot, 1.0 / pivot, 0.0)
        inverse = if_less(0.0, get(vectors, HELD, j), 0.0, inverse)
        put(vectors, PIVOT, j, inverse)
        for row in range(j + 1, size + 1):
            share = get(target, row, j) * inverse
            for k in range(j + 1, row + 1):
                put(target, row, k, get(target, row, k) - share * get(target, k, j))
    for j in range(end - 1, first - 1, -1):
        side = get(target, size, j)
        for row in range(j + 1, end):
            side -= get(target, row, j) * get(vectors, CHANGE, row)
        put(vectors, CHANGE, j, side * get(vectors, PIVOT, j))


@inline
def is_blocked(vectors: Array, row: int, j: int, side: Lanes) -> Lanes:
    """1 where entry j is at a limit and its `side` of the normal equations points outward."""
    value = get(vectors, row, j)
    may_fall = if_less(get(vectors, LOWER, j), value, 0.0, 1.0)
    may_rise = if_less(value, get(vectors, UPPER, j), 0.0, 1.0)
    return if_less(side, 0.0, may_fall, may_rise)


@merged
def project(model: Model, bundle: Bundle, ridge: Lanes) -> Lanes:
    """Set the trial's baseline and heights to their best within the box, and return its loss."""
    _, _, matrices, vectors, state = bundle
    products, reduced = matrices[PRODUCTS], matrices[REDUCED]
    count, size = model.layout.first_weight, model.layout.size
    scale = load(state, (RANGE, 0))
    ridge, is_bounded = ridge / (scale * scale), model.is_bounded
    for j in range(model.layout.terms, count):
        height = get(vectors, TRIAL, j)
        put(products, j, j, get(products, j, j) + ridge)
        put(products, size, j, get(products, size, j) - ridge * height)
        put(products, size, size, get(products, size, size) + ridge * height * height)
    for j in range(count):
        put(vectors, HELD, j, is_blocked(vectors, TRIAL, j, get(products, size, j)))
    rounding = _ROUNDING * get(products, size, size)
    # A value that meets a limit is held there. Settled lanes repeat the same sums.
    for turn in range(3 * count if is_bounded else 1):
        solve(products, reduced, vectors, 0, count, size)
        if not is_bounded or not total(_meet_limits(bundle, count, turn < 2 * count - 1)) > 0:
            break
    for j in range(count):
        best = get(vectors, TRIAL, j) + get(vectors, CHANGE, j)
        put(vectors, TRIAL, j, clamp(best, get(vectors, LOWER, j), get(vectors, UPPER, j)))
    return clamp(get(reduced, size, size), rounding, np.inf)


@subroutine
def _meet_limits(bundle: Bundle, count: int, may_release: bool) -> Lanes:
    """Hold the value that CHANGE takes out of the box first, or else free those that lead inward.

    Returns 1 in the lanes where that changes the problem.
    """
    vectors, products = bundle.vectors, bundle.matrices[PRODUCTS]
    size, first = len(products) - 2, spread(1.0)
    for j in range(count):
        value, change = get(vectors, TRIAL, j), get(vectors, CHANGE, j)
        limit = if_less(change, 0.0, get(vectors, LOWER, j), get(vectors, UPPER, j))
        share = if_less(0.0, magnitude(change), (limit - value) / change, 1.0)
        put(vectors, SPARE, j, share)
        first = if_less(share, first, share, first)
    changed = if_less(first, 1.0, 1.0, 0.0)
    for j in range(count):
        value, change = get(vectors, TRIAL, j), get(vectors, CHANGE, j)
        held, side = get(vectors, HELD, j), get(products, size, j)
        for k in range(count):
            side -= get(products, max(j, k), min(j, k)) * get(vectors, CHANGE, k)
        stays = held * is_blocked(vectors, TRIAL, j, side) if may_release else held
        meets = if_less(first, 1.0, if_less(first, get(vectors, SPARE, j), 0.0, 1.0), 0.0)
        put(vectors, HELD, j, if_less(first, 1.0, held + meets, stays))
        changed = if_less(stays, held, 1.0, changed)
        put(vectors, SPARE, j, meets)
    for j in range(count):
        value, change = get(vectors, TRIAL, j), get(vectors, CHANGE, j)
        limit = if_less(change, 0.0, get(vectors, LOWER, j), get(vectors, UPPER, j))
        moved = if_less(0.0, get(vectors, SPARE, j), limit, value)
        put(vectors, TRIAL, j, moved)
        change, before = moved - value, get(products, size, j)
        for k in range(size):
            along = get(products, max(j, k), min(j, k))
            put(products, size, k, get(products, size, k) - change * along)
        gain = change * (before + get(products, size, j))
        put(products, size, size, get(products, size, size) - gain)
    return changed
