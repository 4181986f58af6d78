"""The numbers of related curves that were fitted together."""

import copy
from collections.abc import Hashable
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ogive.inference.assessment import Assessment
from ogive.inference.bands import quantile
from ogive.inference.features import Estimate
from ogive.inference.groups import JointEvidence
from ogive.inference.uncertainty import turned
from ogive.model.arrays import Rows, as_count
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.results.fit import FitResult, NoiseFound
from ogive.solvers.chances import upright
from ogive.solvers.groups.solve import Joint
from ogive.solvers.rounds import ONE_CURVE
from ogive.solvers.task import Task

Result = TypeVar("Result", bound=FitResult)


class Test(NamedTuple):
    """An F statistic, and the chance of so large a one if the simpler model is true."""

    statistic: float
    p: float


class JointResult:
    """The numbers of a joint fit. `ogive.JointFit` adds each group's `Fit`, words and a picture."""

    def __init__(
        self, task: Task, joint: Joint, labels: list[Hashable], x: NDArray[Any], group: Rows
    ) -> None:
        """x and `group` have an entry for each row given."""
        self._task, self._joint, self._x, self._group = task, joint, x, group
        self._numbers = {label: number for number, label in enumerate(labels)}
        self.groups, self.shared = tuple(labels), tuple(dict.fromkeys(joint.shared))
        self.status, self.axis, self.points = joint.status, task.samples.axis, len(task.samples)
        self.units, self.freedom = joint.units, self.points - joint.spent
        self.rmse = float(np.sqrt(np.mean((task.samples.y - joint.residuals().fitted) ** 2)))
        self.sum_of_squares = joint.squares()[0] * joint.task.samples.scale[0] ** 2
        """Of all residuals. Any weights have a mean of 1."""

    def __repr__(self) -> str:
        return f"<JointFit groups={len(self.groups)}, shared={self.shared}, rmse={self.rmse:.3g}>"

    @cached_property
    def noise(self) -> NoiseFound:
        """The noise, which all groups have in common."""
        return NoiseFound.of(self._evidence.law, self._evidence.observation)

    def compare(
        self, first: Hashable, second: Hashable, level: float = 0.95, *, unit: int = 0
    ) -> Estimate:
        """The first group's midpoint over the second's on a logarithmic axis, and else less it.

        With dates the difference is in days. `unit` counts from 0.
        """
        joint, evidence, pair = (
            self._joint,
            self._evidence,
            [self._number(first), self._number(second)],
        )
        if as_count(unit, "unit") >= joint.units:
            raise ValueError(f"unit counts from 0, and must be below {joint.units}, not {unit}")
        weight, bias, *_ = (
            each[:, unit] for each in joint.constraints.parameters(joint.points[pair])[:3]
        )
        slopes = np.zeros((2, joint.layout.size))
        slopes[:, joint.layout.first_position + unit] = 1.0
        if joint.constraints.is_anchored(joint.units)[unit]:
            slopes /= -weight[:, None]
            slopes[:, joint.layout.first_weight + unit] = bias / weight
        slopes[1] *= -1
        blocks = [[evidence.covariance.between(row, column) for column in pair] for row in pair]
        variance = max(slopes.ravel() @ np.block(blocks) @ slopes.ravel(), 0.0)
        reach = variance and quantile(level, evidence.noise.t_freedom) * np.sqrt(
            variance * evidence.variance
        )
        ends = np.diff(bias / weight) + np.array([0, -reach, reach])
        low, high = self._task.samples.span
        # Far beyond the data, a midpoint is only known to lie on that side.
        is_below, is_above = -bias / weight < 2 * low - high, -bias / weight > 2 * high - low
        ends[1] = -np.inf if is_below[0] or is_above[1] or not reach < high - low else ends[1]
        ends[2] = np.inf if is_above[0] or is_below[1] or not reach < high - low else ends[2]
        with np.errstate(over="ignore"):
            return Estimate(*(np.exp(ends) if self.axis.scale == "log" else ends))

    def test(self, simpler: Self) -> Test:
        """Whether the data speak against a fit of the same samples that shares or fixes more.

        If that shares the width too, this is the test of parallelism. Both are judged under the
        weights and the noise of this fit.
        """
        from scipy.special import chdtrc, fdtrc  # Slow to import, and seldom needed.

        joint, other = self._joint, self._comparable(simpler)
        if joint.noise.kind == "binomial":  # The two may have put other plateaus to rest.
            other = Joint(joint.task, joint.group, other.shared)
        if (saved := joint.spent - other.spent) <= 0:
            raise ValueError(
                f"the other fit must be the simpler, but has {other.spent} parameters and this one "
                f"{joint.spent}: call test on the fit that shares less"
            )
        if not np.isfinite(self._evidence.variance):
            raise ValueError("no point is left over to show the noise, so there is no test")
        if joint.noise.follows_fit:
            other = copy.copy(other)
            other.weigh(ONE_CURVE, joint.weights)
            with np.errstate(all="ignore"):
                other.search(ONE_CURVE)
        evidence = self._evidence
        tested = self._evidence.is_own[0] & joint.layout.named(other.shared)
        variance = evidence.variance * evidence.inflation(tested)
        excess = max(other.squares()[0] - joint.squares()[0], 0.0)
        statistic = excess / saved / max(variance, joint.task.samples.scale[1] ** 2)
        freedom = float(evidence.noise.t_freedom)
        p = (
            chdtrc(saved, saved * statistic)
            if np.isinf(freedom)
            else fdtrc(saved, freedom, statistic)
        )
        return Test(float(statistic), float(p))

    def fit_of(self, label: Hashable, kind: type[Result] = FitResult) -> Result:  # type: ignore[assignment]
        joint, number, kept = self._joint, self._number(label), self._task.samples.kept
        rows, given = self._rows[0][number], self._rows[1][number]
        x, kept = self._x[given], None if kept is None or kept[given].all() else kept[given]
        samples = self._task.samples.part(rows, x if kept is None else x[kept], kept)
        weights = None if joint.weights is None else joint.weights[rows]
        parameters = joint.constraints.parameters(joint.points[number])
        network = SigmoidSum.on_axis(self.axis, parameters, samples.domain)

        def assessment(is_turned: bool) -> Assessment:
            found = self._evidence.assess(number, network, samples, weights)
            return Assessment(turned(found.uncertainty), found.verdict) if is_turned else found

        is_turned = joint.noise.kind == "binomial" and not self._task.constraints.limits
        is_turned &= bool((network.weight < 0).any())
        shown = upright(network) if is_turned else network
        return kind.on(samples, shown, joint.status, weights, partial(assessment, is_turned))

    @cached_property
    def _evidence(self) -> JointEvidence:
        return JointEvidence(self._joint)

    @cached_property
    def _rows(self) -> list[list[Rows]]:
        """Each group's samples, and its rows as they were given."""
        return [
            np.split(np.argsort(each, kind="stable"), np.bincount(each).cumsum()[:-1])
            for each in (self._joint.group, self._group)
        ]

    @property
    def _data(self) -> list[Any]:
        samples = self._task.samples
        return [samples.u, samples.y, samples.noise.sigma, samples.noise.follows_fit, self._group]

    def _number(self, label: Hashable) -> int:
        if label not in self._numbers:
            listed = ", ".join(map(repr, self.groups[:8])) + ", …" * (len(self.groups) > 8)
            raise KeyError(f"there is no group {label!r:.40}; there are {listed}")
        return self._numbers[label]

    def _comparable(self, other: Self) -> Joint:
        if not isinstance(other, JointResult):
            raise TypeError(f"test needs another result of fit_groups, not {other!r:.40}")
        if not all(map(np.array_equal, self._data, other._data)):
            raise ValueError("both fits must be of the same samples, groups, axis and weights")
        return other._joint
