"""Small files as people type them, which look like the layouts that the reader treats specially."""

import calendar
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from ogive.cli import main
from ogive.tables import read_table
from ogive.tables.curve_sets import read_curves

RISE = [0.1, 0.2, 0.9, 2.7, 5.2, 6.6, 6.9, 7.0]


def text(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


def curves(table):
    return read_curves(table, None, (), None, None)


@pytest.mark.parametrize("name", ["conc", "Ampicillin", "volts", "x"])
def test_zeros_are_readings_unless_x_is_a_time(read, name):
    growth = [0.91, 0.93, 0.9, 0.92, 0.88, 0, 0, 0]
    found = curves(read(text(f"{name},a,b", 2 ** np.arange(8), growth, growth)))
    assert found.y.tolist() == [growth, growth]
    rows = [[name, *2 ** np.arange(8)], ["a", *growth], ["b", *growth]]
    turned = "\n".join(",".join(map(str, row)) for row in rows)
    assert curves(read(turned, curves_in="rows")).y.tolist() == [growth, growth]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("first", [True, None])
def test_true_and_false_are_one_and_zero(first, suffix, tmp_path):
    switches, path = [first, *[False, True] * 3, False], tmp_path / f"a.{suffix}"
    frame = pd.DataFrame({"dose": range(8), "on": switches, "y": RISE})
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    found, _ = read_table(path).curve("on", "y").columns
    np.testing.assert_array_equal(found, np.array(switches, float))


@pytest.mark.parametrize("row", [1, 5])
def test_false_among_numbers_is_no_zero(read, row):
    readings = [*RISE[:row], "FALSE", *RISE[row + 1 :]]
    with pytest.raises(ValueError, match=f"line {row + 2}: 'FALSE'"):
        read(text("dose,y", range(8), readings)).curve("dose", "y")


def test_a_blank_may_follow_the_standards(read):
    x, _ = read(text("BSA,abs", [*range(20, 180, 20), 0], [*RISE, 0])).curve().columns
    assert x.tolist() == [*range(20, 180, 20), 0]


@pytest.mark.parametrize("scales", [(0.001, 1), (0.1, 1, 100), (10_000, 1)])
def test_each_drug_may_have_its_own_range_of_doses(read, scales):
    names, doses = [*"abc"[: len(scales)]], np.outer(scales, 3 ** np.arange(8)).ravel()
    table = read(text("drug,dose,response", np.repeat(names, 8), doses, RISE * len(names)))
    assert curves(table).keys == [("drug", names)]


def test_groups_of_doses_are_one_curve(read):
    groups = np.repeat(["high", "low"], 4)
    assert len(curves(read(text("group,dose,y", groups, [8, 8, 9, 9, 1, 1, 2, 2], RISE)))) == 1


@pytest.mark.parametrize("flag", ["quality", "QA", "SummaryQA", "qc_flag"])
def test_a_column_called_a_flag_is_named_and_not_fitted(read, flag):
    found = curves(read(text(f"day,{flag},ndvi", range(8), [3, 0, 0, 1, 0, 2, 0, 0], RISE)))
    assert found.y.tolist() == [RISE]
    assert f"not used: 2 '{flag}'" in found.description


def test_pixels_and_years_give_one_curve_each(shared_data, read):
    found = curves(read((shared_data / "batch" / "ndvi_modis_7_pixels.csv").read_text()))
    assert ([name for name, _ in found.keys], found.y_name) == (["pixel", "year"], "ndvi")


@pytest.mark.parametrize(
    ("name", "values"),
    [("quality", RISE), ("Number", [1, 2, 9, 27, 52, 66, 69, 70]), ("load", range(0, 16, 2))],
)
def test_a_measurement_is_not_taken_for_a_flag_a_counter_or_an_x(read, name, values):
    found = curves(read(text(f"time,a,{name},b", range(8), RISE, values, RISE)))
    assert found.keys == [("curve", ["a", name, "b"])]


def test_results_beside_a_table_are_no_curve(read):
    labels, results = ["slope", "top"] + [""] * 6, [0.3, 7.1] + [""] * 6
    table = read(text("time,od,,,", range(8), RISE, [""] * 8, labels, results))
    assert curves(table).y.tolist() == [RISE]


@pytest.mark.parametrize(
    ("header", "first", "second", "chosen"),
    [
        ("Tube,Protein,A595", range(1, 9), 2 ** np.arange(8), ["Protein", "A595"]),
        ("dose,plate,dead", range(8), [2] * 8, ["dose", "dead"]),
        ("dose,replicate,y", np.repeat(range(4), 2), [1, 2] * 4, ["dose", "y"]),
        ("rep,dose,signal", np.repeat([1, 2], 4), [0, 1, 2, 3] * 2, ["dose", "signal"]),
    ],
)
def test_one_curve_needs_no_option(read, header, first, second, chosen):
    selection = read(text(header, first, second, RISE)).curve()
    assert (selection.names, selection.columns[1].tolist()) == (chosen, RISE)


def test_sparse_readings_before_their_times_are_not_repeated(read):
    sparse = [cell for value in RISE for cell in (value, "")]
    assert read(text("od,time", sparse, range(16))).curve().gaps == 8


def test_a_time_that_was_measured_is_not_silently_x(read):
    with pytest.raises(ValueError, match="--x temp or --x days"):
        read(text("temp,days", range(10, 34, 3), [40, 38, 33, 25, 16, 11, 9, 8])).curve()


@pytest.mark.parametrize(
    ("name", "cells", "cause"),
    [
        ("dose", ["1 nM", "10 nM", "100 nM", "1 µM"], "'1 µM' .* other cells are in nM; write all"),
        ("time", ["5 min", "15 min", "30 min", "1 h"], "is in h where other cells are in min"),
        ("Dilution", ["1:10", "1:20", "1:30", "1:40"], "'1:10' .* is a ratio"),
        ("Dilution", ["1:100", "1:200", "1:400", "1:800"], "'1:100' .* is a ratio"),
    ],
)
def test_mixed_units_and_ratios_are_named_as_the_cause(read, name, cells, cause):
    with pytest.raises(ValueError, match=cause):
        curves(read(text(f"{name},a,b", cells, RISE[:4], RISE[4:])))


@pytest.mark.parametrize("name", ["x", "time"])
def test_a_list_of_values_may_end_in_zeros(read, name):
    values = [1, 2, 3, 4, 0, 0, 0]
    assert read(text(name, values)).select().columns[0].tolist() == values


def test_names_that_are_merged_down_group_the_rows_of_a_command(tmp_path):
    data, unknowns, model = (str(tmp_path / name) for name in ("data.csv", "u.csv", "m.json"))
    names = [cell for name in ("wt", "mutant") for cell in [name] + [""] * 7]
    Path(data).write_text(text("strain,time,od", names, [*range(8)] * 2, RISE * 2))
    Path(unknowns).write_text(text("sample,od", ["a", "", "b", ""], [2, 3, 5, 6]))

    def run(*arguments):
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    merged = run("fit", data, "--by", "strain", "--units", "1")
    full = np.repeat(["wt", "mutant"], 8)
    Path(data).write_text(text("strain,time,od", full, [*range(8)] * 2, RISE * 2))
    assert merged == run("fit", data, "--by", "strain", "--units", "1")
    run("fit", data, "--x", "time", "--y", "od", "--units", "1", "--save", model)
    rows = run("invert", model, unknowns, "--by", "sample").splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [['"a"', "2.5", "2"], ['"b"', "5.5", "2"]]


DOSES, DEAD = [1, 2, 4, 8, 16, 32, 64, 128], [0, 1, 3, 8, 14, 18, 19, 19]
UNEQUAL = [20, 21, 20, 19, 24, 20, 22, 20]


@pytest.mark.parametrize(
    "between", ["\n\n", "\n,\n", "\n\nDose, OD\n", "\ndose,od\n", "\n\nRep 2\n"]
)
def test_replicate_blocks_read_as_they_do_without_their_spacing(read, between):
    copies = 9_000 if between == "\n\n" else 3  # enough for the quick way
    block = text("", DOSES, RISE).strip()
    selection = read("dose,od\n" + between.join([block] * copies)).curve()
    assert [each.tolist() for each in selection.columns] == [DOSES * copies, RISE * copies]
    assert f"{copies:,} runs pooled as replicates" in selection.describe()


@pytest.mark.parametrize(("name", "start"), [("group", 1928), ("coast", 1950)])
def test_groups_whose_x_goes_on_are_not_one_curve(read, name, start):
    years = [*range(1920, 1928), *range(start, start + 8)]
    table = read(text(f"{name},year,y", np.repeat([*"AB"], 8), years, RISE * 2))
    assert curves(table).keys == [(name, ["A", "B"])]
    with pytest.raises(ValueError, match=f"2 curves, told apart by '{name}'"):
        table.curve()


@pytest.mark.parametrize("labels", [np.repeat(["lag", "log"], 4), ["am", "pm"] * 4])
def test_labels_that_are_pooled_are_named(read, labels):
    table = read(text("phase,time,od", labels, range(8), RISE))
    for told in table.curve().describe(), curves(table).description:
        assert "groups of 'phase' pooled (--by phase" in told


@pytest.mark.parametrize("label", ["DMSO", "blank", "Control"])
@pytest.mark.parametrize("level", [0.1, 100])
@pytest.mark.parametrize("row", [0, 4, 8])
def test_a_control_is_left_out_and_named_wherever_it_stands(read, label, level, row):
    doses, ys = [*DOSES[:row], label, *DOSES[row:]], [*RISE[:row], level, *RISE[row:]]
    selection = read(text("dose,od", doses, ys)).curve()
    assert np.delete(selection.columns, row, axis=1).tolist() == [DOSES, RISE]
    assert np.isnan(selection.columns[0][row])
    assert f"line {row + 2} left out, with '{label}' for 'dose'" in selection.describe()


@pytest.mark.parametrize(("row", "part"), [(0, "heading"), (8, "footer")])
def test_any_other_row_with_a_name_for_its_dose_is_quoted(read, row, part):
    doses, ys = [*DOSES[:row], "Triton", *DOSES[row:]], [*RISE[:row], 100, *RISE[row:]]
    told = read(text("dose,od", doses, ys)).curve().describe()
    assert f"line {row + 2} left out as a {part} ('Triton')" in told


def test_numbered_days_may_name_curves_or_be_merged(read):
    days = np.repeat([f"Day {n}" for n in range(1, 6)], 8)
    for name in "dose", "conc", "volts":
        found = curves(read(text(f"day,{name},od", days, DOSES * 5, RISE * 5)))
        assert (found.x_name, len(found)) == (name, 5)
    merged = [cell for n in range(4) for cell in (f"Week {n}", "")]
    assert read(text("when,od", merged, RISE)).curve().columns[0].tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
        3,
    ]


