import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import ogive
from ogive.files.atomic import replacing

X = np.linspace(0, 10, 60)
Y = 2 * expit(X - 4) + 0.05 * np.random.default_rng(0).normal(size=60)
DATES = np.datetime64("2024-01-01T06") + (X * 1000).astype("timedelta64[h]")


@pytest.fixture
def saved(tmp_path):
    ogive.fit(X, Y).save(tmp_path / "fit.json")
    return tmp_path / "fit.json"


def test_a_network_comes_back_to_the_bit(tmp_path):
    values = np.random.default_rng(0).normal(size=(3, 9)) * np.geomspace(1e-300, 1e300, 9)
    network = ogive.Network(*values, offset=1 / 3, slope=-0.1)
    network.save(tmp_path / "net.json")
    assert ogive.load(tmp_path / "net.json") == network


@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        (X, Y, {}),
        (X, Y, {"units": 0}),
        (X, Y, {"units": 5}),
        (
            X + 1e9,
            np.where(X > 9, np.nan, Y),
            {"sigma": 1 + X, "linear": True, "absolute_sigma": True},
        ),
        (X, Y + 9 * (X[7] == X), {"xscale": "log", "loss": "robust"}),
        (DATES, Y, {"fixed": {"offset": 0}}),
        (X, Y, {"fixed": {"offset": 0, "height": 2, "midpoint": [4], "width": 1}}),
        (X[:4], Y[:4], {"units": 1}),
    ],
)
def test_a_fit_comes_back_whole(tmp_path, x, y, options):
    fit = ogive.fit(x, y, **options)
    fit.save(tmp_path / "fit.json", samples=True)
    for loaded in ogive.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit)):
        assert (loaded.network, loaded.network.domain) == (fit.network, fit.network.domain)
        assert (loaded.summary(), loaded.status) == (fit.summary(), fit.status)
        np.testing.assert_array_equal(loaded.residuals, fit.residuals)
        np.testing.assert_array_equal(loaded.outliers, fit.outliers)
        np.testing.assert_array_equal(loaded.covariance, fit.covariance)
        np.testing.assert_array_equal(
            loaded.band(x, observation=True), fit.band(x, observation=True)
        )


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (X, {}),
        (X, {"sigma": 0.02 + X / 100, "noise": "constant"}),
        (X - X[0], {"xscale": "log", "loss": "robust"}),
        (DATES, {}),
    ],
)
def test_a_fit_answers_the_same_without_its_samples(tmp_path, x, options):
    fit, path = ogive.fit(x, Y, **options), tmp_path / "fit.json"
    fit.save(path)
    assert not any(repr(value) in path.read_text() for value in Y.tolist())
    loaded = ogive.load(path)
    assert loaded.summary() == fit.summary()
    for ask in (
        lambda fit: fit.band(x, observation=True),
        lambda fit: fit.crossings(fraction=0.3),
        lambda fit: fit.features(),
        lambda fit: fit.invert([0.5, 1.0, 9.0]),
    ):
        assert repr(ask(loaded)) == repr(ask(fit))
    for need in lambda: loaded.residuals, lambda: loaded.save(path, samples=True):
        with pytest.raises(ValueError, match="samples=True"):
            need()


def test_samples_are_saved_on_request_however_many(tmp_path):
    x = np.linspace(0, 10, 50_000)
    fit = ogive.fit(x, expit(x - 4) + 0.1 * np.random.default_rng(0).normal(size=len(x)), 1)
    fit.save(tmp_path / "fit.json", samples=True)
    np.testing.assert_array_equal(ogive.load(tmp_path / "fit.json").residuals, fit.residuals)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: '{"a": 1}', "not an ogive model"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer ogive"),
        (lambda text: text.replace('"bias"', '"bais"'), "lacks the entry 'bias'"),
        (lambda text: text.replace('"weight": [', '"weight": [1, ', 1), "one entry"),
        (lambda text: text.replace('"linear"', '"cubic"'), "cubic"),
    ],
)
def test_a_damaged_file_is_named(saved, spoil, cause):
    saved.write_text(spoil(saved.read_text()))
    with pytest.raises(ValueError, match=f"fit.json.*{cause}"):
        ogive.load(saved)


def test_the_file_is_strict_json(tmp_path):
    ogive.fit(X[:4], Y[:4], 1).save(tmp_path / "fit.json")
    document = json.loads((tmp_path / "fit.json").read_text(), parse_constant=pytest.fail)
    assert document["fit"]["uncertainty"]["noise"] is None


def test_a_failed_write_leaves_the_old_file_and_no_other(saved):
    before = saved.read_bytes()
    with pytest.raises(KeyboardInterrupt), replacing(saved) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere.net\.json"):
        ogive.Network(1, 0, 1).save(tmp_path / "nowhere" / "net.json")


def test_warnings_keep_their_codes_and_units_in_any_format(tmp_path):
    fit = ogive.fit(X, Y, 1, bounds={"height": (0, 1.9)})
    fit.save(tmp_path / "fit.json")
    old = Path(__file__).with_name("format-1") / "dose.json"
    for each in fit, ogive.load(tmp_path / "fit.json"), ogive.load(old):
        (warning,) = pickle.loads(pickle.dumps(each.warnings))
        assert (warning.code, warning.units) == ("bound reached", (0,))
        assert warning.startswith("Bound reached: the height of unit 1 ")


@pytest.mark.parametrize(
    ("version", "name"),
    [(1, name) for name in ("network", "dose", "dates", "function", "several")]
    + [(2, name) for name in ("growing", "trials", "gaps")],
)
def test_files_of_every_format_still_open_whole(version, name):
    folder = Path(__file__).with_name(f"format-{version}")
    loaded = ogive.load(folder / f"{name}.json")
    expected = json.loads((folder / "expected.json").read_text())[name]
    np.testing.assert_allclose(loaded(expected["x"]), expected["y"], rtol=1e-12)
    assert type(loaded).__name__ == expected["type"]
    if name != "network":
        np.testing.assert_allclose(loaded.band(expected["x"]), expected["band"], rtol=1e-9)
        np.testing.assert_allclose(loaded.stderr.height, expected["stderr"], rtol=1e-12)
        assert np.sqrt(np.nanmean(loaded.residuals**2)) == pytest.approx(loaded.rmse, rel=1e-6)
        assert loaded.warnings == expected["warnings"]
        assert "f(x) = " in loaded.summary()


def test_a_surrogate_of_format_2_still_opens_whole():
    folder = Path(__file__).with_name("format-2")
    loaded = ogive.load(folder / "named.json")
    expected = json.loads((folder / "expected.json").read_text())["named"]
    dose, ph = np.transpose(expected["x"])
    x = {"pH": ph, "dose (mg)": dose}
    assert loaded.network.names == ("dose (mg)", "pH") and loaded.network.axis.knee == (0.7, 0)
    np.testing.assert_allclose(loaded(x), expected["y"], rtol=1e-12)
    np.testing.assert_allclose(loaded.band(x), expected["band"], rtol=1e-9)
    assert loaded.validation_rmse == expected["validation"] and loaded.warnings == []
    assert "logarithmic" in loaded.summary()
