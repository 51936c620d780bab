"""A minibatch's way through a network: forward to its scores, and backward to the gradient.

In every kernel here, ``layers`` holds a ``LAYER`` record for each layer, ``parameters`` is the network's flat
array, and ``rows`` holds the minibatch's positions among the ``staged`` rows.
"""

import numpy as np
from numba import float32, intp, uint64

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, larger, load, pointer, splat, store
from rosenblatt.engine.loss_kernels import CompiledLoss, apply_loss
from rosenblatt.engine.network.buffers import Buffers, InputScaling, add_multiple
from rosenblatt.engine.network.inputs import Staged
from rosenblatt.engine.network.product import View, multiply
from rosenblatt.engine.network.sparse_layer import (
    free_slots,
    sparse_gradient,
    sparse_sums,
    write_plain_weights,
)
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import GOLDEN, mix


@part
def _input_view(layers: Array, n: int) -> View:
    """Return where layer n's inputs lie: in the previous layer's values, or for layer 0 in the minibatch."""
    if n > 0:
        return View(layers[n - 1].values, layers[n - 1].stride, intp(1))
    return View(intp(0), layers[0].inputs, intp(1))


@kernel
def forward(
    layers: Array,
    parameters: Array,
    scaling: InputScaling,
    staged: Staged,
    rows: Array,
    buffers: Buffers,
    seed: int,
) -> int:
    """Write every layer's values for the rows into the buffers. The last layer's values are the outputs.

    The seed picks the units that drop out. Sparse rows need ``write_plain_weights`` first, and the result is
    the number of slots that they use.
    """
    slots = scaling.steady
    is_dense = staged.dense.size > 0
    values = buffers.values
    zeros = splat(float32(0))
    if is_dense:
        for i in range(len(rows)):
            source = staged.dense[rows[i]]
            target = buffers.batch[i * layers[0].inputs :]
            for j in range(len(source)):
                target[j] = source[j]
    for n in range(len(layers)):
        layer = layers[n]
        # The units' weighted sums.
        if n > 0 or is_dense:
            inputs = values if n > 0 else buffers.batch
            of_inputs = _input_view(layers, n)
            of_weights = View(layer.weights, layer.units, intp(1))
            of_sums = View(layer.values, layer.stride, intp(1))
            shape = (len(rows), layer.inputs, layer.units)
            multiply(inputs, of_inputs, parameters, of_weights, values, of_sums, shape, buffers.panel)
            biases = parameters
            bias_start = layer.biases
        else:
            slots = sparse_sums(layers, parameters, scaling, staged, rows, buffers)
            biases = buffers.plain_weights
            bias_start = len(biases) - layer.units
        # The biases, and in a hidden layer ReLU and dropout.
        is_hidden = n < len(layers) - 1
        dropout_starts = uint64(max(len(buffers.keep) - layer.units, 1))
        for i in range(len(rows)):
            seed += uint64(GOLDEN)
            row_start = layer.values + i * layer.stride
            keep_start = np.intp(mix(seed) % dropout_starts)
            for j in range(0, layer.units, LANES):
                lanes = load(values, row_start + j, LANES) + load(biases, bias_start + j, LANES)
                if is_hidden:
                    lanes = larger(zeros, lanes) * load(buffers.keep, keep_start + j, LANES)
                store(values, row_start + j, LANES, lanes)
    return slots


@kernel
def output_errors(
    layers: Array,
    loss: CompiledLoss,
    targets: Array,
    weights: Array,
    rows: Array,
    share: float,
    buffers: Buffers,
) -> float:
    """Return the rows' summed weighted loss, after ``forward`` has left their outputs in the buffers.

    The derivatives of ``share`` times that sum by the outputs are written as the last layer's errors.
    """
    last = layers[len(layers) - 1]
    total = 0.0
    for i in range(len(rows)):
        row_start = last.values + i * last.stride
        weight = weights[rows[i]]
        total += weight * apply_loss(loss, pointer(buffers.values, row_start), targets, rows[i], 1.0)
        for k in range(loss.outputs):
            buffers.errors[row_start + k] = share * weight * loss.gradients[k]
    return total


@kernel
def backward(
    layers: Array,
    parameters: Array,
    scaling: InputScaling,
    staged: Staged,
    rows: Array,
    slots: int,
    gain: float,
    buffers: Buffers,
) -> None:
    """Backpropagate the errors that ``output_errors`` wrote, and write the gradient into the buffers.

    ``slots`` is the result of ``forward``, and ``gain`` is what dropout multiplies a kept unit by. For sparse
    rows, the first layer's gradient has a row for each slot, not for each input.
    """
    is_dense = staged.dense.size > 0
    errors = buffers.errors
    gradient = buffers.gradient
    for n in range(len(layers) - 1, -1, -1):
        layer = layers[n]
        of_inputs = _input_view(layers, n)
        of_errors = View(layer.values, layer.stride, intp(1))
        # The biases' gradient is the sum of the rows' errors.
        gradient[layer.biases : layer.biases + layer.units] = 0
        for i in range(len(rows)):
            add_multiple(gradient, layer.biases, 1.0, errors, layer.values + i * layer.stride, layer.units)
        # The weights' gradient is inputsᵀ · errors.
        if n > 0 or is_dense:
            inputs = buffers.values if n > 0 else buffers.batch
            transposed = View(of_inputs.start, intp(1), of_inputs.down)
            of_gradient = View(layer.weights, layer.units, intp(1))
            shape = (layer.inputs, len(rows), layer.units)
            multiply(inputs, transposed, errors, of_errors, gradient, of_gradient, shape, buffers.panel)
        # The previous layer's errors are errors · weightsᵀ, where ReLU and dropout let a value through.
        if n > 0:
            transposed = View(layer.weights, intp(1), layer.units)
            shape = (len(rows), layer.units, layer.inputs)
            multiply(errors, of_errors, parameters, transposed, errors, of_inputs, shape, buffers.panel)
            end = of_inputs.start + len(rows) * of_inputs.down
            previous_values = buffers.values[of_inputs.start : end]
            previous_errors = errors[of_inputs.start : end]
            for j in range(len(previous_values)):
                slope = float32(gain) if previous_values[j] > 0 else float32(0)
                previous_errors[j] *= slope
    if not is_dense:
        sparse_gradient(layers, scaling, staged, rows, slots, buffers)


@kernel
def score_rows(
    layers: Array,
    parameters: Array,
    scaling: InputScaling,
    staged: Staged,
    rows: Array,
    batch_size: int,
    buffers: Buffers,
    scores: Array,
) -> None:
    """Add one network's outputs for the rows to ``scores``, which is (rows, outputs)."""
    last = layers[len(layers) - 1]
    if not staged.dense.size:
        write_plain_weights(layers, parameters, scaling, buffers)
    for start in range(0, len(rows), batch_size):
        batch = rows[start : start + batch_size]
        slots = forward(layers, parameters, scaling, staged, batch, buffers, uint64(0))
        free_slots(scaling, slots, buffers)
        for i in range(len(batch)):
            for k in range(scores.shape[1]):
                scores[start + i, k] += buffers.values[last.values + i * last.stride + k]
