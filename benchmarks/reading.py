"""Reading large files, beside pandas.read_csv when told how each file is written."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import duration, print_table
from ogive import read_table

ROWS = 10**6
_BLOCK = 10**5

# The peak memory of a read is measured in a process of its own.
_MEASURE = """
import resource, sys, time, pyarrow.csv
from ogive.tables import read_table
def peak():
    if sys.platform == "linux":  # There, getrusage starts from the parent's peak.
        return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
before, start = peak(), time.perf_counter()
read_table(sys.argv[1]).curve()
print(time.perf_counter() - start, peak() - before)
"""


def _numbers(template):
    x, y = np.random.default_rng(0).uniform(0, 100, (2, _BLOCK)).tolist()
    return "".join(map(template.format, x, y)) * (ROWS // _BLOCK)


def _dates():
    instants = np.datetime64("2020-01-01T00:00:00") + 61 * np.arange(ROWS)
    return [instant.replace("T", " ") for instant in instants.astype(str).tolist()]


def _files():
    """Each file's name and text, and what pandas must be told to read it."""
    full, short = _numbers("{!r},{!r}\n"), _numbers("{:.4f},{:.4f}\n")
    yield "clean, 17 digits", "x,y\n" + full, {}
    yield "clean, 4 decimals", "x,y\n" + short, {}
    yield (
        "title, semicolons, decimal commas",
        "Ofen bei 20 °C\n\nZeit;Wert\n" + short.translate(str.maketrans(",.", ";,")),
        {"skiprows": 2, "sep": ";", "decimal": ","},
    )
    yield "aligned with spaces", "x y\n" + _numbers("{:10.4f}{:12.4f}\n"), {"sep": r"\s+"}
    yield "gaps and empty lines", "x,y\n" + short.replace("77\n", "77\n1.5,NA\n\n"), {}
    dates = _dates()
    yield "ISO dates", "x,y\n" + "".join(f"{d},1.5\n" for d in dates), {"parse_dates": ["x"]}
    yield (
        "day-first dates",
        "x,y\n" + "".join(f"{d[8:10]}/{d[5:7]}/{d[:4]}{d[10:]},1.5\n" for d in dates),
        {"parse_dates": ["x"], "date_format": "%d/%m/%Y %H:%M:%S"},
    )


def _seconds(read, *args, **options):
    """The least wall-clock and processor time of several reads."""
    times = []
    while len(times) < 9 and sum(wall for wall, _ in times) < 2:
        wall, processor = time.perf_counter(), time.process_time()
        read(*args, **options)
        times.append((time.perf_counter() - wall, time.process_time() - processor))
    return np.min(times, axis=0)


def _compare(path):
    rows = []
    for name, text, options in _files():
        path.write_text(text, "utf-8")
        peer = _seconds(pd.read_csv, path, **options)
        ours = _seconds(lambda: read_table(path).curve())
        rows.append(
            [name, duration(peer[0]), duration(ours[0]), *(f"{ratio:.2f}" for ratio in ours / peer)]
        )
    header = ["File", "pandas", "ogive", "Ratio", "Ratio of processor time"]
    print_table(f"Reading {ROWS:,} rows, both on all cores", header, rows)


def _scale(path):
    text, rows = _numbers("{:.4f},{:.4f}\n"), []
    for copies in (1, 10):
        path.write_text("x,y\n" + text * copies, "utf-8")
        runs = [subprocess.check_output([sys.executable, "-c", _MEASURE, path]) for _ in range(3)]
        seconds, megabytes = min(tuple(map(float, output.split())) for output in runs)
        rows.append([f"{copies * ROWS:,}", duration(seconds), f"{megabytes:.0f} MiB"])
    print_table("Reading ten times as much", ["Rows", "Time", "Added memory"], rows)


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _compare(Path(folder, "table.csv"))
        _scale(Path(folder, "table.csv"))
