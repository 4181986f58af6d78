"""`approximate` beside Chebyshev interpolation and AAA, all to the same largest error."""

import itertools
import warnings

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import fft
from scipy.interpolate import AAA

import ogive
from benchmarks.measure import duration, figure, geometric_mean, print_table, timed
from benchmarks.suites import HELD_OUT, SMOOTH

_SUITE = SMOOTH | {"arctan": lambda x: np.arctan(60 * (x - 0.2))}
_FEWEST_KNOWN = dict(zip(_SUITE, [7, 10, 2, 11, 11, 18, 9, 13, 13], strict=True))
_DENSE = np.linspace(-1, 1, 200_001)
_METHODS = "ogive", "Chebyshev", "AAA"


def _ogive(function, tol):
    found = ogive.approximate(function, (-1, 1), tol=tol)
    return found, 3 * found.network.units + 1, found.calls


def _chebyshev(function, tol):
    """As Chebfun does: double the nested nodes until the series has decayed, then cut it."""
    for power in itertools.count(4):
        degree = 2**power
        series = fft.dct(function(np.cos(np.linspace(0, np.pi, degree + 1))), 1) / degree
        series[[0, -1]] /= 2
        dropped = np.cumsum(abs(series[::-1]))[::-1]
        if dropped[-degree // 8] < tol / 10:
            terms = np.count_nonzero(dropped > 0.9 * tol)
            return Chebyshev(series[:terms]), terms, degree + 1
    raise AssertionError


def _aaa(function, tol):
    """AAA on nested Chebyshev points, doubled until it also holds on those between."""
    for power in itertools.count(6):
        x = np.cos(np.linspace(0, np.pi, 2**power + 1))
        y = function(x)
        with warnings.catch_warnings(action="ignore"):
            rational = AAA(x[::2], y[::2], rtol=0.8 * tol / abs(y).max())
        if abs(rational(x) - y).max() < 0.9 * tol:
            return rational, 2 * len(rational.weights) - 1, len(x)
    raise AssertionError


def _measure(function, share):
    """For each method: parameters, calls, seconds, and the largest error over the tolerance."""
    truth = function(_DENSE)
    tol = share * np.ptp(truth)
    results = []
    for method in _ogive, _chebyshev, _aaa:
        (model, parameters, calls), seconds = timed(lambda method=method: method(function, tol), 2)
        results.append([parameters, calls, seconds, abs(model(_DENSE) - truth).max() / tol])
    return np.array(results).T


def _cells(parameters, calls, seconds, errors):
    shown = map(figure, parameters), map(figure, calls), map(duration, seconds)
    return [*(" / ".join(each) for each in shown), " / ".join(f"{e:.2f}" for e in errors)]


def _sparing_calls(function):
    """What a costly function is asked for, which is probed at 101 points only."""
    tol = 1e-6 * np.ptp(function(_DENSE))
    return ogive.approximate(function, (-1, 1), tol=tol, probes=101).calls


def run() -> None:
    _ogive(np.sin, 1e-6)
    suites = {"smooth suite": _SUITE, "held out": HELD_OUT}
    results = {
        (title, share): {name: _measure(function, share) for name, function in suite.items()}
        for title, suite in suites.items()
        for share in (1e-3, 1e-6, 1e-9)
    }
    columns = ["Parameters", "Calls", "Time", "Error / tolerance"]
    methods = " / ".join(_METHODS)
    rows = [
        [
            name,
            int(result[0, 0]) // 3,
            _FEWEST_KNOWN.get(name, ""),
            *_cells(*result),
            _sparing_calls(suite[name]),
        ]
        for title, suite in suites.items()
        for name, result in results[title, 1e-6].items()
    ]
    print_table(
        f"To a largest error of 1e-6 of the range ({methods})",
        ["Function", "Units", "Fewest known before", *columns, "Calls if costly"],
        rows,
    )
    rows = []
    for (title, share), cases in results.items():
        *costs, errors = np.stack(list(cases.values()), axis=-1)
        means = [[geometric_mean(each) for each in cost] for cost in costs]
        units = int((costs[0][0] // 3).sum())
        rows.append([title, f"{share:.0e}", units, *_cells(*means, errors.max(axis=1))])
    print_table(
        f"Geometric means, and the worst error on 200,001 points ({methods})",
        ["Functions", "Tolerance / range", "Units in all", *columns],
        rows,
    )
