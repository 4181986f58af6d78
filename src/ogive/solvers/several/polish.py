"""Turning the units of a wide layer, by Adam (Kingma and Ba 2015). Lanes run across units.

Down to errors of a few per cent this gains more in the same time than further units do.
"""

import math

import numpy as np

from ogive.compiled.arrays import WIDTH, Array, Rows
from ogive.compiled.jit import inline, kernel
from ogive.compiled.lanes import load, root, spread, store, total
from ogive.compiled.sigmoid import sigmoid_slope, unit_value
from ogive.model.kernels.evaluate import pack
from ogive.solvers.layout import Layout

_BATCH = 64
_WEIGHT_RATE, _HEIGHT_RATE = 0.15, 0.006  # At their peak. They then fall evenly to 0.
_WARM_UP = 50  # Steps.
_MOMENTUM, _MEMORY = 0.1, 0.01  # The shares of a new gradient in its running mean and mean square.
_GRADIENT, _MEAN, _SQUARE = range(3)


def polished(
    point: Array, x: Array, y: Array, weight: Array, steps: int, rng: np.random.Generator
) -> Array:
    """`x` has a row for each point, which is drawn the more often the greater its weight."""
    layout = Layout.of_point(point, 1, x.shape[1])
    weights, bias = point[layout.weights].reshape(layout.units, -1), point[layout.positions]
    table, offset = pack(weights, bias, point[layout.heights]), point[:1].copy()
    batches = rng.permutation(
        np.repeat(np.arange(len(y)), rng.multinomial(steps * _BATCH, weight / weight.sum()))
    )
    with_ones, state = np.column_stack([np.ones(len(y)), x]), np.zeros((3, *table.shape))
    _descend(table, offset, with_ones, y, batches.reshape(steps, _BATCH), state, table[0].copy())
    height, bias, *columns = table[:, : layout.units]
    return Layout.join(offset, height, np.transpose(columns).ravel(), bias)


@kernel
def _descend(
    table: Array, offset: Array, x: Array, y: Array, batches: Rows, state: Array, values: Array
) -> None:
    """`table` has a row of heights, and then one of weights for each column of x."""
    for step in range(len(batches)):
        bias = 0.0
        for row in batches[step]:
            residual = offset[0] + _forward(table, x, row, values) - y[row]
            _add_gradient(table, x, row, values, residual, state)
            bias += residual / _BATCH
        share = min((step + 1) / _WARM_UP, 1.0) * (1 - step / len(batches))
        offset[0] -= _MOMENTUM * share * bias
        for j in range(len(table)):
            rate = (
                share
                * (_WEIGHT_RATE if j else _HEIGHT_RATE)
                * math.sqrt(min(_MEMORY * (step + 1), 1.0))
            )
            for at in range(0, len(values), WIDTH):
                gradient, mean = load(state, (_GRADIENT, j, at)), load(state, (_MEAN, j, at))
                square = load(state, (_SQUARE, j, at))
                mean += _MOMENTUM * (gradient - mean)
                square += _MEMORY * (gradient * gradient - square)
                store(table, (j, at), load(table, (j, at)) - rate * mean / (root(square) + 1e-12))
                store(state, (_GRADIENT, j, at), spread(0.0))
                store(state, (_MEAN, j, at), mean)
                store(state, (_SQUARE, j, at), square)


@inline
def _forward(table: Array, x: Array, row: int, values: Array) -> float:
    fitted = spread(0.0)
    for at in range(0, len(values), WIDTH):
        z = spread(0.0)
        for j in range(x.shape[1]):
            z += load(table, (1 + j, at)) * x[row, j]
        store(values, at, unit_value(z))
        fitted += load(table, (0, at)) * (load(values, at) - 0.5)
    result: float = total(fitted)
    return result


@inline
def _add_gradient(
    table: Array, x: Array, row: int, values: Array, residual: float, state: Array
) -> None:
    for at in range(0, len(values), WIDTH):
        value = load(values, at)
        store(state, (_GRADIENT, 0, at), load(state, (_GRADIENT, 0, at)) + residual * (value - 0.5))
        by_bias = residual * load(table, (0, at)) * sigmoid_slope(value)
        for j in range(x.shape[1]):
            place = _GRADIENT, 1 + j, at
            store(state, place, load(state, place) + by_bias * x[row, j])
