"""`ogive batch` on a table."""

import re
import sys
from collections import Counter
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
from numpy.typing import NDArray

from ogive.cli.common import note
from ogive.cli.progress import progress_bar
from ogive.files.atomic import replacing
from ogive.fitting.fits import Fits, columns
from ogive.fitting.many import fit_many
from ogive.reports.summary import tally
from ogive.tables.curve_sets import CurveSet
from ogive.tables.table import naming

Parts = list[tuple[NDArray[np.intp], Fits]]

_FORMULA = re.compile(r"(?![+-]\d+\.?\d*([eE][+-]?\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r])")


def fit_table(
    curves: CurveSet, weighting: str, model: dict[str, Any], output: str | None, plot: str | None
) -> None:
    note(f"{curves.origin}: {curves.description}")
    parts: Parts = []
    with naming(curves.origin), progress_bar("curves", len(curves)) as advance:
        for numbers, x, y, sigma in curves.stacks():
            model[weighting] = sigma
            parts.append((numbers, fit_many(x, y, progress=advance, **model)))
    table = _results(curves, parts)
    if output:
        with replacing(output) as draft:
            pyarrow.csv.write_csv(table, draft)
    else:
        pyarrow.csv.write_csv(table, sys.stdout.buffer)
    statuses = Counter(status for _, fits in parts for status in fits.status.tolist())
    warned = sum(np.sum(fits.ok & fits.warnings.astype(bool)) for _, fits in parts)
    failed = sum(np.sum(~fits.ok) for _, fits in parts)
    note(f"Saved {output}\n" * bool(output) + tally(statuses, warned, failed))
    if plot:
        _draw(curves, parts, plot)


def _results(curves: CurveSet, parts: Parts) -> pyarrow.Table:
    tables = [
        pyarrow.table({name: pyarrow.array(each, from_pandas=True) for name, each in found.items()})
        for found in sorted((columns(fits) | {"#": numbers} for numbers, fits in parts), key=len)
    ]
    table = pyarrow.concat_tables(tables[::-1], promote_options="default")
    table = table.sort_by("#").drop_columns("#")
    for place, (heading, labels) in enumerate(curves.keys):
        while heading in table.column_names:
            heading += "_"
        table = table.add_column(place, _as_text(heading), [list(map(_as_text, labels))])
    return table


def _as_text(label: str) -> str:
    """An apostrophe keeps a spreadsheet from running a label as a formula."""
    return f"'{label}" if _FORMULA.match(label) else label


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
