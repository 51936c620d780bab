"""The product of two float32 matrices, on one thread.

BLAS would start threads that compete with ours, and is slower at these sizes. Each sum runs over its terms in
order, so a row's result does not depend on the other rows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.lanes import LANES, Builder, Intrinsic, Value, load, store
from rosenblatt.engine.rows import Array

if TYPE_CHECKING:
    from numba.core.base import BaseContext as Context
    from numba.core.typing import Signature

# The rows whose sums stay in registers together. Wider registers hold twice as many.
_TILE = 12 if binding.get_host_cpu_features().get("avx512f") else 6


class View(NamedTuple):
    """Where a matrix lies in a flat array: entry (i, j) is at start + i·down + j·across."""

    start: int
    down: int
    across: int


@intrinsic
def _tile(
    _: Context, left: types.Array, panel: types.Array, result: types.Array, places: types.UniTuple
) -> Intrinsic:
    """Multiply up to _TILE rows of the left matrix by a panel of sixteen columns, and write the products.

    ``places`` holds the left matrix's start, down and across, the number of its columns, the number of the
    last row that exists, and the result's start and down.
    """

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        factors, columns, target = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args, args[:3])
        )
        start, down, across, depth, last, result_start, stride = cgutils.unpack_tuple(builder, args[3])
        vector = ir.VectorType(ir.FloatType(), LANES)
        empty = ir.Constant(vector, None)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), "llvm.fmuladd.v16f32"
        )

        def lanes_at(array: Value, offset: Value) -> Value:
            return builder.bitcast(builder.gep(array, [offset]), vector.as_pointer())

        # Past the last row, that row is worked out again.
        rows = [
            builder.select(builder.icmp_signed("<", last, last.type(n)), last, last.type(n))
            for n in range(_TILE)
        ]
        starts = [builder.gep(factors, [builder.add(start, builder.mul(row, down))]) for row in rows]
        sums = [cgutils.alloca_once_value(builder, empty) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            lanes = builder.load(lanes_at(columns, builder.mul(loop.index, depth.type(LANES))), align=4)
            offset = builder.mul(loop.index, across)
            for of_row, total in zip(starts, sums):
                entry = builder.load(builder.gep(of_row, [offset]))
                factor = builder.insert_element(empty, entry, ir.IntType(32)(0))
                spread = builder.shuffle_vector(factor, empty, first_lane)
                builder.store(builder.call(multiply_add, [spread, lanes, builder.load(total)]), total)
        for row, total in zip(rows, sums):
            row_start = builder.add(result_start, builder.mul(row, stride))
            builder.store(builder.load(total), lanes_at(target, row_start), align=4)

    return types.void(left, panel, result, types.UniTuple(types.intp, 7)), emit


@kernel
def multiply(
    left: Array,
    of_left: View,
    right: Array,
    of_right: View,
    result: Array,
    of_result: View,
    shape: tuple[int, int, int],
    panel: Array,
) -> None:
    """Write the matrix product left · right into ``result``. Each matrix is a flat array with its ``View``.

    ``shape`` is (rows, depth, columns), and the columns are a multiple of sixteen. The result's rows are
    contiguous. ``panel`` is a buffer for sixteen columns of the right matrix.
    """
    rows, depth, columns = shape
    for first in range(0, columns, LANES):
        start = of_right.start + first * of_right.across
        if of_right.across == 1:
            for k in range(depth):
                store(panel, k * LANES, LANES, load(right, start + k * of_right.down, LANES))
        else:
            for k in range(depth):
                for j in range(LANES):
                    entry = np.uintp(start + k * of_right.down + j * of_right.across)
                    panel[np.uintp(k * LANES + j)] = right[entry]
        for i in range(0, rows, _TILE):
            left_start = of_left.start + i * of_left.down
            result_start = of_result.start + i * of_result.down + first
            places = (
                left_start,
                of_left.down,
                of_left.across,
                depth,
                rows - 1 - i,
                result_start,
                of_result.down,
            )
            _tile(left, panel, result, places)
