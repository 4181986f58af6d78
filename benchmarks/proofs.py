"""How tight and how quick `certify` is on fits of the smooth suite."""

import mpmath
import numpy as np

import ogive
from benchmarks.measure import duration, print_table, timed
from benchmarks.suites import SMOOTH, X
from ogive.formulas.expression import parse

# Each function, with the fewest units known to reach an error of 1e-6 of its range.
_SUITE = {
    "sine": ("sin(2*pi*x)", 7),
    "Runge": ("1/(1 + 25*x^2)", 10),
    "exponential": ("exp(2*x)", 2),
    "chirp": ("sin(3*(x + 1)^2)", 11),
    "damped": ("exp(-2*(x + 1))*cos(12*x)", 11),
    "Nielsen": ("0.2 + 0.4*u^2 + 0.3*u*sin(15*u) + 0.05*cos(50*u)", 18),
    "root": ("sqrt(x + 1.01)", 9),
    "humps": ("1/((u - 0.3)^2 + 0.01) + 1/((u - 0.9)^2 + 0.04)", 13),
}
_OPERATIONS = {
    "+": mpmath.fadd,
    "-": mpmath.fsub,
    "*": mpmath.fmul,
    "/": mpmath.fdiv,
    "^": mpmath.power,
    "negate": mpmath.fneg,
    **{name: getattr(mpmath, name) for name in ("cos", "exp", "sin", "sqrt")},
}


@mpmath.workdps(40)
def _true_error(network: ogive.Network, text: str) -> float:
    """The largest error in 40 digits, as float64 adds its own: a grid, then a closer look."""
    expression = parse(text)
    units = np.column_stack([network.height, network.weight, network.bias]).tolist()

    def error(at: float) -> float:
        x = mpmath.mpf(at)
        value = sum(h / (1 + mpmath.exp(-(w * x + b))) for h, w, b in units) + network.offset
        return abs(value - expression.evaluate({"x": x, "pi": mpmath.pi}, mpmath.mpf, _OPERATIONS))

    x = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 1001))
    worst = np.argmax([error(at) for at in x])
    return float(max(map(error, np.linspace(x[max(worst - 1, 0)], x[min(worst + 1, 1000)], 41))))


def _row(name: str, text: str, units: int) -> list:
    function, dense = SMOOTH[name], np.linspace(-1, 1, 200_001)
    network = ogive.fit(X, function(X), units).network
    bound, seconds = timed(lambda: network.certify(text))
    errors = _true_error(network, text), abs(network(dense) - function(dense)).max()
    ratios = [f"{bound / error:.4f}" for error in errors]
    return [name, units, f"{bound / np.ptp(function(X)):.1e}", *ratios, duration(seconds)]


def run() -> None:
    print_table(
        "Proven bounds",
        [
            "Function",
            "Units",
            "Bound / range",
            "Bound / true error",
            "Bound / float64 error",
            "Time",
        ],
        [
            _row(name, text.replace("u", "((x + 1)/2)"), units)
            for name, (text, size) in _SUITE.items()
            for units in (size, 20)
        ],
    )
