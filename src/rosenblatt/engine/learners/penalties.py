"""L2 and L1 penalties for the plain perceptron. A step's cost grows with the row, not with the model.

L2 shrinks all weights through one shared scale (Bottou, 2012). L1 is the cumulative penalty of Tsuruoka,
Tsujii and Ananiadou (2009): the penalty that every weight is "owed" adds up, and is applied to a weight, or
"paid", when a row next has a non-zero entry in its column.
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
LEAST_DECAY = 2.0**-30  # stands in for a decay of 0, since steps are divided by the scale
_LEAST_SCALE = 2.0**-40  # a smaller scale is folded into the weights, so that float32 cannot overflow


@dataclass(eq=False, kw_only=True)
class ShrunkState(DerivedState):
    """The state under an L2 penalty. It predicts with ``scale`` times the stored weights."""

    SCALARS = ("scale", "owed")
    STORED = LinearState.STORED | {"scale": Array, "owed": Array}
    scale: Array = field(default_factory=lambda: np.ones(1))
    owed: Array = field(default_factory=lambda: np.zeros(1))  # the L1 penalty of all steps so far

    @property
    def payments(self) -> Array:
        """How far the L1 penalty has moved each weight. It is empty in a state with only an L2 penalty."""
        return np.zeros((0, 1))

    @property
    def predicts_with_trained_weights(self) -> bool:
        return self.scale[0] == 1

    def _derive_weights(self, columns: Columns) -> LinearWeights:
        scaled = self.weights[:, columns] * self.scale[0]
        return LinearWeights(scaled.astype(self.weights.dtype), self.bias.copy())

    def rescale(self) -> None:
        power = 2.0 ** frexp(self.scale[0])[1]  # a power of two, which rounds nothing
        self.weights = self.weights * power
        self.scale = self.scale / power

    def is_sound(self) -> bool:
        return super().is_sound() and self.scale[0] > 0


@dataclass(eq=False, kw_only=True)
class ClippedState(ShrunkState):
    """The state under an L1 or elastic-net penalty, which also records how far L1 has moved each weight."""

    ARRAYS = (*LinearState.ARRAYS, "paid")
    STORED = ShrunkState.STORED | {"paid": Array}
    paid: Array  # how far L1 has moved each weight

    @classmethod
    def starting_at(cls, start: LinearWeights) -> Self:
        return cls(weights=start.weights, bias=start.bias, paid=np.zeros_like(start.weights, float))

    @property
    def payments(self) -> Array:
        return self.paid


@part
def _clip_weight(
    weights: Array, paid: Array, index: Index, is_due: bool, owed: float, scale: float, inverse_scale: float
) -> None:
    """If ``is_due``, move ``weights[index]`` towards zero by its outstanding L1 penalty, but not past zero.

    ``owed`` is the penalty of all steps so far, and ``paid`` records each weight's signed moves. A true
    weight is ``scale`` times the stored one.
    """
    old = np.float64(weights[index])
    so_far = paid[index]
    lowered = old - (owed + so_far) * inverse_scale
    raised = old + (owed - so_far) * inverse_scale
    # At most one of the two is kept, and neither if it crossed zero. Without branches, this is vectorised.
    lowered = lowered if (old > 0) & (lowered > 0) else 0.0
    raised = raised if (old < 0) & (raised < 0) else 0.0
    clipped = lowered + raised if is_due else old
    new = like(weights, clipped)
    weights[index] = new
    paid[index] = so_far + scale * (np.float64(new) - old)


def _clip_dense(
    X: Array, i: int, weights: Array, paid: Array, outputs: int, owed: float, scale: float
) -> None:
    """Apply the outstanding L1 penalty to the weights of the columns in which dense row i is not zero."""
    inverse_scale = 1 / scale
    row = X[i]
    for k in range(outputs):
        class_weights = weights[k]
        class_paid = paid[k]
        for j in range(len(row)):
            _clip_weight(class_weights, class_paid, j, row[j] != 0, owed, scale, inverse_scale)


def _clip_sparse(
    X: Csr, i: int, weights: Array, paid: Array, outputs: int, owed: float, scale: float
) -> None:
    """Apply the outstanding L1 penalty to the weights of the columns in which sparse row i is not zero."""
    inverse_scale = 1 / scale
    start, stop = span(X, i)
    for p in range(start, stop):
        j = column(X, p)
        for k in range(uintp(outputs)):
            if outputs > 1 or weights[k, j] != 0:  # most are 0, and need no second fetch from memory
                _clip_weight(weights, paid, (k, j), value(X, i, p) != 0, owed, scale, inverse_scale)


_clip = by_storage(_clip_dense, _clip_sparse)


@part
def _update(
    X: RowData, example: Example, model: KernelWeights, rule: "PenalisedRule", k: int, step: float
) -> None:
    """Add ``step`` times the rate, the row's weight and (x, 1) to class k, allowing for the L2 scale."""
    step *= rule.eta * example.weight
    add_row(X, example.row, model, k, step / rule.scale[0], 0.0, False)
    if rule.plain.intercept:
        model.bias[k] += like(model.bias, step)


