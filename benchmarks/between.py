"""The curve and its band between few, uneven samples, beside a cubic spline through them."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit

import ogive
from benchmarks.measure import figure, print_table

_SHARES = np.arange(1, 10) / 10  # Where each gap is probed.
_EQUAL = 1e-9  # In ranges of y. Smaller errors count as equal.


def _geometric(rng, points):
    return np.geomspace(10 ** rng.uniform(-4, -1), 1, points)


def _clustered(rng, points):
    centres = np.linspace(0, 1, rng.integers(3, 7))
    centres += rng.uniform(-0.2, 0.2, len(centres)) / len(centres)
    return np.resize(centres, points) + rng.uniform(0.01, 0.05) * rng.normal(size=points)


def _gappy(rng, points):
    x = (np.arange(points) + rng.uniform(-0.3, 0.3, points)) / points
    return x + rng.uniform(0.15, 0.6) * (x > rng.uniform(0.2, 0.8))


LAYOUTS = {"geometric": _geometric, "clustered": _clustered, "gappy": _gappy}
# Each shape has a place and a size, both drawn from [0.2, 0.8].
KINKS = {
    "corner": lambda x, a, b: abs(x - a) + (b - 0.5) * x,
    "hinge": lambda x, a, b: np.maximum(x - a, 0),
    "ramp": lambda x, a, b: np.clip((x - a) / b, -0.4, 0.4),
    "capped growth": lambda x, a, b: np.minimum(np.exp(3 * b * (x - a)), 1),
}
SMOOTH = {
    "step": lambda x, a, b: expit((x - a) / (0.15 * b)),
    "Gompertz": lambda x, a, b: np.exp(-np.exp((a - x) / (0.3 * b))),
    "peak": lambda x, a, b: np.exp(-(((x - a) / (0.5 * b)) ** 2)),
    "wave": lambda x, a, b: np.sin(12 * b * (x - a)),
    "decay": lambda x, a, b: np.exp(-10 * b * x),
    "saturation": lambda x, a, b: x / (x + a / 2),
}
SHAPES = KINKS | SMOOTH
READINGS = {
    "exact": lambda f, rng: f,
    "rounded": lambda f, rng: np.round(f, rng.integers(2, 5)),
    "noisy": lambda f, rng: f + 10 ** rng.uniform(-2.5, -1.3) * rng.normal(size=len(f)),
}


class Design(NamedTuple):
    kinds: tuple  # The layout, the shape and the readings.
    x: np.ndarray
    y: np.ndarray
    between: np.ndarray
    truth: np.ndarray  # Between the samples. It has a range of 1.


def design(seed):
    rng = np.random.default_rng(seed)
    kinds = tuple(str(rng.choice(list(each))) for each in (LAYOUTS, SHAPES, READINGS))
    x = np.sort(LAYOUTS[kinds[0]](rng, rng.integers(8, 41)))
    x = (x - x[0]) / (x[-1] - x[0])
    between = (x[:-1, None] + _SHARES * np.diff(x)[:, None]).ravel()
    f = SHAPES[kinds[1]](np.append(x, between), *rng.uniform(0.2, 0.8, 2))
    f /= np.ptp(f)
    return Design(kinds, x, READINGS[kinds[2]](f[: len(x)], rng), between, f[len(x) :])


def measure(case):
    """The band's share of places and of the widest gap, the worst error, and the spline's."""
    fit = ogive.fit(case.x, case.y)
    lower, upper = fit.band(case.between)
    holds = (lower - _EQUAL <= case.truth) & (case.truth <= upper + _EQUAL)
    widest = holds.reshape(-1, len(_SHARES))[np.diff(case.x).argmax()]
    curves = fit, CubicSpline(case.x, case.y)
    errors = (max(abs(curve(case.between) - case.truth).max(), _EQUAL) for curve in curves)
    return holds.mean(), widest.mean(), *errors


def run(designs=1000, first_seed=100_000) -> None:
    cases = [design(first_seed + k) for k in range(designs)]
    holds, widest, error, spline = np.transpose([measure(case) for case in cases])
    ratio, rows = error / spline, []
    groups = {name: {name} for name in LAYOUTS | READINGS}
    groups |= {"kinks": set(KINKS), "smooth": set(SMOOTH), "**all**": set(SHAPES)}
    for name, kinds in groups.items():
        own = np.array([bool(kinds & set(case.kinds)) for case in cases])
        shares = (f"{each[own].mean():.1%}" for each in (holds, widest, ratio <= 2))
        rows.append([name, own.sum(), *shares, *map(figure, np.quantile(ratio[own], [0.5, 1]))])
    header = ["Designs", "Count", "Band holds", "In the widest gap", "Within twice the spline"]
    print_table("Between the samples", [*header, "Median error / spline's", "Worst"], rows)
    rows = [
        [first_seed + k, ", ".join(cases[k].kinds), len(cases[k].x)]
        + [figure(each[k]) for each in (error, spline, ratio)]
        for k in [*np.argsort(-ratio)[:3], error.argmax()]
    ]
    header = ["Seed", "Design", "Points", "Error / range", "Spline's", "Ratio"]
    print_table("The worst ratios, and the worst error", header, rows)
