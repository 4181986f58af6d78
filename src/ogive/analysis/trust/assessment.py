"""The uncertainty of one fit, and the verdict on it."""

import math
from typing import NamedTuple

import numpy as np

from ogive.analysis.trust.checks import Evidence, check
from ogive.analysis.trust.uncertainty import Linearised, Uncertainty, scaled
from ogive.analysis.trust.verdict import Verdict, verdict
from ogive.solvers import robust
from ogive.solvers.solution import Solution, Task


class Assessment(NamedTuple):
    uncertainty: Uncertainty
    verdict: Verdict


def assess(task: Task, solution: Solution) -> Assessment:
    """Assess a fit with one input."""
    samples, network, trust = task.samples, solution.network, solution.trust
    units, y_range = network.units, float(np.ptp(samples.y))
    points = samples.points(network, samples.root_weight_under(trust))
    residual = (points.y - network.at_u(points.u)) * points.root_weight
    squares = residual @ residual + points.hidden
    model = Linearised(network.centred, task.constraints, points.u, points.root_weight)

    plain = model.inverse_root()
    spent: float = model.free.sum()
    if solution.ridge is not None:
        model.free[: 2 * units] = False
        ridges = np.repeat([0.0, solution.ridge, 0.0], [2 * units, units, 2])
        shrunk = model.inverse_root(ridges)
        spent = np.sum((model.columns @ shrunk) ** 2)
    freedom = len(samples) - spent - (0 if trust is None else np.sum(trust == 0))

    noise = effective_noise = math.sqrt(squares / freedom) if freedom > 0 else math.inf
    if trust is not None and freedom > 0:
        each = samples.weighted_residuals(network)
        noise = robust.noise_scale(each, spent)
        effective_noise = robust.effective_noise(each, trust, spent)
    if task.absolute_sigma:
        noise = effective_noise = samples.typical_sigma

    root = scaled(plain, effective_noise)
    if solution.ridge is None:
        shrunk = model.inverse_root(
            model.vague_prior(min(effective_noise, y_range), y_range or 1.0)
        )
    uncertainty = Uncertainty(
        model.standard_errors(root),
        model.in_parameters(root),
        model.in_parameters(scaled(shrunk, effective_noise)),
        noise,
        math.inf if task.absolute_sigma else float(freedom),
    )

    level = np.average(points.y, weights=points.root_weight**2)
    evidence = Evidence(
        network.centred,
        uncertainty.stderr,
        task.constraints,
        points.u,
        residual,
        samples.span,
        y_range,
        rounding=np.finfo(float).eps * max(abs(level), y_range),
        explained=np.sum(((points.y - level) * points.root_weight) ** 2) - residual @ residual,
        variance=np.square(noise),
        freedom=freedom,
        scatter=(points.hidden, freedom + spent - len(points.u)),
        is_size_chosen=task.units is None,
        root_weight=points.root_weight,
    )
    return Assessment(
        uncertainty, verdict(check(evidence), solution.status, solution.ridge is not None)
    )
