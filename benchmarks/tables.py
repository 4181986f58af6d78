"""Several inputs: measured tables, smooth functions and long tables, beside scikit-learn."""

import time
import tracemalloc
import warnings
from unittest import mock

import numpy as np
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.model_selection import ShuffleSplit
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import ogive
from benchmarks.measure import DATA, duration, figure, geometric_mean, print_table, timed
from ogive.sklearn import SigmoidRegressor
from ogive.solvers.several.evidence import EvidenceDescent

TABLES = ["yacht", "energy", "concrete", "airfoil", "power_plant"]
BUNDLED = {
    "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
    "Friedman 1": lambda: datasets.make_friedman1(600, noise=1, random_state=5),
    "Friedman 2": lambda: datasets.make_friedman2(600, noise=125, random_state=5),
    "Friedman 3": lambda: datasets.make_friedman3(600, noise=0.1, random_state=5),
}
SPLITS = ShuffleSplit(5, test_size=0.1, random_state=0)
MLP_DECAY = MLPRegressor().alpha


def franke(x, y):
    x, y = 9 * x, 9 * y
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


SMOOTH = {
    "Franke": franke,
    "sin 4a·cos 3b": lambda a, b: np.sin(4 * a) * np.cos(3 * b),
    "Runge": lambda a, b: 1 / (1 + 20 * ((a - 0.5) ** 2 + (b - 0.5) ** 2)),
    "bell": lambda a, b, c: np.exp(-3 * ((a - 0.5) ** 2 + (b - 0.5) ** 2 + (c - 0.5) ** 2)),
    "Ishigami": lambda a, b, c: (
        np.sin(2 * np.pi * a) * (1 + 0.1 * (np.pi * (2 * c - 1)) ** 4)
        + 7 * np.sin(2 * np.pi * b) ** 2
    ),
    "sin πab + c/(1 + d²)": lambda a, b, c, d: np.sin(np.pi * a * b) + c / (1 + d**2),
}


def scaled(model):
    pipeline = make_pipeline(StandardScaler(), model)
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler())


def lbfgs(units, iterations=5000):
    options = {"activation": "logistic", "solver": "lbfgs", "max_iter": iterations}
    return scaled(
        MLPRegressor(hidden_layer_sizes=(units,), max_fun=10**5, random_state=0, **options)
    )


class Process(GaussianProcessRegressor):
    """Exact, with a length for each input, tuned from the better of two starts on fewer rows."""

    def fit(self, X, y):
        trials = [
            GaussianProcessRegressor(1.0 * kernels.RBF(lengths) + kernels.WhiteKernel(0.1))
            for lengths in np.outer([1.0, 10.0], np.ones(X.shape[1]))
        ]
        trials = [trial.fit(X[:250], y[:250]) for trial in trials]
        self.kernel = max(trials, key=lambda trial: trial.log_marginal_likelihood_value_).kernel_
        return super().fit(X, y)


def rms(values):
    return float(np.sqrt(np.mean(values**2)))


