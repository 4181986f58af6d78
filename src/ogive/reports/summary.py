"""A fit in words, with every value rounded to its error."""

import html
import math
import textwrap
from collections import Counter
from typing import Any, Self

import numpy as np

from ogive.formulas.formula import formula_text
from ogive.inference.features import Direction, Estimate
from ogive.network import Network
from ogive.reports.warnings import in_words
from ogive.results.fit import FitResult, NoiseFound

Table = list[list[str]]

_UNKNOWN = "not determined"
_WIDTH = 96
_MOST_ROWS, _MOST_TERMS = 24, 20  # More units than these would fill the screen.
_FEW_UNITS = 6  # Of exact data, so many are listed even if they mean nothing alone.
_LEAST_SHOWN = 0.005  # Of a correlation.
_MEANINGS = {
    "start": "the level at which it begins",
    "peak": "the level at which it ends",
    "x_half": "halfway between them",
    "rate": "the steepest slope",
    "x_rate": "where that is",
    "x_lag": "where its tangent meets the start",
    "x_bend": "the sharpest bend before it",
    "area": "the integral over all the data",
}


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


def summarise(fit: FitResult, direction: Direction = None) -> Summary:
    """For one input."""
    network, verdict = fit.network, fit.assessment.verdict
    assert network.domain is not None
    opening = headline(fit) + tolerance_line(network, "at every row")
    parts: list[str | Table] = [f"{opening}\n{noise_line(fit.noise, fit.is_weighted)}"]
    is_measured = fit.noise != "none" and np.isfinite(fit.noise.deviation)
    if direction or (is_measured and not (network.tolerance and verdict.is_approximation)):
        parts += _feature_table(fit, direction)
    if verdict.is_approximation:
        parts.append("Use the curve as a whole: single units carry no meaning here.")
    most = _FEW_UNITS * (fit.noise == "none") if verdict.is_approximation else _MOST_ROWS
    if has_table := 0 < network.units <= most:
        parts.append(unit_table(fit))
    if not verdict.is_approximation:
        parts.append(baseline_table(fit))
    parts += [written_out(fit), _axis_note(network, has_table, *map(show_x, network.domain))]
    return Summary.of([*parts, *closing(fit)])


def tolerance_line(network: Network, where: str) -> str:
    """What the network was made to hold, on a line of its own, if anything."""
    if (tolerance := network.tolerance) is None:
        return ""
    code = " as C code in float32, rounding included" * (tolerance.dtype == "float32")
    return f"\nThe error is within {tolerance} {where}{code}."


def written_out(fit: FitResult) -> str:
    if fit.network.units <= _MOST_TERMS and fit.network.weight.size <= 4 * _MOST_TERMS:
        return Formula(f"f(x) = {formula(fit)}")
    return "The formula is long: network.export and `ogive export` write it out."


def closing(fit: FitResult) -> list[str]:
    return [*in_words(fit.assessment.verdict.caveats)] or ["No warnings."]


def formula(fit: FitResult) -> str:
    """The formula, with digits enough to be far closer to the fit than the fit is to the data."""
    rounding = 2e-15 * (abs(fit.network.height).sum() + abs(fit.network.centred.offset))
    tolerance = max(min(np.nan_to_num(fit.rmse), 1e300) / 1e4, min(rounding, 10 * fit.rmse))
    if held := fit.network.tolerance:  # Nor may they use up what is left of its tolerance.
        tolerance = min(tolerance, held.tol * held.spare)
    return formula_text(fit.network, tolerance)


def headline(fit: FitResult) -> str:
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


def noise_line(noise: NoiseFound, is_weighted: bool) -> str:
    if not np.isfinite(noise.deviation):
        return "Noise: unknown, as no point is left over to show it."
    size = f"standard deviation {noise.deviation:.2g}"
    # Replicates may share an error that says nothing of the next x's.
    how = f"by {noise.correlation:.2f} between neighbours"
    how = "among replicates" if noise.correlation < _LEAST_SHOWN else how
    words = {
        "none": "none; the data are exact",
        "constant": f"{'in proportion to sigma' if is_weighted else 'constant'}, {size}",
        "correlated": f"correlated, {how}, {size}",
        "proportional": f"proportional to the curve, {size} on average",
        "counts": f"grows with the curve like that of counts, {size} on average",
        "binomial": f"binomial, {size} on average",
        "fractions": f"greatest between the extremes like that of fractions, {size} on average",
    }
    return f"Noise{' (given)' * noise.is_given}: {words[noise]}."


