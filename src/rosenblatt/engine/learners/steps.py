"""Compiled steps over a stretch of rows, for any linear rule that looks at one row at a time.

A rule is a named tuple of settings whose class has two static methods, ``binary_step`` and
``multiclass_step``. Each takes (X, example, weights, rule, scores) and returns its updates or loss. A NaN
or infinity anywhere in a row makes the row's score NaN or infinite, so checking the score checks the input
for free: the step then returns BROKEN. One that returns RESCALE is tried again after the state's ``rescale``.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types, uintp
from numba.core.types import Type

from rosenblatt.engine.jit import bound, by_types, kernel
from rosenblatt.engine.learner import LinearLearner, SingleStep
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights, fetch_ahead, fetch_weights, quick_squared_length
from rosenblatt.engine.rows import Array, Batch, RowData
from rosenblatt.engine.scoring import BROKEN

StepRule: TypeAlias = Any  # a named tuple as described above, for which Python has no type
NO_BUDGET = np.inf
RESCALE = -2
_SAFE_SQUARE = 1e30  # a step of this squared length cannot overflow even float32


class Example(NamedTuple):
    row: int
    label: Any  # the class number, as an intp
    weight: float
    time: float  # the steps before this one, for the average


@by_types
def take_step(X: Type, example: Type, model: Type, rule: types.NamedTuple, scores: Type) -> Callable:
    """Run the rule's step. With two classes ``scores`` is None, so that only the binary step is compiled."""
    kind = rule.instance_class
    return kind.binary_step if scores == types.none else kind.multiclass_step


@kernel
def visit_rows(
    X: RowData,
    labels: Array,
    row_weights: Array,
    order: Array,
    model: KernelWeights,
    steps: int,
    rule: StepRule,
    updates: float,
    budget: float,
    scores: Array | None,
) -> tuple[int, float]:
    """Step through the rows until ``updates`` reaches ``budget``. Return the rows visited and ``updates``."""
    for n in range(len(order)):
        fetch_ahead(X, labels, order, n)
        if scores is not None:
            fetch_weights(X, model.weights, order, n)
        i = uintp(order[n])
        weight = row_weights[i] if row_weights.size else 1.0
        example = Example(i, np.intp(labels[i]), weight, np.float64(steps + n))
        made = take_step(X, example, model, rule, scores)
        if made < 0:
            return n, updates if made == RESCALE else BROKEN
        updates += made
        if updates >= budget:
            return n + 1, updates
    return len(order), updates


@kernel
def _visit_one(
    X: RowData, label: int, model: KernelWeights, steps: int, rule: StepRule, scores: Array | None
) -> int:
    """Take one step on a single row. If it might overflow, change nothing and return BROKEN."""
    if not quick_squared_length(X, uintp(0)) * rule.eta * rule.eta < _SAFE_SQUARE:
        return BROKEN
    return take_step(X, Example(uintp(0), label, 1.0, np.float64(steps)), model, rule, scores)


def _room_for_scores(state: LinearState) -> Array | None:
    return None if len(state.bias) == 1 else np.empty_like(state.bias)


@dataclass(frozen=True, kw_only=True)
class RowByRow(LinearLearner):
    """A learner whose whole algorithm is a compiled rule for one row."""

    @abstractmethod
    def rule(self, state: Any) -> StepRule:
        """Return the settings as the kernels take them. They include ``eta``, the longest possible step."""

    def visit(
        self, state: LinearState, batch: Batch, order: Array, loss: float = 0, budget: float = NO_BUDGET
    ) -> tuple[int, float]:
        visited, updates = visit_rows(
            batch.rows.data,
            batch.labels,
            batch.weights,
            order,
            state.kernel_weights,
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

    def single_step(self, state: LinearState, like: RowData) -> SingleStep:
        model = state.kernel_weights
        rule = self.rule(state)
        scores = _room_for_scores(state)
        visit_one = bound(_visit_one, like, 0, model, 0, rule, scores)

        def step(X: RowData, label: int) -> int | None:
            updates = visit_one(X, label, model, state.steps, rule, scores)
            if updates < 0:
                return None
            state.steps += 1
            return updates

        return step
