"""Residuals and their derivatives for several inputs. Lanes run across points.

`x` has a row of ones, then a row for each input. The baseline has an entry for each of its first
rows. A unit adds height·(σ − ½), which leaves the level to the offset alone.
"""

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import inline, kernel
from ogive.compiled.lanes import Lanes, load, spread, store, total
from ogive.compiled.sigmoid import sigmoid, sigmoid_slope
from ogive.solvers.layout import Layout


@kernel
def write_residual(
    layout: Layout, point: Array, x: Array, y: Array, root_weight: Array, out: Array
) -> float:
    """out = root_weight·(y − f(x)). Returns its sum of squares."""
    squares = spread(0.0)
    for at in range(0, len(y), WIDTH):
        residual = load(y, at)
        for k in range(layout.units):
            residual -= point[layout.terms + k] * (_step(layout, point, k, x, at) - 0.5)
        for term in range(layout.terms):
            residual -= point[term] * load(x, (term, at))
        residual *= load(root_weight, at)
        store(out, at, residual)
        squares += residual * residual
    result: float = total(squares)
    return result


@kernel
def add_descent(
    layout: Layout, point: Array, x: Array, root_weight: Array, residual: Array, sums: Array
) -> None:
    """Add Jᵀ·residual, lane by lane, to a row of `sums` for each parameter."""
    for at in range(0, len(residual), WIDTH):
        weighted = load(residual, at) * load(root_weight, at)
        for k in range(layout.units):
            step, first = _step(layout, point, k, x, at), layout.first_weight + k * (len(x) - 1)
            by_bias = sigmoid_slope(step) * (point[layout.terms + k] * weighted)
            for j in range(len(x) - 1):
                _add(sums, first + j, by_bias * load(x, (1 + j, at)))
            _add(sums, layout.first_position + k, by_bias)
            _add(sums, layout.terms + k, (step - 0.5) * weighted)
        for term in range(layout.terms):
            _add(sums, term, weighted * load(x, (term, at)))


@kernel
def write_jacobian(
    layout: Layout, point: Array, x: Array, root_weight: Array, start: int, out: Array
) -> None:
    """Fill `out` with Jᵀ, weighted, for the points from `start` on."""
    for k in range(layout.units):
        first = layout.first_weight + k * (len(x) - 1)
        for at in range(0, out.shape[1], WIDTH):
            step, weight = _step(layout, point, k, x, start + at), load(root_weight, start + at)
            by_bias = sigmoid_slope(step) * (point[layout.terms + k] * weight)
            for j in range(len(x) - 1):
                store(out, (first + j, at), by_bias * load(x, (1 + j, start + at)))
            store(out, (layout.first_position + k, at), by_bias)
            store(out, (layout.terms + k, at), (step - 0.5) * weight)
    for term in range(layout.terms):
        for at in range(0, out.shape[1], WIDTH):
            store(out, (term, at), load(x, (term, start + at)) * load(root_weight, start + at))


@kernel
def write_units(units: Array, x: Array, root_weight: Array, out: Array) -> None:
    """A row of weighted values for each unit, given as its bias and then its weights."""
    for k in range(len(units)):
        for at in range(0, x.shape[1], WIDTH):
            z = spread(0.0)
            for j in range(len(x)):
                z += units[k, j] * load(x, (j, at))
            store(out, (k, at), (sigmoid(z) - 0.5) * load(root_weight, at))


@inline
def _step(layout: Layout, point: Array, unit: int, x: Array, at: int) -> Lanes:
    z = spread(point[layout.first_position + unit])
    first = layout.first_weight + unit * (len(x) - 1)
    for j in range(len(x) - 1):
        z += point[first + j] * load(x, (1 + j, at))
    return sigmoid(z)


@inline
def _add(sums: Array, row: int, values: Lanes) -> None:
    store(sums, (row, 0), load(sums, (row, 0)) + values)
