"""Many equal units whose heights are shrunk: the better model of a noisy curve that has no steps.

A free unit spends three parameters. On a wave, a fixed grid whose heights share a Gaussian prior
spends fewer. Its spacing and its prior are those that make the samples most probable.
"""

from typing import NamedTuple

import numpy as np

from ogive.solvers.driver import Status
from ogive.solvers.noise import serial_correlation
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import GLANCE, Candidate, scout

_OVERLAPS = 0.8, 2.0  # weight × spacing
_MARGIN = 2.5  # Units beyond each end of the samples.
_RIDGES = np.geomspace(1e-5, 1e2, 57)


class Smoother(NamedTuple):
    candidate: Candidate
    parameters: float  # The effective number.
    evidence: float  # The logarithm of the marginal likelihood.


def best_smoother(problem: Problem, most_units: int) -> Smoother | None:
    """Refine the grid until the evidence has fallen twice and the residual is noise."""
    best, misses, units = None, 0, 8
    while units <= most_units:
        grids = [_smoother(problem, units, overlap) for overlap in _OVERLAPS]
        smoother = max(grids, key=lambda grid: grid.evidence)
        misses += 1
        if best is None or smoother.evidence > best.evidence:
            fitted = scout(problem, smoother.candidate._replace(trace=()), GLANCE)
            best, misses = smoother._replace(candidate=fitted._replace(status=Status.CONVERGED)), 0
        if misses >= 2 and serial_correlation(best.candidate.residual) < 2:
            break
        units = units * 4 // 3
    return best


def _smoother(problem: Problem, units: int, overlap: float) -> Smoother:
    spacing = 2 / (units - 1 - 2 * _MARGIN)
    midpoint = spacing * (np.arange(units) - _MARGIN) - 1
    point = problem.frame.point(np.full(units, overlap / spacing), midpoint)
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
    candidate = grid._replace(ridge=_RIDGES[best])
    return Smoother(candidate, terms + units - shrunk[best].sum(), evidence[best])
