"""Made-up exports of instruments and databases, each with the curves that it holds.

A layout takes a `Run` and returns a `Layout`. Cells are numbers, text, or None where empty.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

LAYOUTS = {}


@dataclass
class Layout:
    sheets: list  # each a list of rows
    curves: dict  # x and y, under the words that the curve's labels must hold
    asks: bool = False
    merged: list = field(default_factory=list)  # first row, first column, last row, last column


def layout(function):
    LAYOUTS[function.__name__] = function
    return function


class Run:
    """The random details of an experiment."""

    def __init__(self, rng):
        self.rng = rng
        self.points = rng.choice([8, 13, 25, 40])
        self.wells = [f"{row}{n}" for row in "ABC"[: rng.randint(1, 3)] for n in (1, 2, 3)]
        self.seconds = [1800 * n for n in range(self.points)]
        self.counts = list(range(1, self.points + 1))
        self.doses = [round(0.01 * 3**n, 2) for n in range(8)]
        self.degrees = [round(25 + 60 * n / self.points, 2) for n in range(self.points)]

    def pick(self, *choices):
        return self.rng.choice(choices)

    def step(self, points=None):
        t = np.linspace(0, 1, points or self.points)
        y = 0.1 + 1 / (1 + np.exp((self.rng.uniform(0.3, 0.7) - t) * self.pick(12, -12)))
        return [round(value + self.rng.gauss(0, 0.01), 4) for value in y.tolist()]

    def steps(self, names, points=None):
        return {name: self.step(points) for name in names}

    def counts_of_light(self, names):
        return {name: [round(5000 * each) for each in y] for name, y in self.steps(names).items()}

    def held(self):
        return [round(37 + self.rng.gauss(0, 0.1), 1) for _ in range(self.points)]

    def preamble(self):
        lines = [["Software", "3.1.4"], ["Wavelength", 600, "nm"], ["Started", "2024-01-20"]]
        lines += [["Reads", 25], ["Protocol: growth, overnight"], ["Size", 8, 12], []]
        chosen = self.rng.sample(lines, self.rng.randint(0, len(lines)))
        return chosen + [[]] * bool(chosen)

    def results(self):
        number = self.rng.random
        by_well = [[well, round(number(), 3), round(number(), 3)] for well in self.wells]
        plate = [[row, *(round(number(), 3) for _ in range(12))] for row in "ABCDEFGH"]
        return self.pick(
            [],
            [[], ["End time", "2024-01-21 08:00"]],
            [[], ["Results"], ["Well", "Max V", "Lag time"], *by_well],
            [[], ["Results"], [None, *range(1, 13)], *plate],
            [[], ["Slope", 0.25, 0.01], ["Intercept", 1.5, 0.2]],
        )

    def sheet(self, rows):
        return [self.preamble() + rows + self.results()]


def clock(seconds):
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def down(*columns):
    length = max(map(len, columns))
    return [[each[n] if n < len(each) else None for each in columns] for n in range(length)]


def over(x, ys):
    return {name: (x, y) for name, y in ys.items()}


def across(ys, *facts):
    return [[name, *facts, *y] for name, y in ys.items()]


def long(x, ys):
    return [[name, *point] for name, y in ys.items() for point in zip(x, y, strict=True)]


@layout
def plate_with_clock_and_temperature(run):
    ys = run.steps(run.wells)
    rows = down([*map(clock, run.seconds)], run.held(), *ys.values())
    header = ["Time", run.pick("T° 600", "Temperature(°C)", "Temp. [°C]"), *ys]
    return Layout(run.sheet([header, *rows]), over(run.seconds, ys))


@layout
def plate_with_cycle_before_time(run):
    ys = run.steps(run.wells)
    rows = down(run.counts, run.seconds, run.held(), *ys.values())
    header = [run.pick("Cycle Nr.", "Reading", "#"), "Time [s]", "Temp. [°C]", *ys]
    return Layout(run.sheet([header, *rows]), over(run.seconds, ys))


@layout
def run_padded_after_a_stop(run):
    ys = run.steps(run.wells)
    rows = down([*map(clock, run.seconds)], run.held(), *ys.values())
    rest = run.pick(
        [], [None] * (len(ys) + 1), [0] * (len(ys) + 1), [run.pick(0, 30)] + [None] * len(ys)
    )
    rows += [["0:00:00", *rest]] * run.pick(1, 3, 60)
    return Layout(run.sheet([["Time", "Temp", *ys], *rows]), over(run.seconds, ys))


@layout
def run_whose_clock_goes_on_after_a_stop(run):
    ys = {name: sorted(y) for name, y in run.steps(run.wells).items()}
    rest = run.pick([], [None] * len(ys), [0] * len(ys))
    later = [[run.seconds[-1] + 1800 * n, *rest] for n in range(1, run.pick(3, 30))]
    rows = down(run.seconds, *ys.values()) + later
    return Layout(run.sheet([["Time", *ys], *rows]), over(run.seconds, ys))


@layout
def results_right_below(run):
    ys = run.steps(run.wells)
    results = [[label, *(0.5 for _ in ys)] for label in ("Max rate", "Lag", "R2")]
    rows = down(run.seconds, *ys.values()) + results
    return Layout([[["Time", *ys], *rows]], over(run.seconds, ys))


@layout
def stacked_readings(run):
    gap, titled, rows = run.pick([], [[]], [[], []]), run.pick(True, False), []
    first, second = run.steps(run.wells), (run.steps if titled else run.counts_of_light)(run.wells)
    for title, ys in run.rng.sample([("OD600", first), ("GFP", second)], 2):
        rows += [[title]] * titled + [["Time", *ys], *down(run.seconds, *ys.values()), *gap]
    return Layout(run.sheet(rows), over(run.seconds, second), asks=True)


@layout
def sections_under_one_header(run):
    ys = run.steps(["Control", "Treated"])
    rows = [["Time", "Signal"]]
    for name, y in ys.items():
        rows += [[]] * run.pick(0, 1) + [[name], *down(run.seconds, y)]
    return Layout([rows], {"Signal": (run.seconds, ys["Treated"])}, asks=True)


@layout
def replicates_parted_by_empty_lines(run):
    blocks, rows = [run.steps(["a", "b"], 8) for _ in range(3)], []
    header = [["dose", "a", "b"], *[["µM", "AU", "AU"]] * run.pick(0, 1)]
    between = run.pick([[]], [[], []], [[], *header], header)
    for ys in blocks:
        rows += (between if rows else header) + down(run.doses, *ys.values())
    curves = {name: [y for ys in blocks for y in ys[name]] for name in "ab"}
    return Layout(run.sheet(rows), over(run.doses * 3, curves))


@layout
def a_header_above_each_curve_of_a_long_table(run):
    ys, rows = run.steps(["Aspirin", "Placebo", "Taxol"], 8), []
    for name, y in ys.items():
        rows += [["Drug", "Dose", "Effect"], *long(run.doses, {name: y}), []]
    return Layout([rows], over(run.doses, ys))


@layout
def groups_whose_x_goes_on(run):
    ys, step = run.steps(["north", "south", "east"]), run.points + run.pick(0, 30)
    curves = {
        name: ([1800 + step * n + k for k in run.counts], ys[name]) for n, name in enumerate(ys)
    }
    rows = [row for name, (x, y) in curves.items() for row in long(x, {name: y})]
    header = ["Site" if step == run.points else "Coast", "Year", "Cover"]
    return Layout(run.sheet([header, *rows]), curves)


@layout
def controls_among_the_doses(run):
    ys = run.steps(["a", "b"], 8)
    rows = down(run.doses, *ys.values())
    for place in run.pick([0], [8], [0, 0], [4], [0, 9]):
        label, level = run.pick("DMSO", "blank", "Neg. control", "no drug"), run.pick(0.1, 100)
        rows.insert(place, [label, level, level])
    return Layout(run.sheet([["Dose", *ys], *rows]), over(run.doses, ys))


@layout
def numbered_days_down_the_first_column(run):
    ys, days = run.steps(run.wells[: run.pick(1, 3)]), run.pick(run.counts, range(-3, 200, 3))
    days, form = days[: run.points], run.pick("Day {}", "Week {}", "cycle {}", "wk {}")
    rows = down([*map(form.format, days)], *ys.values())
    return Layout(run.sheet([[run.pick("Time", "When", None), *ys], *rows]), over(days, ys))


@layout
def months_by_name(run):
    ys, months = run.steps(["north", "south", "east"], 8), range(first := run.pick(1, 9), first + 8)
    form = run.pick("%b", "%B")
    names = [date(2020, (month - 1) % 12 + 1, 1).strftime(form) for month in months]
    wide = [["Month", *ys], *down(names, *ys.values())]
    turned = [["Region", *names], *across(ys)]
    rows = run.pick(wide, turned, [["Region", "Month", "Rain"], *long(names, ys)])
    return Layout(run.sheet(rows), over(months, ys))


@layout
def log_that_repeats_its_header(run):
    ys = run.steps(["left", "right"])
    rows = [["Time", *ys], *down(run.seconds, *ys.values())]
    rows[5:5] = [[]] * run.pick(0, 1) + rows[:1]
    return Layout([rows], over(run.seconds, ys))


@layout
def wells_in_rows_under_conditions(run):
    ys = run.steps(run.wells)
    times = run.pick(run.seconds, [*map(clock, run.seconds)])
    top = [["Cycle Nr.", *run.counts], ["Time [s]", *times], ["Temp. [°C]", *run.held()]]
    top = run.pick(top, top[1:], top[::-1], top[1:2])
    return Layout(run.sheet([["OD"], *top, *across(ys)]), over(run.seconds, ys))


@layout
def stacked_readings_in_rows(run):
    first, second = run.steps(run.wells), run.steps(run.wells)
    rows, titled = [], run.pick(True, False)
    for title, ys in ("Absorbance", first), ("Green", second):
        rows += [[title]] * titled + [["Cycle", *run.counts], ["Time", *run.seconds]]
        rows += [*across(ys), []]
    return Layout(run.sheet(rows), over(run.seconds, second), asks=True)


@layout
def wells_in_rows_stopped_early(run):
    ys, rest = run.steps(run.wells), [run.pick(0, None)] * 6
    rows = [["Cycle", *range(1, run.points + 7)], ["Time [s]", *run.seconds, *rest]]
    return Layout(run.sheet(rows + [row + rest for row in across(ys)]), over(run.seconds, ys))


@layout
def wells_in_rows_under_a_repeated_caption(run):
    ys = run.steps(run.wells)
    spelled = [f"{s // 3600} h" + f" {s // 60 % 60} min" * bool(s % 3600) for s in run.seconds]
    top = [["Well", "Content", *["Raw Data (600)"] * run.points]]
    top.append([None, "Time", *run.pick(spelled, run.seconds)])
    return Layout(run.sheet(top + across(ys, "Sample X")), over(run.seconds, ys))


@layout
def cycles_along_the_top(run):
    ys = run.steps(run.wells)
    top = run.pick(run.counts, [f"Cycle {n}" for n in run.counts])
    return Layout(run.sheet([["Well", *top], *across(ys)]), over(run.counts, ys))


@layout
def days_in_the_names(run):
    ys, days = run.steps(["mouse a", "mouse b", "mouse c"]), [3 * n for n in range(run.points)]
    form = run.pick("Day {}", "day_{}", "{} h", "d{}")
    return Layout([[["Animal", *map(form.format, days)], *across(ys)]], over(days, ys))


@layout
def years_after_facts(run):
    ys, years = run.steps(["Aruba", "Korea, Rep.", "Chad", "Peru"]), range(1990, 1990 + run.points)
    top = [*map(run.pick("{}", "{0} [YR{0}]", "X{}").format, years)]
    rows = [["Data Source", "Indicators"], [], ["Last Updated Date", "2024-06-28"], []]
    rows += [["Country Name", "Indicator Name", "Indicator Code", *top]]
    rows += across(ys, "Users (% of population)", "IT.NET.ZS")
    return Layout([rows], over(years, ys))


@layout
def years_with_long_gaps(run):
    ys, years = run.steps(["Aruba", "Chad", "Peru"], 30), range(1990, 2020)
    ys = {name: [None] * (n := run.rng.randint(0, 15)) + y[n:] for name, y in ys.items()}
    gap = run.pick(None, "..")
    rows = [[gap if cell is None else cell for cell in row] for row in across(ys, "GDP")]
    return Layout([[["Country", "Series", *years], *rows]], over(years, ys))


@layout
def dates_after_numeric_facts(run):
    ys = run.steps([f"Land {letter}" for letter in "ABCDEF"])
    days = [date(2020, 1, 22) + timedelta(n) for n in range(run.points)]
    top = [day.strftime("%m/%d/%y") for day in days]
    rows = [[None, name, 7.5 * n, -3 * n, *y] for n, (name, y) in enumerate(ys.items())]
    rows[2][0] = "North"
    header = ["Province", "Country", "Lat", "Long", *top]
    return Layout([[header, *rows]], over(np.array(days, "M8[us]"), ys))


@layout
def numbered_samples_in_rows(run):
    ys = run.steps(["101", "102", "103", "104", "105"], 8)
    return Layout([[["Sample", *run.doses], *across(ys)]], over(run.doses, ys))


@layout
def numbered_wells_under_the_corner_time(run):
    ys = run.steps([str(number) for number in range(1, 13)])
    return Layout([[["Time", *run.seconds], *across(ys)]], over(run.seconds, ys), asks=True)


@layout
def numbers_on_both_edges(run):
    ys = run.steps(["20", "25", "30", "37", "42"])
    rows = [[None, *run.seconds], *across(ys)]
    return Layout([run.pick(rows, down(*rows))], over(run.seconds, ys), asks=True)


@layout
def doses_name_the_columns(run):
    ys = run.steps(map(str, run.doses))
    rows = down(run.seconds, *ys.values())
    return Layout(run.sheet([["Time (s)", *ys], *rows]), over(run.seconds, ys))


@layout
def a_total_after_the_last_point(run):
    ys = run.steps(["north", "south", "east"])
    rows = [[*row, 99.5] for row in across(ys)] + [["Total", *[3.5] * (run.points + 1)]]
    years = range(2000, 2000 + run.points)
    return Layout([[["Region", *years, "Total"], *rows]], over(years, ys))


@layout
def capillaries_over_a_temperature_scan(run):
    ys = run.steps([str(number) for number in range(8, 8 + run.pick(3, 12))])
    overview = [["Capillary", "Sample ID", "Power", "Start Temperature"]]
    overview += [[int(name), f"S{name}", 0.1, 20] for name in ys]
    header = [[None, "Capillary", *map(int, ys)], [None, "Sample ID", *[None] * len(ys)]]
    header += [["Time [s]", "Temperature [°C]", *["Ratio"] * len(ys)]]
    rows = down(run.seconds, run.degrees, *ys.values())
    return Layout([overview, header + rows], over(run.degrees, ys))


@layout
def a_ramp_that_ends_in_a_hold(run):
    degrees = [round(min(degree, 70) + 0.01 * n, 2) for n, degree in enumerate(run.degrees)]
    mass = run.step()
    rows = [["Time", "Temperature", "Mass"], ["min", "°C", "mg"], *down(run.seconds, degrees, mass)]
    return Layout(run.sheet(rows), {"Mass": (degrees, mass)}, asks=True)


@layout
def samples_named_above_one_caption(run):
    ys = run.steps(["wild type", "mutant", "blank"])
    header = [[run.pick(None, "Strain"), *ys], ["Time", *["OD600"] * 3]]
    header += [["h", *["AU"] * 3]] * run.pick(0, 1)
    return Layout(run.sheet(header + down(run.seconds, *ys.values())), over(run.seconds, ys))


@layout
def samples_named_below_their_wells(run):
    ys = run.steps(run.wells)
    second = run.pick([None, *["WT"] * len(ys)], ["Conc", *(10 * 2**n for n in range(len(ys)))])
    rows = [["Time", *ys], second, *down(run.seconds, *ys.values())]
    return Layout(run.sheet(rows), over(run.seconds, ys))


@layout
def groups_over_numbered_replicates(run):
    ys = run.steps([f"{drug} {n}" for drug in ("Aspirin", "Placebo") for n in (1, 2, 3)], 8)
    header = [[None, "Aspirin", None, None, "Placebo", None, None]]
    header += [["Dose", *run.pick([1, 2, 3], ["Rep 1", "Rep 2", "Rep 3"]) * 2]]
    merged = [(0, 1, 0, 3), (0, 4, 0, 6)]
    return Layout([header + down(run.doses, *ys.values())], over(run.doses, ys), merged=merged)


@layout
def names_merged_over_replicates(run):
    ys = run.steps(range(5), 8)
    header = ["Dose", "Aspirin", None, None, "Placebo", None]
    curves = {"Aspirin": (run.doses * 3, ys[0] + ys[1] + ys[2])}
    curves["Placebo"] = (run.doses * 2, ys[3] + ys[4])
    merged = [(0, 1, 0, 3), (0, 4, 0, 5)]
    return Layout([[header, *down(run.doses, *ys.values())]], curves, merged=merged)


@layout
def doses_merged_down_their_replicates(run):
    ys, doses = run.steps(["Aspirin", "Placebo"], 24), np.repeat(run.doses, 3).tolist()
    once = [None if n % 3 else dose for n, dose in enumerate(doses)]
    merged = [(n, 0, n + 2, 0) for n in range(1, 24, 3)]
    return Layout([[["Dose", *ys], *down(once, *ys.values())]], over(doses, ys), merged=merged)


@layout
def doses_merged_along_the_top(run):
    ys, doses = run.steps(["Aspirin", "Placebo", "Taxol"], 16), np.repeat(run.doses, 2).tolist()
    once = [None if n % 2 else dose for n, dose in enumerate(doses)]
    merged = [(0, n, 0, n + 1) for n in range(1, 16, 2)]
    return Layout([[["Compound", *once], *across(ys)]], over(doses, ys), merged=merged)


@layout
def names_merged_down_a_long_table(run):
    ys = run.steps(["Aspirin", "Placebo", "Taxol"], 8)
    rows = [[None if n % 8 else row[0], *row[1:]] for n, row in enumerate(long(run.doses, ys))]
    merged = [(n, 0, n + 7, 0) for n in (1, 9, 17)]
    return Layout([[["Drug", "Dose", "Effect"], *rows]], over(run.doses, ys), merged=merged)


@layout
def an_x_before_each_signal(run):
    lengths = {name: run.points - run.rng.randint(0, 3) for name in ("red", "green", "blue")}
    curves = {
        name: ([seconds + 7 * shift for seconds in run.seconds[:length]], run.step(length))
        for shift, (name, length) in enumerate(lengths.items())
    }
    form, spacer = run.pick("Time", "Time {}", "t_{}", "{} time"), run.pick([], [[]])
    header = [each for name in curves for each in (form.format(name), name, *[None] * len(spacer))]
    rows = down(*(each for pair in curves.values() for each in (*pair, *spacer)))
    return Layout(run.sheet([header, *rows]), curves)


@layout
def samples_named_over_pairs_of_columns(run):
    curves = {
        name: ([round(degree + 0.03 * shift, 2) for degree in run.degrees], run.step())
        for shift, name in enumerate(["duplex", "hairpin", "buffer"])
    }
    header = [[each for name in curves for each in (name, None)], ["Temperature (C)", "Abs"] * 3]
    rows = down(*(each for pair in curves.values() for each in pair))
    return Layout([header + rows + run.results()], curves)


@layout
def pairs_of_columns_without_telling_names(run):
    curves = {name: ([n + len(name) / 10 for n in run.counts], run.step()) for name in ("b", "dd")}
    rows = down(*(each for pair in curves.values() for each in pair))
    return Layout([[["a", "b", "c", "dd"], *rows]], curves)


@layout
def a_clock_and_a_temperature_before_each_signal(run):
    ys = run.steps(["S1", "S2"])
    header = [each for name in ys for each in ("Time", "Temperature", name)]
    rows = down(*(each for y in ys.values() for each in (run.seconds, run.degrees, y)))
    return Layout([[header, *rows]], over(run.degrees, ys))


@layout
def time_in_the_last_column(run):
    ys = run.steps(run.wells)
    name = run.pick("time", "Time (s)", "elapsed_time", "Dose [mg]", "TIME")
    return Layout(run.sheet([[*ys, name], *down(*ys.values(), run.seconds)]), over(run.seconds, ys))


@layout
def long_with_columns_in_any_order(run):
    ys = run.steps(run.pick(run.wells, ["1", "2", "3", "4", "5"]))
    rows, order = long(run.seconds, ys), run.rng.sample(range(3), 3)
    rows = run.pick(rows, sorted(rows, key=lambda row: row[1]), run.rng.sample(rows, len(rows)))
    rows = [[row[n] for n in order] for row in [["Well", "Time", "OD"], *rows]]
    return Layout(run.sheet(rows), over(run.seconds, ys))


@layout
def long_with_small_counts(run):
    ys = {tank: [round(5 * value) for value in run.step()] for tank in ("a", "b", "c")}
    rows = [[*row, round(run.rng.gauss(20, 0.2), 1)] for row in long(run.counts, ys)]
    order = run.pick([0, 1, 2, 3], [2, 0, 1, 3], [0, 3, 1, 2])
    rows = [[row[n] for n in order] for row in [["tank", "day", "dead", "temp"], *rows]]
    return Layout([rows], over(run.counts, ys))


@layout
def long_with_a_fact_about_each_curve(run):
    ys = run.steps(["11", "12", "13"])
    rows = [[name, 60.5 + int(name), x, y] for name, x, y in long(run.seconds, ys)]
    return Layout([[["Subject", "Weight", "Time", "conc"], *rows]], over(run.seconds, ys))


@layout
def long_in_both_dose_and_time(run):
    ys = run.steps(map(str, run.doses))
    rows = [[run.pick("dose", "conc"), "time", "signal"], *long(run.seconds, ys)]
    return Layout([rows], over(run.seconds, ys), asks=True)


@layout
def melting_curves_with_a_counter(run):
    ys = run.steps(run.wells)
    rows = [
        [name, n % run.points + 1, x, y] for n, (name, x, y) in enumerate(long(run.degrees, ys))
    ]
    header = ["Well Position", "Reading", "Temperature", "Fluorescence"]
    return Layout(run.sheet([header, *rows]), over(run.degrees, ys))


@layout
def named_sections(run):
    ys, raw = run.steps(["1", "2", "3", "4", "5"]), run.steps(["1", "2", "3", "4", "5"])
    rows = [["* Block Type = 96-Well"], [], ["[Sample Setup]"], ["Well", "Sample", "Quantity"]]
    rows += [[name, f"S{name}", 10 ** int(name)] for name in ys]
    rows += [[], ["[Raw Data]"], ["Well", "Cycle", "x1-m1"], *long(run.counts, raw)]
    rows += [[], ["[Amplification Data]"], ["Well", "Cycle", "Target", "Delta Rn"]]
    rows += [[name, x, "GENE", y] for name, x, y in long(run.counts, ys)]
    return Layout([rows], over(run.counts, ys), asks=True)


@layout
def a_sheet_for_each_reading(run):
    first, second = run.steps(run.wells), run.counts_of_light(run.wells)
    sheets = [[["Time", *ys], *down(run.seconds, *ys.values())] for ys in (first, second)]
    return Layout([[["Notes"], ["Gain", 50]], *sheets], over(run.seconds, second), asks=True)


@layout
def settings_in_a_table_above(run):
    ys = run.steps(run.wells)
    rows = [["Gain", "Flashes", "Height"], [60, 25, 7.5], *[[]] * run.pick(0, 1)]
    rows += [["Time", *ys], *down(run.seconds, *ys.values())]
    return Layout([rows], over(run.seconds, ys))


@layout
def a_plate_for_each_time(run):
    ys, rows = run.steps([f"{row} {n}" for row in "ABC" for n in (1, 2, 3, 4)]), []
    for point, seconds in enumerate(run.seconds):
        for row in "ABC":
            first = [clock(seconds), 37.0] if row == "A" else [None, None]
            rows.append(first + [ys[f"{row} {n}"][point] for n in (1, 2, 3, 4)])
        rows.append([])
    return Layout([[["Time", "Temperature", 1, 2, 3, 4], *rows]], over(run.seconds, ys))


@layout
def sections_under_one_row_of_x(run):
    first, second = run.steps(run.wells), run.steps(run.wells)
    rows = [["Time", *run.seconds], *across(first), [], ["Treated"], *across(second)]
    return Layout([rows], over(run.seconds, second), asks=True)


@layout
def doses_within_the_names(run):
    ys = run.steps(["1003", "1017", "1020", "1044", "1051"], 8)
    header = ["Compound ID", "Score", *(f"Activity at {dose} uM" for dose in run.doses)]
    return Layout([[header, *across(ys, 40)]], over(run.doses, ys))


@layout
def names_after_the_readings(run):
    ys = run.steps(["T1", "h", "d"])
    rows = [[*run.seconds, "Sample"], *([*y, name] for name, y in ys.items())]
    return Layout([rows], over(run.seconds, ys))


@layout
def two_tables_of_other_widths_with_nothing_between(run):
    ys = run.steps(["2", "3", "4"])
    rows = down(run.seconds, run.step()) + down(run.counts, *ys.values())
    return Layout([rows], over(run.counts, ys), asks=True)


@layout
def long_with_a_numeric_condition_after_x(run):
    ys = run.steps([f"{strain} {sugar}" for strain in ("wt", "ko") for sugar in (0.5, 1, 2)])
    rows = [[name[:2], x, name[3:], y] for name, x, y in long(run.seconds, ys)]
    rows = run.pick(rows, sorted(rows, key=lambda row: row[1]))
    return Layout([[["strain", "time", "glucose", "od"], *rows]], over(run.seconds, ys))


@layout
def rows_told_apart_by_a_numeric_condition(run):
    ys = run.steps([f"{strain} {sugar}" for strain in ("wt", "ko") for sugar in (1, 2, 5)])
    rows = [[*name.split(), *y] for name, y in ys.items()]
    return Layout([[["strain", "glucose", *run.seconds], *rows]], over(run.seconds, ys))


@layout
def replicate_rows_beside_a_flickering_blank(run):
    ys, doses = run.steps(["A1", "A2"], 48), np.repeat(run.doses, 6).tolist()
    ys["blank"] = [run.pick(0.085, 0.086) for _ in doses]
    return Layout([[["dose", *ys], *down(doses, *ys.values())]], over(doses, ys))


@layout
def counts_that_die_out_before_the_padding(run):
    ys = {name: [max(0, 20 - pace * n) for n in range(12)] for name, pace in [("a", 3), ("b", 4)]}
    seconds = [600 * n for n in range(12)]
    rows = down([*map(clock, seconds)], *ys.values()) + [["0:00:00", 0, 0]] * run.pick(0, 1, 5)
    return Layout([[["Time", *ys], *rows]], over(seconds, ys))


@layout
def a_dose_of_zero_listed_last(run):
    ys = {name: [*y, 0] for name, y in run.steps(["a", "b"], 8).items()}
    doses = [*run.doses, 0]
    return Layout([[["dose", *ys], *down(doses, *ys.values())]], over(doses, ys))


@layout
def plates_of_names_and_results_around_the_run(run):
    def plate(*quantities):
        rows = [[None, *range(1, 13)]]
        for letter in "ABCDEFGH":
            for n, cell in enumerate(quantities):
                cells = [cell or round(run.rng.random(), 3) for _ in range(12)]
                rows.append([None if n else letter, *cells, f"Quantity {n}"])
        return rows

    ys = run.steps(run.wells)
    rows = [["Layout"], *plate("SPL1", None), [], ["600"], [], ["Time", *ys]]
    rows += [*down([*map(clock, run.seconds)], *ys.values()), [], ["Results"]]
    rows += plate(None, None, *["2:10:00"] * run.pick(0, 2))
    return Layout([rows], over(run.seconds, ys))


@layout
def two_readings_along_each_row(run):
    ys = run.steps([f"{well} {reading}" for well in run.wells for reading in ("OD", "GFP")])
    top = [["Well", *["OD"] * run.points, *["GFP"] * run.points], ["Time", *run.seconds * 2]]
    rows = [[well, *ys[f"{well} OD"], *ys[f"{well} GFP"]] for well in run.wells]
    return Layout([top + rows], over(run.seconds, ys))


@layout
def units_in_the_cells_for_names(run):
    ys = run.steps(run.wells)
    top = [["Well", *(f"{seconds}s" for seconds in run.seconds)]]
    top += [[None, *(f"{degrees} °C" for degrees in run.held())]]
    return Layout([top + across(ys)], over(run.seconds, ys))


@layout
def results_beside_the_table(run):
    ys = run.steps(run.wells)
    beside = [[], ["Well", *ys], ["Rate", *(0.25 for _ in ys)]]
    columns = [["Time", *run.seconds], *([name, *y] for name, y in ys.items()), *beside]
    return Layout([down(*columns)], over(run.seconds, ys))
