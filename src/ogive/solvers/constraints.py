"""What the user has fixed or bounded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ogive.model.arrays import Array, Flags
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.layout import Layout

UNIT_PARAMETERS = ("weight", "bias", "height", "midpoint", "width")
PARAMETERS = (*UNIT_PARAMETERS, "offset", "slope")

_FREE = np.array([[-np.inf], [np.inf]])


@dataclass(frozen=True, eq=False)
class Constraints:
    """Limits on parameters, in the axis's variable u. Equal limits fix a value."""

    limits: Mapping[str, Array] = field(default_factory=dict)
    """Rows of lower and upper limits: one column for all units, or a column for each."""
    linear: bool = False
    direction: int = 0
    """1 if the curve may only rise, −1 if it may only fall."""
    listed_units: int | None = None
    """The number of units, if limits were given unit by unit. Units then keep their order."""
    _boxes: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    def of(self, name: str, units: int = 1) -> Array:
        """The limits of one parameter for the first units, shape (2, units)."""
        limits = self.limits.get(name, _FREE)
        return limits[:, :units] if limits.shape[1] > 1 else limits.repeat(units, axis=1)

    def is_fixed(self, name: str, units: int = 1) -> Flags:
        return np.asarray(np.equal(*self.of(name, units)))

    def is_anchored(self, units: int) -> Flags:
        """Which units are placed by their bias, not by their midpoint."""
        return np.asarray(np.isfinite(self.of("bias", units)).any(axis=0))

    @property
    def is_free(self) -> bool:
        return not self.limits and not self.direction

    @property
    def terms(self) -> int:
        """The number of parameters of the baseline."""
        return 1 + self.linear

    @property
    def baseline(self) -> Array:
        """The limits of the offset and, if there is one, of the slope."""
        terms = [self.of("offset"), _with_sign(self.of("slope"), self.direction)]
        return np.hstack(terms[: self.terms])

    def free(self, units: int) -> Flags:
        """Which entries of a point a fit of this size has to find."""
        if not self.limits:
            return np.ones(Layout.of(self.terms, units).size, dtype=bool)
        weight, bias, height, midpoint, width = (self.is_fixed(n, units) for n in UNIT_PARAMETERS)
        fixed = Layout.join(np.equal(*self.baseline), height, weight | width, bias | midpoint)
        return np.logical_not(fixed)

    def free_count(self, units: int) -> int:
        return int(self.free(units).sum()) if self.limits else self.terms + 3 * units

    def shifted(self, origin: float) -> "Constraints":
        """The same limits in u − origin. Biases and the offset are stated there already."""
        if "midpoint" not in self.limits:
            return self
        return replace(self, limits={**self.limits, "midpoint": self.limits["midpoint"] - origin})

    def box(self, units: int) -> Array:
        """The limits of a point, shape (2, 2, size): if its weights are positive, and if negative.

        σ(−z) = 1 − σ(z), so the sign is a real choice only if offset, bias or height cannot follow.
        A unit that may not have a sign, or need not, has an empty range for its weight there.
        """
        if units not in self._boxes:
            with np.errstate(divide="ignore", over="ignore"):
                steepness = 1 / np.maximum(self.of("width", units), 0.0)[::-1]
            given, anchored = self.of("weight", units), self.is_anchored(units)
            position = np.where(anchored, self.of("bias", units), self.of("midpoint", units))
            matters = self.is_fixed("offset") | anchored | self.is_fixed("height", units)
            sides, is_needed = [], np.ones(units, dtype=bool)
            for sign, (least, most) in (1, steepness), (-1, -steepness[::-1]):
                weight = np.array([np.maximum(given[0], least), np.minimum(given[1], most)])
                # Steps that all go one way make the curve monotone for every x.
                height = _with_sign(self.of("height", units), sign * self.direction)
                can = (weight[0] <= weight[1]) & (height[0] <= height[1]) & weight.any(axis=0)
                height, weight = (
                    np.where(can & is_needed, each, -_FREE) for each in (height, weight)
                )
                sides.append(Layout.join(self.baseline, height, weight, position))
                is_needed = matters | ~can
            self._boxes[units] = np.array(sides)
        return self._boxes[units]

    def signs(self, units: int) -> Flags:
        """Whether to try each unit with a positive weight (row 0) and a negative one (row 1)."""
        weights = self.box(units)[..., Layout.of(self.terms, units).weights]
        return np.asarray(weights[:, 0] <= weights[:, 1])

    def can_be_met(self, units: int) -> bool:
        """Whether any network of this size lies within the limits."""
        return bool(self.signs(units).any(axis=0).all() and not np.greater(*self.baseline).any())

    def point(self, parameters: Parameters) -> Array:
        """One network with one input, laid out."""
        weight, bias, height, *baseline = parameters
        position = np.where(self.is_anchored(len(bias)), bias, -bias / weight)
        return Layout.join(baseline[: self.terms], height, weight, position)

    def parameters(self, points: Array, origin: Any = 0.0) -> Parameters:
        """The way back, for any leading axes. Biases and the offset are stated at u = origin."""
        layout = Layout.of_point(points, self.terms)
        weight, position = points[..., layout.weights], points[..., layout.positions]
        bias = weight * (
            (origin[..., None] if isinstance(origin, np.ndarray) else origin) - position
        )
        if "bias" in self.limits:
            bias = np.where(self.is_anchored(layout.units), position, bias)
        slope = points[..., 1] if self.linear else 0.0 * points[..., 0] + 0.0
        return Parameters(weight, bias, points[..., layout.heights], points[..., 0], slope)


FREE = Constraints(), Constraints(linear=True)
"""Without and with a slope. Most fits have one of these, whose boxes are then built only once."""


def _with_sign(limits: Array, sign: int) -> Array:
    """Narrow limits to the values of one sign; 0 allows both."""
    lower, upper = limits
    return np.array(
        [lower.clip(0) if sign > 0 else lower, upper.clip(None, 0) if sign < 0 else upper]
    )
