"""Scoring rows and predicting their classes with the weights of a linear model."""

from concurrent.futures import ThreadPoolExecutor
from math import isfinite
from typing import NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import scratch
from rosenblatt.engine.row_ops import fetch_ahead, score_all
from rosenblatt.engine.rows import Array, RowData, Rows

BROKEN = -1  # what a kernel returns when a score is NaN or infinite
SINGLE_CLASSES = 256  # the most for ``predict_single``, whose scores must fit in the stack's scratch space


class Scored(NamedTuple):
    """A model's scores for some rows, and the classes that those scores predict."""

    scores: Array  # (rows, outputs)
    predicted: Array  # class numbers


@part
def all_finite(scores: Array) -> bool:
    """Return whether no score is NaN or infinite."""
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
    """Write the scores of row i into ``scores``, and return its class, or BROKEN if a score is not finite."""
    score_all(X, i, weights, bias, scores)
    if not all_finite(scores):
        return BROKEN
    if len(scores) == 1:
        is_positive = (scores[0] > 0) | ((scores[0] == 0) & tie_positive)  # bitwise, to need no branch
        return np.intp(is_positive)
    return best_class(scores, -1)


@kernel
def score_rows(
    X: RowData, order: Array, weights: Array, bias: Array, tie_positive: bool, scores: Array, predicted: Array
) -> int:
    """Fill ``scores`` and ``predicted`` for the rows in ``order``.

    Return the number of rows done, which falls short if a row has a score that is not finite.
    """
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
    positions = np.arange(rows.count, dtype=np.uint32) if order is None else order
    scores = np.empty((len(positions), len(bias)), weights.dtype)
    predicted = np.empty(len(positions), np.int32)
    size = max(1, rows.rows_per_call(len(bias)) // 8)  # small enough to share out evenly

    def score_piece(start: int) -> None:
        piece = slice(start, start + size)
        done = score_rows(
            rows.data, positions[piece], weights, bias, tie_positive, scores[piece], predicted[piece]
        )
        if done < len(predicted[piece]):
            raise rows.fault(positions[start + done])

    starts = range(0, len(positions), size)
    if threads > 1 and len(starts) > 2:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(score_piece, starts))
    else:
        for start in starts:
            score_piece(start)
    return Scored(scores, predicted)
