"""One pass over the rows: a neuron's loss, and its gradient.

Weights are held as (features + 1, columns). The last row is the bias. With several outputs, the columns
are padded with zeros to whole vectors.
"""

from functools import reduce
from itertools import chain
from math import isfinite
from operator import add
from typing import NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import by_storage, kernel, part
from rosenblatt.engine.lanes import LANES, fold, like, load, multiply_add, pointer, splat, store
from rosenblatt.engine.loss_kernels import CompiledLoss, apply_loss, loss_of_score
from rosenblatt.engine.row_ops import column, fetch_ahead, span, value
from rosenblatt.engine.rows import Array, Batch, Csr, overflow
from rosenblatt.engine.threads import side_by_side

_PARTS = 4  # a constant, so that the sums do not depend on the threads
_LEAST_WORK = 200_000  # multiplications that are worth a part of their own
_WORK_A_WEIGHT = 4  # likewise, since each part fills a gradient of its own
_ROUND_WORK = 200_000_000  # multiplications between two looks at Ctrl-C


class LossTotals(NamedTuple):
    loss: float
    gradient: Array
    curvature: Array  # for each column, the sum over the rows of the loss's second derivative

    def __add__(self, other: "LossTotals") -> "LossTotals":  # type: ignore[override]
        return LossTotals(
            self.loss + other.loss, self.gradient + other.gradient, self.curvature + other.curvature
        )


