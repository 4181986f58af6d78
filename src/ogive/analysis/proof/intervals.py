"""Plain interval arithmetic, for pieces where an expression has no Taylor series.

A ball cannot end exactly at zero, so it cannot take sqrt(x) on [0, r]. An interval with exact ends
can. Every operation rounds outward, and raises ArithmeticError where it may be undefined.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from flint import arb


class Interval(NamedTuple):
    low: Any
    high: Any

    @property
    def ball(self) -> Any:
        return self.low.union(self.high)


def hull(*balls: Any) -> Interval:
    """The least interval that holds some balls."""
    if not all(ball.is_finite() for ball in balls):
        raise ArithmeticError
    return Interval(min(ball.lower() for ball in balls), max(ball.upper() for ball in balls))


def _monotone(function: Callable[..., Any]) -> Callable[..., Interval]:
    """For a function that is monotone in each operand, and defined between any two valid ones."""

    def apply(a: Interval, b: Interval | None = None) -> Interval:
        if b is None:
            return hull(*map(function, a))
        return hull(*(function(left, right) for left in a for right in b))

    return apply


def _divide(a: Interval, b: Interval) -> Interval:
    if b.low <= 0 <= b.high:
        raise ArithmeticError
    return _monotone(arb.__truediv__)(a, b)


def _magnitude(a: Interval) -> Interval:
    return hull(*map(abs, a), *([arb(0)] if a.low < 0 < a.high else []))


def _power(base: Interval, exponent: Interval) -> Interval:
    whole = exponent.low == exponent.high and exponent.low.is_integer()
    if (base.low < 0 and not whole) or (base.low <= 0 <= base.high and exponent.low < 0):
        raise ArithmeticError
    through_zero = [arb(0)] if base.low < 0 < base.high else []
    return hull(*(value**each for value in (*base, *through_zero) for each in exponent))


def _of_ball(function: Callable[[Any], Any]) -> Callable[[Interval], Interval]:
    return lambda a: hull(function(a.ball))


def _wave(function: Callable[[Any], Any], slope: Callable[[Any], Any]) -> Any:
    """Sine or cosine: exact at the ends where it is monotone, and never beyond ±1."""

    def apply(a: Interval) -> Interval:
        low, high = (_of_ball if slope(a.ball).contains(0) else _monotone)(function)(a)
        return Interval(max(low, arb(-1)), min(high, arb(1)))

    return apply


def sigmoid(z: Any) -> Any:
    return 1 / (1 + (-z).exp())


OPERATIONS: dict[str, Callable[..., Interval]] = {
    "+": _monotone(arb.__add__),
    "-": _monotone(arb.__sub__),
    "*": _monotone(arb.__mul__),
    "/": _divide,
    "^": _power,
    "negate": _monotone(arb.__neg__),
    "abs": _magnitude,
    "cbrt": _monotone(lambda x: x if x == 0 else x.sgn() * abs(x).root(3)),
    "cos": _wave(arb.cos, arb.sin),
    "cosh": lambda a: _monotone(arb.cosh)(_magnitude(a)),
    "gamma": _of_ball(arb.gamma),
    "lgamma": _of_ball(lambda x: abs(x.gamma()).log()),
    "log10": _monotone(lambda x: x.log_base(10)),
    "log2": _monotone(lambda x: x.log_base(2)),
    "max": _monotone(max),
    "min": _monotone(min),
    "sigmoid": _monotone(sigmoid),
    "sign": _monotone(arb.sgn),
    "sin": _wave(arb.sin, arb.cos),
    "tan": _of_ball(arb.tan),
    **{
        name: _monotone(getattr(arb, name))
        for name in (
            *("acos", "acosh", "asin", "asinh", "atan", "atanh", "ceil", "erf", "erfc"),
            *("exp", "expm1", "floor", "log", "log1p", "sinh", "sqrt", "tanh"),
        )
    },
}
