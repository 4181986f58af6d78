"""Levenberg-Marquardt with variable projection, for many curves, one in each lane.

A step costs one pass over the samples: the products of the columns give the best heights at the
trial, its loss, and Kaufman's normal equations there. A lane that is done takes the next curve.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.jit import kernel, merged
from ogive.kernels.lanes import WIDTH, Array, clamp, load, spread, store
from ogive.kernels.many.bundle import (
    CHANGE,
    HELD,
    LOWER,
    OWN,
    POINT,
    RANGE,
    SPARE,
    TRIAL,
    UPPER,
    Bundle,
    Layout,
    enter,
    fill_columns,
)
from ogive.kernels.many.curves import HIDDEN, LEAST, MOST, POINTS, SCALE, Curves
from ogive.kernels.many.lanes import get, if_less, magnitude, put, root
from ogive.kernels.many.projection import (
    PRODUCTS,
    REDUCED,
    is_blocked,
    multiply_columns,
    project,
    solve,
)
from ogive.kernels.rules import CONVERGED, EXACT, RUNNING, is_negligible, next_damping

# Columns of an outcome. Sums of squares are in scales of y, and include that among repeats.
SQUARES, LOSS, CODE = range(3)

_JOB, _STEPS, _DAMPING, _RIDGE, _LOSS, _SQUARES, _NEW_LOSS, _PROMISED = range(OWN, OWN + 8)
_HIDDEN, _EXACT, _LAST_RIDGE = range(OWN + 8, OWN + 11)
_KEPT = 2  # The matrix that holds the normal equations at the point.
_LONGEST_STEP = 3.0


class Effort(NamedTuple):
    """How hard to try."""

    steps: int
    tolerance: float  # On the relative gain of a step.
    height_limit: float  # In scales of y. The ridge on the heights is the residual over this.


@kernel
def descend(
    curves: Curves,
    layout: Layout,
    bundle: Bundle,
    effort: Effort,
    rows: NDArray[np.intp],
    points: Array,
    outcomes: Array,
) -> None:
    """Improve each point in place, as a fit of the curve that `rows` names for it."""
    state, begun, done = bundle.state, 0, 0
    store(state, (_JOB, 0), spread(-1.0))
    size = layout.terms + 3 * layout.units
    while done < len(rows):
        for lane in range(WIDTH):
            if state[_JOB, lane] < 0 and begun < len(rows):
                enter(curves, layout, bundle, lane, rows[begun], points[begun])
                facts = curves.facts[rows[begun]]
                rounding = 2e-16 * max(max(-facts[LEAST], facts[MOST]) / facts[SCALE], 4.0)
                state[_JOB, lane], state[_STEPS, lane] = begun, 0.0
                state[_LOSS, lane], state[_SQUARES, lane] = np.inf, np.inf
                state[_RIDGE, lane] = 1e-2 * facts[POINTS] / effort.height_limit**2
                state[_HIDDEN, lane] = facts[HIDDEN]
                state[_EXACT, lane] = facts[POINTS] * rounding * rounding
                begun += 1
        fill_columns(layout, bundle)
        multiply_columns(bundle, size)
        store(state, (_NEW_LOSS, 0), project(layout, bundle, load(state, (_RIDGE, 0))))
        for lane in range(WIDTH):
            loss, new_loss = state[_LOSS, lane], state[_NEW_LOSS, lane]
            damping = next_damping(
                state[_DAMPING, lane], loss, new_loss, state[_PROMISED, lane], True
            )
            state[_DAMPING, lane] = damping if state[_STEPS, lane] else 0.3 * np.sqrt(new_loss)
        _keep_better(layout, bundle, effort.height_limit)
        _step(layout, bundle)
        for lane in range(WIDTH):
            job, steps = int(state[_JOB, lane]), state[_STEPS, lane]
            loss, code = state[_LOSS, lane] + state[_HIDDEN, lane], RUNNING
            state[_STEPS, lane] = steps + 1
            if loss <= state[_EXACT, lane]:
                code = EXACT
            elif state[_RIDGE, lane] >= 0.5 * state[_LAST_RIDGE, lane] and steps > 0:
                gain = state[_PROMISED, lane]
                code = CONVERGED if is_negligible(gain, loss, effort.tolerance, steps) else RUNNING
            if job >= 0 and (code != RUNNING or steps >= effort.steps):
                for j in range(size):
                    points[job, j] = bundle.vectors[POINT, j, lane] if loss < np.inf else np.nan
                outcomes[job, SQUARES] = state[_SQUARES, lane] + state[_HIDDEN, lane]
                outcomes[job, LOSS], outcomes[job, CODE] = loss, code
                state[_JOB, lane] = -1.0
                done += 1


@merged
def _keep_better(layout: Layout, bundle: Bundle, height_limit: float) -> None:
    """Where the trial lowers the loss, keep it and its normal equations, and renew the ridge."""
    _, _, matrices, vectors, state = bundle
    reduced, kept = matrices[REDUCED], matrices[_KEPT]
    count, size = layout.terms + layout.units, layout.terms + 3 * layout.units
    loss, new_loss = load(state, (_LOSS, 0)), load(state, (_NEW_LOSS, 0))
    heights = spread(0.0)
    for j in range(layout.terms, count):
        height = get(vectors, TRIAL, j)
        heights += (height / load(state, (RANGE, 0))) * (height / load(state, (RANGE, 0)))
        put(vectors, SPARE, j + layout.units, height)
        put(vectors, SPARE, j + 2 * layout.units, height)
    put(vectors, SPARE, size, spread(1.0))
    for j in range(size):
        better = if_less(new_loss, loss, get(vectors, TRIAL, j), get(vectors, POINT, j))
        put(vectors, POINT, j, better)
    for j in range(count, size + 1):
        for k in range(count, j + 1):
            product = get(reduced, j, k) * get(vectors, SPARE, j) * get(vectors, SPARE, k)
            put(kept, j, k, if_less(new_loss, loss, product, get(kept, j, k)))
    ridge = load(state, (_RIDGE, 0))
    squares = clamp(new_loss - ridge * heights, 1e-14 * new_loss, np.inf)
    squares = if_less(new_loss, loss, squares, load(state, (_SQUARES, 0)))
    new_ridge = (squares + load(state, (_HIDDEN, 0))) * (1.0 / height_limit**2)
    store(state, (_SQUARES, 0), squares)
    store(state, (_LAST_RIDGE, 0), ridge)
    store(state, (_RIDGE, 0), new_ridge)
    store(state, (_LOSS, 0), if_less(new_loss, loss, squares + new_ridge * heights, loss))


@merged
def _step(layout: Layout, bundle: Bundle) -> None:
    """Make the next trial by a damped step from the point, and note the gain that it promises."""
    terms, units, _, anchored, _ = layout
    _, _, matrices, vectors, state = bundle
    damped, kept = matrices[PRODUCTS], matrices[_KEPT]
    count, size, damping = terms + units, terms + 3 * units, load(state, (_DAMPING, 0))
    for j in range(count, size + 1):
        for k in range(count, j + 1):
            put(damped, j, k, get(kept, j, k))
    for j in range(count, size):
        # Between Levenberg's equal damping and Marquardt's scaled one.
        extra = damping * damping * root(root(magnitude(get(kept, j, j)) + 1e-40))
        put(vectors, SPARE, j, extra)
        put(damped, j, j, get(kept, j, j) + extra)
        if j < count + units:
            sense = get(vectors, POINT, j)
        else:
            is_bias = anchored[j - count - units]
            sense = spread(1.0) if is_bias else 0.0 - get(vectors, POINT, j - units)
        put(vectors, HELD, j, is_blocked(vectors, POINT, j, sense * get(kept, size, j)))
    solve(damped, matrices[REDUCED], vectors, count, size, size)
    promised = spread(0.0)
    for j in range(count):
        put(vectors, TRIAL, j, get(vectors, POINT, j))
    for j in range(count, size):
        step, value = get(vectors, CHANGE, j), get(vectors, POINT, j)
        promised += step * (get(kept, size, j) + get(vectors, SPARE, j) * step)
        step = clamp(step, -_LONGEST_STEP, _LONGEST_STEP)
        if j < count + units:
            value *= step + root(1.0 + step * step)  # Like exp(step), but tamer.
        elif anchored[j - count - units]:
            value += step
        else:
            value -= step / get(vectors, TRIAL, j - units)
        put(vectors, TRIAL, j, clamp(value, get(vectors, LOWER, j), get(vectors, UPPER, j)))
    store(state, (_PROMISED, 0), promised)
