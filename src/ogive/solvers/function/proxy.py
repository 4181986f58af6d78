"""A piecewise Chebyshev stand-in for a function, which can then be sampled for free."""

import heapq
import math
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.arrays import Rows
from ogive.compiled.jit import kernel
from ogive.model.arrays import Array
from ogive.solvers.function.demand import Cause, Demand, Flaw
from ogive.solvers.function.target import Target

_MOST_HALVINGS = 50  # What is still rough on a panel of 1e-15 of the domain is a jump or a pole.
_FEWEST_FLOATS = 512  # A panel needs so many for its nodes to be distinct.
_CLOSER, _CLOSER_AT_KINK, _KINK_HALVINGS = 200, 20, 5  # Times closer than the aim a panel must be.
_NOISE_MARGIN, _ROUNDING_MARGIN = 3, 50  # An error within these factors has that cause.
_FIRST_NOISE_CHECK = 8  # So many unfinished panels may mean noise. So may 32, 128, and so on.
_FINEST_AIM = 1e-11  # In ranges of y, for a size whose error is to be as small as it can.
_FLAT_TOP = 2e-4  # In aims.
_WEIGHT_RATIO = 30  # The most within a panel.
# Wide panels of a smooth function gain most from a higher degree, narrow ones from a split.
_DEGREES = [(16, 32, 64), (16, 32, 64), (16, 32), (16, 32), (16,)]
# Off centre, so that a kink at a round number draws panels toward it like any other.
_CUT = 0.4871
_BRACKET, _FOOTHOLDS = 5, np.arange(16) / 15  # Points around a bend, and those put in their place.
_NODES = np.sin(np.pi * np.arange(65) / 128) ** 2  # As shares of a panel.


class _Panel(NamedTuple):
    rank: float  # First, so that a heap gives the most urgent panel.
    low: float
    high: float
    halvings: int
    error: float
    series: Array


