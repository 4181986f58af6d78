"""The sum of sigmoids that every network is."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ogive.model.arrays import Array, finite_floats
from ogive.model.axis import Axis
from ogive.model.kernels.evaluate import evaluate, evaluate_each, evaluate_rows, pack


class Parameters(NamedTuple):
    """The numbers of offset + slope·u + Σ height·σ(weight·u + bias), in an axis's variable u."""

    weight: Array
    bias: Array
    height: Array
    offset: Any = 0.0
    slope: Any = 0.0  # A float, or an array with an entry for each input.

    def values(self, u: Array) -> Array:
        """For a block of networks with one input, whose arrays have a row for each, as u has."""
        out, table = np.empty(u.shape), np.stack([self.height, self.bias, self.weight], axis=1)
        evaluate_each(np.ascontiguousarray(table), np.array(self.offset), u, out)
        return out + self.slope[:, None] * u if self.slope.any() else out


class SigmoidSum:
    """A network's numbers and values. `ogive.Network` adds all that is built upon those."""

    __slots__ = ("_sloped", "_table", "axis", "centred", "domain")

    axis: Axis
    """How x maps to the variable u that the units see."""
    centred: Parameters
    """The parameters in u. Evaluation, files and exports use these, which never cancel."""
    domain: tuple[Any, Any] | None
    """The least and the greatest x that the network was fitted on, if any."""
    _table: Array
    _sloped: bool

    def __init__(
        self,
        weight: ArrayLike,
        bias: ArrayLike,
        height: ArrayLike,
        offset: float = 0.0,
        *,
        slope: ArrayLike = 0.0,
    ) -> None:
        self._fill(Axis(), _checked(weight, bias, height, offset, slope), None)

    @classmethod
    def on_axis(
        cls, axis: Axis, centred: Parameters, domain: tuple[Any, Any] | None = None
    ) -> Self:
        """Build a network from its parameters in the variable u of `axis`."""
        network = cls.__new__(cls)
        network._fill(axis, _checked(*centred), domain)
        return network

    @classmethod
    def as_fitted(cls, axis: Axis, centred: Parameters, domain: tuple[Any, Any]) -> Self:
        """`on_axis` for a solver's own arrays of one input, whose shapes need no check."""
        units = np.array(centred[:3])
        units.setflags(write=False)
        offset, slope = float(centred.offset), float(centred.slope)
        if not math.isfinite(offset + slope + sum(units.ravel().tolist())):
            return cls.on_axis(axis, centred, domain)  # That names the cause.
        network = cls.__new__(cls)
        network._fill(axis, Parameters(units[0], units[1], units[2], offset, slope), domain)
        return network

    @classmethod
    def from_steps(
        cls, midpoint: ArrayLike, width: ArrayLike, height: ArrayLike, offset: float = 0.0
    ) -> Self:
        """Build offset + Σ height·σ((x − midpoint) / width)."""
        midpoint, width, height = _per_unit(midpoint=midpoint, width=width, height=height)
        if (width <= 0).any():
            raise ValueError(f"width must be positive, not {width.min()}; negate height to fall")
        axis = Axis.around(np.append(midpoint - 8 * width, midpoint + 8 * width))
        bias = -axis.to_u(midpoint) / width
        return cls.on_axis(axis, Parameters(1 / width, bias, height, offset))

    @classmethod
    def of(cls, other: "SigmoidSum") -> Self:
        """The same network as an instance of this class."""
        network = cls.__new__(cls)
        for name in SigmoidSum.__slots__:
            object.__setattr__(network, name, getattr(other, name))
        return network

    def _fill(self, axis: Axis, centred: Parameters, domain: tuple[Any, Any] | None) -> None:
        table = pack(centred.weight, centred.bias, centred.height)
        values = bool(np.count_nonzero(centred.slope)), table, axis, centred, domain
        for name, value in zip(SigmoidSum.__slots__, values, strict=True):
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Network is immutable: build a new one to change {name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return self.on_axis, (self.axis, self.centred, self.domain)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SigmoidSum):
            return False
        return self.axis == other.axis and all(map(np.array_equal, self.centred, other.centred))

    def __hash__(self) -> int:
        return hash((self.axis, *self.height.tolist()))

    def __repr__(self) -> str:
        inputs = f", inputs={self.inputs}" if self.inputs > 1 else ""
        return f"<Network units={self.units}{inputs}, offset={self.offset:.6g}>"

    def __call__(self, x: ArrayLike) -> Array:
        """The values at x, in the shape of x. With several inputs, x has shape (…, inputs)."""
        return self.at_u(self.axis.to_u(self.points(x) if self.inputs > 1 else x))

    def points(self, x: ArrayLike) -> Array:
        """x as numbers, with the several inputs in their order along the last axis."""
        points = self.axis.numbers(x)
        if points.shape[-1:] != (self.inputs,):
            raise ValueError(f"x must have shape (points, {self.inputs}), not {points.shape}")
        return points

    def at_u(self, u: Array) -> Array:
        """The values at points given as float64 in the axis's own variable."""
        weight, bias, _, offset, slope = self.centred
        points = u.ravel()
        if not points.flags.writeable:  # Numba would compile again for a read-only array.
            points = points.copy()
        if weight.ndim == 1:
            values = np.empty(u.shape)
            evaluate(self._table, len(bias), offset, points, values.ravel())
        else:
            values = np.empty(u.shape[:-1])
            evaluate_rows(self._table, offset, points.reshape(-1, self.inputs), values.ravel())
        if self._sloped:
            with np.errstate(over="ignore", invalid="ignore"):
                values += np.dot(u, slope)
        return values[()]

    @property
    def units(self) -> int:
        return len(self.centred.bias)

    @property
    def inputs(self) -> int:
        return len(self._table) - 2

    @property
    def names(self) -> tuple[str, ...] | None:
        """Of several inputs, if they had any."""
        return self.axis.names or None

    @property
    def weight(self) -> Array:
        return self.centred.weight

    @property
    def bias(self) -> Array:
        return np.asarray(self.centred.bias - self._shift(self.weight))

    @property
    def height(self) -> Array:
        return self.centred.height

    @property
    def offset(self) -> float:
        return float(self.centred.offset - self._shift(self.slope))

    @property
    def slope(self) -> Any:
        return self.centred.slope

    def _shift(self, factor: Any) -> Any:
        """What a term factor·u has gained by the move of the origin."""
        return 0.0 if self.axis.scale == "date" else np.dot(factor, self.origin)

    @property
    def origin(self) -> Any:
        """The axis's origin: a float, or an array with an entry for each input."""
        return np.broadcast_to(self.axis.origin, self.weight.shape[1:])[()]

    @property
    def midpoint(self) -> NDArray[Any]:
        """The x at which each unit is halfway up: −bias / weight."""
        self.require_one_input("midpoint")
        with np.errstate(all="ignore"):
            return self.axis.to_x(-self.centred.bias / self.weight)

    @property
    def width(self) -> Array:
        """1 / |weight|. A step goes from 27% to 73% of its height in two widths."""
        self.require_one_input("width")
        with np.errstate(all="ignore"):
            return np.asarray(1 / abs(self.weight))

    def require_one_input(self, feature: str) -> None:
        """Refuse what has no meaning with several inputs."""
        if self.inputs > 1:
            raise ValueError(f"{feature} needs a network with one input, not {self.inputs}")


