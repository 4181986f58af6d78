"""Numba's cache of compiled code, made so that any trouble with it costs one compilation."""

import contextlib
import pickle
import zlib
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would raise no error: it would crash, or give wrong numbers."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, context: Any, entry: tuple[int, bytes]) -> Any:
        checksum, content = entry
        is_whole = zlib.crc32(content) == checksum
        return super().rebuild(context, pickle.loads(content)) if is_whole else None


class Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Reading a damaged pickle can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):  # The disk is full, or the index is still damaged.
            super().save_overload(signature, compiled)
