"""The rows above a table that are its header and its title."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.meanings import Meaning, meaning_of
from ogive.tables.layout.names import Header, are_units
from ogive.tables.layout.patterns import Pattern
from ogive.tables.values.cells import (
    SAMPLE_ROWS,
    TEXT,
    UNIT,
    Cell,
    Grid,
    is_value,
    kind_of,
    kinds_of,
    text_of,
)
from ogive.tables.values.series import is_merged, spread

_REACH = 12  # rows above the data that may describe them


def find_header(grid: Grid, block: Block, top: int, spaced: bool) -> dict[int, list[str]]:
    """The rows below position `top` that describe a block's columns, by line, the best first."""
    pattern, start = block.pattern, block.rows[0]
    before = grid.part(max(top, start - _REACH), start)
    above = dict(zip(before.lines, before.rows, strict=True))
    lines = range(grid.lines[top - 1] + 1 if top else 1, grid.lines[start])
    above |= {line: grid.comments[line] for line in lines[-3 * _REACH :] if line in grid.comments}
    found: dict[int, list[str]] = {}
    most = max(len(pattern.kinds) / 2, min(len(pattern.kinds), 3))
    is_parted = False  # from the rows below, by a title or an empty line
    for line in sorted(above, reverse=True)[:_REACH]:
        cells, is_comment = above[line], line in grid.comments
        if len(cells) == pattern.width - 1 > 1 and _has_row_names(grid, block):
            cells = ["", *cells]
        fits = _may_head(cells, pattern, spaced, is_comment, is_lowest=not found)
        is_parted |= line + 1 not in (*above, lines.stop) or not (fits or is_comment)
        if is_parted and not all(map(are_units, found.values())):
            break
        if fits and sum(pattern.tally(kinds_of(cells))) >= (most if is_parted else 1):
            found[line], is_parted = [*map(text_of, cells)], False

    def merit(line: int) -> tuple[bool, bool, bool, bool, int]:
        """Names go before units, and words before numbers. The nearest row wins a tie."""
        names = [name for column, name in enumerate(found[line]) if column in pattern.kinds]
        is_wide = 2 * sum(map(bool, names)) > len(names)
        is_text = not any(map(is_value, kinds_of(names[1:])))
        says_x = any(meaning_of(name).may_be_x for name in names[:3])
        is_named = not are_units(names)
        return is_wide and is_named, says_x and is_named, is_text, line not in grid.comments, line

    return {line: found[line] for line in sorted(found, key=merit, reverse=True)}


def _may_head(
    cells: list[Cell], pattern: Pattern, spaced: bool, is_comment: bool, is_lowest: bool
) -> bool:
    names, kinds = [*map(text_of, cells)], kinds_of(cells)
    # Numbers can be names, but a lone one is metadata, and in a comment they are disabled data.
    if numbers := sum(map(is_value, kinds)):
        is_disabled = is_comment and not pattern.is_labelled(kinds, cells)
        if is_disabled or not (numbers > 1 or is_lowest):
            return False
    # A phrase on its own is a title, unless it names x.
    is_phrase = len(pattern.kinds) > 1 and names[:1] == [*dict.fromkeys(filter(None, names))]
    if is_phrase and not (is_lowest and "" in names and meaning_of(names[0]).may_be_x):
        return False
    if spaced:
        return len(cells) == pattern.width and "/" not in names
    return len(cells) > max(pattern.kinds) or (len(cells) > 1 and not pattern.tally(kinds)[0])


def header_of(rows: list[list[str]], block: Block) -> Header:
    """Rows of one width, in which a name that was merged over replicates names them all."""
    named = (column for row in rows[:1] for column, name in enumerate(row) if name)
    width = max(block.pattern.width, 1 + max(named, default=0))
    rows = [(row + [""] * width)[:width] for row in rows or [[]]]
    columns = [column for column, kind in enumerate(block.kinds[:width]) if is_value(kind)]
    for first in (1, 2):  # There may be a second x.
        if is_merged([bool(rows[0][column]) for column in columns[first:]]):
            _spread_over(columns[first:], rows[0])
    units = [
        block.kind(column) if UNIT.fullmatch(block.kind(column)) else "" for column in range(width)
    ]
    rows[0] = Header([*rows, units]).captions
    if (lead := block.pattern.lead) < width:  # In the corner, other rows have their own titles.
        corner = (
            row[lead] for row in rows if meaning_of(row[lead]) in (Meaning.TIME, Meaning.DOSE)
        )
        rows[0][lead] = next(corner, rows[0][lead])
    for row in rows[1:]:
        _spread_over(columns, row)
    return Header(rows)


def _spread_over(columns: list[int], row: list[str]) -> None:
    for column, name in zip(columns, spread([row[column] for column in columns]), strict=True):
        row[column] = name


def find_title(grid: Grid, after: int, before: int, spaced: bool) -> str:
    """The last phrase that stands alone between two lines."""
    lines = range(max(after + 1, before - _REACH), before)
    near = grid.part(bisect_left(grid.lines, lines.start), bisect_left(grid.lines, before))
    rows = dict(zip(near.lines, near.rows, strict=True))
    for line in reversed(lines):
        cells = rows.get(line) or grid.comments.get(line, [])
        words = [*dict.fromkeys(filter(None, map(text_of, cells)))]
        is_prose = spaced and (line in grid.comments or not any(map(is_value, kinds_of(words))))
        if len(words) == 1 or (words and is_prose):
            return re.sub(r"^\[(.*)\]$", r"\1", " ".join(words)).strip("*=: ")
    return ""


def counts_rows(cells: Sequence[Cell]) -> bool:
    """Whether a column looks like the row numbers of pandas or R, perhaps filtered or shuffled."""
    texts = [text_of(cell) for cell in cells]
    if not all(text.isdecimal() and len(text) < 12 for text in texts):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(texts)}
    if len(steps) > 1:
        return min(steps) <= 1 and len(set(texts)) == len(texts)
    return steps <= {1} and int(texts[0]) <= 1


def _has_row_names(grid: Grid, block: Block) -> bool:
    cells = grid.take(block.rows[:SAMPLE_ROWS]).column(0)
    is_full = block.pattern.width - 1 in block.pattern.kinds
    return is_full and (kind_of(cells[0]) == TEXT or counts_rows(cells))
