"""What a fit's uncertainty means in the user's terms: bands, crossings and errors in x."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ogive.inference.uncertainty import StandardErrors, Uncertainty, jacobian, stderr_at_zero
from ogive.model.arrays import Array, finite_floats
from ogive.model.calculus import blocks, derivative_in_u
from ogive.model.sigmoid_sum import SigmoidSum

_FAR = 1e100  # Stands in for an infinite u, where every unit is flat.


class Crossing(NamedTuple):
    """An x at which the curve reaches a value, with the ends of its confidence interval."""

    x: Any
    lower: Any
    upper: Any


def quantile(level: float, freedom: float) -> float:
    """The half-width of a confidence interval, in standard errors."""
    from scipy.special import ndtri, stdtrit  # Slow to import, and seldom needed.

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, like 0.95, not {level!r}")
    share = (1 + level) / 2
    return float(ndtri(share) if np.isinf(freedom) else stdtrit(max(freedom, 1.0), share))


def curve_stderr(network: SigmoidSum, uncertainty: Uncertainty, u: Array) -> Array:
    """The standard error of the curve at each u."""
    points = np.clip(u, -_FAR, _FAR).reshape(-1, *network.weight.shape[1:])
    errors = np.empty(len(points))
    with np.errstate(all="ignore"):
        for block in blocks(len(points), network.units):
            spread = jacobian(network.centred, points[block]) @ uncertainty.band_root
            errors[block] = np.sqrt(np.vecdot(spread, spread))
    if np.isinf(uncertainty.noise):
        errors[:] = np.inf
    return errors.reshape(u.shape[: u.ndim - network.weight.ndim + 1])


def band(
    network: SigmoidSum, uncertainty: Uncertainty, x: ArrayLike, level: float, observation: bool
) -> tuple[Array, Array]:
    values = network(x)
    error = curve_stderr(network, uncertainty, network.axis.to_u(x))
    if observation:
        error = np.hypot(error, uncertainty.noise)
    reach = quantile(level, uncertainty.freedom) * error
    return values - reach, values + reach


def crossings(
    network: SigmoidSum, uncertainty: Uncertainty, y: Any, fraction: Any, level: float
) -> list[Crossing]:
    """Every x in the domain where the curve is at y, or at a fraction of its whole change."""
    network.require_one_input("crossings")
    if (y is None) == (fraction is None):
        raise ValueError("give either y or fraction")
    target_gradient = np.zeros(len(uncertainty.band_root))
    has_slope = np.ones(len(target_gradient))
    if fraction is not None:
        if not 0 < finite_floats(fraction, "fraction") < 1:
            raise ValueError(
                f"fraction must lie between 0 and 1, like 0.9 for EC90, not {fraction}"
            )
        # The plateaus are those of the steps alone, and their uncertainty counts too.
        network = network.on_axis(network.axis, network.centred._replace(slope=0.0), network.domain)
        has_slope[-1] = 0.0
        ends, shares = np.array([-_FAR, _FAR]), np.array([1 - fraction, fraction])
        plateaus = network.at_u(ends)
        if abs(plateaus[1] - plateaus[0]) < _swing(network) / 2:
            raise ValueError(
                "the curve rises and falls again, so a share of its change has no meaning; "
                "read each unit's midpoint, or ask where it crosses a value of y"
            )
        y = float(shares @ plateaus)
        target_gradient = shares @ jacobian(network.centred, ends)

    from ogive.model.roots import solve  # SciPy's optimisers are slow to import.

    x = solve(network, y) if network.height.any() or network.slope else network.axis.to_x([])
    u = np.clip(network.axis.to_u(x), -_FAR, _FAR)
    with np.errstate(all="ignore"):
        gradient = (jacobian(network.centred, u) - target_gradient) * has_slope
        spread = gradient @ uncertainty.band_root
        error = np.sqrt(np.vecdot(spread, spread)) / abs(derivative_in_u(network, 1)(u))
    reach = quantile(level, uncertainty.freedom) * np.nan_to_num(error, nan=np.inf, posinf=np.inf)
    return list(map(Crossing, x, network.axis.to_x(u - reach), network.axis.to_x(u + reach)))


@np.errstate(all="ignore")
def _swing(network: SigmoidSum) -> float:
    """About the range of the curve over its domain, from its values across each step."""
    assert network.domain is not None
    near = (np.linspace(-8, 8, 17)[:, None] - network.centred.bias) / network.weight
    u = np.clip(np.append(near, [-_FAR, _FAR]), *network.axis.to_u(np.array(network.domain)))
    return float(np.ptp(network.at_u(u)))


def stated_origin(network: SigmoidSum) -> Array:
    """How far u = 0 lies from where biases and offset are reported. Dates have no other zero."""
    return np.atleast_1d(network.origin * (network.axis.scale != "date"))


def stderr_in_x(network: SigmoidSum, uncertainty: Uncertainty) -> StandardErrors:
    """The standard errors of the parameters as a network reports them."""
    stderr = stderr_at_zero(uncertainty.stderr, uncertainty.root, stated_origin(network))
    if network.axis.scale == "log":
        stderr = stderr._replace(midpoint=error_from_log(stderr.midpoint, network.midpoint))
    return stderr


@np.errstate(all="ignore")
def error_from_log(error: Array, x: Array) -> Array:
    """The standard error of x, given that of log(x)."""
    return np.where(np.isinf(error), np.inf, error * x)
