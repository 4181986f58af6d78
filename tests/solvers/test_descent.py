import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import ogive
from benchmarks.studies import numpy_descent, random_network
from ogive import Adam, GradientDescent, Network

X = np.linspace(-1, 1, 200)
Y = np.sin(3 * X) + 0.5
SOLVERS = [GradientDescent(0.05, 200), Adam(0.01, 200)]


def flat(network):
    return np.concatenate([network.weight, network.bias, network.height, [network.offset]])


@pytest.mark.parametrize(
    ("solver", "offset"),
    [
        (GradientDescent(0.05, 3000), False),
        (GradientDescent(0.05, 300), True),
        (Adam(0.01, 300), False),
        (Adam(0.01, 300), True),
    ],
)
def test_matches_a_plain_numpy_loop(solver, offset):
    start = random_network(30)
    fit = ogive.fit(X, Y, offset=offset, solver=solver, start=start)
    plain = numpy_descent(X, Y, start, solver.rate, solver.steps, type(solver) is Adam, offset)
    assert_allclose(flat(fit.network), plain, rtol=0, atol=1e-9)
    assert fit.status == "step limit"


def test_nothing_is_centred_or_scaled_far_from_zero():
    x = np.random.default_rng(0).uniform(100, 101, 777)
    y, start = 50 * np.sin(x), Network([-0.02, 0.01], [1.5, -1], [3, -2], 0.5)
    fit = ogive.fit(x, y, solver=GradientDescent(1e-6, 100), start=start)
    assert fit.network.axis.origin != 0
    assert_allclose(flat(fit.network), numpy_descent(x, y, start, 1e-6, 100, offset=True), 1e-11)


@pytest.mark.parametrize("points", [3, 200, 601])
def test_gradients_match_finite_differences(points):
    rng = np.random.default_rng(points)
    x, y, sigma = rng.normal(size=points), rng.normal(size=points), rng.uniform(1, 3, points)
    p = rng.normal(size=14)

    def network(p):
        return Network(*p[:12].reshape(3, 4), p[12], slope=p[13])

    def loss(p):
        f = expit(np.outer(x, p[:4]) + p[4:8]) @ p[8:12] + p[12] + p[13] * x
        return np.average((f - y) ** 2, weights=sigma**-2) / 2

    solver = GradientDescent(0.01, 1)
    fit = ogive.fit(x, y, sigma=sigma, linear=True, solver=solver, start=network(p))
    gradient = (p - np.append(flat(fit.network), fit.network.slope)) / 0.01
    differences = [(loss(p + h) - loss(p - h)) / 2e-6 for h in 1e-6 * np.eye(14)]
    assert_allclose(gradient, differences, atol=1e-8)
    assert fit.history.loss[0] == pytest.approx(loss(p))


def test_a_unit_with_a_fixed_midpoint_turns_about_it():
    x = X + 40

    def loss(weight):
        return np.mean((2 * expit(weight * (x - 40.3)) - Y) ** 2) / 2

    options = {"offset": False, "fixed": {"midpoint": 40.3}, "start": Network(1.5, 7, 2)}
    network = ogive.fit(x, Y, solver=GradientDescent(1.0, 1), **options).network
    assert 1.5 - network.weight[0] == pytest.approx((loss(1.5001) - loss(1.4999)) / 2e-4)
    assert network.midpoint == pytest.approx([40.3], abs=1e-13)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", ["weight", "bias", "height", "midpoint", "width"])
def test_fixed_entries_stay_and_the_others_move(solver, name):
    fit = ogive.fit(X, Y, fixed={name: [0.3, None, 0.7], "offset": 0.1}, solver=solver)
    values = np.array([getattr(network, name) for network in fit.history.networks])
    assert_allclose(values[:, [0, 2]] - [0.3, 0.7], 0, atol=2e-16 * (name in ("midpoint", "width")))
    assert values[0, 1] != values[-1, 1] and fit.network.offset == 0.1


def test_the_random_start_is_seeded():
    def start(rng):
        return ogive.fit(X, Y, 4, solver=Adam(0.1, 0), rng=rng).network

    assert start(None) == start(None) == start(0) != start(1) == start(np.random.default_rng(1))
    assert_array_equal(flat(start(7)), [*np.random.default_rng(7).standard_normal(12), 0])


@pytest.mark.parametrize("x", [X + 500, np.datetime64("2024-03-01") + np.arange(200)])
def test_a_run_can_be_continued(x):
    first = ogive.fit(x, Y, 3, solver=GradientDescent(1e-5, 20))
    both = ogive.fit(x, Y, 3, solver=GradientDescent(1e-5, 40))
    assert_allclose(ogive.fit(x, Y, solver=GradientDescent(1e-5, 20), start=first)(x), both(x))


def test_learns_a_dose_response_with_a_control():
    dose = np.append(0, np.geomspace(0.01, 100, 30))
    start = Network.on_axis(ogive.fit(dose, dose, 0, xscale="log").network.axis, (1, 0, 1, 0, 0))
    y = 2 * dose**1.5 / (1 + dose**1.5)
    fit = ogive.fit(dose, y, xscale="log", solver=GradientDescent(1.0, 5000), start=start)
    assert_allclose(flat(fit.network), [1.5, 0, 2, 0], atol=1e-6)


