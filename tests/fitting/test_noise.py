"""Noise that is not constant and independent: what is found, and whether intervals still hold."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import toeplitz
from scipy.optimize import curve_fit
from scipy.special import expit

import ogive
from benchmarks.coverage import CASES, measure
from ogive.solvers.laws import EVEN, LAWS, Misfit, variances
from ogive.solvers.signs import speaks_against_constant
from ogive.solvers.whitening import Whitening

DRAWS = 60
HARD = {"correlation 0.95", "running totals", "correlation 0.8, 25 points", "fractions of 20"}


def drawn(name, seed=0):
    case = CASES[name]
    return case.x, case.draw(case.truth(case.x), np.random.default_rng(seed))


@pytest.mark.parametrize("name", [name for name in CASES if "5,000" not in name])
def test_bands_and_crossings_hold_the_truth(name):
    found, least = measure(CASES[name], DRAWS), 0.8 if name in HARD else 0.9
    allowance = 2 * np.sqrt(least * (1 - least) / DRAWS)  # For chance, in so few draws.
    assert min(found["band"], found["crossing"]) >= least - allowance


@pytest.mark.parametrize("name", ["correlation 0.5", "correlation 0.8"])
def test_drift_buys_no_units(name):
    x, _ = drawn(name)
    fits = ogive.fit_many(x, [drawn(name, seed)[1] for seed in range(200)])
    assert np.mean(fits.units == 1) >= 0.8
    assert np.mean(fits.noise == "correlated") >= 0.8


def test_plain_noise_mostly_keeps_the_errors_of_the_textbook():
    x, _ = drawn("independent, 30 points")
    y = [drawn("independent, 30 points", seed)[1] for seed in range(1000)]
    textbook = ogive.fit_many(x, y, 1, noise="constant").stderr.midpoint[:, 0]
    given, chosen = ogive.fit_many(x, y, 1), ogive.fit_many(x, y)
    assert np.mean(given.stderr.midpoint[:, 0] == textbook) >= 0.9
    assert np.median(chosen.stderr.midpoint[:, 0] / textbook) <= 1.4
    assert np.mean(chosen.warnings.astype(bool)) <= 0.05


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("independent, 97 points", "constant"),
        ("correlation 0.8", "correlated"),
        ("10% proportional", "proportional"),
        ("Poisson counts", "counts"),
    ],
)
def test_the_noise_is_named_and_saved(name, kind, tmp_path):
    named = [fit for seed in range(9) if (fit := ogive.fit(*drawn(name, seed))).noise == kind]
    assert len(named) > 4
    fit = named[0]
    assert not fit.noise.is_given
    assert kind in next(line for line in fit.summary().split("\n") if line.startswith("Noise: "))
    fit.save(tmp_path / "fit.json")
    loaded, x = ogive.load(tmp_path / "fit.json"), np.linspace(0, 24, 50)
    assert loaded.summary() == fit.summary()
    np.testing.assert_allclose(loaded.band(x, observation=True), fit.band(x, observation=True))


def test_a_new_observation_scatters_more_where_the_curve_is_high():
    lower, upper = ogive.fit(*drawn("10% proportional"), 1).band([0, 24], observation=True)
    assert (upper - lower)[1] > 5 * (upper - lower)[0]


def test_counts_give_the_poisson_optimum():
    x = np.arange(40.0)
    y = np.random.default_rng(0).poisson(5 + 200 * expit((x - 20) / 3))
    fit = ogive.fit(x, y, 1, noise="counts")

    def model(x, offset, height, midpoint, width):
        return offset + height * expit((x - midpoint) / width)

    # At the optimum, least squares under the curve's own variances does not move.
    found, _ = curve_fit(model, x, y, [5, 200, 20, 3], np.sqrt(fit(x)))
    np.testing.assert_allclose(model(x, *found), fit(x), rtol=1e-4)


@pytest.mark.parametrize("law", range(len(LAWS)))
def test_whitening_inverts_the_covariance_of_each_law(law):
    laws, fitted, ones = LAWS[[law]], expit(np.linspace(-3, 4, 9))[None], np.ones((1, 9))
    whitening, (rho,) = Whitening(laws, Misfit(fitted, fitted, ones, ones, 0 * ones)), laws["rho"]
    variance = variances(laws, fitted, ones > 0)[0, 0]
    if rho == 1:
        covariance = np.minimum.outer(variance.cumsum(), variance.cumsum())
    else:
        covariance = toeplitz(rho ** np.arange(9)) * np.sqrt(np.outer(variance, variance))
    assert np.ptp(variance) > 0 or laws["shape"] == EVEN
    every, pivots = np.eye(9)[None], np.linalg.cholesky(np.linalg.inv(covariance)).diagonal() ** 2
    np.testing.assert_allclose(whitening.pivots(every)[:, 0, 0], pivots, rtol=1e-8)
    np.testing.assert_allclose(whitening.covariance_along(every, 1.0)[0], covariance, atol=1e-12)
    assert whitening.variances_along(every).item() == pytest.approx(covariance.trace())
    assert whitening._volume[0, 0] == pytest.approx(np.linalg.slogdet(covariance)[1])


def test_the_signs_of_other_noise_are_score_tests():
    (fitted, residual), ones = (
        np.random.default_rng(0).normal(size=(2, 500, 30)),
        np.ones((500, 30)),
    )
    squares, low, scores = residual**2, fitted - fitted.min(axis=1, keepdims=True), []
    for shape in abs(fitted), low * (low.max(1)[:, None] - low):
        shape = shape - shape.mean(axis=1, keepdims=True)
        scores.append(
            np.vecdot(shape, squares) / squares.mean(1) / np.sqrt(2 * np.vecdot(shape, shape))
        )
    lagged = (np.vecdot(residual[:, 1:], residual[:, :-1]) / squares.sum(1) + 1 / 30) * 30**0.5
    found = speaks_against_constant(Misfit(fitted, fitted, residual, ones, 0 * ones), 0)
    assert 10 < found.sum() < 100
    np.testing.assert_array_equal(found, (lagged > 1.9) | (scores[0] > 2.25) | (scores[1] > 1.9))


def test_a_robust_fit_keeps_large_counts_and_rounded_slopes():
    x, rng = np.arange(60.0), np.random.default_rng(0)
    counts = [ogive.fit(*drawn("Poisson counts", seed), 1, loss="robust") for seed in range(20)]
    assert sum(len(fit.outliers) for fit in counts) <= 5
    rounded = (expit((x - 30) / 2) + 0.002 * rng.normal(size=(10, 60))).round(2)
    fits = ogive.fit_many(x, rounded, loss="robust")
    assert [(fit.network.units, len(fit.outliers)) for fit in fits] == [(1, 0)] * 10


def test_constant_noise_reproduces_ryegrass(shared_data):
    table = pd.read_csv(shared_data / "assays" / "ryegrass.csv")
    fit = ogive.fit(table.conc, table.rootl, 1, xscale="log", noise="constant")
    assert np.sum(fit.residuals**2) == pytest.approx(5.4002146, rel=1e-7)
    assert fit.network.midpoint[0] == pytest.approx(3.057956, rel=1e-6)
    assert fit.stderr.midpoint[0] == pytest.approx(0.185731, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"noise": "poisson"}, "noise must be one of"),
        ({"noise": 0.1}, "give sigma"),
        ({"noise": "counts", "sigma": 1}, "give one"),
    ],
)
def test_a_wrong_noise_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        ogive.fit(*drawn("Poisson counts"), **options)


def test_the_noise_has_a_kind_with_more_parameters_than_samples():
    x = np.linspace(0, 1, 60)
    fit = ogive.fit(x, 1e3 * (np.round(3 * x) + 1e9), loss="robust")
    assert fit.noise.kind and "Noise: " in fit.summary()
