"""The names of a table's columns."""

import re
import unicodedata
from itertools import pairwise

from ogive.tables.cells import TEXT, UNIT, Cell, Grid, is_value, kind_of, plain, text_of
from ogive.tables.layout import Layout, kinds_of

_REACH = 6  # rows above the data that may hold names
_BRACKETS = re.compile(r"[(\[].*[)\]]")


def find_headings(grid: Grid, layout: Layout, spaced: bool) -> list[list[str]]:
    """The rows above the data that describe its columns, starting with the one that names them."""
    pattern, first_line = layout.pattern, layout.sample.lines[0]
    before = grid.part(max(0, layout.start - _REACH), layout.start)
    above = dict(zip(before.lines, before.rows, strict=True))
    above |= {line: cells for line, cells in grid.comments.items() if line < first_line}
    headings: dict[int, list[str]] = {}
    for line in sorted(above, reverse=True)[:_REACH]:
        cells = above[line]
        if len(cells) == pattern.width - 1 > 1 and _has_row_names(layout):
            cells = ["", *cells]
        names = [text_of(cell) for cell in cells]
        values, others = pattern.tally(kinds_of(cells))
        if spaced:
            fits = len(cells) == pattern.width and "/" not in names
        else:
            fits = len(cells) > max(pattern.kinds) or (len(cells) > 1 and not values)
        # Numbers can be names, but only next to the data and not in a disabled row of data.
        if numbers := sum(map(is_value, kinds_of(cells))):
            is_next = not headings or (numbers > 1 and all(map(_are_units, headings.values())))
            fits &= is_next and (line not in grid.comments or pattern.is_labelled(cells))
        top = min(headings, default=line)
        if line < top - 1 and line not in grid.comments and top not in grid.comments:
            break
        if fits and values + others:
            headings[line] = names

    def merit(line: int) -> tuple[int, bool, bool, int]:
        names = [name for column, name in enumerate(headings[line]) if column in pattern.kinds]
        return sum(map(bool, names[1:])), not _are_units(names), line not in grid.comments, line

    return [headings[line] for line in sorted(headings, key=merit, reverse=True)]


def counts_rows(cells: list[Cell]) -> bool:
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


def _has_row_names(layout: Layout) -> bool:
    cells = layout.sample.column(0)
    is_full = layout.pattern.width - 1 in layout.pattern.kinds
    return is_full and (kind_of(cells[0]) == TEXT or counts_rows(cells))


def _are_units(names: list[str]) -> bool:
    filled = [plain(name) for name in names if name]
    units = [name for name in filled if UNIT.fullmatch(name) or _BRACKETS.fullmatch(name)]
    return 2 * len(units) >= len(filled)
