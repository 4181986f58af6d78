"""Measured electrode curves, beside the published formulas and ten runs of SciPy."""

import json
from functools import partial

import numpy as np
from scipy.special import expit

import ogive
from benchmarks.measure import DATA, duration, print_table, timed
from benchmarks.peer import best_of_ten

CURVES = {
    "graphite_LGM50_ocp_Chen2020.csv": ("Chen graphite", 4),
    "nmc_LGM50_ocp_Chen2020.csv": ("Chen NMC", 4),
    "graphite_ocp_Ecker2015.csv": ("Ecker graphite", 5),
    "nco_ocp_Ecker2015.csv": ("Ecker NCO", 5),
}


def run() -> None:
    folder = DATA / "battery"
    if not folder.is_dir():
        print("\nThe electrode curves are skipped: ../shared/data is absent.")
        return
    published = json.loads((folder / "published_fits.json").read_text("utf-8"))
    rows = []
    for file, (name, units) in CURVES.items():
        x, y = np.loadtxt(folder / file, delimiter=",")[slice(*published[file]["rows"])].T
        fit, ours = timed(partial(ogive.fit, x, y, units))
        rival, theirs = timed(partial(best_of_ten, x, y, units), 1)
        errors = (
            1000 * fit.rmse,
            1000 * np.sqrt(np.mean((rival(x) - y) ** 2)),
            published[file]["rmse_mV"],
        )
        rows.append(
            [name, units, *(f"{each:.2f}" for each in errors), duration(ours), duration(theirs)]
        )
    header = [
        "Curve",
        "Units",
        "ogive, mV",
        "SciPy's best of ten",
        "Published formula",
        "ogive's time",
        "SciPy's",
    ]
    print_table("Electrode curves", header, rows)

    reactions = json.loads((folder / "msmr_graphite.json").read_text("utf-8"))["reactions"]
    midpoint, share, omega = (
        np.array([each[key] for each in reactions]) for key in ("U0", "X", "omega")
    )
    width, potential = omega * 8.314462618 * 298.15 / 96485.33212, np.linspace(0.05, 1, 1000)
    fit, seconds = timed(
        partial(ogive.fit, potential, expit((midpoint - potential[:, None]) / width) @ share, 6)
    )
    found = np.array([fit.network.midpoint, fit.network.width, -fit.network.height])
    worst = abs(found / [midpoint, width, share] - 1).max()
    print(f"\nSix reactions: 18 parameters to {worst:.0e} (relative) in {duration(seconds)}.")
