import numpy as np
import pytest

import ogive
from benchmarks.many import workload

xr = pytest.importorskip("xarray")
dask = pytest.importorskip("dask")

DAYS, SEASONS, _ = workload(2, 30, 0.03)
DATES = np.datetime64("2021-01-01", "ns") + DAYS.astype("timedelta64[D]")


@pytest.fixture
def cube():
    values = SEASONS.T.reshape(46, 5, 6).copy()
    values[:, 0, 0], values[:, 0, 1], values[::7, 1] = np.nan, 0.2, np.nan
    coords = {"time": DATES, "y": ("y", np.arange(5.0), {"units": "m"})}
    return xr.DataArray(values, coords, ("time", "y", "x"), attrs={"long_name": "greenness"})


def test_holds_the_arrays_of_fit_many(cube):
    found, fits = ogive.xarray.fit(cube, "time", 2), ogive.fit_many(DATES, cube.values, 2, axis=0)
    assert found.midpoint.dims == ("y", "x", "unit")
    assert (found.y.attrs, found.height.attrs) == ({"units": "m"}, {})
    for name in "midpoint", "width", "height", "offset", "units", "rmse", "ok", "status":
        np.testing.assert_array_equal(found[name], getattr(fits, name))
    np.testing.assert_array_equal(found.midpoint_stderr, fits.stderr.midpoint)
    np.testing.assert_array_equal(found.warnings != 0, fits.warnings.astype(bool))
    flags = dict(zip(found.warnings.flag_meanings.split(), found.warnings.flag_masks, strict=True))
    assert found.warnings[0, 0] == flags["no_data"]


@pytest.mark.parametrize("chunks", [{"y": 2, "x": 5}, {"time": 5}, {"time": 20, "x": 1}])
@pytest.mark.parametrize("units", [2, None])
def test_is_lazy_and_the_same_however_chunked(cube, chunks, units):
    def refuse(*args, **options):
        raise AssertionError("computed too early")

    with dask.config.set(scheduler=refuse):
        lazy = ogive.xarray.fit(cube.chunk(chunks), "time", units)
    assert lazy.midpoint.chunks
    xr.testing.assert_identical(lazy.compute(), ogive.xarray.fit(cube, "time", units))


def test_x_and_sigma_may_vary_between_curves(cube):
    day = xr.DataArray(DAYS[:, None] + 100 * np.arange(6), dims=("time", "x"))
    sigma = 1 + cube.fillna(0)
    found = ogive.xarray.fit(cube.assign_coords(day=day), "time", 2, x="day", sigma=sigma)
    alone = ogive.fit(day[:, 3], cube[:, 2, 3], 2, sigma=sigma[:, 2, 3])
    np.testing.assert_allclose(found.midpoint[2, 3], alone.network.midpoint, rtol=1e-5)
    lazy = ogive.xarray.fit(cube, "time", 2, x=day, sigma=sigma.chunk(time=9, y=2))
    xr.testing.assert_identical(lazy.compute(), found)


def test_one_curve(cube):
    assert ogive.xarray.fit(cube[:, 2, 3], "time").units == 2


def test_bad_input_is_refused_before_any_work(cube):
    lazy = cube.chunk(x=2)
    with pytest.raises(ValueError, match="no dimension 'day'"):
        ogive.xarray.fit(lazy, "day")
    with pytest.raises(ValueError, match="only 46 points"):
        ogive.xarray.fit(lazy, "time", 20)
    with pytest.raises(ValueError, match="its own 'height'"):
        ogive.xarray.fit(lazy.rename(y="height"), "time")
    with pytest.raises(TypeError, match="one variable"):
        ogive.xarray.fit(lazy.to_dataset(name="ndvi"), "time")
