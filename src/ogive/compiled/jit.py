"""The one home of compiler options."""

import contextlib
import functools
import gc
import hashlib
import inspect
import logging
import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.types import unliteral

from ogive.compiled.cache import Cache

if numba.config.DISABLE_JIT:
    raise ImportError(
        "ogive's kernels are vector instructions, which cannot run as Python: "
        "unset NUMBA_DISABLE_JIT"
    )

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: NaN must pass through. Without Numba's runtime a kernel cannot allocate, which
# drops all reference counting from the loops and much of the time to compile them.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # Numba names a cache file after the function and watches only the file that defines it.
    function.__qualname__ += "_" + _digest(function.__module__)
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on every run.
        compiled._cache = Cache(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return _called_from_kernels(function)


def inline(function: Function) -> Function:
    """Like `subroutine`, for a few lines that belong inside the caller's loop."""
    return _called_from_kernels(function, forceinline=True)


def merged(function: Function) -> Function:
    """Like `subroutine`, for a function with one caller. Compiling the two as one is quicker."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def in_python(function: Function) -> Function:
    """The plain form of a compiled function, for a rule that Python's loops follow too."""
    return cast(Function, cast(Any, function).py_func)


def _called_from_kernels(function: Function, **options: bool) -> Function:
    compiled = numba.njit(no_cpython_wrapper=True, **options, **_OPTIONS)(function)
    template = compiled.get_call_template
    # Numba would compile a further copy for each constant that is passed.
    compiled.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
    return cast(Function, compiled)


@functools.cache
def _digest(module: str) -> str:
    """Fingerprint a module's source, with that of every module of ogive that it imports."""
    source = inspect.getsource(sys.modules[module])
    imported = re.findall(r"^from (ogive\.[\w.]+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_digest, imported)]).encode()).hexdigest()[:12]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains, once, the pause on first use. Pausing the garbage collector cuts it by a sixth."""

    given = False
    collecting: list[bool]  # For each compilation that is under way, whether it has paused that.

    def __init__(self) -> None:
        self.collecting = []

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        self.collecting.append(module.startswith("ogive.") and gc.isenabled())
        if self.collecting[-1]:
            gc.disable()
        if module.startswith("ogive.") and not self.given:
            self.given = True
            logging.getLogger("ogive").warning(
                "ogive is compiling for this machine. That takes some seconds, on first use only."
            )

    def on_end(self, compilation: Any) -> None:
        if self.collecting and self.collecting.pop():
            gc.enable()


event.register("numba:compile", _CompileNotice())
