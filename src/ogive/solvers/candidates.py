"""Networks for a block of curves: candidates of one size, and a table of all sizes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.constraints import Constraints
from ogive.solvers.layout import Layout

SQUARES, LOSS, CODE = range(3)  # The columns of an outcome.

ROUNDING_GAIN = 1e-5
"""A rival must lower the loss by more than this share, or rounding would pick among equals."""


class Candidates(NamedTuple):
    """Networks of one size, each for a curve."""

    layout: Layout
    rows: Rows
    points: Array
    outcomes: Array

    @property
    def units(self) -> int:
        return self.layout.units

    @property
    def squares(self) -> Array:
        """In scales of y, with the pure error."""
        return self.outcomes[:, SQUARES]

    @property
    def loss(self) -> Array:
        """The squares, with the ridge's penalty."""
        return self.outcomes[:, LOSS]

    @property
    def code(self) -> Array:
        """That of the status."""
        return self.outcomes[:, CODE]

    @property
    def steps(self) -> Array:
        """A view of the heights, weights and positions, with shape (3, curves, units)."""
        entries = self.points[:, self.layout.terms :]
        return entries.reshape(len(self.rows), 3, self.units).swapaxes(0, 1)

    def midpoints(self, constraints: Constraints, origin: Array) -> Array:
        _, weight, position = self.steps
        if "bias" not in constraints.limits:
            return np.array(position)
        moved = origin[:, None] - position / weight
        return np.asarray(np.where(constraints.is_anchored(self.units), moved, position))

    def at(self, which: Rows) -> "Candidates":
        points, outcomes = self.points.take(which, axis=0), self.outcomes.take(which, axis=0)
        return Candidates(self.layout, self.rows[which], points, outcomes)

    def where(self, flags: Flags) -> "Candidates":
        return self if flags.all() else self.at(np.flatnonzero(flags))

    def joined(*groups: "Candidates") -> "Candidates":
        arrays = zip(*(group[1:] for group in groups), strict=True)
        return Candidates(groups[0].layout, *map(np.concatenate, arrays))

    def copy(self) -> "Candidates":
        return Candidates(self.layout, self.rows, self.points.copy(), self.outcomes.copy())

    def only(self, units: Rows | int) -> "Candidates":
        """The networks with only these of their units, or with only the first so many."""
        entries = self.layout.first(units) if isinstance(units, int) else self.layout.entries(units)
        points = self.points.take(entries, axis=1)
        layout = Layout.of_point(points, self.layout.terms)
        return Candidates(layout, self.rows, points, self.outcomes.copy())

    def replace(self, which: Rows, others: "Candidates") -> None:
        self.points[which], self.outcomes[which] = others.points, others.outcomes

    def accept(self, which: Rows, rivals: "Candidates") -> None:
        """Replace these where the rivals are better."""
        better = np.flatnonzero(rivals.loss < (1 - ROUNDING_GAIN) * self.loss[which])
        self.replace(which[better], rivals.at(better))


class Networks(NamedTuple):
    """A network of any size for each curve. Threads may write to different rows at once."""

    every: Candidates  # With room for the largest. Unused entries are NaN.
    units: Rows
    origin: Array  # The u at which biases and the offset are stated.

    @classmethod
    def empty(cls, curves: int, layout: Layout) -> "Networks":
        points, outcomes = np.empty((curves, layout.size)), np.empty((curves, 3))
        every = Candidates(layout, np.arange(curves), points, outcomes)
        return cls(every, np.zeros(curves, np.intp), np.zeros(curves))

    def view(self, block: slice) -> "Networks":
        (layout, rows, points, outcomes), units = self.every, self.units[block]
        every = Candidates(layout, rows[: len(units)], points[block], outcomes[block])
        return Networks(every, units, self.origin[block])

    def resized(self, units: int) -> "Networks":
        if units == self.every.units:
            return self
        other = self.empty(len(self.units), Layout.of(self.every.layout.terms, units))
        other.store(self.every.only(int(min(units, self.every.units))))
        return self._replace(every=other.every)

    def store(self, found: Candidates) -> None:
        (layout, _, points, outcomes), rows = self.every, found.rows
        self.units[rows], outcomes[rows] = found.units, found.outcomes
        if found.units == layout.units:
            points[rows] = found.points
        else:
            points[rows] = np.nan
            points[rows[:, None], layout.first(found.units)] = found.points

    def groups(self, rows: Rows) -> Iterator[Candidates]:
        """These rows, by size."""
        sizes = self.units[rows]
        for units in np.bincount(sizes).nonzero()[0].tolist():
            group = self.every.at(rows[sizes == units])
            yield group if units == group.units else group.only(units)
