"""Every public function and command on a small and a large input, beside the usual alternative."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import pyplot
from numpy.polynomial import Chebyshev, Polynomial
from scipy.optimize import curve_fit, least_squares
from scipy.special import expit
from scipy.stats import binned_statistic
from sklearn.neural_network import MLPRegressor

import ogive
from benchmarks.measure import duration, print_table, timed
from ogive.pictures.canvas import save_figure

GUESS = [0.0, 1.0, 5.0, 1.0]
CURVE_FIT = "curve_fit, with a good guess"


def logistic(x, offset, height, midpoint, width):
    return offset + height * expit((x - midpoint) / width)


def _curves(points, count=None):
    rng, x = np.random.default_rng(points), np.linspace(0, 10, points)
    shape = () if count is None else (count, 1)
    truth = logistic(x, 0.2, 1.3, rng.uniform(4, 6, shape), 0.7)
    return x, truth + rng.normal(0, 0.03, truth.shape)


def _plain_plot(x, y, path):
    figure, (above, below) = pyplot.subplots(2, layout="constrained")
    above.plot(x, y, ".", x, y)
    below.plot(x, y, ".")
    save_figure(figure, path)


def _with_samples(points, folder):
    """Each job as: its name, ogive's way, the alternative's name, and its way."""
    x, y = _curves(points)
    fit, table, model = ogive.fit(x, y, 1), folder / "curve.csv", folder / "model.json"
    network, wide = fit.network, ogive.fit(x, np.sin(x), 6).network
    pd.DataFrame({"x": x, "y": y}).to_csv(table, index=False)
    fit.save(model)
    plain, group = partial(curve_fit, logistic, x, y, GUESS), np.arange(points) % 3
    robust = partial(
        least_squares, lambda p: logistic(x, *p) - y, GUESS, loss="soft_l1", f_scale=0.03
    )
    bounded = partial(plain, bounds=([-1, 0, 0, 0.1], [1, 3, 10, 5]))
    return [
        ("`fit`, 1 unit, with errors", lambda: ogive.fit(x, y, 1).stderr, CURVE_FIT, plain),
        ("`fit` and `summary`, size chosen", lambda: ogive.fit(x, y).summary(), CURVE_FIT, plain),
        (
            "`fit`, bounds",
            lambda: ogive.fit(x, y, 1, bounds={"width": (0.1, 5)}).stderr,
            CURVE_FIT,
            bounded,
        ),
        ("`fit`, robust", lambda: ogive.fit(x, y, 1, loss="robust"), "least_squares", robust),
        ("`band`", lambda: fit.band(x), "", None),
        ("`features`", fit.features, "", None),
        ("`invert`, as many readings", lambda: fit.invert(y), "", None),
        ("`invert`, of four decimals", lambda: fit.invert(y.round(4)), "", None),
        (
            "`fit_groups`, 3 groups",
            lambda: ogive.fit_groups(x, y, group, shared="width").compare(0, 1),
            "",
            None,
        ),
        ("`crossings`", lambda: fit.crossings(fraction=0.9), "", None),
        (
            "`plot`, saved",
            lambda: save_figure(fit.plot(), folder / "a.png"),
            "plain Matplotlib",
            lambda: _plain_plot(x, y, folder / "a.png"),
        ),
        (
            "`save` and `load`",
            lambda: (fit.save(model), ogive.load(model)),
            "pickle",
            lambda: pickle.loads(pickle.dumps(fit)),
        ),
        (
            "`read_table`",
            lambda: ogive.read_table(table).curve(),
            "pandas",
            lambda: pd.read_csv(table),
        ),
        (
            "`from_indicators`",
            lambda: ogive.from_indicators(x, y, 10),
            "binned_statistic",
            lambda: binned_statistic(x, y, bins=10),
        ),
        (
            "`polynomial`",
            lambda: wide.polynomial(4, x),
            "Polynomial.fit",
            lambda: Polynomial.fit(x, wide(x), 4).convert(),
        ),
        ("`explain`", lambda: ogive.explain(network, x, y), "", None),
        ("`Adam`, 100 steps", lambda: ogive.fit(x, y, 3, solver=ogive.Adam(0.01, 100)), "", None),
    ]


def _with_curves(count, _folder):
    x, y = _curves(20, count)
    cube = xr.DataArray(y, dims=("well", "time"), coords={"time": x})
    few = min(count, 300)  # The loops are timed on a few curves, and scaled.
    loop = count / few, lambda: [curve_fit(logistic, x, each, GUESS) for each in y[:few]]
    labelled = count / few, lambda: cube[:few].curvefit("time", logistic, p0={"midpoint": 5})
    return [
        (
            "`fit_many`, 1 unit, with errors",
            lambda: ogive.fit_many(x, y, 1).stderr,
            "curve_fit loop",
            loop,
        ),
        (
            "`fit_many`, size chosen, with errors",
            lambda: ogive.fit_many(x, y).stderr,
            "curve_fit loop",
            loop,
        ),
        ("`fit_many` and `features`", lambda: ogive.fit_many(x, y).features(), "", None),
        (
            "`fit_many`, 1 unit, and `crossings`",
            lambda: ogive.fit_many(x, y, 1).crossings(fraction=0.5),
            "",
            None,
        ),
        (
            "`xarray.fit`, 1 unit",
            lambda: ogive.xarray.fit(cube, "time", 1),
            "DataArray.curvefit",
            labelled,
        ),
    ]


def _with_rows(rows, _folder):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 4))
    y = np.sin(x[:, 0]) * x[:, 1] + x[:, 2] + rng.normal(0, 0.1, rows)
    model, peer = ogive.sklearn.SigmoidRegressor(), MLPRegressor(random_state=0, max_iter=1000)
    return [
        ("`SigmoidRegressor.fit`", lambda: model.fit(x, y), "MLPRegressor", lambda: peer.fit(x, y)),
        (
            "`SigmoidRegressor.predict`",
            lambda: model.predict(x),
            "MLPRegressor",
            lambda: peer.predict(x),
        ),
    ]


def _with_function(waves, _folder):
    text, domain = f"sin({waves}*x)/(2 + x)", (0, 2 * np.pi)

    def function(x):
        return np.sin(waves * x) / (2 + x)

    network = ogive.approximate(text, domain, tol=1e-6).network
    coefficients = np.random.default_rng(0).normal(size=waves + 2)
    return [
        (
            "`approximate`",
            lambda: ogive.approximate(function, domain, tol=1e-6),
            "Chebyshev.interpolate",
            lambda: Chebyshev.interpolate(function, 16 + 4 * waves, domain),
        ),
        ("`certify`", lambda: network.certify(text), "", None),
        ("`solve`", lambda: network.solve(0.05), "", None),
        ("`integrate`", lambda: network.integrate(*domain), "", None),
        ("`export`, C", lambda: network.export("c"), "", None),
        (
            "`from_polynomial`",
            lambda: ogive.from_polynomial(coefficients, (-1, 1), tol=1e-8),
            "",
            None,
        ),
    ]


def _commands(points, folder):
    def python(*arguments):
        return partial(
            subprocess.run,
            [sys.executable, *arguments],
            cwd=folder,
            capture_output=True,
            check=True,
        )

    x, y = _curves(points)
    pd.DataFrame({"x": x, "y": y}).to_csv(folder / "c.csv", index=False)
    hours, plate = _curves(20, max(points // 100, 96))
    pd.DataFrame(plate.T, hours).add_prefix("well").to_csv(folder / "p.csv", index_label="time")
    script = (
        "import pandas, scipy.optimize, scipy.special; t = pandas.read_csv('{}')\n"
        "f = lambda x, c, h, m, w: c + h * scipy.special.expit((x - m) / w)\n"
        f"for name in t.columns[1:]: scipy.optimize.curve_fit(f, t.iloc[:, 0], t[name], {GUESS})"
    )
    ogive_, peer = partial(python, "-m", "ogive"), "pandas and curve_fit"
    return [
        (
            "`ogive fit`",
            ogive_("fit", "c.csv", "--save", "m.json"),
            peer,
            python("-c", script.format("c.csv")),
        ),
        ("`ogive eval`", ogive_("eval", "m.json", "c.csv"), "", None),
        ("`ogive invert`", ogive_("invert", "m.json", "c.csv", "--y", "y"), "", None),
        ("`ogive tables`", ogive_("tables", "c.csv"), "", None),
        ("`ogive explain`", ogive_("explain", "m.json", "c.csv"), "", None),
        ("`ogive export`", ogive_("export", "m.json", "--format", "c"), "", None),
        (
            "`ogive approx`",
            ogive_("approx", f"sin({1 if points < 100 else 8}*x)", "--on", "0", "6"),
            "",
            None,
        ),
        (
            "`ogive batch`",
            ogive_("batch", "p.csv", "--units", "1"),
            peer,
            python("-c", script.format("p.csv")),
        ),
    ]


GROUPS = {
    "30 and 1,000,000 points": (_with_samples, 30, 10**6),
    "96 and 200,000 curves of 20 points": (_with_curves, 96, 200_000),
    "200 and 20,000 rows of 4 inputs": (_with_rows, 200, 20_000),
    "1 and 8 waves, or degrees 2 and 9": (_with_function, 1, 8),
    "Commands: 30 and 1,000,000 rows; 96 and 10,000 wells; 1 and 8 waves": (_commands, 30, 10**6),
}


def _time(job):
    if job is None:
        return ""
    factor, job = job if isinstance(job, tuple) else (1, job)
    first = timed(job, 1)[1]
    return duration(factor * min(first, timed(job, 1 if first > 0.5 else 5)[1]))


def run() -> None:
    matplotlib.use("agg")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, (jobs, *sizes) in GROUPS.items():
            small, large = (
                [
                    (name, peer, _time(ours), _time(theirs))
                    for name, ours, peer, theirs in jobs(size, Path(folder))
                ]
                for size in sizes
            )
            rows.append([f"**{title}**", *[""] * 5])
            rows += [[*first, *second[2:]] for first, second in zip(small, large, strict=True)]
    header = ["Job", "Alternative", "Small: ogive", "alternative", "Large: ogive", "alternative"]
    print_table("Every interface", header, rows)
