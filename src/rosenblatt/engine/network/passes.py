"""A batch's way through a network: forward to its scores, and backward to the gradient.

A network's parameters lie in one flat array. ``layers`` has a ``LAYER`` record for each layer, which says
where. Units are padded with zeros to a multiple of sixteen, and a padded unit stays at zero.
"""

from typing import NamedTuple

import numpy as np
from numba import float32, intp, uint64

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, larger, load, multiply_add, pointer, splat, store
from rosenblatt.engine.loss_kernels import CompiledLoss, apply_loss
from rosenblatt.engine.network.inputs import FIRST_KNOT, LATER_KNOT, Staged
from rosenblatt.engine.network.product import View, multiply
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import GOLDEN, mix

# Its inputs and units; where its weights, biases and units' values start; and the length of a row of values.
LAYER = np.dtype([(name, np.intp) for name in ("inputs", "units", "weights", "biases", "values", "stride")])


class InputScaling(NamedTuple):
    """The fields of ``Inputs`` that the kernels read."""

    centre: Array
    scale: Array
    line: Array
    role: Array
    steady: int


class Buffers(NamedTuple):
    """The arrays that a network works in. A slot is a row of ``plain`` and of ``slot_gradient``."""

    batch: Array  # dense rows
    values: Array  # of each layer's units
    errors: Array  # the loss's derivative by each unit's sum
    panel: Array
    gradient: Array  # laid out as the parameters are
    plain: Array  # the first layer's weights as they act on sparse features. The biases are last
    slot_gradient: Array
    slot_of: Array  # for each input, or -1. A steady input's is its own number
    input_in: Array  # for each slot in use
    keep: Array  # random factors for dropout. A row reads a stretch of them


@part
def _add_row(target: Array, at: int, factor: float, source: Array, start: int, units: int) -> None:
    for j in range(0, units, LANES):
        added = multiply_add(
            load(source, start + j, LANES), splat(float32(factor)), load(target, at + j, LANES)
        )
        store(target, at + j, LANES, added)


@kernel
def spread_weights(layers: Array, parameters: Array, entrance: InputScaling, room: Buffers) -> None:
    """Work out the plain weights of the steady inputs, and the biases that centre them."""
    units = layers[0].units
    start = layers[0].weights
    zeros = splat(float32(0))
    for j in range(0, units, LANES):
        bias = load(parameters, layers[0].biases + j, LANES)
        slope = zeros
        height = zeros
        for n in range(entrance.steady):
            weight = load(parameters, start + n * units + j, LANES)
            if entrance.role[n] == FIRST_KNOT:
                slope = weight
                height = zeros
            elif entrance.role[n] == LATER_KNOT:
                height = multiply_add(weight, splat(float32(entrance.scale[n])), height)
            else:
                height = weight * splat(float32(entrance.scale[n]))
            plain = multiply_add(slope, splat(float32(entrance.line[n])), height)
            store(room.plain, n * units + j, LANES, plain)
            bias = multiply_add(plain, splat(float32(-entrance.centre[n])), bias)
        store(room.plain, len(room.plain) - units + j, LANES, bias)


@part
def _gather_gradient(layers: Array, entrance: InputScaling, slots: int, room: Buffers) -> None:
    """The reverse of ``spread_weights``. It also clears the slots' gradient."""
    units = layers[0].units
    start = layers[0].weights
    zeros = splat(float32(0))
    for j in range(0, units, LANES):
        of_bias = load(room.gradient, layers[0].biases + j, LANES)
        slope = zeros
        height = zeros
        for slot in range(slots - 1, -1, -1):
            n = room.input_in[slot]
            plain = multiply_add(
                of_bias,
                splat(float32(-entrance.centre[n])),
                load(room.slot_gradient, slot * units + j, LANES),
            )
            store(room.slot_gradient, slot * units + j, LANES, zeros)
            slope = multiply_add(plain, splat(float32(entrance.line[n])), slope)
            height = height + plain
            gradient = slope if entrance.role[n] == FIRST_KNOT else height * splat(float32(entrance.scale[n]))
            store(room.gradient, start + slot * units + j, LANES, gradient)
            if entrance.role[n] != LATER_KNOT:
                slope = zeros
                height = zeros


@part
def _enter_sparse(
    layers: Array, parameters: Array, entrance: InputScaling, staged: Staged, rows: Array, room: Buffers
) -> int:
    """Work out the first layer's sums, giving each rare input that occurs a slot. Return the slots in use."""
    first = layers[0]
    slots = entrance.steady
    for i in range(len(rows)):
        at = first.values + i * first.stride
        room.values[at : at + first.units] = 0
        for p in range(staged.starts[rows[i]], staged.starts[rows[i] + 1]):
            n = staged.inputs[p]
            if room.slot_of[n] < 0:
                room.slot_of[n] = slots
                room.input_in[slots] = n
                room.plain[slots * first.units : (slots + 1) * first.units] = 0
                _add_row(
                    room.plain,
                    slots * first.units,
                    entrance.scale[n],
                    parameters,
                    first.weights + n * first.units,
                    first.units,
                )
                slots += 1
            _add_row(
                room.values, at, staged.values[p], room.plain, room.slot_of[n] * first.units, first.units
            )
    return slots


@part
def free_slots(entrance: InputScaling, slots: int, room: Buffers) -> None:
    for slot in range(entrance.steady, slots):
        room.slot_of[room.input_in[slot]] = -1


