"""Splitting the rows of a file or a sheet into blocks, each of which may be a table.

The most typical row that is left gives a pattern, and its block grows up and down through the rows
that suit it. Large tables thus claim their rows first, and metadata are left with the rest.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby, pairwise, takewhile, zip_longest

import numpy as np

from ogive.tables.layout.endings import count_readings
from ogive.tables.layout.meanings import meaning_of
from ogive.tables.layout.patterns import Pattern, Role, shape_of, weight_of
from ogive.tables.values.cells import (
    GAP,
    MAX_COLUMNS,
    NUMBER,
    TEXT,
    Cell,
    Grid,
    Kinds,
    kinds_of,
    masked,
    text_of,
    usual_kind,
)
from ogive.tables.values.notation import rough_values
from ogive.tables.values.series import FEWEST_POINTS, is_ordered, present, restarts

_REACH = 20  # rows without data that may interrupt a table, or stand between it and its heading


@dataclass(frozen=True)
class Block:
    pattern: Pattern
    rows: list[int]  # positions in the grid
    kinds: list[str]  # of every column
    is_patchwork: bool = False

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
    kinds = _kinds_of_rows(grid)
    is_free, blocks = [True] * len(kinds), []
    for seed in _typical_first(kinds):
        if is_free[seed]:
            growth = _Growth(grid, kinds, is_free, Pattern.of(Counter([kinds[seed]])))
            rows = growth.around(seed)
            # One row may have gaps, or cells that the others lack.
            pattern = growth.pattern_of(rows)
            if pattern != growth.pattern and pattern.is_data(kinds[seed]):
                growth = _Growth(grid, kinds, is_free, pattern)
                rows = growth.around(seed)
            is_free[rows[0] : rows[-1] + 1] = [False] * (rows[-1] + 1 - rows[0])
            del rows[count_readings(grid.take(rows).rows, growth.pattern.lead) :]
            for run in growth.runs(rows):
                columns = zip_longest(*(kinds[row] for row in run), fillvalue=GAP)
                pattern = growth.pattern if len(run) == len(rows) else growth.pattern_of(run)
                blocks.append(Block(pattern, run, [*map(usual_kind, columns)]))
    blocks.sort(key=lambda block: block.rows[0])
    has_large = any(len(block.rows) >= FEWEST_POINTS for block in blocks)
    return _patched(grid, blocks) if has_large else blocks


def _patched(grid: Grid, blocks: list[Block]) -> list[Block]:
    """Join small blocks that touch, such as results. A single row may be the next one's header."""
    joined = blocks[:1]
    for block in blocks[1:]:
        last, (above, below) = joined[-1], (joined[-1].rows[-1], block.rows[0])
        are_small = all(
            each.is_patchwork or len(each.rows) < FEWEST_POINTS for each in (last, block)
        )
        if are_small and len(last.rows) > 1 and below == above + 1 and grid.adjoin(above, below):
            larger = max(last, block, key=lambda each: each.size)
            joined[-1] = replace(larger, rows=last.rows + block.rows, is_patchwork=True)
        else:
            joined.append(block)
    return joined


def _kinds_of_rows(grid: Grid) -> list[Kinds]:
    """Rows that differ only in their digits are looked at once."""
    known: dict[str, Kinds] = {}
    kinds = []
    for cells in grid.rows:
        key = masked("\0".join([cell if isinstance(cell, str) else "1" for cell in cells]))
        kinds.append(known.get(key) or known.setdefault(key, kinds_of(cells)))
    return kinds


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


