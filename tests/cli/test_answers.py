"""Features, levels, unknowns and groups on the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ogive
from ogive.cli import main

DOSE = np.geomspace(0.01, 100, 9).repeat(2)
NOISE = np.random.default_rng(0).normal(0, 2, (3, 18))
SCREEN = pd.DataFrame(
    {"drug": np.repeat(["strong", "weak", "=inert"], 18), "dose": np.tile(DOSE, 3)}
    | {"alive": (100 / (1 + (DOSE / np.array([[1], [300], [1e9]])) ** 1.5) + NOISE).ravel()}
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SCREEN.to_csv("screen.csv", index=False)
    SCREEN[:18].to_csv("one.csv", index=False)


def run(command, *more, code=0):
    result = CliRunner().invoke(main, [*command.split(), *map(str, more)])
    assert result.exit_code == code, result.output
    return result.stdout if code == 0 else result.stderr


def table(*command):
    return pd.read_csv(io.StringIO(run(*command)))


def test_a_batch_leads_with_its_answers():
    found = table("batch screen.csv --xscale log --crossing 50 --ec 90")
    assert list(found)[:4] == ["drug", "status", "warnings", "crossing_50"]
    assert list(found).index("EC90") < list(found).index("rate_lower") < list(found).index("offset")
    assert found["crossing_50"].tolist()[1:] == ["> top dose"] * 2
    assert found["crossing_50_lower"].tolist()[1:] == [100] * 2
    strong = found.iloc[0]
    assert strong.crossing_50_lower < 1 < strong.crossing_50_upper
    assert strong.hill_slope_lower < -1.5 < strong.hill_slope_upper
    alone = json.loads(run("fit one.csv --xscale log --ec 90 --json"))
    assert float(strong.EC90) == pytest.approx(alone["crossings"]["EC90"][0]["x"])
    assert strong.x_half_upper == pytest.approx(alone["features"]["x_half"]["upper"])
    assert "> top dose" in run("fit one.csv --xscale log --crossing -20")


@pytest.mark.parametrize("units", ["", "--units 1"])
def test_a_drug_that_inhibits_at_every_dose_is_not_called_weak(units):
    dose, rng = np.geomspace(0.01, 100, 12), np.random.default_rng(0)
    wells = {f"at {ic50}": 100 * dose / (dose + ic50) for ic50 in (0.3, 1, 3, 1e-7)}
    noisy = pd.DataFrame(wells, pd.Index(dose, name="dose")) + rng.normal(0, 2, (12, 4))
    noisy.to_csv("inhibition.csv")
    potent = table(f"batch inhibition.csv --xscale log --crossing 50 {units}").iloc[3]
    assert potent.crossing_50 in ("not reached", "< lowest dose")
    assert potent.crossing_50_lower == 0


def test_a_drug_that_kills_at_every_dose_is_not_called_weak():
    dead = 5 + np.random.default_rng(0).normal(0, 1, 12)
    pd.DataFrame({"dose": np.geomspace(0.01, 100, 12), "alive": dead}).to_csv("d.csv", index=False)
    assert table("batch d.csv --xscale log --crossing 50").crossing_50[0] == "not reached"
    assert "top dose" not in run("fit d.csv --xscale log --crossing 50")


def test_a_range_and_a_direction():
    found = table("batch screen.csv --xscale log --range 0.1 10 --direction rise")
    assert found["points"].tolist() == [10] * 3
    assert np.isnan(found["rate"][0])
    assert "leaves none" in run("batch screen.csv --range 500 600", code=2)


def test_the_screen_has_no_ic50_outside_its_doses(shared_data):
    path = shared_data / "assays/screen_216_curves.csv"
    found = table("batch --xscale log --crossing 50 --ec 50", path).set_index(["cell_line", "drug"])
    for key, curve in pd.read_csv(path).groupby(["cell_line", "drug"]):
        fit, row = ogive.fit(curve.dose, curve.viability, xscale="log"), found.loc[key]
        if crossings := fit.crossings(50):
            ends = [float(row.crossing_50), row.crossing_50_lower, row.crossing_50_upper]
            np.testing.assert_allclose(ends, crossings[0], rtol=1e-4)
            assert curve.dose.min() <= ends[0] <= curve.dose.max()
        else:
            assert row.crossing_50 in ("> top dose", "< lowest dose") or not row.ok


def test_unknowns_from_a_file():
    run("fit one.csv --xscale log --save standard.json")
    unknowns = {"sample": ["a", "a", "=b", "c", "d"], "od": [40, 44, 120, -9, None]}
    pd.DataFrame(unknowns).to_csv("unknowns.csv", index=False)
    found = table("invert standard.json unknowns.csv --by sample").fillna({"note": ""})
    assert found["sample"].tolist()[:3] == ["a", "'=b", "c"]
    assert found["note"].tolist()[:3] == ["", "below range", "above range"]
    expected = ogive.load("standard.json").invert(42, readings=2)
    np.testing.assert_allclose(found.loc[0, ["x", "lower", "upper"]].astype(float), expected)
    np.testing.assert_allclose(
        table("invert standard.json 42 --readings 2")["lower"], expected.lower
    )
    assert "say with --y" in run("invert standard.json one.csv", code=2)
    ogive.load("standard.json").network.save("network.json")
    assert "need a saved fit" in run("invert network.json 42", code=2)


def test_standards_read_back_their_own_concentrations(shared_data):
    path = shared_data / "assays/dnase.csv"
    run("fit --x conc --y density --xscale log --save standard.json", path)
    found = table("invert standard.json --y density", path)
    assert np.mean((found["lower"] <= found["conc"]) & (found["conc"] <= found["upper"])) > 0.9


def test_groups():
    command = "fit screen.csv --by drug --share offset,height --share width --xscale log"
    found = json.loads(run(command, "--json"))
    assert found["comparisons"]["weak"]["lower"] < 300 < found["comparisons"]["weak"]["upper"]
    assert found["parallelism"]["p"] > 0.05
    text = run(command, "--ec", 50, "--plot", "groups.png")
    assert "weak / strong" in text and "strong, EC50: x = " in text
    assert "--share needs --by" in run("fit one.csv --share width", code=2)


def test_every_sample_gets_a_row_though_some_overflow():
    run("fit one.csv --xscale log --save standard.json")
    cells = ["OVRFLW", 40, ">3.5", 50, 60, "<LOD", 65, 70, "OVER"]
    pd.DataFrame({"sample": list("abcdefghi"), "od": cells}).to_csv("unknowns.csv", index=False)
    found = table("invert standard.json unknowns.csv").set_index("sample")
    assert found.index[found["x"].notna()].tolist() == list("bdegh")
    assert found.index[found["note"] == "no number"].tolist() == list("acfi")


@pytest.mark.parametrize(
    "columns", [["od"], ["sample", "od"], ["od", "sample"], ["well", "sample", "od"]]
)
@pytest.mark.parametrize("count", [1, 2, 40])
def test_a_list_of_unknowns_is_read_whole(columns, count):
    run("fit one.csv --xscale log --save standard.json")
    readings = np.random.default_rng(0).uniform(10, 90, count).round(2)
    names = {"sample": [f"S{row}" for row in range(count)], "well": "A1"}
    pd.DataFrame(names | {"od": readings})[columns].to_csv("unknowns.csv", index=False)
    np.testing.assert_array_equal(table("invert standard.json unknowns.csv")["reading"], readings)
