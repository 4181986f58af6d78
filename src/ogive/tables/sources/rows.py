"""The cells of a table's rows, by column, and the notation in which each is written."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np

from ogive.tables.layout.blocks import Block
from ogive.tables.values.cells import NUMBER, Cell, Grid, is_value
from ogive.tables.values.notation import Notation, Parsed
from ogive.tables.values.numbers import decimal_mark


class Rows:
    """Rows that have all been split into cells."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.lines = np.array(grid.lines, np.int64)

    def cells(self, columns: Sequence[int]) -> dict[int, list[Cell]]:
        return {column: self.grid.column(column) for column in columns}

    def parse(self, notations: dict[int, Notation]) -> dict[int, Parsed]:
        cells = self.cells([*notations]) if notations else {}
        return {column: how.parse(cells[column]) for column, how in notations.items()}


def notations_of(sample: Grid, block: Block, given: Notation) -> Callable[[int], Notation]:
    """How each column is written. Other columns may show the decimal mark, if it does not."""

    @cache
    def common() -> str | None:
        return decimal_mark(chain.from_iterable(map(sample.column, block.pattern.kinds)))

    @cache
    def notation(column: int) -> Notation:
        kind = block.kind(column)
        decimal = given.decimal or decimal_mark(sample.column(column)) or common()
        return replace(given, kind=kind if is_value(kind) else NUMBER, decimal=decimal)

    return notation
