"""Functions of several inputs to a tolerance, beside tensor Chebyshev interpolation."""

import itertools
import math

import numpy as np
from numpy.polynomial import chebyshev
from scipy.interpolate import BarycentricInterpolator

import ogive
from benchmarks.measure import duration, one_core, print_table, timed
from benchmarks.simulators import FURTHER, LISTED, fluid_density, unit

SHARE = 1e-4
FUNCTIONS = {
    "water density": (fluid_density("Water"), [(280, 360), (1, 200)]),
    "Franke": FURTHER["Franke"],
    "Ishigami": LISTED["Ishigami"],
    "sin πab + c/(1 + d²)": (lambda a, b, c, d: np.sin(np.pi * a * b) + c / (1 + d**2), unit(4)),
    "Friedman 1": LISTED["Friedman 1"],
    "OTL circuit": LISTED["OTL circuit"],
}


def interpolate(function, box, sizes):
    """The coefficients of the polynomial through a grid of Chebyshev points."""
    nodes = [chebyshev.chebpts1(size) for size in sizes]
    axes = (np.interp(each, [-1, 1], ends) for each, ends in zip(nodes, box, strict=True))
    values = function(*(each.ravel() for each in np.meshgrid(*axes, indexing="ij"))).reshape(sizes)
    for each in nodes:
        values = np.tensordot(
            values, np.linalg.inv(chebyshev.chebvander(each, len(each) - 1)), (0, 1)
        )
    return values


def evaluate(coefficients, box, x):
    values = np.broadcast_to(coefficients, (len(x), *coefficients.shape))
    for column, ends, size in zip(x.T, box, coefficients.shape, strict=True):
        basis = chebyshev.chebvander(np.interp(column, ends, [-1, 1]), size - 1)
        values = np.einsum("pi...,pi->p...", values, basis)
    return values


def least_grid(function, box, x, y, tol):
    """The peer is told the true error, and pays only for its last grid."""

    def error_along(column, size):
        """If the other inputs cost nothing."""
        nodes = np.interp(chebyshev.chebpts1(size), [-1, 1], box[column])
        lines = [function(*np.where(np.arange(len(box)) == column, node, x).T) for node in nodes]
        basis = BarycentricInterpolator(nodes, np.eye(size))(x[:, column])
        return abs(np.vecdot(basis.T, lines, axis=0) - y).max()

    columns, turns = range(len(box)), itertools.cycle(range(len(box)))
    sizes = [next(n for n in itertools.count(2) if error_along(j, n) <= tol) for j in columns]
    while abs(evaluate(interpolate(function, box, sizes), box, x) - y).max() > tol:
        sizes[next(turns)] += 1
    return sizes


def row(name, function, box):
    x = np.random.default_rng(0).uniform(*np.transpose(box), (10**6, len(box)))
    y = function(*x.T)
    tol = SHARE * np.ptp(y)
    found, seconds = timed(lambda: ogive.approximate(lambda x: function(*x.T), box, tol=tol), 1)
    sizes = least_grid(function, box, x[:1000], y[:1000], tol)
    peer = timed(lambda: interpolate(function, box, sizes))[1]
    units, error = found.network.units, abs(found(x) - y).max() / tol
    ours = [f"{units} ({units * (len(box) + 2) + 1})", f"{found.calls:,}", duration(seconds)]
    return [name, len(box), *ours, f"{error:.2f}", f"{math.prod(sizes):,}", duration(peer)]


def run():
    ogive.approximate("x1 * x2", unit(2))
    with one_core():
        rows = [row(name, *each) for name, each in FUNCTIONS.items()]
    header = ["Function", "Inputs", "Units (numbers)", "Calls", "Time", "Largest error / tol"]
    header += ["Chebyshev: calls and numbers", "Time"]
    print_table("To 1e-4 of the range, checked on a million points", header, rows)
