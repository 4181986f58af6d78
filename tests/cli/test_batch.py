import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ogive
from benchmarks.many import workload
from ogive.cli import main
from ogive.cli.progress import progress_bar

X, Y, _ = workload(1, 6, 0.02)
WELLS = ["A1", "A2", "A3", "B1", "B2", "B3"]
WIDE = pd.DataFrame({"time": X} | dict(zip(WELLS, Y, strict=True)))
LONG = WIDE.melt("time", var_name="well", value_name="od")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(table, *arguments):
    if isinstance(table, pd.DataFrame):
        table.to_csv("in.csv", index=False)
        table = "in.csv"
    return CliRunner().invoke(main, ["batch", str(table), *arguments])


def batch(table, *arguments):
    result = run(table, *arguments)
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout))


NUMBERED = LONG.assign(well=np.repeat(range(6), 12))
SHAPES = {
    "wide": (WIDE, []),
    "wide with remarks": (WIDE.assign(phase=np.repeat(["lag", "log"], 6)), []),
    "wide with a temperature": (
        pd.concat([WIDE.time, WIDE.time.rename("Temp. [°C]"), WIDE[WELLS]], axis=1),
        [],
    ),
    "long": (LONG, []),
    "long, by time": (LONG.sort_values("time", kind="stable"), []),
    "long, by number": (NUMBERED[["well", "time", "od"]], []),
    "long, named": (NUMBERED[["od", "well", "time"]], ["--by", "well", "--x", "time", "--y", "od"]),
    "a curve in each row": (pd.DataFrame(Y, pd.Index(WELLS, name="well"), X).reset_index(), []),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_table_gives_the_fits_of_fit_many(shape):
    table, arguments = SHAPES[shape]
    found, fits = batch(table, "--units", "1", *arguments), ogive.fit_many(X, Y, 1)
    assert found.iloc[:, 0].tolist() in (WELLS, list(range(6)))
    np.testing.assert_allclose(found.midpoint, fits.midpoint[:, 0], rtol=1e-12)
    np.testing.assert_allclose(found.height_stderr, fits.stderr.height[:, 0], rtol=1e-12)


def test_replicate_rows_are_wide_but_a_doubtful_table_is_refused():
    assert batch(pd.concat([WIDE, WIDE]).sort_values("time")).points.tolist() == [24] * 6
    doubtful = pd.concat([WIDE] * 20)
    result = run(doubtful)
    assert result.exit_code == 2
    assert "--by" in result.stderr
    assert batch(doubtful, "--wide").curve.tolist() == WELLS


def test_a_name_over_several_columns_selects_them_as_replicates():
    table = WIDE.set_axis(["time", *"AAABBB"], axis=1)
    assert batch(table).points.tolist() == [36, 36]
    assert batch(table, "--y", "b")[["curve", "points"]].values.tolist() == [["B", 36]]
    assert batch(table, "--wide").column.tolist() == [2, 3, 4, 5, 6, 7]


def test_ragged_groups_with_dates_and_sigma():
    day = np.linspace(0, 10, 300)
    extra = pd.DataFrame(
        {"time": day, "well": "C1", "od": np.tanh(2 * day - 6) + np.tanh(2 * day - 14)}
    )
    table = pd.concat([LONG[:2], LONG[12:], extra]).assign(sd=0.02)
    table["time"] = (pd.Timestamp("2024-05-01") + pd.to_timedelta(table.time, "D")).dt.round("s")
    found = batch(table, "--by", "well", "--sigma", "sd", "--max-units", "2", "--plot", "a.png")
    assert found.points.tolist() == [0, *[12] * 5, 300]
    assert found.units.tolist() == [0, *[1] * 5, 2]
    assert abs(pd.Timestamp(found.midpoint_2[6]) - pd.Timestamp("2024-05-08")) < pd.Timedelta("1h")
    assert batch(table, "--sigma", "sd", "--units", "1").status[0] == "too few points"


def test_empty_and_blank_wells_get_a_row():
    table = WIDE.round(3).assign(C1=np.nan, C2=0.001 * (X % 3 > 1), C3=0.5)
    found = batch(table, "--units", "1", "--plot", "plate.svg")
    assert found.status[5:].tolist() == ["converged", "no data", "flat", "flat"]
    assert found.midpoint[6:].isna().all()
    assert "no data" in Path("plate.svg").read_text()


def test_labels_stay_text():
    labels = ["=1+1", "@SUM(A1)", "+x", "-2", 'a,"b', "$\\frac{$"]
    table = LONG.assign(well=np.repeat(labels, 12)).rename(columns={"well": "=cmd()"})
    found = batch(table, "--by", "2", "--plot", "a.png")
    assert found["'=cmd()"].tolist() == ["'=1+1", "'@SUM(A1)", "'+x", *labels[3:]]


def test_writes_a_file_but_never_over_its_input():
    assert run(WIDE, "-o", "out.csv").stdout == ""
    assert len(pd.read_csv("out.csv")) == 6
    assert run(WIDE, "-o", "in.csv").exit_code == 2
    assert run(WIDE, "-o", "out.csv", "--units", "9").exit_code == 2
    assert (len(pd.read_csv("in.csv")), len(pd.read_csv("out.csv"))) == (12, 6)


def test_progress_shows_in_a_terminal_only(monkeypatch):
    monkeypatch.setattr("ogive.cli.progress._PATIENCE", -1)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in False, True:
        stream = io.StringIO()
        stream.isatty = lambda answer=is_terminal: answer
        monkeypatch.setattr("sys.stderr", stream)
        with progress_bar("curves", 2000) as advance:
            advance(1500)
        assert ("1,500 of 2,000 curves" in stream.getvalue()) == is_terminal


def test_a_real_plate_of_growth_curves(shared_data):
    path = shared_data / "batch" / "growth_od600_96_wells.csv"
    found, wells = batch(path), pd.read_csv(path).iloc[:, 1:]
    assert (found.status == "flat").tolist() == (np.ptp(wells.values, axis=0) < 0.1).tolist()
    assert (found.status == "flat").sum() == 51
    assert found.rmse.max() < 0.02


def test_a_real_pcr_plate(shared_data):
    found = batch(shared_data / "batch" / "qpcr_32_wells.csv", "--units", "1", "--linear")
    assert len(found) == 32
    assert found.midpoint.between(17, 24).all()


def test_real_seasons_in_a_long_table(shared_data):
    found = batch(shared_data / "batch" / "ndvi_modis_7_pixels.csv", "--y", "ndvi")
    found = found.set_index(["pixel", "year"])
    assert (len(found), found.points.sum()) == (35, 805)
    pd.testing.assert_frame_equal(found.loc[1], found.loc[5])
