"""How tight and how quick `certify` is on fits of the smooth suite, and on their compiled code."""

import mpmath
import numpy as np

import ogive
from benchmarks.gcc import compiled, floats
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
_LONG = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_LONG |= {"negate": np.negative, "cos": np.cos, "exp": np.exp, "sin": np.sin, "sqrt": np.sqrt}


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


def _exact(name: str, text: str, units: int) -> tuple[float, float]:
    network = ogive.fit(X, SMOOTH[name](X), units).network
    bound, seconds = timed(lambda: network.certify(text))
    return bound / _true_error(network, text), seconds


def _compiled(name: str, text: str, dtype: str, share: float) -> tuple[float, float]:
    """The truth is in long double, so that its own rounding does not count."""
    x = floats(-1, 1, 1_000_000)
    truth = parse(text).evaluate(
        {"x": x.astype(np.longdouble), "pi": np.arccos(np.longdouble(-1))}, np.longdouble, _LONG
    )
    network = ogive.approximate(
        SMOOTH[name], (-1, 1), tol=share * float(np.ptp(truth)), dtype=dtype
    ).network
    bound, seconds = timed(lambda: network.certify(text, dtype=dtype), 1)
    code = compiled(network.export("c", dtype=dtype), dtype)
    return bound / float(abs(code(x) - truth).max()), seconds


def run() -> None:
    suite = [
        (name, text.replace("u", "((x + 1)/2)"), units) for name, (text, units) in _SUITE.items()
    ]
    jobs = {
        "Exact arithmetic, 2 to 18 units": [_exact(*case) for case in suite],
        "Exact arithmetic, 20 units": [_exact(name, text, 20) for name, text, _ in suite],
    }
    for dtype, share in ("float32", 1e-4), ("float32", 1e-5), ("float64", 1e-6), ("float64", 1e-12):
        jobs[f"C in {dtype}, {share:.0e} of the range"] = [
            _compiled(name, text, dtype, share) for name, text, _ in suite
        ]
    rows = []
    for title, cases in jobs.items():
        ratios, seconds = np.transpose(cases)
        times = map(duration, (np.median(seconds), seconds.max()))
        rows.append([title, f"{ratios.min():.3f}", f"{ratios.max():.3f}", *times])
    header = ["Proof", "Least bound / error", "Greatest", "Median time", "Longest"]
    print_table("Proven bounds on the smooth suite", header, rows)
