"""Features against closed forms, and against their definitions on a fine grid."""

import numpy as np
import pytest
import xarray as xr
from scipy.signal import savgol_filter
from scipy.special import expit

import ogive
from benchmarks.features import (
    FINE,
    HOURS,
    SHAPES,
    coverage,
    draws_of,
    errors_over_the_splines,
    log_density,
    on_a_grid,
)

BEND = np.log(2 + np.sqrt(3))  # In widths before its midpoint, a logistic step bends most.


def values(features):
    return {name: estimate.value for name, estimate in features.items()}


@pytest.mark.parametrize("height", [3.0, -3.0])
@pytest.mark.parametrize(("origin", "unit"), [(0, 1), (1.7e9, 60), (0, 1e-120), (0, 1e120)])
def test_one_step_has_its_closed_forms(height, origin, unit):
    x = np.linspace(-30, 50, 161)
    found = values(ogive.fit(origin + unit * x, 1 + height * expit((x - 10) / 1.25), 1).features())
    places = {"x_half": 10, "x_rate": 10, "x_lag": 10 - 2.5, "x_bend": 10 - 1.25 * BEND}
    for name, place in places.items():
        assert (found[name] - origin) / unit == pytest.approx(place, abs=1e-6)
    assert (found["start"], found["peak"]) == pytest.approx((1, 1 + height))
    assert found["rate"] * unit == pytest.approx(height / 5)
    assert found["area"] / unit == pytest.approx(80 + 40 * height)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("noise", [0, 0.01])
def test_features_are_those_of_the_fitted_curve(shape, noise):
    fit = ogive.fit(HOURS, draws_of(shape, 1, noise=noise)[0])
    expected = on_a_grid(FINE, fit(FINE))
    for name, (value, lower, upper) in fit.features().items():
        assert value == pytest.approx(expected[name], abs=0.02 if "x_" in name else 5e-3), name
        assert lower <= value <= upper


def test_a_direction_picks_the_change():
    fit = ogive.fit(HOURS, draws_of(SHAPES["rise, then fall"], 1)[0])
    rise, fall = fit.features(direction="rise"), fit.features(direction="fall")
    assert rise == fit.features()
    assert fall.start.value == rise.peak.value
    assert fall.rate.upper < 0 < rise.rate.lower
    assert fall["x_rate"].value == pytest.approx(17, abs=0.4)
    assert "main fall" in fit.summary("fall")
    with pytest.raises(ValueError, match='direction must be "rise" or "fall"'):
        fit.features(direction="up")


def test_a_change_that_is_not_there_has_no_features():
    falling = values(ogive.fit(HOURS, expit(12 - HOURS)).features(direction="rise"))
    assert falling.pop("area") == pytest.approx(12)
    assert np.isnan(list(falling.values())).all()
    flat = values(ogive.fit(HOURS, np.full(97, 2.0)).features())
    assert [flat[name] for name in ("start", "peak", "rate", "area")] == [2, 2, 0, 48]
    assert np.isnan(flat["x_half"])


def test_a_unit_forced_on_noise_has_no_place():
    found = ogive.fit_many(HOURS, np.random.default_rng(0).normal(size=(200, 97)), 1).features()
    assert np.mean(np.isinf(found.x_half.lower) | np.isinf(found.x_half.upper)) > 0.9


def test_a_curve_that_still_steepens_has_an_open_end():
    y = np.exp(HOURS / 6) + np.random.default_rng(0).normal(0, 0.3, 97)
    value, lower, upper = ogive.fit(HOURS, y).features().x_rate
    assert lower <= value == pytest.approx(24, abs=1)
    assert upper == np.inf


@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize("units", [None, 1])
def test_a_jump_may_lie_anywhere_in_its_gap(noise, units):
    x = np.arange(20.0)
    fit = ogive.fit(x, (x > 7.5) + np.random.default_rng(1).normal(0, noise, 20), units)
    for _, lower, upper in fit.features().x_half, *fit.crossings(0.5):
        assert 6 < lower < 7.2 and 7.8 < upper < 9


def test_two_phases_as_steep_as_each_other_are_both_in_the_interval():
    y = draws_of(lambda x: expit(x - 6) + expit(x - 18), 100)
    _, lower, upper = ogive.fit_many(HOURS, y).features().x_rate
    assert np.mean((lower < 6) & (upper > 18)) > 0.88


def test_doses_with_a_control(tmp_path):
    dose = np.array([0, 0.1, 0.3, 1, 3, 10, 30, 100])
    fit = ogive.fit(dose, 100 / (1 + dose / 2), 1, xscale="log")
    found, peak = values(fit.features()), 100 / 51
    assert (found["start"], found["peak"]) == pytest.approx((100, peak))
    assert fit(found["x_half"]) == pytest.approx((100 + peak) / 2)
    assert (found["rate"], found["x_rate"]) == pytest.approx((-25, 2))
    assert found["area"] == pytest.approx(100 * np.log(1000 * 2.1 / 102))
    fit.samples = None
    fit.save(tmp_path / "fit.json")
    assert ogive.load(tmp_path / "fit.json").features() == fit.features()


