"""A block of fits of one size with their curves, their noise and their errors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.inference.averaging import Average, average, likeliest_kind
from ogive.inference.checks import NOISY
from ogive.inference.roots import as_points, covariance_root, standard_errors
from ogive.inference.uncertainty import StandardErrors, summed_products
from ogive.lazy import lazy
from ogive.model.arrays import Array, Rows
from ogive.model.sigmoid_sum import Parameters
from ogive.solvers.constraints import Constraints
from ogive.solvers.curves import Curves
from ogive.solvers.laws import KINDS
from ogive.solvers.layout import Layout
from ogive.solvers.misfit import misfit_of
from ogive.solvers.noise import Noise, Residuals
from ogive.solvers.signs import speaks_against_constant
from ogive.solvers.whitening import within_reach

LEAST_FREEDOM = 3  # With less, the residuals cannot tell one law from another.
# Other noise buys further units, which then hide it. So with several, it is likelier than it looks.
_DOUBT = 20.0
# Slow drift on a short curve is invisible. Without any sign of it, its odds are lowered, or it
# would widen the errors of every true step.
_SHORT = 12.5
_ALL_ANCHORED = np.empty(0)
_NONE: Rows = np.empty(0, np.intp)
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
        self.curves, self.parameters, self.constraints = curves, parameters, constraints
        self.stats = stats = curves.stats
        self.units, self.spent, scale = parameters.bias.shape[1], spent, stats["scale"]
        self.is_size_chosen, self.stated_kind, self.laws = is_size_chosen, noise.kind, noise.laws
        self.layout = Layout.of(constraints.terms, self.units)
        self.points = as_points(self.layout, parameters)
        self.misfit = misfit_of(
            curves, np.arange(len(stats)), self.layout, _ALL_ANCHORED, self.points
        )

        residual = self.misfit.residual
        self.squares = squares = np.vecdot(residual, residual) + stats["pure_error"]
        self.noise = noise.scale(fit, squares * scale * scale, stats["samples"], spent)
        self.variance, self.freedom = np.square(self.noise.observation / scale), self.noise.freedom
        self.effective = self.noise.effective / scale
        self.doubted: Rows = _NONE
        """The curves whose errors are not those of constant, independent noise."""
        if len(self.laws) > 1:
            is_other = speaks_against_constant(self.misfit, spent)
            if noise.kind != "auto":
                is_other[:] = True
            # Chosen units may have taken up the very signs that would speak against constant noise.
            (rows,) = (is_other | True if is_size_chosen and self.units else is_other).nonzero()
            if len(rows):
                rows = rows[
                    (self.freedom[rows] >= LEAST_FREEDOM) & (self.variance[rows] > NOISY**2)
                ]
            if len(rows):
                self._average(rows, is_other[rows], squares[rows])

    def _average(self, rows: Rows, is_other: Any, squares: Array) -> None:
        is_all = len(rows) == len(self.stats)
        curves = self.curves if is_all else self.curves.at(rows)
        self.laws = laws = within_reach(self.laws, curves.u.shape[1])
        basis = np.empty((len(rows), self.layout.size, curves.u.shape[1]))
        covariance_root(curves, self.points[rows], self.constraints, basis=basis)
        favour = np.minimum((1 - laws["rho"]) * (curves.stats["places"][:, None] / _SHORT) ** 2, 1)
        favour[is_other[:, None] | (laws["rho"] % 1 == 0)] = 1.0
        if self.is_size_chosen and self.units > 1:
            favour[:, laws["kind"] != "constant"] *= _DOUBT
        self.average: Average = average(
            laws, self.misfit if is_all else self.misfit.at(rows), basis, favour
        )
        # A robust fit is less efficient than its weights suggest, under any law.
        gain = self.freedom[rows] / squares
        if self.is_size_chosen and self.units > 2:
            # Under drift, each further unit may have been fitted to the noise, and so hidden some.
            of_drift = np.vecdot(self.average.chances, laws["rho"] >= _DRIFT)
            gain *= 1 + min(self.units - 2, _MOST_SPARE) * of_drift
        self.mixing = _root(self.average.covariance * gain[:, None, None])
        """What takes a root for constant noise to one for the noise found."""
        self.doubted, self._is_other, self._support = rows, is_other, self.average.chances / favour

    @lazy
    def kind_number(self) -> NDArray[np.int8]:
        """That of the kind of noise that was found or given."""
        is_open = self.stated_kind == "auto"
        found = np.empty(len(self.stats), np.int8)
        found[:] = KINDS.index("constant" if is_open else self.stated_kind)
        if is_open:
            found[self.variance <= NOISY**2] = KINDS.index("none")
        if len(self.doubted) and self._is_other.any():
            found[self.doubted[self._is_other]] = likeliest_kind(
                self.laws, self._support[self._is_other]
            )
        return found

    @property
    def allows_for_drift(self) -> Any:
        """Where drift was stated, or has won against further units."""
        is_weighed = self.is_size_chosen or self.stated_kind == "correlated"
        return is_weighed and self.kind_number == KINDS.index("correlated")

    @lazy
    def u(self) -> Array:
        """From each curve's origin."""
        return np.asarray(self.curves.u - self.stats["origin"][:, None])

    @lazy
    def span(self) -> Array:
        return np.asarray(np.array([self.stats["low"], self.stats["high"]]) - self.stats["origin"])

    @lazy
    def root(self) -> Array:
        """Of the covariance. The rows are those of `covariance_root`."""
        return self.mixed(
            covariance_root(self.curves, self.points, self.constraints, self.effective)
        )

    @lazy
    def errors(self) -> Array:
        columns = self.root.T  # NaN comes from ∞ − ∞, so it stands for an open parameter.
        return np.fmin(np.sqrt(summed_products(columns, columns)).T, np.inf, order="C")

    @property
    def stderr(self) -> StandardErrors:
        return standard_errors(self.errors, self.parameters.weight)

    def mixed(self, root: Array) -> Array:
        """Take a root for constant noise to the noise found, in place. What is open stays open."""
        if len(rows := self.doubted):
            some = np.ascontiguousarray(root[rows])
            root[rows] = np.where(
                np.isinf(some).any(axis=-1, keepdims=True), np.inf, some @ self.mixing
            )
        return root


def _root(covariance: Array) -> Array:
    """A direction that the data leave open gets the mean variance of the others."""
    variance = np.einsum("nii->ni", covariance)  # A view.
    covariance[~np.isfinite(covariance)] = 0.0
    is_known = variance > 0
    mean = variance.sum(axis=1, keepdims=True) / np.maximum(is_known.sum(1, keepdims=True), 1)
    variance[:] = np.where(is_known, variance, mean) + (1e-10 * mean + 1e-300)
    return np.asarray(np.linalg.cholesky(covariance), float)
