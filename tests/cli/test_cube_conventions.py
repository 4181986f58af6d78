"""Cubes as climate models and satellites write them. netCDF4 is the reference for gaps."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import ogive
from ogive.cli import main

xr = pytest.importorskip("xarray")
netcdf = pytest.importorskip("netCDF4")
cubes = pytest.importorskip("ogive.files.cubes")

DAYS = 10.0 * np.arange(24)
MIDPOINTS = np.array([[70.0, 90, 110], [130, 150, 170]])
STEPS = 0.2 + 0.6 / (1 + np.exp((MIDPOINTS - DAYS[:, None, None]) / 12))
TIME = {"units": "days since 2004-01-01"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(values=STEPS, attributes=(), time=TIME, format="NETCDF4", names=("time", "time")):
    """Values as they are to be stored, along a dimension and a coordinate with these names."""
    attributes = dict(attributes)
    with netcdf.Dataset("in.nc", "w", format=format) as file:
        dims = [
            file.createDimension(*each)
            for each in zip((names[0], "y", "x"), values.shape, strict=True)
        ]
        if names[1]:
            file.createVariable(names[1], "f8", dims[:1])[:] = DAYS
            file[names[1]].setncatts(time)
        fill = attributes.pop("_FillValue", None)
        variable = file.createVariable("ndvi", values.dtype, dims, fill_value=fill)
        variable[:] = values
        variable.setncatts(attributes)


def batch(*arguments):
    return CliRunner().invoke(
        main, ["batch", "in.nc", "-o", "out.zarr", "--units", "1", *arguments]
    )


def fitted(*arguments):
    result = batch(*arguments)
    assert result.exit_code == 0, result.output
    return xr.open_zarr("out.zarr").isel(unit=0).load()


def days(dates):
    return (dates.values - np.datetime64("2004-01-01")) / np.timedelta64(1, "D")


PACKED = {"scale_factor": np.float32(1e-4), "add_offset": np.float32(0.1)}


@pytest.mark.parametrize(
    ("stored", "attributes", "bad"),
    [
        ("f4", {}, 9.969209968386869e36),
        ("f8", {}, 9.969209968386869e36),
        ("f4", {"missing_value": np.float32(-999)}, [9.969209968386869e36, -999]),
        ("f4", {"valid_range": np.float32([0, 0.9])}, [-3, 0.90001]),
        ("f8", {"valid_min": 0.0}, -1e-9),
        ("f8", {"valid_max": 1.0, "_FillValue": -1.0}, [7, -1]),
        ("i2", PACKED, -32767),
        ("i2", PACKED | {"valid_range": np.int16([1002, 7000])}, [1001, 7001]),
        ("i2", PACKED | {"scale_factor": -1e-4, "valid_max": np.int16(0)}, 1),
        ("u2", PACKED, 65535),
        ("i4", PACKED | {"_FillValue": np.int32(0), "valid_min": np.int32(5)}, [0, 4]),
        ("u1", {"scale_factor": 0.004, "valid_max": np.uint8(250)}, 255),
    ],
)
def test_gaps_are_those_of_netcdf4(stored, attributes, bad):
    values = (STEPS - attributes.get("add_offset", 0)) / attributes.get("scale_factor", 1)
    values = (values if stored[0] == "f" else values.round()).astype(stored)
    values[[3, 17], 0, 1] = bad
    write(values, attributes)
    with netcdf.Dataset("in.nc") as file:
        expected = file["ndvi"][:]
    with xr.open_dataset("in.nc") as cube:
        assert_array_equal(cubes.with_gaps(cube.ndvi).isnull(), expected.mask)
        lazily = ogive.xarray.fit(cube.ndvi.chunk(y=1), "time", 1).compute()
    assert expected.mask[[3, 17], 0, 1].all()
    for found in fitted(), lazily:
        assert_array_equal(found.points, expected.count(axis=0))
        assert_allclose(found.height, 0.6, atol=0.01)


def test_limits_do_not_outlive_a_conversion_of_units():
    write(STEPS, {"valid_range": [0.0, 1.0]})
    with xr.open_dataset("in.nc") as cube, xr.set_options(keep_attrs=True):
        assert (ogive.xarray.fit(100 * cube.ndvi, "time", 1).points == 24).all()


def test_every_chunk_of_the_result_is_written():
    write(STEPS + np.random.default_rng(0).normal(0, 0.01, STEPS.shape))
    assert not fitted("--chunk", "3").warnings.any()
    for description in Path("out.zarr").glob("*/.zarray"):
        array = json.loads(description.read_text())
        count = math.prod(-(-a // b) for a, b in zip(array["shape"], array["chunks"], strict=True))
        assert len([*description.parent.glob("[0-9]*")]) == count, description


def test_the_projection_is_kept_and_bounds_are_ignored():
    write(attributes={"grid_mapping": "crs"}, time=TIME | {"bounds": "time_bnds"})
    with netcdf.Dataset("in.nc", "a") as file:
        file.createVariable("crs", "i4").setncatts({"grid_mapping_name": "sinusoidal"})
        edges = file.createVariable("time_bnds", "f8", ("time", file.createDimension("nv", 2)))
        edges[:] = np.column_stack([DAYS - 5, DAYS + 5])
    found = fitted()
    assert found.height.attrs["grid_mapping"] == found.warnings.attrs["grid_mapping"] == "crs"
    assert found.crs.attrs["grid_mapping_name"] == "sinusoidal"
    assert_allclose(days(found.midpoint), MIDPOINTS)


@pytest.mark.parametrize("calendar", ["noleap", "360_day"])
def test_other_calendars_give_days(calendar):
    write(time=TIME | {"calendar": calendar})
    found = fitted()
    assert (found.days_since, found.days_calendar) == ("2004-01-01", calendar)
    assert_allclose(found.midpoint, MIDPOINTS)
    assert_allclose(found.width, 12)


@pytest.mark.parametrize("attributes", [{}, {"coordinates": "acquired"}])
@pytest.mark.parametrize("arguments", [[], ["--dim", "step"], ["--x", "acquired"]])
def test_dates_under_another_name_are_x(attributes, arguments):
    write(attributes=attributes, names=("step", "acquired"))
    assert_allclose(days(fitted(*arguments).midpoint), MIDPOINTS)


def test_dates_go_before_a_coordinate_that_only_counts():
    dates = np.datetime64("2004-01-01", "ns") + DAYS.astype("m8[D]")
    array = xr.DataArray(STEPS, {"band": range(1, 25), "date": ("band", dates)}, ("band", "y", "x"))
    assert_allclose(days(ogive.xarray.fit(array, "band", 1).midpoint[..., 0]), MIDPOINTS)
    with pytest.raises(ValueError, match=r"choose x among \['date', 'later'\]"):
        ogive.xarray.fit(array.assign_coords(later=array.date), "band", 1)


def test_the_index_is_x_only_on_request():
    write(names=("time", None))
    refusal = batch()
    assert (refusal.exit_code, "--dim time" in refusal.stderr) == (2, True)
    assert "x is its index" in batch("--dim", "time").stderr
    array = xr.DataArray(STEPS, dims=("time", "y", "x"))
    with pytest.raises(ValueError, match="x='time'"):
        ogive.xarray.fit(array, "time", 1)
    assert_allclose(ogive.xarray.fit(array, "time", 1, x="time").midpoint[..., 0], MIDPOINTS / 10)


def test_cdf5_works_or_names_what_it_needs(monkeypatch):
    write(format="NETCDF3_64BIT_DATA")
    with monkeypatch.context() as without:
        without.setattr(cubes, "find_spec", lambda name: None)
        assert "CDF-5, which needs: pip install netCDF4" in batch().stderr
    assert_allclose(days(fitted().midpoint), MIDPOINTS)


def test_an_empty_folder_is_replaced_as_on_windows(monkeypatch):
    def rename(source, target):
        if target.exists():
            raise FileExistsError(target)
        source.replace(target)

    write()
    Path("out.zarr").mkdir()
    monkeypatch.setattr(Path, "rename", rename)
    assert fitted().ok.all()
