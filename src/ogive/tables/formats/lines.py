"""From the bytes of a text file to its lines."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice

import numpy as np

MIN_HEAD, _MAX_HEAD, _TAIL = 150, 1000, 30  # lines
NO_ERROR_CODE = r"(?!N/?A|NV|[A-Z/0]+[!?])"  # as in #N/A and #DIV/0!
_RULE = r"(?=[-=_*|+: ]*+\r?$)[|+: ]*[-=_*]{4}"
COMMENT = re.compile(rf" *+(?:#{NO_ERROR_CODE}|//|[%!] |{_RULE})")

_ROW_START = re.compile(r"\s*-?\d|[^,;\t]*+[,;\t](?:[-+.\d]++[,;\t]){4}")
_LINE_END = re.compile(rb"\r\n?|\n")
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Nearly anything is valid in the last.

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
