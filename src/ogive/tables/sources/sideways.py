"""A table whose curves run along its rows, turned so that each row is a column."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.meanings import Meaning
from ogive.tables.layout.names import Header, described
from ogive.tables.layout.top_row import TopRow
from ogive.tables.sources.body import Body
from ogive.tables.sources.source import Fault, Values, bad_cell, to_values
from ogive.tables.values.cells import (
    CLOCK,
    DATE,
    TEXT,
    UNIT,
    Cell,
    is_value,
    kinds_of,
    text_of,
    usual_kind,
)
from ogive.tables.values.notation import Array, Notation, as_numbers
from ogive.tables.values.series import unmerged
from ogive.tables.wording import abridged, span


class _Series(NamedTuple):
    """A row above the curves."""

    line: int
    name: str
    cells: Sequence[Cell]


def _conditions(above: dict[int, list[str]], top: TopRow) -> Iterator[_Series]:
    """The header's rows besides x: values, or names that recur and so may part several runs."""
    for line, row in above.items():
        cells = unmerged([row[at] if at < len(row) else "" for at in top.columns])
        name, kind = " ".join(filter(None, row[: top.columns[0]])), usual_kind(kinds_of(cells))
        if line != top.line and is_value(kind):
            yield _Series(line, name or kind * bool(UNIT.fullmatch(kind)), cells)
        elif line != top.line and 1 < len(set(cells)) <= len(cells) / 2:
            yield _Series(line, "series", cells)


class Sideways:
    """First the rows above the data that hold values, x among them, and then the rows of data."""

    word = "column"

    def __init__(
        self,
        body: Body,
        block: Block,
        upright: Header,
        above: dict[int, list[str]],
        top: TopRow,
        given: Notation,
    ) -> None:
        self.lines = np.array(top.columns) + 1
        self.ranks: dict[int, Array] = {}
        self._body, self._top, self._given = body, top, given
        self._upper = sorted(
            [*_conditions(above, top), _Series(top.line, top.label or "x", top.cells)]
        )
        self._rows = np.flatnonzero(body.lines != top.line)
        kinds = [usual_kind(kinds_of(series.cells)) for series in self._upper]
        self.numeric = [column for column, kind in enumerate(kinds) if is_value(kind)]
        self.numeric += range(len(kinds), len(kinds) + len(self._rows))
        self.times = {column for column, kind in enumerate(kinds) if kind in (CLOCK, DATE)}
        others = sorted(set(range(len(upright.names))) - set(top.columns))
        naming = self._naming(others, block, upright)
        self.header = self._turned(naming, upright)
        unused = (at for at in others if at not in naming and is_value(block.kind(at)))
        self._left_out = [described(at + 1, self._title(at, upright)) for at in unused]

    def read(self, columns: Sequence[int]) -> Values:
        parts = groupby(columns, key=len(self._upper).__gt__)
        return Values.joined(
            Values.joined(map(self._above, part)) if is_above else self._below([*part])
            for is_above, part in parts
        )

    def labels(self, column: int) -> list[str]:
        if column < len(self._upper):
            return [*map(text_of, self._upper[column].cells)]
        return [text_of(value) for value in self.read([column]).arrays[0].tolist()]

    def first_and_last(self, column: int) -> list[str]:
        return self.labels(column)

    def close(self, rows: int) -> list[str]:
        place = span(self._body.word, self._body.lines[self._rows])
        notes = [f"curves in {place}"]
        notes += [f"without the columns {abridged(self._left_out)}"] if self._left_out else []
        return notes + self._body.close(len(self._body.lines))

    def _naming(self, others: list[int], block: Block, upright: Header) -> dict[int, list[str]]:
        """The labels in the columns that name the curves: text, and numbers that may be names."""

        def labels(column: int) -> list[str]:
            cells = self._body.labels(column)
            return unmerged([cells[row] for row in self._rows.tolist()])

        naming = {column: labels(column) for column in others if block.kind(column) == TEXT}
        facts = [at for at in others if at < self._top.columns[0] and is_value(block.kind(at))]
        if facts and len({*zip(*naming.values(), strict=True)}) == len(self._rows):
            facts = [at for at in facts if upright.meanings[at] is not Meaning.NONE]
        return naming | {column: labels(column) for column in facts}

    def _turned(self, naming: dict[int, list[str]], upright: Header) -> Header:
        """Those columns as the rows of a header, with the most telling first."""
        ranked = sorted(naming, key=lambda at: len(naming) > 1 and -len(set(naming[at])))
        titles = [self._title(column, upright) for column in ranked]
        first, *others = [naming[column] for column in ranked] or [[""] * len(self._rows)]
        rows = [[series.name for series in self._upper] + first]
        rows += [[""] * len(self._upper) + labels for labels in others]
        return Header(rows, ["" if title == self._top.label else title for title in titles] or [""])

    def _title(self, column: int, upright: Header) -> str:
        """A column's name, which may stand in the row of x."""
        is_in_body = self._body.lines[0] == self._top.line and not upright.captions[column]
        return self._body.first_and_last(column)[0] if is_in_body else upright.captions[column]

    def _above(self, column: int) -> Values:
        line, _, cells = self._upper[column]
        notation, place = self._given.suiting(cells), f"{self._body.word} {line}"
        name = self.header.names[column]
        return to_values(notation.parse(cells), notation, name, lambda at: (place, cells[at]))

    def _below(self, columns: list[int]) -> Values:
        matrix, faults = self._curves
        arrays = [*matrix[self._rows[np.subtract(columns, len(self._upper))]]]
        return Values(arrays, [faults[at] for at in columns if at in faults], [])

    @cached_property
    def _curves(self) -> tuple[Array, dict[int, Fault]]:
        """The values in the rows of data, and the first bad cell of each curve that has one."""
        found = self._body.parse(self._top.columns)
        columns = [found[column] for column in self._top.columns]
        for parsed in columns:
            if parsed.doubt:
                place = f"{self._body.word} {self._body.lines[parsed.doubt.row]}"
                raise ValueError(f"{place}: {parsed.doubt}")
        bad = {row: at for at in reversed(range(len(columns))) for row in columns[at].faults}
        cells, faults = self._body.cells([self._top.columns[at] for at in set(bad.values())]), {}
        for curve in np.flatnonzero(np.isin(self._rows, [*bad])).tolist():
            row, column = int(self._rows[curve]), len(self._upper) + curve
            place, at = f"{self._body.word} {self._body.lines[row]}", bad[row]
            cell, name = cells[self._top.columns[at]][row], self.header.names[column]
            faults[column] = bad_cell(at, place, cell, name, Notation())
        return np.column_stack([as_numbers(parsed.values) for parsed in columns]), faults
