"""An explanation with several inputs, as tables."""

import numpy as np

from ogive.reports.explanation import as_cells, head_count
from ogive.reports.summary import Formula, Summary, Table, counted
from ogive.results.explanation import InteractionsResult

_MOST_UNITS = 3  # Listed for each term.


def summarise_interactions(found: InteractionsResult) -> Summary:
    given, refit, terms = found.given, found.refit, found.given.coefficients
    parts: list[str | Table] = [
        f"{head_count(len(given.height), found.points, found.gaps)}, "
        f"with {len(found.variables)} inputs.",
        f"A polynomial of degree {found.degree} accounts for {_percent(given.explained)} of the "
        f"network's variance. Their RMS distance is {given.residual:.2g}.",
        Formula(repr(terms)),
    ]
    if len(shown := found.main_terms):
        parts += [
            "Each term's standard deviation over the data, and the units that add most to it:",
            _term_table(found),
        ]
    if hidden := len(terms) - 1 - len(shown):
        parts.append(f"Not listed: {counted(hidden, 'smaller term')}.")
    if refit is not None:
        parts.append(
            f"The MSE on the data is {given.mse:.4g}, and {refit.mse:.4g} with the output layer "
            "refitted by least squares."
        )
    return Summary.of(parts)


def _percent(share: float) -> str:
    """With digits enough to show what is missing from the whole."""
    return f"{share:.{np.clip(-int(np.log10(max(1 - share, 1e-9))), 1, 7)}%}"


def _term_table(found: InteractionsResult) -> Table:
    readings = [each for each in (found.given, found.refit) if each is not None]
    rows = [["term", *["coefficient", "refitted"][: len(readings)], "size", "units"]]
    labels = found.given.coefficients.labels
    for term in found.main_terms:
        coefficients = as_cells((each.coefficients[labels[term]] for each in readings), 6)
        size = as_cells([found.sizes[term]], 3)
        parts = found.parts[:, term]
        largest = np.argsort(-abs(parts))[:_MOST_UNITS]
        units = ", ".join(f"{unit + 1} ({parts[unit]:+.3g})" for unit in largest)
        rows.append([labels[term], *coefficients, *size, units])
    return rows