@pytest.mark.parametrize("delimiter", ["\t", ", ", ";", "   "])
def test_the_space_in_a_numbered_day_parts_no_cells(read, delimiter):
    typed = text("when,od", [f"Day {n}" for n in range(8)], RISE).replace(",", delimiter)
    assert read(typed).curve().names == ["when", "od"]


@pytest.mark.parametrize("header", ["Week,1,2", "week,temp,od"])
def test_numbered_weeks_are_x_under_any_header(read, header):
    found = curves(read(text(header, [f"Week {n}" for n in range(8)], DOSES, RISE)))
    assert (found.x.tolist(), found.y[-1].tolist()) == ([*range(8)], RISE)


@pytest.mark.parametrize(
    "months", [[*range(9, 17)] * 2, [*range(16, 8, -1)] * 2, [*range(5, 13), *range(1, 9)]]
)
def test_months_count_on_only_where_a_season_passes_december(read, months):
    names = [calendar.month_abbr[(month - 1) % 12 + 1] for month in months]
    table = read(text("site,month,rain", np.repeat([*"ab"], 8), names, RISE * 2))
    assert curves(table).x.tolist() == months


def test_labels_that_do_not_count_one_time_are_refused(read):
    with pytest.raises(ValueError, match=r"line 9: 'Week 2' .* is not numbered like the others"):
        read(text("when,od", [*(f"Day {n}" for n in range(7)), "Week 2"], RISE)).curve()
    months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug"] * 2
    with pytest.raises(ValueError, match="line 10: the months come round again"):
        read(text("month,rain", months, RISE * 2)).curve()