def read(name):
    table = np.loadtxt(DATA / "tables" / f"{name}.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


def cross_validate(model, x, y):
    """Means over the splits: test RMSE, time, and for ogive the coverage of 95% intervals."""
    found = []
    for train, test in SPLITS.split(x):
        seconds = timed(lambda train=train: model.fit(x[train], y[train]), 1)[1]
        error = model.predict(x[test]) - y[test]
        has_std = isinstance(model, SigmoidRegressor)
        std = model.predict(x[test], return_std=True)[1] if has_std else 0.0
        found.append([rms(error), seconds, np.mean(abs(error) < 1.96 * std)])
    return np.mean(found, axis=0)


def accuracy(title, tables):
    models = {
        "ogive": SigmoidRegressor(),
        "MLP, default": scaled(MLPRegressor(random_state=0)),
        "MLP, L-BFGS": lbfgs(20),
        "boosting": HistGradientBoostingRegressor(random_state=0),
        "Gaussian process": scaled(Process()),
    }
    rows, ratios = [], []
    for name, (x, y) in tables.items():
        used = list(models.values())[: None if len(y) < 5000 else -1]
        found = [cross_validate(model, x, y) for model in used]
        ratios.append(found[0][0] / min(found[1][0], found[2][0]))
        cells = [f"{figure(error)} ({duration(seconds)})" for error, seconds, _ in found]
        cells += ["not run"] * (len(models) - len(used))
        rows.append([name, *cells, f"{ratios[-1]:.2f}", f"{found[0][2]:.1%}"])
    rows.append(["geometric mean", *[""] * len(models), f"{geometric_mean(ratios):.2f}", ""])
    print_table(title, ["Table", *models, "ogive / better MLP", "95% interval covers"], rows)


def time_to_reach(goal, x, y, decay):
    """From the call of `fit` to the first step with at most this training RMSE, if any."""
    advance, steps = EvidenceDescent.advance, []

    def recording(descent, losses):
        result = advance(descent, losses)
        if descent.table.layout(descent.point).units == 20:  # An exchange of units widens it.
            steps.append((time.perf_counter(), descent.table, descent.point))
        return result

    with mock.patch.object(EvidenceDescent, "advance", recording):
        start = time.perf_counter()
        ogive.fit(x, y, 20, decay=decay)
    reached = (now - start for now, rows, point in steps if rms(rows.network(point)(x) - y) <= goal)
    return next(reached, np.inf)


def race(tables):
    rows = []
    for name, (x, y) in tables.items():
        rows.append([name])
        for iterations in 200, 5000:
            shares = []
            for train, _ in SPLITS.split(x):
                data, peer = (x[train], y[train]), lbfgs(20, iterations)
                seconds = timed(lambda peer=peer, data=data: peer.fit(*data), 1)[1]
                goal = rms(peer.predict(data[0]) - data[1])
                shares.append([time_to_reach(goal, *data, d) / seconds for d in (None, MLP_DECAY)])
            for each in np.transpose(shares):
                reached = each[np.isfinite(each)]
                share = f"{geometric_mean(reached):.2f}" if len(reached) else "-"
                rows[-1].append(f"{share} ({len(reached)} of 5)")
    decays = ["default", "the MLP's decay"]
    header = [
        f"{count} iterations, {decay}" for count in ("200", "up to 5,000") for decay in decays
    ]
    title = "20 units: time to the loss at which L-BFGS ends, over its time (splits that reach it)"
    print_table(title, ["Table", *header], rows)


def smooth():
    rows, gains = [], []
    for name, function in SMOOTH.items():
        points = np.random.default_rng(0).random((5000, function.__code__.co_argcount))
        (x, new), (y, truth) = (np.split(each, [1000]) for each in (points, function(*points.T)))
        errors, cells = [], []
        for model in SigmoidRegressor(), SigmoidRegressor(40), lbfgs(40):
            seconds = timed(lambda model=model, x=x, y=y: model.fit(x, y), 1)[1]
            errors.append(rms(model.predict(new) - truth) / np.ptp(truth))
            cells.append(f"{errors[-1]:.1e} ({duration(seconds)})")
        gains.append(errors[2] / errors[1])
        rows.append([name, x.shape[1], *cells, figure(gains[-1])])
    rows.append(["geometric mean", "", "", "", "", figure(geometric_mean(gains))])
    header = ["Function", "Inputs", "ogive", "ogive, 40 units", "MLP, L-BFGS, 40 units", "Gain"]
    print_table("No noise, 1,000 points: RMS error on new points / range", header, rows)


def long_table():
    x, y = datasets.make_friedman1(100_000, noise=1, random_state=0)
    new, truth = datasets.make_friedman1(5000, random_state=1)
    models = {
        "ogive": SigmoidRegressor(),
        "MLP, default": scaled(MLPRegressor(random_state=0)),
        "boosting": HistGradientBoostingRegressor(random_state=0),
    }
    rows = []
    for name, model in models.items():
        seconds = timed(lambda model=model: model.fit(x, y), 1)[1]
        rows.append([name, figure(rms(model.predict(new) - truth)), duration(seconds), ""])
    tracemalloc.start()
    ogive.fit(x, y)
    rows[0][-1] = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
    tracemalloc.stop()
    header = ["Method", "Error from the true function", "Time", "Peak memory"]
    print_table("100,000 rows, 10 inputs (Friedman 1, noise 1)", header, rows)


def run():
    warnings.simplefilter("ignore", ConvergenceWarning)
    tables = {name: read(name) for name in TABLES}
    ogive.fit(*tables["yacht"], 2)
    with threadpool_limits(1):
        accuracy("Measured tables: test RMSE (time), mean of five 90/10 splits", tables)
        accuracy("scikit-learn's tables", {name: load() for name, load in BUNDLED.items()})
        race(tables)
        smooth()
        long_table()
