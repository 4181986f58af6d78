"""Fitting every curve of a labelled array, lazily if it is a Dask array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ogive.extras import needs
from ogive.fitting.fits import Fits
from ogive.fitting.many import fit_many
from ogive.inference.features import Direction
from ogive.inference.verdict import Concern
from ogive.reports.table import SUMMARY, answers, midpoint_ends
from ogive.solvers.size import largest_size

with needs("xarray", "ogive.xarray"):
    import xarray as xr

from ogive.files.cubes import coordinates_along, grid_mapping, in_days, with_gaps

__all__ = ["fit"]

_FLAGS = [concern for concern in Concern if concern.bit]
_NANOSECOND_DATES = np.array(["1678", "2262"], dtype="datetime64[us]")


def fit(
    array: xr.DataArray,
    dim: str,
    units: int | None = None,
    *,
    x: str | xr.DataArray | None = None,
    sigma: Any = None,
    trials: Any = None,
    max_units: int | None = None,
    direction: Direction = None,
    features: bool = True,
    **options: Any,
) -> xr.Dataset:
    """Fit each curve that runs along `dim`. The result is lazy if the array is, however chunked.

    Parameters
    ----------
    array : the values, with NaN at gaps. NetCDF's default fill and `valid_range` mark gaps too.
    dim : the dimension along which a curve runs.
    units : the number of sigmoids. By default, for each curve as many as its data support.
    x : a coordinate's name or a DataArray, of numbers or dates. By default the coordinate `dim`, or
        the dates along it. Dates of a calendar such as "360_day" are fitted and reported as days.
    sigma, trials : one number, one for each point along `dim`, or a DataArray.
    max_units : a limit on the size that is chosen. A lazy result needs its shape in advance, so the
        dimension "unit" has this length, or else room for as many as the points allow.
    direction : "rise" or "fall", for the features of such a change, as in `Fit.features`.
    features : False leaves them out, for a smaller and quicker result.
    options : those of `ogive.fit_many`.

    Returns
    -------
    The arrays of `ogive.Fits`, with `midpoint_stderr` for `stderr.midpoint` and so on. Units lie
    along the dimension "unit". `warnings` holds bits, which its attributes name; 0 means none.
    Each feature has its 95% interval, such as `rate_lower` and `rate_upper`.

    Examples
    --------
    >>> day = xr.DataArray(np.arange(12.0), dims="day")
    >>> cube = 1 / (1 + np.exp(xr.DataArray([4.0, 7.0], dims="site") - day))
    >>> fit(cube.assign_coords(day=day), "day", 1).midpoint.round(6).values
    array([[4.],
           [7.]])
    """
    if not isinstance(array, xr.DataArray):
        raise TypeError(f"array must be one variable, like dataset['name'], not {array!r:.40}")
    if dim not in array.dims:
        raise ValueError(f"there is no dimension {dim!r}; there are {list(array.dims)}")
    if "axis" in options:
        raise TypeError("dim takes the place of axis")
    x, calendar = in_days(x if isinstance(x, xr.DataArray) else _coordinate(array, dim, x))
    shared, own = _split(array, dim, x=x, sigma=sigma, trials=trials)
    inputs = [with_gaps(array), *own.values()]
    if any(each.chunks for each in inputs):
        inputs = _with_whole_curves(inputs, dim)
        options = {"threads": 1} | options  # Dask has threads of its own.
    max_units = int(largest_size(array.sizes[dim])) if max_units is None else max_units
    options |= {"units": units, "max_units": max_units, **shared}

    names = {*array.dims, *array.coords} - {dim}

    def fit_block(y: NDArray[Any], *others: NDArray[Any]) -> dict[str, NDArray[Any]]:
        spread = (np.broadcast_to(each, y.shape) for each in others)
        keywords: dict[str, Any] = options | dict(zip(own, spread, strict=True))
        fits = fit_many(y=y, **keywords)
        # A grid's own coordinates may well be called "area" or "start", and keep their names.
        read = answers(fits, direction).items() if features else ()
        found = _variables(fits) | {name + "_" * (name in names): each for name, each in read}
        return {name: _storable(each) for name, each in found.items()}

    # Fitting no curves checks the options now, and gives the result's names and types.
    empty = fit_block(*(np.empty((0, array.sizes[dim]), each.dtype) for each in inputs))
    if taken := {"unit", *empty} & names:
        raise ValueError(f"the result has its own {min(map(str, taken))!r}: rename the array's")
    most = empty["height"].shape[-1]
    results = xr.apply_ufunc(
        lambda *blocks: tuple(fit_block(*blocks).values()),
        *inputs,
        input_core_dims=[[dim]] * len(inputs),
        output_core_dims=[["unit"] * (each.ndim - 1) for each in empty.values()],
        dask="parallelized",
        output_dtypes=[each.dtype for each in empty.values()],
        dask_gufunc_kwargs={"output_sizes": {"unit": most}},
        keep_attrs="override",
    )
    found = xr.Dataset(dict(zip(empty, results, strict=True)), {"unit": np.arange(1, most + 1)})
    found.attrs, projection = calendar, grid_mapping(array)
    for variable in found.data_vars.values():
        variable.attrs = {"grid_mapping": projection} if projection else {}
    found["warnings"].attrs |= {
        "flag_masks": [concern.bit for concern in _FLAGS],
        "flag_meanings": " ".join(name.replace(" ", "_") for name in _FLAGS),
    }
    return found


def _coordinate(array: xr.DataArray, dim: str, name: str | None) -> xr.DataArray:
    """The coordinate of that name, or else the one that is clearly x."""
    if name is not None and name not in (*array.coords, dim):
        raise ValueError(f"there is no coordinate {name!r:.40}; there are {list(array.coords)}")
    likely = [name] if name else coordinates_along(array, dim)
    if len(likely) > 1:
        raise ValueError(f"several coordinates run along {dim!r}; choose x among {likely}")
    if not likely:
        raise ValueError(
            f"{dim!r} has no coordinate; pass one as x, or x={dim!r} to fit against 0, 1, 2, ..."
        )
    return array[likely[0]]


def _split(
    array: xr.DataArray, dim: str, **given: Any
) -> tuple[dict[str, Any], dict[str, xr.DataArray]]:
    """The inputs that all curves share, and those that vary between them."""
    shared, own = {}, {}
    for name, values in given.items():
        if not isinstance(values, xr.DataArray):
            if np.ndim(values) > 1:
                raise TypeError(f"{name} with several dimensions must be a DataArray")
            shared[name] = values
            continue
        if not set(values.dims) <= set(array.dims):
            raise ValueError(f"{name} has dimensions {values.dims}, but the array {array.dims}")
        xr.align(array, values, join="exact", copy=False)
        values = with_gaps(values)
        if set(values.dims) <= {dim}:
            shared[name] = values.to_numpy()
        else:
            own[name] = (
                values if dim in values.dims else values.expand_dims({dim: array.sizes[dim]})
            )
    return shared, own


def _with_whole_curves(arrays: list[xr.DataArray], dim: str) -> list[xr.DataArray]:
    """Join the chunks along `dim`, and split the others so that chunks keep a modest size."""
    first = next(each for each in arrays if each.chunks)
    if len(first.chunksizes[dim]) > 1:
        first = first.chunk(dict.fromkeys(first.dims, "auto") | {dim: -1})
    sizes = first.variable.chunksizes
    return [each.chunk({name: sizes.get(name, -1) for name in each.dims}) for each in arrays]


def _variables(fits: Fits) -> dict[str, NDArray[Any]]:
    found = {name: getattr(fits, name) for name in fits.names}
    found |= {f"{name}_stderr": getattr(fits.stderr, name) for name in fits.names}
    found |= {name: getattr(fits, name) for name in (*SUMMARY, "noise")}
    found |= {f"midpoint_{end}": values for end, values in midpoint_ends(fits).items()}
    bits = fits.by_verdict(lambda found: sum({each.code.bit for each in found.caveats}), np.int16)
    return found | {"warnings": bits}


def _storable(values: NDArray[Any]) -> NDArray[Any]:
    """Files of dates are read back in nanoseconds."""
    if values.dtype.kind != "M":
        return values
    first, last = _NANOSECOND_DATES
    in_range = np.where((first < values) & (values < last), values, np.datetime64("NaT", "us"))
    return in_range.astype("datetime64[ns]")
