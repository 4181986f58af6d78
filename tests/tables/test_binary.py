"""Workbooks and .npy files."""

import io
import zipfile
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from ogive.tables.formats import workbooks

DATA = [["t", "v"], [1, 1.234], [2, 0.1 + 0.7], [3, -5]]
CURVE = [[1, 2, 3], [1.234, 0.1 + 0.7, -5]]


def xlsx(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_the_sheet_with_the_table_is_read(read):
    book = xlsx(Notes=[["Version", 3]], Empty=[], Run=[["Title"], [], *DATA], Other=[[7, 8]] * 2)
    curve = read(book).curve()
    assert_array_equal(curve.columns, CURVE)
    assert curve.describe().endswith("(3 rows); no gaps; table 2 of 3 ('Title' on sheet 'Run')")
    for sheet in ("other", 4, "4"):
        assert read(book, sheet=sheet).curve().columns[0][0] == 7
    with pytest.raises(ValueError, match="no sheet 'Nope'; there are 1 'Notes', 2 'Empty'"):
        read(book, sheet="Nope")


def test_numbers_stored_as_text_beside_true_numbers(read):
    table = read(xlsx(S=[["t", "v"], ["1", 1.234], [2, "2,5"], [3, "#N/A"], [4, None]]))
    assert_array_equal(table.curve().columns, [[1, 2, 3, 4], [1.234, 2.5, np.nan, np.nan]])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([time(0, 0, 30), time(23), timedelta(hours=49, seconds=0.5)], [30, 82800, 176400.5]),
        ([time(23), datetime(1900, 1, 1), datetime(1900, 1, 1, 1)], [82800, 86400, 90000]),
        (
            [date(2024, 1, 2), datetime(2024, 1, 2, 6)],
            np.array(["2024-01-02", "2024-01-02T06"], "M8[us]"),
        ),
    ],
)
def test_times_and_dates_in_a_workbook(read, cells, expected):
    assert_array_equal(read(xlsx(S=[[cell, 1] for cell in cells])).curve().columns[0], expected)


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
@pytest.mark.parametrize("form", ["h:mm:ss", "[h]:mm:ss"])
@pytest.mark.parametrize("days", [[0.5, 1, 1.25, 70], [1, 1.5, 2, 2.5]])
def test_elapsed_times_past_24_hours(read, epoch, form, days):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.epoch = epoch
    book.active.append(["Started", datetime(2024, 1, 2)])
    book.active.append(["Time", "v"])
    for row, day in enumerate(days, 3):
        book.active.append([day, 1])
        book.active.cell(row, 1).number_format = form
    book.save(file)
    assert_array_equal(read(file.getvalue()).curve().columns[0], np.multiply(days, 86400))


def test_old_dates_are_not_elapsed_times(read):
    days = [date(year, 6, 1) for year in range(1900, 1906)]
    curve = read(xlsx(S=[[day, 1] for day in days])).curve()
    assert_array_equal(curve.columns[0], np.array(days, "M8[us]"))


def test_opendocument(read):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    clock = '<table:table-cell office:value-type="time" office:time-value="PT{}H00M00S"/>'.format
    rows = "".join(f"<table:table-row>{clock(n)}{cell(n / 4)}</table:table-row>" for n in (12, 30))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert_array_equal(read(file.getvalue()).curve().columns, [[43200, 108000], [3, 7.5]])


def test_broken_workbooks(read):
    for content in (xlsx(S=DATA)[:-200], b"PK\x03\x04", b"\xd0\xcf\x11\xe0" + bytes(600)):
        with pytest.raises(ValueError, match="is a broken workbook"):
            read(content)


def test_huge_workbooks_are_refused_unread(read, monkeypatch):
    with pytest.raises(ValueError, match="limit of 50,000,000 cells"):
        read(xlsx(S=[*DATA, *[[]] * 20_000, {"XFD": 1}]))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 1000)
    with pytest.raises(ValueError, match="unpacks to more than the limit"):
        read(xlsx(S=DATA))


@pytest.mark.parametrize("arrange", [np.transpose, np.column_stack, np.array])
@pytest.mark.parametrize("dtype", ["<f8", ">f4", "i2"])
def test_arrays_of_two_dimensions(read, arrange, dtype):
    curve = np.array([range(12), range(12, 24)])
    assert_array_equal(read(npy(arrange(curve).astype(dtype))).curve().columns, curve)


def test_arrays_of_one_dimension_and_records(read):
    assert read(npy(np.array([1.5, 2.5]))).select().columns[0].tolist() == [1.5, 2.5]
    fields = [("site", "U3"), ("day", "M8[D]"), ("v", "f4")]
    table = read(npy(np.array([("a", "2024-01-02", 0.5)], fields)))
    curve = table.curve()
    assert (curve.names, table.labels("site", curve)) == (["day", "v"], ["a"])
    assert curve.columns[0][0] == np.datetime64("2024-01-02")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(np.array([{}], object)), "Python objects"),
        (npy(np.zeros((2, 2, 2))), "not a table"),
        (npy(np.zeros((0, 2))), "empty array"),
        (npy(np.zeros((3, 2), complex)), "not real numbers"),
        (npy(np.zeros((3, 2)))[:-1], "cut off"),
        (npy(np.zeros((3, 2)))[:20], "broken"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)
