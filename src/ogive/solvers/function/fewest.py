"""The search for the smallest network within a tolerance, or the closest one of a given size."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ogive.solvers.function.curve import MOST_UNITS, Curve, Trial
from ogive.solvers.function.minimax import descend, level
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import PROJECT, Candidate, least, scout, unlike
from ogive.solvers.single.search import Search
from ogive.solvers.single.starts import best_grid

FINEST = 1e-14
"""An error, in ranges of y, that rounding leaves no hope of beating."""

_GLANCE, _STEADY = 14, 40  # Steps that rank rival starts, and that show which valley one is in.
_THOROUGH = 200, 1e-5  # Steps and tolerance that take it to the bottom.
_ALIKE = 1.5  # Of errors within this factor, the smallest network's is kept.
_SECOND_CHANCE = 4  # A runner-up within this factor of the loss may win once it is evened out.
_NEAR = 1.5  # Evening out may lower the expected error by this factor.
_FAR = 10_000  # An error so many times too large needs two more units at least.
_KICK = 0.4  # In log(weight), and half-widths of the midpoint: enough to reach the next valley.
_MOST_KICKS = 20
_LATE_SHARE, _LEAST_LATE = 0.3, 6  # The pace is judged over this share of the sizes, or so many.
_PEAK = 1.4  # An even ripple's height, over its RMS.
_HOPE = 20  # Kicks seldom lower the error by more than this factor.
_MOST_WORK = 800_000  # A try at removing a unit costs the cube of the size.
_HANDFUL = 7  # Up to so many units, one line of growth finds a network that is good enough.
_FEW_UNITS, _MANY_UNITS = 16, 32  # Above each, the search narrows to keep its time.
_SINGLE_HEIGHTS = 3e6  # In errors: the first limit on heights in float32.
_ROUNDING_SHARE = 0.7  # The limit falls while rounding takes more than this share of the error.

Beam = list[Candidate]


class _Size(NamedTuple):
    """The best few networks with some number of units."""

    problem: Problem
    beam: Beam
    error: float  # What to expect of the first once it is evened out.
    rounding: float  # Its part in that, in float32 or under a relative tolerance.


def fewest(curve: Curve, tolerance: float) -> Trial:
    """The smallest network found within a tolerance, in ranges of y, or else the closest one."""
    sizes: dict[int, _Size] = {}
    for size in _growth(curve, curve.most_units, tolerance):
        sizes[units := curve.frame.units(size.beam[0].point)] = size
        if _error(size.problem, size.beam[0]) <= _NEAR * tolerance:
            trial = level(curve, size.beam[0], tolerance)
            if trial.error <= tolerance:
                return _trimmed(curve, trial, sizes, tolerance)
            sizes[units] = size._replace(error=trial.error)
        if units > curve.waves and _has_stalled(sizes, tolerance):
            break
    lowest = min(size.error for size in sizes.values())
    return level(curve, next(s for s in sizes.values() if s.error <= _ALIKE * lowest).beam[0])


def closest(curve: Curve, units: int, tolerance: float = math.inf) -> Trial:
    """The network of this size with the least largest error found."""
    trials = []
    for size in _growth(curve, units, None):
        if size.error < FINEST:
            return _padded(curve, level(curve, size.beam[0]), units)
        if size.rounding > size.error / 10:  # Further units may add more than they take away.
            trials.append(_padded(curve, level(curve, size.beam[0]), units))
    problem, beam, *_ = size
    if units:
        larger = Search(problem).grow(beam, units + 1, 1, _breadth(units, True)[1])[0]
        beam = _rearranged(problem, [*beam, _shrunk(problem, descend(problem, larger, _STEADY))])
    to_beat = _SECOND_CHANCE * beam[0].loss + 1e-300
    best = min((level(curve, each) for each in beam[:2] if each.loss < to_beat), key=_by_error)
    best = min(best, level(curve, best.candidate), *trials, key=_by_error)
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
    return curve.trial(trial.candidate._replace(point=padded))


def _growth(curve: Curve, most: int, tolerance: float | None) -> Iterator[_Size]:
    """The best few networks at each size, with points that follow them as they grow."""
    problem = curve.pose(np.zeros(curve.constraints.terms), 0, 1.0)
    beam, units, thrift = [Search(problem).empty()], 0, 1.0
    is_delicate = curve.is_single or bool(curve.demand.tolerance.rtol)
    while True:
        rounding = curve.rounding_error(beam[0].point) if is_delicate else 0.0
        error = _error(problem, beam[0]) + rounding
        yield _Size(problem, beam, error, rounding)
        if units == most:
            return
        is_far = tolerance is not None and units > 0 and error > _FAR * tolerance
        units = min(units + 1 + max(is_far, units // (12 if units < 40 else 6)), most)
        aim = tolerance or error / 4
        if rounding > _ROUNDING_SHARE * max(aim, error / 4):
            thrift *= 0.6
        problem = curve.pose(beam[0].point, units, _height_limit(curve, thrift * aim))
        is_brisk = tolerance is not None and units <= _HANDFUL
        width, proposals = (1, 2) if is_brisk else _breadth(units, tolerance is None)
        parents = [each._replace(height_limit=problem.height_limit) for each in beam]
        starts = Search(problem).extend(parents, units, proposals)
        starts += [] if is_brisk and is_far else [best_grid(problem, units)]
        rivals = [descend(problem, each, _GLANCE if tolerance else _STEADY) for each in starts]
        beam = unlike([descend(problem, each, _STEADY) for each in unlike(rivals)[:width]])


def _trimmed(curve: Curve, found: Trial, sizes: dict[int, _Size], tolerance: float) -> Trial:
    """Remove units for as long as the tolerance holds, and the work is worth it."""
    found, work = _quickly_trimmed(curve, found, tolerance), 0
    while (work := work + curve.frame.units(found.candidate.point) ** 3) < _MOST_WORK:
        if not (smaller := _one_fewer(curve, found, sizes, tolerance)):
            break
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
        chain.append((problem, last))
    checked = (_within(curve, *link, tolerance) for link in chain[::-3])
    return next(filter(None, checked), found)


def _one_fewer(
    curve: Curve, found: Trial, sizes: dict[int, _Size], tolerance: float
) -> Trial | None:
    """Do without one unit, if need be in a neighbouring valley."""
    units = curve.frame.units(found.candidate.point) - 1
    if units < 1:
        return None
    problem = curve.pose(found.candidate.point, units, found.candidate.height_limit)
    grown = _moved(problem, sizes[units].beam) if units in sizes else []
    best = least([_shrunk(problem, found.candidate), *grown])
    if units <= _MANY_UNITS:
        best = _kicked(problem, best, tolerance)
    return _within(curve, problem, best, tolerance)


def _within(curve: Curve, problem: Problem, start: Candidate, tolerance: float) -> Trial | None:
    """The candidate with its error evened out, if it then meets the tolerance."""
    if _error(problem, start) > _NEAR * tolerance:
        return None
    trial = level(curve, start, tolerance)
    return trial if trial.error <= tolerance else None


def _shrunk(problem: Problem, parent: Candidate) -> Candidate:
    smaller = Search(problem).shrink(parent._replace(height_limit=problem.height_limit))
    return descend(problem, smaller, _STEADY)


def _rearranged(problem: Problem, beam: Beam) -> Beam:
    """Look in the neighbouring valleys: move single units far, then all of them a little."""
    beam = unlike([descend(problem, each, *_THOROUGH) for each in unlike(beam)[:2]])
    units = problem.frame.units(beam[0].point)
    best = Search(problem).rearrange(beam[0], moves=min(6, 2 * units, 100 // units))
    best = Search(problem).scatter(best) if 1 < units <= _HANDFUL else best
    kicked = (_kicked(problem, each, None) for each in unlike([best, *beam])[:2])
    return unlike([descend(problem, each, *_THOROUGH) for each in kicked])


def _kicked(problem: Problem, best: Candidate, tolerance: float | None) -> Candidate:
    """Shake all units and descend. The further from a tolerance, the sooner that is given up."""
    units = problem.frame.units(best.point)
    most = min(_MOST_KICKS, 3 * units, 2500 // units**2)
    # The seed is fixed, so the same function always gives the same network.
    for done, (stretch, shift) in enumerate(
        np.random.default_rng(0).normal(0, _KICK, (most, 2, units))
    ):
        if tolerance and not tolerance < _error(problem, best) < _HOPE * tolerance / (1 + done):
            break
        weight, midpoint = problem.frame.shapes(best.point)
        shapes = weight * np.exp(stretch), midpoint + 2 * shift / np.maximum(abs(weight), 1)
        start = best._replace(point=problem.frame.point(*shapes))
        best = least([best, descend(problem, start, _STEADY // 2 if tolerance else 2 * _STEADY)])
    return best


def _moved(problem: Problem, beam: Beam) -> Beam:
    """The same networks, judged on other points."""
    limit = problem.height_limit
    return [scout(problem, each._replace(height_limit=limit), PROJECT) for each in beam]


def _has_stalled(sizes: dict[int, _Size], tolerance: float) -> bool:
    """Whether the error falls too slowly to reach the tolerance with the units allowed."""
    units = max(sizes)
    late = max(_LATE_SHARE * units, _LEAST_LATE)
    earlier = max(each for each in sizes if each <= max(units - late, 0))
    before = min(size.error for each, size in sizes.items() if each <= earlier)
    now = min(size.error for size in sizes.values())
    if now < 1000 * FINEST or sizes[units].rounding > max(now / 2, tolerance):
        return before < 2 * now
    pace = (now / before) ** (1 / max(units - earlier, 1))
    return units > _MANY_UNITS and now * pace ** (MOST_UNITS - units) > tolerance


def _height_limit(curve: Curve, error: float) -> float:
    """Heights that cancel save units, but their rounding must stay well below the error."""
    if curve.is_single:
        return max(_SINGLE_HEIGHTS * error, 1.0)
    return max(min(10 / (error + FINEST), 3e13 * error), 10.0)


def _breadth(units: int, is_sized: bool) -> tuple[int, int]:
    """How many networks to keep at this size, and how many units to try on the best.

    At a given size every gain counts. Under a tolerance, a slight one seldom saves a unit.
    """
    if units <= _FEW_UNITS:
        return (3, 4) if is_sized else (2, 3)
    return (2, 2) if units <= _MANY_UNITS else (1, 1)


def _error(problem: Problem, candidate: Candidate) -> float:
    """The largest error to expect once it is evened out."""
    return _PEAK * math.sqrt(candidate.squares / problem.loss_at(1.0))


def _by_error(trial: Trial) -> float:
    return trial.error
