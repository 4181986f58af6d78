"""`ogive fit`."""

import re
from typing import TYPE_CHECKING, Any

import click

from ogive.cli import common
from ogive.cli.modelling import modelling_options
from ogive.cli.reading import Reader, reading_options

if TYPE_CHECKING:
    from ogive.tables import Selection, Table


_LISTED = 8


@click.command("fit")
@click.argument("file")
@click.option(
    "--x",
    "x_columns",
    multiple=True,
    metavar="COLUMN",
    help="A name, or a number from 1. Repeat it for several inputs.",
)
@click.option(
    "--y",
    "y_columns",
    multiple=True,
    metavar="COLUMN",
    help="Repeat it to pool replicates. [default: columns x and y, or the first two with numbers]",
)
@click.option(
    "--rows", metavar="A:B", help="Only these data rows, counted from 0 as in a Python slice."
)
@click.option(
    "--range", "x_range", nargs=2, metavar="LOW HIGH", help="Only rows with x in this range."
)
@modelling_options
@click.option(
    "--start", metavar="MODEL", help="Descend from a saved model, in place of the search."
)
@click.option(
    "--crossing", type=float, multiple=True, metavar="Y", help="Report where the curve reaches Y."
)
@click.option(
    "--ec",
    type=click.FloatRange(0, 100, min_open=True, max_open=True),
    multiple=True,
    metavar="PERCENT",
    help="Report where it has made this share of its change: 50 for EC50.",
)
@common.json_option
@common.save_option
@common.plot_option
@reading_options
def command(
    file: str,
    x_columns: tuple[str, ...],
    y_columns: tuple[str, ...],
    sigma: str | None,
    weighting: str,
    rows: str | None,
    x_range: tuple[str, str] | None,
    model: dict[str, Any],
    start: str | None,
    crossing: tuple[float, ...],
    ec: tuple[float, ...],
    as_json: bool,
    save: str | None,
    plot: str | None,
    reader: Reader,
) -> None:
    """Fit a curve from a table.

    FILE is delimited text, a workbook or a .npy file; - reads standard input.
    """
    for name, given in {"--range": x_range, "--crossing": crossing, "--ec": ec}.items():
        if given and len(x_columns) > 1:
            raise ValueError(f"{name} needs one --x column, not {len(x_columns)}")
    common.check_outputs([file, start], save, plot)
    common.prepare_plot(plot)
    table = reader.read(file)
    inputs, replicates = max(len(x_columns), 1), max(len(y_columns), 1)
    selection = _selected(table, x_columns, y_columns, sigma)
    selection = _narrowed(selection, rows, x_range, table.origin)

    import numpy as np

    from ogive.fitting.fit import fit
    from ogive.fitting.load import load
    from ogive.tables.table import naming

    x = np.tile(np.column_stack(selection.columns[:inputs]), (replicates, 1))
    y = np.concatenate(selection.columns[inputs : inputs + replicates])
    model[weighting] = np.tile(selection.columns[-1], replicates) if sigma else None
    first = load(start) if start else None
    with naming(table.origin):
        found = fit(x, y, start=first, **model)
    common.note(f"{table.origin}: {selection.describe()}")
    if not y_columns:
        unused = [number for number in table.numeric if number not in selection.numbers]
        _note_some(
            "Not used: ",
            [f"{number} {table.names[number - 1]!r}" for number in unused],
            " (choose with --x and --y)",
        )
    aside = zip(*np.divmod(found.outliers, len(selection.lines)), strict=True)
    places = [
        f"line {selection.lines[row]} of {selection.names[inputs + column]!r}"
        for column, row in aside
    ]
    _note_some("Set aside as outliers: ", places)

    levels = {f"y = {value:g}": found.crossings(value) for value in crossing}
    levels |= {f"EC{share:g}": found.crossings(fraction=share / 100) for share in ec}
    if as_json:
        used = {"columns": selection.names, "lines": selection.lines[[0, -1]]}
        common.echo_json(common.describe_fit(found) | used | {"crossings": levels})
    else:
        click.echo("\n\n".join([found.summary(), *_crossing_lines(levels)]))
    names = selection.names
    common.write_fit(found, save, plot, xlabel=names[:inputs], ylabel=names[inputs])


def _selected(
    table: "Table", x_columns: tuple[str, ...], y_columns: tuple[str, ...], sigma: str | None
) -> "Selection":
    """Each x, each y, and then sigma if it is given."""
    inputs = max(len(x_columns), 1)
    if len(y_columns) < 2:
        selection = table.curve(x_columns or None, y_columns[0] if y_columns else None, sigma)
    else:
        others = [*map(table.number, y_columns), *([table.number(sigma)] if sigma else [])]
        spare = [number for number in table.numeric if number not in others]
        selection = table.select(*(x_columns or spare[:1] or table.numeric[:1]), *others)
    chosen = selection.numbers[: inputs + max(len(y_columns), 1)]
    for place in range(inputs, len(chosen)):
        if len(chosen) > 2 and chosen.count(chosen[place]) > 1:
            raise ValueError(
                f"{table.origin}: {selection.names[place]!r} is both y and an input, or y twice"
            )
    return selection


def _note_some(heading: str, items: list[str], advice: str = "") -> None:
    if items:
        more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
        common.note(f"{heading}{', '.join(items[:_LISTED])}{more}{advice}")


def _narrowed(
    selection: "Selection", rows: str | None, x_range: tuple[str, str] | None, origin: str
) -> "Selection":
    """Apply --rows, then --range."""
    import dataclasses

    import numpy as np

    from ogive.model.axis import Axis

    if not rows and not x_range:
        return selection
    kept = np.arange(len(selection.lines))
    if rows:
        if not (ends := re.fullmatch(r"\s*(-?\d+)?\s*:\s*(-?\d+)?\s*", rows)):
            raise ValueError(f"write --rows as A:B, like 1:237, 5: or :-1, not {rows!r}")
        kept = kept[slice(*(end and int(end) for end in ends.groups()))]
    if x_range:
        x = selection.columns[0][kept]
        axis = Axis("date" if x.dtype.kind == "M" else "linear")
        low, high = sorted(float(axis.to_u([common.read_value(end)])[0]) for end in x_range)
        kept = kept[(axis.to_u(x) >= low) & (axis.to_u(x) <= high)]
    if not len(kept):
        raise ValueError(
            f"{origin}: --rows and --range leave none of its {len(selection.lines)} rows"
        )
    columns = [column[kept] for column in selection.columns]
    return dataclasses.replace(selection, columns=columns, lines=selection.lines[kept])


def _crossing_lines(levels: dict[str, Any]) -> list[str]:
    from ogive.reports.summary import show_x

    lines = []
    for name, crossings in levels.items():
        shown = ([show_x(each, 4) for each in crossing] for crossing in crossings)
        found = [f"{name}: x = {x} (95% interval {low} to {high})" for x, low, high in shown]
        lines += found or [f"{name}: not reached within the data"]
    return ["\n".join(lines)] if lines else []
