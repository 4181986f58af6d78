"""Sharing a fit between a committee of processes and networks found by descent."""

import math
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.several.ensemble import FULL_WORK, Ensemble, completed, first_member
from ogive.solvers.several.evidence import Plan
from ogive.solvers.several.members import Member
from ogive.solvers.several.process.committee import Committee
from ogive.solvers.several.surrogate import carried, error_of, gap_near_rows
from ogive.solvers.several.table import Table

_LEAST_WORK, _MORE_MEMBERS = 4e8, 2.5  # Beside a committee, a large ensemble gains little.
_FEWEST_ROWS = 16  # With fewer, too few can be left out to judge a descent.
_EVEN_ODDS = 10.0  # The belief in equal shares is worth this many rows.
_LEAST_SHARE = 0.2  # A smaller one is not worth its units.
_PRECISE = 1e-5  # A descent with less error wins outright, as it has far fewer units.
_OUTCLASSED = 2.0  # A rival with so many times the other's error gets no share.


class Outcome(NamedTuple):
    point: Array
    members: tuple[Member, ...]  # If the point is their mean alone.
    error: float  # At new points, in the user's y.
    row_error: float  # The same where each input stays at one of its levels.


def contest(
    committee: Committee,
    table: Table,
    start: SigmoidSum | None,
    plan: Plan,
    widest: int,
    rng: np.random.Generator,
) -> Outcome:
    """Carry the committee into a layer, and add networks by descent where they help."""
    design = committee.design
    layer = carried(committee, table, start, rng)
    network = table.network(layer)
    error, gap = error_of(committee, network, rng), gap_near_rows(committee, network, rng)
    alone = Outcome(layer, (), error, math.hypot(committee.row_error * design.y_unit, gap))
    # Where the error lies between a grid's levels, no descent can know more than the committee.
    is_bridging = committee.is_quiet and committee.error > _OUTCLASSED * committee.row_error
    if (is_bridging and design.fills_box) or len(design.y) < _FEWEST_ROWS:
        return alone
    ensemble = first_member(table, plan, widest, alone.row_error / table.scale, rng)
    if not _share(committee, gap, table, ensemble)[0]:
        return alone
    work = max(_LEAST_WORK, min(_MORE_MEMBERS * ensemble.members[0].work, FULL_WORK))
    ensemble = completed(table, ensemble, plan, work, rng)
    share, error = _share(committee, gap, table, ensemble)
    mean = table.average([each.point for each in ensemble.members])
    descended = Outcome(mean, ensemble.members, error, ensemble.error * table.scale)
    if share in (0, 1):
        return descended if share else alone
    point = table.joined([table.scaled(layer, 1 - share), table.scaled(mean, share)])
    errors = np.sqrt((1 - share) * np.square(alone[2:]) + share * np.square(descended[2:]))
    return Outcome(point, (), *errors.tolist())


def _share(
    committee: Committee, gap: float, table: Table, ensemble: Ensemble
) -> tuple[float, float]:
    """The ensemble's share, by least squares on the rows that both have left out, and its error."""
    design = committee.design
    theirs = ensemble.left_out[: len(design.y)] * table.scale
    ours = (committee.left_out * np.sqrt(design.weight))[: len(theirs)] * design.y_unit
    stray = straying(committee, table.network(table.average([m.point for m in ensemble.members])))
    error = math.hypot(ensemble.error * table.scale, stray, committee.between * design.y_unit)
    # Between the levels, two fits that are as good as the committee differ by √2 of its error.
    excess = max(stray**2 - 2 * (committee.between * design.y_unit) ** 2, 0.0)
    squares = np.mean(ours**2) + gap**2, np.mean(theirs**2) + excess
    if squares[1] < (_PRECISE * table.scale) ** 2:
        return 1.0, error
    # On a long table the committee has seen too few rows to add anything, unless descent strays.
    if max(squares) > _OUTCLASSED**2 * min(squares) or design.is_long:
        return float(
            squares[1] < squares[0] or (design.is_long and not excess and not committee.is_quiet)
        ), error
    shared, belief = np.mean(ours * theirs), _EVEN_ODDS * min(squares) / len(theirs)
    share = (squares[0] - shared + belief / 2) / (sum(squares) - 2 * shared + belief)
    return (float(share) if _LEAST_SHARE < share < 1 - _LEAST_SHARE else float(share > 0.5)), error


def straying(committee: Committee, network: SigmoidSum) -> float:
    """How much further a network is from the committee between a grid's levels than at them."""
    design = committee.design
    if not design.is_gridded.any():
        return 0.0
    rows = design.x[:, : design.between.shape[1]]
    off, on = (
        np.mean((network(design.in_x(each)) - design.in_y(committee.mean(each))) ** 2)
        for each in (design.between, rows)
    )
    return math.sqrt(max(float(off - on), 0.0))
