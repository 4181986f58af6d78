"""Labels that stand for numbers: `Day 3`, `Cycle 12`, `March`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ogive.tables.values.cells import masked
from ogive.tables.values.series import FEWEST_POINTS

MONTH = "month"

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_NUMBERED = re.compile(r"(\D*?)((?:(?<= )-)?\d+(?:\.\d+)?)(.*)")


class Ordinals(NamedTuple):
    numbers: list[str]  # empty where a label is not of the usual form
    word: str  # that stands beside them


def ordinals_in(labels: Sequence[str]) -> Ordinals:
    distinct = [*dict.fromkeys(labels)]
    found = _months(distinct) or _numbered(distinct)
    numbers = dict(zip(distinct, found.numbers, strict=True))
    return Ordinals([*map(numbers.__getitem__, labels)], found.word)


def counting_word(labels: Sequence[str]) -> str:
    """The word with which most labels give numbers enough for a curve, if there is one."""
    numbers, word = ordinals_in(labels)
    is_usual = 2 * sum(map(bool, numbers)) > sum(map(bool, labels))
    return word * (is_usual and word[:1].isalpha() and len({*numbers} - {""}) >= FEWEST_POINTS)


def _months(labels: list[str]) -> Ordinals | None:
    """January is 1. A season that runs through the new year counts on."""
    months = [_MONTH_NUMBERS.get(label.lower().rstrip("."), 0) for label in labels]
    known = [*filter(None, months)]
    if len(known) < FEWEST_POINTS:
        return None
    onward = [month + 12 * (month < known[0]) for month in known]
    if onward == sorted(onward):
        months = [month and month + 12 * (month < known[0]) for month in months]
    return Ordinals([str(month or "") for month in months], MONTH)


def _numbered(labels: list[str]) -> Ordinals:
    matches = [_NUMBERED.fullmatch(label) for label in labels]
    words = [(match[1] + masked(match[3])).strip(" _-=") if match else "" for match in matches]
    counts = Counter(filter(None, words))
    usual = max(counts, key=counts.__getitem__, default="")
    spellings = {usual, usual.lower(), usual.upper(), usual.capitalize()}
    pairs = zip(matches, words, strict=True)
    return Ordinals(
        [match[2] if match and word in spellings else "" for match, word in pairs], usual
    )