def _feature_table(fit: FitResult, direction: Direction) -> list[Table]:
    """There is none for a curve without a change."""
    features, scale = fit.features(direction=direction), fit.network.axis.scale
    if not abs(features.rate.value) > 0:
        return []
    per = {"log": ", per unit of log(x)", "date": ", per day"}.get(scale, "")
    rows = [[f"main {'rise' if features.rate.value > 0 else 'fall'}", "value", "95% interval", ""]]
    for name, meaning in _MEANINGS.items():
        is_dose = scale == "log" and name.startswith("x_")
        rows.append(
            [name, *with_interval(features[name], is_dose), meaning + per * (name == "rate")]
        )
    return [rows]


def unit_table(fit: FitResult) -> Table:
    network, verdict = fit.network, fit.assessment.verdict
    names = ["midpoint", "width", "height"]
    rows = [["unit", *names]]
    for unit in range(network.units):
        row, is_abrupt = [str(unit + 1)], ("width", unit) in verdict.unknown
        for name in names:
            value, error = getattr(network, name)[unit], getattr(fit.stderr, name)[unit]
            if verdict.is_approximation and fit.noise == "none":
                row.append(show_x(value))
            elif name == "midpoint" and is_abrupt and error > network.width[unit]:
                row.append(f"near {show_x(value, 3)}")
            elif name == "midpoint" and network.axis.scale == "log" and 1e-13 * value < error:
                ends = (each[unit] for each in fit.midpoint_interval())
                row.append("{} ({})".format(*with_interval(Estimate(value, *ends), True)))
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


def baseline_table(fit: FitResult) -> Table:
    network, is_unknown = fit.network, ("offset", 0) in fit.assessment.verdict.unknown
    rows = [["offset", with_error(network.offset, fit.stderr.offset, is_unknown)]]
    if network.slope or fit.stderr.slope:
        rows.append(["slope", with_error(network.slope, fit.stderr.slope)])
    return rows


def _axis_note(network: Network, has_table: bool, low: str, high: str) -> str:
    unit = {
        "log": " Midpoints have 95% intervals." * has_table
        + " Widths are in log(x), the natural one.",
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


@np.errstate(all="ignore")
def with_interval(estimate: Estimate, is_dose: bool = False) -> tuple[str, str]:
    """The value and its interval, with digits enough to tell them apart. A dose of 0 is open."""
    value, lower, upper = estimate
    has_lower, has_upper = np.isfinite(lower) and (not is_dose or lower > 0), np.isfinite(upper)
    reach = min(
        value - lower if has_lower else upper - value, upper - value if has_upper else value - lower
    )
    if isinstance(value, np.datetime64):
        unit = "datetime64[D]" if not reach < np.timedelta64(1, "D") else "datetime64[s]"
        shown = [show_x(each.astype(unit)) for each in estimate]
    elif not (has_lower or has_upper) or not 0 < reach < np.inf:
        shown = [show_x(each, 6 if reach == 0 else 3) for each in estimate]
    elif is_dose or not 1e-6 < reach < 1e6:
        digits = min(max(3, 2 + math.ceil(math.log10(abs(value) / reach + 1e-3))), 13)
        shown = [f"{each:.{digits}g}" for each in estimate]
    else:
        shown = [f"{each:z.{max(1 - math.floor(math.log10(reach)), 0)}f}" for each in estimate]
    words = ["{} to {}", "at least {0}", "at most {1}", _UNKNOWN][
        2 * (not has_lower) + (not has_upper)
    ]
    return shown[0], words.format(*shown[1:])


def beyond_in_words(lower: Any, upper: Any, scale: str) -> str:
    """For the interval of a level that is not reached within the data."""
    below, above = ("lowest dose", "top dose") if scale == "log" else ("first x", "last x")
    has_lower = lower > 0 if scale == "log" else np.isfinite(lower)
    return f"< {below}" if np.isfinite(upper) else f"> {above}" if has_lower else ""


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
    tags = ["td" if part[0][0] == "offset" else "th"] + ["td"] * (len(part) - 1)
    rows = (
        "".join(f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in row)
        for row, tag in zip(part, tags, strict=True)
    )
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
