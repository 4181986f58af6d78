"""Samples with several inputs, scaled and laid out for the kernels."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from ogive.compiled.arrays import WIDTH, aligned_zeros, padded
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.solvers.layout import Layout
from ogive.solvers.samples import Samples
from ogive.solvers.several.kernels import add_descent, write_jacobian, write_residual

_BLOCK = 520  # Rows of the Jacobian held at once. A power of two would crowd the cache's sets.
_ROWS_PER_PARAMETER, _LEAST_BLOCKS = 12, 4  # So many rows give the Gram matrix well enough.
_WILD = 20  # The outer twentieths of an input set neither its mean nor its spread.
_FAR = 1e12  # In standard deviations. Its square must fit single precision.


class Table:
    """The distinct samples, with every column at mean 0 and standard deviation 1.

    Nothing here depends on the user's order, or on whether a row was repeated or counted twice.
    """

    def __init__(self, samples: Samples, weight: Array, copies: Array, linear: bool) -> None:
        self.axis, self.domain = samples.axis, samples.domain
        table = np.vstack([samples.y, samples.u.T])
        table, weight, self.count = _merged(table, weight * copies, copies)
        self.distinct, self.inputs = len(weight), len(table) - 1
        self.terms = 1 + linear * self.inputs
        share = weight / weight.sum()
        table, centre, spread = _standardised(table, share)
        self.level, self.centre = centre[0], centre[1:]
        self.scale, self.spread = spread[0], spread[1:]

        self.blocks = -(-self.distinct // _BLOCK)
        self.block = padded(-(-self.distinct // self.blocks))
        laid = aligned_zeros(self.inputs + 3, self.blocks * self.block)
        self.root_weight, self.y, self.x = laid[0], laid[1], laid[2:]
        # In a shuffled table, any run of blocks stands for the whole.
        order = np.random.default_rng(0).permutation(self.distinct)
        self.root_weight[order] = np.sqrt(self.count * share)
        self.y[order], self.x[0], self.x[1:, order] = table[0], 1.0, table[1:]

    def part(self, blocks: int) -> "Table":
        """Fewer than all blocks, as a table of their own on the same scales."""
        part, length = copy.copy(self), blocks * self.block
        laid = aligned_zeros(self.inputs + 3, length)
        laid[0], laid[1], laid[2:] = self.root_weight[:length], self.y[:length], self.x[:, :length]
        part.root_weight, part.y, part.x = laid[0], laid[1], laid[2:]
        part.blocks, part.distinct, part.count = blocks, length, self.count * length / self.distinct
        return part

    @property
    def can_leave_out(self) -> bool:
        """Not if the rows are too few, or each stands for many, as counts at a few settings do."""
        return self.distinct > 2 and self.count < 2 * self.distinct

    def without(self, rows: slice) -> "Table":
        """The same table with no weight on these rows."""
        rest = copy.copy(self)
        rest.root_weight = self.root_weight.copy()
        rest.root_weight[rows] = 0.0
        rest.count = self.count * np.count_nonzero(rest.root_weight) / self.distinct
        return rest

    def standardised(self, u: Array) -> Array:
        """Points with a row for each, on the scales of the table's own."""
        return np.asarray((u - self.centre) / np.where(self.spread > 0, self.spread, np.inf))

    def layout(self, point: Array) -> Layout:
        return Layout.of_point(point, self.terms, self.inputs)

    def parts(self, point: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        """Views of the baseline, the heights, the weights with a row for each unit, and biases."""
        layout = self.layout(point)
        weight = point[layout.weights].reshape(layout.units, self.inputs)
        return point[layout.baseline], point[layout.heights], weight, point[layout.positions]

    def joined(self, points: list[Array]) -> Array:
        """The sum of several networks, which is one network with all their units."""
        baselines, *parts = zip(*map(self.parts, points), strict=True)
        return Layout.join(sum(baselines), *(np.concatenate(each, None) for each in parts))

    def residual(self, point: Array) -> tuple[Array, float]:
        """The weighted residuals, and their sum of squares."""
        found = np.empty(len(self.y))
        layout = self.layout(point)
        return found, write_residual(layout, point, self.x, self.y, self.root_weight, found)

    def descent(self, point: Array, residual: Array) -> Array:
        """Jᵀ·residual, the direction of steepest descent."""
        sums = aligned_zeros(len(point), WIDTH)
        add_descent(self.layout(point), point, self.x, self.root_weight, residual, sums)
        return np.asarray(np.einsum("ij->i", sums))

    def enough_blocks(self, parameters: int) -> int:
        """How many blocks give a good estimate of the Gram matrix: all, unless that saves half."""
        enough = max(-(-_ROWS_PER_PARAMETER * parameters // self.block), _LEAST_BLOCKS)
        return enough if self.blocks > 2 * enough else self.blocks

    def gram(self, point: Array, blocks: range | None = None, is_rough: bool = False) -> Array:
        """The lower half of JᵀJ, or an estimate from some blocks. Rough is in single precision."""
        blocks, layout = blocks or range(self.blocks), self.layout(point)
        add_product, dtype = (blas.ssyrk, np.float32) if is_rough else (blas.dsyrk, np.float64)
        gram = np.zeros((len(point), len(point)), dtype, order="F")
        jacobian, scale = aligned_zeros(len(point), self.block), self.blocks / len(blocks)
        for block in blocks:
            start = block % self.blocks * self.block
            write_jacobian(layout, point, self.x, self.root_weight, start, jacobian)
            add_product(scale, jacobian.T, 1.0, gram, trans=1, lower=1, overwrite_c=1)
        return gram.astype(float, copy=False)

    def jacobian(self, point: Array, u: Array) -> Array:
        """Jᵀ at other points, which have a row each."""
        x, out = (
            aligned_zeros(1 + self.inputs, padded(len(u))),
            aligned_zeros(len(point), padded(len(u))),
        )
        x[0], x[1:, : len(u)] = 1.0, self.standardised(u).T
        write_jacobian(self.layout(point), point, x, x[0], 0, out)
        return out[:, : len(u)]

    def loss(self, squares: float) -> float:
        """Half the mean squared residual, in the user's units."""
        return float(squares / self.count * self.scale**2 / 2)

    def change(self, point: Array) -> Parameters:
        """A point in the axis's variable, less the level of y. This map is linear."""
        (terms, height, weight, bias), baseline = self.parts(point), np.zeros(1 + self.inputs)
        baseline[: self.terms] = self.scale * terms
        factor = np.divide(1, self.spread, out=np.zeros(self.inputs), where=self.spread > 0)
        weight, height, slope = weight * factor, self.scale * height, baseline[1:] * factor
        offset = baseline[0] - height.sum() / 2 - slope @ self.centre
        return Parameters(weight, bias - weight @ self.centre, height, offset, slope)

    def network(self, point: Array) -> SigmoidSum:
        change = self.change(point)
        centred = change._replace(offset=change.offset + self.level)
        return SigmoidSum.on_axis(self.axis, centred, self.domain)

    def point(self, network: SigmoidSum) -> Array:
        """The inverse of `network`, for a network on any origin."""
        weight, bias, height, offset, slope = network.centred
        weight, slope = weight.reshape(-1, self.inputs), np.atleast_1d(slope)
        centre = self.centre + np.subtract(self.axis.origin, network.origin)
        level = offset + height.sum() / 2 + slope @ centre - self.level
        baseline = np.append(level, slope * self.spread)
        scale = self.scale or np.inf
        linear = baseline[: self.terms] / scale, height / scale
        return Layout.join(*linear, np.ravel(weight * self.spread), bias + weight @ centre)

    def average(self, points: list[Array]) -> Array:
        return self.scaled(self.joined(points), 1 / len(points))

    def scaled(self, point: Array, factor: float) -> Array:
        """The network times a number."""
        return np.where(np.arange(len(point)) < self.layout(point).first_weight, factor, 1) * point


def _merged(table: Array, weight: Array, copies: Array) -> tuple[Array, Array, float]:
    """The distinct columns of [y, x…], their weights, and how many observations they are worth."""
    order = np.lexsort([weight, *table])
    order = order[weight[order] > 0]
    table = table[:, order]
    changes = table[:, 1:] != table[:, :-1]
    is_new_x = np.append(True, changes[1:].any(axis=0))
    first = np.flatnonzero(is_new_x | np.append(True, changes[0]))
    # A copy of a row says nothing on the noise, and counting it would reward a fit through every
    # point. But where one x comes with several y, as in counts or ratings, equal rows are chance.
    place = np.cumsum(is_new_x[first]) - 1
    by_chance = np.mean(np.bincount(place)[place] > 1)
    count = len(first) * max(copies[order].sum() / len(first), 1.0) ** by_chance
    return table[:, first], np.add.reduceat(weight[order], first), float(count)


def _standardised(table: Array, share: Array) -> tuple[Array, Array, Array]:
    """Each row's scaled values, mean and standard deviation. A constant row becomes 0.

    An input's wildest values are left out of both, or they would squeeze the others into a point.
    """
    cut = table.shape[1] // _WILD
    low, high = np.sort(table, axis=1)[:, [cut, -1 - cut]].T
    is_tamed = high > low
    is_tamed[0] = False
    extent = np.where(is_tamed, high - low, np.ptp(table, axis=1))
    table = (table - low[:, None]) / np.where(extent > 0, extent, 1.0)[:, None]
    tame = np.clip(table, -1.0, 2.0)
    mean = np.einsum("ij,j->i", tame, share)
    table -= mean[:, None]
    tame -= mean[:, None]
    spread = np.sqrt(np.einsum("ij,ij,j->i", tame, tame, share))
    table /= np.where(spread > 0, spread, 1.0)[:, None]
    return np.clip(table, -_FAR, _FAR, out=table), low + extent * mean, extent * spread
