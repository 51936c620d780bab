"""How far off a predicted amount is likely to be, learned from errors on rows that the model had not seen.

This gives each prediction its "range", or prediction interval. A row's error is modelled as a scale, called
its "width", times a draw from an empirical distribution. The logarithm of the width is linear in the row's
score and in its features. Each of the two is used only if it clearly helps.

Errors of small and large predictions differ in shape, so the scores are cut at quantiles into "bands", each
with its own distribution. In a forecast, the width also grows with how far ahead the row lies.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.losses import SquaredLoss
from rosenblatt.engine.neurons.penalty import FoldRows, PenaltyTrials
from rosenblatt.engine.poisson import LARGEST_SCORE
from rosenblatt.engine.rows import Array, Batch, Rows
from rosenblatt.engine.state import finite
from rosenblatt.engine.structure import Structure
from rosenblatt.tasks.sample import is_clear_gain

LOG_WIDTH_REACH = 5.0  # the log width stays within ± this, so that extreme features give no absurd width
_SHARES = np.linspace(0, 1, 201)  # the levels at which the errors' quantiles are kept
_FEWEST_ROWS = 60  # with fewer errors, all rows get the same width
_FOLDS = 4  # for testing whether the features predict the width
_SMALLEST_ERROR = 0.1  # of the mean error, and added to each: tiny errors would have wild logarithms
_TAIL = 0.02  # the share of the scores at either end, beyond which the width stays level
_CLEAR_SLOPE = 2.0  # standard errors, by which the slope on the score must differ from 0
_FIRST_ALPHA = 100.0  # the penalty from which the search for the best one starts
_USUAL_POWER = 0.75  # under the log link, errors grow as prediction ** this, unless enough rows say otherwise
_BAND_ROWS = 150  # the fewest errors for each band of scores
_MOST_BANDS = 6
# What an error's variance may gain by the furthest distance that was tested, as a multiple of its start.
# A backtest's few origins cannot show that it gains nothing, or far more.
_GROWTHS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)


class Ramp(NamedTuple):
    """A function of a score: 0 up to ``start``, then rising by ``slope`` until ``stop``, and then level."""

    start: float
    stop: float
    slope: float


@dataclass(frozen=True, eq=False)
class Ranges:
    """A model of a regressor's errors, from which each prediction gets its interval.

    A row's width is the scale of its error. Its logarithm is ``slope`` times the row's score, plus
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
        "centres": Array,
        "zeros": Array,
        "growth": float,
    }
    errors: Array  # for each band, the quantiles of (true - predicted) / width, at even shares from 0 to 1
    rows: int  # the number of rows that it was fitted on
    slope: float = 0.0
    lowest: float = 0.0  # the score is clipped to these two before it is multiplied by the slope
    highest: float = 0.0
    bias: float = 0.0
    weights: Array = field(default_factory=lambda: np.zeros(0))  # one for each feature, or none
    centres: Array = field(default_factory=lambda: np.zeros(1))  # each band's median score, rising
    zeros: Array = field(default_factory=lambda: np.zeros(1))  # each band's share of amounts that are 0
    growth: float = 0.0  # one of ``_GROWTHS`` if the errors are those of a backtest

    @property
    def feature_weights(self) -> LinearWeights | None:
        """The linear model of what a row's features add to its log width, or None if they are not used."""
        if not self.weights.size:
            return None
        return LinearWeights(self.weights[None], np.zeros(1))

    def widths(self, scores: Array, feature_scores: Array | float = 0.0) -> Array:
        """Return the scale of each row's error, given its score and its ``feature_weights`` score."""
        clipped = np.clip(scores, self.lowest, self.highest)
        log_widths = self.slope * clipped + self.bias + feature_scores
        return np.exp(np.clip(log_widths, -LOG_WIDTH_REACH, LOG_WIDTH_REACH))

    def reach_of_bands(self, coverage: float) -> tuple[Array, Array]:
        """Return the low ends and the high ends of the prediction interval, one for each band of scores.

        An end is an offset from the prediction, in multiples of the row's error scale (its width). The
        interval holds the share ``coverage`` of the errors, and always includes the prediction.
        """
        tail = (1 - coverage) / 2
        below = []
        above = []
        for errors, zeros in zip(self.errors, self.zeros):
            # If the whole lower tail is zeros, the range takes them all in, and misses only at the top.
            missed_below = 0.0 if zeros > tail else tail
            below.append(np.interp(missed_below, _SHARES, errors))
            above.append(np.interp(missed_below + coverage, _SHARES, errors))
        return np.minimum(below, 0.0), np.maximum(above, 0.0)

    def reach(self, scores: Array, coverage: float) -> Array:
        """Return the offsets of each row's interval from its prediction, as (rows, 2), in units of its width.

        They are interpolated linearly between those of the two bands of scores that are nearest to the row's.
        """
        return np.column_stack(
            [np.interp(scores, self.centres, ends) for ends in self.reach_of_bands(coverage)]
        )

    def ramps(self, ends: Array) -> list[Ramp]:
        """Return the interpolation between bands as a sum of clipped lines, which an export can compute.

        ``ends`` has one end of the interval for each band. ``ends[0]`` plus the ramps at a score equals what
        ``reach`` gives for that end.
        """
        slopes = np.diff(ends) / np.diff(self.centres)
        return [
            Ramp(*values) for values in zip(self.centres.tolist(), self.centres[1:].tolist(), slopes.tolist())
        ]

    def widening(self, distances: Array) -> "Ranges":
        """Return a copy whose intervals widen the further ahead a row is forecast, as a backtest found.

        ``distances`` has, for each feature, how far past the training data the time that it stands for lies.
        The furthest time that was tested is 1, and features that stand for no future time have 0.
        """
        if not self.growth:
            return self
        return replace(self, weights=np.log(_widening(self.growth, distances)))

    def grown(self, width: int, moved: Array | slice) -> "Ranges":
        """Return the ranges for a model that now has ``width`` features, with the old ones at ``moved``."""
        if not self.weights.size or self.weights.size >= width:
            return self
        weights = np.zeros(width)
        weights[moved] = self.weights
        return replace(self, weights=weights)

    def is_sound(self) -> bool:
        """Return whether ranges read from a model file have valid shapes and values."""
        for array in (self.errors, self.centres, self.zeros, self.weights):
            if array.dtype != float or not finite(array):
                return False
        bands = self.centres.size
        if (
            not bands
            or self.growth < 0
            or self.weights.ndim != 1
            or self.errors.shape != (bands, len(_SHARES))
        ):
            return False
        if self.centres.shape != (bands,) or self.zeros.shape != (bands,):
            return False
        return bool((np.diff(self.centres) > 0).all()) and self.lowest <= self.highest


