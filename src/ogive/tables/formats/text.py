"""Splitting lines of text into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from ogive.tables.formats.lines import COMMENT, NO_ERROR_CODE
from ogive.tables.values.cells import Cell, Grid, is_value, kinds_of, plain

if TYPE_CHECKING:
    from _csv import Reader


_COMMENT_MARK = re.compile(r"^ *(?:#+|//|[%!])")
TRAILING_COMMENT = re.compile(rf"(?<=\d) +(?:#(?!\d){NO_ERROR_CODE}|//).*")
_DATE_AND_TIME = r"\d+[-/.]\d+[-/.]\d+ \d+:\S+(?: [AP]M)?"
WORDS = re.compile(rf'"[^"]*"|{_DATE_AND_TIME}|\S+')
_PHRASES = re.compile(r'"[^"]*"|\S+(?: \S+)*')
_WORDS_WITH_UNITS = re.compile(r"(?i:date +time)|\S+(?: [(\[][^)\]]{0,40}[)\]])?")
_END = "\ue000"  # a last line that an open quote would swallow


@dataclass(frozen=True)
class Splitter:
    delimiter: str
    width: int = 0
    # Where the cells of a usual row start and end, if spaces align them.
    spans: tuple[tuple[int, int], ...] = ()

    @property
    def spaced(self) -> bool:
        return self.delimiter[0] == " "

    def cells(self, line: str) -> list[Cell]:
        if not self.spaced:
            return list(next(self._reader([line.rstrip("\r\n")]), []))
        words = (WORDS if self.delimiter == " " else _PHRASES).findall(line)
        if self.width and len(words) != self.width:
            words = self._refit(line) or words
        return [word.strip('"') for word in words]

    def grid(self, lines: Iterable[str], first: int) -> Grid:
        """Split lines that are numbered from `first`."""
        grid = Grid()
        rows = self._rows(self._without_comments(lines, first, grid), first)
        for line, cells in rows:
            if (cells and str(cells[0])[:1].isalnum()) or plain("".join(map(str, cells))):
                grid.lines.append(line)
                grid.rows.append(cells)
        # Cells missing at the very end are no gaps: the file may have been cut there.
        while self.spaced and grid.rows and grid.rows[-1][-1] == "":
            grid.rows[-1].pop()
        return grid

    def _reader(self, lines: Iterable[str]) -> "Reader":
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def _without_comments(self, lines: Iterable[str], first: int, grid: Grid) -> Iterator[str]:
        for number, line in enumerate(lines, first):
            if not line[0].isdigit() and COMMENT.match(line):
                grid.comments[number] = self.cells(_COMMENT_MARK.sub("", line[:100_000]))
                yield ""
            elif ("#" in line or "//" in line) and '"' not in line:
                yield TRAILING_COMMENT.sub("", line)
            else:
                yield line

    def _rows(self, lines: Iterable[str], first: int) -> Iterator[tuple[int, list[Cell]]]:
        if self.spaced:
            yield from enumerate(map(self.cells, lines), first)
            return
        reader, line = self._reader(chain(lines, [_END])), first
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                following = first + reader.line_num
                if following > line + 1 and self._swallows_rows(cells):
                    raise ValueError(f"line {line}: a quote opens and is not closed")
                yield line, cells  # type: ignore[misc]
                line = following
        except csv.Error:
            limit = f"the limit of {csv.field_size_limit():,} characters"
            raise ValueError(f"line {line}: an open quote, or a cell past {limit}") from None

    def _swallows_rows(self, cells: list[str]) -> bool:
        """Whether a cell of several lines runs to the end of the file or holds a row of data."""
        inner = (line for cell in cells for line in cell.splitlines()[1:])
        return cells[-1].endswith(_END) or any(
            len(kinds) >= self.width > 1 and sum(map(is_value, kinds)) > 1
            for kinds in (kinds_of(line.split(self.delimiter)) for line in inner)
        )

    def _refit(self, line: str) -> list[str] | None:
        """Split a line whose names hold spaces, or whose empty cells show only by position."""
        unlabelled = re.sub(r"^\s*\w+:\s", "", line)
        for pattern in (_PHRASES, _WORDS_WITH_UNITS, WORDS):
            for text in (line, unlabelled):
                if len(words := pattern.findall(text)) == self.width:
                    return words
        cells = [""] * len(self.spans)
        for word in WORDS.finditer(line):
            under = [
                n for n, (a, b) in enumerate(self.spans) if a < word.end() and word.start() < b
            ]
            if len(under) != 1 or cells[under[0]]:
                return None
            cells[under[0]] = word[0]
        return cells
