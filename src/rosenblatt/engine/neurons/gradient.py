"""One pass over the rows, which gives a neuron's loss and its gradient.

Weights are held as (features + 1, columns), and the last row is the bias. There is a column for each output.
With several outputs, the columns are padded with zeros to whole vectors.
"""

from functools import reduce
from itertools import chain
from math import ceil, isfinite
from operator import add
from typing import NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import by_storage, kernel, part
from rosenblatt.engine.lanes import LANES, add_product, fold, like, load, multiply_add, pointer, splat, store
from rosenblatt.engine.loss_kernels import CompiledLoss, apply_loss, loss_of_score
from rosenblatt.engine.row_ops import column, fetch_ahead, span, value
from rosenblatt.engine.rows import Array, Batch, Csr, overflow
from rosenblatt.engine.threads import side_by_side

_MOST_PARTS = 4  # into which the rows are cut for threads. A constant, so that the sums do not depend on them
_LEAST_WORK = 200_000  # multiplications that are worth a part of their own
_WORK_PER_WEIGHT = 4  # a part must also do this many for each weight, since it fills a gradient of its own
_ROUND_WORK = 200_000_000  # multiplications between two chances to hear Ctrl-C


class LossTotals(NamedTuple):
    """A neuron's loss and its derivatives, each summed over some rows."""

    loss: float
    gradient: Array  # laid out as the weights are
    curvature: Array  # for each column, the sum over the rows of the loss's second derivative

    def __add__(self, other: "LossTotals") -> "LossTotals":  # type: ignore[override]
        return LossTotals(
            self.loss + other.loss, self.gradient + other.gradient, self.curvature + other.curvature
        )


def padded(outputs: int) -> int:
    """Return how many columns hold the weights of ``outputs`` outputs, once padded to whole vectors."""
    if outputs == 1:
        return 1
    for columns in (4, 8, 12):
        if outputs <= columns:
            return columns
    return ceil(outputs / LANES) * LANES


# With one output, ``paired`` holds the weights and the gradient. For dense rows they are its two rows. For
# sparse rows they are its two columns, so that a feature's weight and gradient share a cache line.


def _score_dense(X: Array, i: int, paired: Array) -> float:
    """Return the score of dense row i. ``paired[0]`` holds the weights, with the bias last."""
    width = X.shape[1]
    whole = width & -LANES  # the columns that fill whole vectors
    sums = splat(0.0)
    for j in range(0, whole, LANES):
        row = like(paired, load(X, np.intp(i) * width + j, LANES))
        sums = multiply_add(row, load(paired, j, LANES), sums)
    total = fold(sums) + paired[0, width]
    for j in range(whole, width):
        total += X[i, uintp(j)] * paired[0, uintp(j)]
    return total


def _score_sparse(X: Csr, i: int, paired: Array) -> float:
    """Return the score of sparse row i. ``paired[:, 0]`` holds the weights, with the bias last."""
    start, stop = span(X, i)
    even = paired[len(paired) - 1, 0]
    odd = 0.0
    for p in range(start + uintp(1), stop, uintp(2)):  # two sums, which need not wait for one another
        even += value(X, i, p - uintp(1)) * paired.flat[uintp(2) * column(X, p - uintp(1))]
        odd += value(X, i, p) * paired.flat[uintp(2) * column(X, p)]
    if (stop - start) & uintp(1):
        even += value(X, i, stop - uintp(1)) * paired.flat[uintp(2) * column(X, stop - uintp(1))]
    return even + odd


def _add_dense(X: Array, i: int, slope: float, paired: Array) -> None:
    """Add ``slope`` times (x, 1), for dense row i, to the gradient in ``paired[1]``."""
    width = X.shape[1]
    whole = width & -LANES  # the columns that fill whole vectors
    for j in range(0, whole, LANES):
        row = like(paired, load(X, np.intp(i) * width + j, LANES))
        offset = width + 1 + j  # in the gradient's row
        store(paired, offset, LANES, multiply_add(row, splat(slope), load(paired, offset, LANES)))
    for j in range(whole, width):
        paired[1, uintp(j)] += slope * X[i, uintp(j)]
    paired[1, width] += slope


def _add_sparse(X: Csr, i: int, slope: float, paired: Array) -> None:
    """Add ``slope`` times (x, 1), for sparse row i, to the gradient in ``paired[:, 1]``."""
    start, stop = span(X, i)
    for p in range(start, stop):
        paired.flat[uintp(2) * column(X, p) + uintp(1)] += slope * value(X, i, p)
    paired[len(paired) - 1, 1] += slope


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
    """Return the summed loss of the rows in ``order``, for a neuron with one output.

    ``paired`` holds the weights and the gradient, to which the rows' gradient is added. The rows' summed
    curvature is written into ``curvature[0]``.
    """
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
def _score_columns(X: Array | Csr, i: int, weights: Array, first: int, count: int, scores: Array) -> None:
    """Write row i's scores for ``count`` outputs, at most 16, from output ``first`` on, into ``scores``."""
    stride = weights.shape[1]
    start, stop = span(X, i)
    sums = load(weights, (len(weights) - 1) * stride + first, count)
    for p in range(start, stop):
        row = load(weights, np.intp(column(X, p)) * stride + first, count)
        sums = multiply_add(row, splat(np.float64(value(X, i, p))), sums)
    store(scores, first, count, sums)