def _with_slope(ranges: Ranges, scores: Array, log_errors: Array) -> Ranges:
    """Return the ranges with a width that follows the score, if the errors' sizes clearly do.

    The slope is that of the least-squares line of ``log_errors`` against ``scores``.
    """
    lowest, highest = np.quantile(scores, [_TAIL, 1 - _TAIL]).tolist()
    clipped = np.clip(scores, lowest, highest)
    centred = clipped - clipped.mean()
    sum_of_squares = float((centred**2).sum())
    sum_of_products = float((centred * (log_errors - log_errors.mean())).sum())
    is_clear = abs(sum_of_products) > _CLEAR_SLOPE * log_errors.std() * np.sqrt(sum_of_squares)
    if lowest >= highest or not is_clear:
        return ranges
    slope = sum_of_products / sum_of_squares
    bias = -slope * float(clipped.mean())
    return replace(ranges, slope=slope, lowest=lowest, highest=highest, bias=bias)


def _with_power(ranges: Ranges, scores: Array, errors: Array) -> Ranges:
    """Return the error model for the log link, in which an error's scale is a power of the prediction.

    ``scores`` are the logarithms of the predictions. The power is fitted by least squares, between 0 (errors
    of one size) and 1 (errors in proportion to the prediction). It also applies beyond the scores that were
    seen.
    """
    centred = scores - scores.mean()
    power = _USUAL_POWER
    if len(errors) >= _FEWEST_ROWS and errors.any() and np.ptp(scores):
        log_errors = _log_sizes(errors / np.exp(power * centred))
        power = float(np.clip(power + centred @ log_errors / (centred @ centred), 0, 1))
    bias = -power * float(scores.mean())
    return replace(ranges, slope=power, lowest=-LARGEST_SCORE, highest=LARGEST_SCORE, bias=bias)