@pytest.mark.parametrize("solver", [GradientDescent(0.05, 50_000), Adam(0.01, 300), None])
def test_history_holds_every_loss_and_few_snapshots(solver):
    fit = ogive.fit(X, Y, 3, solver=solver)
    history = pickle.loads(pickle.dumps(fit.history)) if solver else fit.history
    assert solver is None or len(history.loss) == solver.steps + 1
    assert 2 <= len(history.networks) <= 100 and history.networks[-1] == fit.network
    losses = [np.mean((network(X) - Y) ** 2) / 2 for network in history.networks]
    assert_allclose(history.loss[history.steps], losses, rtol=1e-6, atol=1e-20)


def test_status_tells_convergence_from_a_tiny_rate():
    assert ogive.fit(X, Y, 0, solver=GradientDescent(0.5, 100)).status == "converged"
    assert ogive.fit(X, 0 * X + 3, 0, solver=GradientDescent(0.5, 100)).status == "exact"
    assert ogive.fit(X, Y, 0, solver=GradientDescent(1e-20, 100)).status == "rate too low"
    assert ogive.fit(X, Y, 0, solver=GradientDescent(2.05, 40)).status == "diverged"


@pytest.mark.parametrize("kind", [GradientDescent, Adam])
@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("units", [3, 20])
def test_a_rate_far_too_high_is_named(kind, rate, units):
    for seed in range(20):
        fit = ogive.fit(X, Y, units, offset=seed % 2 == 0, solver=kind(rate, 1000), rng=seed)
        (warning,) = fit.warnings
        assert fit.status in ("rate too high", "diverged")
        assert "rate" in fit.status.reason and f"at rate {rate} " in warning


@pytest.mark.parametrize("solver", [GradientDescent(0.1, 5000), Adam(0.01, 2000)])
@pytest.mark.parametrize("y", [Y, np.tanh(4 * X), Y + np.random.default_rng(0).normal(0, 0.2, 200)])
def test_a_healthy_run_does_not_blame_the_rate(solver, y):
    for seed in range(20):
        fit = ogive.fit(X, y, 5, solver=solver, rng=seed)
        assert fit.rmse < 0.8 * y.std()
        assert "rate" not in " ".join([fit.status, fit.status.reason, *fit.warnings])


def test_a_healthy_run_may_stop_in_a_slight_burst():
    def run(steps):
        return ogive.fit(X, X**2, 5, solver=Adam(0.05, steps), rng=5)

    losses = run(10_000).history.loss
    rise = (losses - np.minimum.accumulate(losses))[1000:] / (np.var(X**2) / 2)
    assert run(1000 + np.flatnonzero(rise > 0.01)[0]).status == "step limit"


def test_a_swing_that_the_loss_does_not_show_is_named():
    fit = ogive.fit(X, Y, 0, solver=GradientDescent(2.0, 100))
    assert np.ptp(fit.history.loss) < 1e-12 and fit.status == "rate too high"


def test_a_run_that_stalls_says_so(tmp_path):
    fit = ogive.fit(X, np.sin(6 * X), 2, solver=GradientDescent(0.05, 3000))
    assert fit.status == "stalled" == fit.warnings[0].code
    fit.save(tmp_path / "fit.json")
    loaded = ogive.load(tmp_path / "fit.json")
    assert (loaded.status, loaded.warnings) == (fit.status, fit.warnings)
    flat_units = Network([50, 60], [200, -300], [1, 1])
    assert ogive.fit(X, Y, solver=GradientDescent(0.1, 999), start=flat_units).status == "stalled"


def test_noise_alone_is_no_fault_of_the_rate():
    noise = np.random.default_rng(0).normal(size=200)
    assert ogive.fit(X, noise, 2, solver=GradientDescent(0.05, 3000)).status == "step limit"


@pytest.mark.parametrize(
    "solver", [GradientDescent(20, 999), GradientDescent(1e130, 9), Adam(1e5, 9), Adam(1e308, 9)]
)
def test_a_diverged_run_is_finite_and_usable(solver, tmp_path):
    fit = ogive.fit(X, Y, 10, solver=solver)
    assert fit.status == "diverged" and len(fit.history) < 9
    assert np.isfinite([*fit.history.loss, fit.rmse]).all()
    assert fit.history.loss[-1] == pytest.approx(fit.rmse**2 / 2)
    assert "Lower the rate" in fit.warnings[0] and "diverged" in fit.summary()
    figure = fit.plot()
    figure.canvas.draw()
    pyplot.close(figure)
    fit.save(tmp_path / "fit.json")
    assert ogive.load(tmp_path / "fit.json").network == fit.network


def test_more_parameters_than_points_are_allowed():
    fit = ogive.fit([-1, 0, 1], [1, 0, 1], 20, solver=Adam(0.01, 1000))
    assert fit.rmse < 1e-3 and "20 units" in fit.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": None}, "number of units"),
        ({"bounds": {"height": (0, None)}}, "bounds"),
        ({"bounds": {"offset": (-1, 1)}}, "bounds"),
        ({"monotone": "increasing"}, "monotone"),
        ({"loss": "robust"}, "robust"),
        ({"x": np.column_stack([X, X**2])}, "one input"),
        ({"rng": -1}, "rng"),
    ],
)
def test_refuses_what_it_cannot_honour(options, message):
    with pytest.raises(ValueError, match=message):
        ogive.fit(**{"x": X, "y": Y, "units": 2, "solver": Adam(0.1, 5)} | options)


@pytest.mark.parametrize(
    ("rate", "steps", "message"),
    [(0, 5, "rate"), (np.nan, 5, "rate"), ("1", 5, "rate"), (1, 0.5, "steps"), (1, 10**8, "steps")],
)
def test_checks_rate_and_steps(rate, steps, message):
    with pytest.raises((ValueError, TypeError), match=message):
        GradientDescent(rate, steps)
