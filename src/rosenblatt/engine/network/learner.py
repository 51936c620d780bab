"""The learner of the multilayer perceptron, which trains an ensemble of networks side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, isfinite
from typing import ClassVar, Literal, Self

import numpy as np

from rosenblatt import limits, rule
from rosenblatt.engine import loop
from rosenblatt.engine.learner import Learner, TableShape, seed_of, threads_for
from rosenblatt.engine.loop import EpochPlan, FitContext, Source
from rosenblatt.engine.losses import target_matrix
from rosenblatt.engine.network import early_stopping
from rosenblatt.engine.network.descent import DescentSettings, descend
from rosenblatt.engine.network.inputs import Inputs
from rosenblatt.engine.network.shape import NetworkShape, scaling_of
from rosenblatt.engine.network.state import Network, NetworkState
from rosenblatt.engine.neurons.learners import NeuronLearner
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.shuffle import shuffled, subseed, unsigned
from rosenblatt.engine.state import Order, State
from rosenblatt.engine.structure import Structure
from rosenblatt.engine.threads import side_by_side
from rosenblatt.messages import Message, Refusal

_EPOCHS = 30  # by default
_LEAST_STEPS = 1_500  # a small table gets more epochs, so that it has this many steps
_FEWEST_ROWS = 80  # for early stopping
_VALIDATION_STEPS = 25  # between two validations, at least
# By default, a network stops after this many epochs without progress, and at least this many steps.
_PATIENT_EPOCHS = 5
_PATIENT_STEPS = 300
_CALL_WORK = 2e9  # multiplications in one compiled call, between two chances to hear Ctrl-C
_CALL_ENTRIES = 2**22  # the most entries in the rows of one call, which are copied
_AVERAGE_PERIOD = 8  # steps between two updates of the averaged parameters, at least
_WILD_LOSS = 1e4  # per row, a sign of divergence. An untrained network's is about 1
_FIRST_GAIN = 0.7  # the first layer starts smaller, since most of its inputs are noise
_FIRST_PURPOSE = 10  # for ``subseed``. Network n has this plus n


def _target_sums(batch: Batch, origin: float) -> Array:
    """Return the rows' total weight, and the weighted sums of their targets and of the targets' squares.

    The targets are measured from ``origin``, since the squares of huge ones would cancel in the variance.
    Several targets of one row are averaged.
    """
    targets = target_matrix(batch.labels[batch.active]).astype(np.longdouble) - origin
    weights = batch.weights_of(batch.active)[:, None]
    sums = [(weights * targets**power).sum() for power in range(3)]
    return np.array(sums) / targets.shape[1]


def _untrained_network(shape: NetworkShape, seed: int, number: int) -> Network:
    """Return network ``number`` of an ensemble, with zero biases and random weights of variance 1/inputs."""
    generator = np.random.RandomState(subseed(seed, _FIRST_PURPOSE + number) % 2**32)
    parameters = np.zeros(shape.parameters, np.float32)
    for n, (weights, _) in enumerate(shape.layers(parameters)):
        gain = _FIRST_GAIN if n == 0 else 1
        limit = gain * np.sqrt(3 / len(weights))
        weights[:] = generator.uniform(-limit, limit, weights.shape)
    return Network(number, parameters)


@dataclass(frozen=True, kw_only=True)
class MultilayerLearner(Learner):
    """An ensemble of ReLU networks, trained by AdamW, whose mean score may be mixed with a neuron's."""

    state_types = (NetworkState,)
    form = "layers"
    recipe = "network"
    counts_updates = False
    gives_log_odds = True
    UNUSED: ClassVar[tuple[str, ...]] = ("fit_intercept", "warm_start", "reads_rare")

    hidden_layer_sizes: Sequence[int] = (128, 128)
    n_networks: int = 4
    batch_size: int = 64
    max_iter: int | Literal["auto"] = "auto"  # type: ignore[assignment]
    learning_rate_init: float = 0.003
    weight_decay: float = 0.02
    dropout: float = 0.1
    early_stopping: bool = True
    validation_fraction: float = 0.125
    neuron_share: float = 0.0  # of the score, which a neuron then gives
    neuron_alpha: float | Literal["auto"] = "auto"
    reads_rare: bool = True  # if False, or with a neuron, the networks leave out rare sparse features

    @property
    def hidden(self) -> list[int]:
        """The number of units in each hidden layer, as a list even if a single number was given."""
        sizes = self.hidden_layer_sizes
        return list(sizes) if np.iterable(sizes) else [sizes]

    @property
    def neuron(self) -> NeuronLearner:
        """The learner of the neuron that gives ``neuron_share`` of the score."""
        return NeuronLearner(alpha=self.neuron_alpha, random_state=self.random_state, n_jobs=self.n_jobs)

    def check(self) -> None:
        """Raise a ValueError if a setting of the networks or of their neuron is invalid."""
        with_epochs = replace(self, max_iter=1) if self.max_iter == "auto" else self
        Learner.check(with_epochs)
        for size in self.hidden or [0]:  # no layer at all is refused as a size of 0 is
            rule.check_count("Each of hidden_layer_sizes", size)
        limits.check(len(self.hidden), limits.LAYERS, Message("many_layers"))
        rule.check_count("n_networks", self.n_networks)
        rule.check_count("batch_size", self.batch_size)
        rule.check_number("learning_rate_init", self.learning_rate_init)
        rule.check_number("weight_decay", self.weight_decay, zero=True)
        for name in ("dropout", "neuron_share"):
            rule.check_number(name, getattr(self, name), zero=True, below=1)
        self.neuron.check()

    def with_defaults(self, shape: TableShape | None, rows: int, seed: int) -> Self:
        return self._with_chosen(random_state=seed)

    def lighter(self) -> Self:
        return replace(self, n_networks=1)

    @property
    def mixes(self) -> bool:
        return True

    @property
    def stops_by_error(self) -> bool:
        return False

    @property
    def threads(self) -> int:
        """The number of networks that train at once. By default it is the number of cores."""
        return threads_for(self.n_jobs, -1)

    def plan_for(self, rows: int) -> EpochPlan:
        steps = ceil(rows / self.batch_size)
        if self.max_iter != "auto":
            return EpochPlan(int(self.max_iter), run_out=True)
        return EpochPlan(max(_EPOCHS, _LEAST_STEPS // steps), run_out=True)

    def start(self, outputs: int, width: int, dtype: object, order: Order) -> NetworkState:
        """Return a state without networks. They are made once the rows show how to scale the inputs."""
        neuron = None
        if self.neuron_share:
            neuron = self.neuron.start(outputs, width, dtype, order)
        hidden = list(map(int, self.hidden))
        return NetworkState(
            width=width,
            outputs=outputs,
            hidden=hidden,
            seed=seed_of(self.random_state),
            neuron=neuron,
            neuron_share=float(self.neuron_share),
        )

    def continued(self, state: NetworkState) -> NetworkState:
        if state.hidden != self.hidden or len(state.networks) not in (0, self.n_networks):
            hidden = ",".join(map(str, state.hidden))
            raise Refusal("other_layers", hidden=hidden, networks=len(state.networks))
        return state

    def _set_up(self, state: NetworkState, context: FitContext) -> None:
        """Fix the scaling of inputs, targets and weights from the rows, and make the untrained networks."""
        source = context.source
        batch = source.first_batch()
        reads_rare = self.reads_rare and not self.neuron_share
        inputs = Inputs.of(source, context.structure, batch.rows.is_sparse, reads_rare)
        shape = NetworkShape((len(inputs), *state.hidden, state.outputs))
        limits.check(self.n_networks * shape.parameters, limits.NETWORK_WEIGHTS, Message("large_network"))
        mass, total, _ = source.total(_target_sums, 0.0)
        mean = total / mass
        _, _, squares = source.total(_target_sums, mean)
        deviation = np.sqrt(squares / mass)
        scale = batch.loss.output_scale(float(mean), float(deviation))
        state.shift = float(scale.shift)
        state.spread = float(scale.spread)
        state.inputs = inputs
        state.mean_weight = float(mass / source.count)
        state.networks = [_untrained_network(shape, state.seed, number) for number in range(self.n_networks)]

    @property
    def _folds(self) -> int:
        """The number of validation folds, of which each network leaves one out under early stopping."""
        return max(2, round(1 / self.validation_fraction))

    def _work_of_row(self, state: NetworkState, batch: Batch) -> int:
        """Return about how many multiplications one network needs to score an average row of the batch."""
        inputs = min(batch.rows.mean_entries, state.network_shape.sizes[0])
        return NetworkShape((inputs, *state.hidden, state.outputs)).parameters

    def rows_per_call(self, state: NetworkState, batch: Batch) -> int:
        by_work = _CALL_WORK / (3 * self._work_of_row(state, batch))  # training costs three times a score
        by_memory = _CALL_ENTRIES * batch.rows.count / (batch.rows.entries + 1)
        minibatches = int(min(by_work, by_memory) / self.batch_size)
        return self.batch_size * max(1, minibatches)

    def advance(self, state: NetworkState, batch: Batch, order: Array, epoch_loss: float) -> float:
        """Train each running network on the rows in ``order``. Return ``epoch_loss`` plus their mean loss."""
        assert state.inputs
        inputs = state.inputs
        shape = state.network_shape
        staged = inputs.stage(batch.rows, order)
        scaled_targets, weights = state.scaled_targets_and_weights(batch, order)
        targets = target_matrix(scaled_targets)
        loss = batch.loss.of_outputs(state.output_scale)
        size = min(self.batch_size, len(order))
        limits.check(size * sum(shape.sizes[1:]), limits.NETWORK_WEIGHTS, Message("large_batch"))
        # Averaging touches every parameter, so it is done less often where a step touches only few.
        work_of_step = size * self._work_of_row(state, batch)
        period = max(_AVERAGE_PERIOD, _AVERAGE_PERIOD * shape.parameters // work_of_step)
        fold_of = early_stopping.folds_of(order, self._folds, state.seed)

        def train(network: Network) -> float:
            """Train one network on the rows outside its validation fold, and return its loss per row."""
            rows = np.arange(len(order), dtype=np.uint32)
            seed = subseed(state.seed, _FIRST_PURPOSE + network.number)
            if network.is_validated:
                rows = rows[fold_of != network.number % self._folds]
            if self.shuffle:
                rows = shuffled(rows, seed, network.steps)
            total = descend(
                shape.records(size),
                network.working,
                scaling_of(inputs),
                staged,
                targets,
                weights,
                rows,
                loss.compiled(state.outputs, state.outputs, np.float32),
                self._descent_settings(network, period, seed),
                shape.buffers(inputs, staged, size, self.dropout),
            )
            steps = ceil(len(rows) / self.batch_size)
            network.steps += steps
            network.fresh_steps += steps
            return total / max(len(rows), 1)

        losses = side_by_side(train, state.running_networks, self.threads)
        # The first few steps, or a few rows, can have a wild loss by chance.
        is_telling = state.networks[0].steps > _VALIDATION_STEPS and len(order) > _VALIDATION_STEPS
        if not isfinite(sum(losses)) or (is_telling and min(losses) > _WILD_LOSS):
            raise Refusal("diverged")
        state.steps += len(order)
        return epoch_loss + float(np.mean(losses)) * len(order)

    def _descent_settings(self, network: Network, period: int, seed: int) -> DescentSettings:
        """Return the settings for one network's next steps, in the types that the kernel is compiled for."""
        return DescentSettings(
            batch_size=int(self.batch_size),
            rate=float(self.learning_rate_init),
            decay=float(self.weight_decay),
            dropout=float(self.dropout),
            period=period,
            seed=unsigned(seed),
            steps=network.steps,
            fresh_steps=network.fresh_steps,
        )

    def members(self, state: NetworkState) -> list[State]:
        return [replace(state, networks=[network], neuron=None) for network in state.running_networks]

    def rejoin(self, state: NetworkState, members: list[NetworkState]) -> None:
        for member in members:
            (network,) = member.networks
            state.networks[network.number] = network.copy()
            state.steps = member.steps

    def _validate(self, state: NetworkState, source: Source) -> None:
        """Keep each network's best parameters so far, and stop those that have long made no progress."""
        steps_per_epoch = ceil(source.count * (1 - 1 / self._folds) / self.batch_size)
        if self.n_iter_no_change == "auto":
            patience = max(_PATIENT_EPOCHS * steps_per_epoch, _PATIENT_STEPS)
        else:
            patience = self.n_iter_no_change * steps_per_epoch
        early_stopping.validate(state, source, self._folds, patience, self.threads)

    def _begin(self, state: NetworkState, context: FitContext) -> None:
        """Get the networks ready to train. Under early stopping, also note their validation loss so far."""
        if not state.networks:
            self._set_up(state, context)
        for network in state.networks:
            network.begin()
        if self.early_stopping and context.source.count >= _FEWEST_ROWS and not context.is_stream:
            self._validate(state, context.source)

    def fit(self, state: NetworkState, context: FitContext) -> NetworkState:
        """Train the networks until all have stopped or the epochs run out, and then fit any neuron."""
        source = context.source
        cursor = context.cursor
        is_resumed = cursor.epoch > 0 or cursor.seen > 0
        if not is_resumed:
            self._begin(state, context)
        while not cursor.finished:
            source.run_epoch(state, self, cursor, context.watch)
            loop.close_epoch(state, context.plan, cursor, source.count)
            state.history[-1] /= source.count  # a network's history holds means
            unvalidated_steps = max(network.fresh_steps - network.judged_at for network in state.networks)
            is_due = unvalidated_steps >= _VALIDATION_STEPS or cursor.finished
            if state.networks[0].is_validated and is_due:
                self._validate(state, source)
            if not state.running_networks:
                state.stop_reason = "early_stopping"
                cursor.finished = True
        if state.networks[0].working.size:  # or else this is a checkpoint of a fit that had ended
            self._fit_neuron(state, context)
        for network in state.networks:
            network.end()
        state.check_finite()
        return state

    def _fit_neuron(self, state: NetworkState, context: FitContext) -> None:
        """Fit the neuron that shares the score with the networks, if the state has one.

        A checkpoint that is saved meanwhile holds the finished networks, and the neuron as it was before.
        """
        if not state.neuron:
            return

        def watch_ensemble(*_: object) -> None:
            if context.watch:
                context.watch(state, context.cursor)

        of_neuron = replace(context, cursor=loop.Cursor(), watch=watch_ensemble)
        state.neuron = self.neuron.fit(state.neuron.copy(), of_neuron)

    def one_pass(self, state: NetworkState, batch: Batch, structure: Structure) -> None:
        context = FitContext(loop.InMemory(batch, None), EpochPlan(1), structure=structure, is_stream=True)
        with state.all_or_nothing(batch.rows):
            self._begin(state, context)
            loop.run_block(state, self, batch, batch.active, context.cursor)
            self._fit_neuron(state, context)
        state.record(context.cursor.loss / len(batch.active))
