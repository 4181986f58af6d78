import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import ogive
from ogive.cli import main


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def approx(arguments):
    return CliRunner().invoke(main, ["approx", *arguments.split()])


def test_prints_saves_and_draws():
    result = approx("exp(-x**2) --on -3 3 --tol 1e-9 --save bell.json --plot bell.png")
    assert result.exit_code == 0 and "f(x) = " in result.stdout and "Saved" in result.stderr
    x = np.linspace(-3, 3, 10_001)
    assert abs(ogive.load("bell.json")(x) - np.exp(-x * x)).max() <= 1e-9
    assert Path("bell.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("expression", ["-tanh(x)", "-x", "-x^2"])
def test_an_expression_may_start_with_a_minus(expression):
    result = json.loads(approx(f"{expression} --on -pi/2 2*pi --units 2 --json").stdout)
    assert (result["expression"], result["units"]) == (expression, 2)
    assert result["domain"] == [-np.pi / 2, 2 * np.pi] and result["proven_error"] is None


def test_short_help_still_works():
    assert "Usage" in approx("-h").stdout


def test_the_printed_bound_is_the_proven_one_rounded_up():
    pytest.importorskip("flint")
    arguments = "log(x) --on 1 2 --tol 1e-8 --certify"
    result = json.loads(approx(f"{arguments} --json").stdout)
    printed = float(approx(arguments).stdout.split("at most ")[1].split()[0])
    assert 0.99 * result["max_error"] < result["proven_error"] <= printed <= 1e-8


def test_the_printed_bound_holds_at_a_zero_under_both_tolerances():
    pytest.importorskip("flint")
    words = approx("log(x) --on 0.5 4 --tol 1e-5 --rtol 1e-3 --certify --save f.json").stdout
    absolute, _, relative = words.split("Proven: the error is at most ")[1].split()[:3]
    y = np.log(x := np.linspace(0.5, 4, 70_001))
    allowed = np.maximum(float(absolute), float(relative) * abs(y))
    assert 0.95 < (abs(ogive.load("f.json")(x) - y) / allowed).max() <= 1


def test_a_relative_tolerance_in_single_precision_from_the_expression_to_c():
    pytest.importorskip("flint")
    options = (
        "--rtol 1e-4 --dtype float32 --xscale log --monotone increasing --certify --save f.json"
    )
    result = approx(f"log(1+x) --on 0.01 1e4 {options} --plot f.png")
    assert float(result.stdout.split("relative error is at most ")[1].split()[0]) <= 1e-4
    assert "within 0.0001 of the value over the whole domain as C code in float32" in result.stdout
    source = CliRunner().invoke(main, ["export", "f.json", "-f", "c", "--dtype", "float32"]).stdout
    assert "float f(float x)" in source and "logf(x)" in source and "double" not in source


def test_a_table_to_a_tolerance():
    x = np.linspace(0, 3, 50)
    np.savetxt("t.csv", np.column_stack([x, np.sin(x)]), delimiter=",")
    command = ["fit", "t.csv", "--tol", "1e-4", "--dtype", "float32", "--json"]
    assert json.loads(CliRunner().invoke(main, command).stdout)["max_error"] <= 1e-4
    assert "not for --by" in CliRunner().invoke(main, [*command, "--by", "1"]).stderr


def test_the_proof_catches_what_sampling_missed():
    pytest.importorskip("flint")
    result = approx("x+exp(-((x-0.123456)/1e-8)^2) --on 0 1 --tol 1e-6 --certify --save f.json")
    assert result.exit_code == 2 and "above --tol" in result.stderr
    assert not Path("f.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sin(x)", "--on"),
        ("sin(x) --on 1 0", "low < high"),
        ("sin(x) --on 0 x", "--on takes two numbers"),
        ("sin(x) --on 0 1 --tol -1", "positive"),
        ("sin(x) --on 0 1 --rtol 0.01", "Give tol as well"),
        ("sin(x) --on 0 1 --exp-ulps 2", "add --certify"),
        ("sin(x) --on 0 1 --tol 1e-9 --dtype float32", "rounding of float32"),
        ("open('kept','w') --on 0 1", "cannot read the expression"),
        ("tan(x) --on 0 2 --save f.json", "pole"),
        ("sin(x) --on 0 1 --save absent/f.json", "no folder"),
        ("sin(x) --on 0 1 --save f.json --plot f.txt", "picture's name"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(arguments, message):
    result = approx(arguments)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout
    assert not list(Path().iterdir())


def test_an_expression_is_not_a_pattern_of_file_names_on_windows(monkeypatch, capsys):
    Path("2024.xlsx").touch()
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("sys.argv", ["ogive", "approx", "2*x", "--on", "0", "1", "--json"])
    main(prog_name="ogive", standalone_mode=False)
    assert json.loads(capsys.readouterr().out)["max_error"] < 1e-6


def test_the_command_compiles_though_numba_is_told_not_to():
    command = [sys.executable, "-m", "ogive", "approx", "tanh(x)", "--on", "0", "1"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True)
    assert done.returncode == 0, done.stderr
