import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import ogive
from benchmarks.many import workload
from ogive.cli import main

xr = pytest.importorskip("xarray")
batch_cube = pytest.importorskip("ogive.cli.batch_cube")

ARGUMENTS = ["--units", "2", "--chunk", "20", "--threads", "1"]


@pytest.fixture(autouse=True)
def cube(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days, y, _ = workload(2, 50, 0.03)
    y[3] = np.nan
    coords = {
        "time": np.datetime64("2021-01-01", "ns") + days.astype("timedelta64[D]"),
        "x": np.arange(10.0),
        "latitude": (("y", "x"), np.arange(50.0).reshape(5, 10)),
        "crs": 4326,
    }
    cube = xr.Dataset({"ndvi": (("time", "y", "x"), y.T.reshape(46, 5, 10))}, coords)
    cube.to_zarr("in.zarr", encoding={"ndvi": {"chunks": (10, 2, 10)}}, consolidated=False)
    return cube


def batch(*arguments, source="in.zarr", output="out.zarr"):
    return CliRunner().invoke(main, ["batch", source, "-o", output, *ARGUMENTS, *arguments])


def stop_at(monkeypatch, last):
    """Interrupt the run at this chunk. Returns a list of the chunks that get fitted."""
    fitted, fit_chunk = [], batch_cube.fit_chunk

    def watched(run, chunk, **options):
        fitted.append(chunk[0])
        if fitted == list(range(last + 1)):
            raise KeyboardInterrupt
        return fit_chunk(run, chunk, **options)

    monkeypatch.setattr(batch_cube, "fit_chunk", watched)
    return fitted


def assert_complete(cube):
    xr.testing.assert_equal(xr.open_zarr("out.zarr"), ogive.xarray.fit(cube.ndvi, "time", 2))
    assert not Path("out.zarr.partial").exists()


def test_a_stopped_run_resumes_and_never_looks_complete(cube, monkeypatch):
    fitted = stop_at(monkeypatch, 2)
    assert "resumes" in batch().stderr
    assert not Path("out.zarr").exists()
    assert "different options" in batch("--linear").stderr
    assert batch().exit_code == 0
    assert "already complete" in batch().stderr
    assert fitted == [0, 1, 2, 2]
    assert_complete(cube)
    assert "not the result of this run" in batch("--linear").stderr


def test_a_changed_input_is_not_resumed(cube, monkeypatch):
    stop_at(monkeypatch, 0)
    batch()
    shutil.rmtree("in.zarr")
    (cube + 1).to_zarr("in.zarr", consolidated=False)
    assert "different input" in batch().stderr


def test_netcdf_on_several_threads(cube):
    pytest.importorskip("h5netcdf")
    cube.to_netcdf("in.nc", engine="h5netcdf")
    assert batch("--threads", "2", source="in.nc").exit_code == 0
    assert_complete(cube)


@pytest.mark.parametrize("taken", ["out.zarr", "out.zarr.partial"])
def test_an_unrelated_folder_is_left_alone(taken):
    Path(taken).mkdir()
    Path(taken, "thesis.txt").write_text("mine")
    assert batch().exit_code == 2
    assert [*Path(taken).iterdir()] == [Path(taken, "thesis.txt")]


@pytest.mark.parametrize(
    ("arguments", "output", "message"),
    [
        ([], "in.zarr", "is an input"),
        ([], "in.zarr/fits", "within each other"),
        (["--dim", "day"], "out.zarr", "choose --dim among ['time', 'y', 'x']"),
        (["--variable", "evi"], "out.zarr", "choose --variable among ['ndvi']"),
        (["--units", "30"], "out.zarr", "only 46 points"),
        (["--plot", "a.png"], "out.zarr", "only for a table"),
    ],
)
def test_a_bad_request_writes_nothing(arguments, output, message):
    before = sorted(Path().rglob("*"))
    result = batch(*arguments, output=output)
    assert (result.exit_code, sorted(Path().rglob("*"))) == (2, before)
    assert message in result.stderr


def test_on_a_cluster(cube):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        assert batch("--scheduler", cluster.scheduler_address).exit_code == 0
    assert_complete(cube)
