import math
import os
import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ogive.formulas.expression import MOST_CHARACTERS, MOST_NESTING, parse
from ogive.formulas.functions import BINARY, FUNCTIONS

FUZZ = int(os.environ.get("OGIVE_FUZZ", 400))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-x^2", -9),
        ("2^3^2", 512),
        ("2**-x*4", 0.5),
        ("12/x/2 - 1 - -1", 2),
        ("1e-1 + .5 + 2. + 1E+1 + 007", 19.6),
        ("x² − 2×x³·π÷pi", -45),
        ("ln(e) + np.sqrt(x + 1) + math.pow(x, 2) + arctan(0)", 12),
        ("max(x, 5) - min(x, 5)  # a note", 2),
        ("x +\n\t1\u00a0", 4),
    ],
)
def test_values(text, value):
    assert parse(text)(3) == pytest.approx(value, rel=1e-15)


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) & set(dir(math))))
def test_functions_mean_what_the_standard_library_means(name):
    x = 1.3 if name == "acosh" else 0.3
    assert parse(f"{name}(x)")(x) == pytest.approx(getattr(math, name)(x), rel=1e-14)


def test_arrays_keep_their_shape_and_are_never_shared():
    x = np.arange(6.0).reshape(2, 3)
    assert_array_equal(parse("2")(x), np.full((2, 3), 2.0), strict=True)
    assert not np.shares_memory(parse("x")(x), x)
    assert_array_equal(pickle.loads(pickle.dumps(parse("a - b", "ab")))(x, 1), x - 1)


def test_undefined_values_give_no_warning():
    assert_array_equal(parse("log(x) + 0/1")([-1, 0]), [np.nan, -np.inf])
    assert parse("9^9^9^9 + 1/0")(0) == np.inf


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2x", r"character 2 .*write products with \*"),
        ("x(x + 1)", "operator is missing"),
        ("sin x", r"write sin\(x\)"),
        ("sin^2(x)", "needs brackets"),
        ("Sin(x)", r"did you mean sin\?"),
        ("besselj(x)", "the functions are abs"),
        ("t + 1", "the variable x"),
        ("exp(-x", "character 1 .*never closed"),
        ("x)", "closes nothing"),
        ("x +", "its end.*missing"),
        ("0,5*x", "decimals with a point"),
        ("x = 2", "right-hand side"),
        ("y = 2*x", "right-hand side"),
        ("f(x) = 2*x", "right-hand side"),
        ("|x|", "abs"),
        ("max(x)", "two arguments"),
        ("log(x, 2)", "too many arguments"),
        ("1e999", "too large"),
        (" # only a note", "empty"),
        ("__import__('os')", "unknown name"),
        ("x.real", "no meaning"),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


@pytest.mark.parametrize(("opening", "closing"), [("(", ")"), ("abs(", ")"), ("-", ""), ("1^", "")])
def test_nesting_is_limited(opening, closing):
    assert parse(opening * MOST_NESTING + "x" + closing * MOST_NESTING)(1) == 1
    with pytest.raises(ValueError, match="nested more than"):
        parse(opening * 5000 + "x" + closing * 5000)


def test_length_is_limited_but_long_sums_work():
    assert parse("+x" * (MOST_CHARACTERS // 2))(1) == MOST_CHARACTERS // 2
    with pytest.raises(ValueError, match="too long"):
        parse("x" * (MOST_CHARACTERS + 1))


def random_expression(rng, depth):
    """Text with only a few brackets, so that precedence decides its meaning."""
    if depth == 0:
        return rng.choice(["x", "x", "pi", "2.0", "0.37", "1.5e-1"])
    a, b = (random_expression(rng, rng.randrange(depth)) for _ in range(2))
    name = rng.choice(list(FUNCTIONS))
    call = f"{name}({a}, {b})" if name in BINARY else f"{name}({a})"
    return rng.choice([call, f"({a})", f"-{a}", *(f"{a}{sign}{b}" for sign in "+-*/^")])


def test_fuzz_agrees_with_pythons_grammar():
    rng, x = random.Random(1), np.linspace(-2, 2, 9)
    names = {"x": x, "pi": np.full(9, np.pi), "n": lambda value: np.full(9, value), **FUNCTIONS}
    for _ in range(FUZZ):
        text = python = random_expression(rng, 6)
        for number in "2.0", "0.37", "1.5e-1":
            python = python.replace(number, f"n({number})")
        with np.errstate(all="ignore"):
            wanted = eval(python.replace("^", "**"), names)
        assert_allclose(parse(text)(x), wanted, rtol=1e-6, atol=1e-9, err_msg=text)


def test_fuzz_of_damaged_text_gives_values_or_a_value_error():
    rng, refused = random.Random(2), 0
    for _ in range(FUZZ):
        characters = list(random_expression(rng, 4))
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(characters) + 1)
            stray = rng.choice([*"()^*,.e-x1 #²π'[\\\n\0", chr(rng.randrange(0x3000)), ""])
            characters[start : start + rng.randrange(3)] = stray
        try:
            expression = parse("".join(characters))
        except ValueError as error:
            assert "expression" in str(error) and "\n" not in str(error)
            refused += 1
        else:
            assert expression([0.5, 2.0]).shape == (2,)
    assert 0 < refused < FUZZ
