"""The losses that neurons and networks minimise.

A new loss is one subclass of ``Loss``, which may live outside this package.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rosenblatt.engine.loss_kernels import (
    CompiledLoss,
    LossRow,
    RowLosses,
    evaluate_rows,
    formula_address,
    logistic_formula,
    softmax_formula,
    squared_formula,
)

Array = np.ndarray


class OutputScale(NamedTuple):
    """How a network's output becomes a score: score = shift + spread · output."""

    shift: float = 0.0
    spread: float = 1.0


@dataclass(frozen=True)
class Loss(ABC):
    """A measure of how badly a row's scores fit its target.

    It must be convex in the scores, finite for finite scores, and never negative, since the solver judges
    its progress as a share of the loss. Methods take scores as (rows, outputs), and targets as (rows,) or
    as (rows, targets of a row).

    A subclass needs only ``formula`` and ``inverse_link``. The built-in losses also give ``values`` and
    ``curvatures`` in plain NumPy, which spares a first run the compiling of one more kernel.
    """

    # True if the curvature does not depend on the scores. The solver then takes exact steps.
    is_quadratic: ClassVar[bool] = False
    # Where a loss is nearly straight, a Newton step has no bound. This caps the step in the score.
    longest_step: ClassVar[float] = 10.0

    @property
    def parameters(self) -> tuple[float, ...]:
        """The numbers that ``formula`` finds in ``row.parameters``. Other values need no new compiling."""
        return ()

    @staticmethod
    @abstractmethod
    def formula(row: LossRow) -> float:
        """Return the row's weighted loss, and write its weighted gradients and curvatures.

        Numba compiles this function, so it may use only arithmetic, loops and ``math``.
        """

    @abstractmethod
    def inverse_link(self, scores: Array) -> Array:
        """Return what the scores predict, as (rows, outputs): amounts, or probabilities."""

    def starting_score(self, mean_target: float) -> float:
        """Return the bias from which a neuron starts its search."""
        return 0.0

    def usual_curvature(self, mean_target: float) -> float:
        """Return the factor by which the targets' unit scales the loss, and so the penalty that suits it."""
        return 1.0

    def output_scale(self, mean_target: float, deviation: float) -> OutputScale:
        """Return the scale under which a network's outputs, which start near 0, need only be about ±1.

        ``deviation`` is the targets' standard deviation. The shift acts as the starting bias of the outputs.
        """
        return OutputScale()

    def scaled_targets(self, targets: Array, scale: OutputScale) -> Array:
        """Return the targets that a network's raw outputs must fit, for its scores to fit ``targets``."""
        return (targets - scale.shift) / scale.spread

    def of_outputs(self, scale: OutputScale) -> "Loss":
        """Return the loss by which a network's raw outputs are compared with the ``scaled_targets``."""
        return self

    def values(self, scores: Array, targets: Array) -> Array:
        """Return each row's loss."""
        return self.evaluate(scores, targets).values

    def gradients(self, scores: Array, targets: Array) -> Array:
        """Return the first derivative of each row's loss by each of its scores."""
        return self.evaluate(scores, targets).gradients

    def curvatures(self, scores: Array, targets: Array) -> Array:
        """Return the second derivative of each row's loss by each of its scores."""
        return self.evaluate(scores, targets).curvatures

    def evaluate(self, scores: Array, targets: Array) -> RowLosses:
        """Run the formula on each row, with a weight of 1."""
        if len(targets) != len(scores):
            raise ValueError(f"There are {len(scores)} rows of scores, but {len(targets)} of targets.")
        rows, outputs = scores.shape
        results = RowLosses(np.empty(rows), np.empty((rows, outputs)), np.empty((rows, outputs)))
        scores = np.ascontiguousarray(scores, np.float64)
        evaluate_rows(self.compiled(outputs, outputs, np.float64), scores, target_matrix(targets), results)
        return results

    def compiled(self, outputs: int, columns: int, score_type: type) -> CompiledLoss:
        """Return the loss for a kernel whose scores have this NumPy type and are padded to ``columns``."""
        address = formula_address(self.formula, score_type)
        parameters = np.array(self.parameters, np.float64)
        return CompiledLoss(address, int(outputs), parameters, np.zeros(columns), np.zeros(columns))


