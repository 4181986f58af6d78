"""A block of least-squares problems: the form in which sizes are chosen and fits assessed."""

import functools
import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.arrays import Array, Rows
from ogive.compiled.jit import kernel
from ogive.solvers.noise import Noise
from ogive.solvers.rules import scale_and_rounding

LARGEST_VALUE = 1e150
"""Squares of the data must not overflow, nor those of their ranges underflow."""
SIGMA_RATIO = 1e90
"""If two sigmas differ by more, weights underflow."""
ZERO_DOSE = 1e7
"""How far below the other doses a dose of zero is put, in spans. Every unit is flat there."""

U, Y, ROOT_WEIGHT, COUNT, SCATTER, ROWS = range(6)

STATS = np.dtype(
    [
        ("samples", int),  # How many have no gap, or −1 if one of them is unusable.
        ("places", int),  # How many distinct u have a weight.
        ("zero_doses", int),  # 1 if the first place is a dose of zero, else 0.
        ("low", float),  # The span of u, without a dose of zero.
        ("high", float),
        ("gap", float),  # The least step in u.
        ("least", float),  # Of y.
        ("most", float),
        ("scale", float),  # The range of y or, if that is 0, its size.
        ("rounding", float),  # The size of rounding errors, in scales.
        ("pure_error", float),  # The squares among repeats or within bins, which no curve changes.
        ("origin", float),  # The u at which bias and offset are stated.
        ("steepest", float),  # A limit on the size of weights, beyond the usual one.
    ]
)
MOMENTS = 8


class Readings(NamedTuple):
    """Rows sorted by u, with NaN at gaps. u and the noise may have one row for all curves."""

    u: Array  # Minus infinity at a dose of zero, and infinity where x is unusable.
    y: Array
    noise: Noise

    def of(self, rows: Rows) -> tuple[Array, Array]:
        return self.u if len(self.u) == 1 else self.u[rows], self.y[rows]


class Curves(NamedTuple):
    """Sorted places with the mean y at each. A residual times its root weight is in scales of y."""

    table: Array  # For each curve the rows U to SCATTER. Padding has no weight.
    stats: NDArray[Any]

    @classmethod
    def of(cls, readings: Readings, weights: Array | None, memory: Any = None) -> "Curves":
        """Blocks may take turns in one `memory`, since fresh pages cost a third of a fit's time."""
        (count, points), memory = readings.y.shape, memory or SimpleNamespace()
        if len(getattr(memory, "stats", ())) < count:
            memory.table, memory.stats = np.empty((count, ROWS, points)), np.empty(count, STATS)
        curves = cls(memory.table[:count], memory.stats[:count])
        curves.stats["origin"], curves.stats["steepest"] = 0.0, np.inf
        curves.fill(readings, np.arange(count), weights)
        return curves

    def fill(self, readings: Readings, rows: Rows, weights: Array | None) -> None:
        """Close up gaps and average repeats. `weights` are root weights beyond those of sigma."""
        (u, y, noise), ones = readings, _ones(readings.y.shape[1])
        weights = ones if weights is None else np.ascontiguousarray(weights)
        _condense(u, y, ones if noise.sigma is None else noise.sigma, rows, weights, self)

    @property
    def u(self) -> Array:
        return self.table[:, U]

    @property
    def y(self) -> Array:
        return self.table[:, Y]

    @property
    def root_weight(self) -> Array:
        return self.table[:, ROOT_WEIGHT]

    @property
    def repeats(self) -> Array:
        """The samples at each place."""
        return self.table[:, COUNT]

    @property
    def scatter(self) -> Array:
        """Each place's share of the pure error."""
        return self.table[:, SCATTER]

    def at(self, rows: Rows) -> "Curves":
        return Curves(self.table.take(rows, axis=0), self.stats.take(rows))


@functools.lru_cache(4)
def _ones(points: int) -> Array:
    return np.ones((1, points))


