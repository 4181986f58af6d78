"""Dates from other libraries, and finer than a microsecond."""

import numpy as np
import pandas as pd
import pytest

import ogive

STEPS = np.arange(40)
Y = 1 / (1 + np.exp((20 - STEPS) / 3))
START = np.datetime64("2024-03-01T12:00:00", "ns")


@pytest.mark.parametrize("unit", ["D", "ms", "ns"])
def test_polars_dates(unit):
    pl = pytest.importorskip("polars")
    x = pl.Series((np.datetime64("2024-03-01") + STEPS).astype(f"M8[{unit}]"))
    found = ogive.fit(x, pl.Series(Y), 1)
    for midpoint in found.network.midpoint[0], ogive.fit_many(x, [Y], 1).midpoint[0, 0]:
        assert abs(midpoint - np.datetime64("2024-03-21")) < np.timedelta64(1, "s")
    np.testing.assert_allclose(found(x), Y, atol=1e-9)


@pytest.mark.parametrize("form", [np.array, pd.Series, lambda x: [*pd.to_datetime(x, utc=True)]])
def test_nanoseconds_count_in_the_fit(form):
    x = form(START + 50_333 * STEPS)
    found = ogive.fit(x, Y, 1)
    assert abs(found(x) - Y).max() < 1e-6  # Cut to microseconds, x leaves errors of 1e-3.


def test_dates_within_a_few_microseconds_are_refused():
    x = START + 50 * STEPS
    for fit in lambda: ogive.fit(x, Y, 1), lambda: ogive.fit_many(x, [Y], 1):
        with pytest.raises(ValueError, match="nanoseconds"):
            fit()
    assert ogive.fit(x - x[0], Y, 1).network.midpoint[0] == pytest.approx(1e-6)
