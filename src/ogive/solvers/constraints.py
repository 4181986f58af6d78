"""What the user has fixed or bounded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.model.network import Parameters

UNIT_PARAMETERS = ("weight", "bias", "height", "midpoint", "width")
PARAMETERS = (*UNIT_PARAMETERS, "offset", "slope")

_FREE = np.array([[-np.inf], [np.inf]])


class UnitBox(NamedTuple):
    """Lower and upper limits, shape (2, units), for units whose weights have a given sign."""

    weight: Array
    position: Array  # Of the bias where that is constrained, else of the midpoint.
    height: Array

    @property
    def is_possible(self) -> NDArray[np.bool_]:
        has_room = (self.weight[0] <= self.weight[1]) & (self.height[0] <= self.height[1])
        return np.asarray(has_room & self.weight.any(axis=0))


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

    def of(self, name: str, units: int = 1) -> Array:
        """The limits of one parameter for the first units, shape (2, units)."""
        limits = self.limits.get(name, _FREE)
        return limits[:, :units] if limits.shape[1] > 1 else limits.repeat(units, axis=1)

    def is_fixed(self, name: str, units: int = 1) -> NDArray[np.bool_]:
        return np.asarray(np.equal(*self.of(name, units)))

    def is_anchored(self, units: int) -> NDArray[np.bool_]:
        """Which units are placed by their bias, not by their midpoint."""
        return np.asarray(np.isfinite(self.of("bias", units)).any(axis=0))

    @property
    def is_free(self) -> bool:
        return not self.limits and not self.direction

    @property
    def baseline(self) -> Array:
        """The limits of the offset and, if there is one, of the slope."""
        terms = [self.of("offset"), _with_sign(self.of("slope"), self.direction)]
        return np.hstack(terms[: 1 + self.linear])

    def free_count(self, units: int) -> int:
        """How many parameters a fit of this size has to find."""
        if not self.limits:
            return 3 * units + 1 + self.linear
        fixed = {name: self.is_fixed(name, units) for name in UNIT_PARAMETERS}
        held = [
            fixed["weight"] | fixed["width"],
            fixed["bias"] | fixed["midpoint"],
            fixed["height"],
        ]
        return int(3 * units - np.sum(held) + np.not_equal(*self.baseline).sum())

    def box(self, units: int, sign: int) -> UnitBox:
        """The limits of units whose weights have this sign."""
        with np.errstate(divide="ignore", over="ignore"):
            steepness = 1 / np.maximum(self.of("width", units), 0.0)[::-1]
        given, by_width = self.of("weight", units), steepness if sign > 0 else -steepness[::-1]
        weight = np.array([np.maximum(given[0], by_width[0]), np.minimum(given[1], by_width[1])])
        anchored = self.is_anchored(units)
        position = np.where(anchored, self.of("bias", units), self.of("midpoint", units))
        # Steps that all go one way make the curve monotone for every x.
        return UnitBox(
            weight, position, _with_sign(self.of("height", units), sign * self.direction)
        )

    def signs(self, units: int) -> NDArray[np.bool_]:
        """Whether to try each unit with a positive weight (row 0) and a negative one (row 1).

        σ(−z) = 1 − σ(z), so the sign is a real choice only if offset, bias or height cannot follow.
        """
        positive, negative = (self.box(units, sign).is_possible for sign in (1, -1))
        matters = self.is_fixed("offset") | self.is_anchored(units) | self.is_fixed("height", units)
        return np.array([positive, negative & (matters | ~positive)])

    def snap(self, parameters: Parameters) -> Parameters:
        """Undo the rounding of the solver's scaling, so that limits hold exactly."""
        weight, bias, height, offset, slope = parameters
        units = len(bias)
        positive, negative = self.box(units, 1), self.box(units, -1)
        box = UnitBox(*np.where(weight > 0, positive, negative))
        midpoint = -bias / weight
        weight = np.clip(weight, *box.weight)
        is_moved = np.isfinite(self.of("midpoint", units)).any(axis=0)
        bias = np.where(is_moved, -weight * np.clip(midpoint, *box.position), bias)
        baseline = np.clip([offset, slope][: 1 + self.linear], *self.baseline)
        bias = np.clip(bias, *self.of("bias", units))
        return Parameters(weight, bias, np.clip(height, *box.height), *baseline)


def _with_sign(limits: Array, sign: int) -> Array:
    """Narrow limits to the values of one sign; 0 allows both."""
    lower, upper = limits
    return np.array(
        [np.maximum(lower, 0) if sign > 0 else lower, np.minimum(upper, 0) if sign < 0 else upper]
    )
