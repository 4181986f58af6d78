"""Where each parameter lies in a `point`, the vector that every solver works on."""

import functools
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.arrays import Array, Flags

LOWER, UPPER = range(2)  # The rows of a box: the limits of a point.


class Layout(NamedTuple):
    """The baseline (an offset, then any slopes), the heights, the weights and the positions.

    A position is a unit's midpoint or, if the unit is anchored, its bias. With several inputs it is
    always the bias, and a unit's weights lie together. Kernels use the fields, Python the slices.
    """

    terms: int  # Of the baseline. The heights begin here.
    units: int
    first_weight: int  # The model is linear in all that lies before this.
    first_position: int
    size: int

    @staticmethod
    @functools.cache
    def of(terms: int, units: int, inputs: int = 1) -> "Layout":
        first_position = terms + units + units * inputs
        return Layout(terms, units, terms + units, first_position, first_position + units)

    @staticmethod
    def of_point(point: NDArray[Any], terms: int, inputs: int = 1) -> "Layout":
        return Layout.of(terms, (point.shape[-1] - terms) // (inputs + 2), inputs)

    @property
    def baseline(self) -> slice:
        return slice(self.terms)

    @property
    def heights(self) -> slice:
        return slice(self.terms, self.first_weight)

    @property
    def weights(self) -> slice:
        return slice(self.first_weight, self.first_position)

    @property
    def positions(self) -> slice:
        return slice(self.first_position, self.size)

    @staticmethod
    def join(baseline: Any, height: Any, weight: Any, position: Any) -> Array:
        """Lay the parts out along their last axis."""
        return np.concatenate([baseline, height, weight, position], axis=-1)

    def by_unit(self, flags: Flags) -> Flags:
        """Spread a flag for each unit over its three entries. Those of the baseline are set."""
        return np.concatenate([np.ones(self.terms, dtype=bool), flags, flags, flags])

    def named(self, names: Collection[str]) -> Flags:
        """The entries that hold these parameters."""
        baseline = [name in names for name in ("offset", "slope")][: self.terms]
        kinds = {"height"}, {"weight", "width"}, {"midpoint", "bias"}
        return np.append(
            baseline, np.repeat([not each.isdisjoint(names) for each in kinds], self.units)
        )

    @functools.cache  # noqa: B019 (Layouts are few, and are cached themselves.)
    def first(self, units: int) -> NDArray[np.intp]:
        """The entries of the first so many units."""
        return self.entries(slice(units))

    def entries(self, units: Any) -> NDArray[np.intp]:
        """The indices that make the point of a network with only these units."""
        every = np.arange(self.size)
        weights = every[self.weights].reshape(self.units, -1 if self.units else 0)[units].ravel()
        chosen = every[self.heights][units], weights, every[self.positions][units]
        return np.concatenate([every[self.baseline], *chosen])
