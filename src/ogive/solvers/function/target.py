"""A user's function, and every value that it has given."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ogive.model.arrays import Array, as_floats
from ogive.model.axis import Axis, Scale
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples

# Heights, which may be millions of times the range, must not overflow.
_LARGEST = 1e290


class Target:
    """Calls a function of arrays or of single numbers, and never twice at one x.

    Where the function is undefined its value is NaN, and where it overflows, infinite.
    """

    def __init__(
        self, function: Callable[[Any], Any], domain: tuple[float, float], scale: Scale = "linear"
    ) -> None:
        self.function, self.domain = function, domain
        self.axis = Axis.around(np.array(domain), scale)
        self.x, self.y = np.empty(0), np.empty(0)
        """All that is known, sorted by x."""
        self.least, self.most = math.inf, -math.inf
        """Of the finite values."""
        self.takes_arrays: bool | None = None
        self.seconds_a_point = math.inf
        """The least seen, since a first call may include imports or compiling."""
        self.complaint: Exception | None = None
        """What the function first raised in place of a value."""

    def __call__(self, x: Array) -> Array:
        new = np.unique(x)
        places = np.searchsorted(self.x, new)
        if len(self.x):
            is_new = self.x.take(places, mode="clip") != new
            new, places = new[is_new], places[is_new]
        if len(new):
            start = time.perf_counter()
            with np.errstate(all="ignore"):
                y = self._evaluate(new)
            seconds = (time.perf_counter() - start) / len(new)
            self.seconds_a_point = min(self.seconds_a_point, seconds)
            y = np.where(abs(y) > _LARGEST, np.copysign(np.inf, y), y)
            self.least = float(y.min(initial=self.least, where=np.isfinite(y)))
            self.most = float(y.max(initial=self.most, where=np.isfinite(y)))
            self.x, self.y = np.insert(self.x, places, new), np.insert(self.y, places, y)
        return self.y[np.searchsorted(self.x, x)]

    @property
    def range(self) -> float:
        return self.most - self.least

    @property
    def peak(self) -> float:
        return max(abs(self.least), abs(self.most))

    @property
    def rounding(self) -> float:
        """A few units in the last place of the largest value."""
        return 2e-15 * self.peak

    def grain(self, x: float) -> float:
        """The least step from x that shows on the axis."""
        return max(math.ulp(x), x * math.ulp(math.log(x)) if self.axis.scale == "log" else 0.0)

    def between(self, low: float, high: float, shares: Array) -> Array:
        """The x that lie these shares of the way from low to high, along the axis."""
        if self.axis.scale == "log":
            x = low * np.exp(shares * (math.log(high) - math.log(low)))
        else:
            x = low + shares * (high - low)
        return np.where(shares < 1, np.minimum(x, high), high)

    def known(self, low: float = -math.inf, high: float = math.inf) -> tuple[Array, Array]:
        """The x from low to high that were tried, and the values there."""
        part = slice(np.searchsorted(self.x, low), np.searchsorted(self.x, high, "right"))
        return self.x[part], self.y[part]

    def finite(self, low: float = -math.inf, high: float = math.inf) -> tuple[Array, Array]:
        """Those among them with a finite value."""
        x, y = self.known(low, high)
        is_finite = np.isfinite(y)
        return x[is_finite], y[is_finite]

    def samples(self, most: int) -> Samples:
        """Finite values that are already known, as evenly spread as they can be."""
        x, y = self.finite()
        kept = np.unique(np.searchsorted(x, self.between(x[0], x[-1], np.linspace(0, 1, most))))
        u, (low, high) = self.axis.to_u(x[kept]), self.axis.to_u(self.domain)
        return Samples(self.axis, u, y[kept], Noise(), self.domain, (low, high))

    def _evaluate(self, x: Array) -> Array:
        if self.takes_arrays is not False:
            try:
                # A copy, since a function may change its argument.
                values = self.function(x.copy())
                self.takes_arrays = np.size(values) == len(x)
            except Exception:  # A true fault will show again, with a single number.
                self.takes_arrays = False
            if self.takes_arrays:
                return as_floats(values, "the function's result").ravel()
        return np.array([self._at(each) for each in x.tolist()])

    def _at(self, x: float) -> float:
        try:
            value = self.function(x)
        except (ArithmeticError, ValueError) as error:  # How `math` says NaN and infinity.
            self.complaint = self.complaint or error
            return math.inf if isinstance(error, OverflowError) else math.nan
        if isinstance(value, float):
            return value
        numbers = as_floats(value, "the function's result")
        if numbers.size != 1:
            raise TypeError(f"the function must give one number for each x, not {value!r:.40}")
        return float(numbers.item())
