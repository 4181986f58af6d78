import math
import pickle
import time

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import special

import ogive
from benchmarks.hard_functions import hard_function, share_of_tolerance
from benchmarks.suites import SMOOTH
from ogive.fitting.approximation import ApproximationError

FEWEST_KNOWN = dict(zip(SMOOTH, [7, 10, 2, 11, 11, 18, 9, 13], strict=True))
FAR = 1.7e9


def true_error(found, function):
    x = np.linspace(*found.network.domain, 200_001)
    return abs(found(x) - function(x)).max()


def noisy_sine(noise):
    rng = np.random.default_rng(0)
    return lambda x: np.sin(x) + rng.normal(0, noise, np.shape(x))


@pytest.fixture(scope="module")
def bell():
    return ogive.approximate("exp(-x**2)", (-3, 3), tol=1e-6)


@pytest.mark.parametrize("share", [1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("name", SMOOTH)
def test_the_tolerance_holds_with_few_units(name, share):
    function = SMOOTH[name]
    tol = share * np.ptp(function(np.linspace(-1, 1, 2001)))
    found = ogive.approximate(function, (-1, 1), tol=tol)
    error = true_error(found, function)
    assert error <= tol and found.warnings == []
    assert found.max_error == pytest.approx(error, rel=0.01, abs=tol / 200)
    assert share < 1e-6 or found.network.units <= FEWEST_KNOWN[name]


@pytest.mark.parametrize(
    ("function", "domain", "tol"),
    [
        (np.abs, (-1, 1), 1e-3),
        (lambda x: abs(x - 0.3), (-1, 1), 1e-4),
        (np.sqrt, (0, 1), 1e-4),
        (np.cbrt, (-1, 1), 1e-2),
        (np.log, (1e-6, 1e3), 1e-3),
        (lambda x: np.interp(x, [0, 0.2, 0.5, 0.55, 1], [0, 1, -1, 0.5, 0]), (0, 1), 1e-2),
        (lambda x: np.sin(2 * x) + 1e-4 * np.sin(60 * x), (-1, 1), 1e-6),
        (lambda x: np.sin(x) + np.exp(-(((x - 0.3123) / 2e-4) ** 2)), (-1, 1), 1e-6),
        (lambda x: np.sin(3 * x) + 1e-5 * (x > 0.3), (-1, 1), 1e-3),
        (np.sin, (0, 60), 1e-5),
        (lambda x: np.tanh((x - FAR - 300) / 20) + np.sin((x - FAR) / 99), (FAR, FAR + 600), 1e-9),
        (lambda x: 1e-200 * np.sin(x * 1e100), (0, 5e-100), 1e-206),
        (lambda x: 1e200 * np.sin(x * 1e-100), (0, 5e100), 1e194),
        (lambda x: 1e9 + np.sin(x), (0, 5), 1e-5),
        (lambda x: np.sin(x).astype(np.float32), (0, 5), 1e-6),
        (noisy_sine(1e-5), (0, 5), 1e-3),
    ],
)
def test_the_tolerance_holds_on_awkward_functions(function, domain, tol):
    found = ogive.approximate(function, domain, tol=tol)
    assert true_error(found, function) <= tol and found.warnings == []


@pytest.mark.parametrize("length", [1e5, 1e11])
@pytest.mark.parametrize("function", ["x*exp(-x)", lambda x: x * math.exp(-x)])
def test_a_narrow_start(function, length):
    found, x = (
        ogive.approximate(function, (0, length), tol=1e-4),
        np.geomspace(1e-9, length, 50_000),
    )
    assert abs(found(x) - x * np.exp(-x)).max() <= 1e-4


@pytest.mark.parametrize(("power", "tol"), [(0.2, 0.05), (0.1, 0.2), (0.45, 2e-3)])
def test_a_cusp_is_followed_to_its_tip(power, tol):
    found = ogive.approximate(lambda x: abs(x - 0.31234) ** power, (0, 1), tol=tol)
    x = 0.31234 + np.outer([-1, 0, 1], np.geomspace(1e-17, 0.3, 20_000))
    error = abs(found(x) - abs(x - 0.31234) ** power).max()
    assert error <= tol and found.max_error == pytest.approx(error, rel=0.02)


@pytest.mark.parametrize("seed", range(24))
def test_the_tolerance_holds_on_seeded_hard_functions(seed):
    hard = hard_function(seed)
    found = ogive.approximate(hard.function, hard.domain, **hard.options)
    assert share_of_tolerance(hard, found) <= 1


@pytest.mark.parametrize(
    ("text", "domain", "truth"),
    [
        ("x^3/(exp(x) - 1)", (0, 20), lambda x: x**2 / special.exprel(x)),
        ("(1 - cos(x))/x^2", (-1, 3), lambda x: np.sinc(x / 2 / np.pi) ** 2 / 2),
        ("1e-6/x*exp(-log(1e6*x)^2)", (0, 1), lambda x: 1e-6 / x * np.exp(-(np.log(1e6 * x) ** 2))),
    ],
)
def test_beside_an_undefined_point_features_count_and_lost_digits_do_not(text, domain, truth):
    x = np.geomspace(1e-12, domain[1], 20_000)
    assert abs(ogive.approximate(text, domain, tol=1e-4)(x) - truth(x)).max() <= 1e-4


@pytest.mark.parametrize(
    ("function", "domain", "options"),
    [
        (np.exp, (-20, 20), {}),
        (special.erfc, (0, 5), {}),
        (np.cosh, (-10, 10), {}),
        (lambda x: -1 / x, (1, 1e4), {"monotone": "increasing"}),
        (np.log1p, (1e-9, 1e9), {"xscale": "log"}),
        (np.sin, (-4, 4), {"tol": 1e-7}),
    ],
)
def test_a_relative_tolerance_holds_over_decades(function, domain, options):
    found = ogive.approximate(function, domain, rtol=1e-4, **options)
    x = (np.geomspace if "xscale" in options else np.linspace)(*domain, 400_001)
    allowed = np.maximum(1e-4 * abs(function(x)), options.get("tol", 0))
    assert (abs(found(x) - function(x)) <= allowed).all() and found.network.units < 16


@pytest.mark.parametrize("text", ["sin(x)", "(x - 0.31234)^2", "abs(x - 1/3)", "0"])
def test_a_relative_tolerance_alone_cannot_hold_at_a_zero(text):
    with pytest.raises(ApproximationError, match="Give tol as well") as caught:
        ogive.approximate(text, (-1, 2), rtol=1e-3, probes=1000)
    assert caught.value.cause == "zero"


def test_a_logarithmic_axis_saves_units_over_decades():
    found = ogive.approximate(np.log, (1e-6, 1e6), tol=1e-4, xscale="log")
    x = np.geomspace(1e-6, 1e6, 100_001)
    assert abs(found(x) - np.log(x)).max() <= 1e-4 and found.network.units == 1


def test_a_monotone_formula_never_turns():
    def ramp(x):
        return -np.clip(x, 0, 1)

    found = ogive.approximate(ramp, (-1, 2), tol=5e-3, monotone="decreasing")
    assert true_error(found, ramp) <= 5e-3
    assert (found.network.derivative()(np.linspace(-50, 50, 100_001)) <= 0).all()
    with pytest.raises(ApproximationError, match=r"against monotone by 1 after x = 1\.57"):
        ogive.approximate(np.sin, (0, np.pi), tol=0.1, monotone="increasing")


def test_the_default_is_a_millionth_of_the_range():
    found = ogive.approximate(lambda x: 500 * np.sin(x), (0, 7))
    same = ogive.approximate(lambda x: 500 * np.sin(x), (0, 7), tol=1e-3)
    assert found.max_error <= 1e-3 and found.network.units == same.network.units


def test_more_probes_find_a_narrower_feature():
    def spike(x):
        return np.exp(-(((x - 0.31237) / 5e-6) ** 2))

    assert ogive.approximate(spike, (-1, 1), probes=100_000)(0.31237) == pytest.approx(1, 1e-5)
    assert ogive.approximate("exp(-((x - 0.31237)/5e-6)^2)", (-1, 1))(0.31237) > 0.99999


def doubling(x):
    x *= 2
    return np.sin(x)


@pytest.mark.parametrize(
    ("function", "truth"),
    [
        (math.exp, np.exp),
        (lambda x: x**3 if x > 0 else 0, lambda x: np.maximum(x, 0) ** 3),
        (lambda x: np.sum([x, x * x]), lambda x: x + x * x),
        (lambda x: np.cos(x)[:, None], np.cos),
        (doubling, lambda x: np.sin(2 * x)),
        (lambda x: math.sin(x) / x, lambda x: np.sinc(x / np.pi)),
        ("sin(x)/x", lambda x: np.sinc(x / np.pi)),
    ],
)
def test_functions_of_any_kind(function, truth):
    assert true_error(ogive.approximate(function, (-1, 1), tol=1e-5), truth) <= 1e-5


@pytest.mark.parametrize("function", [lambda x: 3, "3", "3*(sin(x)^2 + cos(x)^2)"])
def test_a_constant_needs_no_units(function):
    found = ogive.approximate(function, (0, 1))
    assert found.network.units == 0 and found(0.5) == pytest.approx(3, 1e-15)


def test_a_costly_function_is_called_sparingly_and_only_inside_the_domain():
    seen = []

    def costly(x):
        seen.append(float(x))
        time.sleep(1e-3)
        return math.sin(5 * x)

    found = ogive.approximate(costly, (0.1, 0.7), tol=1e-9)
    assert found.calls == len(seen) == len(set(seen)) < 250
    assert (min(seen), max(seen)) == (0.1, 0.7)


def test_a_given_size_has_an_error_that_ripples_evenly():
    x = np.linspace(-2, 5, 20_001)
    found = ogive.approximate(np.arctan, (-2, 5), units=2)
    error = found(x) - np.arctan(x)
    signs = np.sign(error[abs(error) > 0.97 * abs(error).max()])
    # Seven parameters: the minimax error alternates at eight peaks.
    assert found.network.units == 2 and np.count_nonzero(np.diff(signs)) >= 7
    assert found.max_error < 0.7 * ogive.fit(x[::20], np.arctan(x[::20]), 2).max_error


def test_no_units_give_the_middle_of_the_range():
    assert ogive.approximate(np.exp, (0, 1), units=0)(0.0) == pytest.approx((1 + np.e) / 2, 0.005)


def test_more_units_than_rounding_can_use():
    found = ogive.approximate(np.sin, (0, 2), units=40)
    assert found.network.units == 40 and true_error(found, np.sin) < 1e-13


def test_a_size_with_a_tolerance():
    roomy = ogive.approximate(SMOOTH["Runge"], (-1, 1), units=14, tol=1e-2)
    assert roomy.network.units == 14 and roomy.max_error < 1e-8
    with pytest.raises(ApproximationError, match="with 2 units") as caught:
        ogive.approximate(np.sin, (0, 5), units=2, tol=1e-9)
    assert caught.value.cause == "size" and caught.value.fit.max_error < 1e-2


def test_a_size_alone_warns_of_a_jump():
    (warning,) = ogive.approximate(np.sign, (-1, 2), units=2).warnings
    assert "jumps by 2 at x = 0" in warning


@pytest.mark.parametrize(
    ("function", "tol", "cause", "words"),
    [
        (lambda x: np.sin(x) + (x > 0.3), 1e-3, "jump", "jumps by 1 at x = 0.3,"),
        (lambda x: math.floor(50 * x), 1e-3, "jump", "jumps by 1"),
        (np.tan, 1e-3, "pole", "x = 1.570796"),
        (np.tan, None, "pole", "x = 1.570796"),
        (lambda x: 1 / (float(x) - 1), 1e-3, "pole", "x = 1"),
        ("1/x", 1e-3, "pole", "x = 0"),
        (math.log, 1e-3, "pole", "x = 0"),
        (lambda x: math.exp(1000 * x), 1e-3, "pole", "overflows"),
        (lambda x: np.sqrt(1 - x), 1e-3, "undefined", "NaN"),
        (math.asin, 1e-3, "undefined", "undefined at x = 1.0"),
        (lambda x: np.where(abs(x - 1) < 1e-4, np.nan, x), 1e-3, "undefined", "x = 0.9999"),
        (noisy_sine(1e-3), 1e-6, "noise", "noisy"),
        (lambda x: np.sin(x).astype(np.float32), 1e-10, "noise", "noisy"),
        (lambda x: np.sin(1e4 * x), 1e-6, "rough", "too rough"),
        (np.sin, 1e-20, "rounding", "rounding of float64"),
        (lambda x: 1e9 + np.sin(x), 1e-9, "rounding", "rounding of float64"),
    ],
)
def test_a_tolerance_out_of_reach_says_why(function, tol, cause, words):
    with pytest.raises(ApproximationError, match=words) as caught:
        ogive.approximate(function, (0, 2), tol=tol)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.cause == cause and np.isfinite(error.fit(0.5))
    assert words in error.fit.warnings[0] and words in " ".join(error.fit.summary().split())


@pytest.mark.parametrize(
    ("function", "tol", "error"),
    [
        (np.sin, 1e-20, 1e-12),
        (noisy_sine(1e-3), 1e-6, 1e-3),
        (lambda x: np.sin(x) + (x > 1.5), 1e-6, 1e-3),
    ],
)
def test_the_fit_in_the_error_is_a_good_one(function, tol, error):
    with pytest.raises(ApproximationError) as caught:
        ogive.approximate(function, (0, 2), tol=tol)
    x = np.linspace(0, 1.4, 100)
    assert abs(caught.value.fit(x) - np.sin(x)).max() < error


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"function": [1, 2]}, TypeError, "callable"),
        ({"function": "__import__('os')"}, ValueError, "cannot read"),
        ({"function": lambda x: 1j * x}, TypeError, "complex"),
        ({"function": lambda x: [x, x]}, TypeError, "one number"),
        ({"function": lambda x: math.log(-1)}, ValueError, "no finite value.*raised"),
        ({"function": lambda x: {}[0]}, KeyError, "0"),
        ({"domain": (1, 0)}, ValueError, "low < high"),
        ({"domain": (0, np.inf)}, ValueError, "finite"),
        ({"domain": (1, 1 + 1e-15)}, ValueError, "cannot resolve"),
        ({"tol": 0}, ValueError, "positive"),
        ({"tol": np.nan}, ValueError, "tol must be finite"),
        ({"rtol": 5}, ValueError, "share below 1"),
        ({"dtype": "float"}, ValueError, '"float64" or "float32"'),
        ({"xscale": "log"}, ValueError, "domain above 0"),
        ({"xscale": "ln"}, ValueError, '"linear" or "log"'),
        ({"monotone": True}, ValueError, "increasing"),
        ({"units": 2.5}, TypeError, "whole number"),
        ({"units": 151}, ValueError, "at most 150"),
        ({"probes": 1}, ValueError, "at least 2"),
    ],
)
def test_bad_arguments(arguments, kind, words):
    with pytest.raises(kind, match=words):
        ogive.approximate(**{"function": np.sin, "domain": (0, 1)} | arguments)


