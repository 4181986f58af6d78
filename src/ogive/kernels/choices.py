"""Choosing lane by lane, for kernels whose lanes each hold a different curve."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from ogive.kernels.jit import inline
from ogive.kernels.lanes import _VECTOR, WIDTH, Lanes, _intrinsic, _lanes, _lanewise


@_intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, in each lane. NaN is not less than anything."""

    def build(builder: Any, first: Any, second: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", first, second), yes, no)

    return _lanes(left, right, then, otherwise), _lanewise(build)


@_intrinsic
def root(_: Any, value: Any) -> Any:
    """The square root of each lane."""

    def build(builder: Any, vector: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{WIDTH}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])

    return _lanes(value), _lanewise(build)


@inline
def magnitude(value: Lanes) -> Lanes:
    return if_less(value, 0.0, 0.0 - value, value)
