"""Clock times and dates."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ogive.tables.cells import CLOCK_TIME, DATE_TIME, Cell, plain, quoted, text_of
from ogive.tables.numbers import AmbiguousCellError

DAY = 86400.0
_CLEAR_FORMATS = ["%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y"]
_CLEAR_FORMATS += ["%Y %b %d", "%Y%m%d"]
_ORDERED_FORMATS = {True: ["%d %m %Y", "%d %m %y"], False: ["%m %d %Y", "%m %d %y"]}
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?[-/.]\d+")


def parse_clocks(cells: Sequence[Cell]) -> NDArray[np.float64]:
    """Seconds, with NaN for anything that is not a clock time."""
    return np.fromiter((_seconds(plain(str(cell))) for cell in cells), np.float64, len(cells))


def past_midnight(seconds: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the times of day that follow midnight, in a log that runs through one night."""
    known = np.flatnonzero(~np.isnan(seconds))
    times = seconds[known]
    drops = np.flatnonzero(np.diff(times) < 0)
    after = np.zeros(len(seconds), bool)
    if len(drops) == 1 and times[-1] < times[0] and DAY / 2 < np.ptp(times) <= times.max() < DAY:
        after[known[drops[0] + 1] :] = True
    return after


def parse_dates(
    cells: Sequence[Cell], dayfirst: bool | None
) -> tuple[NDArray[np.datetime64], bool | None]:
    """Instants (in UTC where a zone is given, NaT for other cells), and the order of the days."""
    seconds_of = cache(_seconds_in_utc)
    day_numbers: dict[str, int] = {}
    which, seconds = [], []
    for cell in cells:
        match = DATE_TIME.fullmatch(plain(cell) if isinstance(cell, str) else text_of(cell))
        day, clock, zone = match.groups() if match else ("", None, None)
        which.append(day_numbers.setdefault(day, len(day_numbers)))
        seconds.append(seconds_of(clock, zone))
    days = list(day_numbers)
    if dayfirst is None and any(map(_YEAR_LAST.fullmatch, days)):
        dayfirst = _is_dayfirst(days, which)
    return _midnights(days, bool(dayfirst))[which] + as_duration(np.array(seconds)), dayfirst


def as_duration(seconds: NDArray[np.float64]) -> NDArray[np.timedelta64]:
    return np.rint(seconds * 1e6).astype("m8[us]")


def _seconds(text: str) -> float:
    match = CLOCK_TIME.fullmatch(text)
    if not match or len(text) > 40:
        return math.nan
    sign, days, first, second, third, fraction, half = match.groups()
    # As spreadsheets have it: 1:30 is hours and minutes, and 1:30.5 minutes and seconds.
    if third is None and fraction:
        hours, minutes, seconds = 0, int(first), int(second)
    else:
        hours, minutes, seconds = int(first), int(second), int(third or 0)
    if int(second) > 59 or seconds > 60 or (half and hours > 12):
        return math.nan
    if half:
        hours = hours % 12 + 12 * (half.lower() == "pm")
    whole = ((int(days or 0) * 24 + hours) * 60 + minutes) * 60 + seconds
    return float(f"{sign}{whole}.{(fraction or '')[1:]}")


def _seconds_in_utc(clock: str | None, zone: str | None) -> float:
    seconds = _seconds(clock) if clock else 0.0
    if zone:
        seconds -= _seconds(f"{zone[:3].lstrip('+')}:{zone[3:].lstrip(':') or '00'}")
    return seconds


def _is_dayfirst(days: list[str], which: list[int]) -> bool:
    dayfirst, monthfirst = _midnights(days, True), _midnights(days, False)
    advantage = np.isnat(monthfirst).sum() - np.isnat(dayfirst).sum()
    differing = np.flatnonzero((dayfirst != monthfirst) & ~np.isnat(dayfirst))
    if advantage:
        return bool(advantage > 0)
    # Nobody who writes 01.02.2024 means January.
    if len(differing) and "." not in days[differing[0]]:
        raise AmbiguousCellError(
            which.index(differing[0]),
            f"{quoted(days[differing[0]])} may have the day or the month first; "
            "say which with --dayfirst or --monthfirst",
        )
    return True


def _midnights(days: list[str], dayfirst: bool) -> NDArray[np.datetime64]:
    return np.array([_midnight(day, dayfirst) for day in days], "M8[us]")


def _midnight(day: str, dayfirst: bool) -> datetime | None:
    fields = " ".join(field[:3] if field.isalpha() else field for field in re.findall(r"\w+", day))
    for pattern in _ORDERED_FORMATS[dayfirst] if _YEAR_LAST.fullmatch(day) else _CLEAR_FORMATS:
        try:
            return datetime.strptime(fields, pattern)
        except ValueError:
            continue
    return None
