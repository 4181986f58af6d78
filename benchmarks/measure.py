"""Timing, and printing tables."""

import time
from pathlib import Path

import numpy as np

DATA = Path(__file__).parents[2] / "shared" / "data"


def timed(job, repeat=3):
    """The job's result, and the least of its times in seconds."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return result, min(times)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def duration(seconds):
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= size or unit == "µs":
            return f"{figure(seconds / size)} {unit}"
    raise AssertionError


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.10g}"


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
