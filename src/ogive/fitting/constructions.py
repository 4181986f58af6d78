"""Networks that are built, not trained."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial, chebyshev
from numpy.typing import ArrayLike

from ogive.analysis.polynomial import MOST_DEGREE, as_degree
from ogive.fitting.inputs import read_samples
from ogive.fitting.options import MOST_UNITS
from ogive.model.arrays import Array, as_count, as_interval, finite_floats
from ogive.model.axis import Axis
from ogive.model.calculus import sigmoid_derivative, sigmoid_derivative_zeros
from ogive.model.sigmoid_sum import Parameters
from ogive.network import Network
from ogive.reports.summary import show_x
from ogive.solvers.curves import LARGEST_VALUE

_WIDTHS_IN_BIN = 200
_SETTLED = 40  # This many widths from its midpoint, a unit is 0 or 1 to float64's precision.

# Units this many widths apart add up to a curve whose ripple is below float64's precision.
_SPACING = 0.5
_OVERHANG = 4  # How many widths the row of units reaches beyond each end of the domain.
_MARGIN = 1.5  # Rounding errors between the points checked may be this much larger than at them.


def from_indicators(x: ArrayLike, y: ArrayLike, count: int) -> Network:
    """A staircase: in each of `count` equal bins of x, the mean of y there.

    A steep step up and a steep step down make an indicator, which is 1 on an interval and 0
    elsewhere (Cybenko 1989). Units 2k and 2k + 1 are the indicator of bin k, times its mean.
    A bin holds its left edge, and the last one both edges. Far outside the data the value is 0.

    >>> stairs = from_indicators([0, 1, 2, 3], [1, 3, 10, 20], 2)
    >>> stairs.units, stairs([0.5, 2.5])
    (4, array([ 2., 15.]))
    """
    samples, count = read_samples(x, y), as_count(count, "count", 1)
    if samples.u.ndim > 1:
        raise ValueError(f"from_indicators needs one input, not {samples.u.shape[1]}")
    if samples.span[0] == samples.span[1]:
        raise ValueError(f"every x is {samples.domain[0]}, so there is no range to split")
    if count > len(samples):
        raise ValueError(f"some bins are empty: there are {count:,}, for {len(samples):,} points")
    members, edges = np.histogram(samples.u, count)
    if not members.all():
        first = members.argmin()
        low, high = map(show_x, samples.axis.to_x(edges[first : first + 2]))
        raise ValueError(
            f"bin {first + 1} of {count}, from {low} to {high}, is empty; use fewer bins"
        )
    means = np.histogram(samples.u, count, weights=samples.y)[0] / members
    width = (edges[1] - edges[0]) / _WIDTHS_IN_BIN
    edges[[0, -1]] += np.array([-_SETTLED, _SETTLED]) * width  # The end points lie well inside.
    midpoint, height = edges.repeat(2)[1:-1], np.outer(means, [1, -1]).ravel()
    steps = Parameters(np.full(2 * count, 1 / width), -midpoint / width, height)
    return Network.on_axis(samples.axis, steps, samples.domain)


def polynomial_biases(degree: int) -> Array:
    """For each power k from 1 to `degree`, the bias at which a unit is most like xᵏ.

    It is the zero of σ⁽ᵏ⁺¹⁾ at or just below 0. There the Taylor series of σ(wx + b) has its
    largest term in xᵏ, and none in xᵏ⁺¹. Pass the result to `fit` as `fixed={"bias": ...}`.

    >>> polynomial_biases(2)  # 0 and log(2 − √3)
    array([ 0.       , -1.3169579])
    """
    powers = range(1, as_degree(degree) + 1)
    return np.array([sigmoid_derivative_zeros(k + 1)[(k - 1) // 2] for k in powers])


def from_polynomial(
    coefficients: ArrayLike | Polynomial, domain: tuple[float, float], *, tol: float
) -> Network:
    """A network within `tol` of a polynomial over the whole domain, by linear algebra alone.

    `coefficients` start with the constant, and `tol` is the largest absolute error. Rows of ever
    more units are tried until one is close enough. A tolerance that is lost in the rounding of
    float64 raises a ValueError that gives the least one possible.

    >>> parabola = from_polynomial([1, 2, 3], (-2, 2), tol=1e-9)
    >>> parabola([0, 1, 2]).round(8)
    array([ 1.,  6., 17.])
    """
    ends, tolerance = as_interval(domain, "domain"), finite_floats(tol, "tol")
    if tolerance.ndim or tolerance <= 0:
        raise ValueError(f"tol must be a positive number, not {tol!r:.40}")
    target = _Target(_plain_powers(coefficients), ends)
    least = math.inf
    for weight, biases in _rows_of_units(len(target.series) - 1):
        network = target.closest(weight, biases)
        least = min(least, _MARGIN * target.error(network))
        if least <= tolerance:
            return network
    raise ValueError(
        f"tol={tol:g} is lost in the rounding of float64 for this polynomial and domain; "
        f"ask for {1.1 * least:.1e} or more"
    )


def _plain_powers(coefficients: Any) -> Array:
    if isinstance(coefficients, np.poly1d):
        coefficients = coefficients.coef[::-1]
    elif hasattr(coefficients, "convert"):  # Any series of numpy.polynomial, on any domain.
        coefficients = coefficients.convert(kind=Polynomial).coef
    powers = np.atleast_1d(finite_floats(coefficients, "coefficients"))
    if powers.ndim > 1 or not powers.size:
        raise ValueError("coefficients must be a list of numbers, starting with the constant")
    degree = np.flatnonzero(powers).max(initial=0)
    if degree > MOST_DEGREE:
        raise ValueError(f"the degree must be at most {MOST_DEGREE}, not {degree}")
    return powers[: degree + 1]


def _rows_of_units(degree: int) -> Iterator[tuple[float, Array]]:
    """A weight that all units share, for x scaled to [−1, 1], and their biases. Fewest first."""
    units = degree
    while units < 20:
        # A few gentle units act through their Taylor series. The gentler, the larger the heights.
        for weight in 1.0, 0.3, 0.1, 0.01, 0.001:
            yield weight, np.linspace(1, -1, units) * min((units - 1) / 2, _OVERHANG + weight)
        units += 1 + units // 4
    while units <= MOST_UNITS:
        reach = _SPACING * (units - 1) / 2
        yield reach - _OVERHANG, np.linspace(reach, -reach, units)
        units += units // 4


class _Target:
    """A polynomial, as a level and a Chebyshev series in t, which is x scaled to [−1, 1]."""

    def __init__(self, powers: Array, domain: tuple[float, float]) -> None:
        self.domain, self.axis = domain, Axis.around(np.array(domain))
        low, high = self.axis.to_u(domain)
        self.centre, self.reach = low / 2 + high / 2, high / 2 - low / 2
        # Far from zero the plain powers cancel, so they are converted in exact arithmetic.
        middle = Fraction(np.asarray(self.axis.origin).item()) + Fraction(self.centre)
        x = np.array([middle, Fraction(self.reach)])
        exact = np.array([Fraction(0)])
        for power in powers[::-1]:
            exact = chebyshev.chebadd(chebyshev.chebmul(exact, x), np.array([Fraction(power)]))
        if abs(exact).sum() > LARGEST_VALUE or self.reach < 1 / LARGEST_VALUE:
            raise ValueError("the polynomial is too large, or the domain too short; rescale it")
        self.level, self.series = float(exact[0]), np.append(0.0, exact[1:].astype(float))

    def closest(self, weight: float, biases: Array) -> Network:
        """The least-squares network with these units."""
        units = len(biases)
        u = self.centre + self.reach * chebyshev.chebpts2(4 * units + 16)
        weights = np.full(units, weight / self.reach)
        shifted = biases - weights * self.centre
        basis = sigmoid_derivative(np.outer(u, weights) + shifted, 0)
        means = basis.mean(axis=0)
        # The ridge keeps heights from growing for gains that their own rounding would undo.
        ridge = 3e-16 * math.sqrt(len(u)) * np.eye(units)
        q, r = np.linalg.qr(np.vstack([basis - means, ridge]))
        found = Parameters(weights, shifted, np.zeros(units))
        for _ in range(2):  # The second pass removes the first one's rounding.
            missing = self._varying_part(u) - Network(*found[:4]).at_u(u)
            change = np.linalg.solve(r, (missing - missing.mean()) @ q[: len(u)])
            offset = found.offset + missing.mean() - change @ means
            found = found._replace(height=found.height + change, offset=offset)
        found = found._replace(offset=found.offset + self.level)
        return Network.on_axis(self.axis, found, self.domain)

    def error(self, network: Network) -> float:
        """The largest error, on points close enough to resolve every ripple."""
        u = self.centre + self.reach * chebyshev.chebpts2(2000 + 16 * network.units)
        return float(abs(network.at_u(u) - self.level - self._varying_part(u)).max())

    def _varying_part(self, u: Array) -> Array:
        return np.asarray(chebyshev.chebval((u - self.centre) / self.reach, self.series))
