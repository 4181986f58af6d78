"""A formula as a single expression: for a spreadsheet, for PyBaMM and BPX, and for LaTeX."""

import math
import textwrap
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from ogive.formulas.description import Formula, Notation, digits
from ogive.model.calculus import sigmoid_derivative

_EXCEL_CHARACTERS = 8192
_FIRST_EXCEL_DATE = np.datetime64("1904-01-01")


def excel(formula: Formula) -> str:
    """One cell's formula of the input in A1; several inputs are in A1, B1 and so on.

    With several inputs, what is too long for one cell becomes a row of cells.
    """
    cells = [f"{_column(index)}1" for index in range(formula.inputs)]
    if formula.epoch is not None:
        # A date's serial number depends on whether the workbook counts from 1900 or from 1904.
        anchor = max(formula.epoch, _FIRST_EXCEL_DATE)
        cells = ["(A1-DATE({},{},{}))".format(*map(int, str(anchor).split("-")))]
        days = (formula.epoch - anchor) / np.timedelta64(1, "D")
        domain = None if formula.domain is None else formula.domain + days
        formula = replace(formula, origin=np.array([days]), epoch=None, domain=domain)
    # N() of a text is zero: the usual way to leave a note in a formula.
    notes = "".join(f'+N("{note}")' for note in formula.notes(cells))
    for number, note in (_all_digits, notes), (_fifteen_digits, notes), (_fifteen_digits, ""):
        text = "=" + _excel_sum(formula, cells, number).replace(" ", "") + note
        if len(text) <= _EXCEL_CHARACTERS:
            return text
    if formula.inputs > 1:
        row = _excel_row(formula, cells, notes)
        if len(text := max(row, key=len)) <= _EXCEL_CHARACTERS:
            return "\t".join(row)
    raise ValueError(
        f"the formula has {len(text):,} characters, but an Excel cell holds at most "
        f"{_EXCEL_CHARACTERS:,}; fit fewer units or inputs, use shrink, or choose another format"
    )


def _excel_sum(formula: Formula, cells: list[str], number: Callable[[float], str]) -> str:
    """Spaces stand only between its terms."""
    # EXP overflows into an error, and so does LN(0), where the network has a limit.
    notation = Notation(
        "/(1+EXP(MIN(700,-({}))))", "IF({0}=0,-1E+99,LN({0}))", "ASINH({})", "*", number
    )
    terms = formula.terms(notation, formula.centred(notation, cells)) or ["0"]
    return " ".join(term.replace(" ", "") for term in terms).removeprefix("+")


def _excel_row(formula: Formula, cells: list[str], notes: str) -> list[str]:
    """The cells after the inputs. The first adds up the others, unless they are out of place."""
    text = _excel_sum(formula, cells, _all_digits)
    parts = textwrap.wrap(
        text, _EXCEL_CHARACTERS - 1, break_long_words=False, break_on_hyphens=False
    )
    own, first, last = (f"{_column(len(cells) + index)}1" for index in (0, 1, len(parts)))
    total = f'=IF(COUNTA({first}:{last})={len(parts)},SUM({first}:{last}){{}},"Paste into {own}")'
    head = total.format(notes * (len(total + notes) <= _EXCEL_CHARACTERS))
    return [head, *("=" + part.replace(" ", "") for part in parts)]


def _column(index: int) -> str:
    before, letter = divmod(index, 26)
    return (_column(before - 1) if before else "") + chr(ord("A") + letter)


def _fifteen_digits(value: float) -> str:
    """Excel cuts a number off after 15 digits, and refuses one near the limits of a float."""
    return f"{min(value, 9.99999999999999e307) if value > 1e-307 else 0:.15G}"


def _all_digits(value: float) -> str:
    """A sum of two short numbers gives back the digits that cancelling heights need."""
    head = _fifteen_digits(value)
    rest = Decimal(value) - Decimal(float(head))
    if not 1e-307 < abs(rest) < 1e300:
        return head
    return f"({head}{float(rest):+.2G})"


def tanh(formula: Formula) -> str:
    """A Python expression of x and tanh, by σ(z) = (1 + tanh(z/2))/2. It has no room for notes."""
    toes = _huge_toes(formula)
    height, weight, bias = formula.height / 2, formula.weight / 2, formula.bias / 2
    offset = math.fsum([formula.offset, *height[~toes]])
    steps = replace(
        formula, offset=offset, height=height[~toes], weight=weight[~toes], bias=bias[~toes]
    )
    tails = replace(formula, height=height[toes], weight=weight[toes], bias=bias[toes])
    step = Notation(unit=" * tanh({})", times=" * ")
    tail = Notation(unit=" * exp(2 * ({0})) * (1 - tanh({0}))", times=" * ")
    variables = formula.centred(step, formula.names())
    return step.sum(steps.terms(step, variables) + tails.unit_terms(tail, variables))


@np.errstate(over="ignore", invalid="ignore")
def _huge_toes(formula: Formula) -> NDArray[np.bool_]:
    """Units that act as exponentials over the domain, where 1 + tanh would lose six digits."""
    highest = np.nansum(np.fmax(*(formula.weight * end for end in formula.reach)), axis=1)
    size = abs(formula.height) @ sigmoid_derivative(highest + formula.bias, 0)
    return np.asarray(abs(formula.height) > 1e6 * (size + abs(formula.offset)))


def latex(formula: Formula, name: str) -> str:
    """An amsmath `aligned` block for math mode, with a line for each term."""
    notation = Notation(
        r"\,\sigma({})", r"\ln({})", r"\operatorname{{arsinh}}({})", r"\,", _latex_number
    )
    names = formula.names("x_{{{}}}")
    terms = formula.terms(notation, formula.centred(notation, names))
    title = name if len(name) == 1 else r"\mathrm{" + name.replace("_", r"\_") + "}"
    lines = [
        f"{title}({', '.join(names)}) &= {notation.sum(terms[:1])}",
        *(rf"&\quad {term}" for term in terms[1:]),
        r"\sigma(z) &= \frac{1}{1 + e^{-z}}",
    ]
    if formula.epoch is not None:
        lines.append(rf"x &= \text{{days since {formula.epoch}}}")
    for variable, label in zip(names, formula.plain_labels, strict=False):
        escaped = label.replace("_", r"\_").replace("%", r"\%")
        lines.append(rf"{variable} &= \text{{{escaped}}}")
    if formula.domain is not None:
        for variable, low, high in zip(names, *formula.domain, strict=True):
            lines.append(rf"{variable} &\in [{_latex_number(low)}, {_latex_number(high)}]")
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def _latex_number(value: float) -> str:
    mantissa, _, exponent = digits(value).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
