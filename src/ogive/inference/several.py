"""The uncertainty of a fit with several inputs, and the verdict on it."""

import math

import numpy as np
from scipy.spatial import KDTree

from ogive.inference.assessment import Assessment
from ogive.inference.bands import curve_stderr
from ogive.inference.doubt import growing_noise
from ogive.inference.uncertainty import NoiseLaw, StandardErrors, Uncertainty, lengths
from ogive.inference.unseen import (
    CHANCE,
    between_levels,
    between_rows,
    between_settings,
    doubted,
    off_the_sweeps,
)
from ogive.inference.verdict import Caveat, Concern, Verdict, status_caveats
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.design import Design
from ogive.solvers.several.ensemble import cross_validated
from ogive.solvers.several.evidence import APPROXIMATION, FINEST, posterior
from ogive.solvers.several.process.committee import Committee
from ogive.solvers.several.solve import Blend
from ogive.solvers.several.table import Table

_MOST_EXACT_COLUMNS = 256  # A larger root would fill megabytes in a saved fit.
_DRAWS = 64  # Standard errors from this many are good to about 9%.
_MOST_NEIGHBOURS = 2000  # Enough to show structure, and quick to search.
_STRUCTURE = 5.0  # In standard errors. Pairs that are each other's nearest count twice.
_LEAST_FREEDOM = 2.0  # With less, signal cannot be told from noise.
_NO_FREEDOM = 0.01  # With less, the residuals say nothing of the noise.
_ROWS_PER_PARAMETER = 10  # With more, the residuals show the error at new rows without a refit.
_CLEAR_GAIN = 0.03  # Of the error to expect.
_NEW_POINTS = 256


@one_blas_thread
def assess_several(solution: Blend) -> Assessment:
    design = Design(solution.table, solution.task.samples.noise)
    if solution.members:
        uncertainty, spent = _of_members(solution, design)
        at_rows = uncertainty.validation if solution.committee is None else solution.row_error
        uncertainty = between_levels(solution, design, uncertainty)
        uncertainty = between_rows(solution, design, uncertainty)
    else:
        assert solution.committee is not None
        uncertainty, spent = _of_committee(solution, solution.committee), 0.0
        uncertainty = doubted(solution, solution.committee, uncertainty)
        at_rows = solution.row_error
    is_grid = design.is_gridded.any() and design.repeats == 1 and not design.never_crossed
    if is_grid and uncertainty.validation > CHANCE * at_rows:
        uncertainty = uncertainty._replace(at_levels=at_rows)
    uncertainty = between_settings(solution, design, uncertainty)
    uncertainty = off_the_sweeps(solution, design, uncertainty)
    caveats = _caveats(solution, design, spent, uncertainty.validation)
    return Assessment(uncertainty, Verdict(caveats, solution.network.units > 0))


def _of_committee(solution: Blend, committee: Committee) -> Uncertainty:
    """A wide layer's single parameters mean nothing, so they are left open."""
    network, design = solution.network, committee.design
    root = np.full((network.weight.size + 2 * network.units + 1 + network.inputs, 1), np.inf)
    deviation = math.sqrt(committee.noise) * design.y_unit
    fitted = design.in_y(design.y - committee.left_out)
    law = _law(solution, deviation, fitted, committee.left_out * np.sqrt(design.weight))
    stderr, freedom = _standard_errors(network, root), max(len(design.y) / 2, 2.0)
    return Uncertainty(stderr, root, root, deviation, freedom, law, validation=solution.error)


def _of_members(solution: Blend, design: Design) -> tuple[Uncertainty, float]:
    """Each member's posterior is taken as normal, and the fit's as the mixture of them."""
    table, members, noise = solution.table, solution.members, solution.task.samples.noise
    network, points = solution.network, [member.point for member in members]
    inverses, determined = zip(
        *(posterior(table.gram(member.point), member.decay) for member in members), strict=True
    )
    spent = min(float(np.mean([each.sum() for each in determined])), table.count - 1e-3)
    residual, squares = table.residual(table.average(points))
    scale = noise.scale(solution.residuals, squares * table.scale**2, table.count, spent)
    # Units turn toward the noise, so go halfway from the linearised errors to cross-validation's.
    widening = min(table.count / (table.count - spent), 1e4) ** 0.25
    observation, effective = np.multiply(scale[:2], 1.0 if noise.is_absolute else widening)
    if noise.is_absolute:
        effective *= math.sqrt(table.count / len(solution.task.samples))
    deviation = min(effective / (table.scale or 1.0), 1e100)

    changes = _within_members(table, inverses, deviation)
    changes += _between_members(table, points, widening)
    root = np.column_stack([np.concatenate(table.change(each), axis=None) for each in changes])
    observation = float(observation) if scale.t_freedom > _NO_FREEDOM else math.inf
    rows = slice(len(design.y))
    fitted = np.ravel(network(design.in_x(design.x)))
    law = _law(solution, observation, fitted, residual[rows])
    stderr = _standard_errors(network, root)
    error = _validation(solution, spent) if math.isfinite(observation) else math.inf
    found = Uncertainty(
        stderr, root, root, observation, float(scale.t_freedom), law, validation=error
    )
    return _widened(found, network, design), spent


