"""Evaluating 20 units, beside the NumPy one-liner and JAX."""

import timeit

import jax
import numpy as np
from scipy.special import expit

import ogive
from benchmarks.measure import duration, figure, one_core, print_table


def run() -> None:
    rng = np.random.default_rng(0)
    w, b, v = rng.normal(size=(3, 20)) * [[8], [4], [1]]
    rows = []
    with one_core(), jax.enable_x64(True):
        compiled = jax.jit(lambda x: jax.nn.sigmoid(x[:, None] * w + b) @ v)
        rivals = (
            ogive.Network(w, b, v),
            lambda x: expit(x[:, None] * w + b) @ v,
            lambda x: np.asarray(compiled(x)),
        )
        for points in 1, 1000, 10**6:
            x, calls = rng.uniform(-1, 1, points), max(1, 10_000 // points)
            times = [
                min(timeit.repeat(lambda f=f, x=x: f(x), number=calls, repeat=7)) / calls
                for f in rivals
            ]
            rows.append([f"{points:,}", *map(duration, times), figure(times[1] / times[0])])
    print_table(
        "Evaluation, 20 units", ["Points", "ogive", "NumPy", "JAX", "Times faster than NumPy"], rows
    )
