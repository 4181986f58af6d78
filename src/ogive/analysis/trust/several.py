"""The uncertainty of a fit with several inputs, and the verdict on it."""

import math

import numpy as np
from scipy.spatial import KDTree

from ogive.analysis.trust.assessment import Assessment
from ogive.analysis.trust.checks import Concern
from ogive.analysis.trust.uncertainty import StandardErrors, Uncertainty, lengths
from ogive.analysis.trust.verdict import Verdict, status_warnings, warning
from ogive.model.arrays import Array
from ogive.model.network import Network
from ogive.solvers import robust
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.evidence import posterior
from ogive.solvers.several.rows import Rows
from ogive.solvers.several.solve import APPROXIMATION, Average
from ogive.solvers.solution import Task

_MOST_EXACT_COLUMNS = 256
_DRAWS = 64  # Standard errors from this many are good to about 9%.
_MOST_NEIGHBOURS = 2000

_TOO_FEW_UNITS = "neighbours have like residuals. Try more units, or leave their number open."
_TOO_FEW_POINTS = "there are too few points to tell signal from noise. Measure more."
_NO_TREND = (
    "nothing stands out from the noise, so weight decay has flattened the units. "
    "Measure more or, if the points are exact, set decay=0."
)


@one_blas_thread
def assess_several(task: Task, solution: Average) -> Assessment:
    """Each member's posterior is taken as normal, and the fit's as the mixture of them."""
    samples, rows, members = task.samples, solution.rows, solution.members
    network, points = solution.network, [member.point for member in members]
    inverses, determined = zip(
        *(posterior(rows.gram(member.point), member.decay) for member in members), strict=True
    )
    spent = float(np.mean([each.sum() for each in determined]))
    residual, squares = rows.residual(rows.average(points))
    freedom = max(rows.count - spent, 1e-3)
    # Units turn toward the noise, so go halfway from the linearised errors to cross-validation's.
    widening = min(rows.count / freedom, 1e4) ** 0.25
    deviation = math.sqrt(squares / freedom) * widening
    noise = deviation * rows.scale if freedom > 0.01 else math.inf
    if solution.trust is not None:
        noise = robust.noise_scale(samples.weighted_residuals(network), spent)
        deviation = noise / (rows.scale or 1.0)
    if task.absolute_sigma:
        noise, freedom = samples.typical_sigma, math.inf
        deviation = noise / (rows.scale or 1.0) * math.sqrt(rows.count / len(samples))

    changes = _within_members(rows, inverses, deviation) + _between_members(rows, points, widening)
    root = np.column_stack([np.concatenate(rows.change(each), axis=None) for each in changes])
    uncertainty = Uncertainty(_standard_errors(network, root), root, root, noise, freedom)

    warnings = _warnings(task, solution, residual, spent)
    unknown = {name: [True] * network.units for name in ("midpoint", "width", "height")}
    verdict = Verdict(warnings, network.units > 0, unknown | {"offset": [network.units > 0]})
    return Assessment(uncertainty, verdict)


def _within_members(rows: Rows, inverses: tuple[Array, ...], deviation: float) -> list[Array]:
    """Changes of the point whose outer products sum to the members' mean covariance.

    All of them would take the square of the number of parameters, so a large network gets a few
    random ones.
    """
    if len(inverses) == 1 and len(inverses[0]) <= _MOST_EXACT_COLUMNS:
        return list(deviation * inverses[0])
    rng, size = np.random.default_rng(0), deviation * math.sqrt(len(inverses) / _DRAWS)
    draws = [rng.choice([-size, size], (_DRAWS, len(inverse))) @ inverse for inverse in inverses]
    return [rows.average(list(each)) for each in zip(*draws, strict=True)]


def _between_members(rows: Rows, points: list[Array], widening: float) -> list[Array]:
    """For each member, the change of heights and baseline that leads from the mean to it."""
    mean, changes = rows.average(points), []
    for chosen in points if len(points) > 1 else []:
        alone = [point.copy() for point in points]
        for point, original in zip(alone, points, strict=True):
            factor = len(points) * (original is chosen)
            rows.units(point)[:, -1] *= factor
            point[-rows.terms :] *= factor
        changes.append((rows.average(alone) - mean) * widening / math.sqrt(len(points)))
    return changes


def _standard_errors(network: Network, root: Array) -> StandardErrors:
    ends = np.cumsum([network.weight.size, network.units, network.units, 1])
    weight, bias, height, offset, slope = np.split(lengths(root), ends)
    undefined = np.full(network.units, np.inf)
    weight, slope = weight.reshape(network.weight.shape), slope.reshape(np.shape(network.slope))
    return StandardErrors(undefined, undefined, height, offset[0], weight, bias, slope[()])


def _warnings(task: Task, solution: Average, residual: Array, spent: float) -> tuple[str, ...]:
    rows = solution.rows
    is_noisy = residual @ residual > APPROXIMATION**2 * rows.count
    found = status_warnings(solution.status) if is_noisy else []
    if task.units is not None and is_noisy and _has_structure(rows, residual):
        found.append(warning(Concern.TOO_FEW_UNITS, _TOO_FEW_UNITS))
    if rows.count - spent < 2:
        found.append(warning(Concern.UNDETERMINED, _TOO_FEW_POINTS))
    elif task.units and is_noisy and spent < rows.terms + 0.5:
        found.append(warning(Concern.UNDETERMINED, _NO_TREND))
    for number in np.flatnonzero(rows.spread == 0) + 1:
        text = f"input {number} has one value throughout, so the fit ignores it."
        found.append(warning(Concern.UNDETERMINED, text))
    return tuple(found)


def _has_structure(rows: Rows, residual: Array) -> bool:
    """Whether each residual resembles that of the nearest other point."""
    count = min(rows.distinct, _MOST_NEIGHBOURS)
    if count < 3:
        return False
    x, residual = rows.x[1:, :count].T, residual[:count]
    nearest = KDTree(x).query(x, 2)[1]
    other = np.where(nearest[:, 0] == np.arange(count), nearest[:, 1], nearest[:, 0])
    return bool(residual @ residual[other] * math.sqrt(count) > 5 * residual @ residual)
