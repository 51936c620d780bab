"""Training several networks side by side. Each stops when its own validation rows no longer gain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, isfinite
from typing import ClassVar, Literal, Self

import numpy as np

from rosenblatt import limits, rule
from rosenblatt.engine import loop
from rosenblatt.engine.learner import Learner, TableShape, seed_of, threads_for
from rosenblatt.engine.loop import EpochPlan, FitContext
from rosenblatt.engine.losses import OutputScale, target_matrix
from rosenblatt.engine.network.descent import AVERAGE, DescentSettings, descend
from rosenblatt.engine.network.inputs import Inputs
from rosenblatt.engine.network.shape import NetworkShape, scaling_of
from rosenblatt.engine.network.state import Network, NetworkState
from rosenblatt.engine.neurons.learners import NeuronLearner
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.shuffle import GOLDEN, shuffled, subseed, unsigned
from rosenblatt.engine.state import Order, State
from rosenblatt.engine.structure import Structure
from rosenblatt.engine.threads import side_by_side
from rosenblatt.messages import Message, Refusal

_EPOCHS, _LEAST_STEPS = 30, 1_500  # a small table gets more epochs, so that it has this many steps
_FEWEST_ROWS = 80  # for early stopping
_JUDGED_STEPS = 25  # between two validations, at least
_PATIENT_EPOCHS = 5
_PATIENT_STEPS = 300
_STRETCH_WORK, _STRETCH_ENTRIES = (
    2e9,
    2**22,
)  # multiplications between two looks at Ctrl-C, and their rows' size
_PERIOD = 8
_WILD_LOSS = 1e4  # for each row. An untrained network's is about 1
_FIRST_GAIN = 0.7  # the first layer starts smaller, since most of its inputs are noise


def _target_sums(batch: Batch) -> Array:
    """Return the rows' weight, and the weighted sums of their targets and of the targets' squares."""
    targets = target_matrix(batch.labels[batch.active]).astype(np.longdouble)
    weights = batch.weights[batch.active] if batch.weights.size else np.ones(len(targets))
    return np.array([(weights[:, None] * targets**power).sum() / targets.shape[1] for power in range(3)])


def _targets_and_weights(state: NetworkState, batch: Batch, rows: Array) -> tuple[Array, Array]:
    weights = batch.weights[rows] / state.mean_weight if batch.weights.size else np.ones(len(rows))
    return batch.loss.scaled_targets(batch.labels[rows], OutputScale(state.shift, state.spread)), weights


def _validation_losses(batch: Batch, learner: "MultilayerLearner", state: NetworkState) -> Array:
    """Return each network's summed loss on its validation rows, under its working average."""
    assert state.inputs
    inputs = state.inputs
    hands = learner.hands(state, batch.active)

    def loss_of(network: Network) -> float:
        judging = batch.active[hands == network.number % learner.hand_count]
        total = 0.0
        for rows in np.array_split(judging, 1 + len(judging) // state.rows_at_once(batch.rows)):
            outputs = np.zeros((len(rows), state.outputs))
            (targets, weights) = _targets_and_weights(state, batch, rows)
            state.add_outputs(
                network.working[AVERAGE],
                inputs.stage(batch.rows, rows),
                np.arange(len(rows), dtype=np.uint32),
                outputs,
            )
            total += float((weights * batch.loss.values(outputs, targets)).sum())
        return total

    return np.array(side_by_side(loss_of, state.networks, learner.threads))


@dataclass(frozen=True, kw_only=True)
class MultilayerLearner(Learner):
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
    neuron_share: float = 0.0
    neuron_alpha: float | Literal["auto"] = "auto"
    reads_rare: bool = True  # False leaves rare sparse features to a neuron, as a share for one does

    @property
    def hidden(self) -> list[int]:
        sizes = self.hidden_layer_sizes
        return list(sizes) if np.iterable(sizes) else [sizes]

    @property
    def neuron(self) -> NeuronLearner:
        return NeuronLearner(alpha=self.neuron_alpha, random_state=self.random_state, n_jobs=self.n_jobs)

    def check(self) -> None:
        Learner.check(replace(self, max_iter=1) if self.max_iter == "auto" else self)
        for size in self.hidden or [0]:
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
        return threads_for(self.n_jobs, -1)

    def plan_for(self, rows: int) -> EpochPlan:
        steps = ceil(rows / self.batch_size)
        return EpochPlan(
            max(_EPOCHS, _LEAST_STEPS // steps) if self.max_iter == "auto" else int(self.max_iter),
            run_out=True,
        )

    def start(self, outputs: int, width: int, dtype: object, order: Order) -> NetworkState:
        neuron = self.neuron.start(outputs, width, dtype, order) if self.neuron_share else None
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
            raise Refusal(
                "other_layers", hidden=",".join(map(str, state.hidden)), networks=len(state.networks)
            )
        return state

    def _untrained(self, shape: NetworkShape, seed: int, number: int) -> Network:
        dice = np.random.RandomState(subseed(seed, 10 + number) % 2**32)
        parameters = np.zeros(shape.parameters, np.float32)
        for n, (weights, _) in enumerate(shape.layers(parameters)):
            reach = (1 if n else _FIRST_GAIN) * np.sqrt(3 / len(weights))
            weights[:] = dice.uniform(-reach, reach, weights.shape)
        return Network(number, parameters)

    def _set_up(self, state: NetworkState, run: FitContext) -> None:
        batch = run.source.first_batch()
        inputs = Inputs.of(
            run.source, run.structure, batch.rows.is_sparse, self.reads_rare and not self.neuron_share
        )
        shape = NetworkShape((len(inputs), *state.hidden, state.outputs))
        limits.check(self.n_networks * shape.parameters, limits.NETWORK_WEIGHTS, Message("large_network"))
        mass, total, squares = run.source.total(_target_sums)
        mean = total / mass
        deviation = np.sqrt(max(squares / mass - mean**2, 0))
        state.shift, state.spread = map(float, batch.loss.output_scale(float(mean), float(deviation)))
        state.inputs = inputs
        state.mean_weight = float(mass / run.source.count)
        state.networks = [self._untrained(shape, state.seed, number) for number in range(self.n_networks)]

    @property
    def hand_count(self) -> int:
        return max(2, round(1 / self.validation_fraction))

    def hands(self, state: NetworkState, rows: Array) -> Array:
        """Deal rows to hands, by their positions. Each network is judged on the hand with its number."""
        blocks = np.asarray(rows // self.hand_count, np.uint64) + unsigned(subseed(state.seed, 9))
        # Each run of neighbouring rows gives every hand one, starting from a hand picked at random.
        return (rows + (blocks * GOLDEN >> np.uint64(40))) % self.hand_count

    def _work_of_row(self, state: NetworkState, batch: Batch) -> int:
        entries = batch.rows.entries // max(batch.rows.count, 1)
        return NetworkShape(
            (min(entries, state.network_shape.sizes[0]), *state.hidden, state.outputs)
        ).parameters

    def stretch(self, state: NetworkState, batch: Batch) -> int:
        rows = min(
            _STRETCH_WORK / (3 * self._work_of_row(state, batch)),
            _STRETCH_ENTRIES * batch.rows.count / (batch.rows.entries + 1),
        )
        return self.batch_size * max(1, int(rows / self.batch_size))

    def advance(self, state: NetworkState, batch: Batch, order: Array, loss: float) -> float:
        assert state.inputs
        inputs = state.inputs
        shape = state.network_shape
        staged = state.inputs.stage(batch.rows, order)
        (targets, weights) = _targets_and_weights(state, batch, order)
        targets = target_matrix(targets)
        size = min(self.batch_size, len(order))
        limits.check(size * sum(shape.sizes[1:]), limits.NETWORK_WEIGHTS, Message("large_batch"))
        period = max(_PERIOD, _PERIOD * shape.parameters // (size * self._work_of_row(state, batch)))
        hands = self.hands(state, order)

        def train(network: Network) -> float:
            rows = np.arange(len(order), dtype=np.uint32)
            seed = subseed(state.seed, 10 + network.number)
            if network.least_loss is not None:
                rows = rows[hands != network.number % self.hand_count]
            rows = shuffled(rows, seed, network.steps) if self.shuffle else rows
            settings = DescentSettings(
                int(self.batch_size),
                float(self.learning_rate_init),
                float(self.weight_decay),
                float(self.dropout),
                period,
                unsigned(seed),
                network.steps,
                network.fresh_steps,
            )
            room = shape.room(inputs, staged, size, self.dropout)
            total = descend(
                shape.records(size),
                network.working,
                scaling_of(inputs),
                staged,
                targets,
                weights,
                rows,
                batch.loss.compiled(state.outputs, state.outputs, np.float32),
                settings,
                room,
            )
            steps = ceil(len(rows) / self.batch_size)
            network.steps, network.fresh_steps = network.steps + steps, network.fresh_steps + steps
            return total / max(len(rows), 1)

        losses = side_by_side(
            train, [network for network in state.networks if not network.stopped], self.threads
        )
        if not isfinite(sum(losses)) or (
            state.networks[0].steps > _JUDGED_STEPS < len(order) and min(losses) > _WILD_LOSS
        ):
            raise Refusal("diverged")
        state.steps += len(order)
        return loss + float(np.mean(losses)) * len(order)

    def members(self, state: NetworkState) -> list[State]:
        return [
            replace(state, networks=[network], neuron=None)
            for network in state.networks
            if not network.stopped
        ]

    def rejoin(self, state: NetworkState, members: list[NetworkState]) -> None:
        for member in members:
            state.networks[member.networks[0].number] = member.networks[0].copy()
            state.steps = member.steps

    def _judge(self, state: NetworkState, run: FitContext) -> None:
        """Keep each network's best average so far, and stop those that have long had no better one."""
        running = replace(
            state, networks=[network for network in state.networks if not network.stopped], neuron=None
        )
        epoch = ceil(run.source.count * (1 - 1 / self.hand_count) / self.batch_size)
        patience = (
            max(_PATIENT_EPOCHS * epoch, _PATIENT_STEPS)
            if self.n_iter_no_change == "auto"
            else self.n_iter_no_change * epoch
        )
        for network, loss in zip(
            running.networks, run.source.total(_validation_losses, self, running).tolist()
        ):
            if network.least_loss is None or loss <= network.least_loss:
                network.kept, network.least_loss, network.best_at = (
                    network.working[AVERAGE].copy(),
                    loss,
                    network.fresh_steps,
                )
            network.judged_at, network.stopped = (
                network.fresh_steps,
                network.fresh_steps - network.best_at >= patience,
            )

    def _begin(self, state: NetworkState, run: FitContext) -> None:
        if not state.networks:
            self._set_up(state, run)
        for network in state.networks:
            network.begin()
        if self.early_stopping and run.source.count >= _FEWEST_ROWS and not run.is_stream:
            self._judge(state, run)

    def fit(self, state: NetworkState, run: FitContext) -> NetworkState:
        at = run.cursor
        if not (at.epoch or at.seen):
            self._begin(state, run)
        while not at.finished:
            run.source.run_epoch(state, self, at, run.watch)
            loop.close_epoch(state, run.plan, at, run.source.count)
            unjudged = max(network.fresh_steps - network.judged_at for network in state.networks)
            if state.networks[0].least_loss is not None and (unjudged >= _JUDGED_STEPS or at.finished):
                self._judge(state, run)
            if all(network.stopped for network in state.networks):
                state.stop_reason = "early_stopping"
                at.finished = True
        if state.networks[0].working.size:
            self._fit_neuron(state, run)
        for network in state.networks:
            network.end()
        state.check_finite()
        return state

    def _fit_neuron(self, state: NetworkState, run: FitContext) -> None:
        """A checkpoint that is saved meanwhile has the finished networks, and the neuron as it was."""
        if state.neuron:
            watch = (lambda *_: outer(state, run.cursor)) if (outer := run.watch) else None
            state.neuron = self.neuron.fit(
                state.neuron.copy(), replace(run, cursor=loop.Cursor(), watch=watch)
            )

    def one_pass(self, state: NetworkState, batch: Batch, structure: Structure) -> None:
        run = FitContext(loop.InMemory(batch, None), EpochPlan(1), structure=structure, is_stream=True)
        with state.all_or_nothing(batch.rows):
            self._begin(state, run)
            loop.run_block(state, self, batch, batch.active, run.cursor)
            self._fit_neuron(state, run)
        state.record(run.cursor.loss)
