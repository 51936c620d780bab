"""Compiled steps over a stretch of rows, for any linear rule that looks at one row at a time.

A rule is a named tuple of settings whose class has two static methods, ``binary_step`` and
``multiclass_step``. Each takes (X, example, weights, rule, scores) and returns its updates or loss. A NaN
or infinity anywhere in a row makes the row's score NaN or infinite, so checking the score checks the input
for free: the step then returns BROKEN. One that returns RESCALE is tried again after the state's ``rescale``.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import types, uintp

from rosenblatt.engine.jit import bound, chosen, kernel
from rosenblatt.engine.learner import LinearLearner, SingleStep
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import Weights, fetch_ahead, fetch_weights, own_product
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import BROKEN

NO_BUDGET = np.inf
RESCALE = -2
_SAFE_SQUARE = 1e30  # a step of this squared length cannot overflow even float32


class Example(NamedTuple):
    row: int
    label: Any
    weight: float
    time: float  # the steps before this one, for the average


@chosen
def take_step(X: Any, example: Any, model: Any, rule: Any, scores: Any) -> Any:
    """With two classes ``scores`` is None, so that only the code in use is compiled."""
    kind = rule.instance_class
    return kind.binary_step if scores == types.none else kind.multiclass_step


@kernel
def visit_rows(
    X: Any,
    labels: Array,
    row_weights: Array,
    order: Array,
    model: Weights,
    steps: int,
    rule: Any,
    updates: Any,
    budget: float,
    scores: Array | None,
) -> tuple[int, Any]:
    """How many rows it visited, and ``updates`` with theirs added. It ends early at ``budget`` updates."""
    for n in range(len(order)):
        fetch_ahead(X, labels, order, n)
        if scores is not None:
            fetch_weights(X, model.weights, order, n)
        i = uintp(order[n])
        weight = row_weights[i] if row_weights.size else 1.0
        made = take_step(
            X, Example(i, np.intp(labels[i]), weight, np.float64(steps + n)), model, rule, scores
        )
        if made < 0:
            return n, updates if made == RESCALE else BROKEN
        updates += made
        if updates >= budget:
            return n + 1, updates
    return len(order), updates


@kernel
def _visit_one(X: Any, label: int, model: Weights, steps: int, rule: Any, scores: Array | None) -> int:
    """One step on a single row, or BROKEN with nothing changed if the step might overflow."""
    if not own_product(X, uintp(0)) * rule.eta * rule.eta < _SAFE_SQUARE:
        return BROKEN
    return take_step(X, Example(uintp(0), label, 1.0, np.float64(steps)), model, rule, scores)


def _room_for_scores(state: LinearState) -> Array | None:
    return None if len(state.bias) == 1 else np.empty_like(state.bias)


@dataclass(frozen=True, kw_only=True)
class RowByRow(LinearLearner):
    """A learner that is all in its compiled rule."""

    @abstractmethod
    def rule(self, state: Any) -> Any:
        """The settings as the kernels take them. Among them is ``eta``, the longest step there can be."""

    def visit(
        self, state: LinearState, batch: Batch, order: Array, loss: float = 0, budget: float = NO_BUDGET
    ) -> tuple[int, Any]:
        visited, updates = visit_rows(
            batch.rows.data,
            batch.labels,
            batch.weights,
            order,
            state.changing,
            state.steps,
            self.rule(state),
            int(loss) if self.counts_updates else float(loss),
            float(budget),
            _room_for_scores(state),
        )
        if updates == BROKEN:
            raise batch.rows.fault(order[visited])
        state.steps += visited
        return visited, updates

    def advance(self, state: Any, batch: Batch, order: Array, loss: float) -> float:
        visited, loss = self.visit(state, batch, order, loss)
        while visited < len(order):
            state.rescale()
            order = order[visited:]
            visited, loss = self.visit(state, batch, order, loss)
        return loss

    def single_step(self, state: LinearState, like: Any) -> SingleStep:
        model, rule, scores = state.changing, self.rule(state), _room_for_scores(state)
        visit_one = bound(_visit_one, like, 0, model, 0, rule, scores)

        def step(X: Any, label: int) -> int | None:
            updates = visit_one(X, label, model, state.steps, rule, scores)
            if updates < 0:
                return None
            state.steps += 1
            return updates

        return step
