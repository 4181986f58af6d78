"""The error of a fit with several inputs in places where no row left out can show it."""

import math

import numpy as np

from ogive.inference.bands import curve_stderr
from ogive.inference.doubt import doubt_by_committee, doubt_network, doubt_points
from ogive.inference.uncertainty import Uncertainty
from ogive.model.arrays import Array
from ogive.solvers.several.design import Design
from ogive.solvers.several.ensemble import restarted
from ogive.solvers.several.evidence import FINEST
from ogive.solvers.several.members import leverage
from ogive.solvers.several.process.committee import Committee
from ogive.solvers.several.rivals import straying
from ogive.solvers.several.solve import Blend

CHANCE = 1.5
"""Rows left out may show this many times the expected error by chance."""

_LEVEL_FREEDOM = 2.5  # For Student's t, where the error is judged from a few levels of a grid.
_NEW_POINTS = 4000
_SMALL_ERROR = 0.01  # In standard deviations of y. A larger one hides those of the corners.
_LEAST_DOUBT = 0.1  # Of the error to expect. In places networks agree by chance.
_INTERACTION = 0.3  # What one that no row shows is taken to be, in standard deviations of y.


def between_levels(solution: Blend, design: Design, uncertainty: Uncertainty) -> Uncertainty:
    """No row shows what a network does between a grid's levels. Processes know what it should."""
    if not (design.is_gridded.any() and design.suits_a_process and solution.network.units):
        return uncertainty
    if solution.committee is not None:  # The solver has allowed for it in the error.
        return (
            doubted(solution, solution.committee, uncertainty)
            if design.is_coarse.any()
            else uncertainty
        )
    committee, at_rows = Committee(design), uncertainty.validation
    error = math.hypot(
        at_rows, committee.between * design.y_unit, straying(committee, solution.network)
    )
    uncertainty = uncertainty._replace(validation=error)
    return doubted(solution, committee, uncertainty) if error > CHANCE * at_rows else uncertainty


def between_rows(solution: Blend, design: Design, uncertainty: Uncertainty) -> Uncertainty:
    """A network may meet every row, those left out too, and still err in a corner or at a jump.

    Networks from other starts meet the rows as well, and show what those leave open.
    """
    network, table, (member, *others) = solution.network, solution.table, solution.members
    is_precise = member.error < _SMALL_ERROR and math.isfinite(uncertainty.validation)
    if others or design.is_long or not (is_precise and table.can_leave_out and network.units):
        return uncertainty
    new = design.in_x(_new_points(design))
    if uncertainty.doubt is not None:
        error = math.sqrt(_variance(solution, uncertainty, new).mean())
        return uncertainty._replace(validation=max(uncertainty.validation, error))
    x = np.vstack([new, design.in_x(doubt_points(design))])
    witnesses = restarted(table, member, solution.plan)
    squares = np.array([table.network(each.point)(x) - network(x) for each in witnesses]) ** 2
    gaps = squares[:, : len(new)].mean(axis=1)
    if (gap := np.median(gaps)) <= (FINEST * table.scale) ** 2:
        return uncertainty
    variance = leverage(table, member.point, member.decay, network.axis.to_u(x))
    variance = variance * (member.error * table.scale) ** 2 + squares[gaps <= gap].mean(axis=0)
    error = max(uncertainty.validation, math.sqrt(variance[: len(new)].mean()))
    return _expecting(error, design, uncertainty, x[len(new) :], variance[len(new) :])


def doubted(solution: Blend, committee: Committee, uncertainty: Uncertainty) -> Uncertainty:
    is_exact = uncertainty.law.kind == "none"
    doubt = doubt_by_committee(committee, solution.table, solution.network, is_exact)
    is_bridging = committee.between > committee.row_error and committee.design.is_coarse.any()
    freedom = _LEVEL_FREEDOM if is_bridging else uncertainty.freedom
    return uncertainty._replace(doubt=doubt, band_root=uncertainty.root, freedom=freedom)


def between_settings(solution: Blend, design: Design, uncertainty: Uncertainty) -> Uncertainty:
    """A row left out is predicted by its repeats, which says nothing of new settings. Bands do."""
    if design.repeats == 1 or not math.isfinite(uncertainty.validation):
        return uncertainty
    variance = _variance(solution, uncertainty, design.in_x(_new_points(design))).mean()
    error = math.sqrt(variance + uncertainty.noise**2)
    return uncertainty._replace(validation=max(uncertainty.validation, error))


def off_the_sweeps(solution: Blend, design: Design, uncertainty: Uncertainty) -> Uncertainty:
    """Inputs that never vary together seem to add up, whatever their interaction."""
    if not (design.never_crossed and math.isfinite(uncertainty.validation) and design.y.any()):
        return uncertainty
    new, table = _new_points(design), solution.table
    points = np.hstack([new, doubt_points(design)])
    squares = (points - np.median(design.x, axis=1, keepdims=True)) ** 2
    squares /= squares[:, :_NEW_POINTS].mean(axis=1, keepdims=True) + 1e-300
    unseen = sum(squares[j] * squares[k] for j, k in design.never_crossed)
    unseen *= (_INTERACTION * table.scale) ** 2
    error = math.sqrt(uncertainty.validation**2 + np.mean(unseen[:_NEW_POINTS]))
    x = design.in_x(points[:, _NEW_POINTS:])
    variance = _variance(solution, uncertainty, x) + unseen[_NEW_POINTS:]
    return _expecting(error, design, uncertainty, x, variance)


def _expecting(
    error: float, design: Design, uncertainty: Uncertainty, x: Array, variance: Array
) -> Uncertainty:
    """With this error at new points, and bands that follow the variance at x."""
    doubt = doubt_network(design, design.table, x, variance + (_LEAST_DOUBT * error) ** 2)
    return uncertainty._replace(validation=error, doubt=doubt, band_root=uncertainty.root)


def _new_points(design: Design) -> Array:
    return design.new_points(_NEW_POINTS, np.random.default_rng(0))


def _variance(solution: Blend, uncertainty: Uncertainty, x: Array) -> Array:
    return curve_stderr(solution.network, uncertainty, solution.network.axis.to_u(x)) ** 2
