"""What a fit's uncertainty means in the user's terms: bands, crossings and errors in x."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ogive.inference.uncertainty import (
    StandardErrors,
    Uncertainty,
    jacobian,
    lengths,
    skews,
    stderr_at_zero,
)
from ogive.model.arrays import Array, finite_floats
from ogive.model.axis import Axis
from ogive.model.calculus import blocks
from ogive.model.sigmoid_sum import SigmoidSum

_FAR = 1e100  # Stands in for an infinite u, where every unit is flat.
_ZERO_DOSE = 15.0  # In log(x): how far down to look for an end, if the doses go down to 0.
_OUTWARD = np.append(0, np.geomspace(1e-12, 1, 127))  # Shares of the way at which to look for it.


class Crossing(NamedTuple):
    """An x at which the curve reaches a value, with the ends of its confidence interval."""

    x: Any
    lower: Any
    upper: Any


def quantile(level: float, freedom: Any) -> Any:
    """The half-width of a confidence interval, in standard errors."""
    from scipy.special import ndtri, stdtrit  # Slow to import, and seldom needed.

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, like 0.95, not {level!r}")
    share = (1 + level) / 2
    return np.where(np.isinf(freedom), ndtri(share), stdtrit(np.clip(freedom, 1, 1e9), share))[()]


@np.errstate(all="ignore")
def midpoint_interval(
    axis: Axis, midpoint: Any, stderr: Array, freedom: Any, level: float
) -> tuple[Any, Any]:
    """It is even on the axis, and so uneven in x if that is logarithmic."""
    reach = quantile(level, freedom) * stderr
    if axis.scale == "log":
        factor = np.exp(np.where(np.isinf(reach), np.inf, reach / midpoint))
        return midpoint / factor, np.where(np.isinf(factor), np.inf, midpoint * factor)
    return axis.to_x(axis.to_u(midpoint) - reach), axis.to_x(axis.to_u(midpoint) + reach)


def curve_stderr(
    network: SigmoidSum, uncertainty: Uncertainty, u: Array, less: Array | float = 0.0
) -> Array:
    """The standard error of the curve at each u, less a quantity with the gradient `less`."""
    points = np.clip(u, -_FAR, _FAR).reshape(-1, *network.weight.shape[1:])
    errors = np.empty(len(points))
    with np.errstate(all="ignore"):
        for block in blocks(len(points), network.units):
            spread = (_gradient(network, uncertainty, points[block]) - less) @ uncertainty.band_root
            errors[block] = np.sqrt(np.vecdot(spread, spread))
        if len(uncertainty.gaps):
            left, right, error = uncertainty.gaps[
                np.searchsorted(uncertainty.gaps[:-1, 1], points)
            ].T
            share = np.clip((points - left) / (right - left), 0, 1)
            errors = np.hypot(errors, 2 * error * np.sqrt(share * (1 - share)))
    if np.isinf(uncertainty.noise):
        errors[:] = np.inf
    return errors.reshape(u.shape[: u.ndim - network.weight.ndim + 1])


def _gradient(network: SigmoidSum, uncertainty: Uncertainty, u: Array) -> Array:
    gradient = jacobian(network.centred, u)
    has_skews = len(uncertainty.band_root) > gradient.shape[1]
    return np.hstack([gradient, skews(network.centred, u)]) if has_skews else gradient


def band(
    network: SigmoidSum, uncertainty: Uncertainty, x: ArrayLike, level: float, observation: bool
) -> tuple[Array, Array]:
    values = network(x)
    error = curve_stderr(network, uncertainty, network.axis.to_u(x))
    if observation:
        error = np.hypot(error, uncertainty.noise * uncertainty.law.deviation(values))
    reach = quantile(level, uncertainty.freedom) * error
    if uncertainty.law.kind == "binomial":
        return np.clip(values - reach, 0, 1), np.clip(values + reach, 0, 1)
    return values - reach, values + reach


def crossings(
    network: SigmoidSum, uncertainty: Uncertainty, y: Any, fraction: Any, level: float
) -> list[Crossing]:
    """Every x in the domain where the curve is at y, or at a fraction of its whole change."""
    network.require_one_input("crossings")
    if (y is None) == (fraction is None):
        raise ValueError("give either y or fraction")
    less: Any = 0.0
    if fraction is not None:
        if not 0 < finite_floats(fraction, "fraction") < 1:
            raise ValueError(
                f"fraction must lie between 0 and 1, like 0.9 for EC90, not {fraction}"
            )
        # The plateaus are those of the steps alone, and their uncertainty counts too.
        network = network.on_axis(network.axis, network.centred._replace(slope=0.0), network.domain)
        band_root = uncertainty.band_root.copy()
        band_root[3 * network.units + 1] = 0.0
        uncertainty = uncertainty._replace(band_root=band_root)
        ends, shares = np.array([-_FAR, _FAR]), np.array([1 - fraction, fraction])
        plateaus = network.at_u(ends)
        if abs(plateaus[1] - plateaus[0]) < _swing(network) / 2:
            raise ValueError(
                "the curve rises and falls again, so a share of its change has no meaning; "
                "read each unit's midpoint, or ask where it crosses a value of y"
            )
        y = float(shares @ plateaus)
        less = shares @ _gradient(network, uncertainty, ends)

    from ogive.model.roots import solve  # SciPy's optimisers are slow to import.

    x = solve(network, y) if network.height.any() or network.slope else network.axis.to_x([])
    factor = quantile(level, uncertainty.freedom)

    def margin(u: Array) -> Array:
        """Negative where the band holds the level."""
        reach = factor * np.nan_to_num(curve_stderr(network, uncertainty, u, less), nan=np.inf)
        return np.asarray(abs(network.at_u(u) - y) - reach)

    def margin_of_argument(u: Array) -> Array:
        """The same in the unit's argument. A band of chances closes too soon near 0 and 1."""
        at_root = _gradient(network, uncertainty, roots)
        (slope,), away = at_root[:, 1], u - roots
        spread = ((at_root - less) @ uncertainty.band_root)[0]
        spread = spread + (slope * away)[..., None] * uncertainty.band_root[0]
        return np.asarray(abs(slope * network.weight * away) - factor * lengths(spread))

    is_logistic = uncertainty.law.kind == "binomial" and network.units == 1
    test = margin_of_argument if is_logistic else margin
    roots = np.clip(network.axis.to_u(x), -_FAR, _FAR)
    ends = np.reshape([_interval(network, test, root) for root in roots], (-1, 2))
    return list(map(Crossing, x, *network.axis.to_x(ends.T)))


@np.errstate(all="ignore")
def _interval(network: SigmoidSum, margin: Callable[[Array], Array], root: float) -> Array:
    """The stretch around a crossing where the band holds the level (Fieller 1954).

    An end is open if the band still holds the level one span of the data beyond them.
    """
    assert network.domain is not None
    low, high = network.axis.to_u(np.array(network.domain))
    low = low if low > -np.inf else min(root, high) - _ZERO_DOSE
    reach = np.array([[2 * low - high - root], [2 * high - low - root]])
    u, sides = root + reach * _OUTWARD, np.arange(2)
    margins = margin(u)
    is_open = ~(margins[:, 1:] > 0).any(axis=1)
    last = (margins[:, 1:] > 0).argmax(axis=1)
    u = np.linspace(u[sides, last], u[sides, last + 1], len(_OUTWARD), axis=1)
    margins = margin(u)
    last = (margins[:, 1:] > 0).argmax(axis=1)
    inner, outer = margins[sides, last], margins[sides, last + 1]
    share = np.clip(np.nan_to_num(inner / (inner - outer)), 0, 1)
    ends = u[sides, last] + share * (u[sides, last + 1] - u[sides, last])
    return np.where(is_open, [-np.inf, np.inf], ends)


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
