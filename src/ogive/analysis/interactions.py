"""A network with several inputs as a polynomial, and each unit's part in each term."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ogive.analysis.polynomial import Basis, Terms
from ogive.analysis.units import refitted, unit_values
from ogive.model.arrays import Array
from ogive.model.sigmoid_sum import SigmoidSum


class TermsReading(NamedTuple):
    """A whole network, and the polynomial that it amounts to over the data."""

    height: Array
    coefficients: Terms
    explained: float  # The share of the network's variance that the polynomial accounts for.
    residual: float  # The RMS distance between the two.
    mse: float  # Of the network on the data. NaN without y.


def read_interactions(
    network: SigmoidSum, x: Array, y: Array | None, degree: int
) -> tuple[TermsReading, TermsReading | None, Array, Array]:
    """The network as it is and refitted, the units' parts, and each term's size.

    The polynomial is in the inputs themselves, less the origin of any that lies far from 0.
    """
    u, axis = network.axis.to_u(x), replace(network.axis, knee=())
    basis, values = Basis(axis.to_u(x), degree), network.at_u(u)
    misses, terms = (values if y is None else y) - values, len(basis.exponents)
    triangle = basis.triangle(
        lambda block: [unit_values(network, u[block]), u[block].T, misses[block]]
    )
    parts = basis.plain_powers(triangle[:, : terms + network.units]).T * network.height[:, None]

    def read(whole: SigmoidSum) -> TermsReading:
        values = whole.at_u(u)
        triangle = basis.triangle(lambda block: [values[block]])
        left = abs(float(triangle[-1, -1])) / math.sqrt(len(u))
        return TermsReading(
            whole.height,
            basis.terms(basis.plain_powers(triangle)[:, 0], axis, values),
            1 - (left / _spread(values)) ** 2 if np.ptp(values) else 1.0,
            left,
            math.nan if y is None else float(np.mean((values - y) ** 2)),
        )

    refit = None if y is None else read(refitted(network, triangle, terms))
    spreads = [
        _spread(np.prod(basis.points[:, k > 0] ** k[k > 0], axis=1)) for k in basis.exponents
    ]
    given = read(network)
    return given, refit, parts, abs(np.array(list(given.coefficients.values()))) * spreads


def _spread(values: Array) -> float:
    """The standard deviation, also where squares would overflow or vanish."""
    extent = float(np.ptp(values))
    return extent and extent * float(np.std(values / extent))
