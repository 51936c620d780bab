"""What a multilayer perceptron has learned. Its score is the mean of several networks' scores."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from rosenblatt.engine.linear import LinearWeights, aligned_zeros
from rosenblatt.engine.losses import OutputScale
from rosenblatt.engine.network.descent import AVERAGE, CURRENT
from rosenblatt.engine.network.inputs import Inputs, Staged
from rosenblatt.engine.network.passes import score_rows
from rosenblatt.engine.network.shape import Layer, NetworkShape, scaling_of
from rosenblatt.engine.neurons.state import NEW_CLASS_LAG, NeuronState
from rosenblatt.engine.rows import Array, Batch, Rows, overflow
from rosenblatt.engine.scoring import Scored, score
from rosenblatt.engine.state import MOST_STEPS, Growth, Order, State, finite
from rosenblatt.engine.threads import side_by_side
from rosenblatt.messages import Refusal

_SCORED_BATCH = 96  # rows in a minibatch that is only scored
# Rows are copied for scoring in pieces of at most this many entries and rows.
_STAGED_ENTRIES = 2**20
_STAGED_ROWS = 4_096


def _empty() -> Array:
    return np.zeros(0, np.float32)


def working_zeros(parameters: int) -> Array:
    """Return zeros for a network in training, with the rows CURRENT, MOMENTUM, VARIANCE and AVERAGE."""
    return aligned_zeros((AVERAGE + 1, parameters), np.float32, "C")


@dataclass(eq=False)
class Network:
    """One network of an ensemble: its parameters, and its progress in training and early stopping."""

    STORED: ClassVar[dict] = {
        **dict.fromkeys(("number", "steps", "fresh_steps", "judged_at", "best_at"), int),
        **dict.fromkeys(("kept", "working"), Array),
        "least_loss": float | None,
        "stopped": bool,
    }
    number: int  # its place in the ensemble
    kept: Array  # the parameters that predict. If there are none, the working average does
    working: Array = field(default_factory=_empty)  # from ``working_zeros``, and empty unless it trains
    steps: int = 0
    fresh_steps: int = 0  # since it last began to train
    least_loss: float | None = None  # on its own validation rows, in this fit
    judged_at: int = 0  # ``fresh_steps`` at the last validation
    best_at: int = 0  # ``fresh_steps`` at the best validation
    stopped: bool = False

    @property
    def prediction_parameters(self) -> Array:
        """The parameters that predict: those that were kept as the best, or else the running average."""
        return self.kept if self.kept.size else self.working[AVERAGE]

    @property
    def is_validated(self) -> bool:
        """Whether the network is trained with early stopping, and so leaves out its validation fold."""
        return self.least_loss is not None

    def begin(self) -> None:
        """Get ready to train. A network that is not in training already starts from its kept parameters."""
        if not self.working.size:
            self.working = working_zeros(len(self.kept))
            self.fresh_steps = 0
            self.working[CURRENT] = self.kept
            self.working[AVERAGE] = self.kept
        self.kept = _empty()
        self.least_loss = None
        self.stopped = False
        self.judged_at = self.fresh_steps
        self.best_at = self.fresh_steps

    def end(self) -> None:
        """Keep the parameters that predict, and free the arrays that only training needs."""
        self.kept = self.prediction_parameters.copy()
        self.working = _empty()

    def copy(self) -> "Network":
        working = _empty()
        if self.working.size:
            working = working_zeros(self.working.shape[1])
            working[:] = self.working
        return replace(self, kept=self.kept.copy(), working=working)

    def is_sound(self) -> bool:
        """Return whether the fields, as read from a file, are finite and of the right types."""
        counters = (self.number, self.steps, self.fresh_steps, self.judged_at, self.best_at)
        are_floats = all(array.dtype == np.float32 and finite(array) for array in (self.kept, self.working))
        return are_floats and all(0 <= count <= MOST_STEPS for count in counters)

    def fits(self, parameters: int) -> bool:
        """Return whether the network's arrays have the shapes for ``parameters`` parameters."""
        if self.kept.shape not in ((0,), (parameters,)):
            return False
        if self.working.shape not in ((0,), (AVERAGE + 1, parameters)):
            return False
        return self.kept.size > 0 or self.working.size > 0


