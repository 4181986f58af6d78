"""Every layout gives its curves, or a message with the option that does. OGIVE_FUZZ adds seeds."""

import csv
import io
import os
import random
import re
import shlex

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from ogive.cli import main
from ogive.cli.reading import Reader
from ogive.tables import read_table, reading
from ogive.tables.curve_sets import read_curves
from tests.tables.layouts import LAYOUTS, Layout, Run

SEEDS = range(int(os.environ.get("OGIVE_FUZZ", "100")) // 20)
DEBRIS = [None, 0, 1, 2.5, "Time", "dose", "x", "Temp", "well", "Total", "0:00", "2024-01-02", "NA"]
OWN_MESSAGE = re.compile(r"--\w|has no |no column|is not a|cut off|cells where|too few|is empty")
OPTION = re.compile(r"--(table|x|curves-in) ('[^']*'|\w+)")


def save(layout, rng, path):
    """As a workbook, or as text whose short rows may be filled up as a spreadsheet fills them."""
    if rng.random() < 0.3:
        book = openpyxl.Workbook()
        for rows in layout.sheets:
            sheet = book.create_sheet()
            for row in rows:
                sheet.append(row)
        for top, left, bottom, right in layout.merged:
            sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
        book.save(path)
        return
    rows = [row for sheet in layout.sheets for row in [*sheet, []]]
    width = rng.choice([0, max(map(len, rows))])
    delimiter, decimal = rng.choice([",.", "\t.", ";,"])
    rows = [
        [str(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row]
        + [None] * (width - len(row))
        for row in rows
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def readings(path, x=None, **options):
    """The curves without options, or else with each option that the message names."""
    try:
        return [read_curves(read_table(path, **options), x, (), None, None)]
    except ValueError as error:
        choices = OPTION.findall(str(error))
        if x or options or len(choices) < 2:
            raise
    given = ({name.replace("-", "_"): shlex.split(value)[0]} for name, value in choices)
    return [found for each in given for found in readings(path, **each)]


def points(x, y):
    x, y = np.asarray(x), np.array(y, float)
    x = (x - np.datetime64(0, "D")) / np.timedelta64(1, "D") if x.dtype.kind == "M" else x
    is_whole = ~np.isnan(x + y)
    return sorted(zip(x[is_whole].tolist(), y[is_whole].tolist(), strict=True))


def are_right(curves, expected):
    found = []
    for numbers, xs, ys, _ in curves.stacks():
        for number, x, y in zip(numbers, np.broadcast_to(xs, ys.shape), ys, strict=True):
            words = " ".join(labels[number] for _, labels in curves.keys).split()
            found.append((words, points(x, y)))
    return len(found) == len(expected) and all(
        any(set(name.split()) <= set(words) and each == points(*curve) for words, each in found)
        for name, curve in expected.items()
    )


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_curves(name, tmp_path, monkeypatch):
    for seed in SEEDS:
        rng, path = random.Random(f"{name} {seed}"), tmp_path / f"{seed}.dat"
        monkeypatch.setattr(reading, "BULK_BYTES", rng.choice([0, 1 << 30]))
        layout = LAYOUTS[name](Run(rng))
        save(layout, rng, path)
        found = readings(path)
        told = path, [curves.description for curves in found]
        assert any(are_right(curves, layout.curves) for curves in found), told
        assert (len(found) > 1) == layout.asks, told


def test_damaged_layouts_give_curves_or_a_clear_error(tmp_path):
    path, refusals, count = tmp_path / "damaged.dat", 0, 40 * len(SEEDS)
    for seed in range(count):
        rng = random.Random(seed)
        layout = rng.choice([*LAYOUTS.values()])(Run(rng))
        rows = layout.sheets[-1][: rng.choice([None, 3, 6, 12])]
        for _ in range(rng.choice([1, 3, 20])):
            row = rng.choice(rows)
            row[rng.randint(0, len(row)) : rng.choice([None, 1, 3])] = rng.sample(
                DEBRIS, rng.randint(0, 2)
            )
            rows.insert(rng.randint(0, len(rows)), [*rng.choice([[], row])])
        save(Layout([rows], {}), rng, path)
        try:
            listings = Reader().survey(str(path))
            options = {
                "table": rng.choice(listings).number,
                "curves_in": rng.choice([None, "rows"]),
            }
            table = read_table(path, **options)
            rng.choice(
                [table.curve, lambda t=table: [*read_curves(t, None, (), None, None).stacks()]]
            )()
        except ValueError as error:
            # Any message from deeper down would be NumPy's or Python's.
            assert OWN_MESSAGE.search(str(error)), seed
            refusals += 1
    assert 0 < refusals < count


WELLS = {"A1": 12_000, "A2": 15_000, "B1": 18_000, "B2": 21_000}


@pytest.mark.parametrize(
    ("file", "table", "midpoints"),
    [
        ("gen5_results_below.txt", None, WELLS),
        ("tecan_icontrol.xlsx", "OD", WELLS),
        ("tecan_icontrol.xlsx", "green", WELLS),
        ("quantstudio_sections.txt", "Amplification Data", {"1 Delta Rn": 9, "2 Delta Rn": 12}),
        ("prometheus.xlsx", None, {"8": 45, "9": 50, "10": 55}),
        ("dates_along_top.csv", None, {f"Land {c}": 8 + n for n, c in enumerate("ABCDEF")}),
    ],
)
def test_exports_give_their_true_midpoints(shared_data, file, table, midpoints):
    arguments = ["batch", str(shared_data / "layouts" / file), "--units", "1"]
    result = CliRunner().invoke(main, arguments)
    if table:
        assert result.exit_code == 2
        assert re.search(rf"--table \d \('{table}'", result.stderr, re.IGNORECASE)
        result = CliRunner().invoke(main, [*arguments, "--table", table])
    fits = pd.read_csv(io.StringIO(result.stdout))
    if "dates" in file:
        fits["midpoint"] = (
            pd.to_datetime(fits.midpoint) - pd.Timestamp("2020-01-22")
        ) / pd.Timedelta(days=1)
    names = fits.iloc[:, : 2 if "quant" in file else 1].astype(str).agg(" ".join, axis=1)
    found = dict(zip(names, fits.midpoint, strict=True))
    assert {name: found[name] for name in midpoints} == pytest.approx(midpoints, rel=0.01)
    assert len(found) == len(midpoints) * (1 + ("quant" in file))


def test_a_measurement_of_few_whole_values_is_fitted(shared_data):
    table = read_table(shared_data / "layouts" / "small_counts.csv")
    curves = read_curves(table, None, (), None, None)
    assert (curves.x_name, curves.y_name, curves.keys[0][0]) == ("day", "dead", "tank")
    assert "not used: 4 'temp'" in curves.description
