"""Gradient descent and Adam on C = ½·Σ share·(f(x) − y)², by back-propagation."""

import math
from typing import NamedTuple

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import inline, kernel, subroutine
from ogive.compiled.lanes import load, spread, store, total
from ogive.compiled.sigmoid import sigmoid, sigmoid_slope
from ogive.solvers.layout import Layout
from ogive.solvers.status import DIVERGED, RUNNING

BLOCK = 256
"""Samples taken at once, so that their units' values stay in the cache."""

X, Y, SHARE = range(3)
_OFFSET, _SLOPE = range(2)
POINT, GRADIENT, IS_FREE, BEFORE, LONGEST_STEP, MEAN, MEAN_SQUARE, ROWS = range(8)

# Kingma and Ba's values (2015).
_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8
_LARGEST_PARAMETER = 1e150  # Its square must not overflow.


class Training(NamedTuple):
    """The arrays of one run."""

    layout: Layout  # With an offset and a slope.
    samples: Array  # Rows X, Y and SHARE, padded to whole vectors with a share of 0.
    pivot: Array  # z = weight·(x − pivot) + bias. It is 0 unless the midpoint is fixed.
    state: Array  # Rows POINT to MEAN_SQUARE, with a column for each parameter.
    values: Array  # For one block: a row of σ(z) for each unit, and one of share·residual.


@kernel
def backpropagate(training: Training) -> float:
    """The loss at the point. Its gradient goes into the state."""
    state, length = training.state, training.samples.shape[1]
    for j in range(state.shape[1]):
        state[GRADIENT, j] = 0.0
    loss = 0.0
    for start in range(0, length, BLOCK):
        count = min(BLOCK, length - start)
        loss += _forward(training, start, count)
        _backward(training, start, count)
    return loss


@inline
def _forward(training: Training, start: int, count: int) -> float:
    """Store s and r for a block, add the baseline's gradient, and return the block's loss."""
    (first_height, units, first_weight, first_bias, _), samples, pivot, state, values = training
    squares, by_offset, by_slope = spread(0.0), spread(0.0), spread(0.0)
    for i in range(0, count, WIDTH):
        x = load(samples, (X, start + i))
        f = state[POINT, _OFFSET] + state[POINT, _SLOPE] * x
        for k in range(units):
            weight, bias = state[POINT, first_weight + k], state[POINT, first_bias + k]
            s = sigmoid(weight * (x - pivot[k]) + bias)
            store(values, (k, i), s)
            f += state[POINT, first_height + k] * s
        error = f - load(samples, (Y, start + i))
        r = error * load(samples, (SHARE, start + i))
        store(values, (units, i), r)
        squares += r * error
        by_offset += r
        by_slope += r * x
    state[GRADIENT, _OFFSET] += total(by_offset)
    state[GRADIENT, _SLOPE] += total(by_slope)
    return float(total(squares)) / 2


@inline
def _backward(training: Training, start: int, count: int) -> None:
    """∂C/∂v = mean(r·s), ∂C/∂b = v·mean(r·s(1 − s)) and ∂C/∂w = v·mean(r·s(1 − s)·x)."""
    (first_height, units, first_weight, first_bias, _), samples, pivot, state, values = training
    for k in range(units):
        by_weight, by_bias, by_height = spread(0.0), spread(0.0), spread(0.0)
        for i in range(0, count, WIDTH):
            r, s = load(values, (units, i)), load(values, (k, i))
            by_z = r * sigmoid_slope(s)
            by_height += r * s
            by_bias += by_z
            by_weight += by_z * (load(samples, (X, start + i)) - pivot[k])
        height = state[POINT, first_height + k]
        state[GRADIENT, first_weight + k] += height * total(by_weight)
        state[GRADIENT, first_bias + k] += height * total(by_bias)
        state[GRADIENT, first_height + k] += total(by_height)


@kernel
def descend(
    training: Training, rate: float, is_adam: bool, done: int, ceiling: float, losses: Array
) -> tuple[int, int]:
    """Take a step for each entry of `losses`, after `done` others. Returns the count and a code.

    A loss above `ceiling` ends the run. A step that overflows is taken back.
    """
    state = training.state
    for step in range(len(losses)):
        if is_adam:
            _rescale_gradient(state, done + step + 1)
        size = 0.0
        for j in range(state.shape[1]):
            state[BEFORE, j] = state[POINT, j]
            if state[IS_FREE, j]:
                move = rate * state[GRADIENT, j]
                state[POINT, j] -= move
                state[LONGEST_STEP, j] = max(state[LONGEST_STEP, j], abs(move))
                size += abs(state[POINT, j])
        losses[step] = backpropagate(training)
        if not (size < _LARGEST_PARAMETER and math.isfinite(losses[step])):
            for j in range(state.shape[1]):
                state[POINT, j] = state[BEFORE, j]
            return step, DIVERGED
        if losses[step] > ceiling:
            return step + 1, DIVERGED
    return len(losses), RUNNING


@subroutine
def _rescale_gradient(state: Array, step: int) -> None:
    """Adam's direction: the gradient's running mean, over its running root mean square."""
    # Both means start at 0, so early on they hold only this much of their value.
    mean_part, square_part = 1 - _MEAN_DECAY ** float(step), 1 - _SQUARE_DECAY ** float(step)
    for j in range(state.shape[1]):
        gradient = state[GRADIENT, j]
        mean = _MEAN_DECAY * state[MEAN, j] + (1 - _MEAN_DECAY) * gradient
        square = _SQUARE_DECAY * state[MEAN_SQUARE, j] + (1 - _SQUARE_DECAY) * gradient**2
        state[MEAN, j], state[MEAN_SQUARE, j] = mean, square
        state[GRADIENT, j] = mean / (mean_part * (math.sqrt(square / square_part) + _EPSILON))
