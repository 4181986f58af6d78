"""The way between a solver's point and the network that it stands for."""

from dataclasses import dataclass

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.constraints import Constraints
from ogive.solvers.layout import Layout
from ogive.solvers.rules import LEAST_WEIGHT
from ogive.solvers.samples import Samples

_FLATTEST = LEAST_WEIGHT / 2  # In t, whose span is 2.
_UNSOLVED = 1e-3  # A linear parameter's start. At 0 it would be held by a limit on its sign.


@dataclass(frozen=True, eq=False)
class Frame:
    """t = (u − centre) / reach, and scaled y = (y − level) / scale. By default nothing changes."""

    samples: Samples
    constraints: Constraints
    centre: float = 0.0
    reach: float = 1.0
    level: float = 0.0
    scale: float = 1.0

    @classmethod
    def around(cls, samples: Samples, constraints: Constraints) -> "Frame":
        """The frame in which t spans [−1, 1], and y has a range of 1."""
        (low, high), (least, most) = samples.span, samples.y_span
        centre, reach = low / 2 + high / 2, (high - low) / 2 or 1.0
        return cls(samples, constraints, centre, reach, least / 2 + most / 2, samples.scale[0])

    @property
    def zero(self) -> float:
        """The t at which u is 0: there z is the bias, and the baseline is the offset."""
        return -self.centre / self.reach

    def layout(self, point: Array) -> Layout:
        return Layout.of_point(point, 1 + self.constraints.linear)

    def units(self, point: Array) -> int:
        return self.layout(point).units

    def anchor(self, units: int) -> Array:
        """The t at which each unit's position is its argument, or NaN if that is its midpoint."""
        if "bias" not in self.constraints.limits:
            return np.full(units, np.nan)
        return np.where(self.constraints.is_anchored(units), self.zero, np.nan)

    def point(self, weight: Array, midpoint: Array) -> Array:
        """Lay out units given in t. The linear part is left for the projection."""
        layout = Layout.of(self.constraints.terms, len(weight))
        if "bias" in self.constraints.limits:
            anchored = self.constraints.is_anchored(layout.units)
            midpoint = np.where(anchored, weight * (self.zero - midpoint), midpoint)
        point = np.full(layout.size, _UNSOLVED)
        point[layout.weights], point[layout.positions] = weight, midpoint
        return point

    def shapes(self, point: Array) -> tuple[Array, Array]:
        """The weights and midpoints, in t."""
        layout = self.layout(point)
        weight, position = point[layout.weights], point[layout.positions]
        if "bias" in self.constraints.limits:
            anchored = self.constraints.is_anchored(layout.units)
            position = np.where(anchored, self.zero - position / weight, position)
        return weight, position

    def keeping(self, midpoint: Array, weight: Array, bias_limits: Array) -> Array:
        """The weights that leave units at their midpoints once their biases are within limits."""
        bias = weight * (self.zero - midpoint)
        allowed = np.clip(bias, *bias_limits)
        return weight * np.divide(allowed, bias, out=np.ones_like(bias), where=allowed * bias != 0)

    def heights(self, point: Array) -> Array:
        return point[self.layout(point).heights]

    def box(self, units: int, steepest: float) -> Array:
        """`Constraints.box` in this frame. Weights that are free stay within the usual limits."""
        layout, box = Layout.of(self.constraints.terms, units), self.constraints.box(units).copy()
        usual = np.array([[[_FLATTEST], [steepest]], [[-steepest], [-_FLATTEST]]])
        weights, positions = box[..., layout.weights] * self.reach, box[..., layout.positions]
        box[..., layout.weights] = np.minimum(np.maximum(usual, weights[:, :1]), weights[:, 1:])
        is_midpoint = np.isnan(self.anchor(units))
        np.copyto(positions, (positions - self.centre) / self.reach, where=is_midpoint)
        box[..., 0] -= self.level
        box[..., 1 : layout.terms] *= self.reach
        box[..., : layout.first_weight] /= self.scale
        return box

    def unscaled(self, point: Array) -> Array:
        """The same point in u and y."""
        if (self.centre, self.reach, self.level, self.scale) == (0.0, 1.0, 0.0, 1.0):
            return point
        layout, point = self.layout(point), point.copy()
        point[: layout.first_weight] *= self.scale
        point[0] += self.level
        point[1 : layout.terms] /= self.reach
        point[layout.weights] /= self.reach
        position, is_midpoint = point[layout.positions], np.isnan(self.anchor(layout.units))
        np.copyto(position, self.centre + self.reach * position, where=is_midpoint)
        return point

    def network(self, point: Array) -> SigmoidSum:
        """The network that a point stands for, in the user's units."""
        layout, constraints, unscaled = self.layout(point), self.constraints, self.unscaled(point)
        if constraints.limits:  # The scaling has rounded, but limits must hold exactly.
            (positive, negative), weight = constraints.box(layout.units), point[layout.weights]
            unscaled = unscaled.clip(*np.where(layout.by_unit(weight > 0), positive, negative))
        if not constraints.listed_units and layout.units > 1:
            unscaled = unscaled[layout.entries(np.argsort(self.shapes(point)[1]))]
        parameters = constraints.parameters(unscaled)
        return SigmoidSum.as_fitted(self.samples.axis, parameters, self.samples.domain)

    def shapes_of(self, network: SigmoidSum) -> tuple[Array, Array]:
        """The weights and midpoints in t of a network, whatever its origin."""
        weight = network.weight * self.reach
        weight = np.copysign(np.maximum(abs(weight), _FLATTEST), weight)
        centre = self.centre + (self.samples.axis.origin - network.origin)
        return weight, -(network.centred.bias + network.weight * centre) / weight
