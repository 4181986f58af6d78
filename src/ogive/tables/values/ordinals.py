"""Labels that stand for numbers: `Day 3`, `Cycle 12`, `March`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ogive.tables.values.cells import masked
from ogive.tables.values.series import FEWEST_POINTS, Indices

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
    months = {label: _MONTH_NUMBERS.get(label.lower().rstrip("."), 0) for label in distinct}
    if sum(map(bool, months.values())) >= FEWEST_POINTS:
        return Ordinals([str(n or "") for n in _counted_on([months[at] for at in labels])], MONTH)
    found = _numbered(distinct)
    numbers = dict(zip(distinct, found.numbers, strict=True))
    return Ordinals([*map(numbers.__getitem__, labels)], found.word)


def counting_word(labels: Sequence[str]) -> str:
    """The word with which most labels give numbers enough for a curve, if there is one."""
    numbers, word = ordinals_in(labels)
    is_usual = 2 * sum(map(bool, numbers)) > sum(map(bool, labels))
    return word * (is_usual and word[:1].isalpha() and len({*numbers} - {""}) >= FEWEST_POINTS)


def _counted_on(months: list[int]) -> list[int]:
    """January is 1, or 13 in a season that runs through the new year. Other labels are 0."""
    known = np.array([*filter(None, months)])
    distinct = np.array([*dict.fromkeys(known)])
    for first in distinct[[0, -1]].tolist():
        is_season = not _turns(distinct + 12 * (distinct < first))
        if is_season and _turns(known + 12 * (known < first)) < _turns(known):
            return [month + 12 * (0 < month < first) for month in months]
    return months


def _turns(months: Indices) -> int:
    """The steps that go against the usual direction."""
    steps = np.diff(months)
    return int(min((steps > 0).sum(), (steps < 0).sum()))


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
