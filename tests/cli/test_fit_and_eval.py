import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import expit

import ogive
from ogive.cli import main

X = np.linspace(0, 10, 41)
Y = 1 + 3 * expit((X - 4) / 0.5) + 0.02 * np.random.default_rng(0).normal(size=41)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.column_stack([X, Y, 0.01 + X / 100])
    np.savetxt(
        "curve.csv", rows, delimiter=",", header="# a comment\ntime,signal,error", comments=""
    )


def run(command, code=0, **options):
    result = CliRunner().invoke(main, command, **options)
    assert result.exit_code == code, result.output
    return result


def test_fit_prints_the_summary_and_notes_what_it_read():
    result = run("fit curve.csv")
    assert result.stdout == ogive.fit(X, Y).summary() + "\n"
    assert "'time', 2 'signal'; lines 3-43" in result.stderr


@pytest.mark.parametrize(
    ("flags", "rows", "options"),
    [
        ("", slice(None), {}),
        ("--rows 1:30 --units 1 --x TIME --y 2", slice(1, 30), {"units": 1}),
        (
            "--range 2 8 --sigma error --absolute-sigma",
            slice(8, 33),
            {"sigma": 0.01 + X[8:33] / 100, "absolute_sigma": True},
        ),
        (
            "--fixed width=0.5, --bounds height=0:,:1 --linear",
            slice(None),
            {
                "fixed": {"width": [0.5, None]},
                "bounds": {"height": [(0, None), (None, 1)]},
                "linear": True,
            },
        ),
        (
            "--no-offset --monotone increasing --loss robust --xscale log",
            slice(None),
            {"offset": False, "monotone": "increasing", "loss": "robust", "xscale": "log"},
        ),
    ],
)
def test_json_is_the_librarys_fit(flags, rows, options):
    printed, fit = (
        json.loads(run(f"fit curve.csv --json {flags}").stdout),
        ogive.fit(X[rows], Y[rows], **options),
    )
    assert (printed["points"], printed["units"], printed["rmse"]) == (
        fit.points,
        fit.network.units,
        fit.rmse,
    )
    assert (printed["status"], printed["warnings"]) == (fit.status, fit.warnings)
    for name in "offset", "midpoint", "width", "height":
        np.testing.assert_array_equal(printed[name], getattr(fit.network, name))


def test_replicate_columns_are_pooled_and_outliers_named():
    noise = 0.02 * np.random.default_rng(1).normal(size=41)
    second = Y + noise + 5 * (np.arange(41) == 7)
    np.savetxt(
        "wide.csv", np.column_stack([X, Y, second]), delimiter=",", header="t,a,b", comments=""
    )
    result = run("fit wide.csv --y a --y b --loss robust --json")
    pooled = ogive.fit(np.tile(X, 2), np.append(Y, second), loss="robust")
    assert (json.loads(result.stdout)["rmse"], pooled.outliers.tolist()) == (pooled.rmse, [48])
    assert "Set aside as outliers: line 9 of 'b'" in result.stderr
    assert "not used: 3 'b'" in run("fit wide.csv").stderr


def test_crossings():
    printed = json.loads(run("fit curve.csv --json --ec 50 --crossing 9").stdout)
    assert printed["crossings"]["EC50"][0]["x"] == pytest.approx(printed["midpoint"][0])
    assert "y = 9: not reached" in run("fit curve.csv --crossing 9").stdout


def test_save_plot_and_eval():
    run("fit - --save model.json --plot fit.png", input=Path("curve.csv").read_text())
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    fit = ogive.fit(X, Y)
    typed = run("eval model.json 4 -1.5 50")
    assert list(map(float, typed.stdout.split())) == fit([4, -1.5, 50]).tolist()
    assert "-1.5 and 1 more lie outside the fitted range, 0 to 10" in typed.stderr
    for arguments in "curve.csv", "--file curve.csv --x time":
        assert (
            list(map(float, run(f"eval model.json {arguments}").stdout.split())) == fit(X).tolist()
        )
    assert (
        json.loads(run("eval model.json 4 --band --json").stdout)["lower"]
        == fit.band([4])[0].tolist()
    )


def test_dates():
    days = np.datetime64("2024-03-01") + np.arange(41)
    Path("dates.csv").write_text(
        "day,y\n" + "".join(f"{day},{y}\n" for day, y in zip(days, Y, strict=True))
    )
    printed = json.loads(
        run("fit dates.csv --json --save m.json --range 2024-03-02 2024-04-09").stdout
    )
    assert (printed["points"], printed["midpoint"][0][:9]) == (39, "2024-03-1")
    assert float(run("eval m.json 2024-03-17").stdout) == pytest.approx(2.5, abs=0.05)
    assert "dates" in run("eval m.json 17", code=2).stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit missing.csv", "missing.csv"),
        ("fit curve.csv --units 20", "curve.csv: 20 units have 61 free parameters"),
        ("fit curve.csv --y nothing", "'signal'"),
        ("fit curve.csv --rows 5", "A:B"),
        ("fit curve.csv --range 20 30", "leave none"),
        ("fit curve.csv --fixed width", "NAME=VALUE"),
        ("fit curve.csv --bounds width=1", "LOW:HIGH"),
        ("fit curve.csv --save ./curve.csv", "is an input"),
        ("fit curve.csv --save a.jpg --plot a.jpg", "another output"),
        ("fit curve.csv --save model.c", "--save writes JSON"),
        ("fit curve.csv --save nowhere/m.json", "no folder"),
        ("fit curve.csv --plot fit.doc", ".png"),
        ("eval curve.csv 1", "curve.csv is damaged or not an ogive model"),
        ("eval missing.json 1", "missing.json"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(command, cause):
    before = Path("curve.csv").read_bytes()
    result = run(command, code=2)
    assert cause in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_help_imports_nothing_heavy():
    code = "import sys, ogive.cli; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert "ogive.cli.fit" in modules.split()
    assert not {"numpy", "numba", "matplotlib", "rich"} & set(modules.split())


def test_a_name_over_several_columns_pools_them():
    rows = "".join(f"{x},{x // 4},{x // 4 + 0.1},7\n" for x in range(9))
    Path("merged.csv").write_text("dose,A,A,B\n" + rows)
    assert json.loads(run("fit merged.csv --y a --units 1 --json").stdout)["points"] == 18
