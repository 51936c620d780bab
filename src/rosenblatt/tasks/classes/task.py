"""The task of predicting a class, in two forms: two classes share one score, and more have one each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine import classes as numbering
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import State
from rosenblatt.formats import stored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Refusal
from rosenblatt.tasks.calibration import Calibration
from rosenblatt.tasks.classes import reading, tradeoffs
from rosenblatt.tasks.classes.decision import ENOUGH_OF_A_CLASS
from rosenblatt.tasks.classes.scoring import ClassScoring
from rosenblatt.tasks.cutoff import Goal, Ranking
from rosenblatt.tasks.decision import TrialScores, Verdicts
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.presenter import Presenter
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.targets import FileLabels, Targets
from rosenblatt.tasks.task import Task

_SHARE_TOLERANCE = 0.2  # a cutoff that misses the wanted share of rows by this part of it gets a warning
# A stream's mean probability lags if it differs from the true rate by more than both of these.
_NOTABLE_GAP = 0.05
_STANDARD_ERRORS = 4.0


@dataclass(frozen=True, eq=False)
class Classes(ClassScoring, Task):
    """The task of predicting a row's class. Build one with ``Classes.of``, which picks the subclass.

    This base class is itself used for a stream that has shown only one class so far.
    """

    name = "classes"
    estimator_kind = "classifier"
    neuron = "logistic"
    default_algorithm = "averaged"
    default_terms = "linear"
    presenter = Presenter("rosenblatt.presenters.classes")

    @staticmethod
    def of(
        labels: Labels,
        calibration: Calibration | None = None,
        cutoff: float | None = None,
        sure_from: float | None = None,
    ) -> "Classes":
        """Return the task that suits the number of classes. Cutoffs that cannot apply are dropped."""
        if not calibration:
            cutoff = None
            sure_from = None
        if len(labels.names) == 1:
            return Classes(labels, calibration, sure_from=sure_from)
        if len(labels.names) == 2:
            return TwoClasses(labels, calibration, cutoff, sure_from)
        return ManyClasses(labels, calibration, sure_from=sure_from)

    @classmethod
    def from_file(cls, labels: FileLabels) -> Targets:
        earlier = labels.earlier.labels if isinstance(labels.earlier, Classes) else None
        classes = reading.classes_in_file(labels, earlier)
        class_of_spelling = np.array([classes.find(text) for text in labels.counts], np.int32)
        return Targets(Classes.of(classes), class_of_spelling[labels.values])

    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Classes", State]:
        """Return the task and the learned state, enlarged for the ``newer`` task's classes and ``width``.

        A fitted calibration is dropped when a third class appears, since one score then becomes several.
        """
        old_width = state.shape[1]
        if newer is self and width == old_width:
            return self, state
        old_classes = self.labels.classes
        new_classes = newer.labels.classes
        if len(new_classes) > len(old_classes) or width > old_width:
            state = numbering.with_classes(state, old_classes, new_classes, width, moved)
        had_many = len(old_classes) > 2
        has_many = len(new_classes) > 2
        calibration = self.calibration if self._is_exact or had_many == has_many else None
        if calibration and len(new_classes) > len(old_classes) and has_many:  # the next fit has other weights
            calibration = calibration.shifted(np.zeros(0))
        return Classes.of(newer.labels, calibration, self.cutoff, self.sure_from), state

    def describe(self) -> Facts:
        positive = None if self.positive is None else self.labels.names[self.positive]
        return {
            "task": self.name,
            "labels": self.labels.names,
            "positive": positive,
            "probabilities": self.calibration is not None,
            "cutoff": self.shown_cutoff,
            "sure_from": self.sure_from,
        }

    def pack(self) -> dict:
        calibration = stored.pack(self.calibration) if self.calibration else None
        return {
            "labels": self.labels.pack(),
            "calibration": calibration,
            "cutoff": self.cutoff,
            "sure_from": self.sure_from,
        }

    def fits(self, width: int, labels: list[str]) -> bool:
        return all(self.labels.find(label) >= 0 for label in labels)

    @classmethod
    def unpack(cls, saved: dict) -> "Classes":
        types = {
            "labels": dict,
            "calibration": dict | None,
            "cutoff": float | None,
            "sure_from": float | None,
        }
        fields = stored.take(saved, types, "task")
        calibration = None
        if fields["calibration"] is not None:
            calibration = stored.unpack(Calibration, fields["calibration"], "calibration")
        labels = Labels.unpack(fields["labels"])
        if calibration and calibration.shifts.size:
            stored.require(2 < len(labels.names) == calibration.shifts.size, "calibration")
        return Classes.of(labels, calibration, fields["cutoff"], fields["sure_from"])


@dataclass(frozen=True, eq=False)
class TwoClasses(Classes):
    """The task of choosing between two classes, from one score that is high for class 1.

    If class 0 is the positive class, users see the score negated.
    """

    @property
    def positive(self) -> int:
        return 0 if self.labels.flipped else 1

    @property
    def sign(self) -> int:
        return 1 if self.positive else -1

    @property
    def output_names(self) -> list[str]:
        return [self.labels.names[self.positive]]

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        if tie_positive:
            return (scores[:, 0] >= 0).astype(np.int32)
        return (scores[:, 0] > 0).astype(np.int32)

    def decide(self, scored: Scored) -> Verdicts:
        if not self.calibration:
            return Verdicts(scored.scores, scored.predicted, None)
        probabilities = self.calibration.probabilities(scored.scores)
        predicted = scored.predicted
        if self.cutoff is not None:
            flagged = probabilities[:, self.positive] >= self.cutoff
            predicted = np.where(flagged, self.positive, 1 - self.positive)
        return Verdicts(scored.scores, predicted, probabilities)

    @property
    def shown_cutoff(self) -> float | None:
        """The probability from which the positive class is predicted, or None if the likelier class wins.

        Without a cutoff that was set, the score's sign decides, so this is the probability at a score of 0.
        """
        if self.cutoff is not None or not self.calibration:
            return self.cutoff
        if not self.calibration.offset or not self.calibration.slope:
            return None
        (probability,) = self._positive_probabilities(np.zeros((1, 1)))
        return float(f"{probability:.12g}")

    def _ranking_for_cutoff(self, trial: TrialScores) -> Ranking:
        """Return the ranked rows on which to choose a cutoff: usually the trial's held-out rows.

        If a class has too few of those, cross-validated scores of the training rows are ranked instead.
        """
        held_out = trial.held_out
        rarer_class_rows = np.bincount(held_out.truth, minlength=2).min() * held_out.stride
        if rarer_class_rows / held_out.design_effect < ENOUGH_OF_A_CLASS:
            cross_validated = trial.cross_fitted()
            if cross_validated:
                ranking = self.ranking(cross_validated, self.positive)
                if ranking.has_both:
                    return ranking
        return self.ranking(held_out, self.positive)

    def _positive_probabilities(self, scores: Array) -> Array:
        """Return each row's probability of the positive class, for a learner's scores as (rows, 1)."""
        assert self.calibration
        return self.calibration.probabilities(scores)[:, self.positive]

    def _with_threshold(self, threshold: float) -> Self:
        """Return a copy that predicts the positive class where its score is at least ``threshold``."""
        (cutoff,) = self._positive_probabilities(np.array([[self.sign * threshold]]))
        return self.with_cutoff(float(cutoff))

    def _by_probability(self, ranking: Ranking) -> Ranking:
        """Return a ranking by the positive class's score, with probabilities in place of the scores."""
        return ranking._replace(scores=self._positive_probabilities(self.sign * ranking.scores[:, None]))

    def _with_round_threshold(self, threshold: float, ranking: Ranking) -> Self:
        """Return a copy whose probability cutoff stands for the score ``threshold``, rounded to a few digits.

        The rounding moves almost none of the rows in ``ranking`` across the cutoff.
        """
        cutoff = self._with_threshold(threshold).cutoff
        assert cutoff is not None
        return self.with_cutoff(self._by_probability(ranking).rounded(cutoff))

    def _tuned_to(self, goal: Goal, trial: TrialScores, notes: Notes) -> Self:
        """Return a copy with the cutoff that best meets ``goal`` on the trial's scores."""
        if goal.marks_sure_rows:
            return super()._tuned_to(goal, trial, notes)
        if goal.kind == "share":  # needs no labels, so the held-out rows suffice whatever their classes
            ranking = self.ranking(trial.held_out, self.positive)
        else:
            ranking = self._ranking_for_cutoff(trial)
            if not ranking.has_both:
                # No cutoff can be chosen, so an exact calibration must not claim rows for one.
                assert self.calibration
                return (
                    replace(self, calibration=replace(self.calibration, rows=0)) if self._is_exact else self
                )
        threshold, is_met = ranking.threshold(goal)
        if not is_met:
            notes.warn("goal_missed", option="--cutoff", level=goal.level)
        return self._with_round_threshold(threshold, ranking)

    def flagging(self, share: float, sample: ScoreSample, notes: Notes) -> Self:
        """Return a copy that predicts the positive class for ``share`` of the sample, if ties allow."""
        ranking = self.ranking(sample, self.positive)
        threshold, _ = ranking.threshold(Goal("share", share))
        task = self._with_round_threshold(threshold, ranking)
        is_flagged = task.verdicts_on(sample).predicted == self.positive
        flagged_share = float(is_flagged.mean())
        share_of_one_row = 1 / len(sample.truth)
        if abs(flagged_share - share) > _SHARE_TOLERANCE * share + share_of_one_row:
            notes.warn("share_missed", share=flagged_share)
        return task

    def _with_cutoff_of(self, other: Self) -> Self:
        """Return a copy that keeps its calibration, but has its cutoff at the same score as ``other``."""
        if other.cutoff is None or not other.calibration:
            return super()._with_cutoff_of(other)
        class_1_probability = other.cutoff if self.positive else 1 - other.cutoff
        return self._with_threshold(self.sign * other.calibration.score_at(class_1_probability))

    def with_cutoff(self, cutoff: float | None) -> Self:
        if cutoff is None:
            return self
        rule.check_probability("--cutoff", cutoff)
        if not self.calibration:
            raise Refusal("needs_probabilities", flag="--cutoff")
        return replace(self, cutoff=float(cutoff))

    def note_decision(self, notes: Notes) -> None:
        if self.shown_cutoff is not None:
            kind = "by_score_cutoff" if self.cutoff is None else "by_cutoff"
            notes.add(kind, name=self.output_names[0], cutoff=self.shown_cutoff)

    def _ranking_scores(self, sample: ScoreSample) -> Facts:
        """Return the entries of an evaluation that need ranked rows: AUC, and the tables of cutoffs."""
        facts = super()._ranking_scores(sample)
        facts["positive"] = self.output_names[0]
        facts["cutoff"] = self.shown_cutoff
        if self.cutoff is not None:
            is_correct = self.predicted(sample.scores, tie_positive=False) == sample.truth
            facts["accuracy_without_cutoff"] = float(np.average(is_correct, weights=sample.weights))

        design_effect = sample.design_effect
        is_known = sample.truth < self.strata  # False for a label that training lacked
        if not is_known.all():
            sample = sample.only(is_known)
        ranking = self.ranking(sample, self.positive)
        if not ranking.has_both:
            return facts
        is_positive = sample.truth == self.positive
        facts["auc"] = ranking.auc
        facts["average_precision"] = ranking.average_precision
        facts["ranks_rows"] = tradeoffs.ranks_clearly(ranking.auc, is_positive, sample.weights, design_effect)
        if self.calibration:
            by_probability = self._by_probability(ranking)
            facts["cutoffs"] = tradeoffs.by_cutoff(by_probability, self.shown_cutoff, sample.stride)
            facts["budgets"] = tradeoffs.by_budget(by_probability, sample.stride)
        return facts

    def warn_of_lag(self, sample: ScoreSample, notes: Notes) -> None:
        """Warn if the mean probability of a stream's latest rows is far from their true share of positives.

        A neuron's probabilities are never calibrated anew, so they follow a change only slowly.
        """
        rows = len(sample.truth)
        stated = float(np.average(self._positive_probabilities(sample.scores), weights=sample.weights))
        true = float(np.average(sample.truth == self.positive, weights=sample.weights))
        standard_error = np.sqrt(0.25 / rows)  # of a share of one half, for which it is largest
        if abs(stated - true) > max(_NOTABLE_GAP, _STANDARD_ERRORS * standard_error):
            notes.warn("probabilities_lag", name=self.output_names[0], stated=stated, true=true, rows=rows)


