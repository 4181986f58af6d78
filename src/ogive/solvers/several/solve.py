"""The solver for several inputs: widen a network until it has room to spare, then average a few."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ogive.model.arrays import Array, Rows
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.driver import Stretch, Trace
from ogive.solvers.noise import Residuals
from ogive.solvers.rounds import ONE_CURVE, fit_in_rounds
from ogive.solvers.samples import Samples
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.evidence import FINEST, Plan
from ogive.solvers.several.members import Member, continued, from_random_start, without_dead_units
from ogive.solvers.several.table import Table
from ogive.solvers.task import Solution, Task

MOST_INPUTS = 300
MOST_PARAMETERS = 3000
MOST_ENTRIES = 2 * 10**9
"""Of the Jacobian: rows × parameters. It is never held, but is worked through at every step."""
APPROXIMATION = 1e-3
"""A fit whose RMS error is below this share of y's standard deviation is taken to see no noise."""

_FIRST_UNITS, _WIDENING, _WIDEST_PARAMETERS = 8, 2.5, 500  # Few sizes span what a fit can afford.
_FULL = 0.55  # A network in which the data determine this share of the parameters is too narrow.
_BLIND = 0.7  # One that leaves this much of y's spread may have missed fine detail altogether.
_CLEAR_GAIN, _NO_WORSE = 0.85, 1.2  # Errors from random starts differ by this much by chance.
_MOST_MEMBERS = 8  # More would lower the error of their mean by next to nothing.
_WORK = 2e11  # Floating-point operations, after which no further member is begun.
_STIFF = Plan(first_decay=0.03, first_update=math.inf)
_SETTLED_WEIGHTS = 0.02  # A mean change below this is no reason for a further descent.


@dataclass(frozen=True, eq=False, kw_only=True)
class Average(Solution):
    """A solution that is the mean of its members."""

    table: Table
    members: tuple[Member, ...]

    def residuals(self) -> Residuals:
        spent = np.mean([member.spent for member in self.members])
        return _residuals(self.task.samples, self.table, self.network, float(spent))


@one_blas_thread
def solve(
    task: Task, rng: np.random.Generator, decay: float | None, copies: Array | None
) -> Average:
    """Fit a network to samples. `copies` says how many times each one counts."""
    plan = Plan(is_thorough=task.units is not None)
    if decay is not None:
        plan = plan._replace(first_decay=decay, first_update=math.inf)
    engine = _Engine(task, rng, copies)
    if task.samples.noise.follows_fit:  # A flexible network would follow outliers from the start.
        engine.task = replace(task, units=min(_FIRST_UNITS, engine.widest), start=None)
        fit_in_rounds(engine, ONE_CURVE)
    engine.task, engine.plan = task, plan
    fit_in_rounds(engine, ONE_CURVE)
    table, first = engine.table, engine.best
    members, trace = [first], first.trace
    if task.units is None:
        members, trace = _averaged(table, first, plan, rng)
    return Average(task, first.status, trace, table.network, table=table, members=tuple(members))


