"""Awkward blocks: each curve is finite, or says why not. OGIVE_FUZZ=10000 is the long run."""

import numpy as np
import pytest
import xarray as xr

import ogive
from tests.test_awkward_inputs import attempt, awkward_curve, awkward_options, pick, share_checked

PER_UNIT = ("midpoint", "width", "height", "weight", "bias")
FAILURES = ("no data", "too few points", "bad values")


def awkward_block(rng):
    points = pick(rng, 1, 2, 3, 4, 5, 7, 9, 12, 12, 12, 20, 31)
    curves = [awkward_curve(rng, points) for _ in range(pick(rng, 1, 2, 3, 3, 9))]
    x, y = map(np.array, zip(*curves, strict=True))
    options = awkward_options(rng, *np.clip([x[0], y[0]], -1e300, 1e300))
    if options.get("units") == 9 and rng.random() < 0.8:  # That size is not for the lanes.
        options["units"] = 2
    extras = {"max_units": pick(rng, 0, 1, 3), "flat": pick(rng, 0, 0.1), "loss": "robust"}
    extras["sigma"] = 10.0 ** rng.uniform(*pick(rng, (0, 1), (-9, 9), (-200, 200)), y.shape)
    options |= {name: value for name, value in extras.items() if rng.random() < 0.15}
    if "sigma" in options and rng.random() < 0.3:
        options["absolute_sigma"] = True
    for each in x, y, extras["sigma"]:
        if rng.random() < 0.1:
            each[-1, rng.integers(points)] = pick(rng, np.inf, -np.inf, np.nan, 0.0, -9999.0)
    if rng.random() < 0.1:
        hours = (rng.random(y.shape) * pick(rng, 2, 1e4, 1e6)).astype("timedelta64[h]")
        x = np.datetime64("2024-01-01") + hours
        x[rng.random(y.shape) < 0.1] = np.datetime64("NaT", "us")
    if rng.random() < 0.1:
        with np.errstate(over="ignore"):
            y = y.astype(np.float32)
    return pick(rng, x, x[0]), y, options


def check_fits(fits):
    ok, is_used = fits.ok, np.arange(fits.height.shape[-1]) < fits.units[:, None]
    assert (np.isin(fits.status, FAILURES) == ~ok).all()
    assert not is_used[~ok].any()
    for name in (*PER_UNIT, "offset", "slope"):
        values, errors = getattr(fits, name), getattr(fits.stderr, name)
        has_value = is_used if name in PER_UNIT else ok
        assert np.isnan(values[~has_value]).all(), name
        assert (np.isnan(errors) == ~has_value).all(), name
        assert (errors[has_value] >= 0).all(), name
        # Far beyond the data, a midpoint may be past the last float or date.
        if name != "midpoint" or fits.axis.scale == "linear":
            assert np.isfinite(values[has_value]).all(), name
    assert (np.isfinite(fits.rmse) == ok).all()
    assert all(fits.warnings[~ok])
    for value, lower, upper in *fits.features().values(), fits.crossings(0.5):
        assert np.isnan(value[~ok]).all()
        assert not ((value < lower) | (value > upper)).any()
    assert fits.to_pandas()["status"].tolist() == fits.status.tolist()


def check_curve(fits, row):
    if not fits.ok[row]:
        with pytest.raises(ValueError, match="has no fit"):
            fits[row]
        return
    fit = fits[row]
    assert (fit.points, fit.network.units) == (fits.points[row], fits.units[row])
    assert np.isfinite(fit.residuals).sum() == fit.points
    assert "nan" not in fit.summary()


def check_alone(fits, x, y, options):
    """The last curve has the same result without its neighbours."""
    x, sigma = (each[-1:] if np.ndim(each) == 2 else each for each in (x, options.get("sigma")))
    alone = ogive.fit_many(x, y[-1:], **options | {"sigma": sigma})
    assert (alone.status[0], alone.warnings[0]) == (fits.status[-1], fits.warnings[-1])
    for ours, theirs in (alone, fits), (alone.stderr, fits.stderr):
        np.testing.assert_array_equal(ours.offset[0], theirs.offset[-1])
        np.testing.assert_array_equal(ours.width[0], theirs.width[-1, : ours.width.shape[1]])


def check_labelled(x, y, options, rng):
    options = {"max_units": 4} | options
    fits = ogive.fit_many(x, y, **options)
    array, x = (xr.DataArray(each, dims=["curve", "point"][-each.ndim :]) for each in (y, x))
    if np.ndim(options.get("sigma")) == 2:
        options["sigma"] = array.copy(data=options["sigma"])
    array = pick(rng, array, array.T, array.chunk(curve=2, point=5))
    found = ogive.xarray.fit(array, "point", x=x, **options).compute()
    for name in "status", "height", "offset", "rmse":
        np.testing.assert_array_equal(found[name], getattr(fits, name))
    np.testing.assert_array_equal(found.height_stderr, fits.stderr.height)
    np.testing.assert_array_equal(found.warnings > 0, fits.warnings.astype(bool))


def test_fit_many_and_all_that_follows_from_it():
    def case(rng):
        x, y, options = awkward_block(rng)
        if not (fits := attempt(ogive.fit_many, x, y, threads=1, **options)):
            return False
        check_fits(fits)
        check_curve(fits, rng.integers(len(y)))
        if rng.random() < 0.3:
            check_alone(fits, x, y, options)
        if rng.random() < 0.1:
            check_labelled(x, y, options, rng)
        return fits.ok.any()

    assert share_checked(case) > 0.6
