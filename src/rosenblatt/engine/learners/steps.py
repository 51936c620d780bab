"""The compiled loop over rows, for any linear rule that learns from one row at a time.

A rule is a named tuple of settings whose class has two static methods, ``binary_step`` and
``multiclass_step``. Each takes (X, example, weights, rule, scores) and returns the row's updates or loss.
A rule that can learn several labels for a row has a third, ``labels_step``.

A NaN or infinity anywhere in a row makes its score NaN or infinite, so checking the score checks the input
for free: the step then returns BROKEN. A step that returns RESCALE is tried again after the state's
``rescale``.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types, uintp
from numba.types import Type

from rosenblatt.engine.jit import bound, by_types, kernel
from rosenblatt.engine.learner import LinearLearner, SingleStep
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights, fetch_ahead, fetch_weights, quick_squared_length
from rosenblatt.engine.rows import Array, Batch, RowData
from rosenblatt.engine.scoring import BROKEN

StepRule: TypeAlias = Any  # a named tuple as described above, for which Python has no type
NO_BUDGET = np.inf  # no limit on the updates in one call
RESCALE = -2  # what a step returns if the state must be rescaled first
_SAFE_SQUARE = 1e30  # a step of this squared length cannot overflow even float32


class Example(NamedTuple):
    """The training row that a step learns from."""

    row: int  # its position in X
    label: Any  # the class number as an intp or, with several labels, 0 or 1 for all rows and labels
    weight: float
    time: float  # the steps before this one, for the average


@by_types
def _label_of(labels: types.Array, i: Type) -> Callable:
    """Return row i's class number or, if ``labels`` is a matrix of indicators, that matrix."""
    if labels.ndim == 2:
        return lambda labels, i: labels
    return lambda labels, i: np.intp(labels[i])


@by_types
def take_step(
    X: Type, example: types.NamedTuple, model: Type, rule: types.NamedTuple, scores: Type
) -> Callable:
    """Run the rule's step on one row. That is the binary step if ``scores`` is None, as for two classes."""
    kind = rule.instance_class
    label_type = example.types[Example._fields.index("label")]
    if isinstance(label_type, types.Array):
        return kind.labels_step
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
    """Learn from the rows in ``order``, and return the number of rows visited and the new ``updates``.

    ``updates`` is a running total of updates or loss, and the loop stops once it reaches ``budget``. The loop
    also stops before a row that needs the state rescaled, and before one whose score is not finite, in which
    case it returns BROKEN as the total. ``steps`` counts the rows that the model has seen before.
    """
    for n in range(len(order)):
        fetch_ahead(X, labels, order, n)
        if scores is not None:
            fetch_weights(X, model.weights, order, n)
        i = uintp(order[n])
        weight = row_weights[i] if row_weights.size else 1.0
        example = Example(i, _label_of(labels, i), weight, np.float64(steps + n))
        row_updates = take_step(X, example, model, rule, scores)
        if row_updates < 0:
            if row_updates == RESCALE:
                return n, updates
            return n, BROKEN
        updates += row_updates
        if updates >= budget:
            return n + 1, updates
    return len(order), updates


@kernel
def _visit_one(
    X: RowData, label: int, model: KernelWeights, steps: int, rule: StepRule, scores: Array | None
) -> int:
    """Learn from the only row of ``X``, and return its updates or loss.

    If the step might overflow, change nothing and return BROKEN.
    """
    squared_step = quick_squared_length(X, uintp(0)) * rule.eta * rule.eta
    if not squared_step < _SAFE_SQUARE:  # written so that NaN fails too
        return BROKEN
    return take_step(X, Example(uintp(0), label, 1.0, np.float64(steps)), model, rule, scores)


def _score_buffer(state: LinearState) -> Array | None:
    """Return a buffer for one row's scores, or None for a two-class model, which needs none."""
    return None if len(state.bias) == 1 else np.empty_like(state.bias)


@dataclass(frozen=True, kw_only=True)
class RowByRow(LinearLearner):
    """A learner whose whole algorithm is a compiled rule for one row."""

    @abstractmethod
    def rule(self, state: Any) -> StepRule:
        """Return the settings as the kernels take them. They include ``eta``, the longest possible step."""

    def visit(
        self, state: LinearState, batch: Batch, order: Array, epoch_loss: float = 0, budget: float = NO_BUDGET
    ) -> tuple[int, float]:
        """Learn from the rows in ``order`` in one compiled call. Return the rows visited and the new total.

        The total is ``epoch_loss`` plus the rows' updates or loss. The call stops early if the total reaches
        ``budget``, or if the state needs rescaling.
        """
        total = int(epoch_loss) if self.counts_updates else float(epoch_loss)
        visited, updates = visit_rows(
            batch.rows.data,
            batch.labels,
            batch.weights,
            order,
            state.kernel_weights,
            state.steps,
            self.rule(state),
            total,
            float(budget),
            _score_buffer(state),
        )
        if updates == BROKEN:
            raise batch.rows.fault(order[visited])
        state.steps += visited
        return visited, updates

    def advance(self, state: Any, batch: Batch, order: Array, epoch_loss: float) -> float:
        visited, epoch_loss = self.visit(state, batch, order, epoch_loss)
        while visited < len(order):
            state.rescale()
            order = order[visited:]
            visited, epoch_loss = self.visit(state, batch, order, epoch_loss)
        return epoch_loss

    def single_step(self, state: LinearState, like: RowData) -> SingleStep:
        """Return a function that trains the state on one row of the same type and storage as ``like``.

        That function returns the row's updates or loss, or None if the row must take the ordinary, checked
        way.
        """
        model = state.kernel_weights
        rule = self.rule(state)
        scores = _score_buffer(state)
        visit_one = bound(_visit_one, like, 0, model, 0, rule, scores)

        def step(X: RowData, label: int) -> int | None:
            updates = visit_one(X, label, model, state.steps, rule, scores)
            if updates < 0:
                return None
            state.steps += 1
            return updates

        return step
