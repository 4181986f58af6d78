"""One unit's value σ(weight·x + bias) over some data, without its height."""

import math
from typing import NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.model.calculus import derivative, sigmoid_derivative
from ogive.model.sigmoid_sum import SigmoidSum

_BINS = 40


class Derivative(NamedTuple):
    """An exact derivative in x: its median and histogram over the data, and its curve."""

    median: float
    counts: Array
    edges: Array
    curve: Array


class UnitReading(NamedTuple):
    """A unit as a curve, and as a polynomial with its lowest degree first."""

    weight: float
    bias: float
    curve: Array
    first: Derivative
    second: Derivative
    coefficients: Array  # By regression over the data.
    taylor: Array  # At 0: weightᵏ·σ⁽ᵏ⁾(bias) / k!
    residuals: Array  # The RMS residual of a regression of degree 0, 1, 2, …


def unit_values(network: SigmoidSum, u: Array) -> Array:
    """A row for each unit."""
    z = network.weight @ u.T if network.inputs > 1 else np.outer(network.weight, u)
    return sigmoid_derivative(z + network.centred.bias[:, None], 0)


def refitted(network: SigmoidSum, triangle: Array, terms: int) -> SigmoidSum:
    """Solve for the change in the output layer, so that what the data leave open stays as it is.

    `triangle` is R for some terms, the units, the inputs and what the network misses.
    """
    units, parameters = network.units, network.centred
    slopes = network.inputs * bool(np.any(network.slope))
    columns = triangle[:, [0, *range(terms, terms + units + slopes)]]
    scales = np.linalg.norm(columns, axis=0) + 1e-300
    scales[1 : units + 1] = scales[0]  # A unit that is all but 0 must not be blown up.
    change = np.linalg.lstsq(columns / scales, triangle[:, -1], 1e-13)[0] / scales
    parameters = parameters._replace(
        offset=parameters.offset + change[0],
        height=parameters.height + change[1 : units + 1],
        slope=parameters.slope + (change[-slopes:].squeeze() if slopes else 0.0),
    )
    return SigmoidSum.on_axis(network.axis, parameters, network.domain)


def read_unit(
    unit: SigmoidSum, u: Array, grid: Array, coefficients: Array, column: Array, highest: int
) -> UnitReading:
    """`column` is the unit in an orthonormal basis that starts with polynomials up to `highest`."""
    weight, bias = unit.weight[0], unit.centred.bias[0]
    with np.errstate(all="ignore"):
        orders = range(len(coefficients))
        taylor = [weight**k * sigmoid_derivative(bias, k) / math.factorial(k) for k in orders]
    left_over = np.cumsum(column[::-1] ** 2)[::-1]
    return UnitReading(
        float(weight),
        float(bias),
        unit.at_u(grid),
        _derivative(unit, 1, u, grid),
        _derivative(unit, 2, u, grid),
        coefficients,
        np.array(taylor) + 0.0,  # No negative zero.
        np.sqrt(left_over[1 : highest + 2] / len(u)),
    )


def _derivative(unit: SigmoidSum, order: int, u: Array, grid: Array) -> Derivative:
    function = derivative(unit, order)
    values = function(unit.axis.to_x(u))
    values.sort()  # Far quicker than a partition and a histogram.
    low, high = values[[0, -1]]
    margin = 0.0 if high - low > 1e-12 * abs(high) + 1e-290 else abs(high) / 2 or 0.5
    edges = np.linspace(low - margin, high + margin, _BINS + 1)
    counts = np.diff(np.searchsorted(values, edges[1:-1]), prepend=0, append=len(values))
    median = values[[(len(values) - 1) // 2, len(values) // 2]].mean()
    return Derivative(float(median), counts, edges, function(unit.axis.to_x(grid)))


def correlation(columns: Array) -> Array:
    """Pearson's, from the units in an orthonormal basis whose first vector is the constant."""
    spread = np.linalg.norm(columns[1:], axis=0)
    scaled = columns[1:] / np.where(spread > 1e-13 * abs(columns[0]), spread, np.nan)
    return np.asarray(np.clip(scaled.T @ scaled, -1, 1))