@kernel
def _condense(u: Array, y: Array, sigma: Array, rows: Rows, weights: Array, curves: Curves) -> None:
    for job in range(len(rows)):
        curve, own_weights = rows[job], weights[min(job, len(weights) - 1)]
        table, stats = curves.table[curve], curves.stats[curve]
        own_u, own_sigma = u[min(curve, len(u) - 1)], sigma[min(curve, len(sigma) - 1)]
        samples, places, total = 0, 0, 0.0
        least, most, gap, last, reference = np.inf, -np.inf, np.inf, np.nan, np.nan
        finest, coarsest = np.inf, 0.0
        for i in range(y.shape[1]):
            at, value, error = own_u[i], y[curve, i], own_sigma[i]
            if np.isnan(at) or np.isnan(value) or np.isnan(error):
                continue
            finest, coarsest = min(finest, error), max(coarsest, error)
            has_weight = 0.0 < error <= LARGEST_VALUE and coarsest <= SIGMA_RATIO * finest
            if not (at < np.inf and abs(value) < np.inf and has_weight):
                samples, places = -1, 0
                break
            reference = reference if samples else error
            weight = 1.0 if error == reference else (reference / error) * (reference / error)
            samples, total = samples + 1, total + weight
            least, most = min(least, value), max(most, value)
            weight *= own_weights[i] * own_weights[i]
            if at == last and table[ROOT_WEIGHT, places - 1] == 0.0:
                table[Y, places - 1], table[ROOT_WEIGHT, places - 1] = value, weight
            elif at == last:
                before, change = table[ROOT_WEIGHT, places - 1], value - table[Y, places - 1]
                table[ROOT_WEIGHT, places - 1] = before + weight
                table[Y, places - 1] += change * (weight / (before + weight))
                table[SCATTER, places - 1] += (
                    change * change * (before * weight / (before + weight))
                )
                table[COUNT, places - 1] += weight > 0.0
            else:
                table[U, places], table[Y, places], table[ROOT_WEIGHT, places] = at, value, weight
                table[COUNT, places], table[SCATTER, places] = 1.0, 0.0
                gap = at - last if at - last < gap else gap
                places, last = places + 1, at

        first = 1 if places and table[U, 0] == -np.inf else 0
        low, high = (table[U, first], last) if places > first else (0.0, 0.0)
        if first:
            table[U, 0] = low - ZERO_DOSE * (high - low if high > low else 1.0)
        stats["scale"], stats["rounding"] = scale_and_rounding(least, most)
        factor = math.sqrt(samples / total) / stats["scale"]  # Sigma's weights get a mean of 1.
        kept, stats["zero_doses"] = 0, first if table[ROOT_WEIGHT, 0] else 0
        pure_error = 0.0
        for i in range(places):
            weight, scatter = table[ROOT_WEIGHT, i], table[SCATTER, i] * factor * factor
            if kept < i:
                table[U, kept], table[Y, kept] = table[U, i], table[Y, i]
                table[COUNT, kept] = table[COUNT, i]
            table[ROOT_WEIGHT, kept] = factor if weight == 1.0 else math.sqrt(weight) * factor
            table[SCATTER, kept] = scatter
            kept, pure_error = kept + (weight != 0.0), pure_error + scatter
        for i in range(kept, table.shape[1]):
            table[U, i] = table[U, max(kept - 1, 0)]
            table[Y, i] = table[ROOT_WEIGHT, i] = table[COUNT, i] = table[SCATTER, i] = 0.0
        stats["samples"], stats["places"] = samples, kept
        stats["low"], stats["high"], stats["gap"] = low, high, gap
        stats["least"], stats["most"] = least, most
        stats["pure_error"] = pure_error


@kernel
def bin_moments(u: Array, r: Array, root_weight: Array, edges: Array, moments: Array) -> None:
    """Add Σw, Σw·d, Σw·d², Σw·d³, Σw·r, Σw·d·r, Σw·r² and the count to each bin's row.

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
        moments[k, 7] += w > 0.0
