"""The loss that a neuron or a network minimises for several labels."""

from dataclasses import dataclass
from math import exp, log, log1p

import numpy as np

from rosenblatt.engine.loss_kernels import LossRow
from rosenblatt.engine.losses import Loss, sigmoid
from rosenblatt.engine.rows import Array

_RAREST = 1e-6  # keeps the starting log-odds finite


@dataclass(frozen=True)
class LabelsLoss(Loss):
    """The sum of each label's log loss. A row has a score, and a target of 0 or 1, for each label."""

    @staticmethod
    def formula(row: LossRow) -> float:
        total = 0.0
        for k in range(row.outputs):
            score = row.scores[k]
            target = row.targets[k]
            # Of the less likely answer, so that they cannot overflow. The floor avoids slow denormals.
            odds = exp(-min(abs(score), 30.0))
            numerator = 1 if score > 0 else odds
            row.gradients[k] = row.weight * (numerator / (1 + odds) - target)
            row.curvatures[k] = row.weight * (odds / (1 + odds) ** 2)
            total += log1p(odds) + max(score, 0.0) - target * score
        return row.weight * total

    def inverse_link(self, scores: Array) -> Array:
        return sigmoid(scores)

    def starting_score(self, mean_target: float) -> float:
        return log((mean_target + _RAREST) / (1 - mean_target + _RAREST))

    def values(self, scores: Array, targets: Array) -> Array:
        return (np.logaddexp(0, scores) - targets * scores).sum(axis=1)

    def curvatures(self, scores: Array, targets: Array) -> Array:
        probabilities = sigmoid(scores)
        return probabilities * (1 - probabilities)
