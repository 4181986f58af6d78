"""Few exact runs, grids, skewed inputs and growing noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

import ogive
from ogive import threads

NEW = np.random.default_rng(1).random((2000, 5))


def rms(values):
    return np.sqrt(np.mean(values**2))


def friedman(x):
    a, b, c, d, e = x.T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def wave(x):
    return np.sin(6 * x[:, 0]) * np.exp(-2 * x[:, 1]) + 4 * x[:, 1] ** 2 * x[:, 0]


def grid(*levels):
    axes = [np.linspace(0, 1, count) for count in levels]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(levels))


def assert_honest(found, new, truth):
    lower, upper = found.band(new)
    error = rms(found(new) - truth)
    assert np.mean((lower < truth) & (truth < upper)) > 0.8
    assert np.median(upper - lower) < 15 * error
    assert 1 / 3 < found.validation_rmse / error < 3
    return error


@pytest.fixture(scope="module")
def surrogate():
    x = qmc.LatinHypercube(5, rng=0).random(60)
    return ogive.fit(x, friedman(x))


def test_few_exact_runs_beat_a_gaussian_process(surrogate):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    kernel = kernels.ConstantKernel(1, (1, 1e7)) * kernels.RBF(np.ones(5))
    peer = GaussianProcessRegressor(kernel, normalize_y=True)
    peer.fit(surrogate.samples.x, surrogate.samples.y)
    error = assert_honest(surrogate, NEW, friedman(NEW))
    assert error < 0.6 * rms(peer.predict(NEW) - friedman(NEW))


def test_the_summary_leads_with_the_error_to_expect(surrogate):
    first = surrogate.summary().splitlines()[0]
    assert first == f"Expect an RMS error of {surrogate.validation_rmse:.2g} at new points."
    assert f"{surrogate.network.sobol().total[3]:.3f}" in surrogate.summary()


def test_a_saved_surrogate_keeps_its_errors(surrogate, tmp_path):
    surrogate.save(tmp_path / "fit.json")
    loaded = ogive.load(tmp_path / "fit.json")
    assert loaded.validation_rmse == surrogate.validation_rmse
    np.testing.assert_array_equal(loaded.band(3 * NEW), surrogate.band(3 * NEW))


def test_bands_hold_beyond_the_runs(surrogate):
    far = 2 * NEW - 0.5
    lower, upper = surrogate.band(far)
    assert np.mean((lower < friedman(far)) & (friedman(far) < upper)) > 0.9


def test_a_default_result_is_a_start(surrogate):
    x = qmc.LatinHypercube(5, rng=1).random(90)
    assert surrogate.network.units > 100
    again = ogive.fit(x, friedman(x), start=surrogate)
    assert rms(again(NEW) - friedman(NEW)) < rms(surrogate(NEW) - friedman(NEW))


@pytest.mark.parametrize("cores", [1, 3])
def test_any_number_of_cores_gives_one_result(surrogate, cores, monkeypatch):
    monkeypatch.setattr(threads, "core_count", lambda: cores)
    assert ogive.fit(surrogate.samples.x, surrogate.samples.y).network == surrogate.network


@pytest.mark.parametrize("levels", [(40, 4), (700, 4)])
def test_a_grid_is_right_between_its_levels(levels):
    x, new = grid(*levels), NEW[:, :2]
    assert assert_honest(ogive.fit(x, wave(x)), new, wave(new)) < 0.03 * wave(new).std()


def test_a_given_size_owns_up_to_straying_between_levels():
    x, new = grid(40, 4), NEW[:, :2]
    found = ogive.fit(x, wave(x), 30)
    assert assert_honest(found, new, wave(new)) > 100 * found.rmse


def test_the_summary_tells_the_error_at_a_grids_levels_from_that_between(tmp_path):
    x = grid(40, 3)
    ogive.fit(x, wave(x) + np.random.default_rng(0).normal(0, 0.01, 120)).save(tmp_path / "a.json")
    loaded = ogive.load(tmp_path / "a.json")
    at_levels = float(loaded.summary().partition("expect ")[2].partition(". ")[0])
    assert 0.007 < at_levels < 0.03 and loaded.validation_rmse > 2 * at_levels


@pytest.mark.parametrize("units", [None, 4])
@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        (lambda x: 1.0 * (x[:, 0] + x[:, 1] > 1), 2),
        (lambda x: (1 + x @ [0.2, 0.3, 0.4, 0.5, 0.6]) ** -7.0, 5),
    ],
    ids=["jump", "corner"],
)
def test_an_error_that_no_row_shows_is_expected(function, inputs, units):
    x, new = qmc.LatinHypercube(inputs, rng=0).random(100), NEW[:, :inputs]
    found = ogive.fit(x, function(x), units)
    lower, upper = found.band(new)
    assert found.validation_rmse > rms(found(new) - function(new)) / 4 > found.rmse
    assert np.mean((lower < function(new)) & (function(new) < upper)) > 0.9


@pytest.mark.parametrize("units", [None, 4])
def test_single_sweeps_leave_interactions_open(units):
    x, new = np.full((30, 3), 2.0), 1 + 2 * NEW[:, :3]
    for column in range(3):
        x[10 * column : 10 * column + 10, column] = np.linspace(1, 3, 10)
    found = ogive.fit(x, x.prod(axis=1), units)
    assert_honest(found, new, new.prod(axis=1))
    assert "1, 2 and 3 were varied one at a time" in found.warnings[-1]


@pytest.mark.parametrize("jitter", [0, 0.002])
def test_repeats_do_not_flatter_the_error(jitter):
    def function(x):
        return np.exp(x[:, 0]) * (1 + x[:, 1] * x[:, 2]) + x[:, 3] ** 2

    rng = np.random.default_rng(0)
    x = np.repeat(rng.random((20, 4)), 4, axis=0) + rng.normal(0, jitter, (80, 4))
    found = ogive.fit(x, function(x) + rng.normal(0, 0.005, 80))
    assert_honest(found, NEW[:, :4], function(NEW[:, :4]))


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_switch_is_judged_at_its_two_values(noise):
    rng, x = np.random.default_rng(0), np.column_stack([NEW[:150, :2], NEW[:150, 2] > 0.5])
    y = np.where(x[:, 2], np.sin(5 * x[:, 0]), x[:, 1] ** 2) + rng.normal(0, noise, 150)
    assert 0.7 * noise < ogive.fit(x, y).validation_rmse < 1.5 * noise + 1e-3


def test_a_switch_takes_only_its_two_values_in_the_indices(tmp_path):
    x = np.column_stack([NEW[:60, :2], NEW[:60, 2] > 0.5])
    ogive.fit(x, x @ [1, 2, 1]).save(tmp_path / "fit.json")
    loaded = ogive.load(tmp_path / "fit.json")
    variances = np.array([1 / 12, 4 / 12, 1 / 4])
    assert loaded.network.sobol([(0, 1)] * 3).first == pytest.approx(1.5 * variances, abs=0.003)
    assert loaded.summary().count("these two only") == 1


def test_a_copied_input_is_judged_where_it_is_one():
    x = NEW[:150, [0, 1, 0]]
    assert ogive.fit(x, np.exp(x[:, 0]) * (1 + x[:, 1])).validation_rmse < 1e-4


@pytest.mark.parametrize("seed", range(6))
def test_a_robust_fit_sets_aside_the_code_for_a_failed_run(seed):
    def function(x):
        return np.sin(3 * x[:, 0]) * x[:, 1] + x[:, 2]

    rng = np.random.default_rng(seed)
    x = rng.random((200, 3))
    y = function(x) + rng.normal(0, 0.02, 200)
    y[7] = -999
    found = ogive.fit(x, y, loss="robust")
    assert 7 in found.outliers and rms(found(NEW[:, :3]) - function(NEW[:, :3])) < 0.02


@pytest.mark.parametrize(
    ("function", "box", "tol"),
    [
        (
            lambda re, e: np.log10(e / 3.7 + 5.74 / re**0.9) ** -2 / 4,
            [(4e3, 1e8), (1e-6, 0.05)],
            1e-4,
        ),
        (lambda a, b: a / (a + b), [(0.01, 100)] * 2, 0.01),
        (lambda a, b: np.sin(a) * b, [(0.01, 6), (0.01, 1)], 1e-3),
    ],
    ids=["friction", "share", "wave"],
)
def test_a_box_of_decades_holds_its_tolerance_at_both_ends(function, box, tol):
    found, (low, high) = (
        ogive.approximate(lambda x: function(*x.T), box, tol=tol),
        np.transpose(box),
    )
    x = np.vstack([low + (high - low) * NEW[:, :2], low * (high / low) ** NEW[:, :2]])
    assert abs(found(x) - function(*x.T)).max() < tol and found.network.units < 30


def test_numbers_as_labels_are_names_too():
    frame = pd.DataFrame(NEW[:50, :2], columns=[450, 600])
    found = ogive.fit(frame, 10 * frame[450] + frame[600], 2)
    assert np.array_equal(found(frame[[600, 450]]), found(NEW[:50, :2]))
    by_name = found.network.sobol({600: (0, 1), 450: (0, 0.1)})
    assert by_name.first == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_simple_function_keeps_few_units():
    assert ogive.fit(NEW[:100, :2], NEW[:100, :2] @ [1, 2]).network.units <= 20


def test_stated_exact_data_are_met():
    x = NEW[:40, :2]
    y = abs(x[:, 0] - 0.4) + np.cos(9 * x[:, 1] * x[:, 0])
    found = ogive.fit(x, y, noise="none")
    assert (found.noise, found.noise.is_given) == ("none", True)
    assert found.max_error < 0.1 * found.validation_rmse


def test_exact_data_cannot_differ_at_one_point():
    with pytest.raises(ValueError, match=r"x = \[1.0, 2.0\] has both y = 3 and 4"):
        ogive.fit([[1, 2], [0, 0], [1, 2]], [3, 0, 4], noise="none")


def test_observation_bands_follow_noise_that_grows():
    x = NEW[:, :2]
    truth = np.exp(3 * x[:, 0] + x[:, 1])
    y = truth * np.random.default_rng(0).normal(1, 0.1, len(x))
    found = ogive.fit(x[:400], y[:400])
    lower, upper = found.band(x, observation=True)
    assert found.noise == "proportional"
    for part in truth < np.quantile(truth, 0.3), truth > np.quantile(truth, 0.7):
        assert 0.9 < np.mean(((lower < y) & (y < upper))[part]) < 0.99


def test_a_skewed_input_gets_a_logarithm():
    x = np.column_stack([10 ** (4 * NEW[:, 0]), NEW[:, 1]])
    y = np.sin(np.log(x[:, 0])) * (1 + x[:, 1])
    found = ogive.fit(x[:100], y[:100])
    assert [knee > 0 for knee in found.network.axis.knee] == [True, False]
    assert rms(found(x) - y) < 0.02
    slope = np.cos(np.log(x[:, 0])) * (1 + x[:, 1])
    assert rms(found.network.gradient(x)[:, 0] * x[:, 0] - slope) < 0.1
    assert np.isfinite(found([[0, 0.5], [-5, 0.5]])).all()


def test_a_step_limit_warns_only_if_the_error_was_falling(monkeypatch):
    x = NEW[:300, :2]
    assert ogive.fit(x, wave(x), 12).warnings == []
    monkeypatch.setattr("ogive.solvers.several.members._MOST_STEPS", 8)
    assert "not converged" in [each.code for each in ogive.fit(x, wave(x), 30).warnings]
