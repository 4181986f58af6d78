"""What each unit of a network contributes, as numbers."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ogive.analysis.interactions import TermsReading
from ogive.analysis.landscape import Landscape
from ogive.analysis.units import UnitReading
from ogive.model.arrays import Array, Rows

_MOST_TERMS, _SMALLEST = 30, 1e-3  # Of those shown. The second is a share of the largest.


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


@dataclass(frozen=True, eq=False, repr=False)
class InteractionsResult:
    """The numbers of an explanation with several inputs."""

    degree: int
    points: int
    gaps: int
    given: TermsReading
    refit: TermsReading | None
    """With the same units, and the least-squares heights and offset. None without y."""
    parts: Array
    """`parts[k, j]` is what unit k adds to the coefficient of term j."""
    sizes: Array
    """The standard deviation of each term over the data."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The inputs' names, with the origin of any that lies far from 0."""
        return self.given.coefficients.variables

    @property
    def main_terms(self) -> Rows:
        """Those that matter, the largest first."""
        order = np.argsort(-self.sizes, kind="stable")[:_MOST_TERMS]
        return np.asarray(order[self.sizes[order] > _SMALLEST * self.sizes.max()])
