"""`approximate` over a box."""

import numpy as np
import pytest
from matplotlib import pyplot

import ogive

BOX = [(0, 2), (300, 301), (-1, 1)]
NEW = np.clip(np.random.default_rng(0).uniform(-0.1, 1.1, (100_000, 3)), 0, 1) * [2, 1, 2] + [
    0,
    300,
    -1,
]


def smooth(x):
    assert (np.transpose(BOX)[0] <= x).all() and (x <= np.transpose(BOX)[1]).all()
    return np.sin(x[:, 0] * (x[:, 1] - 300)) + 1 / (2 + x[:, 2])


def test_the_tolerance_holds_on_fresh_points_and_faces(tmp_path):
    asked = []
    found = ogive.approximate(lambda x: asked.extend(map(tuple, x)) or smooth(x), BOX, tol=1e-4)
    assert abs(found(NEW) - smooth(NEW)).max() <= 1e-4
    assert found.network.units < 25
    assert found.calls == len(asked) == len(set(asked)) < 1000
    found.save(tmp_path / "fit.json")
    loaded = ogive.load(tmp_path / "fit.json")
    lower, upper = loaded.band(NEW)
    assert ((lower < smooth(NEW)) & (smooth(NEW) < upper)).all()
    assert loaded.band([3, 300, 0]) == (-np.inf, np.inf)
    assert loaded.summary() == found.summary()
    pyplot.close(loaded.plot())


def test_a_size_and_an_expression_may_be_given():
    found = ogive.approximate("sin(x1*(x2 - 300)) + 1/(2 + x3)", BOX, units=6)
    assert found.network.units == 6
    assert abs(found(NEW) - smooth(NEW)).max() == pytest.approx(found.max_error, rel=0.4)
    with pytest.raises(ogive.ApproximationError, match="out of reach"):
        ogive.approximate(smooth, BOX, units=2, tol=1e-6)


def test_a_constant_needs_no_units():
    found = ogive.approximate(lambda x: np.full(len(x), 3.0), BOX)
    assert (found.network.units, found.max_error) == (0, 0)


def test_a_tolerance_below_rounding_ends_the_search():
    with pytest.raises(ogive.ApproximationError, match="out of reach"):
        ogive.approximate("sigmoid(x1 + x2)", [(0, 1), (0, 1)], tol=1e-30)


def test_a_jump_is_out_of_reach():
    with pytest.raises(ogive.ApproximationError, match="out of reach") as caught:
        ogive.approximate(lambda x: np.hypot(*x.T) > 0.7, [(0, 1), (0, 1)], tol=1e-3)
    assert caught.value.fit.max_error > 0.1


def test_an_undefined_corner_is_named():
    with pytest.raises(ogive.ApproximationError, match=r"undefined at x = \(0, 0\)"):
        ogive.approximate("x1/(x1 + x2)", [(0, 1), (0, 1)])


@pytest.mark.parametrize(
    ("function", "box", "error", "message"),
    [
        (np.sin, BOX, TypeError, "one number for each row"),
        (smooth, [(0, 1), (2, 1)], ValueError, "low < high for each input"),
        (smooth, [(0, 1)] * 9, ValueError, "2 to 8 inputs, not 9"),
    ],
)
def test_bad_arguments_are_refused(function, box, error, message):
    with pytest.raises(error, match=message):
        ogive.approximate(function, box)