class _Engine:
    """An `Engine` of `ogive.solvers.rounds`, for the first member."""

    best: Member

    def __init__(self, task: Task, rng: np.random.Generator, copies: Array | None) -> None:
        self.task, self.rng, self.plan, self.noise = task, rng, _STIFF, task.samples.noise
        self.widest, self.weights = _checked_size(task), np.ones(len(task.samples))
        self.copies = self.weights if copies is None else copies
        self.table = self._table()

    def weigh(self, rows: Rows, weights: Array | None) -> None:
        assert weights is not None
        self.has_changed = np.mean(abs(weights - self.weights)) > _SETTLED_WEIGHTS
        if self.has_changed:
            network, self.weights = self.table.network(self.best.point), weights
            self.table = self._table()
            self.best = self.best._replace(point=self.table.point(network))

    def search(self, rows: Rows) -> Rows:
        self.best = _first_member(self.task, self.table, self.plan, self.widest, self.rng)
        return rows

    def polish(self, rows: Rows) -> None:
        """Every descent has gone to its end."""

    def refine(self, rows: Rows, is_final: bool) -> float:
        if not self.has_changed:
            return 0.0
        before = self.table.residual(self.best.point)[0]
        self.best = continued(self.table, self.best.point, self.plan)
        move = (self.table.residual(self.best.point)[0] - before) * self.table.scale
        return float(move @ move)

    def residuals(self, rows: Rows) -> Residuals:
        network = self.table.network(self.best.point)
        return _residuals(self.task.samples, self.table, network, self.best.spent)

    def squares(self, rows: Rows) -> tuple[float, float]:
        return self.table.residual(self.best.point)[1] * self.table.scale**2, self.table.count

    def _table(self) -> Table:
        samples = self.task.samples
        root_weight = self.weights * (1.0 if samples.root_weight is None else samples.root_weight)
        return Table(samples, root_weight**2, self.copies, self.task.constraints.linear)


def _residuals(samples: Samples, table: Table, network: SigmoidSum, spent: float) -> Residuals:
    return samples.residuals(network, spent)._replace(resolution=APPROXIMATION * table.scale)


def _checked_size(task: Task) -> int:
    """The most units that one member may have."""
    points, inputs = len(task.samples), task.samples.u[0].size
    if inputs > MOST_INPUTS:
        raise ValueError(
            f"x has {inputs:,} inputs, but this method takes at most {MOST_INPUTS}; "
            "select or combine some, or check that x has a row for each point"
        )
    baseline = 1 + task.constraints.linear * inputs
    room = (min(MOST_PARAMETERS, MOST_ENTRIES // points) - baseline) // (inputs + 2)
    units = _FIRST_UNITS if task.units is None else task.units
    if units > room:
        remedy = "fewer inputs or rows" if room < 1 else f"at most {room} units, or fewer inputs"
        raise ValueError(
            f"{units} units on {inputs} inputs and {points:,} rows are too large for this method, "
            f"which takes {MOST_PARAMETERS:,} parameters and {MOST_ENTRIES:,} rows × parameters; "
            f"use {remedy}"
        )
    return min(room, max(_FIRST_UNITS, _WIDEST_PARAMETERS // (inputs + 2)))


def _first_member(
    task: Task, table: Table, plan: Plan, widest: int, rng: np.random.Generator
) -> Member:
    if task.start is not None:
        return continued(table, table.point(task.start), plan)
    if task.units is not None:
        return from_random_start(table, task.units, plan, rng)
    units = _FIRST_UNITS if table.scale and table.spread.any() else 0
    best = from_random_start(table, units, plan, rng)
    has_gained = True
    while 0 < units < widest and best.error > FINEST:
        is_full = best.spent > _FULL * len(best.point)
        is_blind = best.error > _BLIND and table.count > 2 * units * (table.inputs + 2)
        if not (is_full or is_blind or has_gained):
            break
        units = min(round(_WIDENING * units), widest)
        wider = from_random_start(table, units, plan, rng)
        has_gained = wider.error < _CLEAR_GAIN * best.error
        if has_gained or (is_full and wider.error < _NO_WORSE * best.error):
            best = wider
    return best


def _averaged(
    table: Table, first: Member, plan: Plan, rng: np.random.Generator
) -> tuple[list[Member], Trace]:
    """Fits from other starts err in other ways. The history gains a step for each of them."""
    units = table.layout(first.point).units
    members, trace = [without_dead_units(table, first)], first.trace
    while True:
        point = table.average([member.point for member in members])
        trace += (Stretch(np.array([table.loss(table.residual(point)[1])]), point),)
        is_enough = len(members) == _MOST_MEMBERS or sum(each.work for each in members) > _WORK
        if is_enough or first.error < APPROXIMATION or len(point) == table.terms:
            return members, trace
        members.append(without_dead_units(table, from_random_start(table, units, plan, rng)))
