"""Exact derivatives of σ and of a network."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ogive.model.arrays import Array, as_count, as_floats
from ogive.model.kernels.calculus import differentiate
from ogive.model.sigmoid_sum import SigmoidSum

HIGHEST_ORDER = 150  # σ's derivatives grow like a factorial, which soon overflows.

_LARGEST = np.finfo(float).max
_SIGMOID = SigmoidSum(1.0, 0.0, 1.0)
SATURATED = 745.0  # Beyond this |z|, the distance of σ(z) from its limit underflows.


def sigmoid_derivative(z: ArrayLike, order: int) -> Array:
    """σ⁽ᵒʳᵈᵉʳ⁾(z), in the shape of z, with full relative precision in both tails."""
    return _of_sigmoid(order)(z)


@functools.cache
def _of_sigmoid(order: int) -> Callable[[ArrayLike], Array]:
    return derivative(_SIGMOID, order)


@functools.cache
def sigmoid_derivative_zeros(order: int) -> Array:
    """The order − 1 values of z where σ⁽ᵒʳᵈᵉʳ⁾(z) = 0, in rising order."""
    if _checked_order(order) <= 2:
        zeros = np.zeros(order // 2)
    else:
        # These are the extremes of the order before: one between each two of its zeros and one
        # on either side, where its logarithmic derivative falls through zero.
        before = sigmoid_derivative_zeros(order - 1)
        low, high = np.append(before[0] - 2, before), np.append(before, before[-1] + 2)
        for _ in range(56):
            z = (low + high) / 2
            rising = 1 - (1 / np.expm1(before - z[:, None])).sum(1) > order / (1 + np.exp(-z))
            low, high = np.where(rising, z, low), np.where(rising, high, z)
        zeros = (z - z[::-1]) / 2
    zeros.flags.writeable = False
    return zeros


def _checked_order(order: int) -> int:
    if as_count(order, "the order of a derivative") > HIGHEST_ORDER:
        raise ValueError(f"the order of a derivative must be at most {HIGHEST_ORDER}, not {order}")
    return int(order)


def derivative(network: SigmoidSum, nu: int = 1) -> Callable[[ArrayLike], Array]:
    """The derivative of order `nu` with respect to x. On a date axis it is per day."""
    network.require_one_input("derivative")
    if _checked_order(nu) == 0:
        return network
    if network.axis.scale == "log":
        return functools.partial(_derivative_on_log_axis, network, nu)
    return functools.partial(_in_x, network, derivative_in_u(network, nu))


def _in_x(network: SigmoidSum, function: Callable[[Array], Array], x: ArrayLike) -> Array:
    return function(network.axis.to_u(x))


def derivative_in_u(network: SigmoidSum, order: int) -> Callable[[Array], Array]:
    """The derivative of order 1 or more, with respect to the axis's own variable."""
    weight, bias, height, _, slope = network.centred
    with np.errstate(over="ignore", invalid="ignore"):
        units = np.column_stack([height * weight**order, weight, bias])
    if not np.isfinite(units).all():
        raise ValueError(f"this network's derivative of order {order} is too large for float64")
    ratios = np.exp(-sigmoid_derivative_zeros(order))  # The largest first, against underflow.
    return functools.partial(_sum_units, units[weight != 0], ratios, slope if order == 1 else 0.0)


def _sum_units(units: Array, ratios: Array, constant: float, u: Array) -> Array:
    values = np.empty(u.shape)
    differentiate(units, ratios, u.ravel() if u.flags.writeable else u.flatten(), values.ravel())
    if constant:
        values += constant
    return values[()]


@np.errstate(all="ignore")
def _derivative_on_log_axis(network: SigmoidSum, order: int, x: ArrayLike) -> Array:
    """A unit is a Hill function of x, whose derivative is x⁻ⁿ·Σₐ cₐ·σ(z)ᵃ·σ(−z)ⁿ⁺¹⁻ᵃ.

    The chain rule through the derivatives in log(x) would cancel as x nears zero.
    """
    x = as_floats(x, "x")
    log_x = np.clip(np.log(x), -1e200, 1e200)
    values = 0 * log_x
    if network.slope:
        values += network.slope * np.prod(-np.arange(1.0, order)) / x**order
    for weight, bias, height in zip(network.weight, network.bias, network.height, strict=True):
        z = weight * log_x + bias
        shared = -(order + 1) * np.log1p(np.exp(-abs(z)))
        for a, coefficient in enumerate(height * _hill_coefficients(weight, order)):
            if coefficient:
                power = np.where(z < 0, a, a - order - 1)
                size = np.exp((power * weight - order) * log_x + power * bias + shared)
                values += coefficient * size
    return np.asarray(values)[()]


def _hill_coefficients(weight: float, order: int) -> Array:
    coefficients = np.array([0, weight, 0])
    for done in range(1, order):
        a = np.arange(done + 2)
        kept, raised = weight * a - done, weight * (a - done - 1) - done
        coefficients = np.append(coefficients * kept, 0) + np.append(0, coefficients * raised)
    return coefficients


def gradient(network: SigmoidSum, x: ArrayLike) -> Array:
    """The derivative with respect to each input, in the shape of x."""
    if network.inputs == 1:
        return derivative(network)(x)
    x, (weight, bias, height, _, slope) = network.points(x), network.centred
    u = network.axis.to_u(x)
    rows = u.reshape(-1, network.inputs)
    result = np.empty(rows.shape)
    for block in blocks(len(rows), network.units):
        with np.errstate(over="ignore", invalid="ignore"):
            z = np.clip(rows[block], -_LARGEST, _LARGEST) @ weight.T + bias
        result[block] = sigmoid_derivative(z, 1) @ (height[:, None] * weight) + slope
    return result.reshape(u.shape) * network.axis.slopes(x)


def blocks(points: int, units: int) -> list[slice]:
    """Slices of the points, short enough that a matrix of points × units stays in the cache."""
    length = 2**14 // (units + 1) + 1
    return [slice(start, start + length) for start in range(0, points, length)]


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