class _Growth:
    """The extent of a block with a given pattern, among the rows that are still free."""

    def __init__(
        self, grid: Grid, kinds: list[Kinds], is_free: list[bool], pattern: Pattern
    ) -> None:
        self.pattern = pattern
        self._grid, self._kinds, self._is_free = grid, kinds, is_free
        self._is_data = cache(pattern.is_data)

    def around(self, seed: int) -> list[int]:
        first, last = self._farthest(seed, -1), self._farthest(seed, 1)
        start = min(self._start(first), last)
        # A log that was resumed, or printed on pages, repeats its header.
        header = [self._grid.rows[row] for row in self._others(start, -1)]
        return [
            row
            for row in range(start, self._stop(last))
            if self._role(row) is not Role.HEADING or self._grid.rows[row] not in header
        ]

    def runs(self, rows: list[int]) -> list[list[int]]:
        """Part rows where x starts again, if an empty line or a new width marks each such place."""
        part, pattern = self._grid.take(rows), self.pattern
        spaces = {*(np.flatnonzero(np.diff(part.lines) > 1) + 1).tolist()}
        if pattern.labels:  # If x lies in the first row, then that row comes again.
            first, *names = map(text_of, part.column(pattern.labels[0]) if spaces else [""])
            is_x = meaning_of(first).may_be_x and first not in names[:1]
            cuts = [place for place in sorted(spaces) if is_x and names[place - 1] == first]
        else:
            widths = map(cache(_filled_width), map(self._kinds.__getitem__, rows))
            changes = (np.flatnonzero(np.diff([*widths])) + 1).tolist()
            lead = part.column(pattern.lead) if spaces or changes else []
            cuts = restarts(rough_values(lead)).tolist()
            if not (spaces.issuperset(cuts) or changes == cuts) or self._is_keyed(part, cuts):
                return [rows]
        return [rows[start:stop] for start, stop in pairwise([0, *cuts, len(rows)])]

    def _is_keyed(self, part: Grid, cuts: list[int]) -> bool:
        """Whether a column names the runs, by keeping one value until a cut and no further."""
        columns = (
            part.part(0, cut + 1).column(at) for cut in cuts[:1] for at in self.pattern.kinds
        )
        return any(
            len(set(cells[:-1])) == 1 and cells[0] not in ("", cells[-1]) for cells in columns
        )

    def pattern_of(self, rows: list[int]) -> Pattern:
        data = Counter(filter(self._is_data, map(self._kinds.__getitem__, rows)))
        return Pattern.of(data) if data else self.pattern

    def _role(self, row: int) -> Role:
        if self._is_data(self._kinds[row]):
            return Role.DATA
        return self.pattern.role(self._kinds[row], self._grid.rows[row])

    def _onward(self, edge: int, step: int) -> Iterator[int]:
        row = edge + step
        while 0 <= row < len(self._is_free) and self._is_free[row]:
            yield row
            row += step

    def _others(self, edge: int, step: int) -> list[int]:
        """The rows beyond an edge, up to the next that holds data."""
        rows, remarks = [], 0
        for row in self._onward(edge, step):
            role = self._role(row)
            remarks += role is not Role.FAULTY
            if role is Role.DATA or remarks > _REACH:
                break
            rows.append(row)
        return rows

    def _stretch(self, edge: int, step: int) -> list[int]:
        """A few rows of data from an edge on, as far as nothing else interrupts them."""
        rows = [edge]
        for row in self._onward(edge, step):
            if len(rows) == FEWEST_POINTS or self._role(row) is not Role.DATA:
                break
            rows.append(row)
        return rows[::step]

    def _farthest(self, edge: int, step: int) -> int:
        """The last row of data in one direction that belongs with this one."""
        passed, remarks = edge, 0
        for row in self._onward(edge, step):
            role = self._role(row)
            if role is not Role.DATA:
                remarks += role is not Role.FAULTY
                if remarks > _REACH:
                    break
            elif self._joins(min(passed, row), max(passed, row), row):
                passed, remarks = row, 0
            else:
                break
        return passed

    def _joins(self, upper: int, lower: int, new: int) -> bool:
        """Whether two rows of data, with no others between them, are of one table."""
        adjoin = self._grid.adjoin(upper, lower)
        if adjoin and lower == upper + 1:
            return True
        between = {self._role(row) for row in range(upper + 1, lower)} - {Role.FAULTY}
        # After an empty line, a label with no readings is a title.
        if not adjoin and any(map(self._is_title, range(upper + 1, lower))):
            between.add(Role.REMARK)
        if not between and (adjoin or self._is_like(new, upper + lower - new)):
            return True
        above, below = self._stretch(upper, -1), self._stretch(lower, 1)
        if 0 not in self.pattern.labels and self._carries_on(above, below):
            names = (row for row in range(upper + 1, lower) if self._role(row) is Role.HEADING)
            return adjoin or all(self._grid.rows[row] in self._grid.rows[:upper] for row in names)
        is_alike = self._kinds[upper] == self._kinds[lower] and 0 not in self.pattern.labels
        if between != {Role.REMARK} or not is_alike:
            return False
        # A remark that would cut a few rows off a table is a bad row of it.
        if len(above) < FEWEST_POINTS:
            return any(self._role(row) is Role.HEADING for row in self._others(above[0], -1)[:1])
        return adjoin and len(below) < FEWEST_POINTS

    def _is_title(self, row: int) -> bool:
        """Whether a row holds one word or phrase, and nothing else."""
        return len(set(self._grid.rows[row]) - {""}) == 1 and TEXT in self._kinds[row]

    def _is_like(self, new: int, old: int) -> bool:
        """Whether rows from `new` on fill the pattern, with labels that recur if the table's do."""
        pattern, rows = self.pattern, self._stretch(new, 1 if new > old else -1)
        if 0 in pattern.labels and self._recurs(old) and not self._recurs(new):
            return False
        return any(
            len(kinds) == pattern.width
            and kinds[pattern.lead] != GAP
            and 2 * pattern.tally(kinds)[0] > len(pattern.kinds)
            for kinds in map(self._kinds.__getitem__, rows)
        )

    def _recurs(self, row: int) -> bool:
        return self._first_cells[self._grid.rows[row][0]] > 1

    @cached_property
    def _first_cells(self) -> Counter[Cell]:
        return Counter(self._grid.column(0))

    def _carries_on(self, above: list[int], below: list[int]) -> bool:
        """Whether the first column keeps its order from some rows to others."""
        lead = rough_values(self._grid.take(above + below).column(self.pattern.lead))
        before, after = present(lead[: len(above)]), present(lead[len(above) :])
        is_enough = len(before) > 1 and len(after) > 0 and len(before) + len(after) > FEWEST_POINTS
        return is_enough and is_ordered(before) and is_ordered(lead) and before[-1] != after[0]

    def _stop(self, last: int) -> int:
        """Rows with gaps or faults at the foot of the data belong to them, and results do not."""
        for row in self._others(last, 1):
            values, others = self.pattern.tally(self._kinds[row])
            is_own = values and not others and (0 not in self.pattern.labels or self._recurs(row))
            is_near = self._grid.adjoin(row - 1, row) or (is_own and len(self._kinds[row]) > 1)
            if self._role(row) is not Role.FAULTY or not is_near or self._is_title(row):
                break
            last = row
        return last + 1

    def _start(self, clean: int) -> int:
        """Rows with gaps or faults at the top of the data belong to them, and metadata do not."""
        above = self._others(clean, -1)
        heading = next((row for row in above if self._role(row) is Role.HEADING), None)
        if heading is None and self._numbers_columns(clean):
            return clean + 1
        rows = [*takewhile(lambda row: row != heading and not self._is_title(row), above)]
        return next((row for row in rows[::-1] if self._belongs(row, heading, clean)), clean)

    def _belongs(self, row: int, heading: int | None, clean: int) -> bool:
        grid, pattern, kinds = self._grid, self.pattern, self._kinds[row]
        cells, (values, others) = grid.rows[row], pattern.tally(kinds)
        names = 0 if heading is None else pattern.tally(self._kinds[heading])[1]
        under_names = names == len(pattern.kinds)
        if pattern.is_labelled(kinds, cells):
            is_placed = under_names and grid.adjoin(heading or 0, clean)
            return values > 0 and is_placed and self._is_in_line(row, clean)
        if values:
            fills_row = len(cells) >= pattern.width and grid.adjoin(row, clean)
            return (under_names and not others) or (fills_row and (cells[0] != "" or others > 0))
        # NA is a gap, but a dash may as well say that a column has no unit.
        is_marked = any(str(cell).strip("- ") for cell in cells)
        return heading is not None and set(kinds) == {GAP} and is_marked

    def _is_in_line(self, row: int, clean: int) -> bool:
        """Whether a row's numbers may be readings like those below, rather than their names."""
        part = self._grid.take([row, *self._stretch(clean, 1)])
        for column in list(self.pattern.kinds)[1:_REACH]:
            first, *others = rough_values(part.column(column))
            if abs(first - np.mean(others)) > np.ptp(others) + np.abs(others).max():
                return False
        return True

    def _numbers_columns(self, row: int) -> bool:
        """Whether a row of numbers is a heading: under an empty corner, or pandas' 0,1,2."""
        names = [text_of(cell) for cell in self._grid.rows[row]]
        below = self._grid.take(self._stretch(row, 1)[1:])
        if not below.rows:
            return False
        if names[0] == "":
            return all(map(text_of, below.column(0)))
        if names != [str(number) for number in range(max(2, len(names)))]:
            return False
        if not all("." in str(cell) for cell in below.column(len(names) - 1)):
            return False
        # With two columns, 0,1 is as likely to be the first point, unless it is out of line.
        x = present(rough_values(below.column(0)))
        return len(names) > 2 or (len(x) > 2 and not 0 < x.min() <= np.ptp(x))
