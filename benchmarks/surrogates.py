"""Exact runs, scattered or on a grid, beside a Gaussian process; and Sobol indices."""

import warnings

import numpy as np
from numpy import cos, exp, sin
from sklearn.exceptions import ConvergenceWarning

import ogive
from benchmarks.measure import geometric_mean, print_table
from benchmarks.simulators import FURTHER, HELD_OUT, LISTED, fluid_density, gridded, scattered
from benchmarks.tables import Process, rms, scaled

FUNCTIONS = LISTED | FURTHER | {f"{name} *": each for name, each in HELD_OUT.items()}
RUNS = 50, 100, 300
LEVELS = {2: [(25, 4), (5, 25), (6, 6)], 3: [(12, 4, 3), (5, 5, 5)], 4: [(4, 3, 5, 4)]}
# fmt: off
GRIDS = {
    "sin·exp": (lambda a, b: sin(6 * a) * exp(-b) + b**2 * a, [(0, 1), (0, 2)],
                [(40, 4), (40, 3), (20, 6)]),
    "two waves": (lambda a, b: sin(3 * a + 2 * b) + cos(2 * a * b) / 2, [(0, 2), (0, 1.5)],
                  [(40, 4), (30, 5)]),
    "CO2 density": (fluid_density("CO2"), [(310, 400), (80, 200)], [(40, 5), (30, 3)]),
    "reaction rate": (lambda t, c: exp(4000 / 350 - 4000 / t) * c / (1 + c), [(300, 400), (0.2, 3)],
                      [(4, 25), (25, 4), (5, 5)]),
    "water density": (fluid_density("Water"), [(280, 360), (1, 200)], [(5, 20), (30, 3)]),
    "odd": (lambda a, b: a**2 * sin(1.5 * b) + a, [(0, 1), (-1, 1)], [(30, 3), (30, 5)]),
    "methane density": (fluid_density("Methane"), [(220, 400), (10, 200)], [(30, 4), (5, 25)]),
    "damped": (lambda t, z: exp(-z * t) * cos(t * np.sqrt(1 - z**2)), [(0, 10), (0.1, 0.8)],
                 [(40, 3), (40, 5)]),
} | {
    name: (*FUNCTIONS[name], levels)
    for name, levels in {
        "Branin": [(30, 4), (6, 20)], "Franke": [(30, 6), (5, 25)], "Ishigami": [(10, 12, 5)],
        "Friedman 1": [(4, 4, 3, 3, 3)], "OTL circuit": [(3,) * 6], "wave": [(12, 4, 5), (6, 6, 6)],
        "Currin": [(30, 4), (30, 6)], "Park": [(5, 3, 4, 3)], "camel": [(25, 6)],
        "call option": [(12, 4, 3, 3)], "cantilever": [(3, 3, 3, 4, 4)],
        "Hartmann 3": [(4, 6, 12)], "bell": [(5, 4, 4, 3)], "Rosenbrock": [(5, 5, 5, 3)],
        "pipe friction": [(30, 5)],
    }.items()
} | {
    f"{name} *": (function, box, LEVELS[len(box)])
    for name, (function, box) in HELD_OUT.items() if len(box) in LEVELS
}
# fmt: on
ISHIGAMI = [[0.3139, 0.4424, 0.0], [0.5576, 0.4424, 0.2437]]


class ExactProcess(Process):
    lengths, noise, pilot_rows = (0.5, 1.0, 3.0, 10.0), 1e-4, 300


def compare(function, box, x):
    """ogive's error over the process's, its band's coverage, and its estimate over its error."""
    new = scattered(box, 2000, seed=999)
    y, truth = function(*x.T), function(*new.T)
    found, peer = ogive.fit(x, y), scaled(ExactProcess()).fit(x, y)
    (lower, upper), error = found.band(new), rms(found(new) - truth)
    covered = np.mean((lower <= truth) & (truth <= upper))
    return error / rms(peer.predict(new) - truth), covered, found.validation_rmse / error


def report(title, designs, results):
    def row(label, found, errors):
        _, covered, estimate = np.transpose(found)
        honest = f"{np.sum(abs(np.log(estimate)) < np.log(3))} of {len(found)}"
        return [*label, errors, f"{covered.mean():.0%}", honest]

    def overall(label, names):
        found = np.vstack([results[name] for name in names])
        return row(
            [label, ""], found, f"{geometric_mean(found[:, 0]):.2g}, worst {found[:, 0].max():.2g}"
        )

    rows = [
        row([name, designs[name]], found, ", ".join(f"{each[0]:.2g}" for each in found))
        for name, found in results.items()
    ]
    rows += [overall("all", results), overall("those with *", [n for n in results if "*" in n])]
    header = ["Function", "Runs", "Error / the process's", "Band covers", "Estimate within 3 times"]
    print_table(title, header, rows)


def scattered_runs():
    results = {
        name: [compare(function, box, scattered(box, runs, seed=runs)) for runs in RUNS]
        for name, (function, box) in FUNCTIONS.items()
    }
    report("Latin hypercubes", dict.fromkeys(results, ", ".join(map(str, RUNS))), results)


def grids():
    results, designs = {}, {}
    for name, (function, box, levels) in GRIDS.items():
        results[name] = [compare(function, box, gridded(box, each)) for each in levels]
        designs[name] = ", ".join("×".join(map(str, each)) for each in levels)
    report("Grids", designs, results)


def sobol():
    function, box = LISTED["Ishigami"]
    designs = {
        "Latin hypercube": lambda seed: scattered(box, 300, seed),
        "random": lambda seed: np.random.default_rng(seed).uniform(*np.transpose(box), (300, 3)),
    }
    rows = []
    for name, design in designs.items():
        networks = [ogive.fit(x, function(*x.T)).network for x in map(design, range(5))]
        errors = (
            abs(np.subtract([n.sobol(each) for n in networks], ISHIGAMI)) for each in (None, box)
        )
        rows.append([name, *(f"{each.max():.4f}" for each in errors)])
    title = "Ishigami's Sobol indices from 300 runs: the largest error in five designs"
    print_table(title, ["Design", "Over the runs' range", "Over the true box"], rows)


def run():
    warnings.simplefilter("ignore", ConvergenceWarning)
    scattered_runs()
    grids()
    sobol()
