"""A whole run of backpropagation, by rows or by batches. The logistic neuron is a network of one unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count, islice
from typing import Any

from rosenblatt.course.rules.backprop import Backprop, Layer
from rosenblatt.course.rules.values import Number, Values, Vector, Write, flattened, shortening, unchanged
from rosenblatt.course.runs.neuron_run import check_size


@dataclass(frozen=True, slots=True)
class NetworkStep:
    """All that backpropagation works out on one row. Each list has an entry for each layer.

    Attributes
    ----------
    epoch : int
        The epoch, counted from 1.
    row : int
        The row's position in X, counted from 0.
    sums, outputs : list of tuple
        Each unit's weighted sum s, and its output.
    loss : Fraction, float or None
        The row's loss before the step. None if the row has no target.
    deltas : list of tuple
        Each unit's δ = ∂L/∂s. Empty in a forward pass alone.
    gradients : list of (weights, biases)
        The slope of the loss in each weight and bias. Empty in a forward pass alone.
    layers : list of (weights, biases)
        The layers after the step. In a batch, only the last step changes them.
    loss_after : Fraction, float or None
        The row's loss after the step. None in a forward pass alone, and in a batch.
    batch_gradients : list of (weights, biases)
        In the last step of a batch, the mean or the sum of its rows' gradients. Else empty.
    """

    epoch: int
    row: int
    sums: list[Values]
    outputs: list[Values]
    loss: Number | None
    deltas: list[Values]
    gradients: list[Layer]
    layers: list[Layer]
    loss_after: Number | None
    batch_gradients: list[Layer] = field(default_factory=list)


@dataclass(frozen=True)
class NetworkSetup:
    """All that a network's run depends on: the rows, the starting layers, the rule and the epochs."""

    X: list[Vector]
    targets: list[Vector]  # empty if the rows have none
    order: tuple[int, ...]  # the positions of the rows that an epoch visits
    layers: list[Layer]
    rule: Backprop
    epochs: int  # 0 for a forward pass alone
    class_targets: dict[object, Any]  # each class's targets. Empty if the targets were given as numbers
    names: tuple[str, ...] = ()  # of the features
    decimals: int | None = None  # to show

    @property
    def step_count(self) -> int:
        """The number of steps in the network's run. A forward pass alone has one for each row."""
        return len(self.order) * max(self.epochs, 1)

    @property
    def is_neuron(self) -> bool:
        """True if the network is a single unit, as the logistic neuron is."""
        return len(self.layers) == 1 and self.layers[0].unit_count == 1

    @property
    def is_batch(self) -> bool:
        """True if the network learns, and its weights change only at the end of an epoch."""
        return self.rule.batch is not None and self.epochs > 0

    def targets_of(self, row: int) -> Vector:
        """Return the targets of the row at a position, or an empty tuple if the rows have no targets."""
        if not self.targets:
            return ()
        return self.targets[row]

    def evaluate(
        self, layers: Sequence[Layer], row: int, write: Write
    ) -> tuple[list[Values], list[Values], Number | None]:
        """Run one row forward through ``layers``. Return each layer's sums and outputs, and the loss."""
        sums, outputs = self.rule.forward(layers, self.X[row], write)
        if not self.targets:
            return sums, outputs, None
        loss = self.rule.loss_of(sums[-1], outputs[-1], self.targets[row])
        return sums, outputs, write("loss", loss)

    def _updated(self, layers: list[Layer], gradients: list[Layer], write: Write) -> list[Layer]:
        """Return the layers after one step against their gradients."""
        return [
            write(f"layer {n}", self.rule.after_update(layer, gradient))
            for n, (layer, gradient) in enumerate(zip(layers, gradients))
        ]

    def _step(self, epoch: int, row: int, layers: list[Layer], write: Write) -> NetworkStep:
        """Take one step of backpropagation on a row, starting from ``layers``. A batch updates later."""
        sums, outputs, loss = self.evaluate(layers, row, write)
        if self.epochs == 0:
            return NetworkStep(epoch, row, sums, outputs, loss, [], [], layers, None)
        deltas, gradients = self.rule.backward(layers, self.X[row], outputs, self.targets[row], write)
        if self.is_batch:
            return NetworkStep(epoch, row, sums, outputs, loss, deltas, gradients, layers, None)
        updated = self._updated(layers, gradients, write)
        _, _, loss_after = self.evaluate(updated, row, lambda name, value: write(f"{name} after", value))
        return NetworkStep(epoch, row, sums, outputs, loss, deltas, gradients, updated, loss_after)

    def _with_batch_update(self, batch: list[NetworkStep], write: Write) -> NetworkStep:
        """Return the last step of a batch, with the one update that all of its rows call for."""
        gradients_by_layer = zip(*(step.gradients for step in batch))
        gradients = [
            write(f"batch gradients {n}", self.rule.batch_gradient(row_gradients))
            for n, row_gradients in enumerate(gradients_by_layer)
        ]
        last = batch[-1]
        return replace(last, batch_gradients=gradients, layers=self._updated(last.layers, gradients, write))

    def steps(self, write: Write = unchanged) -> Iterator[NetworkStep]:
        """Yield the network's steps without end. ``write(name, value)`` may record or replace each value."""
        write = shortening(write)
        layers = self.layers
        for epoch in count(1):
            batch = []
            for row in self.order:
                step = self._step(epoch, row, layers, write)
                batch.append(step)
                if self.is_batch and len(batch) == len(self.order):
                    step = self._with_batch_update(batch, write)
                layers = step.layers
                yield step


