"""A fit in words, with every value rounded to its error."""

import html
import math
import textwrap
from collections import Counter
from typing import Any, Self

import numpy as np

from ogive.formulas.formula import formula_text
from ogive.network import Network
from ogive.reports.warnings import in_words
from ogive.results.fit import FitResult

Table = list[list[str]]

_UNKNOWN = "not determined"
_WIDTH = 96
_MOST_ROWS = 60
_FEW_UNITS = 6  # With more in an approximation, errors would only crowd the table.


class Formula(str):
    """A line that must not be wrapped, so that it can be copied."""


class Summary(str):
    """Plain text, which a notebook shows with real tables."""

    _parts: list[str | Table]

    @classmethod
    def of(cls, parts: list[str | Table]) -> Self:
        summary = cls("\n\n".join(map(_as_text, parts)))
        summary._parts = parts
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<div>{''.join(map(_as_html, self._parts))}</div>"


def summarise(fit: FitResult) -> Summary:
    network, verdict = fit.network, fit.assessment.verdict
    parts: list[str | Table] = [f"{_headline(fit)}\n{_noise_line(fit)}"]
    if verdict.is_approximation:
        parts.append("Use the curve as a whole: single units carry no meaning here.")
    if network.inputs == 1:
        if 0 < network.units <= _MOST_ROWS:
            parts.append(_unit_table(fit))
        if not verdict.is_approximation:
            parts.append(_baseline_table(fit))
    if network.weight.size <= 4 * _MOST_ROWS:
        parts.append(Formula(f"f(x) = {formula(fit)}"))
    if network.inputs == 1 and network.domain is not None:
        parts.append(_axis_note(network, *map(show_x, network.domain)))
    parts += in_words(verdict.caveats) if verdict.caveats else ["No warnings."]
    return Summary.of(parts)


def formula(fit: FitResult) -> str:
    """The formula, with digits enough to be far closer to the fit than the fit is to the data."""
    rounding = 2e-15 * (abs(fit.network.height).sum() + abs(fit.network.centred.offset))
    tolerance = max(min(np.nan_to_num(fit.rmse), 1e300) / 1e4, min(rounding, 10 * fit.rmse))
    return formula_text(fit.network, tolerance)


def _headline(fit: FitResult) -> str:
    points, gaps, outliers, rmse, max_error = fit.score
    remarks = [f"{counted(gaps, 'row')} with gaps left out"] * bool(gaps)
    remarks += [f"{counted(outliers, 'outlier')} set aside"] * bool(outliers)
    inputs = f" of {fit.network.inputs} inputs" if fit.network.inputs > 1 else ""
    return (
        f"{counted(fit.network.units, 'unit')} fitted to {counted(points, 'point')}{inputs}"
        + (f" ({', '.join(remarks)})" if remarks else "")
        + f": RMS error {rmse:.3g}, largest {max_error:.3g}.\n"
        + f"Status: {fit.status} ({fit.status.reason})."
    )


def _noise_line(fit: FitResult) -> str:
    noise, is_weighted = fit.noise, fit.samples is not None and fit.samples.noise.sigma is not None
    if not np.isfinite(noise.deviation):
        return "Noise: unknown, as no point is left over to show it."
    size = f"standard deviation {noise.deviation:.2g}"
    words = {
        "none": "none; the data are exact",
        "constant": f"{'in proportion to sigma' if is_weighted else 'constant'}, {size}",
        "correlated": f"correlated, by {noise.correlation:.2f} between neighbours, {size}",
        "proportional": f"proportional to the curve, {size} on average",
        "counts": f"grows with the curve like that of counts, {size} on average",
        "binomial": f"binomial, {size} on average",
        "fractions": f"greatest between the extremes like that of fractions, {size} on average",
    }
    return f"Noise{' (given)' * noise.is_given}: {words[noise]}."


