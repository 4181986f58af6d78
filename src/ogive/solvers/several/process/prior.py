"""The covariance of a process, and what is believed of its hyperparameters before the data."""

import math
from typing import NamedTuple

import numpy as np

from ogive.compiled.arrays import padded
from ogive.model.arrays import Array, Rows
from ogive.solvers.several.design import Design
from ogive.solvers.several.process.kernels import add_part
from ogive.solvers.several.process.warps import evening

NOISE, Y_WARP = range(2)  # The first hyperparameters. Then come the inputs' warps, then the parts.
ROUNDING = 1e-15  # Of a covariance, as a share of its diagonal.
_FIXED = 1e-5  # A spread so small that the data cannot move the hyperparameter.

# Each belief is the mean and the spread of a normal distribution. Variances are in that of y, and
# rates in the inverse of an input's range. Both are logarithms.
_NOISE = -4.0, 30.0
_WARP = 0.0, 1.0
_BROAD_VARIANCE, _DETAIL_VARIANCE, _SINGLE_VARIANCE = (0.0, 4.0), (-4.0, 3.0), (-2.0, 3.0)
_BROAD_RATE, _DETAIL_RATE, _SINGLE_RATE = (0.0, 1.5), (1.0, 1.5), (0.3, 1.0)
_COARSE_RATE = -1.0, 0.9  # Whoever runs an input at a few levels expects it to act smoothly.


class Family(NamedTuple):
    """A kind of process. Each has a broad part that sees all inputs."""

    has_singles: bool = False  # A further part for each input alone.
    has_detail: bool = False  # A further part for all inputs, at other rates.
    is_rough: bool = False
    warps_x: bool = False
    warps_y: bool = False
    level_margin: float = 1.0
    """A factor on the variance that levels left out show. Warps are tuned on those levels too."""


class Part(NamedTuple):
    """A term of the covariance."""

    inputs: Rows
    first: int  # The index of its variance among the hyperparameters. Its rates follow.
    is_rough: bool

    @property
    def rates(self) -> slice:
        return slice(self.first + 1, self.first + 1 + len(self.inputs))

    def scaled(self, theta: Array, points: Array) -> Array:
        return np.asarray(points[self.inputs] * np.exp(theta[self.rates, None]))


class Prior:
    """A constant, plus the parts, plus noise. `theta` is the vector of hyperparameters."""

    def __init__(self, design: Design, family: Family) -> None:
        inputs, self.parts = len(design.x), list[Part]()
        self.warps, every = slice(2, 2 + inputs), np.arange(inputs)
        beliefs = [(math.log(design.noise + 1e-30), _FIXED) if design.noise is not None else _NOISE]
        # A warp of y would change the noise that the user has stated.
        is_stated = bool(design.noise) or design.has_sigma
        beliefs += [_WARP if family.warps_y and not is_stated else (0.0, _FIXED)]
        for even, levels in zip(evening(design.x), design.levels, strict=True):
            is_free = family.warps_x and levels > 2
            beliefs += [(even / 2, _WARP[1] + abs(even) / 2) if is_free else (0.0, _FIXED)]

        def add(seen: Rows, variance: tuple[float, float], rate: tuple[float, float]) -> None:
            self.parts.append(Part(seen, len(beliefs), family.is_rough and len(seen) == inputs))
            # Distances grow with the root of the number of inputs.
            rate = rate[0] - math.log(len(seen)) / 2, rate[1]
            beliefs.extend(
                [variance, *(_COARSE_RATE if design.is_coarse[j] else rate for j in seen)]
            )

        add(every, _BROAD_VARIANCE, _BROAD_RATE)
        if family.has_detail:
            add(every, _DETAIL_VARIANCE, _DETAIL_RATE)
        for single in every[(design.levels > 2) & ~design.is_coarse] if family.has_singles else ():
            add(every[[single]], _SINGLE_VARIANCE, _SINGLE_RATE)
        self.mean, self.spread = np.transpose(beliefs)

    def variance(self, theta: Array) -> float:
        """Of the process at any point."""
        return 1 + sum(math.exp(theta[part.first]) for part in self.parts)

    def covariance(self, theta: Array, rows: Array, columns: Array | None = None) -> Array:
        """Between two sets of warped points, or the lower half of that within one."""
        is_half, count = columns is None, (rows if columns is None else columns).shape[1]
        columns = in_lanes(rows if columns is None else columns)
        out = np.ones((rows.shape[1], columns.shape[1]))
        for part in self.parts:
            points = part.scaled(theta, rows), part.scaled(theta, columns)
            add_part(*points, math.exp(theta[part.first]), part.is_rough, is_half, out)
        return out[:, :count]


def in_lanes(array: Array) -> Array:
    """With zeros that fill its rows to whole vectors."""
    out = np.zeros((*array.shape[:-1], padded(array.shape[-1])))
    out[..., : array.shape[-1]] = array
    return out
