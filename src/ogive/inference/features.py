"""The features of a curve's main change, with their intervals."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ogive.inference.bands import quantile
from ogive.inference.landmarks import find_main_change, new_grid
from ogive.inference.linearised import FAR, Linearised, Reading
from ogive.model.arrays import Array, Flags, Rows
from ogive.model.axis import Axis

Direction: TypeAlias = Literal["rise", "fall"] | None

FEATURES = ("start", "peak", "x_half", "rate", "x_rate", "x_lag", "x_bend", "area")

_PLACES = [row for row, name in enumerate(FEATURES) if name.startswith("x_")]
_RATE, _LAG, _AREA = map(FEATURES.index, ["rate", "x_lag", "area"])
_SIGNS = {None: 0.0, "rise": 1.0, "fall": -1.0}
_BY_CHANCE = 3.5  # The best of many places for a step in pure noise shows so many standard errors.
_MOST_PEAKS = 4  # Of the slope, among which the steepest may be in doubt.


class Estimate(NamedTuple):
    """A value, with the ends of its confidence interval."""

    value: Any
    lower: Any
    upper: Any


class Features(dict[str, Estimate]):
    """An `Estimate` for each feature, as `features["rate"]` or `features.rate`."""

    def __getattr__(self, name: str) -> Estimate:
        if name not in self:
            raise AttributeError(f"there is no feature {name!r}; there are {', '.join(self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]

    @classmethod
    def of(cls, found: Array, axis: Axis, origin: Any = 0.0) -> "Features":
        """From what `read_features` gives, with any shape for the curves."""
        return cls(
            (name, Estimate(*(axis.to_x(ends + origin) if name.startswith("x_") else ends)))
            for name, ends in zip(FEATURES, found, strict=True)
        )


def read_direction(direction: Direction) -> float:
    if not isinstance(direction, str | None) or direction not in _SIGNS:
        raise ValueError(f'direction must be "rise" or "fall", not {direction!r:.40}')
    return _SIGNS[direction]


@np.errstate(all="ignore")
def read_features(fits: Linearised, level: float, direction: float) -> Array:
    """For each feature its value, lower end and upper end, with shape (features, 3, curves).

    Each is a smooth function of the curve, so its error follows from the curve's own.
    """
    # Powers of the weights would overflow if x were very large or small.
    unit = np.ldexp(1.0, np.frexp(fits.span[1] - fits.span[0])[1])
    found = _read_features(fits.in_units_of(unit), level, direction)
    found[_PLACES] *= unit
    found[_RATE] /= unit
    found[_AREA] *= unit
    return found


def _read_features(fits: Linearised, level: float, direction: float) -> Array:
    places = np.empty((3 + 3 * min(max(fits.units, 1), _MOST_PEAKS), len(fits.noise)))
    limits = np.vstack([fits.span, fits.has_zero, fits.noise])
    find_main_change(fits.table, limits, direction, new_grid(fits.units), places)
    is_absent, factor = np.isnan(places[0]), quantile(level, fits.freedom)
    places[:, is_absent] = fits.span[0, is_absent]
    factor = np.where(np.isinf(fits.noise), np.inf, factor)

    levels = fits.read(places[:3])
    start, peak, half = (levels.at(slice(place, place + 1)) for place in range(3))
    change = peak - start
    above_half = Reading(half.value, half.shifts - start.shifts - change.shifts / 2)
    half_error = above_half.stderr / abs(fits.values(places[2:3], 1))
    half_error = np.hypot(half_error, _error_in_gap(fits, places[2:3]))
    ends = _even(levels.value[:2], factor * fits.stderr(levels.at(slice(2)), places[:2]))
    integral = fits.read(fits.span, -1)
    area = integral.at(1) - integral.at(0)
    area_error = np.hypot(area.stderr, _area_of_gaps(fits))
    rate, x_rate, x_lag, x_bend = _of_slope(fits, start, places[3:], factor)

    x_half = _even(places[2], factor * half_error[0])
    found = np.array(
        [
            ends[:, 0],
            ends[:, 1],
            x_half,
            rate,
            x_rate,
            x_lag,
            x_bend,
            _even(area.value, factor * area_error),
        ]
    )
    # Where an interval runs into an end of the data, the true place may lie anywhere beyond.
    low, high = np.where(fits.has_zero, -np.inf, fits.span[0]), fits.span[1]
    for row in map(FEATURES.index, ["x_half", "x_rate", "x_bend"]):
        found[row, 1, found[row, 1] <= low], found[row, 2, found[row, 2] >= high] = -np.inf, np.inf

    # The tangent may then be one that lies before the data too.
    is_early = found[FEATURES.index("x_rate"), 1] == -np.inf
    found[_LAG, 1, is_early] = -np.inf
    found[_LAG, 2] = np.where(x_rate[0] <= low, np.fmax(x_lag[2], x_rate[2]), x_lag[2])
    if fits.is_chance:
        found[:2] = found[:2].round(12).clip(0, 1)

    # A change that may be none has no place, and may go either way.
    if len(
        vague := np.flatnonzero(
            ~(abs(change.value[0]) > np.fmax(factor, _BY_CHANCE) * change.stderr[0])
        )
    ):
        for row in _PLACES:
            found[row, 1, vague], found[row, 2, vague] = -np.inf, np.inf
        steepest = abs(rate[1:, vague]).max(axis=0)
        found[_RATE][1:, vague] = -steepest, steepest
    found[0 if direction else _PLACES[0] : _AREA, :, is_absent] = np.nan
    found[_RATE, 0, is_absent] = np.nan if direction else 0.0
    return found


def _of_slope(fits: Linearised, start: Reading, places: Array, factor: Array) -> list[Array]:
    """The rate, its place, the lag and the bend.

    Of several peaks, the one that is surest to be high gives the value, so that a spike which is
    drawn through one or two samples does not. All that may be the highest count in the interval.
    """
    peaks, bends = (
        places[::3],
        np.vstack([places[1::3], places[2::3]]) if len(places) > 3 else places[1:2],
    )
    rise, rate = fits.read(peaks) - start, fits.read(peaks, 1)
    left, right, gap_error = fits.gap_around(peaks)
    # A rate is skewed: a sharp step may be far steeper still, but not far flatter.
    spread = np.exp(factor * np.hypot(rate.stderr, 2 * gap_error / (right - left)) / rate.value)
    rates = np.array([rate.value, rate.value / spread, rate.value * spread])
    run, in_gap = rise.value / rate.value, factor * _error_in_gap(fits, peaks)
    lag = Reading(peaks - run, (run * rate.shifts - rise.shifts) / rate.value)
    blur = _resolution(fits)
    reach = np.hypot(_reach_of_peak(fits, peaks, 1, factor), np.hypot(in_gap, blur / 2))
    x_rate, x_lag = _even(peaks, reach), _even(lag.value, np.hypot(factor * lag.stderr, in_gap))
    # A skew carries the bend along with the steepest point, further than its linear terms show.
    carried = np.tile(
        np.hypot(reach if fits.has_skews else in_gap, blur), (len(bends) // len(peaks), 1)
    )
    x_bend = _even(bends, np.hypot(_reach_of_peak(fits, bends, 2, factor), carried))
    if len(peaks) == 1:
        return [each[:, 0] for each in (rates, x_rate, x_lag, x_bend)]

    sign, bend = np.sign(rate.value[0]), fits.read(bends, 2)
    is_rival = _may_be_highest(rate, factor)
    steepest = np.where(is_rival & (sign * rate.value > 0), abs(rates).min(axis=0), -1).argmax(
        axis=0
    )
    found = [_hull(each, steepest, is_rival) for each in (rates, x_rate, x_lag)]
    is_sharp = np.vstack([is_rival, _may_be_highest(bend, factor)[len(peaks) :]])
    sureness = np.fmax(sign * bend.value - factor * bend.stderr, -FAR)
    sharpest = np.where(is_sharp & (bends <= found[1][0]), sureness, -np.inf).argmax(axis=0)
    return [*found, _hull(x_bend, sharpest, is_sharp)]


def _may_be_highest(peaks: Reading, factor: Array) -> Flags:
    lead = peaks.at(slice(1)) - peaks
    return ~(abs(lead.value) > factor * lead.stderr)


def _hull(estimates: Array, chosen: Rows, counts: Flags) -> Array:
    """The chosen value, with an interval that holds those of all that count."""
    value, lower, upper = estimates
    ends = np.where(counts, lower, np.inf).min(axis=0), np.where(counts, upper, -np.inf).max(axis=0)
    return np.array([value[chosen, np.arange(len(chosen))], *ends])


def _reach_of_peak(fits: Linearised, u: Array, order: int, factor: Array) -> Array:
    """How far a derivative's peak may move. At an end of the change, its slope holds it there."""
    slope = fits.read(u, order + 1)
    excess = np.fmax(factor * slope.stderr - abs(slope.value), 0.0)
    return np.where(excess > 0, excess / abs(fits.values(u, order + 2)), 0.0)


