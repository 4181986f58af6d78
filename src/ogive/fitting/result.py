"""A fit, as users see it."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from ogive.inference.features import Direction
from ogive.reports.document import save_fit
from ogive.reports.several import summarise_several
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

    def summary(self, direction: Direction = None) -> Summary:
        """The features, the units, the formula and the verdict: text that notebooks lay out."""
        return summarise_several(self) if self.network.inputs > 1 else summarise(self, direction)

    def plot(
        self,
        ax: Any = None,
        *,
        xlabel: str | Sequence[str] = "x",
        ylabel: str = "y",
        label: str | None = None,
        color: Any = None,
        features: bool | Literal["rise", "fall"] = True,
    ) -> "Figure":
        """Draw the data, the curve with its band and features, the single units and the residuals.

        `ax` is a Matplotlib Axes for the curve alone, or a pair for the curve and the residuals.
        Fits that are drawn on one Axes share it, each in its own `color` and under its `label`.
        `features` is False for no marks, or "rise" or "fall" for those of such a change.

        With several inputs, draw predicted against measured, the residuals and each input's effect.
        `xlabel` is then a name for each input. `ax` is one Axes, one more for each input, or all.
        """
        from ogive.pictures.effects import draw_effects  # Matplotlib is slow to import.
        from ogive.pictures.fit import Look, draw_fit

        if self.network.inputs > 1:
            return draw_effects(self.network, self.samples, ax, xlabel, ylabel)
        xlabel = xlabel if isinstance(xlabel, str) else ", ".join(xlabel)
        return draw_fit(self, ax, xlabel, ylabel, Look(label and str(label), color, features))

    def save(self, path: str | PathLike[str], samples: bool = False) -> None:
        """Write a JSON file that `ogive.load` reads back. It holds the data only with `samples`.

        Without them, a loaded fit lacks `residuals`, `outliers` and the dots in its plot.
        """
        save_fit(self, path, samples)
