"""Unknowns read off a standard curve, and the crossings of many curves."""

import numpy as np
import pytest
from scipy.special import expit

import ogive
from benchmarks.features import unknowns_covered

DOSE = np.geomspace(0.1, 100, 8).repeat(2)
TRUE = 0.1 + 2 * DOSE / (DOSE + 4)
NOISE = np.random.default_rng(0).normal(size=16)


@pytest.fixture(scope="module")
def standard():
    return ogive.fit(DOSE, TRUE + 0.03 * NOISE, 1, xscale="log", noise="constant")


def test_an_interval_ends_where_the_observation_band_does(standard):
    y = np.array([[0.4, 1.0], [1.5, 1.9]])
    x, lower, upper = standard.invert(y)
    np.testing.assert_allclose(standard(x), y, rtol=1e-12)
    np.testing.assert_allclose(standard.band(lower, observation=True)[1], y, rtol=1e-5)
    np.testing.assert_allclose(standard.band(upper, observation=True)[0], y, rtol=1e-5)


def test_endless_readings_leave_the_curves_own_interval(standard):
    np.testing.assert_allclose(standard.invert(1.0, readings=1e14), standard.crossings(1.0)[0])
    _, lower, upper = standard.invert([1.0, 1.0], readings=[1, 3])
    assert lower[0] < lower[1] < upper[1] < upper[0]


@pytest.mark.parametrize("sign", [1, -1])
def test_readings_beyond_the_standards_are_not_numbers(sign):
    fit = ogive.fit(DOSE, sign * (TRUE + 0.03 * NOISE), xscale="log")
    x, lower, upper = fit.invert(sign * np.array([-5, 0.11, 2.09, np.inf, np.nan]))
    assert np.isnan(x).all()
    np.testing.assert_array_equal(lower, [0, 0, 100, 100, np.nan])
    np.testing.assert_array_equal(upper, [0.1, 0.1, np.inf, np.inf, np.nan])


def test_a_hook_gives_an_interval_that_holds_both_answers():
    x = np.linspace(0, 10, 40)
    y = expit(2 * (x - 3)) - 0.5 * expit(2 * (x - 8)) + np.random.default_rng(0).normal(0, 0.01, 40)
    found, lower, upper = ogive.fit(x, y).invert([0.3, 0.75])
    assert upper[0] < 3 < lower[1] < found[1] < 4 < 8 < upper[1]


@pytest.mark.parametrize("readings", [1, 3])
@pytest.mark.parametrize("deviation", [lambda f: 0.03, lambda f: 0.05 * f])
def test_intervals_hold(deviation, readings):
    assert 0.92 < unknowns_covered(deviation, readings, 120) < 0.98


def test_a_reading_is_as_noisy_as_sigma_says_of_its_level(tmp_path):
    fit = ogive.fit(
        DOSE, TRUE * (1 + 0.02 * NOISE), 1, xscale="log", sigma=0.02 * TRUE, absolute_sigma=True
    )
    y = np.array([0.3, 1.5])
    _, lower, upper = fit.invert(y)
    reach = (fit(upper) - fit(lower)) / 2 / 1.96 / (0.02 * y)
    assert reach.min() > 1 and reach.max() < 1.25
    fit.save(tmp_path / "fit.json")
    np.testing.assert_array_equal(ogive.load(tmp_path / "fit.json").invert(y), fit.invert(y))


@pytest.mark.parametrize("readings", [0, -1, [1, 2, 3], np.nan])
def test_bad_readings_are_refused(standard, readings):
    with pytest.raises(ValueError, match="readings"):
        standard.invert([1.0, 1.2], readings)


@pytest.mark.parametrize("goal", [{"y": 50}, {"fraction": 0.9}])
def test_many_curves_cross_where_each_does_alone(goal):
    rng = np.random.default_rng(0)
    y = 100 / (1 + DOSE / np.geomspace(0.3, 300, 30)[:, None]) + rng.normal(0, 3, (30, 16))
    found = np.transpose(ogive.fit_many(DOSE, y, xscale="log").crossings(**goal))
    alone = [ogive.fit(DOSE, each, xscale="log").crossings(**goal) for each in y]
    assert 0 < sum(map(bool, alone)) < 30
    expected = [each[0] if each else [np.nan, 100, np.inf] for each in alone]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_level_that_is_not_reached_lies_on_the_right_side():
    falls = 1 / (1 + DOSE / 3)
    y = np.array(
        [70 + 30 * falls, 10 + 40.5 * falls, 100 + 0 * falls, 120 - 20 * falls, 3 + 0 * falls]
    )
    x, lower, upper = ogive.fit_many(DOSE, y, xscale="log").crossings(50)
    assert np.isnan(x).all()
    np.testing.assert_array_equal(lower, [100, 0, 100, 0, 0])
    np.testing.assert_array_equal(upper, [np.inf, 0.1, np.inf, np.inf, np.inf])
    bump = ogive.fit_many(np.arange(30), [np.exp(-((np.arange(30) - 15) ** 2) / 20)], 2)
    assert np.isnan(bump.crossings(fraction=0.5)).all()
    assert bump.crossings(0.5).x == pytest.approx(15 - np.sqrt(20 * np.log(2)), abs=0.1)


@pytest.mark.parametrize("units", [1, None])
@pytest.mark.parametrize(
    ("top", "ec50", "noise"), [(50, 5, 10), (100, 20, 8), (100, 10, 5), (100, 1, 5)]
)
def test_a_relative_ec50_allows_for_a_plateau_that_the_doses_do_not_show(top, ec50, noise, units):
    dose = np.geomspace(0.01, 30, 8).repeat(2)
    y = top / (1 + dose / ec50) + np.random.default_rng(0).normal(0, noise, (300, 16))
    x, lower, upper = ogive.fit_many(dose, y, units, xscale="log").crossings(fraction=0.5)
    assert np.mean(((lower <= ec50) & (ec50 <= upper))[np.isfinite(x)]) > 0.88
    assert ec50 > 1 or np.mean(np.isfinite(upper)) > 0.9


@pytest.mark.parametrize("goal", [{"y": 50}, {"fraction": 0.5}])
def test_a_drug_that_has_acted_at_the_lowest_dose_lies_below_it(goal):
    dose = np.append(0, np.geomspace(0.01, 30, 8)).repeat(2)
    y = 100 / (1 + dose / 5e-4) + np.random.default_rng(0).normal(0, 3, (100, 18))
    found = ogive.fit_many(dose, y, 1, xscale="log").crossings(**goal)
    assert np.isnan(found.x).all()
    assert (found.upper == 0.01).all()
