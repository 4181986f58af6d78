"""`ogive approx`."""

import itertools
import re
import warnings
from decimal import ROUND_CEILING, Context
from importlib import import_module
from typing import TYPE_CHECKING

import click

from ogive.cli import common

if TYPE_CHECKING:
    from ogive.network import Network


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A space keeps an expression such as -tanh(x) from being read as short options.
        spaced = [
            f" {arg}"
            if re.match(r"-(?!-|h$).", arg) and before not in ("--save", "--plot")
            else arg
            for before, arg in itertools.pairwise(["", *args])
        ]
        return super().parse_args(ctx, spaced)


@click.command("approx", cls=_Command)
@click.argument("expression")
@click.option(
    "--on", nargs=2, required=True, metavar="LOW HIGH", help="The domain. An end may be like 2*pi."
)
@click.option(
    "--tol",
    type=float,
    metavar="ERROR",
    help="The largest error allowed.  [default: a millionth of the range]",
)
@click.option("--units", type=int, metavar="N", help="Make the largest error least for this size.")
@click.option("--certify", is_flag=True, help="Prove a bound on the error over the whole domain.")
@common.json_option
@common.save_option
@common.plot_option
def command(
    expression: str,
    on: tuple[str, str],
    tol: float | None,
    units: int | None,
    certify: bool,
    as_json: bool,
    save: str | None,
    plot: str | None,
) -> None:
    """Replace a function by a short formula.

    EXPRESSION is mathematics in x, in quotes, such as "exp(-x^2)". It is never run as Python.
    """
    from ogive.fitting.approximate import approximate

    expression = expression.strip()
    common.check_outputs([], save, plot)
    common.prepare_plot(plot)
    if certify:  # A missing extra is reported before any work.
        import_module("ogive.analysis.proof.certify")
    found = approximate(expression, [_read_end(end) for end in on], tol=tol, units=units)
    bound = _proven(found.network, expression, tol) if certify else None
    if as_json:
        proof = {"expression": expression, "proven_error": bound}
        common.echo_json(common.describe_fit(found) | proof)
    else:
        click.echo(found.summary())
    if bound is not None and not as_json:
        click.echo(f"\nProven: the error is at most {_rounded_up(bound)} over the whole domain.")
    common.write_fit(found, save, plot, ylabel=f"{' '.join(expression.split()):.60}")


def _read_end(text: str) -> float:
    from ogive.formulas.expression import parse

    try:
        return float(parse(text, variables=())())
    except ValueError:
        raise ValueError(f"--on takes two numbers, like -3 or 2*pi, not {text!r:.40}") from None


def _proven(network: "Network", expression: str, tol: float | None) -> float:
    with warnings.catch_warnings(record=True, action="always") as remarks:
        bound = network.certify(expression)
    for remark in remarks or []:
        common.note(f"Note: {remark.message}.")
    if tol is not None and bound > tol:
        raise ValueError(
            f"the proof bounds the error by {_rounded_up(bound)}, which is above --tol: "
            "the function may have a feature too narrow for sampling to find"
        )
    return bound


def _rounded_up(bound: float) -> str:
    """Three digits that are still a bound."""
    return f"{float(Context(3, ROUND_CEILING).create_decimal(bound)):.3g}"