class Proxy:
    """Polynomials on panels, which are halved until they are far closer than the demand.

    A panel must also agree with every value that the target has given within it, so a feature
    that any point has touched is followed up. `flaw` is the worst thing that halving left.
    """

    def __init__(self, target: Target, demand: Demand, most_calls: int) -> None:
        self.target, self.demand, self._noise = target, demand, 0.0
        panels, self.flaw = self._split(len(target.x) + most_calls)
        panels.sort(key=lambda panel: panel.low)
        self.edges = target.axis.to_u([*(panel.low for panel in panels), target.domain[1]])
        self.series = np.zeros((len(panels), max(len(each.series) for each in panels)))
        for row, panel in zip(self.series, panels, strict=True):
            row[: len(panel.series)] = panel.series
        weighted = abs(self.series[:, 1:]) * demand.weight(self.series[:, :1])
        self.detail = (weighted > self.aim).sum(axis=1)
        """For each panel, how many of its terms matter."""

    @property
    def aim(self) -> float:
        """The least error that a network may have, which the stand-in must not obscure."""
        finest = math.inf if self.demand.units is None else _FINEST_AIM * self.target.range
        return min(self.demand.amount or math.inf, finest)

    def at_u(self, u: Array) -> Array:
        """The values at u, where x itself might be too coarse."""
        panel = np.searchsorted(self.edges[1:-1], u)
        return _evaluate(self.series, panel, _local(u, self.edges[panel], self.edges[panel + 1]))

    def _split(self, most_calls: int) -> tuple[list[_Panel], Flaw]:
        done: list[_Panel] = []
        pending, next_check = [self._panel(*self.target.domain, 0)], _FIRST_NOISE_CHECK
        while pending and len(self.target.x) < most_calls:
            panel = heapq.heappop(pending)
            _, low, high, halvings, error, _ = panel
            if error <= self._enough(halvings):
                done.append(panel)
            elif error == math.inf or self._is_narrowest(low, high, halvings):
                done.append(panel)
                flaw = self._flaw(panel)
                if flaw.error == math.inf or self._is_fatal(flaw.error):
                    return done + pending, flaw
            else:
                cut = float(self.target.between(low, high, np.array(_CUT)))
                for ends in (low, cut), (cut, high):
                    half = self._panel(*ends, halvings + 1)
                    if half.error <= self._enough(half.halvings):
                        done.append(half)
                    else:
                        heapq.heappush(pending, half)
            if len(pending) >= next_check:
                next_check *= 4
                self._noise = max(self._noise, self._measure_noise(heapq.nsmallest(3, pending)))
        return done + pending, self._flaw(max(done + pending, key=lambda panel: panel.error))

    def _enough(self, halvings: int) -> float:
        """At a kink each halving gains little, so less is asked of narrow panels."""
        closer = _CLOSER if halvings < _KINK_HALVINGS else _CLOSER_AT_KINK
        return max(self.aim / closer, _NOISE_MARGIN * self._noise, self.target.rounding)

    @property
    def _flat(self) -> float:
        """A bend of the error below this hides no cusp that matters."""
        return max(_FLAT_TOP * self.aim, _NOISE_MARGIN * self._noise, self.target.rounding)

    def _is_fatal(self, error: float) -> bool:
        return 0 < self.demand.amount < error

    def _is_narrowest(self, low: float, high: float, halvings: int) -> bool:
        grain = self.target.grain(max(-low, high))
        return halvings >= _MOST_HALVINGS or high - low < _FEWEST_FLOATS * grain

    def _panel(self, low: float, high: float, halvings: int) -> _Panel:
        for degree in _DEGREES[min(halvings, len(_DEGREES) - 1)]:
            series, error = self._interpolate(low, high, degree)
            if error <= self._enough(halvings) or error == math.inf:
                break
        # A panel that cannot be split is the last word, so its error must be known in full.
        is_last = self._is_narrowest(low, high, halvings)
        enough = sys.float_info.max if is_last else self._enough(halvings)
        if error <= enough:
            error = max(error, self._largest_miss(series, low, high))
        x, y = self.target.known(low, high)
        # Closing in on a 0/0 would find only lost digits.
        if self._flat < error <= enough and np.isfinite(y).all():
            is_kinked = halvings >= _KINK_HALVINGS
            start = self.target.between(low, high, _NODES) if is_kinked else x
            self._close_in(series, low, high, start)
            error = max(error, self._largest_miss(series, low, high))
        # What may be fatal is followed to its end first: one jump settles the matter.
        rank = -error * 2.0 ** (halvings * self._is_fatal(error))
        return _Panel(rank, low, high, halvings, float(error), series)

    def _largest_miss(self, series: Array, low: float, high: float) -> float:
        """Among all that is known of a panel."""
        x, y = self.target.known(low, high)
        if _is_broken(y).any():
            return math.inf
        return float(abs(self._misses(series, low, high, x, y)[1]).max())

    def _misses(
        self, series: Array, low: float, high: float, x: Array, y: Array
    ) -> tuple[Array, Array]:
        """Those x at which y is finite, and the polynomial's weighted errors there."""
        x, y = x[np.isfinite(y)], y[np.isfinite(y)]
        values = _evaluate(series[None], np.zeros(len(x), np.intp), self._local(x, low, high))
        return x, (values - y) * self.demand.weight(y)

    def _close_in(self, series: Array, low: float, high: float, x: Array) -> None:
        """Call the function ever nearer the sharpest bend of the error, until that is flat.

        A cusp shows only its foot until a point falls on its very tip.
        """
        while True:
            x = np.unique(x)
            x, miss = self._misses(series, low, high, x, self.target(x))
            chord = miss[:-2] + (miss[2:] - miss[:-2]) * ((x[1:-1] - x[:-2]) / (x[2:] - x[:-2]))
            bend = abs(miss[1:-1] - chord)
            if len(x) <= _BRACKET or bend.max() <= self._flat:
                return
            left, right = x.take(bend.argmax() + np.array([-1, _BRACKET - 2]), mode="clip")
            x = np.minimum(left + (right - left) * _FOOTHOLDS, right)

    def _local(self, x: Array, low: float, high: float) -> Array:
        return _local(self.target.axis.to_u(x), *self.target.axis.to_u([low, high]))

    def _interpolate(self, low: float, high: float, degree: int) -> tuple[Array, float]:
        """Chebyshev coefficients, and the error that the last of them suggest."""
        x = np.unique(self.target.between(low, high, _NODES[:: 64 // degree]))
        y = self.target(x)
        if _is_broken(self.target.known(low, high)[1]).any():
            return np.zeros(1), math.inf
        # Far from zero the nodes are rounded, so the usual cosine transform would not be exact.
        local, kept = np.unique(self._local(x[np.isfinite(y)], low, high), return_index=True)
        y = y[np.isfinite(y)][kept]
        terms = np.cos(np.arccos(local.clip(-1, 1))[:, None] * np.arange(len(y)))
        series = np.linalg.solve(terms, y - y[0])
        series[0] += y[0]
        weight = self.demand.weight(y)
        error = 2 * float(abs(series[-(degree // 4) :]).sum() * weight.max())
        # Panels must close in on a dip of the values, where a relative error has a narrow peak.
        return series, max(error, 2 * self.aim * (weight.max() > _WEIGHT_RATIO * weight.min()))

    def _measure_noise(self, panels: list[_Panel]) -> float:
        """The error left on stretches so short that any curve would be a polynomial there."""
        errors = []
        for _, low, high, *_ in panels:
            start = low + 0.382 * (high - low)
            length = min(1e-5 * float(np.ptp(self.target.domain)), 0.01 * (high - low))
            end = min(start + max(length, 256 * self.target.grain(start)), high)
            errors.append(self._interpolate(start, end, 16)[1])
        return sorted(errors)[1]

    def _flaw(self, panel: _Panel) -> Flaw:
        _, low, high, halvings, error, _ = panel
        middle = low / 2 + high / 2
        if error == math.inf:
            x, y = self.target.known(low, high)
            first = _is_broken(y).argmax()
            return Flaw(Cause.UNDEFINED if np.isnan(y[first]) else Cause.POLE, error, x[first])
        y = self.target.finite(low, high)[1]
        is_narrowest = self._is_narrowest(low, high, halvings)
        is_dip = is_narrowest and abs(y).min() < 1e-9 * self.target.peak
        if is_dip and not self.demand.tolerance.tol and self._is_fatal(error):
            return Flaw(Cause.ZERO, math.inf, middle)
        if error <= _ROUNDING_MARGIN * self.target.rounding:
            return Flaw(Cause.ROUNDING, error, middle)
        if error <= _NOISE_MARGIN * self._noise:
            return Flaw(Cause.NOISE, error, middle)
        if not is_narrowest:
            return Flaw(Cause.ROUGH, error, middle)
        # Beside a jump the values have settled. Toward a pole, even a logarithmic one, they move
        # at least as far each time that the distance shrinks a hundredfold.
        reach = (high - low) * np.array([4e6, 4e4, 4e2, 4]) * [[-1], [1]]
        moves = np.diff(self.target(np.clip(middle + reach, *self.target.domain)))
        step = float(np.ptp(y) * self.demand.weight(y).max())
        with np.errstate(all="ignore"):
            keeps_moving = (moves[:, 1:] / moves[:, :-1] > 0.9).all(axis=1)
        if (keeps_moving & (abs(moves[:, -1]) > 1e-6 * step)).any():
            return Flaw(Cause.POLE, math.inf, middle)
        return Flaw(Cause.JUMP, max(error, step), middle)


def _is_broken(y: Array) -> NDArray[np.bool_]:
    """A lone NaN is passed over: sin(x)/x has a limit at 0."""
    is_missing = np.isnan(y)
    return np.asarray(np.isinf(y) | (is_missing & np.append(is_missing[1:], False)))


def _local(x: Array, low: Array | float, high: Array | float) -> Array:
    return np.asarray(((x - low) - (high - x)) / (high - low))


def _evaluate(series: Array, rows: Rows, local: Array) -> Array:
    values = np.empty(len(local))
    _clenshaw(series, rows, local, values, np.empty(len(local)))
    return values


@kernel
def _clenshaw(series: Array, rows: Rows, local: Array, values: Array, later: Array) -> None:
    """Sum a row of Chebyshev series at each point. Points are the inner loop, so none waits."""
    for i in range(len(local)):
        values[i] = later[i] = 0.0
    for k in range(series.shape[1] - 1, -1, -1):
        factor = 2.0 if k else 1.0
        for i in range(len(local)):
            value = series[rows[i], k] + factor * local[i] * values[i] - later[i]
            values[i], later[i] = value, values[i]
