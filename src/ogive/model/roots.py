"""Every x at which a network has a given value."""

from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.optimize import brentq

from ogive.model.arrays import Array, finite_floats
from ogive.model.calculus import blocks, derivative_in_u, sigmoid_derivative
from ogive.model.network import Network
from ogive.model.panels import SATURATED, ends_in_u, panel_edges

_EPSILON, _LARGEST = float(np.finfo(float).eps), float(np.finfo(float).max)
_NODES = chebyshev.chebpts2(30)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T
# How far each term of a series can sag between two nodes, as a function of arccos(t).
_SAG = (np.arange(len(_NODES)) * np.pi / (len(_NODES) - 1)) ** 2 / 8


def solve(network: Network, y: float, domain: tuple[Any, Any] | None = None) -> NDArray[Any]:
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
    roots = _roots(network, y, np.union1d(edges, _turning_points(network, edges)))
    if network.axis.scale == "log" and domain is not None and domain[0] == 0 and network(0) == y:
        roots.insert(0, -np.inf)
    x = network.axis.to_x(roots)
    return x if domain is None or x.dtype.kind == "M" else np.clip(x, *domain)


@np.errstate(all="ignore")
def _reach(network: Network, y: float) -> float:
    """A |u| beyond which no unit changes, and the slope term has passed y."""
    weight, bias, height, offset, slope = network.centred
    reach = ((abs(bias) + SATURATED) / abs(weight))[weight != 0].max(initial=1.0)
    if slope:
        reach = max(reach, 2 * (abs(y) + abs(offset) + abs(height).sum()) / abs(slope))
    return min(float(reach), _LARGEST / 4)


def _turning_points(network: Network, edges: Array) -> Array:
    """The zeros of the derivative's Chebyshev series on each panel. Spare ones do no harm."""
    centres, halves = edges[:-1] / 2 + edges[1:] / 2, edges[1:] / 2 - edges[:-1] / 2
    slopes = derivative_in_u(network, 1)(centres[:, None] + halves[:, None] * _NODES)
    series = slopes @ _TO_SERIES
    sizes, sag = abs(series).sum(axis=1), abs(series) @ _SAG
    may_vanish = (slopes.min(axis=1) <= sag) & (slopes.max(axis=1) >= -sag) & (sizes > 1e-300)
    points = [np.empty(0)]
    for panel in np.flatnonzero(may_vanish):
        zeros = chebyshev.chebroots(chebyshev.chebtrim(series[panel] / sizes[panel], 4 * _EPSILON))
        inside = zeros.real[(abs(zeros.real) < 1) & (abs(zeros.imag) < 1e-2)]
        points.append(centres[panel] + halves[panel] * inside)
    return np.concatenate(points)


def _roots(network: Network, y: float, knots: Array) -> list[float]:
    """The roots in u, given knots between which the network is monotone."""
    parts = [_miss(network, y, knots[block]) for block in blocks(len(knots), network.units)]
    miss, rounding = np.concatenate(parts, axis=1)
    clear = np.flatnonzero(abs(miss) > rounding)
    if not clear.size:
        raise ValueError(f"the network equals {y} everywhere in the domain")
    sign, narrowest = np.sign(miss), float(network.width.min(initial=np.inf))

    def crossing(left: int, right: int) -> float:
        a, b = sorted([knots[left], knots[right]])
        step = _EPSILON**2 * min(narrowest, b - a) + 1e-300
        return float(brentq(miss_at, a, b, xtol=step, rtol=4 * _EPSILON, maxiter=5000))

    def miss_at(u: float) -> float:
        known = np.searchsorted(knots, u)  # Computed again, a rounding error could change sign.
        return float(miss[known] if knots[known] == u else _miss(network, y, np.array([u]))[0, 0])

    roots = []
    lefts, rights = clear[:-1], clear[1:]
    eventful = (sign[lefts] != sign[rights]) | (rights - lefts > 1)
    for left, right in zip(lefts[eventful], rights[eventful], strict=True):
        if sign[left] != sign[right]:
            roots.append(crossing(left, right))
        else:
            roots.append(knots[left + 1 + np.argmax(sign[left] * -miss[left + 1 : right])])
    for end, inner, outward in (0, clear[0], -1), (len(knots) - 1, clear[-1], 1):
        if end != inner:
            run = np.arange(inner + outward, end + outward, outward)
            beyond = run[sign[run] == -sign[inner]]
            if abs(knots[end] - knots[run[0]]) < narrowest:
                roots.append(knots[end])
            elif beyond.size:
                roots.append(crossing(inner, beyond[0]))
    return sorted(roots)


@np.errstate(over="ignore")
def _miss(network: Network, y: float, u: Array) -> Array:
    """A row of network − y, with all its digits in the tails, and a row of its rounding error."""
    weight, bias, height, offset, slope = network.centred
    z = u[:, None] * weight + bias
    up, tail = z > 0, sigmoid_derivative(-abs(z), 0)
    miss = (offset + up @ height - y) + np.where(up, -tail, tail) @ height + slope * u
    # A unit's value carries its own rounding and, through its slope, that of z.
    moved = tail * np.minimum(abs(z) + abs(bias), _LARGEST)
    size = abs(offset) + abs(y) + (np.where(up, 1, tail) + moved) @ abs(height) + abs(slope * u)
    return np.array([miss, _EPSILON * np.minimum(size, _LARGEST)])
