"""The compiled side of the losses: the built-in formulas for one row, and how a kernel runs any formula.

The training kernels are compiled once for all losses. They hold the built-in formulas, and call any other
formula through its address. That call costs some nanoseconds, a quarter of the work on a narrow row.
"""

from collections.abc import Callable
from functools import cache
from math import exp, log, log1p
from typing import NamedTuple

import numpy as np
from numba import float32, from_dtype, types

from rosenblatt.engine.jit import by_types, call_back, callback_address, kernel, part
from rosenblatt.engine.lanes import pointer, scratch

Array = np.ndarray
# In float32, exp() of much less than this leads to denormal gradients, which are very slow.
_LEAST_FLOAT32_EXPONENT = -30


class LossRow(NamedTuple):
    """One row, as a loss's formula gets it. The arrays are bare pointers, which can only be indexed."""

    # What the formula reads.
    outputs: int  # the number of scores
    scores: Array  # float64 from a neuron, and float32 from a network
    targets: Array  # as floats: the row's class number or amount, or its several targets
    weight: float
    parameters: Array  # the loss's ``parameters``
    # What the formula writes for each score, multiplied by the weight.
    gradients: Array  # the loss's first derivative
    curvatures: Array  # the loss's second derivative


def squared_formula(row: LossRow) -> float:
    """Return half the row's squared error, and write its derivatives. All are weighted."""
    error = row.scores[0] - row.targets[0]
    row.gradients[0] = row.weight * error
    row.curvatures[0] = row.weight
    return row.weight * (error * error / 2)


def logistic_formula(row: LossRow) -> float:
    """Return the log loss of a row whose class is 0 or 1, and write its derivatives. All are weighted."""
    score = row.scores[0]
    target = row.targets[0]
    odds = exp(-abs(score))  # of the less likely class, so that they cannot overflow
    numerator = 1 if score > 0 else odds
    row.gradients[0] = row.weight * (numerator / (1 + odds) - target)
    row.curvatures[0] = row.weight * (odds / (1 + odds) ** 2)
    return row.weight * (log1p(odds) + max(score, 0.0) - target * score)


@by_types
def _softmax_power(exponent: types.Float) -> Callable:
    """Return exp(exponent) in the exponent's float type. In float32, the exponent has a floor."""
    if exponent == float32:
        return lambda exponent: exp(max(exponent, float32(_LEAST_FLOAT32_EXPONENT)))
    return lambda exponent: exp(exponent)


def softmax_formula(row: LossRow) -> float:
    """Return the log loss of a row with a score for each class, and write its derivatives, all weighted."""
    target = np.intp(row.targets[0])
    top = row.scores[0]
    for k in range(row.outputs):
        top = max(top, row.scores[k])
    powers = row.gradients  # borrowed, until the last loop writes the gradients
    total = 0.0
    for k in range(row.outputs):
        powers[k] = _softmax_power(row.scores[k] - top)
        total += powers[k]
    for k in range(row.outputs):
        probability = powers[k] / total
        indicator = 1.0 if k == target else 0.0
        row.gradients[k] = row.weight * (probability - indicator)
        row.curvatures[k] = row.weight * probability * (1 - probability)
    return row.weight * (log(total) + top - row.scores[target])


# These numbers stand in for the addresses of the built-in formulas. No real address is so low.
_SQUARED, _LOGISTIC, _SOFTMAX = range(3)
_BUILT_IN: dict[Callable, int] = {
    squared_formula: _SQUARED,
    logistic_formula: _LOGISTIC,
    softmax_formula: _SOFTMAX,
}
_squared = part(squared_formula)
_logistic = part(logistic_formula)
_softmax = part(softmax_formula)


@cache
def formula_address(formula: Callable, score_type: type) -> int:
    """Return the number by which ``apply_loss`` finds a formula, for scores of this NumPy float type."""
    if formula in _BUILT_IN:
        return _BUILT_IN[formula]
    floats = types.CPointer(types.float64)
    scores = types.CPointer(from_dtype(score_type))
    fields = (types.intp, scores, floats, types.float64, floats, floats, floats)
    return callback_address(formula, types.NamedTuple(fields, LossRow))


class CompiledLoss(NamedTuple):
    """A loss as a kernel takes it, for use with ``apply_loss``. Each thread needs its own."""

    address: int  # from ``formula_address``
    outputs: int
    parameters: Array
    gradients: Array  # of the latest row, perhaps padded with zeros
    curvatures: Array  # likewise


@part
def apply_loss(loss: CompiledLoss, scores: Array, targets: Array, i: int, weight: float) -> float:
    """Return the weighted loss of row i of ``targets``, and leave its derivatives in the loss's buffers.

    ``scores`` points to the row's scores, which must have the float type that the loss was compiled for.
    """
    row = LossRow(
        loss.outputs,
        scores,
        pointer(targets, np.intp(i) * targets.shape[1]),
        weight,
        pointer(loss.parameters, 0),
        pointer(loss.gradients, 0),
        pointer(loss.curvatures, 0),
    )
    if loss.address == _SQUARED:
        return _squared(row)
    if loss.address == _LOGISTIC:
        return _logistic(row)
    if loss.address == _SOFTMAX:
        return _softmax(row)
    return call_back(loss.address, row)


@part
def loss_of_score(
    loss: CompiledLoss, score: float, targets: Array, i: int, weight: float
) -> tuple[float, float, float]:
    """Return the weighted loss, gradient and curvature of row i, which has only one score, in float64.

    It is quicker than ``apply_loss``, since a built-in formula's buffers can then stay in registers.
    """
    of_row = pointer(targets, np.intp(i) * targets.shape[1])
    parameters = pointer(loss.parameters, 0)
    # Each branch has a buffer of its own, since one that is passed to an address has to be in memory.
    if loss.address != _SQUARED and loss.address != _LOGISTIC:
        buffer = scratch(loss.gradients, 3)
        buffer[0] = score
        row = LossRow(
            1, pointer(buffer, 0), of_row, weight, parameters, pointer(buffer, 1), pointer(buffer, 2)
        )
        value = call_back(loss.address, row)
        return value, buffer[1], buffer[2]
    buffer = scratch(loss.gradients, 3)
    buffer[0] = score
    row = LossRow(1, pointer(buffer, 0), of_row, weight, parameters, pointer(buffer, 1), pointer(buffer, 2))
    value = _squared(row) if loss.address == _SQUARED else _logistic(row)
    return value, buffer[1], buffer[2]


class RowLosses(NamedTuple):
    """The loss of each of some rows, with its first and second derivatives by the scores."""

    values: Array  # (rows,)
    gradients: Array  # (rows, outputs)
    curvatures: Array  # (rows, outputs)


@kernel
def evaluate_rows(loss: CompiledLoss, scores: Array, targets: Array, results: RowLosses) -> None:
    """Fill ``results`` with the unweighted loss and derivatives of each row of ``scores``."""
    for i in range(len(scores)):
        results.values[i] = apply_loss(loss, pointer(scores, i * loss.outputs), targets, i, 1.0)
        for k in range(loss.outputs):
            results.gradients[i, k] = loss.gradients[k]
            results.curvatures[i, k] = loss.curvatures[k]