@dataclass(repr=False)
class NetworkRun:
    """The steps that a network took, and where it ended. The public ``NetworkTrace`` extends it."""

    steps: list[NetworkStep]
    layers: list[Layer]  # at the end
    outputs: list[Values]  # of each row, under those layers
    losses: list[Number]  # summed over the rows: at the start, and then after each epoch
    _setup: NetworkSetup

    @property
    def loss(self) -> Number | None:
        """The loss under the last weights, summed over the rows. None if the rows have no targets."""
        if not self.losses:
            return None
        return self.losses[-1]

    @property
    def weights(self) -> Values:
        """The last weights of the first output unit, which is the logistic neuron's only unit."""
        return self.layers[-1].weights[0]

    @property
    def bias(self) -> Number:
        """The last bias of the first output unit, or 0 if it has none."""
        biases = self.layers[-1].biases
        if not biases:
            return Fraction(0)
        return biases[0]


def setup_of(run: NetworkRun) -> NetworkSetup:
    """Return the setup that a run was made from. It is no attribute, since a run's attributes are public."""
    return run._setup


def _has_float(numbers: list) -> bool:
    """Return whether there is a float anywhere in nested lists and tuples."""
    return any(isinstance(number, float) for number in flattened(numbers))


def is_exact(run: NetworkRun) -> bool:
    """Return whether every number in a network's run is an exact fraction, and none a float."""
    if _has_float([run.losses, run.outputs]):
        return False
    return not any(
        _has_float([step.loss, step.loss_after, step.sums, step.outputs, step.deltas])
        or _has_float([step.gradients, step.batch_gradients, step.layers])
        for step in run.steps
    )


def _record_outputs_and_loss(run: NetworkRun) -> None:
    """Run every row through the run's current layers, keep the outputs, and append the summed loss."""
    setup = run._setup
    write = shortening(unchanged)
    passes = [setup.evaluate(run.layers, row, write) for row in range(len(setup.X))]
    run.outputs = [outputs[-1] for _, outputs, _ in passes]
    if setup.targets:
        run.losses.append(sum(loss for _, _, loss in passes if loss is not None))


def train(setup: NetworkSetup) -> NetworkRun:
    """Run backpropagation for the setup's number of epochs. With 0 epochs, run only the forward pass."""
    visits = max(setup.step_count, len(setup.X) * setup.epochs)  # each epoch also ends with every row's loss
    check_size(visits, visits * len(flattened(setup.layers)))
    run = NetworkRun(steps=[], layers=setup.layers, outputs=[], losses=[], _setup=setup)
    steps = setup.steps()
    if setup.epochs == 0:
        run.steps += islice(steps, len(setup.order))
    _record_outputs_and_loss(run)
    for _ in range(setup.epochs):
        run.steps += islice(steps, len(setup.order))
        run.layers = run.steps[-1].layers
        _record_outputs_and_loss(run)
    return run
