"""Kinds of input that trip curve fitters."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ogive
from ogive.formulas.expression import parse

SEEDS = range(20)


def noise(seed, size):
    return np.random.default_rng(seed).normal(size=size)


def says(fit, words):
    return any(words in warning for warning in fit.warnings)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_jump_needs_no_start(seed):
    x = np.arange(30)
    fit = ogive.fit(x, np.where(x < 17, 0, 1.1 + 0.25 * noise(seed, 30)), 1)
    assert fit.network.midpoint[0] == pytest.approx(16.5, abs=0.6)
    assert fit.network.height[0] == pytest.approx(1.1, abs=0.2)
    assert says(fit, "only bound its width")


@pytest.mark.parametrize("seed", SEEDS)
def test_no_trend(seed):
    dose, y = np.repeat(np.arange(11), 4), 0.4 * noise(seed, 44)
    chosen, forced = ogive.fit(dose, y), ogive.fit(dose, y, 1)
    assert (chosen.network.units, chosen.network.offset) == (0, pytest.approx(y.mean()))
    assert forced.warnings
    assert "not determined" in forced.summary()


@pytest.mark.parametrize("units", [None, 0, 2])
@pytest.mark.parametrize("level", [3.0, 0.0, 0.1])
def test_constant_y(units, level):
    fit = ogive.fit(np.arange(20), np.full(20, level), units)
    assert fit([-5, 3.3, 100]).tolist() == [level] * 3
    assert "nan" not in fit.summary()
    assert bool(fit.warnings) == bool(units)


def test_raw_units():
    x = np.arange(10000, dtype=np.float32)
    fit = ogive.fit(x, x**2)
    assert abs(fit(x) - x.astype(float) ** 2).max() < np.spacing(np.float32(1e8)) / 2


def test_many_periods():
    x, between = np.arange(0, 60.05, 0.1), np.linspace(0, 60, 10001)
    fit = ogive.fit(x, np.sin(x))
    assert abs(fit(between) - np.sin(between)).max() < 1e-8
    assert fit.warnings == []
    assert fit.summary().count("carry no meaning") == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_only_the_toe(seed):
    x = np.random.default_rng(seed).uniform(-5, -2, 16)
    fit = ogive.fit(x, expit(x) + 0.05 * noise(seed + 100, 16), 1)
    assert fit.rmse < 0.08
    assert says(fit, "height")


def test_too_many_units():
    x, between = np.linspace(-5, 5, 200), np.linspace(-5, 5, 4001)
    assert abs(ogive.fit(x, expit(x), 10)(between) - expit(between)).max() < 1e-10


def test_too_few_points():
    with pytest.raises(ValueError, match=r"10 free parameters.* 5 points"):
        ogive.fit(range(5), [0, 1, 3, 4, 4], 3)


def test_gaps_are_left_out_and_counted():
    x = np.linspace(-5, 5, 50)
    y = expit(x) + 0.01 * noise(0, 50)
    y[::5] = np.nan
    fit, kept = ogive.fit(x, y), ~np.isnan(y)
    assert fit.network == ogive.fit(x[kept], y[kept]).network
    assert (fit.points, fit.gaps) == (40, 10)
    assert "10 rows with gaps" in fit.summary()
    np.testing.assert_array_equal(fit.residuals, y - fit(x))
    assert ogive.fit(x, np.ma.array(np.nan_to_num(y), mask=~kept)).network == fit.network
    assert ogive.fit(x, pd.Series(y, dtype="Float64")).network == fit.network


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        tuple,
        pd.Series,
        pd.DataFrame,
        lambda a: np.repeat(a, 2)[::2],
        lambda a: np.broadcast_to(a, a.shape),
    ],
)
def test_mixed_types_give_the_float64_result(wrap):
    x = np.linspace(-5, 5, 40, dtype=np.float32)
    y = (1000 * expit(x)).astype(np.int32)
    before = x.copy(), y.copy()
    assert (
        ogive.fit(wrap(x), wrap(y)).network == ogive.fit(x.astype(float), y.astype(float)).network
    )
    np.testing.assert_array_equal((x, y), before)


def test_changing_the_inputs_afterwards_changes_nothing():
    x = np.linspace(-5, 5, 40)
    y = expit(x) + 0.01 * noise(0, 40)
    fit, expected = ogive.fit(x, y), ogive.fit(x, y).summary()
    x[:], y[:] = 0, 0
    assert fit.summary() == expected


def test_far_from_zero(tmp_path):
    seconds = np.arange(601.0)
    y = expit((seconds - 300) / 20) + 0.01 * noise(0, 601)
    near, far = ogive.fit(seconds, y), ogive.fit(1.7e9 + seconds, y)
    far.save(tmp_path / "far.json")
    exported = {}
    exec(far.network.export("python"), exported)
    for curve in far, ogive.load(tmp_path / "far.json"), exported["f"]:
        np.testing.assert_allclose(curve(1.7e9 + seconds), near(seconds), atol=1e-13)
    np.testing.assert_allclose(far.stderr.midpoint, near.stderr.midpoint, rtol=1e-9)


def test_dates(tmp_path):
    days = np.arange(0, 200, 4)
    dates = np.datetime64("2024-02-01") + days
    y = expit((days - 90.5) / 9)
    fit = ogive.fit(dates, y)
    assert abs(fit.network.midpoint[0] - np.datetime64("2024-05-01T12")) < np.timedelta64(1, "ms")
    assert fit.network.width[0] == pytest.approx(9)
    assert "2024-05-01" in fit.summary()
    assert "days since 2024-02-01" in fit.summary()
    fit.save(tmp_path / "dates.json")
    np.testing.assert_allclose(
        ogive.load(tmp_path / "dates.json")(pd.to_datetime(dates)), y, atol=1e-13
    )
    assert ogive.fit(dates.tolist(), y).network == fit.network
    limits = {
        "fixed": {"midpoint": np.datetime64("2024-05-03")},
        "bounds": {"width": (np.timedelta64(10, "D"), None)},
    }
    limited = ogive.fit(dates, y, 1, **limits).network
    assert (limited.midpoint[0], limited.width[0]) == (
        np.datetime64("2024-05-03"),
        pytest.approx(10),
    )


def test_order_and_repeats_do_not_matter():
    x = np.repeat(np.linspace(0, 1, 25), 3)
    y = np.sin(5 * x) + 0.05 * noise(0, 75)
    order = np.random.default_rng(1).permutation(75)
    assert ogive.fit(x[order], y[order]).network == ogive.fit(x, y).network


@pytest.mark.parametrize("seed", range(8))
def test_the_derivative_shows_both_steps_and_no_noise(seed):
    x = np.linspace(0, 1, 250)
    y = 0.2 + 2 * np.exp(-40 * x) - 0.05 * np.tanh(15 * (x - 0.25)) - 0.02 * np.tanh(30 * (x - 0.6))
    slope = (
        -80 * np.exp(-40 * x)
        - 0.75 / np.cosh(15 * (x - 0.25)) ** 2
        - 0.6 / np.cosh(30 * (x - 0.6)) ** 2
    )
    found = ogive.fit(x, y + 0.001 * noise(seed, 250)).network.derivative()(x)
    assert abs(found - slope)[x > 0.1].max() < 0.06


def test_the_printed_formula_gives_the_fit():
    t = np.arange(1, 362, 8)
    fit = ogive.fit(t, 0.2 + 0.6 * (expit((t - 120) / 10) - expit((t - 280) / 12)))
    np.testing.assert_allclose(
        [fit.network.midpoint, fit.network.width], [[120, 280], [10, 12]], rtol=1e-10
    )
    (line,) = (line for line in fit.summary().splitlines() if line.startswith("f(x) = "))
    np.testing.assert_allclose(parse(line.removeprefix("f(x) = "))(t), fit(t), atol=1e-13)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (([1, 2, 3], [1, 2]), {}, "x has 3 and y 2"),
        (([], []), {}, "empty"),
        (([1, 2, 3], [1, np.inf, 3]), {}, r"y\[1\] is infinite"),
        (([1, 2, 3], [1, 1e200, 3]), {}, "rescale"),
        (([1, 2, 3], [1, "two", 3]), {}, "text"),
        (([1, 2], [np.nan, None]), {}, "missing value"),
        (([1, 2], [1j, 2]), {}, "complex"),
        (([1, 2], [[1, 2], [3, 4]]), {}, "fit_many"),
        (([1] * 9, range(9), 1), {}, "every x is 1"),
        ((range(9), range(9), 1.5), {}, "whole number"),
        ((range(9), range(9), -1), {}, "at least 0"),
        ((range(9), range(9), 10**6), {}, "at most 500"),
        ((range(9), range(9)), {"sigma": [1, 2]}, "sigma"),
        ((range(9), range(9)), {"sigma": 0}, "sigma must be positive"),
        ((range(9), range(9)), {"absolute_sigma": True}, "needs sigma"),
        ((range(9), range(9)), {"offset": 2.0}, "fixed="),
        ((range(9), range(9)), {"loss": "huber"}, "robust"),
        ((range(9), range(9)), {"monotone": True}, "increasing"),
        ((range(-1, 8), range(9)), {"xscale": "log"}, "holds -1"),
        ((range(9), range(9)), {"solver": "adam"}, "solver must be"),
        ((range(9), range(9)), {"start": [1, 2]}, "start must be"),
        ((range(9), range(9)), {"fixed": {"top": 1}}, "not 'top'"),
        ((range(9), range(9), 1), {"fixed": {"width": [1, 2]}}, "disagree"),
        ((range(9), range(9)), {"fixed": {"width": -1}}, "width must be positive"),
        ((range(9), range(9)), {"fixed": {"bias": 1, "midpoint": 2}}, "only one"),
        ((range(9), range(9)), {"fixed": {"slope": 1}}, "linear=True"),
        ((range(9), range(9)), {"bounds": {"width": 3}}, r"\(low, high\)"),
        ((range(9), range(9)), {"bounds": {"height": (2, 1)}}, "contradict"),
        (
            (range(9), range(9)),
            {"bounds": {"height": (1, 2)}, "fixed": {"height": 3}},
            "contradict",
        ),
        (
            (range(9), range(9)),
            {"fixed": {"height": 1, "weight": 1}, "monotone": "decreasing"},
            "no curve",
        ),
    ],
)
def test_bad_input_names_the_cause(arguments, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ogive.fit(*arguments, **options)
