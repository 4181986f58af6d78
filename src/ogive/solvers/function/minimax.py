"""Evening out a network's error, toward the least largest one."""

import math

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.solvers.curves import ROOT_WEIGHT
from ogive.solvers.function.curve import Curve, Trial
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import PROJECT, Candidate, Effort, scout

_MANY_UNITS = 28  # Beyond this, steps and rounds are cut to keep the time in bounds.
_MOST_ROUNDS, _ROUND_STEPS = 40, 4
_EVEN = 0.99  # An error whose lowest peak is this share of its highest is even.
_LATELY = 3  # The pace is the gain of so many rounds.
_SETTLED, _PATIENCE = 0.25, 2  # Within the goal, a pace worth going on for. Above it, paces to go.
_SLIGHT = 0.02  # Rounding below this share of the error need not follow the network.
_LEAST_ENVELOPE, _LEAST_WEIGHT = 0.1, 1e-3  # Floors that let a neglected point win weight back.


def descend(problem: Problem, start: Candidate, steps: int, tolerance: float = 1e-3) -> Candidate:
    """Large networks get fewer steps, since a step's cost grows as the cube of the size."""
    thrift = max(problem.frame.units(start.point) / _MANY_UNITS, 1.0) ** 1.5
    return scout(problem, start, Effort(math.ceil(steps / thrift), tolerance, 50 * steps))


def level(curve: Curve, start: Candidate, goal: float = np.inf) -> Trial:
    """Even out the error. Stops early once it is clear whether that can come down to `goal`.

    This is Lawson's reweighting, by the envelope of the error instead of the error itself, which
    converges in far fewer rounds (Lim, Lee, Chen and Yang 1992).
    """
    units = curve.frame.units(start.point)
    points = curve.points_with_peaks(start.point, units + min(units, _MANY_UNITS))
    problem = curve.problem(points, start.height_limit)
    root_weight, rounding = np.ones(len(problem.t)), None
    best = current = scout(problem, start, PROJECT)
    lowest = [math.inf] * _LATELY  # The least largest error, up to each round.
    for _ in range(_MOST_ROUNDS if units <= _MANY_UNITS else _MOST_ROUNDS // 2):
        size = abs(current.residual) / root_weight
        if rounding is None or rounding.max() > _SLIGHT * size.max():
            rounding = curve.rounding(curve.frame.network(current.point), points)
        size += rounding + points.spread * points.weight
        if size.max() < lowest[-1]:
            best = current
        lowest.append(min(size.max(), lowest[-1]))
        peaks = _lobe_peaks(current.residual, size)
        if size[peaks].min() >= _EVEN * size.max() or _is_decided(lowest, goal):
            break
        envelope = np.interp(np.arange(len(size)), peaks, size[peaks]) / size.max()
        root_weight = root_weight * np.sqrt(np.maximum(envelope, _LEAST_ENVELOPE))
        root_weight = np.maximum(root_weight / np.sqrt(np.mean(root_weight**2)), _LEAST_WEIGHT)
        problem.table[ROOT_WEIGHT, : len(root_weight)] = root_weight * problem.root_weight
        current = descend(problem, current, _ROUND_STEPS)
        # No network near this one has a largest error below its weighted RMS error.
        if current.squares > problem.loss_at(goal):
            break
    return curve.trial(best)


def _is_decided(lowest: list[float], goal: float) -> bool:
    """Whether further rounds would gain little below the goal, or cannot reach it at this pace."""
    pace, gap = lowest[-1 - _LATELY] - lowest[-1], lowest[-1] - _EVEN * goal
    return goal < math.inf and (pace < _SETTLED * lowest[-1] if gap < 0 else _PATIENCE * pace < gap)


def _lobe_peaks(residual: Array, size: Array) -> NDArray[np.intp]:
    """Where the size is greatest in each run of one sign."""
    is_first = np.append(True, (residual[1:] > 0) != (residual[:-1] > 0))
    tops = np.maximum.reduceat(size, np.flatnonzero(is_first))
    return np.flatnonzero(size == tops[np.cumsum(is_first) - 1])