@pytest.mark.parametrize("name", ["n", "Total", "No. tested", "beetles"])
def test_equal_trials_are_not_the_measurement(read, name):
    selection = read(text(f"dose,{name},dead", DOSES, [20] * 8, DEAD)).curve()
    assert selection.columns[1].tolist() == DEAD
    assert "--trials" in selection.describe()


@pytest.mark.parametrize("header", ["dose,n,dead", "dose,dead,total", "dose,beetles,dead"])
def test_unequal_trials_stop_with_the_options_that_work(tmp_path, header):
    columns = [DEAD, UNEQUAL] if header.endswith("total") else [UNEQUAL, DEAD]
    (path := tmp_path / "data.csv").write_text(text(header, DOSES, *columns))
    stopped = CliRunner().invoke(main, ["fit", str(path)])
    options = re.search(r"--y dead --trials \w+", stopped.stderr)[0].split()
    assert CliRunner().invoke(main, ["fit", str(path), *options]).exit_code == 0


def test_a_count_that_grows_is_a_measurement_whatever_its_name(read):
    assert curves(read(text("dose,n,dead", DOSES, [20] * 8, DEAD))).y.tolist() == [DEAD]
    table = read(text("day,N,od", range(8), np.add(DEAD, 5), RISE))
    assert (table.curve().names, len(curves(table))) == (["day", "N"], 2)
    assert read(text("day,new,total", range(8), DEAD, np.cumsum(DEAD))).curve().names[1] == "new"


