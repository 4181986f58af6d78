"""`ogive explain`."""

from typing import TYPE_CHECKING, Any

import click

from ogive.cli import common
from ogive.cli.inputs import input_columns
from ogive.cli.reading import Reader, reading_options

if TYPE_CHECKING:
    from ogive.network import Network
    from ogive.tables.table import Table


@click.command("explain")
@click.argument("model")
@click.argument("file", required=False)
@click.option(
    "--x",
    "x_columns",
    multiple=True,
    metavar="COLUMN",
    help="A name, or a number from 1. Repeat it for several inputs.",
)
@click.option(
    "--y",
    "y_column",
    metavar="COLUMN",
    help="[default: columns x and y, or the first two with numbers]",
)
@click.option(
    "--degree",
    type=click.IntRange(0),
    default=2,
    metavar="N",
    help="Of the polynomials. [default: 2]",
)
@click.option(
    "--truth", metavar="EXPRESSION", help="The true function, to compare with beyond the data."
)
@click.option(
    "--stretch", default=3.0, metavar="FACTOR", help="How much wider that range is. [default: 3]"
)
@click.option(
    "--contours",
    nargs=2,
    metavar="NAME NAME",
    help="Map the loss over two parameters, like weight1, bias2, height1 or offset.",
)
@common.json_option
@common.plot_option
@reading_options
def command(
    model: str,
    file: str | None,
    x_columns: tuple[str, ...],
    y_column: str | None,
    degree: int,
    truth: str | None,
    stretch: float,
    contours: tuple[str, str] | None,
    as_json: bool,
    plot: str | None,
    reader: Reader,
) -> None:
    """Take a saved model apart, and read a polynomial out of it.

    The data come from the table FILE, or else from a fit saved with --save-samples.
    """
    common.check_outputs([model, file], plot)
    common.prepare_plot(plot)

    from ogive.fitting.explain import explain
    from ogive.fitting.load import load

    loaded, x, y = load(model), None, None
    if file:
        x, y = _data(reader.read(file), x_columns, y_column, getattr(loaded, "network", loaded))
    elif x_columns or y_column:
        raise ValueError("--x and --y choose the columns of a table: give one after the model")
    elif getattr(loaded, "samples", None) is None:
        raise ValueError(
            f"{model} holds no samples: give a table of data after it, or fit with --save-samples"
        )
    found = explain(loaded, x, y, degree=degree, truth=truth, stretch=stretch, contours=contours)
    if as_json:
        common.echo_json(found.to_dict())
    else:
        click.echo(found.summary())
    if plot:
        from ogive.pictures.canvas import save_figure

        save_figure(found.plot(), plot)
        common.note(f"Drew {plot}")


def _data(table: "Table", xs: tuple[str, ...], y: str | None, network: "Network") -> Any:
    """x and y. With several inputs, y is the one column left over, if it is not named."""
    import numpy as np

    if (inputs := network.inputs) == 1:
        selection = table.curve(input_columns(table, xs, network, []) if xs else None, y)
    else:
        free = [number for number in table.numeric if not y or number != table.number(y)]
        chosen = input_columns(table, xs, network, free[:inputs])
        left = [y] if y else sorted(set(free) - set(map(table.number, chosen)))
        selection = table.select(*chosen, *left[: len(left) == 1])
    common.note(f"{table.origin}: {selection.describe()}")
    x, ys = np.column_stack(selection.columns[:inputs]), selection.columns[inputs:]
    return x if inputs > 1 else selection.columns[0], ys[0] if ys else None
