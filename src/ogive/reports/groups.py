"""A joint fit in words."""

from collections.abc import Hashable, Mapping
from itertools import islice

from ogive.reports.summary import (
    Summary,
    Table,
    baseline_table,
    counted,
    noise_line,
    unit_table,
    with_interval,
)
from ogive.reports.warnings import in_words, listed
from ogive.results.fit import FitResult
from ogive.results.groups import JointResult

_MOST_LISTED = 24


def summarise_groups(joint: JointResult, fits: Mapping[Hashable, FitResult]) -> Summary:
    shown = {str(label): fits[label] for label in islice(fits, _MOST_LISTED)}
    samples = next(iter(shown.values())).samples
    sharing = f"Shared: {listed(joint.shared)}." if joint.shared else "Only the noise is shared."
    parts: list[str | Table] = [
        f"{counted(len(fits), 'group')} of {counted(joint.units, 'unit')} fitted to "
        f"{counted(joint.points, 'point')}: RMS error {joint.rmse:.3g}. {sharing}\n"
        f"Sum of squares {joint.sum_of_squares:.7g} on {joint.freedom:,} degrees of freedom.\n"
        f"Status: {joint.status} ({joint.status.reason}).\n"
        + noise_line(joint.noise, samples is not None and samples.noise.sigma is not None),
        _parameters(shown),
    ]
    if len(fits) > 1 and not {"midpoint", "bias"} & set(joint.shared):
        parts.append(_comparisons(joint))
    if len(fits) > len(shown):
        parts.append(f"These are the first {len(shown)} groups.")
    warnings = [
        f"{label}: {warning}"
        for label, fit in shown.items()
        for warning in in_words(fit.assessment.verdict.caveats)
    ]
    return Summary.of(parts + (warnings or ["No warnings."]))


def _parameters(fits: dict[str, FitResult]) -> Table:
    rows: list[dict[str, str]] = []
    for label, fit in fits.items():
        (names, *units), baseline = unit_table(fit), {row[0]: row[1] for row in baseline_table(fit)}
        rows += [
            {"group": label} | dict(zip(names, unit, strict=True)) | baseline for unit in units
        ]
    names = list(dict.fromkeys(name for row in rows for name in row))
    names = [name for name in names if name != "unit" or len(rows) > len(fits)]
    return [names, *([row.get(name, "") for name in names] for row in rows)]


def _comparisons(joint: JointResult) -> Table:
    (first, *others), is_ratio = joint.groups[:_MOST_LISTED], joint.axis.scale == "log"
    days = " in days" * (joint.axis.scale == "date")
    rows = [["midpoints", "ratio" if is_ratio else f"difference{days}", "95% interval"]]
    for other in others:
        for unit in range(joint.units):
            name = f"{other} {'/' if is_ratio else '-'} {first}" + f", unit {unit + 1}" * (
                joint.units > 1
            )
            rows.append([name, *with_interval(joint.compare(other, first, unit=unit), is_ratio)])
    return rows
