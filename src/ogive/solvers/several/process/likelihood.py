"""Tuning a process's hyperparameters by their marginal likelihood.

Steps are Newton's, with the average information for the Hessian (Gilmour, Thompson and Cullis
1995). That costs little beyond the gradient, and some twenty steps suffice.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ogive.model.arrays import Array, Rows
from ogive.solvers.several.design import Design
from ogive.solvers.several.process.kernels import write_changes
from ogive.solvers.several.process.prior import NOISE, ROUNDING, Y_WARP, Prior, in_lanes
from ogive.solvers.several.process.warps import warp

_NUDGE = 1e-3  # Of a warp, for its derivative.
_LONGEST_STEP, _LONGEST_NOISE_STEP = 2.0, 4.0
_MOST_ATTEMPTS = 8
_SMALL_GAIN = 1e-3  # In the log-likelihood, for each row. Two such steps end the tuning.


class Target(NamedTuple):
    """y after its warp, at mean 0 and variance 1."""

    z: Array
    log_slope: Array  # Of z by y, which the likelihood of y must count.
    mean: float
    spread: float

    @classmethod
    def of(cls, y: Array, strength: float) -> "Target":
        t, slope = warp(y, strength)
        return cls((t - t.mean()) / t.std(), np.log(slope / t.std()), t.mean(), t.std())


class Factored(NamedTuple):
    """The covariance K of a block of rows."""

    upper: Array  # Its Cholesky factor.
    alpha: Array  # K⁻¹·z


class Likelihood:
    """That of blocks of rows, each taken as independent of the others."""

    def __init__(self, design: Design, prior: Prior, blocks: list[Rows], floor: float) -> None:
        self.design, self.prior, self.blocks = design, prior, blocks
        self.floor = floor  # A variance that is added to the noise.

    def cost(self, theta: Array) -> tuple[float, list[Factored]]:
        """The negative log-posterior. It is infinite if rounding leaves a block indefinite."""
        design, prior = self.design, self.prior
        target, t = Target.of(design.y, theta[Y_WARP]), warp(design.x, theta[prior.warps, None])[0]
        nugget = math.exp(theta[NOISE]) / design.weight + self.least_nugget(theta)
        cost, factors = np.sum(((theta - prior.mean) / prior.spread) ** 2) / 2, []
        for rows in self.blocks:
            covariance = prior.covariance(theta, t[:, rows]).T
            covariance[np.diag_indices(len(rows))] += nugget[rows]
            upper, failure = lapack.dpotrf(covariance, overwrite_a=1)
            if failure:
                return math.inf, []
            alpha = lapack.dpotrs(upper, target.z[rows])[0]
            cost += alpha @ target.z[rows] / 2
            cost += np.sum(np.log(upper.diagonal()) - target.log_slope[rows])
            factors.append(Factored(upper, alpha))
        return float(cost), factors

    def least_nugget(self, theta: Array) -> float:
        return self.floor + ROUNDING * self.prior.variance(theta)

    def definite_cost(self, theta: Array) -> tuple[float, list[Factored]]:
        """The same, with the floor raised as far as rounding requires."""
        while not (found := self.cost(theta))[1]:
            self.floor = 4 * self.least_nugget(theta)
        return found

    def derivatives(self, theta: Array, factors: list[Factored]) -> tuple[Array, Array]:
        """The gradient of the cost, and the information that the rows hold."""
        design, prior = self.design, self.prior
        nudges = np.array([0, _NUDGE, -_NUDGE])[:, None, None]
        t, ahead, behind = warp(design.x, theta[prior.warps, None] + nudges)[0]
        bend = (ahead - behind) / (2 * _NUDGE)
        more, less = (Target.of(design.y, theta[Y_WARP] + nudge)[:2] for nudge in (_NUDGE, -_NUDGE))
        by_y_warp = np.subtract(less, more) / _NUDGE
        gradient, information = (theta - prior.mean) / prior.spread**2, np.zeros((len(theta),) * 2)
        for rows, (upper, alpha) in zip(self.blocks, factors, strict=True):
            inverse = lapack.dpotri(upper)[0]
            inverse = inverse + inverse.T  # Its lower half was empty.
            inverse.ravel(order="K")[:: len(rows) + 1] /= 2
            changes = self._changes(theta, t[:, rows], bend[:, rows], alpha, inverse)
            changes[:, NOISE] = np.array([alpha, inverse.diagonal()]) / design.weight[rows]
            changes[:, NOISE] *= math.exp(theta[NOISE])
            changes[:, Y_WARP] = by_y_warp[:, rows]
            moves, traces = changes
            gradient += (traces.sum(axis=1) - moves @ alpha) / 2
            whitened = solve_triangular(upper, moves.T, trans=1, check_finite=False)
            information += whitened.T @ whitened / 2
        return gradient, information

    def _changes(self, theta: Array, t: Array, bend: Array, alpha: Array, inverse: Array) -> Array:
        """For each derivative D of the covariance: D·alpha, and the diagonal of D·inverse."""
        count, changes = len(alpha), np.zeros((2, len(theta), len(alpha)))
        rounding = ROUNDING * np.array([alpha, inverse.diagonal()])
        t, bend, alpha, inverse = map(in_lanes, (t, bend, alpha, inverse))
        for part in self.prior.parts:
            out = np.zeros((2, 2 + 2 * len(part.inputs), len(alpha)))
            scaled = part.scaled(theta, t), part.scaled(theta, bend)
            write_changes(*scaled, part.is_rough, alpha, inverse, out)
            out[:, 0, :count] += rounding
            out *= math.exp(theta[part.first])
            changes[:, part.first : part.rates.stop] = out[:, : 1 + len(part.inputs), :count]
            changes[:, self.prior.warps.start + part.inputs] += out[
                :, 1 + len(part.inputs) : -1, :count
            ]
        return changes


class Tuned(NamedTuple):
    theta: Array
    cost: float
    spent: float  # How many hyperparameters the data determine.


def tune(likelihood: Likelihood, theta: Array, steps: int) -> Tuned:
    """Descend from `theta`, with Levenberg's damping."""
    (cost, factors), damping, small_gains = likelihood.definite_cost(theta), 1.0, 0
    belief, rows = np.diag(likelihood.prior.spread**-2), sum(map(len, likelihood.blocks))
    longest = np.where(np.arange(len(theta)) == NOISE, _LONGEST_NOISE_STEP, _LONGEST_STEP)
    for _ in range(steps):
        gradient, information = likelihood.derivatives(theta, factors)
        hessian = information + belief
        for _ in range(_MOST_ATTEMPTS):
            step = -np.linalg.solve(hessian + damping * np.eye(len(theta)), gradient)
            step /= max(1.0, np.max(abs(step) / longest))
            if (reached := likelihood.cost(theta + step))[0] < cost:
                break
            damping = 4 * damping + 0.1
        else:
            break
        share = (cost - reached[0]) / -(gradient @ step + step @ hessian @ step / 2)
        # Far from the optimum the information overstates the curvature.
        if share > 1.3 and (further := likelihood.cost(theta + 2 * step))[0] < reached[0]:
            step, reached = 2 * step, further
        damping *= 0.3 if share > 0.6 else 2.0 if share < 0.25 else 1.0
        small_gains = small_gains + 1 if cost - reached[0] < _SMALL_GAIN * rows else 0
        theta, (cost, factors) = theta + step, reached
        if small_gains == 2:
            break
    return Tuned(theta, cost, float(np.trace(np.linalg.solve(hessian, information))))
