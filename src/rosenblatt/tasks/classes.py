"""The tasks of predicting one of two classes, or one of many."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine import classes as numbering
from rosenblatt.engine.losses import Loss, log_loss
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import State
from rosenblatt.formats import stored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Refusal
from rosenblatt.tasks import tradeoffs
from rosenblatt.tasks.calibrated_classes import ENOUGH_OF_A_CLASS, CalibratedClasses
from rosenblatt.tasks.calibration import EXACT, Calibration
from rosenblatt.tasks.class_tally import ClassTally, log_losses
from rosenblatt.tasks.cutoff import Goal, Ranking
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Residuals, Surprises, TrialScores, Verdicts

_QUICK_CALIBRATION_SCORES = 20_000
_SHARE_TOLERANCE = 0.2  # of the share that was asked for


@dataclass(frozen=True, eq=False)
class Classes(CalibratedClasses):
    """What both tasks share. It also serves by itself for a stream that has shown only one class so far."""

    name = "classes"
    measure = "accuracy"
    measures = "accuracies"

    @staticmethod
    def of(
        labels: Labels,
        calibration: Calibration | None = None,
        cutoff: float | None = None,
        sure_from: float | None = None,
    ) -> "Classes":
        if not calibration:
            cutoff = sure_from = None
        if len(labels.names) == 2:
            return TwoClasses(labels, calibration, cutoff, sure_from)
        return (Classes if len(labels.names) == 1 else ManyClasses)(labels, calibration, None, sure_from)

    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Classes", State]:
        """A fitted calibration survives only if the scores keep their meaning."""
        if newer is self and width == state.shape[1]:
            return self, state
        old = self.labels.classes
        new = newer.labels.classes
        if len(new) > len(old) or width > state.shape[1]:
            state = numbering.with_classes(state, old, new, width, moved)
        keeps_meaning = self._is_exact or (len(new) > 2) == (len(old) > 2)
        calibration = self.calibration if keeps_meaning else None
        return Classes.of(newer.labels, calibration, self.cutoff, self.sure_from), state

    @property
    def loss(self) -> Loss:
        return log_loss(self.outputs)

    @property
    def strata(self) -> int:
        return len(self.labels.names)

    @property
    def positive(self) -> int | None:
        """The number of the class that scores and probabilities speak for, if they speak for one."""
        return None

    @property
    def output_names(self) -> list[str]:
        return self.labels.names

    @property
    def spellings(self) -> list[str]:
        return self.labels.names

    def texts_of(self, targets: Array) -> list[str]:
        return [self.labels.names[n] for n in targets]

    def targets_of(self, texts: list[str]) -> Array:
        return np.array(list(map(self.labels.find, texts)), np.int32)

    def targets_from(self, y: Array) -> Array:
        return numbering.class_numbers(y, self.labels.classes)

    def for_learners(self, targets: Array) -> Array:
        return numbering.engine_labels(targets, self.labels.classes)

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        return scores.argmax(axis=1)

    def decide(self, scored: Scored) -> Verdicts:
        certain = np.ones((len(scored.scores), 1)) if self._is_exact else None
        return Verdicts(scored.scores, np.zeros_like(scored.predicted), certain)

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

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return self.sign * verdicts.scores[:, 0]

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.where(verdicts.predicted == (self.positive or 0), 1, -1)

    def ranking(self, sample: ScoreSample, k: int) -> Ranking:
        """Return the rows ranked by how likely they are of class k."""
        return Ranking.of(sample.scores[:, 0] * (1 if k else -1), sample.truth == k, sample.weights)

    def check_fit(self, class_weight: object) -> None:
        numbering.check_fit_classes(self.labels.classes, class_weight)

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

    def _columns(
        self, verdicts: Verdicts, classes: Array, scores: Array, about: Array | int
    ) -> dict[str, pa.Array]:
        columns = {
            "prediction": pa.array(self.labels.names, pa.string()).take(classes),
            "score": pa.array(scores),
        }
        if verdicts.probabilities is not None:
            columns["probability"] = pa.array(verdicts.probabilities[np.arange(len(classes)), about])
        return columns

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        if top > 1:
            raise Refusal("top_of_two")
        scores = self.sign * verdicts.scores[:, 0] + 0
        return self._columns(verdicts, verdicts.predicted, scores, self.positive or 0) | self._sure(verdicts)

    def _sure(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        return {} if self.sure_from is None else {"sure": pa.array(verdicts.confidences >= self.sure_from)}

    def probability_columns(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        if verdicts.probabilities is None:
            raise Refusal("needs_probabilities", flag="--all-probabilities")
        columns = zip(self.labels.names, verdicts.probabilities.T)
        return {f"probability_{name}": pa.array(column) for name, column in columns}

    def likeliest(self, scores: Array, top: int) -> Array:
        """Return each row's ``top`` classes, the best first."""
        raise Refusal("top_of_two")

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

    def describe(self) -> Facts:
        return {
            "task": self.name,
            "labels": self.labels.names,
            "positive": None if self.positive is None else self.labels.names[self.positive],
            "probabilities": self.calibration is not None,
            "cutoff": self.cutoff,
            "sure_from": self.sure_from,
        }

    def pack(self) -> dict:
        calibration = self.calibration and stored.pack(self.calibration)
        cutoffs = {"cutoff": self.cutoff, "sure_from": self.sure_from}
        return {"labels": self.labels.pack(), "calibration": calibration, **cutoffs}

    def fits(self, width: int, labels: list[str]) -> bool:
        return all(self.labels.find(label) >= 0 for label in labels)

    @staticmethod
    def unpack(saved: dict) -> "Classes":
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
        return Classes.of(Labels.unpack(fields["labels"]), calibration, fields["cutoff"], fields["sure_from"])


