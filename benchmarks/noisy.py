"""Noisy curves: the error beside a smoothing spline's, the size, coverage and outliers."""

from functools import partial

import numpy as np
from scipy.interpolate import make_smoothing_spline
from scipy.special import expit

import ogive
from benchmarks.measure import duration, geometric_mean, print_table, timed

# On [0, 1] SciPy's search for the smoothing parameter is too coarse, and fails on fast waves.
SPLINE_SCALE = 30.0
X = np.linspace(0, 1, 300)
BETWEEN = np.linspace(0, 1, 4001)


def _bell(x, centre, width):
    return np.exp(-(((x - centre) / width) ** 2) / 2)


SHAPES = {
    "step": lambda x: expit((x - 0.55) / 0.04),
    "rise and fall": lambda x: expit((x - 0.25) / 0.03) - 0.8 * expit((x - 0.7) / 0.04),
    "Gompertz": lambda x: np.exp(-np.exp(-10 * (x - 0.35))),
    "peak": lambda x: _bell(x, 0.45, 0.06),
    "Lorentz peak": lambda x: 1 / (1 + ((x - 0.6) / 0.05) ** 2),
    "two peaks": lambda x: _bell(x, 0.25, 0.04) + 0.7 * _bell(x, 0.6, 0.09),
    "slow wave": lambda x: np.sin(9 * x),
    "fast wave": lambda x: np.sin(32 * x),
    "chirp": lambda x: np.sin(20 * x**2),
    "damped wave": lambda x: np.exp(-3 * x) * np.cos(20 * x),
    "decay": lambda x: np.exp(-8 * x),
    "power tail": lambda x: 1 / (1 + 12 * x),
    "saturation": lambda x: x / (x + 0.1),
    "uptake and loss": lambda x: np.exp(-4 * x) - np.exp(-15 * x),
}


def _noisy(shape, rng):
    return shape(X) + 0.1 * shape(X).std() * rng.normal(size=len(X))


def _against_the_spline(draws=20):
    rows, ratios, speeds = [], [], []
    rng = np.random.default_rng(0)
    for name, shape in SHAPES.items():
        squares, seconds, sizes = np.zeros(2), np.zeros(2), []
        for _ in range(draws):
            y = _noisy(shape, rng)
            fit, ours = timed(partial(ogive.fit, X, y), 1)
            spline, theirs = timed(partial(make_smoothing_spline, SPLINE_SCALE * X, y), 1)
            curves = fit(BETWEEN), spline(SPLINE_SCALE * BETWEEN)
            squares += [np.mean((curve - shape(BETWEEN)) ** 2) for curve in curves]
            seconds += ours / draws, theirs / draws
            sizes.append(fit.network.units)
        ratios.append(np.sqrt(squares[0] / squares[1]))
        speeds.append(seconds)
        rows.append([name, f"{np.median(sizes):.0f}", f"{ratios[-1]:.2f}", *map(duration, seconds)])
    times = (duration(geometric_mean(each)) for each in np.transpose(speeds))
    rows.append(["**geometric mean**", "", f"**{geometric_mean(ratios):.2f}**", *times])
    print_table("Noisy curves", ["Shape", "Units", "Error / spline's", "ogive", "Spline"], rows)


def _true_count(draws=400):
    rng, right = np.random.default_rng(1), 0
    for draw in range(draws):
        units = 1 + draw % 4
        midpoint = (np.arange(units) + rng.uniform(0.3, 0.7, units)) / units
        height = rng.uniform(0.5, 2, units) * rng.choice([-1, 1], units)
        truth = ogive.Network.from_steps(midpoint, rng.uniform(0.02, 0.1, units) / units, height)
        right += ogive.fit(X, _noisy(truth, rng)).network.units == units
    return right / draws


def coverage(draws=1000, **options):
    """How often each 95% interval holds the truth, for one step of chosen size on 40 points."""
    rng, x = np.random.default_rng(2), np.linspace(0, 10, 40)
    truth = ogive.Network.from_steps(5.0, 0.8, 2.0, offset=1.0)
    hits = []
    for _ in range(draws):
        y, new = truth(x) + 0.08 * rng.normal(size=(2, len(x)))
        fit = ogive.fit(x, y, 1, **options)
        hit = {
            # 2.028 is Student's t for 36 degrees of freedom.
            name: np.all(
                abs(getattr(fit.network, name) - getattr(truth, name))
                < 2.028 * getattr(fit.stderr, name)
            )
            for name in ("midpoint", "width", "height", "offset")
        }
        for name, values in ("curve", truth(x)), ("new observation", new):
            lower, upper = fit.band(x, observation=name != "curve")
            hit[name] = np.mean((lower < values) & (values < upper))
        (ec90,) = fit.crossings(fraction=0.9)
        hits.append(hit | {"EC90": ec90.lower < 5 + 0.8 * np.log(9) < ec90.upper})
    return {name: np.mean([hit[name] for hit in hits]) for name in hits[0]}


def _outliers(draws=10):
    rng, ratios = np.random.default_rng(3), []
    for shape in SHAPES.values():
        squares = np.zeros(2)
        for _ in range(draws):
            clean = _noisy(shape, rng)
            dirty, rows = clean.copy(), rng.choice(len(X), len(X) // 20, replace=False)
            dirty[rows] += (
                rng.choice([-1, 1], len(rows)) * rng.uniform(0.5, 5, len(rows)) * np.ptp(clean)
            )
            fits = ogive.fit(X, dirty, loss="robust"), ogive.fit(X, clean)
            squares += [np.mean((fit(BETWEEN) - shape(BETWEEN)) ** 2) for fit in fits]
        ratios.append(np.sqrt(squares[0] / squares[1]))
    return ratios


def run() -> None:
    ogive.fit(X, _noisy(SHAPES["step"], np.random.default_rng(0)))
    _against_the_spline()
    ratios = _outliers()
    rows = [
        ["True count of 1 to 4 steps found, in 400 curves", f"{_true_count():.1%}"],
        [
            "Robust error with 5% outliers / error on clean data",
            f"{geometric_mean(ratios):.2f}, at worst {max(ratios):.2f}",
        ],
        *([f"95% interval holds: {name}", f"{share:.1%}"] for name, share in coverage().items()),
    ]
    print_table("Size, outliers and coverage", ["Measure", "Result"], rows)
