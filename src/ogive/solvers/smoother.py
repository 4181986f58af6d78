"""Many equal units whose heights are shrunk: the better model of a noisy curve that has no steps.

A free unit spends three parameters. On a wave, a fixed grid whose heights share a Gaussian prior
spends fewer. Its spacing and its prior are those that make the samples most probable.
"""

from typing import NamedTuple

import numpy as np

from ogive.solvers.driver import Status
from ogive.solvers.problem import Problem
from ogive.solvers.refine import GLANCE, Candidate, scout

OVERLAP = 1.0  # weight × spacing
MARGIN = 1.5  # Units beyond each end of the samples.
_RIDGES = np.geomspace(1e-5, 1e2, 57)


class Smoother(NamedTuple):
    candidate: Candidate
    parameters: float  # The effective number.
    evidence: float  # The logarithm of the marginal likelihood.


def best_smoother(problem: Problem, most_units: int) -> Smoother | None:
    """Refine the grid until the evidence has fallen twice and the residual is noise."""
    tried: list[Smoother] = []
    units = 7
    while units <= most_units:
        tried.append(_smoother(problem, units))
        best = max(tried, key=lambda smoother: smoother.evidence)
        variance = best.candidate.squares / len(problem.t)
        if len(tried) > 2 and best is tried[-3] and variance < 3 * problem.noise**2:
            break
        units = units * 4 // 3
    if not tried:
        return None
    fitted = scout(problem, best.candidate._replace(trace=()), GLANCE)
    return best._replace(candidate=fitted._replace(status=Status.CONVERGED))


def _smoother(problem: Problem, units: int) -> Smoother:
    spacing = 2 / (units - 1 - 2 * MARGIN)
    midpoint = spacing * (np.arange(units) - MARGIN) - 1
    point = problem.frame.point(np.full(units, OVERLAP / spacing), midpoint)
    grid = scout(problem, Candidate(point, 0.0, problem.height_limit), GLANCE)
    # R's block for the heights is what the baseline leaves of the units, and of y.
    terms = problem.frame.terms
    block = problem.confine(point)[1].system.triangle[terms : terms + units + 1, terms:]
    _, singular, directions = np.linalg.svd(np.tril(block[:units, :units]))
    signal = (directions @ block[units, :units]) ** 2
    shrunk = _RIDGES[:, None] ** 2 / (_RIDGES[:, None] ** 2 + singular**2)
    loss = grid.loss + problem.hidden + shrunk @ signal
    evidence = (np.log(shrunk).sum(axis=1) - (problem.points.samples - terms) * np.log(loss)) / 2
    best = evidence.argmax()
    candidate = grid._replace(ridge=_RIDGES[best], squares=grid.loss + shrunk[best] ** 2 @ signal)
    return Smoother(candidate, terms + units - shrunk[best].sum(), evidence[best])
