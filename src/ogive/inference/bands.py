"""What a fit's uncertainty means in the user's terms: bands, and errors in x."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ogive.inference.linearised import FAR, Linearised
from ogive.inference.uncertainty import (
    Errors,
    StandardErrors,
    Uncertainty,
    jacobian,
    lengths,
    stderr_at_zero,
)
from ogive.model.arrays import Array
from ogive.model.axis import Axis
from ogive.model.calculus import blocks
from ogive.model.sigmoid_sum import SigmoidSum

_DOUBT_GROWTH = 10.0  # A tenth of an input's range further out, the doubt is four times as large.


def quantile(level: float, freedom: Any) -> Any:
    """The half-width of a confidence interval, in standard errors."""
    from scipy.special import ndtri, stdtrit  # Slow to import, and seldom needed.

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, like 0.95, not {level!r}")
    # Student's quantile is slow, and a batch has few different degrees of freedom.
    share, distinct = (1 + level) / 2, np.unique(freedom)
    found = np.where(np.isinf(distinct), ndtri(share), stdtrit(np.clip(distinct, 1, 1e9), share))
    return found[np.searchsorted(distinct, freedom)]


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


def curve_stderr(network: SigmoidSum, uncertainty: Uncertainty, u: Array) -> Array:
    """The standard error of the curve at each u."""
    points = np.clip(u, -FAR, FAR).reshape(-1, *network.weight.shape[1:])
    shape = u.shape[: u.ndim - network.weight.ndim + 1]
    if uncertainty.doubt is not None:
        return _doubted(network, uncertainty.doubt, points).reshape(shape)
    errors, fit = np.empty(len(points)), network.inputs == 1 and Linearised.of(network, uncertainty)
    with np.errstate(all="ignore"):
        for block in blocks(len(points), network.units):
            if fit:
                errors[block] = fit.stderr(fit.read(points[block, None]), points[block, None])[:, 0]
            else:
                spread = jacobian(network.centred, points[block]) @ uncertainty.band_root
                errors[block] = np.sqrt(np.vecdot(spread, spread))
    if np.isinf(uncertainty.noise):
        errors[:] = np.inf
    return errors.reshape(shape)


@np.errstate(over="ignore")
def _doubted(network: SigmoidSum, doubt: SigmoidSum, u: Array) -> Array:
    """Beyond its domain the doubt grows, and holds all that the network has changed by."""
    low, high = doubt.axis.to_u(np.array(doubt.domain))
    nearest = np.clip(u, low, high)
    beyond = lengths((u - nearest) / np.where(high > low, high - low, np.inf))
    within = np.exp(doubt.at_u(nearest)) * (1 + _DOUBT_GROWTH * beyond) ** 2
    return np.asarray(np.hypot(within, network.at_u(u) - network.at_u(nearest)))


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


def stated_origin(network: SigmoidSum) -> Array:
    """How far u = 0 lies from where biases and offset are reported. Dates have no other zero."""
    return np.atleast_1d(network.origin * (network.axis.scale != "date"))


def stderr_in_x(network: SigmoidSum, errors: Errors | Uncertainty) -> StandardErrors:
    """The standard errors of the parameters as a network reports them."""
    stderr = errors.stderr
    if network.axis.origin:
        stderr = stderr_at_zero(stderr, errors.root, stated_origin(network))
    if network.axis.scale == "log":
        stderr = stderr._replace(midpoint=error_from_log(stderr.midpoint, network.midpoint))
    return stderr


@np.errstate(all="ignore")
def error_from_log(error: Array, x: Array) -> Array:
    """The standard error of x, given that of log(x)."""
    return np.where(np.isinf(error) | (error == 0), error, error * x)
