"""Variable projection: given weights and positions, solve for offset, slope and heights.

A fit's numbers lie in one vector, `point`: a weight for each unit, a position for each unit, and
then the linear ones: offset, slope (if there is one) and heights. A position is the unit's
midpoint or, if its `anchor` is not NaN, the unit's argument z at t = anchor.
"""

from typing import NamedTuple

import numpy as np

from ogive.kernels.jit import inline, merged, subroutine
from ogive.kernels.lanes import WIDTH, Array, Lanes, clamp, load, spread, store, total
from ogive.kernels.sigmoid import sigmoid
from ogive.kernels.single.qr import FIRST, System, back_substitute, factor

T, Y, ROOT_WEIGHT = range(3)
LOWER, UPPER = range(2)
_HELD, _SOLUTION = range(2)


class Model(NamedTuple):
    """The samples, the limits on a point, and room for its linear problem."""

    samples: Array  # Rows T, Y and ROOT_WEIGHT; padding has no weight.
    box: Array  # Rows LOWER and UPPER, laid out as a point. Equal limits fix a value.
    anchor: Array
    basis: Array  # A row for each linear parameter: 1, then t if there is a slope, then each σ.
    linear: Array  # Two rows of scratch, as long as the basis is high.


@inline
def unit_values(weight: float, bias: float, t: Lanes) -> Lanes:
    # The limit keeps products of far tails from becoming subnormal, which is slow.
    return sigmoid(clamp(weight * t + bias, -60.0, 60.0))


@subroutine
def project(model: Model, system: System, point: Array, ridge: float) -> float:
    """Set the point's linear part to its best within the box, and return the loss there.

    The loss is Σ(weighted residual)² + ridge²·Σ height². Values at a limit are held there, and
    released one at a time: the active-set method of Lawson and Hanson.
    """
    samples, box, anchor, basis, linear = model
    units, count = len(anchor), len(basis)
    for k in range(units):
        weight, position = point[k], point[units + k]
        bias = -weight * position if np.isnan(anchor[k]) else position - weight * anchor[k]
        for i in range(0, samples.shape[1], WIDTH):
            values = unit_values(weight, bias, load(samples, (T, i)))
            store(basis, (count - units + k, i), values)
    for j in range(count):
        k = 2 * units + j
        point[k] = min(max(point[k], box[LOWER, k]), box[UPPER, k])
        linear[_HELD, j] = point[k] == box[LOWER, k] or point[k] == box[UPPER, k]
        system.ridge[j] = ridge if j >= count - units else 0.0
    loss, releases = 0.0, 0
    while True:
        loss = _solve_free(model, system, point)
        if _move_within_box(model, point):
            # Rounding could make one value come and go for ever.
            if releases > 2 * count or not _release(model, system, point):
                return loss
            releases += 1


@inline
def is_held(model: Model, j: int) -> bool:
    """Whether the last projection left linear parameter j at a limit."""
    return bool(model.linear[_HELD, j])


@merged
def _solve_free(model: Model, system: System, point: Array) -> float:
    """Least squares for the values that are not held."""
    samples, _, anchor, basis, linear = model
    columns, count, loss = system.columns, len(basis), 0.0
    for i in range(0, samples.shape[1], WIDTH):
        store(columns, (count, i), load(samples, (Y, i)) * load(samples, (ROOT_WEIGHT, i)))
    for j in range(count):
        value, held = point[2 * len(anchor) + j], is_held(model, j)
        loss += (system.ridge[j] * value) * (system.ridge[j] * value) if held else 0.0
        for i in range(0, samples.shape[1], WIDTH):
            column = load(basis, (j, i)) * load(samples, (ROOT_WEIGHT, i))
            if held:
                store(columns, (count, i), load(columns, (count, i)) - value * column)
                column = spread(0.0)
            store(columns, (j, i), column)
    system.ridge[count] = 0.0
    factor(system, FIRST, count + 1)
    back_substitute(system.triangle, count, count, linear[_SOLUTION])
    unexplained: float = system.triangle[count, count]
    return loss + unexplained * unexplained


@merged
def _move_within_box(model: Model, point: Array) -> bool:
    """Go toward the solution. Arrive, or else hold the first value that meets a limit."""
    _, box, anchor, basis, linear = model
    first, share, blocked, limit = 2 * len(anchor), 1.0, -1, 0.0
    for j in range(len(basis)):
        target, value = linear[_SOLUTION, j], point[first + j]
        allowed = min(max(target, box[LOWER, first + j]), box[UPPER, first + j])
        if not is_held(model, j) and abs(allowed - value) < share * abs(target - value):
            share, blocked, limit = (allowed - value) / (target - value), j, allowed
    for j in range(len(basis)):
        if not is_held(model, j):
            target = linear[_SOLUTION, j]
            point[first + j] = target + (1.0 - share) * (point[first + j] - target)
    if blocked >= 0:
        point[first + blocked], linear[_HELD, blocked] = limit, 1.0
    return blocked < 0


@merged
def _release(model: Model, system: System, point: Array) -> bool:
    """Free the held value that pulls hardest into the box, if any does."""
    samples, box, anchor, basis, linear = model
    columns, count = system.columns, len(basis)
    hardest, chosen, have_residual = 0.0, -1, False
    for j in range(count):
        k = 2 * len(anchor) + j
        if not is_held(model, j) or box[LOWER, k] == box[UPPER, k]:
            continue
        if not have_residual:
            write_residual(model, point, columns, count)
            have_residual = True
        products = spread(0.0)
        for i in range(0, samples.shape[1], WIDTH):
            column = load(basis, (j, i)) * load(samples, (ROOT_WEIGHT, i))
            products += column * load(columns, (count, i))
        pull = total(products) - system.ridge[j] * system.ridge[j] * point[k]
        pull = pull if point[k] == box[LOWER, k] else -pull
        if pull > hardest:
            hardest, chosen = pull, j
    if chosen >= 0:
        linear[_HELD, chosen] = 0.0
    return chosen >= 0


@subroutine
def write_residual(model: Model, point: Array, columns: Array, j: int) -> None:
    """Put the weighted y − f of the point last projected into column j."""
    samples, _, anchor, basis, _ = model
    for i in range(0, samples.shape[1], WIDTH):
        residual = load(samples, (Y, i))
        for k in range(len(basis)):
            residual -= point[2 * len(anchor) + k] * load(basis, (k, i))
        store(columns, (j, i), residual * load(samples, (ROOT_WEIGHT, i)))
