"""Build a function from sigmoids, watch a network learn it, and read a polynomial out of one.

    marimo run examples/notebook.py     # or `marimo edit`, to see and change the code

It needs ogive's extra `notebook`.
"""

import marimo

app = marimo.App(width="medium", app_title="How a sigmoid network learns")

with app.setup:
    import base64
    import contextlib
    import html
    import io

    import marimo as mo
    import numpy as np
    from matplotlib import pyplot

    import ogive
    from ogive.formulas.expression import parse
    from ogive.pictures import learning
    from ogive.pictures.animation import CurvePanel, Film, LossPanel
    from ogive.pictures.canvas import new_figure
    from ogive.pictures.diagram import draw_network
    from ogive.reports.summary import counted

    X = np.linspace(-1, 1, 200)
    MOST_DEGREE = 6
    DPI = 150


@app.function
def note(text, kind):
    """A message may quote what was typed, so it is never read as markup."""
    style = "overflow-wrap: anywhere"
    return mo.callout(mo.Html(f'<div style="{style}">{html.escape(text)}</div>'), kind=kind)


@app.function
@contextlib.contextmanager
def errors_shown():
    """`marimo run` would tell only the terminal."""
    try:
        yield
    except Exception as error:
        mo.stop(True, note(str(error), "danger"))


@app.function
@contextlib.contextmanager
def working(title):
    wait = "The first time, ogive compiles. That can take a minute."
    with errors_shown(), mo.status.spinner(title, wait):
        yield


@app.function
def picture(drawing, description, width=440):
    """A figure or a film's frame, which shrinks with a narrow page."""
    png = io.BytesIO()
    if isinstance(drawing, pyplot.Figure):
        drawing.savefig(png, dpi=DPI)
        pyplot.close(drawing)
    else:
        drawing.save(png, "png", compress_level=1)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    style = f"width: {width}px; max-width: 100%"
    return mo.Html(f'<img src="{source}" alt="{description}" style="{style}">')


@app.function
def row(*items):
    """Side by side, or one below the other on a phone."""
    return mo.hstack(items, justify="start", align="center", wrap=True, gap=1)


@app.function
def table(*rows):
    head, *body = ("| " + " | ".join(cells) + " |" for cells in rows)
    return mo.md("\n".join([head, "|---" * len(rows[0]) + "|", *body])).style(width="fit-content")


@app.function
def slider(label, *limits, **options):
    return mo.ui.slider(*limits, label=label, debounce=True, show_value=True, **options)


@app.function
def values_of(expression):
    y = parse(expression)(X)
    if not (is_usable := abs(y) < 1e100).all():
        raise ValueError(f"the function has no usable value at x = {X[~is_usable][0]:.3g}")
    return y


@app.function
def polynomial_of(expression):
    """The polynomial of least degree that has the expression's values."""
    y = values_of(expression)
    for degree in range(1, MOST_DEGREE + 1):
        found = np.polynomial.Polynomial.fit(X, y, degree)
        if np.ptp(y) and abs(found(X) - y).max() <= 1e-13 * abs(y).max():
            return found
    raise ValueError(f"type a polynomial in x of degree 1 to {MOST_DEGREE}, such as x^3 - x")


@app.cell
def _():
    mo.md(r"""
    # How a sigmoid network learns

    ## One sigmoid

    A unit is $v\,\sigma(wx + b)$, with $\sigma(z) = 1 / (1 + e^{-z})$: a smooth step of height $v$,
    halfway up at $x = -b/w$. The larger the weight $w$, the more it resembles a jump.
    """)
    return


@app.cell
def _():
    weight = slider("weight w", -40, 40, value=8)
    bias = slider("bias b", -20, 20, value=0)
    height = slider("height v", -2, 2, 0.1, value=1)
    row(weight, bias, height)
    return bias, height, weight


@app.cell
def _(bias, height, weight):
    with working("Drawing"):
        _unit = ogive.Network(weight.value, bias.value, height.value)
        _shown = picture(learning.draw_sum(_unit, X), "One sigmoid")
    mo.output.replace(_shown)
    return


@app.cell
def _():
    mo.md("""
    ## Two make an indicator

    Add a step down to an earlier step up, and make both steep. Their sum is an indicator: 1 on an
    interval, and 0 elsewhere.
    """)
    return


