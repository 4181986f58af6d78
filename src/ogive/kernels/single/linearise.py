"""The Jacobian at a projected point, and what a further unit would add to it.

A unit has two coordinates to step in: the logarithm of its weight, and a shift of its argument z.
Both are free of scale, and valleys are straighter in them than in weight and bias.
"""

import math

import numpy as np

from ogive.kernels.jit import inline, kernel, subroutine
from ogive.kernels.lanes import WIDTH, Array, load, spread, store
from ogive.kernels.sigmoid import sigmoid_slope
from ogive.kernels.single.projection import (
    LOWER,
    ROOT_WEIGHT,
    UPPER,
    Model,
    T,
    is_held,
    project,
    unit_values,
    write_residual,
)
from ogive.kernels.single.qr import FIRST, System, dot, factor, reflect, reflect_four

SPARE_COLUMNS = 5
"""Beyond the Jacobian's: the residual, and four units on trial."""


@subroutine
def linearise(model: Model, system: System, point: Array) -> None:
    """Extend the projection's factorisation by a column for each weight and position.

    R's block for these columns is then the R of Kaufman's Jacobian.
    """
    samples, box, anchor, basis, _ = model
    columns, units, count = system.columns, len(anchor), len(basis)
    residual = len(point)
    write_residual(model, point, columns, residual)
    for k in range(units):
        weight, height = point[k], point[len(point) - units + k]
        is_midpoint = np.isnan(anchor[k])
        pivot = point[units + k] if is_midpoint else anchor[k]
        for i in range(0, samples.shape[1], WIDTH):
            slope = height * sigmoid_slope(load(basis, (count - units + k, i)))
            shift = slope * load(samples, (ROOT_WEIGHT, i))
            store(columns, (count + k, i), shift * weight * (load(samples, (T, i)) - pivot))
            store(columns, (count + units + k, i), shift)
    for j in range(2 * units):
        system.ridge[count + j] = 0.0
        if box[LOWER, j] < point[j] < box[UPPER, j]:
            continue
        # A value at a limit stays there unless the descent leads into the box.
        shifts_midpoint = j >= units and np.isnan(anchor[j - units])
        sense = point[j] if j < units else -point[j - units] if shifts_midpoint else 1.0
        pull = sense * dot(columns, count + j, residual)
        if (point[j] <= box[LOWER, j] and pull <= 0) or (point[j] >= box[UPPER, j] and pull >= 0):
            for i in range(0, samples.shape[1], WIDTH):
                store(columns, (count + j, i), spread(0.0))
    factor(system, count, len(point))


@subroutine
def reflect_residual(model: Model, system: System, point: Array) -> None:
    """Express the residual of the point last projected in the basis of the factorisation."""
    size, count = len(point), len(model.basis)
    write_residual(model, point, system.columns, size)
    for j in range(size):
        is_free = j < count and not is_held(model, j)
        system.triangle[size, j] = -system.ridge[j] * point[size - count + j] if is_free else 0.0
    reflect(system, size, FIRST, size)


@inline
def take_step(model: Model, point: Array, step: Array, moved: Array) -> None:
    """Set the weights and positions of `moved` to those of point + step, within the box."""
    units, box = len(model.anchor), model.box
    for k in range(units):
        j = units + k
        moved[k] = min(max(point[k] * math.exp(step[k]), box[LOWER, k]), box[UPPER, k])
        shift = -step[j] / moved[k] if np.isnan(model.anchor[k]) else step[j]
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
                values = unit_values(extra[k, 0], extra[k, 1], load(samples, (T, i)))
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
