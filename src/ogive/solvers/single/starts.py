"""Where units begin. Nothing here is random."""

from collections.abc import Iterator

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.layout import Layout
from ogive.solvers.single.kernels.linearise import score_units
from ogive.solvers.single.problem import Problem
from ogive.solvers.single.refine import PROJECT, Candidate, least, scout

# How far a grid reaches, in half-ranges of x, and its weight × spacing.
_GRIDS = [(1.0, 0.7), (1.0, 1.4), (1.3, 0.5), (1.3, 1.0), (1.6, 0.5), (1.6, 1.0)]
_SMOOTH_ERROR = 1e-7  # What a grid is expected to leave of exact data, in ranges of y.
_MOST_PLACES = 128  # A finer catalogue costs more than a descent from the nearest entry.
# Entries are alike if their weights differ by less than this factor, and their midpoints by less
# than so many widths.
_ALIKE_WEIGHT, _ALIKE_WIDTHS = 2.5, 2.5
_UNWELCOME = 1e-6  # Makes a unit whose height would have the wrong sign a last resort.
_PRIMES = [n for n in range(2, 100) if all(n % d for d in range(2, n))]


def start_at(problem: Problem, weight: Array, midpoint: Array, error: float = 1e-6) -> Candidate:
    """Units with their best heights, for a fit whose error is expected to be about `error`."""
    point = problem.frame.point(weight, midpoint)
    return scout(problem, Candidate(point, problem.loss_at(error), problem.height_limit), PROJECT)


def best_grid(problem: Problem, units: int) -> Candidate:
    """The best of a few even grids of equal units. For a smooth curve that is hard to beat."""
    gaps = max(units - 1, 1)
    even = (2 * np.arange(units) - (units - 1)) / gaps
    error = problem.noise if problem.is_noisy else _SMOOTH_ERROR
    grids = ((np.full(units, overlap * gaps / (2 * far)), far * even) for far, overlap in _GRIDS)
    return least([start_at(problem, weight, midpoint, error) for weight, midpoint in grids])


def scattered(problem: Problem, units: int, count: int) -> Iterator[tuple[Array, Array]]:
    """Weights and midpoints of whole networks, spread evenly over all the ways to choose them.

    They find valleys that only several units together can enter.
    """
    signs = problem.frame.constraints.signs(units)
    # Multiples of the roots of primes are evenly spread modulo 1 (Richtmyer's sequence).
    steps = np.sqrt(_PRIMES[: 3 * units + 1])
    for turn in range(1, count + 1):
        draws = turn * steps % 1
        steepness, place, sign = draws[1:].reshape(3, units)
        weight = np.exp(2.5 * draws[0] + steepness)
        midpoint = np.interp(place, np.linspace(0, 1, len(problem.places)), problem.places)
        yield np.where(signs[1] & (sign < 0.5), -weight, weight), 1.1 * midpoint


class Proposer:
    """Suggests further units, from a catalogue of places and widths that the samples resolve."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.weight, self.midpoint = _catalogue(problem.places)

    def propose(
        self, others: Candidate, slot: int, units: int, count: int
    ) -> list[tuple[float, float]]:
        """Weights and midpoints, unlike each other, for unit `slot` of a network of `units`."""
        problem = self.problem
        weight, midpoint, least_height, most_height = self._allowed(slot, units)
        point = others.point.copy()
        model, space = problem.confine(point)
        ridge = np.sqrt(others.loss + problem.loss_at(1e-16)) / others.height_limit
        scores = np.empty((2, len(weight)))
        extra = np.column_stack([weight, -weight * midpoint])
        score_units(model, space.system, point, ridge, extra, scores)
        is_welcome = np.where(scores > 0, most_height > 0, least_height < 0)
        scores = abs(np.nan_to_num(scores)) * np.where(is_welcome, 1.0, _UNWELCOME)
        chosen = []
        for turn in range(count):
            best = scores[turn % 2].argmax()
            if scores[turn % 2, best] < 0:
                break
            chosen.append((weight[best], midpoint[best]))
            ratio = weight / weight[best]
            apart = abs(midpoint - midpoint[best]) * np.minimum(abs(weight), abs(weight[best]))
            is_alike = (ratio > 1 / _ALIKE_WEIGHT) & (ratio < _ALIKE_WEIGHT)
            scores[:, is_alike & (apart < _ALIKE_WIDTHS)] = -1.0
        return chosen

    def _allowed(self, slot: int, units: int) -> tuple[Array, Array, Array, Array]:
        """The catalogue as this unit's limits leave it, and the limits of each height."""
        problem, frame = self.problem, self.problem.frame
        if frame.constraints.is_free:
            return self.weight, self.midpoint, np.array(-np.inf), np.array(np.inf)
        rows, entries = [], Layout.of(frame.constraints.terms, units).entries([slot])[-3:]
        for side in np.flatnonzero(frame.constraints.signs(units)[:, slot]):
            heights, weights, places = problem.room(units).box[side].T[entries]
            weight, midpoint = (1 - 2 * side) * self.weight, self.midpoint
            if np.isnan(frame.anchor(units)[slot]):
                weight, midpoint = np.clip(weight, *weights), np.clip(midpoint, *places)
            else:  # A limit on the bias can be met by moving the unit, or by stretching it.
                weight = np.append(weight, frame.keeping(midpoint, weight, places))
                weight = np.clip(weight, *weights)
                bias = np.clip(weight * (frame.zero - np.tile(midpoint, 2)), *places)
                midpoint = frame.zero - bias / weight
            rows.append(np.broadcast_arrays(weight, midpoint, *heights))
        weight, midpoint, least_height, most_height = np.hstack(rows)
        return weight, midpoint, least_height, most_height


def _catalogue(places: Array) -> tuple[Array, Array]:
    """Weights and midpoints: broad units evenly, and narrow ones where the samples are."""
    widths = [np.repeat([1.0, 0.4, 0.15], [3, 7, 13])]
    midpoints = [np.linspace(-1.5, 1.5, 3), np.linspace(-1.5, 1.5, 7), np.linspace(-1.2, 1.2, 13)]
    if len(places) > _MOST_PLACES:
        places = places[np.linspace(0, len(places) - 1, _MOST_PLACES).round().astype(np.intp)]
    while len(places) > 4:
        midpoints.append((places[1:] + places[:-1]) / 2)
        widths.append(np.diff(places) / 2)
        places = np.append(places[:-1:2], places[-1])
    return 1 / np.concatenate(widths), np.concatenate(midpoints)
