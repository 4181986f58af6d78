"""Long curves: precision beside SciPy, and how time and memory grow."""

import tracemalloc
from functools import partial

import numpy as np

import ogive
from benchmarks.measure import duration, figure, one_core, print_table, timed
from benchmarks.peer import fit_with_scipy
from benchmarks.suites import BETWEEN

NOISE = 0.05


def _sinc(x):
    return np.sinc(10 * x)


def run() -> None:
    x = np.linspace(-1, 1, 20_000)
    fit, ours = timed(partial(ogive.fit, x, _sinc(x), 20))
    rival, theirs = timed(partial(fit_with_scipy, x, _sinc(x), 20), 1)
    rows = [
        [
            name,
            f"{np.mean((curve(x) - _sinc(x)) ** 2):.1e}",
            duration(seconds),
            figure(seconds / ours),
        ]
        for name, curve, seconds in (("ogive", fit, ours), ("SciPy", rival, theirs))
    ]
    print_table(
        "sinc(10x), 20,000 exact points, 20 units", ["Fitter", "MSE", "Time", "Relative"], rows
    )

    rng, rows = np.random.default_rng(0), []
    for points in 10**5, 10**6, 10**7:
        x = rng.uniform(-1, 1, points)
        job = partial(ogive.fit, x, _sinc(x) + NOISE * rng.normal(size=points), 20)
        with one_core():
            _, alone = timed(job, 2)
        fit, together = timed(job, 2)
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1] / (2 * x.nbytes)
        tracemalloc.stop()
        error = np.sqrt(np.mean((fit(BETWEEN) - _sinc(BETWEEN)) ** 2)) / (
            NOISE * np.sqrt(61 / points)
        )
        rows.append(
            [f"{points:,}", duration(alone), duration(together), f"{peak:.2f}", f"{error:.2f}"]
        )
    header = [
        "Points",
        "One core",
        "All cores",
        "Extra memory / input",
        "Error / (noise·√(61/points))",
    ]
    print_table("The same curve with noise, x unsorted", header, rows)
