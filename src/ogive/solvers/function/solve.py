"""From a function or a table to a network within its tolerance, or to the reason for none."""

import math
from typing import NamedTuple

import numpy as np

from ogive.model.tolerance import Tolerance
from ogive.solvers.constraints import Constraints
from ogive.solvers.function.continuum import Continuum
from ogive.solvers.function.curve import Curve, Trial
from ogive.solvers.function.demand import Cause, Demand, Flaw, contradiction
from ogive.solvers.function.fewest import FINEST, closest, fewest
from ogive.solvers.function.probes import COSTLY
from ogive.solvers.function.proxy import Proxy
from ogive.solvers.function.table import Table
from ogive.solvers.function.target import Target
from ogive.solvers.solve import solve
from ogive.solvers.task import Solution, Task

_USUAL_SHARE = {"float64": 1e-6, "float32": 1e-5}  # Of the range, if nothing is asked.
_USUAL_ULPS = 100  # But no less than so many units in the last place.
_MOST_ATTEMPTS = 3
_FOR_PROOF = 0.012  # A proof may be 1% above the true error, and should still be within tolerance.


class Outcome(NamedTuple):
    """The best network found, and what keeps it from meeting the demand, if anything does."""

    solution: Solution
    demand: Demand
    error: float
    """The largest that was seen: weighted, and with the most that rounding may add."""
    flaw: Flaw | None
    doubt: float = 0.0
    """By how much the error may be larger between the values that were seen."""

    @property
    def tolerance(self) -> Tolerance | None:
        """What the network holds, if anything."""
        asked, most = self.demand.tolerance, self.error + self.doubt
        if self.flaw is None and asked.is_given:
            return asked._replace(spare=max(1 - most / self.demand.amount, 0.0))
        return asked._replace(tol=most) if self.flaw is None and asked.dtype == "float32" else None


def solve_table(task: Task, tolerance: Tolerance) -> Outcome:
    """The fewest units that meet every row, or the closest network of the task's size."""
    demand = Demand(tolerance, max(map(abs, task.samples.y_span)), task.units)
    table = Table(task.samples, task.constraints, demand)
    if flaw := table.flaw:
        return Outcome(solve(task), demand, math.inf, flaw)
    best = _search(table, demand.amount / table.frame.scale)
    solution = table.solution(best.candidate)
    error = table.frame.scale * table.largest_among(solution.network, table.rows)
    flaw = None if error <= demand.amount else Flaw(_shortfall(table, best), error, math.nan)
    return Outcome(solution, demand, error, flaw)


def solve_function(
    target: Target, tolerance: Tolerance, units: int | None, constraints: Constraints
) -> Outcome:
    """Search on a stand-in for a function that has been probed, and check on the function."""
    for attempt in range(1, _MOST_ATTEMPTS + 1):
        demand = _demand(target, tolerance, units)
        if obstacle := contradiction(demand, constraints.direction, *target.finite()):
            return _least_squares(target, demand, constraints, obstacle)
        proxy = _proxy(target, tolerance, units)
        demand, flaw = proxy.demand, proxy.flaw
        is_hopeless = 0 < 0.7 * demand.amount < flaw.error
        if flaw.error == math.inf or (is_hopeless and flaw.cause != Cause.ROUNDING):
            return _least_squares(target, demand, constraints, flaw)
        curve = Continuum(proxy, constraints)
        goal = _goal(curve, attempt, is_hopeless) if demand.amount else math.inf
        best = _search(curve, goal)
        error = _verified(curve, best)
        outcome = Outcome(curve.solution(best.candidate), demand, error, None, flaw.error)
        if demand.amount and error <= demand.amount:
            return outcome
        # A further attempt can help only if the function has belied its stand-in.
        is_near_miss = units is None and not is_hopeless and best.error <= goal
        if error <= 1.01 * best.error * curve.frame.scale + 2 * flaw.error and not is_near_miss:
            break
    if flaw.cause != Cause.ROUNDING and flaw.error > error / 3:
        return outcome._replace(flaw=flaw)
    if not demand.amount:
        return outcome
    return outcome._replace(flaw=Flaw(_shortfall(curve, best), error, math.nan))


def _search(curve: Curve, goal: float) -> Trial:
    units = curve.demand.units
    return fewest(curve, goal) if units is None else closest(curve, units, goal)


def _demand(target: Target, tolerance: Tolerance, units: int | None) -> Demand:
    if units is None and not tolerance.is_given:
        precision = np.finfo(tolerance.dtype)
        least = _USUAL_ULPS * max(float(precision.eps) * target.peak, 10 * float(precision.tiny))
        tolerance = tolerance._replace(tol=max(_USUAL_SHARE[tolerance.dtype] * target.range, least))
    return Demand(tolerance, target.peak, units)


def _proxy(target: Target, tolerance: Tolerance, units: int | None) -> Proxy:
    """A stand-in that finds a far wider range than the probes did has changed the demand."""
    most_calls, before = 20_000 if target.seconds_a_point < COSTLY else 3000, target.range
    proxy = Proxy(target, _demand(target, tolerance, units), most_calls)
    if target.range > 1.1 * before and proxy.flaw.error < math.inf:
        return Proxy(target, _demand(target, tolerance, units), most_calls)
    return proxy


def _goal(curve: Continuum, attempt: int, is_hopeless: bool) -> float:
    """The error to aim for against the stand-in, in ranges of y."""
    proxy, amount = curve.proxy, curve.demand.amount
    margin = attempt * (proxy.flaw.error + _FOR_PROOF * amount)
    goal = max(amount - margin, amount / 4, proxy.target.rounding / 4) / curve.frame.scale
    return max(goal, 10 * FINEST if is_hopeless else FINEST)


def _verified(curve: Continuum, best: Trial) -> float:
    """The largest error against the function: at the error's peaks, and at all other calls."""
    target, network = curve.proxy.target, curve.frame.network(best.candidate.point)
    target(target.axis.to_x(curve.ripples(best.candidate.point)).clip(*target.domain))
    x, y = target.finite()
    return curve.frame.scale * curve.largest_among(network, curve.weighed(target.axis.to_u(x), y))


def _shortfall(curve: Curve, best: Trial) -> Cause:
    """Whether the precision or the size keeps the best network from the tolerance."""
    rounding = max(curve.rounding_error(best.candidate.point), 100 * FINEST)
    return Cause.ROUNDING if best.error < 10 * rounding else Cause.SIZE


def _least_squares(target: Target, demand: Demand, constraints: Constraints, flaw: Flaw) -> Outcome:
    """Where the largest error cannot be helped, this at least follows the rest of the function."""
    samples, units = target.samples(201), demand.units
    units = units if units is None else min(units, (len(samples) - 1) // 3)
    return Outcome(solve(Task(samples, units, constraints)), demand, math.inf, flaw, flaw.error)
