"""The task of predicting an amount."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine.linear import Plane
from rosenblatt.engine.losses import Loss, SquaredLoss
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import Growth, State, finite
from rosenblatt.formats import stored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Refusal
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.amount_tally import AmountTally
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.ranges import Ranges, fit_ranges
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Residuals, Surprises, Task, TrialScores, Unit, Verdicts

COVERAGE = 0.9
_NEARLY_ALL = 0.99  # an amount outside the range of this coverage is a surprise
_LARGEST = 1e60  # so that sums of fourth powers stay finite
_FEWEST_ERRORS, _ENOUGH_ERRORS, _MOST_ERRORS = 10, 500, 20_000  # for a range


@dataclass(frozen=True, eq=False)
class Amount(Task):
    """The one score is the prediction, in the label's own unit."""

    name = "amount"
    measure = "rmse"
    measures = "rmses"
    column: NumberColumn  # how the label is written, and the mean and range of the training labels
    rows: int = 0  # that the mean is of
    ranges: Ranges | None = None

    @classmethod
    def of(cls, column: NumberColumn, amounts: Array, weights: Array | None = None) -> "Amount":
        with np.errstate(all="ignore"):
            mean = float(np.average(amounts, weights=weights))
            spread = float(amounts.std())
        if not abs(mean) + spread < _LARGEST:
            raise Refusal("huge_amounts")
        low = float(amounts.min())
        high = float(amounts.max())
        if 0 < high - low < 1 / _LARGEST:
            raise Refusal("tiny_amounts")
        return cls(replace(column, mean=mean, spread=spread or 1.0, low=low, high=high), len(amounts))

    def joined(self, newer: "Amount") -> "Amount":
        """Return the task with the mean and the range of both tasks' labels."""
        old = self.column
        new = newer.column
        rows = self.rows + newer.rows
        ends = [end for end in (old.low, old.high, new.low, new.high) if end is not None]
        mean = old.mean + (new.mean - old.mean) * newer.rows / rows
        return replace(self, column=replace(old, mean=mean, low=min(ends), high=max(ends)), rows=rows)

    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Amount", State]:
        if width > state.shape[1]:
            state = state.grown(Growth(np.zeros(1, np.intp), np.ones(1), width, moved))
        return replace(self.joined(newer), ranges=self.ranges and self.ranges.grown(width, moved)), state

    @property
    def loss(self) -> Loss:
        return SquaredLoss()

    @property
    def unit(self) -> Unit:
        return Unit("amount", 1.0)

    @property
    def output_names(self) -> list[str]:
        return [self.column.name]

    @property
    def floor(self) -> float | None:
        """0 if no training label was negative, so that a range need not reach below it."""
        return 0.0 if (self.column.low or 0) >= 0 else None

    def texts_of(self, targets: Array) -> list[str]:
        return list(map(repr, targets.tolist()))

    def targets_of(self, texts: list[str]) -> Array:
        return np.array(texts, float)

    def targets_from(self, y: Array) -> Array:
        return np.asarray(y, float)

    def of_all(self, targets: Array) -> "Amount":
        return Amount.of(self.column, targets)

    def as_classes(self, targets: Array) -> Array:
        return (targets > self.column.mean).astype(np.int32)

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        return scores[:, 0].astype(float)

    def decide(self, scored: Scored) -> Verdicts:
        return Verdicts(scored.scores, self.predicted(scored.scores, False), None)

    def with_widths(self, verdicts: Verdicts, weigh: Callable[[Plane], Array]) -> Verdicts:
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

    def losses(self, scores: Array, truth: Array) -> Array:
        return (scores[:, 0] - truth) ** 2

    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        return {"rmse": float(np.sqrt(losses.mean())), "r2": float(1 - losses.mean() / (truth.var() or 1))}

    def residuals(self, scores: Array, truth: Array) -> Residuals:
        """Errors are taken to be normal, with the variance that these rows show."""
        errors = truth[:, None] - scores
        variance = float((errors**2).mean()) or 1.0
        return Residuals(errors / variance, np.full(errors.shape, 1 / variance))

    def noise(self, curvatures: Array) -> float:
        return float(1 / curvatures.mean())

    def plain_errors(self, truth: Array, scored: Scored) -> Array:
        return np.abs(truth - scored.scores[:, 0])

    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        return np.where(truth == verdicts.predicted, np.nan, np.abs(truth - verdicts.predicted))

    def error_kinds(self, truth: Array, verdicts: Verdicts) -> Array:
        return (verdicts.predicted > truth).astype(int)

    def surprises(self, truth: Array, verdicts: Verdicts) -> Surprises:
        """A model without ranges should at least be nearer than the mean is, for half of the rows."""
        if (ends := self.interval(verdicts, _NEARLY_ALL)) is None:
            missed = np.abs(truth - verdicts.predicted) > np.abs(truth - self.column.mean)
            return Surprises(missed, np.full(len(truth), 0.5))
        outside = max(1 - _NEARLY_ALL, 2 / (self.calibration_rows + 1))  # few rows show no wider range
        return Surprises((truth < ends[:, 0]) | (truth > ends[:, 1]), np.full(len(truth), outside))

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return verdicts.predicted

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.where(verdicts.predicted >= self.column.mean, 1, -1)

    def check_goal(self, goal: Goal | None) -> None:
        if goal:
            raise Refusal("not_for_amount", flag="--cutoff")

    def with_cutoff(self, cutoff: float | None) -> Self:
        if cutoff is not None:
            raise Refusal("not_for_amount", flag="--cutoff")
        return self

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

    def tally(self) -> AmountTally:
        return AmountTally(self.column, self.interval)

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        if top > 1:
            raise Refusal("not_for_amount", flag="--top")
        columns = {"prediction": pa.array(verdicts.predicted)}
        if (ends := self.interval(verdicts)) is not None:
            columns |= {"low": pa.array(ends[:, 0]), "high": pa.array(ends[:, 1])}
        return columns

    def probability_columns(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        raise Refusal("not_for_amount", flag="--all-probabilities")

    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        predicted = sample.scores[:, 0].astype(float)
        errors = sample.truth - predicted
        columns = {"given_label": sample.truth, "prediction": predicted, "error": errors}
        widths = self.ranges.widths(predicted) if self.ranges else 1.0
        return np.abs(errors) / widths, {name: pa.array(values) for name, values in columns.items()}

    def describe(self) -> Facts:
        return {
            "task": self.name,
            "label": self.column.name,
            "mean": self.column.mean,
            "ranges": self.is_calibrated,
        }

    def pack(self) -> dict:
        return {
            "column": stored.pack(self.column),
            "rows": self.rows,
            "ranges": self.ranges and stored.pack(self.ranges),
        }

    @staticmethod
    def unpack(saved: dict) -> "Amount":
        fields = stored.take(saved, {"column": dict, "rows": int, "ranges": dict | None}, "task")
        stored.require(fields["rows"] > 0, "task")
        ranges = None if fields["ranges"] is None else stored.unpack(Ranges, fields["ranges"], "ranges")
        return Amount(stored.unpack(NumberColumn, fields["column"], "task"), fields["rows"], ranges)

    def fits(self, width: int, labels: list[str]) -> bool:
        has_weights = not self.ranges or self.ranges.weights.size in (0, width)
        return has_weights and finite(self.targets_of(labels))
