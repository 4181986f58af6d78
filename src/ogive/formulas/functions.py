"""What an expression may use, and its meaning on NumPy arrays."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np


def _special(name: str) -> Callable[[Any], Any]:
    """A function of scipy.special, which is slow to import."""
    return lambda x: getattr(import_module("scipy.special"), name)(x)


CONSTANTS = {"pi": np.pi, "e": np.e}

OPERATORS: dict[str, Callable[..., Any]] = {"+": np.add, "-": np.subtract, "negate": np.negative}
OPERATORS |= {"*": np.multiply, "/": np.divide, "^": np.power}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "acos": np.arccos,
    "acosh": np.arccosh,
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "atanh": np.arctanh,
    "cbrt": np.cbrt,
    "ceil": np.ceil,
    "cos": np.cos,
    "cosh": np.cosh,
    "erf": _special("erf"),
    "erfc": _special("erfc"),
    "exp": np.exp,
    "expm1": np.expm1,
    "floor": np.floor,
    "gamma": _special("gamma"),
    "lgamma": _special("gammaln"),
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "max": np.maximum,
    "min": np.minimum,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "sign": np.sign,
    "sin": np.sin,
    "sinh": np.sinh,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
}

BINARY = {"+", "-", "*", "/", "^", "max", "min"}

ALIASES = {
    **{f"arc{name}": f"a{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
    **dict.fromkeys(["expit", "logistic", "σ"], "sigmoid"),
    "ln": "log",
    "maximum": "max",
    "minimum": "min",
    "pow": "^",
    "π": "pi",
}
