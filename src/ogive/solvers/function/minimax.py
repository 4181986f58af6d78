"""Evening out a network's error, toward the least largest one."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.curves import ROOT_WEIGHT
from ogive.solvers.frame import Frame
from ogive.solvers.function.proxy import Proxy
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import PROJECT, Candidate, Effort, scout

_MANY_UNITS = 28  # Beyond this, steps and rounds are cut to keep the time in bounds.
_MOST_ROUNDS, _ROUND_STEPS = 24, 8
_EVEN = 0.99  # An error whose lowest peak is this share of its highest is even.
_LEAST_ENVELOPE, _LEAST_WEIGHT = 0.1, 1e-3  # Floors that let a neglected point win weight back.
_AROUND = np.sinh(np.linspace(-5, 5, 21))


class Trial(NamedTuple):
    """A candidate, and its largest error over the whole domain, in ranges of y."""

    error: float
    candidate: Candidate


class Curve:
    """A function's stand-in, sampled wherever a network needs it."""

    def __init__(self, proxy: Proxy, frame: Frame) -> None:
        self.proxy, self.frame = proxy, frame
        self.origin = float(np.asarray(frame.samples.axis.origin))
        self.edges = np.clip((proxy.edges - self.origin - frame.centre) / frame.reach, -1, 1)
        self.detail = np.append(0, np.cumsum(proxy.detail + 0.1))
        across = np.linspace(0, 1, 8, endpoint=False)
        self.landmarks = (self.edges[:-1, None] + np.diff(self.edges)[:, None] * across).ravel()

    def grid(self, near: Array, count: int) -> Array:
        """Values of u, spread as the error's ripples are: dense at the ends and at narrow units."""
        weight, midpoint = self.frame.shapes(near)
        depth = np.pi / weight  # How far a unit's poles lie from the real line.
        around = (midpoint[:, None] + depth[:, None] * _AROUND).ravel()
        ends = np.cos(np.linspace(0, np.pi, 65))
        t = np.unique(np.concatenate([ends, self.edges, around[abs(around) < 1]]))
        units = np.arcsinh((t[:, None] - midpoint) / depth).sum(axis=1)
        share = np.arcsin(t) / np.pi + np.interp(t, self.edges, self.detail / self.detail[-1]) / 2
        if len(weight):
            share += (units - units[0]) / (units[-1] - units[0] + len(weight) / 4)
        return self._to_u(np.interp(np.linspace(share[0], share[-1], count), share, t))

    def pose(self, near: Array, units: int, height_limit: float) -> Problem:
        """A least-squares problem for networks of this size that resemble the point `near`."""
        u = self.grid(near, 8 * (units + 5 + min(len(self.edges), 64) // 4))
        u = np.union1d(u, self.ripples(near)[0]) if self.frame.units(near) else u
        y = self.proxy.at_u(u, self.origin)
        curves = self.frame.samples.stand_in(u, y)
        problem = Problem(curves, self.frame)
        problem.noise, problem.height_limit = 0.0, height_limit
        return problem

    def ripples(self, point: Array) -> tuple[Array, Array]:
        """The u at which the size of the error peaks, and that size in ranges of y."""
        network = self.frame.network(point)
        u = self.grid(point, 64 * (network.units + 4))
        u = np.union1d(u, self._to_u(self.landmarks))
        size = self._error(network, u)
        peaks = peaks_of(size)
        peaks = peaks[size[peaks] >= size.max() / 2]
        # A closer look between each peak's neighbours.
        left, right = u.take(peaks - 1, mode="clip"), u.take(peaks + 1, mode="clip")
        u = np.column_stack([u[peaks], np.linspace(left, right, 12, axis=1)])
        size = self._error(network, u.ravel()).reshape(u.shape)
        highest = np.arange(len(u)), size.argmax(axis=1)
        return u[highest], size[highest]

    def trial(self, candidate: Candidate) -> Trial:
        rounding = jitter(self.frame.heights(candidate.point))
        return Trial(self.ripples(candidate.point)[1].max() + rounding, candidate)

    def _error(self, network: SigmoidSum, u: Array) -> Array:
        return abs(network.at_u(u) - self.proxy.at_u(u, self.origin)) / self.frame.scale

    def _to_u(self, t: Array) -> Array:
        return np.unique((self.frame.centre + self.frame.reach * t).clip(*self.frame.samples.span))


def jitter(heights: Array) -> float:
    """How far rounding may move a network's value. It matters where heights cancel."""
    return 3e-16 * float(abs(heights).sum())


def descend(problem: Problem, start: Candidate, steps: int, tolerance: float = 1e-3) -> Candidate:
    """Large networks get fewer steps, since a step's cost grows as the cube of the size."""
    thrift = max(problem.frame.units(start.point) / _MANY_UNITS, 1.0) ** 1.5
    return scout(problem, start, Effort(math.ceil(steps / thrift), tolerance, 50 * steps))


def level(curve: Curve, start: Candidate, goal: float = np.inf) -> Trial:
    """Even out the error. Gives up early if the largest error cannot come down to `goal`.

    This is Lawson's reweighting, by the envelope of the error instead of the error itself, which
    converges in far fewer rounds (Lim, Lee, Chen and Yang 1992).
    """
    units = curve.frame.units(start.point)
    problem = curve.pose(start.point, units + min(units, _MANY_UNITS), start.height_limit)
    root_weight = np.ones(len(problem.t))
    best = current = scout(problem, start, PROJECT)
    least = np.inf
    for _ in range(_MOST_ROUNDS if units <= _MANY_UNITS else _MOST_ROUNDS // 2):
        size = abs(current.residual) / root_weight
        if size.max() < least:
            best, least = current, size.max()
        peaks = _lobe_peaks(current.residual, size)
        if size[peaks].min() >= _EVEN * size.max():
            break
        envelope = np.interp(np.arange(len(size)), peaks, size[peaks]) / size.max()
        root_weight = root_weight * np.sqrt(np.maximum(envelope, _LEAST_ENVELOPE))
        root_weight = np.maximum(root_weight / np.sqrt(np.mean(root_weight**2)), _LEAST_WEIGHT)
        problem.table[ROOT_WEIGHT, : len(root_weight)] = root_weight
        current = descend(problem, current, _ROUND_STEPS)
        # No network near this one has a largest error below its weighted RMS error.
        if current.squares > problem.loss_at(goal):
            break
    return curve.trial(best)


def peaks_of(size: Array) -> NDArray[np.intp]:
    padded = np.concatenate([[-1.0], size, [-1.0]])
    return np.flatnonzero((size > padded[:-2]) & (size >= padded[2:]))


def _lobe_peaks(residual: Array, size: Array) -> NDArray[np.intp]:
    """Where the size is greatest in each run of one sign."""
    is_first = np.append(True, (residual[1:] > 0) != (residual[:-1] > 0))
    tops = np.maximum.reduceat(size, np.flatnonzero(is_first))
    return np.flatnonzero(size == tops[np.cumsum(is_first) - 1])
