from pathlib import Path

import pytest
from click.testing import CliRunner

import ogive
from ogive.cli import main
from tests.sample_networks import NETWORKS

NETWORK = NETWORKS["far"]


@pytest.fixture(autouse=True)
def saved_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NETWORK.save("model.json")


def export(*arguments):
    return CliRunner().invoke(main, ["export", *arguments])


@pytest.mark.parametrize("format", ["python", "c", "excel", "latex", "tanh"])
def test_prints_the_export_alone(format):
    result = export("model.json", "--format", format, "--name", "level")
    assert result.stdout == NETWORK.export(format, name="level").rstrip() + "\n"
    assert "1700000600" in (result.stderr if format == "tanh" else result.stdout)


@pytest.mark.parametrize("name", ["f.c", "f.h"])
def test_the_suffix_chooses_the_format(name):
    assert export("model.json", "-o", name).stdout == ""
    assert Path(name).read_text() == NETWORK.export("c")


def test_onnx_is_written_byte_for_byte():
    pytest.importorskip("onnx")
    export("model.json", "-o", "f.onnx")
    piped = export("model.json", "-f", "onnx").stdout_bytes
    assert Path("f.onnx").read_bytes() == piped == NETWORK.export("onnx")


def test_double_precision_from_a_model_for_single_is_pointed_out():
    ogive.approximate("sin(x)", (0, 1), dtype="float32").save("single.json")
    assert "--dtype float32" in export("single.json", "-f", "c").stderr
    assert not export("single.json", "-f", "c", "--dtype", "float32").stderr
    assert not export("model.json", "-f", "c").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model.json", "choose a --format"),
        ("absent.json -f c", "absent.json"),
        ("kept.c -f c", "kept.c"),
        ("model.json -f c -o ./model.json", "is an input"),
        ("model.json -o absent/f.c", "no folder"),
        ("model.json -o kept.c --force --name sin", "taken in C"),
        ("model.json -f excel -o book.xlsx", "not a workbook"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(arguments, message):
    Path("kept.c").write_text("kept")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = export(*arguments.split())
    assert result.exit_code == 2 and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
