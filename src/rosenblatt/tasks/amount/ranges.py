"""How far off a predicted amount is likely to be, learned from errors on rows that the model had not seen.

An error is a row's width times a draw from one distribution. The logarithm of the width is a straight line in
the prediction, plus a linear neuron's score on the features. Each part is used only if it clearly helps.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.losses import SquaredLoss
from rosenblatt.engine.neurons.penalty import FoldRows, PenaltyTrials
from rosenblatt.engine.rows import Array, Batch, Rows
from rosenblatt.engine.state import finite
from rosenblatt.engine.structure import Structure
from rosenblatt.tasks.sample import is_clear_gain

_SHARES = np.linspace(0, 1, 201)
_FOLDS, _FEWEST_ROWS = 4, 60  # for letting the width vary
_SMALLEST_ERROR = 0.1  # of the mean error. Smaller ones would have wild logarithms
_TAIL = 0.02  # of the predictions at either end, beyond which the width stays level
_CLEAR_SLOPE = 2.0  # standard errors
_FIRST_ALPHA = 100.0
LOG_WIDTH_REACH = 5.0  # keeps a row of extreme features from getting an absurd width


@dataclass(frozen=True, eq=False)
class Ranges:
    STORED: ClassVar[dict] = {
        "errors": Array,
        "rows": int,
        **dict.fromkeys(("slope", "lowest", "highest", "bias"), float),
        "weights": Array,
    }
    errors: Array  # the quantiles of (true - predicted) / width, at even shares from 0 to 1
    rows: int  # that it was fitted on
    slope: float = 0.0  # of the log width, by the prediction
    lowest: float = 0.0  # the prediction is kept between these two
    highest: float = 0.0
    bias: float = 0.0
    weights: Array = field(default_factory=lambda: np.zeros(0))  # one for each feature, or none

    def planes(self) -> list[LinearWeights]:
        """Return the weights on the features as a list of one, or an empty list if there are none."""
        return [LinearWeights(self.weights[None], np.zeros(1))] if self.weights.size else []

    def widths(self, predicted: Array, of_features: Array | float = 0.0) -> Array:
        logs = self.slope * np.clip(predicted, self.lowest, self.highest) + self.bias + of_features
        return np.exp(np.clip(logs, -LOG_WIDTH_REACH, LOG_WIDTH_REACH))

    def reach(self, coverage: float) -> tuple[float, float]:
        """Return how many widths a range reaches below the prediction (as a negative number), and above."""
        below, above = np.interp([(1 - coverage) / 2, (1 + coverage) / 2], _SHARES, self.errors)
        return min(float(below), 0.0), max(float(above), 0.0)

    def grown(self, width: int, moved: Array | slice) -> "Ranges":
        if not 0 < self.weights.size < width:
            return self
        weights = np.zeros(width)
        weights[moved] = self.weights
        return replace(self, weights=weights)

    def is_sound(self) -> bool:
        are_vectors = all(a.dtype == float and a.ndim == 1 and finite(a) for a in (self.errors, self.weights))
        return are_vectors and len(self.errors) == len(_SHARES) and self.lowest <= self.highest


def _by_prediction(ranges: Ranges, predicted: Array, sizes: Array) -> Ranges:
    lowest, highest = np.quantile(predicted, [_TAIL, 1 - _TAIL]).tolist()
    kept = np.clip(predicted, lowest, highest)
    centred = kept - kept.mean()
    squares = float((centred**2).sum())
    product = float((centred * (sizes - sizes.mean())).sum())
    if not (lowest < highest and abs(product) > _CLEAR_SLOPE * sizes.std() * np.sqrt(squares)):
        return ranges
    slope = product / squares
    return replace(ranges, slope=slope, lowest=lowest, highest=highest, bias=-slope * float(kept.mean()))


def _by_features(ranges: Ranges, rows: Rows, structure: Structure, sizes: Array) -> tuple[Ranges, Array]:
    """Also return each row's added log width, from the folds that did not learn from it."""
    positions = np.arange(rows.count, dtype=np.uint32)
    unseen = np.zeros(rows.count)
    folds = [FoldRows(positions[positions % _FOLDS != n], positions[n::_FOLDS].copy()) for n in range(_FOLDS)]
    trials = PenaltyTrials(Batch.of(rows, sizes, SquaredLoss()), folds, structure.without_directions(), 1)
    best = trials.best(_FIRST_ALPHA)
    for fold, scores in zip(folds, trials.tested_scores(best)):
        unseen[fold.tested] = scores[:, 0]
    if not is_clear_gain(sizes**2, (sizes - unseen) ** 2):
        return ranges, np.zeros(rows.count)
    weights, bias = (np.mean(parts, axis=0)[0] for parts in zip(*best.weights))
    return replace(ranges, weights=weights, bias=ranges.bias + float(bias)), unseen


def fit_ranges(predicted: Array, truth: Array, features: tuple[Rows, Structure] | None) -> Ranges:
    errors = truth - predicted
    ranges = Ranges(np.zeros(0), len(truth))
    widths = np.ones(len(errors))
    if len(errors) >= _FEWEST_ROWS and errors.any():
        sizes = np.log(np.abs(errors) / np.abs(errors).mean() + _SMALLEST_ERROR)
        ranges = _by_prediction(ranges, predicted, sizes)
        widths = ranges.widths(predicted)
        if features:
            left = sizes - np.log(widths)
            ranges, added = _by_features(ranges, *features, left - left.mean())
            widths *= np.exp(added)
    # Weibull's positions make the expected coverage exact, also for few rows.
    return replace(ranges, errors=np.quantile(errors / widths, _SHARES, method="weibull"))
