"""The solver for several inputs: widen a network until it has room to spare, then average a few."""

import math
from dataclasses import dataclass

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers import robust
from ogive.solvers.driver import History, Stretch, Trace
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.evidence import Plan
from ogive.solvers.several.members import (
    FINEST,
    Member,
    continued,
    from_random_start,
    without_dead_units,
)
from ogive.solvers.several.rows import Rows
from ogive.solvers.solution import Solution, Task

MOST_INPUTS = 300
MOST_PARAMETERS = 3000
MOST_ENTRIES = 2 * 10**9
"""Of the Jacobian: rows × parameters. It is never held, but is worked through at every step."""
APPROXIMATION = 1e-3
"""A fit whose RMS error is below this share of y's standard deviation is taken to see no noise."""

_FIRST_UNITS = 8
_WIDEST_PARAMETERS = 500
_FULL = 0.55  # A network in which the data determine this share of the parameters is too narrow.
_MOST_MEMBERS = 8
_WORK = 2e11  # Floating-point operations, after which no further member is begun.
_STIFF_ROUNDS, _MOST_ROUNDS = 2, 8
_STIFF = Plan(first_decay=0.03, first_update=math.inf)


@dataclass(frozen=True, eq=False, kw_only=True)
class Average(Solution):
    """A solution that is the mean of its members."""

    rows: Rows
    members: tuple[Member, ...]


@one_blas_thread
def solve(
    task: Task, rng: np.random.Generator, decay: float | None, copies: Array | None
) -> Average:
    """Fit a network to samples. `copies` says how many times each one counts."""
    samples = task.samples
    widest = _checked_size(task)
    copies = np.ones(len(samples)) if copies is None else copies
    plan = Plan(is_thorough=task.units is not None)
    if decay is not None:
        plan = plan._replace(first_decay=decay, first_update=math.inf)
    root_weight = np.ones(len(samples)) if samples.root_weight is None else samples.root_weight
    trust = np.ones(len(samples))
    # A flexible network would follow the outliers, so stiff ones pick them out first.
    stiff_rounds = _STIFF_ROUNDS if task.robust else 0
    for rounds in range(_MOST_ROUNDS):
        weight = (root_weight * trust) ** 2
        rows = Rows(samples, weight, copies, task.constraints.linear)
        if rounds < stiff_rounds:
            first = from_random_start(rows, min(_FIRST_UNITS, widest), _STIFF, rng)
        else:
            first = _first_member(task, rows, plan, widest, rng)
        if not task.robust or rounds == _MOST_ROUNDS - 1:
            break
        residual = samples.weighted_residuals(rows.network(first.point))
        following = robust.next_weights(residual, first.spent, APPROXIMATION * rows.scale)
        if rounds >= stiff_rounds and np.mean(abs(following - trust)) < 0.02:
            break
        trust = following

    members, trace = [first], first.trace
    if task.units is None:
        members, trace = _averaged(rows, first, plan, rng)
    network, history = rows.network(trace[-1].point), History(trace, rows.network)
    final_trust = trust if task.robust else None
    return Average(network, first.status, history, final_trust, rows=rows, members=tuple(members))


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
    task: Task, rows: Rows, plan: Plan, widest: int, rng: np.random.Generator
) -> Member:
    if task.start is not None:
        return continued(rows, rows.point(task.start), plan)
    if task.units is not None:
        return from_random_start(rows, task.units, plan, rng)
    units = _FIRST_UNITS if rows.scale and rows.spread.any() else 0
    best = from_random_start(rows, units, plan, rng)
    has_gained = True
    while 0 < units < widest and best.error > FINEST:
        is_full = best.spent > _FULL * len(best.point)
        # Fine detail can hide from a narrow network altogether.
        is_blind = best.error > 0.7 and rows.count > 2 * units * (rows.inputs + 2)
        if not (is_full or is_blind or has_gained):
            break
        units = min(round(2.5 * units), widest)
        wider = from_random_start(rows, units, plan, rng)
        has_gained = wider.error < 0.85 * best.error
        if has_gained or (is_full and wider.error < 1.2 * best.error):
            best = wider
    return best


def _averaged(
    rows: Rows, first: Member, plan: Plan, rng: np.random.Generator
) -> tuple[list[Member], Trace]:
    """Fits from other starts err in other ways. The history gains a step for each of them."""
    units = len(rows.units(first.point))
    members, trace = [without_dead_units(rows, first)], first.trace
    while True:
        point = rows.average([member.point for member in members])
        trace += (Stretch(np.array([rows.loss(rows.residual(point)[1])]), point),)
        is_enough = len(members) == _MOST_MEMBERS or sum(each.work for each in members) > _WORK
        if is_enough or first.error < APPROXIMATION or len(point) == rows.terms:
            return members, trace
        members.append(without_dead_units(rows, from_random_start(rows, units, plan, rng)))
