import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ogive import Network
from ogive.formulas.expression import parse
from tests.sample_networks import NETWORKS, as_numbers, on_grid, points, rounding, widened


def python_function(network, name="f"):
    module = {}
    exec(network.export("python", name=name), module)
    return module[name]


@pytest.mark.parametrize("name", NETWORKS)
def test_python_gives_the_networks_values(name):
    network = NETWORKS[name]
    function, x = python_function(network), points(network)
    for given in x, as_numbers(network, x).tolist():
        assert_allclose(function(given), network(x), rtol=0, atol=rounding(network), strict=True)
    assert isinstance(function(x[3]), float)


@pytest.mark.parametrize("name", NETWORKS)
def test_tanh_gives_the_networks_values(name):
    network = NETWORKS[name]
    x, text = points(network), network.export("tanh")
    columns = as_numbers(network, x).reshape(len(x), -1).T
    values = parse(text, ["x"] if network.inputs == 1 else ["x1", "x2", "x3"])(*columns)
    assert_allclose(values, network(x), rtol=0, atol=rounding(network))
    assert ("exp" in text) == (name == "toe")


def test_python_gives_the_limits_far_outside_the_data():
    function = python_function(Network([1000, 0], [-1000, 0], [10, 2]), "sigmoid")
    x = [0, 1e308, -1e308, np.inf, -np.inf, np.nan]
    assert_array_equal(function(x), [1, 11, 1, 11, 1, np.nan])


def test_python_refuses_the_wrong_number_of_inputs():
    with pytest.raises(ValueError, match="3"):
        python_function(NETWORKS["inputs"])(np.ones((3, 10)))


@pytest.mark.parametrize(
    ("format", "note"),
    [
        ("python", "Valid for -3 <= x <= 4."),
        ("c", "Valid for -3 <= x <= 4."),
        ("excel", 'N("Valid for -3 <= A1 <= 4.")'),
        ("latex", r"x &\in [-3, 4]"),
    ],
)
def test_exports_carry_their_range(format, note):
    assert note in NETWORKS["plain"].export(format)


def test_latex():
    assert Network(2, -1.5e-7, -3).export("latex", name="u_n").splitlines() == [
        r"\begin{aligned}",
        r"\mathrm{u\_n}(x) &= -3\,\sigma(2\,x - 1.5 \times 10^{-7}) \\",
        r"\sigma(z) &= \frac{1}{1 + e^{-z}}",
        r"\end{aligned}",
    ]


def test_excel_keeps_to_the_limits_of_a_cell():
    for units in 40, 80:
        text = on_grid(np.exp, units).export("excel")
        assert len(text) <= 8192
        numbers = "".join(c if c.isdigit() or c == "." else " " for c in text.split("+N(")[0])
        assert max(len(each.replace(".", "").lstrip("0")) for each in numbers.split()) == 15
    with pytest.raises(ValueError, match="at most 8,192"):
        on_grid(np.exp, 150).export("excel")
    total, *parts = widened(NETWORKS["inputs"], 300).export("excel").split("\t")
    assert total.startswith(f"=IF(COUNTA(E1:{chr(ord('D') + len(parts))}1)={len(parts)},")
    assert 8000 < max(map(len, parts)) <= 8192


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("python", "f(x): pass\ndef g"),
        ("python", "lambda"),
        ("python", "np"),
        ("c", "double"),
        ("c", "exp"),
        ("c", "y1"),
        ("c", "time"),
        ("c", "exit"),
        ("c", "2f"),
        ("c", ""),
        ("latex", r"\input{a}"),
        ("onnx", "é"),
    ],
)
def test_unsafe_names_are_refused(format, name):
    with pytest.raises(ValueError, match="name"):
        NETWORKS["plain"].export(format, name=name)


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(
        ValueError, match="python, c, excel, latex, tanh, onnx, torch, matlab, not 'rust'"
    ):
        NETWORKS["plain"].export("rust")
