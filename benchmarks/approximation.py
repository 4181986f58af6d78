"""`approximate` beside Chebyshev interpolation and AAA, all to the same largest error."""

import collections
import itertools
import time
import warnings

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import fft
from scipy.interpolate import AAA

import ogive
from benchmarks.hard_functions import hard_function, share_of_tolerance
from benchmarks.measure import duration, figure, geometric_mean, print_table, timed
from benchmarks.suites import HELD_OUT, SMOOTH

_SUITE = SMOOTH | {"arctan": lambda x: np.arctan(60 * (x - 0.2))}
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
        (model, parameters, calls), seconds = timed(lambda method=method: method(function, tol))
        results.append([parameters, calls, seconds, abs(model(_DENSE) - truth).max() / tol])
    return np.array(results).T


def _cells(parameters, calls, seconds, errors):
    shown = map(figure, parameters), map(figure, calls), map(duration, seconds)
    return [*(" / ".join(each) for each in shown), " / ".join(f"{e:.2f}" for e in errors)]


def _hard_functions(count=300):
    results = collections.defaultdict(list)
    for hard in map(hard_function, range(count)):
        start = time.perf_counter()
        try:
            found = ogive.approximate(hard.function, hard.domain, **hard.options)
        except ogive.ApproximationError:
            found = None
        seconds = time.perf_counter() - start
        results[hard.kind].append((share_of_tolerance(hard, found) if found else np.nan, seconds))
    rows = []
    for kind, cases in results.items():
        shares, seconds = np.transpose(cases)
        counts = len(cases), (shares <= 1).sum(), np.isnan(shares).sum(), (shares > 1).sum()
        times = map(duration, (np.median(seconds), seconds.max()))
        rows.append([kind, *counts, f"{np.nanmax(shares):.3f}", *times])
    header = ["Kind", "Functions", "Within tolerance", "An error", "Wrong"]
    print_table(
        "Hard functions", [*header, "Worst error / tolerance", "Median time", "Longest"], rows
    )


def run() -> None:
    _ogive(np.sin, 1e-6)
    rows, suites = [], {"smooth suite": _SUITE, "held out": HELD_OUT}
    for (title, suite), share in itertools.product(suites.items(), (1e-3, 1e-6, 1e-9)):
        *costs, errors = np.stack([_measure(each, share) for each in suite.values()], axis=-1)
        means = [[geometric_mean(each) for each in cost] for cost in costs]
        units, over_aaa = int((costs[0][0] // 3).sum()), costs[2][0] / costs[2][2]
        slower = f"{figure(geometric_mean(over_aaa))} ({figure(over_aaa.max())})"
        rows.append([f"{title}, {share:.0e}", units, *_cells(*means, errors.max(axis=1)), slower])
    print_table(
        f"To a share of the range ({' / '.join(_METHODS)})",
        [
            "Functions, tolerance",
            "Units in all",
            "Parameters",
            "Calls",
            "Time",
            "Worst error / tolerance",
            "Time over AAA's (worst)",
        ],
        rows,
    )
    _hard_functions()
