"""What rounding does to a network's value in exported C code.

That code computes each u and each z = weight·u + bias, then σ(z) by one `exp`, one addition and one
division. It adds up the slope's terms, the units in their order, and last the offset.
"""

import math
from dataclasses import replace

import numpy as np

from ogive.model.arrays import Array
from ogive.model.calculus import blocks
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.model.tolerance import DType, Tolerance

_SECOND_ORDER = 1.001  # Covers the rounding of errors, in the code and in the bound itself.
_HARMLESS, _UNAVOIDABLE = 2e-5, 1e-6  # Shares of the range of y, and of its largest value.
_FARTHEST = 1e100  # In u, for a dose of zero. Every unit is flat there.


@np.errstate(over="ignore", invalid="ignore")
def as_compiled(network: SigmoidSum, tolerance: Tolerance) -> SigmoidSum:
    """The network whose numbers the code holds. In float32 they are arranged to lose least.

    Rounding grows with the size of each term. So the origin moves to a domain that lies far from
    it, and σ(z) = 1 − σ(−z) turns each unit to be small where the error matters most.
    """
    if tolerance.dtype == "float64":
        return network
    (weight, bias, height, offset, slope), axis = network.centred, network.axis
    low, high = _span(network)
    pivot = low / 2 + high / 2
    if tolerance.rtol:
        line = np.linspace(low, high, 65)
        pivot = line[abs(network.at_u(line)).argmin()]
    is_turned = np.dot(weight, pivot) + bias > 0
    sign, offset = np.where(is_turned, -1.0, 1.0), math.fsum([offset, *height[is_turned]])
    origin = network.origin
    if axis.scale == "linear" and network.inputs == 1 and max(low, -high) > (high - low) / 2:
        origin = origin + low / 2 + high / 2
    origin = origin if axis.scale == "date" else _single(origin)
    shift = origin - network.origin
    parameters = (
        (sign * weight.T).T,
        sign * (bias + np.dot(weight, shift)),
        sign * height,
        offset + np.dot(slope, shift),
        slope,
    )
    axis = replace(axis, origin=tuple(origin.tolist()) if origin.ndim else float(origin))
    return SigmoidSum.on_axis(axis, Parameters(*map(_single, parameters)), network.domain)


def _single(values: Array | float) -> Array:
    """The nearest float32. One that had to be clipped shows as a large error."""
    largest = float(np.finfo(np.float32).max)
    return np.asarray(np.clip(values, -largest, largest), np.float32).astype(float)


def _span(network: SigmoidSum) -> tuple[Array, Array]:
    """The ends of the domain in u or, where they are not finite, those of the steps."""
    if network.inputs > 1:
        box = np.outer([-1, 1], np.ones(network.inputs))
        low, high = box if network.domain is None else network.axis.to_u(network.domain)
        return low, high
    ends = [-np.inf, np.inf] if network.domain is None else network.axis.to_u(network.domain)
    if np.isfinite(ends).all():
        return np.asarray(ends[0]), np.asarray(ends[1])
    weight, bias = (each[network.weight != 0] for each in network.centred[:2])
    steps = np.append((np.array([[-8], [8]]) - bias) / weight, [] if len(weight) else [-1, 1])
    return np.clip(steps.min(), *ends), np.clip(steps.max(), *ends)


def telling_points(network: SigmoidSum) -> Array:
    """Values of u that show how large rounding gets: all over the domain, and on every step."""
    low, high = _span(network)
    if network.inputs > 1:  # The arcsine law favours the faces and corners.
        return np.asarray(
            low + (high - low) * np.random.default_rng(0).beta(0.5, 0.5, (2000, len(low)))
        )
    weight, bias = (each[network.weight != 0] for each in network.centred[:2])
    steps = (np.arange(-4, 5)[:, None] - bias) / weight
    return np.append(np.linspace(low, high, 1001), steps.clip(low, high))