def _per_unit(**named: ArrayLike) -> list[Array]:
    """Copies of arrays that must each have one entry for every unit."""
    arrays = [np.array(finite_floats(values, name), ndmin=1) for name, values in named.items()]
    for name, array in zip(named, arrays, strict=True):
        if len(array) != len(arrays[0]) or array.ndim > 1 + (name == "weight"):
            shapes = ", ".join(f"{n} {a.shape}" for n, a in zip(named, arrays, strict=True))
            raise ValueError(f"each unit needs one entry in each array, but got shapes {shapes}")
    return arrays


def _checked(weight: Any, bias: Any, height: Any, offset: Any, slope: Any) -> Parameters:
    weight, bias, height = _per_unit(weight=weight, bias=bias, height=height)
    offset, slope = finite_floats(offset, "offset"), finite_floats(slope, "slope")
    if weight.shape[1:] == (0,):
        raise ValueError("weight must have a column for each input, but has none")
    if offset.ndim or slope.shape not in ((), weight.shape[1:]):
        raise ValueError("offset must be one number, and slope one number for each input")
    if weight.shape[1:] == (1,):
        weight, slope = weight[:, 0], slope.reshape(())
    slope = np.full(weight.shape[1:], slope)
    for array in weight, bias, height, slope:
        array.flags.writeable = False
    return Parameters(weight, bias, height, float(offset), slope if slope.ndim else float(slope))
