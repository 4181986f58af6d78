"""Levenberg-Marquardt with variable projection, for many curves, one in each lane.

A step costs one pass over the samples: the products of the columns give the best heights at the
trial, its loss, and Kaufman's normal equations there. A lane that is done takes the next curve.
"""

from typing import NamedTuple

import numpy as np

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import inline, kernel, merged
from ogive.compiled.lanes import (
    clamp,
    get,
    if_less,
    load,
    magnitude,
    put,
    root,
    spread,
    store,
)
from ogive.solvers.candidates import CODE, LOSS, SQUARES, Candidates
from ogive.solvers.curves import Curves
from ogive.solvers.many.kernels.bundle import (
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
    Model,
    enter,
    fill_columns,
)
from ogive.solvers.many.kernels.projection import (
    KEPT,
    PRODUCTS,
    REDUCED,
    is_blocked,
    multiply_columns,
    project,
    solve,
)
from ogive.solvers.rules import is_negligible, next_damping
from ogive.solvers.status import CONVERGED, EXACT, RUNNING

_JOB, _STEPS, _DAMPING, _RIDGE, _LOSS, _SQUARES, _NEW_LOSS, _PROMISED = range(OWN, OWN + 8)
_PURE_ERROR, _EXACT, _LAST_RIDGE, _PRIOR, _STRETCH = range(OWN + 8, OWN + 13)
_FIRST_ERROR = 0.1  # In scales of y. It sets the ridge until there is a fit.
_FIRST_DAMPING = 0.3  # Times the length of the residual. The starts are good ones.
_LONGEST_STEP = 3.0  # In log(weight) or in z. There are no corrections to rescue a longer one.
_NEAR, _MOST_STRETCH = 0.1, 1.5  # A step that gains less than this share of the loss is near.
_STEADY_RIDGE = 0.5  # While the ridge still falls below this share in a step, the run goes on.


class Effort(NamedTuple):
    """How hard to try."""

    steps: int
    tolerance: float  # On the relative gain of a step.
    height: float  # In scales of y. The ridge on the heights is the RMS error over this.


@kernel
def descend(curves: Curves, model: Model, bundle: Bundle, effort: Effort, fits: Candidates) -> None:
    """Improve each point in place."""
    (_, rows, points, outcomes), state, begun, done = fits, bundle.state, 0, 0
    store(state, (_JOB, 0), spread(-1.0))
    size = model.layout.size
    while done < len(rows):
        for lane in range(WIDTH):
            if state[_JOB, lane] < 0 and begun < len(rows):
                enter(curves, model, bundle, lane, rows[begun], points[begun])
                stats = curves.stats[rows[begun]]
                state[_JOB, lane], state[_STEPS, lane] = begun, 0.0
                state[_LOSS, lane], state[_SQUARES, lane] = np.inf, np.inf
                state[_RIDGE, lane] = (_FIRST_ERROR / effort.height) ** 2
                state[_PRIOR, lane] = 1 / (stats["samples"] * effort.height**2)
                state[_PURE_ERROR, lane] = stats["pure_error"]
                state[_EXACT, lane] = stats["samples"] * stats["rounding"] ** 2
                begun += 1
        fill_columns(model, bundle)
        multiply_columns(bundle, size)
        store(state, (_NEW_LOSS, 0), project(model, bundle, load(state, (_RIDGE, 0))))
        for lane in range(WIDTH):
            loss, new_loss = state[_LOSS, lane], state[_NEW_LOSS, lane]
            damping, promised = state[_DAMPING, lane], state[_PROMISED, lane]
            state[_DAMPING, lane] = next_damping(damping, loss, new_loss, promised, True)
        first, later = (
            _FIRST_DAMPING * root(load(state, (_NEW_LOSS, 0))),
            load(state, (_DAMPING, 0)),
        )
        store(state, (_DAMPING, 0), if_less(0.0, load(state, (_STEPS, 0)), later, first))
        _renew_stretch(state)
        _keep_better(model, bundle)
        _step(model, bundle)
        for lane in range(WIDTH):
            job, steps = int(state[_JOB, lane]), state[_STEPS, lane]
            loss, code = state[_LOSS, lane] + state[_PURE_ERROR, lane], RUNNING
            state[_STEPS, lane] = steps + 1
            if loss <= state[_EXACT, lane]:
                code = EXACT
            elif state[_RIDGE, lane] >= _STEADY_RIDGE * state[_LAST_RIDGE, lane] and steps > 0:
                gain = state[_PROMISED, lane]
                code = CONVERGED if is_negligible(gain, loss, effort.tolerance, steps) else RUNNING
            if job >= 0 and (code != RUNNING or steps >= effort.steps):
                for j in range(size):
                    points[job, j] = bundle.vectors[POINT, j, lane] if loss < np.inf else np.nan
                outcomes[job, SQUARES] = state[_SQUARES, lane] + state[_PURE_ERROR, lane]
                outcomes[job, LOSS], outcomes[job, CODE] = loss, code
                state[_JOB, lane] = -1.0
                done += 1


