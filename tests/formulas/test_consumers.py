"""Each export, run by the program that it is written for."""

import ctypes
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ogive import Network
from ogive.formulas.c_names import is_taken_in_c
from ogive.model.axis import Axis
from ogive.model.sigmoid_sum import Parameters
from tests.sample_networks import NETWORKS, ONE_INPUT, as_numbers, points, rounding, widened

pytestmark = pytest.mark.consumers

STEEP = Network([1000, 0], [-1000, 0], [10, 2])
FAR_OUTSIDE = np.array([0, 1e300, -1e300, 5, -5])
CASES = {name: (network, points(network), rounding(network)) for name, network in NETWORKS.items()}
CASES["far outside"] = STEEP, FAR_OUTSIDE, 0
CASES["wide"] = widened(NETWORKS["knees"], 64), *CASES["knees"][1:]


def run(program, *arguments, folder):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def check(name, values, slack=0):
    network, x, tolerance = CASES[name]
    assert_allclose(values, network(x), rtol=0, atol=tolerance + slack, err_msg=name)


def rows(name):
    network, x, _ = CASES[name]
    return as_numbers(network, x).reshape(len(x), -1)


@pytest.fixture
def pybamm(monkeypatch):
    monkeypatch.setenv("PYBAMM_DISABLE_TELEMETRY", "true")
    return pytest.importorskip("pybamm")


@pytest.mark.parametrize("name", CASES)
def test_gcc(name, tmp_path):
    network = CASES[name][0]
    (tmp_path / "f.c").write_text(network.export("c"))
    strict = "-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O2"
    run("gcc", *strict, "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm", folder=tmp_path)
    function = ctypes.CDLL(str(tmp_path / "f.so")).f
    function.restype = ctypes.c_double
    argument = ctypes.c_double if network.inputs == 1 else ctypes.c_double * network.inputs
    check(name, [function(argument(*row)) for row in rows(name)])


@pytest.mark.parametrize("name", CASES)
def test_onnxruntime(name):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    runtime.disable_telemetry_events()
    network = CASES[name][0]
    graph = network.export("onnx")
    onnx.checker.check_model(graph, full_check=True)
    session = runtime.InferenceSession(graph)
    check(name, session.run(["y"], {"x": rows(name)})[0][:, 0])
    assert ("Valid for" in session.get_modelmeta().description) == (network.domain is not None)


@pytest.fixture
def named():
    """With a logarithm, and names that would end a string or a comment."""
    axis = Axis(origin=(0.0, 2.0), knee=(0.0, 0.1), names=('a"""\n1/0', "b'\n%}\nquit(3)"))
    return Network.on_axis(axis, Parameters([[1, -2], [0.5, 0.3]], [0.1, -1], [2, -3], 0.5))


def test_pytorch(named):
    torch = pytest.importorskip("torch")

    def module(network):
        exec(network.export("torch", name="Model"), names := {})
        return names["Model"]()

    for name, (network, x, _) in CASES.items():
        check(name, module(network)(torch.tensor(as_numbers(network, x))).detach())
    x, model = torch.tensor([[0.3, 40.0], [-1.0, -0.02]], requires_grad=True), module(named)
    assert_allclose(model(x).detach(), named(x.detach().numpy()), rtol=1e-14)
    model(x).sum().backward()
    assert_allclose(x.grad, named.gradient(x.detach().numpy()), rtol=1e-6)
    assert model.names == list(named.names) and model.offset.grad == 2


def test_octave(named, tmp_path):
    cases = {name: (CASES[name][0], rows(name)) for name in CASES}
    cases["named"] = named, np.array([[0.3, 40.0], [-1.0, -0.02]])
    script = ""
    for k, (network, x) in enumerate(cases.values()):
        (tmp_path / f"f{k}.m").write_text(network.export("matlab", name=f"f{k}"))
        np.savetxt(tmp_path / f"x{k}", x)
        script += f"y = f{k}(load('x{k}')); save -ascii -double y{k} y\n"
    (tmp_path / "every.m").write_text(script + "assert(size(f0(ones(2, 3))), [2, 3])")
    run("octave-cli", "--no-history", "--norc", "every.m", folder=tmp_path)
    *values, of_named = (np.loadtxt(tmp_path / f"y{k}") for k in range(len(cases)))
    for name, each in zip(CASES, values, strict=True):
        check(name, each)
    assert_allclose(of_named, named(cases["named"][1]), rtol=1e-14)


