"""How long the command takes from start to end, beside importing what it is built on."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import duration, print_table, timed

EXAMPLE = Path(__file__).parents[1] / "examples" / "simulated_growth.csv"


def run() -> None:
    with tempfile.TemporaryDirectory() as cache:

        def seconds(*arguments, repeat=7):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            command = [sys.executable, *arguments]
            return timed(
                partial(subprocess.run, command, env=environment, capture_output=True, check=True),
                repeat,
            )[1]

        fit = "-m", "ogive", "fit", EXAMPLE
        times = {
            "`ogive fit`, first run, compiling": seconds(*fit, repeat=1),
            "`ogive fit`, later runs": seconds(*fit),
            "`import numba, scipy.linalg`": seconds("-c", "import numba, scipy.linalg"),
            "`ogive --help`": seconds("-m", "ogive", "--help"),
            "`import numba`": seconds("-c", "import numba"),
        }
    print_table(
        "Start-up", ["Command", "Time"], [[name, duration(each)] for name, each in times.items()]
    )