@part
def _apply_l1(
    X: RowData, example: Example, model: KernelWeights, rule: "PenalisedRule", outputs: int
) -> None:
    """Add one step's L1 penalty to the total, if there is one, and clip the weights that the row uses."""
    if rule.paid.size:
        rule.owed[0] += rule.charge
        _clip(X, example.row, model.weights, rule.paid, outputs, rule.owed[0], rule.scale[0])


class PenalisedRule(NamedTuple):
    """The perceptron rule with penalties: a step scores, shrinks (L2), updates and clips (L1).

    The bias has no penalty.
    """

    plain: PerceptronRule
    eta: float  # the learning rate
    decay: float  # the factor by which L2 shrinks the weights at each step
    charge: float  # the L1 penalty of one step
    scale: Array  # this and the next two are the state's arrays
    owed: Array
    paid: Array  # empty if there is no L1 penalty
    no_bias: Array  # zeros, to score with, since the scale does not apply to the bias
    no_margin: PerceptronRule  # ``plain`` with a margin of 0, for a score that has the margin taken off

    @staticmethod
    def binary_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PenalisedRule", scores: None
    ) -> int:
        """Learn from one row of a two-class problem. Return its updates (1 or 0), BROKEN or RESCALE."""
        if rule.scale[0] < _LEAST_SCALE:
            return RESCALE
        y = 2.0 * example.label - 1.0
        # The value of w·x, in the stored weights, at which the row would lie exactly on the margin.
        threshold = (y * rule.plain.min_margin - model.bias[0]) / rule.scale[0]
        excess = deciding_score(X, example.row, model.weights, rule.no_bias[0], threshold) - threshold
        if not np.isfinite(excess):
            return BROKEN
        step = signed_step(y, excess, rule.no_margin)
        rule.scale[0] *= rule.decay
        if step != 0:
            _update(X, example, model, rule, 0, step)
        _apply_l1(X, example, model, rule, 1)
        return np.intp(step != 0)  # type: ignore[return-value]

    @staticmethod
    def multiclass_step(
        X: RowData, example: Example, model: KernelWeights, rule: "PenalisedRule", scores: Array
    ) -> int:
        """Learn from one row, using ``scores`` as a buffer. Return its updates, BROKEN or RESCALE."""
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
                    _update(X, example, model, rule, k, sign)
                updates = 1
        else:
            for k in range(len(scores)):
                y = 1.0 if k == example.label else -1.0
                step = signed_step(y, scores[k], rule.plain)
                if step != 0:
                    _update(X, example, model, rule, k, step)
                    updates += 1
        _apply_l1(X, example, model, rule, len(scores))
        return updates
