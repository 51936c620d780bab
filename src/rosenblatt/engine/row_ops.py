"""What a kernel can do with one row: fetch it early, score it, and add it to a class's weights.

``weights`` has the shape (classes, features). It is in C order for dense rows, and in Fortran order for
sparse ones, so that all classes of a feature share a cache line. Either order works with either kind of rows,
and all four combinations give the same bits.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types, uintp

from rosenblatt.engine import lanes
from rosenblatt.engine.jit import by_storage, by_types, part
from rosenblatt.engine.lanes import LANES, fold, item_size, like, load, scratch, splat, store
from rosenblatt.engine.rows import Array, CodedCsr, Csr, RowData

_CACHED_WEIGHTS = 2**18  # a model with no more weights stays in the cache, and needs no prefetching
_LARGEST_SAFE_SUM = 1e37  # beyond this, lanes of float32 may overflow
_LINE = 64  # bytes in a cache line


class KernelWeights(NamedTuple):
    """The arrays that a learning step changes. The sums are empty if the model is not averaged."""

    weights: Array
    bias: Array
    sums: Array
    bias_sums: Array


def _by_coding(dense: Callable, sparse: Callable, coded: Callable) -> Any:
    """Return a kernel helper whose body depends on whether its rows are an array, a Csr or a CodedCsr."""

    def choose(X: types.Type, *_: types.Type) -> Any:
        if isinstance(X, types.Array):
            return dense
        return coded if X.instance_class is CodedCsr else sparse

    return by_types(choose)


# The entries of row i are numbered p in range(*span(X, i)). Each has a column(X, p) and a value(X, i, p).
span = by_storage(
    lambda X, i: (uintp(0), uintp(X.shape[1])),
    lambda X, i: (uintp(X.indptr[i]), uintp(X.indptr[i + uintp(1)])),
)
column = by_storage(lambda X, p: p, lambda X, p: uintp(X.indices[p]))
value = _by_coding(lambda X, i, p: X[i, p], lambda X, i, p: X.values[p], lambda X, i, p: X.table[X.codes[p]])


def _fetch_dense(X: Array, labels: Array, order: Array, n: int) -> None:
    """Prefetch the dense row, and its label, that will be visited some steps after ``order[n]``."""
    # Not item_size: with a constant step, shuffled epochs measured up to twice as slow on AMD EPYC.
    width = X.shape[1]
    step = _LINE // X.itemsize
    distance = 16 if width * X.itemsize <= 512 else 6  # in rows
    ahead = n + distance
    if ahead < len(order):
        i = np.intp(order[ahead])
        # Intel's CPUs wait even for the lanes that the last load masks off, past the row's end.
        reach = (width & -LANES) + LANES
        for offset in range(0, min(reach, 16 * step), step):  # the CPU follows a long row by itself
            lanes.prefetch_far(X, i * width + offset)
        lanes.prefetch_far(X, i * width + reach - 1)
        lanes.prefetch(labels, i)


def _fetch_sparse(X: Csr, labels: Array, order: Array, n: int) -> None:
    """Prefetch the entries and labels of sparse rows that will be visited some steps after ``order[n]``."""
    values, indices, indptr = X[:3]  # the values may be codes
    if n + 16 < len(order):
        lanes.prefetch(indptr, order[n + 16])
        lanes.prefetch(labels, order[n + 16])
        i = np.intp(order[n + 6])
        start = np.intp(indptr[i])
        # One loop for both arrays, since the end of each loop over a row is a branch that the CPU misses.
        for p in range(start, min(indptr[i + 1] + 15, start + 256), 16):
            for offset in range(0, 16, _LINE // item_size(indices)):
                lanes.prefetch_far(indices, p + offset)
            for offset in range(0, 16, _LINE // item_size(values)):
                lanes.prefetch_far(values, p + offset)


fetch_ahead = by_storage(_fetch_dense, _fetch_sparse)


def _fetch_features(X: Csr, weights: Array, order: Array, n: int) -> None:
    """Prefetch the weights that sparse row ``order[n + 1]`` needs, unless all weights fit in the cache."""
    classes = len(weights)
    step = _LINE // item_size(weights)
    if n + 1 < len(order) and weights.size > _CACHED_WEIGHTS:
        start, stop = span(X, uintp(order[n + 1]))
        for p in range(start, stop):
            for k in range(0, min(classes, 4 * step), step):
                lanes.prefetch(weights, np.intp(column(X, p)) * classes + k)


fetch_weights = by_storage(lambda X, weights, order, n: None, _fetch_features)


def _dot_dense(X: Array, i: int, weights: Array, k: int) -> float:
    """Return the product of dense row i with the weights of class k, summed in the lanes' fixed order."""
    width = X.shape[1]
    x_start = np.intp(i) * width
    w_start = k * width
    whole = width & -LANES  # the columns that fill whole vectors
    sums = splat(like(weights, 0))
    for j in range(0, whole, LANES):
        sums = sums + load(weights, w_start + j, LANES) * like(weights, load(X, x_start + j, LANES))
    rest = width - whole
    return fold(sums + load(weights, w_start + whole, rest) * like(weights, load(X, x_start + whole, rest)))


