import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from matplotlib import pyplot

import ogive

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(-1, 1, (300, 2)), RNG.uniform(-1, 1, (2000, 2))
NOISE = RNG.normal(0, 0.1, 300)


def truth(x):
    return np.sin(2 * x[:, 0]) + x[:, 1] ** 2


Y = truth(X) + NOISE


def rms(values):
    return np.sqrt(np.mean(values**2))


def error(found, change=lambda x: x):
    return rms(found(change(NEW)) - truth(NEW))


@pytest.fixture(scope="module")
def noisy():
    return ogive.fit(X, Y)


def test_noise_is_averaged_out(noisy):
    assert error(noisy) < 0.05
    assert (noisy.status, noisy.warnings) == ("converged", [])
    assert "300 points of 2 inputs" in noisy.summary()
    assert noisy.history.networks[-1] == noisy.network
    assert noisy.history.loss[-1] == pytest.approx(noisy.rmse**2 / 2)


def test_bands_cover_what_they_say(noisy):
    measured = truth(NEW) + np.random.default_rng(1).normal(0, 0.1, len(NEW))
    lower, upper = noisy.band(NEW, observation=True)
    assert 0.93 < np.mean((lower < measured) & (measured < upper)) < 0.98
    lower, upper = noisy.band(NEW)
    assert np.mean((lower < truth(NEW)) & (truth(NEW) < upper)) > 0.85
    assert np.mean(upper - lower) < 0.2
    assert np.ptp(noisy.band([4.0, 4.0])) > 5 * np.mean(upper - lower)


@pytest.mark.parametrize("units", [None, 12])
def test_exact_data_are_fitted_to_high_precision(units):
    found = ogive.fit(X, truth(X), units)
    assert error(found) < 2e-6
    slopes = np.column_stack([2 * np.cos(2 * X[:, 0]), 2 * X[:, 1]])
    np.testing.assert_allclose(found.network.gradient(X), slopes, atol=1e-3)
    assert found.warnings == []
    assert error(ogive.fit(X, truth(X), start=found)) < 2e-6


@pytest.mark.parametrize("units", [None, 10])
def test_a_polynomial_is_read_out(units):
    x = np.random.default_rng(0).uniform(-1, 1, (400, 3))
    terms = ogive.fit(x, 4 * x[:, 0] - 3 * x[:, 1] * x[:, 2], units).network.polynomial(3, x)
    expected = dict.fromkeys(terms, 0) | {(1, 0, 0): 4, (0, 1, 1): -3}
    assert dict(terms) == pytest.approx(expected, abs=1e-4)


def test_every_unit_is_put_to_use_when_there_are_too_few():
    x = np.random.default_rng(0).uniform(-1, 1, (1400, 2))
    y = np.exp(-2 * (x**2).sum(axis=1))
    found = ogive.fit(x[:400], y[:400], 16)
    assert found.network.units == 16
    assert found.history.networks[-1] == found.network
    assert rms(found(x[400:]) - y[400:]) < 2e-4


def test_detail_too_fine_for_a_narrow_network_is_found():
    x = np.random.default_rng(0).uniform(-1, 1, (700, 2))
    y = np.sin(7 * x[:, 0]) * np.sin(7 * x[:, 1])
    assert rms(ogive.fit(x[:600], y[:600])(x[600:]) - y[600:]) < 0.01


def test_the_fit_depends_on_neither_chance_nor_order_nor_copies(noisy):
    order = np.random.default_rng(1).permutation(300)
    assert ogive.fit(X[order], Y[order]).network == noisy.network
    assert ogive.fit(np.tile(X, (4, 1)), np.tile(Y, 4)).network == noisy.network
    assert ogive.fit(X, Y, rng=1).network != noisy.network