class Unfolded(NamedTuple):
    """An ensemble as plain float64 matrices, with all scaling folded in, to be explained or exported."""

    # One linear map of the features. Its outputs are each network's first sums, side by side, and last the
    # part of the scores that bypasses the networks.
    front: LinearWeights
    # Each network's later layers. Each takes the ReLUs of the sums before it. The last adds to the scores.
    towers: list[list[Layer]]


@dataclass(eq=False, kw_only=True)
class NetworkState(State):
    """What a multilayer perceptron has learned: an ensemble of networks, and perhaps a neuron beside them."""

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
    inputs: Inputs | None = None  # None until it has seen rows
    networks: list[Network] = field(default_factory=list)
    shift: float = 0.0  # a score is shift + spread times a network's output
    spread: float = 1.0
    mean_weight: float = 1.0  # of the rows of the first fit. Rows' weights are divided by it
    neuron: NeuronState | None = None
    neuron_share: float = 0.0  # of the score

    @property
    def shape(self) -> tuple[int, int]:
        return self.outputs, self.width

    @property
    def network_shape(self) -> NetworkShape:
        """The sizes of the layers, which all the networks share."""
        assert self.inputs
        return NetworkShape((len(self.inputs), *self.hidden, self.outputs))

    @property
    def running_networks(self) -> list[Network]:
        """The networks that early stopping has not stopped."""
        return [network for network in self.networks if not network.stopped]

    @property
    def output_scale(self) -> OutputScale:
        """How a network's output becomes a score."""
        return OutputScale(self.shift, self.spread)

    @property
    def _has_offsets(self) -> bool:
        return self.inputs is not None and self.inputs.offsets.size > 0

    def _offset_weights(self) -> Array:
        """Return weights as (outputs, features) that are 1 for each offset, and 0 for all other features."""
        weights = np.zeros(self.shape)
        if self.inputs:
            weights[:, self.inputs.offsets] = 1
        return weights

    def _offsets(self, rows: Rows, positions: Array) -> Array:
        """Return what the offsets add to the scores of the rows at ``positions``, as (rows, outputs)."""
        weights = np.array(self._offset_weights(), order=rows.weight_order)
        return score(rows, weights, np.zeros(self.outputs), False, positions).scores

    def scaled_targets_and_weights(self, batch: Batch, positions: Array) -> tuple[Array, Array]:
        """Return the targets and weights of the batch's rows at ``positions``, scaled for the networks."""
        targets = batch.loss.scaled_targets(batch.labels[positions], self.output_scale)
        weights = np.ones(len(positions))
        if batch.weights.size:
            weights = batch.weights[positions] / self.mean_weight
        if self._has_offsets:
            # Only the log link has offsets. Its loss is that of the rate, weighted by the exposure.
            exposures = np.exp(self._offsets(batch.rows, positions)[:, 0])
            return targets / exposures, weights * exposures
        return targets, weights

    def add_outputs(self, parameters: Array, staged: Staged, outputs: Array) -> None:
        """Add the outputs of the network with these ``parameters``, for all staged rows, to ``outputs``."""
        assert self.inputs
        shape = self.network_shape
        rows = np.arange(len(outputs), dtype=np.uint32)
        size = min(_SCORED_BATCH, max(len(rows), 1))
        buffers = shape.buffers(self.inputs, staged, size, dropout=None)
        scaling = scaling_of(self.inputs)
        score_rows(shape.records(size), parameters, scaling, staged, rows, size, buffers, outputs)

    def rows_at_once(self, rows: Rows) -> int:
        """Return how many of the rows to stage at a time for scoring, so that the copies stay small."""
        by_memory = 1 + _STAGED_ENTRIES * max(rows.count, 1) // (rows.entries + 1)
        return min(_STAGED_ROWS, by_memory)

    def score(self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1) -> Scored:
        """Return the networks' mean scores, mixed with any neuron's, and the classes that they predict."""
        positions = np.arange(rows.count, dtype=np.uint32) if order is None else order
        summed_outputs = np.zeros((len(positions), self.outputs))
        size = self.rows_at_once(rows)

        def score_piece(start: int) -> None:
            assert self.inputs
            piece = slice(start, start + size)
            staged = self.inputs.stage(rows, positions[piece])
            for network in self.networks:
                self.add_outputs(network.prediction_parameters, staged, summed_outputs[piece])

        with self.lock:
            if self.inputs:
                side_by_side(score_piece, range(0, len(positions), size), threads)
            of_networks = self.shift + self.spread / max(len(self.networks), 1) * summed_outputs
            if self._has_offsets:
                of_networks += self._offsets(rows, positions)
            scores = (1 - self.neuron_share) * of_networks
            if self.neuron:
                scores += self.neuron_share * self.neuron.score(rows, tie_positive, order, threads).scores
        if not finite(scores):
            raise overflow()
        predicted = scores[:, 0] > 0 if self.outputs == 1 else scores.argmax(axis=1)
        return Scored(scores, predicted.astype(np.int32))

    def unfolded(self) -> Unfolded:
        """Return the ensemble as plain matrices that act on the unscaled features and give the scores."""
        assert self.inputs
        fronts = []
        towers = []
        factor = (1 - self.neuron_share) * self.spread / len(self.networks)
        with self.lock:
            for network in self.networks:
                first, *middle, last = self.network_shape.layers(network.prediction_parameters.astype(float))
                weights, bias = self.inputs.plain_weights(*first)
                fronts.append(LinearWeights(weights.T, bias))
                towers.append([*middle, Layer(factor * last.weights, factor * last.biases)])
            fronts.append(self._linear_part())
        all_weights = np.concatenate([front.weights for front in fronts])
        all_biases = np.concatenate([front.bias for front in fronts])
        return Unfolded(LinearWeights(all_weights, all_biases), towers)

    def _linear_part(self) -> LinearWeights:
        """Return the part of the scores that bypasses the networks: the neuron's, the shift and offsets."""
        if self.neuron:
            weights, bias = self.neuron.prediction_weights()
        else:
            weights = np.zeros(self.shape)
            bias = np.zeros(self.outputs)
        share = self.neuron_share
        return LinearWeights(
            share * weights + (1 - share) * self._offset_weights(), share * bias + (1 - share) * self.shift
        )

    def copy(self, order: Order = "K") -> Self:
        """Return a copy whose networks and neuron can be trained separately."""
        with self.lock:
            networks = [network.copy() for network in self.networks]
            neuron = self.neuron.copy(order) if self.neuron else None
            return replace(
                self,
                networks=networks,
                neuron=neuron,
                history=list(self.history),
                class_totals=list(self.class_totals),
            )

    def _grown_parameters(self, old: Array, shape: NetworkShape, growth: Growth) -> Array:
        """Return one network's ``old`` parameters laid out for the larger ``shape``.

        A new input gets zero weights, and a new class starts with a lower bias than any other.
        """
        parameters = np.zeros(shape.parameters, np.float32)
        *old_hidden, old_last = self.network_shape.layers(old)
        *new_hidden, new_last = shape.layers(parameters)
        for old_layer, new_layer in zip(old_hidden, new_hidden):
            new_layer.weights[: len(old_layer.weights)] = old_layer.weights
            new_layer.biases[:] = old_layer.biases
        signs = growth.signs
        if self.outputs == 1 and len(signs) > 1:  # two scores of ±s/2 give the odds that s gave
            signs = signs / 2
        new_last.weights[:] = old_last.weights[:, growth.sources] * signs
        new_last.biases[:] = old_last.biases[growth.sources] * signs
        new_last.biases[signs == 0] = new_last.biases.min() - NEW_CLASS_LAG
        return parameters

    def grown(self, growth: Growth) -> Self:
        """Return a copy with the outputs and features of ``growth``, and without Adam's moments."""
        state = replace(self.copy(), width=growth.width, outputs=len(growth.sources))
        if self.neuron:
            state.neuron = self.neuron.grown(growth)
        if self.inputs:
            state.inputs = self.inputs.grown(growth.width, growth.columns)
        for network in state.networks:
            network.end()
            network.kept = self._grown_parameters(network.kept, state.network_shape, growth)
        return state

    def check_finite(self) -> None:
        if not all(finite(network.prediction_parameters) for network in self.networks):
            raise Refusal("diverged")

    def is_sound(self) -> bool:
        """Return whether the sizes, inputs, networks and neuron, as read from a file, fit one another."""
        if not (super().is_sound() and self.hidden and self.inputs and self.networks):
            return False
        if not all(type(size) is int and size > 0 for size in (self.width, self.outputs, *self.hidden)):
            return False
        if not (self.spread > 0 and self.mean_weight > 0 and 0 <= self.neuron_share < 1):
            return False
        if self.neuron and self.neuron.shape != self.shape:
            return False
        if self.neuron_share and not self.neuron:
            return False
        if len(self.inputs.input_of) != self.width:
            return False
        return all(network.fits(self.network_shape.parameters) for network in self.networks)
