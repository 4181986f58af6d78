"""Growing a network and its samples by turns, until it passes a check on fresh points."""

import math

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.solvers.box.survey import Survey, toward_faces
from ogive.solvers.several.blas import one_blas_thread
from ogive.solvers.several.condense import Goal, condense
from ogive.solvers.several.evidence import Plan
from ogive.solvers.several.members import continued, leverage
from ogive.solvers.several.table import Table

MOST_INPUTS = 8
MOST_PARAMETERS = 1600
PASS = 0.7
"""Of the tolerance: the most that a check may find. Between its points there may be more."""
DEFAULT_SHARE = 1e-4
"""Of the function's range: the tolerance, if neither that nor a size is given."""

_FIRST_POINTS = 16  # For each input.
_POINTS_PER_PARAMETER = 3.0
_GROWTH, _QUICK_GROWTH, _FAR_OFF = 0.1, 0.3, 8  # Growth is quick while the error is many goals.
_STEPS, _EVENING_STEPS, _EVENING_ROUNDS = 80, 15, 4
_WITHIN_REACH = 2.5  # Evening the error lowers its peak by up to this factor.
_GOAL = 0.55  # Of the tolerance, on the samples fitted.
_CHECKED = 0.15  # A check's even points, as a share of the samples.
_POOL, _DOUBTFUL = 20, 0.5  # Candidates for each point picked by its doubt; the share so picked.
_SEARCHED = 200_000  # Points at which two networks are compared.
_NEW_UNITS_GOAL = 0.01  # As a share of the residual. It is out of their reach, so all are taken.
_CLIMBERS, _CLIMBS = 4, 3  # For each input, points that climb the error; their steps.
_TREND_SPAN, _FEWEST_FOR_TREND = 3, 16  # A trend needs sizes so far apart, from so many units on.
_HOPE = 2.2  # The error of a smooth function falls ever faster, so the trend is stretched by this.
_PLAN = Plan(is_exact=True)