@inline
def _renew_stretch(state: Array) -> None:
    """Near a minimum, noise bends the loss, and plain steps fall short or overshoot alike.

    The last gain shows by how much, and the next step is stretched to match (Barzilai, Borwein).
    """
    loss, last = load(state, (_LOSS, 0)), load(state, (_STRETCH, 0))
    gain = loss - load(state, (_NEW_LOSS, 0))
    stretch = last * last / (2.0 * last - gain / load(state, (_PROMISED, 0)))
    share = if_less(0.0, gain, gain, np.inf) / loss
    stretch = if_less(0.0, stretch, clamp(stretch, 1 / _MOST_STRETCH, _MOST_STRETCH), 1.0)
    store(state, (_STRETCH, 0), if_less(share, _NEAR, stretch, 1.0))


@merged
def _keep_better(model: Model, bundle: Bundle) -> None:
    """Where the trial lowers the loss, keep it and its normal equations, and renew the ridge."""
    _, _, matrices, vectors, state = bundle
    reduced, kept = matrices[REDUCED], matrices[KEPT]
    count, size = model.layout.first_weight, model.layout.size
    loss, new_loss = load(state, (_LOSS, 0)), load(state, (_NEW_LOSS, 0))
    heights = spread(0.0)
    for j in range(model.layout.terms, count):
        height = get(vectors, TRIAL, j)
        heights += (height / load(state, (RANGE, 0))) * (height / load(state, (RANGE, 0)))
        put(vectors, SPARE, j + model.layout.units, height)
        put(vectors, SPARE, j + 2 * model.layout.units, height)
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
    new_ridge = (squares + load(state, (_PURE_ERROR, 0))) * load(state, (_PRIOR, 0))
    store(state, (_SQUARES, 0), squares)
    store(state, (_LAST_RIDGE, 0), ridge)
    store(state, (_RIDGE, 0), new_ridge)
    store(state, (_LOSS, 0), if_less(new_loss, loss, squares + new_ridge * heights, loss))


@merged
def _step(model: Model, bundle: Bundle) -> None:
    """Make the next trial by a damped step from the point, and note the gain that it promises."""
    (_, units, count, first_position, size), _, anchored, _ = model
    _, _, matrices, vectors, state = bundle
    damped, kept = matrices[PRODUCTS], matrices[KEPT]
    damping = load(state, (_DAMPING, 0))
    for j in range(count, size + 1):
        for k in range(count, j + 1):
            put(damped, j, k, get(kept, j, k))
    for j in range(count, size):
        # Between Levenberg's equal damping and Marquardt's scaled one.
        extra = damping * damping * root(root(magnitude(get(kept, j, j)) + 1e-40))
        put(vectors, SPARE, j, extra)
        put(damped, j, j, get(kept, j, j) + extra)
        if j < first_position:
            sense = get(vectors, POINT, j)
        else:
            is_bias = anchored[j - first_position]
            sense = spread(1.0) if is_bias else 0.0 - get(vectors, POINT, j - units)
        put(vectors, HELD, j, is_blocked(vectors, POINT, j, sense * get(kept, size, j)))
    solve(damped, matrices[REDUCED], vectors, count, size, size)
    promised = spread(0.0)
    for j in range(count):
        put(vectors, TRIAL, j, get(vectors, POINT, j))
    for j in range(count, size):
        step, value = get(vectors, CHANGE, j), get(vectors, POINT, j)
        promised += step * (get(kept, size, j) + get(vectors, SPARE, j) * step)
        step = clamp(step * load(state, (_STRETCH, 0)), -_LONGEST_STEP, _LONGEST_STEP)
        if j < first_position:
            value *= step + root(1.0 + step * step)  # Like exp(step), but tamer.
        elif anchored[j - first_position]:
            value += step
        else:
            value -= step / get(vectors, TRIAL, j - units)
        put(vectors, TRIAL, j, clamp(value, get(vectors, LOWER, j), get(vectors, UPPER, j)))
    store(state, (_PROMISED, 0), promised)
