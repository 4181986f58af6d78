"""Standard errors and bands, from the model linearised at the fit."""

from typing import Any, NamedTuple

import numpy as np

from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.model.sigmoid_sum import Parameters, SigmoidSum

MOST_IN_ORDER = 34
"""No fit of a batch has longer sums. One with more terms is always worked on alone."""


class StandardErrors(NamedTuple):
    """Each parameter's standard error: 0 if it is fixed, infinite if the data leave it open."""

    midpoint: Array
    width: Array
    height: Array
    offset: Any
    weight: Array
    bias: Array
    slope: Any


class Errors(NamedTuple):
    """The part of `Uncertainty` that is quick to find."""

    stderr: StandardErrors
    root: Array


class NoiseLaw(NamedTuple):
    """What the noise was found, or said, to be."""

    kind: str = "constant"
    is_given: bool = False
    correlation: float = 0.0  # Of neighbours.
    unit: float = 1.0
    profile: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)
    """Times 1, |s|, s and s² for s = f / unit, these sum to the variance over that of `noise`."""
    sigma_profile: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)
    """The same for what `sigma` says of each level of the curve."""

    def deviation(self, values: Array) -> Array:
        """Of an observation of average weight at each value of the curve, relative to `noise`."""
        return self._along(self.profile, values)

    def deviation_with_sigma(self, values: Array) -> Array:
        """The same for an observation that is weighted like the samples at that value."""
        return self.deviation(values) * self._along(self.sigma_profile, values)

    def _along(self, profile: tuple[float, ...], values: Array) -> Array:
        s, (constant, size, level, square) = values / self.unit, profile
        with np.errstate(all="ignore"):
            return np.sqrt(np.fmax(constant + size * abs(s) + (level + square * s) * s, 0.0))


class Uncertainty(NamedTuple):
    """How sure a fit is, in the variable u of its axis.

    A root has a row for each weight, bias and height, the offset and the slope, in that order.
    The covariance of these is root·rootᵀ. That of bands may have further rows, for `skews`.
    """

    stderr: StandardErrors
    root: Array
    band_root: Array
    noise: float  # The standard deviation of one observation of average weight.
    freedom: float  # For Student's t. Infinite if the noise is known.
    law: NoiseLaw = NoiseLaw()
    gaps: Array = np.empty((0, 3))  # The ends of a gap, and the further error in its middle.
    least_dose: float | None = None  # The least u above a dose of zero, if the data hold one.
    validation: float = np.nan  # With several inputs: the RMS error to expect at new points.
    doubt: SigmoidSum | None = None  # The logarithm of a standard error, in place of `band_root`.
    at_levels: float | None = None  # `validation` where no input leaves the levels of a grid.


def jacobian(parameters: Parameters, u: Array) -> Array:
    """∂f/∂(weight, bias, height, offset, slope) at each u, with a row for each point."""
    (weight, bias, height, _, _), u = parameters, u.reshape(len(u), -1 if u.size else 1)
    z = np.einsum("pi,ki->pk", u, weight.reshape(len(bias), u.shape[1])) + bias
    by_bias = height * sigmoid_derivative(z, 1)
    by_weight = (by_bias[..., None] * u[:, None]).reshape(len(u), weight.size)
    return np.hstack([by_weight, by_bias, sigmoid_derivative(z, 0), np.ones((len(u), 1)), u])


@np.errstate(all="ignore")
def root_at_zero(root: Array, origin: Array) -> Array:
    """Move a root's biases and offset back from an origin, which has an entry for each input."""
    if not origin.any():
        return root
    inputs, root, by = origin.shape[-1], root.copy(), origin[..., None]
    units = (root.shape[-2] - 1 - inputs) // (inputs + 2)
    ends = np.cumsum([units * inputs, units, units, 1])
    weight, bias, _, offset, slope = np.split(root, ends, axis=-2)
    weight = weight.reshape(*root.shape[:-2], units, inputs, root.shape[-1])
    bias -= _times(by[..., None, :, :], weight).sum(axis=-2)
    offset -= _times(by, slope).sum(axis=-2, keepdims=True)
    return root


def stderr_at_zero(stderr: StandardErrors, root: Array, origin: Array) -> StandardErrors:
    """The same for the standard errors."""
    if not np.count_nonzero(origin):
        return stderr
    errors, inputs = lengths(root_at_zero(root, origin)), origin.shape[-1]
    first_bias = stderr.bias.shape[-1] * inputs
    bias = errors[..., first_bias : first_bias + stderr.bias.shape[-1]]
    is_moved = np.asarray(
        origin.any(axis=-1)
    )  # Others keep their last bits, whatever their company.
    return stderr._replace(
        bias=np.where(is_moved[..., None], bias, stderr.bias),
        offset=np.where(is_moved, errors[..., -1 - inputs], stderr.offset)[()],
    )


def turned(uncertainty: Uncertainty) -> Uncertainty:
    """That of one unit whose weight has changed sign, so that its height has joined the offset."""
    root, band_root = (
        np.vstack([-each[:3], each[2] + each[3], each[4]])
        for each in (uncertainty.root, uncertainty.band_root)
    )
    stderr = uncertainty.stderr._replace(offset=lengths(root[3])[()])
    return uncertainty._replace(stderr=stderr, root=root, band_root=band_root)


def _times(factor: Any, rows: Array) -> Array:
    """A product in which 0 times an open row is 0."""
    return np.where(factor == 0, 0.0, factor * rows)


def scaled(root: Array, noise: Any) -> Array:
    """root × noise, where an open parameter stays open even if the noise is 0."""
    return np.where(np.isinf(root) | (root == 0), root, root * np.asarray(noise)[..., None, None])


def summed_products(first: Array, second: Array) -> Array:
    """Along the first axis. A short sum keeps one order, so its bits depend on no other."""
    if not 0 < len(first) <= MOST_IN_ORDER:
        return np.asarray(np.einsum("i...,i...->...", first, second))
    found = first[0] * second[0]
    for i in range(1, len(first)):
        found += first[i] * second[i]
    return np.asarray(found)


def lengths(root: Array) -> Array:
    """The length of each row. NaN comes from ∞ − ∞, so it stands for an open parameter."""
    return np.asarray(np.fmin(np.sqrt(np.einsum("...i,...i->...", root, root)), np.inf))
