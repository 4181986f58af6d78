"""Run the named benchmarks, or all of them."""

import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version

NAMES = [
    "smooth",
    "electrodes",
    "evaluation",
    "small",
    "startup",
    "noisy",
    "coverage",
    "between",
    "features",
    "long",
    "studies",
    "reading",
    "approximation",
    "firmware",
    "proofs",
    "calculus",
    "many",
    "cluster",
    "tables",
    "surrogates",
    "boxes",
    "foreign",
    "interfaces",
]

if __name__ == "__main__":
    chosen = sys.argv[1:] or NAMES
    if unknown := set(chosen) - set(NAMES):
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(NAMES)}")
    # Before NumPy loads: one thread for everybody, and BLAS free to pick its best kernels.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba"))
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, {libraries}")
    for name in chosen:
        import_module(f"benchmarks.{name}").run()
