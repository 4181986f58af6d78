"""A command replaces its own earlier output, and nothing else without --force."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import ogive
from ogive.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_growth.csv"
COMMANDS = [
    "fit in.csv --units 1 --save data.csv",
    "approx tanh(x) --on 0 1 --save notes.json",
    "batch in.csv --units 1 -o keep.csv",
    "invert model.json 0.5 -o keep.csv",
    *(f"fit in.csv --units 1 --plot figure.{kind}" for kind in ("png", "svg", "pdf", "jpg", "tif")),
    *(f"export model.json -o main.{kind}" for kind in ("c", "py", "tex", "onnx")),
    *(f"export model.json -f {kind} -o notes.txt" for kind in ("excel", "tanh")),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, "in.csv")
    ogive.fit(*ogive.read_table("in.csv").curve().columns, 1).save("model.json")


def run(line):
    return CliRunner().invoke(main, line.split())


@pytest.mark.parametrize("line", COMMANDS)
def test_an_unrelated_file_needs_force_and_a_rerun_does_not(line):
    if line.endswith("onnx"):
        pytest.importorskip("onnx")
    output = Path(line.split()[-1])
    output.write_text("time,od\n1,2\n")
    refusal = run(line)
    assert (refusal.exit_code, "--force" in refusal.stderr) == (2, True)
    assert output.read_text() == "time,od\n1,2\n"
    assert run(f"{line} --force").exit_code == 0
    assert output.read_bytes() != b"time,od\n1,2\n"
    assert run(line).exit_code == 0


def test_an_output_of_another_kind_is_kept_and_an_empty_file_is_not():
    Path("out.csv").touch()
    assert run("batch in.csv --units 1 -o out.csv").exit_code == 0
    assert run("fit in.csv --units 1 --save out.csv").exit_code == 2


def test_force_never_replaces_an_input():
    assert "is an input" in run("fit in.csv --save in.csv --force").stderr
    assert Path("in.csv").read_bytes() == EXAMPLE.read_bytes()


def test_samples_are_saved_only_on_request():
    for option in "", "--save-samples":
        assert run(f"fit in.csv --units 1 --save model.json {option}").exit_code == 0
        assert ("samples" in json.loads(Path("model.json").read_text())["fit"]) == bool(option)
        assert (run("explain model.json").exit_code == 0) == bool(option)
