"""Splitting the rows of a file or a sheet into blocks, each of which may be a table.

The most typical row that is left gives a pattern, and its block grows up and down through the rows
that suit it. Large tables thus claim their rows first, and metadata are left with the rest.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise, zip_longest

import numpy as np

from ogive.tables.layout.endings import count_readings
from ogive.tables.layout.growth import Growth, Survey
from ogive.tables.layout.meanings import meaning_of
from ogive.tables.layout.patterns import Pattern, shape_of, weight_of
from ogive.tables.values.cells import (
    GAP,
    MAX_COLUMNS,
    NUMBER,
    Grid,
    Kinds,
    text_of,
    usual_kind,
)
from ogive.tables.values.notation import rough_values
from ogive.tables.values.series import FEWEST_POINTS, restarts

_HEADER_ROWS = 3
_COMPARED = 12  # columns that show the scale of a run
_OTHER_SCALE = 10  # the factor by which replicates never differ


@dataclass(frozen=True)
class Block:
    pattern: Pattern
    rows: list[int]  # positions in the grid
    kinds: list[str]  # of every column
    is_patchwork: bool = False  # Its rows are of several patterns.

    @property
    def size(self) -> float:
        """A measure of its data, in which a lone column of values counts for little."""
        return len(self.rows) * (len(self.pattern.kinds) - 0.9)

    def kind(self, column: int) -> str:
        return self.kinds[column] if column < len(self.kinds) else GAP


def split(grid: Grid) -> list[Block]:
    """The blocks of a grid, from the top."""
    if max(map(len, grid.rows), default=0) > MAX_COLUMNS:
        raise ValueError(f"has more than the limit of {MAX_COLUMNS:,} columns")
    survey, blocks = Survey(grid), list[Block]()
    for seed in _typical_first(survey.kinds):
        if survey.is_free[seed]:
            blocks += _claim(survey, seed)
    blocks.sort(key=lambda block: block.rows[0])
    has_large = any(len(block.rows) >= FEWEST_POINTS for block in blocks)
    return _patched(grid, blocks) if has_large else blocks


def _claim(survey: Survey, seed: int) -> Iterator[Block]:
    """The block around a row, or several if it holds several runs."""
    growth = Growth(survey, Pattern.of(Counter([survey.kinds[seed]])))
    rows = growth.around(seed)
    # One row may have gaps, or cells that the others lack.
    pattern = growth.pattern_of(rows)
    if pattern != growth.pattern and pattern.is_data(survey.kinds[seed]):
        growth = Growth(survey, pattern)
        rows = growth.around(seed)
    survey.is_free[rows[0] : rows[-1] + 1] = [False] * (rows[-1] + 1 - rows[0])
    lead, above = growth.pattern.lead, survey.grid.part(max(0, rows[0] - _HEADER_ROWS), rows[0])
    names = above.column(lead) + above.column(lead + 1)  # A counter may stand before the time.
    del rows[count_readings(survey.grid.take(rows).rows, lead, names) :]
    kinds = [survey.kinds[row] for row in rows]
    cuts = _cuts(survey.grid, rows, kinds, growth.pattern)
    for start, stop in pairwise([0, *cuts, len(rows)]):
        columns = zip_longest(*kinds[start:stop], fillvalue=GAP)
        pattern = growth.pattern_of(rows[start:stop]) if cuts else growth.pattern
        yield Block(pattern, rows[start:stop], [*map(usual_kind, columns)])


def _cuts(grid: Grid, rows: list[int], kinds: list[Kinds], pattern: Pattern) -> list[int]:
    """The rows at which x starts again for other readings. Replicates stay one table."""
    part = grid.take(rows)
    if pattern.labels and (cuts := _repeats_of_first_row(part, pattern.labels[0])):
        return cuts
    headed = (np.flatnonzero(np.diff(rows) > 1) + 1).tolist()
    widths = (np.flatnonzero(np.diff([*map(cache(_filled_width), kinds)])) + 1).tolist()
    cuts = restarts(rough_values(part.column(pattern.lead))).tolist() if headed or widths else []
    if headed and set(headed) <= set(cuts) and _differ_in_scale(part, headed, pattern):
        return headed
    return cuts if cuts == widths and not pattern.labels else []


def _repeats_of_first_row(part: Grid, label: int) -> list[int]:
    """If x lies in the first row, then that row comes again above each further table."""
    names, spaces = part.column(label), np.flatnonzero(np.diff(part.lines) > 1) + 1
    is_x = meaning_of(text_of(names[0])).may_be_x
    if names[0] in names[1:2]:
        return []
    again = (row for row in spaces.tolist() if names[row] == names[0])
    return [row for row in again if is_x or part.rows[row] == part.rows[0]]


def _differ_in_scale(part: Grid, cuts: list[int], pattern: Pattern) -> bool:
    """Whether runs under one header are of unlike quantities, as absorbance and fluorescence."""
    readings = np.abs([rough_values(part.column(at)) for at in [*pattern.kinds][-_COMPARED:]])
    sizes = np.fmax.reduceat(readings, [0, *cuts], axis=1)
    are_unlike = sizes.max(axis=1) > _OTHER_SCALE * sizes.min(axis=1)
    return bool(2 * are_unlike.sum() >= len(are_unlike))


def _patched(grid: Grid, blocks: list[Block]) -> list[Block]:
    """Join small blocks that touch, such as results. A single row may be the next one's header."""
    joined = blocks[:1]
    for block in blocks[1:]:
        last = joined[-1]
        is_open = last.is_patchwork or 1 < len(last.rows) < FEWEST_POINTS
        touches = grid.lines[block.rows[0]] == grid.lines[last.rows[-1]] + 1
        if is_open and touches and len(block.rows) < FEWEST_POINTS:
            larger = max(last, block, key=lambda each: each.size)
            joined[-1] = replace(larger, rows=last.rows + block.rows, is_patchwork=True)
        else:
            joined.append(block)
    return joined


def _typical_first(kinds: list[Kinds]) -> Iterator[int]:
    """The rows with values: first the weightiest stretch of one shape, and in it the fullest."""
    shapes, weights = cache(shape_of), cache(weight_of)
    fullness = cache(lambda row: (-row.count(GAP), row.count(NUMBER)))
    rows = (position for position, row in enumerate(kinds) if weights(row))
    stretches = [[*same] for _, same in groupby(rows, key=lambda row: shapes(kinds[row]))]
    stretches.sort(key=lambda stretch: sum(weights(kinds[row]) for row in stretch), reverse=True)
    for stretch in stretches:
        yield from sorted(stretch, key=lambda row: fullness(kinds[row]), reverse=True)


def _filled_width(row: Kinds) -> int:
    return max((column + 1 for column, kind in enumerate(row) if kind != GAP), default=0)
