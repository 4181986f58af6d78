"""Clock times and dates."""

import math
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ogive.tables.values.cells import CLOCK_TIME, DATE_TIME, DURATION, Cell, plain, quoted, text_of
from ogive.tables.values.numbers import AmbiguousCellError

DAY = 86400.0
_CLEAR_FORMATS = ["%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%b %d %Y", "%b %Y", "%Y %b %d"]
_CLEAR_FORMATS += ["%Y%m%d"]
_ORDERED_FORMATS = {True: ["%d %m %Y"], False: ["%m %d %Y"]}
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?[-/.]\d+")
_PERIOD = re.compile(r"(\d{4})[- ]?([QM])(\d+)")  # a quarter or a month
_SHORT_YEAR = re.compile(r"(\d\d?\W+\w+\W+|\D+-)(\d\d)")
_LATEST_YEAR = 2049  # that two digits can mean, as in spreadsheets
_NANOSECOND_YEARS = np.array(["1678", "2262"], "M8[us]")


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


def parse_dates(cells: Sequence[Cell], dayfirst: bool | None) -> NDArray[np.datetime64]:
    """Instants, in UTC where a zone is given, with NaT for anything that is not a date."""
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
    return later_by(_midnights(days, bool(dayfirst))[which], np.array(seconds))


def later_by(days: NDArray[np.datetime64], seconds: NDArray[np.float64]) -> NDArray[np.datetime64]:
    """Instants in microseconds, or in nanoseconds where the seconds have them."""
    fine, (first, last) = np.rint(seconds * 1e9).astype("m8[ns]"), _NANOSECOND_YEARS
    coarse = fine.astype("m8[us]")
    is_fine = (fine > coarse).any() and not ((days < first) | (days > last)).any()
    return np.asarray(days + (fine if is_fine else coarse))


def _seconds(text: str) -> float:
    if len(text) > 40:
        return math.nan
    if match := DURATION.fullmatch(text):
        amounts = zip(match.groups("0")[1:], (DAY, 3600, 60, 1), strict=True)
        return float(f"{match[1]}1") * sum(float(amount) * unit for amount, unit in amounts)
    if not (match := CLOCK_TIME.fullmatch(text)):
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
    time = float(f"{(hours * 60 + minutes) * 60 + seconds}.{(fraction or '')[1:]}")
    # Python and pandas write two hours ago as -1 days +22:00:00: the sign is the days' alone.
    if "day" in text:
        return int(sign + days) * DAY + time
    return float(f"{sign}1") * (int(days or 0) * DAY + time)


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
    return np.array([_midnight(day, dayfirst) for day in _with_centuries(days)], "M8[us]")


def _with_centuries(days: list[str]) -> list[str]:
    """Write out years of two digits so that they lie as close together as they can."""
    matches = [_SHORT_YEAR.fullmatch(day) for day in days]
    years = list(dict.fromkeys(int(match[2]) for match in matches if match))
    # Spreadsheets write January 2021 as Jan-21. Beside Jan-22, it may be a day.
    months = (match[1] for match in matches if match and match[1][0].isalpha())
    if not years or any(earlier == later for earlier, later in pairwise(months)):
        return days
    # If every year occurs, the series ends with its last row.
    end = min(reversed(years), key=lambda end: max((end - year) % 100 for year in years))
    end = _LATEST_YEAR - (_LATEST_YEAR - end) % 100
    return [
        f"{match[1]}{end - (end - int(match[2])) % 100}" if match else day
        for day, match in zip(days, matches, strict=True)
    ]


def _midnight(day: str, dayfirst: bool) -> datetime | None:
    if period := _PERIOD.fullmatch(day):
        day = f"{period[1]}-{int(period[3]) * 3 - 2 if period[2] == 'Q' else period[3]}"
    fields = " ".join(field[:3] if field.isalpha() else field for field in re.findall(r"\w+", day))
    for pattern in _ORDERED_FORMATS[dayfirst] if _YEAR_LAST.fullmatch(day) else _CLEAR_FORMATS:
        try:
            return datetime.strptime(fields, pattern)
        except ValueError:
            continue
    return None
