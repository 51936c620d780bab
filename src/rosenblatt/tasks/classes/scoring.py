"""How a classifier's scores are compared with the true classes."""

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

_QUICK_CALIBRATION_SCORES = 20_000  # about the most scores to which a temporary calibration is fitted


@dataclass(frozen=True, eq=False)
class ClassScoring(ClassDecision, TaskScoring):
    """The part of ``Classes`` that measures how well a model's scores fit the true classes."""

    measure = "accuracy"
    measures = "accuracies"

    @property
    def loss(self) -> Loss:
        return log_loss(self.outputs)

    def _probabilities(self, scores: Array, truth: Array) -> Array:
        """Return the probabilities as (rows, classes). An uncalibrated task first fits these very rows."""
        calibration = self.calibration
        if calibration is None:
            sampled = slice(None, None, 1 + scores.size // _QUICK_CALIBRATION_SCORES)
            calibration = Calibration.fit(scores[sampled], truth[sampled])
        if calibration is None:  # the rows are all of one class
            calibration = Calibration(slope=0.0)
        return calibration.probabilities(scores)

    def losses(self, scores: Array, truth: Array) -> Array:
        """Return each row's log loss under calibrated probabilities, so that any learner can be judged."""
        return log_losses(self._probabilities(scores, truth), truth)

    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        is_correct = self.predicted(scores, tie_positive=False) == truth
        return {"accuracy": float(is_correct.mean()), "log_loss": float(losses.mean())}

    def residuals(self, scores: Array, truth: Array) -> Residuals:
        """Return the derivatives of each row's log loss with respect to its calibrated logits."""
        probabilities = self._probabilities(scores, truth)
        is_true_class = np.arange(probabilities.shape[1]) == truth[:, None]
        errors = is_true_class - probabilities
        curvatures = probabilities * (1 - probabilities)
        scored_classes = slice(-self.outputs, None)  # of two classes, only the second has a score
        return Residuals(errors[:, scored_classes], curvatures[:, scored_classes])

    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return how strongly each wrong row's one score favours the predicted class, or NaN if right."""
        # This is no absolute value: under a cutoff, a wrong prediction may have a score of the right sign.
        direction = np.where(verdicts.predicted == 1, 1, -1)
        return np.where(truth == verdicts.predicted, np.nan, verdicts.scores[:, 0] * direction)

    def error_kinds(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return an integer for each row that identifies its pair of true and predicted class."""
        return truth.astype(np.int64) * self.strata + verdicts.predicted

    def surprises(self, truth: Array, verdicts: Verdicts) -> Surprises:
        """Return which rows were misclassified, and the chance of a miss that the model expected for each.

        A model without probabilities is expected to do at least as well as a random choice of class.
        """
        if verdicts.probabilities is None:
            miss_chances = np.full(len(truth), 1 - 1 / self.strata)
        else:
            miss_chances = 1 - verdicts.confidences
        return Surprises(truth != verdicts.predicted, miss_chances)

    def ranking(self, sample: ScoreSample, k: int) -> Ranking:
        """Return the sample's rows ranked by how likely they are to be of class number ``k``."""
        direction = 1 if k else -1  # the one score is high for class 1
        return Ranking.of(sample.scores[:, 0] * direction, sample.truth == k, sample.weights)

    def _ranking_scores(self, sample: ScoreSample) -> Facts:
        """Return the entries of an evaluation that need the rows ranked by score or by confidence.

        Those that apply only to two classes are left empty here, and ``TwoClasses`` fills them in.
        """
        coverages = []
        shows_coverage = self.strata > 2 or self.sure_from is not None
        if self.calibration and shows_coverage:
            coverages = tradeoffs.by_coverage(self._by_confidence(sample), self.sure_from)
        return {
            "positive": None,
            "cutoff": None,
            "accuracy_without_cutoff": None,
            "auc": None,
            "average_precision": None,
            "ranks_rows": False,
            "cutoffs": [],
            "budgets": [],
            "sure_from": self.sure_from,
            "coverages": coverages,
        }

    def tally(self) -> ClassTally:
        return ClassTally(self.labels, self.positive, self._ranking_scores)

    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        """Return minus the probability of each row's given label, and the columns for ``--suspects``."""
        if not self.calibration:
            raise Refusal("fold_of_one_class")
        probabilities = self.calibration.probabilities(sample.scores)
        label_probabilities = probabilities[np.arange(len(probabilities)), sample.truth]
        names = pa.array(self.labels.names, pa.string())
        columns = {
            "given_label": names.take(sample.truth),
            "likeliest_label": names.take(probabilities.argmax(axis=1)),
            "probability_wrong": pa.array(1 - label_probabilities),
        }
        return -label_probabilities, columns

    def warn_of_giveaways(self, table: SampledColumns, targets: Array, notes: Notes) -> None:
        leaks.warn_of_giveaways(table, targets.astype(np.intp), notes)

    def warn_of_scores(self, scores: Facts, notes: Notes, positive: GuessedPositive | None) -> None:
        leaks.warn_of_scores(scores, notes, positive)

    def comparison_with(self, old: Self) -> ClassComparison:
        return ClassComparison(old, self)

    def contest(self) -> ClassContest:
        return ClassContest()
