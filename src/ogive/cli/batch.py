"""`ogive batch`."""

from pathlib import Path
from typing import Any

import click

from ogive.cli import common
from ogive.cli.modelling import modelling_options
from ogive.cli.questions import Questions, question_options
from ogive.cli.reading import Reader, reading_options

_CUBE_SUFFIXES = (".zarr", ".nc", ".nc4", ".cdf", ".netcdf")
_NOT_CSV = (*_CUBE_SUFFIXES, ".xlsx", ".xls", ".ods", ".json", ".parquet", ".npy", ".tsv")


@click.command("batch")
@click.argument("file")
@click.option(
    "--x",
    "--dim",
    "x",
    metavar="NAME",
    help="The column of x, or a cube's dimension or coordinate. [default: time or dose]",
)
@click.option(
    "--y",
    "--variable",
    "y",
    multiple=True,
    metavar="NAME",
    help="A column to fit, or a cube's variable. Repeat it for several columns. [default: all]",
)
@click.option(
    "--by",
    "--group",
    "by",
    multiple=True,
    metavar="COLUMN",
    help="In a long table, a column that tells the curves apart. Repeat it for several.",
)
@click.option(
    "--wide", is_flag=True, help="Each column is one curve, though x or its name repeats."
)
@modelling_options
@question_options
@click.option(
    "--max-units",
    type=click.IntRange(0),
    metavar="N",
    help="A limit on the number that is chosen.",
)
@click.option(
    "--flat",
    type=click.FloatRange(0),
    metavar="RANGE",
    help="A curve that changes by at most this is flat. [default: a flicker of the last digit]",
)
@click.option(
    "--output", "-o", metavar="PATH", help="A CSV file, or a Zarr folder. [default: print the CSV]"
)
@common.plot_option
@click.option("--threads", type=click.IntRange(1), metavar="N", help="[default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Fit a cube on this Dask cluster.")
@click.option(
    "--chunk", type=click.IntRange(1), metavar="N", help="Fit a cube about N curves at a time."
)
@reading_options
def command(
    file: str,
    x: str | None,
    y: tuple[str, ...],
    by: tuple[str, ...],
    wide: bool,
    sigma: str | None,
    weighting: str,
    model: dict[str, Any],
    questions: Questions,
    max_units: int | None,
    flat: float | None,
    output: str | None,
    plot: str | None,
    threads: int | None,
    scheduler: str | None,
    chunk: int | None,
    reader: Reader,
) -> None:
    """Fit every curve in a table or a cube.

    A table is wide, with a column for each curve, or long, with columns that name the curve of
    each row. The result is a CSV with a row for each curve: its features with their intervals,
    and then its units.

    A cube is a Zarr folder or a NetCDF file, and the result is a Zarr folder. If such a run is
    stopped, the same command resumes it.
    """
    model |= {"flat": flat} | ({} if max_units is None else {"max_units": max_units})
    if Path(file).is_dir() or Path(file).suffix.lower() in _CUBE_SUFFIXES:
        _refuse("a table", by=by, wide=wide, plot=plot, range=questions.x_range)
        _refuse("a table", crossing=questions.crossing, ec=questions.ec)
        model |= {"direction": questions.direction} if questions.direction else {}
        if not output or len(y) > 1:
            raise ValueError("a cube needs --output FOLDER.zarr, and at most one --variable")
        common.check_outputs([file], output)
        from ogive.cli.batch_cube import fit_cube, plan_run

        run = plan_run(file, output, x, y[0] if y else None, sigma, weighting, model, chunk)
        fit_cube(run, threads, scheduler)
        return

    _refuse("a Zarr or NetCDF cube", scheduler=scheduler, chunk=chunk)
    if wide and by:
        raise ValueError("--wide and --by contradict each other")
    if output and (Path(output).is_dir() or Path(output).suffix.lower() in _NOT_CSV):
        raise ValueError(f"{output}: the result for a table is a CSV file; end its name in .csv")
    output = None if output == "-" else output
    common.check_outputs([file], output, plot)
    common.prepare_plot(plot)
    from ogive.cli.batch_table import fit_table
    from ogive.tables.curve_sets import read_curves

    curves = read_curves(reader.read(file), x, y, sigma, () if wide else by or None)
    fit_table(curves, weighting, model | {"threads": threads}, questions, output, plot)


def _refuse(kind: str, **options: Any) -> None:
    for name, value in options.items():
        if value:
            raise ValueError(f"--{name} is only for {kind}")
