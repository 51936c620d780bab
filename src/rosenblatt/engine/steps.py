"""The perceptron rule in floating point: compiled steps over a stretch of rows.

Every kernel takes the same arguments, and returns how many rows it visited and how many updates it made.
It ends early after ``budget`` updates. A NaN or infinity anywhere in a row makes the row's score NaN or
infinite, so checking the score checks the input for free: the kernel then returns BROKEN for its updates.
"""

from math import isfinite
from typing import Any

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import scratch
from rosenblatt.engine.row_ops import (
    Array,
    add_row,
    deciding_score,
    dot,
    fetch_ahead,
    fetch_weights,
    score_all,
)
from rosenblatt.engine.scoring import BROKEN, all_finite, best_class

QUICK_CLASSES = 256  # the scores that fit in the stack's scratch space


@part
def _signed_step(y: float, score: float, rule: Any) -> float:
    """The multiple of η·(x, 1) to add for a label y = ±1: 0 to keep the weights."""
    _, min_margin, on_error, tie_positive, _, _ = rule
    if on_error:
        return y - (1.0 if score > 0 or (score == 0 and tie_positive) else -1.0)
    return y if y * score <= min_margin else 0.0


@part
def _binary_step(X: Any, i: int, label: int, weight: float, model: Any, t: int, rule: Any) -> int:
    eta, min_margin, _, _, intercept, _ = rule
    y = 2.0 * label - 1.0
    score = deciding_score(X, i, model[0], model[1][0], y * min_margin)
    if not isfinite(score):
        return BROKEN
    step = _signed_step(y, score, rule)
    if step == 0:
        return 0
    add_row(X, i, model, 0, eta * weight * step, t, intercept)
    return 1


@part
def _multiclass_step(
    X: Any, i: int, label: int, weight: float, model: Any, t: int, rule: Any, scores: Array
) -> int:
    eta, min_margin, on_error, _, intercept, joint = rule
    score_all(X, i, model[0], model[1], scores)
    if not all_finite(scores):
        return BROKEN
    if joint:
        rival = best_class(scores, label)
        lead = np.float64(scores[label]) - scores[rival]
        if lead > min_margin or (on_error and lead == 0 and label < rival):
            return 0
        for k, sign in ((np.intp(label), 1.0), (rival, -1.0)):
            add_row(X, i, model, k, eta * weight * sign, t, intercept)
        return 1
    updates = 0
    for k in range(len(scores)):
        step = _signed_step(1.0 if k == label else -1.0, scores[k], rule)
        if step != 0:
            add_row(X, i, model, k, eta * weight * step, t, intercept)
            updates += 1
    return updates


@kernel
def binary_steps(
    X: Any,
    labels: Array,
    row_weights: Array,
    order: Array,
    model: Any,
    t: int,
    rule: Any,
    budget: int,
    _: Array,
) -> tuple[int, int]:
    updates = 0
    for n in range(len(order)):
        fetch_ahead(X, labels, order, n)
        i = uintp(order[n])
        made = _binary_step(X, i, labels[i], row_weights[i] if row_weights.size else 1.0, model, t + n, rule)
        if made == BROKEN:
            return n, BROKEN
        updates += made
        if updates >= budget:
            return n + 1, updates
    return len(order), updates


@kernel
def multiclass_steps(
    X: Any,
    labels: Array,
    row_weights: Array,
    order: Array,
    model: Any,
    t: int,
    rule: Any,
    budget: int,
    scores: Array,
) -> tuple[int, int]:
    updates = 0
    for n in range(len(order)):
        fetch_ahead(X, labels, order, n)
        fetch_weights(X, model[0], order, n)
        i = uintp(order[n])
        weight = row_weights[i] if row_weights.size else 1.0
        made = _multiclass_step(X, i, labels[i], weight, model, t + n, rule, scores)
        if made == BROKEN:
            return n, BROKEN
        updates += made
        if updates >= budget:
            return n + 1, updates
    return len(order), updates


@kernel
def single_step(X: Array, label: int, model: Any, t: int, rule: Any) -> int:
    """One step on a one-row array, or BROKEN with nothing changed if the step might overflow."""
    if not dot(X, 0, X, 0) * rule[0] * rule[0] < 1e30:
        return BROKEN
    if len(model[1]) == 1:
        return _binary_step(X, uintp(0), label, 1.0, model, t, rule)
    return _multiclass_step(X, uintp(0), label, 1.0, model, t, rule, scratch(model[1], len(model[1])))
