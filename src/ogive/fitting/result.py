"""A fit, as users see it."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from ogive.reports.document import save_fit
from ogive.reports.summary import Summary, summarise
from ogive.reports.warnings import FitWarning, in_words
from ogive.results.fit import FitResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fit(FitResult):
    """A fitted network, with its errors, its uncertainty and a verdict. Call it like a function.

    The statistics are worked out when they are first asked for.
    """

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    def warnings(self) -> list[FitWarning]:
        """What is wrong and what to do, as texts with a `code` and `units`. A good fit has none."""
        return in_words(self.assessment.verdict.caveats)

    def summary(self) -> Summary:
        """The units with their errors, the formula and the verdict: text that notebooks lay out."""
        return summarise(self)

    def plot(
        self, ax: Any = None, *, xlabel: str | Sequence[str] = "x", ylabel: str = "y"
    ) -> "Figure":
        """Draw the data, the curve with its band, the single units and the residuals.

        `ax` is a Matplotlib Axes for the curve alone, or a pair for the curve and the residuals.

        With several inputs, draw predicted against measured, and each input's effect. `xlabel` is
        then a name for each input, and `ax` one Axes, or one more for each input.
        """
        from ogive.pictures.effects import draw_effects  # Matplotlib is slow to import.
        from ogive.pictures.fit import draw_fit

        if self.network.inputs > 1:
            return draw_effects(self.network, self.samples, ax, xlabel, ylabel)
        label = xlabel if isinstance(xlabel, str) else ", ".join(xlabel)
        return draw_fit(self, ax, label, ylabel)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a JSON file that `ogive.load` reads back. It holds up to 10,000 samples too."""
        save_fit(self, path)
