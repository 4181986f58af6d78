"""The picture of an explanation with several inputs."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ogive.pictures.canvas import new_figure, style
from ogive.pictures.colours import ACCENT, CURVE
from ogive.results.explanation import InteractionsResult


def draw_interactions(found: InteractionsResult) -> Figure:
    """A row for each term: its size, and each unit's part in it. Blue stands for positive."""
    shown, terms = found.main_terms, found.given.coefficients
    rows, figure = np.arange(len(shown)), new_figure(9, 1.6 + 0.25 * max(len(shown), 4))
    sizes, units = figure.subplots(1, 2, sharey=True, width_ratios=[1, 2])
    signs = np.array(list(terms.values()))[shown] > 0
    sizes.barh(rows, found.sizes[shown], color=np.where(signs, CURVE, ACCENT))
    sizes.set_yticks(rows, [terms.labels[term] for term in shown], parse_math=False, usetex=False)
    sizes.set_title(f"Degree {found.degree}: {found.given.explained:.2%} of the network", size=10)
    style(sizes, "standard deviation of the term")

    if (parts := found.parts[:, shown].T).size:
        shares = parts / (abs(parts).max(axis=1, keepdims=True) + 1e-300)
        extent = 0.5, parts.shape[1] + 0.5, len(rows) - 0.5, -0.5
        image = units.imshow(shares, cmap="RdBu", vmin=-1, vmax=1, extent=extent)
        figure.colorbar(image, ax=units, label="over the largest in its row")
    units.set_aspect("auto")
    units.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    units.set_title("Which units give which terms", size=10)
    style(units, "unit")
    return figure
