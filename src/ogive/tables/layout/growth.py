"""How far a block reaches, up and down from one of its rows."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import takewhile

import numpy as np

from ogive.tables.layout.meanings import counts_time, names_replicates
from ogive.tables.layout.names import spelling
from ogive.tables.layout.patterns import Pattern, Role
from ogive.tables.values.cells import (
    GAP,
    TEXT,
    Cell,
    Grid,
    Kinds,
    kinds_of,
    labels_of,
    masked,
    text_of,
)
from ogive.tables.values.notation import rough_values
from ogive.tables.values.ordinals import counting_word, ordinals_in
from ogive.tables.values.series import FEWEST_POINTS, is_ordered, present

_REACH = 20  # rows without data that may interrupt a table, or stand between it and its heading


class Survey:
    """The kinds of a grid's cells, and which rows no block has claimed yet."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.is_free = grid, [True] * len(grid.rows)
        self.kinds: list[Kinds] = []
        known: dict[str, Kinds] = {}  # Rows that differ only in their digits are looked at once.
        for cells in grid.rows:
            key = masked("\0".join([cell if isinstance(cell, str) else "1" for cell in cells]))
            self.kinds.append(known.get(key) or known.setdefault(key, kinds_of(cells)))

    def recurs(self, row: int) -> bool:
        """Whether a row's first cell starts other rows too, as the names in a long table do."""
        return self._first_cells[self.grid.rows[row][0]] > 1

    @cached_property
    def _first_cells(self) -> Counter[Cell]:
        return Counter(self.grid.column(0))


class Growth:
    """The extent of a block with a given pattern, among the rows that are still free."""

    def __init__(self, survey: Survey, pattern: Pattern) -> None:
        self.pattern, self._survey = pattern, survey
        self._grid, self._kinds, self._is_free = survey.grid, survey.kinds, survey.is_free
        self._is_labelled = 0 in pattern.labels  # Each row starts with a name.
        self._is_data = cache(pattern.is_data)

    def around(self, seed: int) -> list[int]:
        """The block's rows, as positions in the grid."""
        first, last = self._farthest(seed, -1), self._farthest(seed, 1)
        start = min(self._start(first), last)
        header, rows = self._header_above(start), range(start, self._stop(last))
        return [row for row in rows if not self._repeats(row, header)]

    def pattern_of(self, rows: list[int]) -> Pattern:
        data = Counter(filter(self._is_data, map(self._kinds.__getitem__, rows)))
        return Pattern.of(data) if data else self.pattern

    def _role(self, row: int) -> Role:
        if self._is_data(self._kinds[row]):
            return Role.DATA
        role = self.pattern.role(self._kinds[row], self._grid.rows[row])
        return Role.FAULTY if role is Role.HEADING and self._is_bad_reading(row) else role

    def _is_bad_reading(self, row: int) -> bool:
        """Where there is one value to a row, only its label tells a bad one from a heading."""
        if not self._is_labelled or len(self.pattern.kinds) > 1:
            return False
        near = range(max(0, row - FEWEST_POINTS), min(row + FEWEST_POINTS + 1, len(self._kinds)))
        data = [at for at in near if self._is_data(self._kinds[at])]
        label, *labels = labels_of(self._grid.take([row, *data]).column(0))
        return label in labels or _counts_on(labels, label)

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

    def _header_above(self, row: int) -> list[str]:
        """The rows that describe the data in which a row lies."""
        while row and self._role(row - 1) in (Role.DATA, Role.FAULTY):
            row -= 1
        return [*map(self._spelling, self._others(row, -1))]

    def _repeats(self, row: int, header: list[str]) -> bool:
        """Whether a row just announces a replicate, or repeats the header on a new page."""
        if self._is_title(row):
            return names_replicates(" ".join(labels_of(self._grid.rows[row])))
        return self._role(row) in (Role.HEADING, Role.REMARK) and self._spelling(row) in header

    def _spelling(self, row: int) -> str:
        return spelling("|".join(labels_of(self._grid.rows[row])).rstrip("|"))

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
        inner = range(upper + 1, lower)
        is_parted = any(self._role(row) is not Role.FAULTY for row in inner)
        header = self._header_above(upper) if is_parted else []
        others = [row for row in inner if not self._repeats(row, header)]
        between = {*map(self._role, others)} - {Role.FAULTY}
        # After an empty line, a label with no readings is a title.
        if not adjoin and any(map(self._is_title, others)):
            between.add(Role.REMARK)
        if not between and (adjoin or self._is_like(new, upper + lower - new)):
            return True
        above, below = self._stretch(upper, -1), self._stretch(lower, 1)
        if not self._is_labelled and self._carries_on(above, below):
            return adjoin or Role.HEADING not in between
        is_alike = self._kinds[upper] == self._kinds[lower] and not self._is_labelled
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
        """Whether rows from `new` on fill the pattern, and are labelled as the table's are."""
        pattern, rows = self.pattern, self._stretch(new, 1 if new > old else -1)
        if self._is_labelled and not self._is_named_alike(new, old):
            return False
        return any(
            len(kinds) == pattern.width
            and kinds[pattern.lead] != GAP
            and all(kinds[at] == GAP or at in pattern.labels for at in range(pattern.lead))
            and 2 * pattern.tally(kinds)[0] > len(pattern.kinds)
            for kinds in map(self._kinds.__getitem__, rows)
        )

    def _is_named_alike(self, new: int, old: int) -> bool:
        """Whether a row's label counts on, like `Day 5`, or recurs, if the table's labels do."""
        rows = [new, *self._stretch(old, 1 if old > new else -1)]
        label, *labels = labels_of(self._grid.take(rows).column(0))
        is_patterned = self._survey.recurs(old) or counts_time(counting_word(labels), "")
        return self._survey.recurs(new) or _counts_on(labels, label) or not is_patterned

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
            is_own = values and not others and (not self._is_labelled or self._survey.recurs(row))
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
        """Whether a row between the heading, if there is one, and the first clean row is data."""
        grid, pattern, kinds = self._grid, self.pattern, self._kinds[row]
        cells, (values, others) = grid.rows[row], pattern.tally(kinds)
        names = 0 if heading is None else pattern.tally(self._kinds[heading])[1]
        under_names = names == len(pattern.kinds)
        if self._is_labelled and others and self._role(row) is Role.FAULTY and not values:
            return under_names and grid.adjoin(heading or 0, clean)
        if pattern.is_control(kinds, cells):
            return under_names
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
        """Whether a row of numbers is a heading: by its corner, or as pandas' 0,1,2."""
        names = [text_of(cell) for cell in self._grid.rows[row]]
        below = self._grid.take(self._stretch(row, 1)[1:])
        if not below.rows:
            return False
        if self._is_labelled and names[0]:
            labels = labels_of(self._grid.take(self._stretch(row + 1, 1)).column(0))
            return counts_time(counting_word(labels), "") and not _counts_on(labels, names[0])
        if names[0] == "":
            return all(map(text_of, below.column(0)))
        if names != [str(number) for number in range(max(2, len(names)))]:
            return False
        if not all("." in str(cell) for cell in below.column(len(names) - 1)):
            return False
        # With two columns, 0,1 is as likely to be the first point, unless it is out of line.
        x = present(rough_values(below.column(0)))
        return len(names) > 2 or (len(x) > 2 and not 0 < x.min() <= np.ptp(x))


def _counts_on(labels: list[str], label: str) -> bool:
    """Whether a label is one more like `Day 1`, `Day 3`."""
    return counts_time(counting_word(labels), "") and bool(
        ordinals_in([*labels, label]).numbers[-1]
    )
