"""Inputs by name, and logarithms of single inputs, through every door."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow
import pytest

import ogive
from ogive.formulas.expression import parse
from ogive.formulas.formula import formula_text

X = np.random.default_rng(0).uniform(1, 3, (60, 2))
FRAME = pd.DataFrame(X, columns=["T (K)", "p"])
Y = X[:, 0] ** 2 - X[:, 1]


@pytest.fixture(scope="module")
def found():
    return ogive.fit(FRAME, Y, 4)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame[["p", "T (K)"]].assign(note="text"),
        lambda frame: frame[["p", "T (K)"]].to_dict("list"),
        lambda frame: frame[["p", "T (K)"]].to_records(),
        lambda frame: pyarrow.table(frame[["p", "T (K)"]]),
    ],
    ids=["pandas", "dict", "records", "arrow"],
)
def test_columns_are_matched_by_name(found, change):
    x = change(FRAME)
    assert found.network.names == ("T (K)", "p")
    np.testing.assert_array_equal(found(x), found(X))
    np.testing.assert_array_equal(found.band(x), found.band(X))
    np.testing.assert_array_equal(found.network.gradient(x), found.network.gradient(X))
    assert dict(found.network.polynomial(2, x)) == dict(found.network.polynomial(2, X))


def test_one_row_is_matched_by_name(found):
    assert found(FRAME.iloc[0, ::-1]) == found({"p": X[0, 1], "T (K)": X[0, 0]}) == found(X[0])


def test_a_start_picks_its_columns(found):
    again = ogive.fit(FRAME[["p", "T (K)"]], Y, start=found)
    assert again.network.names == found.network.names
    assert again.rmse <= found.rmse


def test_numbered_columns_have_no_names():
    assert ogive.fit(pd.DataFrame(X), Y, 1).network.names is None


def test_a_missing_or_repeated_name_is_an_error(found):
    with pytest.raises(ValueError, match=r"lacks the input 'p'.*has 'T \(K\)', 'P'"):
        found(FRAME.rename(columns={"p": "P"}))
    with pytest.raises(ValueError, match="2 columns named 'a'"):
        ogive.fit(FRAME.set_axis(["a", "a"], axis=1), Y)


def test_a_text_column_is_named():
    with pytest.raises(TypeError, match="the input 'kind' must hold numbers"):
        ogive.fit(FRAME.assign(kind="steel"), Y)


@pytest.fixture(scope="module")
def bent(found):
    network = found.network
    axis = replace(network.axis, knee=(0.5, 0.0), names=('a"""*/\\\n%', "µ"))
    return network.on_axis(axis, network.centred, network.domain)


def test_a_logarithm_is_an_inverse_hyperbolic_sine(found, bent):
    seen = np.column_stack([np.arcsinh(2 * X[:, 0]), X[:, 1]])
    np.testing.assert_allclose(bent(X), found(seen), rtol=1e-12)
    step = [1e-5, 0]
    slope = (bent(X + step) - bent(X - step)) / 2e-5
    np.testing.assert_allclose(bent.gradient(X)[:, 0], slope, rtol=1e-5)


def test_the_file_keeps_names_and_logarithms(bent, tmp_path):
    bent.save(tmp_path / "network.json")
    loaded = ogive.load(tmp_path / "network.json")
    assert (loaded, loaded.names) == (bent, bent.names)


def test_exports_keep_names_and_logarithms(bent):
    namespace = {}
    exec(bent.export("python"), namespace)
    frame = pd.DataFrame(X[:, ::-1], columns=bent.names[::-1])
    np.testing.assert_allclose(namespace["f"](frame), bent(X), atol=1e-9)
    for text in formula_text(bent), bent.export("tanh"):
        np.testing.assert_allclose(parse(text, ["x1", "x2"])(*X.T), bent(X), atol=1e-9)
    assert "x[0] is a____/__%." in bent.export("c")
    assert bent.export("c").count("*/") == 1
