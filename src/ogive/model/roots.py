"""Every x at which a network has a given value."""

from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.optimize import brentq

from ogive.compiled.arrays import padded
from ogive.model.arrays import Array, finite_floats
from ogive.model.calculus import SATURATED, derivative_in_u, ends_in_u, panel_edges
from ogive.model.kernels.calculus import measure_miss
from ogive.model.sigmoid_sum import SigmoidSum

_EPSILON, _LARGEST = float(np.finfo(float).eps), float(np.finfo(float).max)
_NODES = chebyshev.chebpts2(30)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T
# How far each term of a series can sag between two nodes, as a function of arccos(t).
_SAG = (np.arange(len(_NODES)) * np.pi / (len(_NODES) - 1)) ** 2 / 8


def solve(network: SigmoidSum, y: float, domain: tuple[Any, Any] | None = None) -> NDArray[Any]:
    """The roots of network(x) = y, in rising order.

    The search covers `domain`, or else the fitted domain, or else the whole axis. The network is
    monotone between its turning points, so these bracket every crossing. A turning point or an
    end that meets y to rounding is one root; a level that a tail only approaches is none.
    """
    network.require_one_input("solve")
    level = finite_floats(y, "y")
    if level.ndim:
        raise ValueError(f"y must be one number, not an array of shape {level.shape}")
    y = float(level)
    domain = network.domain if domain is None else domain
    low, high = (-np.inf, np.inf) if domain is None else ends_in_u(network, domain, "domain")
    if not low < high:
        raise ValueError(f"domain must be (low, high) with low < high, not {domain!r:.80}")
    reach = _reach(network, y)
    start = low if low > -np.inf else min(high, 0) - reach
    stop = high if high < np.inf else max(low, 0) + reach
    edges = panel_edges(network.centred.weight, network.centred.bias, start, stop)
    miss = _Miss(network, y)
    roots = _roots(miss, _knots(network, miss, edges), network.width.min(initial=np.inf))
    if network.axis.scale == "log" and domain is not None and domain[0] == 0 and network(0) == y:
        roots.insert(0, -np.inf)
    x = network.axis.to_x(roots)
    return x if domain is None or x.dtype.kind == "M" else np.clip(x, *domain)


@np.errstate(all="ignore")
def _reach(network: SigmoidSum, y: float) -> float:
    """A |u| beyond which no unit changes, and the slope term has passed y."""
    weight, bias, height, offset, slope = network.centred
    reach = ((abs(bias) + SATURATED) / abs(weight))[weight != 0].max(initial=1.0)
    if slope:
        reach = max(reach, 2 * (abs(y) + abs(offset) + abs(height).sum()) / abs(slope))
    return min(float(reach), _LARGEST / 4)


class _Miss:
    """network − y as a function of u: a row of values, and a row of what rounding acts on."""

    def __init__(self, network: SigmoidSum, y: float) -> None:
        weight, bias, height, offset, slope = network.centred
        self.units = np.zeros((3, padded(network.units)))
        self.units[:, : network.units] = height, weight, bias
        self.numbers = offset, slope, y

    def __call__(self, u: Array) -> Array:
        out = np.empty((2, len(u)))
        measure_miss(self.units, *self.numbers, u, out)
        return out

    def at(self, u: float) -> float:
        return float(self(np.array([u]))[0, 0])


@np.errstate(over="ignore")
def _knots(network: SigmoidSum, miss: _Miss, edges: Array) -> Array:
    """Points with at most one root between neighbours: nodes, and the turning points near y."""
    centres, halves = edges[:-1] / 2 + edges[1:] / 2, edges[1:] / 2 - edges[:-1] / 2
    nodes = centres[:, None] + halves[:, None] * _NODES
    nodes[:, 0], nodes[:, -1] = edges[:-1], edges[1:]
    slopes = derivative_in_u(network, 1)(nodes)
    series = slopes @ _TO_SERIES
    sizes, sag = abs(series).sum(axis=1), (abs(series) @ _SAG)[:, None]
    # Between two nodes, a root can hide only if the slope may vanish and y is within reach.
    least, most = (end(slopes[:, :-1], slopes[:, 1:]) for end in (np.minimum, np.maximum))
    values, size = miss(nodes[:, 1:].ravel()).reshape(2, *least.shape)
    travel = (np.maximum(most, -least) + sag) * np.diff(nodes)
    may_hide = (least <= sag) & (most >= -sag) & (abs(values) <= travel + _EPSILON * size)
    points = [nodes.ravel()]
    for panel in np.flatnonzero(may_hide.any(axis=1) & (sizes > 1e-300)):
        zeros = chebyshev.chebroots(chebyshev.chebtrim(series[panel] / sizes[panel], 4 * _EPSILON))
        inside = zeros.real[(abs(zeros.real) < 1) & (abs(zeros.imag) < 1e-2)]
        points.append(centres[panel] + halves[panel] * inside)
    return np.unique(np.concatenate(points))


def _roots(miss: _Miss, knots: Array, narrowest: float) -> list[float]:
    """The roots in u. A run of knots that meet y to rounding holds one root at most."""
    values, size = miss(knots)
    clear, sign = np.flatnonzero(abs(values) > _EPSILON * size), np.sign(values)
    if not clear.size:
        raise ValueError("the network equals y everywhere in the domain")

    def crossing(left: int, right: int) -> float:
        a, b = sorted([knots[left], knots[right]])
        step = _EPSILON**2 * min(narrowest, b - a) + 1e-300
        return float(brentq(miss.at, a, b, xtol=step, rtol=4 * _EPSILON, maxiter=5000))

    roots = []
    lefts, rights = clear[:-1], clear[1:]
    eventful = (sign[lefts] != sign[rights]) | (rights - lefts > 1)
    for left, right in zip(lefts[eventful], rights[eventful], strict=True):
        if sign[left] != sign[right]:
            roots.append(crossing(left, right))
        else:
            roots.append(knots[left + 1 + np.argmax(sign[left] * -values[left + 1 : right])])
    for end, inner, outward in (0, clear[0], -1), (len(knots) - 1, clear[-1], 1):
        if end != inner:
            run = np.arange(inner + outward, end + outward, outward)
            beyond = run[sign[run] == -sign[inner]]
            if abs(knots[end] - knots[run[0]]) < narrowest:
                roots.append(knots[end])
            elif beyond.size:
                roots.append(crossing(inner, beyond[0]))
    return sorted(roots)
