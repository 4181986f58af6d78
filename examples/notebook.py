"""Type a function, and watch a sigmoid network learn it.

    marimo run examples/notebook.py     # or `marimo edit`, to see and change the code

It needs ogive's extra `notebook`.
"""

import marimo

app = marimo.App(width="medium", app_title="How a sigmoid network learns")


@app.cell
def _():
    import marimo as mo
    import numpy as np

    import ogive
    from ogive.formulas.expression import parse
    from ogive.pictures.animation import draw_snapshot
    from ogive.pictures.diagram import draw_network
    from ogive.pictures.learning import draw_staircases

    return draw_network, draw_snapshot, draw_staircases, mo, np, ogive, parse


@app.cell
def _(mo):
    function = mo.ui.text("sin(pi*x) + 0.5*x^2", label="y =", full_width=True)
    mo.vstack(
        [
            mo.md(r"""
            # How a sigmoid network learns

            The network is $f(x) = \sum_k v_k\,\sigma(w_k x + b_k)$: a sum of smooth steps. Type a
            function of `x` and press Enter. The network sees it at 200 points from −1 to 1.
            """),
            function,
        ]
    )
    return (function,)


@app.cell
def _(function, mo, np, parse):
    x, y, problem = np.linspace(-1, 1, 200), None, None
    try:
        y = parse(function.value)(x)
    except ValueError as error:
        problem = str(error)
    else:
        if not (_usable := abs(y) < 1e100).all():
            problem = f"the function has no usable value at x = {x[~_usable][0]:.3g}"
    # The message quotes what was typed, so it is shown as plain text.
    mo.callout(mo.plain_text(problem), kind="danger") if problem else None
    return problem, x, y


@app.cell
def _(mo):
    solver = mo.ui.radio(
        ["gradient descent", "Adam", "default solver"], "gradient descent", inline=True
    )
    _slider = {"debounce": True, "show_value": True}
    units = mo.ui.slider(1, 50, value=5, label="units", **_slider)
    rate = mo.ui.slider(
        steps=[0.001, 0.005, 0.01, 0.05, 0.1, 0.3, 1, 3, 10, 30],
        value=0.05,
        label="rate",
        **_slider,
    )
    steps = mo.ui.slider(
        steps=[100, 1000, 3000, 10_000, 30_000, 100_000], value=30_000, label="steps", **_slider
    )
    seed = mo.ui.slider(0, 20, label="seed", **_slider)
    count = mo.ui.slider(1, 100, value=10, label="indicators", **_slider)
    return count, rate, seed, solver, steps, units


@app.cell
def _(mo, rate, seed, solver, steps, units):
    _controls = [units] if solver.value == "default solver" else [units, rate, steps, seed]
    mo.vstack(
        [
            mo.md(r"""
            ## Train it

            Gradient descent repeats $p \leftarrow p - \text{rate} \cdot \partial C/\partial p$ on
            the loss $C = \frac{1}{2n}\sum_i (f(x_i) - y_i)^2$, from a random start. Adam scales
            each parameter's step. The default solver uses the curvature of $C$, and needs no rate.
            """),
            solver,
            mo.hstack(_controls, justify="start", wrap=True, gap=1.5),
        ]
    )
    return


@app.cell
def _(mo, ogive, problem, rate, seed, solver, steps, units, x, y):
    mo.stop(problem is not None)
    _chosen = {
        "gradient descent": ogive.GradientDescent(rate.value, steps.value),
        "Adam": ogive.Adam(rate.value, steps.value),
        "default solver": None,
    }[solver.value]
    fit = ogive.fit(x, y, units.value, offset=False, solver=_chosen, rng=seed.value)
    _last = len(fit.history.steps) - 1
    snapshot = mo.ui.slider(0, _last, value=_last, label="replay", full_width=True, debounce=True)
    _outcome = mo.md(
        f"**RMS error {fit.rmse:.2g}** after {len(fit.history) - 1:,} steps. "
        f"Status: {fit.status} ({fit.status.reason})."
    )
    mo.vstack(
        [mo.callout(_outcome, kind="warn") if fit.status == "diverged" else _outcome, snapshot]
    )
    return fit, snapshot


@app.cell
def _(draw_network, draw_snapshot, fit, mo, snapshot):
    _network = fit.history.networks[snapshot.value]
    mo.vstack([draw_snapshot(fit, snapshot.value), draw_network(_network)], align="center")
    return


@app.cell
def _(count, mo):
    mo.vstack(
        [
            mo.md("""
            ## Or build it

            A steep step up and a steep step down make an indicator: 1 on an interval, 0 elsewhere.
            Enough of them follow any continuous function, with no training. That is the idea
            behind Cybenko's theorem (1989), as Michael Nielsen's visual proof tells it.
            """),
            count,
        ]
    )
    return


@app.cell
def _(count, draw_staircases, mo, ogive, problem, x, y):
    mo.stop(problem is not None)
    staircase = ogive.from_indicators(x, y, count.value)
    mo.center(draw_staircases(x, y, [staircase]))
    return (staircase,)


if __name__ == "__main__":
    app.run()
