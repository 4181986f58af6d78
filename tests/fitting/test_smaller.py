"""`shrink`, and pruning by `start`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPRegressor

import ogive
from ogive import Network
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters
from tests.sample_networks import NETWORKS, points

X = np.linspace(-1, 1, 200)
ROWS, FRESH = np.random.default_rng(0).uniform(-1, 1, (2, 1000, 2))


def surface(rows):
    return np.sin(3 * rows[:, 0]) * np.cos(2 * rows[:, 1])


def with_copies(network, count=8):
    """Many units that lie close to the network's few."""
    weight, bias, height, *baseline = network.centred
    weight, bias, height = (each.repeat(count, axis=0) for each in (weight, bias, height / count))
    bias = bias + np.random.default_rng(1).normal(0, 0.05, len(bias))
    return Network.on_axis(network.axis, Parameters(weight, bias, height, *baseline))


@pytest.fixture(scope="module")
def mlp():
    options = {"activation": "tanh", "solver": "lbfgs", "max_iter": 1000, "random_state": 0}
    return Network.from_sklearn(MLPRegressor(**options).fit(ROWS, surface(ROWS)))


def test_a_perceptron_shrinks_within_its_own_error(mlp):
    tol = np.sqrt(np.mean((mlp(FRESH) - surface(FRESH)) ** 2))
    small = mlp.shrink(ROWS, tol=tol)
    inside = np.stack(np.meshgrid(X, X), axis=-1)
    assert mlp.units == 100 and small.units <= 15
    assert max(abs(small(each) - mlp(each)).max() for each in (ROWS, inside)) <= tol


@pytest.mark.parametrize("name", ["plain", "far", "log", "sloped log", "date", "inputs"])
def test_copies_are_merged_on_any_axis(name):
    few = NETWORKS[name]
    many, between = with_copies(few), points(few, 5001)
    tol = 1e-3 * np.ptp(many(between))
    small = many.shrink(points(few, 5), tol=tol)
    assert small.units <= few.units + (few.inputs > 1) and small.axis == many.axis
    assert abs(small(between) - many(between)).max() <= tol
    assert np.array_equal(small.domain, few.domain)


@pytest.mark.parametrize("knee", [(), (0.0, 0.1)])
def test_the_gap_between_two_clusters_counts(mlp, knee):
    network = Network.on_axis(Axis(origin=(0.0, 0.0), knee=knee), mlp.centred)
    rows = 0.05 * ROWS[:200] + np.tile([[-0.9, 0.0], [0.9, 0.1]], (100, 1))
    between = np.linspace(rows[:-1], rows[1:], 21)
    small = network.shrink(rows, tol=0.01)
    assert small.units < 20 and abs(small(between) - network(between)).max() <= 0.01


def test_a_narrow_peak_between_the_points_stays():
    peak = Network.from_steps([0.3, 0.30002, -0.5, -0.5], [2e-6, 2e-6, 0.2, 0.2], [1, -1, 2, 1])
    x = np.append(X, np.linspace(0.2999, 0.3001, 999))
    assert abs(peak.shrink([-1, 1], tol=0.01)(x) - peak(x)).max() <= 0.01


def test_names_and_logarithms_stay():
    axis = Axis(origin=(0.0, 0.0), knee=(0.0, 0.01), names=("a", "b"))
    many = with_copies(Network.on_axis(axis, Parameters([[1, 0.5], [-2, 0.2]], [0, 1], [1, 2])))
    frame = pd.DataFrame({"b": 10 ** ROWS[:, 1], "a": ROWS[:, 0]})
    small = many.shrink(frame, tol=1e-3)
    assert small.units == 2 and small.names == ("a", "b")
    assert_allclose(small(frame), many(frame), atol=1e-3)
    fit = ogive.fit(frame, many(frame), 2, start=many)
    assert fit.network.units == 2 and fit.rmse < 1e-3


@pytest.mark.parametrize(("name", "tol"), [("plain", 1e-9), ("inputs", 1e-9), ("no units", 1)])
def test_a_network_that_needs_its_units_is_returned(name, tol):
    network = NETWORKS[name]
    assert network.shrink(points(network), tol=tol) is network


def test_a_wide_tolerance_leaves_a_constant(mlp):
    assert mlp.shrink(ROWS, tol=5).units == 0 == Network(1, 0, 1).shrink(X, tol=5).units


@pytest.mark.parametrize(
    ("x", "tol", "message"),
    [
        (ROWS, 0, "tol"),
        (ROWS, None, "tol"),
        (X, 0.1, "shape"),
        (ROWS[:1], 0.1, "two different"),
        (ROWS * np.nan, 0.1, "two different"),
        (ROWS * [1, np.inf], 0.1, "finite"),
    ],
)
def test_bad_input_is_named(mlp, x, tol, message):
    with pytest.raises(ValueError, match=message):
        mlp.shrink(x, tol=tol)


def test_a_larger_start_is_pruned(mlp):
    fit = ogive.fit(ROWS, surface(ROWS), 10, start=mlp)
    assert fit.network.units == 10 and abs(fit(FRESH) - surface(FRESH)).max() < 0.01


@pytest.mark.parametrize("name", ["plain", "far", "log", "date"])
def test_pruning_finds_the_true_units_of_a_curve(name):
    few, x = NETWORKS[name], points(NETWORKS[name], 200)
    x = np.append(0, np.geomspace(1e-9, 1e-4, 99)) if name == "log" else x
    options = {"xscale": "log" if name == "log" else "linear", "linear": bool(few.slope)}
    fit = ogive.fit(x, few(x), few.units, start=with_copies(few), **options)
    assert fit.network.units == few.units and fit.max_error < 1e-6


def test_pruning_does_no_worse_than_a_search():
    y = np.sin(6 * X)
    options = {"activation": "tanh", "solver": "lbfgs", "max_iter": 999, "random_state": 0}
    start = Network.from_sklearn(MLPRegressor(**options).fit(X[:, None], y))
    assert ogive.fit(X, y, 2, start=start).rmse < 1.001 * ogive.fit(X, y, 2).rmse


def test_pruning_serves_any_solver_and_size():
    stairs, y = ogive.from_indicators(X, np.tanh(3 * X), 20), np.tanh(3 * X)
    assert ogive.fit(X, y, 1, start=stairs).rmse < 1e-9
    assert ogive.fit(X, y, 0, start=stairs).rmse == pytest.approx(y.std())
    assert ogive.fit(X, y, 3, start=stairs, solver=ogive.Adam(0.001, 9)).network.units == 3
    with pytest.raises(ValueError, match="50 in units, 40 in start"):
        ogive.fit(X, y, 50, start=stairs)
