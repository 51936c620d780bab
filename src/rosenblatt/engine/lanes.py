"""Vectors of sixteen numbers, called lanes, which kernels can load, add and multiply at once.

A sum's last bits depend on the order of its terms, and a compiler that vectorises freely picks that order by
the CPU. So we fix the order: column j adds into lane j mod 16, the lanes are summed in a fixed tree, and no
multiply is fused with an add. LLVM maps the sixteen lanes onto whatever registers the CPU has.

An intrinsic below is called while compiling, with the types of its arguments. It returns its signature and a
function that emits its code. Offsets count elements from an array's start, whatever its shape.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from llvmlite.ir import IRBuilder as Builder
from llvmlite.ir import Value
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.types import Type

if TYPE_CHECKING:
    from numba.core.base import BaseContext as Context
    from numba.core.datamodel import DataModelManager
    from numba.core.typing import Signature

Intrinsic = tuple[Any, Callable]  # a signature, and the function that emits the code
LANES = 16
_I32 = ir.IntType(32)


class Lanes(types.Type):
    """The Numba type of a vector of sixteen numbers."""

    def __init__(self, dtype: types.Number) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """Tells Numba to hold ``Lanes`` as an LLVM vector."""

    def __init__(self, manager: DataModelManager, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _address(context: Context, builder: Builder, kind: types.Array, array: Value, offset: Value) -> Value:
    """Emit code for the address of the array's element at ``offset``."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def _pick(builder: Builder, vector: Value, lanes: Sequence[int]) -> Value:
    """Emit code for a new vector of the given ``lanes`` of ``vector``."""
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes)))


def _spread(builder: Builder, value: Value) -> Value:
    """Emit code for a vector with ``value`` in all sixteen lanes."""
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    return _pick(builder, builder.insert_element(empty, value, _I32(0)), [0] * LANES)


def _first_lanes(builder: Builder, count: Value) -> Value:
    """Emit code for a mask that is true in the first ``count`` lanes."""
    numbers = ir.Constant(ir.VectorType(_I32, LANES), list(range(LANES)))
    return builder.icmp_signed("<", numbers, _spread(builder, builder.trunc(count, _I32)))


def _call(builder: Builder, name: str, result: ir.Type, *args: Value) -> Value:
    """Emit a call of the LLVM intrinsic function ``name``, which returns the type ``result``."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


@intrinsic
def splat(_: Context, value: Type) -> Intrinsic:
    """Return lanes that all hold ``value``."""
    return Lanes(value)(value), lambda context, builder, signature, args: _spread(builder, args[0])


@intrinsic
def load(_: Context, array: types.Array, offset: Type, count: Type) -> Intrinsic:
    """Load ``count`` elements, at most 16, from the array at ``offset``. Any other lanes hold zeros."""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        vector = context.get_value_type(signature.return_type)
        start = builder.bitcast(_address(context, builder, array, *args[:2]), vector.as_pointer())
        name = f"llvm.masked.load.v16f{array.dtype.bitwidth}.p0"
        mask = _first_lanes(builder, args[2])
        return _call(builder, name, vector, start, _I32(1), mask, ir.Constant(vector, None))

    return Lanes(array.dtype)(array, types.intp, types.intp), emit


@intrinsic
def store(_: Context, array: types.Array, offset: Type, count: Type, lanes: Type) -> Intrinsic:
    """Write the first ``count`` lanes into the array at ``offset``. They must have the array's float type."""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        start = builder.bitcast(_address(context, builder, array, *args[:2]), args[3].type.as_pointer())
        name = f"llvm.masked.store.v16f{array.dtype.bitwidth}.p0"
        _call(builder, name, ir.VoidType(), args[3], start, _I32(1), _first_lanes(builder, args[2]))

    return types.void(array, types.intp, types.intp, Lanes(array.dtype)), emit


@intrinsic
def like(_: Context, array: types.Array, value: Lanes | types.Number) -> Intrinsic:
    """Convert a number or lanes to the float type of ``array``."""
    result = Lanes(array.dtype) if isinstance(value, Lanes) else array.dtype

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        if result == value or not isinstance(value, Lanes):
            return context.cast(builder, args[1], value, result)
        vector = context.get_value_type(result)
        if array.dtype.bitwidth > value.dtype.bitwidth:
            return builder.fpext(args[1], vector)
        return builder.fptrunc(args[1], vector)

    return result(array, value), emit


@intrinsic
def fold(_: Context, lanes: Lanes) -> Intrinsic:
    """Return the sum of the lanes: lane i adds lane i + 8, then i + 4, i + 2 and i + 1."""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        sums = args[0]
        for half in (8, 4, 2, 1):
            lower = _pick(builder, sums, range(half))
            upper = _pick(builder, sums, range(half, 2 * half))
            sums = builder.fadd(lower, upper)
        return builder.extract_element(sums, _I32(0))

    return lanes.dtype(lanes), emit


