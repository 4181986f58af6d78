"""`ogive export`."""

import sys
from pathlib import Path

import click

from ogive.cli import common
from ogive.cli.tolerances import dtype_option
from ogive.formulas.export import FORMATS

_SUFFIXES = {
    ".py": "python",
    ".c": "c",
    ".h": "c",
    ".tex": "latex",
    ".onnx": "onnx",
    ".m": "matlab",
}


@click.command("export")
@click.argument("model")
@click.option(
    "-f",
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="[default: by the suffix of --output]",
)
@click.option("--name", help="The name of the function. [default: f, or that of a MATLAB file]")
@dtype_option("float32 writes C or ONNX in single precision.")
@click.option("-o", "--output", metavar="FILE", help="Write to a file instead of printing.")
def command(
    model: str, format: str | None, name: str | None, dtype: str, output: str | None
) -> None:
    """Write a saved model's formula for another program.

    The format tanh is for PyBaMM and BPX, and excel is one cell's formula of A1.
    """
    from ogive.files.atomic import replacing
    from ogive.fitting.load import load
    from ogive.formulas.description import Formula

    output = None if output == "-" else output
    suffix = Path(output or "").suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise ValueError(
            f"{output}: the format excel is a formula to paste into a cell, not a workbook; "
            "leave out --output"
        )
    format = format or _SUFFIXES.get(suffix)
    if format is None:
        raise ValueError(f"choose a --format: {', '.join(FORMATS)}")
    if format == "onnx" and not output and sys.stdout.isatty():
        raise ValueError("ONNX is binary; give a file, like: --output model.onnx")
    common.check_outputs([model], output)
    network = getattr(loaded := load(model), "network", loaded)
    if name is None:  # MATLAB calls a function by the name of its file.
        name = Path(output).stem if output and format == "matlab" else "f"
    result = network.export(format, name=name, dtype=dtype)
    content = result if isinstance(result, bytes) else f"{result.rstrip()}\n".encode()
    if output:
        with replacing(output) as draft:
            draft.write_bytes(content)
        common.note(f"Wrote {output}")
    else:
        click.echo(content, nl=False)
    is_for_single = network.tolerance and network.tolerance.dtype == "float32"
    if is_for_single and dtype == "float64" and format in ("c", "onnx"):
        common.note("This code is in double precision. For single, add --dtype float32.")
    if format == "tanh":  # The one format that cannot carry these itself.
        formula = Formula.of(network)
        for note in formula.notes(formula.names()):
            common.note(note)
