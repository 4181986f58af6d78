"""The data of a fit, and a small stand-in for them when they are many."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.kernels.condense import MOMENTS, bin_moments
from ogive.model.arrays import Array
from ogive.model.axis import Axis
from ogive.model.network import Network
from ogive.threads import core_count, in_threads

_MOST_POINTS = 1024
_LEAST_BINS = 256
_BINS_PER_UNIT = 6
_BLOCK = 1 << 17


class Points(NamedTuple):
    """A sorted, weighted least-squares problem: Σ(root_weight·(f(u) − y))² + hidden."""

    u: Array
    y: Array
    root_weight: Array
    samples: int  # How many samples the points stand for.
    hidden: float = 0.0  # Their scatter at one u, or in one bin, which no smooth curve can change.
    is_binned: bool = False


@dataclass(frozen=True, eq=False)
class Samples:
    """The usable rows of the user's data, in the user's order."""

    axis: Axis
    u: Array
    y: Array
    sigma: Array | None
    domain: tuple[Any, Any]
    span: tuple[Any, Any]
    """The least and greatest u. Doses of zero on a logarithmic axis lie far below it."""
    kept: NDArray[np.bool_] | None = None
    """Which of the rows given these are, if some had gaps."""
    outliers: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """The indices of the samples that a robust fit has set aside."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def x(self) -> NDArray[Any]:
        return self.axis.to_x(self.u)

    @cached_property
    def typical_sigma(self) -> float:
        """The sigma of a sample of weight 1. Weights have a mean of 1."""
        if self.sigma is None:
            return 1.0
        least = self.sigma.min()
        return float(least / np.sqrt(np.mean(np.square(least / self.sigma))))

    @cached_property
    def root_weight(self) -> Array | None:
        return None if self.sigma is None else self.typical_sigma / self.sigma

    def weighted_residuals(self, network: Network) -> Array:
        residual = self.y - network.at_u(self.u)
        return residual if self.root_weight is None else residual * self.root_weight

    def root_weight_under(self, trust: Array | None) -> Array | None:
        """The root weights, times those of a robust fit if there are any."""
        if trust is None or self.root_weight is None:
            return self.root_weight if trust is None else trust
        return trust * self.root_weight

    def points(self, near: Network | None, root_weight: Array | None, units: int = 0) -> Points:
        """The samples as a problem of bounded size, true for networks that resemble `near`."""
        units = max(units, near.units if near else 0)
        bins = max(_LEAST_BINS, _BINS_PER_UNIT * units)
        if len(self) > max(_MOST_POINTS, 4 * bins):
            return self._condensed(near, root_weight, self._edges(near, bins))
        return self._merged(np.ones(len(self)) if root_weight is None else root_weight)

    def _merged(self, root_weight: Array) -> Points:
        """The samples in an order that does not depend on the user's, with repeats averaged."""
        order = np.lexsort((root_weight, self.y, self.u))
        order = order[root_weight[order] > 1e-100]
        u, y, root_weight = self.u[order], self.y[order], root_weight[order]
        is_first = np.append(True, u[1:] > u[:-1])
        if is_first.all():
            return Points(u, y, root_weight, len(self))
        group, weight = np.cumsum(is_first) - 1, root_weight**2
        total = np.bincount(group, weight)
        mean = y[is_first] + np.bincount(group, weight * (y - y[is_first][group])) / total
        return Points(u[is_first], mean, np.sqrt(total), len(self), weight @ (y - mean[group]) ** 2)

    def _edges(self, near: Network | None, bins: int) -> Array:
        """Bins that are narrow in u, hold few samples, and resolve every unit of `near`."""
        low, high = self.span
        # An odd stride does not fall into step with data that alternate.
        spread = np.sort(self.u[:: len(self) // 50_000 | 1])
        ranks = np.linspace(0, len(spread) - 1, 4 * bins).astype(np.intp)
        fine = np.union1d(spread[ranks], np.linspace(low, high, 4 * bins))
        fine = fine[fine >= low]
        share = np.searchsorted(spread, fine) / len(spread) + (fine - low) / (high - low or 1.0)
        edges = np.interp(np.linspace(share[0], share[-1], bins + 1), share, fine)
        if near is not None:
            with np.errstate(divide="ignore", invalid="ignore"):
                midpoint, width = -near.centred.bias / near.weight, near.width
            sharp = width < 2 * np.diff(edges)[np.searchsorted(edges[1:-1], midpoint)]
            around = (
                np.sinh(np.linspace(-3, 3, 25)) * 2 * width[sharp, None] + midpoint[sharp, None]
            )
            edges = np.append(edges, np.clip(around, low, high))
        top = np.nextafter(high + 1e-9 * (high - low or 1.0), np.inf)
        return np.unique(np.append(edges[edges < high], [self._least_u, low, top]))

    @cached_property
    def _least_u(self) -> float:
        return float(self.u.min()) if self.axis.scale == "log" else float(self.span[0])

    def _condensed(self, near: Network | None, root_weight: Array | None, edges: Array) -> Points:
        """Replace each bin's samples by the two nodes of their own Gauss rule.

        That keeps the sum of squares exactly for curves that differ from `near` by a line in each
        bin. Condensing again around the new fit therefore converges to the fit of all samples.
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
        place, weight, residual = _gauss_nodes(moments[filled])
        u = (edges[:-1][filled, None] + place * np.diff(edges)[filled, None])[weight > 0]
        weight, residual = weight[weight > 0], residual[weight > 0]
        hidden = max(moments[:, -1].sum() - weight @ residual**2, 0.0)
        y = residual + (near.at_u(u) if near else self.y[0])
        return Points(u, y, np.sqrt(weight), len(self), hidden, is_binned=True)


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
