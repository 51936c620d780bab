"""The perceptron rule in floating point (Rosenblatt, 1958)."""

from dataclasses import dataclass
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from numba import uintp

from rosenblatt import rule as conventions
from rosenblatt.engine.jit import part
from rosenblatt.engine.learner import Learner, threads_for
from rosenblatt.engine.learners import class_threads
from rosenblatt.engine.learners.steps import Example, RowByRow, StepRule
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights, add_row, column, deciding_score, score_all, span, value
from rosenblatt.engine.rows import Array, Batch, RowData
from rosenblatt.engine.scoring import BROKEN, all_finite, best_class


@part
def signed_step(y: float, score: float, rule: "PerceptronRule") -> float:
    """Return the multiple of η·(x, 1) to add to the weights for the label y = ±1, or 0 for no update."""
    if rule.on_error:
        is_positive = score > 0 or (score == 0 and rule.tie_positive)
        predicted = 1.0 if is_positive else -1.0
        return y - predicted
    return y if y * score <= rule.min_margin else 0.0


@part
def is_beaten(label: int, rival: int, scores: Array, rule: "PerceptronRule") -> bool:
    """Return whether the true class's score leads its rival's by so little that the weights must update."""
    lead = np.float64(scores[label]) - scores[rival]
    if lead > rule.min_margin:
        return False
    wins_tie = rule.on_error and lead == 0 and label < rival
    return not wins_tie


@part
def _score_in_order(X: RowData, i: int, model: KernelWeights, scores: Array) -> None:
    """Write the scores of row i into ``scores``, adding its entries one after another.

    Several labels are learned only from tables, so these sums need not match a dense row's lanes bit for bit.
    """
    labels = uintp(len(scores))
    for k in range(labels):
        scores[k] = model.bias[k]
    start, stop = span(X, i)
    for p in range(start, stop):
        j = column(X, p)
        x = value(X, i, p)
        for k in range(labels):
            scores[k] += model.weights[k, j] * x


class PerceptronRule(NamedTuple):
    """The perceptron's settings as kernels take them, with its step for two classes and for many."""

    eta: float  # the learning rate
    min_margin: float
    on_error: bool  # update only on a wrong prediction, and not on a small margin
    tie_positive: bool  # a score of 0 predicts the positive class
    intercept: bool
    joint: bool  # with many classes, update the label and its best rival, and not each class against the rest
    first_class: int = 0  # in one-vs-rest on several threads, the first class that this thread trains

    @staticmethod
    def binary_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PerceptronRule", scores: None
    ) -> int:
        """Learn from one row of a two-class problem. Return 1 for an update, 0 for none, or BROKEN."""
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
        """Learn from one row, using ``scores`` as a buffer. Return the number of updates, or BROKEN."""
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
            y = 1.0 if rule.first_class + k == example.label else -1.0
            step = signed_step(y, scores[k], rule)
            if step != 0:
                add_row(X, example.row, model, k, rate * step, example.time, rule.intercept)
                updates += 1
        return updates

    @staticmethod
    def labels_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PerceptronRule", scores: Array
    ) -> int:
        """Learn from one row which labels it has and which it lacks. Return the updates, or BROKEN."""
        _score_in_order(X, example.row, model, scores)
        if not all_finite(scores):
            return BROKEN
        rate = rule.eta * example.weight
        updates = 0
        for k in range(len(scores)):
            y = 2.0 * example.label[example.row, rule.first_class + k] - 1.0
            step = signed_step(y, scores[k], rule)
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
        """Raise a ValueError if a setting is invalid, or if two contradict each other."""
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
        """Return the settings in the form that the compiled steps take."""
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
        """Return the number of threads on which to train the classes, for a call with ``rows`` rows."""
        # A joint update, a shared clock or a shared scale makes the classes depend on one another.
        if self.multi_class == "joint" or state.SCALARS:
            return 1
        return class_threads.threads_that_pay(state, batch, rows, threads_for(self.n_jobs))

    def rows_per_call(self, state: Any, batch: Batch) -> int:
        usual = super().rows_per_call(state, batch)
        longer = usual * class_threads.LONGER_CALL
        return longer if self._threads(state, batch, longer) > 1 else usual

    def advance(self, state: Any, batch: Batch, order: Array, epoch_loss: float) -> float:
        threads = self._threads(state, batch, len(order))
        if threads == 1:
            return super().advance(state, batch, order, epoch_loss)
        return epoch_loss + class_threads.advance(state, batch, order, self.rule(state), threads)
