"""How an amount is predicted, and how it gets its range from the errors on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.tasks.amount.ranges import Ranges, fit_ranges
from rosenblatt.tasks.amount.targets import AmountTargets
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import TaskDecision, TrialScores, Unit, Verdicts

COVERAGE = 0.9  # the share of true amounts that a range should hold
_FEWEST_ERRORS = 10  # fewer give no range
_ENOUGH_ERRORS = 500  # with fewer held-out errors, those of cross-validation are added
_MOST_ERRORS = 20_000


@dataclass(frozen=True, eq=False)
class AmountDecision(AmountTargets, TaskDecision):
    """The part of ``Amount`` that turns a score into a prediction with a range."""

    ranges: Ranges | None = None

    @property
    def unit(self) -> Unit:
        return Unit("amount", 1.0)

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        return scores[:, 0].astype(float)

    def with_widths(self, verdicts: Verdicts, weigh: Callable[[LinearWeights], Array]) -> Verdicts:
        if not self.ranges:
            return verdicts
        of_features = sum(weigh(plane)[:, 0] for plane in self.ranges.planes())
        return verdicts._replace(widths=self.ranges.widths(verdicts.predicted, of_features))

    def interval(self, verdicts: Verdicts, coverage: float = COVERAGE) -> Array | None:
        """Return (low, high) for each row, between which this share of the true amounts should lie."""
        rule.check_number("coverage", coverage, below=1)
        if not self.ranges or verdicts.widths is None:
            return None
        ends = verdicts.predicted[:, None] + np.outer(verdicts.widths, self.ranges.reach(coverage))
        if self.floor is not None:
            ends[:, 0] = np.minimum(np.maximum(ends[:, 0], self.floor), verdicts.predicted)
        return ends

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return verdicts.predicted

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.where(verdicts.predicted >= self.column.mean, 1, -1)

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        if top > 1:
            raise self.refusal_of("--top")
        columns = {"prediction": pa.array(verdicts.predicted)}
        if (ends := self.interval(verdicts)) is not None:
            columns |= {"low": pa.array(ends[:, 0]), "high": pa.array(ends[:, 1])}
        return columns

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        """A few held-out errors would give a noisy range. Then the trial's own rows are added, by folds."""
        sample = trial.held_out.at_most(_MOST_ERRORS)
        if len(sample.truth) < _ENOUGH_ERRORS and (more := trial.cross_fitted()):
            sample = sample.followed_by(more)
        if len(sample.truth) < _FEWEST_ERRORS:
            return self
        sample = sample.only(np.argsort(sample.rows))
        return replace(
            self,
            ranges=fit_ranges(sample.scores[:, 0].astype(float), sample.truth, trial.features(sample.rows)),
        )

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
        if not tried.ranges:
            return self
        if self.ranges and tried.ranges.rows < min(self.ranges.rows / 2, _ENOUGH_ERRORS):
            notes.add("ranges_kept", rows=tried.ranges.rows)
            return self
        return replace(self, ranges=tried.ranges)
