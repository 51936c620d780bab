"""An exact run as a figure needs it: a classifier, its updates, and a caption that says which run it is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.tracing import Run, setup_of
from rosenblatt.views.course.variants import view_of
from rosenblatt.wording.words import Words

_LISTED_ROWS = 8


class Frame(NamedTuple):
    epoch: int
    row: int
    weights: np.ndarray
    bias: float


class DrawnRun:
    def __init__(self, run: Run) -> None:
        self.run, self.setup = run, setup_of(run)
        rule, signs = self.setup.rule, self.setup.signs
        self.classes = rule.classes if isinstance(rule, ManyClasses) else sorted(signs, key=signs.__getitem__)

    def predict(self, rows: ArrayLike) -> np.ndarray:
        rule, run, rows = self.setup.rule, self.run, np.asarray(rows, float)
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
        view, order = view_of(self.run, say), [str(row + 1) for row in self.setup.order]
        start, end = view.held(self.setup), view.held(self.run)
        return say("run_of_trace", say.listed(order, _LISTED_ROWS), start, len(self.run.updates), end)
