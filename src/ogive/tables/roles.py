"""Which columns of a table are x, which name its curves, and which are measurements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ogive.tables.meanings import Meaning, words_of
from ogive.tables.names import Header, spelling
from ogive.tables.notation import as_numbers
from ogive.tables.series import (
    FEWEST_POINTS,
    Floats,
    Indices,
    grouped,
    has_levels,
    is_designed,
    is_even,
    is_merged,
    is_ordered,
    is_ordered_within,
    present,
    spread,
    total_span,
    varies,
)
from ogive.tables.source import Source

_IN_STEP = 0.995  # the correlation above which two columns are one x in different units
_DRIFTS_WITH = 0.8  # the correlation above which a temperature may have been ramped
_SCAN = 10  # degrees that a scan covers at least
_HELD = 1.5  # degrees within which half the readings lie, if a temperature is held
_WIDEST_PANEL = 4


@dataclass(frozen=True)
class Panel:
    """An x, and the measurements that go with it. Columns count from 0."""

    x: int
    ys: list[int]


class Roles:
    def __init__(self, header: Header, numeric: Sequence[int], source: Source) -> None:
        self._header, self._numeric, self._source = header, numeric, source
        self._times = source.times

    def panels(self, x: int | None, ys: Sequence[int], taken: Sequence[int]) -> list[Panel]:
        """One panel, or several if x comes again. What is given, or `taken`, is not chosen."""
        given = {*ys, *taken}
        columns = [column for column in self._numeric if column not in taken or column == x]
        free = [column for column in columns if column not in given and column != x]
        if x is None and not free:
            raise ValueError("no column of numbers is left for x")
        first = self._find_x(free, bool(ys)) if x is None else x
        xs = self._repeats(first, columns) if first in columns else [first]
        if len(xs) == 1 or given.intersection(xs):
            return [Panel(first, [*ys] or self._measurements(first, free))]
        # Each signal follows its x, unless the table ends with an x.
        cuts = [columns.index(each) + (xs[-1] == columns[-1]) for each in xs]
        cuts = [0, *(cuts[:-1] if xs[-1] == columns[-1] else cuts[1:]), len(columns)]
        parts = [columns[start:stop] for start, stop in pairwise(cuts)]
        found = [
            Panel(each, [y for y in ys if y in part] if ys else self._measurements(each, part))
            for each, part in zip(xs, parts, strict=True)
        ]
        return [panel for panel in found if panel.ys] or [Panel(first, [*ys])]

    def keys(self, panel: Panel, taken: Sequence[int], has_y: bool) -> tuple[list[int], Indices]:
        """The columns that name the curves of a long table, and each row's curve."""
        texts = sorted(set(range(len(self._header.names))) - {*self._numeric, panel.x})
        numbers = [
            column
            for column in self._numeric[: 4 * _WIDEST_PANEL]
            if column not in (panel.x, *taken, *panel.ys * has_y)
            if column < panel.x or self._header.meaning(column) is not Meaning.NONE
        ]
        keys: list[int] = []
        group = np.zeros(len(self._source.lines), np.intp)
        if not (texts or numbers) or is_ordered(x := self._values(panel.x), strictly=True):
            return keys, group
        for column in texts + numbers:
            if set(panel.ys) <= {*keys, column} or not self._may_be_key(column):
                continue
            divided = grouped(group, self.key(column))
            if divided.max() > group.max():
                if _runs_anew(x, group, divided, is_text=column in texts):
                    keys, group = [*keys, column], divided
            elif group.any() and grouped(0 * group, self.key(column)).any():
                keys.append(column)  # It is a further name of the same curves.
        return sorted(keys), group

    def key(self, column: int) -> list[str]:
        """A column's labels. One that is written once, over several rows, names them all."""
        labels = self._source.labels(column)
        return spread(labels) if is_merged([*map(bool, labels)]) else labels

    def is_fact(self, column: int, group: Indices) -> bool:
        """Whether a column of a long table keeps one value through each curve."""
        return bool(group.any() and grouped(group, self._values(column)).max() == group.max())

    def is_plain_x(self, column: int, group: Indices) -> bool:
        """Whether a column is x by more than its place."""
        x = self._values(column)
        is_named = self._header.meaning(column).may_be_x
        return is_named or is_ordered_within(x, group) or is_designed(x)

    @cached_property
    def _parted(self) -> list[int]:
        """The columns that follow an empty one, and so may start another table."""
        captions, numeric = self._header.captions, set(self._numeric)
        filled = [bool(caption) or column in numeric for column, caption in enumerate(captions)]
        return [
            at for at in range(self._numeric[0] + 1, len(filled)) if filled[at] > filled[at - 1]
        ]

    @cached_property
    def _aside(self) -> float:
        """The column of labels at which results start that stand beside the table."""
        return next((at for at in self._parted if at not in self._numeric), math.inf)

    def _values(self, column: int) -> Floats:
        return as_numbers(self._source.read([column])[0].array)

    def _named(self, columns: Sequence[int], *meanings: Meaning) -> list[int]:
        found = (column for column in columns if self._header.meaning(column) in meanings)
        return [column for column in found if varies(self._values(column))]

    def _find_x(self, free: list[int], has_y: bool) -> int:
        captions = self._header.captions
        if exact := [column for column in free if spelling(captions[column]) == "x"]:
            return exact[0]
        spare = len(free) - 2 + has_y  # columns besides one x and one y
        # Among many columns, names like `Day 3` are those of curves.
        free = free[: 4 * _WIDEST_PANEL] + free[4 * _WIDEST_PANEL :][-1:]
        named = self._named(free, Meaning.TIME, Meaning.DOSE)
        if len(named) > 1:
            named = [column for column in named if is_designed(self._values(column))]
        named = [at for at in named if at == free[0] or not self._is_one_of_several(at)]
        if named:
            x = max(named, key=lambda column: self._changes(column) * (spare > 0))
            return self._rival(x, free) if spare > 0 else x
        return self._unread_x() or self._placed_x(free, spare)

    def _is_one_of_several(self, column: int) -> bool:
        stem = words_of(self._header.captions[column])[:1]
        beside = (at for at in (column - 1, column + 1) if at in self._numeric)
        alike = any(words_of(self._header.captions[at])[:1] == stem for at in beside)
        return alike and not is_even(self._values(column)) and column not in self._times

    def _changes(self, column: int) -> int:
        """Of a year and a day, or a day and an hour, x is the one that runs faster."""
        return round(np.log2(1 + np.count_nonzero(np.diff(self._values(column)[:10_000]))))

    def _rival(self, x: int, free: list[int]) -> int:
        """`x`, or a temperature that was scanned in step with it. Ask where it may be another."""
        is_time = self._header.meaning(x) is Meaning.TIME
        for other in self._named(
            free, *(Meaning.DOSE, Meaning.CONCENTRATION) * is_time or [Meaning.TIME]
        ):
            if has_levels(self._values(other)) and (
                has_levels(self._values(x)) or self._header.meaning(other) is Meaning.DOSE
            ):
                raise self._which(x, other)
        temperatures = self._named(free, Meaning.TEMPERATURE)
        others = set(free) - {x, *temperatures}
        for other in temperatures[:1] if is_time and others else []:
            degrees = self._values(other)
            agreement = _correlation(degrees, self._values(x))
            if np.ptp(present(degrees)) >= _SCAN and not self._is_held(other):
                if agreement > _IN_STEP:
                    return other
                if agreement > _DRIFTS_WITH:
                    raise self._which(x, other)
        return x

    def _unread_x(self) -> int | None:
        """A column of text that is named like x. Choosing it gets its first cell quoted."""
        texts = sorted(set(range(len(self._header.names))) - set(self._numeric))
        for column in texts:
            if self._header.meaning(column) in (Meaning.TIME, Meaning.DOSE, Meaning.CONCENTRATION):
                if len(set(self._source.labels(column))) >= FEWEST_POINTS and not any(
                    map(self._looks_like_x, self._numeric[:_WIDEST_PANEL])
                ):
                    fault = self._source.read([column])[0].fault
                    raise ValueError(f"{fault.message if fault else ''}, or choose x with --x")
        return None

    def _looks_like_x(self, column: int) -> bool:
        values = self._values(column)
        return self._header.meaning(column).may_be_x or is_even(np.unique(values))

    def _placed_x(self, free: list[int], spare: int) -> int:
        """The first column that does not just number or group the rows, unless a name says else."""
        while spare > 0 and (self._is_identity(free[0]) or not varies(self._values(free[0]))):
            if not varies(self._values(free[1])) and not self._is_identity(free[0]):
                break
            free, spare = free[1:], spare - 1
        first, meaning = free[0], self._header.meaning
        hinted = self._named(free, Meaning.AXIS, Meaning.CONCENTRATION, Meaning.TEMPERATURE)
        hinted = [
            at for at in hinted if not (meaning(at) is Meaning.TEMPERATURE and self._is_held(at))
        ]
        if not hinted and spare < 1:
            return first
        x = self._values(first)
        if spare > 0 and has_levels(x) and varies(second := self._values(free[1])):
            group = grouped(np.zeros(len(x), np.intp), x)
            if is_ordered_within(second, group) and _runs_anew(
                second, 0 * group, group, is_text=False
            ):
                if (first in hinted) == (free[1] in hinted) and not self._is_identity(free[1]):
                    raise self._which(first, free[1])
                return free[1] if free[1] in hinted else first
        if first in hinted or is_ordered(x):
            return first
        return next((column for column in hinted if is_designed(self._values(column))), first)

    def _which(self, *columns: int) -> ValueError:
        options = (f"--x {self._header.option(column)}" for column in sorted(columns))
        return ValueError(f"two columns may be x; choose with {' or '.join(options)}")

    def _is_identity(self, column: int) -> bool:
        if self._header.meaning(column) is not Meaning.IDENTITY:
            return False
        values = present(self._values(column))
        return not (values % 1).any() and (has_levels(values) or is_ordered(values))

    def _is_held(self, column: int) -> bool:
        degrees = present(self._values(column))
        return not len(degrees) or bool(np.ptp(np.percentile(degrees, [25, 75])) <= _HELD)

    def _may_be_key(self, column: int) -> bool:
        if column in self._numeric:
            return has_levels(self._values(column))
        # Remarks and flags leave most cells blank.
        labels = self.key(column)
        return 1 < len(set(labels)) <= len(labels) / 2

    def _repeats(self, x: int, columns: list[int]) -> list[int]:
        """`x`, with the columns that are the x of other signals: by name, or at a fixed period."""
        if len(columns) < 4:
            return [x]
        captions, place = self._header.captions, columns.index(x)
        stem = words_of(captions[x])[:1]
        if self._header.meaning(x).may_be_x:
            alike = [at for at in columns if self._header.meaning(at) is self._header.meaning(x)]
            alike = [
                at
                for at in alike
                if words_of(captions[at])[:1] == stem or _tail(captions[at]) == _tail(captions[x])
            ]
        else:
            alike = [at for at in columns if captions[at] == captions[x] != ""]
        places = [columns.index(at) for at in alike[: len(columns) // 2 + 1]]
        if len(alike) > 1 and min(np.diff(places)) > 1 and all(map(self._runs_like_x, alike)):
            return alike
        starts = [at for at in self._parted if at in columns[place + 2 : -1]]
        if starts := [at for at in starts if self._looks_like_x(at) and self._runs_like_x(at)]:
            return [x, *starts]
        for period in range(max(2, place + 1), _WIDEST_PANEL + 1):
            every = columns[place::period]
            if len(columns) % period == 0 and len(every) > 1:
                if all(self._resembles(x, at) for at in every[1:]) and not self._resembles(
                    x, columns[place + 1]
                ):
                    return every
        return [x]

    def _runs_like_x(self, column: int) -> bool:
        return is_designed(present(self._values(column)))

    def _resembles(self, x: int, other: int) -> bool:
        first, second = present(self._values(x)[:1000]), present(self._values(other)[:1000])
        if min(len(first), len(second)) < FEWEST_POINTS or not is_ordered(second):
            return False
        if np.array_equal(first[: len(second)], second[: len(first)]):
            return True
        overlap = min(first.max(), second.max()) - max(first.min(), second.min())
        return (
            is_even(first) and is_even(second) and 4 * overlap > max(np.ptp(first), np.ptp(second))
        )

    def _measurements(self, x: int, columns: list[int]) -> list[int]:
        """All but the clocks, the counters and a temperature that was held."""
        columns = [column for column in columns if column != x]
        if len(columns) < 2:
            return columns
        if exact := [at for at in columns if spelling(self._header.captions[at]) == "y"]:
            return exact
        columns = [column for column in columns if not x < self._aside < column] or columns
        near = columns[: 4 * _WIDEST_PANEL] + columns[-_WIDEST_PANEL:]
        conditions = {column for column in near if self._is_condition(column, x)}
        return [column for column in columns if column not in conditions] or columns

    def _is_condition(self, column: int, x: int) -> bool:
        meaning = self._header.meaning(column)
        if column in self._times or self._is_identity(column):
            return True
        if meaning is Meaning.TEMPERATURE and self._is_held(column):
            return True
        if meaning is Meaning.TIME and not self._is_one_of_several(column):
            return self._runs_like_x(column)
        is_axis = meaning in (Meaning.AXIS, Meaning.TEMPERATURE)
        return is_axis and _correlation(self._values(column), self._values(x)) > _IN_STEP


def _tail(name: str) -> list[str]:
    return words_of(name)[-1:]


def _correlation(a: Floats, b: Floats) -> float:
    known = ~np.isnan(a + b)
    a, b = (each[known] - each[known].sum() / max(1, known.sum()) for each in (a, b))
    scale = float(np.sqrt(a @ a) * np.sqrt(b @ b))
    return abs(float(a @ b)) / scale if scale else 0.0


def _runs_anew(x: Floats, group: Indices, divided: Indices, is_text: bool) -> bool:
    """Whether dividing groups of rows gives curves that cover the same x again."""
    if total_span(x, divided) < 1.2 * total_span(x, group):
        return False
    curves, places = divided.max() + 1, grouped(divided, x).max() + 1
    # Names stand in long stretches, or each meets every x. Flags and counts do neither.
    is_stacked = np.count_nonzero(np.diff(divided)) < 2 * curves
    is_crossed = places / curves > 0.8 * (grouped(group, x).max() + 1) / (group.max() + 1)
    is_long = places >= (2 if is_text else FEWEST_POINTS) * curves
    is_even = np.bincount(divided).max() < 2 * np.median(np.bincount(divided))
    return bool(is_long and (is_stacked or is_crossed or (is_text and is_even)))
