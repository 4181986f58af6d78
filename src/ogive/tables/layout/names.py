"""The names of a table's columns, from a header of one row or several."""

import re
import shlex
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np

from ogive.tables.layout.meanings import Meaning, meanings_of
from ogive.tables.values.cells import UNIT, plain, quoted

Column = str | int

_BRACKETS = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Header:
    """Rows of text with an entry for each column. The first says what the columns hold."""

    rows: list[list[str]]
    titles: list[str] = field(default_factory=list)  # of those rows, if a sideways table has them

    @cached_property
    def names(self) -> list[str]:
        """The first row's names, with more where they repeat. Replicates keep the same name."""
        names, sharing = [*self.captions], defaultdict(list)
        if len({*names, ""}) > len(names):
            return names
        for column, name in enumerate(names):
            sharing[name].append(column)
        repeated = [columns for name, columns in sharing.items() if name and len(columns) > 1]
        for columns in repeated:
            for column, name in zip(columns, self.apart(columns), strict=True):
                is_new = len(repeated) > 1 and names[column] not in name
                names[column] = f"{name} {names[column]}" if is_new else name
        return [name or f"column {number}" for number, name in enumerate(names, 1)]

    @cached_property
    def captions(self) -> list[str]:
        """What each column holds."""
        return [*reduce(_filled_in, self.rows)]

    @cached_property
    def meanings(self) -> list[Meaning]:
        return meanings_of(self.captions)

    def describe(self, column: int) -> str:
        return described(column + 1, self.names[column])

    def option(self, column: int) -> str:
        """What to type for a column."""
        name = self.names[column]
        is_clear = self.captions[column] and self.names.count(name) == 1 and not name.isdecimal()
        return shlex.quote(name) if is_clear else str(column + 1)

    def apart(self, columns: list[int]) -> list[str]:
        """Names from the row that tells these columns apart, or from as few rows as do."""
        rows = [[row[column] for column in columns] for row in [self.captions, *self.rows[1:]]]
        names = max(rows, key=lambda row: (not are_units(row), len(set(row) - {""})))
        for row in rows:
            # A group's name goes before the number of a replicate.
            parts = (row, names) if _is_grouping(row) else (names, row)
            joined = [" ".join(filter(None, pair)) for pair in zip(*parts, strict=True)]
            if len(set(joined)) > len(set(names)):
                names = joined
        return names

    def index(self, column: Column) -> int:
        """A column's place from 0, given its name or its number from 1."""
        if not isinstance(column, str | int | np.integer):
            raise TypeError(f"a column is a name or a number from 1, not {column!r}")
        text = str(column).strip()
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return int(text) - 1
        matches = self.matches(text) if isinstance(column, str) else []
        if len(matches) > 1:
            numbers = " and ".join(str(index + 1) for index in matches)
            raise ValueError(f"columns {numbers} are called {quoted(text)}; give one by number")
        if not matches:
            raise ValueError(f"there is no column {quoted(text)}; there are {self.listing()}")
        return matches[0]

    def matches(self, name: str) -> list[int]:
        exact, loose = self._lookups
        found = (names[spelling(name)] for names in loose if spelling(name) in names)
        return exact.get(name) or next(found, [])

    @cached_property
    def _lookups(self) -> tuple[dict[str, list[int]], list[dict[str, list[int]]]]:
        """The columns by exact name, and by ever looser names, down to those of other headings."""
        rows = [[*map(str, self.names)]]
        for heading in [self.names, *self.rows]:
            rows += [[*map(spelling, heading)], [spelling(_without_unit(name)) for name in heading]]
        lookups: list[dict[str, list[int]]] = [{} for _ in rows]
        for lookup, row in zip(lookups, rows, strict=True):
            for index, name in enumerate(row[: len(self.names)]):
                lookup.setdefault(name, []).append(index)
        return lookups[0], lookups[1:]

    def listing(self) -> str:
        listed = [f"{number} {quoted(name)}" for number, name in enumerate(self.names[:400], 1)]
        return ", ".join(listed) + ", ..." * (len(self.names) > len(listed))


def described(number: int, name: str) -> str:
    return str(number) if name in ("", f"column {number}") else f"{number} {quoted(name)}"


def _filled_in(names: list[str], others: list[str]) -> list[str]:
    return [name or other for name, other in zip(names, others, strict=True)]


def _is_grouping(names: list[str]) -> bool:
    """Whether equal names stand together."""
    return 1 + sum(a != b for a, b in pairwise(names)) == len(set(names)) < len(names)


def spelling(name: str) -> str:
    """A name without what people vary when they type it."""
    return re.sub(r"^[#%]+(?=.)|[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def _without_unit(name: str) -> str:
    return re.split(r"(?<=.)[(\[/]", unicodedata.normalize("NFKC", name))[0]


def are_units(names: list[str]) -> bool:
    filled = [plain(name) for name in names if name]
    units = [name for name in filled if UNIT.fullmatch(name) or _BRACKETS.fullmatch(name)]
    return 2 * len(units) >= len(filled)
