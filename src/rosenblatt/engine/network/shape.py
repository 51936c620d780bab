"""The sizes of a network's layers: where its parameters lie, and the room that its kernels work in."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.lanes import LANES
from rosenblatt.engine.linear import aligned_zeros
from rosenblatt.engine.network.inputs import Inputs, Staged
from rosenblatt.engine.network.passes import LAYER, Buffers, InputScaling
from rosenblatt.engine.rows import Array

_DROPOUT_DRAWS = 4096


class Layer(NamedTuple):
    weights: Array  # (inputs, units)
    biases: Array


def _padded(units: int) -> int:
    return -(-units // LANES) * LANES


def _zeros(size: int) -> Array:
    return aligned_zeros((1, size), np.float32, "C")[0]


@cache
def _dropout_factors(dropout: float, units: int) -> Array:
    kept = np.random.RandomState(0).permutation(_DROPOUT_DRAWS + units) >= dropout * (_DROPOUT_DRAWS + units)
    return (kept / (1 - dropout)).astype(np.float32)


def scaling_of(inputs: Inputs) -> InputScaling:
    return InputScaling(inputs.centre, inputs.scale, inputs.line, inputs.role, inputs.steady)


@dataclass(frozen=True)
class NetworkShape:
    """All biases come first. Then come the weights, from the last layer's to the first layer's."""

    sizes: tuple[int, ...]  # the inputs, each hidden layer's units, and the outputs

    @cached_property
    def _padded_layers(self) -> list[tuple[int, int]]:
        return list(pairwise([self.sizes[0], *map(_padded, self.sizes[1:])]))

    @property
    def parameters(self) -> int:
        return sum((inputs + 1) * units for inputs, units in self._padded_layers)

    def records(self, batch_size: int) -> Array:
        records = []
        biases = 0
        weights = self.parameters
        values = 0
        for inputs, units in self._padded_layers:
            weights, stride = weights - inputs * units, units + LANES  # so that rows do not share cache sets
            records.append((inputs, units, weights, biases, values, stride))
            biases = biases + units
            values = values + batch_size * stride
        return np.array(records, LAYER)

    def layers(self, parameters: Array) -> list[Layer]:
        """Return views of the parameters, without their padding."""
        layers = []
        for (rows, columns, weights, biases, _, _), (inputs, units) in zip(
            self.records(0).tolist(), pairwise(self.sizes)
        ):
            matrix = parameters[weights : weights + rows * columns].reshape(rows, columns)
            layers.append(Layer(matrix[:inputs, :units], parameters[biases : biases + units]))
        return layers

    def room(self, inputs: Inputs, staged: Staged, batch_size: int, dropout: float | None) -> Buffers:
        """Return room for batches of the staged rows: to train in, or for a dropout of None only to score."""
        units = [units for _, units in self._padded_layers]
        rare = len(inputs) - inputs.steady
        longest = int(np.diff(staged.starts).max(initial=0)) if rare else 0
        slots = inputs.steady + min(rare, batch_size * longest)
        is_dense = staged.dense.size > 0
        trains = dropout is not None
        values = batch_size * (sum(units) + LANES * len(units))
        plain = 0 if is_dense else (slots + 1) * units[0]
        slot_of = np.full(len(inputs), -1, np.intp)
        slot_of[: inputs.steady] = np.arange(inputs.steady)
        return Buffers(
            _zeros(batch_size * len(inputs) * is_dense),
            _zeros(values),
            _zeros(values * trains),
            _zeros(LANES * max(*units, batch_size, len(inputs) * is_dense)),
            _zeros((self.parameters - (len(inputs) - slots) * units[0]) * trains),
            _zeros(plain),
            _zeros(plain * trains),
            slot_of,
            np.arange(slots),
            _dropout_factors(dropout or 0.0, max(units)),
        )
