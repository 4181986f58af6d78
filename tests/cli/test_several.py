import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import ogive
from ogive.cli import main

X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
Y = X[:, 0] * X[:, 1] + X[:, 0]
FIT = "fit table.csv --x b --x a --units 6"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.column_stack([X[:, ::-1], Y])
    np.savetxt("table.csv", rows, delimiter=",", header="a,b,z", comments="")


def run(command, code=0):
    result = CliRunner().invoke(main, command)
    assert result.exit_code == code, result.output
    return result


def test_fit_saves_draws_and_describes():
    described = json.loads(run(f"{FIT} --json --save m.json --plot m.svg").stdout)
    assert described["weight"] == ogive.fit(X, Y, 6).network.weight.tolist()
    assert described["columns"] == ["b", "a", "z"]
    assert described["names"] == ["b", "a"]
    assert described["sobol"]["total"] == pytest.approx([1, 0.25], abs=0.03)
    assert "measured z" in Path("m.svg").read_text()


def test_eval_takes_points_or_named_columns():
    run(f"{FIT} --save m.json")
    values = np.loadtxt(run("eval m.json table.csv --x b --x a").stdout.splitlines())
    np.testing.assert_allclose(values, Y, atol=1e-4)
    value, lower, upper = map(float, run("eval m.json -0.5,0.5 --band").stdout.split(","))
    assert lower < value < upper
    assert value == pytest.approx(-0.75, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("b,a\n-0.5,0.5\n", ""),
        ("z;A;B\n7;0.5;-0.5\n", ""),
        ("a,b\n0.5,-0.5\n", "--x a --x b"),
        ("p,q\n0.5,-0.5\n", "--x q --x p"),
        ("-0.5,0.5\n", ""),
    ],
    ids=["same order", "reordered", "chosen in another order", "renamed", "no header"],
)
def test_a_file_is_matched_by_name(text, flags):
    run(f"{FIT} --save m.json")
    Path("new.csv").write_text(text)
    assert float(run(f"eval m.json new.csv {flags}").stdout) == pytest.approx(-0.75, abs=1e-4)


def test_a_missing_name_is_an_error():
    run(f"{FIT} --save m.json")
    Path("new.csv").write_text("b,c\n1,2\n")
    assert "no column 'a'" in run("eval m.json new.csv", 2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--range 0 1", "--range needs one --x column"),
        ("--ec 50", "--ec needs one --x column"),
        ("--monotone increasing", "monotone needs one input"),
        ("--y a", "'a' is both y and an input"),
    ],
)
def test_what_needs_one_input_is_refused(flags, message):
    assert message in run(f"{FIT} {flags}", 2).stderr


def test_approx_takes_a_box():
    run('approx "x1*sin(x2)" --on -1 1 --on 0 pi --tol 1e-3 --save m.json --json')
    assert float(run("eval m.json -0.5,1").stdout) == pytest.approx(-0.5 * np.sin(1), abs=1e-3)
    assert "--certify needs one input" in run("approx x1 --on 0 1 --on 0 1 --certify", 2).stderr