def _dot_sparse(X: Csr, i: int, weights: Array, k: int) -> float:
    """Return the product of sparse row i with the weights of class k.

    Each term goes into its column's lane, so the sum has the same bits as that of a dense row.
    """
    sums = scratch(weights, LANES)
    store(sums, 0, LANES, splat(like(weights, 0)))
    start, stop = span(X, i)
    for p in range(start, stop):
        j = column(X, p)
        sums[j & uintp(LANES - 1)] += weights[uintp(k), j] * like(weights, value(X, i, p))
    return fold(load(sums, 0, LANES))


# dot(X, i, weights, k) returns the product of row i with the weights of class k, without the bias.
dot = by_storage(_dot_dense, _dot_sparse)


@part
def _squared_length_sparse(X: Csr, i: int, floats: Array) -> float:
    """Return x·x of sparse row i in the type of ``floats``, with the same bits as for a dense row."""
    sums = scratch(floats, LANES)
    store(sums, 0, LANES, splat(like(sums, 0)))
    start, stop = span(X, i)
    for p in range(start, stop):
        sums[column(X, p) & uintp(LANES - 1)] += value(X, i, p) * value(X, i, p)
    return np.float64(fold(load(sums, 0, LANES)))


# Returns x·x of row i, summed in the row's float type. ``squared_length`` sums in float64, and is far slower.
quick_squared_length = _by_coding(
    lambda X, i: np.float64(dot(X, i, X, np.intp(i))),
    lambda X, i: _squared_length_sparse(X, i, X.values),
    lambda X, i: _squared_length_sparse(X, i, X.table),
)


@part
def _term(X: RowData, i: int, weights: Array, p: int) -> float:
    """Return entry p of row i times its weight in a two-class model, as a float64."""
    return np.float64(weights[0, column(X, p)] * like(weights, value(X, i, p)))


def _rough_score(X: Csr, i: int, weights: Array, bias: float, threshold: float) -> float:
    """Return sparse row i's score, or a close number that is certainly on the same side of ``threshold``."""
    # A plain sum is quicker than lanes, and differs from them by rounding alone: at most one part in
    # 2^24 or 2^53 of the terms' sizes for each term, in each of the two sums (Higham, 2002, section 4.2).
    score = np.float64(bias)
    size = abs(np.float64(bias))
    other_score = 0.0
    other_size = 0.0
    start, stop = span(X, i)
    odd = (stop - start) & uintp(1)
    if odd:
        term = _term(X, i, weights, start)
        score += term
        size += abs(term)
    for p in range(start + odd, stop, uintp(2)):  # two sums, whose additions need not wait for one another
        term = _term(X, i, weights, p)
        other = _term(X, i, weights, p + uintp(1))
        score += term
        size += abs(term)
        other_score += other
        other_size += abs(other)
    score += other_score
    size += other_size
    error_per_term = 2.0**-22 if item_size(weights) == 4 else 2.0**-51
    error_bound = size * (np.intp(stop - start) + LANES) * error_per_term
    if size == 0 or (abs(score - threshold) > error_bound and size < _LARGEST_SAFE_SUM):
        return score
    return np.float64(dot(X, i, weights, 0) + bias)


# Return a two-class model's score, or a close number that is certainly on the same side of ``threshold``.
deciding_score = by_storage(lambda X, i, weights, bias, threshold: dot(X, i, weights, 0) + bias, _rough_score)


def _score_by_class(X: RowData, i: int, weights: Array, bias: Array, scores: Array) -> None:
    """Write the scores of row i into ``scores``, one class at a time."""
    for k in range(len(bias)):
        scores[k] = dot(X, i, weights, k) + bias[k]


def _score_in_fours(X: Array, i: int, weights: Array, bias: Array, scores: Array) -> None:
    """Write the scores of dense row i into ``scores``, four classes at a time.

    The four sums share each load of the row, and their additions need not wait for one another.
    """
    width = X.shape[1]
    whole = width & -LANES  # the columns that fill whole vectors
    fours = len(bias) & -4  # the classes that fill groups of four
    x_start = np.intp(i) * width
    zero = splat(like(weights, 0))
    for k in range(0, fours, 4):
        sums = (zero, zero, zero, zero)
        for j in range(0, whole, LANES):
            sums = _four_products(X, x_start + j, weights, k * width + j, LANES, sums)
        sums = _four_products(X, x_start + whole, weights, k * width + whole, width - whole, sums)
        for n in range(4):
            scores[k + n] = fold(sums[n]) + bias[k + n]
    for k in range(fours, len(bias)):
        scores[k] = dot(X, i, weights, k) + bias[k]


