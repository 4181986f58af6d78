"""Eight floats that compiled code handles as one number.

Numba leaves vectorising to LLVM, which gives up on sums, on `exp` and on short loops. With
`Lanes` a kernel says what it means: `a * b + c` is one vector instruction where the processor has
512-bit registers, and two or four elsewhere. Sums keep one order, whatever the compiler prefers.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ogive.compiled.arrays import WIDTH

Lanes: TypeAlias = Any  # A value of this type exists only inside compiled code.

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("ogive.Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, WIDTH)(order))


def _as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Spread each plain number among the arguments over all lanes."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _lanes:
            number = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0))
            value = _shuffle(builder, first, [0] * WIDTH)
        vectors.append(value)
    return vectors


def _lanewise(build: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: build(
        builder, *_as_vectors(context, builder, signature, values)
    )


def _define_arithmetic(instruction: str, *operators: Any) -> None:
    def build(builder: Any, left: Any, right: Any) -> Any:
        # "contract" fuses a product into a sum, and assumes nothing about the values.
        return getattr(builder, instruction)(left, right, flags=("contract",))

    def result_type(left: Any, right: Any) -> Any:
        return _lanes if _lanes in (left, right) else None

    for symbol in operators:
        type_callable(symbol)(lambda context: result_type)
        for pair in (_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes):
            lower_builtin(symbol, *pair)(_lanewise(build))


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv, operator.itruediv)


def _intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(definition)
    return compiled


def _address(builder: Any, signature: Any, values: Any) -> Any:
    """Of `array[index]`, or of `array[i, j, 0]`, where the array is contiguous."""
    array_type, index_type, *others = signature.args
    model, index = default_manager[array_type], [values[1]]
    data, shape = (
        builder.extract_value(values[0], model.get_field_position(name))
        for name in ("data", "shape")
    )
    if isinstance(index_type, types.BaseTuple):
        index = cgutils.unpack_tuple(builder, values[1])
    elif others[:1] == [types.intp]:
        # Counting in vectors tells LLVM their length, which saves it a register for each access.
        index, data = values[1:3], builder.bitcast(data, _VECTOR.as_pointer())
    offset = index[0]
    for axis, each in enumerate(index[1:], 1):
        offset = builder.add(builder.mul(offset, builder.extract_value(shape, axis)), each)
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(builder, signature, values), align=8)


def _write(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[-1], _address(builder, signature, values), align=8)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read `array[index]` and the seven values after it."""
    return _lanes(array, index), _read


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write `array[index]` and the seven values after it."""
    return types.void(array, index, _lanes), _write


@_intrinsic
def get(_: Any, array: Any, i: Any, j: Any) -> Any:
    """Read `array[i, j, :]`, for kernels whose lanes each hold a different curve."""
    return _lanes(array, types.intp, types.intp), _read


@_intrinsic
def put(_: Any, array: Any, i: Any, j: Any, value: Any) -> Any:
    """Write `array[i, j, :]`."""
    return types.void(array, types.intp, types.intp, _lanes), _write


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _lanes(number), _lanewise(lambda builder, vector: vector)


@_intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    """The number in one lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(_lanes, types.intp), generate


@_intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def build(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partner = _shuffle(builder, vector, [lane ^ distance for lane in range(WIDTH)])
            vector = builder.fadd(vector, partner)
        return builder.extract_element(vector, _INDEX(0))

    return types.float64(value), _lanewise(build)


@_intrinsic
def clamp(_: Any, value: Any, low: Any, high: Any) -> Any:
    """Hold each lane between two limits. NaN stays NaN."""

    def build(builder: Any, vector: Any, least: Any, most: Any) -> Any:
        vector = builder.select(builder.fcmp_ordered("<", vector, least), least, vector)
        return builder.select(builder.fcmp_ordered(">", vector, most), most, vector)

    return _lanes(value, low, high), _lanewise(build)


@_intrinsic
def low_bits_to_exponent(_: Any, value: Any) -> Any:
    """The float whose exponent field is the lowest bits of `value`."""

    def build(builder: Any, vector: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), WIDTH)
        shifted = builder.shl(builder.bitcast(vector, integers), integers([52] * WIDTH))
        return builder.bitcast(shifted, _VECTOR)

    return _lanes(value), _lanewise(build)


@_intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`then if left < right else otherwise`, in each lane. NaN is not less than anything."""

    def build(builder: Any, first: Any, second: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", first, second), yes, no)

    return _lanes(left, right, then, otherwise), _lanewise(build)


def _llvm_function(name: str) -> Callable[..., Any]:
    kind, symbol = ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.{name}.v{WIDTH}f64"
    return lambda builder, vector: builder.call(
        cgutils.get_or_insert_function(builder.module, kind, symbol), [vector]
    )


@_intrinsic
def root(_: Any, value: Any) -> Any:
    """The square root of each lane."""
    return _lanes(value), _lanewise(_llvm_function("sqrt"))


@_intrinsic
def magnitude(_: Any, value: Any) -> Any:
    """The absolute value of each lane."""
    return _lanes(value), _lanewise(_llvm_function("fabs"))
