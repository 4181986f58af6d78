"""The rows of a table that fills the middle of a large file."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress, islice

import numpy as np
from numpy.typing import NDArray

from ogive.tables.contents import Sheet
from ogive.tables.formats.bulk import Bulk, IrregularError
from ogive.tables.formats.lines import last_lines, lines_of
from ogive.tables.formats.text import Splitter
from ogive.tables.layout.blocks import split
from ogive.tables.sources.rows import Rows, notations_of
from ogive.tables.values.cells import Cell, Grid
from ogive.tables.values.notation import Array, Notation, Parsed

_FIRST_COLUMNS = 8  # that are converted at once, since a pass over the text costs more than they do


def read_long(
    data: memoryview, skip: int, head: list[str], splitter: Splitter, notation: Notation
) -> Sheet | None:
    """The tables among the first and last lines, if one of them fills all that lies between."""
    seam = skip + len(head)
    start = len("".join(islice(lines_of(data), seam)).encode())
    tail = last_lines(data[start:])
    middle = data[start : len(data) - sum(map(len, tail))]
    with suppress(ValueError, IrregularError):  # Reading every line names the one at fault.
        grid = splitter.grid([*head, *(line.decode() for line in tail)], skip + 1)
        blocks = split(grid)
        for block in blocks:
            if grid.lines[block.rows[0]] <= seam < grid.lines[block.rows[-1]]:
                ends, bulk = grid.take(block.rows), Bulk(middle, splitter, block.pattern.width)
                written = notations_of(ends, block, notation)
                first = {at: written(at) for at in islice(block.pattern.kinds, _FIRST_COLUMNS)}
                rows = LongRows(ends, seam, bulk, first)
                for each in grid, ends:
                    each.insert_lines(seam, bulk.count)
                return Sheet(grid, blocks, notation, long_rows={block.rows[0]: rows})
    return None


class LongRows(Rows):
    """Rows of which only the first and last are in `grid`. The others are read in bulk."""

    def __init__(self, grid: Grid, seam: int, bulk: Bulk, first: dict[int, Notation]) -> None:
        """The bulk follows line `seam`. Reading its `first` columns shows whether it is regular."""
        self.grid, self._bulk = grid, bulk
        self._head = int(np.searchsorted(grid.lines, seam + 1))
        self._kept: NDArray[np.bool_] | slice = slice(None)
        self._pieces: dict[tuple[int, Notation], list[Array]] = {}
        self._parsed: dict[tuple[int, Notation], Parsed] = {}
        self._convert(first)
        leading = dict([*first.items()][:2])
        found = self.parse(leading)
        if any(parsed.faults for parsed in found.values()):
            raise IrregularError
        lines = np.arange(
            seam + 1 - self._head, seam + 1 - self._head + len(grid.rows) + bulk.count
        )
        lines[: self._head] = grid.lines[: self._head]
        lines[self._head + bulk.count :] = np.add(grid.lines[self._head :], bulk.count)
        self._drop_empty([parsed.values for parsed in found.values()])
        self.lines = lines[self._kept]
        self._parsed = {
            (column, leading[column]): parsed._replace(values=parsed.values[self._kept])
            for column, parsed in found.items()
            if not parsed.doubt
        }

    def _drop_empty(self, columns: list[Array]) -> None:
        gaps = np.flatnonzero(np.isnan(columns[0][self._head : self._head + self._bulk.count]))
        gaps = gaps[np.isnan(columns[-1][self._head + gaps])]
        if len(gaps):
            filled = self._bulk.cell_counts(gaps)
            if (filled == 1).any():
                raise IrregularError  # There is a title.
            self._kept = np.ones(len(columns[0]), bool)
            self._kept[self._head + gaps[filled == 0]] = False

    def cells(self, columns: Sequence[int]) -> dict[int, list[Cell]]:
        found = super().cells(columns)
        for column, middle in self._bulk.cells(columns).items():
            found[column][self._head : self._head] = middle
            if not isinstance(self._kept, slice):
                found[column] = [*compress(found[column], self._kept.tolist())]
        return found

    def parse(self, notations: dict[int, Notation]) -> dict[int, Parsed]:
        found = {key[0]: self._parsed[key] for key in notations.items() if key in self._parsed}
        self._convert({at: how for at, how in notations.items() if at not in found})
        for column, how in notations.items():
            if pieces := self._pieces.pop((column, how), None):
                ends = how.parse(self.grid.column(column))
                head, tail = np.split(ends.values, [self._head])
                if not (ends.faults or ends.doubt):
                    found[column] = Parsed(np.concatenate([head, *pieces, tail])[self._kept], [])
        return found | super().parse({at: how for at, how in notations.items() if at not in found})

    def _convert(self, notations: dict[int, Notation]) -> None:
        wanted = {at: how for at, how in notations.items() if (at, how) not in self._pieces}
        for column, pieces in self._bulk.values(wanted, self.grid.column).items():
            self._pieces[column, wanted[column]] = pieces
