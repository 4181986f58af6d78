"""Features read off noisy curves, beside the same features read off a smoothing spline."""

import itertools
from functools import partial

import numpy as np
from scipy.interpolate import make_smoothing_spline
from scipy.signal import lfilter, savgol_filter
from scipy.special import expit

import ogive
from benchmarks.measure import DATA, duration, geometric_mean, print_table, timed

HOURS, FINE = np.linspace(0, 24, 97), np.linspace(0, 24, 9601)
COMPARED = ("rate", "x_rate", "x_lag", "x_half")
SHAPES = {
    "logistic": lambda x: expit((x - 10) / 1.5),
    "Gompertz": lambda x: np.exp(-np.exp((8 - x) / 2.2)),
    "Richards": lambda x: expit((x - 14) / 1.2) ** 0.4,
    "two phases": lambda x: 0.6 * expit((x - 7) / 0.9) + 0.4 * expit((x - 16) / 1.2),
    "rise, then fall": lambda x: expit((x - 8) / 1.1) - 0.5 * expit((x - 17) / 1.8),
}


def log_density(x, gain=7.0, lag=4.0, hours=11.0):
    """Baranyi and Roberts' growth: a lag, a straight rise by `gain` in `hours`, and a stop."""
    mu = gain / hours
    grown = np.log1p(np.exp(mu * (x - lag)) - np.exp(-mu * lag))
    return grown - np.log1p(np.expm1(grown) / np.exp(gain))


def on_a_grid(x, f):
    """The features of a rise, by their definitions, from values on a fine grid."""
    turns = np.flatnonzero(np.diff(np.sign(np.diff(f)))) + 1
    ends = np.concatenate([[0], turns, [len(f) - 1]])
    first = np.diff(f[ends]).argmax()
    first, last = ends[first : first + 2]
    slope = np.gradient(f, x)
    steepest = first + slope[first : last + 1].argmax()
    return {
        "start": f[first],
        "peak": f[last],
        "x_half": np.interp((f[first] + f[last]) / 2, f[first : last + 1], x[first : last + 1]),
        "rate": slope[steepest],
        "x_rate": x[steepest],
        "x_lag": x[steepest] - (f[steepest] - f[first]) / slope[steepest],
        "x_bend": x[first + np.gradient(slope, x)[first : steepest + 1].argmax()],
        "area": np.trapezoid(f, x),
    }


def draws_of(shape, draws, rho=0.0, x=HOURS, noise=0.015, seed=0):
    shocks = np.random.default_rng(seed).normal(size=(draws, len(x)))
    shocks[:, 1:] *= np.sqrt(1 - rho**2)
    return shape(x) + noise * np.ptp(shape(FINE)) * lfilter([1], [1, -rho], shocks)


def coverage(shape, y, x=HOURS, **options):
    features, truth = ogive.fit_many(x, y, **options).features(), on_a_grid(FINE, shape(FINE))
    return {
        name: np.mean((lower <= truth[name]) & (truth[name] <= upper))
        for name, (_, lower, upper) in features.items()
    }


def errors_over_the_splines(shape, y):
    """Ratios of RMS errors."""
    truth, features = on_a_grid(FINE, shape(FINE)), ogive.fit_many(HOURS, y).features()
    splines = [on_a_grid(FINE, make_smoothing_spline(HOURS, each)(FINE)) for each in y]
    return [
        np.linalg.norm(features[name].value - truth[name])
        / np.linalg.norm([each[name] - truth[name] for each in splines])
        for name in COMPARED
    ]


def unknowns_covered(deviation, readings, draws, units=None, **options):
    """On a standard curve of eight doses in duplicate, with nine unknowns inside it."""
    rng, dose = np.random.default_rng(0), np.geomspace(0.1, 100, 8).repeat(2)
    unknown, held = np.geomspace(0.6, 25, 9), 0.0

    def measured(x, count=1):
        f = 0.08 + 2 * expit(1.1 * np.log(x / 4))
        return f + deviation(f) * rng.normal(size=(count, len(x))).mean(axis=0)

    for _ in range(draws):
        fit = ogive.fit(dose, measured(dose), units, xscale="log", **options)
        _, lower, upper = fit.invert(measured(unknown, readings), readings)
        held += np.mean((lower <= unknown) & (unknown <= upper))
    return held / draws


