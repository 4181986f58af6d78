"""Calculus on a network of 20 units, beside what NumPy and SciPy offer for the same job."""

import timeit

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import expit

import ogive


def _seconds(job) -> float:
    job()
    timer = timeit.Timer(job)
    calls = max(1, int(0.02 / timer.timeit(1)))
    return min(timer.repeat(3, calls)) / calls


def run() -> None:
    samples = np.linspace(-1, 1, 200)
    network = ogive.fit(samples, np.sin(3 * (samples + 1) ** 2), 20).network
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

    print("| Job | ogive (ms) | Peer | Peer (ms) | Peer / ogive |\n|---|---|---|---|---|")
    for job, peer, ours, theirs in jobs:
        print(f"| {job} | {1e3 * ours:.3g} | {peer} | {1e3 * theirs:.3g} | {theirs / ours:.2g} |")
