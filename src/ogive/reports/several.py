"""A fit with several inputs, in words."""

import math

import numpy as np

from ogive.network import Network
from ogive.reports.summary import (
    Summary,
    Table,
    closing,
    headline,
    noise_line,
    show_x,
    written_out,
)
from ogive.results.fit import FitResult

_MOST_LISTED = 24  # Inputs.


def summarise_several(fit: FitResult) -> Summary:
    lines = [headline(fit), noise_line(fit.noise, fit.is_weighted)]
    if math.isfinite(fit.validation_rmse):
        lines.insert(0, f"Expect an RMS error of {fit.validation_rmse:.2g} at new points.")
    if (at_levels := fit.assessment.uncertainty.at_levels) is not None:
        unseen = "A bend that lies wholly between two levels cannot be seen."
        lines.insert(1, f"At the levels that were run, expect {at_levels:.2g}. {unseen}")
    return Summary.of(
        ["\n".join(lines), *inputs_in_words(fit.network), written_out(fit), *closing(fit)]
    )


def inputs_in_words(network: Network) -> list[str | Table]:
    """The range and the Sobol indices of each input, or of the strongest."""
    assert network.domain is not None
    (first, total), knees = network.sobol(), network.axis.knee or [0.0] * network.inputs
    rows = [["input", "from", "to", "Sobol first", "total", ""]]
    for j in np.sort(np.argsort(-total, kind="stable")[:_MOST_LISTED]):
        name = f"x{j + 1} {' '.join(network.names[j].split()) if network.names else ''}".strip()
        ends = (show_x(each[j]) for each in network.domain)
        remark = "these two only" if j in network.axis.switches else "logarithmic" * bool(knees[j])
        rows.append([name, *ends, f"{first[j]:.3f}", f"{total[j]:.3f}", remark])
    note = (
        "The indices are shares of the variance, alone and with interactions, if the inputs vary "
        "evenly and independently over these ranges."
    )
    if network.inputs > _MOST_LISTED:
        note += f" These are the strongest {_MOST_LISTED} of {network.inputs} inputs."
    return [rows, note]
