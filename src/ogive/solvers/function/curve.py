"""What the search needs of a curve, be it a function or a table."""

import abc
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.model.rounding import rounding_error
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.constraints import Constraints
from ogive.solvers.frame import Frame
from ogive.solvers.function.demand import Demand
from ogive.solvers.samples import Samples
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import Candidate
from ogive.solvers.status import Status
from ogive.solvers.task import Solution, Task

MOST_UNITS = 150

_SPOT_CHECKS = 20  # For each unit.
_TAIL = 2  # Values so many times below the median, at an end.
_FALLING = {"weight": np.array([[-np.inf], [0.0]])}


class Points(NamedTuple):
    """Places on a curve, sorted by u."""

    u: Array
    y: Array
    weight: Array
    """What turns an error there into a weighted one, in ranges of y."""
    spread: Array
    """How far the values at one place lie to either side of y."""

    def at(self, rows: NDArray[Any]) -> "Points":
        return Points(*(column[rows] for column in self))


class Trial(NamedTuple):
    """A candidate, and its largest weighted error anywhere, rounding included, in ranges of y."""

    error: float
    candidate: Candidate


class Curve(abc.ABC):
    """Values to follow, on a demand. `samples` must hold both ends and the extreme values."""

    most_units = MOST_UNITS
    waves = 0.0
    """Until there are so many units, the error may not fall at all."""
    rounds_x = False
    """Whether the code is to be right for values of x that its precision cannot hold."""

    def __init__(self, samples: Samples, constraints: Constraints, demand: Demand) -> None:
        self.demand, self.constraints = demand, constraints
        self.is_single = demand.tolerance.dtype == "float32"
        self.frame = Frame.around(samples, constraints)
        if demand.tolerance.rtol:
            # Small values keep their digits only if nothing is added to them, and every unit
            # vanishes toward them.
            first, last = abs(samples.y[[samples.u.argmin(), samples.u.argmax()]])
            facing = replace(constraints, limits=_FALLING) if last < first else constraints
            self.frame = replace(self.frame, constraints=facing, level=0.0)

    @abc.abstractmethod
    def points(self, near: Array, units: int) -> Points:
        """Enough of them to fit so many units, for networks that resemble the point `near`."""

    def points_with_peaks(self, near: Array, units: int) -> Points:
        """Among these are the places where the error of `near` is greatest."""
        return self.points(near, units)

    @abc.abstractmethod
    def largest_error(self, point: Array) -> float:
        """The greatest of `errors` over the whole curve."""

    def pose(self, near: Array, units: int, height_limit: float) -> Problem:
        return self.problem(self.points(near, units), height_limit)

    def problem(self, points: Points, height_limit: float) -> Problem:
        """Least squares on these points, which are taken as exact."""
        weight = (points.weight * self.frame.scale) ** 2
        problem = Problem(self.frame.samples.stand_in(points.u, points.y, weight), self.frame)
        problem.noise, problem.height_limit = 0.0, height_limit
        # Rounding acts on values: a toe may be tall, but a unit among tiny values must be tiny.
        # That needs units that vanish toward those values, as they do toward an end.
        has_tail = points.weight[[0, -1]].max() > _TAIL * np.median(points.weight)
        problem.weighs_terms = bool(self.is_single and has_tail)
        return problem

    def trial(self, candidate: Candidate) -> Trial:
        return Trial(self.largest_error(candidate.point), candidate)

    def misses(self, network: SigmoidSum, points: Points) -> Array:
        """The weighted errors, without rounding."""
        return (abs(network.at_u(points.u) - points.y) + points.spread) * points.weight

    def errors(self, network: SigmoidSum, points: Points) -> Array:
        """The most that the exported code may miss each point by, weighted."""
        return self.misses(network, points) + self.rounding(network, points)

    def largest_among(self, network: SigmoidSum, points: Points) -> float:
        """Of `errors`. Rounding is smooth and costly to bound, so most points need not have it."""
        misses = self.misses(network, points)
        some = points.at(worst_of_stretches(misses, _SPOT_CHECKS * (network.units + 4)))
        may_win = misses >= misses.max() - 2 * self.rounding(network, some).max()
        return float(self.errors(network, points.at(may_win)).max())

    def rounding(self, network: SigmoidSum, points: Points) -> Array:
        return points.weight * rounding_error(
            network, self.demand.tolerance, points.u, self.rounds_x
        )

    def rounding_error(self, point: Array) -> float:
        """About the largest part that rounding has in a network's error."""
        points = self.points(point, self.frame.units(point))
        return float(self.rounding(self.frame.network(point), points).max())

    def solution(self, candidate: Candidate) -> Solution:
        task = Task(self.frame.samples, self.demand.units, self.constraints)
        trace = (*candidate.trace[:-1], candidate.trace[-1]._replace(point=candidate.point))
        return Solution(task, Status.CONVERGED, trace, self.frame.network)


def worst_of_stretches(size: Array, count: int) -> NDArray[np.intp]:
    """Where the size is greatest in each of at most `count` runs of equal length."""
    stride = -(-len(size) // count)
    stretches = np.append(size, np.full(-len(size) % stride, -np.inf)).reshape(-1, stride)
    return np.asarray(np.arange(0, len(size), stride) + stretches.argmax(axis=1))


def peaks_of(size: Array) -> NDArray[np.intp]:
    padded = np.concatenate([[-1.0], size, [-1.0]])
    return np.flatnonzero((size > padded[:-2]) & (size >= padded[2:]))
