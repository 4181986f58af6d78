"""A column, as the choice of roles sees it: by its name and by how its values run."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ogive.tables.layout.meanings import Meaning, counts_time, words_of
from ogive.tables.layout.names import Header, spelling
from ogive.tables.sources.source import Source
from ogive.tables.values.notation import as_numbers
from ogive.tables.values.ordinals import counting_word
from ogive.tables.values.series import (
    FEWEST_POINTS,
    Floats,
    has_levels,
    is_designed,
    is_even,
    present,
    unmerged,
    varies,
)

IN_STEP = 0.995  # the correlation above which two columns are one x in different units
_HELD = 1.5  # degrees within which half the readings lie, if a temperature is held
_SAMPLE = 10_000


@dataclass(eq=False)
class Variable:
    """Its cells are read only if its name leaves a question open."""

    index: int
    is_numeric: bool
    caption: str
    meaning: Meaning
    header: Header
    source: Source

    @property
    def name(self) -> str:
        return self.header.names[self.index]

    @property
    def option(self) -> str:
        return self.header.option(self.index)

    @cached_property
    def values(self) -> Floats:
        return as_numbers(self.source.read([self.index]).arrays[0])

    @property
    def sample(self) -> Floats:
        """Values from all along the column."""
        return self.values[:: 1 + len(self.values) // _SAMPLE]

    @cached_property
    def labels(self) -> list[str]:
        labels = unmerged(self.source.labels(self.index))
        return labels if self.is_numeric else _without_slips(labels)

    @cached_property
    def counting_word(self) -> str:
        """The word in labels such as `Day 3`, if they may be x."""
        word = "" if self.is_numeric else counting_word(self.source.first_and_last(self.index))
        return word * counts_time(word, self.caption)

    @property
    def is_whole(self) -> bool:
        return not (present(self.values) % 1).any()

    @property
    def holds_times(self) -> bool:
        return self.index in self.source.times

    @cached_property
    def varies(self) -> bool:
        """A column with bad cells is not passed over for lack of values: an error names them."""
        return varies(self.values) or bool(self.source.read([self.index]).faults)

    @cached_property
    def has_levels(self) -> bool:
        if self.is_numeric:
            return has_levels(self.values)
        return 1 < len(set(self.labels)) <= len(self.labels) / 2

    @property
    def has_groups(self) -> bool:
        """Whether its labels each have rows enough for a curve. Most need only a glance."""
        is_named = self.meaning is Meaning.IDENTITY
        if self.is_numeric and not (is_named and self.has_levels and self.is_whole):
            return False
        labels = self.labels if is_named else unmerged(self.source.first_and_last(self.index))
        return 1 < len(set(labels)) <= len(labels) / FEWEST_POINTS

    @cached_property
    def is_designed(self) -> bool:
        return is_designed(present(self.values))

    @property
    def is_identity(self) -> bool:
        """Whether it numbers the rows, or the wells or subjects."""
        return self.meaning is Meaning.IDENTITY and self.is_whole and self.is_designed

    @property
    def is_held(self) -> bool:
        """Whether it is a temperature that was kept steady."""
        if self.meaning is not Meaning.TEMPERATURE:
            return False
        degrees = present(self.sample)
        return not len(degrees) or bool(np.ptp(np.percentile(degrees, [25, 75])) <= _HELD)

    @cached_property
    def is_one_of_several(self) -> bool:
        """Whether it is a curve with a name like `Day 3`, beside another such."""
        beside = self.header.captions[max(0, self.index - 1) : self.index + 2]
        stems = [words_of(caption)[:1] for caption in beside]
        is_alike = stems.count(words_of(self.caption)[:1]) > 1 and not self.holds_times
        return is_alike and not is_even(self.values) and not self.has_levels

    def is_named(self, *meanings: Meaning) -> bool:
        """Whether it has one of these meanings, and values enough to be x."""
        return self.meaning in meanings and self.varies and not self.is_held

    def correlation(self, other: "Variable") -> float:
        """Its size, where both have values."""
        pair = np.array([self.sample, other.sample])
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        with np.errstate(all="ignore"):
            a, b = pair - pair.sum(axis=1, keepdims=True) / pair.shape[1]
            return float(np.nan_to_num(abs(a @ b) / np.sqrt((a @ a) * (b @ b))))


def variables_of(header: Header, numeric: list[int], source: Source) -> list[Variable]:
    kept, columns = set(numeric), enumerate(zip(header.captions, header.meanings, strict=True))
    return [
        Variable(at, at in kept, caption, meaning, header, source)
        for at, (caption, meaning) in columns
    ]


def _without_slips(labels: list[str]) -> list[str]:
    """`North` is `north`, unless it has rows enough for a curve, as `Aa` has beside `aa`."""
    counts = Counter(labels)
    usual = {spelling(name).rstrip("."): name for name, n in counts.items() if n >= FEWEST_POINTS}
    rare = (name for name, n in counts.items() if usual and n < FEWEST_POINTS)
    meant = {name: usual.get(spelling(name).rstrip("."), name) for name in rare}
    return [meant.get(label, label) for label in labels] if meant else labels


class Rank(Variable):
    """The place of each row below a time that is written once for several, as for a whole plate."""

    name = "row"

    @cached_property
    def labels(self) -> list[str]:
        self.source.read([self.index])
        ranks = self.source.ranks.get(self.index)
        return [] if ranks is None else [chr(ord("A") + n % 26) * (1 + n // 26) for n in ranks]
