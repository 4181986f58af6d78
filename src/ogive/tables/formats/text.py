"""Delimited text: decoding it and splitting its lines."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from ogive.tables.values.cells import Cell, Grid, is_value, kinds_of, plain

if TYPE_CHECKING:
    from _csv import Reader

MIN_HEAD, _MAX_HEAD, _TAIL = 150, 1000, 30  # lines
_NO_ERROR_CODE = r"(?!N/?A|NV|[A-Z/0]+[!?])"  # as in #N/A and #DIV/0!
_RULE = r"(?=[-=_*|+: ]*+\r?$)[|+: ]*[-=_*]{4}"
COMMENT = re.compile(rf" *+(?:#{_NO_ERROR_CODE}|//|[%!] |{_RULE})")

_COMMENT_MARK = re.compile(r"^ *(?:#+|//|[%!])")
TRAILING_COMMENT = re.compile(rf"(?<=\d) +(?:#(?!\d){_NO_ERROR_CODE}|//).*")
_DATE_AND_TIME = r"\d+[-/.]\d+[-/.]\d+ \d+:\S+(?: [AP]M)?"
WORDS = re.compile(rf'"[^"]*"|{_DATE_AND_TIME}|\S+')
_PHRASES = re.compile(r'"[^"]*"|\S+(?: \S+)*')
_WORDS_WITH_UNITS = re.compile(r"(?i:date +time)|\S+(?: [(\[][^)\]]{0,40}[)\]])?")
_ROW_START = re.compile(r"\s*-?\d|[^,;\t]*+[,;\t](?:[-+.\d]++[,;\t]){4}")
_LINE_END = re.compile(rb"\r\n?|\n")
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Nearly anything is valid in the last.
_END = "\ue000"  # a last line that an open quote would swallow
_MAX_LINE = 1 << 24


def to_utf8(data: memoryview, encoding: str | None) -> memoryview:
    binary = ValueError("is binary, or text in a rare encoding that --encoding must name")
    if encoding:
        try:
            data = memoryview(str(data, encoding).encode())
        except LookupError:
            raise ValueError(f"there is no text encoding called {encoding!r}") from None
    elif np.frombuffer(data, np.uint8).max(initial=0) > 127:
        from charset_normalizer import from_bytes

        # Left to choose freely, the library reads °C as Chinese.
        matches = from_bytes(bytes(data), cp_isolation=_ENCODINGS, threshold=10)
        if not matches:
            raise binary
        best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding))
        data = memoryview(str(best).encode())
    start = bytes(data[:4096]).rstrip(b"\0")
    if len(_CONTROLS.findall(start)) > 2 + len(start) / 20:
        raise binary
    return data[len(BOM_UTF8) :] if start.startswith(BOM_UTF8) else data


def lines_of(data: memoryview) -> Iterator[str]:
    """Lines with their ends as they stand, so that their lengths add up to offsets."""
    start = 0
    while start < len(data):
        end = _LINE_END.search(data, start + (1 << 14))
        stop = end.end() if end else len(data)
        yield from io.StringIO(str(data[start:stop], "utf-8"), newline="")
        start = stop


def first_lines(data: memoryview, skip: int) -> list[str]:
    """Enough lines to show how a file is written."""
    lines: list[str] = []
    filled = size = run = 0
    for line in islice(lines_of(data), skip, None):
        if len(line) > _MAX_LINE:
            raise ValueError(f"has a line longer than the limit of {_MAX_LINE:,} characters")
        lines.append(line)
        size += len(line)
        filled += not (line.isspace() or COMMENT.match(line))
        run = run + 1 if _ROW_START.match(line) else 0
        if filled >= _MAX_HEAD or run >= MIN_HEAD or (size > 300_000 and filled >= MIN_HEAD):
            break
    return lines


def last_lines(data: memoryview) -> list[bytes]:
    """Enough lines to hold what follows a table, or at least some of it."""
    size = 1 << 12
    while len(lines := bytes(data[-size:]).splitlines(keepends=True)[1:]) < _TAIL and size < len(
        data
    ):
        size *= 8
    return lines[-_TAIL:]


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
