"""The options that say what to fit. They mean what they mean in `ogive.fit`."""

import functools
from collections.abc import Callable
from typing import Any

import click

from ogive.cli.common import read_value

monotone_option = click.option(
    "--monotone", type=click.Choice(["increasing", "decreasing"]), help="Holds for every x."
)
_OPTIONS = [
    click.option(
        "--units",
        type=click.IntRange(0),
        metavar="N",
        help="Number of sigmoids. [default: from the data]",
    ),
    click.option("--offset/--no-offset", default=True, help="Fit a constant term. [default: yes]"),
    click.option("--linear", is_flag=True, help="Add a sloping baseline."),
    click.option(
        "--fixed",
        multiple=True,
        metavar="NAME=VALUE",
        help="Fix midpoint, width, height, weight, bias, offset or slope. "
        "A list is by unit, and an empty entry is free: width=0.5,,2",
    ),
    click.option(
        "--bounds",
        multiple=True,
        metavar="NAME=LOW:HIGH",
        help="Bound one. An end may be empty: width=0.1:",
    ),
    monotone_option,
    click.option(
        "--loss",
        type=click.Choice(["squared", "robust"]),
        default="squared",
        help="robust sets outliers aside.",
    ),
    click.option(
        "--xscale", type=click.Choice(["linear", "log"]), default="linear", help="log for doses."
    ),
    click.option(
        "--noise",
        type=click.Choice(["auto", "constant", "proportional", "counts", "correlated", "none"]),
        default="auto",
        help="constant gives the textbook's errors. [default: from the data]",
    ),
    click.option("--sigma", metavar="NAME", help="The standard deviation of each y."),
    click.option("--trials", metavar="NAME", help="The trials of which each y counts successes."),
    click.option("--absolute-sigma", is_flag=True, help="Take error bars from --sigma alone."),
]
_PASSED_ON = ("units", "offset", "linear", "monotone", "loss", "xscale", "absolute_sigma", "noise")


def modelling_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them on as one argument, `model`: keywords for `ogive.fit`.

    `weighting` is the keyword for the column, if any, that `sigma` names.
    """

    @functools.wraps(command)
    def with_model(*args: Any, **options: Any) -> None:
        model = {name: options.pop(name) for name in _PASSED_ON}
        model["fixed"] = _by_name(options.pop("fixed"), "--fixed NAME=VALUE", _value)
        model["bounds"] = _by_name(options.pop("bounds"), "--bounds NAME=LOW:HIGH", _interval)
        sigma, trials = options.pop("sigma"), options.pop("trials")
        if sigma and trials:
            raise ValueError("--sigma and --trials both say how large the noise is: give one")
        weighting = "trials" if trials else "sigma"
        command(*args, model=model, sigma=sigma or trials, weighting=weighting, **options)

    return functools.reduce(lambda inner, option: option(inner), reversed(_OPTIONS), with_model)


def _by_name(entries: tuple[str, ...], usage: str, read: Callable[[str], Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in entries:
        name, equals, values = entry.partition("=")
        name = name.strip().lower()
        if not equals or name in found:
            raise ValueError(f"write {usage}, once for each name, not {entry!r}")
        by_unit = [read(each) for each in values.split(",")]
        found[name] = by_unit if len(by_unit) > 1 else by_unit[0]
    return found


def _value(text: str) -> Any:
    return read_value(text) if text.strip() else None


def _interval(text: str) -> tuple[Any, Any]:
    if text.strip() and text.count(":") != 1:
        raise ValueError(f"write a bound as LOW:HIGH, like 0:10 or 0.1: , not {text!r}")
    low, _, high = text.partition(":")
    return _value(low), _value(high)
