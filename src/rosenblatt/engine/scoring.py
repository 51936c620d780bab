"""Scoring rows and predicting their classes, under given weights."""

from concurrent.futures import ThreadPoolExecutor
from math import isfinite
from typing import NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import scratch
from rosenblatt.engine.row_ops import fetch_ahead, score_all
from rosenblatt.engine.rows import Array, RowData, Rows

BROKEN = -1  # a kernel's answer when a score is NaN or infinite
SINGLE_CLASSES = 256  # the scores that fit in the stack's scratch space


class Scored(NamedTuple):
    scores: Array  # (rows, outputs)
    predicted: Array  # class numbers


@part
def all_finite(scores: Array) -> bool:
    finite = True
    for k in range(len(scores)):
        finite &= isfinite(scores[k])
    return finite


@part
def best_class(scores: Array, other_than: int) -> int:
    """Return the class with the highest score, leaving out ``other_than``. A tie goes to the first."""
    best = 0
    top = -np.inf
    for k in range(len(scores)):
        if scores[k] > top and k != other_than:
            best = k
            top = scores[k]
    return best


@part
def _predict(
    X: RowData, i: int, weights: Array, bias: Array, tie_positive: bool, scores: Array
) -> int | np.intp:
    score_all(X, i, weights, bias, scores)
    if not all_finite(scores):
        return BROKEN
    if len(scores) == 1:
        return np.intp((scores[0] > 0) | ((scores[0] == 0) & tie_positive))
    return best_class(scores, -1)


@kernel
def score_rows(
    X: RowData, order: Array, weights: Array, bias: Array, tie_positive: bool, scores: Array, predicted: Array
) -> int:
    for n in range(len(order)):
        fetch_ahead(X, predicted, order, n)
        predicted[n] = _predict(X, uintp(order[n]), weights, bias, tie_positive, scores[n])
        if predicted[n] == BROKEN:
            return n
    return len(order)


@kernel
def predict_single(X: Array, weights: Array, bias: Array, tie_positive: bool) -> int:
    """Return the class of the only row of ``X``. The model may have at most SINGLE_CLASSES classes."""
    return _predict(X, uintp(0), weights, bias, tie_positive, scratch(bias, len(bias)))


def score(
    rows: Rows, weights: Array, bias: Array, tie_positive: bool, order: Array | None = None, threads: int = 1
) -> Scored:
    """Return the scores and classes of all rows, or of those whose positions are in ``order``."""
    chosen = np.arange(rows.count, dtype=np.uint32) if order is None else order
    scores = np.empty((len(chosen), len(bias)), weights.dtype)
    predicted = np.empty(len(chosen), np.int32)
    size = max(1, rows.stretch(len(bias)) // 8)  # small enough to share out evenly

    def run(start: int) -> None:
        at = slice(start, start + size)
        done = score_rows(rows.data, chosen[at], weights, bias, tie_positive, scores[at], predicted[at])
        if done < len(predicted[at]):
            raise rows.fault(chosen[start + done])

    starts = range(0, len(chosen), size)
    if threads > 1 and len(starts) > 2:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, starts))
    else:
        for start in starts:
            run(start)
    return Scored(scores, predicted)
