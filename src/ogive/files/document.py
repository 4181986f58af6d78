"""The JSON file of a network. `docs/file-format.md` describes it."""

import contextlib
import json
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np

from ogive.files.atomic import replacing
from ogive.model.arrays import Array, finite_floats
from ogive.model.axis import Axis, Scale
from ogive.model.sigmoid_sum import Parameters, SigmoidSum
from ogive.model.tolerance import Tolerance

FORMAT = "ogive"
VERSION = 2
MOST_BYTES = 500_000_000


def save_network(network: SigmoidSum, path: str | PathLike[str], **sections: Any) -> None:
    """Write a network, and any further sections. Python's floats survive JSON to the bit."""
    document = {"format": FORMAT, "version": VERSION, "network": network, **sections}
    text = json.dumps(plain(document), indent=2, allow_nan=False)
    # A list of numbers reads better on one line.
    text = re.sub(r'\[\n[^\[\]{}"]*\]', lambda found: f"[{' '.join(found[0][1:-1].split())}]", text)
    if len(text) >= MOST_BYTES:
        raise ValueError(f"{path} would be over {MOST_BYTES // 10**6} MB; save it without samples")
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def plain(value: Any) -> Any:
    """What strict JSON can hold: lists for arrays, text for dates, null for infinity and NaN."""
    if isinstance(value, SigmoidSum):
        axis = {name: each for name, each in vars(value.axis).items() if np.size(each)}
        claim = {"tolerance": held} if (held := getattr(value, "tolerance", None)) else {}
        value = {"axis": axis, "domain": value.domain, **value.centred._asdict(), **claim}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "M":
        numbers = np.array(value, dtype=object)
        numbers[~np.isfinite(value)] = None
        return numbers.tolist()
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def with_infinities(values: Any) -> Array:
    """Read back numbers among which null stands for infinity."""
    array = np.array(values, dtype=float)
    array[np.isnan(array)] = np.inf
    return array


@contextlib.contextmanager
def opened(path: str | PathLike[str]) -> Iterator[dict[str, Any]]:
    """The document in a file. Any fault in it, found here or in the block, names the file."""
    if Path(path).stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is not an ogive model: it is over {MOST_BYTES // 10**6} MB")
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or not an ogive model: bad JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{path} is not an ogive model: it lacks "format": "{FORMAT}"')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"{path} is damaged: its format version is {version!r:.40}")
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer ogive; "
            f"this one reads up to version {VERSION}, so upgrade it"
        )
    try:
        yield document
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks the entry {error}") from None
    except (ValueError, TypeError, IndexError, OverflowError, AttributeError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def read_network(document: dict[str, Any], key: str = "network") -> SigmoidSum:
    entries = document[key]
    scale, origin = entries["axis"]["scale"], finite_floats(entries["axis"]["origin"], "origin")
    if scale not in get_args(Scale):
        raise ValueError(f"there is no axis scale {scale!r:.40}")
    parameters = Parameters(*(entries[name] for name in Parameters._fields))
    shape = np.shape(parameters.slope)  # () for one input, else (inputs,).
    if shape and not len(parameters.weight):
        parameters = parameters._replace(weight=np.empty((0, *shape)))
    fits_scale = scale == "linear" or (not shape and abs(origin) < 1e8)
    fits_shape = np.shape(parameters.weight)[1:] == shape and origin.shape in ((), shape)
    if not (fits_shape and fits_scale):
        raise ValueError("the axis, the weights and the slope do not agree")
    knee, names = (
        finite_floats(entries["axis"].get("knee", []), "knee"),
        entries["axis"].get("names", []),
    )
    if not {knee.shape, np.shape(names)} <= {(0,), origin.shape} - {()} or (knee < 0).any():
        raise ValueError(
            "the axis needs a name, and a knee of 0 or more, for each input or for none"
        )
    origins = tuple(origin.tolist()) if origin.ndim else float(origin)
    switches = tuple(map(int, entries["axis"].get("switches", [])))
    axis = Axis(scale, origins, tuple(knee.tolist()), tuple(map(str, names)), switches)
    return SigmoidSum.on_axis(axis, parameters, _read_domain(entries["domain"], scale, shape))


def read_tolerance(document: dict[str, Any]) -> Tolerance | None:
    if (entries := document["network"].get("tolerance")) is None:
        return None
    asked = Tolerance.read(entries["tol"] or None, entries["rtol"] or None, entries["dtype"])
    if not 0 <= entries["spare"] <= 1:
        raise ValueError("the spare share of a tolerance must be from 0 to 1")
    return asked._replace(spare=float(entries["spare"]))


def _read_domain(ends: Any, scale: Scale, shape: tuple[int, ...]) -> tuple[Any, Any] | None:
    if ends is None:
        return None
    array = np.array(ends, "datetime64[us]") if scale == "date" else finite_floats(ends, "domain")
    if array.shape != (2, *shape) or not np.all(array[0] <= array[1]):
        raise ValueError("the domain must be a least and a greatest x")
    low, high = array.tolist() if array.dtype.kind == "f" and not shape else array
    return low, high