def test_equal_rows_count_where_they_are_equal_by_chance():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(4000, 2))
    chance = 0.3 + 0.4 * (x[:, 0] ^ x[:, 1])
    assert rms(ogive.fit(x, rng.random(4000) < chance)(x) - chance) < 0.03


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * [1e-100, 600] + [0, 1.7e9],
        lambda x: np.column_stack([x, x[:, 0], x.sum(axis=1)]),
        lambda x: np.exp(x * [3, 2]),
        lambda x: np.column_stack([x, np.random.default_rng(len(x)).normal(size=(len(x), 5))]),
    ],
    ids=["raw units", "collinear", "skewed", "irrelevant"],
)
@pytest.mark.parametrize("linear", [False, True])
def test_columns_need_no_preparation(change, linear):
    assert error(ogive.fit(change(X), Y, linear=linear), change) < 0.08


@pytest.mark.parametrize("wild", [-9999, 1e30])
def test_one_wild_value_does_not_hide_its_column(wild):
    x = X.copy()
    x[0, 0] = wild
    assert error(ogive.fit(x, Y)) < 0.08


def test_a_constant_column_is_ignored_and_named():
    found = ogive.fit(np.column_stack([X, np.full(300, 0.1)]), Y)
    assert not found.network.weight[:, 2].any()
    assert ["input 3 has one value" in each for each in found.warnings] == [True]


@pytest.mark.parametrize("units", [None, 3])
def test_constant_y_gives_that_constant(units):
    found = ogive.fit(X, np.full(300, 3.0), units)
    assert (found(NEW) == 3).all()
    assert (found.network.units, found.status) == (units or 0, "exact")


@pytest.mark.parametrize("points", [1, 2, 3, 5, 20])
@pytest.mark.parametrize("units", [None, 20])
def test_there_may_be_more_parameters_than_points(points, units):
    found = ogive.fit(X[:points], Y[:points], units)
    assert error(found) < (0.3 if points == 20 else 1.5)
    assert not np.isnan(found.band(NEW)).any()
    assert points > 2 or "too few points" in found.warnings[0]


def test_a_fixed_decay_overrules_the_evidence():
    x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert ogive.fit(x, y, 3, decay=0).max_error < 1e-9
    assert ogive.fit(x, y, 3, noise="none").max_error < 1e-6
    assert 'noise="none"' in ogive.fit(x, y, 3, decay=100).warnings[0]


def test_too_few_units_are_noticed():
    assert ogive.fit(X, Y, 1).warnings[0].startswith("Too few units")
    assert ogive.fit(X, Y, 8).warnings == []


def test_sigma_weighs_the_points():
    sigma = np.where(np.arange(300) % 2, 0.01, 1)
    assert error(ogive.fit(X, truth(X) + 10 * sigma * NOISE, sigma=sigma)) < 0.015


def test_a_plane_has_the_textbook_errors():
    x, sigma = np.add(X, [100, 0]), np.linspace(0.1, 0.3, 300)
    found = ogive.fit(x, Y, 0, linear=True, sigma=sigma, absolute_sigma=True)
    design = np.column_stack([np.ones(300), x]) / sigma[:, None]
    values = np.linalg.lstsq(design, Y / sigma)[0]
    covariance = np.linalg.inv(design.T @ design)
    np.testing.assert_allclose([found.network.offset, *found.network.slope], values, rtol=1e-6)
    np.testing.assert_allclose(found.covariance, covariance, rtol=1e-6)
    errors = [found.stderr.offset, *found.stderr.slope]
    np.testing.assert_allclose(errors, np.sqrt(covariance.diagonal()), rtol=1e-6)


def test_a_robust_fit_sets_outliers_aside():
    y = Y.copy()
    y[::10] += 5
    y[1] = 1e6
    found = ogive.fit(X, y, loss="robust")
    assert error(found) < 0.06
    assert 31 <= found.score.outliers <= 33


def test_a_robust_fit_has_hubers_errors():
    """For a plane, the robust slopes scatter as much as their standard errors say."""
    rng, slopes, errors = np.random.default_rng(0), [], []
    x = rng.uniform(-1, 1, (100, 2))
    for _ in range(150):
        y = x @ [1, 2] + 0.1 * rng.standard_t(3, 100)
        found = ogive.fit(x, y, 0, linear=True, loss="robust")
        slopes.append(found.network.slope)
        errors.append(found.stderr.slope)
    assert np.mean(errors) == pytest.approx(np.std(slopes, axis=0).mean(), rel=0.08)


