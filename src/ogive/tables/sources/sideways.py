"""A table whose curves run along its rows, turned so that each row is a column."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.header import Header
from ogive.tables.layout.meanings import Meaning
from ogive.tables.layout.top_row import TopRow
from ogive.tables.sources.body import Body
from ogive.tables.sources.source import Values, abridged, bad_cell, span, to_values
from ogive.tables.values.cells import (
    CLOCK,
    DATE,
    NUMBER,
    TEXT,
    UNIT,
    Cell,
    is_value,
    kinds_of,
    text_of,
    usual_kind,
)
from ogive.tables.values.notation import Notation, as_numbers
from ogive.tables.values.series import unmerged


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
        self._body, self._top, self._given = body, top, given
        self._upper = sorted(
            [*_conditions(above, top), _Series(top.line, top.label or "x", top.cells)]
        )
        self._rows = np.flatnonzero(body.lines != top.line)
        kinds = [usual_kind(kinds_of(series.cells)) for series in self._upper]
        kinds += [NUMBER] * len(self._rows)
        self.numeric = [column for column, kind in enumerate(kinds) if is_value(kind)]
        self.times = {column for column, kind in enumerate(kinds) if kind in (CLOCK, DATE)}
        others = sorted(set(range(len(upright.names))) - set(top.columns))
        naming = self._naming(others, block, upright)
        self.header = self._turned(naming, upright)
        unused = (at for at in others if at not in naming and is_value(block.kind(at)))
        self._left_out = [*map(upright.describe, unused)]

    def read(self, columns: Sequence[int]) -> list[Values]:
        count = len(self._upper)
        return [self._above(at) if at < count else self._curves[at - count] for at in columns]

    def labels(self, column: int) -> list[str]:
        if column < len(self._upper):
            return [*map(text_of, self._upper[column].cells)]
        return [text_of(value) for value in self.read([column])[0].array.tolist()]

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
        are_apart = len({*zip(*naming.values(), strict=True)}) == len(self._rows)
        for column in others:
            is_fact = column < self._top.columns[0] and is_value(block.kind(column))
            if is_fact and not (are_apart and upright.meaning(column) is Meaning.NONE):
                naming[column] = labels(column)
        return naming

    def _turned(self, naming: dict[int, list[str]], upright: Header) -> Header:
        """Those columns as the rows of a header, with the most telling first."""
        ranked = sorted(naming, key=lambda column: -len(set(naming[column])))
        titles = [upright.captions[column] for column in ranked]
        if self._body.lines[0] == self._top.line and not any(titles):
            titles = [self._body.labels(column)[0] for column in ranked]
        first, *others = [naming[column] for column in ranked] or [[""] * len(self._rows)]
        rows = [[series.name for series in self._upper] + first]
        rows += [[""] * len(self._upper) + labels for labels in others]
        return Header(rows, ["" if title == self._top.label else title for title in titles] or [""])

    def _above(self, column: int) -> Values:
        line, _, cells = self._upper[column]
        notation, place = self._given.suiting(cells), f"{self._body.word} {line}"
        name = self.header.names[column]
        return to_values(notation.parse(cells), notation, name, lambda at: (place, cells[at]))

    @cached_property
    def _curves(self) -> list[Values]:
        """The values in each row of data, with the first bad cell if it has one."""
        found = self._body.parse(self._top.columns)
        columns = [found[column] for column in self._top.columns]
        for parsed in columns:
            if parsed.doubt:
                place = f"{self._body.word} {self._body.lines[parsed.doubt.row]}"
                raise ValueError(f"{place}: {parsed.doubt}")
        faults = {row: at for at in reversed(range(len(columns))) for row in columns[at].faults}
        matrix = np.column_stack([as_numbers(parsed.values) for parsed in columns])
        curves = [*map(Values, matrix[self._rows])]
        cells = self._body.cells([self._top.columns[at] for at in set(faults.values())])
        for curve in np.flatnonzero(np.isin(self._rows, [*faults])).tolist():
            row, name = int(self._rows[curve]), self.header.names[len(self._upper) + curve]
            place, at = f"{self._body.word} {self._body.lines[row]}", faults[row]
            fault = bad_cell(at, place, cells[self._top.columns[at]][row], name, Notation())
            curves[curve] = curves[curve]._replace(fault=fault)
        return curves
