"""The task of classes, and its two forms: one score for two classes, and a score each for more."""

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
from rosenblatt.tasks.calibration import EXACT, Calibration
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

_SHARE_TOLERANCE = 0.2  # of the share that was asked for
_NOTABLE_GAP = 0.05
_STANDARD_ERRORS = 4.0


@dataclass(frozen=True, eq=False)
class Classes(ClassScoring, Task):
    """Predicts a row's class. This base of both forms also serves a stream that has shown only one class."""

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
        if not calibration:
            cutoff = sure_from = None
        if len(labels.names) == 2:
            return TwoClasses(labels, calibration, cutoff, sure_from)
        return (Classes if len(labels.names) == 1 else ManyClasses)(labels, calibration, None, sure_from)

    @classmethod
    def from_file(cls, labels: FileLabels) -> Targets:
        earlier = labels.earlier.labels if isinstance(labels.earlier, Classes) else None
        classes = reading.classes_in_file(labels, earlier)
        class_of_spelling = np.array(list(map(classes.find, labels.counts)), np.int32)
        return Targets(Classes.of(classes), class_of_spelling[labels.values])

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

    def warn_of_lag(self, sample: ScoreSample, notes: Notes) -> None:
        """A neuron's probabilities are never calibrated anew, so they follow a change only slowly."""
        assert self.calibration
        stated = float(
            np.average(
                self.calibration.probabilities(sample.scores)[:, self.positive], weights=sample.weights
            )
        )
        true = float(np.average(sample.truth == self.positive, weights=sample.weights))
        if abs(stated - true) > max(_NOTABLE_GAP, _STANDARD_ERRORS * np.sqrt(0.25 / len(sample.truth))):
            notes.warn(
                "probabilities_lag",
                name=self.output_names[0],
                stated=stated,
                true=true,
                rows=len(sample.truth),
            )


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
