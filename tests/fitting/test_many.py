import pickle

import numpy as np
import pytest
from scipy.optimize import curve_fit

import ogive
from benchmarks.many import model, workload

X, STEPS, STEP_TRUTH = workload(1, 40, 0.03)
DAYS, SEASONS, SEASON_TRUTH = workload(2, 24, 0.02)
RNG = np.random.default_rng(5)
DATES = np.datetime64("2021-03-01") + (X * 864_000).astype("timedelta64[s]")
ROBUST = {"loss": "robust"}
SPOILT, CLOUDY = STEPS + (np.arange(12) == 10), SEASONS - 0.5 * (np.arange(46) % 11 == 3)
ARRAYS = ("midpoint", "width", "height", "offset", "units", "rmse", "status", "ok")


def assert_identical(whole, part, rows):
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(whole, name)[rows], getattr(part, name))
    for left, right in zip(whole.stderr, part.stderr, strict=True):
        np.testing.assert_array_equal(left[rows], right)
    assert whole.warnings[rows].tolist() == part.warnings.tolist()


@pytest.mark.parametrize(("units", "noise"), [(1, 0.1), (2, 0.06)])
def test_reaches_what_curve_fit_reaches_from_the_truth(units, noise):
    x, y, truth = workload(units, 200, noise, seed=3)
    fits = ogive.fit_many(x, y, units)
    found = [curve_fit(model, x, *each, maxfev=50_000)[0] for each in zip(y, truth, strict=True)]
    best = np.mean((model(x, *np.transpose(found)[..., None]) - y) ** 2, axis=1)
    assert np.mean(fits.rmse**2 <= 1.001 * best) >= 0.99


def test_standard_errors_are_those_of_curve_fit():
    fits = ogive.fit_many(X, STEPS, 1, noise="constant")
    for row in range(5):
        values, covariance = curve_fit(model, X, STEPS[row], STEP_TRUTH[row])
        for source, expected, rtol in (
            (fits, values, 1e-4),
            (fits.stderr, np.diag(covariance) ** 0.5, 1e-3),
        ):
            ours = [
                source.offset[row],
                *(getattr(source, name)[row, 0] for name in ("height", "midpoint", "weight")),
            ]
            np.testing.assert_allclose(ours, expected, rtol=rtol, atol=1e-5)


@pytest.mark.parametrize("units", [1, 2, None])
def test_curves_without_noise_are_recovered(units):
    x, y, truth = workload(units or 2, 30, 0.0)
    fits = ogive.fit_many(x, y, units)
    np.testing.assert_allclose(fits.midpoint, truth[:, 2::3], rtol=1e-10)
    np.testing.assert_allclose(fits.height, truth[:, 1::3], rtol=1e-10)
    assert not any(fits.warnings)


