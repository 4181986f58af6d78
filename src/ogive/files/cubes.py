"""Zarr and NetCDF cubes, and the CF conventions that xarray leaves to its callers."""

import operator
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

# What NetCDF leaves in cells that were never written, by their stored type. Bytes need all values.
_DEFAULT_FILLS = {
    "i2": -32767,
    "u2": 65535,
    "i4": -2147483647,
    "u4": 4294967295,
    "i8": -9223372036854775806,
    "u8": 18446744073709551614,
    "f4": 9.969209968386869e36,
    "f8": 9.969209968386869e36,
}
_PACKING = "scale_factor", "add_offset", "_Unsigned"


def open_cube(source: Path) -> xr.Dataset:
    """The cube with no values read yet, its projection as a coordinate, and no bounds of cells."""
    options: dict[str, Any] = {}
    if source.is_dir():
        if not any((source / name).is_file() for name in ("zarr.json", ".zgroup")):
            raise ValueError("this folder is not a Zarr store")
        options = {"engine": "zarr", "consolidated": False}
    else:
        with source.open("rb") as file:
            if file.read(4) == b"CDF\x05" and not find_spec("netCDF4"):
                raise ValueError("is NetCDF in the format CDF-5, which needs: pip install netCDF4")
    cube = xr.open_dataset(source, decode_timedelta=True, **options)
    bounds = [
        variable.attrs.pop(name)
        for variable in cube.variables.values()
        for name in ("bounds", "climatology")
        if isinstance(variable.attrs.get(name), str)
    ]
    mappings = (str(grid_mapping(each) or "").split() for each in cube.data_vars.values())
    projections = {word.rstrip(":") for words in mappings for word in words}
    times = {name for name, each in cube.data_vars.items() if each.ndim == 1 and is_dated(each)}
    kept = cube.set_coords([name for name in cube.data_vars if name in projections | times])
    kept = kept.drop_vars(bounds, errors="ignore")
    kept.set_close(cube.close)
    return kept


def grid_mapping(array: xr.DataArray) -> Any:
    """The name of the variable that holds the array's projection, if it has one."""
    return array.attrs.get("grid_mapping") or array.encoding.get("grid_mapping")


def with_gaps(array: xr.DataArray) -> xr.DataArray:
    """NaN at NetCDF's default fill value, and outside `valid_range`, `valid_min` and `valid_max`.

    These refer to the stored numbers, so they hold only while the array has its file's encoding.
    """
    stored = np.dtype(array.encoding.get("dtype", array.dtype))
    is_as_read, is_gap = "dtype" in array.encoding, []
    if array.dtype.kind not in "iuf" or stored.kind not in "iuf":
        return array
    has_own_fill = array.encoding.get("_FillValue") is not None
    is_netcdf = is_as_read and "compressors" not in array.encoding
    # Nobody measures 1e37, so that is a gap even in an array that was converted or derived.
    fill = _DEFAULT_FILLS.get(stored.str[1:])
    if fill and (stored.kind == "f" or (is_netcdf and not has_own_fill)):
        is_gap.append(array == _unpacked(fill, stored, array))
    limits = np.ravel(array.attrs.get("valid_range", [])).tolist()
    if len(limits) != 2:
        limits = [array.attrs.get("valid_min"), array.attrs.get("valid_max")]
    is_reversed = array.encoding.get("scale_factor", 1) < 0
    for limit, is_lower in zip(limits, (not is_reversed, is_reversed), strict=True):
        if is_as_read and _is_storable(limit, stored):
            value = _unpacked(limit, stored, array)
            is_gap.append(array < value if is_lower else array > value)
    return array.where(~reduce(operator.or_, is_gap)) if is_gap else array


def _is_storable(limit: Any, stored: np.dtype[Any]) -> bool:
    """As in netCDF4, a limit that the stored type cannot hold is ignored."""
    number = np.asarray(limit)
    with np.errstate(all="ignore"):
        return number.dtype.kind in "iuf" and (
            stored.kind == "f" or number.astype(stored) == number
        )


def _unpacked(number: Any, stored: np.dtype[Any], array: xr.DataArray) -> Any:
    """A stored number as xarray decodes it, to the last bit."""
    packing = {name: array.encoding[name] for name in _PACKING if name in array.encoding}
    raw = xr.Dataset({"number": ("n", np.ravel(number).astype(stored), packing)})
    return xr.decode_cf(raw)["number"].to_numpy()[0]


def is_dated(array: xr.DataArray) -> bool:
    return array.dtype.kind == "M" or _calendar(array) is not None


def _calendar(array: xr.DataArray) -> str | None:
    """The calendar of dates that NumPy cannot hold, such as `noleap` and `360_day`."""
    if array.dtype.kind != "O" or not array.size:
        return None
    first = array.variable[(0,) * array.ndim].to_numpy().item()
    return getattr(first, "calendar", None)


def coordinates_along(array: xr.DataArray, dim: str) -> list[str]:
    """The coordinates that may be x: that of `dim`, unless it only counts and another has dates."""
    others = [str(name) for name, each in array.coords.items() if each.dims == (dim,)]
    dated = [name for name in others if is_dated(array[name])]
    if dim in others:
        own = array[dim].to_numpy()
        counts = own.dtype.kind in "iuf" and any(
            np.array_equal(own, n + np.arange(len(own))) for n in (0, 1)
        )
        if not (dated and (counts or own.dtype.kind in "OSU")) or dim in dated:
            return [dim]
    return dated or [name for name in others if array[name].dtype.kind in "iufm"]


def in_days(x: xr.DataArray) -> tuple[xr.DataArray, dict[str, str]]:
    """Dates of another calendar as days since the first, with the attributes that say so.

    The attributes avoid CF's form, since xarray would decode every NaN as the first day.
    """
    if (calendar := _calendar(x)) is None:
        return x, {}
    dates = x.to_numpy()
    origin = dates.min().replace(hour=0, minute=0, second=0, microsecond=0)
    days = (dates - origin).astype("timedelta64[us]") / np.timedelta64(1, "D")
    return x.copy(data=days), {"days_since": origin.isoformat()[:-9], "days_calendar": calendar}
