"""Every x at which a network has a given value."""

from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq, elementwise

from ogive.compiled.arrays import padded
from ogive.model.arrays import Array, as_floats, finite_floats
from ogive.model.calculus import SATURATED, derivative_in_u, ends_in_u, panel_edges
from ogive.model.kernels.calculus import measure_miss
from ogive.model.sigmoid_sum import SigmoidSum

_EPSILON, _LARGEST = float(np.finfo(float).eps), float(np.finfo(float).max)
_BLUR = 4  # Two ways to evaluate a network differ by at most so many roundings.
_NODES = chebyshev.chebpts2(30)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T
# How far each term of a series can sag between two nodes, as a function of arccos(t).
_SAG = (np.arange(len(_NODES)) * np.pi / (len(_NODES) - 1)) ** 2 / 8


def solve(network: SigmoidSum, y: ArrayLike, domain: tuple[Any, Any] | None = None) -> NDArray[Any]:
    """The roots of network(x) = y, in rising order; or, for an array, the one root of each value.

    The search covers `domain`, or else the fitted domain, or else the whole axis. The network is
    monotone between its turning points, so these bracket every crossing. A turning point or an
    end that meets y to rounding is one root; a level that a tail only approaches is none.
    """
    network.require_one_input("solve")
    levels = as_floats(y, "y")
    domain = network.domain if domain is None else domain
    low, high = (-np.inf, np.inf) if domain is None else ends_in_u(network, domain, "domain")
    if not low < high:
        raise ValueError(f"domain must be (low, high) with low < high, not {domain!r:.80}")
    reach = _reach(network, abs(levels).max(initial=0, where=np.isfinite(levels)))
    start = low if low > -np.inf else min(high, 0) - reach
    stop = high if high < np.inf else max(low, 0) + reach
    edges = panel_edges(network.centred.weight, network.centred.bias, start, stop)
    has_zero_dose = network.axis.scale == "log" and domain is not None and domain[0] == 0
    if levels.ndim:
        roots = _inverse(network, levels, _knots(network, edges), (low, high))
        roots[has_zero_dose & (levels == network.at_u(np.array(low)))] = low
    else:
        miss = _Miss(network, level := float(finite_floats(levels, "y")))
        found = _roots(miss, _knots(network, edges, miss), network.width.min(initial=np.inf))
        roots = np.array([low] * bool(has_zero_dose and network(0) == level) + found)
    x = network.axis.to_x(roots)
    return x if domain is None or x.dtype.kind == "M" else np.clip(x, *domain)


def _inverse(network: SigmoidSum, y: Array, knots: Array, ends: tuple[float, float]) -> Array:
    """The root in u of each y, or NaN. The network is monotone between the knots."""
    values, size = _Miss(network, 0.0)(knots)
    sign = 1.0 if values[-1] >= values[0] else -1.0
    values, rising, blur = sign * values, sign * y, _BLUR * _EPSILON * size
    # A value that the network has passed, and then falls below again, has several roots.
    passed = np.searchsorted(np.maximum.accumulate(values - blur), rising)
    lowest_after = np.minimum.accumulate(np.append(values + blur, np.inf)[::-1])[::-1]
    is_repeated = lowest_after[passed] < rising
    if is_repeated.any() or np.ptp(values) <= blur.max():
        which = f" around y = {y[is_repeated][0]:g}" if is_repeated.any() else ""
        raise ValueError(
            f"the network does not only rise or only fall{which}, so y cannot be an array: "
            "solve for one number at a time, give a shorter domain, or fit with monotone"
        )
    after = np.searchsorted(np.maximum.accumulate(values), rising).clip(1, len(knots) - 1)
    bracket, step = (knots[after - 1], knots[after]), _EPSILON**2 * np.diff(knots).min()
    with np.errstate(invalid="ignore"):
        found = elementwise.find_root(
            lambda u, y: network.at_u(u) - y, bracket, args=(y,), tolerances={"xatol": step}
        )
    roots = np.where(found.success, found.x, np.nan)
    for knot in after - 1, after:  # Rounding may leave such a value just outside its bracket.
        is_met = np.isnan(roots) & (abs(values[knot] - rising) <= blur[knot])
        roots[is_met] = knots[knot][is_met]
    for knot, end in zip((0, -1), ends, strict=True):
        roots[np.isinf(end) & (abs(values[knot] - rising) <= blur[knot])] = np.nan
    return roots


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
def _knots(network: SigmoidSum, edges: Array, miss: _Miss | None = None) -> Array:
    """Points with at most one root between neighbours: nodes, and the turning points (near y)."""
    centres, halves = edges[:-1] / 2 + edges[1:] / 2, edges[1:] / 2 - edges[:-1] / 2
    nodes = centres[:, None] + halves[:, None] * _NODES
    nodes[:, 0], nodes[:, -1] = edges[:-1], edges[1:]
    slopes = derivative_in_u(network, 1)(nodes)
    series = slopes @ _TO_SERIES
    sizes, sag = abs(series).sum(axis=1), (abs(series) @ _SAG)[:, None]
    # Between two nodes, a root can hide only if the slope may vanish and y is within reach.
    least, most = (end(slopes[:, :-1], slopes[:, 1:]) for end in (np.minimum, np.maximum))
    may_hide = (least <= sag) & (most >= -sag)
    if miss is not None:
        values, size = miss(nodes[:, 1:].ravel()).reshape(2, *least.shape)
        travel = (np.maximum(most, -least) + sag) * np.diff(nodes)
        may_hide &= abs(values) <= travel + _EPSILON * size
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
