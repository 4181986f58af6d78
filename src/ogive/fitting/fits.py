"""Many fits, as users see them."""

import operator
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ogive.extras import needs
from ogive.fitting.result import Fit
from ogive.inference.features import Direction
from ogive.reports.table import columns
from ogive.reports.warnings import in_words
from ogive.results.many import BatchResult
from ogive.solvers.status import Status

if TYPE_CHECKING:
    import pandas


class Fits(BatchResult):
    """A fit for each curve, as arrays in the shape of the curves. `fits[i]` is one `Fit`.

    `midpoint`, `width`, `height`, `weight` and `bias` have a last axis over the units, where
    unused ones are NaN. The statistics are worked out when they are first asked for.
    """

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("these are the fits of one curve: take it with fits[()]")
        return self.shape[0]

    def __iter__(self) -> Iterator[Fit]:
        if len(self.shape) != 1:
            raise TypeError(f"loop over numpy.ndindex(fits.shape): the shape is {self.shape}")
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Any) -> Fit:
        """One curve's fit. For a curve that is not `ok`, a ValueError says why there is none."""
        index = index if isinstance(index, tuple) else (index,)
        if len(index) != len(self.shape) or not all(hasattr(each, "__index__") for each in index):
            raise TypeError(f"give a whole number for each axis of {self.shape}, not {index!r:.60}")
        row = int(self._every.rows.reshape(self.shape)[tuple(map(operator.index, index))])
        if not self.ok.flat[row]:
            reason = Status(self.status.flat[row]).reason
            raise ValueError(f"curve {list(map(int, index))} has no fit: {reason}.")
        return Fit.of(self._solution(row))

    @cached_property
    def warnings(self) -> NDArray[np.object_]:
        """For each curve, a list of what is wrong with its fit. It is empty for a good fit."""
        return self.by_verdict(lambda verdict: in_words(verdict.caveats), object)

    def to_pandas(self, direction: Direction = None) -> "pandas.DataFrame":
        """A row for each curve, with the columns that `ogive batch` writes."""
        with needs("pandas", "to_pandas"):
            import pandas

        index: Any = pandas.RangeIndex(len(self._batch), name="curve")
        if len(self.shape) > 1:
            index = pandas.MultiIndex.from_product([range(n) for n in self.shape])
        return pandas.DataFrame(columns(self, direction), index=index)
