"""How scores of classes are compared with the true classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.losses import Loss, log_loss
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Refusal
from rosenblatt.tasks.calibration import Calibration
from rosenblatt.tasks.classes import leaks, tradeoffs
from rosenblatt.tasks.classes.comparison import ClassComparison, ClassContest
from rosenblatt.tasks.classes.decision import ClassDecision
from rosenblatt.tasks.classes.tally import ClassTally, log_losses
from rosenblatt.tasks.cutoff import Ranking
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.giveaways import SampledColumns
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.scoring import GuessedPositive, Residuals, Surprises, TaskScoring

_QUICK_CALIBRATION_SCORES = 20_000


@dataclass(frozen=True, eq=False)
class ClassScoring(ClassDecision, TaskScoring):
    """The part of ``Classes`` that measures a model."""

    measure = "accuracy"
    measures = "accuracies"

    @property
    def loss(self) -> Loss:
        return log_loss(self.outputs)

    def _probabilities(self, scores: Array, truth: Array) -> Array:
        """Return probabilities under the task's calibration, or else one fitted to these very rows."""
        some = slice(None, None, 1 + scores.size // _QUICK_CALIBRATION_SCORES)
        calibration = self.calibration or Calibration.fit(scores[some], truth[some]) or Calibration(0.0)
        return calibration.probabilities(scores)

    def losses(self, scores: Array, truth: Array) -> Array:
        return log_losses(self._probabilities(scores, truth), truth)

    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        return {
            "accuracy": float((self.predicted(scores, False) == truth).mean()),
            "log_loss": float(losses.mean()),
        }

    def residuals(self, scores: Array, truth: Array) -> Residuals:
        chances = self._probabilities(scores, truth)
        errors = (np.arange(chances.shape[1]) == truth[:, None]) - chances
        return Residuals(errors[:, -self.outputs :], (chances * (1 - chances))[:, -self.outputs :])

    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        # Under a cutoff, a wrong prediction may have a score of the right sign.
        leads = verdicts.scores[:, 0] * np.where(verdicts.predicted == 1, 1, -1)
        return np.where(truth == verdicts.predicted, np.nan, leads)

    def error_kinds(self, truth: Array, verdicts: Verdicts) -> Array:
        return truth.astype(np.int64) * self.strata + verdicts.predicted

    def surprises(self, truth: Array, verdicts: Verdicts) -> Surprises:
        """A model without probabilities should at least do as well as a random choice."""
        expected = np.full(len(truth), 1 - 1 / self.strata)
        if verdicts.probabilities is not None:
            expected = 1 - verdicts.confidences
        return Surprises(truth != verdicts.predicted, expected)

    def ranking(self, sample: ScoreSample, k: int) -> Ranking:
        """Return the rows ranked by how likely they are of class k."""
        return Ranking.of(sample.scores[:, 0] * (1 if k else -1), sample.truth == k, sample.weights)

    def _ranking_scores(self, sample: ScoreSample) -> Facts:
        coverages = []
        if self.calibration and (self.strata > 2 or self.sure_from is not None):
            coverages = tradeoffs.by_coverage(self._by_confidence(sample), self.sure_from)
        return {
            **dict.fromkeys(("positive", "cutoff", "accuracy_without_cutoff", "auc", "average_precision")),
            "ranks_rows": False,
            "cutoffs": [],
            "budgets": [],
            "sure_from": self.sure_from,
            "coverages": coverages,
        }

    def tally(self) -> ClassTally:
        return ClassTally(self.labels, self.positive, self._ranking_scores)

    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        if not self.calibration:
            raise Refusal("fold_of_one_class")
        chances = self.calibration.probabilities(sample.scores)
        names = pa.array(self.labels.names, pa.string())
        of_label = chances[np.arange(len(chances)), sample.truth]
        return -of_label, {
            "given_label": names.take(sample.truth),
            "likeliest_label": names.take(chances.argmax(axis=1)),
            "probability_wrong": pa.array(1 - of_label),
        }

    def warn_of_giveaways(self, table: SampledColumns, targets: Array, notes: Notes) -> None:
        leaks.warn_of_giveaways(table, targets.astype(np.intp), notes)

    def warn_of_scores(self, scores: Facts, notes: Notes, positive: GuessedPositive | None) -> None:
        leaks.warn_of_scores(scores, notes, positive)

    def comparison_with(self, old: Self) -> ClassComparison:
        return ClassComparison(old, self)

    def contest(self) -> ClassContest:
        return ClassContest()
