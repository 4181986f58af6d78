"""How far a formula may be from what it stands for, and in which precision."""

from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from ogive.model.arrays import Array, finite_floats

DType: TypeAlias = Literal["float64", "float32"]


class Tolerance(NamedTuple):
    """An error of `tol`, or of `rtol` times the value if that is more, as evaluated in `dtype`.

    A limit that was not given is 0.
    """

    tol: float = 0.0
    rtol: float = 0.0
    dtype: DType = "float64"
    spare: float = 0.0
    """The share of it that a formula leaves unused."""

    @classmethod
    def read(cls, tol: Any, rtol: Any, dtype: Any) -> "Tolerance":
        """From a user's arguments."""
        found = cls(read_positive(tol, "tol"), read_positive(rtol, "rtol"), read_dtype(dtype))
        if found.rtol >= 1:
            raise ValueError(f"rtol is a share below 1, like 0.001 for 0.1%, not {rtol}")
        return found

    @property
    def is_given(self) -> bool:
        return bool(self.tol or self.rtol)

    def at(self, y: Array | float) -> Array:
        """The error allowed at these values."""
        return np.maximum(self.tol, self.rtol * np.abs(y))

    def __str__(self) -> str:
        limits = [f"{self.tol:.3g}"] * bool(self.tol)
        return " or ".join(limits + [f"{self.rtol:.3g} of the value"] * bool(self.rtol))


def read_positive(value: Any, name: str) -> float:
    """One number above 0. None gives 0."""
    if value is None:
        return 0.0
    amount = finite_floats(value, name)
    if amount.ndim or isinstance(value, bool) or not amount > 0:
        raise ValueError(f"{name} must be a positive number, not {value!r:.40}")
    return float(amount)


def read_dtype(dtype: Any) -> DType:
    """A name, or NumPy's type. To C "float" is single precision and to NumPy double: it is none."""
    name = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype
    if not isinstance(name, str) or name not in get_args(DType):
        raise ValueError(f'dtype must be "float64" or "float32", not {dtype!r:.40}')
    return "float32" if name == "float32" else "float64"
