"""The search for the smallest network within a tolerance, or the closest one of a given size."""

import math
from collections.abc import Iterator

import numpy as np

from ogive.solvers.function.minimax import Curve, Trial, descend, level
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import PROJECT, Candidate, least, scout, unlike
from ogive.solvers.single.search import Search
from ogive.solvers.single.starts import best_grid

MOST_UNITS = 150
FINEST = 1e-14
"""An error, in ranges of y, that rounding leaves no hope of beating."""

_STEADY = 60  # Steps that show which valley a network is in.
_THOROUGH = 200, 1e-5  # Steps and tolerance that take it to the bottom.
_ALIKE = 1.5  # Of errors within this factor, the smallest network's is kept.
_SECOND_CHANCE = 4  # A runner-up within this factor of the loss may win once it is evened out.
_NEAR = 2  # Evening out may lower the expected error by this factor.
_KICK = 0.3  # In log(weight), and half-widths of the midpoint: enough to reach the next valley.
_LATE_SHARE, _LEAST_LATE = 0.3, 6  # The pace is judged over this share of the sizes, or so many.
_PEAK = 1.4  # An even ripple's height, over its RMS.
_HOPE = 100  # A harder search seldom lowers the error by more than this factor.
_MOST_WORK = 800_000  # A try at removing a unit costs the cube of the size.
_FEW_UNITS, _MANY_UNITS = 16, 32  # Above each, the search narrows to keep its time.

Beam = list[Candidate]


def fewest(curve: Curve, tolerance: float) -> Trial:
    """The smallest network found within a tolerance, in ranges of y, or else the closest one."""
    beams: dict[int, Beam] = {}
    errors: dict[int, float] = {}
    for problem, beam in _growth(curve, MOST_UNITS, tolerance):
        units = curve.frame.units(beam[0].point)
        beams[units], errors[units] = beam, _error(problem, beam[0])
        if found := _within(curve, problem, beam, tolerance):
            return _trimmed(curve, found, beams, tolerance)
        # Until every wave has its units, the error may not fall at all.
        if units > curve.proxy.detail.sum() / 2 and _has_stalled(errors, tolerance):
            break
    smallest = min(units for units in errors if errors[units] <= _ALIKE * min(errors.values()))
    return level(curve, beams[smallest][0])


def closest(curve: Curve, units: int, tolerance: float = math.inf) -> Trial:
    """The network of this size with the least largest error found."""
    for problem, beam in _growth(curve, units, None):
        if _error(problem, beam[0]) < FINEST:
            return _padded(curve, level(curve, beam[0]), units)
    if units:
        larger = Search(problem).grow(beam, units + 1, 1, _breadth(units)[1])[0]
        beam = _rearranged(problem, [*beam, _shrunk(problem, descend(problem, larger, _STEADY))])
    to_beat = _SECOND_CHANCE * beam[0].loss + 1e-300
    trials = (level(curve, each) for each in beam[:2] if each.loss < to_beat)
    best = min(trials, key=_by_error)
    best = min(best, level(curve, best.candidate), key=_by_error)
    if tolerance < best.error < _HOPE * tolerance:  # The other search takes other paths.
        rival = fewest(curve, tolerance)
        if rival.error < best.error and curve.frame.units(rival.candidate.point) <= units:
            return _padded(curve, rival, units)
    return best


def _padded(curve: Curve, trial: Trial, units: int) -> Trial:
    """The same curve, with further units of no height."""
    point = trial.candidate.point
    weight, midpoint = curve.frame.shapes(point)
    spare = units - len(weight)
    padded = curve.frame.point(
        np.append(weight, np.ones(spare)), np.append(midpoint, np.linspace(-1, 1, spare))
    )
    linear = point[: curve.frame.layout(point).first_weight]
    padded[: len(linear) + spare] = np.append(linear, np.zeros(spare))
    return Trial(trial.error, trial.candidate._replace(point=padded))


