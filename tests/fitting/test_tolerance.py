"""`fit` with a tolerance, and what a network keeps of it."""

import json
import pickle

import numpy as np
import pytest
from scipy.special import expit

import ogive
from ogive.formulas.expression import parse

X = np.linspace(0, 4, 81)
Y = np.exp(-X) * np.cos(3 * X)


@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-7])
def test_every_row_is_met_with_no_more_units_than_least_squares_needs(tol):
    found = ogive.fit(X, Y, tol=tol)
    assert abs(found(X) - Y).max() == pytest.approx(found.max_error) and found.max_error <= tol
    assert ogive.fit(X, Y, found.network.units - 1).max_error > tol
    assert found.warnings == [] and f"within {tol:.3g} at every row" in found.summary()


def test_the_residuals_of_a_given_size_are_evened_out():
    found = ogive.fit(X, np.arctan(X), 2, tol=0.1)
    assert found.network.units == 2
    assert found.max_error < 0.7 * ogive.fit(X, np.arctan(X), 2).max_error


@pytest.mark.parametrize("rows", [8, 12, 20, 40])
@pytest.mark.parametrize("function", [np.log1p, np.cos, lambda x: np.exp(-((x - 2) ** 2))])
def test_a_short_table_is_followed_between_its_rows(function, rows):
    x, between = np.linspace(0, 4, rows), np.linspace(0, 4, 4001)
    found = ogive.fit(x, function(x).round(4), tol=2e-4)
    lines = abs(np.interp(between, x, function(x)) - function(between)).max()
    assert abs(found(between) - function(between)).max() < lines


def test_no_cliff_is_put_between_sparse_rows():
    x, between = np.geomspace(1e-4, 1, 30), np.linspace(1e-4, 1, 4001)
    found = ogive.fit(x, abs(x - 0.4).round(3), tol=1e-3)
    assert abs(found(between) - abs(between - 0.4)).max() < 0.05


@pytest.mark.parametrize("rows", [3, 5, 13])
@pytest.mark.parametrize("function", [np.log1p, lambda x: 300 + 5e5 * x**-0.7])
def test_a_table_that_never_turns_is_not_overshot(function, rows):
    y = function(x := np.geomspace(0.1, 1e5, rows))
    between = ogive.fit(x, y, rtol=3e-3)(np.linspace(x[:-1], x[1:], 101))
    assert (0.97 * np.minimum(y[:-1], y[1:]) < between).all()
    assert (1.03 * np.maximum(y[:-1], y[1:]) > between).all()


def test_two_rows_are_joined_by_about_a_line():
    assert abs(ogive.fit([0, 4], [1, 3], tol=1e-3)(X) - (1 + X / 2)).max() < 0.25


def test_a_long_table_with_a_slope():
    x = np.linspace(0, 4, 1001)
    assert ogive.fit(x, x + np.tanh(x - 1), tol=1e-5, linear=True).network.units == 1


def test_a_long_table_in_any_order_with_gaps_and_repeats():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 30_000, 60_000) / 1e4
    y = np.sin(2 * x) + rng.uniform(-1e-3, 1e-3, len(x))
    y[::100] = np.nan
    found = ogive.fit(x, y, tol=1.2e-3)
    assert np.nanmax(abs(found(x) - y)) <= 1.2e-3 and found.network.units <= 4 and found.gaps == 600


def test_it_combines_with_monotone_a_logarithmic_axis_and_rtol():
    ohms = np.geomspace(100, 3e5, 60)
    kelvin = 1 / (1e-3 + 2.4e-4 * np.log(ohms) + 1.5e-7 * np.log(ohms) ** 3)
    found = ogive.fit(ohms, kelvin, tol=0.01, xscale="log", monotone="decreasing")
    assert found.max_error <= 0.01 and (found.network.height * found.network.weight < 0).all()
    assert "Midpoints" not in found.summary()  # It shows none.
    back = ogive.fit(kelvin, ohms, rtol=1e-4)
    assert abs(back(kelvin) / ohms - 1).max() <= 1e-4 and back.network.units <= 5


