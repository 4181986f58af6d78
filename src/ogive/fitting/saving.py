"""A fit's section in the file of its network, and `load`."""

from os import PathLike
from typing import Any

import numpy as np

from ogive.analysis.trust.assessment import Assessment
from ogive.analysis.trust.uncertainty import StandardErrors, Uncertainty
from ogive.analysis.trust.verdict import Verdict
from ogive.files.document import opened, read_network, save_network, with_infinities
from ogive.fitting.approximation import Approximation
from ogive.fitting.result import Fit, Score
from ogive.model.arrays import Array, as_count, finite_floats
from ogive.model.network import Network
from ogive.solvers.driver import Status
from ogive.solvers.samples import Samples

MOST_SAVED_SAMPLES = 10_000


def save_fit(fit: Fit, path: str | PathLike[str]) -> None:
    section = {"status": fit.status, **fit.score._asdict(), **fit.assessment.verdict._asdict()}
    uncertainty = fit.assessment.uncertainty
    section["uncertainty"] = entries = uncertainty._asdict()
    section["is_function"] = isinstance(fit, Approximation)
    if uncertainty.band_root is uncertainty.root:
        del entries["band_root"]
    samples = fit.samples
    if samples is not None and len(samples) <= MOST_SAVED_SAMPLES:
        gaps = np.flatnonzero(False if samples.kept is None else ~samples.kept)
        section["samples"] = {
            "u": samples.u,
            "y": samples.y,
            "sigma": samples.sigma,
            "span": samples.span,
            "gap_rows": gaps,
            "outliers": samples.outliers,
        }
    save_network(fit.network, path, fit=section)


def load(path: str | PathLike[str]) -> Any:
    """Read back the `Network` or the `Fit` that `save` wrote, exactly.

    A file that is damaged, or comes from a newer ogive, raises a ValueError that says so.
    """
    with opened(path) as document:
        network = read_network(document)
        return _read_fit(document["fit"], network) if "fit" in document else network


def load_network(path: str | PathLike[str]) -> Network:
    """The network in a saved network or fit."""
    with opened(path) as document:
        return read_network(document)


def _read_fit(section: dict[str, Any], network: Network) -> Fit:
    points, gaps, outliers = (as_count(section[name], name) for name in Score._fields[:3])
    rmse, max_error = (_number(section[name], name) for name in Score._fields[3:])
    if min(rmse, max_error) < 0:
        raise ValueError("an error cannot be negative")
    score = Score(points, gaps, outliers, rmse, max_error)
    assessment = Assessment(
        _read_uncertainty(section["uncertainty"], network), _read_verdict(section, network)
    )
    samples = _read_samples(section["samples"], network, score) if "samples" in section else None
    kind = Approximation if section["is_function"] else Fit
    if (kind is Approximation and samples is None) or network.domain is None:
        raise ValueError("a fit needs a domain, and that of a function its samples too")
    return kind(network, Status(section["status"]), score, assessment, samples)


def _read_uncertainty(entries: dict[str, Any], network: Network) -> Uncertainty:
    shapes = dict.fromkeys(StandardErrors._fields, network.height.shape)
    shapes |= {"offset": (), "weight": network.weight.shape, "slope": np.shape(network.slope)}
    stderr = (_shaped(entries["stderr"][name], shape, name)[()] for name, shape in shapes.items())
    rows = network.weight.size + 2 * network.units + 1 + network.inputs
    roots = [
        _shaped(entries[name], (rows, len(entries[name][0])), name)
        for name in ["root"] + ["band_root"] * ("band_root" in entries)
    ]
    noise, freedom = (_number(entries[name], name) for name in ("noise", "freedom"))
    return Uncertainty(StandardErrors(*stderr), roots[0], roots[-1], noise, freedom)


def _read_verdict(section: dict[str, Any], network: Network) -> Verdict:
    warnings = section["warnings"]
    if not isinstance(warnings, list) or not all(isinstance(each, str) for each in warnings):
        raise ValueError("warnings must be a list of texts")
    counts = dict.fromkeys(["midpoint", "width", "height"], network.units) | {"offset": 1}
    unknown = {
        name: _shaped(section["unknown"][name], (count,), name).astype(bool).tolist()
        for name, count in counts.items()
    }
    return Verdict(tuple(warnings), bool(section["is_approximation"]), unknown)


def _read_samples(entries: dict[str, Any], network: Network, score: Score) -> Samples:
    def column(name: str, *shape: int) -> Array:
        return finite_floats(_shaped(entries[name], shape, name), name)

    inputs = network.weight.shape[1:]
    u, y = column("u", score.points, *inputs), column("y", score.points)
    sigma = None if entries["sigma"] is None else column("sigma", score.points)
    gap_rows = column("gap_rows", score.gaps)
    kept = ~np.isin(np.arange(score.points + score.gaps), gap_rows)
    if network.domain is None or not 0 < score.points == kept.sum():
        raise ValueError("the samples do not agree with the fit")
    low, high = column("span", 2, *inputs)
    outliers = np.flatnonzero(np.isin(np.arange(score.points), column("outliers", score.outliers)))
    return Samples(
        network.axis,
        u,
        y,
        sigma,
        network.domain,
        (low, high),
        kept if score.gaps else None,
        outliers,
    )


def _shaped(values: Any, shape: tuple[int, ...], name: str) -> Array:
    array = with_infinities(values)
    if array.shape != shape and (array.size or 0 not in shape):
        raise ValueError(f"{name} has shape {array.shape} where {shape} is needed")
    return array.reshape(shape)


def _number(value: Any, name: str) -> float:
    return float(_shaped(value, (), name))
