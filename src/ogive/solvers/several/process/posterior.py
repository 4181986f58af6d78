"""One Gaussian process, tuned to the samples and conditioned on them."""

import math

import numpy as np
from scipy.linalg import blas, lapack

from ogive.model.arrays import Array, Rows
from ogive.solvers.several.design import Design
from ogive.solvers.several.process.likelihood import Likelihood, Target, Tuned, tune
from ogive.solvers.several.process.prior import NOISE, Y_WARP, Family, Prior
from ogive.solvers.several.process.warps import unwarp, warp

_PILOT_ROWS, _PILOT_STEPS = 200, 6  # So many rows bring the hyperparameters near, and cheaply.
_BLOCK, _QUIET_BLOCK = 200, 1024  # Rows. Noise hides what lies between blocks anyway.
_STEPS, _BLOCKED_STEPS = 40, 8
_QUIET = 1e-3  # A variance of noise below which small gains in precision are worth the time.
_STEEP_START = 1.5  # Added to the rates.
_GRID_FLOOR, _FLOOR_SHARE, _MOST_FLOORS = 1e-6, 1e-3, 4  # Variances: at first, and of the error.
_OPTIMISM = 2.0  # Errors at new rows exceed those of rows left out by this × parameters / rows.
_LEAST_FACTOR, _MOST_FACTOR = 0.5, 10.0  # A few levels cannot justify a greater correction.


class Process:
    """Its values and errors are in the design's y.

    `left_out` is the residual of each row if that alone were unknown.
    """

    def __init__(self, design: Design, family: Family) -> None:
        self.design, self.family, self.prior = design, family, Prior(design, family)
        self._condition(self._first_tuning(), _GRID_FLOOR if design.is_coarse.any() else 0.0)
        # Along a fine axis of a grid, digits far below the error between the coarse levels would
        # rule the likelihood. A floor on the noise hides them, and falls as that error does.
        for _ in range(_MOST_FLOORS if design.is_coarse.any() else 0):
            floor = _FLOOR_SHARE * np.mean(self._variance(self._covariance(design.between)))
            if max(floor, math.exp(self.theta[NOISE])) > self.floor / 10:
                break
            self._condition(self._tuned(self.theta, floor), floor)

    @property
    def x_warps(self) -> Array:
        return self.theta[self.prior.warps]

    def mean(self, x: Array) -> Array:
        return self._in_y(self._covariance(x) @ self._alpha)[0]

    def mean_and_variance(self, x: Array) -> tuple[Array, Array]:
        covariance = self._covariance(x)
        mean, slope = self._in_y(covariance @ self._alpha)
        return mean, self._variance(covariance) * slope**2 * self._calibration

    def variance(self, x: Array) -> Array:
        return self.mean_and_variance(x)[1]

    def _first_tuning(self) -> Tuned:
        """From a pilot on few rows. It starts twice where fine detail might pass for noise."""
        design, prior = self.design, self.prior
        floor = _GRID_FLOOR if design.is_coarse.any() else 0.0
        steep, broad = prior.mean.copy(), prior.parts[0]
        steep[broad.rates] += _STEEP_START
        pilot = Likelihood(design, prior, [np.arange(min(len(design.y), _PILOT_ROWS))], floor)
        starts = [prior.mean] + [steep] * (len(prior.parts) == 1 or bool(design.is_coarse.any()))
        best = min((tune(pilot, each, _PILOT_STEPS) for each in starts), key=lambda each: each.cost)
        return self._tuned(best.theta, floor)

    def _tuned(self, theta: Array, floor: float) -> Tuned:
        is_quiet = math.exp(theta[NOISE]) < _QUIET
        points = self.prior.parts[0].scaled(theta, self._warped(self.design.x, theta))
        blocks = _neighbourhoods(points, _QUIET_BLOCK if is_quiet else _BLOCK)
        steps = _STEPS if is_quiet or len(self.design.y) <= _PILOT_ROWS else _BLOCKED_STEPS
        return tune(Likelihood(self.design, self.prior, blocks, floor), theta, steps)

    def _condition(self, tuned: Tuned, floor: float) -> None:
        design, self.theta, self.floor = self.design, tuned.theta, floor
        likelihood = Likelihood(design, self.prior, [np.arange(len(design.y))], floor)
        ((upper, self._alpha),) = likelihood.definite_cost(self.theta)[1]
        self._least = likelihood.least_nugget(self.theta)
        self._root = lapack.dtrtri(upper, overwrite_c=1)[0]
        self._target = Target.of(design.y, self.theta[Y_WARP])
        precision = np.einsum("ij,ij->i", self._root, self._root)
        others, slope = self._in_y(self._target.z - self._alpha / precision)
        self.left_out = design.y - others
        self.noise = math.exp(self.theta[NOISE]) * float(np.mean(slope**2))
        """The variance of one observation."""
        # The hyperparameters have seen every row, which flatters the residuals of rows left out.
        self.optimism = 1 + _OPTIMISM * tuned.spent / len(design.y)
        self._calibration = self.optimism**2 * self._level_calibration()

    def _level_calibration(self) -> float:
        """The squared errors over their variances, when whole levels of a grid are left out."""
        design, squares, variances = self.design, 0.0, 0.0
        if not (math.exp(self.theta[NOISE]) < _QUIET and design.is_coarse.any()):
            return 1.0
        for j in np.flatnonzero(design.is_coarse):
            for level in design.values[j]:
                rows = design.x[j] == level
                covariance = np.linalg.pinv(
                    self._root[rows] @ self._root[rows].T, 0, hermitian=True
                )
                squares += np.sum((covariance @ self._alpha[rows]) ** 2)
                variances += np.trace(covariance)
        return min(self.family.level_margin * max(squares / variances, _LEAST_FACTOR), _MOST_FACTOR)

    def _warped(self, x: Array, theta: Array) -> Array:
        return warp(x, theta[self.prior.warps, None])[0]

    def _covariance(self, x: Array) -> Array:
        points = (self._warped(each, self.theta) for each in (x, self.design.x))
        return self.prior.covariance(self.theta, *points)

    def _variance(self, covariance: Array) -> Array:
        explained = blas.dtrmm(1.0, self._root, covariance.T, trans_a=1)
        left = self.prior.variance(self.theta) - np.einsum("ij,ij->j", explained, explained)
        return np.asarray(np.maximum(left, self._least))

    def _in_y(self, z: Array) -> tuple[Array, Array]:
        """The mean of y, and its slope by z."""
        target, strength = self._target, self.theta[Y_WARP]
        median, slope = unwarp(z * target.spread + target.mean, strength)
        # Through a warp, even noise becomes skewed, and its mean moves off the median.
        skew = strength * slope * math.exp(self.theta[NOISE]) * target.spread**2 / 2
        return median + skew, slope * target.spread


def _neighbourhoods(points: Array, most: int) -> list[Rows]:
    """Halve the rows along their widest input, until no block has more than `most`."""
    blocks = [np.arange(points.shape[1])]
    while len(blocks[0]) > most:
        widest = (points[points[:, rows].std(axis=1).argmax(), rows] for rows in blocks)
        ordered = (
            rows[each.argsort(kind="stable")] for rows, each in zip(blocks, widest, strict=True)
        )
        blocks = [half for rows in ordered for half in np.array_split(rows, 2)]
    return blocks