@part
def _four_products(X: Array, x_start: int, weights: Array, w_start: int, count: int, sums: tuple) -> tuple:
    """Return four classes' ``sums``, each plus the product of ``count`` entries of a row with its weights.

    ``x_start`` and ``w_start`` are the offsets of the first entry in ``X``, and of its weight for the first
    of the classes.
    """
    row = like(weights, load(X, x_start, count))
    width = X.shape[1]
    return (
        sums[0] + load(weights, w_start, count) * row,
        sums[1] + load(weights, w_start + width, count) * row,
        sums[2] + load(weights, w_start + 2 * width, count) * row,
        sums[3] + load(weights, w_start + 3 * width, count) * row,
    )


def _score_by_feature(X: RowData, i: int, weights: Array, bias: Array, scores: Array) -> None:
    """Write the scores of row i into ``scores``, for weights in Fortran order.

    Here a vector holds sixteen classes, and there is one such vector for each of the sixteen partial sums.
    """
    classes = len(bias)
    sums = scratch(weights, LANES * LANES)
    start, stop = span(X, i)
    for k in range(0, classes, LANES):
        for lane in range(LANES):
            store(sums, lane * LANES, LANES, splat(like(weights, 0)))
        for p in range(start, stop):
            j = np.intp(column(X, p))
            slot: int | np.intp = (j & (LANES - 1)) * LANES
            product = load(weights, j * classes + k, classes - k) * splat(like(weights, value(X, i, p)))
            store(sums, slot, LANES, load(sums, slot, LANES) + product)
        for half in (8, 4, 2, 1):
            for slot in range(0, half * LANES, LANES):
                store(sums, slot, LANES, load(sums, slot, LANES) + load(sums, slot + half * LANES, LANES))
        store(scores, k, classes - k, load(sums, 0, LANES) + load(bias, k, classes - k))


@by_types
def score_all(X: types.Type, i: types.Integer, weights: types.Array, *_: types.Array) -> Callable:
    """Write the score of row i under each class into the last argument."""
    if weights.layout not in "CF":
        raise TypeError("the weights must be contiguous, not a slice")
    if weights.layout == "F":
        return _score_by_feature
    return _score_in_fours if isinstance(X, types.Array) else _score_by_class


@part
def _add_lanes(
    X: Array, x_start: int, weights: Array, sums: Array, w_start: int, count: int, step: float, time: float
) -> None:
    """Add ``step`` times ``count`` entries of ``X`` to the weights, at the given flat offsets.

    If the model is averaged, also add ``time`` times the change to its ``sums``.
    """
    old = load(weights, w_start, count)
    new = old + splat(step) * like(weights, load(X, x_start, count))
    store(weights, w_start, count, new)
    if sums.size:
        store(
            sums,
            w_start,
            count,
            load(sums, w_start, count) + splat(time) * (like(sums, new) - like(sums, old)),
        )


def _add_dense(X: Array, i: int, weights: Array, sums: Array, k: int, step: float, time: float) -> None:
    """Add ``step`` times dense row i to the weights of class k, sixteen columns at a time."""
    width = X.shape[1]
    x_start = np.intp(i) * width
    w_start = k * width
    whole = width & -LANES  # the columns that fill whole vectors
    for j in range(0, whole, LANES):
        _add_lanes(X, x_start + j, weights, sums, w_start + j, LANES, step, time)
    _add_lanes(X, x_start + whole, weights, sums, w_start + whole, width - whole, step, time)


def _add_entries(X: RowData, i: int, weights: Array, sums: Array, k: int, step: float, time: float) -> None:
    """Add ``step`` times row i to the weights of class k, entry by entry, for any storage and layout."""
    start, stop = span(X, i)
    for p in range(start, stop):
        index = (uintp(k), column(X, p))
        old = weights[index]
        new = old + step * like(weights, value(X, i, p))
        weights[index] = new
        if sums.size:
            sums[index] += time * (np.float64(new) - np.float64(old))


@by_types
def _add(X: types.Type, i: types.Integer, weights: types.Array, *_: types.Type) -> Callable:
    """Pick the quickest way to add a row to the weights, for the row's storage and the weights' layout."""
    return _add_dense if isinstance(X, types.Array) and weights.layout == "C" else _add_entries


@part
def add_row(
    X: RowData, i: int, model: KernelWeights, k: int, step: float, time: float, intercept: bool
) -> None:
    """Add step·x to the weights of class k, for row i of ``X``, and ``step`` to its bias if ``intercept``.

    An averaged model also keeps sums += time·change, where ``time`` counts the steps before this one. So a
    step without an update costs the average nothing.
    """
    rounded = like(model.weights, step)
    _add(X, i, model.weights, model.sums, k, rounded, time)
    if intercept:
        old = model.bias[k]
        model.bias[k] = old + rounded
        if model.sums.size:
            model.bias_sums[k] += time * (np.float64(model.bias[k]) - np.float64(old))


@part
def squared_length(X: RowData, i: int) -> float:
    """Return x·x of row i, summed in float64."""
    total = 0.0
    start, stop = span(X, i)
    for p in range(start, stop):
        total += np.float64(value(X, i, p)) ** 2
    return total
