"""What a kernel can do with one row: fetch it early, score it, and add it to a class's weights.

``X`` is a 2-D array or a ``Csr``. ``weights`` is (classes, features), in C
order for dense rows and in Fortran order for sparse ones, where all classes of a feature then share a
cache line. Either order is right for either storage, and all four give the same bits.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import by_storage, chosen, part
from rosenblatt.engine.lanes import (
    LANES,
    fold,
    item_size,
    like,
    load,
    prefetch,
    prefetch_far,
    scratch,
    splat,
    store,
)

Array = np.ndarray
_CACHED_WEIGHTS = 2**18
_LINE = 64  # bytes in a cache line


class Weights(NamedTuple):
    """What a step changes. A model that is not averaged has empty sums."""

    weights: Array
    bias: Array
    sums: Array
    bias_sums: Array


# A row's entries are the positions span(X, i); each has a column and a value.
span = by_storage(
    lambda X, i: (uintp(0), uintp(X.shape[1])),
    lambda X, i: (uintp(X.indptr[i]), uintp(X.indptr[i + uintp(1)])),
)
column = by_storage(lambda X, p: p, lambda X, p: uintp(X.indices[p]))
value = by_storage(lambda X, i, p: X[i, p], lambda X, i, p: X.values[p])


def _fetch_dense(X: Array, labels: Array, order: Array, n: int) -> None:
    # Not item_size: with a constant step, shuffled epochs measured up to twice as slow on AMD EPYC.
    width, step = X.shape[1], _LINE // X.itemsize
    ahead = n + (16 if width * X.itemsize <= 512 else 6)
    if ahead < len(order):
        i = np.intp(order[ahead])
        # Intel's CPUs wait even for the lanes that the last load masks off, past the row's end.
        reach = (width & -LANES) + LANES
        for offset in range(0, min(reach, 16 * step), step):  # the CPU follows a long row by itself
            prefetch_far(X, i * width + offset)
        prefetch_far(X, i * width + reach - 1)
        prefetch(labels, i)


def _fetch_sparse(X: Any, labels: Array, order: Array, n: int) -> None:
    values, indices, indptr = X
    if n + 16 < len(order):
        prefetch(indptr, order[n + 16])
        prefetch(labels, order[n + 16])
        i = np.intp(order[n + 6])
        start = np.intp(indptr[i])
        # One loop for both arrays, since the end of each loop over a row is a branch that the CPU misses.
        for p in range(start, min(indptr[i + 1] + 15, start + 256), 16):
            for offset in range(0, 16, _LINE // item_size(indices)):
                prefetch_far(indices, p + offset)
            for offset in range(0, 16, _LINE // item_size(values)):
                prefetch_far(values, p + offset)


fetch_ahead = by_storage(_fetch_dense, _fetch_sparse)


def _fetch_features(X: Any, weights: Array, order: Array, n: int) -> None:
    classes, step = len(weights), _LINE // item_size(weights)
    if n + 1 < len(order) and weights.size > _CACHED_WEIGHTS:
        start, stop = span(X, uintp(order[n + 1]))
        for p in range(start, stop):
            for k in range(0, min(classes, 4 * step), step):
                prefetch(weights, np.intp(column(X, p)) * classes + k)


# The next sparse row's weights, for a model of several classes that is too large for the cache.
fetch_weights = by_storage(lambda X, weights, order, n: None, _fetch_features)


def _dot_dense(X: Array, i: int, weights: Array, k: int) -> Any:
    width = X.shape[1]
    x, w, whole = np.intp(i) * width, k * width, width & -LANES
    sums = splat(like(weights, 0))
    for j in range(0, whole, LANES):
        sums = sums + load(weights, w + j, LANES) * like(weights, load(X, x + j, LANES))
    rest = width - whole
    return fold(sums + load(weights, w + whole, rest) * like(weights, load(X, x + whole, rest)))


def _dot_sparse(X: Any, i: int, weights: Array, k: int) -> Any:
    sums = scratch(weights, LANES)
    store(sums, 0, LANES, splat(like(weights, 0)))
    start, stop = span(X, i)
    for p in range(start, stop):
        j = column(X, p)
        sums[j & uintp(LANES - 1)] += weights[uintp(k), j] * like(weights, value(X, i, p))
    return fold(load(sums, 0, LANES))


dot = by_storage(_dot_dense, _dot_sparse)


def _own_product_sparse(X: Any, i: int) -> Any:
    sums = scratch(X.values, LANES)
    store(sums, 0, LANES, splat(like(sums, 0)))
    start, stop = span(X, i)
    for p in range(start, stop):
        sums[column(X, p) & uintp(LANES - 1)] += value(X, i, p) * value(X, i, p)
    return np.float64(fold(load(sums, 0, LANES)))


# x·x in the row's own float type, which is far quicker than ``squared_length``.
own_product = by_storage(lambda X, i: np.float64(dot(X, i, X, np.intp(i))), _own_product_sparse)


@part
def _term(X: Any, i: int, weights: Array, p: int) -> Any:
    return np.float64(weights[0, column(X, p)] * like(weights, value(X, i, p)))


def _rough_score(X: Any, i: int, weights: Array, bias: Any, threshold: float) -> float:
    # A plain sum is quicker than lanes, and differs from them by rounding alone: at most one part in
    # 2^24 or 2^53 of the terms' sizes for each term, in each of the two sums (Higham, 2002, section 4.2).
    score, size, other_score, other_size = np.float64(bias), abs(np.float64(bias)), 0.0, 0.0
    start, stop = span(X, i)
    odd = (stop - start) & uintp(1)
    if odd:
        term = _term(X, i, weights, start)
        score, size = score + term, size + abs(term)
    for p in range(start + odd, stop, uintp(2)):  # two sums, whose additions need not wait for one another
        term, other = _term(X, i, weights, p), _term(X, i, weights, p + uintp(1))
        score, size = score + term, size + abs(term)
        other_score, other_size = other_score + other, other_size + abs(other)
    score, size = score + other_score, size + other_size
    doubt = size * (np.intp(stop - start) + LANES) * (2.0**-22 if item_size(weights) == 4 else 2.0**-51)
    # Beyond that size, lanes of float32 may overflow.
    if size == 0 or (abs(score - threshold) > doubt and size < 1e37):
        return score
    return np.float64(dot(X, i, weights, 0) + bias)


# A number on the same side of ``threshold`` as a binary model's score, and the score itself if that is near.
deciding_score = by_storage(lambda X, i, weights, bias, threshold: dot(X, i, weights, 0) + bias, _rough_score)


def _score_by_class(X: Any, i: int, weights: Array, bias: Array, scores: Array) -> None:
    for k in range(len(bias)):
        scores[k] = dot(X, i, weights, k) + bias[k]


def _score_in_fours(X: Array, i: int, weights: Array, bias: Array, scores: Array) -> None:
    # Four sums that share each load of the row, and whose additions need not wait for one another.
    width, fours = X.shape[1], len(bias) & -4
    x, zero = np.intp(i) * width, splat(like(weights, 0))
    for k in range(0, fours, 4):
        sums = zero, zero, zero, zero
        for j in range(0, width & -LANES, LANES):
            sums = _four_products(X, x + j, weights, k * width + j, LANES, sums)
        j = width & -LANES
        sums = _four_products(X, x + j, weights, k * width + j, width - j, sums)
        for n in range(4):
            scores[k + n] = fold(sums[n]) + bias[k + n]
    for k in range(fours, len(bias)):
        scores[k] = dot(X, i, weights, k) + bias[k]


@part
def _four_products(X: Array, x: int, weights: Array, w: int, count: int, sums: Any) -> Any:
    row, width = like(weights, load(X, x, count)), X.shape[1]
    return (
        sums[0] + load(weights, w, count) * row,
        sums[1] + load(weights, w + width, count) * row,
        sums[2] + load(weights, w + 2 * width, count) * row,
        sums[3] + load(weights, w + 3 * width, count) * row,
    )


def _score_by_feature(X: Any, i: int, weights: Array, bias: Array, scores: Array) -> None:
    # Here a vector holds sixteen classes, and there is one vector for each of the sum's lanes.
    classes = len(bias)
    sums = scratch(weights, LANES * LANES)
    start, stop = span(X, i)
    for k in range(0, classes, LANES):
        for lane in range(LANES):
            store(sums, lane * LANES, LANES, splat(like(weights, 0)))
        for p in range(start, stop):
            j = np.intp(column(X, p))
            at: Any = (j & (LANES - 1)) * LANES
            product = load(weights, j * classes + k, classes - k) * splat(like(weights, value(X, i, p)))
            store(sums, at, LANES, load(sums, at, LANES) + product)
        for half in (8, 4, 2, 1):
            for at in range(0, half * LANES, LANES):
                store(sums, at, LANES, load(sums, at, LANES) + load(sums, at + half * LANES, LANES))
        store(scores, k, classes - k, load(sums, 0, LANES) + load(bias, k, classes - k))


@chosen
def score_all(X: Any, i: Any, weights: Any, *_: Any) -> Any:
    """Write every class's score of row i."""
    if weights.layout not in "CF":
        raise TypeError("the weights must be contiguous, not a slice")
    if weights.layout == "F":
        return _score_by_feature
    return _score_in_fours if hasattr(X, "ndim") else _score_by_class


