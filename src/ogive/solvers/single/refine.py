"""Improving one candidate by Levenberg-Marquardt steps."""

import math
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.driver import Stretch, Trace, drive
from ogive.solvers.rules import PRECISE_ERROR
from ogive.solvers.single.kernels import levenberg
from ogive.solvers.single.problem import Problem
from ogive.solvers.status import STATUSES, Status

_LEAST_RIDGE_ERROR = 1e-16  # In ranges of y. The ridge is never below that of such an error.
_DISTINCT = 1.01  # Candidates whose losses differ by less have reached the same valley.
_BLOCK_WORK = 10**9  # Operations between two looks for Ctrl-C.
_SNAPSHOT_GROWTH = 1.7  # Each snapshot costs a call of the kernel, so they thin out quickly.


class Effort(NamedTuple):
    """How hard to try."""

    steps: int
    tolerance: float  # On the relative gain of a step.
    trials: int  # Spent before a precise fit may stop.


PROJECT = Effort(steps=0, tolerance=0.0, trials=0)  # Only the linear parameters are solved for.
SCOUT = Effort(steps=20, tolerance=1e-3, trials=150)
FIRM = Effort(steps=60, tolerance=1e-5, trials=300)
FULL = Effort(steps=300, tolerance=1e-15, trials=300)


class Candidate(NamedTuple):
    """A point, and how it fares."""

    point: Array
    loss: float  # With the ridge's penalty. For a new point, a guess that sets the first ridge.
    height_limit: float
    squares: float = math.inf  # Without it. Both count overshoot between the samples as residuals.
    residual: Array = np.empty(0)
    status: Status = Status.STEP_LIMIT
    trace: Trace = ()
    ridge: float | None = None
    """If set, this is a smoother: its units stay as they are, under this ridge."""
    steepest: float = math.inf
    """A limit on the size of the weights, beyond that of the problem."""


class _Run:
    """A `Stepper` for one input."""

    def __init__(self, problem: Problem, start: Candidate, effort: Effort) -> None:
        self.problem, self.start, self.point = problem, start, start.point.copy()
        self.model, self.space = problem.confine(self.point, start.steepest)
        self.goal = levenberg.Goal(
            tolerance=effort.tolerance,
            least_ridge=math.sqrt(problem.loss_at(_LEAST_RIDGE_ERROR)),
            height_limit=start.height_limit,
            exact_loss=problem.loss_at(problem.rounding),
            precise_loss=problem.loss_at(PRECISE_ERROR),
            trials=float(effort.trials),
        )
        self.state = np.zeros(levenberg.STATE_SIZE)
        ridge = start.ridge or math.sqrt(start.loss) / start.height_limit
        self.state[levenberg.RIDGE] = max(ridge, self.goal.least_ridge)
        self.longest_block = 1 + _BLOCK_WORK // (len(problem.t) * len(self.point) ** 2)

    @property
    def loss(self) -> float:
        return self.problem.reported_loss(float(self.state[levenberg.SQUARES]))

    def iterate(self, squares: Array) -> tuple[int, int]:
        return levenberg.iterate(self.model, self.space, self.goal, self.point, self.state, squares)

    def advance(self, losses: Array) -> tuple[int, int]:
        taken, code = self.iterate(losses)
        losses[:taken] = [self.problem.reported_loss(each) for each in losses[:taken].tolist()]
        return taken, code

    def outcome(self, status: Status, trace: Trace) -> Candidate:
        # The kernel does not see the scatter within bins and among repeats.
        if status == Status.EXACT and self.problem.pure_error > self.goal.exact_loss:
            status = Status.PRECISE
        if status == Status.PRECISE and self.problem.pure_error > self.goal.precise_loss:
            status = Status.CONVERGED
        overshoot = self.problem.overshoot(self.point)
        return self.start._replace(
            point=self.point,
            loss=float(self.state[levenberg.LOSS]) + overshoot,
            squares=float(self.state[levenberg.SQUARES]) + overshoot,
            residual=self.space.trial.columns[0, : len(self.problem.t)].copy(),
            status=status,
            trace=self.start.trace + trace,
        )


def refine(problem: Problem, start: Candidate, effort: Effort) -> Candidate:
    """Descend from a candidate, and record every step."""
    if start.ridge is not None:
        return scout(problem, start, PROJECT)._replace(status=Status.CONVERGED)
    run = _Run(problem, start, effort)
    run.iterate(np.empty(0))
    status, trace = drive(run, effort.steps, _SNAPSHOT_GROWTH)
    # Even without a step the projection has moved the point, and a trace must end at the fit.
    return run.outcome(status, trace[1:] if start.trace and len(trace) > 1 else trace)


def scout(problem: Problem, start: Candidate, effort: Effort = SCOUT) -> Candidate:
    """Descend from one of many rival candidates. That counts as one step of the history."""
    run = _Run(problem, start, effort)
    _, code = run.iterate(np.empty(effort.steps))
    return run.outcome(STATUSES[code], (Stretch(np.array([run.loss]), run.point),))


def unlike(candidates: list[Candidate]) -> list[Candidate]:
    """Best first, without those that have reached the same valley."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda candidate: candidate.loss):
        if not kept or candidate.loss > _DISTINCT * kept[-1].loss:
            kept.append(candidate)
    return kept


def least(candidates: list[Candidate]) -> Candidate:
    return min(candidates, key=lambda candidate: candidate.loss)
