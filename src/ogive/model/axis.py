"""The map from a user's x to the variable u that the units see."""

import datetime
import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ogive.model.arrays import Array, as_floats
from ogive.model.names import in_columns, names_of

Scale = Literal["linear", "log", "date"]

_DAY = np.timedelta64(1, "D")
_MICROSECONDS_A_DAY = 86_400_000_000
_SHORTEST = np.timedelta64(1, "ms")
_MOST_DAYS = 1e8  # Beyond this a date does not fit datetime64[us].


@dataclass(frozen=True)
class Axis:
    """u = x − origin, or log(x) − origin, or the days since the date `origin`.

    Far from zero, weight·x + bias cancels. Everything is therefore computed from u, which is small
    over the data. On a date axis `origin` counts whole days since 1970-01-01.

    With several inputs the scale is linear and `origin` has one entry for each. An input with a
    `knee` above 0 is seen as asinh(x / knee): a logarithm that goes on through zero. `switches`
    are the inputs that had just two values, between which a network means nothing.
    """

    scale: Scale = "linear"
    origin: float | tuple[float, ...] = 0.0
    knee: tuple[float, ...] = ()
    names: tuple[str, ...] = field(default=(), compare=False)
    switches: tuple[int, ...] = field(default=(), compare=False)

    @classmethod
    def around(cls, x: NDArray[Any], scale: Scale = "linear") -> "Axis":
        """The axis for data x: its origin is 0, or a round number if the data lie far from 0."""
        if x.ndim == 2:
            return cls(scale, tuple(_origin(each.min(), each.max()) for each in x.T))
        u = x if scale == "linear" else cls(scale).to_u(x)
        if scale == "date":
            if x.dtype == "datetime64[ns]" and np.ptp(x) < _SHORTEST:
                raise ValueError(
                    "x spans under a millisecond, and dates are reported to the microsecond; "
                    "fit the elapsed time, x - x[0], to keep the nanoseconds"
                )
            return cls(scale, float(math.floor(u.min())))
        if scale == "log":
            u = u[np.isfinite(u)]  # A dose of zero lies at minus infinity.
        return cls(scale, _origin(u.item(u.argmin()), u.item(u.argmax())) if u.size else 0.0)

    def with_knees(self, knee: tuple[float, ...]) -> "Axis":
        """The same axis of several inputs, with these logarithms. They need no origin."""
        return replace(self, knee=knee, origin=tuple(np.where(knee, 0.0, self.origin).tolist()))

    @property
    def origin_date(self) -> np.datetime64:
        """The day on which u is 0, on a date axis."""
        return np.datetime64(int(np.asarray(self.origin)), "D")

    @property
    def _knees(self) -> Array:
        return np.where(self.knee, self.knee, 1.0)

    def numbers(self, x: ArrayLike) -> Array:
        """x as float64. Columns are matched by name, if both sides have names."""
        names = names_of(x) if self.names or isinstance(self.origin, tuple) else ()
        return in_columns(x, self.names or names) if names else as_floats(x, "x")

    def to_u(self, x: ArrayLike) -> Array:
        """Convert x. On a logarithmic axis, 0 gives minus infinity and less gives NaN."""
        if self.scale == "date":
            return np.asarray((as_dates(x) - self.origin_date) / _DAY)
        u = self.numbers(x)
        if self.knee:
            u = np.where(self.knee, np.arcsinh(u / self._knees), u)
        if self.scale == "log":
            with np.errstate(divide="ignore", invalid="ignore"):
                u = np.asarray(np.log(u))
        if self.origin == 0.0:
            return u
        with np.errstate(over="ignore"):
            return np.asarray(u - self.origin)

    def to_x(self, u: ArrayLike) -> NDArray[Any]:
        """Convert back. A date that the calendar cannot hold is NaT."""
        u = np.asarray(u, dtype=float)
        if self.scale == "date":
            days = np.where(abs(u) < _MOST_DAYS, u, np.nan)
            elapsed = np.round(days * _MICROSECONDS_A_DAY).astype("timedelta64[us]")
            return np.asarray(self.origin_date + elapsed)
        with np.errstate(over="ignore"):
            x = np.asarray(np.exp(u + self.origin) if self.scale == "log" else u + self.origin)
            return np.where(self.knee, self._knees * np.sinh(x), x) if self.knee else x

    def slopes(self, x: Array) -> Array | float:
        """Of each u by its x, with several inputs."""
        return np.where(self.knee, 1 / np.hypot(x, self._knees), 1.0) if self.knee else 1.0


def _origin(low: float, high: float) -> float:
    centre, reach = float(low / 2 + high / 2), float(high / 2 - low / 2)
    if abs(centre) <= 8 * reach:
        return 0.0
    return round(centre, -math.floor(math.log10(reach)) - 1) if reach else centre


def holds_dates(x: ArrayLike) -> bool:
    """Whether x is made of NumPy, pandas, Polars or standard library dates."""
    if getattr(getattr(x, "dtype", None), "kind", None) == "M":
        return True
    array = np.asarray(x, dtype=None if hasattr(x, "__array__") else object)
    if array.dtype.kind != "O":
        return array.dtype.kind == "M"
    return any(isinstance(value, datetime.date | np.datetime64) for value in array.flat[:100])


def as_dates(x: ArrayLike) -> NDArray[np.datetime64]:
    """Dates in microseconds, or nanoseconds if they have any.

    Times with a zone become UTC, and ISO 8601 text is accepted.
    """
    array = np.asarray(x)
    if array.dtype.kind == "O":
        array = np.reshape([_as_date(value) for value in array.flat], array.shape)
    if array.size and array.dtype.kind not in "MU":
        raise TypeError("x must hold dates, as it did in the fit, not numbers")
    dates = array.astype("datetime64" if array.size else "datetime64[us]", copy=False)
    coarse = dates.astype("datetime64[us]")
    return dates if dates.dtype == "datetime64[ns]" and (dates > coarse).any() else coarse


def _as_date(value: Any) -> np.datetime64:
    if value is None or value != value:
        return np.datetime64("NaT", "us")
    if getattr(value, "tzinfo", None):
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    if getattr(value, "nanosecond", 0):  # pandas
        value = value.to_datetime64()
    if not isinstance(value, datetime.date | np.datetime64 | str):
        raise TypeError(f"x mixes dates with {value!r:.40}")
    return np.datetime64(value)
