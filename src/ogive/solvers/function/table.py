"""A table as a curve for the search. Only its rows count."""

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.constraints import Constraints
from ogive.solvers.function.curve import MOST_UNITS, Curve, Points, worst_of_stretches
from ogive.solvers.function.demand import Cause, Demand, Flaw, contradiction
from ogive.solvers.samples import Samples

_STRETCHES_PER_UNIT = 24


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

    def points(self, near: Array, units: int) -> Points:
        """Of a long table, the rows in each stretch that lie furthest above and below `near`."""
        u, y, weight, _ = self.rows
        stretches = _STRETCHES_PER_UNIT * (units + 5)
        if len(u) < 3 * stretches:
            return self.rows
        residual = (y - self.frame.network(near).at_u(u)) * weight
        above, below = (worst_of_stretches(each, stretches) for each in (residual, -residual))
        kept = np.unique(np.concatenate([above, below, [0, len(u) - 1]]))
        return self.rows.at(kept)

    def largest_error(self, point: Array) -> float:
        return self.largest_among(self.frame.network(point), self.rows)