@dataclass(frozen=True, eq=False)
class ManyClasses(Classes):
    """The task of choosing among three or more classes. Each has a score, and the highest wins."""

    @property
    def outputs(self) -> int:
        return len(self.labels.names)

    def decide(self, scored: Scored) -> Verdicts:
        probabilities = self.calibration.probabilities(scored.scores) if self.calibration else None
        return Verdicts(scored.scores, scored.predicted, probabilities)

    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        """Return by how much each wrong row's predicted class outscored its true one. Others get NaN."""
        scores = verdicts.scores
        rows = np.arange(len(truth))
        # A label that training lacked has no score, and counts as the lowest-scoring class.
        is_known = truth < self.outputs
        valid_classes = np.where(is_known, truth, 0)
        true_scores = np.where(is_known, scores[rows, valid_classes], scores.min(axis=1))
        leads = scores[rows, verdicts.predicted] - true_scores
        return np.where(truth == verdicts.predicted, np.nan, leads)

    def ranking(self, sample: ScoreSample, k: int) -> Ranking:
        """Return the sample's rows ranked by their probability of class number ``k``.

        Without probabilities, they are ranked by the lead of that class's score over the best other score.
        """
        if self.calibration:
            evidence = self.calibration.probabilities(sample.scores)[:, k]
        else:
            best_other_scores = np.delete(sample.scores, k, axis=1).max(axis=1)
            evidence = sample.scores[:, k] - best_other_scores
        return Ranking.of(evidence, sample.truth == k, sample.weights)

    def sort_keys(self, verdicts: Verdicts) -> Array:
        if verdicts.probabilities is None:
            return verdicts.scores.max(axis=1)
        return verdicts.confidences

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.ones(len(verdicts.predicted), int)

    def check_goal(self, goal: Goal | None) -> None:
        if goal and not goal.marks_sure_rows:
            raise Refusal("cutoff_of_many", classes=self.outputs)

    def likeliest(self, scores: Array, top: int) -> Array:
        return np.argsort(-scores, axis=1, kind="stable")[:, :top]

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        """Return the output columns for each row's ``top`` classes: "prediction", "prediction_2", etc."""
        rows = np.arange(len(verdicts.predicted))
        classes_by_rank = self.likeliest(verdicts.scores, top).T if top > 1 else [verdicts.predicted]
        columns = {}
        for rank, classes in enumerate(classes_by_rank, 1):
            suffix = "" if rank == 1 else f"_{rank}"
            scores = verdicts.scores[rows, classes]
            for name, column in self._answer_columns(verdicts, classes, scores, classes).items():
                columns[name + suffix] = column
        return columns | self._sure_column(verdicts)
