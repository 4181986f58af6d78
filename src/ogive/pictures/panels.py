"""Many fits as small panels. They share one Axes, since a thousand of those take a minute."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ogive.model.arrays import Array
from ogive.model.axis import Axis
from ogive.network import Network
from ogive.pictures.canvas import new_figure
from ogive.pictures.colours import ACCENT, CURVE, DATA
from ogive.solvers.samples import Samples

MOST_PANELS = 1536

_FLAT = "#999999"
_MOST_DOTS = 400
# A panel's frame and the room for its curve, in a cell of 1 × 1: lower left and upper right.
_FRAME = np.array([[0.03, 0.03], [0.97, 0.81]])
_ROOM = np.array([[0.07, 0.08], [0.93, 0.76]])


class Panel(NamedTuple):
    """One curve. If it could not be fitted, it has no network and no samples."""

    labels: tuple[str, ...]
    status: str
    has_warnings: bool
    network: Network | None
    samples: Samples | None


def draw_panels(panels: list[Panel], xlabel: str, ylabel: str) -> Figure:
    """Wells keep their places on the plate. Panels share their scales unless that hides much."""
    cells = _cells([panel.labels for panel in panels])
    columns, rows = cells.max(axis=0) + 1
    size = float(np.clip(min(13 / columns, 13 / rows), 0.8, 2.6))
    figure = new_figure(max(size * columns, 7.0), 0.8 * size * rows + 0.7)
    ax = figure.subplots()
    corners = np.column_stack([cells[:, 0], rows - 1 - cells[:, 1]])
    font = float(np.clip(7 * size, 6, 10))
    text: dict[str, Any] = {"fontsize": font, "parse_math": False, "usetex": False}
    for panel, (left, bottom) in zip(panels, corners, strict=True):
        title = _shortened(", ".join(panel.labels), int(size * 105 / font))
        ax.text(left + 0.04, bottom + 0.84, title, in_layout=False, **text)
        if panel.status == "flat" or panel.network is None:
            colour = ACCENT if panel.network is None else DATA
            ax.text(left + 0.5, bottom + 0.6, panel.status, ha="center", color=colour, **text)
    frame = _FRAME[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]
    ax.add_collection(PolyCollection(list(corners[:, None] + frame), facecolors="#F3F3F3"))
    ax.set(xlim=(0, columns), ylim=(0, rows))
    ax.set_axis_off()

    drawn = [index for index, panel in enumerate(panels) if panel.samples is not None]
    if drawn:
        ranges = _draw_curves(ax, [panels[index] for index in drawn], corners[drawn], size)
        caption = f"Across: {xlabel}, {ranges[0]}.   Up: {ylabel}, {ranges[1]}."
        figure.suptitle(caption, **text | {"fontsize": 10})
    kinds = {"fit": CURVE, "fit with a warning": ACCENT, "flat": _FLAT}
    lines = [Line2D([], [], color=colour) for colour in kinds.values()]
    figure.legend(lines, list(kinds), loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw_curves(ax: Any, panels: list[Panel], corners: Array, size: float) -> list[str]:
    """Returns the scales of x and y in words."""
    dots, lines = zip(*map(_dots_and_line, panels), strict=True)
    low, high = (np.array([end(each, axis=0) for each in dots]) for end in (np.min, np.max))
    is_flat = np.array([panel.status == "flat" for panel in panels])
    typical = np.median((high - low)[~is_flat | is_flat.all()], axis=0)
    is_shared = (typical >= 0.2 * (high.max(axis=0) - low.min(axis=0))) | [False, is_flat.all()]
    low, high = np.where(is_shared, low.min(0), low), np.where(is_shared, high.max(0), high)
    assert panels[0].samples is not None
    axes = Axis(panels[0].samples.axis.scale), Axis()
    words = [
        " to ".join(_shown(axis.to_x(end[0, i])) for end in (low, high))
        if is_shared[i]
        else "scaled for each panel"
        for i, axis in enumerate(axes)
    ]
    if is_shared[0] and axes[0].scale == "log":  # The left end may stand for a dose of zero.
        least = min(panel.samples.domain[0] for panel in panels if panel.samples)
        words[0] = f"{_shown(np.asarray(least))} to {words[0].partition(' to ')[2]}"
    words[0] += ", logarithmic" * (axes[0].scale == "log")
    middle, extent = low / 2 + high / 2, high - low
    if not is_shared[1] or is_flat.all():  # A flat curve should look flat.
        extent[is_flat, 1] = np.maximum(10 * extent[is_flat, 1], typical[1])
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
    return words


def _dots_and_line(panel: Panel) -> tuple[Array, Array]:
    """Rows of (u, y), with u on an axis whose origin is 0."""
    samples, network = panel.samples, panel.network
    assert samples is not None
    assert network is not None
    (low, high), shown = samples.span, slice(None, None, -(-len(samples) // _MOST_DOTS))
    u = np.maximum(samples.u[shown], low - 0.1 * (high - low))  # Doses of zero sit at the left.
    grid, origin = np.linspace(low, high, 150), samples.axis.origin
    dots = np.column_stack([u + origin, samples.y[shown]])
    return dots, np.column_stack([grid + origin, network.at_u(grid)])


def _cells(labels: list[tuple[str, ...]]) -> Any:
    """The column and row of each panel: by well, by two labels, or else in reading order."""
    wells = [re.fullmatch(r"([A-Pa-p])(\d\d?)", " ".join(each)) for each in labels]
    places: list[tuple[Any, ...]] = []
    if all(wells):
        places = [(int(well[2]), ord(well[1].upper())) for well in wells if well]
    elif len(labels[0]) == 2:
        across, down = (list(dict.fromkeys(each[i] for each in labels)) for i in (1, 0))
        places = [(across.index(second), down.index(first)) for first, second in labels]
    if len(set(places)) == len(labels):
        cells = np.column_stack(
            [np.unique(each, return_inverse=True)[1] for each in np.transpose(places)]
        )
        columns, rows = cells.max(axis=0) + 1
        if columns * rows <= 2 * len(labels) and columns <= 12 * rows and rows <= 2 * columns:
            return cells
    columns = min(math.ceil(math.sqrt(1.5 * len(labels))), len(labels))
    return np.column_stack(np.divmod(np.arange(len(labels)), columns)[::-1])


def _shortened(text: str, length: int) -> str:
    text = "".join(filter(str.isprintable, text))
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[:half]}…{text[-half:]}"


def _shown(value: Any) -> str:
    return str(value.astype("datetime64[D]")) if value.dtype.kind == "M" else f"{value:.4g}"