def _growth(curve: Curve, most: int, tolerance: float | None) -> Iterator[tuple[Problem, Beam]]:
    """The best few networks at each size, with points that follow them as they grow."""
    problem = curve.pose(np.zeros(1), 0, 1.0)
    beam, units = [Search(problem).empty()], 0
    yield problem, beam
    while units < most:
        error = _error(problem, beam[0])
        units = min(units + 1 + units // (12 if units < 40 else 6), most)
        problem = curve.pose(beam[0].point, units, _height_limit(tolerance or error / 10))
        width, proposals = _breadth(units)
        beam = Search(problem).grow(_moved(problem, beam), units, width, proposals)
        rivals = [descend(problem, each, _STEADY) for each in (*beam, best_grid(problem, units))]
        beam = unlike(rivals)[:width]
        yield problem, beam


def _trimmed(curve: Curve, found: Trial, beams: dict[int, Beam], tolerance: float) -> Trial:
    """Remove units for as long as the tolerance holds, and the work is worth it."""
    found, work = _quickly_trimmed(curve, found, tolerance), 0
    while (work := work + curve.frame.units(found.candidate.point) ** 3) < _MOST_WORK:
        if not (smaller := _one_fewer(curve, found, beams, tolerance)):
            return min(found, level(curve, found.candidate), key=_by_error)
        found = smaller
    return found


def _quickly_trimmed(curve: Curve, found: Trial, tolerance: float) -> Trial:
    """Units added early are often needless by the end. Only the last removal must be checked."""
    chain, last, work = [], found.candidate, 0
    while (units := curve.frame.units(last.point) - 1) > _FEW_UNITS and work < 6 * _MOST_WORK:
        work += units**3
        problem = curve.pose(last.point, units, last.height_limit)
        last = _shrunk(problem, last)
        if _error(problem, last) > tolerance:
            break
        chain.append((problem, [last]))
    checked = (_within(curve, *link, tolerance) for link in chain[::-3])
    return next(filter(None, checked), found)


def _one_fewer(
    curve: Curve, found: Trial, beams: dict[int, Beam], tolerance: float
) -> Trial | None:
    """Try ever harder to do without one unit."""
    units = curve.frame.units(found.candidate.point) - 1
    if units < 1:
        return None
    problem = curve.pose(found.candidate.point, units, found.candidate.height_limit)
    beam = unlike([_shrunk(problem, found.candidate), *_moved(problem, beams.get(units, []))])
    if smaller := _within(curve, problem, beam, tolerance):
        return smaller
    if units > _MANY_UNITS or _error(problem, beam[0]) > _HOPE * tolerance:
        return None
    return _within(curve, problem, _rearranged(problem, beam), tolerance)


def _within(curve: Curve, problem: Problem, beam: Beam, tolerance: float) -> Trial | None:
    """The first of the best candidates that meets the tolerance once its error is evened out."""
    is_large = problem.frame.units(beam[0].point) > _MANY_UNITS
    for candidate in beam[: 1 if is_large else 2]:
        if _error(problem, candidate) < _NEAR * tolerance:
            trial = level(curve, descend(problem, candidate, *_THOROUGH), tolerance)
            if trial.error <= tolerance:
                return trial
    return None


def _shrunk(problem: Problem, parent: Candidate) -> Candidate:
    return descend(problem, Search(problem).shrink(*_moved(problem, [parent])), _STEADY)


def _rearranged(problem: Problem, beam: Beam) -> Beam:
    """Look in the neighbouring valleys: move single units far, then all of them a little."""
    beam = unlike([descend(problem, each, *_THOROUGH) for each in unlike(beam)[:2]])
    search, units = Search(problem), problem.frame.units(beam[0].point)
    best = search.rearrange(beam[0], moves=min(6, 2 * units, 100 // units))
    # The seed is fixed, so the same function always gives the same network.
    kicks = np.random.default_rng(0).normal(
        0, _KICK, (min(20, 3 * units, 2500 // units**2), 2, units)
    )
    for stretch, shift in kicks:
        weight, midpoint = problem.frame.shapes(best.point)
        shapes = weight * np.exp(stretch), midpoint + 2 * shift / np.maximum(weight, 1)
        best = least([best, descend(problem, search.reshaped(best, *shapes), _STEADY)])
    return unlike([best, *beam])


def _moved(problem: Problem, beam: Beam) -> Beam:
    """The same networks, judged on other points."""
    limit = problem.height_limit
    return [scout(problem, each._replace(height_limit=limit), PROJECT) for each in beam]


def _has_stalled(errors: dict[int, float], tolerance: float) -> bool:
    """Whether the error falls too slowly to reach the tolerance with the units allowed."""
    units = max(errors)
    late = max(_LATE_SHARE * units, _LEAST_LATE)
    earlier = max(size for size in errors if size <= max(units - late, 0))
    before, now = min(errors[size] for size in errors if size <= earlier), min(errors.values())
    if now < 1000 * FINEST:
        return before < 2 * now
    pace = (now / before) ** (1 / (units - earlier))
    return units > _MANY_UNITS and now * pace ** (MOST_UNITS - units) > tolerance


def _height_limit(error: float) -> float:
    """Heights that cancel save units, but their rounding must stay well below the error."""
    return max(min(10 / (error + FINEST), 3e13 * error), 10.0)


def _breadth(units: int) -> tuple[int, int]:
    """How many networks to keep at this size, and how many units to try on the best."""
    return (3, 4) if units <= _FEW_UNITS else (2, 2) if units <= _MANY_UNITS else (1, 1)


def _error(problem: Problem, candidate: Candidate) -> float:
    """The largest error to expect once it is evened out."""
    return _PEAK * math.sqrt(candidate.squares / problem.loss_at(1.0))


def _by_error(trial: Trial) -> float:
    return trial.error
