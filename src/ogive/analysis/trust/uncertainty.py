"""Standard errors and bands, from the model linearised at the fit.

The functions take any leading axes, one entry for each curve. They work in the solver's
coordinates: for each unit the logarithm of its weight and a shift of its argument, then the
heights, the offset and the slope.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ogive.model.arrays import Array
from ogive.model.calculus import sigmoid_derivative
from ogive.model.network import Parameters
from ogive.solvers.constraints import Constraints

RANK_TOLERANCE = 1e-14
# What is known of a unit before any data. Only bands use it, so that a parameter which the data
# leave open does not make them endless: log weight, shift of z, and height in ranges of y.
_VAGUE = 2.0, 4.0, 1e6


class StandardErrors(NamedTuple):
    """Each parameter's standard error: 0 if it is fixed, infinite if the data leave it open."""

    midpoint: Array
    width: Array
    height: Array
    offset: Any
    weight: Array
    bias: Array
    slope: Any


class Uncertainty(NamedTuple):
    """How sure a fit is, in the variable u of its axis.

    A root has a row for each weight, bias and height, the offset and the slope, in that order.
    The covariance of these is root·rootᵀ.
    """

    stderr: StandardErrors
    root: Array
    band_root: Array
    noise: float  # The standard deviation of one observation of average weight.
    freedom: float  # For Student's t. Infinite if the noise is known.


def jacobian(parameters: Parameters, u: Array) -> Array:
    """∂f/∂(weight, bias, height, offset, slope) at each u, with shape (…, points, parameters)."""
    weight, bias, height = parameters[:3]
    if weight.ndim == bias.ndim:  # One input is the general case, with the last axis left out.
        weight, u = weight[..., None], u[..., None]
    z = np.einsum("...pi,...ki->...pk", u, weight) + bias[..., None, :]
    u = np.broadcast_to(u, (*z.shape[:-1], u.shape[-1]))
    by_bias = height[..., None, :] * sigmoid_derivative(z, 1)
    by_weight = (by_bias[..., None] * u[..., None, :]).reshape(
        *u.shape[:-1], z.shape[-1] * u.shape[-1]
    )
    return np.concatenate(
        [by_weight, by_bias, sigmoid_derivative(z, 0), np.ones_like(u[..., :1]), u], -1
    )


def free_coordinates(constraints: Constraints, units: int) -> NDArray[np.bool_]:
    """Which coordinates the fit had to find."""
    fixed = constraints.is_fixed
    held = [
        fixed("weight", units) | fixed("width", units),
        fixed("bias", units) | fixed("midpoint", units),
        fixed("height", units),
        fixed("offset"),
        fixed("slope") | (not constraints.linear),
    ]
    return ~np.concatenate(held)


class Coordinates:
    """The solver's coordinates at a fit, and the way from them to its parameters."""

    def __init__(self, parameters: Parameters, constraints: Constraints) -> None:
        self.weight, self.bias = parameters.weight, parameters.bias
        self.units = units = self.bias.shape[-1]
        self.free = free_coordinates(constraints, units)
        # A unit whose weight changes turns about its midpoint, or about u = 0 if it is anchored.
        self.turning_bias = np.where(constraints.is_anchored(units), 0.0, self.bias)

    @np.errstate(all="ignore")
    def in_parameters(self, root: Array) -> Array:
        """Convert a root's rows from the solver's coordinates to weights and biases."""
        turn, shift, rest = np.split(root, [self.units, 2 * self.units], axis=-2)
        by_bias = np.where(
            self.turning_bias[..., None] == 0, 0, self.turning_bias[..., None] * turn
        )
        return np.concatenate([self.weight[..., None] * turn, by_bias + shift, rest], axis=-2)

    @np.errstate(all="ignore")
    def standard_errors(self, root: Array) -> StandardErrors:
        units = self.units
        turn, shift = root[..., :units, :], root[..., units : 2 * units, :]
        anchored_bias = (self.bias - self.turning_bias)[..., None]
        moved = np.where(anchored_bias == 0, 0, anchored_bias * turn) - shift
        weight, bias, height, baseline = np.split(
            lengths(self.in_parameters(root)), [units, 2 * units, 3 * units], axis=-1
        )
        midpoint, width = (lengths(each / self.weight[..., None]) for each in (moved, turn))
        return StandardErrors(
            midpoint, width, height, baseline[..., 0][()], weight, bias, baseline[..., 1][()]
        )


class Linearised(Coordinates):
    """The least-squares problem near a fit. `root_weight` is 0 at a gap, where u must be finite."""

    def __init__(
        self, parameters: Parameters, constraints: Constraints, u: Array, root_weight: Array
    ) -> None:
        super().__init__(parameters, constraints)
        units = self.units
        self.columns = jacobian(parameters, u) * root_weight[..., None]
        by_weight, by_bias = self.columns[..., :units], self.columns[..., units : 2 * units]
        by_weight *= self.weight[..., None, :]
        by_weight += by_bias * self.turning_bias[..., None, :]

    def inverse_root(self, prior: Array | None = None) -> Array:
        """F with F·Fᵀ = (JᵀJ + diag(prior²))⁻¹. Without a prior, open rows are infinite."""
        columns = self.columns[..., self.free]
        count = columns.shape[-1]
        length = np.sqrt(np.einsum("...ij,...ij->...j", columns, columns)) + 1e-150
        ridge = np.maximum(RANK_TOLERANCE, 0.0 if prior is None else prior[self.free] / length)
        diagonal = np.broadcast_to(np.eye(count) * ridge, (*length.shape, count))
        stacked = np.concatenate([columns / length[..., None, :], diagonal], axis=-2)
        inverse = np.linalg.inv(np.linalg.qr(stacked, mode="r"))
        root = np.zeros((*length.shape[:-1], len(self.free), count))
        root[..., self.free, :] = (with_open_rows(inverse) if prior is None else inverse) / length[
            ..., None
        ]
        return root

    def vague_prior(self, noise: float, y_range: float) -> Array:
        spreads = np.repeat([*_VAGUE[:2], _VAGUE[2] * y_range, np.inf], [*[self.units] * 3, 2])
        return np.asarray(noise / spreads)


def with_open_rows(inverse: Array) -> Array:
    """Given R⁻¹ of columns of length 1, make infinite the rows that the data leave open."""
    inverse[lengths(inverse) > 0.1 / RANK_TOLERANCE] = np.inf
    return inverse


def scaled(root: Array, noise: Any) -> Array:
    """root × noise, where an open parameter stays open even if the noise is 0."""
    with np.errstate(all="ignore"):
        return np.where(
            np.isinf(root) | (root == 0), root, root * np.asarray(noise)[..., None, None]
        )


def lengths(root: Array) -> Array:
    """The length of each row. NaN comes from ∞ − ∞, so it stands for an open parameter."""
    with np.errstate(all="ignore"):
        return np.asarray(np.fmin(np.sqrt(np.einsum("...i,...i->...", root, root)), np.inf))
