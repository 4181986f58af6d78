"""Size, error bars and the verdict."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import ogive
from ogive.reports.summary import with_error

X = np.linspace(0, 1, 300)


def noisy_steps(seed, units, x=X):
    rng = np.random.default_rng(seed)
    midpoint = (np.arange(units) + rng.uniform(0.35, 0.65, units)) / units
    height = rng.uniform(0.5, 1.5, units) * rng.choice([-1, 1], units)
    truth = ogive.Network.from_steps(midpoint, rng.uniform(0.03, 0.08, units) / units, height)
    return truth, truth(x) + 0.1 * truth(x).std() * rng.normal(size=len(x))


def test_well_separated_steps_are_counted_and_draw_no_warning():
    fits = [(1 + seed % 4, ogive.fit(X, noisy_steps(seed, 1 + seed % 4)[1])) for seed in range(100)]
    assert sum(fit.network.units == units for units, fit in fits) >= 97
    assert sum(not fit.warnings for _, fit in fits) >= 95


@pytest.mark.parametrize("points", [12, 1_000_000])
def test_one_step_stays_one_step_at_any_size(points):
    x, seeds = np.linspace(0, 1, points), range(50 if points < 100 else 2)
    sizes = [
        ogive.fit(
            x, expit((x - 0.5) / 0.1) + 0.03 * np.random.default_rng(seed).normal(size=points)
        ).network.units
        for seed in seeds
    ]
    assert np.mean(np.equal(sizes, 1)) >= 0.9


def test_a_noisy_wave_is_smoothed_and_its_band_covers_it():
    truth, rng = np.sin(40 * X), np.random.default_rng(0)
    fits = [ogive.fit(X, truth + 0.07 * rng.normal(size=300)) for _ in range(20)]
    assert np.sqrt(np.mean([(fit(X) - truth) ** 2 for fit in fits])) < 0.025
    assert (
        0.92
        < np.mean([(low < truth) & (truth < high) for low, high in (fit.band(X) for fit in fits)])
        < 0.99
    )
    assert not any(fit.warnings for fit in fits)


@pytest.mark.parametrize("seed", range(15))
def test_too_many_units_still_behave_between_the_samples(seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.random(40))
    between = np.linspace(x[0], x[-1], 5001)
    fit = ogive.fit(x, expit((x - 0.5) / 0.08) + 0.03 * rng.normal(size=40), 8)
    assert abs(fit(between) - expit((between - 0.5) / 0.08)).max() < 0.2
    assert fit.warnings


def test_the_certified_values_of_rat42(shared_data):
    y, x = np.loadtxt(shared_data / "nist" / "Rat42.dat", skiprows=60).T
    fit = ogive.fit(x, y, 1, offset=False)
    network, stderr = fit.network, fit.stderr
    np.testing.assert_allclose(
        [*network.height, *-network.bias, *network.weight],
        [72.462237576, 2.6180768402, 0.067359200066],
        rtol=2e-8,
    )
    np.testing.assert_allclose(
        [*stderr.height, *stderr.bias, *stderr.weight],
        [1.7340283401, 0.088295217536, 0.0034465663377],
        rtol=1e-6,
    )
    assert fit.warnings == []


@pytest.mark.parametrize(
    ("name", "most_units", "rmse"),
    [
        ("curves/sunflower.csv", 2, 3.3),
        ("curves/thermocouple_type_k.csv", 15, 0.0003),
        ("curves/titanium.csv", 6, 0.012),
        # For NIST's files, a little over the certified model's residual standard deviation.
        ("nist/ENSO.dat", 84, 2.3),
        ("nist/Eckerle4.dat", 9, 0.007),
        ("nist/Filip.dat", 4, 0.0035),
        ("nist/Gauss3.dat", 7, 2.3),
        ("nist/Hahn1.dat", 6, 0.085),
        ("nist/Misra1a.dat", 2, 0.11),
        ("nist/Pontius.dat", 2, 0.00022),
        ("nist/Rat43.dat", 2, 29),
        ("nist/Thurber.dat", 3, 14),
        ("nist/Wampler1.dat", 6, 0.01),
    ],
)
def test_measured_curves_with_default_settings(shared_data, name, most_units, rmse):
    fit = ogive.fit(*ogive.read_table(shared_data / name).curve().columns)
    assert fit.network.units <= most_units
    assert fit.rmse <= rmse


@pytest.mark.parametrize("loss", ["squared", "robust"])
def test_intervals_cover_the_truth_95_times_in_100(loss):
    from benchmarks.noisy import coverage

    for name, share in coverage(1000 if loss == "squared" else 400, loss=loss).items():
        assert 0.93 <= share <= 0.97 or (loss == "robust" and 0.91 <= share <= 0.98), name


@pytest.mark.parametrize(
    ("concern", "y", "options"),
    [
        ("Too few units", expit((X - 0.3) / 0.02) + expit((X - 0.7) / 0.02), {"units": 1}),
        ("Units cancel", (X - 0.5) ** 2 * 400, {"units": 2}),
        ("Step too narrow", 1.0 * (X > 0.5), {}),
        ("Plateau not reached", expit((X - 1) / 0.2), {}),
        ("Not determined", expit((X - 0.5) / 0.05), {"units": 3}),
        ("Bound reached", expit((X - 0.5) / 0.05), {"units": 1, "bounds": {"height": (0, 0.99)}}),
    ],
)
def test_each_concern_is_raised(concern, y, options):
    fit = ogive.fit(X, y + 0.01 * np.random.default_rng(0).normal(size=300), **options)
    assert any(warning.startswith(concern) for warning in fit.warnings)
    assert concern in fit.summary()


def test_true_jumps_stay_and_noise_on_a_steep_stretch_makes_none(shared_data):
    x = np.arange(100.0)
    jumps = ogive.fit(
        x, (x > 30) - 0.8 * (x > 70) + 0.02 * np.random.default_rng(0).normal(size=100)
    )
    assert (jumps.network.width < 0.2).tolist() == [True, True]
    file = shared_data / "battery" / "graphite_LGM50_ocp_Chen2020.csv"
    x, y = np.loadtxt(file, delimiter=",")[1:237].T
    assert ogive.fit(x, y).network.width.min() > 0.4 * np.diff(x).mean()


def test_a_weak_compound_is_not_given_a_confident_ec50():
    dose, rng = np.repeat([0, *np.geomspace(0.001, 10, 9)], 3), np.random.default_rng(0)
    for _ in range(50):
        fit = ogive.fit(dose, 100 / (1 + dose / 50) + rng.normal(0, 3, 30), 1, xscale="log")
        assert any(each.startswith("Plateau not reached") for each in fit.warnings)


def test_a_season_has_no_share_of_its_change():
    fit = ogive.fit(X, expit((X - 0.3) / 0.03) - 0.98 * expit((X - 0.7) / 0.03))
    with pytest.raises(ValueError, match="rises and falls"):
        fit.crossings(fraction=0.5)
    assert [each.x for each in fit.crossings(0.5)] == pytest.approx([0.3, 0.7], abs=0.002)


def test_repeats_reveal_a_misfit_that_neighbours_do_not():
    dose = np.repeat(np.arange(8), 6)
    y = expit(dose - 3.5) + 0.1 * (-1) ** dose + 0.01 * np.random.default_rng(0).normal(size=48)
    assert any(warning.startswith("Too few units") for warning in ogive.fit(dose, y, 1).warnings)


def test_as_many_parameters_as_points_gives_no_error_bars():
    fit = ogive.fit([0, 1, 2, 3], [0.1, 0.3, 0.75, 0.9], 1)
    assert np.isinf(fit.stderr.midpoint).all()
    assert fit.warnings
    assert fit.band(1.5) == (-np.inf, np.inf)


@given(
    st.integers(0, 10**6),
    st.floats(-8, 8),
    st.floats(-8, 8),
    st.floats(-1e3, 1e3),
    st.floats(-1e3, 1e3),
    st.booleans(),
    st.booleans(),
)
def test_shifting_scaling_mirroring_and_reordering(
    seed, x_power, y_power, x_shift, y_shift, flip_x, flip_y
):
    x = np.linspace(0, 1, 90)
    y = noisy_steps(seed, 1 + seed % 3, x)[1]
    x_scale, y_scale = (-1) ** flip_x * 10**x_power, (-1) ** flip_y * 10**y_power
    order = np.random.default_rng(seed).permutation(90)
    moved_x = (x + x_shift) * x_scale
    # Noise that may follow the signal depends on where y is 0.
    plain = ogive.fit(x, y, noise="constant")
    moved = ogive.fit(moved_x[order], ((y + y_shift) * y_scale)[order], noise="constant")
    np.testing.assert_allclose(moved(moved_x) / y_scale - y_shift, plain(x), atol=1e-5)
    assert [each.split(":")[0] for each in moved.warnings] == [
        each.split(":")[0] for each in plain.warnings
    ]
    if not plain.warnings:
        np.testing.assert_allclose(
            np.sort(moved.stderr.midpoint), np.sort(plain.stderr.midpoint) * abs(x_scale), rtol=1e-3
        )


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (33.8371, 0.887, "33.84 ± 0.89"),
        (123456.7, 2345.0, "123500 ± 2300"),
        (-0.001, 0.5, "0.00 ± 0.50"),
        (2.0412e-7, 3.3e-9, "(2.041 ± 0.033)e-7"),
        (1.7e9 + 300.123, 0.21, "1700000300.12 ± 0.21"),
        (0.4, 0.0, "0.4"),
        (1.0, np.inf, "1 (not determined)"),
        (np.datetime64("2024-05-01T07:00"), 3.14, "2024-05-01 ± 3.1"),
    ],
)
def test_values_are_rounded_to_their_errors(value, error, text):
    assert with_error(value, error) == text


def test_a_notebook_gets_the_same_numbers_as_a_table():
    fit = ogive.fit(X, noisy_steps(0, 2)[1])
    cell = with_error(fit.network.width[1], fit.stderr.width[1])
    assert cell in fit.summary()
    assert f">{cell}</td>" in fit.summary()._repr_html_()
