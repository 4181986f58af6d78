"""Running a C function of one number, as gcc compiles it."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

_LOOP = """
T f(T);
void loop(const T *x, T *y, long n) { long i; for (i = 0; i < n; i++) y[i] = f(x[i]); }
"""


def compiled(source, dtype="float32", flags=("-O2",)):
    """The source's `f`, for arrays. The loop is a file of its own, so each value is a true call."""
    real = {"float32": "float", "float64": "double"}[dtype]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.c").write_text(source)
        Path(folder, "loop.c").write_text(_LOOP.replace("T", real))
        command = [
            "gcc",
            *flags,
            "-shared",
            "-fPIC",
            "-Wl,-Bsymbolic",
            "f.c",
            "loop.c",
            "-o",
            "f.so",
            "-lm",
        ]
        subprocess.run(command, cwd=folder, check=True)
        loop = ctypes.CDLL(str(Path(folder, "f.so"))).loop

    def function(x):
        x = np.ascontiguousarray(x, dtype)
        y = np.empty_like(x)
        loop(x.ctypes, y.ctypes, ctypes.c_long(x.size))
        return y

    return function


def floats(low, high, count):
    """Values that float32 holds exactly: both ends if it can, and the rest at random."""
    x = np.append(np.random.default_rng(0).uniform(low, high, count - 2), [low, high])
    x = x.astype(np.float32).astype(float)
    return x[(low <= x) & (x <= high)]
