"""How a model's scores of several labels are compared with the true labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.losses import Loss
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.lists import joined
from rosenblatt.messages import Facts
from rosenblatt.tasks.classes import leaks
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.giveaways import SampledColumns
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.scoring import Residuals, Surprises, TaskScoring
from rosenblatt.tasks.several_labels.calibration import LabelCalibration
from rosenblatt.tasks.several_labels.comparison import LabelComparison
from rosenblatt.tasks.several_labels.decision import LabelDecision
from rosenblatt.tasks.several_labels.loss import LabelsLoss
from rosenblatt.tasks.several_labels.tally import LabelTally

_QUICK_CALIBRATION_SCORES = 50_000  # about the most scores to which a temporary calibration is fitted
_CHECKED_LABELS = 10  # the commonest, for columns that give them away


@dataclass(frozen=True, eq=False)
class LabelScoring(LabelDecision, TaskScoring):
    """The part of ``SeveralLabels`` that measures how well a model's scores fit the true labels."""

    measure = "f1_micro"
    measures = "f1_micros"

    @property
    def loss(self) -> Loss:
        return LabelsLoss()

    def _log_odds(self, scores: Array, has_label: Array) -> Array:
        """Return each label's log-odds for each row. An uncalibrated task first fits these very rows."""
        calibration = self.calibration
        if calibration is None:
            rows = slice(None, None, 1 + scores.size // _QUICK_CALIBRATION_SCORES)
            calibration = LabelCalibration.fit(scores[rows], has_label[rows], np.ones(len(scores[rows])))
        return calibration.log_odds(scores)

    def losses(self, scores: Array, truth: Array) -> Array:
        """Return each row's log loss under calibrated probabilities, so that any learner can be judged."""
        has_label = self.indicators(truth)
        return self.loss.values(self._log_odds(scores, has_label), has_label)

    def quick_scores(self, scores: Array, truth: Array, losses: Array) -> Facts:
        return {"log_loss": float(losses.mean()) / self.outputs}

    def residuals(self, scores: Array, truth: Array) -> Residuals:
        has_label = self.indicators(truth)
        probabilities = self.loss.inverse_link(self._log_odds(scores, has_label))
        return Residuals(has_label - probabilities, probabilities * (1 - probabilities))

    def plain_errors(self, truth: Array, scored: Scored) -> Array:
        """Return the share of the labels that each row's scores put on the wrong side of 0."""
        return ((scored.scores > 0) != self.indicators(truth)).mean(axis=1)

    def _errors(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return the model's confidence in each wrong yes or no, as (rows, labels). Right ones get -inf.

        The confidence is the probability of the answer given or, without probabilities, the size of the
        score.
        """
        if verdicts.probabilities is None:
            convictions = np.abs(verdicts.scores)
        else:
            convictions = np.where(verdicts.predicted, verdicts.probabilities, 1 - verdicts.probabilities)
        return np.where(verdicts.predicted != self.indicators(truth), convictions, -np.inf)

    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        worst = self._errors(truth, verdicts).max(axis=1)
        return np.where(np.isinf(worst), np.nan, worst)

    def error_kinds(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return a code for each row's worst mistake: 2 × the label's number, plus 1 for a false positive."""
        worst = self._errors(truth, verdicts).argmax(axis=1)
        return 2 * worst + verdicts.predicted[np.arange(len(worst)), worst]

    def surprises(self, truth: Array, verdicts: Verdicts) -> Surprises:
        """Return which rows lack their likeliest label, and the chance of that which the model expected."""
        rows = np.arange(len(truth))
        likeliest = verdicts.strengths.argmax(axis=1)
        is_missed = ~self.indicators(truth)[rows, likeliest]
        if verdicts.probabilities is None:
            return Surprises(is_missed, np.full(len(truth), 1 - 1 / self.outputs))
        return Surprises(is_missed, 1 - verdicts.probabilities[rows, likeliest])

    def tally(self) -> LabelTally:
        return LabelTally(self)

    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        """Return the probability that each row's most doubtful label is wrongly there, or wrongly absent."""
        has_label = self.indicators(sample.truth)
        probabilities = self.loss.inverse_link(self._log_odds(sample.scores, has_label))
        doubts = np.abs(has_label - probabilities)
        given = [joined(sorted(self.sets[target])) for target in sample.truth]
        columns = {
            "given_labels": pa.array(given, pa.string()),
            "doubtful_label": pa.array(self.labels.names, pa.string()).take(doubts.argmax(axis=1)),
            "probability_wrong": pa.array(doubts.max(axis=1)),
        }
        return doubts.max(axis=1), columns

    def warn_of_giveaways(self, table: SampledColumns, targets: Array, notes: Notes) -> None:
        has_label = self.indicators(targets)
        for k in np.argsort(-has_label.sum(axis=0), kind="stable")[:_CHECKED_LABELS]:
            if has_label[:, k].any() and not has_label[:, k].all():
                leaks.warn_of_giveaways(table, has_label[:, k].astype(np.intp), notes)

    def comparison_with(self, old: Self) -> LabelComparison:
        return LabelComparison(old, self)
