"""An exact run as a figure needs it: as a classifier in floats, with its updates and a caption."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rosenblatt.course.rules.dual import DualRule
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.runs import network_run, neuron_run
from rosenblatt.course.runs.network_run import NetworkRun
from rosenblatt.course.runs.neuron_run import NeuronRun
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.variants import view_of
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words

_LISTED_ROWS = 8  # of the order, in a caption


class AnimationFrame(NamedTuple):
    """One update in an animation of training: its epoch, its row, and the weights and bias after it."""

    epoch: int  # from 1
    row: int  # from 0
    weights: np.ndarray
    bias: float


class DrawnNeuron:
    """The last weights of a perceptron's or Adaline's exact run, as a classifier to draw the regions of."""

    def __init__(self, run: NeuronRun) -> None:
        self.run = run
        self.setup = neuron_run.setup_of(run)
        signs = self.setup.signs
        if isinstance(self.setup.rule, ManyClassesRule):
            labels = list(self.setup.rule.classes)
        else:
            labels = sorted(signs, key=lambda label: signs[label])
        self.classes = list(map(str, labels))

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """Return each row's score in floats, of shape (rows,), or (rows, classes) with many classes."""
        rule = self.setup.rule
        run = self.run
        if isinstance(rule, DualRule) and rule.degree:
            kernels = (rows @ np.array(self.setup.X, float).T + 1) ** rule.degree
            return kernels @ (np.array(run.alpha, float) * self.setup.y) + float(run.bias)
        return rows @ np.array(run.weights, float).T + np.array(run.bias, float)

    def predict(self, rows: ArrayLike) -> np.ndarray:
        """Return each row's predicted label as text. A class that the run had no row of is ""."""
        scores = self._scores(np.asarray(rows, float))
        if isinstance(self.setup.rule, ManyClassesRule):
            return np.array(self.classes)[scores.argmax(axis=1)]
        label_of_sign = {sign: str(label) for label, sign in self.setup.signs.items()}
        is_positive = scores >= 0 if self.setup.rule.tie == "positive" else scores > 0
        return np.where(is_positive, label_of_sign.get(1, ""), label_of_sign.get(-1, ""))

    def frames(self) -> list[AnimationFrame]:
        """Return a frame for each update of the run. Refuse a rule without a single weight vector."""
        view_of(self.run, Words("en")).check_one_vector("--kind")
        steps = [self.run.steps[n] for n in neuron_run.changing_steps(self.run)]
        return [
            AnimationFrame(step.epoch, step.row, np.array(step.weights, float), float(step.bias))
            for step in steps
        ]


class DrawnNetwork:
    """A network as a classifier: by the target nearer its one output, or by its softmax's largest output."""

    def __init__(self, run: NetworkRun, labels: list[str]) -> None:
        """``labels`` names the class of each of the run's rows. One output needs exactly two targets."""
        self.run = run
        self.setup = network_run.setup_of(run)
        if self.setup.rule.is_softmax and self.setup.class_targets:
            self.classes = list(map(str, self.setup.class_targets))
            return
        label_of_target = dict(sorted(zip(self.setup.targets, labels)))
        if len(label_of_target) != 2:
            raise Refusal("regions_need_classes")
        self.classes = list(label_of_target.values())
        (low_target,), (high_target,) = label_of_target
        self._threshold = float(low_target + high_target) / 2

    def predict(self, rows: ArrayLike) -> np.ndarray:
        """Run the rows forward through the network's last weights, and return each one's label as text."""
        values = np.asarray(rows, float)
        for (weights, biases), activation in zip(self.run.layers, self.setup.rule.activations):
            sums = values @ np.array(weights, float).T + np.array(biases or 0, float)
            if activation.is_softmax:
                return np.array(self.classes)[sums.argmax(axis=1)]
            values = np.vectorize(activation.output, [float])(sums)
        return np.where(values[:, 0] >= self._threshold, self.classes[1], self.classes[0])


def neuron_caption(run: NeuronRun, say: Words) -> str:
    """Return a figure's caption that says which exact run it shows: its order, start, epochs and end."""
    view = view_of(run, say)
    order = say.listed([str(row + 1) for row in view.setup.order], _LISTED_ROWS)
    return say("run_of_trace", order, view.weights_text(view.setup), len(run.updates), view.weights_text(run))


def network_caption(run: NetworkRun, say: Words) -> str:
    """Return a figure's caption that says which network it shows: its layers' sizes, epochs and last loss."""
    view = NetworkView(run, say)
    sizes = "-".join(str(len(names)) for names in (view.names.features, *view.names.units))
    return say("run_of_network", sizes, view.setup.epochs, view.show(run.loss or 0))
