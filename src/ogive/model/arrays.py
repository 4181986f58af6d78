"""Turning what users pass into float64, with errors that name the cause."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ogive.compiled.arrays import Array, Flags, Rows

__all__ = [
    "Array",
    "Flags",
    "Rows",
    "as_count",
    "as_floats",
    "as_generator",
    "as_interval",
    "finite_floats",
]


def as_floats(values: ArrayLike, name: str) -> Array:
    """Numbers as float64. Durations become seconds; None and masked entries become NaN."""
    _refuse_symbols(values, name)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be rectangular, but its rows differ in length") from None
    kind = array.dtype.kind
    if kind == "m":
        array = array / np.timedelta64(1, "s")
    elif kind in "OSU":
        numbers = [_as_float(value, name) for value in array.ravel().tolist()]
        array = np.reshape(numbers, array.shape)
    elif kind not in "biuf":
        what = {"c": "complex numbers", "M": "dates"}.get(kind, f"values of type {array.dtype}")
        raise TypeError(f"{name} must hold real numbers, not {what}")
    array = array.astype(np.float64, copy=False)
    if hasattr(values, "filled"):  # A masked array. Naming its class would import numpy.ma.
        return np.where(np.ma.getmask(values), np.nan, array)
    return array


def _refuse_symbols(value: Any, name: str) -> None:
    """CasADi turns a symbol into NaN. It, SymPy and PyBaMM all have this method."""
    if hasattr(type(value), "is_constant") and not value.is_constant():
        raise TypeError(
            f"{name} must hold numbers, not the symbol {value!s:.40}; for a symbolic program, "
            'network.export("tanh") writes the formula as an expression in x and tanh'
        )


def _as_float(value: Any, name: str) -> float:
    _refuse_symbols(value, name)
    if value is None or type(value).__name__ == "NAType":
        return np.nan
    if hasattr(value, "total_seconds"):
        return float(value.total_seconds())
    if isinstance(value, str | bytes):
        raise TypeError(
            f"{name} must hold numbers, but holds the text {value!r:.40}; convert it first"
            + ", with np.array(x, 'datetime64') if these are dates" * (name == "x")
        )
    try:
        return float(value)
    except (TypeError, OverflowError):
        raise TypeError(f"{name} must hold numbers, but holds {value!r:.40}") from None


def finite_floats(values: ArrayLike, name: str) -> Array:
    """`as_floats`, for values that may be neither missing nor infinite."""
    array = as_floats(values, name)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds {array[~np.isfinite(array)][0]}")
    return array


def as_count(value: Any, name: str, least: int = 0) -> int:
    """A whole number of at least `least`."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r:.40}")
    count = operator.index(value)
    if count < least:
        raise ValueError(f"{name} must be at least {least}, not {count}")
    return count


def as_generator(rng: Any) -> "np.random.Generator":
    """A source of random numbers. None is a fixed seed, so the same input gives the same result."""
    if isinstance(rng, np.random.Generator):
        return rng
    return np.random.default_rng(0 if rng is None else as_count(rng, "rng"))


def as_interval(values: ArrayLike, name: str) -> tuple[float, float]:
    """Two finite numbers, the smaller first."""
    ends = finite_floats(values, name)
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(f"{name} must be (low, high) with low < high, not {ends.tolist()!r:.60}")
    return float(ends[0]), float(ends[1])
