"""Tolerances and proofs, against C that gcc has compiled."""

import shutil

import numpy as np
import pytest
from scipy import special

import ogive
from benchmarks.gcc import compiled, floats
from benchmarks.measure import DATA
from benchmarks.suites import SMOOTH
from ogive.formulas.expression import parse
from tests.sample_networks import NETWORKS, points

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")

STRICT = "-O2", "-std=c99", "-pedantic", "-Wall", "-Wdouble-promotion", "-Wconversion", "-Werror"
CASES = [
    ("sin(2*pi*x)", (-1, 1), {"tol": 2e-5}),
    ("atan(60*(x - 0.2))", (-1, 1), {"tol": 3e-5}),
    ("300 + sqrt(x - 1000)", (1000.1, 1003), {"tol": 2e-4}),
    ("abs(x - 0.3)", (0, 1), {"tol": 1e-3}),
    ("x*exp(-x)", (0, 1e5), {"tol": 1e-4}),
    ("exp(-x)", (0, 30), {"rtol": 1e-4}),
    ("exp(23.2 - 3816/(x - 46))", (230, 640), {"rtol": 1e-3}),
    ("log(1 + x)", (1e-4, 1e4), {"rtol": 1e-4, "xscale": "log"}),
    ("erf(x)", (-3, 3), {"tol": 1e-4, "rtol": 1e-3, "monotone": "increasing"}),
    ("cos(x)", (0, 6), {"units": 9}),
    ("cos(x)", (0, 2), {}),
]


def in_c(network, dtype="float32", flags=STRICT):
    return compiled(network.export("c", dtype=dtype), dtype, flags)


def inputs(low, high):
    near_the_start = low + (high - low) * np.geomspace(1e-9, 1, 100_000)
    x = np.append(floats(low, high, 200_000), near_the_start.astype(np.float32))
    return x[(low <= x) & (x <= high)]


@pytest.mark.parametrize(("text", "domain", "options"), CASES)
def test_the_tolerance_holds_as_compiled_and_is_proven(text, domain, options):
    found = ogive.approximate(text, domain, dtype="float32", probes=4001, **options)
    network, x = found.network, inputs(*domain)
    truth = parse(text)(x)
    for flags in STRICT, ("-O3", "-march=native", "-ffp-contract=fast"):
        error = abs(in_c(network, flags=flags)(x) - truth)
        assert (error <= network.tolerance.at(truth)).all() and error.max() <= found.max_error
    pytest.importorskip("flint")
    rtol = network.tolerance.rtol
    bound = network.certify(text, dtype="float32", relative=bool(rtol))
    measured = (error * rtol / network.tolerance.at(truth) if rtol else error).max()
    assert measured <= bound <= min(10 * measured, 1.012 * (rtol or network.tolerance.tol))


@pytest.mark.parametrize("name", ["sine", "Runge", "damped"])
def test_single_precision_costs_few_units(name):
    tol = 1e-4 * np.ptp(SMOOTH[name](np.linspace(-1, 1, 999)))
    single, double = (
        ogive.approximate(SMOOTH[name], (-1, 1), tol=tol, dtype=dtype).network.units
        for dtype in ("float32", "float64")
    )
    assert single <= double + 2


def test_the_proof_covers_heights_that_cancel_in_double_precision():
    pytest.importorskip("flint")
    network, x = ogive.Network([1e-3, -1e-3], [0, 0], [4e9, 4e9], -4e9), floats(-1, 1, 100_000)
    measured = abs(in_c(network, "float64")(x)).max()  # Exactly, the network is 0.
    assert network.certify("0", (-1, 1)) < 1e-15 < measured
    bound = network.certify("0", (-1, 1), dtype="float64")
    assert measured <= bound <= 10 * measured
    assert network.certify("0", (-1, 1), dtype="float64", exp_ulps=50) > 5 * bound
    with pytest.raises(ValueError, match="give its dtype"):
        network.certify("0", (-1, 1), exp_ulps=2)


