"""What all pictures share: colours, figures, labels and saving."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from PIL.ExifTags import Base
from PIL.Image import Exif

from ogive.files.atomic import replacing
from ogive.pictures.colours import DATA

_UNSIGNED = ".jpg", ".jpeg", ".tif", ".tiff", ".webp"
_MOST_DOTS = 20_000


def new_figure(width: float, height: float) -> Figure:
    """A figure that `pyplot.show` and notebooks will display."""
    from matplotlib import pyplot  # Choosing a backend is slow, and not needed for given axes.

    return pyplot.figure(figsize=(width, height), layout="constrained")


def curve_axes(ax: Any, height_ratios: list[int]) -> list[Axes]:
    """The caller's Axes for a curve, and perhaps one for its errors; or else a new pair."""
    if ax is None:
        ax = new_figure(7.5, 5.2).subplots(2, sharex=True, height_ratios=height_ratios)
    axes = list(np.ravel(ax))
    if len(axes) not in (1, 2) or not all(isinstance(each, Axes) for each in axes):
        raise TypeError(f"ax must be a Matplotlib Axes or a pair of them, not {ax!r:.60}")
    return axes


def figure_of(ax: Axes) -> Figure:
    figure: Any = ax.figure
    return figure.figure  # type: ignore[no-any-return]


def style(ax: Axes, xlabel: str | None = None, ylabel: str | None = None) -> None:
    """Label axes. A label may be a user's column name, so it is never read as mathematics."""
    ax.spines[["top", "right"]].set_visible(False)
    if xlabel is not None:
        ax.set_xlabel(xlabel, parse_math=False, usetex=False)
    if ylabel is not None:
        ax.set_ylabel(ylabel, parse_math=False, usetex=False)


def thinned(count: int) -> slice:
    """The samples to draw. An odd stride does not fall into step with data that alternate."""
    return slice(None, None, -(-count // _MOST_DOTS) | 1)


def draw_dots(ax: Axes, x: Any, y: Any, **style: Any) -> None:
    """Samples, the smaller the more there are."""
    shown, is_dense = thinned(len(x)), len(x) > 1000
    size = 1.5 if is_dense else 3 if len(x) > 60 else 4.5
    dots: Any = {"color": DATA, "alpha": 0.7, "markersize": size, "markeredgewidth": 0}
    dots |= {"marker": "o"} | style
    ax.plot(x[shown], y[shown], linestyle="", rasterized=is_dense, **dots)


def check_picture_name(path: str | PathLike[str]) -> None:
    if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise ValueError(f"{path}: a picture's name must end in .png, .svg, .pdf or the like")


def save_figure(figure: Figure, path: str | PathLike[str]) -> None:
    """Write a figure in the format of its suffix, and close it."""
    from matplotlib import pyplot

    check_picture_name(path)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=130, **_signature(draft.suffix.lower()))
    pyplot.close(figure)


def _signature(suffix: str) -> dict[str, Any]:
    """A command replaces only pictures that name Matplotlib, as most formats do by themselves."""
    exif = Exif()
    exif[Base.Software] = "Matplotlib"
    return {"pil_kwargs": {"exif": exif}} if suffix in _UNSIGNED else {}
