"""The row that holds x, if a table's curves run along its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import islice

import numpy as np

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.endings import count_readings
from ogive.tables.layout.meanings import Meaning, meaning_of, words_of
from ogive.tables.values.cells import (
    CLOCK,
    DATE,
    UNIT,
    Cell,
    Grid,
    is_value,
    kind_of,
    text_of,
)
from ogive.tables.values.notation import Notation, rough_values
from ogive.tables.values.ordinals import ordinals_in
from ogive.tables.values.series import (
    FEWEST_POINTS,
    has_levels,
    is_counter,
    is_even,
    is_series,
    restarts,
    unmerged,
    varies,
)

_CONDITIONS = 5  # rows of x and of conditions that may stand above the curves
_YEARS = range(1800, 2101)


class Evidence(IntEnum):
    """How clearly a row is x."""

    WEAK = auto()  # It may be names, or a curve.
    COUNTS = auto()  # It may number cycles, replicates or the columns of a plate.
    ORDERED = auto()
    NAMED = auto()  # by its label, or by holding dates or times
    TIME_OR_DOSE = auto()


@dataclass(frozen=True)
class TopRow:
    line: int
    label: str  # if that is a name for x
    columns: list[int]
    cells: list[Cell]  # in those columns
    evidence: Evidence


def lies_sideways(rows: int, columns: int) -> bool:
    """Whether x and y run along the rows, as `numpy.savetxt(path, (x, y))` leaves them."""
    return rows <= 3 and columns >= 10


def find_top_row(above: dict[int, list[str]], sample: Grid, block: Block) -> TopRow | None:
    """The likeliest among the rows of the header, which are `above`, and the first of the data."""
    return max(_candidates(above, sample, block), key=lambda top: top.evidence, default=None)


def _candidates(above: dict[int, list[str]], sample: Grid, block: Block) -> Iterator[TopRow]:
    for line, names in above.items():
        row, stem = _numbers_in(names)
        if found := _values_in(row, sample, block):
            columns, cells = found
            label = _label(names[: columns[0]], sample, block)
            yield TopRow(line, label, columns, cells, _evidence(cells, label, stem))
    for line, first in islice(zip(sample.lines, sample.rows[:-1], strict=False), _CONDITIONS):
        if found := _values_in(first, sample, block):
            columns, cells = found
            label = _label(first[: columns[0]], sample, block)
            evidence = _evidence(cells, label, None)
            # A curve may be called T1 or X, and be in order.
            is_hint = (
                meaning_of(label) is Meaning.AXIS and above and not is_even(rough_values(cells))
            )
            if evidence >= Evidence.NAMED and not is_hint:
                yield TopRow(line, label, columns, cells, evidence)
            elif line == sample.lines[0] and not above:
                yield TopRow(
                    line, label, columns, cells, _as_first_row(evidence, cells, sample, block)
                )


def _numbers_in(names: list[str]) -> tuple[list[str], str | None]:
    """The names; or if they are like `Day 1`, `Day 3`, their numbers and the word beside those."""
    if sum(is_value(kind_of(name)) for name in names) >= FEWEST_POINTS:
        return names, None
    return ordinals_in(names)


def _values_in(
    row: Sequence[Cell], sample: Grid, block: Block
) -> tuple[list[int], list[Cell]] | None:
    """The columns in which a row has values, and those values, if they are enough for x."""
    row = row[: block.pattern.width]
    columns = [column for column, cell in enumerate(row) if is_value(kind_of(cell))]
    if len(columns) < FEWEST_POINTS:
        return None
    start, stop = columns[0], max(columns[-1], *block.pattern.kinds) + 1
    cells = dict(enumerate(row))
    if is_value(block.kind(start + 1)):  # A dose may be written once over its replicates.
        texts = unmerged([text_of(cell) for cell in row[start:stop]])
        cells |= {column: text for column, text in enumerate(texts, start) if cells[column] == ""}
    columns = [column for column, cell in cells.items() if is_value(kind_of(cell))]
    last = sample.rows[-2:]
    points = [[cells[at], *(each[at] for each in last if at < len(each))] for at in columns]
    columns = columns[: count_readings(points, 0, row[:start])]
    return columns, [cells[column] for column in columns]


def _label(before: Sequence[Cell], sample: Grid, block: Block) -> str:
    """A name for x before a row, unless it heads numbers or is like the curves' names."""
    for column, cell in reversed([*enumerate(before)]):
        label = text_of(cell)
        if meaning_of(label).may_be_x and not is_value(block.kind(column)):
            below = sample.part(0, _CONDITIONS).column(column)
            if any(words_of(text_of(each))[:1] != words_of(label)[:1] for each in below):
                return label
    return ""


def _evidence(cells: list[Cell], label: str, stem: str | None) -> Evidence:
    x, meaning = rough_values(cells), meaning_of(label)
    if not (varies(x) and (is_series(x) or (has_levels(x) and len(restarts(x))))):
        return Evidence.WEAK
    if is_counter(x) and stem is None and meaning not in (Meaning.TIME, Meaning.AXIS):
        return Evidence.COUNTS
    if meaning in (Meaning.TIME, Meaning.DOSE):
        return Evidence.TIME_OR_DOSE
    if label or Notation().suiting(cells).kind in (CLOCK, DATE):
        return Evidence.NAMED
    if stem is None or all(value in _YEARS for value in x):
        return Evidence.ORDERED
    is_x = meaning_of(stem).may_be_x or (" " in stem and UNIT.fullmatch(stem.split()[-1]))
    if is_counter(x):  # Names like x1 and conc1 just number the columns.
        is_x = len(stem) > 1 and meaning_of(stem) in (Meaning.TIME, Meaning.AXIS)
    return Evidence.ORDERED if is_x else Evidence.WEAK


def _as_first_row(evidence: Evidence, cells: list[Cell], sample: Grid, block: Block) -> Evidence:
    """A first row without a header or a telling label may be in order because it is a curve."""
    has_labels = bool(block.pattern.labels)
    if not has_labels and lies_sideways(len(sample.rows), len(cells)):
        return Evidence.NAMED
    # Values that were chosen go in even steps, or have fewer digits than readings.
    own, below = (
        np.mean([len(text_of(cell)) for cell in row])
        for row in (cells, sample.rows[1][-len(cells) :])
    )
    is_chosen = is_even(rough_values(cells)) or (has_labels and own < below - 1)
    return evidence if is_chosen else Evidence.WEAK
