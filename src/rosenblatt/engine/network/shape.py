"""The sizes of a network's layers, and from them where its parameters lie and which buffers it needs."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.lanes import LANES
from rosenblatt.engine.linear import aligned_zeros
from rosenblatt.engine.network.buffers import LAYER, Buffers, InputScaling
from rosenblatt.engine.network.inputs import Inputs, Staged
from rosenblatt.engine.rows import Array

_DROPOUT_DRAWS = 4096  # the number of different dropout masks


class Layer(NamedTuple):
    """The weights and biases of one layer of a network."""

    weights: Array  # (inputs, units)
    biases: Array


def _padded(units: int) -> int:
    """Return the number of units, rounded up to whole vectors of sixteen."""
    return ceil(units / LANES) * LANES


def _zeros(size: int) -> Array:
    """Return ``size`` float32 zeros that start on a cache line."""
    return aligned_zeros((1, size), np.float32, "C")[0]


@cache
def _dropout_factors(dropout: float, units: int) -> Array:
    """Return a fixed random sequence of dropout factors: 0 for a dropped unit, and else 1 / (1 - dropout).

    Any run of ``units`` of them is a dropout mask, so training draws only one random number for each mask.
    """
    size = _DROPOUT_DRAWS + units
    is_kept = np.random.RandomState(0).permutation(size) >= dropout * size
    return (is_kept / (1 - dropout)).astype(np.float32)


def scaling_of(inputs: Inputs) -> InputScaling:
    """Return the fields of ``inputs`` that the kernels read, as a tuple that they can take."""
    return InputScaling(inputs.staged_centre, inputs.scale, inputs.line, inputs.role, inputs.steady)


@dataclass(frozen=True)
class NetworkShape:
    """The sizes of a network's layers, and the layout of its parameters in one flat array.

    All biases come first. Then come the weights, from the last layer's to the first layer's.
    """

    sizes: tuple[int, ...]  # the inputs, each hidden layer's units, and the outputs

    @cached_property
    def _padded_layers(self) -> list[tuple[int, int]]:
        """Each layer's numbers of inputs and of units, with padding."""
        return list(pairwise([self.sizes[0], *map(_padded, self.sizes[1:])]))

    @property
    def parameters(self) -> int:
        """The length of the flat array of weights and biases, with padding."""
        return sum((inputs + 1) * units for inputs, units in self._padded_layers)

    def records(self, batch_size: int) -> Array:
        """Return a ``LAYER`` record for each layer, for minibatches of up to ``batch_size`` rows."""
        records = []
        # Where the next layer's biases start, its weights end, and its values start.
        biases = 0
        weights = self.parameters
        values = 0
        for inputs, units in self._padded_layers:
            weights -= inputs * units
            stride = units + LANES  # the gap keeps rows from sharing cache sets
            records.append((inputs, units, weights, biases, values, stride))
            biases += units
            values += batch_size * stride
        return np.array(records, LAYER)

    def layers(self, parameters: Array) -> list[Layer]:
        """Return each layer's weights and biases as views of the flat ``parameters``, without padding."""
        layers = []
        for record, (inputs, units) in zip(self.records(0).tolist(), pairwise(self.sizes)):
            padded_inputs, padded_units, weights_start, biases_start, _, _ = record
            flat = parameters[weights_start : weights_start + padded_inputs * padded_units]
            weights = flat.reshape(padded_inputs, padded_units)[:inputs, :units]
            layers.append(Layer(weights, parameters[biases_start : biases_start + units]))
        return layers

    def buffers(self, inputs: Inputs, staged: Staged, batch_size: int, dropout: float | None) -> Buffers:
        """Return the buffers for minibatches of the staged rows.

        With a ``dropout`` of None they serve only for scoring, and those for training are empty.
        """
        units = [units for _, units in self._padded_layers]
        rare_inputs = len(inputs) - inputs.steady
        slots = inputs.steady
        if rare_inputs:
            longest_row = int(np.diff(staged.starts).max(initial=0))
            slots += min(rare_inputs, batch_size * longest_row)
        if staged.dense.size:
            dense_width = len(inputs)
            plain_size = 0
        else:
            dense_width = 0
            plain_size = (slots + 1) * units[0]
        values_size = batch_size * (sum(units) + LANES * len(units))
        gradient_size = self.parameters - (len(inputs) - slots) * units[0]
        slot_of = np.full(len(inputs), -1, np.intp)
        slot_of[: inputs.steady] = np.arange(inputs.steady)

        def for_training(size: int) -> Array:
            return _zeros(0) if dropout is None else _zeros(size)

        return Buffers(
            batch=_zeros(batch_size * dense_width),
            values=_zeros(values_size),
            errors=for_training(values_size),
            panel=_zeros(LANES * max(*units, batch_size, dense_width)),
            gradient=for_training(gradient_size),
            plain_weights=_zeros(plain_size),
            slot_gradient=for_training(plain_size),
            slot_of=slot_of,
            input_in=np.arange(slots),
            keep=_dropout_factors(dropout or 0.0, max(units)),
        )
