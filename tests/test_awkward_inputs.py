"""Awkward input ends in a finite result or a clear error. OGIVE_FUZZ=10000 is the long run."""

import dis
import json
import os
import re

import numpy as np
import pytest
from matplotlib import pyplot
from scipy.special import expit
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

import ogive

RUNS = int(os.environ.get("OGIVE_FUZZ", "150"))
SIZES = [1e-300, 1e300, *[1e-140, 1e-20, 1e-3, 1, 1, 1, 1, 1, 1e3, 1e20, 1e140] * 4]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def awkward_curve(rng, points=None):
    n = points or pick(
        rng, pick(rng, 1, 2, 3, 4), 5, 7, 9, 12, 12, 20, 20, 31, 31, 60, pick(rng, 8, 8, 8, 8, 1100)
    )
    t = pick(
        rng,
        np.linspace(0, 1, n),
        rng.random(n),
        rng.integers(0, 4, n) / 3,
        np.geomspace(1e-9, 1, n),
        np.append(rng.random(n - 1) * 1e-7, 1),
        np.ones(n) if rng.random() < 0.3 else np.linspace(1, 0, n),
    )
    y = pick(
        rng,
        expit(20 * t - 9),
        np.zeros(n),
        1.0 * (t > 0.5),
        np.sin(9 * t),
        t,
        1.0 * (np.arange(n) == n // 2),
        np.round(3 * t),
    )
    y = y + pick(rng, 0, 0, 1e-12, 0.05, 1) * pick(rng, rng.normal(size=n), rng.standard_cauchy(n))
    with np.errstate(over="ignore"):
        x = (t + pick(rng, 0, 0, 0, 0, -0.5, 1e9, pick(rng, 0, 1e16))) * pick(rng, *SIZES)
        y = (y + pick(rng, 0, 0, 0, 1e9, -1e16)) * pick(rng, *SIZES)
    if rng.random() < 0.25:
        pick(rng, x, y)[rng.random(n) < pick(rng, 0.1, 0.1, 0.5, 0.95)] = np.nan
    return x, y


def awkward_options(rng, x, y):
    some_x, some_y = (float(np.nan_to_num(rng.choice(each))) for each in (x, y))
    options = {
        "units": pick(rng, 0, 1, 1, 1, 2, 2, 3, 9),
        "sigma": pick(rng, 1e-100, 10.0 ** rng.uniform(-9, 9, len(x)), rng.uniform(1, 2, len(x))),
        "offset": False,
        "linear": True,
        "monotone": pick(rng, "increasing", "decreasing"),
        "loss": "robust",
        "xscale": "log",
        "fixed": pick(
            rng,
            {"midpoint": some_x},
            {"height": some_y},
            {"bias": 1.0},
            {"width": abs(some_x)},
            {"offset": some_y},
            {"weight": [-1.0]},
        ),
        "bounds": pick(
            rng,
            {"midpoint": (some_x, None)},
            {"height": (0, abs(some_y))},
            {"width": (abs(some_x), None)},
            {"bias": (-1, 1)},
        ),
    }
    if (x < 0).any() and rng.random() < 0.8:  # That is always refused.
        del options["xscale"]
    if 3 * options["units"] >= len(x) and rng.random() < 0.8:
        del options["units"]
    return {
        name: value
        for name, value in options.items()
        if rng.random() < (0.5 if name == "units" else 0.15)
    }


def attempt(job, *arguments, **options):
    """The result, or None after an error that ogive itself raised on purpose."""
    try:
        return job(*arguments, **options)
    except (ValueError, TypeError) as error:
        last = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        code = last.tb_frame.f_code
        assert f"{os.sep}ogive{os.sep}" in code.co_filename, error
        assert "RAISE" in dis.opname[code.co_code[last.tb_lasti]], error
        return None


def check_fit(fit, x, rng, folder):
    present = fit.samples.x
    assert np.isfinite([fit.rmse, fit.max_error]).all()
    assert np.isfinite(fit(present)).all()
    assert not any(
        np.isnan(each).any() for each in (*fit.stderr, fit.covariance, *fit.band(present))
    )
    assert "nan" not in fit.summary()
    fit.save(folder / "fit.json")
    assert ogive.load(folder / "fit.json").summary() == fit.summary()
    network, (low, high) = fit.network, fit.network.domain
    extra = pick(
        rng,
        lambda: fit.crossings(fraction=0.5),
        lambda: fit.invert(fit(present[:3]), 2).lower,
        lambda: fit.features(direction=None).area,
        lambda: network.derivative(2)(present[present > 1e-100]),
        lambda: network.integrate(low, high),
        lambda: network.solve(float(fit(present[0]))),
        lambda: network.polynomial(2, present).coef,
        lambda: len(network.export(pick(rng, "c", "python", "excel", "latex", "tanh"))),
        lambda: len(network.export(pick(rng, "torch", "matlab"))),
        lambda: pyplot.close(fit.plot()) or 0 if rng.random() < 0.1 else 0,
    )
    result = attempt(extra)
    assert result is None or not np.isnan(result).any()


def share_checked(case, runs=RUNS):
    """Run a case for each seed. It returns whether its input got as far as the checks."""
    checked = 0
    for seed in range(runs):
        try:
            checked += bool(case(np.random.default_rng(seed)))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return checked / runs


def test_fit_and_all_that_follows_from_it(tmp_path):
    def case(rng):
        x, y = awkward_curve(rng)
        if fit := attempt(ogive.fit, x, y, **awkward_options(rng, x, y)):
            check_fit(fit, x, rng, tmp_path)
        return fit

    assert share_checked(case) > 0.6


def _polynomial(rng, x, y):
    domain = np.sort(np.nan_to_num(rng.choice(x, 2)))
    return ogive.from_polynomial(y[:6], domain, tol=pick(rng, *SIZES) * abs(float(y[0])))(domain)


def _function(rng, x, y):
    low, high = np.sort(np.nan_to_num(rng.choice(x, 2)))
    shape, size = pick(rng, np.exp, np.abs, np.sign, np.sqrt, np.zeros_like), float(y[0])

    def function(x):
        with np.errstate(all="ignore"):
            return size * shape((x - low) / (high - low) - 0.3)

    options = _awkward_demand(rng, size) | {"units": pick(rng, 0, 1, 3, None)}
    if options["units"] is None:
        options |= {"tol": abs(size) / 30, "rtol": None}
    found, between = (
        ogive.approximate(function, (low, high), **options),
        np.linspace(low, high, 999),
    )
    if tolerance := found.network.tolerance:
        assert (abs(found(between) - function(between)) <= tolerance.at(function(between))).all()
    return _in_any_precision(found, [low, high])


def _table(rng, x, y):
    options = {"tol": abs(float(y[0])) / 10} | _awkward_demand(rng, float(y[-1]))
    fit = ogive.fit(x[:60], y[:60], linear=rng.random() < 0.2, **options)
    if tolerance := fit.network.tolerance:
        assert (abs(fit(fit.samples.x) - fit.samples.y) <= tolerance.at(fit.samples.y)).all()
    return _in_any_precision(fit, fit.samples.x)


def _awkward_demand(rng, size):
    options = {
        "tol": pick(rng, None, abs(size), abs(size) / 100),
        "rtol": pick(rng, 0.5, 1e-3),
        "dtype": "float32",
        "xscale": "log",
        "monotone": pick(rng, "increasing", "decreasing"),
    }
    return {name: value for name, value in options.items() if rng.random() < 0.25}


def _in_any_precision(fit, x):
    source = attempt(fit.network.export, "c", dtype="float32") or ""
    assert "inf" not in source and "nan" not in source + fit.summary()
    attempt(fit.network.solve, fit(x))
    return fit(x)


def _descent(rng, x, y):
    solver = pick(rng, ogive.GradientDescent, ogive.Adam)(pick(rng, *SIZES), 30)
    fit = ogive.fit(x, y, 3, solver=solver)
    assert fit.summary()
    return fit.network.height


def _several_inputs(rng, x, y):
    inputs = np.column_stack([x, pick(rng, x, np.ones(len(x)), awkward_curve(rng, len(x))[0])])
    fit = ogive.fit(inputs[:60], y[:60], pick(rng, 0, 1, 3))
    assert fit.summary()
    return fit(fit.samples.x)


def _explanation(rng, x, y):
    return ogive.explain(ogive.fit(x, y, 1)).given.mse


def _indicators(rng, x, y):
    return ogive.from_indicators(x, y, pick(rng, 1, 2, 5))(x[~np.isnan(x)])


def _imported(rng, x, y):
    """A perceptron with drawn parameters behind a scaler, and the rows that the scaler saw."""
    other = pick(rng, x, np.ones(len(x)), awkward_curve(rng, len(x))[0], rng.normal(size=len(x)))
    rows = np.column_stack([x, other][: pick(rng, 1, 2, 2)])[:60]
    mlp = MLPRegressor(activation=pick(rng, "tanh", "logistic"))
    units, steepness = pick(rng, 1, 2, 4), pick(rng, 0, 1e-9, 1, 1, 1, 30)
    y = np.nan_to_num(y).clip(-1e300, 1e300)
    heights = rng.normal(size=(units, 1)) * y[0]
    mlp.coefs_ = [rng.normal(size=(rows.shape[1], units)) * steepness, heights]
    mlp.intercepts_ = [rng.normal(size=units), y[-1:]]
    mlp.n_layers_, mlp.out_activation_ = 3, "identity"
    tame = np.nan_to_num(rows).clip(-1e150, 1e150)
    scaler = pick(rng, StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)()
    return ogive.Network.from_sklearn(make_pipeline(scaler.fit(tame), mlp)), rows


def _import_and_export(rng, x, y):
    network, rows = _imported(rng, x, y)
    for source in map(network.export, ["torch", "matlab"]):
        assert not re.search(r"\b(inf|nan)\b", source, re.IGNORECASE)
    compile(network.export("torch"), "module", "exec")
    return network(rows[np.isfinite(rows).all(axis=1)])


def _shrinking(rng, x, y):
    network, rows = _imported(rng, x, y)
    tol = pick(rng, 1, 0.1, 0.1, 0.01, pick(rng, *SIZES)) * abs(float(y[0]))
    small, rows = network.shrink(rows, tol=tol), rows[~np.isnan(rows).any(axis=1)]
    assert small.units <= network.units and (abs(small(rows) - network(rows)) <= tol).all()
    return small(rows)


def _pruning(rng, x, y):
    network, rows = _imported(rng, x, y)
    fit = ogive.fit(rows, y[:60], pick(rng, 0, 1, 2), start=network)
    return fit(fit.samples.x)


def _interactions(rng, x, y):
    network, rows = _imported(rng, x, y)
    values = y[:60] if network.inputs == 1 else pick(rng, None, y[:60])
    found = ogive.explain(network, rows, values, degree=pick(rng, 0, 1, 2, 3))
    assert "nan" not in str(found) and json.dumps(found.to_dict(), allow_nan=False)
    return found.given.residual


@pytest.mark.parametrize(
    "verb",
    [
        *[_polynomial, _function, _table, _descent, _several_inputs, _explanation, _indicators],
        *[_import_and_export, _shrinking, _pruning, _interactions],
    ],
    ids=lambda verb: verb.__name__,
)
def test_the_other_verbs(verb):
    def case(rng):
        result = attempt(verb, rng, *awkward_curve(rng))
        assert result is None or np.isfinite(result).all()
        return result is not None

    assert share_checked(case, RUNS // 3) > 0.2


def _spoil(rng, value):
    """Replace, drop or repeat one entry somewhere in a document."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return pick(rng, None, -1, 0, 10**400, 1e308, "text", [], {}, [[1]], True, [value], 10**12)
    key = pick(rng, *(value if isinstance(value, dict) else range(len(value))))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = _spoil(rng, value[key])
    return value


def test_damaged_models(tmp_path):
    rng, path, days = np.random.default_rng(0), tmp_path / "model.json", np.arange(12)
    texts = []
    for x in days, np.datetime64("2024-01-01") + days:
        ogive.fit(
            x, np.where(days == 3, np.nan, expit(days - 5.0) + 0.01 * rng.random(12)), sigma=1
        ).save(path)
        texts.append(path.read_text())
    refused = 0
    for _ in range(RUNS):
        path.write_text(json.dumps(_spoil(rng, json.loads(pick(rng, *texts)))))
        try:
            loaded = ogive.load(path)
        except ValueError as error:
            assert "model.json" in str(error)
            refused += 1
            continue
        if isinstance(loaded, ogive.Fit):
            assert loaded.summary().startswith("1 unit")
    assert refused > RUNS / 2
