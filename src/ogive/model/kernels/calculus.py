"""A network's derivatives, antiderivative and distance from a level."""

import math

from ogive.compiled.arrays import WIDTH, Array
from ogive.compiled.jit import inline, kernel
from ogive.compiled.lanes import Lanes, clamp, lane, load, magnitude, spread, store, total
from ogive.compiled.sigmoid import sigmoid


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
    tail = sigmoid(0.0 - magnitude(z))
    t = tail / (2.0 - tail)
    series = spread(0.0)
    for term in range(16):
        series = series * (t * t) + 2 / (31 - 2 * term)
    return clamp(z, 0.0, math.inf) + t * series


@kernel
def measure_miss(units: Array, offset: float, slope: float, y: float, x: Array, out: Array) -> None:
    """out[0] = network − y, with all its digits in both tails; out[1] = what rounding acts on.

    The rows of `units` are heights, weights and biases, padded to whole vectors.
    """
    for point in range(len(x)):
        level, tails, size = spread(0.0), spread(0.0), spread(0.0)
        for unit in range(0, units.shape[1], WIDTH):
            height, bias = load(units, (0, unit)), load(units, (2, unit))
            z = clamp(load(units, (1, unit)) * x[point] + bias, -1e3, 1e3)
            up, tail = clamp(z * 1e300, 0.0, 1.0), sigmoid(0.0 - magnitude(z))
            level += height * up
            tails += height * tail * (1.0 - 2.0 * up)
            # A unit's value carries its own rounding and, through its slope, that of z.
            size += magnitude(height) * (up + tail * (1.0 + magnitude(z) + magnitude(bias)))
        line = slope * x[point]
        out[0, point] = (offset + total(level) - y) + total(tails) + line
        out[1, point] = min(abs(offset) + abs(y) + total(size) + abs(line), 1e308)
