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

LOG_WIDTH_REACH = 5.0  # the log width stays within ± this, so that extreme features give no absurd width
_SHARES = np.linspace(0, 1, 201)  # the levels at which the errors' quantiles are kept
_FEWEST_ROWS = 60  # with fewer errors, all rows get the same width
_FOLDS = 4  # for testing whether the features predict the width
_SMALLEST_ERROR = 0.1  # of the mean error, and added to each: tiny errors would have wild logarithms
_TAIL = 0.02  # the share of the predictions at either end, beyond which the width stays level
_CLEAR_SLOPE = 2.0  # standard errors, by which the slope on the prediction must differ from 0
_FIRST_ALPHA = 100.0  # the penalty from which the search for the best one starts


@dataclass(frozen=True, eq=False)
class Ranges:
    """A model of a regressor's errors, from which each prediction gets its interval.

    A row's width is the scale of its error. Its logarithm is ``slope`` times the prediction, plus
    ``bias``, plus ``weights`` times the row's features.
    """

    STORED: ClassVar[dict] = {
        "errors": Array,
        "rows": int,
        "slope": float,
        "lowest": float,
        "highest": float,
        "bias": float,
        "weights": Array,
    }
    errors: Array  # the quantiles of (true - predicted) / width, at even shares from 0 to 1
    rows: int  # the number of rows that it was fitted on
    slope: float = 0.0
    lowest: float = 0.0  # the prediction is clipped to these two before it is multiplied by the slope
    highest: float = 0.0
    bias: float = 0.0
    weights: Array = field(default_factory=lambda: np.zeros(0))  # one for each feature, or none

    @property
    def feature_weights(self) -> LinearWeights | None:
        """The linear model of what a row's features add to its log width, or None if they are not used."""
        if not self.weights.size:
            return None
        return LinearWeights(self.weights[None], np.zeros(1))

    def widths(self, predicted: Array, feature_scores: Array | float = 0.0) -> Array:
        """Return the scale of each row's error, given its prediction and its ``feature_weights`` score."""
        clipped = np.clip(predicted, self.lowest, self.highest)
        log_widths = self.slope * clipped + self.bias + feature_scores
        return np.exp(np.clip(log_widths, -LOG_WIDTH_REACH, LOG_WIDTH_REACH))

    def reach(self, coverage: float) -> tuple[float, float]:
        """Return the low and high ends of an interval, as multiples of a row's width from its prediction.

        The interval holds the share ``coverage`` of the errors, and always includes the prediction.
        """
        levels = [(1 - coverage) / 2, (1 + coverage) / 2]
        below, above = np.interp(levels, _SHARES, self.errors)
        return min(float(below), 0.0), max(float(above), 0.0)

    def grown(self, width: int, moved: Array | slice) -> "Ranges":
        """Return the ranges for a model that now has ``width`` features, with the old ones at ``moved``."""
        if not self.weights.size or self.weights.size >= width:
            return self
        weights = np.zeros(width)
        weights[moved] = self.weights
        return replace(self, weights=weights)

    def is_sound(self) -> bool:
        """Return whether ranges read from a model file have valid shapes and values."""
        for array in (self.errors, self.weights):
            if array.dtype != float or array.ndim != 1 or not finite(array):
                return False
        return len(self.errors) == len(_SHARES) and self.lowest <= self.highest


def _with_slope(ranges: Ranges, predicted: Array, log_errors: Array) -> Ranges:
    """Return the ranges with a width that follows the prediction, if the errors' sizes clearly do.

    The slope is that of the least-squares line of ``log_errors`` against ``predicted``.
    """
    lowest, highest = np.quantile(predicted, [_TAIL, 1 - _TAIL]).tolist()
    clipped = np.clip(predicted, lowest, highest)
    centred = clipped - clipped.mean()
    sum_of_squares = float((centred**2).sum())
    sum_of_products = float((centred * (log_errors - log_errors.mean())).sum())
    is_clear = abs(sum_of_products) > _CLEAR_SLOPE * log_errors.std() * np.sqrt(sum_of_squares)
    if lowest >= highest or not is_clear:
        return ranges
    slope = sum_of_products / sum_of_squares
    bias = -slope * float(clipped.mean())
    return replace(ranges, slope=slope, lowest=lowest, highest=highest, bias=bias)


def _with_feature_weights(
    ranges: Ranges, rows: Rows, structure: Structure, log_errors: Array
) -> tuple[Ranges, Array]:
    """Fit a ridge regression of the centred ``log_errors`` on the features, and add it to the ranges.

    Return the new ranges, and the regression's cross-validated score for each row. If the features do not
    clearly help, return the ranges unchanged, and zeros.
    """
    positions = np.arange(rows.count, dtype=np.uint32)
    folds = [FoldRows(positions[positions % _FOLDS != n], positions[n::_FOLDS].copy()) for n in range(_FOLDS)]
    batch = Batch.of(rows, log_errors, SquaredLoss())
    trials = PenaltyTrials(batch, folds, structure.without_directions(), 1)
    best = trials.best(_FIRST_ALPHA)

    fold_scores = np.zeros(rows.count)
    for fold, scores in zip(folds, trials.tested_scores(best)):
        fold_scores[fold.tested] = scores[:, 0]
    if not is_clear_gain(log_errors**2, (log_errors - fold_scores) ** 2):
        return ranges, np.zeros(rows.count)

    # The folds' models are averaged. Each has one output.
    (weights,) = np.mean([fitted.weights for fitted in best.weights], axis=0)
    (bias,) = np.mean([fitted.bias for fitted in best.weights], axis=0)
    return replace(ranges, weights=weights, bias=ranges.bias + float(bias)), fold_scores


def fit_ranges(predicted: Array, truth: Array, features: tuple[Rows, Structure] | None) -> Ranges:
    """Fit prediction ranges to a regressor's errors on rows that it was not trained on.

    If the rows' ``features`` are given, the width of a range may depend on them.
    """
    errors = truth - predicted
    ranges = Ranges(errors=np.zeros(0), rows=len(truth))
    widths = np.ones(len(errors))
    if len(errors) >= _FEWEST_ROWS and errors.any():
        log_errors = np.log(np.abs(errors) / np.abs(errors).mean() + _SMALLEST_ERROR)
        ranges = _with_slope(ranges, predicted, log_errors)
        widths = ranges.widths(predicted)
        if features:
            rows, structure = features
            unexplained = log_errors - np.log(widths)
            centred = unexplained - unexplained.mean()
            ranges, feature_scores = _with_feature_weights(ranges, rows, structure, centred)
            widths *= np.exp(feature_scores)
    # Weibull's positions make the expected coverage exact, also for few rows.
    quantiles = np.quantile(errors / widths, _SHARES, method="weibull")
    return replace(ranges, errors=quantiles)
