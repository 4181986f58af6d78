"""The options that say what to read off a curve, and from which part of it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from ogive.cli.common import read_value

_OPTIONS = [
    click.option(
        "--range", "x_range", nargs=2, metavar="LOW HIGH", help="Only rows with x in this range."
    ),
    click.option(
        "--crossing",
        type=float,
        multiple=True,
        metavar="Y",
        help="Report where the curve reaches Y.",
    ),
    click.option(
        "--ec",
        type=click.FloatRange(0, 100, min_open=True, max_open=True),
        multiple=True,
        metavar="PERCENT",
        help="Report where it has made this share of its change: 50 for EC50.",
    ),
    click.option(
        "--direction",
        type=click.Choice(["rise", "fall"]),
        help="The change that the features describe. [default: the larger]",
    ),
]


class Questions(NamedTuple):
    x_range: tuple[str, str] | None
    crossing: tuple[float, ...]
    ec: tuple[float, ...]
    direction: Any

    def goals(self, naming: str) -> dict[str, dict[str, float]]:
        """The keywords for `crossings`, by name. `naming` is the pattern for a value of y."""
        shares = {f"EC{share:g}": {"fraction": share / 100} for share in self.ec}
        return {naming.format(value): {"y": value} for value in self.crossing} | shares

    def is_in_range(self, x: Any) -> Any:
        import numpy as np

        from ogive.model.axis import Axis

        if not self.x_range:
            return np.ones(x.shape, dtype=bool)
        axis = Axis("date" if x.dtype.kind == "M" else "linear")
        low, high = sorted(float(axis.to_u([read_value(end)])[0]) for end in self.x_range)
        return (axis.to_u(x) >= low) & (axis.to_u(x) <= high)


def question_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them on as one argument, `questions`."""

    @functools.wraps(command)
    def with_questions(*args: Any, **options: Any) -> None:
        questions = Questions(*map(options.pop, Questions._fields))
        command(*args, questions=questions, **options)

    return functools.reduce(lambda inner, option: option(inner), reversed(_OPTIONS), with_questions)
