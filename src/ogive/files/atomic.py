"""Writing a file so that a failure leaves what was there."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft to write, with the same suffix. It replaces `path` if the block succeeds."""
    if Path(path).is_char_device() or Path(path).is_fifo():  # A stream cannot be replaced.
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".ogive-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
