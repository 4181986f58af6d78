"""A piecewise Chebyshev stand-in for a function, which can then be sampled for free."""

import enum
import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.solvers.function.target import Target

_MOST_HALVINGS = 40  # What is still rough on a panel of 1e-12 of the domain is a jump or a pole.
_FEWEST_FLOATS = 512  # A panel needs so many for its nodes to be distinct.
_CLOSER, _CLOSER_AT_KINK, _KINK_HALVINGS = 200, 20, 5  # Times closer than the aim a panel must be.
_NOISE_MARGIN, _ROUNDING_MARGIN = 3, 50  # An error within these factors has that cause.
_FIRST_NOISE_CHECK = (
    8  # So many unfinished panels may mean noise. It is measured at 32, 128, … too.
)
# Wide panels of a smooth function gain most from a higher degree, narrow ones from a split.
_DEGREES = [(16, 32, 64), (16, 32, 64), (16, 32), (16, 32), (16,)]
# Off centre, so that a kink at a round number draws panels toward it like any other.
_CUT = 0.4871
_NODES = -np.sin(np.pi * np.arange(32, -33, -1) / 64)


class Cause(enum.StrEnum):
    """Why a tolerance is out of reach."""

    UNDEFINED = "undefined"
    POLE = "pole"
    JUMP = "jump"
    NOISE = "noise"
    ROUGH = "rough"
    ROUNDING = "rounding"
    SIZE = "size"


class Flaw(NamedTuple):
    """What keeps a stand-in from following its function: the kind, how large it is, and where."""

    cause: Cause
    error: float
    x: float


class Demand(NamedTuple):
    """How close to a function the user wants to come."""

    amount: float | None
    """The largest error allowed. By default it is a millionth of the range."""
    is_sized: bool = False
    """A size was given, so the error is to be as small as it can."""

    @property
    def is_strict(self) -> bool:
        """Whether an error that is too large is a failure."""
        return self.amount is not None or not self.is_sized

    def tolerance(self, target: Target) -> float:
        return self.amount or max(1e-6 * target.range, 10 * target.rounding)

    def aim(self, target: Target) -> float:
        """The least error that a network may have, which the stand-in must not obscure."""
        return min(self.tolerance(target), 1e-11 * target.range if self.is_sized else math.inf)


class _Panel(NamedTuple):
    rank: float  # First, so that a heap gives the most urgent panel.
    low: float
    high: float
    halvings: int
    error: float
    coefficients: Array


