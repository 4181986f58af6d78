"""What each unit of a network contributes, as numbers."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ogive.analysis.landscape import Landscape
from ogive.analysis.units import UnitReading
from ogive.model.arrays import Array


class Reading(NamedTuple):
    """A whole network, and the polynomial that it amounts to over the data."""

    height: Array
    offset: float
    slope: float
    mse: float
    coefficients: Array  # Lowest degree first.
    residual: float  # The RMS distance between the network and that polynomial.
    wider_mse: float | None  # Against the true function, at the stretched points.


class Wider(NamedTuple):
    """The true function and the network, beyond the data."""

    grid: Array
    truth: Array
    network: Array


@dataclass(frozen=True, eq=False, repr=False)
class ExplanationResult:
    """The numbers of an explanation."""

    variable: str
    """What parameters, polynomials and grids refer to. It is x, unless the network's axis is
    logarithmic, holds dates, or lies so far from 0 that plain powers of x would cancel."""
    degree: int
    points: int
    gaps: int
    grid: Array
    """Even points over the data, at which all curves are given."""
    curve: Array
    units: tuple[UnitReading, ...]
    correlation: Array
    """Between the units' values over the data. NaN for a unit that is constant there."""
    given: Reading
    refit: Reading
    """With the same units, and the least-squares heights and offset."""
    wider: Wider | None
    landscape: Landscape | None
    samples: tuple[Array, Array] = field(repr=False)
