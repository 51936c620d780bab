"""A network's first layer on sparse rows.

Centring and scaling would make sparse rows dense. So they are folded into the weights instead, which gives
the *plain weights* that act on the features as they are. The gradient is mapped back in the same way.
"""

from numba import float32

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, multiply_add, splat, store
from rosenblatt.engine.network.buffers import Buffers, InputScaling, add_multiple
from rosenblatt.engine.network.inputs import FIRST_KNOT, LATER_KNOT, Staged
from rosenblatt.engine.rows import Array


@kernel
def write_plain_weights(layers: Array, parameters: Array, scaling: InputScaling, buffers: Buffers) -> None:
    """Fold the steady inputs' scaling into the first layer, and write the result to ``plain_weights``.

    Along a curve, the first knot's parameter is the slope of a line, and each later one is a ramp. So a
    knot's plain weight is the line at that knot, plus the height of all ramps up to it.
    """
    units = layers[0].units
    start = layers[0].weights
    bias_start = len(buffers.plain_weights) - units
    zeros = splat(float32(0))
    for j in range(0, units, LANES):
        bias = load(parameters, layers[0].biases + j, LANES)
        slope = zeros
        height = zeros
        for n in range(scaling.steady):
            weight = load(parameters, start + n * units + j, LANES)
            if scaling.role[n] == FIRST_KNOT:
                slope = weight
                height = zeros
            elif scaling.role[n] == LATER_KNOT:
                height = multiply_add(weight, splat(float32(scaling.scale[n])), height)
            else:
                height = weight * splat(float32(scaling.scale[n]))
            plain = multiply_add(slope, splat(float32(scaling.line[n])), height)
            store(buffers.plain_weights, n * units + j, LANES, plain)
            bias = multiply_add(plain, splat(float32(-scaling.centre[n])), bias)
        store(buffers.plain_weights, bias_start + j, LANES, bias)


@part
def sparse_sums(
    layers: Array, parameters: Array, scaling: InputScaling, staged: Staged, rows: Array, buffers: Buffers
) -> int:
    """Write the first layer's sums for sparse ``rows``, without the bias. Return the number of slots in use.

    A rare input gets a slot, and its plain weights, when it first occurs in the rows.
    """
    first = layers[0]
    units = first.units
    plain = buffers.plain_weights
    slots = scaling.steady
    for i in range(len(rows)):
        row_start = first.values + i * first.stride
        buffers.values[row_start : row_start + units] = 0
        for p in range(staged.starts[rows[i]], staged.starts[rows[i] + 1]):
            n = staged.inputs[p]
            if buffers.slot_of[n] < 0:
                buffers.slot_of[n] = slots
                buffers.input_in[slots] = n
                plain[slots * units : (slots + 1) * units] = 0
                add_multiple(
                    plain, slots * units, scaling.scale[n], parameters, first.weights + n * units, units
                )
                slots += 1
            add_multiple(
                buffers.values, row_start, staged.values[p], plain, buffers.slot_of[n] * units, units
            )
    return slots


@part
def sparse_gradient(
    layers: Array, scaling: InputScaling, staged: Staged, rows: Array, slots: int, buffers: Buffers
) -> None:
    """Write the gradient of the first layer's weights for sparse ``rows``, with a row for each slot.

    The layer's errors and the gradient of its biases must be in the buffers. ``slot_gradient`` must hold
    zeros, and does so again afterwards.
    """
    first = layers[0]
    units = first.units
    start = first.weights
    # The gradient by the plain weights.
    for i in range(len(rows)):
        row_start = first.values + i * first.stride
        for p in range(staged.starts[rows[i]], staged.starts[rows[i] + 1]):
            slot_start = buffers.slot_of[staged.inputs[p]] * units
            add_multiple(
                buffers.slot_gradient, slot_start, staged.values[p], buffers.errors, row_start, units
            )
    # From that, the gradient by the parameters: ``write_plain_weights`` in reverse, from the last knot down.
    zeros = splat(float32(0))
    for j in range(0, units, LANES):
        of_bias = load(buffers.gradient, first.biases + j, LANES)
        slope = zeros
        height = zeros
        for slot in range(slots - 1, -1, -1):
            n = buffers.input_in[slot]
            uncentred = load(buffers.slot_gradient, slot * units + j, LANES)
            plain = multiply_add(of_bias, splat(float32(-scaling.centre[n])), uncentred)
            store(buffers.slot_gradient, slot * units + j, LANES, zeros)
            slope = multiply_add(plain, splat(float32(scaling.line[n])), slope)
            height = height + plain
            gradient = slope if scaling.role[n] == FIRST_KNOT else height * splat(float32(scaling.scale[n]))
            store(buffers.gradient, start + slot * units + j, LANES, gradient)
            if scaling.role[n] != LATER_KNOT:
                slope = zeros
                height = zeros


@part
def free_slots(scaling: InputScaling, slots: int, buffers: Buffers) -> None:
    """Take back the slots that rare inputs got for one minibatch. ``slots`` is the number in use."""
    for slot in range(scaling.steady, slots):
        buffers.slot_of[buffers.input_in[slot]] = -1