def test_gaps_are_left_out():
    x = np.vstack([X, [np.nan, 0]])
    found = ogive.fit(x, np.append(Y, 5), 4)
    assert found.gaps == 1
    assert found.network == ogive.fit(X, Y, 4).network


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"height": 1}}, "fixed needs one input, but x has 2"),
        ({"bounds": {"width": (1, 2)}}, "bounds needs one input"),
        ({"monotone": "increasing"}, "monotone needs one input"),
        ({"offset": False}, "offset=False needs one input"),
        ({"solver": ogive.Adam(0.1, 10)}, "solver needs one input"),
        ({"xscale": "log"}, "several inputs must be plain numbers"),
        ({"decay": -1}, "decay must be one number of 0 or more"),
        ({"rng": -1}, "rng must be at least 0"),
    ],
)
def test_what_does_not_apply_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ogive.fit(abs(X), Y, **options)


def test_decay_is_refused_with_one_input():
    with pytest.raises(ValueError, match="decay needs several inputs"):
        ogive.fit(X[:, 0], Y, decay=1)


@pytest.mark.parametrize(
    ("shape", "units", "message"),
    [((20, 301), None, "at most 300"), ((50, 30), 100, "use at most 93 units")],
)
def test_a_size_too_large_is_refused(shape, units, message):
    with pytest.raises(ValueError, match=message):
        ogive.fit(np.zeros(shape), np.zeros(shape[0]), units)


def test_a_long_table_never_holds_its_jacobian():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (100_000, 10))
    y = truth(x) + rng.normal(0, 0.1, len(x))
    ogive.fit(X, Y, 1)
    tracemalloc.start()
    found = ogive.fit(x, y, 20)
    assert found.warnings == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(x) * 241 * 8 / 3
    assert rms(found(x) - truth(x)) < 0.005


def test_a_saved_fit_comes_back_exactly(noisy, tmp_path):
    noisy.save(tmp_path / "fit.json")
    loaded = ogive.load(tmp_path / "fit.json")
    assert (loaded.network, loaded.summary()) == (noisy.network, noisy.summary())
    np.testing.assert_array_equal(loaded.band(NEW), noisy.band(NEW))
    np.testing.assert_array_equal(loaded.stderr.weight, noisy.stderr.weight)
    saved = json.loads((tmp_path / "fit.json").read_text())["fit"]["uncertainty"]
    assert "band_root" not in saved
    assert len(saved["root"][0]) <= 72


def test_the_exported_source_gives_the_fit(noisy):
    namespace = {}
    exec(noisy.network.export("python"), namespace)
    assert namespace["f"](NEW[0]) == pytest.approx(noisy(NEW[0]), abs=1e-12)


def test_the_plot_shows_agreement_and_each_effect(noisy):
    figure = noisy.plot(xlabel=["a", "$b"], ylabel="z")
    figure.canvas.draw()
    assert [ax.get_xlabel() for ax in figure.axes] == ["measured z", "predicted z", "a", "$b"]
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_data(), [Y, noisy(X)])
    np.testing.assert_array_equal(figure.axes[1].lines[0].get_ydata(), noisy.residuals)
    x, effect = figure.axes[3].lines[-1].get_data()
    assert np.std(effect - x**2) < 0.05
    with pytest.raises(ValueError, match="a name for each of 2 inputs"):
        noisy.plot(xlabel=["a"])
    with pytest.raises(TypeError, match="Axes, or 3 or 4 of them"):
        noisy.plot(figure.axes[:2])
    pyplot.close(figure)


def test_one_input_does_not_wait_for_this_solver():
    code = "import sys, ogive; ogive.fit(range(9), range(9), 1); print(*sys.modules)"
    assert b"ogive.solvers.several" not in subprocess.check_output([sys.executable, "-c", code])


def test_a_measured_table_is_predicted_well(shared_data):
    table = np.loadtxt(shared_data / "tables" / "energy.csv", delimiter=",", skiprows=1)
    test, train = np.split(np.random.default_rng(0).permutation(table), [100])
    found = ogive.fit(train[:, :-1], train[:, -1], 20)
    assert rms(found(test[:, :-1]) - test[:, -1]) < 0.5
