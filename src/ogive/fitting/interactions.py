"""`explain` with several inputs."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ogive.analysis.interactions import TermsReading, read_interactions
from ogive.files.document import plain
from ogive.fitting.inputs import read_values
from ogive.model.arrays import as_floats
from ogive.network import Network
from ogive.reports.interactions import summarise_interactions
from ogive.reports.summary import Summary
from ogive.results.explanation import InteractionsResult
from ogive.solvers.samples import Samples

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Interactions(InteractionsResult):
    """What `ogive.explain` found with several inputs. Print it; see also `plot` and `to_dict`."""

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def summary(self) -> Summary:
        """The polynomial, and the units behind each term: text that notebooks lay out."""
        return summarise_interactions(self)

    def plot(self) -> "Figure":
        """Draw the size of each term, and each unit's part in it."""
        from ogive.pictures.interactions import draw_interactions

        return draw_interactions(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything, as the lists and numbers that JSON can hold. Coefficients are by name."""
        readings = {"given": _by_name(self.given), "refit": self.refit and _by_name(self.refit)}
        return dict(plain(vars(self) | readings | {"variables": self.variables}))


def _by_name(reading: TermsReading) -> dict[str, Any]:
    return reading._asdict() | {"coefficients": reading.coefficients.by_name()}


def explain_several(
    network: Network, samples: Samples | None, x: Any, y: Any, degree: int
) -> Interactions:
    if x is None and y is None and samples is not None:
        x, y = samples.x, samples.y
    if x is None:
        raise ValueError("explain needs points: give x, or a fit that holds its samples")
    x = network.points(x).reshape(-1, network.inputs)
    is_kept = ~np.isnan(x).any(axis=1)
    if y is not None:
        if (y := np.ravel(as_floats(y, "y"))).shape != is_kept.shape:
            raise ValueError(f"x has {len(x):,} rows, but y has {len(y):,} values")
        is_kept &= ~np.isnan(y)
        y = read_values(y, "y")[is_kept]
    if not is_kept.any():
        raise ValueError("there is nothing to explain: every row has a gap")
    x = read_values(x, "x")[is_kept]
    read_values(network.height, "height")
    found = read_interactions(network, x, y, degree)
    return Interactions(degree, int(is_kept.sum()), int(np.sum(~is_kept)), *found)
