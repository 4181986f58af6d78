"""`ogive fit --by`."""

import re
from collections.abc import Callable
from typing import Any

import click

from ogive.cli import common
from ogive.cli.answers import crossing_lines, describe
from ogive.cli.questions import Questions
from ogive.fitting.groups import JointFit, fit_groups
from ogive.results.groups import Test

_WIDTHS = {"width", "weight"}


def report_groups(
    x: Any,
    y: Any,
    groups: list[str],
    share: tuple[str, ...],
    model: dict[str, Any],
    questions: Questions,
    json: Any,
    plot: str | None,
    names: list[str],
) -> None:
    """`json` holds further entries for --json, and is False for text."""
    shared = re.findall(r"[^,\s]+", ",".join(share).lower())
    joint = fit_groups(x, y, groups, shared=shared, **model)
    test = _parallelism(joint, lambda other: fit_groups(x, y, groups, shared=other, **model))
    if json:
        common.echo_json(_described(joint, questions) | {"parallelism": test} | json)
    else:
        parts: list[str] = [joint.summary()]
        if test:
            verdict = "differ" if test.p < 0.05 else "are not shown to differ"
            parts.append(
                f"Parallelism: F = {test.statistic:.5g}, p = {test.p:.3g}. The widths {verdict}."
            )
        for label in joint if questions.crossing or questions.ec else ():
            parts += crossing_lines(joint[label], questions, f"{label}, ")
        click.echo("\n\n".join(parts))
    if plot:
        from ogive.pictures.canvas import save_figure

        save_figure(joint.plot(xlabel=names[0], ylabel=names[1]), plot)
        common.note(f"Drew {plot}")


def _parallelism(joint: JointFit, refit: Callable[[list[str]], JointFit]) -> Test | None:
    """One width for all against a width for each. There is no test if either cannot be fitted."""
    others = [name for name in joint.shared if name not in _WIDTHS]
    try:
        if len(others) < len(joint.shared):
            return refit(others).test(joint)
        return joint.test(refit([*others, "width"]))
    except ValueError:  # One group, a fixed width, or too few points.
        return None


def _described(joint: JointFit, questions: Questions) -> dict[str, Any]:
    first, *others = joint.groups
    return {
        **{
            name: getattr(joint, name) for name in ("shared", "sum_of_squares", "freedom", "status")
        },
        "groups": {label: describe(fit, questions) for label, fit in joint.items()},
        "compared_with": first,
        "comparisons": {label: joint.compare(label, first) for label in others},
    }
