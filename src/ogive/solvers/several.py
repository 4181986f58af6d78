"""The solver for several inputs: widen a network until it has room to spare, then average a few."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers import robust
from ogive.solvers.driver import History, Status, Stretch, Trace, drive
from ogive.solvers.evidence import EvidenceDescent, Plan, posterior
from ogive.solvers.rows import Rows, on_one_blas_thread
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
_FINEST = 1e-7  # The normal equations allow little more.
_MOST_MEMBERS = 8
_MOST_STEPS, _MOST_LONG_STEPS = 300, 40
_WORK = 2e11  # Floating-point operations, after which no further member is begun.
_STEEPNESS = 2.5
_MOST_ROUNDS = 6


class Member(NamedTuple):
    """One network of an average."""

    point: Array
    decay: Array
    error: float  # Expected on new points, in standard deviations of y.
    spent: float  # How many parameters the data determine.
    work: float
    status: Status
    trace: Trace


@dataclass(frozen=True, eq=False, kw_only=True)
class Average(Solution):
    """A solution that is the mean of its members."""

    rows: Rows
    members: tuple[Member, ...]


@on_one_blas_thread
def solve(
    task: Task, rng: np.random.Generator, decay: float | None, copies: Array | None
) -> Average:
    """Fit a network to samples. `copies` says how many times each one counts."""
    samples = task.samples
    widest = _checked_size(task)
    copies = np.ones(len(samples)) if copies is None else copies
    root_weight = np.ones(len(samples)) if samples.root_weight is None else samples.root_weight
    rows, trust = Rows(samples, root_weight**2, copies, task.constraints.linear), None
    # A network that stands alone is worth converging further than one of several.
    plan = Plan(patience=1 if task.units is None else 10)
    if decay is not None:
        plan = plan._replace(first_decay=decay, first_update=math.inf)
    first = _first_member(task, rows, plan, widest, rng)
    for _ in range(_MOST_ROUNDS if task.robust else 0):
        residual = (samples.y - rows.network(first.point).at_u(samples.u)) * root_weight
        last = trust
        spent = min(first.spent, len(samples) / 3)
        trust = robust.next_weights(residual, spent, APPROXIMATION * rows.scale)
        rows = Rows(samples, (root_weight * trust) ** 2, copies, task.constraints.linear)
        first = _first_member(task, rows, plan, widest, rng)
        if last is not None and np.mean(abs(trust - last)) < 0.02:
            break

    members, trace = [first], first.trace
    if task.units is None:
        members, trace = _averaged(rows, first, plan, rng)
    network, history = rows.network(trace[-1].point), History(trace, rows.network)
    return Average(network, first.status, history, trust, rows=rows, members=tuple(members))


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
        return _descended(rows, rows.point(task.start), plan, _MOST_STEPS, is_warm=True)
    if task.units is not None:
        return _member(rows, task.units, plan, rng)
    units = _FIRST_UNITS if rows.scale and rows.spread.any() else 0
    best = _member(rows, units, plan, rng)
    has_gained = True
    while 0 < units < widest and best.error > _FINEST:
        is_full = best.spent > _FULL * len(best.point)
        # Fine detail can hide from a narrow network altogether.
        is_blind = best.error > 0.7 and rows.count > 2 * units * (rows.inputs + 2)
        if not (is_full or is_blind or has_gained):
            break
        units = min(round(2.5 * units), widest)
        wider = _member(rows, units, plan, rng)
        has_gained = wider.error < 0.85 * best.error
        best = wider if is_full or has_gained else best
    return best


def _averaged(
    rows: Rows, first: Member, plan: Plan, rng: np.random.Generator
) -> tuple[list[Member], Trace]:
    """Fits from other starts err in other ways. The history gains a step for each of them."""
    units = len(rows.units(first.point))
    members, trace = [_pruned(rows, first)], first.trace
    while True:
        point = rows.average([member.point for member in members])
        trace += (Stretch(np.array([rows.loss(rows.residual(point)[1])]), point),)
        is_enough = len(members) == _MOST_MEMBERS or sum(each.work for each in members) > _WORK
        if is_enough or first.error < APPROXIMATION or len(point) == rows.terms:
            return members, trace
        members.append(_pruned(rows, _member(rows, units, plan, rng)))


def _member(rows: Rows, units: int, plan: Plan, rng: np.random.Generator) -> Member:
    """Fit one network from a random start. Part of a long table takes it most of the way."""
    point = _random_point(rows, units, rng)
    blocks = rows.enough_blocks(len(point))
    if blocks == rows.blocks:
        return _descended(rows, point, plan, _MOST_STEPS)
    rough = _descended(rows.part(blocks), point, plan, _MOST_STEPS)
    final = _descended(rows, rough.point, plan._replace(patience=1), _MOST_LONG_STEPS, is_warm=True)
    return final._replace(work=rough.work + final.work, trace=rough.trace + final.trace)


def _random_point(rows: Rows, units: int, rng: np.random.Generator) -> Array:
    """Units in random directions. Each passes through a sample, so they gather where data do."""
    varies = rows.spread > 0
    weight = rng.normal(0, _STEEPNESS / math.sqrt(varies.sum() or 1), (units, rows.inputs)) * varies
    through = rows.x[1:, rng.integers(rows.distinct, size=units)].T
    height = rng.normal(0, 0.1 if rows.scale else 0.0, units)
    table = np.column_stack([-np.vecdot(weight, through), weight, height])
    return np.append(table, np.zeros(rows.terms))


def _descended(rows: Rows, point: Array, plan: Plan, steps: int, is_warm: bool = False) -> Member:
    if is_warm and math.isfinite(plan.first_update):  # A heavy decay would spoil a good start.
        misfit = min(rows.residual(point)[1] / rows.count, 1.0)
        plan = plan._replace(first_decay=1e-2 * misfit + 1e-30, first_update=0)
    descent, size = EvidenceDescent(rows, point, plan), len(point)
    status, trace = drive(descent, steps)
    spent = posterior(descent.gram(), descent.decay)[1].sum()
    gram_rows = rows.enough_blocks(size) * rows.block
    work = descent.steps * size * (size * (gram_rows + 2 * size) + 100 * rows.distinct)
    error = descent.expected_error(spent)
    return Member(descent.point, descent.decay, error, spent, work, status, trace)


def _pruned(rows: Rows, member: Member) -> Member:
    """Drop the units that the decay has brought to nothing."""
    units = rows.units(member.point)
    effect = abs(units[:, -1]) * np.linalg.norm(units[:, :-1], axis=1) / 4
    is_alive = effect > 0.1 * min(member.error, 1.0) / math.sqrt(rows.count)
    kept = np.append(is_alive.repeat(rows.inputs + 2), np.ones(rows.terms, bool))
    return member._replace(point=member.point[kept], decay=member.decay[kept], trace=())
