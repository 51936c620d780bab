"""A whole run of backpropagation, a row at a time. The logistic neuron is a network of one unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice

from rosenblatt.course.exact import Number, Values, Vector, Write, leaves, shortening, unchanged
from rosenblatt.course.rules.activations import LOSSES
from rosenblatt.course.rules.backprop import Backprop, Layer
from rosenblatt.course.runs.neuron_run import check_size


@dataclass(frozen=True, slots=True)
class NetworkStep:
    """All that one row's step works out. Each list has an entry for each layer."""

    epoch: int  # from 1
    row: int  # from 0
    sums: list[Values]
    outputs: list[Values]
    loss: Number | None  # None if the row has no target
    deltas: list[Values]  # empty in a forward pass alone, and so are the gradients
    gradients: list[Layer]
    layers: list[Layer]  # after the step
    loss_after: Number | None  # on the same row


@dataclass(frozen=True)
class NetworkSetup:
    """All that a run depends on: the rows, the starting layers, the rule and the number of epochs."""

    X: list[Vector]
    targets: list[Vector]  # empty if the rows have none
    order: tuple[int, ...]
    layers: list[Layer]
    rule: Backprop
    epochs: int  # 0 for a forward pass alone
    labels: dict[object, Fraction]  # maps each class to its target. Empty if the targets were given as such
    names: tuple[str, ...] = ()
    decimals: int | None = None

    @property
    def length(self) -> int:
        """The number of steps. A forward pass alone has one for each row."""
        return len(self.order) * max(self.epochs, 1)

    @property
    def is_neuron(self) -> bool:
        return len(self.layers) == len(self.layers[0].weights) == 1

    def evaluate(
        self, layers: Sequence[Layer], row: int, write: Write
    ) -> tuple[list[Values], list[Values], Number | None]:
        """Return a row's sums, outputs and loss under these layers."""
        sums, outputs = self.rule.forward(layers, self.X[row], write)
        if not self.targets:
            return sums, outputs, None
        return sums, outputs, write("loss", LOSSES[self.rule.loss](sums[-1], outputs[-1], self.targets[row]))

    def steps(self, write: Write = unchanged) -> Iterator[NetworkStep]:
        rule = self.rule
        layers = self.layers
        write = shortening(write)
        for epoch, row in ((epoch, row) for epoch in count(1) for row in self.order):
            sums, outputs, loss = self.evaluate(layers, row, write)
            if not self.epochs:
                yield NetworkStep(epoch, row, sums, outputs, loss, [], [], layers, None)
                continue
            deltas, gradients = rule.backward(layers, self.X[row], outputs, self.targets[row], write)
            layers = [write(f"layer {n}", rule.moved(layers[n], gradients[n])) for n in range(len(layers))]
            *_, loss_after = self.evaluate(layers, row, lambda name, value: write(f"{name} after", value))
            yield NetworkStep(epoch, row, sums, outputs, loss, deltas, gradients, layers, loss_after)


@dataclass(repr=False)
class NetworkRun:
    """The steps that a network took, and where it ended. The public ``NetworkTrace`` can also show it."""

    steps: list[NetworkStep]
    layers: list[Layer]  # at the end
    outputs: list[Values]  # of each row, under those layers
    losses: list[Number]  # summed over the rows: at the start, and then after each epoch
    _setup: NetworkSetup

    @property
    def loss(self) -> Number | None:
        """The loss under the last weights, summed over the rows. None if the rows have no targets."""
        return self.losses[-1] if self.losses else None


def setup_of(run: NetworkRun) -> NetworkSetup:
    return run._setup


def is_exact(run: NetworkRun) -> bool:
    """True if every number of the run is a fraction."""
    parts = ([*step.sums, *step.outputs, *step.deltas, *step.gradients, *step.layers] for step in run.steps)
    losses = [[step.loss, step.loss_after] for step in run.steps]
    if any(isinstance(value, float) for value in leaves([run.losses, run.outputs, losses])):
        return False
    return not any(isinstance(value, float) for part in parts for value in leaves(part))


def train(setup: NetworkSetup) -> NetworkRun:
    visits = max(setup.length, len(setup.X) * setup.epochs)  # each epoch also ends with every row's loss
    check_size(visits, visits * len(leaves(setup.layers)))
    run = NetworkRun([], setup.layers, [], [], setup)
    steps = setup.steps()
    for epoch in range(setup.epochs + 1):
        if epoch or not setup.epochs:
            run.steps += islice(steps, len(setup.order))
            run.layers = run.steps[-1].layers
        passes = [setup.evaluate(run.layers, row, shortening(unchanged)) for row in range(len(setup.X))]
        run.outputs = [outputs[-1] for _, outputs, _ in passes]
        if setup.targets:
            run.losses.append(sum(loss for *_, loss in passes if loss is not None))
    return run
