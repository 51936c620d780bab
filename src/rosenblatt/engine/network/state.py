"""What a multilayer perceptron has learned. Its score is the mean of several networks' scores."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from rosenblatt.engine.linear import LinearWeights, aligned_zeros
from rosenblatt.engine.network.descent import AVERAGE, CURRENT
from rosenblatt.engine.network.inputs import Inputs, Staged
from rosenblatt.engine.network.passes import score_rows
from rosenblatt.engine.network.shape import Layer, NetworkShape, scaling_of
from rosenblatt.engine.neurons.learners import NEW_CLASS_LAG, NeuronState
from rosenblatt.engine.rows import Array, Rows, overflow
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import MOST_STEPS, Growth, Order, State, finite
from rosenblatt.engine.threads import side_by_side
from rosenblatt.messages import Refusal

_SCORED_BATCH = 96
_STAGED_ENTRIES = 2**20
_STAGED_ROWS = 4_096


def _nothing() -> Array:
    return np.zeros(0, np.float32)


def working_zeros(parameters: int) -> Array:
    return aligned_zeros((AVERAGE + 1, parameters), np.float32, "C")


@dataclass(eq=False)
class Network:
    STORED: ClassVar[dict] = {
        **dict.fromkeys(("number", "steps", "fresh_steps", "judged_at", "best_at"), int),
        **dict.fromkeys(("kept", "working"), Array),
        "least_loss": float | None,
        "stopped": bool,
    }
    number: int
    kept: Array  # the parameters that predict. If there are none, the working average does
    working: Array = field(default_factory=_nothing)  # while it trains: a row for each of ``descent``'s names
    steps: int = 0
    fresh_steps: int = 0  # since it last began to train
    least_loss: float | None = None  # on its own validation rows, in this fit
    judged_at: int = 0  # the fresh step of the last validation
    best_at: int = 0  # and of the best
    stopped: bool = False

    @property
    def answer(self) -> Array:
        return self.kept if self.kept.size else self.working[AVERAGE]

    def begin(self) -> None:
        """Get ready to train, from the answer unless it is training already."""
        if not self.working.size:
            self.working = working_zeros(len(self.kept))
            self.fresh_steps = 0
            self.working[CURRENT] = self.working[AVERAGE] = self.kept
        self.kept = _nothing()
        self.least_loss = None
        self.stopped = False
        self.judged_at = self.best_at = self.fresh_steps

    def end(self) -> None:
        self.kept = self.answer.copy()
        self.working = _nothing()

    def copy(self) -> "Network":
        working = working_zeros(self.working.shape[1]) if self.working.size else _nothing()
        working[:] = self.working
        return replace(self, kept=self.kept.copy(), working=working)

    def is_sound(self) -> bool:
        counters = self.number, self.steps, self.fresh_steps, self.judged_at, self.best_at
        are_floats = all(array.dtype == np.float32 and finite(array) for array in (self.kept, self.working))
        return are_floats and all(0 <= count <= MOST_STEPS for count in counters)

    def fits(self, parameters: int) -> bool:
        shapes = self.kept.shape in ((0,), (parameters,)) and self.working.shape in (
            (0,),
            (AVERAGE + 1, parameters),
        )
        return shapes and self.kept.size + self.working.size > 0


class Unfolded(NamedTuple):
    """The model in plain float64 matrices, to be explained or exported."""

    front: LinearWeights  # each network's first sums side by side, and last a part of the scores
    towers: list[
        list[Layer]
    ]  # each network's later layers. Each takes ReLUs, and the last adds to the scores


@dataclass(eq=False, kw_only=True)
class NetworkState(State):
    STORED = State.STORED | {
        **dict.fromkeys(("width", "outputs", "seed"), int),
        **dict.fromkeys(("shift", "spread", "mean_weight", "neuron_share"), float),
        "hidden": list,
        "inputs": Inputs | None,
        "networks": list[Network],
        "neuron": NeuronState | None,
    }
    width: int
    outputs: int
    hidden: list[int]
    seed: int
    inputs: Inputs | None = None  # until it has seen rows
    networks: list[Network] = field(default_factory=list)
    shift: float = 0.0  # an amount is shift + spread times a network's output
    spread: float = 1.0
    mean_weight: float = 1.0  # of the first rows
    neuron: NeuronState | None = None  # has this share of the score
    neuron_share: float = 0.0

    @property
    def shape(self) -> tuple[int, int]:
        return self.outputs, self.width

    @property
    def network_shape(self) -> NetworkShape:
        assert self.inputs
        return NetworkShape((len(self.inputs), *self.hidden, self.outputs))

    def add_outputs(self, parameters: Array, staged: Staged, rows: Array, outputs: Array) -> None:
        """Add one network's outputs for these of the staged rows."""
        assert self.inputs
        shape = self.network_shape
        size = min(_SCORED_BATCH, max(len(rows), 1))
        room = shape.room(self.inputs, staged, size, None)
        score_rows(
            shape.records(size), parameters, scaling_of(self.inputs), staged, rows, size, room, outputs
        )

    def rows_at_once(self, rows: Rows) -> int:
        return min(_STAGED_ROWS, 1 + _STAGED_ENTRIES * max(rows.count, 1) // (rows.entries + 1))

    def score(self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1) -> Scored:
        chosen = np.arange(rows.count, dtype=np.uint32) if order is None else order
        scores = np.zeros((len(chosen), self.outputs))
        size = self.rows_at_once(rows)

        def add(start: int) -> None:
            assert self.inputs
            staged = self.inputs.stage(rows, some := chosen[start : start + size])
            for network in self.networks:
                self.add_outputs(
                    network.answer,
                    staged,
                    np.arange(len(some), dtype=np.uint32),
                    scores[start : start + size],
                )

        with self.lock:
            side_by_side(add, range(0, len(chosen), size) if self.inputs else (), threads)
            scores = (1 - self.neuron_share) * (
                self.shift + self.spread / max(len(self.networks), 1) * scores
            )
            if self.neuron:
                scores += self.neuron_share * self.neuron.score(rows, tie_positive, order, threads).scores
        if not finite(scores):
            raise overflow()
        return Scored(
            scores, (scores[:, 0] > 0 if self.outputs == 1 else scores.argmax(axis=1)).astype(np.int32)
        )

    def unfolded(self) -> Unfolded:
        assert self.inputs
        fronts = []
        towers = []
        factor = (1 - self.neuron_share) * self.spread / len(self.networks)
        with self.lock:
            for network in self.networks:
                first, *middle, last = self.network_shape.layers(network.answer.astype(float))
                weights, bias = self.inputs.plain_weights(*first)
                fronts.append(LinearWeights(weights.T, bias))
                towers.append([*middle, Layer(factor * last.weights, factor * last.biases)])
            weights, bias = (
                self.neuron.prediction_weights()
                if self.neuron
                else (np.zeros(self.shape), np.zeros(self.outputs))
            )
            fronts.append(
                LinearWeights(
                    self.neuron_share * weights,
                    self.neuron_share * bias + (1 - self.neuron_share) * self.shift,
                )
            )
        return Unfolded(LinearWeights(*map(np.concatenate, zip(*fronts))), towers)

    def copy(self, order: Order = "K") -> Self:
        with self.lock:
            networks = [network.copy() for network in self.networks]
            neuron = self.neuron and self.neuron.copy(order)
            return replace(
                self,
                networks=networks,
                neuron=neuron,
                history=list(self.history),
                class_totals=list(self.class_totals),
            )

    def _grown_parameters(self, old: Array, shape: NetworkShape, growth: Growth) -> Array:
        parameters = np.zeros(shape.parameters, np.float32)
        (*layers, last) = self.network_shape.layers(old)
        (*new_layers, new_last) = shape.layers(parameters)
        for layer, new in zip(layers, new_layers):
            new.weights[: len(layer.weights)], new.biases[:] = layer
        # Two scores of ±s/2 give the odds that s gave.
        signs = growth.signs / (2 if len(growth.signs) > self.outputs == 1 else 1)
        new_last.weights[:], new_last.biases[:] = (array[..., growth.sources] * signs for array in last)
        new_last.biases[signs == 0] = new_last.biases.min() - NEW_CLASS_LAG
        return parameters

    def grown(self, growth: Growth) -> Self:
        state = replace(self.copy(), width=growth.width, outputs=len(growth.sources))
        state.neuron = self.neuron and self.neuron.grown(growth)
        state.inputs = self.inputs and self.inputs.grown(growth.width, growth.columns)
        for network in state.networks:
            network.end()
            network.kept = self._grown_parameters(network.kept, state.network_shape, growth)
        return state

    def check_finite(self) -> None:
        if not all(finite(network.answer) for network in self.networks):
            raise Refusal("diverged")

    def is_sound(self) -> bool:
        sizes = all(type(size) is int and size > 0 for size in (self.width, self.outputs, *self.hidden))
        numbers = self.spread > 0 and self.mean_weight > 0 and 0 <= self.neuron_share < 1
        if not (super().is_sound() and sizes and numbers and self.hidden and self.inputs and self.networks):
            return False
        has_neuron = self.neuron.shape == self.shape if self.neuron else not self.neuron_share
        fit = all(network.fits(self.network_shape.parameters) for network in self.networks)
        return has_neuron and fit and len(self.inputs.input_of) == self.width
