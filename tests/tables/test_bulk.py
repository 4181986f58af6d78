"""Files large enough for the quick way."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ogive.tables import reading
from ogive.tables.formats.bulk import Bulk

COUNT = 30_000
X, Y = np.random.default_rng(0).normal(size=(2, COUNT)) * [[1], [1e-30]]


def rows(template="{!r},{!r}\n"):
    return list(map(template.format, X.tolist(), Y.tolist()))


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + "".join(rows()),
        "°C\r\n\r\nx;y\r\n" + "".join(rows("{!r};{!r}\r\n")).replace(".", ",") + "End\r\n",
        "# x y\n" + "".join(rows("{!r:>25} {!r:>25} \n")),
        "x,y\n" + "\n# note\n".join(rows('"{!r}","{!r}"')),
    ],
    ids=["clean", "German", "aligned", "comments"],
)
def test_ordinary_files_are_read_quickly_and_rounded_correctly(read, monkeypatch, text):
    monkeypatch.delattr(reading, "split")
    monkeypatch.delattr(Bulk, "cells")
    assert_array_equal(read(text).curve().columns, [X, Y])


@pytest.mark.parametrize(
    ("row", "message"),
    [("1,oops\n", "line 20002: 'oops'"), ("1,2,3\n", "line 20002 has 3"), ("1,inf\n", "'inf'")],
)
def test_a_fault_deep_in_the_file_gives_its_line(read, row, message):
    lines = rows()
    lines[20_000] = row
    with pytest.raises(ValueError, match=message):
        read("x,y\n" + "".join(lines)).curve()


def test_a_large_file_that_is_cut_off(read):
    with pytest.raises(ValueError, match=f"line {COUNT + 2} has 1 of 2 cells"):
        read("x,y\n" + "".join(rows()) + "0.12").curve()


def test_late_rows_settle_what_early_ones_leave_open(read):
    text = "t;v;w\n" + "01/02/2024;;1\n" * 50_000 + "01/13/2024;2,5;1\n"
    dates, values = read(text).curve().columns
    assert (dates[0], values[-1]) == (np.datetime64("2024-01-02"), 2.5)
