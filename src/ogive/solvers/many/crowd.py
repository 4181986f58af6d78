"""A block of short curves, and the moves that the kernels make on all of them at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.many import levenberg, starts
from ogive.kernels.many.bundle import Bundle, Layout, new_bundle
from ogive.kernels.many.curves import LEAST, PLACES, ZERO, Curves, Readings, condense_curves
from ogive.kernels.many.errors import examine
from ogive.kernels.many.levenberg import CODE, LOSS, SQUARES, Effort
from ogive.model.arrays import Array
from ogive.solvers.constraints import Constraints

Rows = NDArray[np.intp]


class Candidates(NamedTuple):
    """Networks of one size, each for a curve, laid out as `ogive.kernels.many.bundle` describes."""

    rows: Rows
    points: Array
    outcomes: Array

    @property
    def squares(self) -> Array:
        return self.outcomes[:, SQUARES]

    @property
    def loss(self) -> Array:
        """The squares, with the ridge's penalty."""
        return self.outcomes[:, LOSS]

    @property
    def code(self) -> Array:
        """Why the descent ended."""
        return self.outcomes[:, CODE]

    @property
    def units(self) -> int:
        return int(self.points.shape[1] - 1) // 3

    @property
    def parts(self) -> Array:
        """A view of the heights, weights and positions, with shape (3, curves, units)."""
        first = self.points.shape[1] - 3 * self.units
        return self.points[:, first:].reshape(len(self.rows), 3, self.units).swapaxes(0, 1)

    def at(self, which: Rows) -> "Candidates":
        return Candidates._make(np.take(each, which, axis=0) for each in self)

    def joined(*groups: "Candidates") -> "Candidates":
        return Candidates._make(map(np.concatenate, zip(*groups, strict=True)))

    def copy(self) -> "Candidates":
        return Candidates(self.rows, self.points.copy(), self.outcomes.copy())

    def without(self, unit: int) -> "Candidates":
        entries = self.points.shape[1] + unit - self.units * np.arange(1, 4)
        points = np.ascontiguousarray(np.delete(self.points, entries, axis=1))
        return Candidates(self.rows, points, self.outcomes.copy())

    def replace(self, which: Rows, others: "Candidates") -> None:
        self.points[which], self.outcomes[which] = others.points, others.outcomes

    def accept(self, which: Rows, rivals: "Candidates") -> None:
        """Replace these where the rivals are better by more than rounding."""
        better = np.flatnonzero(rivals.loss < (1 - 1e-5) * self.loss[which])
        self.replace(which[better], rivals.at(better))


class Crowd:
    """Curves under one set of constraints. One thread uses it at a time."""

    def __init__(self, readings: Readings, curves: Curves, constraints: Constraints) -> None:
        """`curves` is the memory into which the readings are condensed."""
        self.readings = readings
        self.curves, self.facts, self.constraints = curves, curves.facts, constraints
        self.terms = 1 + constraints.linear
        self.is_listed = bool(constraints.listed_units)
        self._layouts: dict[int, Layout] = {}
        self.reweigh(np.arange(len(readings.y)), np.ones((1, readings.y.shape[1])))

    def reweigh(self, rows: Rows, trust: Array) -> None:
        """Give the readings of these curves further root weights, in place of any before."""
        condense_curves(self.readings, rows, np.ascontiguousarray(trust), self.curves)

    def unsolved(self, rows: Rows, units: int = 0) -> Candidates:
        """Level lines, with room for units."""
        points = np.zeros((len(rows), self.terms + 3 * units))
        points[:, 0] = self.facts[:, LEAST][rows]
        return Candidates(rows, points, np.empty((len(rows), 3)))

    def descend(self, start: Candidates, effort: Effort) -> Candidates:
        """Improve the candidates, in place."""
        if len(start.rows):
            rows, points, outcomes = start
            levenberg.descend(self.curves, *self._room(start), effort, rows, points, outcomes)
        return start

    def propose(self, parents: Candidates, slot: int, count: int, gaps: int) -> Array:
        """The weight, position and gain of units for a slot, with shape (count, curves, 3)."""
        proposals = np.empty((count, len(parents.rows), 3))
        catalogue = starts.new_catalogue(gaps)
        starts.propose(self.curves, *self._room(parents), catalogue, slot, *parents[:2], proposals)
        return proposals

    def examine(self, fits: Candidates, tolerance: float = 0.0) -> tuple[Array, Array, Array]:
        """Residuals, NaN past each curve's end; their squares; and, given a tolerance, roots."""
        layout, bundle = self._room(fits)
        count, size = fits.points.shape
        residuals, squares = np.empty((count, bundle.samples.shape[1])), np.empty(count)
        roots = np.empty((count if tolerance else 0, size, size + 1))
        examine(self.curves, layout, bundle, tolerance, *fits[:2], residuals, squares, roots)
        places = self.facts[fits.rows, PLACES]
        if places.min(initial=np.inf) < residuals.shape[1]:
            residuals[np.arange(residuals.shape[1]) >= places[:, None]] = np.nan
        return residuals, squares, roots

    def midpoints(self, found: Candidates) -> Array:
        _, weight, position = found.parts
        anchored = self.layout(found.units).anchored
        if not anchored.any():
            return np.array(position)
        zero = self.facts[found.rows, ZERO, None]
        return np.asarray(np.where(anchored, zero - position / weight, position))

    def is_at_limit(self, found: Candidates) -> NDArray[np.bool_]:
        """Whether a bound holds back some value of each candidate."""
        lower, upper = self.layout(found.units).box.swapaxes(0, 1)
        points = found.points[:, None]
        return np.asarray((((points == lower) | (points == upper)) & (lower < upper)).any((1, 2)))

    def layout(self, units: int) -> Layout:
        if units not in self._layouts:
            self._layouts[units] = _layout(self.constraints, units)
        return self._layouts[units]

    def _room(self, candidates: Candidates) -> tuple[Layout, Bundle]:
        places = int(self.facts[:, PLACES][candidates.rows].max(initial=1))
        return self.layout(candidates.units), new_bundle(candidates.points.shape[1], places)


def _layout(constraints: Constraints, units: int) -> Layout:
    """A sign that a unit's weight may not have gets an empty range."""
    terms = 1 + constraints.linear
    box = np.full((2, 2, terms + 3 * units), [[-np.inf], [np.inf]])
    if constraints.is_free:
        box[1, :, terms : terms + 2 * units] = [[np.inf], [-np.inf]]
        return Layout(terms, units, box, np.zeros(units), False)
    for side, is_allowed in enumerate(constraints.signs(units)):
        weight, position, height = constraints.box(units, 1 - 2 * side)
        weight, height = (
            np.where(is_allowed, each, [[np.inf], [-np.inf]]) for each in (weight, height)
        )
        box[side] = np.hstack([constraints.baseline, height, weight, position])
    lower, upper = box[..., : terms + units].swapaxes(0, 1)
    is_bounded = bool(((lower < upper) & (np.isfinite(lower) | np.isfinite(upper))).any())
    return Layout(terms, units, box, constraints.is_anchored(units).astype(float), is_bounded)