class Growth:
    """`network` is the best so far, even if the function has raised."""

    def __init__(
        self, survey: Survey, tolerance: float | None, units: int | None, probes: int
    ) -> None:
        self.survey, self._tolerance, self._units, self._probes = survey, tolerance, units, probes
        self._most = most_units(survey.inputs) if units is None else units
        self._rng = np.random.default_rng(0)
        self.network = _without_units(survey)

    @property
    def tolerance(self) -> float:
        if self._tolerance is not None:
            return self._tolerance
        return math.inf if self._units is not None else DEFAULT_SHARE * float(np.ptp(self.survey.y))

    def errors(self) -> Array:
        """At every point known."""
        return abs(self.network.at_u(self.survey.in_u(self.survey.shares)) - self.survey.y)

    @one_blas_thread
    def run(self) -> None:
        survey = self.survey
        survey.choose_axis()
        self.network = _without_units(survey)
        survey.ask(np.vstack([survey.corners(), survey.spread(_FIRST_POINTS * survey.inputs)]))
        self._fit(0)
        if self._units is None:
            self._grow_to_tolerance()
            return
        while self._widen(_QUICK_GROWTH):
            pass
        self._check()
        self._even_out(0.0)
        self._check()

    def _grow_to_tolerance(self) -> None:
        peaks: dict[int, float] = {}  # The largest error at each size.
        while True:
            units, goal = self.network.units, _GOAL * self.tolerance
            if self.errors().max() < _WITHIN_REACH * goal:
                self._even_out(goal)
            if (peak := self.errors().max()) <= goal and self._check() <= PASS * self.tolerance:
                return
            is_retry, peaks[units] = units in peaks, peak
            rate = _QUICK_GROWTH if peak > _FAR_OFF * goal else _GROWTH
            if peak <= goal and not is_retry:  # The check's points may be all that was lacking.
                self._fit(0)
            elif not (_may_reach(peaks, goal, self._most) and self._widen(rate)):
                self._check()
                return

    def _widen(self, rate: float) -> bool:
        """Whether there was room for more units, and a use for them."""
        units = self.network.units
        if units < self._most:
            self._fit(min(1 + int(rate * units), self._most - units))
        return self.network.units > units

    def _fit(self, new_units: int) -> None:
        """Add units where the error is, and the points that they need, and descend."""
        survey = self.survey
        size = (self.network.units + new_units) * (survey.inputs + 2)
        if (lacking := int(_POINTS_PER_PARAMETER * size) - len(survey)) > 0:
            doubtful = math.ceil(_DOUBTFUL * lacking)
            survey.ask(np.vstack([self._doubtful(doubtful), survey.spread(lacking - doubtful)]))
        self.network = self._descended(new_units, _STEPS)

    def _descended(self, new_units: int, steps: int) -> SigmoidSum:
        table = self._table(np.ones(len(self.survey)))
        point = table.point(self.network)
        if new_units and table.scale:
            x = table.x[1:, : table.distinct].T
            residual = table.residual(point)[0][: table.distinct]
            goal = Goal(_NEW_UNITS_GOAL * residual.std(), new_units, ridge=1.0)
            further = condense(x, residual, np.ones(len(x)), goal, self._rng)[0]
            point = table.joined([point, further])
        return table.network(continued(table, point, _PLAN, steps).point)

    def _even_out(self, goal: float) -> None:
        """Weigh the points by their errors, which leads toward the minimax fit (Lawson 1961)."""
        weight, best = np.ones(len(self.survey)), (self.errors().max(), self.network)
        for _ in range(_EVENING_ROUNDS):
            if (errors := self.errors()).max() <= goal:
                break
            weight *= errors / errors.mean() + 1
            table = self._table(weight)
            self.network = table.network(
                continued(table, table.point(self.network), _PLAN, _EVENING_STEPS).point
            )
            best = min(best, (self.errors().max(), self.network), key=lambda each: each[0])
        self.network = best[1]

    def _check(self) -> float:
        """The largest error found at fresh points, and by climbing from the worst of all."""
        survey = self.survey
        count = max(int(_CHECKED * len(survey)), _FIRST_POINTS * survey.inputs)
        survey.ask(survey.spread(max(count, self._probes)))
        survey.ask(self._suspected(count // 2))
        self._probes, spacing = 0, len(survey) ** (-1 / survey.inputs)
        for step in range(_CLIMBS):
            if (errors := self.errors()).max() > _WITHIN_REACH * self.tolerance:
                break
            worst = survey.shares[np.argsort(-errors)[: _CLIMBERS * survey.inputs]]
            survey.ask(np.clip(self._rng.normal(worst, spacing / (2 + step)), 0, 1))
        return float(self.errors().max())

    def _suspected(self, count: int) -> Array:
        """Points at which a wider network differs most, which shows the error without a call."""
        wider = self._descended(1 + int(_QUICK_GROWTH * self.network.units), _STEPS // 2)
        pool = toward_faces(
            self._rng.random((count * (_SEARCHED // count + 1), self.survey.inputs))
        )
        u = self.survey.in_u(pool)
        return _best_of_groups(pool, abs(wider.at_u(u) - self.network.at_u(u)), count)

    def _doubtful(self, count: int) -> Array:
        """Points at which the samples say least of the network, each the worst of a few."""
        survey, table = self.survey, self._table(np.ones(len(self.survey)))
        pool = toward_faces(self._rng.random((count * _POOL, survey.inputs)))
        point = table.point(self.network)
        decay = np.full(len(point), table.residual(point)[1] / table.count + 1e-30)
        doubt = leverage(table, point, decay, survey.in_u(pool))
        return _best_of_groups(pool, doubt, count)

    def _table(self, weight: Array) -> Table:
        return Table(self.survey.samples(), weight, np.ones(len(weight)), linear=False)


def most_units(inputs: int) -> int:
    return MOST_PARAMETERS // (inputs + 2)


def _without_units(survey: Survey) -> SigmoidSum:
    nothing = Parameters(np.empty((0, survey.inputs)), np.empty(0), np.empty(0))
    return SigmoidSum.on_axis(survey.axis, nothing, (survey.low, survey.high))


def _best_of_groups(points: Array, score: Array, count: int) -> Array:
    """The best of all would crowd at one peak."""
    scores = score.reshape(count, -1)
    return np.asarray(points[scores.shape[1] * np.arange(count) + scores.argmax(axis=1)])


def _may_reach(peaks: dict[int, float], goal: float, most: int) -> bool:
    """Whether the goal is in sight, if the error goes on falling as the same power of the size."""
    units = max(peaks)
    earlier = max((size for size in peaks if size <= units / _TREND_SPAN), default=0)
    if earlier < _FEWEST_FOR_TREND:
        return True
    power = math.log(peaks[earlier] / peaks[units]) / math.log(units / earlier)
    return math.log(peaks[units] / goal) < _HOPE * power * math.log(_HOPE * most / units)