@intrinsic
def larger(_: Context, left: Lanes, right: Lanes) -> Intrinsic:
    """Return the lane-by-lane maximum of two vectors."""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return left(left, left), emit


@intrinsic
def multiply_add(_: Context, left: Lanes, right: Lanes, addend: Lanes) -> Intrinsic:
    """Return left·right + addend, lane by lane, fused where the CPU can.

    The last bit therefore depends on the CPU, so the perceptrons, which promise one result, must not use it.
    """

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        return _call(builder, f"llvm.fmuladd.v16f{left.dtype.bitwidth}", args[0].type, *args)

    return left(left, left, left), emit


@intrinsic
def add_product(
    _: Context, array: types.Array, offset: Type, count: Type, left: Lanes, right: Lanes
) -> Intrinsic:
    """Add left·right, as ``multiply_add`` does, to the array's ``count`` elements at ``offset``.

    ``count`` must be 4, 8, 12 or 16, and should be a constant. Unlike ``load`` and ``store``, this uses no
    mask, with which the CPU would wait for the last write to a neighbouring element.
    """

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        address = _address(context, builder, array, *args[:2])
        for size in range(4, LANES + 1, 4):
            with builder.if_then(builder.icmp_signed("==", args[2], args[2].type(size))):
                factors = [_pick(builder, lanes, range(size)) for lanes in args[3:]]
                vector = factors[0].type
                start = builder.bitcast(address, vector.as_pointer())
                name = f"llvm.fmuladd.v{size}f{array.dtype.bitwidth}"
                total = _call(builder, name, vector, *factors, builder.load(start, align=1))
                builder.store(total, start, align=1)

    return types.void(array, types.intp, types.intp, Lanes(array.dtype), Lanes(array.dtype)), emit


@intrinsic
def count_below(_: Context, array: types.Array, offset: Type, count: Type, bound: Type) -> Intrinsic:
    """Return how many of ``count`` integers (at most 16) at the array's ``offset`` are below ``bound``."""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        bounds = _spread(builder, args[3])
        start = builder.bitcast(_address(context, builder, array, *args[:2]), bounds.type.as_pointer())
        name = f"llvm.masked.load.v16i{array.dtype.bitwidth}.p0"
        values = _call(builder, name, bounds.type, start, _I32(1), _first_lanes(builder, args[2]), bounds)
        below = builder.bitcast(builder.icmp_signed("<", values, bounds), ir.IntType(LANES))
        return builder.ctpop(builder.zext(below, context.get_value_type(types.intp)))

    return types.intp(array, types.intp, types.intp, array.dtype), emit


@intrinsic
def scratch(_: Context, array: types.Array, count: Type) -> Intrinsic:
    """Return an uninitialised stack array of ``count`` elements, at most 256, with ``array``'s dtype."""
    kind = types.Array(array.dtype, 1, "C")

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        buffer = cgutils.alloca_once(builder, context.get_value_type(array.dtype), size=LANES * LANES)
        buffer.align = 64
        result = context.make_array(kind)(context, builder)
        size = array.dtype.bitwidth // 8
        strides = [context.get_constant(types.intp, size)]
        context.populate_array(
            result, data=buffer, shape=[args[1]], strides=strides, itemsize=size, meminfo=None
        )
        return result._getvalue()

    return kind(array, types.intp), emit


@intrinsic
def pointer(_: Context, array: types.Array, offset: Type) -> Intrinsic:
    """Return a pointer to the array's element at ``offset``.

    A pointer is indexed like an array, and is far cheaper to pass to a function.
    """

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        return _address(context, builder, array, *args)

    return types.CPointer(array.dtype)(array, types.intp), emit


@intrinsic
def item_size(_: Context, array: types.Array) -> Intrinsic:
    """Return ``array.itemsize`` as a compile-time constant, so that dividing by it costs nothing."""
    size = array.dtype.bitwidth // 8
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, size)


def _prefetcher(locality: int) -> Callable:
    """Return an intrinsic that prefetches an array's element, with LLVM's ``locality`` from 0 to 3."""

    @intrinsic
    def fetch(_: Context, array: types.Array, offset: Type) -> Intrinsic:
        def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
            address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(locality), _I32(1))

        return types.void(array, types.intp), emit

    return fetch


# Start to fetch an element into the cache. An offset past the end is harmless.
prefetch = _prefetcher(3)
# Fetch it only into the second-level cache, which can wait for more lines at once.
prefetch_far = _prefetcher(2)


def _define_operator(operation: Callable, instruction: str) -> None:
    """Make a Python operator work lane by lane on two vectors, by the LLVM ``instruction``."""

    @intrinsic
    def apply(_: Context, left: Type, right: Type) -> Intrinsic:
        return left(left, left), lambda context, builder, _, args: getattr(builder, instruction)(*args)

    @overload(operation, strict=False, jit_options={"forceinline": True})
    def _(left: Type, right: Type) -> Callable | None:
        if not isinstance(left, Lanes):
            return None
        return lambda left, right: apply(left, right)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