def padded(outputs: int) -> int:
    """Return the number of columns in which so many outputs are held."""
    if outputs == 1:
        return 1
    return next((count for count in (4, 8, 12) if outputs <= count), -(-outputs // LANES) * LANES)


# With one output, ``paired`` holds the weights and the gradient. For dense rows they are its two rows. For
# sparse rows they are its two columns, so that a feature's weight and gradient share a cache line.


def _score_dense(X: Array, i: int, paired: Array) -> float:
    width = X.shape[1]
    sums = splat(0.0)
    for j in range(0, width & -LANES, LANES):
        sums = multiply_add(
            like(paired, load(X, np.intp(i) * width + j, LANES)), load(paired, j, LANES), sums
        )
    total = fold(sums) + paired[0, width]
    for j in range(width & -LANES, width):
        total += X[i, uintp(j)] * paired[0, uintp(j)]
    return total


def _score_sparse(X: Csr, i: int, paired: Array) -> float:
    (start, stop) = span(X, i)
    even = paired[len(paired) - 1, 0]
    odd = 0.0
    for p in range(start + uintp(1), stop, uintp(2)):  # two sums, which need not wait for one another
        even += value(X, i, p - uintp(1)) * paired.flat[uintp(2) * column(X, p - uintp(1))]
        odd += value(X, i, p) * paired.flat[uintp(2) * column(X, p)]
    if (stop - start) & uintp(1):
        even += value(X, i, stop - uintp(1)) * paired.flat[uintp(2) * column(X, stop - uintp(1))]
    return even + odd


def _add_dense(X: Array, i: int, error: float, paired: Array) -> None:
    width = X.shape[1]
    for j in range(0, width & -LANES, LANES):
        row = like(paired, load(X, np.intp(i) * width + j, LANES))
        at = width + 1 + j
        store(paired, at, LANES, multiply_add(row, splat(error), load(paired, at, LANES)))
    for j in range(width & -LANES, width):
        paired[1, uintp(j)] += error * X[i, uintp(j)]
    paired[1, width] += error


def _add_sparse(X: Csr, i: int, error: float, paired: Array) -> None:
    start, stop = span(X, i)
    for p in range(start, stop):
        paired.flat[uintp(2) * column(X, p) + uintp(1)] += error * value(X, i, p)
    paired[len(paired) - 1, 1] += error


_score = by_storage(_score_dense, _score_sparse)
_add = by_storage(_add_dense, _add_sparse)


@kernel
def _one_output(
    X: Array | Csr,
    order: Array,
    targets: Array,
    row_weights: Array,
    loss: CompiledLoss,
    paired: Array,
    curvature: Array,
) -> float:
    total = 0.0
    total_curvature = 0.0
    for n in range(len(order)):
        fetch_ahead(X, targets, order, n)
        i = uintp(order[n])
        score = _score(X, i, paired)
        weight = row_weights[i] if row_weights.size else 1.0
        row_loss, row_gradient, row_curvature = loss_of_score(loss, score, targets, i, weight)
        total += row_loss
        total_curvature += row_curvature
        _add(X, i, row_gradient, paired)
    curvature[0] = total_curvature
    return total


@part
def _scores(X: Array | Csr, i: int, weights: Array, first: int, count: int, scores: Array) -> None:
    stride = weights.shape[1]
    (start, stop) = span(X, i)
    sums = load(weights, (len(weights) - 1) * stride + first, count)
    for p in range(start, stop):
        row = load(weights, np.intp(column(X, p)) * stride + first, count)
        sums = multiply_add(row, splat(np.float64(value(X, i, p))), sums)
    store(scores, first, count, sums)


@part
def _add_errors(X: Array | Csr, i: int, gradient: Array, first: int, count: int, errors: Array) -> None:
    stride = gradient.shape[1]
    (start, stop) = span(X, i)
    lanes = load(errors, first, count)
    for p in range(start, stop):
        at = np.intp(column(X, p)) * stride + first
        store(
            gradient,
            at,
            count,
            multiply_add(lanes, splat(np.float64(value(X, i, p))), load(gradient, at, count)),
        )
    at = (len(gradient) - 1) * stride + first
    store(gradient, at, count, lanes + load(gradient, at, count))


@kernel
def _many_outputs(
    X: Array | Csr,
    order: Array,
    targets: Array,
    row_weights: Array,
    loss: CompiledLoss,
    weights: Array,
    gradient: Array,
    curvature: Array,
    scores: Array,
) -> float:
    total = 0.0
    columns = len(curvature)
    for n in range(len(order)):
        i = uintp(order[n])
        # With a constant count, the compiler makes plain vector instructions of just that width.
        if columns == 4:
            _scores(X, i, weights, 0, 4, scores)
        elif columns == 8:
            _scores(X, i, weights, 0, 8, scores)
        elif columns == 12:
            _scores(X, i, weights, 0, 12, scores)
        else:
            for first in range(0, columns, LANES):
                _scores(X, i, weights, first, LANES, scores)
        weight = row_weights[i] if row_weights.size else 1.0
        total += apply_loss(loss, pointer(scores, 0), targets, i, weight)
        for k in range(loss.outputs):
            curvature[k] += loss.curvatures[k]
        if columns == 4:
            _add_errors(X, i, gradient, 0, 4, loss.gradients)
        elif columns == 8:
            _add_errors(X, i, gradient, 0, 8, loss.gradients)
        elif columns == 12:
            _add_errors(X, i, gradient, 0, 12, loss.gradients)
        else:
            for first in range(0, columns, LANES):
                _add_errors(X, i, gradient, first, LANES, loss.gradients)
    return total


def gradient_pass(batch: Batch, weights: Array, outputs: int, threads: int) -> LossTotals:
    """Return the batch's loss over its active rows, with its gradient and curvature."""
    rows = batch.rows
    targets = batch.target_matrix
    row_size = rows.entries // max(rows.count, 1) + 8
    work = len(batch.active) * row_size * max(1, weights.shape[1] // 4)
    parts = min(_PARTS, max(1, work // max(_LEAST_WORK, _WORK_A_WEIGHT * weights.size)))
    parts -= parts == 3  # two cores would take as long for three as for four
    pieces = parts * (1 + work // _ROUND_WORK)

    def run(piece: int) -> LossTotals:
        order = batch.active[piece * len(batch.active) // pieces : (piece + 1) * len(batch.active) // pieces]
        curvature = np.zeros(weights.shape[1])
        compiled = batch.loss.compiled(outputs, len(curvature), np.float64)
        given = (rows.data, order, targets, batch.weights, compiled)
        if outputs == 1:
            paired = np.zeros((len(weights), 2) if rows.is_sparse else (2, len(weights)))
            columns = paired if rows.is_sparse else paired.T
            columns[:, :1], gradient = weights, columns[:, 1:]
            loss = _one_output(*given, paired, curvature)
        else:
            gradient = np.zeros(weights.shape)
            loss = _many_outputs(*given, weights, gradient, curvature, np.empty(len(curvature)))
        return LossTotals(loss, gradient, curvature)

    rounds = (side_by_side(run, range(first, first + parts), threads) for first in range(0, pieces, parts))
    total = reduce(add, chain.from_iterable(rounds))
    if not isfinite(total.loss):
        raise overflow()
    return total._replace(gradient=np.ascontiguousarray(total.gradient))
