"""The last rows of a table, where they are no readings: sums, and the padding of a stopped run."""

import re
from collections.abc import Sequence

from ogive.tables.values.cells import GAP, TEXT, Cell, is_value, kind_of, text_of
from ogive.tables.values.notation import rough_values
from ogive.tables.values.series import FEWEST_POINTS

_SUMMARY = re.compile(
    r"(?:grand )?(?:totals?|summe?|mean|average|avg|median|std?\.? ?dev|std|sd|sem|count"
    r"|min(?:imum)?|max(?:imum)?)\.?|\D+[:=]",
    re.IGNORECASE,
)
_ZERO = re.compile(r"[-+]?0[0:.,]*(?:[eE][-+]?0+)?")


def count_readings(rows: Sequence[Sequence[Cell]], lead: int) -> int:
    """The number of rows above those. `lead` is the first column of values."""
    end = len(rows)
    while end > 2 and _SUMMARY.fullmatch(label := _label(rows[end - 1])):
        if label == _label(rows[end - 2]):
            break
        end -= 1
    start = end
    while start > FEWEST_POINTS and all(map(_is_void, rows[start - 1][lead + 1 :])):
        start -= 1
    return start if start < end and _is_padding(rows[:start], rows[start:end], lead) else end


def _is_padding(
    readings: Sequence[Sequence[Cell]], rest: Sequence[Sequence[Cell]], lead: int
) -> bool:
    """Whether rows of zeros and gaps pad a run. A signal that has died away is zero too."""
    last = [cell for cell in readings[-1][lead + 1 :] if is_value(kind_of(cell))]
    x = rough_values([row[lead] if lead < len(row) else "" for row in (*readings[-2:], rest[0])])
    if not last:
        return False
    if x[2] == 0 and x[0] <= x[1] > 0:
        return len(rest) > 1 or len(rest[0]) != lead + 2  # Else it may be a blank, listed last.
    if all(kind_of(cell) == GAP for cell in rest[0][lead + 1 :]):
        return len(rest) > 1 and all(len(row) == lead + 1 for row in rest)
    before = [cell for cell in readings[-2][lead + 1 :] if is_value(kind_of(cell))]
    now, then = rough_values(last), rough_values(before or last)
    # All signals fall to zero at once, from a level that they had been keeping.
    return len(last) > 1 and bool((now % 1).any() and now.all() and now.sum() > 0.9 * then.sum())


def _is_void(cell: Cell) -> bool:
    return kind_of(cell) == GAP or bool(_ZERO.fullmatch(text_of(cell)))


def _label(cells: Sequence[Cell]) -> str:
    first = next(filter(text_of, cells), "")
    return text_of(first) if kind_of(first) == TEXT else ""