def measured_plates():
    plate = np.loadtxt(DATA / "batch/growth_od600_96_wells.csv", delimiter=",", skiprows=1)
    hours, wells = plate[:, 0], plate[:, 1:].T
    wells = wells[wells.max(axis=1) - wells[:, 0] > 0.02]
    found = ogive.fit_many(hours, wells).features(direction="rise")
    slopes = savgol_filter(wells, 7, 3, deriv=1, delta=np.diff(hours).mean())
    ratio, lag = found.rate.value / slopes.max(axis=1), found.x_lag.value
    cycles = np.loadtxt(DATA / "batch/qpcr_32_wells.csv", delimiter=",", skiprows=1)
    bends = ogive.fit_many(cycles[:, 0], cycles[:, 1:].T).features().x_bend.value
    rows = [
        [
            f"Rate over Savitzky-Golay's, {len(wells)} wells",
            f"{ratio.min():.2f} to {ratio.max():.2f}",
        ],
        ["Their lags, in hours", f"{lag.min():.2f} to {lag.max():.2f}"],
        ["Standard deviation of x_bend, 32 qPCR wells", f"{bends.std(ddof=1):.3f} cycles"],
    ]
    print_table("Measured plates", ["", "Found"], rows)


def cost(points, curves=100_000):
    rng, x = np.random.default_rng(0), np.linspace(0, 24, points)
    y = expit((x - rng.uniform(8, 16, (curves, 1))) / rng.uniform(1, 3, (curves, 1)))
    y += rng.normal(0, 0.03, y.shape)
    fits = [ogive.fit_many(x, y, 1, threads=1) for _ in range(5)]
    fitting = timed(lambda: ogive.fit_many(x, y, 1, threads=1), 5)[1]
    reading = timed(lambda: fits.pop().features(), 5)[1]
    return [points, duration(fitting), duration(reading), f"{reading / fitting:.2f}"]


def groups(count):
    rng, group = np.random.default_rng(0), np.arange(count).repeat(10)
    dose, ec50 = np.tile(np.geomspace(0.01, 100, 10), count), rng.lognormal(size=count)[group]
    y = rng.uniform(0.8, 1.2, count)[group] / (1 + (dose / ec50) ** 1.3) + rng.normal(
        0, 0.03, len(dose)
    )
    fit = partial(ogive.fit_groups, dose, y, group, shared="width", xscale="log")
    return [f"{count:,}", duration(timed(lambda: fit().compare(0, 1), 5)[1])]


def run(draws=400) -> None:
    ratios = {name: errors_over_the_splines(f, draws_of(f, draws)) for name, f in SHAPES.items()}
    rows = [
        [name, *(f"{each:.2f}" for each in [*row, geometric_mean(row)])]
        for name, row in ratios.items()
    ]
    rows.append(["all", *[""] * 4, f"{geometric_mean(list(ratios.values())):.2f}"])
    print_table("Error over the spline's", ["Shape", *COMPARED, "Mean"], rows)

    for rho in 0.0, 0.8:
        found = {name: coverage(f, draws_of(f, draws, rho)) for name, f in SHAPES.items()}
        rows = [[name, *(f"{each:.0%}" for each in row.values())] for name, row in found.items()]
        print_table(f"Coverage at a correlation of {rho}", ["Shape", *found["logistic"]], rows)

    designs = list(itertools.product((97, 25), (4, 7, 12), (0.005, 0.015, 0.03)))
    held = []
    for points, gain, noise in designs:
        x, shape = np.linspace(0, 24, points), partial(log_density, gain=gain)
        held.append(coverage(shape, draws_of(shape, draws, x=x, noise=noise, seed=1), x))
    rows = [
        [name, *(f"{over([each[key] for each in held]):.0%}" for key in held[0])]
        for name, over in (("mean", np.mean), ("worst", min))
    ]
    print_table(f"Coverage on {len(designs)} designs of logarithmic growth", ["", *held[0]], rows)

    noises = {"constant": lambda f: 0.03, "5% proportional": lambda f: 0.05 * f}
    rows = [
        [
            name,
            *(
                f"{unknowns_covered(noise, count, draws, units):.1%}"
                for units in (None, 1)
                for count in (1, 3)
            ),
        ]
        for name, noise in noises.items()
    ]
    print_table(
        "Coverage of invert",
        ["Noise", "One reading", "Three", "One, units=1", "Three, units=1"],
        rows,
    )
    header = ["Points", "Fits", "Features", "Ratio"]
    print_table("100,000 curves of one unit", header, [cost(points) for points in (12, 30, 97)])
    print_table("Groups with one width", ["Groups", "Time"], [groups(10**k) for k in (2, 3, 4)])
    if DATA.exists():
        measured_plates()
