"""Many short curves, beside a `curve_fit` loop and optimistix under `jax.vmap`."""

import contextlib
import warnings
from functools import partial

import numpy as np
from scipy.ndimage import median_filter
from scipy.optimize import curve_fit, least_squares
from scipy.special import expit

import ogive
from benchmarks.measure import figure, one_core, print_table, timed

_LOOPED = 1000
_MAPPED = 20_000


def model(x, offset, *steps, sigmoid=expit):
    """Each step has a height, a midpoint and a weight."""
    for k in range(0, len(steps), 3):
        offset = offset + steps[k] * sigmoid((x - steps[k + 1]) * steps[k + 2])
    return offset


def _jacobian(x, offset, *steps):
    columns = [np.ones_like(x)]
    for k in range(0, len(steps), 3):
        height, midpoint, weight = steps[k : k + 3]
        value = expit((x - midpoint) * weight)
        slope = height * value * (1 - value)
        columns += [value, -slope * weight, slope * (x - midpoint)]
    return np.array(columns).T


def workload(units, count, noise, seed=0):
    """x, the curves and their true parameters: one step on 12 points, or a season on 46."""
    rng = np.random.default_rng(seed)
    between = partial(rng.uniform, size=count)
    if units == 1:
        x = np.linspace(0, 10, 12)
        truth = [between(0, 0.2), between(0.8, 1.2), between(3, 7), 1 / between(0.4, 1.2)]
    else:
        x, height = 1 + 8.0 * np.arange(46), between(0.4, 0.8)
        truth = [between(0.1, 0.3), height, between(90, 160), 1 / between(5, 16)]
        truth += [-height * between(0.85, 1.1), between(230, 310), 1 / between(6, 18)]
    y = model(x, *np.array(truth)[..., None])
    y += rng.normal(0, noise, y.shape)
    return x, y, np.transpose(truth)


def _guesses(x, y, units):
    """Sensible starts: the level, the range, and where each curve crosses half of it."""
    low, high = y.min(axis=1), y.max(axis=1)
    is_high = y > ((low + high) / 2)[:, None]
    weight = np.full(len(y), (15 if units == 1 else 35) / np.ptp(x))
    half_gap = (x[1] - x[0]) / 2
    rise = [high - low, x[is_high.argmax(axis=1)] - half_gap, weight]
    fall = [low - high, x[::-1][is_high[:, ::-1].argmax(axis=1)] + half_gap, weight]
    return np.transpose([low, *rise, *fall][: 1 + 3 * units])


def _loop(x, y, starts):
    found = np.full(starts.shape, np.nan)
    with warnings.catch_warnings(action="ignore"):
        for row, start in enumerate(starts):
            with contextlib.suppress(RuntimeError):
                found[row] = curve_fit(model, x, y[row], start, jac=_jacobian)[0]
    return found