def test_no_function_of_the_c_library_can_be_exported(tmp_path):
    headers = "complex ctype fenv inttypes locale math setjmp signal stdio stdlib string time wchar"
    (tmp_path / "all.c").write_text("".join(f"#include <{each}.h>\n" for each in headers.split()))
    run("gcc", "-std=c99", "-aux-info", "declared", "-c", "all.c", folder=tmp_path)
    names = set(re.findall(r"\b[a-z]\w*(?= \((?!\*))", (tmp_path / "declared").read_text()))
    assert len(names) > 400
    assert not [name for name in names if not is_taken_in_c(name)]
    assert not any(map(is_taken_in_c, ["strain", "stress", "torque", "mass", "f", "isotherm"]))


@pytest.mark.parametrize("year", [1900, 1904])
def test_libreoffice_calc(year, tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    from openpyxl.formula.translate import Translator

    book = openpyxl.Workbook()
    if year == 1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for name, (network, x, _) in CASES.items():
        sheet, formulas = book.create_sheet(name), network.export("excel").split("\t")
        # The inputs are formulas, since openpyxl writes only 16 digits of a number.
        for number, row in enumerate(x.reshape(len(x), -1).tolist(), start=1):
            sheet.append([f"={cell!r}" if isinstance(cell, float) else cell for cell in row])
            for column, formula in enumerate(formulas, start=4):
                filled_down = Translator(formula, "A1").translate_formula(f"A{number}")
                sheet.cell(number, column, filled_down)
    misplaced = book.create_sheet("misplaced")
    misplaced.append([0, 0, 0])
    misplaced.append([0, 0, 0, *CASES["wide"][0].export("excel").split("\t")])
    book.save(tmp_path / "book.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    conversion = "--headless", "--convert-to", "xlsx", "--outdir", "out", "book.xlsx"
    run("soffice", profile, *conversion, folder=tmp_path)
    computed = openpyxl.load_workbook(tmp_path / "out" / "book.xlsx", data_only=True)
    for name, (network, x, tolerance) in CASES.items():
        values = [cell.value for cell in computed[name]["D"]]
        # Calc saves 15 digits of a result.
        assert_allclose(values, network(x), rtol=1e-14, atol=tolerance, err_msg=name)
    assert computed["misplaced"]["D2"].value == "Paste into D1"


def test_pdflatex(tmp_path):
    formulas = [network.export("latex", name="u_1") for network in NETWORKS.values()]
    body = "\n".join(rf"\[{formula}\]" for formula in formulas)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    run("pdflatex", "-interaction=nonstopmode", "all.tex", folder=tmp_path)
    assert (tmp_path / "all.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", [n for n in [*ONE_INPUT, "far outside"] if "log" not in n])
def test_bpx_and_pybamm(name, pybamm, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # BPX leaves a file for each function.
    text = pytest.importorskip("bpx").Function.validate(CASES[name][0].export("tanh"))
    x = rows(name)[:, 0].tolist()
    check(name, list(map(text.to_python_function(), x)))
    symbolic = text.to_python_function("from pybamm import exp, tanh, cosh")
    tree = pybamm.Scalar(0) + symbolic(pybamm.InputParameter("x"))
    # PyBaMM multiplies out weight * (x - origin), which costs the rounding of x.
    slack = np.spacing(1.7e9) * 0.05 if name == "far" else 0
    check(name, [np.ravel(tree.evaluate(inputs={"x": each}))[0] for each in x], slack)


def test_the_electrode_example_discharges_like_the_published_formula(pybamm, monkeypatch):
    monkeypatch.setattr("sys.argv", ["electrode_pybamm.py"])
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "electrode_pybamm.py")
    assert example["fitted"].termination == "event: Minimum voltage [V]"
    assert 0 < np.sqrt(np.mean(example["gap"] ** 2)) < 0.01
