"""`ogive fit`."""

import re
from typing import TYPE_CHECKING, Any

import click

from ogive.cli import common
from ogive.cli.answers import crossing_lines, describe
from ogive.cli.modelling import modelling_options
from ogive.cli.questions import Questions, question_options
from ogive.cli.reading import Reader, reading_options
from ogive.cli.tolerances import dtype_option, rtol_option, tol_option

if TYPE_CHECKING:
    from ogive.tables import Selection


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
    help="Repeat it to pool replicates. [default: the first measurement]",
)
@click.option(
    "--rows", metavar="A:B", help="Only these data rows, counted from 0 as in a Python slice."
)
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="A column that names related curves, to fit together.",
)
@click.option(
    "--share",
    multiple=True,
    metavar="NAME",
    help="With --by, what the curves have in common: offset, height, width, midpoint or slope. "
    "Repeat it, or list them with commas.",
)
@modelling_options
@tol_option("For a table: the fewest units whose largest residual is within this.")
@rtol_option
@dtype_option()
@click.option(
    "--start", metavar="MODEL", help="Descend from a saved model, in place of the search."
)
@question_options
@common.json_option
@common.save_option
@click.option("--save-samples", is_flag=True, help="Put the data into the saved model too.")
@common.plot_option
@reading_options
def command(
    file: str,
    x_columns: tuple[str, ...],
    y_columns: tuple[str, ...],
    sigma: str | None,
    weighting: str,
    rows: str | None,
    by: tuple[str, ...],
    share: tuple[str, ...],
    model: dict[str, Any],
    tol: float | None,
    rtol: float | None,
    dtype: str,
    start: str | None,
    questions: Questions,
    as_json: bool,
    save: str | None,
    save_samples: bool,
    plot: str | None,
    reader: Reader,
) -> None:
    """Fit a curve from a table, or several related ones.

    FILE is delimited text, a workbook or a .npy file; - reads standard input.
    """
    for name, given in zip(
        ["--range", "--crossing", "--ec", "--direction", "--by"], [*questions, by], strict=True
    ):
        if given and len(x_columns) > 1:
            raise ValueError(f"{name} needs one --x column, not {len(x_columns)}")
    if share and not by:
        raise ValueError("--share needs --by COLUMN, to tell the curves apart")
    if save_samples and not save:
        raise ValueError("--save-samples needs --save FILE")
    if by and (save or start):
        raise ValueError("--save and --start are for one curve, and cannot be used with --by")
    if tol is not None or rtol is not None or dtype != "float64":
        if by:
            raise ValueError("--tol, --rtol and --dtype are for one curve, not for --by")
        model |= {"tol": tol, "rtol": rtol, "dtype": dtype}
    common.check_outputs([file, start], save, plot)
    common.prepare_plot(plot)
    table = reader.read(file)
    y_numbers = [number for name in y_columns for number in table.replicates(name)]
    inputs, replicates = max(len(x_columns), 1), max(len(y_numbers), 1)
    selection = table.curve(x_columns, y_numbers, sigma, by)
    _refuse_repeats(selection, inputs, replicates, table.origin)
    selection = _narrowed(selection, rows, questions, table.origin)

    import numpy as np

    from ogive.fitting.fit import fit
    from ogive.fitting.load import load
    from ogive.tables.table import naming

    x = np.tile(np.column_stack(selection.columns[:inputs]), (replicates, 1))
    y = np.concatenate(selection.columns[inputs : inputs + replicates])
    model[weighting] = np.tile(selection.columns[-1], replicates) if sigma else None
    used = {"columns": selection.names, "lines": selection.lines[[0, -1]]}
    if by:
        from ogive.cli.fit_groups import report_groups

        labels = zip(
            *(table.labels(column, selection, as_names=True) for column in by), strict=True
        )
        groups = [", ".join(each) for each in labels] * replicates
        common.note(f"{table.origin}: {selection.describe()}")
        with naming(table.origin):
            report_groups(
                x, y, groups, share, model, questions, as_json and used, plot, selection.names
            )
        return
    first = load(start) if start else None
    with naming(table.origin):
        found = fit(_named(x, selection), y, start=first, **model)
    common.note(f"{table.origin}: {selection.describe()}")
    aside = zip(*np.divmod(found.outliers, len(selection.lines)), strict=True)
    places = [
        f"line {selection.lines[row]} of {selection.names[inputs + column]!r}"
        for column, row in aside
    ]
    _note_some("Set aside as outliers: ", places)

    if as_json:
        common.echo_json(describe(found, questions) | used)
    else:
        click.echo(
            "\n\n".join([found.summary(questions.direction), *crossing_lines(found, questions)])
        )
    names, marks = selection.names, questions.direction or True
    common.write_fit(
        found, save, plot, save_samples, xlabel=names[:inputs], ylabel=names[inputs], features=marks
    )


def _named(x: Any, selection: "Selection") -> Any:
    """Several inputs by their headings, if each has one of its own."""
    columns = dict(zip(selection.names, x.T, strict=False))
    is_headed = not any(f"column {number}" in columns for number in selection.numbers)
    return columns if is_headed and len(columns) == x.shape[1] > 1 else x


def _refuse_repeats(selection: "Selection", inputs: int, replicates: int, origin: str) -> None:
    chosen = selection.numbers[: inputs + replicates]
    for place in range(inputs, len(chosen)):
        if len(chosen) > 2 and chosen.count(chosen[place]) > 1:
            raise ValueError(
                f"{origin}: {selection.names[place]!r} is both y and an input, or y twice"
            )


def _note_some(heading: str, items: list[str]) -> None:
    if items:
        more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
        common.note(f"{heading}{', '.join(items[:_LISTED])}{more}")


def _narrowed(
    selection: "Selection", rows: str | None, questions: Questions, origin: str
) -> "Selection":
    """Apply --rows, then --range."""
    import dataclasses

    import numpy as np

    if not rows and not questions.x_range:
        return selection
    kept = np.arange(len(selection.lines))
    if rows:
        if not (ends := re.fullmatch(r"\s*(-?\d+)?\s*:\s*(-?\d+)?\s*", rows)):
            raise ValueError(f"write --rows as A:B, like 1:237, 5: or :-1, not {rows!r}")
        kept = kept[slice(*(end and int(end) for end in ends.groups()))]
    kept = kept[questions.is_in_range(selection.columns[0][kept])]
    if not len(kept):
        raise ValueError(
            f"{origin}: --rows and --range leave none of its {len(selection.lines)} rows"
        )
    columns = [column[kept] for column in selection.columns]
    return dataclasses.replace(selection, columns=columns, lines=selection.lines[kept])
