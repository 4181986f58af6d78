"""A network's derivatives and antiderivative, with no matrix of points × units."""

import math

from ogive.kernels.jit import inline, kernel
from ogive.kernels.lanes import WIDTH, Array, Lanes, clamp, lane, load, spread, store
from ogive.kernels.sigmoid import sigmoid


@kernel
def differentiate(units: Array, ratios: Array, x: Array, out: Array) -> None:
    """out = Σ factor·σ⁽ᵏ⁾(weight·x + bias), where each row of `units` is (factor, weight, bias).

    `ratios` holds eᶻ at the k − 1 zeros of σ⁽ᵏ⁾. No weight may be zero.
    """
    whole = len(x) - len(x) % WIDTH
    for start in range(0, whole, WIDTH):
        store(out, start, _derivative(units, ratios, load(x, start)))
    for point in range(whole, len(x)):
        out[point] = lane(_derivative(units, ratios, spread(x[point])), 0)


@inline
def _derivative(units: Array, ratios: Array, x: Lanes) -> Lanes:
    value = clamp(x, 0.0, 0.0)  # Zero, or NaN where x is.
    for unit in range(len(units)):
        z = units[unit, 1] * x + units[unit, 2]
        # A product over the zeros cancels nowhere, as long as 1 − σ(z) is computed as σ(−z).
        below, above = sigmoid(z), sigmoid(0.0 - z)
        product = below * above
        for index in range(len(ratios)):
            product *= above - ratios[index] * below
        value += units[unit, 0] * product
    return value


@kernel
def sum_softplus(units: Array, x: Array, out: Array) -> None:
    """out = Σ factor·log(1 + exp(weight·x + bias)), for finite x padded to whole vectors."""
    for start in range(0, len(x), WIDTH):
        value = spread(0.0)
        for unit in range(len(units)):
            value += units[unit, 0] * _softplus(units[unit, 1] * load(x, start) + units[unit, 2])
        store(out, start, value)


@inline
def _softplus(z: Lanes) -> Lanes:
    """max(z, 0) + 2·atanh(t), where t = s/(2 − s) is at most 1/3, as s = σ(−|z|)."""
    ramp = clamp(z, 0.0, math.inf)
    tail = sigmoid(z - 2.0 * ramp)
    t = tail / (2.0 - tail)
    series = spread(0.0)
    for term in range(16):
        series = series * (t * t) + 2 / (31 - 2 * term)
    return ramp + t * series
