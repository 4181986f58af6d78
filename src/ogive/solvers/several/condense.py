"""One wide layer that follows given values, with units picked from random candidates.

Each round breeds candidates from the units last picked, so their directions and steepness adapt to
the function. Forward selection takes those that lower the residual most (Chen, Cowan and Grant
1991). Only the heights are fitted, which needs no descent.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from ogive.compiled.arrays import WIDTH
from ogive.model.arrays import Array, Flags
from ogive.solvers.layout import Layout
from ogive.solvers.several.kernels import write_units
from ogive.threads import each_in_threads

_POINTS_PER_UNIT = 4  # With fewer, the layer would stray between them.
_GROWTH, _FEWEST_NEW, _MOST_NEW = 0.6, 16, 128  # Units that a round adds.
_CANDIDATES_PER_UNIT, _FEWEST_CANDIDATES = 3, 144
_BRED = 0.75  # The share of candidates that resemble a unit. The others are wholly new.
_STALL = 0.98  # A round that leaves more of the error ends the growth.
_DEPENDENT = 1e-11  # A candidate with less of its squared length left is lost in rounding.
_CHUNK = 192  # Candidates that a thread takes at a time.


class Goal(NamedTuple):
    tolerance: float  # On the weighted RMS error.
    most: int  # Units.
    ridge: float = 0.03  # A height of 1 costs as much as a residual of this many tolerances.


def condense(
    x: Array,
    y: Array,
    root_weight: Array,
    goal: Goal,
    rng: np.random.Generator,
    seeds: Array | None = None,
) -> tuple[Array, float]:
    """The point of a network that meets the goal if it can, and its weighted RMS error.

    `x` has a row for each point, with inputs of spread near 1. `seeds` are further candidates for
    the first round, each a bias and then its weights.
    """
    layer, tolerance = (
        _Layer(x, y, root_weight, goal.ridge * goal.tolerance, goal.most),
        goal.tolerance,
    )
    error, parents = layer.error, layer.units
    while error > tolerance and (room := layer.most - len(layer.units)):
        count = max(_FEWEST_NEW, min(int(_GROWTH * len(layer.units)), _MOST_NEW))
        candidates = _candidates(
            layer, parents, max(_CANDIDATES_PER_UNIT * count, _FEWEST_CANDIDATES), rng
        )
        if seeds is not None:
            candidates, count, seeds = np.vstack([seeds, candidates]), count + len(seeds), None
        parents = layer.add(candidates, min(count, room), tolerance)
        before, error = error, layer.error
        if not error < _STALL * before:
            break
    return layer.point(), error


class _Layer:
    """Ridge regression by QR, grown by blocks of columns. Each unit's ridge is a further point."""

    def __init__(self, x: Array, y: Array, root_weight: Array, ridge: float, most: int) -> None:
        self.count = count = len(y) - len(y) % WIDTH
        self.x, self.ridge = np.vstack([np.ones(count), x[:count].T]).copy(), ridge
        self.root_weight = root_weight[:count] / np.linalg.norm(root_weight[:count])
        self.most, self.units = min(most, count // _POINTS_PER_UNIT), np.empty((0, len(self.x)))
        self._basis = np.zeros((1 + self.most, count + self.most))  # Qᵀ, the offset's row first.
        self._triangle = np.eye(1 + self.most)
        self._basis[0, :count] = self.root_weight
        self._target = np.append(y[:count] * self.root_weight, np.zeros(self.most))
        self.residual = self._target - self._basis[0] * (self._basis[0] @ self._target)

    @property
    def error(self) -> float:
        """At new points, by generalised cross-validation."""
        return float(
            np.linalg.norm(self.residual[: self.count]) / (1 - len(self.units) / self.count)
        )

    def add(self, candidates: Array, count: int, tolerance: float) -> Array:
        """Take up to `count` of the candidates, and return them."""
        old = 1 + len(self.units)
        basis = self._basis[:old]
        columns, known = (
            np.zeros((len(candidates), basis.shape[1])),
            np.empty((len(candidates), old)),
        )

        def project(start: int) -> None:
            chunk = slice(start, start + _CHUNK)
            write_units(candidates[chunk], self.x, self.root_weight, columns[chunk])
            known[chunk] = columns[chunk] @ basis.T
            columns[chunk] -= known[chunk] @ basis

        each_in_threads(project, range(0, len(candidates), _CHUNK))
        gram = columns @ columns.T + self.ridge**2 * np.eye(len(columns))
        chosen = _selected(gram, columns @ self.residual, count, self.error**2 - tolerance**2)
        new, block, factor = slice(old, old + len(chosen)), columns[chosen], np.eye(len(chosen))
        block[:, self.count + old - 1 :][:, : len(chosen)] = self.ridge * factor
        self._triangle[:old, new] = known[chosen].T
        # Cholesky's QR loses orthogonality as the square of the condition, so it is done twice.
        for is_second in (False, True) if chosen else ():
            if is_second:
                overlap = block @ basis.T
                block -= overlap @ basis
                self._triangle[:old, new] += overlap.T @ factor
            upper = lapack.dpotrf(block @ block.T)[0]
            block, factor = blas.dtrsm(1.0, upper, block.T, side=1, overwrite_b=1).T, upper @ factor
        self._basis[new], self._triangle[new, new] = block, factor
        self.residual -= (block @ self.residual) @ block
        self.units = np.vstack([self.units, candidates[chosen]])
        return candidates[chosen]

    def point(self) -> Array:
        size = 1 + len(self.units)
        linear = solve_triangular(self._triangle[:size, :size], self._basis[:size] @ self._target)
        return Layout.join(linear[:1], linear[1:], self.units[:, 1:].ravel(), self.units[:, 0])


def _selected(gram: Array, overlap: Array, count: int, enough: float) -> list[int]:
    """Forward selection, as a Cholesky factorisation that pivots on the gain in squared error."""
    left, least = gram.diagonal().copy(), _DEPENDENT * gram.diagonal()
    factor, chosen = np.zeros((count, len(gram))), list[int]()
    for step, row in enumerate(factor):
        gains = overlap**2 / np.where(left > least, left, np.inf)
        best = int(gains.argmax())
        if enough <= 0 or not gains[best]:
            break
        row[:] = (gram[best] - factor[:step, best] @ factor[:step]) / np.sqrt(left[best])
        overlap, enough = overlap - row * overlap[best] / np.sqrt(left[best]), enough - gains[best]
        left -= row**2
        chosen.append(best)
    return chosen


def _candidates(layer: _Layer, parents: Array, count: int, rng: np.random.Generator) -> Array:
    """Units that bend where the residual is large."""
    varies = np.ptp(layer.x[1:], axis=1) > 0
    bred = int(_BRED * count) if len(parents) else 0
    weight = np.vstack([_bred(parents[:, 1:], bred, rng), _new(varies, count - bred, rng)])
    chances = abs(layer.residual[: layer.count])
    through = layer.x[1:, rng.choice(layer.count, count, p=chances / chances.sum())].T
    return np.column_stack([rng.normal(0, 0.7, count) - np.vecdot(weight, through), weight])


def _new(varies: Flags, count: int, rng: np.random.Generator) -> Array:
    """Weights of any steepness on one, two, three or all inputs."""
    seen = rng.choice([1, 2, 3, len(varies)], (count, 1), p=[0.35, 0.2, 0.1, 0.35])
    weight = np.zeros((count, len(varies)))
    weight[:, varies] = rng.normal(size=(count, varies.sum()))
    weight[:, varies] *= rng.random((count, varies.sum())).argsort(axis=1) < seen
    steepness = rng.lognormal(np.where(seen == 1, 1.5, 0.3), np.where(seen == 1, 1.3, 0.8))
    return np.asarray(weight * steepness / np.linalg.norm(weight, axis=1, keepdims=True))


def _bred(parents: Array, count: int, rng: np.random.Generator) -> Array:
    """Half keep a parent's direction, and half only its size on each input. Some mix in another."""
    first, second = parents[rng.integers(len(parents) or 1, size=(2, count))]
    is_close, is_mixed = rng.random((2, count, 1)) < [[[0.5]], [[0.4]]]
    change = np.where(is_close, rng.lognormal(0, 0.3, first.shape), rng.normal(0, 1.1, first.shape))
    weight = first * change + is_mixed * second * rng.normal(0, 0.5, (count, 1))
    return np.asarray(weight * rng.lognormal(0, 0.3, (count, 1)))
