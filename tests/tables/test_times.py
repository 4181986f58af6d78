"""Clock times and dates."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture
def column(read):
    def column(*cells, **options):
        text = "time;v\n" + "".join(f"{cell};1\n" for cell in cells)
        return read(text, **options).curve().columns[0]

    return column


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0:14:16", 856),
        ("124:00:01", 446401),
        ("1:30", 5400),
        ("1:30.5", 90.5),
        ("00:00:01,25", 1.25),
        ("-0:00:30", -30),
        ("12:05:00 AM", 300),
        ("1:00 pm", 46800),
        ("1 day, 0:00:01", 86401),
        ("2 days 00:00:00", 172800),
        ("1.00:00:02", 86402),
        ("-1 days +22:00:00", -7200),
        ("-1 day, 23:59:59.5", -0.5),
        ("1 h 30 min", 5400),
        ("PT30H00M00.5S", 108000.5),
    ],
)
def test_clock_times_are_seconds(column, text, seconds):
    assert column(text).tolist() == [seconds]


def test_a_log_runs_on_past_midnight(column):
    assert column("23:00", "23:30", "0:00", "0:30").tolist() == [82800, 84600, 86400, 88200]
    assert column("0:00", "20:00", "0:00", "20:00").tolist() == [0, 72000, 0, 72000]


DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d-%b-%Y"]
DAYS += ["%d %B %Y", "%b %d, %Y", "%a, %d %b %Y", "%d-%b-%y"]


@pytest.mark.parametrize("day", DAYS)
@pytest.mark.parametrize("clock", ["", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p"])
def test_dates(column, day, clock):
    step = timedelta(days=5, minutes=317 * bool(clock))
    instants = [datetime(2023, 12, 2) + n * step for n in range(9)]
    cells = [instant.strftime(day + clock) for instant in instants]
    assert_array_equal(column(*cells), np.array(instants, "M8[us]"))


@pytest.mark.parametrize(
    ("text", "instant"),
    [
        ("2024-03-01T12:00:00Z", "2024-03-01T12:00"),
        ("2024-03-01 17:30:00+05:30", "2024-03-01T12:00"),
        ("2024-02-29T23:00:00-0330", "2024-03-01T02:30"),
        ("2024-03-01 12:00:00 UTC", "2024-03-01T12:00"),
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("2024-Q2", "2024-04-01"),
        ("2024M03", "2024-03-01"),
        ("20240301", "2024-03-01"),
        ("01.03.2024", "2024-03-01"),
    ],
)
def test_zones_months_and_short_forms(column, text, instant):
    assert_array_equal(column(text, "NA"), np.array([instant, "NaT"], "M8[us]"))


def test_day_or_month_first_must_be_clear(column):
    with pytest.raises(ValueError, match=r"line 3: '01/02/2024' .* --dayfirst or --monthfirst"):
        column("01/01/2024", "01/02/2024")
    assert column("01/02/2024", dayfirst=True)[0] == np.datetime64("2024-02-01")
    assert column("01/02/2024", dayfirst=False)[0] == np.datetime64("2024-01-02")


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-28", "2024-02-29", "2024-02-30"),
        ("13/01/2024", "14/01/2024", "01/15/2024"),
        ("1:00:00", "1:30:00", "1:75:00"),
        ("1:00:00", "1:30:00", "12"),
    ],
)
def test_impossible_times_are_refused(column, cells):
    with pytest.raises(ValueError, match=f"line 4: '{cells[-1]}' in column 'time' is not a"):
        column(*cells)


@pytest.mark.parametrize(
    "text",
    [
        "time v\n2024-01-01 12:00:00 5\n2024-01-01 13:00:00 6\n",
        "date time v\n2024-01-01 12:00:00 5\n2024-01-01 13:00:00 6\n",
        "Date,Time,v\n2024-01-01,12:00:00,5\n2024-01-01,13:00:00,6\n",
    ],
)
def test_a_date_and_the_time_beside_it_are_one_instant(read, text):
    curve = read(text).curve()
    assert_array_equal(curve.columns[0], np.array(["2024-01-01T12", "2024-01-01T13"], "M8[us]"))
    assert (curve.names[1], curve.columns[1].tolist()) == ("v", [5, 6])


@pytest.mark.parametrize("form", ["%m/%d/%y", "%d.%m.%y", "%d-%b-%y"])
@pytest.mark.parametrize("years", [(1965, 1972), (1948, 2024), (1995, 2005), (1925, 2024)])
def test_years_of_two_digits_keep_a_series_together(column, form, years):
    days = [datetime(year, 12, 31) for year in range(years[0], years[1] + 1)]
    assert_array_equal(column(*(day.strftime(form) for day in days)), np.array(days, "M8[us]"))


@pytest.mark.parametrize("step", ["MS", "QS", "-1MS"])
def test_months_as_spreadsheets_show_them(read, column, step):
    months = pd.date_range("1999-04-01", periods=30, freq=step)
    labels = months.strftime("%b-%y")
    assert_array_equal(column(*labels), months.to_numpy())
    wide = pd.DataFrame(np.arange(90).reshape(3, 30) ** 1.5, ["north", "south", "east"], labels)
    assert_array_equal(read(wide.to_csv()).curve(None, "south").columns[0], months.to_numpy())


@pytest.mark.parametrize("form", ["%b-%d", "%d-%b", "%b %d", "%d %B"])
def test_days_without_their_year_are_refused(column, form):
    with pytest.raises(ValueError, match="is a date without a clear year"):
        column(*pd.date_range("2021-01-10", periods=30).strftime(form))


def test_a_word_that_starts_like_a_month_is_called_no_date(column):
    with pytest.raises(ValueError, match="'Marker 3' in column 'time' is not a finite number"):
        column("1", "2", "Marker 3", "4", "5")


def test_durations_as_pandas_writes_them(read):
    hours = pd.to_timedelta(np.arange(-50, 50, 7), "h")
    table = read(pd.DataFrame({"time": hours, "v": 1}).to_csv(index=False))
    assert_array_equal(table.curve().columns[0], hours.total_seconds())


@pytest.mark.parametrize("count", [5, 20_000])
def test_nanoseconds_are_kept(column, count):
    instants = np.datetime64("2024-03-01T23:59:59", "ns") + 250 * np.arange(count)
    assert_array_equal(column(*instants.astype(str)), instants)
