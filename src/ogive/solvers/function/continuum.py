"""A function as a curve for the search: its stand-in, sampled wherever a network needs it."""

from dataclasses import replace

import numpy as np

from ogive.model.arrays import Array
from ogive.solvers.constraints import Constraints
from ogive.solvers.function.curve import Curve, Points, peaks_of
from ogive.solvers.function.proxy import Proxy

_REACH = 6  # In depths of its poles. Further from its midpoint a unit makes no ripples.
_AROUND = np.sinh(np.linspace(-1, 1, 13) * np.arcsinh(_REACH))
_DENSITY, _SEARCH_DENSITY = 5, 40  # Points for each unit: to fit it, and to find the error's peaks.
_ENDS = np.cos(np.linspace(0, np.pi, 65))
_ACROSS = np.linspace(0, 1, 8, endpoint=False)
_CLOSER = np.linspace(0, 1, 12)


class Continuum(Curve):
    def __init__(self, proxy: Proxy, constraints: Constraints) -> None:
        target = proxy.target
        x, y = target.finite()
        telling = np.array([0, y.argmin(), y.argmax(), -1])
        samples = replace(target.samples(2), u=target.axis.to_u(x[telling]), y=y[telling])
        super().__init__(samples, constraints, proxy.demand)
        self.proxy, self.waves = proxy, proxy.detail.sum() / 2
        self.edges = np.clip((proxy.edges - self.frame.centre) / self.frame.reach, -1, 1)
        self.detail = np.append(0, np.cumsum(proxy.detail + 0.1))
        self.landmarks = (proxy.edges[:-1, None] + np.diff(proxy.edges)[:, None] * _ACROSS).ravel()

    def points(self, near: Array, units: int) -> Points:
        return self._at(self._grid(near, _DENSITY * (units + 5 + min(len(self.edges), 64) // 4)))

    def points_with_peaks(self, near: Array, units: int) -> Points:
        return self._at(np.union1d(self.points(near, units).u, self.ripples(near)))

    def largest_error(self, point: Array) -> float:
        return float(self.errors(self.frame.network(point), self._at(self.ripples(point))).max())

    def ripples(self, point: Array) -> Array:
        """The u at which the error has its higher peaks."""
        network = self.frame.network(point)

        def sizes(u: Array) -> Array:
            """In float32, rounding may move a peak."""
            return (self.errors if self.is_single else self.misses)(network, self._at(u))

        u = np.union1d(self._grid(point, _SEARCH_DENSITY * (network.units + 4)), self.landmarks)
        size = sizes(u)
        peaks = peaks_of(size)
        peaks = peaks[size[peaks] >= size.max() / 2]
        # A closer look between each peak's neighbours.
        left, right = u.take(peaks - 1, mode="clip"), u.take(peaks + 1, mode="clip")
        u = np.column_stack([u[peaks], left[:, None] + (right - left)[:, None] * _CLOSER])
        highest = sizes(u.ravel()).reshape(u.shape).argmax(axis=1)
        return np.asarray(u[np.arange(len(u)), highest])

    def _at(self, u: Array) -> Points:
        return self.weighed(u, self.proxy.at_u(u))

    def weighed(self, u: Array, y: Array) -> Points:
        return Points(u, y, self.demand.weight(y) / self.frame.scale, np.zeros(len(u)))

    def _grid(self, near: Array, count: int) -> Array:
        """Values of u, spread as the error's ripples are: dense at the ends and at narrow units."""
        weight, midpoint = self.frame.shapes(near)
        depth = np.pi / abs(weight)  # How far a unit's poles lie from the real line.
        around = (midpoint[:, None] + depth[:, None] * _AROUND).ravel()
        t = np.sort(np.concatenate([_ENDS, self.edges, around[abs(around) < 1]]))
        units = np.arcsinh(((t[:, None] - midpoint) / depth).clip(-_REACH, _REACH)).sum(axis=1)
        share = np.arcsin(t) / np.pi + np.interp(t, self.edges, self.detail / self.detail[-1]) / 2
        if len(weight):
            share += (units - units[0]) / (units[-1] - units[0] + len(weight) / 4)
        t = np.interp(np.arange(count) / (count - 1), (share - share[0]) / np.ptp(share), t)
        return np.unique((self.frame.centre + self.frame.reach * t).clip(*self.frame.samples.span))
