"""Two sigmoids as a polynomial basis: biases frozen where theory puts them, against biases free.

    python examples/frozen_biases.py [FOLDER]

The figures go to FOLDER, by default build/frozen_biases. The experiment and the trained weights
are from Naveen Mathew's article (repository SNaveenMathew/ml_book).
"""

import math
import sys
import time
from pathlib import Path

import matplotlib
import numpy as np

import ogive
from ogive.fitting.constructions import polynomial_biases
from ogive.model.calculus import sigmoid_derivative
from ogive.pictures.canvas import new_figure, save_figure, style
from ogive.pictures.colours import ACCENT, CURVE
from ogive.pictures.learning import draw_distances

X = np.random.RandomState(1).randn(10_000)
BIASES = [0, math.log(2 - math.sqrt(3))]
ARTICLE = {
    "frozen": ogive.Network([0.192, 0.396], BIASES, [-549.653, 427.676], 185.346),
    "free": ogive.Network(
        [-1.0866661, 0.85507196], [-3.102202, -2.7769487], [51.564045, 91.12118], -6.4819527
    ),
}
# Each of the article's conclusions says that a figure is smaller with one kind of bias.
CLAIMS = [
    ("more predictable outside the data", "MSE at 3x", "frozen"),
    ("more collinear", "1 - |correlation|", "frozen"),
    ("less accurate", "MSE", "free"),
]


def parabola(x):
    return 3 * x**2 + 2 * x + 1


def print_row(label, cells):
    print(f"{label:<22}" + "".join(f"{cell:>19}" for cell in cells))


def converge(name):
    fixed = {"bias": BIASES} if name == "frozen" else None
    ogive.fit(X, parabola(X), 2, fixed=fixed)  # The first call loads compiled code.
    start = time.perf_counter()
    fit = ogive.fit(X, parabola(X), 2, fixed=fixed)
    print(f"{name}: {fit.status} in {1000 * (time.perf_counter() - start):.0f} ms")
    for warning in fit.warnings:
        print(f"  {warning}")
    return fit.network


def figures_of(explanation):
    given = explanation.given
    return {
        "MSE": given.mse,
        "MSE after the refit": explanation.refit.mse,
        "MSE at 3x": given.wider_mse,
        "correlation": explanation.correlation[0, 1],
        "1 - |correlation|": 1 - abs(explanation.correlation[0, 1]),
        "sum of |height|": abs(given.height).sum(),
        **{f"coefficient of x^{k}": given.coefficients[k] for k in (2, 1, 0)},
    }


def compare(explanations):
    figures = {key: figures_of(explanation) for key, explanation in explanations.items()}
    print_row("", (", ".join(key) for key in figures))
    for label in figures["article", "free"]:
        print_row(label, (f"{each[label]:.6g}" for each in figures.values()))
    print("\nThe article concludes that with frozen biases the network is")
    for claim, label, smaller in CLAIMS:
        print(f"- {claim}:")
        for stage in "article", "converged":
            pair = {name: figures[stage, name][label] for name in ARTICLE}
            holds = "holds" if min(pair, key=pair.get) == smaller else "does not hold"
            evidence = f"{label} is {pair['frozen']:.3g} frozen, {pair['free']:.3g} free"
            print(f"    {stage + ':':<11}{holds} ({evidence})")


def compare_derivatives(explanation, step=1e-3):
    """The article estimates derivatives by forward differences."""
    print_row("median", ["exact", "forward difference", "in the argument"])
    for number, unit in enumerate(explanation.units, 1):
        values = ogive.Network(unit.weight, unit.bias, 1)(X + step * np.arange(3)[:, None])
        for order, exact in enumerate([unit.first, unit.second], 1):
            forward = np.diff(values, order, axis=0)[0] / step**order
            in_argument = sigmoid_derivative(unit.weight * X + unit.bias, order)
            medians = exact.median, np.median(forward), np.median(in_argument)
            print_row(f"unit {number}, derivative {order}", (f"{each:.4g}" for each in medians))


def draw_biases():
    """Where each derivative of σ vanishes, the one before it is at an extreme."""
    z, figure = np.linspace(-6, 6, 400), new_figure(9, 2.7)
    for power, bias in enumerate(polynomial_biases(3), 1):
        ax = figure.add_subplot(1, 3, power)
        ax.axhline(0, color="0.8", linewidth=0.8)
        ax.axvline(bias, color="0.5", linewidth=0.8, linestyle=":")
        for order, colour in (power, CURVE), (power + 1, ACCENT):
            ax.plot(z, sigmoid_derivative(z, order), color=colour, label="σ" + "′" * order)
        ax.plot(bias, 0, "o", color=ACCENT)
        ax.set_title(f"power {power}: bias {bias:.4g}", fontsize="medium")
        ax.legend(frameon=False, fontsize="small", loc="upper right")
        style(ax, "z")
    return figure


def build_without_training():
    coefficients, x = [1, -2, 0, 3, 0, -1], np.linspace(-2, 2, 100_001)
    for tol in 1e-3, 1e-8, 1e-12:
        network = ogive.from_polynomial(coefficients, (-2, 2), tol=tol)
        error = abs(network(x) - np.polynomial.Polynomial(coefficients)(x)).max()
        print(f"tol {tol:.0e}: {network.units} units, largest error {error:.1e}")


def main(folder):
    matplotlib.use("agg")
    folder.mkdir(parents=True, exist_ok=True)
    print("== The default solver on y = 3x^2 + 2x + 1\n")
    networks = {("article", name): network for name, network in ARTICLE.items()}
    networks |= {("converged", name): converge(name) for name in ARTICLE}
    explanations = {
        key: ogive.explain(network, X, truth=parabola, contours=("weight1", "weight2"))
        for key, network in networks.items()
    }
    for name in ARTICLE:
        print(f"\n== The article's network with {name} biases\n\n{explanations['article', name]}")
    print("\n== Derivatives of the article's frozen units\n")
    compare_derivatives(explanations["article", "frozen"])
    print("\n== Frozen against free\n")
    compare(explanations)
    print("\n== 1 - 2x + 3x^3 - x^5 on [-2, 2], with no training\n")
    build_without_training()

    save_figure(draw_biases(), folder / "polynomial-biases.png")
    labelled = {", ".join(key): network for key, network in networks.items()}
    errors = draw_distances(labelled, parabola, X, new_figure(8, 3.8).subplots())
    save_figure(errors, folder / "polynomial-errors.png")
    for (stage, name), explanation in explanations.items():
        save_figure(explanation.plot(), folder / f"polynomial-{stage}-{name}.png")
    print(f"\nThe figures are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "build/frozen_biases"))
