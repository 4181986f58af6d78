"""σ(z) = 1 / (1 + e⁻ᶻ) and its slope, eight values at a time."""

from ogive.compiled.jit import inline
from ogive.compiled.lanes import Lanes, clamp, low_bits_to_exponent

FAR_TAIL = 60.0
"""The solvers go no further out in z, where products would be subnormal and slow."""

_LOG2_E = 1.4426950408889634
# log 2 in two parts. The first is short, so its product with an exponent is exact.
_LOG_2_HIGH = 0.6931471803691238
_LOG_2_LOW = 1.9082149292705877e-10
# Adding this rounds to an integer and leaves it, with the exponent's bias, in the lowest bits.
_ROUNDER = 1.5 * 2.0**52 + 1023


@inline
def sigmoid(z: Lanes) -> Lanes:
    """σ(z) to about two units in the last place, in the lower tail too."""
    # e⁻ᶻ = 2ᵏ·eʳ with |r| ≤ log(2)/2. At the lower limit 2ᵏ is infinite, and σ exactly 0.
    z = clamp(z, -710.0, 100.0)
    rounded = _ROUNDER - z * _LOG2_E
    minus_k = _ROUNDER - rounded
    r = (minus_k * _LOG_2_HIGH - z) + minus_k * _LOG_2_LOW
    # The (6, 6) Padé form eʳ = (even + odd) / (even − odd) shares σ's one division.
    square = r * r
    even = 1.0 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = r * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
    below = even - odd
    return below / (below + low_bits_to_exponent(rounded) * (even + odd))


@inline
def unit_value(z: Lanes) -> Lanes:
    """σ(z) for the solvers."""
    return sigmoid(clamp(z, -FAR_TAIL, FAR_TAIL))


@inline
def sigmoid_slope(value: Lanes) -> Lanes:
    """σ′(z), from the value σ(z)."""
    return value * (1.0 - value)