def test_dates():
    days = np.arange("2024-01-01", "2024-12-31", 4, dtype="datetime64[D]")
    y = expit((np.arange(0, 365, 4) - 100) / 10) + np.random.default_rng(0).normal(0, 0.01, 92)
    fit = ogive.fit(days, y)
    assert fit.features().x_half.lower < np.datetime64("2024-04-10") < fit.features().x_half.upper
    assert fit.features().rate.value == pytest.approx(1 / 40, rel=0.05)
    assert "x_half      2024-04-" in fit.summary()


@pytest.mark.parametrize("options", [{}, {"units": 2}, {"loss": "robust"}, {"linear": True}])
def test_every_interface_gives_the_same_features(options):
    y = np.vstack([draws_of(shape, 2) for shape in SHAPES.values()] + [HOURS * np.nan])
    y[0, 5:9] = np.nan
    x = HOURS + 1e4 * np.arange(len(y))[:, None]
    fits = ogive.fit_many(x, y, **options)
    cube = ogive.xarray.fit(
        xr.DataArray(y, dims=("well", "t")), "t", x=xr.DataArray(x, dims=("well", "t")), **options
    )
    for name, estimate in fits.features().items():
        np.testing.assert_array_equal(
            [cube[name + end] for end in ("", "_lower", "_upper")], estimate
        )
        assert np.isnan(np.array(estimate)[:, -1]).all()
    for row in range(len(y) - 1):
        alone = fits[row] if options else ogive.fit(x[row], y[row])
        for name, estimate in alone.features().items():
            shift = x[row, 0] * name.startswith("x_")
            in_batch = np.array(fits.features()[name])[:, row]
            np.testing.assert_allclose(
                in_batch - shift, np.array(estimate) - shift, rtol=1e-3, atol=1e-5
            )


def test_a_coordinate_keeps_its_name_beside_a_feature():
    cube = xr.DataArray(
        expit(HOURS - [[8], [12]]), {"t": HOURS, "area": ("site", [5, 6])}, ("site", "t")
    )
    found = ogive.xarray.fit(cube, "t", 1)
    assert found["area"].values.tolist() == [5, 6]
    np.testing.assert_allclose(found["area_"], [16, 12], atol=1e-3)
    assert "rate" not in ogive.xarray.fit(cube, "t", 1, features=False)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_features_beat_a_spline_and_their_intervals_hold(shape):
    assert np.prod(errors_over_the_splines(shape, draws_of(shape, 30, seed=1))) < 0.75**4
    for rho in 0.0, 0.8:
        assert min(coverage(shape, draws_of(shape, 150, rho, seed=2)).values()) > 0.84


def test_the_specific_growth_rate_is_the_slope_of_a_ramp():
    steepest = on_a_grid(FINE, log_density(FINE))["rate"]
    rates = ogive.fit_many(HOURS, draws_of(log_density, 50, noise=0.005)).features().rate.value
    np.testing.assert_allclose(rates, steepest, rtol=0.03)
    assert coverage(log_density, draws_of(log_density, 150, noise=0.03, seed=3))["rate"] > 0.7


def test_a_skewed_step_is_one_and_two_steps_are_two():
    skewed, two = (draws_of(SHAPES[name], 50) for name in ("Gompertz", "two phases"))
    fits = ogive.fit_many(HOURS, skewed)
    assert np.mean(fits.is_approximation & (fits.units == 3)) > 0.9
    assert not fits.warnings.astype(bool).any()
    assert (ogive.fit_many(HOURS, two).units == 2).all()
    rising = ogive.fit_many(HOURS, skewed, monotone="increasing")
    assert np.nanmin(rising.height) >= 0


def test_every_growing_well_has_a_sensible_rate_and_lag(shared_data):
    plate = np.loadtxt(shared_data / "batch/growth_od600_96_wells.csv", delimiter=",", skiprows=1)
    hours, wells = plate[:, 0], plate[:, 1:].T[np.ptp(plate[:, 1:], axis=0) > 0.02]
    found = ogive.fit_many(hours, wells).features(direction="rise")
    ratio = found.rate.value / savgol_filter(wells, 11, 3, deriv=1, delta=0.25)[:, 5:].max(axis=1)
    assert len(wells) == 45
    assert ratio.min() > 0.75 and ratio.max() < 1.3
    assert found.x_lag.value.min() > 0 and found.x_lag.value.max() < 3.5


def test_replicates_of_a_qpcr_agree_on_their_cq(shared_data):
    plate = np.loadtxt(shared_data / "batch/qpcr_32_wells.csv", delimiter=",", skiprows=1)
    assert ogive.fit_many(plate[:, 0], plate[:, 1:].T).features().x_bend.value.std(ddof=1) < 0.25
