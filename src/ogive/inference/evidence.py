"""A block of fits of one size with their curves, their noise and their errors."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ogive.inference.averaging import Average, average, likeliest_kind
from ogive.inference.uncertainty import StandardErrors, covariance_root, scaled, standard_errors
from ogive.model.arrays import Array, Rows
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Curves
from ogive.solvers.laws import Misfit
from ogive.solvers.noise import Noise, Residuals
from ogive.solvers.signs import speaks_against_constant

NOISY = 1e-5
"""In ranges of y. What a more precise fit leaves is its own error, and follows no law of noise."""

LEAST_FREEDOM = 3  # With less, the residuals cannot tell one law from another.
# Other noise buys further units, which then hide it. So with several, it is likelier than it looks.
_DOUBT = 20.0
# Slow drift on a short curve is invisible. Without any sign of it, its odds are lowered, or it
# would widen the errors of every true step.
_SHORT = 12.5
_DRIFT, _MOST_SPARE = 0.3, 4  # The least correlation that can pass for a unit; how many it buys.


class Evidence:
    """Residuals and variances are in scales of y."""

    def __init__(
        self,
        curves: Curves,
        parameters: Parameters,
        constraints: Constraints,
        noise: Noise,
        fit: Callable[[], Residuals],
        spent: float,
        is_size_chosen: bool,
    ) -> None:
        self.curves, self.constraints = curves, constraints
        self.parameters = Parameters(*map(np.asfortranarray, parameters))
        self.stats = stats = curves.stats
        self.units, self.spent, scale = parameters.bias.shape[1], spent, stats["scale"]
        self.is_size_chosen, self.stated_kind = is_size_chosen, noise.kind
        fitted = parameters.values(curves.u - stats["origin"][:, None])
        residual = (curves.y - fitted) * curves.root_weight
        self.misfit = Misfit(curves.y, fitted, residual, curves.repeats, curves.scatter)
        self.low, self.high = ((stats[end] - stats["origin"])[:, None] for end in ("low", "high"))
        self.y_range = (stats["most"] - stats["least"])[:, None]

        self.squares = np.vecdot(residual, residual)
        squares = self.squares + stats["pure_error"]
        self.noise = noise.scale(fit, squares * scale**2, stats["samples"], spent)
        self.variance, self.freedom = np.square(self.noise.observation / scale), self.noise.freedom
        self.pure_freedom = self.freedom + spent - stats["places"]
        self.effective = self.noise.effective / scale
        self.laws = noise.laws
        self.kind = np.full(
            len(stats), self.laws["kind"][0] if noise.kind == "auto" else noise.kind, "U12"
        )

        if noise.kind == "auto":
            self.kind[self.variance <= NOISY**2] = "none"
        is_other = np.full(len(stats), len(self.laws) > 1)
        if noise.kind == "auto" and len(self.laws) > 1:
            is_other = speaks_against_constant(self.misfit, spent)
        # Chosen units may have taken up the very signs that would speak against constant noise.
        is_doubted = is_other | (is_size_chosen and self.units > 0 and len(self.laws) > 1)
        is_doubted &= (self.freedom >= LEAST_FREEDOM) & (self.variance > NOISY**2)
        self.doubted: Rows = np.flatnonzero(is_doubted)
        """The curves whose errors are not those of constant, independent noise."""
        if len(rows := self.doubted):
            basis = np.empty((len(rows), constraints.terms + 3 * self.units, residual.shape[1]))
            some = Parameters(*(each[rows] for each in parameters))
            covariance_root(curves.at(rows), some, constraints, basis=basis)
            laws, is_hidden = self.laws, is_size_chosen and self.units > 1
            favour = np.minimum((1 - laws["rho"]) * (stats["places"][rows, None] / _SHORT) ** 2, 1)
            favour[is_other[rows, None] | (laws["rho"] % 1 == 0)] = 1.0
            favour *= np.where(laws["kind"] != "constant", _DOUBT**is_hidden, 1.0)
            self.average: Average = average(laws, self.misfit.at(rows), basis, favour)
            # A robust fit is less efficient than its weights suggest, under any law.
            gain = self.effective[rows] ** 2 * self.freedom[rows] / squares[rows]
            # Under drift, each further unit may have been fitted to the noise, and so hidden some.
            spare = np.clip(self.units - 2, 0, _MOST_SPARE) * is_size_chosen
            gain *= 1 + spare * (self.average.chances @ (laws["rho"] >= _DRIFT))
            self.mixing = _root(self.average.covariance * gain[:, None, None])
            kind = likeliest_kind(laws, self.average.chances / favour)
            self.kind[rows] = np.where(is_other[rows], kind, "constant")

    @cached_property
    def u(self) -> Array:
        """From each curve's origin. With curves innermost, NumPy's loops are long ones."""
        return np.asarray(np.asfortranarray(self.curves.u) - self.stats["origin"][:, None])

    @cached_property
    def root_weight(self) -> Array:
        return np.asfortranarray(self.curves.root_weight)

    @cached_property
    def residual(self) -> Array:
        return np.asfortranarray(self.misfit.residual)

    @cached_property
    def root(self) -> Array:
        """Of the covariance. The rows are those of `covariance_root`."""
        return self.under_noise(covariance_root(self.curves, self.parameters, self.constraints))

    @cached_property
    def stderr(self) -> StandardErrors:
        return standard_errors(self.root, self.parameters.weight)

    def under_noise(self, root: Array) -> Array:
        """Take a root for noise of one scale of y to the noise found. What is open stays open."""
        found = scaled(root, self.effective)
        if len(rows := self.doubted):
            is_open = np.isinf(root[rows]).any(axis=-1, keepdims=True)
            found[rows] = np.where(is_open, np.inf, root[rows] @ self.mixing)
        return found


def _root(covariance: Array) -> Array:
    """A direction that the data leave open gets the mean variance of the others."""
    own = np.arange(covariance.shape[1])
    variance = np.nan_to_num(covariance, copy=False)[:, own, own]
    mean = variance.sum(axis=1, keepdims=True) / np.maximum((variance > 0).sum(1, keepdims=True), 1)
    covariance[:, own, own] = np.where(variance > 0, variance, mean) + 1e-10 * mean + 1e-300
    return np.asarray(np.linalg.cholesky(covariance), float)
