"""Reading back what was saved."""

from os import PathLike
from typing import Any

from ogive.files.document import opened, read_network
from ogive.fitting.approximation import Approximation
from ogive.fitting.result import Fit
from ogive.network import Network
from ogive.reports.document import read_fit


def load(path: str | PathLike[str]) -> Any:
    """Read back the `Network` or the `Fit` that `save` wrote, exactly.

    A file that is damaged, or comes from a newer ogive, raises a ValueError that says so.
    """
    with opened(path) as document:
        network = Network.of(read_network(document))
        if "fit" not in document:
            return network
        return read_fit(Approximation if document["fit"]["is_function"] else Fit, document, network)
