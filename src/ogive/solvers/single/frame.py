"""The scaling that the solver works in: t spans [−1, 1], and y has a range of 1."""

from dataclasses import dataclass

import numpy as np

from ogive.model.arrays import Array
from ogive.model.network import Network, Parameters
from ogive.solvers.constraints import Constraints
from ogive.solvers.samples import Samples

LEAST_WEIGHT = 1e-4


@dataclass(frozen=True, eq=False)
class Frame:
    """t = (u − centre) / reach, and scaled y = (y − level) / scale.

    A solver's `point` holds weights, positions, baseline and heights in this frame, as
    `ogive.kernels.single.projection` lays them out.
    """

    samples: Samples
    constraints: Constraints
    centre: float
    reach: float
    level: float
    scale: float
    rounding: float
    """The size of y's rounding errors, scaled."""

    @classmethod
    def around(cls, samples: Samples, constraints: Constraints) -> "Frame":
        low, high = samples.span
        least, most = float(samples.y.min()), float(samples.y.max())
        size = max(abs(least), abs(most))
        scale = most - least or size or 1.0
        rounding = 2e-16 * max(size / scale, 4.0)
        centre, reach = low / 2 + high / 2, (high - low) / 2 or 1.0
        return cls(samples, constraints, centre, reach, least / 2 + most / 2, scale, rounding)

    @property
    def terms(self) -> int:
        """The number of parameters of the baseline."""
        return 1 + self.constraints.linear

    @property
    def zero(self) -> float:
        """The t at which u is 0: there z is the bias, and the baseline is the offset."""
        return -self.centre / self.reach

    def units(self, point: Array) -> int:
        return (len(point) - self.terms) // 3

    def anchor(self, units: int) -> Array:
        if "bias" not in self.constraints.limits:
            return np.full(units, np.nan)
        return np.where(self.constraints.is_anchored(units), self.zero, np.nan)

    def point(self, weight: Array, midpoint: Array) -> Array:
        """Lay out units given in t. The linear part is left for the projection."""
        units = len(weight)
        if "bias" in self.constraints.limits:
            anchored = self.constraints.is_anchored(units)
            midpoint = np.where(anchored, weight * (self.zero - midpoint), midpoint)
        return np.concatenate([weight, midpoint, np.full(units + self.terms, 1e-3)])

    def shapes(self, point: Array) -> tuple[Array, Array]:
        """The weights and midpoints, in t."""
        units = self.units(point)
        weight, position = point[:units], point[units : 2 * units]
        if "bias" in self.constraints.limits:
            anchored = self.constraints.is_anchored(units)
            position = np.where(anchored, self.zero - position / weight, position)
        return weight, position

    def keeping(self, midpoint: Array, weight: Array, bias_limits: Array) -> Array:
        """The weights that leave units at their midpoints once their biases are within limits."""
        bias = weight * (self.zero - midpoint)
        allowed = np.clip(bias, *bias_limits)
        return weight * np.divide(allowed, bias, out=np.ones_like(bias), where=allowed * bias != 0)

    def heights(self, point: Array) -> Array:
        return point[len(point) - self.units(point) :]

    def box(self, units: int, sign: int, steepest: float) -> Array:
        """The limits of a point whose weights all have this sign."""
        if self.constraints.is_free:
            box = np.full((2, 3 * units + self.terms), [[-np.inf], [np.inf]])
            box[:, :units] = [[LEAST_WEIGHT], [steepest]]
            return box
        weight, position, height = self.constraints.box(units, sign)
        usual = np.sort(sign * np.array([[LEAST_WEIGHT], [steepest]]), axis=0)
        anchored = self.constraints.is_anchored(units)
        baseline = self.constraints.baseline
        return np.hstack(
            [
                np.clip(usual, *(weight * self.reach)),
                np.where(anchored, position, (position - self.centre) / self.reach),
                (baseline[:, :1] - self.level) / self.scale,
                baseline[:, 1:] * self.reach / self.scale,
                height / self.scale,
            ]
        )

    def network(self, point: Array) -> Network:
        """The network that a point stands for, in the user's units."""
        units = self.units(point)
        weight, position = point[:units], point[units : 2 * units]
        bias = np.where(np.isnan(self.anchor(units)), weight * (self.zero - position), position)
        offset, *slope = point[2 * units : 2 * units + self.terms] * self.scale
        order = slice(None) if self.constraints.listed_units else np.argsort(self.shapes(point)[1])
        parameters = Parameters(
            weight[order] / self.reach,
            bias[order],
            self.heights(point)[order] * self.scale,
            offset + self.level,
            slope[0] / self.reach if slope else 0.0,
        )
        if self.constraints.limits:
            parameters = self.constraints.snap(parameters)
        return Network.on_axis(self.samples.axis, parameters, self.samples.domain)

    def shapes_of(self, network: Network) -> tuple[Array, Array]:
        """The weights and midpoints in t of a network, whatever its origin."""
        weight = network.weight * self.reach
        weight = np.copysign(np.maximum(abs(weight), LEAST_WEIGHT), weight)
        centre = self.centre + (self.samples.axis.origin - network.origin)
        return weight, -(network.centred.bias + network.weight * centre) / weight
