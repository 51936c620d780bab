"""L2 and L1 penalties for the plain perceptron. A step's cost grows with the row, not with the model.

L2 shrinks all weights through one shared scale (Bottou, 2012). L1 is the cumulative penalty of Tsuruoka,
Tsujii and Ananiadou (2009): a weight pays what it owes when a row next has a non-zero entry in its column.
"""

from dataclasses import dataclass, field
from math import frexp
from typing import NamedTuple, Self

import numpy as np
from numba import uintp

from rosenblatt.engine.derived import DerivedState
from rosenblatt.engine.jit import by_storage, part
from rosenblatt.engine.lanes import like
from rosenblatt.engine.learners.perceptron import PerceptronRule, is_beaten, signed_step
from rosenblatt.engine.learners.steps import RESCALE, Example
from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.row_ops import KernelWeights, add_row, column, deciding_score, score_all, span, value
from rosenblatt.engine.rows import Array, Columns, Csr, RowData
from rosenblatt.engine.scoring import BROKEN, all_finite, best_class

Index = int | tuple[int, int]
LEAST_DECAY = 2.0**-30  # in place of 0, which no scale could be divided by
_LEAST_SCALE = 2.0**-40  # so that even float32 weights stay far from overflow


@dataclass(eq=False, kw_only=True)
class ShrunkState(DerivedState):
    """The state under an L2 penalty. It predicts with ``scale`` times the stored weights."""

    SCALARS = ("scale", "owed")
    STORED = LinearState.STORED | {"scale": Array, "owed": Array}
    scale: Array = field(default_factory=lambda: np.ones(1))
    owed: Array = field(default_factory=lambda: np.zeros(1))  # the L1 penalty of all steps so far

    @property
    def payments(self) -> Array:
        return np.zeros((0, 1))

    @property
    def answer_is_weights(self) -> bool:
        return self.scale[0] == 1

    def _derive_answer(self, columns: Columns) -> LinearWeights:
        return LinearWeights(
            (self.weights[:, columns] * self.scale[0]).astype(self.weights.dtype), self.bias.copy()
        )

    def rescale(self) -> None:
        power = 2.0 ** frexp(self.scale[0])[1]  # of two, which rounds nothing
        self.weights, self.scale = self.weights * power, self.scale / power

    def is_sound(self) -> bool:
        return super().is_sound() and self.scale[0] > 0


@dataclass(eq=False, kw_only=True)
class ClippedState(ShrunkState):
    ARRAYS = (*LinearState.ARRAYS, "paid")
    STORED = ShrunkState.STORED | {"paid": Array}
    paid: Array  # how far L1 has moved each weight

    @classmethod
    def starting_at(cls, plane: LinearWeights) -> Self:
        return cls(weights=plane.weights, bias=plane.bias, paid=np.zeros_like(plane.weights, float))

    @property
    def payments(self) -> Array:
        return self.paid


@part
def _pay(
    weights: Array, paid: Array, at: Index, due: bool, owed: float, scale: float, inverse: float
) -> None:
    old = np.float64(weights[at])
    so_far = paid[at]
    lowered = old - (owed + so_far) * inverse
    raised = old + (owed - so_far) * inverse
    lowered = lowered if (old > 0) & (lowered > 0) else 0.0  # with no branch, this is vectorised
    raised = raised if (old < 0) & (raised < 0) else 0.0
    new = like(weights, lowered + raised if due else old)
    weights[at] = new
    paid[at] = so_far + scale * (np.float64(new) - old)


def _clip_dense(
    X: Array, i: int, weights: Array, paid: Array, outputs: int, owed: float, scale: float
) -> None:
    inverse = 1 / scale
    row = X[i]
    for k in range(outputs):
        class_weights = weights[k]
        class_paid = paid[k]
        for j in range(len(row)):
            _pay(class_weights, class_paid, j, row[j] != 0, owed, scale, inverse)


def _clip_sparse(
    X: Csr, i: int, weights: Array, paid: Array, outputs: int, owed: float, scale: float
) -> None:
    inverse = 1 / scale
    start, stop = span(X, i)
    for p in range(start, stop):
        j = column(X, p)
        for k in range(uintp(outputs)):
            if outputs > 1 or weights[k, j] != 0:  # most are 0, and need no second fetch from memory
                _pay(weights, paid, (k, j), value(X, i, p) != 0, owed, scale, inverse)


_clip = by_storage(_clip_dense, _clip_sparse)


@part
def _add(X: RowData, example: Example, model: KernelWeights, rule: "Penalised", k: int, step: float) -> None:
    step *= rule.eta * example.weight
    add_row(X, example.row, model, k, step / rule.scale[0], 0.0, False)
    if rule.plain.intercept:
        model.bias[k] += like(model.bias, step)


@part
def _charge(X: RowData, example: Example, model: KernelWeights, rule: "Penalised", outputs: int) -> None:
    if rule.paid.size:
        rule.owed[0] += rule.charge
        _clip(X, example.row, model.weights, rule.paid, outputs, rule.owed[0], rule.scale[0])


class Penalised(NamedTuple):
    """The penalised rule. A step scores, shrinks (L2), updates and clips (L1). The bias has no penalty."""

    plain: PerceptronRule
    eta: float
    decay: float
    charge: float
    scale: Array
    owed: Array
    paid: Array
    no_bias: Array
    no_margin: PerceptronRule

    @staticmethod
    def binary_step(
        X: RowData, example: Example, model: KernelWeights, rule: "Penalised", scores: None
    ) -> int:
        if rule.scale[0] < _LEAST_SCALE:
            return RESCALE
        y = 2.0 * example.label - 1.0
        needed = (y * rule.plain.min_margin - model.bias[0]) / rule.scale[0]
        excess = deciding_score(X, example.row, model.weights, rule.no_bias[0], needed) - needed
        if not np.isfinite(excess):
            return BROKEN
        step = signed_step(y, excess, rule.no_margin)
        rule.scale[0] *= rule.decay
        if step != 0:
            _add(X, example, model, rule, 0, step)
        _charge(X, example, model, rule, 1)
        return np.intp(step != 0)  # type: ignore[return-value]

    @staticmethod
    def multiclass_step(
        X: RowData, example: Example, model: KernelWeights, rule: "Penalised", scores: Array
    ) -> int:
        if rule.scale[0] < _LEAST_SCALE:
            return RESCALE
        score_all(X, example.row, model.weights, rule.no_bias, scores)
        for k in range(len(scores)):
            scores[k] = rule.scale[0] * scores[k] + model.bias[k]
        if not all_finite(scores):
            return BROKEN
        rule.scale[0] *= rule.decay
        updates = 0
        if rule.plain.joint:
            rival = best_class(scores, example.label)
            if is_beaten(example.label, rival, scores, rule.plain):
                for k, sign in ((example.label, 1.0), (rival, -1.0)):
                    _add(X, example, model, rule, k, sign)
                updates = 1
        else:
            for k in range(len(scores)):
                step = signed_step(1.0 if k == example.label else -1.0, scores[k], rule.plain)
                if step != 0:
                    _add(X, example, model, rule, k, step)
                    updates += 1
        _charge(X, example, model, rule, len(scores))
        return updates
