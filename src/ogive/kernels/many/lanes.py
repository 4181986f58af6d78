"""More operations on `Lanes`, for kernels whose lanes each hold a different curve."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ogive.kernels.jit import inline
from ogive.kernels.lanes import _VECTOR, WIDTH, Lanes, _intrinsic, _lanes, _lanewise


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type = signature.args[0]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [*values[1:3], context.get_constant(types.intp, 0)]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


# As compiled functions around `load` and `store`, these two would be compiled for each constant i.
@_intrinsic
def get(_: Any, array: Any, i: Any, j: Any) -> Any:
    """Read `array[i, j, :]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _lanes(array, types.intp, types.intp), generate


@_intrinsic
def put(_: Any, array: Any, i: Any, j: Any, value: Any) -> Any:
    """Write `array[i, j, :]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _address(context, builder, signature, values), align=8)

    return types.void(array, types.intp, types.intp, _lanes), generate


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
