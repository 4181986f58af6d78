"""Reading the polynomial out of a network."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial, chebyshev
from numpy.typing import ArrayLike

from ogive.formulas.description import Notation
from ogive.model.arrays import Array, as_count, finite_floats
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import SigmoidSum

MOST_DEGREE = 40
MOST_TERMS = 1000

_BLOCK = 4096
_RANK_TOLERANCE = 1e-13
_SHOWN = 1e-4  # A printed term is right to this share of the values' range.


class Terms(Mapping[tuple[int, ...], float]):
    """A polynomial in several inputs: the coefficient of each tuple of exponents.

    `p[0, 1, 1]` multiplies x2·x3, and so does `p["x2*x3"]`, with the inputs' names if they have
    any. Call it like the network. It prints only the digits and terms that matter over the points
    that it was read on.
    """

    def __init__(self, coefficients: dict[tuple[int, ...], float], places: Array, axis: Axis):
        self._coefficients, self._places, self._axis = coefficients, places, axis
        inputs = range(len(next(iter(self))))
        names = axis.names or [f"x{index + 1}" for index in inputs]
        origins = np.broadcast_to(axis.origin, len(inputs))
        self.variables = tuple(
            f"({name} {Notation().term(-origin)})" if origin else name
            for name, origin in zip(names, origins, strict=True)
        )
        self.labels = tuple(map(self._label, self))
        self._labelled = dict(zip(self.labels, coefficients.values(), strict=True))

    def _label(self, exponents: tuple[int, ...]) -> str:
        pairs = zip(self.variables, exponents, strict=True)
        return "*".join(name + f"^{power}" * (power > 1) for name, power in pairs if power) or "1"

    def __getitem__(self, term: tuple[int, ...] | str) -> float:
        return self._labelled[term] if isinstance(term, str) else self._coefficients[term]

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return iter(self._coefficients)

    def __len__(self) -> int:
        return len(self._coefficients)

    def __repr__(self) -> str:
        text = ""
        for label, exact, place in zip(self.labels, self.values(), self._places, strict=True):
            if coefficient := round(exact, int(place)):
                factors = [each for each in (f"{abs(coefficient):.15g}", label) if each != "1"]
                text += f" {'-' if coefficient < 0 else '+'} {'*'.join(factors) or 1}"
        return ("-" if text.startswith(" -") else "") + (text[3:] or "0")

    def __call__(self, x: ArrayLike) -> Array:
        x, inputs = self._axis.numbers(x), len(self.variables)
        if x.shape[-1:] != (inputs,):
            raise ValueError(f"x must have shape (points, {inputs}), not {x.shape}")
        u, values = self._axis.to_u(x), np.zeros(x.shape[:-1])
        for exponents, coefficient in self.items():
            powers = (u[..., i] ** power for i, power in enumerate(exponents) if power)
            values += math.prod(powers, start=coefficient)
        return values[()]

    def by_name(self) -> dict[str, float]:
        return dict(self._labelled)


def as_degree(degree: int) -> int:
    if as_count(degree, "degree") > MOST_DEGREE:
        raise ValueError(f"degree must be at most {MOST_DEGREE}, not {degree}")
    return int(degree)


def read_polynomial(network: SigmoidSum, degree: int, x: ArrayLike) -> Polynomial | Terms:
    """The least-squares polynomial of the network over the points x, in plain powers of x.

    On a date axis, x counts the days since `axis.origin_date`. With several inputs, every
    product of total degree up to `degree` takes part.
    """
    x = network.points(x) if network.inputs > 1 else x
    values = np.ravel(network(x))
    points = finite_floats(network.axis.to_u(x) if network.axis.scale == "date" else x, "x")
    if not np.isfinite(values).all():
        raise ValueError("the network has no finite value at some of the points x")
    basis = Basis(points.reshape(-1, network.inputs), as_degree(degree))
    coefficients = basis.plain_powers(basis.triangle(lambda block: [values[block]]))[:, 0]
    if network.inputs == 1:
        return Polynomial(coefficients)
    return basis.terms(coefficients, Axis(names=network.axis.names), values)


class Basis:
    """Products of Chebyshev polynomials over the points' own box, lowest total degree first.

    Regression on plain powers would lose digits quickly with the degree, and away from zero.
    """

    def __init__(self, points: Array, degree: int) -> None:
        inputs = points.shape[1]
        if (terms := math.comb(inputs + degree, degree)) > MOST_TERMS:
            raise ValueError(
                f"degree {degree} in {inputs} inputs has {terms:,} terms, "
                f"and at most {MOST_TERMS:,} are allowed"
            )
        if not len(points):
            raise ValueError("x is empty")
        self.points, self.degree = points, degree
        self.low, self.high = np.array([(each.min(), each.max()) for each in points.T]).T
        self.centre = self.low / 2 + self.high / 2
        self.reach = np.where(self.low < self.high, self.high / 2 - self.low / 2, 1.0)
        factors = (
            each
            for total in range(degree + 1)
            for each in itertools.combinations_with_replacement(range(inputs), total)
        )
        self.exponents = np.array([[each.count(i) for i in range(inputs)] for each in factors])
        if inputs > 1:  # An input of 0 or 1 is its own square, so such powers are left out.
            levels = [count_distinct(each, degree + 1) for each in points.T]
            self.exponents = self.exponents[(self.exponents < levels).all(axis=1)]

    def triangle(self, columns: Callable[[slice], list[Array]]) -> Array:
        """R of the QR factorisation of the basis and further columns, which come block by block.

        R has the inner products of the whole matrix, so any regression among these can use it.
        """
        triangle: Any = None
        for start in range(0, len(self.points), _BLOCK):
            block = slice(start, start + _BLOCK)
            t = (self.points[block] - self.centre) / self.reach
            factors = zip(chebyshev.chebvander(t.T, self.degree), self.exponents.T, strict=True)
            basis = math.prod(each.T[powers] for each, powers in factors)
            rows = np.vstack([basis, *columns(block)])
            triangle = np.linalg.qr((np.hstack([triangle.T, rows]) if start else rows).T, mode="r")
        return np.pad(triangle, ((0, triangle.shape[1] - len(triangle)), (0, 0)))

    def plain_powers(self, triangle: Array, terms: int | None = None) -> Array:
        """The regression of each further column on the first terms, in plain powers of x."""
        exponents = self.exponents[:terms]
        terms, further = len(exponents), triangle[:, len(self.exponents) :]
        series, _, rank, _ = np.linalg.lstsq(
            triangle[:terms, :terms], further[:terms], _RANK_TOLERANCE
        )
        if rank < terms:
            cause = "distinct points" if len(self.centre) == 1 else "points, or dependent inputs,"
            raise ValueError(f"x has too few {cause} for a polynomial with {terms} terms")
        with np.errstate(all="ignore"):
            tables = map(self._power_table, self.centre, self.reach)
            pairs = zip(tables, exponents.T, strict=True)
            powers = math.prod(table[np.ix_(each, each)] for table, each in pairs) @ series
            largest = np.prod(np.maximum(-self.low, self.high) ** exponents, axis=1)
            rounding = np.finfo(float).eps * (largest @ abs(powers))
        if not (rounding <= 1e-3 * abs(series[1:]).sum(axis=0) + 1e-12 * abs(series[0])).all():
            raise ValueError(
                f"over these points, plain powers of x up to {exponents.max()} cancel or overflow "
                "in float64; lower the degree, or fit with x centred and scaled"
            )
        return np.asarray(powers)

    def _power_table(self, centre: float, reach: float) -> Array:
        """Column k holds the plain coefficients of Tₖ((x − centre) / reach)."""
        table = np.eye(self.degree + 1)
        for k in range(1, self.degree + 1):
            times_t = (np.roll(table[:, k - 1], 1) - centre * table[:, k - 1]) / reach
            table[:, k] = times_t if k == 1 else 2 * times_t - table[:, k - 2]
        return table

    def terms(self, coefficients: Array, axis: Axis, values: Array) -> Terms:
        """Each is printed as far as its size over the points matters beside these values."""
        sizes = np.log10(np.maximum(-self.low, self.high) + 1e-300)
        least = _SHOWN * (np.ptp(values) or abs(values[0]))
        places = np.ceil(self.exponents @ sizes - math.log10(least + 1e-300))
        exponents = map(tuple, self.exponents.tolist())
        return Terms(dict(zip(exponents, coefficients.tolist(), strict=True)), places, axis)


def count_distinct(values: Array, most: int) -> int:
    """How many different values there are, up to `most`. The first few nearly always settle it."""
    return most if len(np.unique(values[:200])) >= most else min(len(np.unique(values)), most)
