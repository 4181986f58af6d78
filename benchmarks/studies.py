"""The two studies, beside the NumPy that one would write for them."""

import math
from collections import Counter

import numpy as np

import ogive
from benchmarks.measure import duration, figure, print_table, timed
from benchmarks.suites import SMOOTH

PARABOLA_X = np.random.RandomState(1).randn(10_000)
PARABOLA_Y = 3 * PARABOLA_X**2 + 2 * PARABOLA_X + 1
FROZEN = {"bias": [0, math.log(2 - math.sqrt(3))]}


def numpy_descent(x, y, start, rate, steps, adam=False, offset=False):
    """The textbook loop. Returns the weights, biases, heights and offset in one array."""
    p = np.concatenate([start.weight, start.bias, start.height, [start.offset]])
    w, b, v = p[:-1].reshape(3, -1)
    gradient, mean, square = np.zeros((3, len(p)))
    by_w, by_b, by_v = gradient[:-1].reshape(3, -1)
    for step in range(1, steps + 1):
        s = 1 / (1 + np.exp(-w[:, None] * x - b[:, None]))
        r = (v @ s + p[-1] - y) / len(x)
        slope = s * (1 - s)
        by_w[:], by_b[:], by_v[:] = v * (slope @ (r * x)), v * (slope @ r), s @ r
        gradient[-1] = r.sum() if offset else 0.0
        if adam:
            mean = 0.9 * mean + 0.1 * gradient
            square = 0.999 * square + 0.001 * gradient**2
            p -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        else:
            p -= rate * gradient
    return p


def random_network(units):
    return ogive.Network(*np.random.default_rng(0).standard_normal((3, units)))


def _descent_row(solver, points, units):
    x, start, adam = np.linspace(-1, 1, points), random_network(units), type(solver) is ogive.Adam
    y = SMOOTH["sine"](x)
    fit, ours = timed(lambda: ogive.fit(x, y, offset=False, solver=solver, start=start))
    plain, theirs = timed(lambda: numpy_descent(x, y, start, solver.rate, solver.steps, adam))
    difference = abs(np.concatenate(fit.network.centred[:3]) - plain[:-1]).max()
    sizes = (f"{each:,}" for each in (points, units, solver.steps))
    times = duration(ours), duration(theirs), figure(theirs / ours)
    return type(solver).__name__, *sizes, *times, f"{difference:.0e}"


def _descent():
    rows = [
        _descent_row(ogive.GradientDescent(0.05, 3000), 200, 30),
        _descent_row(ogive.GradientDescent(0.05, 3000), 200, 5),
        _descent_row(ogive.GradientDescent(0.05, 10), 200_000, 30),
        _descent_row(ogive.Adam(0.001, 3000), 200, 30),
        _descent_row(ogive.Adam(0.001, 1000), 10_000, 2),
    ]
    header = ["Solver", "Points", "Units", "Steps", "ogive", "NumPy", "NumPy / ogive", "Difference"]
    print_table("Descent", header, rows)


def _rates():
    x, rows = np.linspace(-1, 1, 200), []
    y = np.sin(np.pi * x) + x**2 / 2
    for kind, healthy in (ogive.GradientDescent, 0.05), (ogive.Adam, 0.01):
        for rate in healthy, 10, 30:
            fits = [
                ogive.fit(x, y, units, offset=False, solver=kind(rate, 30_000), rng=seed)
                for units in (5, 20)
                for seed in range(20)
            ]
            named = sum(f"rate {rate:g}" in " ".join(fit.warnings) for fit in fits)
            statuses = Counter(fit.status for fit in fits).most_common()
            rows.append((kind.__name__, rate, named, ", ".join(f"{n} {s}" for s, n in statuses)))
    header = ["Solver", "Rate", "Name the rate", "Statuses"]
    print_table("Rates: 5 and 20 units, 20 seeds, 30,000 steps", header, rows)


def _parabola():
    x, y, rows = PARABOLA_X, PARABOLA_Y, []
    for name, fixed in ("ogive, frozen biases", FROZEN), ("ogive, free biases", None):
        fit, seconds = timed(lambda fixed=fixed: ogive.fit(x, y, 2, fixed=fixed))
        rows.append((name, seconds, fit.network))
    p, seconds = timed(lambda: numpy_descent(x, y, random_network(2), 0.05, 1000, True, True))
    rows.append(("1,000 Adam epochs in NumPy", seconds, ogive.Network(*p[:6].reshape(3, 2), p[6])))
    print_table(
        "Two units on 3x² + 2x + 1, 10,000 points",
        ["Solver", "Time", "MSE", "Largest error of a coefficient"],
        [
            (
                name,
                duration(seconds),
                f"{np.mean((network(x) - y) ** 2):.1e}",
                f"{abs(network.polynomial(2, x).coef - [1, 2, 3]).max():.1e}",
            )
            for name, seconds, network in rows
        ],
    )


def _constructions():
    rows, x = [], np.linspace(-1, 1, 100_001)
    for degree in 1, 2, 4, 8:
        target = np.polynomial.Chebyshev.basis(degree)
        for share in 1e-8, 1e-13:
            network, seconds = timed(
                lambda p=target, tol=2 * share: ogive.from_polynomial(p, (-1, 1), tol=tol)
            )
            error = abs(network(x) - target(x)).max() / 2
            rows.append((degree, f"{share:.0e}", network.units, f"{error:.1e}", duration(seconds)))
    header = ["Degree", "tol / range", "Units", "Largest error / range", "Time"]
    print_table("`from_polynomial`, Chebyshev polynomials on [−1, 1]", header, rows)


def _numpy_explain(network, x, y):
    """The same medians, histograms, regressions, refit and correlation."""
    s = 1 / (1 + np.exp(-np.outer(x, network.weight) - network.bias))
    first = network.weight * s * (1 - s)
    for derivative in *first.T, *(first * network.weight * (1 - 2 * s)).T:
        np.median(derivative), np.histogram(derivative, 40)
    for degree in range(5):
        np.polyfit(x, s, degree, full=True)
    design = np.column_stack([s, np.ones(len(x))])
    both = np.append(network.height, network.offset), np.linalg.lstsq(design, y)[0]
    return [np.polyfit(x, design @ each, 2) for each in both], np.corrcoef(s.T)


def _explain():
    rows = []
    for points, units in (10_000, 2), (10_000, 30), (1_000_000, 2), (100_000, 30):
        network, x = random_network(units), np.random.default_rng(1).standard_normal(points)
        data = network, x, np.sin(x)
        ours = timed(lambda data=data: ogive.explain(*data))[1]
        theirs = timed(lambda data=data: _numpy_explain(*data))[1]
        rows.append((f"{points:,}", units, duration(ours), duration(theirs), figure(theirs / ours)))
    print_table("`explain`", ["Points", "Units", "ogive", "NumPy", "NumPy / ogive"], rows)


def run() -> None:
    _descent()
    _rates()
    _parabola()
    _constructions()
    _explain()
