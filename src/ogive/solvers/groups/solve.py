"""The engine for related curves.

Gauss-Newton steps move the shared parameters. With those held, the groups are independent curves,
and the lanes fit their own parameters. The cost therefore grows with the number of groups.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ogive.model.arrays import Array, Flags, Rows
from ogive.solvers.candidates import Candidates
from ogive.solvers.chances import SLACK, most_likely, plateau_tasks, with_a_slope
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import ROOT_WEIGHT, SCATTER, Readings
from ogive.solvers.groups.system import Arrow, linearise
from ogive.solvers.layout import Layout
from ogive.solvers.many.block import Block
from ogive.solvers.many.search import FULL, best_of_size
from ogive.solvers.noise import Noise, Residuals
from ogive.solvers.rounds import ONE_CURVE, fit_in_rounds
from ogive.solvers.single.solve import solve_single
from ogive.solvers.status import Status
from ogive.solvers.task import Task

_PRECISE = FULL._replace(tolerance=1e-14)
_MOST_STEPS, _MOST_HALVINGS, _MOST_SEARCHES = 60, 10, 4
_SETTLED = 1e-12  # A step that promises this share of the squares ends a descent.
_BETTER = 1e-6  # So much a new search must gain, to call for another.
_IDLE = 0.01  # Of one variance. Steps that gain less only creep along a flat valley.
_LONGEST_TURN = 1.0  # Of the logarithm of a weight, in one step.


def solve_groups(task: Task, group: Rows, shared: tuple[str, ...]) -> "Joint":
    """`group` numbers the curve of each sample, from 0."""
    if task.samples.noise.kind != "binomial":
        return Joint(task, group, shared).solved()
    # Which parameter is which plateau depends on the unit's sign, so the two go together.
    shared += ("offset", "height") * bool({"offset", "height"} & set(shared))
    tasks = plateau_tasks(replace(task, samples=with_a_slope(task.samples)))
    fits = [Joint(each, group, shared).solved() for each in tasks]
    fits = [each for each in fits if (abs(each.points[:, :2].cumsum(1) - 0.5) <= 0.5 + SLACK).all()]
    return fits[most_likely([each.residuals() for each in fits], task.samples)]


class Joint:
    """An `Engine` of `ogive.solvers.rounds`, whose one curve is all the samples."""

    points: Array  # A row for each group.
    table: Array  # That of `Curves`, weighted so that all residuals are in one scale of y.
    weights: Array | None  # The root weight that the noise gives each sample, beyond sigma's.

    def __init__(self, task: Task, group: Rows, shared: tuple[str, ...]) -> None:
        samples, self.units, self.constraints = task.samples, task.units or 0, task.constraints
        self.task, self.group, self.shared, self.noise = task, group, shared, samples.noise
        self.layout, counts = Layout.of(task.constraints.terms, self.units), np.bincount(group)
        self.rows, self.status = np.arange(len(counts)), Status.CONVERGED
        self.is_free = self.constraints.free(self.units)
        self.is_shared = self.is_free & self.layout.named(shared)
        self.spent = int(np.where(self.is_shared, 1, len(counts)) @ self.is_free)

        order = samples.order[np.argsort(group[samples.order], kind="stable")]
        self._column = np.empty_like(order)
        self._column[order] = np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts)
        self._shape = len(counts), counts.max()
        u = np.where(samples.u < samples.span[0], -np.inf, samples.u)
        self._readings = Readings(self._by_group(u), self._by_group(samples.y), Noise())
        self._has_fit = False

    def solved(self) -> "Joint":
        first = self.noise.mapped(self._by_group).first_weights(*self._readings[:2])
        self.weigh(ONE_CURVE, None if first is None else first[self.group, self._column])
        with np.errstate(all="ignore"):
            fit_in_rounds(self, ONE_CURVE)
        return self

    def weigh(self, rows: Rows, weights: Array | None) -> None:
        samples, self.weights = self.task.samples, weights
        factors = [each for each in (weights, samples.root_weight) if each is not None]
        self._block = Block(self._readings, self.constraints)
        if factors:
            self._block.weigh(self.rows, self._by_group(np.prod(factors, axis=0)))
        stats, self.table = self._block.stats, self._block.curves.table.copy()
        ratio = stats["scale"][:, None] / samples.scale[0]
        self.table[:, ROOT_WEIGHT] *= ratio
        self.table[:, SCATTER] *= ratio**2
        # A group at a single x, such as the controls, takes its limits from the others.
        is_point, (low, high) = stats["low"] == stats["high"], samples.span
        stats["low"][is_point], stats["high"][is_point], stats["gap"][is_point] = (
            low,
            high,
            high - low,
        )

    def search(self, rows: Rows) -> Rows:
        apart = best_of_size(self._block, self.rows, self.units)
        if not self.constraints.listed_units:
            order = np.argsort(self._block.midpoints(apart), kind="stable")
            apart.steps[:] = np.take_along_axis(apart.steps, order[None], axis=2)
        starts = [self.points] if self._has_fit else []
        if self.is_shared.any():
            pooled = solve_single(
                replace(
                    self.task, samples=replace(self.task.samples, noise=Noise(self.noise.sigma))
                )
            ).network
            guesses = np.median(apart.points, axis=0), self.constraints.point(pooled.centred)
            starts += [self._searched(each) for each in guesses]
        else:
            starts.append(apart.points)
        self.points = min(map(self._descended, starts), key=self._total)
        for _ in range(_MOST_SEARCHES if self.is_shared.any() else 0):
            rivals = self._searched(self.points[0])
            is_better = self._squares(rivals) < (1 - _BETTER) * self._squares(self.points)
            if not is_better.any():
                break
            self.points = self._descended(np.where(is_better[:, None], rivals, self.points))
        self._has_fit = True
        self._require_finite()
        return rows

    def polish(self, rows: Rows) -> None:
        """Every descent has gone to the last digits."""

    def refine(self, rows: Rows, is_final: bool) -> float:
        before, self.points = self._total(self.points), self._descended(self.points)
        self._require_finite()
        return abs(before - self._total(self.points))

    def residuals(self, rows: Rows = ONE_CURVE) -> Residuals:
        samples = self.task.samples
        fitted = self.constraints.parameters(self.points[self.group]).values(samples.u[:, None])
        return Residuals(samples.y, fitted[:, 0], self.spent, samples.resolution)

    def squares(self, rows: Rows = ONE_CURVE) -> tuple[float, int]:
        return self._total(self.points), len(self.task.samples)

    def is_on_bound(self, points: Array) -> Flags:
        """Rounding may leave a value a hair inside."""
        limits = self.constraints.box(self.units).reshape(4, 1, -1)
        return np.asarray((abs(points - limits) <= 1e-12 * abs(points)).any(axis=0))

    def holding(self, point: Array, entries: Flags | None = None) -> Constraints:
        """The constraints, with these entries fixed at those of a point: by default the shared."""
        is_held = self.is_shared if entries is None else entries
        given, layout, limits = self.constraints, self.layout, dict(self.constraints.limits)
        names = {"height": layout.heights, "width": layout.weights, "offset": slice(1)}
        names["bias" if given.is_anchored(self.units).any() else "midpoint"] = layout.positions
        for name, part in (names | {"slope": slice(1, layout.terms)}).items():
            if is_held[part].any():
                value = 1 / abs(point[part]) if name == "width" else point[part]
                limits[name] = np.where(is_held[part], value, given.of(name, len(value)))
        # A fixed level would let a unit turn round, and so share another level than was meant.
        lower, upper = given.of("weight", self.units)
        limits["weight"] = np.array(
            [np.where(given.signs(self.units)[1], lower, lower.clip(0)), upper]
        )
        return Constraints(limits, given.linear, given.direction, self.units)

    def _require_finite(self) -> None:
        if not np.isfinite(self._total(self.points)):
            raise ValueError(
                "no finite curve fits every group: check the limits, and the scales of x and y"
            )

    def _searched(self, point: Array) -> Array:
        """Each group's best curve with the shared entries of this point."""
        return best_of_size(self._block.under(self.holding(point)), self.rows, self.units).points

    def _settled(self, points: Array) -> Array:
        start = Candidates(self.layout, self.rows, points.copy(), np.empty((len(points), 3)))
        return self._block.under(self.holding(points[0])).descend(start, _PRECISE).points

    def _descended(self, points: Array) -> Array:
        points, self.status = self._settled(points), Status.CONVERGED
        squares = self._total(points)
        for _ in range(_MOST_STEPS if self.is_shared.any() and np.isfinite(squares) else 0):
            step, promised = self._step(points)
            if not promised > _SETTLED * squares:
                return points
            for _ in range(_MOST_HALVINGS):
                trial, step = self._settled(self._moved(points, step)), step / 2
                if (left := self._total(trial)) < squares:
                    break
            else:
                return points
            points, squares, gain = trial, left, squares - left
            is_moving = gain * len(self.task.samples) > _IDLE * squares
            self.status = Status.STEP_LIMIT if is_moving else Status.CONVERGED
        return points

    def _step(self, points: Array) -> tuple[Array, float]:
        """The change of each entry that is shared, and the squares that it promises to remove."""
        jacobian, misfit = linearise(self.table, self.constraints, points)
        gram, slope = jacobian @ jacobian.mT, np.vecdot(jacobian, misfit.residual[:, None])
        downhill = slope.sum(axis=0) * self.is_shared
        # An entry on its bound stays there while the slope points outward.
        is_moving = (
            self._moved(points[:1], np.sign(downhill) * (1 + abs(points[0])))[0] != points[0]
        )
        step = np.zeros(self.layout.size)
        is_own = self.is_free & ~self.is_shared & ~self.is_on_bound(points)
        step[is_moving] = Arrow.of(gram, is_own, is_moving).shared_step(slope)
        promised = float(step @ downhill)
        return step / max(
            abs(step[self.layout.weights]).max(initial=0) / _LONGEST_TURN, 1
        ), promised

    def _moved(self, points: Array, step: Array) -> Array:
        moved, weights = points + step, self.layout.weights
        moved[:, weights] = points[:, weights] * np.exp(step[weights])
        is_negative = self.layout.by_unit(points[0, weights] < 0) & ~self.layout.named(
            ("offset", "slope")
        )
        lower, upper = np.where(is_negative, *self.constraints.box(self.units)[::-1])
        is_alike = (np.sign(points) == np.sign(points[0])) | ~self.layout.named(("weight",))
        return np.where(self.is_shared & is_alike, moved.clip(lower, upper), moved)

    def _squares(self, points: Array) -> Array:
        u, y, root_weight, _, scatter = self.table.swapaxes(0, 1)
        residual = (y - self.constraints.parameters(points).values(u.copy())) * root_weight
        return np.asarray(np.nan_to_num(np.sum(residual**2 + scatter, axis=1), nan=np.inf))

    def _total(self, points: Array) -> float:
        return float(self._squares(points).sum())

    def _by_group(self, values: Any) -> Array:
        rows = np.full(self._shape, np.nan)
        rows[self.group, self._column] = values
        return rows
