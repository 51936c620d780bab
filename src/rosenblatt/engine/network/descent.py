"""Steps of AdamW (Loshchilov and Hutter, 2019), and the running average of the weights that is the answer."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.loss_kernels import CompiledLoss
from rosenblatt.engine.network.inputs import Staged
from rosenblatt.engine.network.passes import (
    Buffers,
    InputScaling,
    backward,
    forward,
    free_slots,
    output_errors,
    spread_weights,
)
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import mix

# The rows of a network's working array.
CURRENT, MOMENTUM, VARIANCE, AVERAGE = range(4)
_BETA_1 = 0.9
_BETA_2 = 0.99
_EPSILON = 1e-8
_TINY = 1e-20  # smaller numbers become 0, since denormal ones are very slow
_WINDOW = 4  # the average spans about the last one of so many parts of the steps


class DescentSettings(NamedTuple):
    batch_size: int
    rate: float
    decay: float
    dropout: float
    period: int  # the steps between two updates of the average
    seed: np.uint64
    steps: int  # so far
    fresh_steps: int  # since the moments were last zero


@kernel
def _adam(working: Array, at: int, gradient: Array, rate: float, correction: float, shrink: float) -> None:
    end = at + len(gradient)
    zero = float32(0)
    tiny = float32(_TINY)
    weights = working[CURRENT, at:end]
    momenta = working[MOMENTUM, at:end]
    variances = working[VARIANCE, at:end]
    for j in range(len(gradient)):
        momentum = float32(_BETA_1) * momenta[j] + float32(1 - _BETA_1) * gradient[j]
        size = max(abs(gradient[j]), float32(1e-15))
        variance = float32(_BETA_2) * variances[j] + float32(1 - _BETA_2) * (size * size)
        weight = float32(shrink) * weights[j] - float32(rate) * momentum / (
            float32(correction) * np.sqrt(variance) + float32(_EPSILON)
        )
        momenta[j] = zero if abs(momentum) < tiny else momentum
        variances[j] = variance
        weights[j] = zero if abs(weight) < tiny else weight


@kernel
def descend(
    layers: Array,
    working: Array,
    entrance: InputScaling,
    staged: Staged,
    targets: Array,
    weights: Array,
    rows: Array,
    loss: CompiledLoss,
    settings: DescentSettings,
    room: Buffers,
) -> float:
    """Take a step for each batch of the rows, and return their summed loss. Batches are of about one size."""
    count = -(-len(rows) // settings.batch_size)
    first = layers[0]
    parameters = working[CURRENT]
    shrink = 1 - settings.rate * settings.decay
    total = 0.0
    unaveraged = 0
    for n in range(count):
        batch = rows[n * len(rows) // count : (n + 1) * len(rows) // count]
        step = settings.steps + n + 1
        if not staged.dense.size:
            spread_weights(layers, parameters, entrance, room)
        slots = forward(layers, parameters, entrance, staged, batch, room, mix(settings.seed + uint64(step)))
        total += output_errors(layers, loss, targets, weights, batch, 1 / settings.batch_size, room)
        backward(layers, parameters, entrance, staged, batch, slots, 1 / (1 - settings.dropout), room)
        age = float(settings.fresh_steps + n + 1)
        rate = settings.rate / (1 - _BETA_1**age)
        correction = 1 / sqrt(1 - _BETA_2**age)
        # The biases come first and do not decay. The rare inputs' weights come last.
        weights_start = layers[len(layers) - 1].weights
        rare_start = first.weights + entrance.steady * first.units
        _adam(working, np.intp(0), room.gradient[:weights_start], rate, correction, 1.0)
        _adam(working, weights_start, room.gradient[weights_start:rare_start], rate, correction, shrink)
        for slot in range(entrance.steady, slots):
            at = first.weights + slot * first.units
            _adam(
                working,
                first.weights + room.input_in[slot] * first.units,
                room.gradient[at : at + first.units],
                rate,
                correction,
                shrink,
            )
        free_slots(entrance, slots, room)
        unaveraged += 1
        if unaveraged == settings.period or n == count - 1:
            average = working[AVERAGE]
            share = float32(1 - (1 - unaveraged / step) ** _WINDOW)
            for j in range(len(average)):
                average[j] += share * (parameters[j] - average[j])
            unaveraged = 0
    return total
