"""How a sigmoid network learns a function: built from indicators, then trained.

    python examples/learning.py [FOLDER]

The figures go to FOLDER, by default build/learning. The construction follows Cybenko (1989) and
the visual proof in Michael Nielsen's "Neural Networks and Deep Learning".
"""

import sys
from pathlib import Path

import matplotlib
import numpy as np

import ogive
from ogive.pictures.animation import save_animation
from ogive.pictures.canvas import new_figure, save_figure
from ogive.pictures.diagram import draw_network
from ogive.pictures.learning import draw_curves, draw_indicator, draw_losses, draw_staircases

RATE, STEPS = 0.05, 20_000
SIZES = 5, 25, 30, 50
X = np.linspace(-1, 1, 200)
SOLVERS = {
    "gradient descent": ogive.GradientDescent(RATE, STEPS),
    "Adam": ogive.Adam(RATE, STEPS),
    "default solver": None,
}


def nielsen(x):
    u = (x + 1) / 2
    return 0.2 + 0.4 * u**2 + 0.3 * u * np.sin(15 * u) + 0.05 * np.cos(50 * u)


TARGETS = {
    "x²": X**2,
    "sin(πx)": np.sin(np.pi * X),
    "|x|": abs(X),
    "Nielsen's": nielsen(X),
}


def build(folder):
    """With no training at all: a step, an indicator, a staircase."""
    y = TARGETS["Nielsen's"]
    staircases = [ogive.from_indicators(X, y, count) for count in (10, 20, 30, 40)]
    save_figure(draw_indicator(), folder / "learning-indicator.png")
    save_figure(draw_staircases(X, y, staircases), folder / "learning-staircases.png")


def train():
    """Every solver at every size on every target. The study's network has no offset."""
    print(f"RMS error, after {STEPS:,} steps at rate {RATE} or the default solver's own stop\n")
    print(f"{'function':<10}{'units':>6}" + "".join(f"{name:>18}" for name in SOLVERS))
    fits = {}
    for target, y in TARGETS.items():
        for units in SIZES:
            row = fits[target, units] = {
                name: ogive.fit(X, y, units, offset=False, solver=solver)
                for name, solver in SOLVERS.items()
            }
            print(f"{target:<10}{units:>6}" + "".join(f"{fit.rmse:>18.1e}" for fit in row.values()))
    return fits


def draw_sizes(fits):
    """Gradient descent alone: what more units buy."""
    figure = new_figure(8, 5.4)
    for ax, target in zip(figure.subplots(2, 2).flat, TARGETS, strict=True):
        draw_curves({f"{n} units": fits[target, n]["gradient descent"] for n in SIZES}, ax)
        ax.set(title=target, xlabel="", ylabel="")
        ax.get_legend().remove()
    figure.legend(
        *ax.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
    return figure


def draw_race(fits):
    figure = new_figure(9, 3.4)
    curves, losses = figure.subplots(1, 2)
    draw_curves(fits, curves)
    draw_losses(fits, losses)
    return figure


def main(folder):
    matplotlib.use("agg")
    folder.mkdir(parents=True, exist_ok=True)
    build(folder)
    fits = train()
    small = fits["sin(πx)", 5]["gradient descent"]
    save_figure(draw_network(small.network), folder / "learning-network.png")
    save_figure(draw_sizes(fits), folder / "learning-sizes.png")
    save_figure(draw_race(fits["Nielsen's", 30]), folder / "learning-solvers.png")
    save_animation(fits["sin(πx)", 30]["gradient descent"], folder / "learning-training.gif")
    print(f"\nThe figures are in {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "build/learning"))
