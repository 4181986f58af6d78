"""`ogive invert`."""

from typing import TYPE_CHECKING, Any

import click

from ogive.cli import common
from ogive.cli.reading import Reader, reading_options

if TYPE_CHECKING:
    from ogive.tables import Table

Labels = list[tuple[str, list[str]]]


# Unknown options are let through, since -1.5 is a value.
@click.command("invert", context_settings={"ignore_unknown_options": True})
@click.argument("model")
@click.argument("values", nargs=-1, required=True, metavar="Y... | FILE")
@click.option(
    "--y",
    "y_columns",
    multiple=True,
    metavar="COLUMN",
    help="The readings. Repeat it for replicates side by side. [default: the only numbers]",
)
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Rows that agree in this column are replicates."
)
@click.option(
    "--readings",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Each value is already the mean of N readings.",
)
@click.option("--output", "-o", metavar="FILE", help="A CSV file. [default: print the CSV]")
@reading_options
def command(
    model: str,
    values: tuple[str, ...],
    y_columns: tuple[str, ...],
    by: tuple[str, ...],
    readings: int,
    output: str | None,
    reader: Reader,
) -> None:
    """Read unknowns off a saved standard curve.

    Writes a CSV with each unknown's x and its 95% interval, in which the noise of the reading
    counts. One that lies outside the standards is "below range" or "above range".
    """
    import numpy as np

    from ogive.cli.csv_output import as_table, write_csv
    from ogive.fitting.load import load

    typed = _numbers(values)
    common.check_outputs([model, *values[: typed is None]], output)
    fit = load(model)
    if not hasattr(fit, "invert"):
        raise ValueError(f"{model} holds a network alone, and the intervals need a saved fit")
    if typed is None:
        labels, y, counts = _unknowns(reader.read(values[0]), y_columns, by)
    elif y_columns or by:
        raise ValueError("--y and --by name the columns of a file, but values were given")
    else:
        labels, y, counts = [], np.array(typed), np.isfinite(typed).astype(int)
    x, lower, upper = fit.invert(y, np.maximum(counts * readings, 1))
    cases = [np.isnan(y), np.isnan(x) & np.isfinite(upper), np.isnan(x)]
    notes = np.select(cases, ["no number", "below range", "above range"], "")
    found = {"reading": y, "readings": counts * readings, "x": x, "lower": lower, "upper": upper}
    write_csv(labels, as_table(found | {"note": notes}), output)


def _numbers(values: tuple[str, ...]) -> list[float] | None:
    """None for the name of a file."""
    try:
        return [float(value.replace("−", "-")) for value in values]
    except ValueError:
        if len(values) > 1:
            raise ValueError(
                f"give numbers with a decimal point, or one file, not {values}"
            ) from None
        return None


def _unknowns(
    table: "Table", y_columns: tuple[str, ...], by: tuple[str, ...]
) -> tuple[Labels, Any, Any]:
    """The labels, the mean reading and the number of readings of each."""
    import numpy as np

    naming = list(map(table.number, by))
    chosen: list[Any] = list(y_columns) or [
        number for number in table.numeric if number not in naming
    ]
    if not y_columns and len(chosen) != 1:
        listed = ", ".join(repr(table.names[int(number) - 1]) for number in chosen[:12])
        raise ValueError(f"{table.origin}: say with --y which column holds the readings: {listed}")
    selection = table.every_row(*chosen)
    common.note(f"{table.origin}: {selection.describe()}")
    if any(column.dtype.kind == "M" for column in selection.columns):
        raise ValueError(f"{table.origin}: the readings must be numbers, not dates")
    others = [
        number for number in range(1, len(table.names) + 1) if number not in selection.numbers
    ]
    labels = [
        (table.names[number - 1], table.labels(number, selection, as_names=bool(by)))
        for number in naming or others
    ]
    values = np.column_stack(selection.columns)
    unknown = first = np.arange(len(values))
    if by:
        numbers: dict[Any, int] = {}
        # A row without a label is no replicate of another such.
        keys = zip(*(cells for _, cells in labels), strict=True)
        unknown = np.array(
            [
                numbers.setdefault(key if any(key) else row, len(numbers))
                for row, key in enumerate(keys)
            ]
        )
        first = np.unique(unknown, return_index=True)[1]
    counts = np.bincount(unknown, np.isfinite(values).sum(axis=1)).astype(int)
    sums = np.bincount(unknown, np.nansum(values, axis=1))
    labels = [(name, [cells[row] for row in first]) for name, cells in labels if any(cells)]
    return labels, sums / np.where(counts, counts, np.nan), counts
