"""Residuals and their derivatives for several inputs. Lanes run across points.

`x` has a row of ones, then a row for each input. A point lists each unit's bias, weights and
height, and then the baseline: an offset and perhaps slopes, one for each of the first rows of x.
A unit adds height·(σ − ½), which leaves the level to the offset alone.
"""

from ogive.kernels.jit import inline, kernel
from ogive.kernels.lanes import WIDTH, Array, Lanes, load, spread, store, total
from ogive.kernels.sigmoid import sigmoid, sigmoid_slope


@kernel
def write_residual(
    point: Array, units: int, x: Array, y: Array, root_weight: Array, out: Array
) -> float:
    """out = root_weight·(y − f(x)). Returns its sum of squares."""
    size, squares = len(x) + 1, spread(0.0)
    for at in range(0, len(y), WIDTH):
        residual = load(y, at)
        for first in range(0, units * size, size):
            residual -= point[first + len(x)] * (_step(point, first, x, at) - 0.5)
        for term in range(len(point) - units * size):
            residual -= point[units * size + term] * load(x, (term, at))
        residual *= load(root_weight, at)
        store(out, at, residual)
        squares += residual * residual
    result: float = total(squares)
    return result


@kernel
def add_pull(
    point: Array, units: int, x: Array, root_weight: Array, residual: Array, sums: Array
) -> None:
    """Add Jᵀ·residual, lane by lane, to a row of `sums` for each parameter."""
    size = len(x) + 1
    for at in range(0, len(residual), WIDTH):
        force = load(residual, at) * load(root_weight, at)
        for first in range(0, units * size, size):
            step = _step(point, first, x, at)
            by_bias = sigmoid_slope(step) * (point[first + len(x)] * force)
            for row in range(len(x)):
                _add(sums, first + row, by_bias * load(x, (row, at)))
            _add(sums, first + len(x), (step - 0.5) * force)
        for term in range(len(point) - units * size):
            _add(sums, units * size + term, force * load(x, (term, at)))


@kernel
def write_jacobian(
    point: Array, units: int, x: Array, root_weight: Array, start: int, out: Array
) -> None:
    """Fill `out` with Jᵀ, weighted, for the points from `start` on."""
    size = len(x) + 1
    for first in range(0, units * size, size):
        for at in range(0, out.shape[1], WIDTH):
            step, weight = _step(point, first, x, start + at), load(root_weight, start + at)
            by_bias = sigmoid_slope(step) * (point[first + len(x)] * weight)
            for row in range(len(x)):
                store(out, (first + row, at), by_bias * load(x, (row, start + at)))
            store(out, (first + len(x), at), (step - 0.5) * weight)
    for term in range(len(point) - units * size):
        for at in range(0, out.shape[1], WIDTH):
            by_term = load(x, (term, start + at)) * load(root_weight, start + at)
            store(out, (units * size + term, at), by_term)


@inline
def _step(point: Array, first: int, x: Array, at: int) -> Lanes:
    z = spread(point[first])
    for row in range(1, len(x)):
        z += point[first + row] * load(x, (row, at))
    return sigmoid(z)


@inline
def _add(sums: Array, row: int, values: Lanes) -> None:
    store(sums, (row, 0), load(sums, (row, 0)) + values)
