"""The solver for several inputs.

With the size open it has two rivals. A committee of Gaussian processes, carried into one wide
layer, is best on few runs and on grids. Narrow networks found by descent are best on many rows, and
where the function follows a few directions. Rows left out decide the share of each.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ogive.model.arrays import Array, Rows
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.driver import Stretch
from ogive.solvers.noise import Residuals
from ogive.solvers.rounds import ONE_CURVE, fit_in_rounds
from ogive.solvers.samples import Samples
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.design import Design
from ogive.solvers.several.ensemble import FIRST_UNITS, FULL_WORK, completed, first_member
from ogive.solvers.several.evidence import APPROXIMATION, Plan
from ogive.solvers.several.members import Member, continued, from_random_start
from ogive.solvers.several.process.committee import Committee
from ogive.solvers.several.rivals import Outcome, contest
from ogive.solvers.several.surrogate import on_best_axis
from ogive.solvers.several.table import Table
from ogive.solvers.status import Status
from ogive.solvers.task import Solution, Task

MOST_INPUTS = 300
MOST_PARAMETERS = 3000
MOST_ENTRIES = 2 * 10**9
"""Of the Jacobian: rows × parameters. It is never held, but is worked through at every step."""

_WIDEST_PARAMETERS = 500
_STIFF = Plan(first_decay=0.03, first_update=math.inf)
_USUAL = 4.0  # In interquartile ranges of y, from its median.
_SETTLED_WEIGHTS = 0.02  # A mean change below this is no reason for a further descent.


@dataclass(frozen=True, eq=False, kw_only=True)
class Blend(Solution):
    """A solution with several inputs."""

    table: Table
    plan: Plan
    members: tuple[Member, ...]  # The network is their mean. Empty if a committee has a share.
    committee: Committee | None = None
    error: float = math.nan  # At new points, in the user's y, if the size was open.
    row_error: float = math.nan  # The same at a grid's levels.

    def residuals(self) -> Residuals:
        spent = np.mean([member.spent for member in self.members] or 0)
        return _residuals(self.task.samples, self.table, self.network, float(spent))


@one_blas_thread
def solve(task: Task, rng: np.random.Generator, decay: float | None, copies: Array | None) -> Blend:
    """Fit a network to samples. `copies` says how many times each one counts."""
    noise = task.samples.noise
    plan = Plan(is_thorough=task.units is not None, is_exact=noise.kind == "none")
    if decay is not None:
        plan = plan._replace(first_decay=decay, first_update=math.inf)
    engine = _Engine(task, rng, copies)
    if noise.follows_fit:  # A flexible network would follow outliers from the start.
        engine.task = replace(task, units=min(FIRST_UNITS, engine.widest), start=None)
        fit_in_rounds(engine, ONE_CURVE)
    engine.task, engine.plan = task, plan
    if task.units is not None or noise.follows_fit:
        fit_in_rounds(engine, ONE_CURVE)
    if task.units is None:
        return _of_open_size(engine, decay is None and not task.constraints.linear)
    table, best = engine.table, engine.best
    return Blend(
        task, best.status, best.trace, table.network, table=table, plan=plan, members=(best,)
    )


def _of_open_size(engine: "_Engine", may_use_processes: bool) -> Blend:
    task, table, plan, rng = engine.task, engine.table, engine.plan, engine.rng
    committee = None
    if may_use_processes:
        design = Design(table, task.samples.noise)
        committee = Committee(design) if design.suits_a_process else None
        engine.task = task = replace(task, samples=on_best_axis(task.samples, design, committee))
        table = engine.new_table() if task.samples.axis.knee else table
    if committee is not None:
        found = contest(committee, table, task.start, plan, engine.widest, rng)
    else:
        first = first_member(table, plan, engine.widest, math.inf, rng)
        ensemble = completed(table, first, plan, FULL_WORK, rng)
        mean = table.average([each.point for each in ensemble.members])
        error = ensemble.error * table.scale
        found = Outcome(mean, ensemble.members, error, error)
    point, members, error, row_error = found
    status, course = (members[0].status, members[0].trace) if members else (Status.CONVERGED, ())
    trace = (*course, Stretch(np.array([table.loss(table.residual(point)[1])]), point))
    blend = Blend(task, status, trace, table.network, table=table, plan=plan, members=members)
    return replace(blend, committee=committee, error=error, row_error=row_error)


class _Engine:
    """An `Engine` of `ogive.solvers.rounds`, for one network."""

    best: Member

    def __init__(self, task: Task, rng: np.random.Generator, copies: Array | None) -> None:
        self.task, self.rng, self.plan, self.noise = task, rng, _STIFF, task.samples.noise
        self.widest, self.weights = _checked_size(task), np.ones(len(task.samples))
        self.copies = self.weights if copies is None else copies
        if self.noise.follows_fit:
            self.weights = _first_weights(task.samples.y)
        self.table = self.new_table()

    def weigh(self, rows: Rows, weights: Array | None) -> None:
        assert weights is not None
        self.has_changed = np.mean(abs(weights - self.weights)) > _SETTLED_WEIGHTS
        if self.has_changed:
            network, self.weights = self.table.network(self.best.point), weights
            self.table = self.new_table()
            self.best = self.best._replace(point=self.table.point(network))

    def search(self, rows: Rows) -> Rows:
        task, table, plan = self.task, self.table, self.plan
        if task.units is None:
            (self.best,) = first_member(table, plan, self.widest, math.inf, self.rng).members
        elif task.start is None:
            self.best = from_random_start(table, task.units, plan, self.rng)
        else:
            self.best = continued(table, table.point(task.start), plan)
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

    def new_table(self) -> Table:
        samples = self.task.samples
        root_weight = self.weights * (1.0 if samples.root_weight is None else samples.root_weight)
        return Table(samples, root_weight**2, self.copies, self.task.constraints.linear)


def _first_weights(y: Array) -> Array:
    """A value far beyond the others, such as the code for a failed run, would rule any start."""
    low, middle, high = np.quantile(y, [0.25, 0.5, 0.75])
    reach = _USUAL * (high - low) or np.inf
    return np.asarray(1 / np.clip(abs(y - middle) / reach, 1, 1e50) ** 2)


def _residuals(samples: Samples, table: Table, network: SigmoidSum, spent: float) -> Residuals:
    return samples.residuals(network, spent)._replace(resolution=APPROXIMATION * table.scale)


def widest_units(inputs: int) -> int:
    """The most that a network found by descent has, if its size is chosen."""
    return max(FIRST_UNITS, _WIDEST_PARAMETERS // (inputs + 2))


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
    units = FIRST_UNITS if task.units is None else task.units
    if units > room:
        remedy = "fewer inputs or rows" if room < 1 else f"at most {room} units, or fewer inputs"
        raise ValueError(
            f"{units} units on {inputs} inputs and {points:,} rows are too large for this method, "
            f"which takes {MOST_PARAMETERS:,} parameters and {MOST_ENTRIES:,} rows × parameters; "
            f"use {remedy}"
        )
    return min(room, widest_units(inputs))
