"""A table whose curves run along its rows, turned so that each row is a column."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ogive.tables.layout.blocks import Block
from ogive.tables.layout.header import Header
from ogive.tables.layout.meanings import Meaning, meaning_of
from ogive.tables.layout.top_row import TopRow
from ogive.tables.sources.body import Body
from ogive.tables.sources.source import Values, bad_cell, not_used, span, to_values
from ogive.tables.values.cells import CLOCK, DATE, TEXT, Cell, is_value, kinds_of, text_of
from ogive.tables.values.notation import Array, Notation, as_numbers
from ogive.tables.values.series import unmerged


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
        self._upper: list[tuple[int, str, Sequence[Cell]]] = []
        for line, row in sorted(above.items()):
            cells = [row[at] if at < len(row) else "" for at in top.columns]
            if line != top.line and 2 * sum(map(is_value, kinds_of(cells))) > len(cells):
                self._upper.append((line, " ".join(filter(None, row[: top.columns[0]])), cells))
        self._upper.append((top.line, top.label or "x", top.cells))
        self._upper.sort(key=lambda entry: entry[0])
        self._rows = np.flatnonzero(body.lines != top.line)
        kinds = (given.suiting(cells).kind for _, _, cells in self._upper)
        self.times = {column for column, kind in enumerate(kinds) if kind in (CLOCK, DATE)}
        self.header, self._unused = self._turned(block, upright)

    def read(self, columns: Sequence[int]) -> list[Values]:
        count = len(self._upper)
        return [self._above(at) if at < count else self._curve(at) for at in columns]

    def labels(self, column: int) -> list[str]:
        return [text_of(value) for value in self.read([column])[0].array.tolist()]

    def close(self, rows: int) -> list[str]:
        place = span(self._body.word, self._body.lines[self._rows])
        return [f"curves in {place}", *self._unused, *self._body.close(len(self._body.lines))]

    def _turned(self, block: Block, upright: Header) -> tuple[Header, list[str]]:
        """The facts about each curve as a header, and a note on the numbers that are left out."""
        body, top = self._body, self._top
        has_text = TEXT in block.kinds
        facts, unused = {}, []
        for column in sorted(set(range(len(upright.names))) - set(top.columns)):
            kind, is_before = block.kind(column), column < top.columns[0]
            is_name = upright.meaning(column) is not Meaning.NONE or not has_text
            if kind == TEXT or (is_before and is_value(kind) and is_name):
                labels = body.labels(column)
                title = labels[0] if body.lines[0] == top.line else upright.captions[column]
                labels = [labels[row] for row in self._rows.tolist()]
                title = "" if title == top.label or meaning_of(title) is Meaning.AXIS else title
                facts[column] = title, unmerged(labels)
            elif is_value(kind):
                unused.append(upright.describe(column))
        ranked = sorted(facts.values(), key=lambda fact: -len(set(fact[1])))
        ranked = ranked or [("", [""] * len(self._rows))]
        names = [name for _, name, _ in self._upper]
        rows = [[name * (not rank) for name in names] + fact[1] for rank, fact in enumerate(ranked)]
        return Header(rows, [title for title, _ in ranked]), not_used(unused)

    def _above(self, column: int) -> Values:
        line, _, cells = self._upper[column]
        notation, place = self._given.suiting(cells), f"{self._body.word} {line}"
        name = self.header.names[column]
        return to_values(notation.parse(cells), notation, name, lambda at: (place, cells[at]))

    def _curve(self, column: int) -> Values:
        matrix, faults = self._matrix
        row = int(self._rows[column - len(self._upper)])
        if row not in faults:
            return Values(matrix[row])
        place, cell = self._body.locate(self._top.columns[faults[row]], row)
        name = self.header.names[column]
        return Values(matrix[row], bad_cell(faults[row], place, cell, name, "a finite number"))

    @cached_property
    def _matrix(self) -> tuple[Array, dict[int, int]]:
        """The values in the rows of data, and for each row with a bad cell the first such."""
        found = self._body.parse(self._top.columns)
        columns = [found[column] for column in self._top.columns]
        for parsed in columns:
            if parsed.doubt:
                place = f"{self._body.word} {self._body.lines[parsed.doubt.row]}"
                raise ValueError(f"{place}: {parsed.doubt}")
        faults = {row: at for at in reversed(range(len(columns))) for row in columns[at].faults}
        return np.column_stack([as_numbers(parsed.values) for parsed in columns]), faults
