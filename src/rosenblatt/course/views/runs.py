"""An exact run as a figure needs it: a classifier, its updates, and a caption that says which run it is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rosenblatt.course.rules.dual import Dual
from rosenblatt.course.rules.many_classes import ManyClasses
from rosenblatt.course.runs import network_run
from rosenblatt.course.runs.network_run import NetworkRun
from rosenblatt.course.runs.neuron_run import Run, setup_of
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.variants import view_of
from rosenblatt.messages import Refusal
from rosenblatt.wording.words import Words

_LISTED_ROWS = 8


class Frame(NamedTuple):
    epoch: int
    row: int
    weights: np.ndarray
    bias: float


class DrawnRun:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.setup = setup_of(run)
        rule = self.setup.rule
        signs = self.setup.signs
        self.classes = rule.classes if isinstance(rule, ManyClasses) else sorted(signs, key=signs.__getitem__)

    def predict(self, rows: ArrayLike) -> np.ndarray:
        rule = self.setup.rule
        run = self.run
        rows = np.asarray(rows, float)
        if isinstance(rule, Dual) and rule.degree:
            kernel = (rows @ np.array(self.setup.X, float).T + 1) ** rule.degree
            scores = kernel @ (np.array(run.alpha, float) * self.setup.y) + float(run.bias)
        else:
            scores = rows @ np.array(run.weights, float).T + np.array(run.bias, float)
        if isinstance(rule, ManyClasses):
            return np.array(list(map(str, self.classes)))[scores.argmax(axis=1)]
        names = {sign: str(label) for label, sign in self.setup.signs.items()}
        positive = scores >= 0 if rule.tie == "positive" else scores > 0
        return np.where(positive, names.get(1, ""), names.get(-1, ""))

    def frames(self) -> list[Frame]:
        view_of(self.run, Words("en")).check_one_vector("--kind")
        updates = [step for step in self.run.steps if step.updated]
        return [Frame(s.epoch, s.row, np.array(s.weights, float), float(s.bias)) for s in updates]

    def caption(self, say: Words) -> str:
        view = view_of(self.run, say)
        order = [str(row + 1) for row in self.setup.order]
        start = view.held(self.setup)
        end = view.held(self.run)
        return say("run_of_trace", say.listed(order, _LISTED_ROWS), start, len(self.run.updates), end)


class DrawnNetwork:
    """A network with one output as a classifier: it predicts the class whose target is nearer its output."""

    def __init__(self, run: NetworkRun, labels: list[str]) -> None:
        self.run = run
        self.setup = network_run.setup_of(run)
        by_target = dict(sorted(zip(self.setup.targets, labels)))
        if len(by_target) != 2:
            raise Refusal("regions_need_classes")
        self.classes = list(by_target.values())
        self._middle = float(sum(t for (t,) in by_target)) / 2

    def predict(self, rows: ArrayLike) -> np.ndarray:
        values = np.asarray(rows, float)
        for (weights, biases), activation in zip(self.run.layers, self.setup.rule.activations):
            sums = values @ np.array(weights, float).T + np.array(biases or 0, float)
            values = np.vectorize(activation.output, [float])(sums)
        return np.where(values[:, 0] >= self._middle, self.classes[1], self.classes[0])


def network_caption(run: NetworkRun, say: Words) -> str:
    view = NetworkView(run, say)
    sizes = "-".join(str(len(names)) for names in (view.names.inputs[0], *view.names.units))
    return say("run_of_network", sizes, view.setup.epochs, view.show(run.loss or 0))
