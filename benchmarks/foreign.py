"""Networks trained elsewhere: how far they shrink, and how well `explain` reads them."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor

import ogive
from benchmarks.measure import DATA, duration, figure, print_table, timed
from benchmarks.tables import SHARED, read, rms

SURFACES = {
    "sin 3a·cos 2b": lambda a, b: np.sin(3 * a) * np.cos(2 * b),
    "exp(−a² − 2b²) + a/2": lambda a, b: np.exp(-(a**2) - 2 * b**2) + a / 2,
    "log(3 + a + ab)": lambda a, b: np.log(3 + a + a * b),
    "1/(1 + 4a² + 4b²)": lambda a, b: 1 / (1 + 4 * a**2 + 4 * b**2),
}
CUBIC = {(0, 0, 0): 1, (1, 0, 0): 2, (0, 1, 1): -1, (2, 1, 0): 0.5, (0, 0, 3): -0.7, (1, 1, 1): 1.5}


def trained(x, y, units, solver):
    options = {"activation": "tanh", "max_iter": 1000, "learning_rate_init": 0.01, "tol": 1e-6}
    mlp = MLPRegressor(hidden_layer_sizes=(units,), solver=solver, random_state=0, **options)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return mlp.fit(x, y)


def _shrunk(network, x, test_x, test_y, share):
    """With a tolerance of this share of the network's own test error."""
    error = rms(network(test_x) - test_y)
    small, seconds = timed(lambda: network.shrink(x, tol=share * error), 1)
    distance = abs(small(test_x) - network(test_x)).max() / (share * error)
    growth = rms(small(test_x) - test_y) / error - 1
    return small.units, f"{error:.2g}", f"{growth:+.1%}", f"{distance:.2f}", duration(seconds)


def _perceptrons(header):
    (x, test_x), rows = np.random.default_rng(1).uniform(-1, 1, (2, 2000, 2)), []
    for name, function in SURFACES.items():
        for solver in "adam", "lbfgs":
            mlp = trained(x, function(*x.T), 100, solver)
            network = ogive.Network.from_sklearn(mlp)
            difference = abs(network(test_x) - mlp.predict(test_x)).max()
            shrunk = _shrunk(network, x, test_x, function(*test_x.T), 1)
            rows.append((name, solver, f"{difference:.0e}", *shrunk))
    title = "100 tanh units, shrunk to within their test RMSE"
    print_table(title, ["Function", "Solver", "Import's error", *header], rows)


def _tables(header):
    rows = []
    for name in SHARED if DATA.exists() else []:
        x, test_x, y, test_y = train_test_split(*read(name), test_size=0.2, random_state=2)
        network = ogive.fit(x, y).network
        for share in 1.5, 2, 2.5:
            units, *others = _shrunk(network, x, test_x, test_y, share)
            rows.append((name, share, network.units, figure(network.units / units), units, *others))
    title = "Default fits of measured tables, shrunk"
    print_table(title, ["Table", "tol / test RMSE", "Units before", "Factor", *header], rows)


def _cubic():
    def error(explanation):
        terms = explanation.given.coefficients
        return f"{max(abs(terms[each] - CUBIC.get(each, 0)) for each in terms):.1e}"

    x, rows = np.random.default_rng(1).uniform(-1, 1, (1500, 3)), []
    y = sum(value * np.prod(x**exponents, axis=1) for exponents, value in CUBIC.items())
    for units, solver in (20, "lbfgs"), (50, "lbfgs"), (30, "adam"), (100, "adam"):
        network = ogive.Network.from_sklearn(trained(x, y, units, solver))
        before = ogive.explain(network, x, y, degree=3)
        after = ogive.explain(ogive.fit(x, y, start=network), degree=3)
        errors = rms(network(x) - y), rms(before.given.coefficients(x) - y)
        rows.append((units, solver, *(f"{e:.1e}" for e in errors), error(before), error(after)))
    header = ["Units", "Solver", "RMSE", "Of its polynomial", "Worst coefficient", "Polished"]
    print_table("`explain` on a cubic in three inputs", header, rows)


def run() -> None:
    header = ["Units after", "Test RMSE", "Its change", "Largest test distance / tol", "Time"]
    _perceptrons(header)
    _tables(header)
    _cubic()
