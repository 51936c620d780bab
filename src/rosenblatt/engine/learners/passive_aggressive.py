"""The passive-aggressive classifier (Crammer, Dekel, Keshet, Shalev-Shwartz and Singer, 2006).

Each step is the shortest that gives the row a margin of 1, held back by C. With many classes, each is trained
against the rest.
"""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import rule as conventions
from rosenblatt.engine.jit import part
from rosenblatt.engine.learner import EpochPlan
from rosenblatt.engine.learners.averaged import ClockedState
from rosenblatt.engine.learners.steps import Example, RowByRow
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights, add_row, dot, quick_squared_length, score_all
from rosenblatt.engine.rows import Array, Batch, RowData
from rosenblatt.engine.scoring import BROKEN, all_finite
from rosenblatt.messages import Message


@part
def _tick(example: Example, rule: "PassiveAggressiveRule") -> float:
    """Advance the average's clock if averaging has begun, and return its time before this step."""
    time = rule.clock[0]
    if example.time + 1 >= rule.average_from:
        rule.clock[0] = time + 1
    return time


@part
def _step_length(loss: float, square: float, rule: "PassiveAggressiveRule") -> float:
    """Return the multiple of a row to add to the weights, given its hinge loss and its squared length."""
    if rule.squared:
        return loss / (square + 0.5 / rule.C)
    if square == 0:
        return 0.0
    return min(rule.C, loss / square)


class PassiveAggressiveRule(NamedTuple):
    """The passive-aggressive settings as kernels take them, with the steps for two classes and for many."""

    C: float  # the larger, the longer a step may be
    eta: float  # always 1, since the rule has no learning rate
    squared: bool  # True for the squared hinge loss (PA-II), and False for the hinge loss (PA-I)
    intercept: bool
    average_from: float  # the first step that counts in the mean
    clock: Array  # that of the ``ClockedState``

    @staticmethod
    def binary_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PassiveAggressiveRule", scores: None
    ) -> float:
        """Learn from one row of a two-class problem. Return its hinge loss, or BROKEN."""
        y = 2.0 * example.label - 1.0
        loss = 1 - y * (dot(X, example.row, model.weights, 0) + model.bias[0])
        if not np.isfinite(loss):
            return BROKEN
        time = _tick(example, rule)
        if loss <= 0:
            return 0.0
        square = quick_squared_length(X, example.row)
        if not np.isfinite(square):
            return BROKEN
        step = y * example.weight * _step_length(loss, square, rule)
        add_row(X, example.row, model, 0, step, time, rule.intercept)
        return loss

    @staticmethod
    def multiclass_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PassiveAggressiveRule", scores: Array
    ) -> float:
        """Learn from one row, each class against the rest. Return its mean hinge loss, or BROKEN."""
        score_all(X, example.row, model.weights, model.bias, scores)
        square = quick_squared_length(X, example.row)
        if not (all_finite(scores) and np.isfinite(square)):
            return BROKEN
        time = _tick(example, rule)
        total = 0.0
        for k in range(len(scores)):
            y = 1.0 if k == example.label else -1.0
            loss = 1 - y * scores[k]
            if loss > 0:
                step = y * example.weight * _step_length(loss, square, rule)
                add_row(X, example.row, model, k, step, time, rule.intercept)
                total += loss
        return total / len(scores)


@dataclass(frozen=True, kw_only=True)
class PassiveAggressiveLearner(RowByRow):
    """The passive-aggressive classifier, which predicts with its last weights or with their average."""

    state_types = (LinearState, ClockedState)
    counts_updates = False
    C: float = 1.0
    loss: conventions.Hinge = "hinge"
    average: bool | int = False  # or the step from which to average
    max_iter: int = 1000
    tol: float | None = 0.001
    n_iter_no_change: int | str = 5

    def check(self) -> None:
        super().check()
        conventions.check_number("C", self.C)
        conventions.check_choice("loss", self.loss, conventions.Hinge)
        if not isinstance(self.average, Integral | np.bool_) or int(self.average) < 0:
            raise ValueError(f"average must be True, False or a number of rows, not {self.average!r}.")
        if self.tol is not None:
            conventions.check_number("tol", self.tol, zero=True)

    @property
    def state_type(self) -> type[LinearState]:
        return ClockedState if self.average else LinearState

    @property
    def mixes(self) -> bool:
        return not self.average

    def plan(self) -> EpochPlan:
        tol = None if self.early_stopping else self.tol
        return replace(super().plan(), tol=tol, tol_is_share=False, run_out=bool(self.average))

    def rule(self, state: Any) -> PassiveAggressiveRule:
        """Return the settings in the form that the compiled steps take."""
        clock = state.clock if self.average else np.zeros(1)
        return PassiveAggressiveRule(
            C=float(self.C),
            eta=1.0,
            squared=self.loss == "squared_hinge",
            intercept=bool(self.fit_intercept),
            average_from=float(self.average),
            clock=clock,
        )

    def advice(self, state: LinearState, batch: Batch | None) -> Message | None:
        if state.stop_reason == "max_iter" and self.tol is not None:
            return Message("still_improving", epoch=state.passes)
        return None
