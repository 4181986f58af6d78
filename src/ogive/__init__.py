"""Fit a small sigmoid network to samples or a function, with no starting guess."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ogive.fitting.fit import fit as fit
    from ogive.fitting.result import Fit as Fit
    from ogive.fitting.saving import load as load
    from ogive.model.network import Network as Network
    from ogive.tables import read_table as read_table

__version__ = "0.1.0"

# Each name is imported on first use, so that `ogive --help` does not wait for Numba.
_HOMES = {
    "fit": "fitting.fit",
    "load": "fitting.saving",
    "Fit": "fitting.result",
    "Network": "model.network",
    "read_table": "tables",
    "approximate": "fitting.approximate",
    "fit_many": "fitting.many",
    "Fits": "fitting.many_results",
    "from_polynomial": "fitting.constructions",
    "polynomial_biases": "fitting.constructions",
    "from_indicators": "fitting.constructions",
    "GradientDescent": "solvers.descent",
    "Adam": "solvers.descent",
    "explain": "analysis.explanation",
}
_ADAPTERS = ("sklearn", "xarray")

__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _ADAPTERS:
            return import_module(f"ogive.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'ogive' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"ogive.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
