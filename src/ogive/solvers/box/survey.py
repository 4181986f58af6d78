"""A user's function of several inputs, every value that it has given, and where to ask next."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import qmc

from ogive.model.arrays import Array, as_floats
from ogive.model.axis import Axis
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples

_ON_FACES = 0.06  # The chance that an input of a spread point lies at one of its ends.
_WIDE, _TRIAL_POINTS = 20.0, 7  # Over a smaller ratio, a logarithm gains little.
_LARGEST = 1e150  # Squares must not overflow.


class UndefinedError(Exception):
    """The function has no finite value at `x`."""

    def __init__(self, x: Array, value: float) -> None:
        self.x, self.value = x, value


class Survey:
    """Points are given as shares of the box, from 0 to 1, with a row for each."""

    def __init__(self, function: Callable[[Array], Any], box: Array) -> None:
        self.function, (self.low, self.high), self.inputs = function, box.T, len(box)
        self.axis = Axis.around(box.T)
        self.shares, self.y = np.empty((0, self.inputs)), np.empty(0)
        self._sequence = qmc.Halton(self.inputs, rng=0)
        self._values: dict[bytes, float] = {}

    def __len__(self) -> int:
        return len(self.y)

    def ask(self, shares: Array) -> None:
        """Call the function once, at those of the points that are new."""
        new = {bytes(row): row for row in shares if bytes(row) not in self._values}
        if not new:
            return
        shares = np.array(list(new.values()))
        with np.errstate(all="ignore"):
            y = as_floats(self.function(self.in_x(shares)), "the function's result")
        if y.shape not in ((len(shares),), (len(shares), 1), ()):
            raise TypeError(
                f"the function must give one number for each row of an array of shape "
                f"{shares.shape}, but its result has shape {y.shape}"
            )
        y = np.broadcast_to(y.ravel(), len(shares))
        is_finite = abs(y) < _LARGEST
        self._values.update(zip(new, y, strict=True))
        self.shares, self.y = (
            np.vstack([self.shares, shares[is_finite]]),
            np.append(self.y, y[is_finite]),
        )
        for row in np.flatnonzero(~is_finite):
            raise UndefinedError(self.in_x(shares[row]), y[row])

    def choose_axis(self) -> None:
        """Take the logarithm of each input that spans decades, if the function is tamer in it."""
        (wide,) = np.nonzero((self.low > 0) & (self.high > _WIDE * self.low))
        knee = np.zeros(self.inputs)
        for j in wide.tolist():
            knee[j] = self._is_tamer_in_logarithm(j) * float(f"{self.low[j] / 2:.0e}")
        if knee.any():
            x = self.in_x(self.shares)
            self.axis = self.axis.with_knees(tuple(knee.tolist()))
            low, high = self.axis.to_u([self.low, self.high])
            self.shares = (self.axis.to_u(x) - low) / (high - low)
            self._values = dict(zip(map(bytes, self.shares), self.y, strict=True))

    def _is_tamer_in_logarithm(self, j: int) -> bool:
        """Along a few lines, whether geometric points predict even ones better than the reverse."""
        ends = self.low[j], self.high[j]
        even, geometric = np.linspace(*ends, _TRIAL_POINTS), np.geomspace(*ends, _TRIAL_POINTS)
        misses = np.zeros(2)
        for others in 0.0, 0.5, 1.0:
            lines = np.full((2, _TRIAL_POINTS, self.inputs), others)
            lines[..., j] = (np.array([even, geometric]) - ends[0]) / (ends[1] - ends[0])
            self.ask(lines.reshape(-1, self.inputs))
            at_even, at_geometric = ([self._values[bytes(row)] for row in each] for each in lines)
            misses += [
                abs(np.interp(geometric, even, at_even) - at_geometric).max(),
                abs(np.interp(np.log(even), np.log(geometric), at_geometric) - at_even).max(),
            ]
        return bool(misses[1] < misses[0])

    def in_x(self, shares: Array) -> Array:
        """Never outside the box, whatever the rounding."""
        low, high = self.axis.to_u([self.low, self.high])
        x = self.axis.to_x(low * (1 - shares) + high * shares)
        return np.asarray(np.clip(x, self.low, self.high))

    def in_u(self, shares: Array) -> Array:
        return self.axis.to_u(self.in_x(shares))

    def samples(self) -> Samples:
        ends = self.low, self.high
        span = self.axis.to_u(self.low), self.axis.to_u(self.high)
        return Samples(self.axis, self.in_u(self.shares), self.y, Noise(kind="none"), ends, span)

    def corners(self) -> Array:
        return np.array(list(itertools.product([0.0, 1.0], repeat=self.inputs)))

    def spread(self, count: int) -> Array:
        """The next points of an even sequence."""
        return toward_faces(self._sequence.random(count))


def toward_faces(shares: Array) -> Array:
    """Crowd even points toward the faces, as Chebyshev's are, and put some on them."""
    stretched = np.clip((shares - _ON_FACES / 2) / (1 - _ON_FACES), 0, 1)
    return np.asarray((stretched + np.sin(np.pi / 2 * stretched) ** 2) / 2)
