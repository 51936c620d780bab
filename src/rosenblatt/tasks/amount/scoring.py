"""How predicted amounts are compared with the true ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.losses import Loss, SquaredLoss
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


@dataclass(frozen=True, eq=False)
class AmountScoring(AmountDecision, TaskScoring):
    """The part of ``Amount`` that measures a model."""

    measure = "rmse"
    measures = "rmses"

    @property
    def loss(self) -> Loss:
        return SquaredLoss()

    def tally(self) -> AmountTally:
        return AmountTally(self.column, self.interval)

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

    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        predicted = sample.scores[:, 0].astype(float)
        errors = sample.truth - predicted
        columns = {"given_label": sample.truth, "prediction": predicted, "error": errors}
        widths = self.ranges.widths(predicted) if self.ranges else 1.0
        return np.abs(errors) / widths, {name: pa.array(values) for name, values in columns.items()}

    def warn_of_giveaways(self, table: SampledColumns, targets: Array, notes: Notes) -> None:
        leaks.warn_of_giveaways(table, targets, notes)

    def comparison_with(self, old: Self) -> AmountComparison:
        return AmountComparison()

    def contest(self) -> AmountContest:
        return AmountContest()
