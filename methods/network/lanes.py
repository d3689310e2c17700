"""`Lanes`: a run of float32 pixels that a kernel holds in vector registers and treats as one number.

LLVM vectorises plain loops, but does not keep a block of sums in registers across one. These few operations do, on
any processor: LLVM splits a vector into the registers that it has. Arithmetic takes Lanes and scalars alike.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Four sums of this width fill half of the registers, with AVX-512 as with AVX2 or NEON.
WIDTH = 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(f"{__name__}.Lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _elementwise(emit: Callable[..., Any], *operands: Any, result: Any = None) -> tuple[Any, Any]:
    """An intrinsic on float32 scalars or, if any operand is Lanes, on Lanes with the scalars repeated."""
    result = result or (Lanes() if Lanes() in operands else types.float32)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widen(value: Any, kind: Any) -> Any:
            if kind == result:
                return value
            scalar = context.cast(builder, value, kind, types.float32)
            return _repeat(builder, scalar) if result == Lanes() else scalar

        return emit(builder, *map(widen, values, signature.args))

    return result(*operands), generate


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    name += f".v{WIDTH}f32" if kind == _VECTOR else ".f32"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * len(values)), name)
    return builder.call(function, values)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    indices = [context.cast(builder, values[axis], signature.args[axis], types.intp) for axis in (1, 2)]
    first = cgutils.get_item_pointer(context, builder, signature.args[0], array, indices)
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any, start: Any) -> Any:
    """array[row, start : start + WIDTH] of a C-contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return Lanes()(array, row, start), generate


@intrinsic
def store(_: Any, array: Any, row: Any, start: Any, lanes: Any) -> Any:
    """array[row, start : start + WIDTH] = lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=4)

    return types.void(array, row, start, lanes), generate


@intrinsic
def prefetch(_: Any, array: Any, row: Any, start: Any) -> Any:
    """Start bringing what `load` would read into the cache. It is only a hint, so it may point past the array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_near, data = map(cgutils.int32_t, (0, 3, 1))
        for line in range(0, 4 * WIDTH, 64):
            builder.call(hint, [builder.gep(first, [cgutils.int32_t(line)]), read, keep_near, data])

    return types.void(array, row, start), generate


@intrinsic
def repeat(_: Any, scalar: Any) -> Any:
    return _elementwise(lambda builder, lanes: lanes, scalar, result=Lanes())


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, as one instruction where the processor has it."""
    return _elementwise(lambda builder, *values: _call(builder, "llvm.fmuladd", *values), a, b, c)


@intrinsic
def where_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` where a > b, and `otherwise` elsewhere, which includes NaN."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return _elementwise(emit, a, b, then, otherwise)


@intrinsic
def floor(_: Any, x: Any) -> Any:
    return _elementwise(lambda builder, x: _call(builder, "llvm.floor", x), x)


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """2 to a whole power between −126 and 127, written straight into the exponent's bits."""

    def emit(builder: Any, exponent: Any) -> Any:
        integer = ir.VectorType(ir.IntType(32), WIDTH) if exponent.type == _VECTOR else ir.IntType(32)
        biased = builder.add(builder.fptosi(exponent, integer), integer(127))
        return builder.bitcast(builder.shl(biased, integer(23)), exponent.type)

    return _elementwise(emit, exponent)


def _define(operation: Any, emit: Callable[..., Any]) -> None:
    """Give Lanes an operator. Lowering it directly compiles much sooner than `overload` does."""

    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda a, b: Lanes() if Lanes() in (a, b) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _elementwise(emit, *signature.args)[1](context, builder, signature, values)

    lower_builtin(operation, Lanes, Lanes)(generate)
    lower_builtin(operation, Lanes, types.Float)(generate)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
