"""Numbers, with either decimal mark."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ogive.tables.values.cells import NOTATIONS, NUMBER, QUANTITY, Cell, kind_of, plain, quoted

_TO_PYTHON = {".": str.maketrans("dD", "ee", ",' "), ",": str.maketrans("dD,", "ee.", ".' ")}
_THOUSANDS = r"[-+]?[1-9]\d{0,2}[%s]\d{3}(?![\deE])"
_VOTES = 9


def parse_numbers(cells: Sequence[Cell], decimal: str, kind: str = NUMBER) -> NDArray[np.float64]:
    """The cells' values, with NaN for anything that is not a finite number of this kind."""
    grouping = "," if decimal == "." else "."

    def parse(cell: Cell) -> float:
        if not isinstance(cell, str):
            return cell
        if grouping not in cell and "_" not in cell:
            try:
                return float(cell.replace(",", "."))
            except ValueError:
                pass
        if kind_of(cell) in (kind, NUMBER) and NOTATIONS[decimal].fullmatch(text := _digits(cell)):
            return float(text.translate(_TO_PYTHON[decimal]))
        return math.nan

    values = np.fromiter(map(parse, cells), np.float64, len(cells))
    values[np.isinf(values)] = np.nan
    return values


def decimal_mark(cells: Iterable[Cell]) -> str | None:
    """The mark shown by the first numbers that can be read in one way only, if there are any."""
    marked = (cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell))
    readings = (
        [mark for mark, notation in NOTATIONS.items() if notation.fullmatch(text)]
        for text in map(_digits, marked)
    )
    votes = Counter(islice((marks[0] for marks in readings if len(marks) == 1), _VOTES))
    return votes.most_common(1)[0][0] if votes else None


def refuse_ambiguous(cells: Sequence[Cell], delimiter: str | None) -> None:
    """Refuse numbers like 1,234 in a table that shows no decimal mark."""
    texts = [_digits(cell) for cell in cells if isinstance(cell, str)]
    # 1.234 is doubtful only where semicolons hint at decimal commas and 987 stands beside it.
    doubt_points = delimiter == ";" and any(re.fullmatch(r"[1-9]\d\d?", text) for text in texts)
    doubtful = re.compile(_THOUSANDS % (",." if doubt_points else ","))
    if text := next(filter(doubtful.match, texts), None):
        raise AmbiguousCellError(
            next(row for row, cell in enumerate(cells) if text in plain(str(cell))),
            f"{quoted(text)} may be a decimal or have a thousands separator; "
            "say which mark is the decimal one with --decimal , or --decimal .",
        )


class AmbiguousCellError(ValueError):
    """A cell, at this position in its column, has two readings."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def _digits(cell: str) -> str:
    match = QUANTITY.fullmatch(plain(cell))
    return match["number"] if match else ""