def test_doses_of_zero_dates_and_slopes():
    dose = np.append(0, np.geomspace(0.01, 100, 20))
    assert ogive.fit(dose, dose / (dose + 2), tol=1e-6, xscale="log").network.units == 1
    days = np.arange(60)
    found = ogive.fit(
        np.datetime64("2024-01-01") + days,
        expit(days / 3 - 9) + days / 50,
        tol=1e-4,
        linear=True,
        dtype="float32",
    )
    assert found.network.units == 1 and found.max_error <= 1e-4


@pytest.mark.parametrize(
    ("x", "y", "options", "cause", "words"),
    [
        ([0, 1, 1, 2], [0, 1, 2, 3], {"tol": 0.1}, "scatter", "x = 1 differ by 1"),
        (X, Y, {"rtol": 0.1}, "zero", "table reaches 0 near x = 0.55"),
        (X, Y, {"tol": 0.01, "monotone": "decreasing"}, "turn", "against monotone"),
        (X, Y, {"tol": 1e-6, "units": 2}, "size", "with 2 units"),
        (X, Y, {"tol": 1e-8, "dtype": "float32"}, "rounding", "rounding of float32"),
        (X + 1.7e9, Y, {"dtype": "float32"}, "coarse", "far from 0"),
    ],
)
def test_a_tolerance_out_of_reach_says_why(x, y, options, cause, words):
    with pytest.raises(ogive.ApproximationError, match=words) as caught:
        ogive.fit(x, y, **options)
    assert caught.value.cause == cause and caught.value.fit.network.tolerance is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sigma": 0.1}, "sigma cannot be used with tol"),
        ({"loss": "robust"}, "robust"),
        ({"fixed": {"offset": 0}}, "fixed cannot"),
        ({"solver": ogive.Adam(0.1, 5), "tol": None, "dtype": "float32"}, "solver cannot"),
        ({"x": np.column_stack([X, Y])}, "tol needs one input"),
        ({"tol": -1}, "positive"),
        ({"dtype": np.float16}, "float32"),
    ],
)
def test_options_that_make_no_sense(options, words):
    with pytest.raises(ValueError, match=words):
        ogive.fit(**{"x": X, "y": Y, "tol": 0.01} | options)


def test_the_tolerance_survives_saving_and_pickling(tmp_path):
    found = ogive.approximate("exp(x)", (-8, 8), rtol=1e-4, dtype=np.float32)
    for each in found, found.network:
        each.save(path := tmp_path / "f.json")
        for copy in ogive.load(path), pickle.loads(pickle.dumps(each)):
            network = getattr(copy, "network", copy)
            assert network.tolerance == found.network.tolerance
            assert network.export("c", dtype="float32") == found.network.export(
                "c", dtype="float32"
            )
    document = json.loads(path.read_text())
    document["network"]["tolerance"]["dtype"] = "int8"
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged"):
        ogive.load(path)


def test_the_band_and_the_printed_formula_keep_a_relative_tolerance():
    found, x = ogive.approximate("erfc(x)", (0, 4), rtol=1e-4), np.linspace(0, 4, 5001)
    truth, (lower, upper) = parse("erfc(x)")(x), found.band(x)
    assert ((lower <= truth) & (truth <= upper) & (upper - lower < 3e-4 * truth)).all()
    assert abs(parse(found.summary().split("f(x) = ")[1])(x) / truth - 1).max() <= 1e-4


def test_a_symbol_is_pointed_to_the_export():
    class Symbol:
        """As CasADi's SX behaves."""

        def is_constant(self):
            return False

        def __float__(self):
            return float("nan")

    network = ogive.Network([1.0], [0.0], [1.0])
    for call in network, network.solve, network.derivative():
        for symbol in Symbol(), [Symbol()]:
            with pytest.raises(TypeError, match=r'export\("tanh"\)'):
                call(symbol)
