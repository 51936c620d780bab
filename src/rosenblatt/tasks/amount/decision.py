"""Turning a regressor's scores into predicted amounts and prediction intervals.

In this package a prediction interval is called a "range". Ranges are fitted to the errors on held-out rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.losses import Loss
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tasks.amount.ranges import Ranges, fit_ranges
from rosenblatt.tasks.amount.targets import AmountTargets
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import TaskDecision, TrialScores, Unit, Verdicts

COVERAGE = 0.9  # the share of true amounts that a range should hold
_FEWEST_ERRORS = 10  # with fewer held-out errors, the model gives no range
_ENOUGH_ERRORS = 500  # with fewer held-out errors, those of cross-validation are added
_MOST_ERRORS = 20_000  # more held-out errors are thinned out


@dataclass(frozen=True, eq=False)
class AmountDecision(AmountTargets, TaskDecision):
    """The part of the regression task, ``Amount``, that turns a score into a prediction and its interval."""

    ranges: Ranges | None = None
    coverage: float = field(default=COVERAGE, kw_only=True)  # of the ranges in ``columns``. It is not saved

    @property
    def loss(self) -> Loss:
        """The loss that training minimises. Its inverse link turns a score into an amount."""
        return self.link.loss

    @property
    def unit(self) -> Unit:
        return Unit("factor" if self.link.is_log else "amount", 1.0)

    @property
    def score_limits(self) -> tuple[float, float]:
        """The bounds to which a score is clipped before it becomes an amount. Either may be infinite."""
        return self.link.score_limits(self.column.low or 0.0, self.column.high or 0.0)

    def bounded(self, scores: Array) -> Array:
        """Return the scores clipped to ``score_limits``, so that no prediction is absurdly low or high."""
        least, greatest = self.score_limits
        return np.minimum(np.maximum(scores, least), greatest)  # np.clip is slow on a single row

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        return self.loss.inverse_link(self.bounded(scores.astype(float)))[:, 0]

    def with_widths(self, verdicts: Verdicts, weigh: Callable[[LinearWeights], Array]) -> Verdicts:
        if not self.ranges:
            return verdicts
        feature_weights = self.ranges.feature_weights
        feature_scores = 0.0 if feature_weights is None else weigh(feature_weights)[:, 0]
        return verdicts._replace(widths=self.ranges.widths(verdicts.scores[:, 0], feature_scores))

    def interval(self, verdicts: Verdicts, coverage: float = COVERAGE) -> Array | None:
        """Return each row's prediction interval as (rows, 2), or None if the model's errors are not known.

        The share ``coverage`` of the true amounts should lie between the low and the high bound.
        """
        rule.check_number("coverage", coverage, below=1)
        if not self.ranges or verdicts.widths is None:
            return None
        reach = self.ranges.reach(verdicts.scores[:, 0], coverage)
        bounds = verdicts.predicted[:, None] + verdicts.widths[:, None] * reach
        if self.floor is not None:
            floored = np.maximum(bounds[:, 0], self.floor)
            bounds[:, 0] = np.minimum(floored, verdicts.predicted)  # the prediction may be below the floor
        return bounds

    def with_coverage(self, coverage: float | None) -> Self:
        if coverage is None:
            return self
        rule.check_number("--coverage", coverage, below=1)
        if not self.ranges:
            raise Refusal("no_ranges")
        return replace(self, coverage=coverage)

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return verdicts.predicted

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.where(verdicts.predicted >= self.column.mean, 1, -1)

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        if top > 1:
            raise self.refusal_of("--top")
        columns = {"prediction": pa.array(verdicts.predicted)}
        bounds = self.interval(verdicts, self.coverage)
        if bounds is not None:
            columns["low"] = pa.array(bounds[:, 0])
            columns["high"] = pa.array(bounds[:, 1])
        return columns

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        """Return a copy with prediction ranges fitted to the errors on the trial's held-out rows.

        Few errors would give noisy ranges, so cross-validated errors on the training rows are then added.
        """
        return self._with_ranges(trial)

    def calibrated_ahead(self, trial: TrialScores, distances: Array, goal: Goal | None, notes: Notes) -> Self:
        return self._with_ranges(trial, distances)

    def widening(self, distances: Array) -> Self:
        return replace(self, ranges=self.ranges and self.ranges.widening(distances))

    def _with_ranges(self, trial: TrialScores, distances: Array | None = None) -> Self:
        """Return a copy with prediction intervals fitted to held-out errors, if there are enough of those.

        ``distances`` is given for a backtest: how far ahead each held-out row was forecast, where 1 is the
        furthest.
        """
        sample = trial.held_out.at_most(_MOST_ERRORS)
        if len(sample.truth) < _ENOUGH_ERRORS:
            cross_validated = trial.cross_fitted()
            if cross_validated:
                sample = sample.followed_by(cross_validated)
        if len(sample.truth) < _FEWEST_ERRORS:
            return self
        sample = sample.only(np.argsort(sample.rows))
        predicted = self.predicted(sample.scores, tie_positive=False)
        scores = sample.scores[:, 0].astype(float)
        if distances is not None:
            distances = distances[np.searchsorted(trial.held_out.rows, sample.rows)]
        features = trial.features(sample.rows)
        ranges = fit_ranges(scores, predicted, sample.truth, features, self.link.is_log, distances)
        if self.ranges:  # later batches renew the errors, but only a backtest can tell their growth
            ranges = replace(ranges, growth=self.ranges.growth)
        return replace(self, ranges=ranges)

    def calibrated_on_folds(self, folds: TrialScores, notes: Notes) -> Self:
        return self.calibrated(folds, None, notes)

    @property
    def is_calibrated(self) -> bool:
        return self.ranges is not None

    @property
    def calibration_rows(self) -> int:
        return self.ranges.rows if self.ranges else 0

    def uncalibrated(self) -> Self:
        return replace(self, ranges=None)

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        """Return the final model's task, with the prediction intervals that the trial fit gave ``tried``.

        A model whose training continues keeps its own intervals if they rest on far more rows. It also keeps
        those of a backtest, since rows held out at random would flatter a forecast.
        """
        if not tried.ranges or (self.ranges and self.ranges.growth):
            return self
        if self.ranges:
            needed_rows = min(self.ranges.rows / 2, _ENOUGH_ERRORS)
            if tried.ranges.rows < needed_rows:
                notes.add("ranges_kept", rows=tried.ranges.rows)
                return self
        return replace(self, ranges=tried.ranges)
