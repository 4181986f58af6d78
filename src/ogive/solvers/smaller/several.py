"""The fewest units that follow a network with several inputs, at and between given points."""

import math
from bisect import bisect_left

import numpy as np
from scipy.spatial import KDTree

from ogive.model.arrays import Array
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.condense import Goal, condense
from ogive.solvers.several.evidence import Plan
from ogive.solvers.several.members import continued
from ogive.solvers.several.narrowing import narrowed
from ogive.solvers.several.table import Table
from ogive.solvers.smaller.prune import MOST_PARAMETERS

_PASS = 0.9  # Of the tolerance. Between the points checked the error may be a little larger.
_CHECKED, _WORST = 50_000, 100  # Fresh points in a check; those of them that the copy then learns.
_MOST_ANCHORS, _NEIGHBOURS = 20_000, 30
_ON_BOX, _MARGIN = 5000, 0.4  # Points of the whole box count within so many standard deviations.
_MOST_GIVEN, _FEWEST_POINTS, _POINTS_PER_PARAMETER = 2000, 3000, 12  # What the copy learns from.
_EMPHASIS = 3.0  # The given points have a further weight of so many times that of all points.
_GROWTH, _CUT = 0.3, 0.07  # The shares of its units that a round adds or drops.
_STEPS, _EVENING_STEPS, _EVENING_ROUNDS = 40, 6, 12
_WITHIN_REACH, _LUCK = 3.0, 1.2  # All rounds of evening lower the peak so far; one may add this.
_DECAY = 0.03  # A parameter of 1 costs as much as this share of a point that just misses the goal.
_EXCHANGES, _QUICK = 2, 150  # Ways out of a poor minimum, if there are so few parameters.


