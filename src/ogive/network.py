"""The sigmoid network, as users see it."""

from collections.abc import Callable
from os import PathLike
from typing import Any, Self

from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike, NDArray

from ogive.analysis.polynomial import Terms, read_polynomial
from ogive.files.document import save_network
from ogive.foreign.pytorch import read_module
from ogive.formulas.export import export
from ogive.model import calculus, integrals
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum
from ogive.model.sobol import Indices, sobol
from ogive.model.tolerance import DType, Tolerance


class Network(SigmoidSum):
    """f(x) = offset + slope·x + Σₖ heightₖ·σ(weightₖ·x + biasₖ), with σ(z) = 1 / (1 + e⁻ᶻ).

    A network is immutable, and is called like a function. Each unit is a step of some `height`
    and `width` around a `midpoint`. With several inputs, `weight` has shape (units, inputs).

    On a logarithmic axis, read log(x) for x above; on a date axis, the days since
    `axis.origin_date`. Of several inputs, read asinh(x / knee) for any with an `axis.knee`.

    >>> net = Network.from_steps(midpoint=[2.0], width=[0.5], height=[10.0], offset=1.0)
    >>> float(net(2.0))
    6.0
    """

    __slots__ = ("_tolerance",)

    @classmethod
    def of(cls, other: SigmoidSum, tolerance: Tolerance | None = None) -> Self:
        network = super().of(other)
        if tolerance := tolerance or getattr(other, "tolerance", None):
            object.__setattr__(network, "_tolerance", tolerance)
        return network

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (SigmoidSum.of(self), self.tolerance)

    @property
    def tolerance(self) -> Tolerance | None:
        """What it was made to hold, if anything: `.tol`, `.rtol` and `.dtype`."""
        return getattr(self, "_tolerance", None)

    @classmethod
    def from_sklearn(cls, model: Any) -> Self:
        """The same function as a fitted `MLPRegressor` with one layer of logistic or tanh units.

        It may end a pipeline of scalers, and lie in a `TransformedTargetRegressor` that scales y.
        """
        from ogive.foreign.scikit import read_estimator  # It needs an extra.

        return cls.on_axis(*read_estimator(model))

    @classmethod
    def from_torch(cls, module: Any) -> Self:
        """The same function as a PyTorch module of Linear, sigmoid or tanh, and Linear."""
        return cls.on_axis(*read_module(module))

    def derivative(self, nu: int = 1) -> Callable[[ArrayLike], Array]:
        """The exact derivative of order `nu`, as a function of x."""
        return calculus.derivative(self, nu)

    def gradient(self, x: ArrayLike) -> Array:
        """The exact derivative with respect to each input, in the shape of x."""
        return calculus.gradient(self, x)

    def antiderivative(self) -> Callable[[ArrayLike], Array]:
        """A function of x whose derivative is the network."""
        return integrals.antiderivative(self)

    def integrate(self, a: Any, b: Any) -> float:
        """The integral from a to b."""
        return integrals.integrate(self, a, b)

    def solve(self, y: ArrayLike, domain: tuple[Any, Any] | None = None) -> NDArray[Any]:
        """Every x in `domain` (by default the fitted one) where the network has the value y.

        For an array, where the network is monotone: the one x of each y, or NaN if there is none.
        """
        from ogive.model.roots import solve  # SciPy's optimisers are slow to import.

        return solve(self, y, domain)

    def polynomial(self, degree: int, x: ArrayLike) -> Polynomial | Terms:
        """The least-squares polynomial of the network over the points x, in plain powers of x."""
        return read_polynomial(self, degree, x)

    def sobol(self, domain: ArrayLike | None = None) -> Indices:
        """(first, total): each input's share of the variance, alone and with its interactions.

        The inputs vary evenly and independently over `domain`, a (low, high) for each, in order
        or by name. By default that is the fitted one. An input that had two values takes only
        its low and its high.
        """
        return sobol(self, domain)

    def shrink(self, x: ArrayLike, *, tol: float) -> Self:
        """A network with fewer units that is within `tol` of this one, at and between the points x.

        With several inputs, that is on the line between any two, and all around near neighbours, as
        far as many random points show. If no smaller network is found, the result is this one.
        """
        from ogive.solvers.smaller.shrink import shrink  # SciPy's LAPACK is slow to import.

        smaller = shrink(self, x, tol)
        return self if smaller is self else self.of(smaller)

    def certify(
        self,
        expression: str,
        domain: tuple[float, float] | None = None,
        *,
        dtype: DType | None = None,
        exp_ulps: float | None = None,
        relative: bool = False,
    ) -> float:
        """A proven upper bound on |network − expression|, or the `relative` error, over the domain.

        With `dtype` it covers the exported C code, rounding included, if `exp` and `log` are within
        `exp_ulps` units in the last place. By default that is 1.
        """
        from ogive.analysis.proof.certify import certify  # It needs an extra.

        return certify(
            self, self.tolerance or Tolerance(), expression, domain, dtype, exp_ulps, relative
        )

    def export(self, format: str, *, name: str = "f", dtype: DType = "float64") -> str | bytes:
        """The formula for "python", "c", "excel", "latex", "tanh", "torch", "matlab" or "onnx".

        C and ONNX can be in "float32", unless rounding would spoil the network.
        """
        return export(self, self.tolerance or Tolerance(), format, name, dtype)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a JSON file that `ogive.load` reads back exactly."""
        save_network(self, path)