@part
def _below(layers: Array, n: int) -> View:
    """Return where the values lie that layer n takes in."""
    if n:
        return View(layers[n - 1].values, layers[n - 1].stride, intp(1))
    return View(intp(0), layers[0].inputs, intp(1))


@kernel
def forward(
    layers: Array,
    parameters: Array,
    entrance: InputScaling,
    staged: Staged,
    rows: Array,
    room: Buffers,
    seed: int,
) -> int:
    """Leave the rows' scores in the last layer's values. Return the number of slots in use.

    For sparse rows, ``spread_weights`` comes first. The seed picks the units that drop out.
    """
    slots = entrance.steady
    is_dense = staged.dense.size > 0
    zeros = splat(float32(0))
    if is_dense:
        for i in range(len(rows)):
            source = staged.dense[rows[i]]
            target = room.batch[i * layers[0].inputs :]
            for j in range(len(source)):
                target[j] = source[j]
    for n in range(len(layers)):
        layer = layers[n]
        biases = parameters
        at_biases = layers[n].biases
        if n or is_dense:
            weights = View(layer.weights, layer.units, intp(1))
            sums = View(layer.values, layer.stride, intp(1))
            shape = len(rows), layer.inputs, layer.units
            multiply(
                room.values if n else room.batch,
                _below(layers, n),
                parameters,
                weights,
                room.values,
                sums,
                shape,
                room.panel,
            )
        else:
            slots = _enter_sparse(layers, parameters, entrance, staged, rows, room)
            biases = room.plain
            at_biases = len(room.plain) - layer.units
        for i in range(len(rows)):
            seed += uint64(GOLDEN)
            at = layer.values + i * layer.stride
            kept = np.intp(mix(seed) % uint64(max(len(room.keep) - layer.units, 1)))
            for j in range(0, layer.units, LANES):
                lanes = load(room.values, at + j, LANES) + load(biases, at_biases + j, LANES)
                if n < len(layers) - 1:
                    lanes = larger(zeros, lanes) * load(room.keep, kept + j, LANES)
                store(room.values, at + j, LANES, lanes)
    return slots


@kernel
def output_errors(
    layers: Array,
    loss: CompiledLoss,
    targets: Array,
    weights: Array,
    rows: Array,
    share: float,
    room: Buffers,
) -> float:
    """Write the derivatives of ``share`` times the rows' summed loss by their scores. Return that sum."""
    last = layers[len(layers) - 1]
    total = 0.0
    for i in range(len(rows)):
        at = last.values + i * last.stride
        weight = weights[rows[i]]
        total += weight * apply_loss(loss, pointer(room.values, at), targets, rows[i], 1.0)
        for k in range(loss.outputs):
            room.errors[at + k] = share * weight * loss.gradients[k]
    return total


@kernel
def backward(
    layers: Array,
    parameters: Array,
    entrance: InputScaling,
    staged: Staged,
    rows: Array,
    slots: int,
    gain: float,
    room: Buffers,
) -> None:
    """Write the gradient, after ``output_errors``. ``gain`` is what dropout multiplies a kept unit by.

    For sparse rows, the first layer's gradient has a row for each slot, not for each input.
    """
    for n in range(len(layers) - 1, -1, -1):
        layer = layers[n]
        below = _below(layers, n)
        errors = View(layer.values, layer.stride, intp(1))
        room.gradient[layer.biases : layer.biases + layer.units] = 0
        for i in range(len(rows)):
            _add_row(
                room.gradient, layer.biases, 1.0, room.errors, layer.values + i * layer.stride, layer.units
            )
        if n or staged.dense.size:
            turned = View(below.start, intp(1), below.down)
            gradient = View(layer.weights, layer.units, intp(1))
            shape = layer.inputs, len(rows), layer.units
            multiply(
                room.values if n else room.batch,
                turned,
                room.errors,
                errors,
                room.gradient,
                gradient,
                shape,
                room.panel,
            )
        if n:
            turned = View(layer.weights, intp(1), layer.units)
            shape = (len(rows), layer.units, layer.inputs)
            multiply(room.errors, errors, parameters, turned, room.errors, below, shape, room.panel)
            end = below.start + len(rows) * below.down
            values = room.values[below.start : end]
            passed = room.errors[below.start : end]
            for j in range(len(values)):
                passed[j] *= float32(gain) if values[j] > 0 else float32(0)
    if not staged.dense.size:
        first = layers[0]
        for i in range(len(rows)):
            for p in range(staged.starts[rows[i]], staged.starts[rows[i] + 1]):
                at = room.slot_of[staged.inputs[p]] * first.units
                _add_row(
                    room.slot_gradient,
                    at,
                    staged.values[p],
                    room.errors,
                    first.values + i * first.stride,
                    first.units,
                )
        _gather_gradient(layers, entrance, slots, room)


@kernel
def score_rows(
    layers: Array,
    parameters: Array,
    entrance: InputScaling,
    staged: Staged,
    rows: Array,
    size: int,
    room: Buffers,
    scores: Array,
) -> None:
    """Add the rows' scores to ``scores``, in batches of this size."""
    last = layers[len(layers) - 1]
    if not staged.dense.size:
        spread_weights(layers, parameters, entrance, room)
    for start in range(0, len(rows), size):
        batch = rows[start : start + size]
        free_slots(entrance, forward(layers, parameters, entrance, staged, batch, room, uint64(0)), room)
        for i in range(len(batch)):
            for k in range(scores.shape[1]):
                scores[start + i, k] += room.values[last.values + i * last.stride + k]
