"""Fitting one network of a given size to several inputs."""

import math
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.driver import Status, Stretch, Trace, drive
from ogive.solvers.several.evidence import EvidenceDescent, Plan, posterior
from ogive.solvers.several.rows import Rows

FINEST = 1e-7
"""An error, in standard deviations of y, below which the normal equations allow little more."""

_MOST_STEPS, _MOST_LONG_STEPS = 300, 40
_STEEPNESS = 2.5
_EXCHANGES, _EXCHANGE_STEPS = 6, 10


class Member(NamedTuple):
    """One network of an average, which may be the only one."""

    point: Array
    decay: Array
    error: float  # Expected on new points, in standard deviations of y.
    spent: float  # How many parameters the data determine.
    work: float  # Floating-point operations.
    status: Status
    trace: Trace


def from_random_start(rows: Rows, units: int, plan: Plan, rng: np.random.Generator) -> Member:
    """Part of a long table takes the network most of the way."""
    point = np.append(_random_units(rows, units, rng), np.zeros(rows.terms))
    blocks = rows.enough_blocks(len(point))
    part = rows if blocks == rows.blocks else rows.part(blocks)
    member = _descended(part, point, plan, _MOST_STEPS)
    lacks_units = member.error > FINEST and member.spent > 0.7 * len(point)
    if plan.is_thorough and units and lacks_units:
        member = _with_exchanged_units(part, member, plan, rng)
    if part is rows:
        return member
    final = continued(rows, member.point, plan._replace(is_thorough=False), _MOST_LONG_STEPS)
    return final._replace(work=member.work + final.work, trace=member.trace + final.trace)


def continued(rows: Rows, point: Array, plan: Plan, steps: int = _MOST_STEPS) -> Member:
    """Descend from a start that may be good, which the usual first decay would spoil."""
    if math.isfinite(plan.first_update):
        misfit = min(rows.residual(point)[1] / rows.count, 1.0)
        plan = plan._replace(first_decay=1e-2 * misfit + 1e-30, first_update=0)
    return _descended(rows, point, plan, steps)


def without_dead_units(rows: Rows, member: Member) -> Member:
    """Drop the units that the decay has brought to nothing."""
    units = rows.units(member.point)
    effect = abs(units[:, -1]) * np.linalg.norm(units[:, :-1], axis=1) / 4
    is_alive = effect > 0.1 * min(member.error, 1.0) / math.sqrt(rows.count)
    kept = np.append(is_alive.repeat(rows.inputs + 2), np.ones(rows.terms, bool))
    return member._replace(point=member.point[kept], decay=member.decay[kept], trace=())


def _random_units(
    rows: Rows, count: int, rng: np.random.Generator, chances: Array | None = None
) -> Array:
    """Units in random directions. Each passes through a sample, so they gather where data do."""
    varies = rows.spread > 0
    weight = rng.normal(0, _STEEPNESS / math.sqrt(varies.sum() or 1), (count, rows.inputs)) * varies
    through = rows.x[1:, rng.choice(rows.distinct, count, p=chances)].T
    height = rng.normal(0, 0.1 if rows.scale else 0.0, count)
    return np.column_stack([-np.vecdot(weight, through), weight, height])


def _descended(rows: Rows, point: Array, plan: Plan, steps: int) -> Member:
    descent, size = EvidenceDescent(rows, point, plan), len(point)
    status, trace = drive(descent, steps)
    spent = posterior(descent.gram(), descent.decay)[1].sum()
    gram_rows = rows.enough_blocks(size) * rows.block
    work = descent.steps * size * (size * (gram_rows + 2 * size) + 100 * rows.distinct)
    error = descent.expected_error(spent)
    return Member(descent.point, descent.decay, error, spent, work, status, trace)


def _with_exchanged_units(rows: Rows, best: Member, plan: Plan, rng: np.random.Generator) -> Member:
    """Leave a poor minimum: add units where the error is large, then drop the least useful.

    The history gains a step for each exchange that pays.
    """
    units, trace = len(rows.units(best.point)), best.trace
    brief = plan._replace(is_thorough=False)
    for _ in range(_EXCHANGES):
        squares = rows.residual(best.point)[0][: rows.distinct] ** 2
        spare = _random_units(rows, 1 + units // 3, rng, squares / squares.sum())
        spare[:, -1] = 0.0
        wide = continued(rows, np.append(spare, best.point), brief, _EXCHANGE_STEPS)
        rival = continued(rows, _narrowed(rows, wide, units), brief, 2 * _EXCHANGE_STEPS)
        if rival.error < best.error:
            best, last = rival, rival.trace[-1]
            trace += (Stretch(last.losses[-1:], last.point),)
    final = continued(rows, best.point, plan)
    return final._replace(trace=trace + final.trace[1:])


def _narrowed(rows: Rows, member: Member, units: int) -> Array:
    """Drop, one by one, the unit that the others' heights can best make up for."""
    point, gram = member.point.copy(), rows.gram(member.point)
    places = np.arange(len(point))
    unit_places, baseline = rows.units(places).copy(), places[-rows.terms :]
    while len(unit_places) > units:
        linear = np.append(unit_places[:, -1], baseline)
        inverse = posterior(gram[np.ix_(linear, linear)], member.decay[linear])[0]
        covariance, values = inverse.T @ inverse, point[linear]
        weakest = np.argmin((values**2 / covariance.diagonal())[: -rows.terms])
        point[linear] -= covariance[weakest] * values[weakest] / covariance[weakest, weakest]
        unit_places = np.delete(unit_places, weakest, axis=0)
    return np.asarray(point[np.append(unit_places, baseline)])
