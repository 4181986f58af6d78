"""Networks from random starts, each tried on rows that it has not seen."""

from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.several.evidence import APPROXIMATION, FINEST, Plan
from ogive.solvers.several.members import Member, continued, from_random_start, without_dead_units
from ogive.solvers.several.table import Table
from ogive.threads import each_in_threads

FIRST_UNITS = 8
FULL_WORK = 2e11
"""Floating-point operations, after which no further network is begun."""

_FOLDS, _LONGEST_FOLD = 8, 2000  # More members would lower the error of their mean by little.
_RESTARTS = 3  # Their median is not swayed by one poor minimum.
_ENOUGH_ROWS = 100  # So many rows left out give an error to about a quarter.
_WIDENING = 2.5  # Few sizes span what a fit can afford.
_HOPE = 1.3  # On noisy data, widening seldom makes up for more times a rival's error.
_NOISY = 0.04  # A rival's error above this is mostly noise, which a wider network cannot lower.
_WELL_DETERMINED = 3  # Rows for each parameter.
_FULL = 0.55  # A network in which the data determine this share of the parameters is too narrow.
_BLIND = 0.7  # One that leaves this much of y's spread may have missed fine detail altogether.
_CLEAR_GAIN, _NO_WORSE = 0.85, 1.2  # Errors from random starts differ by this much by chance.


class Ensemble(NamedTuple):
    """Networks to be averaged."""

    members: tuple[Member, ...]
    left_out: (
        Array  # The weighted residuals of the table's first rows, by members that lacked them.
    )

    @property
    def error(self) -> float:
        """On new rows, in standard deviations of y."""
        errors = self.left_out if len(self.left_out) else [each.error for each in self.members]
        return float(np.sqrt(np.mean(np.square(errors))))


def folds(table: Table) -> list[slice]:
    """Runs of rows to leave out, which may be empty. A table is shuffled, so any run is fair."""
    rows = min(table.distinct, _FOLDS * _LONGEST_FOLD) * table.can_leave_out
    ends = np.linspace(0, rows, 1 + min(_FOLDS, rows or _FOLDS)).astype(int)
    return list(map(slice, ends[:-1], ends[1:]))


def first_member(
    table: Table, plan: Plan, widest: int, rival: float, rng: np.random.Generator
) -> Ensemble:
    """One network, widened until it has room to spare or cannot hope to beat a `rival` error."""
    fold = folds(table)[0]
    rest, units = table.without(fold), FIRST_UNITS if table.scale and table.spread.any() else 0
    best, has_gained = from_random_start(rest, units, plan, rng), not _NOISY < rival < np.inf
    while 0 < units < widest and best.error > FINEST:
        is_full = best.spent > _FULL * len(best.point)
        is_blind = best.error > _BLIND and rest.count > 2 * units * (table.inputs + 2)
        is_hopeless = best.error > _HOPE * rival > _HOPE * APPROXIMATION
        if is_hopeless or not (is_full or is_blind or has_gained):
            break
        units = min(round(_WIDENING * units), widest)
        wider = from_random_start(rest, units, plan, rng)
        has_gained = wider.error < _CLEAR_GAIN * best.error
        if has_gained or (is_full and wider.error < _NO_WORSE * best.error):
            best = wider
    return Ensemble((best,), table.residual(best.point)[0][fold])


def completed(
    table: Table, first: Ensemble, plan: Plan, work: float, rng: np.random.Generator
) -> Ensemble:
    """Add what `work` allows: fits from other starts err in other ways, unless the data are exact.

    A network that stands alone gets back the rows that it lacked.
    """
    (leader,), units = first.members, table.layout(first.members[0].point).units
    count = int(work / (leader.work + 1)) if units and leader.error > APPROXIMATION else 0
    others = _on_folds(table, units, plan, folds(table)[1 : 1 + count], rng)
    members, left_out = (leader, *others.members), np.append(first.left_out, others.left_out)
    if not others.members:
        members = (final := continued(table, leader.point, plan),)
        if table.count > _WELL_DETERMINED * final.spent:  # Its error at new rows has fallen too.
            left_out *= min(final.error / (leader.error + 1e-300), 1.0)
    return Ensemble(tuple(without_dead_units(table, each) for each in members), left_out)


def cross_validated(table: Table, units: int, plan: Plan) -> float:
    """The error on new rows of a network of this size, in standard deviations of y."""
    enough = [fold for fold in folds(table) if fold.start < _ENOUGH_ROWS]
    return _on_folds(table, units, plan, enough, np.random.default_rng(0)).error


def restarted(table: Table, member: Member, plan: Plan) -> list[Member]:
    """Networks of the same size on the same rows, from other starts."""
    units, rngs = table.layout(member.point).units, np.random.default_rng(1).spawn(_RESTARTS)
    return each_in_threads(lambda rng: from_random_start(table, units, plan, rng), rngs)


def _on_folds(
    table: Table, units: int, plan: Plan, left_out: list[slice], rng: np.random.Generator
) -> Ensemble:
    def member(job: tuple[slice, int]) -> Member:
        return from_random_start(table.without(job[0]), units, plan, np.random.default_rng(job[1]))

    members = each_in_threads(member, [(fold, int(rng.integers(2**63))) for fold in left_out])
    residuals = [
        table.residual(each.point)[0][fold] for each, fold in zip(members, left_out, strict=True)
    ]
    return Ensemble(tuple(members), np.concatenate([np.empty(0), *residuals]))
