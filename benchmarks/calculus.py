"""Calculus on a network of 20 units, beside what NumPy and SciPy offer for the same job."""

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import expit

import ogive
from benchmarks.measure import duration, figure, print_table, timed
from benchmarks.suites import SMOOTH, X


def _seconds(job) -> float:
    """Quick jobs are repeated more often."""
    return timed(job, repeat=max(3, int(0.05 / timed(job)[1])))[1]


def run() -> None:
    network = ogive.fit(X, SMOOTH["chirp"](X), 20).network
    weight, bias, height, offset = network.weight, network.bias, network.height, network.offset
    derivative, antiderivative = network.derivative(), network.antiderivative()

    def plain(x):
        return expit(np.multiply.outer(x, weight) + bias) @ height + offset

    def plain_derivative(x):
        value = expit(x[:, None] * weight + bias)
        return (value * (1 - value)) @ (height * weight)

    def plain_antiderivative(x):
        return np.logaddexp(0, x[:, None] * weight + bias) @ (height / weight) + offset * x

    def scan_for_roots():
        grid = np.linspace(-1, 1, 1001)
        changes = np.flatnonzero(np.diff(plain(grid) > 0.3))
        return [brentq(lambda x: plain(x) - 0.3, grid[i], grid[i + 1]) for i in changes]

    jobs = []
    for name, ours, theirs in (
        ("derivative", derivative, plain_derivative),
        ("antiderivative", antiderivative, plain_antiderivative),
    ):
        for count in 1, 1000, 10**6:
            x = np.linspace(-1, 1, count)
            times = _seconds(lambda f=ours, x=x: f(x)), _seconds(lambda f=theirs, x=x: f(x))
            jobs.append((f"{name}, n = {count:,}", "NumPy", *times))
    times = _seconds(lambda: network.integrate(-1, 1)), _seconds(lambda: quad(plain, -1, 1))
    jobs.append(("integrate", "`quad`", *times))
    times = _seconds(lambda: network.solve(0.3)), _seconds(scan_for_roots)
    jobs.append(("solve", "1,001 points and `brentq`, which can miss roots", *times))

    print_table(
        "Calculus, 20 units",
        ["Job", "ogive", "Peer", "Its time", "Peer / ogive"],
        [(job, duration(a), peer, duration(b), figure(b / a)) for job, peer, a, b in jobs],
    )
