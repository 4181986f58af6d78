"""Variable projection: given weights and positions, solve for offset, slope and heights."""

import math
from typing import NamedTuple

import numpy as np

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import inline, merged, subroutine
from ogive.compiled.lanes import load, spread, store, total
from ogive.compiled.sigmoid import unit_value
from ogive.solvers.curves import ROOT_WEIGHT, U, Y
from ogive.solvers.layout import LOWER, UPPER, Layout
from ogive.solvers.single.kernels.qr import System, back_substitute, factor

_HELD, _SOLUTION, PENALTY = range(3)
_LEAST_SQUARE = 1e-11  # A smaller unit could grow so tall that its tail beyond FAR_TAIL counts.


class Model(NamedTuple):
    """The samples, the limits on a point, and room for its linear problem."""

    layout: Layout
    samples: Array  # Rows U (in t), Y and ROOT_WEIGHT; padding has no weight.
    box: Array  # Rows LOWER and UPPER, laid out as a point. Equal limits fix a value.
    anchor: Array  # The t at which each position is an argument z, or NaN for a midpoint.
    basis: Array  # A row for each linear parameter: 1, then t if there is a slope, then each σ.
    linear: Array  # Three rows of scratch, as long as the basis is high.
    weighs_terms: bool  # The ridge acts on each height times the RMS of its weighted σ.


@subroutine
def project(model: Model, system: System, point: Array, ridge: float) -> float:
    """Set the point's linear part to its best within the box, and return the loss there.

    The loss is Σ(weighted residual)² + ridge²·Σ height². Values at a limit are held there, and
    released one at a time: the active-set method of Lawson and Hanson.
    """
    layout, samples, box, anchor, basis, linear, _ = model
    count = layout.first_weight
    for k in range(layout.units):
        weight, position = point[layout.first_weight + k], point[layout.first_position + k]
        bias = -weight * position if np.isnan(anchor[k]) else position - weight * anchor[k]
        for i in range(0, samples.shape[1], WIDTH):
            store(basis, (layout.terms + k, i), unit_value(weight * load(samples, (U, i)) + bias))
    for j in range(count):
        point[j] = min(max(point[j], box[LOWER, j]), box[UPPER, j])
        linear[_HELD, j] = point[j] == box[LOWER, j] or point[j] == box[UPPER, j]
        size = (
            math.sqrt(weighted_square(model, j) / samples.shape[1]) if model.weighs_terms else 1.0
        )
        system.ridge[j] = linear[PENALTY, j] = ridge * size if j >= layout.terms else 0.0
    loss, releases = 0.0, 0
    while True:
        loss = _solve_free(model, system, point)
        if _move_within_box(model, point):
            # Rounding could make one value come and go for ever.
            if releases > 2 * count or not _release(model, system, point):
                return loss
            releases += 1


@subroutine
def weighted_square(model: Model, j: int) -> float:
    """Of row j of the basis."""
    squares = spread(_LEAST_SQUARE)
    for i in range(0, model.samples.shape[1], WIDTH):
        column = load(model.basis, (j, i)) * load(model.samples, (ROOT_WEIGHT, i))
        squares += column * column
    square: float = total(squares)
    return square


@inline
def is_held(model: Model, j: int) -> bool:
    """Whether the last projection left linear parameter j at a limit."""
    return bool(model.linear[_HELD, j])


@merged
def _solve_free(model: Model, system: System, point: Array) -> float:
    """Least squares for the values that are not held."""
    _, samples, _, _, basis, linear, _ = model
    columns, count, loss = system.columns, len(basis), 0.0
    for i in range(0, samples.shape[1], WIDTH):
        store(columns, (count, i), load(samples, (Y, i)) * load(samples, (ROOT_WEIGHT, i)))
    for j in range(count):
        value, held = point[j], is_held(model, j)
        loss += (system.ridge[j] * value) * (system.ridge[j] * value) if held else 0.0
        for i in range(0, samples.shape[1], WIDTH):
            column = load(basis, (j, i)) * load(samples, (ROOT_WEIGHT, i))
            if held:
                store(columns, (count, i), load(columns, (count, i)) - value * column)
                column = spread(0.0)
            store(columns, (j, i), column)
    system.ridge[count] = 0.0
    factor(system, 0, count + 1)
    back_substitute(system.triangle, count, count, linear[_SOLUTION])
    unexplained: float = system.triangle[count, count]
    return loss + unexplained * unexplained


@merged
def _move_within_box(model: Model, point: Array) -> bool:
    """Go toward the solution. Arrive, or else hold the first value that meets a limit."""
    _, _, box, _, basis, linear, _ = model
    share, blocked, limit = 1.0, -1, 0.0
    for j in range(len(basis)):
        target, value = linear[_SOLUTION, j], point[j]
        allowed = min(max(target, box[LOWER, j]), box[UPPER, j])
        if not is_held(model, j) and abs(allowed - value) < share * abs(target - value):
            share, blocked, limit = (allowed - value) / (target - value), j, allowed
    for j in range(len(basis)):
        if not is_held(model, j):
            target = linear[_SOLUTION, j]
            point[j] = target + (1.0 - share) * (point[j] - target)
    if blocked >= 0:
        point[blocked], linear[_HELD, blocked] = limit, 1.0
    return blocked < 0


@merged
def _release(model: Model, system: System, point: Array) -> bool:
    """Free the held value along which the loss falls most steeply into the box, if there is one."""
    _, samples, box, _, basis, linear, _ = model
    columns, count = system.columns, len(basis)
    steepest, chosen, have_residual = 0.0, -1, False
    for j in range(count):
        if not is_held(model, j) or box[LOWER, j] == box[UPPER, j]:
            continue
        if not have_residual:
            write_residual(model, point, columns, count)
            have_residual = True
        products = spread(0.0)
        for i in range(0, samples.shape[1], WIDTH):
            column = load(basis, (j, i)) * load(samples, (ROOT_WEIGHT, i))
            products += column * load(columns, (count, i))
        descent = total(products) - system.ridge[j] * system.ridge[j] * point[j]
        inward = descent if point[j] == box[LOWER, j] else -descent
        if inward > steepest:
            steepest, chosen = inward, j
    if chosen >= 0:
        linear[_HELD, chosen] = 0.0
    return chosen >= 0


@subroutine
def write_residual(model: Model, point: Array, columns: Array, j: int) -> None:
    """Put the weighted y − f of the point last projected into column j."""
    _, samples, _, _, basis, _, _ = model
    for i in range(0, samples.shape[1], WIDTH):
        residual = load(samples, (Y, i))
        for k in range(len(basis)):
            residual -= point[k] * load(basis, (k, i))
        store(columns, (j, i), residual * load(samples, (ROOT_WEIGHT, i)))
