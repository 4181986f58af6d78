"""Exact samples of smooth functions, beside SciPy's Levenberg-Marquardt."""

from functools import partial

import numpy as np

import ogive
from benchmarks.measure import duration, figure, geometric_mean, print_table, timed
from benchmarks.peer import best_of_ten, fit_with_scipy
from benchmarks.suites import HELD_OUT, SMOOTH, X, relative_error

UNEVEN = np.sort(np.append(np.random.default_rng(0).uniform(-1, 1, 198), [-1, 1]))
COLUMNS = ["ogive's error", "SciPy's", "Times lower", "ogive's time", "SciPy's", "Times faster"]


def _race(functions, units, x=X, peer=fit_with_scipy):
    """For each function: both errors, both times, and Σ|height| in ranges of y."""
    results = []
    for function in functions.values():
        y = function(x)
        fit, ours = timed(partial(ogive.fit, x, y, units))
        rival, theirs = timed(partial(peer, x, y, units), 1)
        errors = relative_error(fit, function), relative_error(rival, function)
        results.append([*errors, ours, theirs, abs(fit.network.height).sum() / np.ptp(y)])
    return np.array(results)


def _cells(error, peer_error, time, peer_time, _heights):
    ratios = figure(peer_error / error), figure(peer_time / time)
    return [
        f"{error:.1e}",
        f"{peer_error:.1e}",
        ratios[0],
        duration(time),
        duration(peer_time),
        ratios[1],
    ]


def _means(results):
    return _cells(*map(geometric_mean, results.T))


def run() -> None:
    ogive.fit(X, X**3, 5)
    fit_with_scipy(X, X**3, 5)
    for title, functions in ("Smooth suite", SMOOTH), ("Held-out functions", HELD_OUT):
        results = _race(functions, 20)
        rows = [
            [name, *_cells(*row), figure(row[-1])]
            for name, row in zip(functions, results, strict=True)
        ]
        rows.append(["**geometric mean**", *(f"**{cell}**" for cell in _means(results)), ""])
        print_table(f"{title}, 20 units", ["Function", *COLUMNS, "Heights / range"], rows)

    both, rows = SMOOTH | HELD_OUT, []
    for name, race in {
        "3 units, best of ten": partial(_race, both, 3, peer=best_of_ten),
        "5 units, best of ten": partial(_race, both, 5, peer=best_of_ten),
        "10 units": partial(_race, both, 10),
        "20 units, uneven x": partial(_race, both, 20, UNEVEN),
        "40 units": partial(_race, both, 40),
    }.items():
        results = race()
        worst = (results[:, [1, 3]] / results[:, [0, 2]]).min(axis=0)
        rows.append([name, *_means(results), *map(figure, worst)])
    print_table(
        "Other sizes, both suites", ["Case", *COLUMNS, "Least gain in error", "in time"], rows
    )
