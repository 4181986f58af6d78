"""Reading back what was saved."""

from os import PathLike
from typing import Any

from ogive.files.document import opened, read_network, read_tolerance
from ogive.fitting.approximation import Approximation
from ogive.fitting.result import Fit
from ogive.network import Network
from ogive.reports.document import read_fit


def load(path: str | PathLike[str]) -> Any:
    """Read back the `Network` or the `Fit` that `save` wrote, exactly.

    A file that is damaged, or comes from a newer ogive, raises a ValueError that says so.
    """
    with opened(path) as document:
        network = Network.of(read_network(document), read_tolerance(document))
        if "fit" not in document:
            return network
        if not document["fit"]["is_function"]:
            return read_fit(Fit, document, network)
        if network.inputs == 1:
            return read_fit(Approximation, document, network)
        from ogive.fitting.box import BoxApproximation  # SciPy's LAPACK is slow to import.

        return read_fit(BoxApproximation, document, network)
