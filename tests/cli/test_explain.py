import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import ogive
from ogive.cli import main

X = np.linspace(-2, 2, 50)
Y = 3 * X**2 + 2 * X + 1


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit = ogive.fit(X, Y, 2)
    fit.save("fit.json", samples=True)
    fit.network.save("network.json")
    ogive.Network([[1, 2]], 0, 1).save("plane.json")
    np.savetxt("data.csv", np.column_stack([Y + 1, X]), delimiter=",", header="v,t", comments="")


def explain(arguments):
    return CliRunner().invoke(main, ["explain", *arguments.split()])


def test_a_saved_fit_needs_no_table():
    assert explain("fit.json").stdout == f"{ogive.explain(ogive.load('fit.json'))}\n"


@pytest.mark.parametrize("options", ["", "--y out", "--x b --x a"])
def test_several_inputs_are_found_by_name(options):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 80))
    ogive.fit({"a": a, "b": b}, a * b + 2 * a, 6).network.save("saddle.json")
    table = np.column_stack([a * b + 2 * a, b, a])
    np.savetxt("runs.csv", table, delimiter=",", header="out,b,a", comments="")
    found = json.loads(explain(f"saddle.json runs.csv --json --plot terms.png {options}").stdout)
    expected = {"1": 0, "a": 2, "b": 0, "a^2": 0, "a*b": 1, "b^2": 0}
    assert found["given"]["coefficients"] == pytest.approx(expected, abs=1e-5)
    assert found["given"]["mse"] < 1e-9 and Path("terms.png").exists()


def test_json_and_figure_for_a_network_and_a_table():
    result = explain(
        "network.json data.csv --x t --y v --degree 3 --truth 3*x^2+2*x+2 --stretch 1.5 "
        "--contours offset height2 --json --plot all.png"
    )
    found = json.loads(result.stdout)
    assert found["given"]["coefficients"] == pytest.approx([1, 2, 3, 0], abs=1e-4)
    assert found["refit"]["coefficients"] == pytest.approx([2, 2, 3, 0], abs=1e-4)
    assert found["given"]["wider_mse"] == pytest.approx(1, abs=1e-3)
    assert found["wider"]["grid"][-1] == 3 and found["landscape"]["names"] == ["offset", "height2"]
    assert sum(found["units"][1]["second"]["counts"]) == 50
    with Image.open("all.png") as picture:
        assert picture.width > 1000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("network.json", "network.json holds no samples"),
        ("plane.json data.csv --y v", "the model has 2 input(s), not 1"),
        ("fit.json --x t", "give one after the model"),
        ("fit.json absent.csv", "absent.csv"),
        ("data.csv", "data.csv"),
        ("fit.json --truth 2x", "operator is missing"),
        ("fit.json --contours w b", "no parameter 'w'"),
        ("fit.json data.csv --plot data.csv", "is an input"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = explain(arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
