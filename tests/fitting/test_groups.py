"""Related curves, against one dense least-squares problem and against certified values."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import least_squares, minimize
from scipy.special import expit

import ogive

NAMES = "offset", "height", "width", "midpoint"
X, GROUP = np.tile(np.linspace(0, 10, 12), 3), np.arange(3).repeat(12)
TRUTH = np.array([[1.0] * 3, [2.0] * 3, [0.8] * 3, [4.0, 5.0, 6.0]])


def curve(table, x=X, group=GROUP):
    offset, height, width, midpoint = table[:, group]
    return offset + height * expit((x - midpoint) / width)


def noisy(seed=0, size=0.05):
    return curve(TRUTH) + np.random.default_rng(seed).normal(0, size, len(X))


def dense(y, shared, sigma=1.0):
    """The table of parameters, their covariance and the squares, by SciPy."""
    spread = np.zeros((12, 0))
    for row, name in enumerate(NAMES):
        own = np.eye(12)[:, 3 * row : 3 * row + 3]
        spread = np.hstack([spread, own.sum(1, keepdims=True) if name in shared else own])
    start = np.linalg.lstsq(spread, TRUTH.ravel())[0]
    tight = dict.fromkeys(["xtol", "ftol", "gtol"], 1e-14)
    found = least_squares(
        lambda p: (curve((spread @ p).reshape(4, 3)) - y) / sigma, start, "3-point", **tight
    )
    covariance = np.linalg.inv(found.jac.T @ found.jac) * 2 * found.cost / (len(y) - len(start))
    return (
        (spread @ found.x).reshape(4, 3),
        spread @ covariance @ spread.T,
        2 * found.cost,
        len(y) - len(start),
    )


@pytest.mark.parametrize("sigma", [None, 1 + X])
@pytest.mark.parametrize(
    "shared", [(), ("width",), ("offset", "height"), NAMES[:3], ("midpoint",), NAMES]
)
def test_the_fit_and_its_errors_are_those_of_least_squares(shared, sigma):
    y = noisy()
    table, covariance, squares, freedom = dense(y, shared, 1.0 if sigma is None else sigma)
    order = np.random.default_rng(0).permutation(len(y))
    joint = ogive.fit_groups(
        X[order],
        y[order],
        GROUP[order],
        shared=shared,
        noise="constant",
        sigma=None if sigma is None else sigma[order],
    )
    assert joint.freedom == freedom
    assert sigma is not None or joint.sum_of_squares == pytest.approx(squares, rel=1e-9)
    errors = np.sqrt(covariance.diagonal()).reshape(4, 3)
    for group, fit in joint.items():
        for row, name in enumerate(NAMES):
            assert getattr(fit.network, name) == pytest.approx(table[row, group], rel=1e-5)
            assert getattr(fit.stderr, name) == pytest.approx(errors[row, group], rel=1e-4)
        np.testing.assert_allclose(
            fit.residuals, (y - curve(table))[order][GROUP[order] == group], atol=1e-5
        )
    contrast = np.eye(12)[11] - np.eye(12)[9]
    reach = stats.t.ppf(0.95, freedom) * np.sqrt(abs(contrast @ covariance @ contrast))
    expected = contrast @ table.ravel() + np.array([0, -reach, reach])
    np.testing.assert_allclose(joint.compare(2, 0, level=0.9), expected, atol=1e-4)


def test_two_herbicides(shared_data):
    data = pd.read_csv(shared_data / "assays/s_alba.csv")
    free, parallel = (
        ogive.fit_groups(
            data.Dose,
            data.DryMatter,
            data.Herbicide,
            1,
            shared=shared,
            xscale="log",
            noise="constant",
        )
        for shared in (NAMES[:2], NAMES[:3])
    )
    assert (free.sum_of_squares, free.freedom) == (pytest.approx(8.511399, rel=1e-6), 62)
    assert parallel.sum_of_squares == pytest.approx(9.49458, rel=1e-6)
    assert free["Bentazone"].network.midpoint == pytest.approx(28.6384, rel=1e-5)
    assert free.compare("Bentazone", "Glyphosate").value == pytest.approx(0.427866, rel=1e-5)
    assert free.test(parallel) == pytest.approx((7.1618, 0.009515), rel=1e-4)


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (lambda rng: curve(TRUTH) + rng.normal(0, 0.05, 36), {}),
        (lambda rng: curve(TRUTH) * rng.normal(1, 0.04, 36), {}),
        (lambda rng: curve(TRUTH) * rng.normal(1, 0.04, 36), {"noise": "proportional"}),
        (lambda rng: rng.poisson(50 * curve(TRUTH)), {"noise": "counts"}),
        (
            lambda rng: curve(TRUTH) + rng.normal(0, 0.05, 36) + (np.arange(36) == 14),
            {"loss": "robust"},
        ),
    ],
)
def test_comparisons_hold_and_parallel_curves_pass(draw, options):
    rng, held, rejected = np.random.default_rng(0), 0, 0
    for _ in range(50):
        y = draw(rng)
        free, parallel = (
            ogive.fit_groups(X, y, GROUP, shared=NAMES[:k], **options) for k in (2, 3)
        )
        _, lower, upper = parallel.compare(1, 0)
        held, rejected = held + (lower < 1 < upper), rejected + (free.test(parallel).p < 0.05)
    assert held >= 43 and rejected <= 8


def test_trials_give_logistic_regression_with_one_slope():
    table = np.array([[0.0] * 3, [1.0] * 3, *TRUTH[2:]])
    dead = np.random.default_rng(0).binomial(30, curve(table))

    def deviance(p):
        z = (X - p[1:][GROUP]) / p[0]
        return np.sum(30 * np.logaddexp(0, z) - dead * z)

    best = minimize(
        deviance, [1, 4, 5, 6], method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-12}
    ).x
    for sign, successes in (1, dead), (-1, 30 - dead):
        joint = ogive.fit_groups(X, successes, GROUP, trials=30, shared="width")
        assert joint[0].network.width == pytest.approx(best[0], rel=1e-4)
        assert [fit.network.midpoint[0] for fit in joint.values()] == pytest.approx(
            best[1:], rel=1e-4
        )
        assert joint[1].network.height == sign


def test_shared_levels_carry_groups_that_cannot_stand_alone():
    x = np.append(np.geomspace(0.01, 100, 9), [1, 3, 0, 0, 0, np.nan])
    group = ["full"] * 9 + ["short"] * 2 + ["control"] * 3 + ["short"]
    y = 10 - 8 * x / (x + np.where(np.equal(group, "full"), 1, 20))
    joint = ogive.fit_groups(x, y, group, shared=NAMES[:3], xscale="log")
    assert joint.groups == ("full", "short", "control")
    assert joint.compare("short", "full").value == pytest.approx(20)
    assert (joint["short"].points, joint["short"].gaps) == (2, 1)
    assert "control" in joint.summary()


def test_two_units_dates_and_bounds():
    days = np.tile(np.arange(0, 360, 8), 2)
    spring = np.repeat([100, 121], 45)
    y = expit((days - spring) / 10) - expit((days - 280) / 14)
    dates = np.datetime64("2024-01-01") + days
    joint = ogive.fit_groups(dates, y, spring, 2, shared=("width", "height"))
    assert joint.compare(121, 100).value == pytest.approx(21)
    assert joint.compare(121, 100, unit=1).value == pytest.approx(0, abs=1e-6)
    bounded = ogive.fit_groups(dates, y, spring, 2, shared=("width",), bounds={"width": (11, None)})
    assert bounded[100].network.width[0] == pytest.approx(11)
    assert [each.code for each in bounded[100].warnings if each.code == "bound reached"]


def test_a_group_is_saved_like_any_fit(tmp_path):
    fit = ogive.fit_groups(X, noisy(), GROUP, shared=NAMES[:2])[1]
    fit.save(tmp_path / "fit.json")
    assert ogive.load(tmp_path / "fit.json").summary() == fit.summary()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"groups": GROUP[1:]}, "a label for each of the 36"),
        ({"groups": np.where(GROUP == 1, np.nan, GROUP)}, r"groups\[12\] is missing"),
        ({"groups": "abc"}, "a label for each y"),
        ({"shared": ["top"]}, "shared takes offset"),
        ({"shared": ["slope"]}, "share the width"),
        ({"units": 4}, "39 free parameters"),
        ({"units": 0}, "from 1 to 6"),
        ({"y": np.where(GROUP == 2, np.nan, X)}, "every row of group 2"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ogive.fit_groups(**{"x": X, "y": noisy(), "groups": GROUP} | change)


def test_only_a_simpler_fit_of_the_same_samples_is_tested():
    free, parallel = (ogive.fit_groups(X, noisy(), GROUP, shared=each) for each in ((), "width"))
    with pytest.raises(ValueError, match="must be the simpler"):
        parallel.test(free)
    with pytest.raises(ValueError, match="same samples"):
        free.test(ogive.fit_groups(X, noisy(1), GROUP, shared="width"))
    with pytest.raises(KeyError, match="there are 0, 1, 2"):
        free[3]
