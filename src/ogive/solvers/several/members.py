"""Fitting one network of a given size to several inputs."""

import math
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.driver import Stretch, Trace, drive
from ogive.solvers.layout import Layout
from ogive.solvers.several.evidence import FINEST, EvidenceDescent, Plan, posterior
from ogive.solvers.several.narrowing import narrowed
from ogive.solvers.several.table import Table
from ogive.solvers.status import Status

_MOST_STEPS, _MOST_LONG_STEPS = 300, 40  # On part of a long table, and then on all of it.
_STEEPNESS, _FIRST_HEIGHT = 2.5, 0.1  # A new unit bends within the data, and changes little yet.
_NARROW = 0.7  # If the data determine this share of its parameters, a network lacks units.
_EXCHANGES, _EXCHANGE_STEPS = 6, 10
_DEAD = 0.1  # A unit that moves the fit by this share of a standard error is dropped.


class Member(NamedTuple):
    """One network of an average, which may be the only one."""

    point: Array
    decay: Array
    error: float  # Expected on new points, in standard deviations of y.
    spent: float  # How many parameters the data determine.
    work: float  # Floating-point operations.
    status: Status
    trace: Trace


def from_random_start(table: Table, units: int, plan: Plan, rng: np.random.Generator) -> Member:
    """Part of a long table takes the network most of the way."""
    point = _random_units(table, units, rng)
    blocks = table.enough_blocks(len(point))
    part = table if blocks == table.blocks else table.part(blocks)
    member = _descended(part, point, plan, _MOST_STEPS)
    lacks_units = member.error > FINEST and member.spent > _NARROW * len(point)
    if plan.is_thorough and units and lacks_units:
        member = _with_exchanged_units(part, member, plan, rng)
    if part is table:
        return member
    final = continued(table, member.point, plan._replace(is_thorough=False), _MOST_LONG_STEPS)
    return final._replace(work=member.work + final.work, trace=member.trace + final.trace)


def continued(table: Table, point: Array, plan: Plan, steps: int = _MOST_STEPS) -> Member:
    """Descend from a start that may be good, which the usual first decay would spoil."""
    if math.isfinite(plan.first_update):
        misfit = min(table.residual(point)[1] / table.count, 1.0)
        plan = plan._replace(first_decay=1e-2 * misfit + 1e-30, first_update=0)
    return _descended(table, point, plan, steps)


def leverage(table: Table, point: Array, decay: Array, u: Array) -> Array:
    """The linearised variance of the fit at each of the points u, over that of one sample."""
    spread = posterior(table.gram(point), decay)[0] @ table.jacobian(point, u)
    return np.asarray(np.einsum("ij,ij->j", spread, spread))


def without_dead_units(table: Table, member: Member) -> Member:
    """Drop the units that the decay has brought to nothing."""
    _, height, weight, bias = table.parts(member.point)
    effect = abs(height) * np.hypot(np.linalg.norm(weight, axis=1), bias) / 4
    is_alive = effect > _DEAD * min(member.error, 1.0) / math.sqrt(table.count)
    kept = table.layout(member.point).entries(is_alive)
    return member._replace(point=member.point[kept], decay=member.decay[kept])


def _random_units(
    table: Table, count: int, rng: np.random.Generator, chances: Array | None = None
) -> Array:
    """Units in random directions. Each passes through a sample, so they gather where data do."""
    varies = table.spread > 0
    weight = rng.normal(0, varies * _STEEPNESS / math.sqrt(varies.sum() or 1), (count, len(varies)))
    through = table.x[1:, rng.choice(table.distinct, count, p=chances)].T
    height = rng.normal(0, _FIRST_HEIGHT if table.scale else 0.0, count)
    return Layout.join(np.zeros(table.terms), height, weight.ravel(), -np.vecdot(weight, through))


def _descended(table: Table, point: Array, plan: Plan, steps: int) -> Member:
    descent, size = EvidenceDescent(table, point, plan), len(point)
    status, trace = drive(descent, steps)
    spent = posterior(descent.gram(), descent.decay)[1].sum()
    gram_rows = table.enough_blocks(size) * table.block
    work = descent.steps * size * (size * (gram_rows + 2 * size) + 100 * table.distinct)
    error = descent.expected_error(spent)
    return Member(descent.point, descent.decay, error, spent, work, status, trace)


def _with_exchanged_units(
    table: Table, best: Member, plan: Plan, rng: np.random.Generator
) -> Member:
    """Leave a poor minimum: add units where the error is large, then drop the least useful.

    The history gains a step for each exchange that pays.
    """
    units, trace = table.layout(best.point).units, best.trace
    brief = plan._replace(is_thorough=False)
    for _ in range(_EXCHANGES):
        squares = table.residual(best.point)[0][: table.distinct] ** 2
        spare = _random_units(table, 1 + units // 3, rng, squares / squares.sum())
        spare[table.layout(spare).heights] = 0.0
        wide = continued(table, table.joined([spare, best.point]), brief, _EXCHANGE_STEPS)
        narrow = narrowed(table, wide.point, units, wide.decay)
        rival = continued(table, narrow, brief, 2 * _EXCHANGE_STEPS)
        if rival.error < best.error:
            best, last = rival, rival.trace[-1]
            trace += (Stretch(last.losses[-1:], last.point),)
    final = continued(table, best.point, plan)
    return final._replace(trace=trace + final.trace[1:])
