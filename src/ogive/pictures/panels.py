"""Many fits as small panels. They share one Axes, since a thousand of those take a minute."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ogive.model.arrays import Array
from ogive.model.axis import Axis
from ogive.network import Network
from ogive.pictures.arrangement import arrange, titles
from ogive.pictures.canvas import new_figure
from ogive.pictures.colours import ACCENT, CURVE, DATA
from ogive.pictures.scales import plain
from ogive.solvers.samples import Samples

MOST_PANELS = 1536

_FLAT, _SHADE = "#999999", "#F3F3F3"
_MOST_DOTS = 400
# Panels share a scale if the usual curve fills this share of it, without this share of odd ones.
_VISIBLE, _ODD = 0.2, 0.03
_MOST_WITH_OWN_SCALES = 400  # More panels are too small for numbers, which are slow to draw too.
# A panel's frame and the room for its curve, in a cell of 1 × 1: lower left and upper right.
_FRAME = np.array([[0.03, 0.03], [0.97, 0.83]])
_ROOM = np.array([[0.07, 0.10], [0.93, 0.76]])
_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class Panel(NamedTuple):
    """One curve. If it could not be fitted, it has no network and no samples."""

    labels: tuple[str, ...]
    status: str
    has_warnings: bool
    network: Network | None
    samples: Samples | None


def draw_panels(panels: list[Panel], xlabel: str, ylabel: str) -> Figure:
    """Wells keep their places on the plate. Panels share their scales unless that hides much."""
    cells, across, down = arrange([panel.labels for panel in panels])
    columns, rows = cells.max(axis=0) + 1
    size = float(np.clip(13 / columns, 0.8, 1.5 if rows > 6 else 2.6))
    figure = new_figure(max(size * columns + 0.7 + bool(down), 7.0), 0.75 * size * rows + 1.2)
    ax = figure.subplots()
    corners = np.column_stack([cells[:, 0], rows - 1 - cells[:, 1]])
    font = float(np.clip(7 * size, 6, 10))
    text: dict[str, Any] = _TEXT | {"fontsize": font}
    length = int(size * 115 / font)
    for column, title in enumerate(titles(across, length)):
        ax.text(column + 0.5, rows - 0.1, title, ha="center", **text)
    for row, title in enumerate(titles(down, 24)):
        ax.text(columns + 0.02, rows - row - 0.57, title, va="center", **text)
    own = [] if across else titles([", ".join(panel.labels) for panel in panels], length)
    for title, (left, bottom) in zip(own, corners, strict=False):
        ax.text(left + 0.04, bottom + 0.86, title, in_layout=False, **text)
    for panel, (left, bottom) in zip(panels, corners, strict=True):
        if panel.status == "flat" or panel.network is None:
            colour = ACCENT if panel.network is None else DATA
            ax.text(left + 0.5, bottom + 0.66, panel.status, ha="center", color=colour, **text)
    frame = _FRAME[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]
    ax.add_collection(PolyCollection(list(corners[:, None] + frame), facecolors=_SHADE))
    ax.spines[:].set_visible(False)
    ax.set(xlim=(0, columns), ylim=(0, rows), xticks=[], yticks=[])
    ax.tick_params(labelsize=font - 1, length=2, pad=1)

    if drawn := [index for index, panel in enumerate(panels) if panel.samples is not None]:
        notes = _draw_curves(ax, [panels[index] for index in drawn], corners[drawn], size, font)
        ax.set_xlabel(xlabel + notes[0], **_TEXT)
        ax.set_ylabel(ylabel + notes[1], **_TEXT)
    kinds = {"fit": CURVE, "fit with a warning": ACCENT, "flat": _FLAT}
    lines = [Line2D([], [], color=colour) for colour in kinds.values()]
    figure.legend(lines, list(kinds), loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw_curves(
    ax: Any, panels: list[Panel], corners: Array, size: float, font: float
) -> list[str]:
    """Returns a note on the scale of x, and one on that of y."""
    dots, lines = zip(*map(_dots_and_line, panels), strict=True)
    low, high = (np.array([end(each, axis=0) for each in dots]) for end in (np.min, np.max))
    is_flat = np.array([panel.status == "flat" for panel in panels])
    typical = np.median((high - low)[~is_flat | is_flat.all()], axis=0)
    common = np.array([low.min(axis=0), high.max(axis=0)])
    # A curve that passes the usual ends by a little is not odd.
    little = typical / 2
    fences = np.quantile(low, _ODD, axis=0) - little, np.quantile(high, 1 - _ODD, axis=0) + little
    usual = [
        low.min(axis=0, where=low >= fences[0], initial=np.inf),
        high.max(axis=0, where=high <= fences[1], initial=-np.inf),
    ]
    common = np.where(typical >= _VISIBLE * np.ptp(common, axis=0), common, usual)
    has_scale = (typical >= _VISIBLE * np.ptp(common, axis=0)) | [False, is_flat.all()]
    is_shared = has_scale & (low >= common[0]) & (high <= common[1])
    low, high = np.where(is_shared, common[0], low), np.where(is_shared, common[1], high)
    middle, extent = low / 2 + high / 2, high - low
    widened = is_flat & (~is_shared[:, 1] | is_flat.all())  # A flat curve should look flat.
    extent[widened, 1] = np.maximum(2 * extent[widened, 1], typical[1])
    extent[extent == 0] = 1.0

    def placed(shapes: tuple[Array, ...]) -> list[Array]:
        shares = (0.5 + (each - middle[i]) / extent[i] for i, each in enumerate(shapes))
        inside = (np.clip(_ROOM[0] + each * np.ptp(_ROOM, axis=0), *_FRAME) for each in shares)
        return [corner + each for corner, each in zip(corners, inside, strict=True)]

    points = np.concatenate(placed(dots))
    dot_size = float(np.clip(14 * size / math.sqrt(len(points) / len(dots)), 1.3, 3.5))
    is_dense = len(points) > 20_000
    ax.plot(*points.T, "o", color=DATA, markersize=dot_size, markeredgewidth=0, rasterized=is_dense)
    colours = [ACCENT if panel.has_warnings else CURVE for panel in panels]
    colours = np.where(is_flat, _FLAT, colours).tolist()
    ax.add_collection(LineCollection(placed(lines), colors=colours, linewidths=1.0, zorder=3))

    assert panels[0].samples is not None
    scale, notes = panels[0].samples.axis.scale, []
    for way, axis in enumerate([Axis(scale), Axis()]):
        ends = middle[:, way, None] + extent[:, way, None] * [-0.5, 0.5]
        shared, own = is_shared[:, way], np.flatnonzero(~is_shared[:, way])
        if shared.any():
            _draw_ticks(ax, way, axis, ends[shared.argmax()], np.unique(corners[:, way]), panels)
        if len(own) <= _MOST_WITH_OWN_SCALES:
            _write_ends(ax, way, axis.to_x(ends[own]), corners[own], font)
        note = ", unless a panel gives its own range" if shared.any() else ", scaled for each panel"
        notes.append(", logarithmic" * (axis.scale == "log") + note * bool(len(own)))
    return notes


def _draw_ticks(
    ax: Any, way: int, axis: Axis, ends: Array, cells: Array, panels: list[Panel]
) -> None:
    """A scale that all panels share, beside each row or below each column."""
    if axis.scale == "log":
        least = min(
            panel.samples.span[0] + panel.samples.axis.origin for panel in panels if panel.samples
        )
        decades = MaxNLocator(3, integer=True).tick_values(
            *np.array([least, ends[1]]) / math.log(10)
        )
        ticks = np.array([each for each in np.multiply(decades, math.log(10)) if each >= least])
    elif axis.scale == "date":
        ticks = np.ceil(ends[:1])
    else:
        ticks = np.array(MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(*ends))
    shares = (ticks - ends[0]) / (ends[1] - ends[0])
    is_inside = abs(shares - 0.5) <= 0.54
    places = cells[:, None] + _ROOM[0, way] + shares[is_inside] * np.ptp(_ROOM[:, way])
    labels = [plain(each) for each in axis.to_x(ticks[is_inside])] * len(cells)
    (ax.yaxis if way else ax.xaxis).set_ticks(places.ravel(), labels)


def _write_ends(ax: Any, way: int, ends: Array, corners: Array, font: float) -> None:
    """Each panel's own range, in its corners."""
    text = _TEXT | {"fontsize": font - 1, "in_layout": False, "zorder": 4}
    text["bbox"] = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5}
    for (left, bottom), (low, high) in zip(corners, ends, strict=True):
        if way:
            ax.text(left + 0.04, bottom + _ROOM[0, 1], plain(low, 3), va="center", **text)
            ax.text(left + 0.04, bottom + _ROOM[1, 1], plain(high, 3), va="center", **text)
        else:
            ax.text(
                left + 0.96,
                bottom + 0.05,
                f"{plain(low, 3)} to {plain(high, 3)}",
                ha="right",
                **text,
            )


def _dots_and_line(panel: Panel) -> tuple[Array, Array]:
    """Rows of (u, y), with u on an axis whose origin is 0."""
    samples, network = panel.samples, panel.network
    assert samples is not None
    assert network is not None
    (low, high), shown = samples.span, slice(None, None, -(-len(samples) // _MOST_DOTS))
    u = np.maximum(samples.u[shown], low - 0.1 * (high - low))  # Doses of zero sit at the left.
    grid, origin = np.linspace(u.min(), high, 150), samples.axis.origin
    values = network.at_u(np.append(samples.u.min(), grid[1:]))
    dots = np.column_stack([u + origin, samples.y[shown]])
    return dots, np.column_stack([grid + origin, values])
