"""Laws that noise may follow.

A law gives the variance at each place, up to one scale, and the correlation of neighbours.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.jit import kernel
from ogive.model.arrays import Array, Flags, Rows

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
KINDS = ("", "none", "binomial", *dict.fromkeys(LAWS["kind"].tolist()))
"""Every kind of noise. In a batch, its number here stands for it, and 0 for no fit."""


class Misfit(NamedTuple):
    """A block of fits at its places. Residuals and scatter are weighted, and padding is 0."""

    y: Array
    fitted: Array
    residual: Array
    repeats: Array
    scatter: Array

    def at(self, rows: Rows) -> "Misfit":
        return Misfit(*(each.take(rows, axis=0) for each in self))


def variances(laws: NDArray[Any], fitted: Array, is_present: Flags) -> Array:
    """Under each law, with shape (curves, laws, places)."""
    shapes = shapes_of(fitted, is_present)
    return np.ascontiguousarray(
        shapes[..., laws["shape"], :] * (1 - laws["floor"][:, None]) + laws["floor"][:, None]
    )


def shapes_of(fitted: Array, is_present: Flags) -> Array:
    """What the variance may follow, with shape (curves, shapes, places)."""
    places = fitted.shape[-1]
    found = np.empty((*fitted.shape[:-1], CHANGE + 1, places))
    rows = (
        np.require(fitted.reshape(-1, places), float, ["C", "W"]),
        np.require(is_present.reshape(-1, places), bool, ["C", "W"]),
    )
    _fill_shapes(*rows, found.reshape(-1, CHANGE + 1, places))
    return found


@kernel
def _fill_shapes(fitted: Array, is_present: Flags, found: Array) -> None:
    """A gap gets the shapes of the least value."""
    for row in range(len(fitted)):
        least, most, steepest, last = np.inf, -np.inf, 0.0, np.nan
        for i in range(fitted.shape[1]):
            found[row, CHANGE, i] = 0.0
            if is_present[row, i]:
                found[row, CHANGE, i] = abs(fitted[row, i] - last) if most >= least else 0.0
                last, steepest = fitted[row, i], max(steepest, found[row, CHANGE, i])
                least, most = min(least, last), max(most, last)
        per_size, per_range = 1 / (max(most, -least) + 1e-300), 1 / (most - least + 1e-300)
        for i in range(fitted.shape[1]):
            value = fitted[row, i] if is_present[row, i] else least
            size, share = abs(value) * per_size, (value - least) * per_range
            found[row, EVEN, i], found[row, SIZE, i], found[row, SQUARE, i] = 1.0, size, size * size
            found[row, SHARE, i] = 4 * share * (1 - share)
            found[row, CHANGE, i] /= steepest + 1e-300
