"""The perceptron rule in floating point (Rosenblatt, 1958)."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import rule as conventions
from rosenblatt.engine.jit import part
from rosenblatt.engine.learner import Learner, threads_for
from rosenblatt.engine.learners import class_threads
from rosenblatt.engine.learners.steps import Example, RowByRow
from rosenblatt.engine.row_ops import Weights, add_row, deciding_score, score_all
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import BROKEN, all_finite, best_class


@part
def signed_step(y: float, score: float, rule: "Rule") -> float:
    """The multiple of η·(x, 1) to add for a label y = ±1: 0 to keep the weights."""
    if rule.on_error:
        predicted = 1.0 if score > 0 or (score == 0 and rule.tie_positive) else -1.0
        return y - predicted
    return y if y * score <= rule.min_margin else 0.0


@part
def is_beaten(label: int, rival: int, scores: Array, rule: "Rule") -> bool:
    """Whether the true class leads the best other by too little. Equal scores go to the first class."""
    lead = np.float64(scores[label]) - scores[rival]
    return not (lead > rule.min_margin or (rule.on_error and lead == 0 and label < rival))


class Rule(NamedTuple):
    eta: float
    min_margin: float
    on_error: bool
    tie_positive: bool
    intercept: bool
    joint: bool
    first_class: int = 0  # of the weights that a thread has, in one-vs-rest

    @staticmethod
    def binary_step(X: Any, example: Example, model: Weights, rule: "Rule", scores: None) -> int:
        y = 2.0 * example.label - 1.0
        score = deciding_score(X, example.row, model.weights, model.bias[0], y * rule.min_margin)
        if not isfinite(score):
            return BROKEN
        step = signed_step(y, score, rule)
        if step == 0:
            return 0
        add_row(X, example.row, model, 0, rule.eta * example.weight * step, example.time, rule.intercept)
        return 1

    @staticmethod
    def multiclass_step(X: Any, example: Example, model: Weights, rule: "Rule", scores: Array) -> int:
        score_all(X, example.row, model.weights, model.bias, scores)
        if not all_finite(scores):
            return BROKEN
        rate = rule.eta * example.weight
        if rule.joint:
            rival = best_class(scores, example.label)
            if not is_beaten(example.label, rival, scores, rule):
                return 0
            for k, sign in ((example.label, 1.0), (rival, -1.0)):
                add_row(X, example.row, model, k, rate * sign, example.time, rule.intercept)
            return 1
        updates = 0
        for k in range(len(scores)):
            step = signed_step(1.0 if rule.first_class + k == example.label else -1.0, scores[k], rule)
            if step != 0:
                add_row(X, example.row, model, k, rate * step, example.time, rule.intercept)
                updates += 1
        return updates


@dataclass(frozen=True, kw_only=True)
class Conventions(Learner):
    """When a perceptron updates, and by how much."""

    eta0: float = 1.0
    update: conventions.Update = "margin"
    min_margin: float = 0.0
    tie: conventions.Tie = "negative"
    multi_class: conventions.MultiClass = "joint"

    def check(self) -> None:
        super().check()
        conventions.check_number("eta0", self.eta0)
        conventions.check_number("min_margin", self.min_margin, zero=True)
        conventions.check_choice("update", self.update, conventions.Update)
        conventions.check_choice("tie", self.tie, conventions.Tie)
        conventions.check_choice("multi_class", self.multi_class, conventions.MultiClass)
        if self.min_margin and self.update == "error":
            raise ValueError("min_margin needs update='margin': update='error' looks only at the prediction.")

    @property
    def tie_positive(self) -> bool:
        return self.tie == "positive"

    def rule(self, state: Any) -> Any:
        return Rule(
            eta=float(self.eta0),
            min_margin=float(self.min_margin),
            on_error=self.update == "error",
            tie_positive=self.tie_positive and len(state.bias) == 1,
            intercept=bool(self.fit_intercept),
            joint=self.multi_class == "joint",
        )


@dataclass(frozen=True, kw_only=True)
class MistakeDriven(Conventions, RowByRow):
    """What the plain, averaged and pocket perceptrons share."""

    def _threads(self, state: Any, batch: Batch, rows: int) -> int:
        if self.multi_class == "joint" or state.CELLS:  # those cells are shared by all classes
            return 1
        return class_threads.threads_that_pay(state, batch, rows, threads_for(self.n_jobs))

    def stretch(self, state: Any, batch: Batch) -> int:
        usual = super().stretch(state, batch)
        longer = usual * class_threads.LONGER_STRETCH
        return longer if self._threads(state, batch, longer) > 1 else usual

    def advance(self, state: Any, batch: Batch, order: Array, loss: float) -> float:
        threads = self._threads(state, batch, len(order))
        if threads == 1:
            return super().advance(state, batch, order, loss)
        return loss + class_threads.advance(state, batch, order, self.rule(state), threads)
