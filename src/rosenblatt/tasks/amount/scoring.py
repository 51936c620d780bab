"""How predicted amounts are compared with the true ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts
from rosenblatt.tasks.amount import leaks
from rosenblatt.tasks.amount.comparison import AmountComparison, AmountContest
from rosenblatt.tasks.amount.decision import AmountDecision
from rosenblatt.tasks.amount.tally import AmountTally
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.giveaways import SampledColumns
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.scoring import Residuals, Surprises, TaskScoring

_NEARLY_ALL = 0.99  # an amount outside the range of this coverage is a surprise
_MOST = 0.8  # the coverage of a range that leaves out the tails
_LEAST_BLUNDER = 5.0  # a gross outlier is off by at least this many widths of its 99% prediction interval


@dataclass(frozen=True, eq=False)
class AmountScoring(AmountDecision, TaskScoring):
    """The part of ``Amount`` that measures how far a model's predictions are from the true amounts."""

    measure = "rmse"
    measures = "rmses"

    def tally(self) -> AmountTally:
        return AmountTally(self.column, self.interval)

    def losses(self, scores: Array, truth: Array) -> Array:
        """Return each row's deviance: twice the loss that training minimises, such as the squared error."""
        if self.link.is_log:
            truth = np.maximum(truth, 0)  # a test file may hold an amount that training could not
        return 2 * self.loss.values(self.bounded(scores), truth)

    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        mean_squared_error = ((self.predicted(scores, False) - truth) ** 2).mean()
        variance = truth.var() or 1
        return {"rmse": float(np.sqrt(mean_squared_error)), "r2": float(1 - mean_squared_error / variance)}

    def residuals(self, scores: Array, truth: Array) -> Residuals:
        """Return the derivatives of each row's negative log-likelihood with respect to its score.

        They are those of the loss, divided by the dispersion (for squared loss, the errors' variance), so
        that a gain that is computed from them does not depend on the amount's unit.
        """
        errors, curvatures = super().residuals(self.bounded(scores) if self.link.is_log else scores, truth)
        dispersion = float((errors**2).mean() / curvatures.mean()) or 1.0
        return Residuals(errors / dispersion, curvatures / dispersion)

    def noise(self, curvatures: Array) -> float:
        return float(1 / curvatures.mean())

    def plain_errors(self, truth: Array, scored: Scored) -> Array:
        """Return each row's absolute error, for the learning curve."""
        predicted = self.predicted(scored.scores, False)
        return np.abs(truth - predicted)

    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        return np.where(truth == verdicts.predicted, np.nan, np.abs(truth - verdicts.predicted))

    def error_kinds(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return 1 for each row whose prediction is too high, and 0 for the others."""
        return (verdicts.predicted > truth).astype(int)

    def surprises(self, truth: Array, verdicts: Verdicts) -> Surprises:
        """Return which true amounts lie outside their 99% prediction interval, and the chance of that.

        For a model without intervals, a row is a miss if the training mean is closer to the truth than the
        prediction is. That is expected of half the rows.
        """
        bounds = self.interval(verdicts, _NEARLY_ALL)
        if bounds is None:
            missed = np.abs(truth - verdicts.predicted) > np.abs(truth - self.column.mean)
            return Surprises(missed, np.full(len(truth), 0.5))
        missed = (truth < bounds[:, 0]) | (truth > bounds[:, 1])
        # A new error lies beyond the extremes of n earlier errors with a chance of 2 / (n + 1).
        miss_chance = max(1 - _NEARLY_ALL, 2 / (self.calibration_rows + 1))
        return Surprises(missed, np.full(len(truth), miss_chance))

    def blunders(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return the true amounts that are gross outliers, such as a price typed with three extra zeros.

        Such an amount misses its prediction by several times the width of its 99% prediction interval. Where
        the model's errors are heavy-tailed, huge errors are normal, so the multiple is higher. A model
        without intervals finds none.
        """
        wide = self.interval(verdicts, _NEARLY_ALL)
        narrow = self.interval(verdicts, _MOST)
        if wide is None or narrow is None:
            return truth[:0]
        widths = np.ptp(wide, axis=1)
        with np.errstate(all="ignore"):
            # The 99% interval is twice as wide as the 80% one for normal errors, and more for heavy tails.
            # Its square is a rule of thumb that passes ``_LEAST_BLUNDER`` only if the tails are heavy.
            tail_heaviness = widths / np.ptp(narrow, axis=1)
            allowed = widths * np.maximum(tail_heaviness**2, _LEAST_BLUNDER)
        return truth[np.abs(truth - verdicts.predicted) > allowed]

    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        """Return each row's error relative to its likely size, and the columns for ``--suspects``."""
        predicted = self.predicted(sample.scores, tie_positive=False)
        errors = sample.truth - predicted
        widths = self.ranges.widths(sample.scores[:, 0]) if self.ranges else 1.0
        columns = {
            "given_label": pa.array(sample.truth),
            "prediction": pa.array(predicted),
            "error": pa.array(errors),
        }
        return np.abs(errors) / widths, columns

    def warn_of_giveaways(self, table: SampledColumns, targets: Array, notes: Notes) -> None:
        leaks.warn_of_giveaways(table, targets, notes)

    def comparison_with(self, old: Self) -> AmountComparison:
        return AmountComparison()

    def contest(self) -> AmountContest:
        return AmountContest()