@app.cell
def _():
    up = slider("up at", -1, 1, 0.05, value=-0.4)
    down = slider("down at", -1, 1, 0.05, value=0.3)
    steepness = slider("weight", steps=[2, 5, 10, 20, 50, 100, 500], value=10)
    row(up, down, steepness)
    return down, steepness, up


@app.cell
def _(down, steepness, up):
    with working("Drawing"):
        pair = ogive.Network.from_steps([up.value, down.value], [1 / steepness.value] * 2, [1, -1])
        _shown = picture(learning.draw_sum(pair, X), "Two sigmoids and their sum")
    mo.output.replace(_shown)
    return (pair,)


@app.cell
def _():
    mo.md("""
    ## Indicators make any function

    Type a function of `x` and press Enter. It is sampled at 200 points from −1 to 1. Each bin gets
    an indicator, scaled by the mean there, and nothing is trained. That is the idea behind
    Cybenko's theorem (1989), as Michael Nielsen's visual proof tells it.
    """)
    return


@app.cell
def _():
    function = mo.ui.text("sin(pi*x) + 0.5*x^2", label="y =", full_width=True)
    mo.output.replace(function)
    return (function,)


@app.cell
def _(function):
    with errors_shown():
        y = values_of(function.value)
    return (y,)


@app.cell
def _():
    count = slider("indicators", 1, 100, value=10)
    mo.output.replace(count)
    return (count,)


@app.cell
def _(count, y):
    with working("Building"):
        staircase = ogive.from_indicators(X, y, count.value)
        _shown = picture(learning.draw_staircases(X, y, [staircase]), "The indicators and the data")
    mo.output.replace(_shown)
    return (staircase,)


@app.cell
def _():
    mo.md(r"""
    ## Train it

    Training lets the units of $f(x) = \sum_k v_k\,\sigma(w_k x + b_k)$ move. Gradient descent
    repeats $p \leftarrow p - \text{rate} \cdot \partial C/\partial p$ on the loss
    $C = \frac{1}{2n}\sum_i (f(x_i) - y_i)^2$, from a random start. Adam scales each parameter's
    step. The default solver uses the curvature of $C$, and needs no rate, steps or seed.
    """)
    return


@app.cell
def _():
    _rates = [0.001, 0.005, 0.01, 0.05, 0.1, 0.3, 1, 3, 10, 30]
    settings = mo.ui.dictionary(
        {
            "units": slider("units", 1, 50, value=5),
            "rate": slider("rate", steps=_rates, value=0.05),
            "steps": slider(
                "steps", steps=[100, 1000, 3000, 10_000, 30_000, 100_000], value=30_000
            ),
            "seed": slider("seed", 0, 20),
        }
    )
    row(*settings.values())
    return (settings,)


@app.cell
def _():
    solver = mo.ui.radio(
        ["gradient descent", "Adam", "default solver"], "gradient descent", inline=True
    )
    mo.output.replace(solver)
    return (solver,)


@app.cell
def _(settings, y):
    _units, _rate, _steps, _seed = settings.value.values()
    _solvers = {
        "gradient descent": ogive.GradientDescent(_rate, _steps),
        "Adam": ogive.Adam(_rate, _steps),
        "default solver": None,
    }
    with working("Training"):
        fits = {
            name: ogive.fit(X, y, _units, offset=False, solver=each, rng=_seed)
            for name, each in _solvers.items()
        }
    return (fits,)


@app.cell
def _(fits, solver):
    fit = fits[solver.value]
    with working("Checking the fit"):
        films = [Film(fit, panel, dpi=DPI) for panel in (CurvePanel, LossPanel)]
        _warnings = [note(each, "warn") for each in fit.warnings]
    last = len(fit.history.steps) - 1
    snapshot, set_snapshot = mo.state(last)
    is_playing, set_playing = mo.state(False, allow_self_loops=True)
    _steps = counted(len(fit.history) - 1, "step")
    mo.vstack([mo.md(f"**RMS error {fit.rmse:.2g}** after {_steps}: {fit.status}."), *_warnings])
    return films, fit, is_playing, last, set_playing, set_snapshot, snapshot


