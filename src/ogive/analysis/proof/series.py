"""An expression's operations on Taylor series whose coefficients are balls.

Where the first coefficient is a ball of many values, the result holds the series about each of
them. An operation that may not be analytic there raises ArithmeticError.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from flint import arb, arb_series

Series: TypeAlias = Any


def constant(value: Any) -> Series:
    return arb_series([value])


def _checked(function: Callable[..., Series]) -> Callable[..., Series]:
    def apply(*operands: Series) -> Series:
        result = function(*operands)
        if not all(coefficient.is_finite() for coefficient in result.coeffs()):
            raise ArithmeticError
        return result

    return apply


def _sign(a: Series) -> int:
    if a[0] > 0:
        return 1
    if a[0] < 0:
        return -1
    raise ArithmeticError


def _positive(a: Series) -> Series:
    if _sign(a) < 0:
        raise ArithmeticError
    return a


def _inverse(a: Series) -> Series:
    _sign(a)
    return a.inv()


def _log(a: Series) -> Series:
    return _positive(a).log()


def _sqrt(a: Series) -> Series:
    return _positive(a).sqrt()


def _power(base: Series, exponent: Series) -> Series:
    count = exponent[0].unique_fmpz() if exponent.length() <= 1 and exponent[0].is_exact() else None
    if count is None or abs(count) > 2**32:
        return (exponent * _log(base)).exp()
    result, factor = constant(1), base if count >= 0 else _inverse(base)
    for bit in f"{abs(int(count)):b}":
        result = result * result * factor if bit == "1" else result * result
    return result


def sigmoid(z: Series) -> Series:
    """Written with the exponential that decays, whose wide balls do no harm."""
    if z[0].mid() > 0:
        return _inverse(1 + (-z).exp())
    return 1 - _inverse(1 + z.exp())


def _asinh(a: Series) -> Series:
    sign = 1 if a[0].mid() > 0 else -1
    return sign * _log(sign * a + _sqrt(a * a + 1))


def _whole(rounding: Callable[[Any], Any]) -> Callable[[Series], Series]:
    def apply(a: Series) -> Series:
        if a[0].contains_integer():
            raise ArithmeticError
        return constant(rounding(a[0]))

    return apply


# Nothing here divides a series, which some versions of python-flint fail to do for zero.
_OPERATIONS: dict[str, Callable[..., Series]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a * _inverse(b),
    "^": _power,
    "negate": operator.neg,
    "abs": lambda a: _sign(a) * a,
    "acosh": lambda a: _log(a + _sqrt(a - 1) * _sqrt(a + 1)),
    "asinh": _asinh,
    "atanh": lambda a: (_log(1 + a) - _log(1 - a)) * 0.5,
    "cbrt": lambda a: _sign(a) * (_log(_sign(a) * a) * (1 / arb(3))).exp(),
    "ceil": _whole(arb.ceil),
    "cosh": lambda a: (a.exp() + (-a).exp()) * 0.5,
    "expm1": lambda a: a.exp() - 1,
    "floor": _whole(arb.floor),
    "lgamma": lambda a: a.lgamma() if a[0] > 0 else _log(_sign(gamma := a.gamma()) * gamma),
    "log": _log,
    "log10": lambda a: _log(a) * (1 / arb(10).log()),
    "log1p": lambda a: _log(1 + a),
    "log2": lambda a: _log(a) * (1 / arb(2).log()),
    "max": lambda a, b: a if _sign(a - b) > 0 else b,
    "min": lambda a, b: b if _sign(a - b) > 0 else a,
    "sigmoid": sigmoid,
    "sign": lambda a: constant(_sign(a)),
    "sinh": lambda a: (a.exp() - (-a).exp()) * 0.5,
    "sqrt": _sqrt,
    "tanh": lambda a: 2 * sigmoid(2 * a) - 1,
    **{
        name: getattr(arb_series, name)
        for name in ("acos", "asin", "atan", "cos", "erf", "erfc", "exp", "gamma", "sin", "tan")
    },
}
OPERATIONS = {name: _checked(function) for name, function in _OPERATIONS.items()}
