"""Choosing what separates the cells of a text file."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from ogive.tables.formats.lines import COMMENT
from ogive.tables.formats.text import TRAILING_COMMENT, WORDS, Splitter
from ogive.tables.layout.patterns import shape_of, usual_shape
from ogive.tables.values.cells import (
    GAP,
    NUMBER,
    TEXT,
    Cell,
    Kinds,
    is_value,
    kind_of,
    kinds_of,
    masked,
)
from ogive.tables.values.series import FEWEST_POINTS

# In order of preference. Two spaces stand for columns whose cells may hold single spaces.
DELIMITERS = ("\t", ";", "|", ",", "  ", " ")

_UNSPLIT_NUMBERS = re.compile(r"[-+.,\deE]*\d(?:[\s;]+[-+.,\deE]+)+")
_NUMBERED = re.compile(r"[A-Za-z]+ -?\d+")
_SAMPLE_CHARACTERS = 100_000


class _Trial(NamedTuple):
    splitter: Splitter
    rows: float = 0  # of a usual width, and with values
    is_tidy: bool = False


def choose_splitter(lines: list[str], delimiters: tuple[str, ...]) -> Splitter:
    """The first delimiter that tidily splits about as many lines into values as any."""
    lines = [line.rstrip("\r\n") for line in lines if line.strip() and not COMMENT.match(line)]
    stride = 1 + min(sum(map(len, lines)) // _SAMPLE_CHARACTERS, len(lines) // 10)
    text = masked("\n".join(lines[::-stride]))
    counts = Counter(TRAILING_COMMENT.sub("", line) for line in text.split("\n"))
    candidates = [mark for mark in delimiters if mark in text or mark in (delimiters[0], " ")]
    trials = [_try(Splitter(mark), counts) for mark in candidates]
    enough = 0.75 * max(trial.rows for trial in trials)
    return max(trials, key=lambda trial: (trial.rows >= enough, trial.is_tidy)).splitter


def _try(splitter: Splitter, lines: Counter[str]) -> _Trial:
    try:
        cells = {line: splitter.cells(line) for line in lines}
    except csv.Error:
        return _Trial(splitter)
    kinds = {line: tuple(map(_kind, row)) for line, row in cells.items()}
    rows: Counter[Kinds] = Counter()
    for line, count in lines.items():
        rows[kinds[line]] += count
    shape = usual_shape(rows)
    if shape is None:
        return _Trial(splitter)
    width, text_columns = shape
    values = {row: sum(map(is_value, row)) for row in rows}
    usual = [line for line, row in kinds.items() if values[row] and shape_of(row) == shape]
    is_unsplit = all(
        any(_UNSPLIT_NUMBERS.fullmatch(str(cells[line][at]).strip()) for at in text_columns)
        for line in usual
    )
    data = [row for row in rows if values[row] > 1]
    widths: Counter[int] = Counter()
    for row in data:
        widths[len(row)] += rows[row]
    # Each of several tables has its own width.
    regular = [row for row in rows if len(row) == width or widths[len(row)] >= FEWEST_POINTS]
    is_padded = splitter.delimiter == "\t" and _tabs_only_align(lines, data)
    return _Trial(
        Splitter(splitter.delimiter, width, _spans(usual, width) if splitter.spaced else ()),
        sum((0, 0.1, 1)[min(values[row], 2)] * rows[row] for row in regular),
        not (is_unsplit or is_padded),
    )


def _kind(cell: Cell) -> str:
    """`Day 3` counts as a value, or splitting at its space would seem to find more of them."""
    return NUMBER if _NUMBERED.fullmatch(str(cell)) else kind_of(cell)


def _tabs_only_align(lines: Counter[str], data: list[Kinds]) -> bool:
    """Whether tabs vary in number between rows that are equally full, or give way to spaces."""
    widths = {len(row) for row in data if row[-1] != GAP}
    fills = {len(row) - row.count(GAP) for row in data}
    if len(fills) != 1:
        return False
    spaced = (kinds_of(line.split()) for line in lines if "\t" not in line)
    return len(widths) > 1 or any(len(row) in fills and TEXT not in row for row in spaced)


def _spans(lines: list[str], width: int) -> tuple[tuple[int, int], ...]:
    rows = [[word.span() for word in WORDS.finditer(line)] for line in lines if "  " in line]
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return tuple((min(a for a, _ in spans), max(b for _, b in spans)) for spans in columns)
