"""Fit a small sigmoid network to samples or a function, with no starting guess."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ogive.fitting.approximate import approximate as approximate
    from ogive.fitting.approximation import ApproximationError as ApproximationError
    from ogive.fitting.constructions import from_indicators as from_indicators
    from ogive.fitting.constructions import from_polynomial as from_polynomial
    from ogive.fitting.constructions import polynomial_biases as polynomial_biases
    from ogive.fitting.explain import explain as explain
    from ogive.fitting.fit import fit as fit
    from ogive.fitting.fits import Fits as Fits
    from ogive.fitting.groups import JointFit as JointFit
    from ogive.fitting.groups import fit_groups as fit_groups
    from ogive.fitting.load import load as load
    from ogive.fitting.many import fit_many as fit_many
    from ogive.fitting.result import Fit as Fit
    from ogive.network import Network as Network
    from ogive.solvers.descent.solve import Adam as Adam
    from ogive.solvers.descent.solve import GradientDescent as GradientDescent
    from ogive.tables import read_table as read_table

__version__ = "0.1.0"

# Each name is imported on first use, so that `ogive --help` does not wait for Numba.
_HOMES = {
    "Adam": "ogive.solvers.descent.solve",
    "ApproximationError": "ogive.fitting.approximation",
    "Fit": "ogive.fitting.result",
    "Fits": "ogive.fitting.fits",
    "GradientDescent": "ogive.solvers.descent.solve",
    "JointFit": "ogive.fitting.groups",
    "Network": "ogive.network",
    "approximate": "ogive.fitting.approximate",
    "explain": "ogive.fitting.explain",
    "fit": "ogive.fitting.fit",
    "fit_groups": "ogive.fitting.groups",
    "fit_many": "ogive.fitting.many",
    "from_indicators": "ogive.fitting.constructions",
    "from_polynomial": "ogive.fitting.constructions",
    "load": "ogive.fitting.load",
    "polynomial_biases": "ogive.fitting.constructions",
    "read_table": "ogive.tables",
}
_ADAPTERS = ("sklearn", "xarray")

__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _ADAPTERS:
            return import_module(f"ogive.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'ogive' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return __all__
