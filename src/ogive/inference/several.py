"""The uncertainty of a fit with several inputs, and the verdict on it."""

import math

import numpy as np
from scipy.spatial import KDTree

from ogive.inference.assessment import Assessment
from ogive.inference.uncertainty import StandardErrors, Uncertainty, lengths
from ogive.inference.verdict import Caveat, Concern, Verdict, status_caveats
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.evidence import posterior
from ogive.solvers.several.solve import APPROXIMATION, Average
from ogive.solvers.several.table import Table

_MOST_EXACT_COLUMNS = 256  # A larger root would fill megabytes in a saved fit.
_DRAWS = 64  # Standard errors from this many are good to about 9%.
_MOST_NEIGHBOURS = 2000  # Enough to show structure, and quick to search.
_STRUCTURE = 5.0  # In standard errors. Pairs that are each other's nearest count twice.
_LEAST_FREEDOM = 2.0  # With less, signal cannot be told from noise.
_NO_FREEDOM = 0.01  # With less, the residuals say nothing of the noise.


@one_blas_thread
def assess_several(solution: Average) -> Assessment:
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
    stderr = _standard_errors(network, root)
    uncertainty = Uncertainty(stderr, root, root, observation, float(scale.t_freedom))
    return Assessment(uncertainty, Verdict(_caveats(solution, residual, spent), network.units > 0))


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


def _caveats(solution: Average, residual: Array, spent: float) -> tuple[Caveat, ...]:
    table, units = solution.table, solution.task.units
    is_noisy = residual @ residual > APPROXIMATION**2 * table.count
    found = status_caveats(solution.status) if is_noisy else []
    if units is not None and is_noisy and _has_structure(table, residual):
        found.append(Caveat(Concern.TOO_FEW_UNITS, cause="inputs"))
    if table.count - spent < _LEAST_FREEDOM:
        found.append(Caveat(Concern.UNDETERMINED, cause="few points"))
    elif units and is_noisy and round(spent) <= table.terms:
        found.append(Caveat(Concern.UNDETERMINED, cause="no trend"))
    for number in np.flatnonzero(table.spread == 0) + 1:
        found.append(Caveat(Concern.UNDETERMINED, names=(str(number),), cause="constant input"))
    return tuple(found)


def _has_structure(table: Table, residual: Array) -> bool:
    """Whether each residual resembles that of the nearest other point."""
    count = min(table.distinct, _MOST_NEIGHBOURS)
    if count < 3:
        return False
    x, residual = table.x[1:, :count].T, residual[:count]
    nearest = KDTree(x).query(x, 2)[1]
    other = np.where(nearest[:, 0] == np.arange(count), nearest[:, 1], nearest[:, 0])
    return bool(residual @ residual[other] * math.sqrt(count) > _STRUCTURE * residual @ residual)
