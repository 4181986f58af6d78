"""With the size chosen, the curve invents nothing between the samples."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.special import expit

import ogive
from benchmarks.between import design, measure
from ogive.solvers.guide import Guide
from ogive.solvers.rounds import ONE_CURVE

HOLED = np.append(np.linspace(0, 0.35, 12), np.linspace(0.65, 1, 12))


def read(shared_data, name):
    return ogive.read_table(shared_data / name).curve().columns


def inside(x, count=200):
    return np.append(np.linspace(x[:-1], x[1:], count, endpoint=False).T, x[-1])


def steepness(fit, x, y):
    """The steepest slope, over that of the steepest line between neighbouring samples."""
    x, y = np.array(sorted(zip(x, y, strict=True))).T
    fine = inside(x, 1000)
    return abs(np.diff(fit(fine)) / np.diff(fine)).max() / abs(np.diff(y) / np.diff(x)).max()


def guide_of(x, y):
    guide = Guide.of(ogive.fit(x, y, 1).samples.curves(None, None), ONE_CURVE, np.ones(1))
    u, values = guide.inside(np.linspace(0, 1, 5))
    return u.ravel(), y.min() + np.ptp(y) * values.ravel(), guide


def test_the_guide_of_smooth_exact_samples_is_their_spline():
    u, values, _ = guide_of(HOLED, np.sin(5 * HOLED))
    np.testing.assert_allclose(values, CubicSpline(HOLED, np.sin(5 * HOLED))(u), atol=2e-3)


def test_the_guide_of_noisy_samples_is_a_smoothing_spline():
    x = np.linspace(0, 1, 60)
    y = np.sin(5 * x) + 0.05 * np.random.default_rng(0).normal(size=60)
    _, values, guide = guide_of(x, y)
    at_samples = np.append(values[::5], values[-1])
    splines = (make_smoothing_spline(x, y, lam=4.0**power)(x) for power in range(-12, 0))
    assert min(abs(spline - at_samples).max() for spline in splines) < 1e-4
    assert 0.04 < guide.most_noise[0] * np.ptp(y) < 0.07


def test_the_guide_does_not_ring_at_a_jump():
    x = np.arange(20.0)
    assert np.diff(guide_of(x, 0.01 * x + (x > 9))[1]).min() > -1e-3


def test_random_designs():
    holds, widest, error, spline = np.transpose([measure(design(seed)) for seed in range(150)])
    assert min(holds.mean(), widest.mean()) > 0.9
    assert np.mean(error <= 2 * spline) > 0.97


def test_a_sparse_end():
    x, fine = np.geomspace(1e-4, 1, 30), np.linspace(1e-4, 1, 2000)
    fit, truth = ogive.fit(x, np.round(abs(x - 0.4), 3)), abs(fine - 0.4)
    lower, upper = fit.band(fine)
    assert abs(fit(fine) - truth).max() < 0.06
    assert np.mean((lower <= truth) & (truth <= upper)) > 0.99


@pytest.mark.parametrize("digits", [3, 16])
def test_the_band_widens_in_a_hole(digits):
    lower, upper = ogive.fit(HOLED, np.round(abs(HOLED - 0.55), digits)).band([0.2, 0.5, 0.55])
    assert upper[1] - lower[1] > 5 * (upper[0] - lower[0])
    assert lower[2] < 0 < upper[2]


def test_true_steps_are_recovered_across_a_hole():
    truth = ogive.Network.from_steps([0.2, 0.52], [0.04, 0.03], [1.0, -2.0])
    fit, fine = ogive.fit(HOLED, truth(HOLED)), inside(HOLED)
    assert fit.network.units == 2
    assert abs(fit(fine) - truth(fine)).max() < 1e-11


def test_jumps_that_the_samples_show_stay_jumps():
    x = np.arange(30.0)
    y, noise = 1.0 * (x > 9) * (x < 20), 0.01 * np.random.default_rng(0).normal(size=30)
    assert ogive.fit(x, y).max_error < 1e-12
    assert ogive.fit(x, y + noise).network.units == 2
    assert ogive.fit(x, np.where(abs(x - 11) < 2, np.nan, y + noise)).network.units == 2


def test_a_noisy_step_in_a_hole_is_no_cliff():
    for noise in np.random.default_rng(0).normal(size=(10, len(HOLED))):
        network = ogive.fit(HOLED, expit((HOLED - 0.5) / 0.01) + 0.05 * noise).network
        assert abs(np.diff(network(np.linspace(0.35, 0.65, 301)))).max() < 2.2 / 300


def test_a_batch_keeps_near_the_guide_as_one_fit_does():
    y = abs(HOLED - 0.5) + 0.003 * np.random.default_rng(0).normal(size=(12, len(HOLED)))
    fits = ogive.fit_many(HOLED, y)
    for row, each in enumerate(y):
        np.testing.assert_allclose(fits[row](0.5), ogive.fit(HOLED, each)(0.5), atol=1e-6)


def test_limits_hold_near_the_guide():
    x = np.geomspace(1e-3, 1, 20)
    fit = ogive.fit(x, np.maximum(x - 0.4, 0), monotone="increasing", fixed={"offset": 0.0})
    assert fit.network.offset == 0
    assert np.diff(fit(inside(x))).min() >= 0
    assert ogive.fit_many(x, [abs(x - 0.4)], max_units=2).units[0] <= 2


def test_no_cliff_in_an_electrode_curve(shared_data):
    x, y = read(shared_data, "battery/graphite_ocp_Ecker2015.csv")
    assert steepness(ogive.fit(x, y, monotone="decreasing"), x, y) < 2


def test_no_cliff_in_a_heart_rate(shared_data):
    x, y = read(shared_data, "assays/heartrate.csv")
    fit = ogive.fit(x, y, xscale="log")
    (half,) = fit.crossings(fraction=0.5)
    assert steepness(fit, x, y) < 2
    assert half.x == pytest.approx(75.3, abs=0.5)
    assert half.lower < 75.3 < half.upper


def test_no_bump_in_a_curve_that_only_falls(shared_data):
    x, y = read(shared_data, "battery/graphite_ocp_Enertech_Ai2020.csv")
    fit = ogive.fit(x, y)
    values = fit(inside(x))
    assert (values - np.minimum.accumulate(values)).max() <= fit.max_error < 1e-3


@pytest.mark.parametrize(("points", "steps"), [(50, 2), (200, 3), (200, 9), (1000, 2), (1000, 5)])
def test_an_exact_staircase_gets_a_unit_for_each_step(points, steps):
    x = np.linspace(0, 1, points)
    fit = ogive.fit(x, np.floor((steps + 0.5) * x))
    assert (fit.network.units, fit.noise) == (steps, "none")
    assert fit.max_error < 1e-9


@pytest.mark.parametrize("points", [2000, 20_000])
def test_a_jump_in_a_long_curve_is_not_blurred_and_called_noise(points):
    x = np.linspace(0, 1, points)
    fit = ogive.fit(x, (x > 0.43) + np.random.default_rng(0).normal(0, 0.003, points))
    assert (fit.network.units, fit.noise) == (1, "constant")
    assert fit.max_error < 0.02


def test_a_chosen_size_is_as_close_as_that_size_given(shared_data):
    temperature, emf = read(shared_data, "curves/thermocouple_type_k.csv")
    fit = ogive.fit(emf, temperature)
    assert fit.max_error < 1.1 * ogive.fit(emf, temperature, fit.network.units).max_error


@pytest.mark.parametrize("points", [1000, 10_000])
@pytest.mark.parametrize(
    "shape",
    [
        lambda x: np.clip(2.5 * x - 0.75, 0, 1),
        lambda x: np.maximum(x - 0.4, 0),
        lambda x: abs(6 * x % 2 - 1),
    ],
    ids=["ramp", "hinge", "triangle wave"],
)
def test_kinks_take_few_units(shape, points):
    x = np.linspace(0, 1, points)
    fit = ogive.fit(x, shape(x))
    assert fit.network.units <= 45
    assert fit.rmse < 1e-3


@pytest.mark.parametrize("name", ["graphite_ocp_Ecker2015", "graphite_ocp_Enertech_Ai2020"])
def test_a_steep_start_does_not_widen_the_band_on_the_plateau(name, shared_data):
    x, y = ogive.read_table(shared_data / "battery" / f"{name}.csv").curve().columns
    lower, upper = ogive.fit(x, y).band(np.linspace(0.3, 0.9, 500))
    assert (upper - lower).max() < 0.2 * np.ptp(y)
