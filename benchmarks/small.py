"""The commonest call: one small fit with its errors. Also exact kinks, which invite many units."""

import subprocess
import sys

import numpy as np
from scipy.optimize import curve_fit

import ogive
from benchmarks.interfaces import GUESS, logistic
from benchmarks.measure import duration, figure, print_table, timed

JOBS = {
    "`curve_fit`": lambda x, y: np.sqrt(np.diag(curve_fit(logistic, x, y, GUESS)[1])),
    "One unit, with errors": lambda x, y: ogive.fit(x, y, 1).stderr,
    "Size chosen, with errors and warnings": lambda x, y: (
        (fit := ogive.fit(x, y)).stderr,
        fit.warnings,
    ),
}
KINKS = {
    "ramp": "np.clip(x, 0.3, 0.7)",
    "triangle wave": "abs((3 * x) % 1 - 0.5)",
}


def steps(points, count=200):
    rng, x = np.random.default_rng(points), np.linspace(0, 10, points)
    midpoint, width = rng.uniform([4, 0.5], [6, 1], (count, 2)).T[..., None]
    return x, logistic(x, 0.2, 1.3, midpoint, width) + rng.normal(0, 0.03, (count, points))


def seconds_for_each(job, x, curves, repeat=4):
    return np.array([timed(lambda y=y: job(x, y), repeat)[1] for y in curves])


def _kink(formula, points):
    """Seconds, units and error; and the peak memory in MB of a process that does only this."""
    script = f"""
import re, time, numpy as np, ogive
x = np.linspace(0, 1, {points}); y = {formula}
ogive.fit(x[::5], y[::5]); start = time.perf_counter(); fit = ogive.fit(x, y)
print(time.perf_counter() - start, fit.network.units, fit.rmse / np.ptp(y))
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)"""
    runs = [subprocess.check_output([sys.executable, "-c", script]).split() for _ in range(2)]
    return min([float(each) for each in run] for run in runs)


def run() -> None:
    rows = []
    for points in 12, 30, 100:
        peer, *ours = (seconds_for_each(job, *steps(points)) for job in JOBS.values())
        ratios = [
            f"{np.median(each) / np.median(peer):.2f} ({each.mean() / peer.mean():.2f})"
            for each in ours
        ]
        rows.append([points, duration(np.median(peer)), *ratios])
    print_table("One small fit: time over curve_fit's, median (mean)", ["Points", *JOBS], rows)

    rows = []
    for name, formula in KINKS.items():
        (seconds, units, error, memory), (longer, *_) = (_kink(formula, n) for n in (1000, 10_000))
        cells = int(units), f"{error:.2g}", figure(seconds / np.median(peer)), f"{memory:.0f} MB"
        rows.append([name, *cells, f"{longer / seconds:.1f}"])
    header = [
        "Shape",
        "Units",
        "Error / range",
        "Calls of `curve_fit`",
        "Memory",
        "10,000 points over 1,000",
    ]
    print_table("Exact kinks, 1,000 points, size chosen", header, rows)
