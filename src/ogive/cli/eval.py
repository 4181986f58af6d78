"""`ogive eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ogive.cli import common
from ogive.cli.inputs import input_columns
from ogive.cli.reading import Reader, reading_options

if TYPE_CHECKING:
    from ogive.network import Network
    from ogive.tables import Table

_ROWS_AT_ONCE = 100_000


# Unknown options are let through, since -1.5 is a value.
@click.command("eval", context_settings={"ignore_unknown_options": True})
@click.argument("model")
@click.argument("values", nargs=-1, metavar="[X]... | [FILE]")
@click.option("--file", metavar="FILE", help="Take x from a table; - reads standard input.")
@click.option(
    "--x",
    "x_columns",
    multiple=True,
    metavar="COLUMN",
    help="Repeat it for several inputs. "
    "[default: the model's names; else column x, or the first with numbers]",
)
@click.option("--band", is_flag=True, help="Add the lower and upper end of a saved fit's 95% band.")
@common.json_option
@reading_options
def command(
    model: str,
    values: tuple[str, ...],
    file: str | None,
    x_columns: tuple[str, ...],
    band: bool,
    as_json: bool,
    reader: Reader,
) -> None:
    """Evaluate a saved model at given values, or at a table's column.

    Prints a line for each x. With several inputs, write each point as 1.5,2,30.
    """

    from ogive.fitting.load import load

    if len(values) == 1 and not file and _names_a_file(values[0]):
        file, values = values[0], ()
    if bool(values) == bool(file):
        raise ValueError("give either values of x or a file, like: ogive eval model.json 0.5 1.5")
    loaded = load(model)
    network = getattr(loaded, "network", loaded)
    if band and loaded is network:
        raise ValueError(f"{model} holds a network alone, and --band needs a saved fit")
    x = _from_table(reader.read(file), x_columns, network) if file else _typed(values, network)
    results = {"y": network(x)}
    if band:
        results["lower"], results["upper"] = loaded.band(x)
    _note_outside(network, x)
    if as_json:
        common.echo_json({"x": x, **results})
        return
    for start in range(0, len(x), _ROWS_AT_ONCE):
        columns = (
            map(repr, each[start : start + _ROWS_AT_ONCE].tolist()) for each in results.values()
        )
        click.echo("\n".join(map(",".join, zip(*columns, strict=True))), color=True)


def _names_a_file(text: str) -> bool:
    try:
        [common.read_value(each) for each in text.split(",")]
    except ValueError:
        return text == "-" or Path(text).exists() or Path(text).suffix[1:].isalpha()
    return False


def _typed(values: tuple[str, ...], network: "Network") -> Any:
    import numpy as np

    from ogive.model.arrays import as_floats
    from ogive.model.axis import as_dates

    points = [[common.read_value(each) for each in value.split(",")] for value in values]
    for value, point in zip(values, points, strict=True):
        if len(point) != network.inputs:
            raise ValueError(
                f"the model has {network.inputs} input(s), but {value!r} gives {len(point)}; "
                "put spaces between points, and use a decimal point"
            )
    x = as_dates(points) if network.axis.scale == "date" else as_floats(points, "x")
    return x if network.inputs > 1 else np.ravel(x)


def _from_table(table: "Table", columns: tuple[str, ...], network: "Network") -> Any:
    import numpy as np

    named = [number for number in table.numeric if table.names[number - 1].strip().lower() == "x"]
    others = table.numeric if network.inputs > 1 else (named or table.numeric)[:1]
    selection = table.select(*input_columns(table, columns, network, others))
    common.note(f"{table.origin}: {selection.describe()}")
    return np.column_stack(selection.columns) if network.inputs > 1 else selection.columns[0]


def _note_outside(network: "Network", x: Any) -> None:
    import numpy as np

    from ogive.reports.summary import show_x

    if network.domain is None:
        return
    low, high = network.domain
    outside = x[((x < low) | (x > high)).reshape(len(x), -1).any(axis=1)]
    if len(outside):
        first, least, most = (
            ",".join(map(show_x, np.ravel(each))) for each in (outside[0], low, high)
        )
        others = f" and {len(outside) - 1:,} more lie" if len(outside) > 1 else " lies"
        common.note(f"Note: {first}{others} outside the fitted range, {least} to {most}.")
