import os
import random

import mpmath
import numpy as np
import pytest

from ogive import Network
from ogive.formulas.expression import parse
from ogive.formulas.formula import formula_text
from ogive.formulas.functions import BINARY, FUNCTIONS
from tests.formulas.test_expression import random_expression
from tests.sample_networks import NETWORKS, ONE_INPUT, as_numbers, exact, on_grid, points

flint = pytest.importorskip("flint")
pytestmark = pytest.mark.filterwarnings("error")

SINE = NETWORKS["cancelling"]
ZERO = Network([], [], [])


def sampled_error(network, text):
    x = points(network, 200_001)
    return abs(network(x) - parse(text)(as_numbers(network, x))).max()


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("sin(2*pi*x)", -1, 1),
        ("1/(1 + 25*x^2)", -1, 1),
        ("exp(-2*(x + 1))*cos(12*x)", -1, 1),
        ("sqrt(x + 1.01)", -1, 1),
        ("abs(x - 0.3)", -1, 1),
        ("sqrt(x - 0.1)", 0.1, 1),
        ("sqrt(1 - x^2) + acos(x)", -1, 1),
        ("x^(1/3)", 0, 1),
        ("floor(x)", 0, 2),
    ],
)
def test_the_bound_is_above_the_error_and_tight(text, low, high):
    network = on_grid(parse(text), 16, low, high)
    assert 1 <= network.certify(text) / sampled_error(network, text) <= 1.0101


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_is_proven_smooth_or_not(name):
    shift = {"acosh": " + 2", "gamma": " - 1", "lgamma": " - 1"}.get(name, "")
    text = f"{name}(x, 0.5)" if name in BINARY else f"{name}(x{shift})"
    for inner in "x", "abs(x - 0.6) + 0.1":
        whole = text.replace("(x", f"({inner}")
        network = on_grid(lambda x, whole=whole: parse(whole)(x) + 1e-6 * x, 8, 0.2, 0.8)
        network = Network.on_axis(network.axis, network.centred._replace(slope=1e-5), (0.2, 0.8))
        assert 1 <= network.certify(whole) / sampled_error(network, whole) <= 1.0101


def test_heights_that_cancel_below_the_rounding_of_floats():
    function = exact(SINE)
    with mpmath.workdps(40):
        x = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 601)).tolist()
        error = max(abs(function(each) - mpmath.sinpi(2 * mpmath.mpf(each))) for each in x)
    assert 1 <= SINE.certify("sin(2*pi*x)") / error <= 1.02


@pytest.mark.parametrize(
    "spike",
    ["exp(-{}^2)", "1/(1 + {}^2)", "1/cosh({})", "max(0, 1 - abs({}))", "4/(2 + 2*cosh({}))"],
)
def test_a_narrow_spike_raises_the_bound_to_its_height(spike):
    text = "sin(2*pi*x) + 0.001*" + spike.format("((x - 0.3137171)/1e-7)")
    assert 0.000999 < SINE.certify(text) < 0.001011


def test_a_narrow_spike_in_the_network_is_found_too():
    spike = Network([1e9, 1e9], [-3e8, -3e8 - 100], [2, -2])
    assert 2 <= spike.certify("0", (-1, 1)) <= 2.02


@pytest.mark.parametrize("name", ONE_INPUT)
def test_every_kind_of_axis(name):
    network = NETWORKS[name]
    assert 1 <= network.certify("0.7") / sampled_error(network, "0.7") <= 1.0101


def test_a_shortened_formula_is_proven_to_keep_its_tolerance():
    for name in "plain", "far", "sloped log", "date":
        assert NETWORKS[name].certify(formula_text(NETWORKS[name], 1e-6)) <= 1.01e-6


def test_an_exact_match_ends_with_a_negligible_bound():
    assert Network(1, 0, 1).certify("1/(1 + exp(-x))", (-5, 5)) < 1e-29
    assert ZERO.certify("0", (0, 1)) < 1e-299


def test_fuzz_no_sample_exceeds_the_bound(monkeypatch):
    monkeypatch.setattr("ogive.analysis.proof.certify._MOST_WORK", 10_000)
    rng, proven = random.Random(3), 0
    for _ in range(int(os.environ.get("OGIVE_FUZZ", 400)) // 5):
        text, low = random_expression(rng, 5), rng.choice([-2, -0.3, 0, 0.1, 1])
        x = np.linspace(low, low + rng.choice([0.01, 0.8, 3]), 2001)
        try:
            bound = NETWORKS["plain"].certify(text, (x[0], x[-1]))
        except (ValueError, UserWarning) as refusal:
            assert "cannot prove" in str(refusal) or "is proven" in str(refusal)
        else:
            errors = abs(NETWORKS["plain"](x) - parse(text)(x))
            assert errors[np.isfinite(errors)].max(initial=0) <= bound, (text, x[0], x[-1])
            proven += 1
    assert proven > 30


@pytest.mark.parametrize(
    ("text", "place"),
    [("1/(x - 0.3)", "0.3"), ("tan(2*x)", "0.785398"), ("sqrt(x - 2)", "1"), ("exp(1000*x)", "1")],
)
def test_what_cannot_be_proven_is_refused(text, place):
    with pytest.raises(ValueError, match=f"cannot prove a bound near x = {place}"):
        SINE.certify(text)


def test_a_loose_bound_comes_with_a_warning(monkeypatch):
    monkeypatch.setattr("ogive.analysis.proof.certify._MOST_WORK", 2000)
    with pytest.warns(UserWarning, match="proven, but could not be tightened") as caught:
        assert ZERO.certify("sin(1e5*x)^2 + cos(1e5*x)^2", (0, 1)) >= 1
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("network", "domain", "message"),
    [
        (ZERO, None, "no fitted domain"),
        (ZERO, (0, np.inf), "finite"),
        (NETWORKS["log"], (-1, 1), "below 0"),
        (NETWORKS["inputs"], None, "one input"),
    ],
)
def test_bad_questions_are_refused(network, domain, message):
    with pytest.raises(ValueError, match=message):
        network.certify("x", domain)


def test_flints_settings_are_restored():
    before = flint.ctx.prec, flint.ctx.cap
    ZERO.certify("x", (0, 1))
    assert (flint.ctx.prec, flint.ctx.cap) == before
