"""`ogive approx`."""

import itertools
import re
import warnings
from decimal import ROUND_CEILING, Context
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from ogive.cli import common
from ogive.cli.modelling import monotone_option
from ogive.cli.tolerances import dtype_option, rtol_option, tol_option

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
    "--on",
    nargs=2,
    required=True,
    multiple=True,
    metavar="LOW HIGH",
    help="The domain. An end may be like 2*pi. Repeat it for each of x1, x2, …",
)
@tol_option("The largest error allowed.  [default: 1e-6 of the range; 1e-5 in float32]")
@rtol_option
@click.option("--units", type=int, metavar="N", help="Make the largest error least for this size.")
@dtype_option()
@click.option(
    "--xscale",
    type=click.Choice(["linear", "log"]),
    default="linear",
    help="log if x spans decades.",
)
@monotone_option
@click.option(
    "--certify",
    is_flag=True,
    help="Prove a bound on the error of the C code over the whole domain.",
)
@click.option(
    "--exp-ulps",
    type=float,
    metavar="N",
    help="For --certify, the error of exp and log, in units in the last place.  [default: 1]",
)
@common.json_option
@common.save_option
@common.plot_option
def command(
    expression: str,
    on: tuple[tuple[str, str], ...],
    certify: bool,
    exp_ulps: float | None,
    as_json: bool,
    save: str | None,
    plot: str | None,
    **options: Any,
) -> None:
    """Replace a function by a short formula.

    EXPRESSION is mathematics in x, in quotes, such as "exp(-x^2)". It is never run as Python.
    """
    from ogive.fitting.approximate import approximate

    expression = expression.strip()
    common.check_outputs([], save, plot)
    common.prepare_plot(plot)
    if certify and len(on) > 1:
        raise ValueError(f"--certify needs one input, not {len(on)}")
    if certify:  # A missing extra is reported before any work.
        import_module("ogive.analysis.proof.certify")
    elif exp_ulps is not None:
        raise ValueError("--exp-ulps is for the proof: add --certify")
    box = [[_read_end(end) for end in ends] for ends in on]
    found = approximate(expression, box if len(box) > 1 else box[0], **options)
    bound = _proven(found.network, expression, exp_ulps, options) if certify else None
    if as_json:
        proof = {"expression": expression, "proven_error": bound}
        common.echo_json(common.describe_fit(found) | proof)
    else:
        click.echo(found.summary())
    if bound is not None and not as_json:
        click.echo(
            f"\nProven: {_claim(bound, options['tol'], options['rtol'])} over the whole domain, "
            f"for the C code in {options['dtype']}."
        )
    common.write_fit(found, save, plot, ylabel=f"{' '.join(expression.split()):.60}")


def _read_end(text: str) -> float:
    from ogive.formulas.expression import parse

    try:
        return float(parse(text, variables=())())
    except ValueError:
        raise ValueError(f"--on takes two numbers, like -3 or 2*pi, not {text!r:.40}") from None


def _proven(
    network: "Network", expression: str, exp_ulps: float | None, options: dict[str, Any]
) -> float:
    limit = "rtol" if options["rtol"] else "tol"
    with warnings.catch_warnings(record=True, action="always") as remarks:
        bound = network.certify(
            expression, dtype=options["dtype"], exp_ulps=exp_ulps, relative=limit == "rtol"
        )
    for remark in remarks or []:
        common.note(f"Note: {remark.message}.")
    if options[limit] is not None and bound > options[limit]:
        cause = "the function may have a feature too narrow for sampling to find"
        if exp_ulps and exp_ulps > 1:
            cause = "the search allows for an exp within 1 ulp, so ask for a smaller error"
        raise ValueError(
            f"the proof bounds the error by {_rounded_up(bound)}, which is above --{limit}: {cause}"
        )
    return bound


def _claim(bound: float, tol: float | None, rtol: float | None) -> str:
    if tol and rtol:  # The relative bound does not reach the values that tol is for.
        either = f"{_rounded_up(bound * tol / rtol)} or {_rounded_up(bound)} of the value"
        return f"the error is at most {either}"
    return f"the {'relative ' * bool(rtol)}error is at most {_rounded_up(bound)}"


def _rounded_up(bound: float) -> str:
    """Three digits that are still a bound."""
    return f"{float(Context(3, ROUND_CEILING).create_decimal(bound)):.3g}"
