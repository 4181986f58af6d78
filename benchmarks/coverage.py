"""How often a 95% interval holds the truth, over all fits, for each kind of noise and shape."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import t as student

import ogive
from benchmarks.measure import print_table


class Case(NamedTuple):
    x: np.ndarray
    truth: object  # A function of x.
    draw: object  # Of the true values and a generator.
    covariance: object  # That of the noise, from the true values.
    step: tuple | None = None  # The midpoint, width and height, if the truth is one step.
    options: dict | None = None


def _step(x, midpoint, width, height, offset, draw, covariance, **options):
    truth = ogive.Network.from_steps(midpoint, width, height, offset)
    return Case(x, truth, draw, covariance, (midpoint, width, height), options)


def _normal(deviation):
    return (
        lambda f, rng: f + deviation(f) * rng.normal(size=len(f)),
        lambda f: np.diag(deviation(f) ** 2 + 0 * f),
    )


def _drifting(points, rho):
    def draw(f, rng):
        shocks = rng.normal(size=points) * np.append(1, np.full(points - 1, np.sqrt(1 - rho**2)))
        return f + 0.02 * lfilter([1], [1, -rho], shocks)

    lags = abs(np.subtract.outer(*[np.arange(points)] * 2))
    return _step(np.linspace(0, 24, points), 10, 1.5, 1, 0, draw, lambda f: 0.02**2 * rho**lags)


def _skewed(points, truth, noise):
    return Case(np.linspace(0, 24, points), truth, *_normal(lambda f: noise))


_HOURS, _DAYS = np.linspace(0, 24, 30), np.arange(60.0)
_COUNTS = lambda f, rng: rng.poisson(f) * 1.0, np.diag
_TOTALS = (
    lambda f, rng: rng.poisson(np.diff(f, prepend=0)).cumsum(),
    lambda f: np.minimum.outer(f, f),
)
_SHARES = lambda f, rng: rng.binomial(20, f) / 20, lambda f: np.diag(f * (1 - f) / 20)
_GROWING = _normal(lambda f: 0.1 * f)

CASES = {
    "independent, 12 points": _step(np.linspace(0, 24, 12), 10, 2, 1, 0, *_normal(lambda f: 0.03)),
    "independent, 25 points": _drifting(25, 0.0),
    "independent, 30 points": _step(_HOURS, 10, 1.5, 1, 0, *_normal(lambda f: 0.03)),
    "independent, 97 points": _drifting(97, 0.0),
    "10% proportional": _step(_HOURS, 10, 1.5, 1, 0.05, *_GROWING),
    "10% proportional, triplicates": _step(np.arange(8.0).repeat(3), 3.4, 0.7, 1, 0.1, *_GROWING),
    "Poisson counts": _step(_DAYS, 42, 3, 500, 0, *_COUNTS),
    "correlation 0.5": _drifting(97, 0.5),
    "correlation 0.8": _drifting(97, 0.8),
    "Gompertz": _skewed(25, lambda x: np.exp(-np.exp((9 - x) / 2.2)), 0.02),
    "five-parameter": _skewed(30, lambda x: expit((x - 14) / 1.2) ** 0.4, 0.02),
    "robust, Poisson counts": _step(_DAYS, 42, 3, 500, 0, *_COUNTS, loss="robust"),
    "robust, 10% proportional": _step(_HOURS, 10, 1.5, 1, 0.05, *_GROWING, loss="robust"),
    "correlation 0.95": _drifting(97, 0.95),
    "running totals": _step(_DAYS, 30, 4, 1000, 0, *_TOTALS),
    "correlation 0.8, 25 points": _drifting(25, 0.8),
    "fractions of 20": _step(np.linspace(0, 24, 13), 11, 2, 1, 0, *_SHARES),
    "correlation 0.9, 5,000 points": _drifting(5000, 0.9),
}


def _textbook(case, half):
    """The half-widths of the band and the crossing under the true model and noise."""
    midpoint, width, height = case.step
    f = case.truth(case.x)

    def gradient(x):
        z = (x - midpoint) / width
        slope = height * expit(z) * expit(-z) / width
        return np.column_stack([np.ones(len(z)), expit(z), slope, slope * z])

    inverse = np.linalg.pinv(gradient(case.x))
    covariance = inverse @ case.covariance(f) @ inverse.T
    at = gradient(np.append(case.x, half))
    reach = student.ppf(0.975, len(f) - 4) * np.sqrt(np.vecdot(at @ covariance, at))
    return reach[:-1], reach[-1] / at[-1, 2]


def measure(case, draws=400, units=None, seed=0):
    """Shares over the draws, and median widths over the textbook's."""
    rng, f = np.random.default_rng(seed), case.truth(case.x)
    level = (f.min() + f.max()) / 2
    half = brentq(lambda x: case.truth(x) - level, case.x[0], case.x[-1])
    band_width, crossing_width = _textbook(case, half) if case.step else (np.nan, np.nan)
    rows = []
    for _ in range(draws):
        y = case.draw(f, rng)
        fit = ogive.fit(case.x, y, units, **case.options or {})
        lower, upper = fit.band(case.x)
        _, low, high = min(fit.crossings(level) or [[np.nan] * 3], key=lambda c: abs(c[0] - half))
        row = {
            "band": np.mean((lower <= f) & (f <= upper)),
            "crossing": low <= half <= high,
            "one unit": fit.network.units == 1,
            "warned": bool(fit.warnings),
            "band width": np.median((upper - lower) / 2 / band_width),
            "crossing width": (high - low) / 2 / crossing_width,
        }
        if units:
            plain = ogive.fit(case.x, y, 1, noise="constant", **case.options or {}).stderr
            row["textbook"] = np.allclose(fit.stderr.midpoint, plain.midpoint, 1e-9, 0)
            for name, value in zip(["midpoint", "width", "height"], case.step, strict=True):
                reach = student.ppf(0.975, len(f) - 4) * getattr(fit.stderr, name)[0]
                row[name] = abs(getattr(fit.network, name)[0] - value) <= reach
        rows.append(row)
    average = {
        name: np.nanmedian if " width" in name and case.step else np.mean for name in rows[0]
    }
    return {name: mean([row[name] for row in rows]) for name, mean in average.items()}