def _unit_table(fit: FitResult) -> Table:
    network, verdict = fit.network, fit.assessment.verdict
    names = ["midpoint", "width", "height"]
    rows = [["unit", *names]]
    for unit in range(network.units):
        row, is_abrupt = [str(unit + 1)], ("width", unit) in verdict.unknown
        for name in names:
            value, error = getattr(network, name)[unit], getattr(fit.stderr, name)[unit]
            if verdict.is_approximation and (network.units > _FEW_UNITS or fit.noise == "none"):
                row.append(show_x(value))
            elif name == "midpoint" and is_abrupt and error > network.width[unit]:
                row.append(f"near {show_x(value, 3)}")
            elif name == "midpoint" and network.axis.scale == "log" and 1e-13 * value < error:
                row.append(_with_ends(value, *(each[unit] for each in fit.midpoint_interval())))
            else:
                row.append(with_error(value, error, (name, unit) in verdict.unknown))
        rows.append(row)
    if network.axis.scale == "log" and not verdict.is_approximation:
        rows[0].append("Hill slope")
        for unit, row in enumerate(rows[1:]):
            # Signed as the step goes, whichever way the unit is written.
            slope = network.weight[unit] * np.sign(network.height[unit])
            is_unknown = ("width", unit) in verdict.unknown
            row.append(with_error(slope, fit.stderr.weight[unit], is_unknown))
    if (network.weight < 0).any():
        rows[0].append("weight")
        for row, weight in zip(rows[1:], network.weight, strict=True):
            row.append("negative: at its height on the left" if weight < 0 else "positive")
    return rows


def _baseline_table(fit: FitResult) -> Table:
    network, is_unknown = fit.network, ("offset", 0) in fit.assessment.verdict.unknown
    rows = [["offset", with_error(network.offset, fit.stderr.offset, is_unknown)]]
    if network.slope or fit.stderr.slope:
        rows.append(["slope", with_error(network.slope, fit.stderr.slope)])
    return rows


def _axis_note(network: Network, low: str, high: str) -> str:
    unit = {
        "log": " Midpoints have 95% intervals. Widths are in log(x), the natural one.",
        "date": " Widths and errors are in days.",
    }
    return f"Fitted for x from {low} to {high}.{unit.get(network.axis.scale, '')}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tally(statuses: Counter[str], warned: int, failed: int) -> str:
    """What has become of many curves."""
    listed = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    total = counted(statuses.total(), "curve")
    return f"{total}: {listed}\n{warned:,} with warnings, {failed:,} failed"


def show_x(value: Any, digits: int = 6) -> str:
    """A number, or a date without a needless time of day."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value.astype("datetime64[s]"), unit="auto"))
    whole = len(f"{abs(value):.0f}") if 1 <= abs(value) < 1e15 else 0
    return f"{value:.{max(digits, whole + 1)}g}"


def _with_ends(value: float, lower: float, upper: float) -> str:
    digits = max(3, 2 - math.floor(math.log10(min((upper - lower) / value, 1.0))))
    return f"{show_x(value, digits)} ({show_x(lower, digits)} to {show_x(upper, digits)})"


def with_error(value: Any, error: float, is_unknown: bool = False) -> str:
    """value ± error, both rounded to the error's second digit."""
    if not math.isfinite(error):
        return f"{show_x(value, 3)} ({_UNKNOWN})"
    if is_unknown:  # Rounding to so large an error may leave nothing of the value.
        return f"{show_x(value, 3)} ± {error:.2g} ({_UNKNOWN})"
    if isinstance(value, np.datetime64):
        rounded = value.astype("datetime64[D]") if error > 2 else value
        return f"{show_x(rounded)} ± {error:.2g}"
    if error <= 1e-13 * abs(value):
        return f"{value:.13g}"
    last = math.floor(math.log10(error)) - 1
    size = math.floor(math.log10(max(abs(value), error)))
    if size >= -5 and last <= 3:
        return f"{round(value, -last):z.{max(-last, 0)}f} ± {round(error, -last):.{max(-last, 0)}f}"
    return f"({value / 10.0**size:z.{size - last}f} ± {error / 10.0**size:.{size - last}f})e{size}"


def _as_text(part: str | Table) -> str:
    if isinstance(part, Formula):
        return part
    if isinstance(part, str):
        return "\n".join(textwrap.fill(line, _WIDTH) for line in part.split("\n"))
    widths = [max(map(len, column)) for column in zip(*part, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in part)


def _as_html(part: str | Table) -> str:
    if isinstance(part, Formula):
        return f"<p><code>{html.escape(part)}</code></p>"
    if isinstance(part, str):
        return "<p>{}</p>".format(html.escape(part).replace("\n", "<br>"))
    tags = ["th" if part[0][0] == "unit" else "td"] + ["td"] * (len(part) - 1)
    rows = (
        "".join(f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in row)
        for row, tag in zip(part, tags, strict=True)
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
