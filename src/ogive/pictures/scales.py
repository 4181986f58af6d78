"""The x axis of a curve's picture: dates, or doses with room for a dose of zero."""

import math
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes

DOSES = "doses"
"""The id of a line whose x are doses that the axis must show."""

_ZERO_ROOM = 0.5  # In decades. The linear stretch that leads to a dose of zero.
_BREAK = "break"  # The id of the mark on that stretch.
_MOST_TICKS = 8


def date_axis(ax: Axes) -> None:
    locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def dose_axis(ax: Axes, drawn: Axes) -> None:
    """Make room for all the doses that are `drawn`, and label it with plain numbers."""
    doses = [np.asarray(line.get_xdata(), float) for line in drawn.lines if line.get_gid() == DOSES]
    x = np.concatenate(doses)
    least, most = x[x > 0].min(), x.max()
    decades = max(math.log10(most / least), 0.3)
    margin = 10 ** (0.04 * decades)
    if (x == 0).any():
        threshold = least / 10 ** (0.03 * decades)
        room = _ZERO_ROOM * max(decades / 4, 0.5)
        ax.set_xscale("symlog", linthresh=threshold, linscale=room)
        ax.set_xlim(-0.25 * threshold, most * margin)
        for mark in [each for each in ax.texts if each.get_gid() == _BREAK]:
            mark.remove()
        gap = {"facecolor": "white", "linewidth": 0, "pad": 0}
        at: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "ha": "center", "va": "center"}
        ax.text(threshold / 2, 0, "//", gid=_BREAK, bbox=gap, in_layout=False, **at)
    else:
        threshold = least / margin
        ax.set_xscale("log")
        ax.set_xlim(threshold, most * margin)
    powers = 10.0 ** np.arange(math.floor(math.log10(threshold)), math.log10(most) + 1)
    every = np.outer(powers, np.arange(1, 10))
    ticks = (every if decades < 0.8 else every[:, [0, 1, 4]] if decades < 2.3 else powers).ravel()
    ticks = ticks[(ticks >= threshold) & (ticks <= most * margin)]
    ax.set_xticks([*x[x == 0][:1], *ticks[:: len(ticks) // (_MOST_TICKS + 1) + 1]])
    ax.xaxis.set_minor_locator(ticker.FixedLocator(every[every >= threshold].tolist()))
    ax.xaxis.set_major_formatter(lambda value, _: plain(value))
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())


def plain(value: Any, digits: int = 4) -> str:
    """A tick's label: 0.01 and 1000, where Matplotlib would write powers of ten."""
    if np.asarray(value).dtype.kind == "M":
        return str(np.asarray(value).astype("datetime64[D]"))
    if 1 <= abs(value) < 1e6:
        return np.format_float_positional(value, digits, fractional=False, trim="-")
    return f"{value:.{digits}g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