@one_blas_thread
def shrink_several(network: SigmoidSum, u: Array, tol: float) -> SigmoidSum:
    """Grow a new network until it passes, and then prune it for as long as it does."""
    copy = _Copy(network, u, _PASS * tol)
    most = min(network.units - 1, MOST_PARAMETERS // (network.inputs + 2))
    while not copy.is_made_to_pass():
        if (room := most - copy.network.units) <= 0 or not copy.widen(room):
            return copy.subset_of_original()
    while (best := copy.network).units:
        if not copy.passes_with(best.units - 1 - int(_CUT * best.units)):
            break
    return best


class _Between:
    """Random points between the given ones.

    A third lie on the line that joins any two, a third on that between near neighbours, and a third
    in the box that such neighbours span, where the rows that a table lacks tend to be.
    """

    def __init__(self, axis: Axis, u: Array, rng: np.random.Generator) -> None:
        self.rng, self.anchors = rng, rng.permutation(np.unique(u, axis=0))[:_MOST_ANCHORS]
        self.axis, self.x = axis, axis.to_x(self.anchors)
        spread = self.anchors.std(axis=0)
        scaled = self.anchors / (scale := np.where(spread > 0, spread, 1.0))
        ranks = range(1, min(_NEIGHBOURS, len(scaled)) + 1)
        tree = KDTree(scaled)
        distances, self.neighbours = tree.query(scaled, ranks)
        # Lines between outlying points run where no others do.
        room = 1 + np.square(distances[:, -1] / (np.median(distances[:, -1]) or 1.0))
        self.chances = room / room.sum()
        # Points that fill a box are taken to stand for all of it, though none lies on its faces.
        box = u.min(axis=0) + self._shares(_ON_BOX) * np.ptp(u, axis=0)
        reach = min(np.median(distances[:, -1]), _MARGIN)
        self.margin = box[tree.query(box / scale, distance_upper_bound=reach)[0] < np.inf]

    def draw(self, count: int) -> Array:
        near, far = count - count // 3, count // 3
        first, rank = (self.rng.integers(size, size=near) for size in self.neighbours.shape)
        start, end = self.anchors[first], self.anchors[self.neighbours[first, rank]]
        shares = self._shares(near)
        shares[::2] = shares[::2, :1]
        # A long line is straight in the user's x, whatever logarithms the units see.
        one, other = self.rng.choice(self.x, (2, far), p=self.chances)
        on_lines = self.axis.to_u(one + self.rng.random((far, 1)) * (other - one))
        return np.vstack([start + shares * (end - start), on_lines])

    def _shares(self, count: int) -> Array:
        """Points of the unit cube, with many on its faces and at its corners."""
        return self.rng.uniform(-0.25, 1.25, (count, self.anchors.shape[1])).clip(0, 1)


class _Copy:
    """A network that learns from the original's values, at points whose weights even its error."""

    def __init__(self, original: SigmoidSum, given: Array, goal: float) -> None:
        self.original, self.goal, self.rng = original, goal, np.random.default_rng(0)
        self.between = _Between(original.axis, given, self.rng)
        self.given = np.vstack([given, self.between.margin])
        self.given_values = original.at_u(self.given)
        self.u = self.between.anchors[:_MOST_GIVEN]
        self.y, self.weight = original.at_u(self.u), np.ones(len(self.u))
        self._provide_for(0)
        table = self._table()
        self.network = table.network(np.zeros(table.terms))
        self._descend(table, np.zeros(table.terms), _STEPS)

    def widen(self, room: int) -> bool:
        """Add units of the original, or new ones, where the error is. False if none helps."""
        before = self.network.units
        count = min(1 + int(_GROWTH * before), room)
        self._provide_for(before + count)
        self.weight = np.sqrt(self.weight)
        table = self._table()
        point, rows = table.point(self.network), slice(table.distinct)
        root_weight = table.root_weight[rows]
        residual = table.residual(point)[0][rows] / root_weight
        _, _, weight, bias = table.parts(table.point(self.original))
        goal, seeds = Goal(0.01 * residual.std(), count, ridge=1.0), np.column_stack([bias, weight])
        new = condense(table.x[1:, rows].T, residual, root_weight, goal, self.rng, seeds)[0]
        new = np.insert(new, 1, np.zeros(table.terms - 1))  # It has no slopes.
        self._descend(table, table.joined([point, new]), _STEPS // 2)
        return self.network.units > before

    def passes_with(self, units: int) -> bool:
        is_quick = units * (self.network.inputs + 2) < _QUICK
        for exchange in range(1 + _EXCHANGES * is_quick):
            if exchange:
                self.widen(room=units)
            table = self._table()
            self._descend(table, narrowed(table, table.point(self.network), units), _STEPS)
            if self.is_made_to_pass():
                return True
        return False

    def is_made_to_pass(self) -> bool:
        """Weigh the points by their errors, which leads toward the minimax fit (Lawson 1961)."""
        for left in range(_EVENING_ROUNDS, 0, -1):
            errors = abs(self.network.at_u(self.u) - self.y)
            if errors.max() > self.goal * _LUCK * _WITHIN_REACH ** (left / _EVENING_ROUNDS):
                break
            u, misses = self._check(self.network)
            if max(misses.max(), errors.max()) <= self.goal:
                return True
            self.weight *= 1 + 3 * (errors / (errors.max() or 1.0)) ** 2
            self._learn_at(u[np.argpartition(misses, -_WORST)[-_WORST:]])
            table = self._table()
            self._descend(table, table.point(self.network), _EVENING_STEPS)
        return False

    def subset_of_original(self) -> SigmoidSum:
        """The fewest of its own units that pass with new heights, which needs no descent."""
        self.weight = np.ones(len(self.y))
        table, passed = self._table(), [self.original]

        def passes(units: int) -> bool:
            subset = table.network(narrowed(table, table.point(self.original), units))
            if is_close := bool(self._check(subset)[1].max() <= self.goal):
                passed.append(subset)
            return is_close

        bisect_left(range(self.original.units), True, key=passes)
        return passed[-1]

    def _check(self, network: SigmoidSum) -> tuple[Array, Array]:
        """The given points and fresh ones, and the error at each."""
        fresh = self.between.draw(_CHECKED)
        u, y = np.vstack([self.given, fresh]), [self.given_values, self.original.at_u(fresh)]
        return u, abs(network.at_u(u) - np.concatenate(y))

    def _provide_for(self, units: int) -> None:
        needed = max(_FEWEST_POINTS, _POINTS_PER_PARAMETER * units * (self.original.inputs + 2))
        self._learn_at(self.between.draw(max(needed - len(self.y), 0)))

    def _learn_at(self, u: Array) -> None:
        self.u, self.y = np.vstack([self.u, u]), np.append(self.y, self.original.at_u(u))
        self.weight = np.append(self.weight / self.weight.mean(), np.ones(len(u)))

    def _descend(self, table: Table, point: Array, steps: int) -> None:
        plan = Plan(_DECAY * min(self.goal / (table.scale or 1.0), 1.0) ** 2, first_update=math.inf)
        self.network = table.network(continued(table, point, plan, steps).point)

    def _table(self) -> Table:
        span = self.u.min(axis=0), self.u.max(axis=0)
        samples = Samples(self.original.axis, self.u, self.y, Noise(kind="none"), span, span)
        # New data will lie near the given points, so there the mean error counts as well.
        weight, given = self.weight.copy(), min(len(self.between.anchors), _MOST_GIVEN)
        weight[:given] += _EMPHASIS * weight.sum() / given
        return Table(samples, weight, np.ones(len(self.y)), bool(self.original.slope.any()))
