"""Seeded random files. OGIVE_FUZZ sets how many each test makes."""

import contextlib
import io
import os
import random
from datetime import datetime, timedelta

import numpy as np
import openpyxl
from numpy.testing import assert_array_equal

from ogive.tables import reading

SEEDS = range(int(os.environ.get("OGIVE_FUZZ", "100")))
TITLES = ["Run 7", "Export, final; 2024", "Gain{0}2", "Date{0}2024-01-05", "", "# a, b", "°C µ"]
FOOTERS = ["", "End", "Saved by{0}Ann", "# 1{0}2", "~End of run"]
DEBRIS = [
    *'\n\r\t ,;"#.-:e%|\0',
    "\n\n",
    "NA",
    "inf",
    "1,234",
    "1:30",
    "01/02/2024",
    "é",
    "9" * 400,
]


def dressed_curve(rng, rows):
    """A random curve as text in a random style, with its true columns and their line numbers."""
    delimiter = rng.choice([",", ", ", ";", "\t", " ", "   ", "|"])
    comma = "," not in delimiter and rng.random() < 0.4
    style = rng.choice(["{!r}", "{:.2f}", "{:.5e}", "{:.0f}"])
    y = [style.format(rng.gauss(0, 10.0 ** rng.randint(-2, 4))) for _ in range(rows)]
    hours = [datetime(2024, 1, 13) + timedelta(hours=7 * row) for row in range(rows)]
    x, true_x = rng.choice(
        [
            ([f"{row / 4:.2f}" for row in range(rows)], np.arange(rows) / 4),
            ([str(row) for row in range(rows)], np.arange(rows, dtype=float)),
            ([f"{row}:00:30" for row in range(rows)], 3600.0 * np.arange(rows) + 30),
            ([hour.isoformat() for hour in hours], np.array(hours, "M8[us]")),
            ([f"{hour:%d/%m/%Y %H:%M}" for hour in hours], np.array(hours, "M8[us]")),
        ]
    )
    true_y = np.array(y, float)
    for row in rng.sample(range(rows), rng.choice([0, 0, rows // 5])):
        y[row], true_y[row] = rng.choice(["NA", "nan"] + [""] * (delimiter[0] != " ")), np.nan
    before = rng.choice([[], [], ["A1"], [""] * (delimiter[0] != " ")])
    after = rng.choice([[], [], ["ok"], ["7"], [""]])
    quote = rng.choice(["{}", "{}", '"{}"']) if delimiter[0] != " " else "{}"

    def line(*cells, first="{}", last="{}"):
        cells = [*(c and first.format(c) for c in before), *cells]
        cells += [cell and last.format(cell) for cell in after]
        return delimiter.join(map(quote.format, cells))

    lines = [title.format(delimiter) for title in rng.sample(TITLES, rng.randint(0, 4))]
    lines.append(line("when", "signal", first="well", last="extra"))
    lines += [line("[s]", "[mV]", first="-", last="-")] * rng.randint(0, 1)
    numbers, interruptions = [], rng.choice([0, 0.05])
    for cells in zip(x, y, strict=True):
        lines += [rng.choice(["", "# note"])] * (rng.random() < interruptions)
        lines.append(line(*(cell.replace(".", ",") if comma else cell for cell in cells)))
        numbers.append(len(lines))
    lines += [footer.format(delimiter) for footer in rng.sample(FOOTERS, rng.randint(0, 2))]
    return rng.choice(["\n", "\r\n"]).join(lines) + "\n", [true_x, true_y], numbers


def damaged(rng, data):
    for _ in range(rng.choice([1, 1, 2, 10])):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(["", *DEBRIS]).encode() + data[at + rng.choice([0, 1, 9]) :]
    return data[: rng.choice([None, None, rng.randrange(len(data) + 1)])]


def outcome(read, data):
    """All that the reader makes of a file. Any error but a one-line ValueError escapes."""
    try:
        table = read(data)
        curve = table.curve()
        labels = table.labels(1, curve)
    except ValueError as error:
        assert str(error).isprintable()
        assert "data.csv: " in str(error)
        return str(error)
    assert len({len(labels), len(curve.lines), *map(len, curve.columns)}) == 1
    return curve.describe(), curve.lines.tolist(), labels, [str(c.tolist()) for c in curve.columns]


@contextlib.contextmanager
def noting(seed):
    try:
        yield random.Random(seed)
    except BaseException as error:
        error.add_note(f"seed {seed}")
        raise


def test_dressed_curves_are_read_exactly(read):
    for seed in SEEDS:
        with noting(seed) as rng:
            text, columns, lines = dressed_curve(rng, rng.choice([5, 12, 40]))
            table = read(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
            for curve in (table.curve(), table.curve("when", "signal")):
                assert curve.lines.tolist() == lines
                for column, expected in zip(curve.columns, columns, strict=True):
                    assert_array_equal(column, expected)


def test_damaged_files_give_a_result_or_a_clear_error(read):
    book, workbook, array = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append([1, 2])
    book.save(workbook)
    np.save(array, np.ones((4, 2)))
    refusals = 0
    for seed in SEEDS:
        with noting(seed) as rng:
            text = dressed_curve(rng, rng.choice([1, 3, 12]))[0].encode()
            debris = "".join(rng.choices([*DEBRIS, "1", "2.5", "x"], k=30)).encode()
            data = rng.choice([text, text, text, debris, workbook.getvalue(), array.getvalue()])
            refusals += isinstance(outcome(read, damaged(rng, data)), str)
    assert 0 < refusals < len(SEEDS)


def test_large_files_are_read_as_small_ones_are(read, monkeypatch):
    for seed in SEEDS:
        with noting(seed) as rng:
            data = dressed_curve(rng, 260)[0].encode()
            data = damaged(rng, data) if seed % 2 else data
            outcomes = []
            for threshold in (0, 1 << 30):
                monkeypatch.setattr(reading, "BULK_BYTES", threshold)
                outcomes.append(outcome(read, data))
            # Of several faults, the two ways may name different ones.
            assert outcomes[0] == outcomes[1] or all(isinstance(one, str) for one in outcomes)
