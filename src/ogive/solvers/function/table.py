"""A table as a curve for the search."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ogive.model.arrays import Array
from ogive.solvers.constraints import Constraints
from ogive.solvers.function.curve import MOST_UNITS, Curve, Points, worst_of_stretches
from ogive.solvers.function.demand import Cause, Demand, Flaw, contradiction
from ogive.solvers.guide import Guide
from ogive.solvers.rounds import ONE_CURVE
from ogive.solvers.samples import Samples

_STRETCHES_PER_UNIT = 24
_WIDE = 1 / 300  # Of the span. In a long table, nothing is asked within a shorter gap.
_GUARDS, _PER_GAP = 150, (3, 12)  # Places between the rows: in all, and the limits for one gap.
# There a network may leave the guide by so many sags of a parabola, or this share of the rise.
_SAGS, _RISES = 1.5, 0.1
_GENTLE = 0.25  # A parabola that sags by less than this share of its rise does not turn.


class Table(Curve):
    """Rows at one x are one point, halfway between the least and the greatest of them."""

    def __init__(self, samples: Samples, constraints: Constraints, demand: Demand) -> None:
        super().__init__(samples, constraints, demand)
        y = samples.y[samples.order]
        u, firsts = np.unique(samples.u[samples.order], return_index=True)
        least, most = np.minimum.reduceat(y, firsts), np.maximum.reduceat(y, firsts)
        weight = np.maximum.reduceat(demand.weight(y), firsts) / self.frame.scale
        self.rows = Points(u, least / 2 + most / 2, weight, (most - least) / 2)
        self.most_units = min(len(u) - 1, MOST_UNITS)
        x = u if samples.axis.scale == "date" else samples.axis.to_x(u)
        with np.errstate(over="ignore"):
            self.rounds_x = self.is_single and (x.astype(np.float32) != x).any()

    @property
    def flaw(self) -> Flaw | None:
        """What rules the tolerance out before any search."""
        u, y, weight, spread = self.rows
        x, scatter = self.frame.samples.axis.to_x(u), spread * weight * self.frame.scale
        flaw = contradiction(self.demand, self.constraints.direction, x, y)
        if flaw is None and scatter.max() > self.demand.amount:
            return Flaw(Cause.SCATTER, 2 * spread[scatter.argmax()], x[scatter.argmax()])
        return flaw

    @cached_property
    @np.errstate(all="ignore")
    def places(self) -> Points:
        """The rows, and looser demands between them, where the fewest units would put cliffs."""
        rows = self.rows.at(self.rows.u >= self.frame.samples.span[0])  # Not a dose of zero.
        gap = np.diff(rows.u) / np.ptp(rows.u)
        is_wide = (gap > _WIDE) | (len(gap) * _WIDE < 1)
        if not is_wide.any():
            return self.rows
        u, low, high = (each[is_wide] for each in self._corridor(rows, gap))
        allowed = self.demand.tolerance.at(np.clip(0, low, high)) + (high - low) / 2
        y, weight = low / 2 + high / 2, self.demand.amount / allowed / self.frame.scale
        between = np.array([u, y, weight, 0 * y]).reshape(4, -1)
        is_guided = np.isfinite(between).all(axis=0)  # Rows that all but coincide allow no guide.
        places = Points(*np.hstack([self.rows, between[:, is_guided]]))
        return places.at(np.argsort(places.u, kind="stable"))

    def _corridor(self, rows: Points, gap: Array) -> tuple[Array, Array, Array]:
        """Some u inside each gap, and the least and the most that the curve should be there."""
        rise, count = np.diff(rows.y), np.clip(_GUARDS // len(gap), *_PER_GAP)
        inside = np.sin(np.linspace(0, np.pi / 2, count + 2)[1:-1]) ** 2
        u = rows.u[:-1, None] + inside * np.diff(rows.u)[:, None]
        y = rows.y[:-1, None] + inside * rise[:, None]
        if len(gap) > 1:
            curves = self.frame.samples.stand_in(rows.u, rows.y)
            curves.stats["zero_doses"] = 0
            share = Guide.of(curves, ONE_CURVE, np.zeros(1)).inside(inside)[1][0]
            y = self.frame.samples.y_span[0] + self.frame.scale * share
        bend = np.pad(abs(np.diff(rise / gap)) / (gap[1:] + gap[:-1]), 1)
        sag = np.maximum(bend[1:], bend[:-1]) * gap**2 / 4
        slack = np.maximum(_SAGS * sag, _RISES * abs(rise))[:, None]
        # Across a sharp bend a spline overshoots. Unless the table turns, the rows are the limits.
        nearby = sliding_window_view(np.pad(rise, 1), 3)
        turns = (nearby.min(axis=1) < 0) & (nearby.max(axis=1) > 0)
        is_free = turns | (sag < _GENTLE * abs(rise))
        least, most = np.sort([rows.y[:-1], rows.y[1:]], axis=0)
        limits = np.where(is_free, [[-np.inf], [np.inf]], [least, most])[..., None]
        y = y.clip(*limits)
        return u, (y - slack).clip(*limits), (y + slack).clip(*limits)

    def points(self, near: Array, units: int) -> Points:
        """Of a long table, the rows in each stretch that lie furthest above and below `near`."""
        u, y, weight, _ = self.places
        stretches = _STRETCHES_PER_UNIT * (units + 5)
        if len(u) < 3 * stretches:
            return self.places
        residual = (y - self.frame.network(near).at_u(u)) * weight
        above, below = (worst_of_stretches(each, stretches) for each in (residual, -residual))
        kept = np.unique(np.concatenate([above, below, [0, len(u) - 1]]))
        return self.places.at(kept)

    def largest_error(self, point: Array) -> float:
        return self.largest_among(self.frame.network(point), self.places)
