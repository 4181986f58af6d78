"""What the commands share: notes, outputs and values typed by the user."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ogive.cli.outputs import refuse_unrelated

if TYPE_CHECKING:
    from ogive.fitting.result import Fit

_OTHER_FORMATS = {".c", ".h", ".py", ".tex", ".onnx", ".xlsx", ".png", ".svg", ".pdf"}


def _json_name(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    if name and Path(name).suffix.lower() in _OTHER_FORMATS:
        raise ValueError(
            f"{name}: --save writes JSON; `ogive export` turns that into other formats"
        )
    return name


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
save_option = click.option(
    "--save", metavar="FILE", callback=_json_name, help="Save the model as JSON."
)
plot_option = click.option("--plot", metavar="FILE", help="Draw it to a .png, .svg or .pdf file.")


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    click.echo(text, err=True)


def echo_json(result: Any) -> None:
    from ogive.files.document import plain

    click.echo(json.dumps(plain(result), allow_nan=False))


def check_outputs(inputs: Iterable[str | None], *outputs: str | None) -> None:
    """Before any work: an output needs its folder, and may replace no input or unrelated file."""
    taken = [name for name in inputs if name]
    for name in filter(None, outputs):
        path = Path(name)
        if any(_is_same_file(path, other) for other in taken):
            raise ValueError(
                f"{name} is an input or another output of this command; choose a new name"
            )
        if not path.resolve().parent.is_dir():
            raise ValueError(f"{name}: there is no folder {path.parent}")
        refuse_unrelated(name)
        taken.append(name)


def _is_same_file(path: Path, other: str) -> bool:
    if other != "-":
        both_exist = path.exists() and Path(other).exists()
        return path.samefile(other) if both_exist else path.resolve() == Path(other).resolve()
    return path.is_file() and os.path.samestat(path.stat(), os.fstat(0))


def prepare_plot(path: str | None) -> None:
    """Before any work: check a picture's name, and keep Matplotlib from looking for a screen."""
    if path:
        import matplotlib

        from ogive.pictures.canvas import check_picture_name

        matplotlib.use("agg")
        check_picture_name(path)


def write_fit(
    fit: "Fit", save: str | None, plot: str | None, samples: bool = False, **labels: Any
) -> None:
    """Carry out --save and --plot."""
    if save:
        fit.save(save, samples=samples)
        note(f"Saved {save}")
    if plot:
        from ogive.pictures.canvas import save_figure

        save_figure(fit.plot(**labels), plot)
        note(f"Drew {plot}")


def describe_fit(fit: "Fit") -> dict[str, Any]:
    """A fit as the object that --json prints."""
    from ogive.reports.summary import formula

    network = fit.network
    steps = ["midpoint", "width"] if network.inputs == 1 else []
    names = ["offset", "slope", *steps, "height", "weight", "bias"]
    return {
        **fit.score._asdict(),
        "validation_rmse": fit.validation_rmse,
        "units": network.units,
        "status": fit.status,
        "warnings": fit.warnings,
        "noise": vars(fit.noise),
        **{name: getattr(network, name) for name in names},
        "stderr": {name: getattr(fit.stderr, name) for name in names},
        "domain": network.domain,
        "formula": formula(fit),
    }


def read_value(text: str) -> Any:
    """A number, or else a date or time in ISO 8601."""
    import datetime

    try:
        return float(text.replace("−", "-"))
    except ValueError:
        try:
            return datetime.datetime.fromisoformat(text.strip())
        except ValueError:
            raise ValueError(f"{text!r} is neither a number nor a date like 2024-03-01") from None