@pytest.mark.parametrize("row", [0, 4])
@pytest.mark.parametrize("site", [[], [["north"] * 8]])
def test_a_bad_reading_beside_its_label_is_no_heading(read, site, row):
    weeks, ys = [f"Week {n}" for n in range(8)], [*RISE[:row], "lost", *RISE[row + 1 :]]
    with pytest.raises(ValueError, match=f"line {row + 2}: 'lost' in column 'od'"):
        read(text("site," * len(site) + "when,od", *site, weeks, ys)).curve()


@pytest.mark.parametrize("slip", ["AA.", "Aa ", "ａａ"])
def test_a_slip_in_a_name_makes_no_curve(read, slip):
    names = [slip, *["aa"] * 7, *["b"] * 8]
    table = read(text("type,time,od", names, [*range(8)] * 2, RISE * 2))
    assert curves(table).keys == [("type", ["aa", "b"])]
    table = read(text("type,time,od", np.repeat(["Aa", "aa"], 8), [*range(8)] * 2, RISE * 2))
    assert curves(table).keys == [("type", ["Aa", "aa"])]


def test_shuffled_curves_may_each_have_their_own_times(read):
    rows = np.random.default_rng(0).permutation(24)
    names, times = np.repeat([*"abc"], 8), np.tile(range(8), 3) + np.repeat([0, 0.1, 0.2], 8)
    table = read(text("drug,time,od", names[rows], times[rows], np.tile(RISE, 3)[rows]))
    assert sorted(curves(table).keys[0][1]) == [*"abc"]


def test_each_signal_may_stand_before_its_time(read):
    found = curves(read(text("a,time,b,time", RISE, range(8), RISE, range(10, 18))))
    assert found.x.tolist() == [*range(8), *range(10, 18)]


def test_the_first_column_is_not_x_by_its_place_alone(read):
    assert read(text("volume,BSA,abs", [2.5] * 8, DOSES, RISE)).curve().names == ["BSA", "abs"]
    with pytest.raises(ValueError, match="--x a or --x conc"):
        read(text("a,conc,b", RISE, np.repeat([1, 2, 4, 8], 2), RISE)).curve()


def test_a_curve_in_a_row_may_have_a_name_that_suits_x(read):
    rows = [["sample", *(f"Day {dose}" for dose in DOSES)], ["T1", *RISE], ["wt", *RISE]]
    assert curves(read("\n".join(",".join(map(str, row)) for row in rows))).x.tolist() == DOSES


def test_numbered_points_are_a_curve_and_no_results(read):
    results = text("well,rate,lag", [f"A{n}" for n in range(16)], RISE * 2, RISE * 2)
    table = read(text("No.,BSA,abs", range(1, 9), DOSES, RISE) + "\n\n" + results)
    assert table.curve().names == ["BSA", "abs"]


def test_a_bad_dose_in_a_long_table_is_named(read):
    with pytest.raises(ValueError, match="line 6: 'oops' in column 'dose'"):
        curves(read(text("drug,dose,od", "a" * 8, [1, 2, 4, 8, "oops", 1, 2, 4], RISE)))


def test_a_reading_out_of_range_is_no_heading(read):
    table = read(text("well,od", ["A1", "A2", "A3", "A4"], [0.5, "OVRFLW", 0.7, 0.9]))
    np.testing.assert_array_equal(table.every_row("od").columns[0], [0.5, np.nan, 0.7, 0.9])
