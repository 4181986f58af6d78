"""An explanation as tables."""

from collections.abc import Iterable

import numpy as np

from ogive.reports.summary import Summary, Table, counted, show_x
from ogive.results.explanation import ExplanationResult

_MOST_IN_MATRIX = 8


def summarise_explanation(explanation: ExplanationResult) -> Summary:
    count, (low, high) = len(explanation.units), map(show_x, explanation.grid[[0, -1]])
    letter = "x" if explanation.variable == "x" else "t"
    meaning = "" if letter == "x" else f", where t is {explanation.variable}"
    powers = ["1", letter, *(f"{letter}^{k}" for k in range(2, explanation.degree + 1))]
    powers = powers[: explanation.degree + 1]
    parts: list[str | Table] = [
        f"{head_count(count, explanation.points, explanation.gaps)}, "
        f"for {letter} from {low} to {high}{meaning}."
    ]
    if count:
        parts += [
            f"Each unit s = sigmoid(weight*{letter} + bias), with its median derivatives:",
            _unit_table(explanation),
            f"Each unit as a polynomial, by regression and by its Taylor series at {letter} = 0:",
            _polynomial_table(explanation, powers),
            "RMS residual of each unit's regression:",
            _residual_table(explanation),
        ]
    if count > 1:
        parts += ["Correlation between the units:", _correlation_table(explanation)]
    parts += [
        "The whole network, as given and with its output layer refitted by least squares:",
        _whole_table(explanation, powers),
    ]
    if (landscape := explanation.landscape) is not None:
        i, j = np.unravel_index(landscape.loss.argmin(), landscape.loss.shape)
        parts.append(
            f"On the grid of the contours, the loss is least, {landscape.loss[i, j]:.4g}, at "
            f"{landscape.names[0]} = {landscape.first[i]:.6g} and "
            f"{landscape.names[1]} = {landscape.second[j]:.6g}."
        )
    return Summary.of(parts)


def head_count(units: int, points: int, gaps: int) -> str:
    left_out = f" ({counted(gaps, 'row')} left out)" if gaps else ""
    return f"{counted(units, 'unit')} on {counted(points, 'point')}{left_out}"


def as_cells(values: Iterable[float], digits: int = 5) -> list[str]:
    return ["-" if np.isnan(value) else f"{value:z.{digits}g}" for value in values]


def _unit_table(explanation: ExplanationResult) -> Table:
    rows = [["unit", "weight", "bias", "height", "refitted", "ds/dx", "d2s/dx2"]]
    heights = zip(explanation.given.height, explanation.refit.height, strict=True)
    for number, (unit, height) in enumerate(zip(explanation.units, heights, strict=True), 1):
        medians = as_cells([unit.first.median, unit.second.median], 4)
        rows.append([str(number), *as_cells([unit.weight, unit.bias, *height], 6), *medians])
    return rows


def _polynomial_table(explanation: ExplanationResult, powers: list[str]) -> Table:
    rows = [["unit", "", *powers]]
    for number, unit in enumerate(explanation.units, 1):
        rows.append([str(number), "regression", *as_cells(unit.coefficients, 4)])
        rows.append(["", "Taylor", *as_cells(unit.taylor, 4)])
    return rows


def _residual_table(explanation: ExplanationResult) -> Table:
    degrees = range(len(explanation.units[0].residuals))
    return [
        ["unit", *(f"degree {degree}" for degree in degrees)],
        *(
            [str(number), *(f"{each:.1e}" for each in unit.residuals)]
            for number, unit in enumerate(explanation.units, 1)
        ),
    ]


def _correlation_table(explanation: ExplanationResult) -> Table:
    matrix = explanation.correlation
    numbers = [str(number + 1) for number in range(len(matrix))]
    if len(matrix) <= _MOST_IN_MATRIX:
        rows = zip(numbers, matrix, strict=True)
        return [["unit", *numbers], *([number, *as_cells(row)] for number, row in rows)]
    closest = np.nan_to_num(abs(matrix) - 3 * np.eye(len(matrix)), nan=-1).argmax(axis=1)
    return [
        ["unit", "most like unit", "correlation"],
        *(
            [numbers[k], "-" if np.isnan(matrix[k, j]) else numbers[j], *as_cells([matrix[k, j]])]
            for k, j in enumerate(closest)
        ),
    ]


def _whole_table(explanation: ExplanationResult, powers: list[str]) -> Table:
    both = explanation.given, explanation.refit
    rows = [["", "given", "refitted"], ["offset", *as_cells((each.offset for each in both), 6)]]
    if explanation.given.slope:
        rows.append(["slope", *as_cells((each.slope for each in both), 6)])
    for k, power in enumerate(powers):
        coefficients = (each.coefficients[k] for each in both)
        rows.append([f"coefficient of {power}", *as_cells(coefficients, 6)])
    rows.append(["RMS from that polynomial", *as_cells((each.residual for each in both), 4)])
    rows.append(["MSE on the data", *as_cells((each.mse for each in both), 4)])
    if explanation.wider is not None:
        low, high = (show_x(each, 4) for each in explanation.wider.grid[[0, -1]])
        errors = np.array([each.wider_mse for each in both])
        rows.append([f"MSE from {low} to {high}", *as_cells(errors, 4)])
    return rows
