"""Formulas compiled as float, beside a minimax polynomial, AAA and a lookup table."""

import itertools
import re
import warnings

import numpy as np
from numpy.polynomial import chebyshev
from scipy.interpolate import AAA

import ogive
from benchmarks.gcc import compiled, floats
from benchmarks.measure import DATA, duration, figure, geometric_mean, print_table, timed
from benchmarks.suites import HELD_OUT, SMOOTH

_X = floats(-1, 1, 1_000_000)
_GRID = -np.cos(np.linspace(0, np.pi, 20_001))
_METHODS = "ogive", "polynomial", "AAA", "table"

_HORNER = "float y = c[N - 1]; int k; for (k = N - 2; k >= 0; k--) y = y * x + c[k]; return y;"
_CLENSHAW = """float a = 0, b = 0; int k;
for (k = N - 1; k > 0; k--) { const float t = 2 * x * a + (c[k] - b); b = a; a = t; }
return x * a + (c[0] - b);"""
_BARYCENTRIC = """float above = 0, below = 0; int k;
for (k = 0; k < N; k += 3) {
    float share;
    if (x == c[k]) return c[k + 1];
    share = c[k + 2] / (x - c[k]); above += share * c[k + 1]; below += share;
}
return above / below;"""
_LOOKUP = """const float t = (x + 1) * ((N - 1) / 2.0f); const int i = t < N - 2 ? (int)t : N - 2;
return c[i] + (t - i) * (c[i + 1] - c[i]);"""


def _source(body, constants):
    numbers = ", ".join(f"{float(each)!r}f" for each in constants)
    head = f"#define N {len(constants)}\nstatic const float c[N] = {{{numbers}}};\n"
    return f"{head}float f(float x) {{ {body} }}\n", len(constants)


def _network(function, tol):
    source = ogive.approximate(function, (-1, 1), tol=tol, dtype="float32").network.export(
        "c", dtype="float32"
    )
    yield source, len(re.findall(r"\df\b", source[source.index("y = 0.0f") :])) - 1


def _remez(y, degree):
    """The minimax series on the grid, and its error."""
    reference = np.linspace(0, len(_GRID) - 2, degree + 2).astype(int)
    for _ in range(30):
        system = np.column_stack(
            [chebyshev.chebvander(_GRID[reference], degree), (-1.0) ** np.arange(degree + 2)]
        )
        *series, ripple = np.linalg.solve(system, y[reference])
        error = y - chebyshev.chebval(_GRID, series)
        lobes = np.split(np.arange(len(y)), np.flatnonzero(np.diff(error > 0)) + 1)
        reference = [lobe[abs(error[lobe]).argmax()] for lobe in lobes]
        if abs(error).max() < 1.01 * abs(ripple) or len(reference) < degree + 2:
            break
        while len(reference) > degree + 2:  # Drop an end, or the lowest peak with a neighbour.
            low = abs(error[reference]).argmin()
            if len(reference) == degree + 3 or low in (0, len(reference) - 1):
                del reference[0 if abs(error[reference[0]]) < abs(error[reference[-1]]) else -1]
            else:
                low -= abs(error[reference[low - 1]]) < abs(error[reference[low + 1]])
                del reference[low : low + 2]
    return np.array(series), abs(error).max()


def _polynomial(function, tol):
    """By Horner's rule where floats can bear it, and else by Clenshaw's."""
    for degree in range(1, 400):
        series, error = _remez(function(_GRID), degree)
        if error < tol:
            if degree < 30:
                yield _source(_HORNER, chebyshev.cheb2poly(series))
            yield _source(_CLENSHAW, series)


def _rational(function, tol):
    x = _GRID[::10].astype(np.float32).astype(float)
    for terms in range(2, 60):
        with warnings.catch_warnings(action="ignore"):
            found = AAA(x, function(x), rtol=0, max_terms=terms)
        if abs(found(_GRID) - function(_GRID)).max() < tol:
            constants = [found.support_points, found.support_values, found.weights]
            yield _source(_BARYCENTRIC, np.column_stack(constants).ravel())


def _table(function, tol):
    """Even steps. Each entry is moved by half the sag beside it, which halves the error."""
    for count in itertools.accumulate(itertools.repeat(1.01), np.multiply, initial=8):
        x = np.linspace(-1, 1, int(count))
        y = function(x)
        sag = np.pad(function((x[1:] + x[:-1]) / 2) - (y[1:] + y[:-1]) / 2, 1, "edge")
        y += (sag[1:] + sag[:-1]) / 4
        if abs(np.interp(_GRID, x, y) - function(_GRID)).max() < tol:
            yield _source(_LOOKUP, y)


def _measure(method, function, tol):
    """Bytes, nanoseconds and error over tolerance, of the first source that holds; or else NaN."""
    truth, x = function(_X), _X.astype(np.float32)
    for source, constants in itertools.islice(method(function, tol), 12):
        code = compiled(source)
        y, seconds = timed(lambda code=code: code(x))
        if (error := abs(y - truth).max() / tol) <= 1:
            return 4 * constants, 1e9 * seconds / len(x), error
    return np.nan, np.nan, np.nan


def _units(function, tol):
    return [
        ogive.approximate(function, (-1, 1), tol=tol, dtype=dtype).network.units
        for dtype in ("float32", "float64")
    ]


def _type_k():
    table = np.loadtxt(DATA / "curves" / "thermocouple_type_k.csv", delimiter=",", skiprows=1)
    celsius, emf = table[table[:, 0] >= -200].T
    rows = []
    for dtype in "float32", "float64":
        fit, seconds = timed(lambda dtype=dtype: ogive.fit(emf, celsius, tol=0.05, dtype=dtype))
        error = abs(compiled(fit.network.export("c", dtype=dtype), dtype)(emf) - celsius).max()
        rows.append([dtype, fit.network.units, f"{error:.4f} °C", duration(seconds)])
    print_table(
        "Type K within 0.05 °C", ["Precision", "Units", "Largest error in C", "Time to fit"], rows
    )


def run() -> None:
    rows, methods = [], (_network, _polynomial, _rational, _table)
    for (title, suite), share in itertools.product(
        {"smooth suite": SMOOTH, "held out": HELD_OUT}.items(), (1e-4, 1e-5)
    ):
        cases = [(each, share * np.ptp(each(_GRID))) for each in suite.values()]
        single, double = np.array([_units(*case) for case in cases]).T
        sizes, times, errors = np.array(
            [[_measure(each, *case) for case in cases] for each in methods]
        ).transpose(2, 0, 1)
        rows.append(
            [
                f"{title}, {share:.0e}",
                f"{single.sum()} / {double.sum()}",
                f"{(single / double).max():.2f}",
                f"{errors[0].max():.2f}",
                *(
                    " / ".join(figure(geometric_mean(each[each > 0])) for each in costs)
                    for costs in (sizes, times)
                ),
                " / ".join(str((each < sizes[0]).sum()) for each in sizes[1:]),
                " / ".join(str(np.isnan(each).sum()) for each in sizes),
            ]
        )
    print_table(
        f"Compiled as float ({' / '.join(_METHODS)})",
        [
            "Functions, tolerance",
            "Units in all, float / double",
            "Worst ratio",
            "Worst error / tolerance",
            "Bytes",
            "ns a call",
            "Peer has fewer bytes",
            "Out of reach",
        ],
        rows,
    )
    if DATA.exists():
        _type_k()