def _error_in_gap(fits: Linearised, u: Array) -> Array:
    """The further error of a gap, as one in u."""
    left, right, error = fits.gap_around(u)
    if not error.any():
        return error
    share = error / abs(fits.values(right) - fits.values(left))
    return np.where(error > 0, (right - left) * np.fmin(share, 0.5), 0.0)


def _area_of_gaps(fits: Linearised) -> Array:
    """The further error of the area. That in a gap has the shape of half an ellipse."""
    curve, left, right, error = fits.gaps.T
    squares = (np.pi / 4 * (right - left) * error) ** 2
    return np.asarray(np.sqrt(np.bincount(curve.astype(int), squares, len(fits.noise))))


def _resolution(fits: Linearised) -> Array:
    """A grid of units that were not free to move blurs a peak by about its own width."""
    is_grid = (fits.units > _MOST_PEAKS) & ~fits.root[:, : 2 * fits.units].any(axis=(0, 1))
    return np.where(
        is_grid & (fits.noise > 0), abs(1 / fits.parameters.weight).min(axis=0, initial=np.inf), 0.0
    )


def _even(value: Array, reach: Array) -> Array:
    reach = np.fmin(reach, np.inf)  # NaN comes from 0·∞.
    return np.array([value, value - reach, value + reach])
