"""Choosing columns."""

import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from ogive.cli.reading import reading_options

LONG = "well,Time (s),OD 600,error\nA1,0,0.1,1\n\nA1,60,0.2,2\n007,0,0.3,3\nEnd\n"


@pytest.mark.parametrize("column", [3, "3", "OD 600", "od600", " Od_600 "])
def test_a_column_by_name_or_number(read, column):
    assert read(LONG).select(column).columns[0].tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    ("given", "numbers"),
    [
        ({}, [2, 3]),
        ({"x": "od600"}, [3, 4]),
        ({"y": "time"}, [3, 2]),
        ({"sigma": 3}, [2, 4, 3]),
        ({"x": [2, "error"]}, [2, 4, 3]),
        ({"x": 2, "y": 2}, [2, 2]),
    ],
)
def test_columns_that_are_not_given_are_chosen_from_the_rest(read, given, numbers):
    assert read(LONG).curve(**given).numbers == numbers


def test_columns_named_x_and_y_come_first(read):
    table = read("id,Y,X\n1,2,3\n4,5,6\n")
    assert table.curve().numbers == [3, 2]
    assert table.curve(x="y").numbers == [2, 3]


def test_labels_follow_the_selected_rows(read):
    table = read(LONG)
    assert table.labels("well", table.curve()) == ["A1", "A1", "007"]


@pytest.mark.parametrize("column", ["volts", 0, "9"])
def test_an_unknown_column_lists_those_that_exist(read, column):
    with pytest.raises(ValueError, match=r"no column .* 1 'well', 2 'Time \(s\)', 3 'OD 600'"):
        read(LONG).select(column)


def test_names_that_repeat_or_differ_only_in_case(read):
    table = read("t,T,v,v\n1,2,3,4\n")
    assert table.select("T", "t").numbers == [2, 1]
    with pytest.raises(ValueError, match="columns 3 and 4 are called 'v'"):
        table.select("v")


def test_names_lose_control_characters_and_nothing_else(read):
    table = read('"two\nlines",[b]$y$\x1b</b>\n1,2\n')
    assert table.names == ["two lines", "[b]$y$</b>"]


def test_the_options_reach_the_reader():
    @click.command()
    @click.argument("file")
    @reading_options
    def command(file, reader):
        click.echo(reader.read(file).curve().columns)

    options = ["-", "--decimal", ",", "--monthfirst", "--skip", "1", "--delimiter", "tab"]
    result = CliRunner().invoke(command, options, input="1\t2\n01/02/2024\t1,234\n")
    assert "2024-01-02" in result.output
    assert "1.234" in result.output


def test_the_options_import_nothing_heavy():
    code = "import sys, ogive.cli.reading; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
