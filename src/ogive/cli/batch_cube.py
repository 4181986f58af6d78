"""`ogive batch` on a Zarr or NetCDF cube.

The work goes on in a folder beside the output, whose name ends in ".partial". It holds a record of
the run, the result so far, and a mark for each finished chunk. The result takes the output's name
only when every chunk has its mark.
"""

import hashlib
import itertools
import json
import math
import shutil
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ogive import __version__
from ogive.cli.common import note
from ogive.cli.progress import progress_bar
from ogive.extras import needs
from ogive.files.atomic import replacing
from ogive.reports.summary import counted, tally
from ogive.tables.table import naming
from ogive.threads import core_count, in_threads

with needs("xarray", "ogive batch on a cube"):
    import dask  # noqa: F401
    import xarray as xr
    import zarr  # noqa: F401

from ogive.files.cubes import coordinates_along, is_dated, open_cube
from ogive.xarray import fit

Region = dict[str, slice]

_CHUNK_VALUES = 4_000_000
# A chunk of zeros must be written too: integers have no fill value, so a missing one is undefined.
_ZARR: dict[str, Any] = {"consolidated": True, "zarr_format": 2, "write_empty_chunks": True}


@dataclass(frozen=True)
class Run:
    """All that a worker must know to fit a chunk."""

    source: Path
    output: Path
    variable: str
    dim: str
    x: str  # The coordinate along it.
    sigma: str | None
    weighting: str  # The keyword under which that variable is passed on.
    model: dict[str, Any]
    sizes: dict[str, int]  # Of the other dimensions.
    chunks: dict[str, int]

    @property
    def folder(self) -> Path:
        return self.output.with_name(self.output.name + ".partial")

    @property
    def result(self) -> Path:
        return self.folder / "unfinished"

    @property
    def marks(self) -> Path:
        return self.folder / "finished-chunks"

    def regions(self) -> list[Region]:
        cuts = (
            [slice(i, min(i + self.chunks[name], size)) for i in range(0, size, self.chunks[name])]
            for name, size in self.sizes.items()
        )
        return [dict(zip(self.sizes, each, strict=True)) for each in itertools.product(*cuts)]

    def fit(self, cube: xr.Dataset, **options: Any) -> xr.Dataset:
        options[self.weighting] = cube[self.sigma] if self.sigma else None
        found = fit(cube[self.variable], self.dim, x=self.x, **self.model, **options)
        return found.drop_encoding()


