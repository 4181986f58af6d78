"""Fit an electrode's open-circuit potential, and discharge a cell with it in PyBaMM.

    python examples/electrode_pybamm.py [FILE]

FILE holds stoichiometry and potential in volts, for either electrode of an LG M50 cell. Without it,
the curve is the graphite one in PyBaMM (Chen et al., J. Electrochem. Soc. 167, 080534, 2020).
"""

import os
import sys
from pathlib import Path

import numpy as np

import ogive

os.environ["PYBAMM_DISABLE_TELEMETRY"] = "true"

import pybamm

if len(sys.argv) > 1:
    stoichiometry, potential = ogive.read_table(sys.argv[1]).curve().columns
else:
    folder = Path(pybamm.__file__).parent / "input" / "parameters" / "lithium_ion" / "data"
    table = np.loadtxt(folder / "graphite_LGM50_ocp_Chen2020.csv", delimiter=",")
    stoichiometry, potential = table[1:237].T  # The other rows are padding, not measurements.

fit = ogive.fit(stoichiometry, potential, 6)
formula = fit.network.export("tanh")
print(f"U(x) = {formula}")
print(f"The fit is within {1000 * fit.rmse:.2f} mV RMS of {len(potential)} points.")


def fitted_potential(x):
    """The same text can stand in a BPX file, as the electrode's "OCP [V]"."""
    return eval(formula, {"x": x, "tanh": pybamm.tanh, "exp": pybamm.exp})


def discharge(changes):
    parameters = pybamm.ParameterValues("Chen2020")
    parameters.update(changes)
    simulation = pybamm.Simulation(pybamm.lithium_ion.SPMe(), parameter_values=parameters)
    return simulation.solve([0, 4000])  # At 1C, until the voltage reaches its lower limit.


electrode = "Positive" if np.median(potential) > 2 else "Negative"
published, fitted = discharge({}), discharge({f"{electrode} electrode OCP [V]": fitted_potential})
for label, solution in ("published", published), ("fitted", fitted):
    print(f"With the {label} formula: {solution['Discharge capacity [A.h]'].entries[-1]:.3f} A·h")
times = np.linspace(0, min(published.t[-1], fitted.t[-1]), 500)
gap = fitted["Voltage [V]"](times) - published["Voltage [V]"](times)
print(f"The two discharge curves differ by {1000 * np.sqrt(np.mean(gap**2)):.1f} mV RMS.")
