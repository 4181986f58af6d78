"""The last rows of a table, where they are no readings: sums, and the padding of a stopped run."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ogive.tables.layout.meanings import Meaning, meaning_of
from ogive.tables.values.cells import CLOCK, GAP, TEXT, Cell, kind_of, text_of
from ogive.tables.values.notation import rough_values
from ogive.tables.values.series import FEWEST_POINTS, present

Rows = Sequence[Sequence[Cell]]

_SUMMARY = re.compile(
    r"(?:grand )?(?:totals?|summe?|mean|average|avg|median|std?\.? ?dev|std|sd|sem|count"
    r"|min(?:imum)?|max(?:imum)?)\.?|\D+[:=]",
    re.IGNORECASE,
)
_ZERO = re.compile(r"[-+]?0[0:.,]*(?:[eE][-+]?0+)?")


def count_readings(rows: Rows, lead: int, names: Sequence[Cell]) -> int:
    """The number of rows above those. `lead` is the first column of values.

    Only a run in time stops early, and the `names` near x may say that this is one. Over doses,
    zeros are readings.
    """
    end = len(rows)
    while end > 2 and _SUMMARY.fullmatch(label := _label(rows[end - 1])):
        if label == _label(rows[end - 2]):
            break
        end -= 1
    last = rows[end - 1][lead:]
    if not (all(map(_is_void, last[:1])) or all(map(_is_void, last[1:]))):
        return end
    readings = [row[lead:] or [""] for row in rows[:end]]
    if max(map(len, readings)) == 1:  # A list of values, with no clock beside it.
        return end
    is_run = kind_of(readings[0][0]) == CLOCK or any(
        meaning_of(text_of(name)) is Meaning.TIME for name in names
    )
    return min(_before_restart(readings, is_run), _before_silence(readings, is_run))


def _before_restart(rows: Rows, is_run: bool) -> int:
    """The rows before the clock falls back to zero for good. A dose of zero may be listed last."""
    end = _before(rows, lambda row: bool(_ZERO.fullmatch(text_of(row[0]))))
    if end == len(rows):
        return end
    steps = np.diff(rough_values([row[0] for row in rows[end - FEWEST_POINTS : end]]))
    is_clock, is_void = kind_of(rows[end][0]) == CLOCK, all(map(_is_void, rows[end][1:]))
    if is_clock:
        is_padding = steps.min() > 0 and (is_void or len(rows) - end > 1)
    else:
        is_padding = is_void and (is_run or len(rows) - end > 1) and np.ptp(steps) < steps.min() / 4
    return end if is_padding else len(rows)


def _before_silence(rows: Rows, is_run: bool) -> int:
    """The rows before all signals stop while the clock goes on. One that dies away is zero too."""
    end = _before(rows, lambda row: all(map(_is_void, row[1:])))
    if len(rows[end - 1]) == 1:
        return len(rows)
    if all(len(row) == 1 for row in rows[end:]):
        return end if len(rows) - end > 1 else len(rows)  # One short row may have been cut off.
    if not is_run or _is_void(rows[end][0]) or all(kind_of(cell) == GAP for cell in rows[end][1:]):
        return len(rows)
    then, now = (present(rough_values(row[1:])) for row in rows[end - 2 : end])
    is_sudden = len(now) > 1 and now.all() and (now % 1).any() and now.sum() > 0.9 * then.sum()
    return end if is_sudden else len(rows)


def _before(rows: Rows, is_padding: Callable[[Sequence[Cell]], bool]) -> int:
    end = len(rows)
    while end > FEWEST_POINTS and is_padding(rows[end - 1]):
        end -= 1
    return end


def _is_void(cell: Cell) -> bool:
    return kind_of(cell) == GAP or bool(_ZERO.fullmatch(text_of(cell)))


def _label(cells: Sequence[Cell]) -> str:
    first = next(filter(text_of, cells), "")
    return text_of(first) if kind_of(first) == TEXT else ""