def plan_run(
    file: str,
    output: str,
    dim: str | None,
    variable: str | None,
    sigma: str | None,
    weighting: str,
    model: dict[str, Any],
    curves: int | None,
) -> Run:
    """Choose the variable, its dimension and the chunks. Nothing is written yet."""
    source, target = Path(file).resolve(strict=True), Path(output).resolve()
    if source in target.parents or target.with_name(target.name + ".partial") in source.parents:
        raise ValueError(f"{output}: the output and the input must not lie within each other")
    if target.suffix.lower() in (".csv", ".nc"):
        raise ValueError(f"{output}: the result for a cube is a Zarr folder")
    with naming(file), open_cube(source) as cube:
        names = [name for name, each in cube.data_vars.items() if each.ndim > 1]
        sigma = sigma and _chosen(sigma, list(cube.variables), [], weighting)
        likely = [
            name
            for name in names
            if name != sigma and dim in (None, *cube[name].dims, *cube[name].coords)
        ]
        array = cube[_chosen(variable, names, likely or names, "variable")]
        dim, x = _dim_and_x(array, dim)
        sizes = {str(name): size for name, size in array.sizes.items() if name != dim}
        stored = array.encoding.get("preferred_chunks", {})
        chunks = _chunks(sizes, stored, curves or _CHUNK_VALUES // max(array.sizes[dim], 1) + 1)
    return Run(source, target, str(array.name), dim, x, sigma, weighting, model, sizes, chunks)


def fit_cube(run: Run, threads: int | None, scheduler: str | None) -> None:
    record = _record(run)
    if _is_complete(run, record):
        note(f"{run.output} is already complete")
        return
    _begin(run, record)
    regions = list(enumerate(run.regions()))
    finished = {mark.name for mark in run.marks.iterdir()}
    left = [(number, region) for number, region in regions if str(number) not in finished]
    total = math.prod(run.sizes.values())
    note(
        f"{run.source}: {counted(total, 'curve')} of {run.variable!r} along {run.x!r}, "
        f"in {counted(len(regions), 'chunk')}"
        + f"; resuming with {len(left):,} left"
        * bool(finished)
    )
    done = total - sum(_size(region) for _, region in left)
    try:
        with progress_bar("curves", total, done) as advance:
            if scheduler:
                _on_cluster(run, left, scheduler, advance)
            else:
                _on_threads(run, left, threads or core_count(), advance)
    except KeyboardInterrupt:
        note(f"\nStopped. The same command resumes from {run.folder}")
        raise
    if run.output.is_dir():  # It is empty, but on Windows even that is in the way.
        run.output.rmdir()
    run.result.rename(run.output)
    shutil.rmtree(run.marks)
    (run.folder / "run.json").unlink()
    if not any(run.folder.iterdir()):
        run.folder.rmdir()
    note(f"Saved {run.output}\n{_tally(run)}")


def _tally(run: Run) -> str:
    """It is read from the result, which may be the work of several runs and machines."""
    statuses: Counter[str] = Counter()
    warned = failed = 0
    with open_cube(run.output) as result:
        for region in run.regions():
            part = result[["status", "ok", "warnings"]].isel(region).load()
            statuses.update(part.status.values.ravel().tolist())
            warned += int((part.ok & (part.warnings != 0)).sum())
            failed += int((~part.ok).sum())
    return tally(statuses, warned, failed)


def fit_chunk(run: Run, chunk: tuple[int, Region], **options: Any) -> int:
    """Read, fit and write one chunk. Doing it twice does no harm. Returns its count of curves."""
    number, region = chunk
    with open_cube(run.source) as cube:
        found = run.fit(cube.isel(region), **{"threads": 1} | options)
        unplaced = [name for name, each in found.variables.items() if not {*each.dims} & {*region}]
        found = found.drop_vars([*unplaced, *found.indexes]).load()
    found.to_zarr(run.result, region=region, **_ZARR)
    (run.marks / str(number)).touch()
    return _size(region)


def _on_threads(
    run: Run, chunks: list[tuple[int, Region]], threads: int, advance: Callable[[int], None]
) -> None:
    stop = threading.Event()

    def report(count: int) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        advance(count)

    job = partial(fit_chunk, run, progress=report, threads=max(threads // max(len(chunks), 1), 1))
    in_threads(job, chunks, threads, on_exit=stop.set)


def _on_cluster(
    run: Run, chunks: list[tuple[int, Region]], address: str, advance: Callable[[int], None]
) -> None:
    with needs("xarray", "--scheduler"):
        import distributed

    cluster: Any = distributed
    with cluster.Client(address, timeout=10) as client:
        if not client.nthreads():
            note(f"Waiting for workers to join {address}")
        tasks = client.map(partial(fit_chunk, run), chunks, key="ogive-fit", pure=False)
        for task in cluster.as_completed(tasks):
            try:
                advance(task.result())
            except (cluster.KilledWorker, cluster.client.FutureCancelledError) as error:
                raise OSError(
                    f"the cluster lost a chunk ({type(error).__name__}); see that its scheduler "
                    "runs and its workers have memory enough, then repeat the command to resume"
                ) from None


def _dim_and_x(array: xr.DataArray, given: str | None) -> tuple[str, str]:
    """The dimension of the curves and the coordinate along it. The user may name either."""
    if given in array.coords and given not in array.dims and array[given].ndim == 1:
        return str(array[given].dims[0]), str(given)
    along = {str(dim): coordinates_along(array, str(dim)) for dim in array.dims}
    dated = [dim for dim, names in along.items() if any(is_dated(array[each]) for each in names)]
    dim = _chosen(given, [*along], ["time"] if "time" in along else dated, "dim")
    if along[dim]:
        return dim, _chosen(None, along[dim], along[dim], "x")
    if not given:
        raise ValueError(f"{dim!r} has no coordinate; --dim {dim} fits against 0, 1, 2, ...")
    note(f"{dim!r} has no coordinate, so x is its index: 0, 1, 2, ...")
    return dim, dim


def _chosen(given: str | None, names: list[Any], likely: list[Any], option: str) -> str:
    if given in names or (given is None and len(likely) == 1):
        return given or str(likely[0])
    problem = f"there is no {given!r}; " if given else ""
    raise ValueError(f"{problem}choose --{option} among {[str(name) for name in names]}")


def _chunks(sizes: dict[str, int], stored: dict[str, int], curves: int) -> dict[str, int]:
    """Halve or double the stored chunks, so that each is read few times, to about this size."""
    chunks = {name: max(min(stored.get(name, size), size), 1) for name, size in sizes.items()}
    while math.prod(chunks.values()) > curves:
        name = next(name for name, size in chunks.items() if size > 1)
        chunks[name] = -(-chunks[name] // 2)
    for name in reversed(sizes):
        while chunks[name] < sizes[name] and 2 * math.prod(chunks.values()) <= curves:
            chunks[name] = min(2 * chunks[name], sizes[name])
    return chunks


def _size(region: Region) -> int:
    return math.prod(each.stop - each.start for each in region.values())


def _record(run: Run) -> dict[str, str]:
    """What the result depends on. Reading the input would take as long as fitting it."""
    digest = hashlib.sha256()
    for path in sorted(run.source.rglob("*")) if run.source.is_dir() else [run.source]:
        if path.is_file():
            status = path.stat()
            name = path.relative_to(run.source).as_posix()
            digest.update(ascii((name, status.st_size, status.st_mtime_ns)).encode())
    options = run.model | {"variable": run.variable, "dim": run.x, run.weighting: run.sigma}
    return {
        "input": digest.hexdigest(),
        "options": json.dumps(options | {"chunks": run.chunks}, sort_keys=True, default=str),
        "version": __version__,
    }


def _is_complete(run: Run, record: dict[str, str]) -> bool:
    """Whether the output is this run's finished result. Anything else there is refused."""
    if not run.output.exists() or (run.output.is_dir() and not any(run.output.iterdir())):
        return False
    if (run.output / ".zgroup").is_file():
        with open_cube(run.output) as found:
            if all(found.attrs.get(f"ogive_{name}") == text for name, text in record.items()):
                return True
    raise ValueError(f"{run.output} exists, and is not the result of this run; choose a new name")


def _begin(run: Run, record: dict[str, str]) -> None:
    """Make the folder for the work, or check that the one there belongs to this run."""
    file = run.folder / "run.json"
    if run.folder.exists() and (run.folder.is_file() or any(run.folder.iterdir())):
        earlier = json.loads(file.read_bytes()) if file.is_file() else None
        if not isinstance(earlier, dict) or earlier.keys() != record.keys():
            raise ValueError(f"{run.folder} is in the way; move it, or choose a new --output")
        if changed := [name for name in record if record[name] != earlier[name]]:
            raise ValueError(
                f"{run.folder} holds a run with different {' and '.join(changed)}; repeat its "
                f"command (options: {earlier['options']}), delete it, or choose a new --output"
            )
        if run.marks.is_dir() and run.result.is_dir():
            return
    with naming(str(run.source)), open_cube(run.source) as cube:
        outline = run.fit(cube.drop_encoding().chunk(run.chunks))
        outline.attrs |= {f"ogive_{name}": text for name, text in record.items()}
        for dates in (each for each in outline.data_vars.values() if each.dtype.kind == "M"):
            dates.encoding = {"units": "microseconds since 1970-01-01", "dtype": "int64"}
        for coordinate in outline.coords.values():
            if not coordinate.ndim:
                coordinate.variable.load()
        run.folder.mkdir(exist_ok=True)
        with replacing(file) as draft:
            draft.write_text(json.dumps(record))
        shutil.rmtree(run.marks, ignore_errors=True)
        outline.to_zarr(run.result, mode="w", compute=False, **_ZARR)
    run.marks.mkdir()