def harmless_error(y: Array) -> float:
    """What float32 may add to a curve of these values, if that has no tolerance of its own."""
    return float(_HARMLESS * np.ptp(y) + _UNAVOIDABLE * (abs(y).max() or 1.0))


def rounding_error(
    network: SigmoidSum, tolerance: Tolerance, u: Array, rounds_x: bool = False
) -> Array:
    """The most by which the code's value may differ from the network's own, at each u.

    With `rounds_x`, x itself is first rounded to the code's precision.
    """
    compiled, error = as_compiled(network, tolerance), np.empty(len(u))
    seen = u + (network.origin - compiled.origin)
    for block in blocks(len(u), network.units):
        ends = seen[block], seen[block]
        error[block] = arithmetic_error(compiled, tolerance.dtype, *ends, rounds_x=rounds_x)
    return error if compiled is network else error + abs(compiled.at_u(seen) - network.at_u(u))


@np.errstate(over="ignore")
def arithmetic_error(
    network: SigmoidSum,
    dtype: DType,
    low: Array,
    high: Array,
    exp_ulps: float = 1.0,
    rounds_x: bool = False,
) -> Array:
    """A bound on what the code's operations lose, for any u from each `low` to its `high`.

    This is a running error bound (Higham 2002, section 3.3): an operation errs by at most the unit
    roundoff times its result, `exp` and `log` by `exp_ulps` in the last place. It also holds where
    the compiler fuses a product with a sum, or tiny numbers are flushed to zero.
    """
    roundoff, tiny = float(np.finfo(dtype).eps) / 2, float(np.finfo(dtype).tiny)
    library, inputs = 2 * exp_ulps * roundoff, network.inputs
    _, bias, height, offset, _ = network.centred
    weight, slope = network.weight.reshape(-1, inputs), np.atleast_1d(network.slope)
    low, high = (each.reshape(-1, inputs).clip(-_FARTHEST, _FARTHEST) for each in (low, high))
    size = np.maximum(abs(low), abs(high))
    origin = 0.0 if network.axis.scale == "date" else network.origin  # The code takes days.
    u_error, uncentred = roundoff * size * (origin != 0), size + abs(origin)
    if network.axis.scale == "log":
        u_error += library * uncentred + rounds_x * roundoff
    else:
        u_error += rounds_x * roundoff * uncentred
    if network.axis.knee:  # The argument of that logarithm takes several operations.
        u_error += np.sign(network.axis.knee) * (library * size + 6 * roundoff)

    z, reach = (low + high) / 2 @ weight.T + bias, (high - low) / 2 @ abs(weight.T)
    z_error = roundoff * (inputs * size @ abs(weight.T) + abs(z) + reach) + tiny
    reach += 4 * z_error + u_error @ abs(weight.T)
    least, most = 1 / (1 + np.exp(reach - z)), 1 / (1 + np.exp(-z - reach))
    steepest = 0.5 / (1 + np.cosh(np.maximum(abs(z) - reach, 0)))
    error = (steepest * (z_error + library) + 3 * roundoff * most + tiny) @ abs(height)
    if u_error.any():  # All units see the same wrong u, so here their slopes cancel.
        flattest, rates = 0.5 / (1 + np.cosh(abs(z) + reach)), height[:, None] * weight
        rate = abs((steepest + flattest) / 2 @ rates + slope) + (steepest - flattest) / 2 @ abs(
            rates
        )
        error += (rate * u_error).sum(axis=1)

    line = size @ abs(slope)
    centres = np.cumsum((most + least) / 2 * height, axis=1) + ((low + high) / 2 @ slope)[:, None]
    radii = (
        np.cumsum((most - least) / 2 * abs(height), axis=1)
        + ((high - low) / 2 @ abs(slope))[:, None]
    )
    last = abs(centres[:, -1] + offset) + radii[:, -1] if network.units else line + abs(offset)
    sums = (abs(centres) + radii).sum(axis=1) + inputs * line + last
    return np.asarray(_SECOND_ORDER * (error + roundoff * sums) + 2 * (network.units + 1) * tiny)
