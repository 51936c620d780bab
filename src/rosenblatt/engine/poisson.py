"""The loss of the log link, under which a row's score is the logarithm of its predicted amount."""

from dataclasses import dataclass
from math import exp, log, log1p, sqrt

import numpy as np

from rosenblatt.engine.loss_kernels import LossRow
from rosenblatt.engine.losses import Array, Loss, OutputScale

LARGEST_SCORE = 200.0  # above this the loss goes on as a straight line, so that it stays finite
_LEAST_MEAN = 1e-9  # stands in for the mean of amounts that are all 0
_SMALLEST_SPREAD = 1e-6


@dataclass(frozen=True)
class PoissonLoss(Loss):
    """Half the Poisson deviance, which is Tweedie's of power 1. It suits any amount of 0 or more.

    Its gradient is the prediction less the amount, so at its minimum the predictions add up to the amounts'
    total. Least squares on the amounts' logarithms would aim too low, and could not take a 0.
    """

    longest_step = 3.0

    scale: float = 1.0  # divides the loss. With the mean amount here, a penalty suits any unit
    spread: float = 1.0  # multiplies the score

    @property
    def parameters(self) -> tuple[float, ...]:
        return 1 / self.scale, self.spread

    @staticmethod
    def formula(row: LossRow) -> float:
        weight = row.weight * row.parameters[0]
        spread = row.parameters[1]
        amount = row.targets[0]
        score = spread * row.scores[0]
        capped = min(score, LARGEST_SCORE)
        predicted = exp(capped)
        row.gradients[0] = weight * spread * (predicted - amount)
        row.curvatures[0] = weight * spread**2 * predicted
        value = predicted * (1 + score - capped) - amount
        if amount > 0:
            value += amount * (log(amount) - score)
        return weight * max(value, 0.0)

    def inverse_link(self, scores: Array) -> Array:
        return np.exp(np.minimum(scores, LARGEST_SCORE))

    def starting_score(self, mean_target: float) -> float:
        return log(mean_target or _LEAST_MEAN)

    def usual_curvature(self, mean_target: float) -> float:
        return mean_target / self.scale or 1.0

    def output_scale(self, mean_target: float, deviation: float) -> OutputScale:
        variation = deviation / (mean_target or _LEAST_MEAN)
        spread = sqrt(log1p(variation**2))  # of the logarithm, if the amounts were log-normal
        return OutputScale(self.starting_score(mean_target), min(max(spread, _SMALLEST_SPREAD), 1.0))

    def scaled_targets(self, targets: Array, scale: OutputScale) -> Array:
        return targets / exp(scale.shift)

    def of_outputs(self, scale: OutputScale) -> Loss:
        return PoissonLoss(scale=scale.spread**2, spread=scale.spread)
