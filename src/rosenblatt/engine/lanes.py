"""Sixteen numbers at a time, as a value that kernels can add and multiply.

A sum's last bits depend on the order of its terms, and a compiler that vectorises freely picks that order
by the CPU. So the order is ours: column j adds into lane j mod 16, the lanes fold in a fixed tree, and
no multiply is fused with an add. LLVM maps the sixteen lanes onto whatever registers the CPU has.

Offsets count elements from an array's start, whatever its shape.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_I32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes)))


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    return _pick(builder, builder.insert_element(empty, value, _I32(0)), [0] * LANES)


def _first_lanes(builder: Any, count: Any) -> Any:
    numbers = ir.Constant(ir.VectorType(_I32, LANES), list(range(LANES)))
    return builder.icmp_signed("<", numbers, _spread(builder, builder.trunc(count, _I32)))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """``value`` in every lane."""
    return Lanes(value)(value), lambda context, builder, signature, args: _spread(builder, args[0])


@intrinsic
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """``count`` elements (at most 16 are read), then zeros. A constant 16 becomes a plain load."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        start = builder.bitcast(_address(context, builder, array, *args[:2]), vector.as_pointer())
        name = f"llvm.masked.load.v16f{array.dtype.bitwidth}.p0"
        mask = _first_lanes(builder, args[2])
        return _call(builder, name, vector, start, _I32(1), mask, ir.Constant(vector, None))

    return Lanes(array.dtype)(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, count: Any, lanes: Any) -> Any:
    """Write the first ``count`` lanes, which have the array's float type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.bitcast(_address(context, builder, array, *args[:2]), args[3].type.as_pointer())
        name = f"llvm.masked.store.v16f{array.dtype.bitwidth}.p0"
        _call(builder, name, ir.VoidType(), args[3], start, _I32(1), _first_lanes(builder, args[2]))

    return types.void(array, types.intp, types.intp, Lanes(array.dtype)), emit


@intrinsic
def like(_: Any, array: Any, value: Any) -> Any:
    """A number or lanes, converted to the float type of ``array``."""
    result = Lanes(array.dtype) if isinstance(value, Lanes) else array.dtype

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if result == value or not isinstance(value, Lanes):
            return context.cast(builder, args[1], value, result)
        convert = builder.fpext if array.dtype.bitwidth > value.dtype.bitwidth else builder.fptrunc
        return convert(args[1], context.get_value_type(result))

    return result(array, value), emit


@intrinsic
def fold(_: Any, lanes: Any) -> Any:
    """The lanes' sum: lane i takes lane i + 8, then i + 4, i + 2 and i + 1."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for half in (8, 4, 2, 1):
            sums = builder.fadd(
                _pick(builder, sums, range(half)), _pick(builder, sums, range(half, 2 * half))
            )
        return builder.extract_element(sums, _I32(0))

    return lanes.dtype(lanes), emit


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """The larger value in each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return left(left, left), emit


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Fused where the CPU can, so its last bit depends on the CPU. No linear model may use it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v16f{left.dtype.bitwidth}", args[0].type, *args)

    return left(left, left, left), emit


@intrinsic
def count_below(_: Any, array: Any, offset: Any, count: Any, bound: Any) -> Any:
    """How many of ``count`` integers (at most 16 are read) are less than ``bound``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bounds = _spread(builder, args[3])
        start = builder.bitcast(_address(context, builder, array, *args[:2]), bounds.type.as_pointer())
        name = f"llvm.masked.load.v16i{array.dtype.bitwidth}.p0"
        found = _call(builder, name, bounds.type, start, _I32(1), _first_lanes(builder, args[2]), bounds)
        below = builder.bitcast(builder.icmp_signed("<", found, bounds), ir.IntType(LANES))
        return builder.ctpop(builder.zext(below, context.get_value_type(types.intp)))

    return types.intp(array, types.intp, types.intp, array.dtype), emit


@intrinsic
def scratch(_: Any, array: Any, count: Any) -> Any:
    """Room for ``count`` numbers of the array's type, at most 16 x 16: on the stack, and not cleared."""
    kind = types.Array(array.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_value_type(array.dtype), size=LANES * LANES)
        room.align = 64
        result, size = context.make_array(kind)(context, builder), array.dtype.bitwidth // 8
        strides = [context.get_constant(types.intp, size)]
        context.populate_array(
            result, data=room, shape=[args[1]], strides=strides, itemsize=size, meminfo=None
        )
        return result._getvalue()

    return kind(array, types.intp), emit


@intrinsic
def item_size(_: Any, array: Any) -> Any:
    """``array.itemsize`` as a constant. Numba would read it, and divide by it, at run time."""
    size = array.dtype.bitwidth // 8
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, size)


def _prefetcher(locality: int) -> Any:
    @intrinsic
    def ask(_: Any, array: Any, offset: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(locality), _I32(1))

        return types.void(array, types.intp), emit

    return ask


# Ask for an element's cache line. An offset past the end is harmless.
prefetch = _prefetcher(3)
# The same, but only as far as the second-level cache, which can wait for more lines at once.
prefetch_far = _prefetcher(2)


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, _, args: getattr(builder, instruction)(*args)

    @overload(operation, strict=False, jit_options={"forceinline": True})
    def _(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
