"""Seeded functions that hide something from even probes, each with a grid that shows it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Hard(NamedTuple):
    kind: str
    function: Callable
    domain: tuple[float, float]
    place: float  # Of the feature.
    options: dict

    def grid(self, count=20_000):
        """Even points, and geometric ones toward both ends, zero and the feature."""
        low, high = self.domain
        anchors = np.array([low, high, 0.0, self.place])[:, None]
        distances = np.geomspace(1e-24, 1, count) * (high - low)
        x = [np.linspace(low, high, 5 * count), anchors, anchors + distances, anchors - distances]
        return np.unique(np.concatenate(x, axis=None).clip(low, high))


def _narrow(rng):
    """A feature at an end or at zero, from 1e-3 to 1e-10 of the domain wide."""
    length = 10 ** rng.uniform(-1, 6)
    low, high, place = (
        length * np.array([[0, 1, 0], [-0.3, 1, 0], [0, 1, 1], [2, 3, 2]])[rng.integers(4)]
    )
    width, ground = length * 10 ** rng.uniform(-10, -3), rng.integers(2)
    shape = [
        lambda s: s * np.exp(-s),
        lambda s: np.exp(-((s - 3) ** 2)),
        lambda s: s * s / (1 + s**4),
        lambda s: np.exp(-s) * np.sin(3 * s),
    ][rng.integers(4)]

    def function(x):
        return shape(abs(x - place) / width) + ground * np.sin(2 * x / length)

    return Hard("narrow", function, (low, high), place, {"tol": 10 ** rng.uniform(-4.5, -2)})


def _cusp(rng):
    place, power, ground = rng.uniform(0.02, 0.98), rng.uniform(0.1, 0.9), rng.integers(2)
    depth, is_odd = 10 ** rng.uniform(-1.5, 0), rng.random() < 0.3

    def function(x):
        side = np.sign(x - place) if is_odd else 1
        return depth * side * abs(x - place) ** power + ground * np.cos(3 * x)

    return Hard("cusp", function, (0, 1), place, {"tol": depth * 10 ** rng.uniform(-2.5, -1)})


def _decades(rng):
    """On either axis, to an absolute or a relative tolerance."""
    low = 10 ** rng.uniform(-8, 0)
    high = low * 10 ** rng.uniform(3, 10)
    place, power = low * (high / low) ** rng.uniform(0.1, 0.9), rng.uniform(0.3, 1.5)
    function = [
        lambda x: np.log1p(x / place),
        lambda x: (x / place) ** power / (1 + (x / place) ** 2),
        lambda x: (x / place) ** -power + 1,
        lambda x: 2 + np.sin(power * np.log(x)),
    ][rng.integers(4)]
    share, extent = 10 ** rng.uniform(-5, -2), np.ptp(function(np.geomspace(low, high, 999)))
    options = {"rtol": share} if rng.random() < 0.5 else {"tol": share * extent}
    return Hard(
        "decades",
        function,
        (low, high),
        place,
        options | {"xscale": rng.choice(["linear", "log"]).item()},
    )


def hard_function(seed):
    return (_narrow, _cusp, _decades)[seed % 3](np.random.default_rng(seed))


def share_of_tolerance(hard, model):
    """The largest error on the function's own grid, over that allowed."""
    truth = hard.function(x := hard.grid())
    allowed = np.maximum(hard.options.get("tol", 0), hard.options.get("rtol", 0) * abs(truth))
    return float((abs(model(x) - truth) / allowed).max())
