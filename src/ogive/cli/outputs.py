"""What a command may replace: an earlier output of the same kind, or with --force any file."""

import mmap
import re
from pathlib import Path

import click

_OUTPUT_OPTIONS = "save", "plot", "output"
_EXPORTS = [
    rb"(?s:.{,1000})written by ogive",  # Python and C
    rb"\x08.\x12\x05ogive",  # the producer, in ONNX
    rb"\\begin\{aligned\}(?s:.*)\\sigma\(z\) &=",
    rb"=[^\n]*\n\Z",  # a cell's formula
    rb"(?=.*x)(?:[-+*(). \d]|e[-+]|x|tanh|exp|log)++\n\Z",
]
# How an earlier output starts: that of an option, or of a command's --output.
_STARTS = {
    "save": rb'\s*\{\s*"format":\s*"ogive"',
    "plot": rb"(?s:.*?)Matplotlib",
    "batch": rb'(?=.*"status")(?=.*"warnings")(?=.*"rmse")',
    "invert": rb'.*"reading","readings","x","lower","upper"',
    "export": b"|".join(_EXPORTS),
}


def with_force(command: click.Command) -> click.Command:
    """Add --force to a command that writes files."""
    if any(parameter.name in _OUTPUT_OPTIONS for parameter in command.params):
        text = "Replace a file that is not an earlier output of the same kind."
        flag = click.Option(
            ["--force"], is_flag=True, expose_value=False, callback=_keep, help=text
        )
        command.params.append(flag)
    return command


def _keep(context: click.Context, _option: click.Parameter, force: bool) -> None:
    context.meta["force"] = force


def refuse_unrelated(name: str) -> None:
    """`name` is the value of one of the running command's options for output."""
    context, path = click.get_current_context(), Path(name)
    if context.meta.get("force") or not path.is_file() or not path.stat().st_size:
        return
    option = next(each for each in _OUTPUT_OPTIONS if context.params.get(each) == name)
    start = _STARTS.get(option) or _STARTS[str(context.command.name)]
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        is_own = bool(re.match(start, content))
    if not is_own:
        raise ValueError(
            f"{name} exists, and is not an earlier output of this kind; "
            "choose a new name, or replace it with --force"
        )
