"""A cube three times a worker's memory, on a Dask scheduler with two workers on this machine.

It is fitted three times: undisturbed, stopped and resumed, and with one worker killed. That takes
a few minutes and about 4 GB in the temporary folder. It needs a system with POSIX signals.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dask.array
import numpy as np
import psutil
import xarray as xr

from benchmarks.many import workload
from benchmarks.measure import duration, figure, print_table

_MEMORY_LIMIT = 700_000_000
_CHUNKS, _SIDE = 72, 288
_LONGEST_RUN = 400
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": "100000000", "MALLOC_MMAP_THRESHOLD_": "30000000"}
_LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"


def _write_cube(path):
    days, seasons, _ = workload(2, _SIDE**2, 0.03)
    tile = dask.array.from_array(seasons.T.reshape(46, _SIDE, _SIDE), chunks=-1)
    values = dask.array.concatenate([tile * (1 + i / 100) for i in range(_CHUNKS)], axis=1)
    dates = np.datetime64("2021-01-01", "ns") + days.astype("timedelta64[D]")
    cube = xr.Dataset({"ndvi": (("time", "y", "x"), values)}, {"time": dates})
    cube.to_zarr(path, encoding={"ndvi": {"compressors": None}}, consolidated=False)
    return values.nbytes


@contextlib.contextmanager
def _started(command, folder):
    """A command in a process group of its own, which is ended on leaving."""
    with (folder / "log.txt").open("a") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", *command.split()],
            cwd=folder,
            env=os.environ | _ALLOCATOR,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_for(condition):
    deadline = time.monotonic() + _LONGEST_RUN
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the cluster did not get on")
        time.sleep(0.05)


class _Trial:
    def __init__(self, folder, address, workers):
        self.folder, self.address, self.workers = folder, address, workers
        self.peak_memory = 0

    def batch(self, output, midway=None):
        """Run the command, and call `midway` when half is done. Returns the seconds from then."""
        command = f"ogive batch cube.zarr --units 2 --output {output} --scheduler {self.address}"
        with _started(command, self.folder) as process:
            if midway:
                _wait_for(lambda: len(self.marks(output)) >= _CHUNKS // 2)
                midway(process)
            start = time.perf_counter()
            _wait_for(lambda: self._watch_memory() or process.poll() is not None)
        return time.perf_counter() - start

    def marks(self, output):
        return list((self.folder / f"{output}.partial").glob("finished-chunks/*"))

    def is_same(self, output):
        with contextlib.ExitStack() as stack:
            first, other = (
                stack.enter_context(xr.open_zarr(self.folder / name))
                for name in ("plain.zarr", output)
            )
            return bool(first.ok.all()) and first.identical(other)

    def _watch_memory(self):
        for worker in self.workers:
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(worker.pid).children():
                    self.peak_memory = max(self.peak_memory, child.memory_info().rss)


def _measure(trial, size):
    curves, seconds = _CHUNKS * _SIDE**2, trial.batch("plain.zarr")
    stopping = trial.batch("resumed.zarr", lambda command: command.send_signal(signal.SIGINT))
    assert not (trial.folder / "resumed.zarr").exists()
    kept, resuming = len(trial.marks("resumed.zarr")), trial.batch("resumed.zarr")
    trial.batch("killed.zarr", lambda _: os.killpg(trial.workers[0].pid, signal.SIGKILL))
    rate = curves / seconds / 2
    rows = [
        ["Cube", f"{curves:,} curves of 46 points, {figure(size / 1e9)} GB"],
        ["A worker's memory limit", f"{figure(_MEMORY_LIMIT / 1e6)} MB"],
        ["Most memory that a worker used", f"{figure(trial.peak_memory / 1e6)} MB"],
        ["Whole command, two units with errors and warnings", duration(seconds)],
        ["Fits a second for each worker", figure(rate)],
        ["Core-hours for 10⁹ curves at that rate", figure(1e9 / rate / 3600)],
        ["From Ctrl-C to exit", duration(stopping)],
        [f"Resuming with {kept} of {_CHUNKS} chunks done", duration(resuming)],
        ["Identical after stopping and resuming", trial.is_same("resumed.zarr")],
        ["Identical after one worker is killed", trial.is_same("killed.zarr")],
    ]
    print_table("A cube on a Dask cluster of two workers", ["", "Measured"], rows)


def run() -> None:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        size, file = _write_cube(folder / "cube.zarr"), folder / "scheduler.json"
        scheduler = f"dask scheduler --port 0 --scheduler-file {file.name} {_LOOPBACK}"
        stack.enter_context(_started(scheduler, folder))
        _wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = f"dask worker {address} --nthreads 1 --memory-limit {_MEMORY_LIMIT} {_LOOPBACK}"
        worker += " --local-directory ."
        workers = [stack.enter_context(_started(worker, folder)) for _ in range(2)]
        try:
            _measure(_Trial(folder, address, workers), size)
        except Exception:
            print((folder / "log.txt").read_text()[-4000:], file=sys.stderr)
            raise
