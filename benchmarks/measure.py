"""Timing, and printing tables."""

import contextlib
import os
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


@contextlib.contextmanager
def one_core():
    """Confine the process, and so any library's own threads, to one core where that is possible."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if cores:
        os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        if cores:
            os.sched_setaffinity(0, cores)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def duration(seconds):
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{figure(seconds / size)} {unit}"


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,.15g}"


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
