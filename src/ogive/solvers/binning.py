"""Sums over bins, in one pass over many points."""

from ogive.compiled.arrays import Array
from ogive.compiled.jit import kernel

MOMENTS = 7


@kernel
def bin_moments(u: Array, r: Array, root_weight: Array, edges: Array, moments: Array) -> None:
    """Add Σw, Σw·d, Σw·d², Σw·d³, Σw·r, Σw·d·r and Σw·r² to each bin's row.

    Bin k starts at edges[k], and d runs from 0 to 1 across it. An empty `root_weight` means w = 1.
    """
    bins = len(edges) - 1
    k = 0
    for i in range(len(u)):
        if not edges[k] <= u[i] < edges[k + 1]:  # In sorted data the bin seldom changes.
            k, span = 0, bins
            while span > 1:
                half = span // 2
                k += half * (edges[k + half] <= u[i])
                span -= half
        w = root_weight[i] * root_weight[i] if len(root_weight) else 1.0
        d = (u[i] - edges[k]) / (edges[k + 1] - edges[k])
        moments[k, 0] += w
        moments[k, 1] += w * d
        moments[k, 2] += w * d * d
        moments[k, 3] += w * d * d * d
        moments[k, 4] += w * r[i]
        moments[k, 5] += w * d * r[i]
        moments[k, 6] += w * r[i] * r[i]
