"""A network's integrals: in closed form, or by Gauss's rule on a logarithmic axis."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike

from ogive.compiled.arrays import padded
from ogive.model.arrays import Array, as_floats
from ogive.model.calculus import blocks, ends_in_u, panel_edges, sigmoid_derivative
from ogive.model.kernels.calculus import sum_softplus
from ogive.model.sigmoid_sum import SigmoidSum

_NODES, _WEIGHTS = leggauss(20)
_DOUBLINGS = 2.0 ** np.arange(-1074, 1024)


def antiderivative(network: SigmoidSum) -> Callable[[ArrayLike], Array]:
    """The integral from the axis's origin to x; on a logarithmic axis, from 0 to x."""
    network.require_one_input("antiderivative")
    if network.axis.scale == "log":
        return functools.partial(_antiderivative_on_log_axis, network)
    weight, bias, height, *_ = network.centred
    with np.errstate(all="ignore"):
        units = np.column_stack([height / weight, weight, bias])
    return functools.partial(_antiderivative, network, units, float(abs(weight).min(initial=1)))


def _antiderivative_on_log_axis(network: SigmoidSum, x: ArrayLike) -> Array:
    x = as_floats(x, "x")
    areas, valid = np.full(x.shape, np.nan), np.isfinite(x) & (x >= 0)
    areas[valid] = _numerical_integrals(network, 0.0, x[valid])
    return areas[()]


def _antiderivative(network: SigmoidSum, units: Array, least_weight: float, x: ArrayLike) -> Array:
    u = network.axis.to_u(x)
    *_, offset, slope = network.centred
    points = np.zeros(padded(u.size + 1))  # The last one stays at the origin.
    points[: u.size] = u.ravel()
    values, reach = np.empty(len(points)), abs(points).max()
    # Σ height/weight·log(1 + eᶻ) is quick, but cancels where a unit hardly changes over the points.
    if reach < 1e100 and least_weight * reach > 0.01:
        sum_softplus(units, points, values)
        values += (offset + slope / 2 * points if slope else offset) * points - values[-1]
    else:
        for block in blocks(len(points), network.units):
            values[block] = _closed_integrals(network, 0.0, points[block])
    return values[: u.size].reshape(u.shape)[()]


def integrate(network: SigmoidSum, a: Any, b: Any) -> float:
    """The integral from a to b. On a date axis, time counts in days."""
    network.require_one_input("integrate")
    ends = ends_in_u(network, (a, b), "a and b")
    if network.axis.scale == "log":
        low, high = sorted(as_floats((a, b), "a and b").tolist())
        if high == np.inf:
            raise ValueError("on a logarithmic axis, a and b must be finite")
        return float(_numerical_integrals(network, low, np.array([high]))[0]) * (-1 if b < a else 1)
    # Measured outward from the point nearest the origin, far ends lose no digits.
    start = float(np.clip(0.0, min(ends), max(ends)))
    to_a, to_b = _closed_integrals(network, start, np.array(ends)).tolist()
    return float(to_b - to_a)


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _closed_integrals(network: SigmoidSum, start: float, ends: Array) -> Array:
    """The integrals from one u to each of several."""
    weight, bias, height, offset, slope = network.centred
    flat = weight == 0
    offset += float(height[flat] @ sigmoid_derivative(bias[flat], 0))
    weight, bias, height = weight[~flat, None], bias[~flat, None], height[~flat]
    length = ends - start
    first, last = weight * start + bias, weight * ends + bias
    # Where a unit is mostly up, integrate 1 − σ(−z), so that the upper tail keeps its digits.
    up = first + last > 0
    sign = np.where(up, -1.0, 1.0)
    low, high = np.minimum(sign * first, sign * last), np.maximum(sign * first, sign * last)
    span = abs(weight * length)
    area = (_softplus(high) - _softplus(low)) / abs(weight)
    # Over a short span that difference cancels; this form of it does not.
    short = span < 1
    rise = np.maximum(span[short], 1e-30)
    mean = np.log1p(sigmoid_derivative(low[short], 0) * np.expm1(rise)) / rise
    area[short] = mean * np.broadcast_to(abs(length), area.shape)[short]
    level = offset + height @ up + (slope * (start + ends) / 2 if slope else 0.0)
    tails = np.sign(length) * (height @ (sign * area))
    return np.asarray(np.where(level == 0, 0.0, level * length) + tails)


def _softplus(z: Array) -> Array:
    """log(1 + eᶻ), the integral of σ."""
    return np.asarray(np.maximum(z, 0) + np.log1p(np.exp(-abs(z))))


def _numerical_integrals(network: SigmoidSum, start: float, ends: Array) -> Array:
    """The integrals from one x to each of several greater ones, on a logarithmic axis."""
    weight, bias, *_ = network.centred
    reach = network.axis.to_u([max(start, _DOUBLINGS[0]), ends.max(initial=_DOUBLINGS[0])])
    # Panels end at each power of two as well, because log(x) is singular at 0.
    inner = np.append(network.axis.to_x(panel_edges(weight, bias, *reach)), _DOUBLINGS)
    inner = inner[(start < inner) & (inner < ends.max(initial=0))]
    edges = np.unique(np.concatenate([[start], inner, ends]))
    lefts, halves = edges[:-1, None], np.diff(edges)[:, None] / 2
    areas = np.zeros(len(edges))
    for block in blocks(len(halves), len(_NODES)):
        x = np.maximum(lefts[block] + halves[block] * (1 + _NODES), _DOUBLINGS[0])
        areas[1:][block] = network(x) * halves[block] @ _WEIGHTS
    return areas.cumsum()[np.searchsorted(edges, ends)]
