"""Laws that noise may follow.

A law gives the variance at each place, up to one scale, and the correlation of neighbours.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array, Flags

# What the variance follows, from 0 to 1: nothing; the size of the signal or its square; the share
# of the way between its extremes, times the share left; or its change since the last place.
EVEN, SIZE, SQUARE, SHARE, CHANGE = range(5)

LAW = np.dtype([("kind", "U12"), ("shape", int), ("floor", float), ("rho", float), ("odds", float)])
LAWS = np.array(
    [("constant", EVEN, 1.0, 0.0, 1.0)]
    + [("counts", SIZE, floor, 0.0, 0.08) for floor in (0.1, 0.003)]
    + [("proportional", SQUARE, floor, 0.0, 0.08) for floor in (0.1, 0.01, 1e-4)]
    + [("fractions", SHARE, floor, 0.0, 0.08) for floor in (0.1, 0.01, 1e-3)]
    + [("correlated", EVEN, 1.0, rho, 0.08) for rho in (0.0, 0.3, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98)]
    + [("correlated", SQUARE, 0.01, rho, 0.02) for rho in (0.5, 0.8)]
    + [("correlated", CHANGE, floor, 1.0, 0.04) for floor in (0.1, 0.005)],  # Running totals.
    LAW,
)
"""`floor` is the least variance, as a share of the greatest. `odds` are those before any data."""


class Misfit(NamedTuple):
    """A block of fits at its places. Residuals and scatter are weighted, and padding is 0."""

    y: Array
    fitted: Array
    residual: Array
    repeats: Array
    scatter: Array

    def at(self, rows: Any) -> "Misfit":
        return Misfit(*(np.ascontiguousarray(each[rows]) for each in self))


def variances(laws: NDArray[Any], fitted: Array, is_present: Flags) -> Array:
    """Under each law, with shape (curves, laws, places)."""
    shapes = shapes_of(fitted, is_present)
    return np.ascontiguousarray(
        shapes[..., laws["shape"], :] * (1 - laws["floor"][:, None]) + laws["floor"][:, None]
    )


def shapes_of(fitted: Array, is_present: Flags) -> Array:
    """What the variance may follow, with shape (curves, shapes, places)."""
    first = np.take_along_axis(fitted, is_present.argmax(axis=-1)[..., None], -1)
    fitted = np.where(is_present, fitted, first)
    size, share = _relative(abs(fitted)), _relative(fitted - fitted.min(axis=-1, keepdims=True))
    change = _relative(abs(np.diff(fitted, prepend=first)) * is_present)
    shapes = [np.ones(size.shape), size, size * size, 4 * share * (1 - share), change]
    return np.ascontiguousarray(np.stack(shapes, axis=-2))


def _relative(values: Array) -> Array:
    return np.asarray(values / (values.max(axis=-1, keepdims=True) + 1e-300))
