"""The perceptron rule in floating point (Rosenblatt, 1958)."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import rule as conventions
from rosenblatt.engine.jit import part
from rosenblatt.engine.learner import Learner, threads_for
from rosenblatt.engine.learners import class_threads
from rosenblatt.engine.learners.steps import Example, RowByRow, StepRule
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights, add_row, deciding_score, score_all
from rosenblatt.engine.rows import Array, Batch, RowData
from rosenblatt.engine.scoring import BROKEN, all_finite, best_class


@part
def signed_step(y: float, score: float, rule: "PerceptronRule") -> float:
    """Return the multiple of η·(x, 1) to add to the weights for the label y = ±1, or 0 for no update."""
    if rule.on_error:
        predicted = 1.0 if score > 0 or (score == 0 and rule.tie_positive) else -1.0
        return y - predicted
    return y if y * score <= rule.min_margin else 0.0


@part
def is_beaten(label: int, rival: int, scores: Array, rule: "PerceptronRule") -> bool:
    """True if the label's score leads its rival's by too little. A tie goes to the earlier class."""
    lead = np.float64(scores[label]) - scores[rival]
    return not (lead > rule.min_margin or (rule.on_error and lead == 0 and label < rival))


class PerceptronRule(NamedTuple):
    eta: float
    min_margin: float
    on_error: bool
    tie_positive: bool
    intercept: bool
    joint: bool
    first_class: int = 0  # in one-vs-rest on several threads, the first class that this thread trains

    @staticmethod
    def binary_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PerceptronRule", scores: None
    ) -> int:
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
    def multiclass_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PerceptronRule", scores: Array
    ) -> int:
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
class PerceptronSettings(Learner):
    """The settings that say when a perceptron updates, and by how much."""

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

    def rule(self, state: Any) -> StepRule:
        return PerceptronRule(
            eta=float(self.eta0),
            min_margin=float(self.min_margin),
            on_error=self.update == "error",
            tie_positive=self.tie_positive and len(state.bias) == 1,
            intercept=bool(self.fit_intercept),
            joint=self.multi_class == "joint",
        )


@dataclass(frozen=True, kw_only=True)
class MistakeDriven(PerceptronSettings, RowByRow):
    """The base of the plain, averaged and pocket perceptrons."""

    def _threads(self, state: LinearState, batch: Batch, rows: int) -> int:
        if self.multi_class == "joint" or state.SCALARS:  # then the classes depend on one another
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
