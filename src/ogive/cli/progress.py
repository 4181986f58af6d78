"""A progress bar for long work."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_PATIENCE = 0.3  # Seconds. Quicker work needs no bar.


@contextlib.contextmanager
def progress_bar(noun: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Give a function that adds to the count. The bar is on standard error, in a terminal only."""
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TextColumn(f"{{task.completed:,}} of {total:,} {noun}"),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task, start = bar.add_task(noun, total=total, completed=done), time.monotonic()

    def advance(count: int) -> None:
        bar.advance(task, count)
        if time.monotonic() > start + _PATIENCE:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
