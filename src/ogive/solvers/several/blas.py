"""Holding BLAS to one thread."""

import contextlib
import threading

import scipy.linalg  # noqa: F401  The controller sees only libraries that are loaded.
from threadpoolctl import ThreadpoolController


class _OneThread(contextlib.ContextDecorator):
    """On matrices this small, more threads are slower, and make rounding depend on their number.

    The setting belongs to the whole process, so the last fit to end is the one to restore it.
    """

    def __init__(self) -> None:
        self._controller, self._lock, self._fits = ThreadpoolController(), threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._fits:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._fits += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._fits -= 1
            if not self._fits:
                self._limit.restore_original_limits()


one_blas_thread = _OneThread()