def _table(title, names, results):
    def cell(name, value):
        return "" if np.isnan(value) else f"{value:.2f}" if " width" in name else f"{value:.0%}"

    rows = [[case, *(cell(name, found[name]) for name in names)] for case, found in results.items()]
    print_table(title, ["Case", *map(str.capitalize, names)], rows)


def ld50(slope, spread, draws):
    """The share of intervals that hold it, on six doses of ten animals. `spread` is in logits."""
    rng, dose, held = np.random.default_rng(0), np.geomspace(1, 32, 6), 0
    for _ in range(draws):
        dead = rng.binomial(10, expit(slope * np.log(dose / 5) + spread * rng.normal(size=6)))
        found = ogive.fit(dose, dead, trials=10, xscale="log").crossings(0.5)
        held += any(lower <= 5 <= upper for _, lower, upper in found)
    return held / draws


def run(draws=400) -> None:
    names = ["band", "crossing", "band width", "crossing width", "one unit", "warned"]
    _table("Size chosen", names, {name: measure(case, draws) for name, case in CASES.items()})
    given = {name: measure(case, draws, 1) for name, case in CASES.items() if case.step}
    names = ["midpoint", "width", "height", "band", "crossing", "textbook", "warned"]
    _table("One unit given", names, given)
    rows = [
        [str(slope), *(f"{ld50(slope, each, draws):.1%}" for each in (0, 0.7))]
        for slope in (1, 2, 3)
    ]
    print_table("LD50 with trials", ["Hill slope", "Binomial", "With extra scatter"], rows)
