"""Training one network by AdamW (Loshchilov and Hutter, 2019), with a running average of its parameters."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.loss_kernels import CompiledLoss
from rosenblatt.engine.network.buffers import Buffers, InputScaling
from rosenblatt.engine.network.inputs import Staged
from rosenblatt.engine.network.passes import backward, forward, output_errors
from rosenblatt.engine.network.sparse_layer import free_slots, write_plain_weights
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import mix

# The rows of a network's working array: its parameters, Adam's two moments, and the averaged parameters.
CURRENT, MOMENTUM, VARIANCE, AVERAGE = range(4)
# Adam's constants, with the paper's names.
_BETA_1 = 0.9
_BETA_2 = 0.99
_EPSILON = 1e-8
# Denormal numbers are very slow. So smaller values become 0, and smaller gradients are squared as this.
_TINY = 1e-20
_LEAST_GRADIENT = 1e-15
_WINDOW = 4  # the average spans about the last 1/_WINDOW of the steps


class DescentSettings(NamedTuple):
    """The numbers that ``descend`` needs to train one network, and how far that network has come."""

    batch_size: int
    rate: float  # the learning rate
    decay: float  # the weight decay
    dropout: float  # the share of hidden units that are dropped
    period: int  # the steps between two updates of the average
    seed: np.uint64
    steps: int  # that the network has taken so far
    fresh_steps: int  # of those, the steps since Adam's moments were last zero


@kernel
def _adam(working: Array, start: int, gradient: Array, rate: float, correction: float, shrink: float) -> None:
    """Take an AdamW step on the ``len(gradient)`` parameters from ``start`` on, in a network's working array.

    ``rate`` includes the momentum's bias correction, and ``correction`` is that of the deviation. Weight
    decay multiplies each parameter by ``shrink``.
    """
    end = start + len(gradient)
    zero = float32(0)
    tiny = float32(_TINY)
    weights = working[CURRENT, start:end]
    momenta = working[MOMENTUM, start:end]
    variances = working[VARIANCE, start:end]
    for j in range(len(gradient)):
        momentum = float32(_BETA_1) * momenta[j] + float32(1 - _BETA_1) * gradient[j]
        size = max(abs(gradient[j]), float32(_LEAST_GRADIENT))
        variance = float32(_BETA_2) * variances[j] + float32(1 - _BETA_2) * (size * size)
        deviation = float32(correction) * np.sqrt(variance) + float32(_EPSILON)
        weight = float32(shrink) * weights[j] - float32(rate) * momentum / deviation
        momenta[j] = zero if abs(momentum) < tiny else momentum
        variances[j] = variance
        weights[j] = zero if abs(weight) < tiny else weight


@kernel
def descend(
    layers: Array,
    working: Array,
    scaling: InputScaling,
    staged: Staged,
    targets: Array,
    weights: Array,
    rows: Array,
    loss: CompiledLoss,
    settings: DescentSettings,
    buffers: Buffers,
) -> float:
    """Train one network on the staged ``rows``, one AdamW step for each minibatch. Return their summed loss.

    ``working`` holds the network's parameters, moments and average, and is updated in place. The rows are cut
    into minibatches of nearly equal size.
    """
    count = (len(rows) + settings.batch_size - 1) // settings.batch_size
    first = layers[0]
    parameters = working[CURRENT]
    gradient = buffers.gradient
    shrink = 1 - settings.rate * settings.decay
    total = 0.0
    unaveraged = 0  # steps since the average was last updated
    for n in range(count):
        batch = rows[n * len(rows) // count : (n + 1) * len(rows) // count]
        step = settings.steps + n + 1
        if not staged.dense.size:
            write_plain_weights(layers, parameters, scaling, buffers)
        dropout_seed = mix(settings.seed + uint64(step))
        slots = forward(layers, parameters, scaling, staged, batch, buffers, dropout_seed)
        total += output_errors(layers, loss, targets, weights, batch, 1 / settings.batch_size, buffers)
        backward(layers, parameters, scaling, staged, batch, slots, 1 / (1 - settings.dropout), buffers)
        # Adam corrects its moments for having started at zero.
        age = float(settings.fresh_steps + n + 1)
        rate = settings.rate / (1 - _BETA_1**age)
        correction = 1 / sqrt(1 - _BETA_2**age)
        # The biases come first and do not decay. The rare inputs' weights come last.
        weights_start = layers[len(layers) - 1].weights
        rare_start = first.weights + scaling.steady * first.units
        _adam(working, np.intp(0), gradient[:weights_start], rate, correction, 1.0)
        _adam(working, weights_start, gradient[weights_start:rare_start], rate, correction, shrink)
        for slot in range(scaling.steady, slots):
            slot_start = first.weights + slot * first.units
            input_start = first.weights + buffers.input_in[slot] * first.units
            _adam(
                working,
                input_start,
                gradient[slot_start : slot_start + first.units],
                rate,
                correction,
                shrink,
            )
        free_slots(scaling, slots, buffers)
        unaveraged += 1
        if unaveraged == settings.period or n == count - 1:
            average = working[AVERAGE]
            share = float32(1 - (1 - unaveraged / step) ** _WINDOW)
            for j in range(len(average)):
                average[j] += share * (parameters[j] - average[j])
            unaveraged = 0
    return total
