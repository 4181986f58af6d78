"""The names of a table's columns, from a header of one row or several."""

import re
import shlex
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.meanings import Meaning, meaning_of, meanings_of
from ogive.tables.layout.patterns import Pattern
from ogive.tables.values.cells import (
    TEXT,
    UNIT,
    Cell,
    Grid,
    is_value,
    kind_of,
    kinds_of,
    plain,
    quoted,
    text_of,
)
from ogive.tables.values.series import is_merged, spread

_REACH = 12  # rows above the data that may describe them
_BRACKETS = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Header:
    """Rows of text with an entry for each column. The first says what the columns hold."""

    rows: list[list[str]]
    titles: list[str] = field(default_factory=list)  # of those rows, if a sideways table has them

    @cached_property
    def names(self) -> list[str]:
        """The first row's names, with more where they repeat. Replicates keep the same name."""
        names, sharing = [*self.captions], defaultdict(list)
        for column, name in enumerate(names):
            sharing[name].append(column)
        repeated = [columns for name, columns in sharing.items() if name and len(columns) > 1]
        for columns in repeated:
            for column, name in zip(columns, self.apart(columns), strict=True):
                is_new = len(repeated) > 1 and names[column] not in name
                names[column] = f"{name} {names[column]}" if is_new else name
        return [name or f"column {number}" for number, name in enumerate(names, 1)]

    @cached_property
    def captions(self) -> list[str]:
        """What each column holds."""
        return [next(filter(None, column), "") for column in zip(*self.rows, strict=True)]

    @cached_property
    def meanings(self) -> list[Meaning]:
        return meanings_of(self.captions)

    def meaning(self, column: int) -> Meaning:
        return self.meanings[column]

    def describe(self, column: int) -> str:
        return described(column + 1, self.names[column])

    def option(self, column: int) -> str:
        """What to type for a column."""
        name = self.names[column]
        is_clear = self.captions[column] and self.names.count(name) == 1 and not name.isdecimal()
        return shlex.quote(name) if is_clear else str(column + 1)

    def apart(self, columns: list[int]) -> list[str]:
        """Names from the row that tells these columns apart, or from as few rows as do."""
        rows = [[row[column] for column in columns] for row in [self.captions, *self.rows[1:]]]
        names = max(rows, key=lambda row: (not _are_units(row), len(set(row) - {""})))
        for row in rows:
            # A group's name goes before the number of a replicate.
            parts = (row, names) if _is_grouping(row) else (names, row)
            joined = [" ".join(filter(None, pair)) for pair in zip(*parts, strict=True)]
            if len(set(joined)) > len(set(names)):
                names = joined
        return names


def described(number: int, name: str) -> str:
    return str(number) if name == f"column {number}" else f"{number} {quoted(name)}"


def _is_grouping(names: list[str]) -> bool:
    """Whether equal names stand together."""
    return 1 + sum(a != b for a, b in pairwise(names)) == len(set(names)) < len(names)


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
        if is_parted and not all(map(_are_units, found.values())):
            break
        if fits and sum(pattern.tally(kinds_of(cells))) >= (most if is_parted else 1):
            found[line], is_parted = [*map(text_of, cells)], False

    def merit(line: int) -> tuple[bool, bool, bool, bool, int]:
        """Names go before units, and words before numbers. The nearest row wins a tie."""
        names = [name for column, name in enumerate(found[line]) if column in pattern.kinds]
        is_wide = 2 * sum(map(bool, names)) > len(names)
        is_text = not any(map(is_value, kinds_of(names[1:])))
        says_x = any(meaning_of(name).may_be_x for name in names[:3])
        is_named = not _are_units(names)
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


def spelling(name: str) -> str:
    """A name without what people vary when they type it."""
    return re.sub(r"^[#%]+(?=.)|[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def without_unit(name: str) -> str:
    return re.split(r"(?<=.)[(\[/]", unicodedata.normalize("NFKC", name))[0]


def _has_row_names(grid: Grid, block: Block) -> bool:
    cells = grid.take(block.rows[:1000]).column(0)
    is_full = block.pattern.width - 1 in block.pattern.kinds
    return is_full and (kind_of(cells[0]) == TEXT or counts_rows(cells))


def _are_units(names: list[str]) -> bool:
    filled = [plain(name) for name in names if name]
    units = [name for name in filled if UNIT.fullmatch(name) or _BRACKETS.fullmatch(name)]
    return 2 * len(units) >= len(filled)
