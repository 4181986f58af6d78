"""Fitting again with the guide's values as further places, if a network has invented something."""

import math
from typing import Any

import numpy as np

from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.solvers.curves import COUNT, ROOT_WEIGHT, ROWS, Curves, U, Y
from ogive.solvers.departure import CLIFF, Departure, can_guide, gaps_around
from ogive.solvers.driver import Stretch
from ogive.solvers.rounds import ONE_CURVE
from ogive.solvers.single.kernels.levenberg import Workspace
from ogive.solvers.single.kernels.projection import Model
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import FIRM, PROJECT, SCOUT, Candidate, scout
from ogive.solvers.single.search import FEW_UNITS, Search
from ogive.solvers.size import ENOUGH, largest_size, sizes
from ogive.solvers.status import Status
from ogive.solvers.task import Guidance

_FOLLOW = 0.25  # The guide is followed to this share of the departure that calls for a new fit.
_LEAST_SLACK = 0.1  # As a share of that in a hole.
_CLOSER = 0.03  # Exact samples are followed so much more closely than the gaps between them.
_LEAST_WEIGHT = 0.01  # Of a short gap. With less, a network would swing there to gain at a sample.
_HEIGHTS = 30.0  # A limit on √Σ height², in ranges of y, for a network that is grown anew.
_PRICE = 2.0  # Of a parameter, in variances.
_DEMANDED = 9.0  # A cliff stays if it gains so many variances.
_GAIN, _PATIENCE = 0.9, 3  # So many sizes in a row may leave more than this share of the score.
_BEAM, _PROPOSALS = 2, 3


def without_inventions(
    problem: Problem, fit: Candidate, max_units: int, is_even: bool
) -> tuple[Candidate, Guidance | None]:
    """The fit itself if the samples bear it out, and else one that keeps near its guide."""
    if problem.is_binned or not max_units or not can_guide(problem.curves.stats).item():
        return fit, None
    frame, is_smoother = problem.frame, fit.ridge is not None
    units, constraints = frame.units(fit.point), frame.constraints
    parameters = constraints.parameters(frame.unscaled(fit.point)[None], np.zeros(1))
    spent = units if is_smoother else constraints.free_count(units)
    squares = np.array([fit.residual @ fit.residual + problem.pure_error])
    error = np.sqrt(squares / max(problem.samples - spent, 1))
    departure = Departure(problem.curves, ONE_CURVE, parameters, error, spent, is_even)
    has_cliff = departure.has_noisy_cliff[0] and problem.is_noisy
    may_stray = departure.is_hole.any() or departure.strays()[0]
    strays = may_stray and departure.strays(departure.own_stderr(ONE_CURVE))[0]
    if not strays and (is_smoother or not has_cliff):
        return fit, None
    guidance = _with_probes(problem.curves, departure)
    max_units = min(max_units, largest_size(problem.curves.stats["places"].item()))
    point = _Refit(problem, guidance).best(fit, max_units if strays else units).point
    curves = problem.curves
    residual = ((curves.y - frame.network(point).at_u(curves.u)) * curves.root_weight)[0]
    stretch = Stretch(np.array([problem.reported_loss(float(residual @ residual))]), point)
    found = fit._replace(point=point, trace=(*fit.trace, stretch), ridge=None)
    return found._replace(status=Status.CONVERGED), guidance


def _with_probes(curves: Curves, departure: Departure) -> Guidance:
    """The samples and the guide's values, each weighted by how closely it is to be followed."""
    (stats,), noise = curves.stats, departure.noise.item()
    gaps = 0, slice(stats["places"] - stats["zero_doses"] - 1)
    slack, is_hole = _FOLLOW * departure.swing[gaps], departure.is_hole[gaps]
    typical = float(np.median(slack))
    if is_hole.any():
        typical = _FOLLOW * departure.stray.item()
        slack = np.where(is_hole, typical, slack.clip(_LEAST_SLACK * typical, typical))
    deviation = max(noise, _CLOSER * typical, ENOUGH)
    weight = deviation**2 / (slack**2 + noise**2 + deviation**2)
    weight = np.where(is_hole, weight, np.maximum(weight, _LEAST_WEIGHT))
    is_probe = np.zeros(departure.u[gaps].shape, dtype=bool)
    is_probe[:, 2:-1:2] = is_probe[is_hole, 1:-1] = True
    count = is_probe.sum(axis=1)
    probes = np.zeros((ROWS, count.sum()))
    probes[U], probes[COUNT] = departure.u[gaps][is_probe], 1.0
    probes[Y] = stats["least"] + stats["scale"] * departure.guided[gaps][is_probe]
    probes[ROOT_WEIGHT] = np.sqrt(weight / count).repeat(count) / stats["scale"]
    table = np.hstack([curves.table[0, :, : stats["places"]], probes])
    # Between places that nearly coincide, a probe may fall on a sample.
    table = table[:, np.unique(table[U], return_index=True)[1]]
    probed = Curves(np.ascontiguousarray(table[None]), curves.stats.copy())
    probed.stats["places"] = table.shape[1]
    return Guidance(probed, deviation)


