"""Cutting an interval into panels on which a short polynomial matches a network to rounding."""

from typing import Any

import numpy as np

from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum

SATURATED = 745.0  # Beyond this |z|, the distance of σ(z) from its limit underflows.


def panel_edges(weight: Array, bias: Array, low: float, high: float) -> Array:
    """Edges from low to high, at most four widths apart wherever a unit still changes.

    σ's poles lie π widths off the real line, so on such a panel a polynomial gains half a digit
    with each degree. Spacings are powers of two, which lets units share their edges.
    """
    with np.errstate(all="ignore"):
        midpoint, width = -bias / weight, 1 / abs(weight)
        spacing = 2 ** np.floor(np.log2(4 * width))
        first = np.floor(np.maximum(midpoint - SATURATED * width, low) / spacing)
        last = np.ceil(np.minimum(midpoint + SATURATED * width, high) / spacing)
        counts = np.fmax(np.minimum(last - first + 1, 2 * SATURATED), 0)
        steps = np.arange(counts.max(initial=0))
        edges = ((first[:, None] + steps) * spacing[:, None])[steps < counts[:, None]]
    return np.unique(np.append(edges[(low < edges) & (edges < high)], [low, high]))


def ends_in_u(network: SigmoidSum, ends: Any, name: str) -> tuple[float, float]:
    """Two values of x, which may be infinite, in the axis's own variable."""
    u = network.axis.to_u(ends)
    if u.shape != (2,) or np.isnan(u).any():
        kind = {"linear": "numbers", "log": "numbers of at least 0", "date": "dates"}
        raise ValueError(f"{name} must be two {kind[network.axis.scale]}, not {ends!r:.80}")
    return float(u[0]), float(u[1])
