"""The options that say how close a formula must be, and in which precision."""

from collections.abc import Callable

import click

_Option = Callable[[Callable[..., None]], Callable[..., None]]

rtol_option = click.option(
    "--rtol",
    type=float,
    metavar="SHARE",
    help="The largest error allowed, as a share of the value. With --tol, the larger one counts.",
)


def tol_option(help: str) -> _Option:
    return click.option("--tol", type=float, metavar="ERROR", help=help)


def dtype_option(help: str = "float32 makes a formula that holds in single precision.") -> _Option:
    kinds = click.Choice(["float64", "float32"], case_sensitive=False)
    return click.option("--dtype", type=kinds, default="float64", help=help)