def _mapped(x):
    """optimistix's Levenberg-Marquardt, compiled over curves, with the quicker of its solvers."""
    import jax
    import lineax
    import optimistix

    jax.config.update("jax_enable_x64", True)
    normal = lineax.Normal(lineax.Cholesky())
    solver = optimistix.LevenbergMarquardt(rtol=1e-5, atol=1e-5, linear_solver=normal)

    def residual(parameters, y):
        return model(x, *parameters, sigmoid=jax.nn.sigmoid) - y

    def fit(y, start):
        return optimistix.least_squares(residual, solver, start, y, throw=False).value

    compiled = jax.jit(jax.vmap(fit))

    def fit_all(y, starts):  # Blocks that fit the cache are its quickest.
        blocks = zip(*(np.split(each, len(y) // 1000) for each in (y, starts)), strict=True)
        return np.concatenate([compiled(*block) for block in blocks])

    return fit_all


def _squares(x, y, parameters):
    return np.sum((model(x, *parameters.T[..., None]) - y) ** 2, axis=1)


def _fit(x, y, units, threads, statistics=False):
    fits = ogive.fit_many(x, y, units, threads=threads)
    names = ["midpoint", "width", "height", "offset", "status"]
    names += ["rmse", "stderr", "warnings"] * statistics
    return fits, [getattr(fits, name) for name in names]


def _compare(units, count, noise):
    x, y, truth = workload(units, count, noise)
    few, some = y[:_LOOPED], y[:_MAPPED]
    best = np.nan_to_num(_squares(x, few, _loop(x, few, truth[:_LOOPED])), nan=np.inf)
    _fit(x, few, units, 1, statistics=True)
    (fits, one), alone = timed(lambda: _fit(x, y, units, 1), 7)
    (_, two), paired = timed(lambda: _fit(x, y, units, 2), 7)
    assert all(map(np.array_equal, one, two))
    _, complete = timed(lambda: _fit(x, y, units, 1, statistics=True), 5)
    looped, loop_time = timed(lambda: _loop(x, few, _guesses(x, few, units)), 5)
    with one_core():  # JAX has no setting for its threads, but they inherit this limit.
        fit_all = _mapped(x)
        mapped, map_time = timed(lambda: fit_all(some, _guesses(x, some, units)), 2)

    ours = fits.rmse[:_LOOPED] ** 2 * len(x)
    contenders = [
        ("ogive, with errors and warnings", count / complete, ours),
        ("ogive, fits alone", count / alone, ours),
        ("ogive, fits alone, two threads", count / paired, ours),
        ("`curve_fit` loop, with covariances", _LOOPED / loop_time, _squares(x, few, looped)),
        ("optimistix, fits alone", _MAPPED / map_time, _squares(x, few, mapped[:_LOOPED])),
    ]
    print_table(
        f"{count:,} curves of {len(x)} points, {units} unit{'s' * (units > 1)}, noise {noise}",
        ["Fitter", "Fits a second", "Times the loop's", "Within 0.1% of the best squares"],
        [
            [
                name,
                figure(rate),
                figure(rate * loop_time / _LOOPED),
                f"{np.mean(sums <= 1.001 * best):.1%}",
            ]
            for name, rate, sums in contenders
        ],
    )
    print(f"\nTwo threads are {alone / paired:.2f} times as fast as one, with identical results.")


def _robust(units, count, noise):
    """SciPy is told the noise, which ogive must find. Errors are against the true curves."""
    x, y, truth = workload(units, count, noise)
    rng = np.random.default_rng(2)
    y -= (rng.random(y.shape) < 0.06) * rng.uniform(0.3, 0.8, y.shape)
    few = y[: _LOOPED // 4]

    def loop(loss):
        starts = _guesses(x, median_filter(few, (1, 5)), units)
        return np.transpose(
            [
                least_squares(
                    lambda point, curve: model(x, *point) - curve,
                    start,
                    lambda point, _: _jacobian(x, *point),
                    loss=loss,
                    f_scale=2 * noise,
                    x_scale="jac",
                    args=(curve,),
                ).x
                for curve, start in zip(few, starts, strict=True)
            ]
        )

    fits, seconds = timed(lambda: ogive.fit_many(x, y, units, loss="robust", threads=1), 2)
    contenders = [("ogive", count / seconds, [fits[row](x) for row in range(len(few))])]
    for loss in "soft_l1", "cauchy":
        found, looped = timed(partial(loop, loss), 1)
        name = f"`least_squares` loop, {loss}"
        contenders.append((name, len(few) / looped, model(x, *found[..., None])))
    true_curves = model(x, *truth[: len(few)].T[..., None])
    print_table(
        f"Robust fits of {len(x)} points, {units} unit{'s' * (units > 1)}, 6% outliers",
        ["Fitter", "Fits a second", "ogive's rate over it", "Median RMS error"],
        [
            [
                name,
                figure(rate),
                figure(count / seconds / rate),
                figure(np.median(np.sqrt(np.mean((curves - true_curves) ** 2, axis=1)))),
            ]
            for name, rate, curves in contenders
        ],
    )


def _options():
    x, y, _ = workload(1, 100_000, 0.05)
    days, seasons, _ = workload(2, 20_000, 0.03)
    rng = np.random.default_rng(1)
    cases = {
        "one unit, a tenth of the points missing": (
            x,
            np.where(rng.random(y.shape) < 0.1, np.nan, y),
            1,
            {},
        ),
        "one unit, sigma for each point": (x, y, 1, {"sigma": rng.uniform(1, 2, y.shape)}),
        "one unit, x for each curve": (x + rng.normal(0, 0.1, y.shape), y, 1, {}),
        "one unit, logarithmic x": (np.exp(x), y, 1, {"xscale": "log"}),
        "one unit, bounds": (x, y, 1, {"bounds": {"height": (0, 1.2), "width": (0.2, 2)}}),
        "one unit and a slope": (x, y, 1, {"linear": True}),
        "size chosen, 12 points": (x, y, None, {}),
        "size chosen, 46 points": (days, seasons, None, {}),
    }
    rows = []
    for name, (at, curves, units, options) in cases.items():
        _, seconds = timed(partial(ogive.fit_many, at, curves, units, threads=1, **options), 2)
        rows.append([name, figure(len(curves) / seconds)])
    print_table("Options, on one thread", ["Case", "Fits a second"], rows)


def run() -> None:
    _compare(1, 1_000_000, 0.05)
    _compare(2, 200_000, 0.03)
    _robust(1, 50_000, 0.05)
    _robust(2, 20_000, 0.03)
    _options()
