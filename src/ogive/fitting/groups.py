"""The verb for related curves, and its result."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ogive.fitting import options
from ogive.fitting.inputs import read_samples, read_x
from ogive.fitting.result import Fit
from ogive.model.arrays import Rows
from ogive.reports.groups import summarise_groups
from ogive.reports.summary import Summary
from ogive.results.groups import JointResult
from ogive.solvers.constraints import PARAMETERS, Constraints
from ogive.solvers.groups.solve import Joint, solve_groups
from ogive.solvers.many.solve import MOST_UNITS
from ogive.solvers.task import Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class JointFit(JointResult, Mapping[Hashable, Fit]):
    """Related curves, fitted together. It maps the label of each group to its `Fit`."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __len__(self) -> int:
        return len(self.groups)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.groups)

    def __getitem__(self, label: Hashable) -> Fit:
        if label not in self._fits:
            self._fits[label] = self.fit_of(label, Fit)
        return self._fits[label]

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def summary(self) -> Summary:
        """What is shared, each group's own numbers, and how each compares with the first."""
        return summarise_groups(self, self)

    def plot(self, ax: Any = None, *, xlabel: str = "x", ylabel: str = "y") -> "Figure":
        """Draw the groups over each other. `ax` is as in `Fit.plot`."""
        from ogive.pictures.fit import draw_groups  # Matplotlib is slow to import.

        return draw_groups(self, ax, xlabel, ylabel)

    @cached_property
    def _fits(self) -> dict[Hashable, Fit]:
        return {}


def fit_groups(
    x: ArrayLike,
    y: ArrayLike,
    groups: Iterable[Hashable],
    units: int | None = None,
    *,
    shared: Iterable[str] = (),
    noise: options.NoiseKind = "auto",
    trials: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    offset: bool = True,
    linear: bool = False,
    fixed: options.Limits = None,
    bounds: options.Limits = None,
    monotone: Literal["increasing", "decreasing"] | None = None,
    loss: Literal["squared", "robust"] = "squared",
    xscale: Literal["linear", "log"] = "linear",
    absolute_sigma: bool = False,
) -> JointFit:
    """Fit related curves together, with one noise and some parameters in common.

    Parameters
    ----------
    x, y : as in `fit`, with the samples of all groups in any order.
    groups : a label for each sample.
    units : the number of sigmoids in each curve, at most 6. By default, one.
    shared : the parameters that all groups have in common: "offset", "height", "width",
        "midpoint" or, with `linear`, "slope". Curves that share all but the midpoint are parallel.
        With `trials`, the two plateaus are shared together.
    noise, trials, sigma, offset, linear, fixed, bounds, monotone, loss, xscale, absolute_sigma :
        as in `fit`. Limits hold for every group.

    Raises
    ------
    ValueError, TypeError
        For bad input, with the cause.

    Examples
    --------
    >>> dose, drug = np.tile([0.1, 0.3, 1, 3, 10, 30], 2), np.repeat(["old", "new"], 6)
    >>> response = dose / (dose + np.where(drug == "old", 4.0, 1.0))
    >>> joint = fit_groups(dose, response, drug, shared=("offset", "height"), xscale="log")
    >>> print(joint.compare("old", "new").value.round(6))
    4.0
    """
    scatter = options.read_noise(noise, sigma, absolute_sigma, trials, loss)
    options.check_trials(scatter, linear=linear)
    samples = read_samples(x, y, scatter, xscale, options.may_centre(fixed, bounds, offset, linear))
    if samples.u.ndim > 1:
        raise ValueError(f"fit_groups needs one input, but x has {samples.u.shape[1]}")
    constraints = options.read_constraints(samples.axis, fixed, bounds, offset, linear, monotone)
    options.check_slope(samples.domain[0], samples.axis, constraints)
    size = options.read_units(units, constraints)
    size, most = 1 if size is None else size, MOST_UNITS if trials is None else 1
    if not 1 <= size <= most:
        allowed = f"from 1 to {most}" if most > 1 else "1 with trials"
        raise ValueError(f"units must be {allowed} in fit_groups, not {size}")
    if samples.span[0] == samples.span[1]:
        raise ValueError(f"every x is {samples.domain[1]}, so there is no curve to fit")

    labels, group = _read_groups(groups, len(samples if samples.kept is None else samples.kept))
    present = group if samples.kept is None else group[samples.kept]
    for number in np.flatnonzero(np.bincount(present, minlength=len(labels)) == 0):
        raise ValueError(f"every row of group {labels[number]!r:.40} has a missing value (NaN)")
    task, names = Task(samples, size, constraints), _read_shared(shared, constraints, size)
    if trials is None and (spent := Joint(task, present, names).spent) > len(samples):
        raise ValueError(
            f"{len(labels):,} groups have {spent:,} free parameters, but there are only "
            f"{len(samples):,} points; share more, or use fewer units"
        )
    given = np.array(read_x(x, xscale)[0]).ravel()
    return JointFit(task, solve_groups(task, present, names), labels, given, group)


def _read_groups(groups: Iterable[Hashable], rows: int) -> tuple[list[Hashable], Rows]:
    """The labels in the order of their first rows, and the number of each row's."""
    if isinstance(groups, str) or not isinstance(groups, Iterable):
        raise TypeError(f"groups must hold a label for each y, not {groups!r:.40}")
    numbers: dict[Any, int] = {}
    given: Any = groups
    given = given.tolist() if getattr(groups, "dtype", np.dtype("M")).kind != "M" else groups
    try:
        group = np.array([numbers.setdefault(each, len(numbers)) for each in given], np.intp)
    except TypeError:
        raise TypeError(
            "groups must hold one label for each y, such as a text or a tuple"
        ) from None
    if len(group) != rows:
        raise ValueError(f"groups must have a label for each of the {rows} y, but has {len(group)}")
    for label, number in numbers.items():
        if str(label) in ("None", "nan", "NaT", "<NA>") and not isinstance(label, str):
            raise ValueError(
                f"groups[{np.argmax(group == number)}] is missing; label it or drop the row"
            )
    return list(numbers), group


def _read_shared(shared: Iterable[str], constraints: Constraints, units: int) -> tuple[str, ...]:
    names = (shared,) if isinstance(shared, str) else tuple(shared or ())
    for name in names:
        if not isinstance(name, str) or name not in PARAMETERS:
            raise ValueError(
                f"shared takes offset, height, width, midpoint or slope, not {name!r:.40}"
            )
    if "slope" in names and not constraints.linear:
        raise ValueError("the slope is that of linear=True; for one Hill slope, share the width")
    is_anchored = constraints.is_anchored(units)
    if ("bias" in names and not is_anchored.all()) or ("midpoint" in names and is_anchored.any()):
        raise ValueError("share the midpoint, or the bias if there are limits on the bias")
    return names