def _validation(solution: Blend, spent: float) -> float:
    table, (member, *_) = solution.table, solution.members
    if solution.task.units is None:
        return solution.error
    if table.count > _ROWS_PER_PARAMETER * spent:
        return float(member.error * table.scale)
    return float(cross_validated(table, solution.task.units, solution.plan) * table.scale)


def _widened(uncertainty: Uncertainty, network: SigmoidSum, design: Design) -> Uncertainty:
    """With bands as wide as rows left out demand. Without noise, all their error is the fit's."""
    u = network.axis.to_u(design.in_x(design.near(_NEW_POINTS, np.random.default_rng(0))))
    expected, error = np.mean(curve_stderr(network, uncertainty, u) ** 2), uncertainty.validation
    shown = (
        error**2 if uncertainty.law.kind == "none" else (error / CHANCE) ** 2 - uncertainty.noise**2
    )
    if not 0 < expected < shown < np.inf:
        return uncertainty
    return uncertainty._replace(band_root=uncertainty.root * math.sqrt(shown / expected))


def _law(solution: Blend, deviation: float, fitted: Array, residual: Array) -> NoiseLaw:
    noise = solution.task.samples.noise
    if noise.kind != "auto" or noise.sigma is not None:
        return NoiseLaw("none" if noise.kind == "none" else "constant", noise.kind != "auto")
    if deviation <= APPROXIMATION * solution.table.scale:
        return NoiseLaw("none")
    return growing_noise(fitted, residual)


def _within_members(table: Table, inverses: tuple[Array, ...], deviation: float) -> list[Array]:
    """Changes of the point whose outer products sum to the members' mean covariance.

    All of them would take the square of the number of parameters, so a large network gets a few
    random ones.
    """
    if len(inverses) == 1 and len(inverses[0]) <= _MOST_EXACT_COLUMNS:
        return list(deviation * inverses[0])
    rng, size = np.random.default_rng(0), deviation * math.sqrt(len(inverses) / _DRAWS)
    draws = [rng.choice([-size, size], (_DRAWS, len(inverse))) @ inverse for inverse in inverses]
    return [table.average(list(each)) for each in zip(*draws, strict=True)]


def _between_members(table: Table, points: list[Array], widening: float) -> list[Array]:
    """For each member, the change of heights and baseline that leads from the mean to it."""
    mean, changes = table.average(points), []
    for chosen in points if len(points) > 1 else []:
        alone = [point.copy() for point in points]
        for point, original in zip(alone, points, strict=True):
            point[: table.layout(point).first_weight] *= len(points) * (original is chosen)
        changes.append((table.average(alone) - mean) * widening / math.sqrt(len(points)))
    return changes


def _standard_errors(network: SigmoidSum, root: Array) -> StandardErrors:
    ends = np.cumsum([network.weight.size, network.units, network.units, 1])
    weight, bias, height, offset, slope = np.split(lengths(root), ends)
    undefined = np.full(network.units, np.inf)
    weight, slope = weight.reshape(network.weight.shape), slope.reshape(np.shape(network.slope))
    return StandardErrors(undefined, undefined, height, offset[0], weight, bias, slope[()])


def _caveats(
    solution: Blend, design: Design, spent: float, validation: float
) -> tuple[Caveat, ...]:
    table, units = solution.table, solution.task.units
    residual = table.residual(solution.trace[-1].point)[0]
    is_noisy = residual @ residual > APPROXIMATION**2 * table.count
    found = status_caveats(solution.status) if _was_still_gaining(solution, validation) else []
    if units is not None and is_noisy and _has_structure(table, residual):
        found.append(Caveat(Concern.TOO_FEW_UNITS, cause="inputs"))
    if table.count - spent < _LEAST_FREEDOM:
        found.append(Caveat(Concern.UNDETERMINED, cause="few points"))
    elif units and is_noisy and round(spent) <= table.terms:
        found.append(Caveat(Concern.UNDETERMINED, cause="no trend"))
    names = list(map(repr, table.axis.names or range(1, table.inputs + 1)))
    for column in np.flatnonzero(table.spread == 0):
        found.append(Caveat(Concern.UNDETERMINED, names=(names[column],), cause="constant input"))
    if design.never_crossed:
        swept = tuple(names[column] for column in np.unique(design.never_crossed))
        found.append(Caveat(Concern.UNDETERMINED, names=swept, cause="sweeps"))
    return tuple(found)


def _was_still_gaining(solution: Blend, validation: float) -> bool:
    """Whether the last fifth of the steps took a clear share off the error to expect."""
    if not solution.members:
        return False
    errors = np.sqrt(2 * np.concatenate([each.losses for each in solution.members[0].trace]))
    gain = errors[len(errors) * 4 // 5] - errors[-1]
    return bool(gain > max(_CLEAR_GAIN * validation, FINEST * solution.table.scale))


def _has_structure(table: Table, residual: Array) -> bool:
    """Whether each residual resembles that of the nearest other point."""
    count = min(table.distinct, _MOST_NEIGHBOURS)
    if count < 3:
        return False
    x, residual = table.x[1:, :count].T, residual[:count]
    nearest = KDTree(x).query(x, 2)[1]
    other = np.where(nearest[:, 0] == np.arange(count), nearest[:, 1], nearest[:, 0])
    return bool(residual @ residual[other] * math.sqrt(count) > _STRUCTURE * residual @ residual)
