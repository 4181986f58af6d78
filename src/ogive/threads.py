"""Sharing work among threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    threads: int,
    collect: Callable[[Result], object] = lambda result: None,
    on_exit: Callable[[], object] = lambda: None,
) -> None:
    """Do the job for each item, and collect the results in order, in the caller's thread.

    After an error or Ctrl-C, only the jobs that have begun are finished; `on_exit` may tell
    those to hurry.
    """
    pool = ThreadPoolExecutor(threads)
    try:
        for result in (pool.map if min(threads, len(items)) > 1 else map)(job, items):
            collect(result)
    finally:
        on_exit()
        pool.shutdown(cancel_futures=True)


def each_in_threads(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The job's result for each item, worked out on all cores."""
    results: list[Result] = []
    in_threads(job, items, core_count(), results.append)
    return results