@pytest.mark.skipif(not DATA.exists(), reason="the shared data are absent")
def test_type_k_from_its_table():
    table = np.loadtxt(DATA / "curves" / "thermocouple_type_k.csv", delimiter=",", skiprows=1)
    celsius, emf = table[table[:, 0] >= -200].T
    network = ogive.fit(emf, celsius, tol=0.05, dtype="float32").network
    assert network.units <= 8 and abs(in_c(network)(emf) - celsius).max() <= 0.05


@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-6])
@pytest.mark.parametrize("name", SMOOTH)
def test_a_network_made_for_double_precision_holds_or_is_refused(name, tol):
    network, x = ogive.approximate(SMOOTH[name], (-1, 1), tol=tol).network, floats(-1, 1, 50_000)
    try:
        code = in_c(network)
    except ValueError as error:
        assert f'tolerance of {tol:g}; make it again with dtype="float32"' in str(error)
    else:
        assert abs(code(x) - SMOOTH[name](x)).max() <= tol


def test_least_squares_is_refused_until_it_is_fitted_for_single_precision():
    x = np.linspace(-1, 1, 100)
    with pytest.raises(ValueError, match="make it again"):
        ogive.fit(x, x**3, 3).network.export("c", dtype="float32")
    found = ogive.fit(x, x**3, 3, dtype="float32")
    assert abs(in_c(found.network)(x) - x**3).max() <= found.network.tolerance.tol < 1e-3
    assert found.warnings == []


def test_an_ordinary_fit_needs_no_refit():
    dose = np.append(0, np.geomspace(0.01, 100, 20))
    y = 5 + 90 * dose / (dose + 2) + np.random.default_rng(0).normal(size=21)
    plain, single = (
        ogive.fit(dose, y, 1, xscale="log", dtype=each) for each in ("float64", "float32")
    )
    assert plain.network == single.network
    np.testing.assert_allclose(in_c(plain.network)(dose), plain(dose), atol=1e-4)
    with pytest.raises(ValueError, match="for the formats c and onnx"):
        plain.network.export("python", dtype="float32")


def test_several_inputs_have_no_double_in_them():
    network = ogive.Network([[1.0, -2.0], [0.5, 0.1]], [0.1, 0.2], [3.0, -1.0], 0.7, slope=[0.1, 0])
    source = network.export("c", name="g", dtype="float32")
    code = compiled(
        source + "float f(float t) { float x[2]; x[0] = t; x[1] = -t; return g(x); }", flags=STRICT
    )
    t = floats(-1, 1, 100)
    np.testing.assert_allclose(code(t), network(np.column_stack([t, -t])), atol=1e-6)


@pytest.mark.consumers
def test_onnxruntime_holds_the_tolerance():
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    graph = ogive.approximate(special.j0, (0, 10), tol=2e-5, dtype="float32").network.export(
        "onnx", dtype="float32"
    )
    onnx.checker.check_model(graph, full_check=True)
    assert {each.data_type for each in onnx.load_from_string(graph).graph.initializer} == {
        onnx.TensorProto.FLOAT
    }
    x = floats(0, 10, 200_000)
    (y,) = runtime.InferenceSession(graph).run(["y"], {"x": x.astype(np.float32)[:, None]})
    assert y.dtype == np.float32 and abs(y[:, 0] - special.j0(x)).max() <= 2e-5


@pytest.mark.consumers
def test_logarithmic_inputs_in_single_precision():
    runtime, network = pytest.importorskip("onnxruntime"), NETWORKS["knees"]
    x = points(network).astype(np.float32)
    source = network.export("c", name="g", dtype="float32")
    table = ", ".join(f"{float(each)!r}f" for each in x.ravel())
    caller = f"const float x[] = {{{table}}}; float f(float row) {{ return g(x + 3 * (int)row); }}"
    session = runtime.InferenceSession(network.export("onnx", dtype="float32"))
    in_onnx = session.run(["y"], {"x": x})[0][:, 0]
    for y in compiled(source + caller, flags=STRICT)(np.arange(len(x))), in_onnx:
        np.testing.assert_allclose(y, network(x), atol=2e-6)
