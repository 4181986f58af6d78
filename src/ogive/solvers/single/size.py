"""Choosing the number of units."""

import math
from typing import Any

import numpy as np

from ogive.solvers.driver import Status
from ogive.solvers.noise import serial_correlation
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import FIRM, Candidate, least, scout
from ogive.solvers.single.search import FEW_UNITS, Search, breadth, sizes
from ogive.solvers.single.smoother import best_smoother
from ogive.solvers.single.starts import best_grid

MOST_CHOSEN_UNITS = 150

_ENOUGH = 1e-11  # RMS error, in ranges of y.
_NEIGHBOURS = 24
_PRICE = 4.0  # Of a parameter, when steps and a smoother compete. Akaike's is 2.


def choose_size(problem: Problem) -> Candidate:
    """The best network of the size that the samples support."""
    constraints = problem.frame.constraints
    # Each point must be left some freedom, and repeats at one x do not resolve a further step.
    room = min(problem.points.samples - 1, len(problem.places) + (problem.t[0] < -2))
    most = sum(constraints.free_count(units + 1) <= room for units in range(MOST_CHOSEN_UNITS))
    search = Search(problem)
    if not problem.is_noisy:
        return _prune(search, _grow_smooth(search, most))
    grid_size = min(len(problem.places) // 2, MOST_CHOSEN_UNITS)
    smoother = (
        best_smoother(problem, grid_size) if constraints.is_free and grid_size >= 12 else None
    )
    if smoother is None:
        return _best_steps(search, most)
    # Past this many parameters, free units cannot win even if they leave nothing but noise.
    worthwhile = smoother.parameters * 1.3 + 6
    steps = _best_steps(search, min(most, int(worthwhile / 3)))
    # Steps can be read, so they are preferred, unless they have left some of the curve behind.
    price = 2.0 if serial_correlation(steps.residual) > 3 else _PRICE
    risk_of_steps = _risk(problem, steps, _parameters(problem, steps), price)
    is_better = (
        risk_of_steps < _risk(problem, smoother.candidate, smoother.parameters, price) + 2 * price
    )
    return steps if is_better else smoother.candidate


def _best_steps(search: Search, most: int) -> Candidate:
    """A step may be narrower than the sampling only if the data clearly show a jump."""
    problem = search.problem
    best = _prune(search, _grow_noisy(search, most))
    weight = problem.frame.shapes(best.point)[0]
    if len(weight) < 2 or {"weight", "width"} & set(problem.frame.constraints.limits):
        return best
    steepest = 2 / float(np.median(np.diff(problem.places)))
    if abs(weight).max() < 2 * steepest:
        return best
    resolved = _prune(search, _grow_noisy(search, most, steepest))
    price_of_a_unit = 3 * math.log(problem.points.samples)
    has_jump = _criterion(problem, best) < _criterion(problem, resolved) - price_of_a_unit
    return best if has_jump else resolved


def _grow_noisy(search: Search, most: int, steepest: float = math.inf) -> Candidate:
    """Add units until they stop paying for themselves, and the residual looks like noise."""
    problem = search.problem
    beam = [search.empty()._replace(steepest=steepest)]
    best, misses = beam[0], 0
    for units in sizes(most):
        width, proposals = breadth(units)
        last, beam = beam[0], search.grow(beam, units, min(width, 2), min(proposals, 3))
        # On a wave of many periods, the first units gain too little to pay for themselves.
        has_structure = serial_correlation(beam[0].residual) > 0.4 * math.sqrt(len(problem.t))
        if _criterion(problem, beam[0]) < _criterion(problem, best):
            best, misses = beam[0], 0
        elif not has_structure or _is_stuck(last, beam[0]):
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
        last, beam = beam[0], search.grow(beam, units, *breadth(units))
        rivals = [scout(problem, beam[0], FIRM), scout(problem, best_grid(problem, units), FIRM)]
        beam[0] = least(rivals)
        if 2 < units <= FEW_UNITS:
            beam[0] = search.rearrange(beam[0], moves=2)
        # With a kink or a jump the error falls as a low power of the size, for ever.
        is_slow = beam[0].squares > last.squares * (problem.frame.units(last.point) / units) ** 3
        # While the curve's outline is still missing, one more unit may gain little.
        has_outline = beam[0].squares < max(problem.loss_at(1e-3), problem.hidden)
        is_better = _criterion(problem, beam[0]) < _criterion(problem, best)
        best = beam[0] if is_better else best
        misses = (
            misses + 1
            if _is_stuck(last, beam[0]) or (has_outline and (is_slow or not is_better))
            else 0
        )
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


def _is_stuck(last: Candidate, larger: Candidate) -> bool:
    """Limits may forbid what the samples ask for, however many units there are."""
    return larger.squares > 0.998 * last.squares


def _is_enough(problem: Problem, candidate: Candidate) -> bool:
    return candidate.status == Status.EXACT or candidate.squares < problem.loss_at(_ENOUGH)


def _parameters(problem: Problem, candidate: Candidate) -> int:
    return problem.frame.constraints.free_count(problem.frame.units(candidate.point))


def criterion(squares: Any, points: Any, parameters: Any) -> Any:
    """Schwarz's criterion, made stricter as the parameters near the number of points.

    Less is better. The arguments broadcast.
    """
    spent = -points * np.log(np.maximum(1 - parameters / points, 1e-300))
    return points * np.log(squares) + spent * np.maximum(np.log(points), 4.0)


def _squares(problem: Problem, candidate: Candidate) -> float:
    """Errors that are only rounding count as equal."""
    return candidate.squares + problem.hidden + problem.loss_at(10 * problem.frame.rounding)


def _criterion(problem: Problem, candidate: Candidate) -> float:
    n = problem.points.samples
    score = criterion(_squares(problem, candidate), n, _parameters(problem, candidate))
    return float(score + 3 * math.log(n) * _local_excess(problem, candidate))


def _local_excess(problem: Problem, candidate: Candidate) -> float:
    """Noise is often greater where a curve is steep. A narrow unit there must earn that much more.

    Returns by how many times the variance around such units exceeds what chance would explain.
    """
    weight, midpoint = problem.frame.shapes(candidate.point)
    if not problem.is_noisy or len(problem.t) < 3 * _NEIGHBOURS:
        return 0.0
    first = np.searchsorted(problem.t, midpoint) - _NEIGHBOURS // 2
    rows = np.clip(first, 0, len(problem.t) - _NEIGHBOURS)[:, None] + np.arange(_NEIGHBOURS)
    is_narrow = abs(weight) * np.ptp(problem.t[rows], axis=1) > _NEIGHBOURS
    ratio = (
        np.mean(candidate.residual[rows] ** 2, axis=1)
        * problem.points.samples
        / _squares(problem, candidate)
    )
    return float(np.maximum(ratio - 2, 0) @ is_narrow)


def _risk(problem: Problem, candidate: Candidate, parameters: float, price: float) -> float:
    """An estimate of the error on new samples, in the manner of Akaike's criterion."""
    n = problem.points.samples
    return n * math.log(_squares(problem, candidate)) + price * parameters * n / max(
        n - parameters - 1, 1e-9
    )
