"""Successes out of trials."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner
from scipy.special import expit

import ogive
import ogive.xarray
from ogive.cli import main

DOSE = np.geomspace(1, 32, 6)
DEAD = np.array([1, 3, 8, 13, 17, 19])


def logistic_regression(x, successes, trials):
    """By Newton's method: the intercept and slope, and their covariance."""
    design, found = np.column_stack([np.ones(len(x)), x]), np.zeros(2)
    for _ in range(30):
        chance = expit(design @ found)
        covariance = np.linalg.inv(design.T * trials * chance * (1 - chance) @ design)
        found += covariance @ design.T @ (successes - trials * chance)
    return found, covariance


@pytest.mark.parametrize("successes", [DEAD, 20 - DEAD])
@pytest.mark.parametrize("units", [1, None])
def test_it_is_logistic_regression(successes, units):
    fit = ogive.fit(DOSE, successes, units, trials=20, xscale="log")
    (bias, weight), covariance = logistic_regression(np.log(DOSE), successes, 20)
    np.testing.assert_allclose(fit(DOSE), expit(bias + weight * np.log(DOSE)), atol=1e-5)
    assert fit.network.weight[0] == pytest.approx(abs(weight), rel=1e-4)
    assert fit.stderr.weight[0] == pytest.approx(covariance[1, 1] ** 0.5, rel=1e-4)
    for end in fit.crossings(0.5)[0][1:]:  # Fieller's ends lie 1.96 errors from a logit of 0.
        at = np.array([1, np.log(end)])
        assert abs(at @ [bias, weight]) / np.sqrt(at @ covariance @ at) == pytest.approx(1.96, 5e-3)


def test_finney(shared_data):
    table = pd.read_csv(shared_data / "assays" / "finney71.csv")
    fit = ogive.fit(table.dose, table.affected, trials=table.total, xscale="log")
    network, stderr = fit.network, fit.stderr
    found = network.midpoint, stderr.midpoint / network.midpoint, network.weight, stderr.weight
    np.testing.assert_allclose(np.ravel(found), [4.828920, 0.0516848, 3.103546, 0.387718], 1e-5)


def test_deaths_in_the_control_free_the_lower_plateau():
    dose = np.append(0, DOSE)
    chance = 0.2 + 0.8 * dose**2 / (dose**2 + 25)
    fit = ogive.fit(dose, np.round(500 * chance), trials=500, xscale="log")
    np.testing.assert_allclose([fit.network.offset, *fit.network.height], [0.2, 0.8], atol=0.005)
    assert fit.stderr.offset == pytest.approx(fit.stderr.height[0])  # Their sum rests at 1.


@pytest.mark.parametrize("units", [None, 1, 2])
def test_the_curve_stays_within_0_and_1(units):
    x, rng = np.linspace(0, 10, 14), np.random.default_rng(0)
    for chance in expit(x - 5), expit(3 * x - 8) - expit(3 * x - 22), 0.3 + 0.04 * x, 0 * x:
        fit = ogive.fit(x, rng.binomial(30, chance), units, trials=30)
        assert abs(fit(np.linspace(-100, 100, 4001)) - 0.5).max() <= 0.5 + 1e-6


def test_ld50_intervals_hold_even_if_no_dose_is_partial():
    chance = expit(2.5 * np.log(DOSE / 5))
    dead = np.random.default_rng(0).binomial(10, chance, (100, 6))
    fits = ogive.fit_many(DOSE, [*dead, [0, 0, 0, 10, 10, 10]], trials=10, xscale="log")
    holds = [lower <= 5 <= upper for ((_, lower, upper),) in (fit.crossings(0.5) for fit in fits)]
    assert np.mean(holds) >= 0.92
    assert holds[-1]


def test_extra_scatter_widens_the_errors():
    dose, spread = DOSE.repeat(4), np.tile([-1, 1, 1, -1], 6)
    calm, wild = (
        ogive.fit(dose, np.round(200 * expit(np.log(dose / 5) + size * spread)), 1, trials=200)
        for size in (0, 0.6)
    )
    assert wild.noise.deviation > 2 * calm.noise.deviation


def test_the_plot_has_binomial_error_bars():
    fit = ogive.fit(DOSE, DEAD, trials=20, xscale="log")
    (bars,) = fit.plot().axes[0].containers[0][2]
    lengths = np.ptp(np.array(bars.get_segments())[..., 1], axis=1)
    np.testing.assert_allclose(lengths / 2, np.sqrt(fit(DOSE) * (1 - fit(DOSE)) / 20))


def test_every_interface_takes_trials(tmp_path):
    expected = ogive.fit(DOSE, DEAD, trials=20, xscale="log").network.midpoint[0]
    cube = xr.DataArray([DEAD, DEAD + 5], {"dose": DOSE}, ["drug", "dose"])
    found = ogive.xarray.fit(cube, "dose", trials=0 * cube + 20, xscale="log")
    assert found.status.values.tolist() == ["converged", "bad values"]
    assert found.midpoint[0, 0] == pytest.approx(expected)
    pd.DataFrame({"dose": DOSE, "total": 20, "dead": DEAD}).to_csv(tmp_path / "a.csv", index=False)
    for command, words in ("fit", f"{expected:.3g} ("), ("batch", "0 with warnings, 0 failed"):
        arguments = [command, str(tmp_path / "a.csv"), "--trials", "total", "--xscale", "log"]
        output = CliRunner().invoke(main, arguments).output
        assert words in output
        assert "binomial" in output


@pytest.mark.parametrize(
    ("y", "options", "words"),
    [
        (DEAD / 20, {}, "y counts successes"),
        (DEAD + 5, {}, r"y\[4\] is 22 of 20"),
        (DEAD, {"linear": True}, "linear cannot be used with trials"),
        (DEAD, {"sigma": 1}, "neither sigma nor noise"),
        (DEAD, {"trials": [20, 20]}, "trials must be one number or one for each y"),
        (DEAD, {"trials": 20.5}, "whole numbers"),
        (DEAD, {"fixed": {"height": 2}}, "within 0 and 1"),
    ],
)
def test_a_refusal_names_its_cause(y, options, words):
    with pytest.raises(ValueError, match=words):
        ogive.fit(DOSE, y, **{"trials": 20} | options)
