"""Text files as people and instruments write them."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ogive.tables import read_table, reading

X, Y = [1.0, 2.0, 3.0, 4.0], [0.5, -1.25, 1234.5, 8.0]
ROWS = "1,0.5\n2,-1.25\n3,1234.5\n4,8\n"
TABS, SPACES = ROWS.replace(",", "\t"), ROWS.replace(",", " ")
GERMAN = "1;0,5\n2;-1,25\n3;1234,5\n4;8\n"
ALIGNED = "   1      0.50\n   2     -1.25\n   3   1234.50\n   4      8.00\n"

SAME_CURVE = {
    "clean": "t,v\n" + ROWS,
    "no final line end": "t,v\n" + ROWS[:-1],
    "old Mac line ends": ("t,v\n" + ROWS).replace("\n", "\r"),
    "doubled returns": ("t,v\n" + ROWS).replace("\n", "\r\r\n"),
    "decimal commas": "t;v\n" + GERMAN,
    "decimal commas and tabs": "t\tv\n" + GERMAN.replace(";", "\t"),
    "decimal commas and spaces": "t v\n1,0 0,5\n2,0 -1,25\n3,0 1234,5\n4,0 8,0\n",
    "quoted decimal commas": 't,v\n1,"0,5"\n2,"-1,25"\n3,"1234,5"\n4,8\n',
    "thousands commas": 't,v\n1,0.5\n2,-1.25\n3,"1,234.5"\n4,8\n',
    "thousands points": "t;v\n" + GERMAN.replace("1234", "1.234"),
    "thousands spaces": "t;v\n" + GERMAN.replace("1234", "1\u202f234"),
    "thousands apostrophes": "t\tv\n" + TABS.replace("1234", "1'234"),
    "typographic minus": "t,v\n" + ROWS.replace("-", "−"),
    "Fortran exponents": "t v\n1 5.D-1\n2 -.125D+01\n3 1.2345d3\n4 +8\n",
    "percent signs": "t,v\n" + ROWS.replace("\n", "%\n"),
    "units in cells": "t,v\n1 s,0.5 mV\n2 s,-1.25 mV\n3 s,1234.5 mV\n4 s,8 mV\n",
    "all quoted": '"t","v"\n"1","0.5"\n"2", "-1.25"\n"3","1234.5"\n"4","8"\n',
    "trailing delimiters": "t,v,\n" + ROWS.replace("\n", ",\n") + ",,\n",
    "trailing delimiters in the data only": "t,v\n" + ROWS.replace("\n", ",\n"),
    "empty columns": ",t,,v\n" + "".join(f",{x},,{y}\n" for x, y in zip(X, Y, strict=True)),
    "aligned": "   t         v\n" + ALIGNED,
    "aligned names with spaces": "t (s)    v (m s)\n" + ALIGNED,
    "spaces and units": "t (s) v (mV)\n" + SPACES,
    "aligned with tabs": "t\t\tv\n1\t\t0.5\n2.000000000\t-1.25\n3\t\t1234.5\n4\t\t8\n",
    "tabs and spaces": "t v\n1\t0.5\n2 -1.25\n3\t1234.5\n4\t8\n",
    "Markdown": "| t | v |\n|---|---|\n| 1 | 0.5 |\n| 2 | -1.25 |\n| 3 | 1234.5 |\n| 4 | 8 |\n",
    "title and metadata": "Run 7, 2024\nOperator,Ann\nPoints,4\nGain,2.5\n\nt,v\n" + ROWS,
    "more metadata than data": "".join(f"key {n},{n}.5\n" for n in range(30)) + "t,v\n" + ROWS,
    "numbers above the header": "4,2\nt,v\n" + ROWS,
    "separator hint": "sep=;\nt;v\n" + GERMAN,
    "units row": "t,v\ns,mV\n" + ROWS,
    "units row in brackets": "t,v\n[furlong],[-]\n\n" + ROWS,
    "units row of dashes": "t,v\n-,-\n" + ROWS,
    "group names": "Run 1,\nt,v\n" + ROWS,
    "commented header": "# made by savetxt\n# t v\n" + SPACES,
    "comments": 't,v\n# a, "b\n1,0.5 # first\n2,-1.25\n#2.5,9\n\n3,1234.5\n4,8\n# end\n',
    "ruled": "t  v\n-----  -----\n" + SPACES + "==========\n",
    "footer": "t,v\n" + ROWS + "End of run\nSaved by,Ann\n",
    "totals": "t,v\n" + ROWS + "Total,1241.75\nMean,310.4\n",
    "results": "t,v\n" + ROWS + "\nSlope,2.5\nR2,0.99\n",
    "second table": "t,v\n" + ROWS + "\nRun,2\nt,v\n1,7\n2,8\n3,9\n",
    "end-of-file mark": "t,v\n" + ROWS + "\x1a",
    "pandas index": ",t,v\n0,1,0.5\n1,2,-1.25\n2,3,1234.5\n3,4,8\n",
    "filtered pandas index": "Unnamed: 0,t,v\n3,1,0.5\n4,2,-1.25\n9,3,1234.5\n11,4,8\n",
    "R row names": '"t" "v"\n"1" 1 0.5\n"2" 2 -1.25\n"3" 3 1234.5\n"4" 4 8\n',
    "remarks": 't,v,note\n1,0.5,"a, b"\n2,-1.25,"two\nlines"\n3,1234.5,5" disk\n4,8,\n',
    "remarks with numbers": "t\tv\tnote\n" + TABS.replace("\n", "\t54 C, 11 m, 98, 4\n"),
    "ragged remarks": "t,v\n1,0.5\n2,-1.25,odd\n3,1234.5\n4,8\n",
    "labels first": "site,t,v\n" + "".join(f"New York,{row}\n" for row in ROWS.split()),
    "aligned labels": "site  t  v\n" + "".join(f"New York{r}\n" for r in ALIGNED.splitlines()),
}


@pytest.mark.parametrize("text", SAME_CURVE.values(), ids=SAME_CURVE)
def test_every_spelling_gives_the_same_curve(read, text):
    table = read(text)
    assert_array_equal(table.curve().columns, [X, Y])
    assert_array_equal(table.curve("T", " v").columns, [X, Y])
    assert [name[0] for name in table.curve().names] == ["t", "v"]


@pytest.mark.parametrize(
    "above",
    ["", "My data\n", "4\n", "Points,4\n\n", "time,25\n", "# 1,2\n", "2024-01-05\n"],
)
def test_what_stands_above_the_data_is_not_data(read, above):
    assert_array_equal(read(above + ROWS).curve().columns, [X, Y])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["T/°C", "µA", "Größe", "é", "cm² – ±"])
def test_encodings(read, encoding, name):
    assert read(f"t,{name}\n{ROWS}".encode(encoding)).names == ["t", name]


def test_other_encodings_are_named(read):
    assert read(f"t,温度\n{ROWS}".encode("gbk"), encoding="gbk").names == ["t", "温度"]
    assert read(f"t,v\n{ROWS}".encode("utf-16-le"), encoding="utf-16-le").names == ["t", "v"]
    with pytest.raises(ValueError, match="no text encoding called 'klingon'"):
        read(ROWS, encoding="klingon")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GERMAN.encode())))
    assert_array_equal(read_table("-").curve().columns, [X, Y])


@pytest.mark.parametrize("marker", ["", "NA", "n/a", "NaN", "#N/A", "#DIV/0!", "-", "null"])
@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("row", [0, 2, 3])
def test_gaps_are_kept_and_counted(read, marker, column, row):
    cells = [line.split(",") for line in ROWS.split()]
    cells[row][column] = marker
    selection = read("t,v\n" + "".join(",".join(line) + "\n" for line in cells)).curve()
    expected = np.array([X, Y])
    expected[column, row] = np.nan
    assert_array_equal(selection.columns, expected)
    assert selection.describe() == "columns 1 't', 2 'v'; lines 2-5 (4 rows); 1 gap"


def test_a_gap_in_aligned_columns_is_placed_by_position(read):
    text = "a    b    c\n1    2    3\n4         6\n7    8    9\n1    2    3\n"
    assert_array_equal(read(text).select("b", "c").columns, [[2, np.nan, 8, 2], [3, 6, 9, 3]])


def test_a_column_may_start_with_a_long_gap(read):
    text = "t,v,w\n" + "1,,3\n" * 1050 + "1,2,3\n" * 10
    assert read(text).curve().names == ["t", "v"]


def test_the_description_tells_what_was_left_out(read):
    selection = read("Title\nt,v\n1,2\n\n# note\n3,NA\n5,6\nTotal,8\nEnd\n").curve()
    assert selection.lines.tolist() == [3, 6, 7]
    assert selection.describe() == (
        "columns 1 't', 2 'v'; lines 3-7 (3 rows); 1 gap; 2 lines without data skipped; "
        "lines 8-9 left out as a footer ('Total')"
    )


def test_skip_reaches_a_later_table(read):
    text = "t,v\n" + ROWS + "\nt,w\n1,7\n2,8\n3,9\n"
    assert "table 1 of 2" in read(text).curve().describe()
    assert_array_equal(read(text, skip=6).curve().columns[1], [7, 8, 9])


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("time,25,37\n1,2,3\n4,5,6\n", ["time", "25", "37"], 1),
        ("time,25,37\ns,mV,mV\n1,2,3\n4,5,6\n", ["time", "25", "37"], 1),
        ("dose,10%,20%\n1,2,3\n4,5,6\n", ["dose", "10%", "20%"], 1),
        (",25,37\n10,2,3\n40,5,6\n", ["column 1", "25", "37"], 10),
        ("0,1,2\n0.5,2.0,3.0\n4.0,5.0,6.0\n", ["0", "1", "2"], 0.5),
        ("0,1\n0.0,2.0\n1.0,5.0\n2.0,6.0\n", ["0", "1"], 0),
        ("0,1\n1,0.37\n2,0.14\n3,0.05\n", ["column 1", "column 2"], 0),
    ],
)
def test_numbers_as_names(read, text, names, first):
    table = read(text)
    assert table.names == names
    assert table.curve().columns[0][0] == first


def test_rows_that_run_sideways(read):
    x = np.arange(12.0)
    text = io.StringIO()
    np.savetxt(text, (x, x**2))
    assert_array_equal(read(text.getvalue()).curve().columns, [x, x**2])


@pytest.mark.parametrize("text", ["1.5\n2\n3\n", "x\n1.5\n2\n3\n", "1,5\n2\n3\n", "x\n1,5\n2\n3\n"])
def test_one_column(read, text):
    table = read(text, decimal="," if "," in text else None)
    assert table.numeric == [1]
    assert table.select(1).columns[0].tolist() == [1.5, 2, 3]


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("t;v\n1;987\n2;1,234\n", [987, 1234], [987, 1.234]),
        ("t;v\n1;987\n2;1.234\n", [987, 1.234], [987, 1234]),
        ('t,v\n1,"5,678"\n2,"1,234"\n', [5678, 1234], [5.678, 1.234]),
        ("v\n1,5\n2,25\n", [5, 25], [1.5, 2.25]),
    ],
)
def test_ambiguous_numbers_name_the_option(read, text, point, comma):
    with pytest.raises(ValueError, match=r"data.csv: line \d: .*--decimal"):
        read(text).select()
    assert read(text, decimal=".").select().columns[-1].tolist() == point
    assert read(text, decimal=",").select().columns[-1].tolist() == comma


def test_other_cells_settle_the_decimal_mark(read):
    assert read("0,5;1,234\n1,5;2,345\n").curve().columns[1].tolist() == [1.234, 2.345]
    assert read("0.5\t1,234\n1.5\t2,345\n").curve().columns[1].tolist() == [1234, 2345]
    assert read("1;1.234\n2;2.345\n").curve().columns[1].tolist() == [1.234, 2.345]


REFUSED = [
    ("", "is empty"),
    (" \n\n", "is empty"),
    (bytes(range(256)) * 4, "is binary"),
    (b"\x89PNG\r\n\x1a\n" + bytes(range(30)), "is binary"),
    ('{"x": [1, 2, 3], "y": [4, 5, 6]}', "is JSON"),
    ("t,v,w\n1,2,3\n2,OVER,4\n3,OVER,5\n", "line 3: 'OVER'"),
    ("t,v\n", "has no rows of numbers"),
    ("t,v\n" + ROWS + "5", "line 6 has 1 of 2 cells: the file seems to be cut off"),
    ("t,v,w\n1,2,3\n4,5,6\n7,8", "line 4 has 2 of 3 cells"),
    ("t v w\n1 2 3\n4 5 6\n7 8", "line 4 has 2 of 3 cells"),
    ("t         v\n" + ALIGNED + "   5", "line 6 has 1 of 2 cells"),
    ("t,v\n" + ROWS + '5,"6', "line 6: a quote opens and is not closed"),
    ('t,v,n\n1,2,"a\n3,4,b\n5,6,c\n', "line 2: a quote opens"),
    ('t,v,n\n1,2,"\n3,4,"\n5,6,c\n7,8,d\n', "line 2: a quote opens"),
    ("t,v\n1,oops\n" + ROWS, "line 2: 'oops' in column 'v' is not a finite number"),
    ("t,v\noops,1\n" + ROWS, "line 2: 'oops' in column 't'"),
    ("1,oops\n" + ROWS, "line 1: 'oops'"),
    ("t,v\n" + ROWS + "5,<0.1\n", "line 6: '<0.1'"),
    ("t,v\n1,2\nsensor reset\n" + ROWS, "line 3: 'sensor reset'"),
    ("t,v\n1,2\n\nsensor reset\n" + ROWS, "line 4: 'sensor reset'"),
    ("t,v\n-1,2\n0,2\nfoo,bar\n" + ROWS, "line 4: 'foo'"),
    ("t,v\n" + ROWS + "5,inf\n6,1\n", "line 6: 'inf'"),
    ("t,v\n" + ROWS + "5,1_0\n", "line 6: '1_0'"),
    ("t,v\n" + ROWS + "5,10²\n", "line 6: '10²'"),
    ("t,v\n1,1 mV\n2,2 mV\n3,3 V\n", "line 4: '3 V'"),
    ("t;v\n" + GERMAN + "5;1.5\n", "line 6: '1.5'"),
    ("t,v\n1,1,234.5\n" + ROWS, "line 2 has 3 cells where the table has 2 columns"),
    ("t,v\n1,5,2,5\n2,5,3,5\n", "may be decimal marks"),
    ("t,v\n1,0,5\n2,3,25\n", "may be decimal marks"),
    ("t v w\n1 2 3\n4 6\n7 8 9\n1 2 3\n", "line 3 has 2 cells"),
    ("t,v\n1,\n2,\n", "a curve needs columns of numbers"),
    ("x,y,z\n1,,2\n2,,3\n", "column 'y' has no numbers"),
    ("x,y,z\n1,a,2\n2,b,3\n", "line 2: 'a' in column 'y'"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED)
def test_faults_get_one_line_that_names_file_and_cause(read, content, message):
    with pytest.raises(ValueError, match=r"data\.csv: ") as error:
        read(content).curve()
    assert message in str(error.value)
    assert str(error.value).isprintable()


def test_limits(read, monkeypatch):
    with pytest.raises(ValueError, match="limit of 100,000 columns"):
        read("a," * 100_001 + "\n" + "1," * 100_001)
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="larger than the limit"):
        read(ROWS)


def test_a_small_file_needs_no_heavy_import(tmp_path):
    (tmp_path / "a.csv").write_text(ROWS)
    code = "import sys, ogive; ogive.read_table('a.csv').curve(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    heavy = {"pandas", "pyarrow", "python_calamine", "charset_normalizer", "numba"}
    assert not heavy & set(modules.split())


def test_instrument_exports(shared_data):
    exports = json.loads((shared_data / "messy" / "expected.json").read_text("utf-8"))
    assert len(exports) == 8
    for name, expected in exports.items():
        table = read_table(shared_data / "messy" / name)
        curve = table.curve(*(expected[f"{axis}_name"] or expected[axis] + 1 for axis in "xy"))
        points = np.transpose(curve.columns).tolist()
        assert curve.numbers == [expected["x"] + 1, expected["y"] + 1]
        assert (len(points), curve.lines[0]) == (expected["n_rows"], expected["first_data_line"])
        assert (points[0], points[-1]) == (expected["first"], expected["last"])


def test_nist_files(shared_data):
    paths = list((shared_data / "nist").glob("*.dat"))
    assert paths
    for path in paths:
        y, x = np.loadtxt(path, skiprows=60, unpack=True)
        assert_array_equal(read_table(path).curve().columns, [x, y])
