"""The Jacobian at a projected point, and what a further unit would add to it.

A unit has two coordinates to step in: the logarithm of its weight, and a shift of its argument z.
Both are free of scale, and valleys are straighter in them than in weight and bias.
"""

import math

import numpy as np

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import inline, kernel, subroutine
from ogive.compiled.lanes import load, spread, store, total
from ogive.compiled.sigmoid import sigmoid_slope, unit_value
from ogive.solvers.curves import ROOT_WEIGHT, U
from ogive.solvers.layout import LOWER, UPPER
from ogive.solvers.single.kernels.projection import (
    PENALTY,
    Model,
    is_held,
    project,
    weighted_square,
    write_residual,
)
from ogive.solvers.single.kernels.qr import System, dot, factor, reflect, reflect_four

SPARE_COLUMNS = 5
"""Beyond the Jacobian's: the residual, and four units on trial."""


@subroutine
def linearise(model: Model, system: System, point: Array) -> None:
    """Extend the projection's factorisation by a column for each weight and position.

    R's block for these columns is then the R of Kaufman's Jacobian.
    """
    layout, samples, box, anchor, basis, _, _ = model
    terms, units, first_weight, first_position, residual = layout
    columns = system.columns
    write_residual(model, point, columns, residual)
    for k in range(units):
        weight, height = point[first_weight + k], point[terms + k]
        pivot = point[first_position + k] if np.isnan(anchor[k]) else anchor[k]
        for i in range(0, samples.shape[1], WIDTH):
            slope = height * sigmoid_slope(load(basis, (terms + k, i)))
            shift = slope * load(samples, (ROOT_WEIGHT, i))
            store(columns, (first_weight + k, i), shift * weight * (load(samples, (U, i)) - pivot))
            store(columns, (first_position + k, i), shift)
    for j in range(first_weight, residual):
        system.ridge[j] = 0.0
        if model.weighs_terms:
            _keep_size(model, columns, j, terms + (j - first_weight) % units)
        if box[LOWER, j] < point[j] < box[UPPER, j]:
            continue
        # A value at a limit stays there unless the descent leads into the box.
        is_midpoint = j >= first_position and np.isnan(anchor[j - first_position])
        sense = point[j] if j < first_position else -point[j - units] if is_midpoint else 1.0
        rise = sense * dot(columns, j, residual)
        if (point[j] <= box[LOWER, j] and rise <= 0) or (point[j] >= box[UPPER, j] and rise >= 0):
            for i in range(0, samples.shape[1], WIDTH):
                store(columns, (j, i), spread(0.0))
    factor(system, first_weight, residual)


@subroutine
def _keep_size(model: Model, columns: Array, j: int, k: int) -> None:
    """Take from column j what only scales row k of the basis, since the ridge would see that."""
    samples, basis, products = model.samples, model.basis, spread(0.0)
    for i in range(0, samples.shape[1], WIDTH):
        products += load(columns, (j, i)) * load(basis, (k, i)) * load(samples, (ROOT_WEIGHT, i))
    share = total(products) / weighted_square(model, k)
    for i in range(0, samples.shape[1], WIDTH):
        term = load(basis, (k, i)) * load(samples, (ROOT_WEIGHT, i))
        store(columns, (j, i), load(columns, (j, i)) - share * term)


@subroutine
def reflect_residual(model: Model, system: System, point: Array) -> None:
    """Express the residual of the point last projected in the basis of the factorisation."""
    size, count = len(point), len(model.basis)
    write_residual(model, point, system.columns, size)
    for j in range(size):
        is_free = j < count and not is_held(model, j)
        system.triangle[size, j] = -model.linear[PENALTY, j] * point[j] if is_free else 0.0
    reflect(system, size, 0, size)


@inline
def take_step(model: Model, point: Array, step: Array, moved: Array) -> None:
    """Set the weights and positions of `moved` to those of point + step, within the box."""
    layout, box = model.layout, model.box
    for k in range(layout.units):
        i, j, shift = layout.first_weight + k, layout.first_position + k, step[layout.units + k]
        moved[i] = min(max(point[i] * math.exp(step[k]), box[LOWER, i]), box[UPPER, i])
        shift = -shift / moved[i] if np.isnan(model.anchor[k]) else shift
        moved[j] = min(max(point[j] + shift, box[LOWER, j]), box[UPPER, j])


@kernel
def score_units(
    model: Model, system: System, point: Array, ridge: float, extra: Array, scores: Array
) -> None:
    """For each extra unit (a weight and a bias), the root of the loss that it would remove.

    Row 0 of `scores` lets only the linear parameters adapt, row 1 all. The sign is the height's.
    """
    samples = model.samples
    columns, triangle, _ = system
    size, count = len(point), len(model.basis)
    project(model, system, point, ridge)
    linearise(model, system, point)
    reflect_residual(model, system, point)
    for first in range(0, len(extra), 4):
        for slot in range(4):
            k, j = min(first + slot, len(extra) - 1), size + 1 + slot
            for i in range(0, samples.shape[1], WIDTH):
                values = unit_value(extra[k, 0] * load(samples, (U, i)) + extra[k, 1])
                store(columns, (j, i), values * load(samples, (ROOT_WEIGHT, i)))
            for i in range(size):
                triangle[j, i] = 0.0
        reflect_four(system, size + 1, size)
        for k in range(first, min(first + 4, len(extra))):
            j = size + 1 + k - first
            product, square = dot(columns, j, size), dot(columns, j, j) + ridge * ridge
            scores[1, k] = product / math.sqrt(square)
            for i in range(count, size):
                product += triangle[j, i] * triangle[size, i]
                square += triangle[j, i] * triangle[j, i]
            scores[0, k] = product / math.sqrt(square)