def target_matrix(targets: Array) -> Array:
    """Return targets as kernels take them: read-only floats, as (rows, targets of a row)."""
    floats = np.ascontiguousarray(targets, np.float64)
    matrix = floats[:, None] if floats.ndim == 1 else floats.view()
    matrix.flags.writeable = False
    return matrix


@dataclass(frozen=True)
class SquaredLoss(Loss):
    """Half the squared difference between a row's one score and its amount."""

    is_quadratic = True

    formula = staticmethod(squared_formula)

    def inverse_link(self, scores: Array) -> Array:
        return scores

    def starting_score(self, mean_target: float) -> float:
        return mean_target

    def output_scale(self, mean_target: float, deviation: float) -> OutputScale:
        return OutputScale(mean_target, deviation or abs(mean_target) or 1.0)

    def values(self, scores: Array, targets: Array) -> Array:
        return (scores[:, 0] - targets) ** 2 / 2

    def curvatures(self, scores: Array, targets: Array) -> Array:
        return np.ones(scores.shape)


def softmax(logits: Array) -> Array:
    """Return the probabilities of the classes, given their logits as (rows, classes)."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _both_probabilities(log_odds: Array) -> Array:
    """Return the probabilities against and in favour, along a new first axis, without overflow."""
    odds = np.exp(np.minimum(np.array([-log_odds, log_odds]), 0))
    odds /= odds[0] + odds[1]
    return odds


def sigmoid(log_odds: Array) -> Array:
    """Return the probability for each of the log-odds."""
    return _both_probabilities(log_odds)[1]


def two_class_probabilities(log_odds: Array) -> Array:
    """Return the probabilities of classes 0 and 1 as (rows, 2), given each row's log-odds of class 1."""
    return np.ascontiguousarray(_both_probabilities(log_odds).T)


class _LogLoss(Loss):
    """Minus the logarithm of the probability that the scores give to a row's class."""

    @abstractmethod
    def _logits(self, scores: Array) -> Array:
        """Return a logit for each class, as (rows, classes)."""

    def values(self, scores: Array, targets: Array) -> Array:
        logits = self._logits(scores)
        logits = logits - logits.max(axis=1, keepdims=True)
        of_target = logits[np.arange(len(logits)), targets.astype(np.intp)]
        return np.log(np.exp(logits).sum(axis=1)) - of_target

    def curvatures(self, scores: Array, targets: Array) -> Array:
        probabilities = self.inverse_link(scores)
        return probabilities * (1 - probabilities)


@dataclass(frozen=True)
class LogisticLoss(_LogLoss):
    """The log loss of two classes. A row's one score is the log-odds of class 1."""

    formula = staticmethod(logistic_formula)

    def inverse_link(self, scores: Array) -> Array:
        return two_class_probabilities(scores[:, 0])[:, 1:]

    def _logits(self, scores: Array) -> Array:
        return np.column_stack([np.zeros(len(scores)), scores])


@dataclass(frozen=True)
class SoftmaxLoss(_LogLoss):
    """The log loss of three or more classes. A row has a score for each class."""

    formula = staticmethod(softmax_formula)

    def inverse_link(self, scores: Array) -> Array:
        return softmax(scores)

    def compiled(self, outputs: int, columns: int, score_type: type) -> CompiledLoss:
        if outputs == 1:
            raise ValueError("SoftmaxLoss needs a score for each class. For one score, use LogisticLoss.")
        return super().compiled(outputs, columns, score_type)

    def _logits(self, scores: Array) -> Array:
        return scores


def log_loss(outputs: int) -> Loss:
    """Return the log loss for a classifier with this number of outputs. Two classes share one output."""
    return LogisticLoss() if outputs == 1 else SoftmaxLoss()
