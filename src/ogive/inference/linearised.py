"""Fitted curves, and the ways in which each could be wrong. Every answer is read from these.

Curves run along the last axis of every array, so that NumPy's loops over a batch are long ones.
One fit is a block of one.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ogive.inference.uncertainty import MOST_IN_ORDER, Uncertainty, summed_products
from ogive.model.arrays import Array, Flags
from ogive.model.calculus import sigmoid_derivative
from ogive.model.sigmoid_sum import Parameters, SigmoidSum

FAR = 1e200
"""Stands in for an infinite u, where every unit is flat."""
SKEWS = 2, 3
"""A step may differ from the logistic one by a little of these derivatives of σ."""

_UNSAVED_DOSES = 15.0  # In log(x). The span of the doses, where a saved fit does not state it.


class Reading(NamedTuple):
    """Some quantity of each curve."""

    value: Array
    shifts: Array  # Along the first axis, how far each independent error moves the value.

    def __sub__(self, other: "Reading") -> "Reading":
        return Reading(self.value - other.value, self.shifts - other.shifts)

    def at(self, place: Any) -> "Reading":
        return Reading(self.value[place], self.shifts[:, place])

    @property
    def stderr(self) -> Array:
        """NaN comes from ∞ − ∞, so it stands for an open value."""
        return np.asarray(np.fmin(np.sqrt(summed_products(self.shifts, self.shifts)), np.inf))


class Linearised(NamedTuple):
    """Networks of one size with one input, each in the variable u of its own origin."""

    parameters: Parameters
    root: Array  # The transposed `band_root` of `Uncertainty`.
    gaps: Array  # Rows of a curve, the ends of one of its gaps and the further error, in order.
    span: Array  # The least and greatest u of the data, without a dose of zero.
    has_zero: Flags
    noise: Array
    freedom: Array
    is_chance: bool = False  # Whether the curves are probabilities.

    @classmethod
    def of(cls, network: SigmoidSum, uncertainty: Uncertainty) -> Self:
        assert network.domain is not None
        low, high = network.axis.to_u(np.array(network.domain))
        if has_zero := low == -np.inf:
            least = uncertainty.least_dose
            low = high - _UNSAVED_DOSES if least is None else least
        return cls(
            Parameters(*(np.array(each)[..., None] for each in network.centred)),
            uncertainty.band_root.T[..., None],
            np.column_stack([np.zeros(len(uncertainty.gaps)), uncertainty.gaps]),
            np.array([[low], [high]]),
            np.array([has_zero]),
            np.array([uncertainty.noise]),
            np.array([uncertainty.freedom]),
            uncertainty.law.kind == "binomial",
        )

    @property
    def units(self) -> int:
        return len(self.parameters.bias)

    @property
    def has_skews(self) -> bool:
        return bool(self.root.shape[1] > 3 * self.units + 2)

    @property
    def table(self) -> Array:
        """For kernels: each curve's heights, weights and biases, then its offset and slope."""
        weight, bias, height, offset, slope = self.parameters
        return np.ascontiguousarray(np.vstack([height, weight, bias, offset, slope]).T)

    def without_slope(self) -> Self:
        root, slope = self.root.copy(), np.zeros(len(self.noise))
        root[:, 3 * self.units + 1] = 0.0
        return self._replace(parameters=self.parameters._replace(slope=slope), root=root)

    def in_units_of(self, unit: Array) -> Self:
        """The same curves, of u / unit."""
        (weight, bias, height, offset, slope), root, gaps = (
            self.parameters,
            self.root.copy(),
            self.gaps.copy(),
        )
        root[:, : self.units] *= unit
        root[:, 3 * self.units + 1] *= unit
        gaps[:, 1:3] /= unit[gaps[:, :1].astype(int)]
        parameters = Parameters(weight * unit, bias, height, offset, slope * unit)
        return self._replace(parameters=parameters, root=root, gaps=gaps, span=self.span / unit)

    def values(self, u: Array, order: int = 0) -> Array:
        """The derivative of this order at u, of shape (places, curves). Order −1 is an integral."""
        return self._sum(self._steps(u, order), u, order)

    def read(self, u: Array, order: int = 0) -> Reading:
        """The same, with its errors."""
        weight, _, height = (each[:, None] for each in self.parameters[:3])
        step, by_bias = self._steps(u, order), height * self._steps(u, order, 1)
        by_weight = by_bias * u + order * height / weight * step if order else by_bias * u
        baseline = np.empty((2, *u.shape))
        baseline[0], baseline[1] = _BASELINES[min(order, 2)](u)
        rows = [by_weight, by_bias, step, baseline]
        if self.has_skews:
            rows += [height * self._steps(u, order, skew) for skew in SKEWS]
        gradient = np.concatenate(rows)
        if len(gradient) > MOST_IN_ORDER:  # BLAS is far quicker for one large network.
            shifts = (self.root[..., 0] @ gradient[..., 0])[..., None]
        else:
            shifts = summed_products(self.root.swapaxes(0, 1)[:, :, None], gradient)
        return Reading(self._sum(step, u, order), shifts)

    def gap_around(self, u: Array) -> tuple[Array, Array, Array]:
        """The ends of the gap at each u, and its further error, which is 0 in most gaps."""
        if not len(self.gaps):
            return u - 1, u + 1, np.zeros(u.shape)
        curve = np.arange(u.shape[-1])
        # Complex numbers sort by their real part first, so one search serves all curves.
        index = np.searchsorted(self.gaps[:-1, 0] + 1j * self.gaps[:-1, 2], curve + 1j * u)
        owner, left, right, error = self.gaps.T[:, index]
        return left, right, error * ((owner == curve) & (left <= u) & (u <= right))

    def gap_error(self, u: Array) -> Array:
        """What the curve's standard error gains between the samples."""
        left, right, error = self.gap_around(u)
        return np.asarray(
            2 * error * np.sqrt(np.fmax((u - left) * (right - u), 0)) / (right - left)
        )

    def stderr(self, reading: Reading, u: Array) -> Array:
        """Of a reading of the curve's value at u."""
        error = np.hypot(reading.stderr, self.gap_error(u)) if len(self.gaps) else reading.stderr
        return np.where(np.isinf(self.noise), np.inf, error)

    def _steps(self, u: Array, order: int, further: int = 0) -> Array:
        """The derivative of each unit at a height of 1, with σ⁽ᶠᵘʳᵗʰᵉʳ⁾ in the place of σ."""
        weight, bias = self.parameters.weight[:, None], self.parameters.bias[:, None]
        z, total = weight * u + bias, order + further
        steps = sigmoid_derivative(z, total) if total >= 0 else np.logaddexp(0, z)
        return np.asarray(
            math.prod([weight] * order, start=steps) if order >= 0 else steps / weight
        )

    def _sum(self, steps: Array, u: Array, order: int) -> Array:
        (_, _, height, offset, slope), (level, line) = self.parameters, _BASELINES[min(order, 2)](u)
        return np.asarray(summed_products(height[:, None], steps) + offset * level + slope * line)


# What offset and slope are multiplied by, in the derivative of each order.
_BASELINES: dict[int, Any] = {
    -1: lambda u: (u, u * u / 2),
    0: lambda u: (1, u),
    1: lambda u: (0, 1),
    2: lambda u: (0, 0),
}