@part
def _add_to_columns(X: Array | Csr, i: int, gradient: Array, first: int, count: int, slopes: Array) -> None:
    """Add (x, 1) of row i, times each output's slope, to ``count`` columns of the gradient from ``first`` on.

    ``slopes`` holds the derivative of the row's loss by each of its scores.
    """
    stride = gradient.shape[1]
    start, stop = span(X, i)
    lanes = load(slopes, first, count)
    for p in range(start, stop):
        offset = np.intp(column(X, p)) * stride + first
        x = splat(np.float64(value(X, i, p)))
        add_product(gradient, offset, count, lanes, x)
    bias_offset = (len(gradient) - 1) * stride + first
    add_product(gradient, bias_offset, count, lanes, splat(1.0))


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
    """Return the summed loss of the rows in ``order``, for a neuron with several outputs.

    The rows' derivatives are added to ``gradient`` and ``curvature``. ``scores`` is a buffer for one row.
    """
    total = 0.0
    columns = len(curvature)
    for n in range(len(order)):
        i = uintp(order[n])
        # With a constant count, the compiler makes plain vector instructions of just that width.
        if columns == 4:
            _score_columns(X, i, weights, 0, 4, scores)
        elif columns == 8:
            _score_columns(X, i, weights, 0, 8, scores)
        elif columns == 12:
            _score_columns(X, i, weights, 0, 12, scores)
        else:
            for first in range(0, columns, LANES):
                _score_columns(X, i, weights, first, LANES, scores)
        weight = row_weights[i] if row_weights.size else 1.0
        total += apply_loss(loss, pointer(scores, 0), targets, i, weight)
        for k in range(loss.outputs):
            curvature[k] += loss.curvatures[k]
        if columns == 4:
            _add_to_columns(X, i, gradient, 0, 4, loss.gradients)
        elif columns == 8:
            _add_to_columns(X, i, gradient, 0, 8, loss.gradients)
        elif columns == 12:
            _add_to_columns(X, i, gradient, 0, 12, loss.gradients)
        else:
            for first in range(0, columns, LANES):
                _add_to_columns(X, i, gradient, first, LANES, loss.gradients)
    return total


def _totals_of(batch: Batch, order: Array, weights: Array, outputs: int) -> LossTotals:
    """Return the loss of the batch's rows at the positions ``order``, with its derivatives, on one thread."""
    columns = weights.shape[1]
    curvature = np.zeros(columns)
    loss = batch.loss.compiled(outputs, columns, np.float64)
    rows_and_loss = (batch.rows.data, order, batch.target_matrix, batch.weights, loss)
    if outputs > 1:
        gradient = np.zeros(weights.shape)
        total = _many_outputs(*rows_and_loss, weights, gradient, curvature, np.empty(columns))
        return LossTotals(total, gradient, curvature)
    if batch.rows.is_sparse:
        paired = np.zeros((len(weights), 2))
        by_feature = paired
    else:
        paired = np.zeros((2, len(weights)))
        by_feature = paired.T
    by_feature[:, :1] = weights
    total = _one_output(*rows_and_loss, paired, curvature)
    return LossTotals(total, by_feature[:, 1:], curvature)


def gradient_pass(batch: Batch, weights: Array, outputs: int, threads: int) -> LossTotals:
    """Return the loss of the batch's active rows under ``weights``, with its gradient and curvature.

    ``weights`` is (features + 1, ``padded(outputs)``), with the bias last. The result does not depend on the
    number of threads.
    """
    active = batch.active
    work = len(active) * batch.rows.row_work * max(1, weights.shape[1] // 4)
    least_work = max(_LEAST_WORK, _WORK_PER_WEIGHT * weights.size)
    parts = min(_MOST_PARTS, max(1, work // least_work))
    if parts == 3:  # two cores would take as long for three as for four
        parts = 2
    pieces = parts * (1 + work // _ROUND_WORK)

    def totals_of_piece(piece: int) -> LossTotals:
        start = piece * len(active) // pieces
        stop = (piece + 1) * len(active) // pieces
        return _totals_of(batch, active[start:stop], weights, outputs)

    # Each round runs ``parts`` pieces side by side, and is added up before the next begins.
    rounds = (
        side_by_side(totals_of_piece, range(first, first + parts), threads)
        for first in range(0, pieces, parts)
    )
    total = reduce(add, chain.from_iterable(rounds))
    if not isfinite(total.loss):
        raise overflow()
    return total._replace(gradient=np.ascontiguousarray(total.gradient))
