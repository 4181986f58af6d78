"""Proven bounds on the difference between a network and an expression, over one piece of x.

On a piece, x = centre + radius·t with |t| ≤ 1. A Taylor model is a polynomial in t with a bound on
what it leaves out. Heights cancel inside the polynomial's coefficients, where nothing is lost.
"""

import contextlib
import functools
import math
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_poly, arb_series, ctx

from ogive.analysis.proof import intervals, series
from ogive.analysis.proof.intervals import Interval, hull
from ogive.analysis.proof.series import Series
from ogive.formulas.description import Formula
from ogive.formulas.expression import Expression
from ogive.model.arrays import Array

_BITS = 192
_TERMS = 20
_NODES = 256
# A polynomial of degree n exceeds its largest value at N Chebyshev nodes by at most a factor
# 1/cos(nπ/2N) (Ehlich and Zeller, 1964). The sum at a node takes _TERMS rounded products of
# rounded numbers, and so errs by far less than _ROUNDING times the coefficients' absolute sum.
_BETWEEN_NODES = 1 / math.cos(_TERMS * math.pi / (2 * _NODES))
_ROUNDING = 1e-13
_UNDERFLOW = 1e-305

_settings_lock = threading.Lock()


@contextlib.contextmanager
def ball_settings() -> Iterator[None]:
    """Set FLINT's precision and length of series, which are global, for a while."""
    with _settings_lock:
        before = ctx.prec, ctx.cap
        ctx.prec, ctx.cap = _BITS, _TERMS + 1
        try:
            yield
        finally:
            ctx.prec, ctx.cap = before


class Model(NamedTuple):
    """On `piece`, a function lies within `remainder` of `polynomial`."""

    piece: Interval
    polynomial: Any
    remainder: float

    @property
    def doubt(self) -> float:
        """How far the function may lie from the polynomial of the balls' centres."""
        return self.remainder + above(sum((ball.rad() for ball in self.polynomial.coeffs()), arb()))

    @property
    def magnitudes(self) -> tuple[float, float]:
        """Bounds below and above on the size of the function."""
        first, *others = [*map(abs, self.polynomial.coeffs()), arb()]
        reach = sum(others, arb(self.remainder))
        return max(math.nextafter(float((first - reach).lower()), 0), 0.0), above(first + reach)

    def narrowed(self, piece: Interval) -> "Model":
        """The same model on a part of its piece."""
        (centre, radius), (new_centre, new_radius) = _disc(self.piece), _disc(piece)
        t = arb_poly([(new_centre - centre) / radius, new_radius / radius])
        return Model(piece, self.polynomial(t), self.remainder)


def network_model(formula: Formula, piece: Interval) -> Model:
    def network(x: Series) -> Series:
        u = (series.OPERATIONS["log"](x) if formula.scale == "log" else x) - formula.origin[0]
        total = u * formula.slope[0] + formula.offset
        for height, weight, bias in _units(formula):
            total += series.sigmoid(u * weight + bias) * height
        return total

    try:
        return _model(piece, *map(network, _variable(piece)))
    except ArithmeticError:
        values = series.constant(_network_values(formula, piece))
        return _model(piece, values, values)


def _network_values(formula: Formula, piece: Interval) -> Any:
    """A ball that holds the network, since each term is monotone. Heights do not cancel."""
    ends = [(x.log() if formula.scale == "log" else x) - formula.origin[0] for x in piece]
    total = arb(formula.offset)
    if slope := formula.slope[0]:
        total += ends[0].union(ends[1]) * slope
    for height, weight, bias in _units(formula):
        # On a logarithmic axis, x = 0 has no finite u.
        limit = arb(weight < 0) if weight else intervals.sigmoid(arb(bias))
        first, last = (
            intervals.sigmoid(weight * u + bias) if u.is_finite() else limit for u in ends
        )
        total += first.union(last) * height
    return total


class _Enclosure(NamedTuple):
    """A part of an expression: its values, and its series about any point and about the centre."""

    values: Interval
    anywhere: Series
    central: Series

    @classmethod
    def frozen(cls, values: Interval) -> "_Enclosure":
        """A part taken as an unknown constant, which at any one x it is."""
        constant = series.constant(values.ball)
        return cls(values, constant, constant)


def _apply(name: str, *operands: _Enclosure) -> _Enclosure:
    """Keep an operation's series if it has one that says more than its interval does."""
    values, anywhere, central = zip(*operands, strict=True)
    interval = intervals.OPERATIONS[name](*values)
    with contextlib.suppress(ArithmeticError):
        wide = series.OPERATIONS[name](*anywhere)
        if wide[_TERMS].abs_upper() <= (interval.high - interval.low).upper():
            return _Enclosure(interval, wide, series.OPERATIONS[name](*central))
    return _Enclosure.frozen(interval)


_OPERATIONS = {name: functools.partial(_apply, name) for name in intervals.OPERATIONS}


def expression_model(expression: Expression, piece: Interval) -> Model:
    def constant(value: Any) -> _Enclosure:
        return _Enclosure.frozen(hull(arb(value)))

    x = _Enclosure(piece, *_variable(piece))
    names = {"x": x, "pi": constant(arb.pi()), "e": constant(arb.const_e())}
    _, anywhere, central = expression.evaluate(names, constant, _OPERATIONS)
    return _model(piece, anywhere, central)


def _variable(piece: Interval) -> tuple[Series, Series]:
    """x as a series in t, about any point of the piece and about its centre."""
    centre, radius = _disc(piece)
    return arb_series([piece.ball, radius]), arb_series([centre, radius])


def _model(piece: Interval, anywhere: Series, central: Series) -> Model:
    """Lagrange's remainder is the next coefficient, of the series about some point of the piece."""
    remainder = above(anywhere[_TERMS])
    if not remainder < math.inf:
        raise ArithmeticError
    return Model(piece, arb_poly(central.coeffs()[:_TERMS]), remainder)


def largest_difference(first: Model, second: Model) -> tuple[float, float]:
    """Bounds below and above on the largest |first − second| over their common piece."""
    difference = first.polynomial - second.polynomial
    balls = difference.coeffs()
    coefficients = np.array([float(ball.mid()) for ball in balls])
    with np.errstate(over="ignore", invalid="ignore"):
        largest = float(abs(_node_powers()[:, : len(balls)] @ coefficients).max())
        rounding = _ROUNDING * float(abs(coefficients).sum()) + _UNDERFLOW
    unknown = Model(first.piece, difference, first.remainder + second.remainder).doubt
    high = ((largest + rounding) * _BETWEEN_NODES + unknown) * (1 + _ROUNDING)
    if not high < math.inf:
        raise ArithmeticError
    return largest - rounding - unknown, high


def above(ball: Any) -> float:
    """A float that is no less than the ball's magnitude."""
    return math.nextafter(float(ball.abs_upper()), math.inf)


@functools.cache
def _node_powers() -> Array:
    nodes = [(arb(2 * index + 1) / (2 * _NODES)).cos_pi() for index in range(_NODES)]
    return np.array([[float(node**power) for power in range(_TERMS)] for node in nodes])


def _disc(piece: Interval) -> tuple[Any, Any]:
    return (piece.low + piece.high) / 2, (piece.high - piece.low) / 2


def _units(formula: Formula) -> Iterator[tuple[float, float, float]]:
    columns = formula.height, formula.weight[:, 0], formula.bias
    return zip(*(column.tolist() for column in columns), strict=True)