CASES = {
    "plain": (X, STEPS, 1, {}),
    "size chosen": (DAYS, SEASONS[4:], None, {}),
    "no units": (X, STEPS, 0, {"linear": True}),
    "gaps": (DAYS, np.where(RNG.random(SEASONS.shape) < 0.1, np.nan, SEASONS), 2, {}),
    "sigma": (X, STEPS, 1, {"sigma": RNG.uniform(1, 2, STEPS.shape)}),
    "absolute sigma": (X, STEPS, 1, {"sigma": np.linspace(0.02, 0.04, 12), "absolute_sigma": True}),
    "replicates": (np.tile(X, 2), np.tile(STEPS, 2) + RNG.normal(0, 0.03, (40, 24)), 1, {}),
    "own x, falling": (-X + RNG.normal(0, 0.05, STEPS.shape), STEPS, 1, {}),
    "doses with zero": (np.append(0, 1e-9 * np.exp(X[1:])), STEPS, 1, {"xscale": "log"}),
    "far from zero": (1.7e9 + 60 * X, STEPS, 1, {"linear": True}),
    "own x, far from zero": (1.7e9 + 60 * X + np.arange(40)[:, None], STEPS, 1, {"linear": True}),
    "dates": (DATES, STEPS, 1, {"bounds": {"midpoint": (DATES[0], DATES[5])}}),
    "own dates": (DATES + np.arange(40, dtype="m8[D]")[:, None], STEPS, 1, {"linear": True}),
    "tiny y": (X, 1e-30 * STEPS, 1, {}),
    "falling to zero": (X, 1.1 - STEPS, 1, {"offset": False}),
    "fixed": (X, STEPS, 1, {"fixed": {"height": 1, "width": 0.7}}),
    "fixed bias": (X, STEPS, 1, {"fixed": {"bias": -6}}),
    "bounds": (
        X,
        STEPS,
        1,
        {"bounds": {"height": (0, 1), "offset": (0.1, None), "width": (0.7, 1)}},
    ),
    "limits by unit": (DAYS, SEASONS, None, {"bounds": {"height": [(-1, 0), (0, 1)]}}),
    "monotone": (X, STEPS, 1, {"monotone": "increasing", "linear": True}),
    "robust": (X, SPOILT, 1, ROBUST),
    "robust, size chosen": (DAYS, CLOUDY, None, ROBUST),
    "robust, gaps": (DAYS, np.where(np.eye(24, 46, 20), np.nan, CLOUDY), 2, ROBUST),
    "robust, sigma": (DAYS, CLOUDY, 2, ROBUST | {"sigma": np.linspace(1, 2, 46), "linear": True}),
    "robust, replicates": (
        np.tile(X, 2),
        np.hstack([SPOILT, STEPS + 0.02 * np.sin(9 * X)]),
        1,
        ROBUST,
    ),
    "robust, zero dose": (np.append(0, np.exp(X[1:])), SPOILT, 1, ROBUST | {"xscale": "log"}),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_fit(case):
    x, y, units, options = CASES[case]
    fits = ogive.fit_many(x, y, units, **options)
    for row in range(4):
        own = {name: each[row] if np.ndim(each) == 2 else each for name, each in options.items()}
        alone = ogive.fit(x[row] if x.ndim == 2 else x, y[row], units, **own)
        size = alone.network.units
        assert (fits.units[row], fits.points[row]) == (size, alone.points)
        assert fits.warnings[row] == alone.warnings == fits[row].warnings
        assert fits.rmse[row] == pytest.approx(alone.rmse, rel=1e-4)
        np.testing.assert_allclose(fits[row].residuals, alone.residuals, atol=1e-2 * alone.rmse)
        for name, error in alone.stderr._asdict().items():
            at = (row, slice(size)) if np.ndim(error) else row
            difference = getattr(fits, name)[at] - getattr(alone.network, name)
            if difference.dtype.kind == "m":
                difference = difference / np.timedelta64(1, "D")
            assert np.all(abs(difference) <= 1e-2 * error + 1e-12 * (error == 0)), name
            np.testing.assert_allclose(getattr(fits.stderr, name)[at], error, rtol=1e-2)


def test_outliers_leave_no_trace_in_curves_without_noise():
    clean = model(DAYS, *SEASON_TRUTH.T[..., None])
    fits = ogive.fit_many(DAYS, clean + CLOUDY - SEASONS, 2, loss="robust")
    np.testing.assert_allclose(fits.midpoint, SEASON_TRUTH[:, 2::3], rtol=1e-7)


def test_units_overlap_where_a_wrong_midpoint_makes_that_best():
    x, y, _ = workload(2, 60, 0.03, seed=8)
    fixed = {"midpoint": [190, None]}
    alone = np.array([ogive.fit(x, each, 2, fixed=fixed).rmse for each in y])
    assert (ogive.fit_many(x, y, 2, fixed=fixed).rmse < 1.02 * alone).all()


def test_a_slope_does_not_lure_the_step_to_the_wrong_end():
    x, y, _ = workload(1, 300, 0.03)
    sloped = ogive.fit_many(x, y + 0.2 * x, 1, linear=True)
    assert (sloped.rmse <= 1.0001 * ogive.fit_many(x, y, 1).rmse).all()


def test_two_steps_that_go_the_same_way():
    truth = SEASON_TRUTH * [1, 1, 1, 1, -1, 1, 1]
    fits = ogive.fit_many(DAYS, model(DAYS, *truth.T[..., None]), 2)
    np.testing.assert_allclose(fits.midpoint, truth[:, 2::3], rtol=1e-8)


@pytest.mark.parametrize(
    ("units", "options"),
    [
        (1, {}),
        (2, {"bounds": {"height": (-0.6, 0.6)}}),
        (None, {"max_units": 3}),
        (2, ROBUST),
        (None, ROBUST | {"max_units": 2}),
    ],
)
def test_a_result_does_not_depend_on_company_or_threads(units, options):
    x, y, _ = workload(2, 1200, 0.1)
    y[RNG.random(y.shape) < 0.1] = np.nan
    y[::50], y[1::50, 20:], y[2::50] = np.nan, np.nan, RNG.normal(size=46)
    x = x + RNG.normal(0, 3, y.shape) + 1e4 * np.arange(1200)[:, None]
    whole = ogive.fit_many(x, y, units, threads=3, **options)
    for rows in RNG.permutation(1200)[:300], [1], [7]:
        assert_identical(whole, ogive.fit_many(x[rows], y[rows], units, threads=1, **options), rows)


@pytest.mark.parametrize("units", [1, None])
def test_one_bad_curve(units):
    x, good, _ = workload(1, 100, 0.03)
    few, infinite = np.where(x < 1, good[0], np.nan), np.where(x < 1, np.inf, good[0])
    bad = [np.full(12, np.nan), np.full(12, 3.0), np.random.default_rng(1).normal(size=12)]
    fits = ogive.fit_many(x, [*good, *bad, few, infinite], units)
    assert_identical(fits, ogive.fit_many(x, good, units), slice(100))
    noise, short = "converged" if units else "flat", "too few points"
    assert fits.status[100:].tolist() == ["no data", "flat", noise, short, "bad values"]
    assert fits[101](x) == pytest.approx(3.0)
    if units:
        assert np.isinf(fits.stderr.midpoint[101, 0])
        assert fits.warnings[102][0].startswith("Not determined")
    for row in np.flatnonzero(~fits.ok):
        numbers = fits.midpoint, fits.width, fits.height, fits.offset, fits.rmse, *fits.stderr
        assert all(np.isnan(each[row]).all() for each in numbers)
        assert fits.warnings[row][0].lower().startswith(fits.status[row])
        with pytest.raises(ValueError, match="has no fit"):
            fits[row]


def test_a_fault_in_one_curves_x_or_sigma_is_its_own():
    x, sigma = np.tile(np.exp(X), (4, 1)), np.ones((4, 12))
    x[0, 3], x[1], sigma[2, 5] = -1, 2.0, 0
    fits = ogive.fit_many(x, STEPS[:4], 1, sigma=sigma, xscale="log")
    assert fits.status.tolist() == ["bad values", "too few points", "bad values", "converged"]


def test_a_flicker_of_the_last_digit_is_flat_but_a_jump_is_not():
    jump = (X > 5).astype(float)
    flicker = np.array([0, 1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
    y = [0.085 + 0.001 * flicker, 0.001 * flicker, 0.085 + 0.001 * jump, jump, 1e-9 * jump]
    for units in None, 1:
        assert (ogive.fit_many(X, y, units).status == "flat").tolist() == [True] * 2 + [False] * 3
    sizes = [ogive.fit(X, each).network.units for each in y]
    assert ogive.fit_many(X, y).units.tolist() == sizes == [0, 0, 1, 1, 1]
    assert "flat" not in ogive.fit_many(X, y, 1, flat=0).status
    assert (ogive.fit_many(X, y, flat=0.5).status != "flat").nonzero() == ([3],)


def test_sizes_differ_and_large_ones_go_to_the_single_curve_solver():
    x = np.linspace(0, 30, 150)
    y = np.array([np.zeros(150), model(x, 0, 1, 12, 1), np.sin(x)]) + RNG.normal(0, 0.02, (3, 150))
    fits = ogive.fit_many(x, y)
    assert fits.units.tolist() == [0, 1, ogive.fit(x, y[2]).network.units]
    assert (~np.isnan(fits.height)).sum(axis=1).tolist() == fits.units.tolist()
    assert (fits.rmse < 0.025).all()
    capped = ogive.fit_many(x, y, max_units=2)
    assert capped.height.shape == (3, 2)
    assert capped.warnings[2][0].startswith("Too few units")


def test_any_shape_axis_and_type():
    flat = ogive.fit_many(X, STEPS.astype(np.float32).astype(float), 1)
    cube = STEPS.astype(np.float32).reshape(5, 8, 12).transpose(0, 2, 1)
    cube.flags.writeable = False
    fits = ogive.fit_many(X.tolist(), cube, 1, axis=1)
    np.testing.assert_array_equal(fits.midpoint, flat.midpoint.reshape(5, 8, 1))
    assert fits[-1, 2].network == flat[34].network
    assert fits.to_pandas().loc[(4, 2), "midpoint"] == flat.midpoint[34, 0]
    assert ogive.fit_many(X, STEPS[0], 1)[()].points == 12
    assert ogive.fit_many(X, np.empty((0, 12)), 2).stderr.height.shape == (0, 2)
    assert ogive.fit_many(X, np.ma.masked_greater(STEPS, 1.0), 1).points.min() < 12


def test_results_outlive_changes_to_the_input_and_pickling():
    y, counts = STEPS.copy(), []
    fits = ogive.fit_many(X, y, 1, progress=counts.append)
    y[:] = 0
    assert_identical(pickle.loads(pickle.dumps(fits)), ogive.fit_many(X, STEPS, 1), slice(None))
    assert sum(counts) == len(fits) == len(list(fits))


def test_an_interruption_stops_the_work():
    counts = []

    def interrupt(count):
        counts.append(count)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ogive.fit_many(X, np.tile(STEPS, (2500, 1)), 1, threads=2, progress=interrupt)
    assert len(counts) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": X[:5]}, "x must have the shape of y"),
        ({"x": np.full(12, np.nan)}, "every x is missing"),
        ({"y": 3.0}, "array of curves"),
        ({"units": 4}, "13 free parameters, but there are only 12"),
        ({"sigma": 0}, "sigma must be positive"),
        ({"sigma": np.ones(40)}, "sigma must have the shape of y"),
        ({"absolute_sigma": True}, "needs sigma"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"axis": 2}, "axis 2"),
        ({"flat": -1}, "flat must be"),
    ],
)
def test_input_that_is_bad_for_all_curves_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        ogive.fit_many(**{"x": X, "y": STEPS, "units": 1} | change)
