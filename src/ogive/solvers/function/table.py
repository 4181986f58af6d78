"""A table as a curve for the search. Only its rows count."""

import numpy as np

from ogive.model.arrays import Array
from ogive.model.rounding import rounding_error
from ogive.model.sigmoid_sum import SigmoidSum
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

    @property
    def flaw(self) -> Flaw | None:
        """What rules the tolerance out before any search."""
        u, y, weight, spread = self.rows
        x, scatter = self.frame.samples.axis.to_x(u), spread * weight * self.frame.scale
        flaw = contradiction(self.demand, self.constraints.direction, x, y)
        if flaw is None and scatter.max() > self.demand.amount:
            return Flaw(
                Cause.SCATTER, 2 * np.asarray(spread)[scatter.argmax()], x[scatter.argmax()]
            )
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
        return Points(*(np.asarray(column)[kept] for column in self.rows))

    def largest_error(self, point: Array) -> float:
        return float(self.errors(self.frame.network(point), self.rows).max())

    @np.errstate(over="ignore")
    def rounding(self, network: SigmoidSum, u: Array) -> Array:
        """The code gets each x of the table rounded to its own precision."""
        axis, tolerance = network.axis, self.demand.tolerance
        if not self.is_single:
            return super().rounding(network, u)
        is_dated = axis.scale == "date"
        x = (u if is_dated else axis.to_x(u)).astype(np.float32).astype(float)
        return rounding_error(network, tolerance, u, x if is_dated else axis.to_u(x))