class _Probed(Problem):
    """Samples and probes."""

    is_noisy, height_limit = True, _HEIGHTS
    ends: Array | None = None
    """The samples' t, if no unit may start a descent as a cliff between them."""

    def confine(self, point: Array, steepest: Any = math.inf) -> tuple[Model, Workspace]:
        if self.ends is not None:
            gap = gaps_around(self.ends[None], self.frame.shapes(point)[1][None])[0]
            steepest = CLIFF / gap
        return super().confine(point, steepest)


class _Refit:
    """The search for a network that follows samples and probes, at the least size that pays."""

    def __init__(self, samples: Problem, guidance: Guidance) -> None:
        self.problem, self.frame = _Probed(guidance.curves, samples.frame), samples.frame
        self.search, self.variance = Search(self.problem), guidance.deviation**2
        self.ends = ends = samples.places
        self.secant = abs(np.diff(np.interp(ends, samples.t, samples.y)) / np.diff(ends)).max()

    def best(self, fit: Candidate, max_units: int) -> Candidate:
        """A network without cliffs, unless the samples demand those of the fit."""
        problem, units = self.problem, self.frame.units(fit.point)
        # The fit may rest on heights that cancel, which the ridge must not take from it.
        height_limit = _HEIGHTS * max(float(np.linalg.norm(self.frame.heights(fit.point))), 1.0)
        start = Candidate(fit.point, problem.samples * self.variance, height_limit)
        abrupt = scout(problem, start, FIRM)
        if not {"weight", "width"} & set(self.frame.constraints.limits):
            problem.ends = self.ends
        found = self._grown(self._settled(start), max_units if units > FEW_UNITS else units)
        found += self._grown(self.search.empty(), max_units)
        scores = [self._score(each) + _DEMANDED * self._is_steep(each) for each in found]
        return abrupt if self._score(abrupt) + _DEMANDED < min(scores) else found[np.argmin(scores)]

    def _is_steep(self, fit: Candidate) -> bool:
        """Whether units together are over twice as steep as any line between two samples."""
        (weight, midpoint), t = self.frame.shapes(fit.point), self.problem.places
        z = weight * (np.append(t, midpoint.clip(t[0], t[-1]))[:, None] - midpoint)
        slope = sigmoid_derivative(z, 1) @ (weight * self.frame.heights(fit.point))
        return bool(abs(slope).max() > CLIFF / 4 * self.secant)

    def _settled(self, start: Candidate) -> Candidate:
        """A unit may move to a wider gap in one descent, and so meet a new limit in the next."""
        for effort in SCOUT, FIRM, PROJECT:
            start = scout(self.problem, start, effort)
        return start

    def _grown(self, first: Candidate, max_units: int) -> list[Candidate]:
        """The best network of each size, until more units have stopped paying."""
        beam, found, misses = [first], [first], 0
        for units in (each for each in sizes(max_units) if each > self.frame.units(first.point)):
            to_beat = min(map(self._score, found))
            if misses >= _PATIENCE or _PRICE * self.frame.constraints.free_count(units) > to_beat:
                break
            beam = self.search.grow(beam, units, _BEAM, _PROPOSALS)
            beam[0] = self._settled(beam[0])
            found.append(beam[0])
            misses = 0 if self._score(beam[0]) < _GAIN * to_beat else misses + 1
        return found

    def _score(self, fit: Candidate) -> float:
        spent = self.frame.constraints.free_count(self.frame.units(fit.point))
        return fit.squares / self.variance + _PRICE * spent