def test_the_same_input_gives_the_same_network(bell):
    assert ogive.approximate("exp(-x^2)", [-3, 3], tol=1e-6).network == bell.network


def test_the_band_holds_the_function_closely_and_only_in_the_domain(bell):
    x = np.linspace(-3, 3, 100_003)
    lower, upper = bell.band(x)
    assert (lower <= np.exp(-x * x)).all() and (np.exp(-x * x) <= upper).all()
    assert (upper - lower).max() < 2.1 * bell.max_error
    assert bell.band(3.1) == (-np.inf, np.inf)
    assert not bell.stderr.height.any() and abs(bell.residuals).max() == bell.max_error


def test_the_summary_gives_a_formula_that_meets_the_tolerance(bell):
    from ogive.formulas.expression import parse

    summary, x = bell.summary(), np.linspace(-3, 3, 2001)
    assert f"{bell.max_error:.3g}" in summary and "±" not in summary
    assert abs(parse(summary.split("f(x) = ")[1])(x) - np.exp(-x * x)).max() <= 1e-6


def test_saving_keeps_the_network_the_error_and_the_band(bell, tmp_path):
    bell.save(tmp_path / "bell.json")
    loaded = ogive.load(tmp_path / "bell.json")
    assert (loaded.network, loaded.score, loaded.warnings) == (bell.network, bell.score, [])
    np.testing.assert_allclose(loaded.band([0, 1]), bell.band([0, 1]), rtol=0, atol=1e-15)


def test_the_plot_shows_the_error(bell):
    axes = Figure().subplots(2)
    bell.plot(axes)
    assert abs(axes[1].lines[0].get_ydata()).max() == bell.max_error