@app.cell
def _(is_playing, last, set_playing, set_snapshot, snapshot):
    def _press(_):
        if snapshot() == last and not is_playing():
            set_snapshot(0)
        set_playing(not is_playing())

    def _tick(_):
        set_snapshot(min(snapshot() + 1, last))
        if snapshot() == last:
            set_playing(False)

    play = mo.ui.button(label="Pause" if is_playing() else "Play", on_change=_press)
    clock = mo.ui.refresh(default_interval=0.25, on_change=_tick)
    row(play, clock.style(display="none")) if is_playing() else row(play)
    return clock, play


@app.cell
def _(fit, set_snapshot, snapshot):
    _steps = fit.history.steps.tolist()
    step = slider(
        "step",
        steps=_steps,
        value=_steps[snapshot()],
        full_width=True,
        on_change=lambda chosen: set_snapshot(_steps.index(chosen)),
    )
    mo.output.replace(step)
    return (step,)


@app.cell
def _(films, snapshot):
    with errors_shown():
        _curves, _losses = (film.frame(snapshot()) for film in films)
    row(picture(_curves, "The network and its units"), picture(_losses, "The loss at each step"))
    return


@app.cell
def _(fit):
    with errors_shown():
        _diagram = picture(draw_network(fit), "Nodes and edges", 640)
    mo.accordion({"The trained network": _diagram})
    return


@app.cell
def _(fits):
    _last = {name: max(each.history.loss[-1], 1e-99) for name, each in fits.items()}
    _least = min(_last.values())
    _ratios = table(
        ["solver", "last loss", "times the least"],
        *([name, f"{loss:.2g}", f"{loss / _least:.3g}"] for name, loss in _last.items()),
    )
    with errors_shown():
        _losses = learning.draw_losses(fits, new_figure(4.2, 3.2).subplots())
        _shown = picture(_losses, "The losses of the three solvers")
    mo.vstack([mo.md("### The three solvers together"), row(_shown, _ratios)])
    return


@app.cell
def _():
    mo.md(r"""
    ## What has it learned?

    With a small weight, a unit is close to its Taylor series, and its bias picks a power: $b = 0$
    makes a line, and $b = \log(2 - \sqrt3)$ a parabola. Type a polynomial. Two networks with a unit
    for each power learn it from −1 to 1: one with the biases frozen at those values, and one with
    them free. Then the coefficients are read back out. The experiment is Naveen Mathew's.
    """)
    return


@app.cell
def _():
    polynomial = mo.ui.text("3*x^2 + 2*x + 1", label="y =", full_width=True)
    mo.output.replace(polynomial)
    return (polynomial,)


@app.cell
def _(polynomial):
    with working("Training"):
        truth = polynomial_of(polynomial.value)
        _degree = truth.degree()
        _fixed = {"frozen": {"bias": ogive.polynomial_biases(_degree)}, "free": None}
        networks = {
            name: ogive.fit(X, truth(X), _degree, fixed=fixed).network
            for name, fixed in _fixed.items()
        }
        readings = [
            ogive.explain(each, X, degree=_degree, truth=truth).given for each in networks.values()
        ]
    return networks, readings, truth


@app.cell
def _(networks, readings, truth):
    _coefficients = np.array([truth.coef, *(each.coefficients for each in readings)])
    _decimals = 6 - int(np.log10(abs(truth.coef).max()))
    _powers = ["1", "x", "x²", "x³", "x⁴", "x⁵", "x⁶"]
    _read_back = table(
        ["term", "typed", *networks],
        *(
            [power, *(f"{each:z.7g}" for each in values.round(_decimals))]
            for power, values in zip(_powers, _coefficients.T, strict=False)
        ),
        ["RMS error", "", *(f"{each.mse**0.5:.1e}" for each in readings)],
        ["from −3 to 3", "", *(f"{each.wider_mse**0.5:.1e}" for each in readings)],
    )
    with errors_shown():
        _distances = learning.draw_distances(networks, truth, X, new_figure(4.2, 3.2).subplots())
        _shown = picture(_distances, "Each network's distance from the polynomial")
    row(_read_back, _shown)
    return


if __name__ == "__main__":
    app.run()
