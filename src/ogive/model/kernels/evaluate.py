"""A network's values, with no matrix of points × units."""

import numpy as np

from ogive.compiled.arrays import WIDTH, Array, aligned_zeros, padded
from ogive.compiled.jit import inline, kernel
from ogive.compiled.lanes import Lanes, clamp, lane, load, spread, store, total
from ogive.compiled.sigmoid import sigmoid

_LARGEST = float(np.finfo(float).max)
_HEIGHT, _BIAS, _WEIGHT = range(3)


def pack(weight: Array, bias: Array, height: Array) -> Array:
    """Lay the units out for the kernels: rows of heights, biases and each input's weights."""
    weights = weight.T if weight.ndim > 1 else weight[None]
    # Only with several inputs are units read as vectors, whose alignment then counts.
    shape = _WEIGHT + len(weights), padded(len(bias))
    table = aligned_zeros(*shape) if weight.ndim > 1 else np.zeros(shape)
    table[_HEIGHT, : len(bias)] = height
    table[_BIAS, : len(bias)] = bias
    table[_WEIGHT:, : len(bias)] = weights
    return table


@kernel
def evaluate(table: Array, units: int, offset: float, x: Array, out: Array) -> None:
    """out = offset + Σ height·σ(weight·x + bias), for one input. Lanes run across points."""
    whole = len(x) - len(x) % WIDTH
    for start in range(0, whole, WIDTH):
        store(out, start, _value(table, units, offset, load(x, start)))
    for point in range(whole, len(x)):
        out[point] = lane(_value(table, units, offset, spread(x[point])), 0)


@kernel
def evaluate_each(units: Array, offset: Array, x: Array, out: Array) -> None:
    """The same for many networks, with a row of x each. `units` holds a table for each."""
    for row in range(len(out)):
        table, own_x, own_out, count = units[row], x[row], out[row], units.shape[2]
        for start in range(0, len(own_x) if len(own_x) >= WIDTH else 0, WIDTH):
            start = min(start, len(own_x) - WIDTH)  # The last vector overlaps the one before.
            store(own_out, start, _value(table, count, offset[row], load(own_x, start)))
        for point in range(len(own_x) if len(own_x) < WIDTH else 0):
            own_out[point] = lane(_value(table, count, offset[row], spread(own_x[point])), 0)


@inline
def _value(table: Array, units: int, offset: float, x: Lanes) -> Lanes:
    x = _finite(x)
    value = offset + 0.0 * x  # NaN passes through a network with no units, too.
    for unit in range(units):
        value += table[_HEIGHT, unit] * sigmoid(table[_WEIGHT, unit] * x + table[_BIAS, unit])
    return value


@kernel
def evaluate_rows(table: Array, offset: float, x: Array, out: Array) -> None:
    """The same for several inputs, a point in each row of x. Lanes run across units."""
    for row in range(len(x)):
        value = spread(0.0)
        for unit in range(0, table.shape[1], WIDTH):
            z = load(table, (_BIAS, unit))
            for column in range(x.shape[1]):
                z += load(table, (_WEIGHT + column, unit)) * _finite(spread(x[row, column]))
            value += load(table, (_HEIGHT, unit)) * sigmoid(z)
        out[row] = offset + total(value)


@inline
def _finite(x: Lanes) -> Lanes:
    """Infinity times a zero weight would be NaN."""
    return clamp(x, -_LARGEST, _LARGEST)
