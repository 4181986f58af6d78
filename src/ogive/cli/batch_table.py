"""`ogive batch` on a table."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray

from ogive.cli.common import note
from ogive.cli.csv_output import as_table, write_csv
from ogive.cli.progress import progress_bar
from ogive.cli.questions import Questions
from ogive.fitting.fits import Fits
from ogive.fitting.many import fit_many
from ogive.inference.crossings import Crossing
from ogive.reports.summary import beyond_in_words, show_x, tally
from ogive.reports.table import columns
from ogive.tables.curve_sets import CurveSet
from ogive.tables.table import naming

Parts = list[tuple[NDArray[np.intp], Fits]]


def fit_table(
    curves: CurveSet,
    weighting: str,
    model: dict[str, Any],
    questions: Questions,
    output: str | None,
    plot: str | None,
) -> None:
    note(f"{curves.origin}: {curves.description}")
    parts: Parts = []
    with naming(curves.origin), progress_bar("curves", len(curves)) as advance:
        for numbers, x, y, sigma in curves.stacks():
            if questions.x_range:
                y = np.where(questions.is_in_range(x), y, np.nan)
            model[weighting] = sigma
            parts.append((numbers, fit_many(x, y, progress=advance, **model)))
    statuses = Counter(status for _, fits in parts for status in fits.status.tolist())
    if questions.x_range and set(statuses) == {"no data"}:
        raise ValueError(
            f"{curves.origin}: --range leaves none of its rows, "
            f"whose x run from {show_x(np.nanmin(x))} to {show_x(np.nanmax(x))}"
        )
    write_csv(curves.keys, _results(parts, questions), output)
    warned = sum(np.sum(fits.ok & fits.warnings.astype(bool)) for _, fits in parts)
    note(tally(statuses, warned, sum(np.sum(~fits.ok) for _, fits in parts)))
    if plot:
        _draw(curves, parts, plot)


def _results(parts: Parts, questions: Questions) -> pyarrow.Table:
    tables, goals = [], questions.goals("crossing_{:g}").items()
    changes = (np.nansum(fits.height * np.sign(fits.weight), axis=1) for _, fits in parts)
    most_rise = sum(np.sign(each).sum() for each in changes) > 0
    for numbers, fits in parts:
        asked = {name: _in_words(fits, goal, most_rise) for name, goal in goals}
        tables.append(as_table(columns(fits, questions.direction, asked) | {"#": numbers}))
    tables.sort(key=lambda table: -table.num_columns)
    return pyarrow.concat_tables(tables, promote_options="default").sort_by("#").drop_columns("#")


def _in_words(fits: Fits, goal: dict[str, float], most_rise: bool) -> Crossing:
    """A level that the data do not reach is said so, and gets no number."""
    found = fits.crossings(**goal)
    if most_rise and "y" in goal and fits.axis.scale == "log":
        # Among inhibitions, one that stays above the level is no weak drug, unlike a viability.
        is_above = np.isnan(found.x) & (fits.features().peak.value > goal["y"])
        found.lower[is_above] = 0.0
    cells = np.array(pyarrow.array(found.x, from_pandas=True).cast("string").fill_null(""), object)
    for row in np.flatnonzero(np.isnan(found.x) & fits.ok):
        words = beyond_in_words(found.lower[row], found.upper[row], fits.axis.scale)
        cells[row] = words or (
            "rises and falls"
            if "fraction" in goal and np.isnan(found.upper[row])
            else "not reached"
        )
    return found._replace(x=cells)


def _draw(curves: CurveSet, parts: Parts, path: str) -> None:
    from ogive.pictures.canvas import save_figure
    from ogive.pictures.panels import MOST_PANELS, Panel, draw_panels

    panels = {}
    for numbers, fits in parts:
        for row in np.flatnonzero(numbers < MOST_PANELS).tolist():
            fit = fits[row] if fits.ok[row] else None
            panels[numbers[row]] = Panel(
                tuple(labels[numbers[row]] for _, labels in curves.keys),
                str(fits.status[row]),
                bool(fits.warnings[row]),
                fit.network if fit else None,
                fit.samples if fit else None,
            )
    ordered = [panels[number] for number in sorted(panels)]
    save_figure(draw_panels(ordered, curves.x_name, curves.y_name), path)
    note(f"Drew {path}" + f", with the first {MOST_PANELS:,} curves" * (len(curves) > MOST_PANELS))
