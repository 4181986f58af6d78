"""What `ogive fit` says of one curve, in answer to the questions."""

import math
from typing import TYPE_CHECKING, Any

from ogive.cli.common import describe_fit
from ogive.cli.questions import Questions

if TYPE_CHECKING:
    from ogive.fitting.result import Fit


def describe(fit: "Fit", questions: Questions) -> dict[str, Any]:
    """For --json."""
    goals = questions.goals("y = {:g}").items()
    found: dict[str, Any] = {"crossings": {name: fit.crossings(**goal) for name, goal in goals}}
    if fit.network.inputs == 1:
        found["features"] = fit.features(direction=questions.direction)
    else:
        network = fit.network
        found |= {"names": network.names, "knee": network.axis.knee, "sobol": network.sobol()}
    return describe_fit(fit) | found


def crossing_lines(fit: "Fit", questions: Questions, label: str = "") -> list[str]:
    """One paragraph, or none."""
    from ogive.inference.crossings import first_crossings, level_to_reach, read_goal
    from ogive.reports.summary import beyond_in_words, show_x

    lines, axis = [], fit.network.axis
    for name, goal in questions.goals("y = {:g}").items():
        shown = ([show_x(each, 4) for each in crossing] for crossing in fit.crossings(**goal))
        found = [f"x = {x} (95% interval {low} to {high})" for x, low, high in shown]
        level = level_to_reach(fit.linearised(name), read_goal(**goal))
        u, lower, upper = first_crossings(*level, 0.95, axis.scale == "log")[:, 0]
        if math.isnan(u) and (not found or math.isfinite(upper)):
            side = beyond_in_words(axis.to_x(lower), axis.to_x(upper), axis.scale)
            found = ["not reached within the data" + f" ({side})" * bool(side)]
        lines += [f"{label}{name}: {each}" for each in found]
    return ["\n".join(lines)] if lines else []
