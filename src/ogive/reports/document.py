"""A fit's section in the file of its network. `docs/file-format.md` describes it."""

import re
from os import PathLike
from typing import Any

import numpy as np

from ogive.files.document import read_network, save_network, with_infinities
from ogive.inference.assessment import Assessment
from ogive.inference.uncertainty import NoiseLaw, StandardErrors, Uncertainty
from ogive.inference.verdict import Caveat, Concern, Verdict
from ogive.model.arrays import Array, Rows, as_count, finite_floats
from ogive.network import Network
from ogive.reports.warnings import in_words
from ogive.results.fit import FitResult, Score
from ogive.solvers.laws import LAWS
from ogive.solvers.noise import Noise
from ogive.solvers.samples import Samples
from ogive.solvers.status import Status


def save_fit(
    fit: FitResult, path: str | PathLike[str], with_samples: bool, is_function: bool = False
) -> None:
    uncertainty, verdict = fit.assessment.uncertainty, fit.assessment.verdict
    section: dict[str, Any] = {"status": fit.status, **fit.score._asdict()}
    warnings = in_words(verdict.caveats)
    section |= {
        "warnings": [{"code": each.code, "units": each.units, "text": each} for each in warnings],
        "is_function": is_function,
        "is_weighted": fit.is_weighted,
        "is_approximation": verdict.is_approximation,
        "unknown": {
            name: [(name, unit) in verdict.unknown for unit in range(count)]
            for name, count in _counts(fit.network).items()
        },
        "uncertainty": uncertainty._asdict(),
    }
    if uncertainty.band_root is uncertainty.root:
        del section["uncertainty"]["band_root"]
    if np.isnan(uncertainty.validation):
        del section["uncertainty"]["validation"], section["uncertainty"]["doubt"]
    if uncertainty.at_levels is None:
        del section["uncertainty"]["at_levels"]
    if with_samples:
        samples = fit.require_samples()
        section["samples"] = {
            "u": samples.u,
            "y": samples.y,
            "sigma": samples.noise.sigma,
            "span": samples.span,
            "gap_rows": np.flatnonzero(False if samples.kept is None else ~samples.kept),
            "outliers": fit.set_aside,
        }
    save_network(fit.network, path, fit=section)


def read_fit(kind: type[FitResult], document: dict[str, Any], network: Network) -> FitResult:
    section = document["fit"] if document["version"] > 1 else _from_format_1(document["fit"])
    points, gaps, outliers = (as_count(section[name], name) for name in Score._fields[:3])
    rmse, max_error = (_number(section[name], name) for name in Score._fields[3:])
    if min(rmse, max_error) < 0:
        raise ValueError("an error cannot be negative")
    score = Score(points, gaps, outliers, rmse, max_error)
    uncertainty = _read_uncertainty(section["uncertainty"], network)
    if (section["is_function"] and "samples" not in section) or network.domain is None:
        raise ValueError("a fit needs a domain, and that of a function its samples too")
    data = _read_samples(section["samples"], network, score) if "samples" in section else ()
    if data:  # Not every file states this beside its samples.
        uncertainty = uncertainty._replace(least_dose=data[0].least_dose)
    assessment = Assessment(uncertainty, _read_verdict(section, network))
    fit = kind(network, Status(section["status"]), score, assessment, *data)
    fit.is_weighted |= bool(section.get("is_weighted"))
    return fit


def _from_format_1(section: dict[str, Any]) -> dict[str, Any]:
    """Its warnings are only sentences, and its noise is constant."""

    def with_code(text: str) -> dict[str, Any]:
        code = next((each for each in Concern if text.lower().startswith(each)), None)
        numbers = re.findall(r"\d+", "".join(re.findall(r"units? (?:\d+(?:, | and )?)+", text)))
        units = [int(number) - 1 for number in numbers]
        return {"code": code or Concern.OUT_OF_REACH, "units": units, "text": text}

    law = NoiseLaw("none" if section["is_function"] else "constant")
    uncertainty = section["uncertainty"] | {"law": law._asdict(), "gaps": []}
    warnings = list(map(with_code, section["warnings"]))
    return section | {"warnings": warnings, "uncertainty": uncertainty}


def _read_uncertainty(entries: dict[str, Any], network: Network) -> Uncertainty:
    shapes = dict.fromkeys(StandardErrors._fields, network.height.shape)
    shapes |= {"offset": (), "weight": network.weight.shape, "slope": np.shape(network.slope)}
    stderr = (_shaped(entries["stderr"][name], shape, name)[()] for name, shape in shapes.items())
    rows = network.weight.size + 2 * network.units + 1 + network.inputs
    names = ["root"] + ["band_root"] * ("band_root" in entries)
    counts = [rows, rows + 2 * network.units * (len(entries[names[-1]]) > rows)]
    roots = [
        _shaped(entries[name], (count, len(entries[name][0])), name)
        for name, count in zip(names, counts, strict=False)
    ]
    gaps = finite_floats(_shaped(entries["gaps"], (len(entries["gaps"]), 3), "gaps"), "gaps")
    doubt = entries.get("doubt") and read_network(entries, "doubt")
    if doubt and (doubt.domain is None or not doubt.inputs == network.inputs > 1):
        raise ValueError("the doubt needs a domain, and the network's several inputs")
    noise, freedom = (_number(entries[name], name) for name in ("noise", "freedom"))
    return Uncertainty(
        StandardErrors(*stderr),
        roots[0],
        roots[-1],
        noise,
        freedom,
        _read_law(entries["law"]),
        gaps,
        None if (least := entries.get("least_dose")) is None else _number(least, "least_dose"),
        _number(entries["validation"], "validation") if "validation" in entries else np.nan,
        doubt or None,
        _number(entries["at_levels"], "at_levels") if "at_levels" in entries else None,
    )


def _read_law(entries: dict[str, Any]) -> NoiseLaw:
    if entries["kind"] not in ("none", "binomial", *LAWS["kind"]):
        raise ValueError(f"{entries['kind']!r:.40} is no kind of noise")
    correlation, unit = (_number(entries[name], name) for name in ("correlation", "unit"))
    names = [name for name in ("profile", "sigma_profile") if name in entries]
    profiles = {name: tuple(_shaped(entries[name], (4,), name).tolist()) for name in names}
    return NoiseLaw(entries["kind"], bool(entries["is_given"]), correlation, unit, **profiles)


def _read_verdict(section: dict[str, Any], network: Network) -> Verdict:
    caveats = (
        Caveat(Concern(each["code"]), tuple(map(int, each["units"])), text=str(each["text"]) or "?")
        for each in section["warnings"]
    )
    unknown = frozenset(
        (name, unit)
        for name, count in _counts(network).items()
        for unit in np.flatnonzero(_shaped(section["unknown"][name], (count,), name)).tolist()
    )
    return Verdict(tuple(caveats), bool(section["is_approximation"]), unknown)


def _counts(network: Network) -> dict[str, int]:
    return dict.fromkeys(["midpoint", "width", "height"], network.units) | {"offset": 1}


def _read_samples(entries: dict[str, Any], network: Network, score: Score) -> tuple[Samples, Rows]:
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
    rows = kept if score.gaps else None
    return Samples(network.axis, u, y, Noise(sigma), network.domain, (low, high), rows), outliers


def _shaped(values: Any, shape: tuple[int, ...], name: str) -> Array:
    array = with_infinities(values)
    if array.shape != shape and (array.size or 0 not in shape):
        raise ValueError(f"{name} has shape {array.shape} where {shape} is needed")
    return array.reshape(shape)


def _number(value: Any, name: str) -> float:
    return float(_shaped(value, (), name))
