"""Choosing the number of units."""

import math

from ogive.solvers.driver import Status
from ogive.solvers.noise import serial_correlation
from ogive.solvers.problem import Problem
from ogive.solvers.refine import FIRM, Candidate, least, scout
from ogive.solvers.search import FEW_UNITS, Search, breadth, sizes
from ogive.solvers.smoother import best_smoother
from ogive.solvers.starts import best_grid

MOST_CHOSEN_UNITS = 150

_ENOUGH = 1e-11  # RMS error, in ranges of y.
KAPPA = 4.0
BIC = 1.0


def choose_size(problem: Problem) -> Candidate:
    """The best network of the size that the samples support."""
    constraints = problem.frame.constraints
    # Each point must be left some freedom, and repeats at one x do not resolve a further step.
    room = min(problem.points.samples - 1, len(problem.places) + (problem.t[0] < -2))
    most = sum(constraints.free_count(units + 1) <= room for units in range(MOST_CHOSEN_UNITS))
    search = Search(problem)
    if not problem.is_noisy:
        return _prune(search, _grow_smooth(search, most))
    smoother = best_smoother(problem, most) if constraints.is_free else None
    if smoother is None:
        return _prune(search, _grow_noisy(search, most))
    to_beat = _risk(problem, smoother.candidate, smoother.parameters)
    # Past this many parameters, free units cannot win even if they leave nothing but noise.
    worthwhile = smoother.parameters * 1.3 + 6
    most = min(most, int(worthwhile / 3))
    steps = _prune(search, _grow_noisy(search, most))
    is_better = _risk(problem, steps, _parameters(problem, steps)) < to_beat + 4
    return steps if is_better else smoother.candidate


def _grow_noisy(search: Search, most: int) -> Candidate:
    """Add units until they stop paying for themselves, and the residual looks like noise."""
    problem = search.problem
    beam = [search.empty()]
    best, misses = beam[0], 0
    for units in sizes(most):
        width, proposals = breadth(units)
        beam = search.grow(beam, units, min(width, 2), min(proposals, 3))
        if _criterion(problem, beam[0]) < _criterion(problem, best):
            best, misses = beam[0], 0
        elif serial_correlation(beam[0].residual) < 0.4 * math.sqrt(len(problem.t)):
            misses += 1
        if misses == 2 or _is_enough(problem, best):
            break
    return best


def _grow_smooth(search: Search, most: int) -> Candidate:
    """Add units until the error is negligible, or has all but stopped falling."""
    problem = search.problem
    beam = [search.empty()]
    best, misses = beam[0], 0
    for units in sizes(most):
        if _is_enough(problem, best) or misses == 3:
            break
        beam = search.grow(beam, units, *breadth(units))
        rivals = [scout(problem, beam[0], FIRM), scout(problem, best_grid(problem, units), FIRM)]
        beam[0] = least(rivals)
        if 2 < units <= FEW_UNITS:
            beam[0] = search.rearrange(beam[0], moves=2)
        # While the curve's outline is still missing, one more unit may gain little.
        has_outline = best.squares < problem.loss_at(1e-3)
        gain = (best.squares + problem.hidden) / (beam[0].squares + problem.hidden + 1e-300)
        if _criterion(problem, beam[0]) < _criterion(problem, best) and (
            gain > 2 or not has_outline
        ):
            best, misses = beam[0], 0
        elif best.squares < problem.loss_at(1e-2) or beam[0].squares < problem.hidden:
            misses += 1
    return best


def _prune(search: Search, best: Candidate) -> Candidate:
    """Units added early may have been made needless by later ones."""
    problem = search.problem
    while problem.frame.units(best.point) > 1:
        smaller = search.shrink(best)
        if not _criterion(problem, smaller) < _criterion(problem, best):
            break
        best = smaller
    return best


def _is_enough(problem: Problem, candidate: Candidate) -> bool:
    return candidate.status == Status.EXACT or candidate.squares < problem.loss_at(_ENOUGH)


def _parameters(problem: Problem, candidate: Candidate) -> int:
    return problem.frame.constraints.free_count(problem.frame.units(candidate.point))


def _misfit(problem: Problem, candidate: Candidate) -> float:
    """−2 × the log-likelihood. Errors that are only rounding count as equal."""
    floor = problem.loss_at(10 * problem.frame.rounding)
    return problem.points.samples * math.log(candidate.squares + problem.hidden + floor)


def _criterion(problem: Problem, candidate: Candidate) -> float:
    """Schwarz's criterion, made stricter as the parameters near the number of samples."""
    n, k = problem.points.samples, _parameters(problem, candidate)
    return _misfit(problem, candidate) + BIC * k * math.log(n) * n / max(n - k, 1e-9)


def _risk(problem: Problem, candidate: Candidate, parameters: float) -> float:
    """An estimate of the error on new samples, in the manner of Akaike's criterion."""
    n = problem.points.samples
    return _misfit(problem, candidate) + KAPPA * parameters * n / max(n - parameters - 1, 1e-9)
