"""The data of a fit, and a small stand-in for them when they are many."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.compiled.jit import in_python
from ogive.lazy import lazy
from ogive.model.arrays import Array, Flags, Rows
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.solvers.curves import (
    MOMENTS,
    ROWS,
    SCATTER,
    STATS,
    ZERO_DOSE,
    Curves,
    Readings,
    bin_moments,
)
from ogive.solvers.noise import Noise, Residuals, resolution
from ogive.solvers.rules import scale_and_rounding
from ogive.threads import core_count, in_threads

MOST_POINTS = 1024
"""More samples than this are gathered in bins."""

_LEAST_BINS, _BINS_PER_UNIT = 256, 6  # So many keep each bin's residual close to a line.
_AROUND = 2 * np.sinh(np.linspace(-3, 3, 25))  # Further edges at a sharp unit, in its widths.
_SPREAD_SAMPLES = 50_000  # Enough to show where the samples lie.
_BLOCK = 1 << 17  # Samples that a thread takes at a time.


@dataclass(frozen=True, eq=False)
class Samples:
    """The usable rows of the user's data, in the user's order."""

    axis: Axis
    u: Array
    y: Array
    noise: Noise
    domain: tuple[Any, Any]
    span: tuple[Any, Any]
    """The least and greatest u. Doses of zero on a logarithmic axis lie far below it."""
    kept: NDArray[np.bool_] | None = None
    """Which of the rows given these are, if some had gaps."""

    @classmethod
    def of(cls, axis: Axis, x: NDArray[Any], y: Array, noise: Noise, is_gap: Flags) -> "Samples":
        """Copies of the rows without gaps."""
        kept = ~is_gap if np.count_nonzero(is_gap) else None

        def rows(array: Any) -> Any:
            return np.array(array, order="C") if kept is None else np.ascontiguousarray(array[kept])

        x = rows(x)
        ends = ends_of(x)
        u, span = axis.to_u(x), axis.to_u(ends)
        if axis.scale == "log" and ends[0] == 0:
            span[0] = u[x > 0].min()
            u[x == 0] = span[0] - ZERO_DOSE * (span[1] - span[0] or 1.0)
        return cls(axis, u, rows(y), noise.mapped(rows), _pair(ends), _pair(span), kept)

    def part(self, rows: Rows, x: NDArray[Any], kept: Flags | None) -> "Samples":
        """Some of the samples, which lie at x. If they lie at one x, they keep the span of all."""
        u, noise = self.u[rows], self.noise.mapped(lambda each: each[rows])
        inside = u[u >= self.span[0]]
        if not len(inside) or not np.ptp(inside):
            return replace(self, u=u, y=self.y[rows], noise=noise, kept=kept)
        span = np.array([inside.min(), inside.max()])
        ends = ends_of(x)
        return Samples(self.axis, u, self.y[rows], noise, _pair(ends), _pair(span), kept)

    def with_knees(self, knee: tuple[float, ...]) -> "Samples":
        """The same samples of several inputs, on an axis with these logarithms."""
        axis = self.axis.with_knees(knee)
        return replace(self, axis=axis, u=axis.to_u(self.x), span=_pair(axis.to_u(self.domain)))

    def __len__(self) -> int:
        return len(self.y)

    @property
    def x(self) -> NDArray[Any]:
        return self.axis.to_x(self.u)

    @property
    def least_dose(self) -> float | None:
        """The least u above a dose of zero, if there is such a dose."""
        return self.span[0] if self.axis.scale == "log" and self.domain[0] == 0 else None

    @lazy
    def y_span(self) -> tuple[float, float]:
        return self.y.item(self.y.argmin()), self.y.item(self.y.argmax())

    @lazy
    def scale(self) -> tuple[float, float]:
        """The range of y, or else its size; and the size of rounding errors in that scale."""
        return in_python(scale_and_rounding)(*self.y_span)

    @lazy
    def root_weight(self) -> Array | None:
        return self.noise.root_weight(self.y)

    @lazy
    def resolution(self) -> Array:
        return resolution(self.y, self.scale[0])

    def residuals(self, network: SigmoidSum, parameters: float) -> Residuals:
        return Residuals(self.y, network.at_u(self.u), parameters, self.resolution)

    @lazy
    def order(self) -> Rows:
        """One that does not depend on the user's."""
        sigma = self.noise.sigma
        return np.lexsort((self.y if sigma is None else sigma, self.y, self.u))

    @lazy
    def readings(self) -> Readings:
        """A block of this one curve."""
        u = self.u if self.least_dose is None else np.where(self.u < self.span[0], -np.inf, self.u)
        # Sorting would take a twentieth of a small fit's time, and most samples come sorted.
        order = self.order[None] if np.count_nonzero(u[1:] <= u[:-1]) else None
        return Readings(u[order], self.y[order], self.noise.mapped(lambda each: each[order]))

    def is_binned(self, units: int) -> bool:
        return len(self) > max(MOST_POINTS, 4 * _BINS_PER_UNIT * units)

    def curves(self, near: SigmoidSum | None, weights: Array | None, units: int = 0) -> Curves:
        """The samples as a problem of bounded size, true for networks that resemble `near`.

        `weights` are root weights beyond those of sigma.
        """
        if not self.is_binned(units := max(units, near.units if near else 0)):
            return Curves.of(self.readings, None if weights is None else weights[self.order[None]])
        if self.root_weight is not None:
            weights = self.root_weight * (1.0 if weights is None else weights)
        bins = max(_LEAST_BINS, _BINS_PER_UNIT * units)
        return self._binned(near, weights, self._edges(near, bins))

    def _edges(self, near: SigmoidSum | None, bins: int) -> Array:
        """Bins that are narrow in u, hold few samples, and resolve every unit of `near`."""
        low, high = self.span
        # An odd stride does not fall into step with data that alternate.
        spread = np.sort(self.u[:: len(self) // _SPREAD_SAMPLES | 1])
        ranks = np.linspace(0, len(spread) - 1, 4 * bins).astype(np.intp)
        fine = np.union1d(spread[ranks], np.linspace(low, high, 4 * bins))
        fine = fine[fine >= low]
        share = np.searchsorted(spread, fine) / len(spread) + (fine - low) / (high - low or 1.0)
        edges = np.interp(np.linspace(share[0], share[-1], bins + 1), share, fine)
        if near is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                midpoint, width = -near.centred.bias / near.weight, near.width
            sharp = width < 2 * np.diff(edges)[np.searchsorted(edges[1:-1], midpoint)]
            around = _AROUND * width[sharp, None] + midpoint[sharp, None]
            edges = np.append(edges, np.clip(around, low, high))
        top = np.nextafter(high + 1e-9 * (high - low or 1.0), np.inf)
        return np.unique(np.append(edges[edges < high], [self._least_u, low, top]))

    @lazy
    def _least_u(self) -> float:
        return float(self.u.min() if self.axis.scale == "log" else self.span[0])

    def _binned(self, near: SigmoidSum | None, root_weight: Array | None, edges: Array) -> Curves:
        """Replace each bin's samples by the two nodes of their own Gauss rule.

        That keeps the sum of squares exactly for curves that differ from `near` by a line in each
        bin. Binning again around the new fit therefore converges to the fit of all samples.
        """

        def moments_of(start: int) -> Array:
            block = slice(start, start + _BLOCK)
            u = self.u[block]
            residual = self.y[block] - (near.at_u(u) if near else self.y[0])
            weights = np.empty(0) if root_weight is None else root_weight[block]
            moments = np.zeros((len(edges) - 1, MOMENTS))
            bin_moments(u, residual, weights, edges, moments)
            return moments

        parts: list[Array] = []
        in_threads(moments_of, range(0, len(self), _BLOCK), core_count(), parts.append)
        moments = np.sum(parts, axis=0)
        filled = moments[:, 0] > 0
        place, weight, residual = _gauss_nodes(moments := moments[filled])
        u = edges[:-1][filled, None] + place * np.diff(edges)[filled, None]
        scatter = np.maximum(moments[:, 6] - np.vecdot(weight, residual**2), 0.0)
        share, is_node = weight / moments[:, :1], weight > 0
        u, weight, residual = u[is_node], weight[is_node], residual[is_node]
        count, scatter = ((share * each[:, None])[is_node] for each in (moments[:, 7], scatter))
        y = residual + (near.at_u(u) if near else self.y[0])
        return self.stand_in(u, y, weight, count, scatter, len(self))

    def stand_in(
        self, u: Array, y: Array, weight: Any = 1, count: Any = 1, scatter: Any = 0, total: int = 0
    ) -> Curves:
        """Sorted places in the scale of the samples, each for `count` of a `total` of them."""
        counts = total or len(u), len(u), self._least_u < self.span[0]
        (scale, rounding), table = self.scale, np.empty((1, ROWS, len(u)))
        table[0] = np.broadcast_arrays(
            u, y, np.sqrt(weight) / scale, count, scatter / scale / scale
        )
        sizes = *self.y_span, scale, rounding, table[0, SCATTER].sum()
        return Curves(table, np.array([(*counts, *self.span, np.nan, *sizes, 0, np.inf)], STATS))


def ends_of(x: NDArray[Any]) -> NDArray[Any]:
    """The least and greatest of each input. On a short curve, finding their places is quicker."""
    return (
        x.take((x.argmin(), x.argmax()))
        if x.ndim == 1
        else np.array([x.min(axis=0), x.max(axis=0)])
    )


def gaps_of(x: NDArray[Any], y: Array, noise: Noise) -> Flags:
    """The rows in which something is missing."""
    is_gap = np.isnan(y) | (np.isnan(x) if x.ndim == 1 else np.isnan(x).any(axis=1))
    return np.asarray(is_gap if noise.sigma is None else is_gap | np.isnan(noise.sigma))


def _pair(ends: NDArray[Any]) -> tuple[Any, Any]:
    low, high = ends.tolist() if ends.ndim == 1 and ends.dtype.kind == "f" else ends
    return low, high


def _gauss_nodes(moments: Array) -> tuple[Array, Array, Array]:
    """For each bin: two places, their weights, and the bin's regression line there."""
    total = moments[:, :1]
    mean, square, cube, level, product = (moments[:, 1:6] / total).T[..., None]
    is_spread = square - mean**2 > 1e-9
    variance = np.where(is_spread, square - mean**2, 1.0)
    half_skew = (cube - 3 * mean * square + 2 * mean**3) / (2 * variance)
    reach = np.sqrt(half_skew**2 + variance)
    from_mean = np.where(is_spread, half_skew + reach * [-1, 1], 0.0)
    share = np.where(is_spread, abs(from_mean[:, ::-1]) / (2 * reach), [1, 0])
    return mean + from_mean, total * share, level + from_mean * (product - mean * level) / variance