@part
def _add_lanes(
    X: Array, x: int, weights: Array, sums: Array, w: int, count: int, step: Any, t: float
) -> None:
    old = load(weights, w, count)
    new = old + splat(step) * like(weights, load(X, x, count))
    store(weights, w, count, new)
    if sums.size:
        store(sums, w, count, load(sums, w, count) + splat(t) * (like(sums, new) - like(sums, old)))


def _add_dense(X: Array, i: int, weights: Array, sums: Array, k: int, step: Any, t: float) -> None:
    width = X.shape[1]
    x, w, whole = np.intp(i) * width, k * width, width & -LANES
    for j in range(0, whole, LANES):
        _add_lanes(X, x + j, weights, sums, w + j, LANES, step, t)
    _add_lanes(X, x + whole, weights, sums, w + whole, width - whole, step, t)


def _add_entries(X: Any, i: int, weights: Array, sums: Array, k: int, step: Any, t: float) -> None:
    start, stop = span(X, i)
    for p in range(start, stop):
        at = (uintp(k), column(X, p))
        old = weights[at]
        new = weights[at] = old + step * like(weights, value(X, i, p))
        if sums.size:
            sums[at] += t * (np.float64(new) - np.float64(old))


_add = chosen(
    lambda X, i, weights, *_: _add_dense if hasattr(X, "ndim") and weights.layout == "C" else _add_entries
)


@part
def add_row(X: Any, i: int, model: Weights, k: int, step: float, t: float, intercept: bool) -> None:
    """Add step·(x, 1) to class k, after t steps.

    An averaged model also keeps sums += t·change, so that a step without an update costs it nothing.
    """
    rounded = like(model.weights, step)
    _add(X, i, model.weights, model.sums, k, rounded, t)
    if intercept:
        old = model.bias[k]
        model.bias[k] = old + rounded
        if model.sums.size:
            model.bias_sums[k] += t * (np.float64(model.bias[k]) - np.float64(old))


@part
def squared_length(X: Any, i: int) -> float:
    total = 0.0
    start, stop = span(X, i)
    for p in range(start, stop):
        total += np.float64(value(X, i, p)) ** 2
    return total
