"""What one cell holds: a gap, a number, a clock time, a date or text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

Cell = str | float
Kinds = tuple[str, ...]

# A cell's kind is one of these or, for a number with a unit beside it, that unit.
GAP, TEXT, NUMBER, CLOCK, DATE = "<gap>", "<text>", "<number>", "<clock>", "<date>"

TIME_UNITS = ("d", "h", "min", "s")

MARKERS = ["NA", "N/A", "N.A.", "<NA>", "NaN", "-NaN", "NaT", "null", "None", "missing", "#NA"]
MARKERS += ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"]
MARKERS += ["-1.#IND", "1.#QNAN", "", "-", "--", "---", ".", "..", "...", ":", "?", "?????"]
_DIGITS = bytes.maketrans(b"0123456789", b"1111111111")
_GAPS = {marker.encode().translate(_DIGITS).decode().lower() for marker in MARKERS}

UNIT = re.compile(
    r"[fpnuμmcdhkMG]?(?:m|g|s|A|V|W|J|N|K|L|l|M|Pa|Hz|Ah|Wh|eV|mol|bar|Ω|[Oo]hm)(?:/\w+)?"
    r"|[%‰$€£]|° ?[CF]?|deg ?[CF]?|[CFhd]|(?:sec|second|min|minute|hr|hour|day|week|year)s?"
    r"|ppm|ppb|rpm|dB|psi|rad|a\.u\.|AU|OD|RFU|counts"
)
QUANTITY = re.compile(
    r"(?P<currency>[$€£]?) ?(?P<number>[-+]?[.,]?\d(?:[\d.,' ]*[\d.,])?(?:[eEdD][-+]?\d+)?)"
    rf" ?(?P<unit>{UNIT.pattern})?"
)
NOTATIONS = {
    point: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{point}]\d*)?(?:[eEdD][-+]?\d+)?"
    )
    for point, group in (".,", ",.")
}
CLOCK_TIME = re.compile(
    r"(?P<sign>-?)(?:(?P<days>\d+)(?: days?,? \+?|\.(?=\d\d:\d\d:)))?"
    r"(?P<first>\d+):(?P<second>\d\d)(?::(?P<third>\d\d))?(?P<fraction>[.,]\d+)?"
    r" ?(?P<half>[AaPp][Mm])?"
)
# As 1 h 30 min, or as PT26H30M in ISO 8601, which is how OpenDocument holds more than a day.
DURATION = re.compile(
    r"(-?)P?(?:(\d+) ?d)?[T ]?(?:(\d+) ?h)? ?(?:(\d+) ?m(?:in)?)? ?"
    r"(?:(\d+(?:\.\d+)?) ?s)?(?<=[dhmns])",
    re.IGNORECASE,
)
_SHORT_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH = rf"{_SHORT_MONTH}[a-zA-Z]{{0,6}}\.?"
_TRUE_MONTH = rf"{_SHORT_MONTH}(?i:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"  # and no Marker 3
DAY_AND_MONTH = re.compile(rf"\d\d?[-/. ]+{_TRUE_MONTH}|{_TRUE_MONTH}[-/ ]\d\d?")
DATE_TIME = re.compile(
    r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d{{4}}[- ]?(?:Q\d|M\d\d)"
    rf"|\d{{8}}|\d{{4}}[-/]\d\d|\d\d?/\d{{4}}|(?:\d\d?|\d{{4}})[-/. ]+{_MONTH}[-/, ]+\d{{1,4}}"
    rf"|{_MONTH}[-/ ](?:\d\d?,? )?\d{{4}}|{_SHORT_MONTH}-\d\d)"
    r"(?:(?:T|,? +)(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?)"
    r" ?(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)

_PLAIN = str.maketrans("−–—‐’", "----'", "\0\x1a\ufeff\u200b\u200e\u200f")
_LONGEST_VALUE = 100
MAX_COLUMNS = 100_000
SAMPLE_ROWS = 1000


@dataclass
class Grid:
    """Rows of cells with their line numbers. Empty lines are left out, and comments set apart."""

    lines: list[int] = field(default_factory=list)
    rows: list[list[Cell]] = field(default_factory=list)
    comments: dict[int, list[Cell]] = field(default_factory=dict)

    def column(self, index: int) -> list[Cell]:
        return [row[index] if index < len(row) else "" for row in self.rows]

    def part(self, start: int, stop: int | None = None) -> "Grid":
        return Grid(self.lines[start:stop], self.rows[start:stop])

    def take(self, positions: Sequence[int]) -> "Grid":
        return Grid([self.lines[at] for at in positions], [self.rows[at] for at in positions])

    def ends(self) -> "Grid":
        """Enough of the first and last rows to show how all are written."""
        is_long = len(self.rows) > 2 * SAMPLE_ROWS
        return self.take([*range(SAMPLE_ROWS), *range(-SAMPLE_ROWS, 0)]) if is_long else self

    def insert_lines(self, after: int, count: int) -> None:
        """Renumber the rows, to allow for lines that were passed over."""
        self.lines = [line + count * (line > after) for line in self.lines]
        self.comments = {at + count * (at > after): cells for at, cells in self.comments.items()}

    def adjoin(self, first: int, last: int) -> bool:
        """Whether no empty line or comment stands between two rows."""
        return self.lines[last] - self.lines[first] == last - first


def plain(text: str) -> str:
    """Undo typography, padding and the apostrophe that marks a number stored as text."""
    if not (text.isascii() and text.isprintable()):
        # Normalising would turn 10² into 102.
        text = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹])", "^", text)
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return text.strip().strip("'")


def text_of(cell: Cell) -> str:
    """A cell as one line of printable text."""
    if not isinstance(cell, str):
        return f"{cell:.15g}"
    if cell.isprintable():
        return cell.strip()
    return "".join(filter(str.isprintable, " ".join(cell.split()))).strip()


def labels_of(cells: Sequence[Cell]) -> list[str]:
    """Cells as names. Most columns need no cleaning, which one look at all their text shows."""
    labels = [*map(str, cells)]
    whole = "|".join(["", *labels, ""])
    is_clean = whole.isprintable() and not any(mark in whole for mark in ("| ", " |", '"'))
    return labels if is_clean and labels == cells else [text_of(cell).strip('"') for cell in cells]


def quoted(cell: Cell) -> str:
    """A cell as a message shows it."""
    text = text_of(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def masked(text: str) -> str:
    """The text with every digit the same, which keeps its kind and makes repeats common."""
    return text.encode().translate(_DIGITS).decode()


def kind_of(cell: Cell) -> str:
    return _kind_of_text(masked(cell)) if isinstance(cell, str) else NUMBER


@lru_cache(maxsize=4096)
def _kind_of_text(text: str) -> str:
    text = plain(text)
    if text.lower() in _GAPS:
        return GAP
    if len(text) > _LONGEST_VALUE:
        return TEXT
    match = QUANTITY.fullmatch(text)
    if match and any(notation.fullmatch(match["number"]) for notation in NOTATIONS.values()):
        return match["currency"] or match["unit"] or NUMBER
    if CLOCK_TIME.fullmatch(text) or (DURATION.fullmatch(text) and len(text) > 5):
        return CLOCK
    return DATE if DATE_TIME.fullmatch(text) else TEXT


def kinds_of(cells: Sequence[Cell]) -> Kinds:
    return tuple(map(kind_of, cells))


def is_value(kind: str) -> bool:
    return kind not in (GAP, TEXT)


def usual_kind(kinds: Sequence[str]) -> str:
    """The kind of a whole column."""
    counts = Counter(kinds)
    del counts[GAP]
    if CLOCK in counts:  # 2 h goes with 2 h 30 min.
        counts[CLOCK] += sum(counts.pop(unit, 0) for unit in TIME_UNITS)
    # Readings that soon overflow into text are still readings, and must not be passed over.
    starts_with_number = next(iter(counts), GAP) == NUMBER
    texts = counts.pop(TEXT, 0)
    if counts.total() < texts and not starts_with_number:
        return TEXT
    return counts.most_common(1)[0][0] if counts else GAP
