"""One question has one answer, through every interface and in any company."""

import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import ogive
from benchmarks.noisy import SHAPES
from ogive.cli import main
from ogive.inference.verdict import Concern


def noisy_shapes(points, draws, seed=0):
    x, rng = np.linspace(0, 1, points), np.random.default_rng(seed)
    truths = np.repeat([shape(x) for shape in SHAPES.values()], draws, axis=0)
    return x, truths + 0.1 * truths.std(axis=1, keepdims=True) * rng.normal(size=truths.shape)


def batch(folder, x, y, *options):
    pd.DataFrame({"x": x} | dict(enumerate(y))).add_prefix("c").to_csv(
        folder / "in.csv", index=False
    )
    result = CliRunner().invoke(main, ["batch", str(folder / "in.csv"), *options])
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout)).fillna({"warnings": ""})


def agreement(folder, x, y, loss="squared"):
    """The share of curves to which all interfaces give one size and one set of warning codes."""
    alone = [ogive.fit(x, each, loss=loss) for each in y]
    fits, table = ogive.fit_many(x, y, loss=loss), batch(folder, x, y, "--loss", loss)
    cube = ogive.xarray.fit(xr.DataArray(y, {"x": x}, ("curve", "x")), "x", loss=loss)
    sizes = [fit.network.units for fit in alone], fits.units, cube.units.values, table.units
    codes = (
        [{warning.code for warning in fit.warnings} for fit in alone],
        [{warning.code for warning in each} for each in fits.warnings],
        [{code for code in Concern if code.bit & bits} for bits in cube.warnings.values],
        [set(filter(None, each.split("; "))) for each in table.warnings],
    )
    answers = zip(
        *(zip(*each, strict=True) for each in zip(sizes, codes, strict=True)), strict=True
    )
    return np.mean([all(each == first for each in others) for first, *others in answers])


@pytest.mark.parametrize("points", [12, 46, 300])
def test_all_interfaces_choose_one_size_and_give_the_same_warnings(points, tmp_path):
    assert agreement(tmp_path, *noisy_shapes(points, 8)) >= 0.99


def test_they_agree_on_robust_fits_with_gaps_too(tmp_path):
    (x, y), rng = noisy_shapes(46, 8), np.random.default_rng(1)
    y += np.where(rng.random(y.shape) < 0.1, np.nan, rng.random(y.shape) < 0.04)
    assert agreement(tmp_path, x, y, "robust") >= 0.99


def test_many_waves_are_never_flat():
    x = np.linspace(0, 1, 46)
    y = np.sin(20 * x**2) + 0.07 * np.random.default_rng(0).normal(size=(40, 46))
    assert "flat" not in ogive.fit_many(x, y).status
    assert "flat" not in ogive.fit_many(x, y, max_units=2).status


@pytest.mark.parametrize("options", [[], ["--units", "1"]])
def test_a_column_does_not_depend_on_its_neighbours(options, tmp_path):
    x = np.arange(12.0)
    own = [0.001 * (x > 5), 0.001 * (x % 3 > 1), np.round(np.tanh(x - 4), 3)]
    neighbours = np.zeros(12), np.round(np.tanh(x - 5), 3), 1e6 * np.sin(x), np.full(12, np.nan)
    first, *others = (batch(tmp_path, x, [*own, each], *options)[:3] for each in neighbours)
    assert (first.status == "flat").tolist() == [False, True, False]
    for other in others:
        shared = first.columns.intersection(other.columns)
        pd.testing.assert_frame_equal(first[shared], other[shared], check_dtype=False)


def test_the_bits_of_the_warnings_never_change():
    cube = ogive.xarray.fit(xr.DataArray(np.arange(9.0), dims="x"), "x", x="x")
    assert dict(
        zip(cube.warnings.flag_meanings.split(), cube.warnings.flag_masks, strict=True)
    ) == {
        "not_converged": 1,
        "too_few_units": 2,
        "units_cancel": 4,
        "step_too_narrow": 8,
        "plateau_not_reached": 16,
        "not_determined": 32,
        "bound_reached": 64,
        "no_data": 128,
        "too_few_points": 256,
        "bad_values": 512,
        "linear_axis": 1024,
    }
