"""A block of short curves, and the moves that the kernels make on all of them at once."""

import copy
import functools
from functools import partial
from typing import Any

import numpy as np

from ogive.compiled.arrays import WIDTH, scratch
from ogive.lazy import lazy
from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.candidates import Candidates
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Curves, Readings
from ogive.solvers.layout import Layout
from ogive.solvers.many.kernels import levenberg, starts
from ogive.solvers.many.kernels.bundle import Bundle, Model, new_bundle
from ogive.solvers.many.kernels.doubt import find_odd_units
from ogive.solvers.misfit import misfit_of
from ogive.solvers.noise import Residuals, resolution
from ogive.solvers.overshoot import measure_overshoot


class Block:
    """Curves under one set of constraints. One thread uses it at a time."""

    def __init__(self, readings: Readings, constraints: Constraints, memory: Any = None) -> None:
        self.readings, self.constraints = readings, constraints
        self.curves = Curves.of(readings, None, memory)
        self.stats, self.weigh = self.curves.stats, partial(self.curves.fill, readings)

    def under(self, constraints: Constraints) -> "Block":
        """The same curves, with other limits."""
        other = copy.copy(self)
        other.constraints = constraints
        return other

    def unsolved(self, rows: Rows, units: int = 0) -> Candidates:
        """Level lines, with room for units."""
        layout = Layout.of(self.constraints.terms, units)
        points = np.zeros((len(rows), layout.size))
        points[:, 0] = self.stats["least"][rows]
        return Candidates(layout, rows, points, np.empty((len(rows), 3)))

    def descend(self, start: Candidates, effort: levenberg.Effort) -> Candidates:
        """Improve the candidates, in place."""
        if len(start.rows):
            levenberg.descend(self.curves, *self._room(start), effort, start)
        return start

    def propose(self, parents: Candidates, slot: int, count: int, gaps: int) -> Array:
        """The weights and positions of units for a slot, with shape (count, 2, curves)."""
        found, catalogue = (
            np.empty((count, len(parents.rows), 3)),
            scratch(starts.new_catalogue, gaps),
        )
        starts.propose(self.curves, *self._room(parents), catalogue, slot, parents, found)
        return found[..., : starts.GAIN].swapaxes(1, 2)

    def midpoints(self, found: Candidates) -> Array:
        return found.midpoints(self.constraints, self.stats["origin"][found.rows])

    def residuals(self, found: Candidates) -> Array:
        """At each place, weighted, and so in scales of y."""
        anchored = model_of(self.constraints, found.layout).anchored
        return misfit_of(self.curves, found.rows, found.layout, anchored, found.points).residual

    def residuals_of_readings(self, found: Candidates) -> Residuals:
        (u, y), spent = self.readings.of(found.rows), self.constraints.free_count(found.units)
        least = self._resolution[found.rows] if self.readings.noise.follows_fit else 0.0
        return Residuals(y, self._values(found, u), spent, least)

    @lazy
    def _resolution(self) -> Array:
        return resolution(self.readings.y, self.stats["scale"])

    def with_overshoot(self, found: Candidates) -> Candidates:
        """Count, in place, what the networks overshoot between the samples as residuals."""
        steps, squares = np.array([*found.steps[:2], self.midpoints(found)]), found.squares.copy()
        measure_overshoot(self.curves, found.rows, steps, True, np.empty(WIDTH), squares)
        found.squares[:] = squares
        return found

    def has_odd_unit(self, found: Candidates) -> Flags:
        is_odd = np.empty(len(found.rows), dtype=bool)
        find_odd_units(self.curves, model_of(self.constraints, found.layout), found, is_odd)
        return is_odd

    def is_at_limit(self, found: Candidates) -> Flags:
        """Whether a bound holds back some value of each candidate."""
        lower, upper = self.constraints.box(found.units).swapaxes(0, 1)
        points = found.points[:, None]
        return np.asarray((((points == lower) | (points == upper)) & (lower < upper)).any((1, 2)))

    def _values(self, found: Candidates, u: Array) -> Array:
        origin = self.stats["origin"][found.rows]
        return self.constraints.parameters(found.points, origin).values(u - origin[:, None])

    def _room(self, found: Candidates) -> tuple[Model, Bundle]:
        places = self.stats["places"][found.rows]
        most = places.item() if len(places) == 1 else int(places.max(initial=1))
        return model_of(self.constraints, found.layout), scratch(
            new_bundle, found.layout.size, most
        )


@functools.lru_cache(64)
def model_of(constraints: Constraints, layout: Layout) -> Model:
    box, anchored = constraints.box(layout.units), constraints.is_anchored(layout.units)
    lower, upper = box[..., : layout.first_weight].swapaxes(0, 1)
    is_bounded = ((lower < upper) & (np.isfinite(lower) | np.isfinite(upper))).any().item()
    return Model(layout, box, anchored.astype(float), is_bounded)