@dataclass(frozen=True, eq=False)
class TwoClasses(Classes):
    """One score speaks for the later class.

    If the earlier one is the positive class, users see it negated.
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
        return (scores[:, 0] >= 0 if tie_positive else scores[:, 0] > 0).astype(np.int32)

    def decide(self, scored: Scored) -> Verdicts:
        if not self.calibration:
            return Verdicts(*scored, None)
        probabilities = self.calibration.probabilities(scored.scores)
        predicted = scored.predicted
        if self.cutoff is not None:
            flagged = probabilities[:, self.positive] >= self.cutoff
            predicted = np.where(flagged, self.positive, 1 - self.positive)
        return Verdicts(scored.scores, predicted, probabilities)

    def _ranking_for_cutoff(self, trial: TrialScores) -> Ranking:
        """A few rows of a class would give a noisy cutoff. Then the trial's own rows are scored, by folds."""
        held = trial.held_out
        if np.bincount(held.truth, minlength=2).min() * held.stride < ENOUGH_OF_A_CLASS:
            sample = trial.cross_fitted()
            if sample and (ranking := self.ranking(sample, self.positive)).has_both:
                return ranking
        return self.ranking(held, self.positive)

    def _from_score(self, score: float) -> Self:
        """Return a copy that flags the rows whose score for the positive class is at least this."""
        assert self.calibration
        chances = self.calibration.probabilities(np.array([[self.sign * score]]))
        return self.with_cutoff(float(chances[0, self.positive]))

    def _aimed_at(self, goal: Goal, trial: TrialScores, notes: Notes) -> Self:
        if goal.marks_sure_rows:
            return super()._aimed_at(goal, trial, notes)
        is_share = goal.kind == "share"  # which needs no labels
        ranking = self.ranking(trial.held_out, self.positive) if is_share else self._ranking_for_cutoff(trial)
        if not (is_share or ranking.has_both):
            return replace(self, calibration=replace(EXACT, rows=0)) if self._is_exact else self
        threshold, met = ranking.threshold(goal)
        if not met:
            notes.warn("goal_missed", option="--cutoff", level=goal.level)
        return self._from_score(threshold)

    def flagging(self, share: float, sample: ScoreSample, notes: Notes) -> Self:
        """Return a copy whose cutoff flags this share of the sample's rows, as nearly as ties allow."""
        task = self._from_score(self.ranking(sample, self.positive).threshold(Goal("share", share))[0])
        flagged = float((task.verdicts_on(sample).predicted == self.positive).mean())
        if abs(flagged - share) > _SHARE_TOLERANCE * share + 1 / len(sample.truth):
            notes.warn("share_missed", share=flagged)
        return task

    def _with_cutoff_of(self, other: Self) -> Self:
        if other.cutoff is None or not other.calibration:
            return super()._with_cutoff_of(other)
        of_later_class = other.cutoff if self.positive else 1 - other.cutoff
        return self._from_score(self.sign * other.calibration.score_at(of_later_class))

    def with_cutoff(self, cutoff: float | None) -> Self:
        if cutoff is None:
            return self
        rule.check_probability("--cutoff", cutoff)
        if not self.calibration:
            raise Refusal("needs_probabilities", flag="--cutoff")
        return replace(self, cutoff=float(cutoff))

    def note_decision(self, notes: Notes) -> None:
        if self.cutoff is not None:
            notes.add("by_cutoff", name=self.output_names[0], cutoff=self.cutoff)

    def _ranking_scores(self, sample: ScoreSample) -> Facts:
        facts = super()._ranking_scores(sample) | {"positive": self.output_names[0], "cutoff": self.cutoff}
        if self.cutoff is not None:
            right = self.predicted(sample.scores, False) == sample.truth
            facts["accuracy_without_cutoff"] = float(np.average(right, weights=sample.weights))
        sample = sample.only(sample.truth < self.strata)
        ranking = self.ranking(sample, self.positive)
        positive = sample.truth == self.positive
        if not ranking.has_both:
            return facts
        facts |= {"auc": ranking.auc, "average_precision": ranking.average_precision}
        facts["ranks_rows"] = tradeoffs.ranks_clearly(ranking.auc, positive, sample.weights)
        if self.calibration:
            chances = self.calibration.probabilities(self.sign * ranking.scores[:, None])
            ranking = ranking._replace(scores=chances[:, self.positive])
            facts["cutoffs"] = tradeoffs.by_cutoff(ranking, self.cutoff, sample.stride)
            facts["budgets"] = tradeoffs.by_budget(ranking, sample.stride)
        return facts


