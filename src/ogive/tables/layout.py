"""Finding the table among the titles, metadata and other tables of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from ogive.tables.cells import (
    CLOCK,
    DATE,
    GAP,
    NUMBER,
    TEXT,
    Cell,
    Grid,
    is_value,
    kind_of,
    text_of,
)

Kinds = tuple[str, ...]
Shape = tuple[int, tuple[int, ...]]  # a row's width, and where it has text

SAMPLE_ROWS = 1000
MAX_COLUMNS = 100_000
_SAMPLE_CELLS = 30_000


@dataclass(frozen=True)
class Pattern:
    """What the rows of a table have in common: the columns that hold values, and of which kind."""

    width: int
    kinds: dict[int, str]

    def tally(self, row: Kinds) -> tuple[int, int]:
        """How many of those columns hold a value in this row, and how many something else."""
        filled = [
            row[column] == kind or (row[column] == NUMBER and kind not in (CLOCK, DATE))
            for column, kind in self.kinds.items()
            if column < len(row) and row[column] != GAP
        ]
        return sum(filled), len(filled) - sum(filled)

    def is_data(self, row: Kinds) -> bool:
        values, others = self.tally(row)
        return not others and values >= min(2, len(self.kinds))

    def is_heading(self, cells: Sequence[Cell]) -> bool:
        """Whether a row could name the columns: no values, and names that differ."""
        values, others = self.tally(kinds_of(cells))
        count = len(self.kinds)
        varied = len(set(cells) - {""}) >= min(2, count)
        return not values and others >= max(count / 2, min(2, count)) and varied

    def is_labelled(self, cells: Sequence[Cell]) -> bool:
        """Whether a row has a word where its first value would stand, as in `Points, 25`."""
        first = min(self.kinds)
        return (
            first < len(cells)
            and kind_of(cells[first]) == TEXT
            and not re.match(r"[-+<>~.\s]*\d", text_of(cells[first]))
        )


@dataclass(frozen=True)
class Layout:
    """Where a table stands in a grid, judged by its first rows."""

    pattern: Pattern
    start: int  # position in the grid of the first row of data
    sample: Grid  # the first rows of data
    kinds: list[str]  # of every column
    earlier: list[int]  # the first lines of other tables above
    goes_on: bool  # whether the table may have rows beyond the sample


@dataclass
class _Block:
    start: int
    has_heading: bool
    data: list[int] = field(default_factory=list)

    @property
    def is_table(self) -> bool:
        """Whether it is more than stray numbers among the metadata."""
        return len(self.data) >= (1 if self.has_heading else 3)


def kinds_of(cells: Sequence[Cell]) -> Kinds:
    return tuple(map(kind_of, cells))


def shape_of(row: Kinds) -> Shape:
    return len(row), tuple(column for column, kind in enumerate(row) if kind == TEXT)


def usual_shape(rows: Counter[Kinds]) -> Shape | None:
    """The shape of the rows that hold most values. A lone value is likely to be metadata."""
    weights: dict[Shape, float] = {}
    for row, count in rows.items():
        if values := sum(map(is_value, row)):
            shape = shape_of(row)
            weight = values**2 / (values + len(shape[1]) / 2) if values > 1 else 0.1
            weights[shape] = weights.get(shape, 0) + count * weight
    return max(weights, key=weights.__getitem__, default=None)


def find_layout(grid: Grid) -> Layout:
    """Find the first table that is at least half as long as the longest."""
    rows = _first_rows(grid)
    pattern = _find_pattern(rows)
    blocks = _split_at_headings(grid, rows, pattern)
    longest = max(len(block.data) for block in blocks)
    number = next(n for n, block in enumerate(blocks) if 2 * len(block.data) >= longest)
    start = _first_data_row(grid, rows, pattern, blocks[number])
    stop = blocks[number].data[-1] + 1
    kinds = [_column_kind(column) for column in zip_longest(*rows[start:stop], fillvalue=GAP)]
    above = [block for block in blocks[:number] if block.is_table]
    earlier = [grid.lines[block.data[0]] for block in above]
    goes_on = number == len(blocks) - 1 and len(rows) < len(grid.rows)
    return Layout(pattern, start, grid.part(start, stop), kinds, earlier, goes_on)


def _first_rows(grid: Grid) -> list[Kinds]:
    rows: list[Kinds] = []
    numbers = 0
    for cells in grid.rows[:SAMPLE_ROWS]:
        if len(cells) > MAX_COLUMNS:
            raise ValueError(f"has more than the limit of {MAX_COLUMNS:,} columns")
        rows.append(kinds_of(cells))
        numbers += rows[-1].count(NUMBER)
        if numbers > _SAMPLE_CELLS and len(rows) > 20:
            break
    return rows


def _find_pattern(rows: list[Kinds]) -> Pattern:
    counts = Counter(rows)
    shape = usual_shape(counts)
    if shape is None:
        raise ValueError("has no rows of numbers")
    usual = {row for row in counts if shape_of(row) == shape and any(map(is_value, row))}
    columns = [Counter(kinds) for kinds in zip(*(row for row in rows if row in usual), strict=True)]
    for column in columns:
        del column[GAP], column[TEXT]
    fullest = max(column.total() for column in columns)
    kinds = {
        index: column.most_common(1)[0][0]
        for index, column in enumerate(columns)
        if 2 * column.total() >= fullest
    }
    return Pattern(shape[0], kinds)


def _split_at_headings(grid: Grid, rows: list[Kinds], pattern: Pattern) -> list[_Block]:
    """A heading opens a new table after an empty line. In the midst of data it is a bad row."""
    is_data = {row: pattern.is_data(row) for row in set(rows)}
    if not any(is_data.values()):
        is_data = {row: pattern.tally(row)[0] > 0 for row in is_data}
    blocks = [_Block(0, has_heading=False)]
    for position, row in enumerate(rows):
        block = blocks[-1]
        if is_data[row]:
            block.data.append(position)
        elif pattern.is_heading(grid.rows[position]):
            stray_numbers = not block.is_table and len(row) > 1
            if not block.data or stray_numbers or not adjoin(grid, block.data[-1], position):
                blocks.append(_Block(position + 1, has_heading=True))
    return blocks


def adjoin(grid: Grid, first: int, last: int) -> bool:
    """Whether no empty line or comment stands between two rows."""
    return grid.lines[last] - grid.lines[first] == last - first


def _first_data_row(grid: Grid, rows: list[Kinds], pattern: Pattern, block: _Block) -> int:
    """Rows with gaps or faults at the top of the data belong to them, and metadata do not."""
    clean, heading = block.data[0], block.start - 1
    if not block.has_heading and clean + 1 in block.data[:2] and _numbers_columns(grid, clean):
        return clean + 1
    under_names = block.has_heading and pattern.tally(rows[heading])[1] == len(pattern.kinds)
    for position in range(block.start, clean):
        cells = grid.rows[position]
        values, others = pattern.tally(rows[position])
        if pattern.is_labelled(cells):
            belongs = values > 0 and under_names and adjoin(grid, heading, clean)
        elif values:
            fills_row = len(cells) >= pattern.width and adjoin(grid, position, clean)
            belongs = under_names or (fills_row and cells[0] != "") or (others > 0 and fills_row)
        else:
            # NA is a gap, but a dash may as well say that a column has no unit.
            is_marked = any(str(cell).strip("- ") for cell in cells)
            belongs = block.has_heading and set(rows[position]) == {GAP} and is_marked
        if belongs:
            return position
    return clean


def _numbers_columns(grid: Grid, position: int) -> bool:
    """Whether a row of numbers is a heading: under an empty corner, or 0,1,2 as pandas writes."""
    names = [text_of(cell) for cell in grid.rows[position]]
    below = grid.part(position + 1, position + SAMPLE_ROWS)
    firsts = [text_of(cell) for cell in below.column(0)]
    if names[0] == "":
        return all(firsts[:10])
    counts_up = len(names) > 1 and names == [str(number) for number in range(len(names))]
    if not counts_up or not all("." in str(cell) for cell in below.column(len(names) - 1)[:10]):
        return False
    # With two columns, 0,1 is as likely to be the first point, unless it is out of line.
    x = [float(text) for text in firsts if re.fullmatch(r"-?\d+\.?\d*", text)]
    return len(names) > 2 or (len(x) > 2 and not 0 < min(x) <= max(x) - min(x))


def _column_kind(kinds: Kinds) -> str:
    counts = Counter(kind for kind in kinds if kind != GAP)
    # Readings that soon overflow into text are still readings, and must not be passed over.
    starts_with_number = next(iter(counts), GAP) == NUMBER
    texts = counts.pop(TEXT, 0)
    if counts.total() < texts and not starts_with_number:
        return TEXT
    return counts.most_common(1)[0][0] if counts else GAP


def lies_sideways(rows: int, columns: int) -> bool:
    """Whether x and y run along the rows, as `numpy.savetxt(path, (x, y))` leaves them."""
    return rows <= 3 and columns >= 10