class Proxy:
    """Polynomials on panels, which are halved until they are far closer than the demand.

    A panel must also agree with every value that the target has given within it, so a feature
    that any point has touched is followed up. `flaw` is the worst thing that halving left.
    """

    def __init__(
        self, target: Target, domain: tuple[float, float], demand: Demand, most_calls: int
    ) -> None:
        self.target, self.domain, self.demand = target, domain, demand
        self._noise = 0.0
        panels, self.flaw = self._split(len(target.x) + most_calls)
        panels.sort(key=lambda panel: panel.low)
        self.edges = np.array([*(panel.low for panel in panels), domain[1]])
        self.coefficients = np.zeros((max(len(each.coefficients) for each in panels), len(panels)))
        for column, panel in zip(self.coefficients.T, panels, strict=True):
            column[: len(panel.coefficients)] = panel.coefficients

    def at_u(self, u: Array, origin: float) -> Array:
        """The values at x = origin + u, where x itself might be too coarse."""
        edges = self.edges - origin
        panel = np.searchsorted(edges[1:-1], u)
        local = _local(u, edges[panel], edges[panel + 1])
        return np.asarray(chebyshev.chebval(local, self.coefficients[:, panel], tensor=False))

    @property
    def detail(self) -> Array:
        """For each panel, how many of its terms matter."""
        return np.asarray((abs(self.coefficients[1:]) > self.demand.aim(self.target)).sum(axis=0))

    def _split(self, most_calls: int) -> tuple[list[_Panel], Flaw]:
        done: list[_Panel] = []
        pending, next_check = [self._panel(*self.domain, 0)], _FIRST_NOISE_CHECK
        while pending and len(self.target.x) < most_calls:
            panel = heapq.heappop(pending)
            _, low, high, halvings, error, _ = panel
            if error <= self._enough(halvings):
                done.append(panel)
            elif error == math.inf or self._is_narrowest(panel):
                done.append(panel)
                flaw = self._flaw(panel)
                if flaw.error == math.inf or self._is_fatal(flaw.error):
                    return done + pending, flaw
            else:
                cut = low + _CUT * (high - low)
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
        wanted = self.demand.aim(self.target) / closer
        return max(wanted, _NOISE_MARGIN * self._noise, self.target.rounding)

    def _is_fatal(self, error: float) -> bool:
        return self.demand.is_strict and error > self.demand.tolerance(self.target)

    def _is_narrowest(self, panel: _Panel) -> bool:
        spacing = math.ulp(max(abs(panel.low), abs(panel.high)))
        return panel.halvings >= _MOST_HALVINGS or panel.high - panel.low < _FEWEST_FLOATS * spacing

    def _panel(self, low: float, high: float, halvings: int) -> _Panel:
        for degree in _DEGREES[min(halvings, len(_DEGREES) - 1)]:
            coefficients, error = self._interpolate(low, high, degree)
            if error <= self._enough(halvings) or error == math.inf:
                break
        if error <= self._enough(halvings):
            x, y = self.target.finite(low, high)
            error = max(error, abs(chebyshev.chebval(_local(x, low, high), coefficients) - y).max())
        # What may be fatal is followed to its end first: one jump settles the matter.
        rank = -error * 2.0 ** (halvings * self._is_fatal(error))
        return _Panel(rank, low, high, halvings, float(error), coefficients)

    def _interpolate(self, low: float, high: float, degree: int) -> tuple[Array, float]:
        """Chebyshev coefficients, and the error that the last of them suggest."""
        x = low / 2 + high / 2 + (high - low) / 2 * _NODES[:: 64 // degree]
        x[[0, -1]] = low, high
        x = np.unique(x)
        y = self.target(x)
        if _is_broken(self.target.known(low, high)[1]).any():
            return np.zeros(1), math.inf
        # Far from zero the nodes are rounded, so the usual cosine transform would not be exact.
        local, y = _local(x[np.isfinite(y)], low, high), y[np.isfinite(y)]
        coefficients = np.linalg.solve(chebyshev.chebvander(local, len(y) - 1), y - y[0])
        coefficients[0] += y[0]
        return coefficients, 2 * float(abs(coefficients[-(degree // 4) :]).sum())

    def _measure_noise(self, panels: list[_Panel]) -> float:
        """The error left on stretches so short that any curve would be a polynomial there."""
        errors = []
        for _, low, high, *_ in panels:
            start = low + 0.382 * (high - low)
            length = min(1e-5 * (self.domain[1] - self.domain[0]), 0.01 * (high - low))
            end = min(start + max(length, 256 * math.ulp(start)), high)
            errors.append(self._interpolate(start, end, 16)[1])
        return sorted(errors)[1]

    def _flaw(self, panel: _Panel) -> Flaw:
        _, low, high, _, error, _ = panel
        middle = low / 2 + high / 2
        if error == math.inf:
            x, y = self.target.known(low, high)
            first = _is_broken(y).argmax()
            return Flaw(Cause.UNDEFINED if np.isnan(y[first]) else Cause.POLE, error, x[first])
        if error <= _ROUNDING_MARGIN * self.target.rounding:
            return Flaw(Cause.ROUNDING, error, middle)
        if error <= _NOISE_MARGIN * self._noise:
            return Flaw(Cause.NOISE, error, middle)
        if not self._is_narrowest(panel):
            return Flaw(Cause.ROUGH, error, middle)
        # Beside a jump the values have settled. Toward a pole, even a logarithmic one, they move
        # at least as far each time that the distance shrinks a hundredfold.
        reach = (high - low) * np.array([4e6, 4e4, 4e2, 4]) * [[-1], [1]]
        moves = np.diff(self.target(np.clip(middle + reach, *self.domain)))
        step = float(np.ptp(self.target.finite(low, high)[1]))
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