@dataclass(frozen=True, eq=False)
class ManyClasses(Classes):
    """Each class has a score, and the highest wins."""

    @property
    def outputs(self) -> int:
        return len(self.labels.names)

    def decide(self, scored: Scored) -> Verdicts:
        return Verdicts(*scored, self.calibration.probabilities(scored.scores) if self.calibration else None)

    def error_sizes(self, truth: Array, verdicts: Verdicts) -> Array:
        scores = verdicts.scores
        rows = np.arange(len(truth))
        known = truth < self.outputs
        true_scores = np.where(known, scores[rows, np.where(known, truth, 0)], scores.min(axis=1))
        return np.where(truth == verdicts.predicted, np.nan, scores[rows, verdicts.predicted] - true_scores)

    def ranking(self, sample: ScoreSample, k: int) -> Ranking:
        """A class's score says little without the others', so rows rank by probability, or by its lead."""
        if self.calibration:
            chances = self.calibration.probabilities(sample.scores)[:, k]
        else:
            chances = sample.scores[:, k] - np.delete(sample.scores, k, axis=1).max(axis=1)
        return Ranking.of(chances, sample.truth == k, sample.weights)

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return verdicts.scores.max(axis=1) if verdicts.probabilities is None else verdicts.confidences

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.ones(len(verdicts.predicted), int)

    def check_goal(self, goal: Goal | None) -> None:
        if goal and not goal.marks_sure_rows:
            raise Refusal("cutoff_of_many", classes=self.outputs)

    def likeliest(self, scores: Array, top: int) -> Array:
        return np.argsort(-scores, axis=1, kind="stable")[:, :top]

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        rows = np.arange(len(verdicts.predicted))
        columns = {}
        ranks = self.likeliest(verdicts.scores, top).T if top > 1 else [verdicts.predicted]
        for rank, classes in enumerate(ranks, 1):
            for name, column in self._columns(
                verdicts, classes, verdicts.scores[rows, classes], classes
            ).items():
                columns[name if rank == 1 else f"{name}_{rank}"] = column
        return columns | self._sure(verdicts)