def _widening(growth: float, distances: Array) -> Array:
    """Return the factor by which a forecast's error grows at each distance past the training data.

    A distance of 1 is the furthest that the backtest tried. Up to there the variance rises linearly, as in a
    random walk. Beyond, it rises with the square of the distance, as under a wrongly estimated trend.
    """
    return np.sqrt(1 + growth * distances * np.maximum(distances, 1))


def _likeliest_growth(errors: Array, distances: Array) -> float:
    """Return the one of ``_GROWTHS`` that best describes how forecast errors grow with their distance ahead.

    This is maximum likelihood, with errors from a Laplace distribution whose scale follows ``_widening``.
    """

    def loss(growth: float) -> float:
        widths = _widening(growth, distances)
        geometric_mean = np.exp(np.log(widths).mean())
        return float(np.abs(errors / widths).mean() * geometric_mean)

    return min(_GROWTHS, key=loss)


def _log_sizes(errors: Array) -> Array:
    """Return the logarithm of each error's size, relative to the mean size."""
    return np.log(np.abs(errors) / np.abs(errors).mean() + _SMALLEST_ERROR)


def _with_bands(ranges: Ranges, scores: Array, errors: Array, is_zero: Array) -> Ranges:
    """Cut the rows into bands of similar score, and return ``ranges`` with each band's error quantiles.

    ``errors`` are already divided by each row's error scale. ``is_zero`` marks the rows whose true amount is
    0, and is all False if some amount is negative.
    """
    count = int(np.clip(len(scores) // _BAND_ROWS, 1, _MOST_BANDS))
    edges = np.quantile(scores, np.linspace(0, 1, count + 1), method="nearest")
    bands = [(low <= scores) & (scores <= high) for low, high in pairwise(edges)]
    # Many rows may share one score, and so several bands one centre.
    centres, kept = np.unique([np.median(scores[band]) for band in bands], return_index=True)
    # Weibull's positions make the expected coverage exact, also for few rows. A row between two bands gets
    # a mix of their quantiles, which varies less, and so needs less of that allowance.
    method: Literal["weibull", "median_unbiased"] = "weibull" if len(kept) == 1 else "median_unbiased"
    errors_by_band = [errors[bands[n]] for n in kept]
    if ranges.growth:  # a backtest that ran too high says nothing of the side on which the next one will err
        errors_by_band = [np.r_[band, band - 2 * band.mean()] for band in errors_by_band]
    quantiles = [np.quantile(band, _SHARES, method=method) for band in errors_by_band]
    zeros = [is_zero[bands[n]].mean() for n in kept]
    return replace(ranges, errors=np.array(quantiles), centres=centres, zeros=np.array(zeros))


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
    trials = PenaltyTrials(batch, folds, structure.without_constraints(), 1)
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


def fit_ranges(
    scores: Array,
    predicted: Array,
    truth: Array,
    features: tuple[Rows, Structure] | None,
    is_log: bool,
    distances: Array | None = None,
) -> Ranges:
    """Fit the model that gives prediction intervals to a regressor's errors on rows that it had not seen.

    ``scores`` has each row's score, which is the logarithm of its prediction if ``is_log``. If the rows'
    ``features`` are given, an interval's width may depend on them. A backtest instead gives ``distances``:
    how far ahead each row was forecast. The caller must then call ``Ranges.widening`` on the result.
    """
    errors = truth - predicted
    ranges = Ranges(errors=np.zeros(0), rows=len(truth))
    has_enough_errors = len(errors) >= _FEWEST_ROWS and errors.any()
    if is_log:
        ranges = _with_power(ranges, scores, errors)
    elif has_enough_errors:
        ranges = _with_slope(ranges, scores, _log_sizes(errors))
    widths = ranges.widths(scores)
    if distances is not None:
        ranges = replace(ranges, growth=_likeliest_growth(errors / widths, distances))
        widths *= _widening(ranges.growth, distances)
    elif features and has_enough_errors:
        rows, structure = features
        unexplained = _log_sizes(errors / widths)
        centred = unexplained - unexplained.mean()
        ranges, feature_scores = _with_feature_weights(ranges, rows, structure, centred)
        widths *= np.exp(feature_scores)
    is_zero = (truth == 0) & (truth.min() == 0)
    return _with_bands(ranges, scores, errors / widths, is_zero)
