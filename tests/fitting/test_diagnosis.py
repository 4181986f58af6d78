"""Statuses, warnings and summaries name the real cause."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ogive

FIVE, NINE = np.geomspace(0.01, 100, 5), np.geomspace(1e-3, 10, 9)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def codes(fits):
    return [each.code for warnings in fits.warnings for each in warnings]


def test_five_doses_show_an_active_compound():
    network = ogive.fit(FIVE, [3, 15, 45, 96, 93], xscale="log").network
    assert network.units == 1
    assert network.height[0] > 80
    fits = ogive.fit_many(FIVE, 100 * FIVE / (FIVE + 1) + 5 * noise(500, 5), xscale="log")
    assert np.mean(fits.units == 0) <= 0.02
    assert "flat" not in fits.status


@pytest.mark.parametrize("points", [5, 8, 30])
def test_pure_noise_gets_no_units_or_a_warning(points):
    fits = ogive.fit_many(np.arange(points), noise(300, points))
    assert np.mean((fits.units == 0) | fits.warnings.astype(bool)) >= 0.9
    assert np.mean(fits.status == "flat") >= 0.75


@pytest.mark.parametrize("points", [7, 8, 9])
def test_a_short_season_is_never_flat(points):
    t = np.linspace(0, 1, points)
    y = expit((t - 0.3) / 0.05) - expit((t - 0.7) / 0.06) + 0.03 * noise(50, points)
    fits = ogive.fit_many(t, y)
    assert ((fits.units >= 2) | (fits.status == "too few points")).all()
    for row in np.flatnonzero(~fits.ok)[:1]:
        assert [each.code for each in ogive.fit(t, y[row]).warnings] == ["too few points"]


@pytest.mark.parametrize("max_units", [1, 2, 3])
def test_a_limit_on_units_has_a_status_of_its_own(max_units):
    t = np.linspace(0, 1, 46)
    fits = ogive.fit_many(t, np.sin(20 * t * t) + 0.1 * noise(10, 46), max_units=max_units)
    assert set(fits.status) == {"unit limit"}
    assert fits.ok.all()
    assert "max_units" in fits.warnings[0][0] == fits[0].warnings[0]


def test_a_clean_jump_in_the_last_digit_is_a_step():
    x = np.arange(12)
    assert ogive.fit(x, 0.085 + 0.001 * (x > 5)).network.units == 1


def test_a_dilution_series_is_sent_to_the_logarithmic_axis():
    y = 100 * NINE / (NINE + 0.1) + 3 * noise(20, 9)
    assert codes(ogive.fit_many(NINE, y)) == ["linear axis"] * 20
    assert 'xscale="log"' in ogive.fit(np.append(0, NINE), np.append(0, y[0])).warnings[0]
    assert "linear axis" not in codes(ogive.fit_many(np.arange(1, 10), y))


def test_three_doses_show_a_plateau_or_a_slope():
    fits = ogive.fit_many(NINE, 100 * NINE / (NINE + 0.1) + 6 * noise(300, 9), xscale="log")
    assert len(codes(fits)) <= 0.05 * 300


def test_a_midpoint_on_a_logarithmic_axis_has_an_interval_above_zero():
    fits = ogive.fit_many(NINE, NINE / (NINE + 0.1) + 0.12 * noise(300, 9), 1, xscale="log")
    (lower, upper), table = fits.midpoint_interval(), fits.to_pandas()
    assert (lower >= 0).all()
    assert (fits.midpoint < 2 * fits.stderr.midpoint).any()
    assert np.mean((lower < 0.1) & (upper > 0.1)) >= 0.9
    np.testing.assert_array_equal(table.midpoint_upper, upper[:, 0])
    np.testing.assert_allclose(fits[0].midpoint_interval(), (lower[0], upper[0]), 1e-5)


def test_an_elisa_prints_its_numbers(shared_data):
    table = pd.read_csv(shared_data / "assays" / "dnase.csv").query("Run == 1")
    summary = ogive.fit(table.conc, table.density, xscale="log").summary()
    assert "not determined" not in summary
    assert "4.51 (" in summary
