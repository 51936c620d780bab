"""The tasks of predicting one of two classes, or one of many."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine import classes as numbering
from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import State
from rosenblatt.formats import stored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Refusal
from rosenblatt.tasks.calibration import EXACT, Calibration
from rosenblatt.tasks.class_tally import ClassTally, log_losses
from rosenblatt.tasks.cutoff import Goal, Ranking
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Residuals, Task, TrialScores, Unit, Verdicts

_CALIBRATION_ROWS = 50_000
_QUICK_CALIBRATION_SCORES = 20_000
_ENOUGH_OF_A_CLASS = 500  # held-out rows, for choosing a cutoff on them alone
_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)


@dataclass(frozen=True, eq=False)
class Classes(Task):
    """What both tasks share. It also serves by itself for a stream that has shown only one class so far."""

    name, measure, measures = "classes", "accuracy", "accuracies"
    labels: Labels
    calibration: Calibration | None = None
    cutoff: float | None = None  # the probability from which the positive class is predicted

    @staticmethod
    def of(labels: Labels, calibration: Calibration | None = None, cutoff: float | None = None) -> "Classes":
        if len(labels.names) == 2:
            return TwoClasses(labels, calibration, cutoff if calibration else None)
        return (Classes if len(labels.names) == 1 else ManyClasses)(labels, calibration)

    @property
    def _is_exact(self) -> bool:
        return self.calibration is not None and self.calibration.exact

    def learned_by(self, learner: Learner) -> Self:
        return replace(self, calibration=EXACT) if learner.gives_log_odds else self

    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Classes", State]:
        """A fitted calibration survives only if the scores keep their meaning."""
        if newer is self and width == state.shape[1]:
            return self, state
        old, new = self.labels.classes, newer.labels.classes
        if len(new) > len(old) or width > state.shape[1]:
            state = numbering.with_classes(state, old, new, width, moved)
        keeps_meaning = self._is_exact or (len(new) > 2) == (len(old) > 2)
        return Classes.of(newer.labels, self.calibration if keeps_meaning else None, self.cutoff), state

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

    @property
    def unit(self) -> Unit:
        if self.calibration and self.calibration.slope:
            return Unit("log-odds", self.calibration.slope, self.calibration.offset)
        return Unit("score", 1.0)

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

    def ranking(self, sample: ScoreSample, k: int) -> Ranking:
        """Return the rows ranked by their score for class k."""
        return Ranking.of(sample.scores[:, 0] * (1 if k else -1), sample.truth == k)

    def check_fit(self, class_weight: object) -> None:
        numbering.check_fit_classes(self.labels.classes, class_weight)

    def needs_trial(self, goal: Goal | None) -> bool:
        return not self._is_exact or goal is not None

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        if self._is_exact:
            return self
        sample = trial.held_out.at_most(_CALIBRATION_ROWS)
        return replace(self, calibration=Calibration.fit(sample.scores, sample.truth, sample.weights))

    @property
    def is_calibrated(self) -> bool:
        return self.calibration is not None

    def uncalibrated(self) -> Self:
        if not self.calibration:
            return self
        return replace(self, calibration=self.calibration if self._is_exact else None, cutoff=None)

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        if not tried.calibration:
            return self
        if self._is_exact:
            return self if tried.cutoff is None else tried
        if not self.calibration or self.calibration.gives_way_to(tried.calibration):
            return tried
        notes.add("calibration_kept", rows=tried.calibration.rows)
        return replace(self, cutoff=tried.cutoff) if self.cutoff is None else self

    def _ranking_scores(self, sample: ScoreSample) -> Facts:
        return {"positive": None, "cutoff": None, "auc": None, "average_precision": None, "cutoffs": []}

    def tally(self) -> ClassTally:
        return ClassTally(self.labels, self._ranking_scores)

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
        return self._columns(
            verdicts, verdicts.predicted, self.sign * verdicts.scores[:, 0] + 0, self.positive or 0
        )

    def likeliest(self, scores: Array, top: int) -> Array:
        """Return each row's ``top`` classes, the best first."""
        raise Refusal("top_of_two")

    def doubts(self, sample: ScoreSample) -> tuple[Array, dict[str, pa.Array]]:
        if not self.calibration:
            raise Refusal("fold_of_one_class")
        chances, names = (
            self.calibration.probabilities(sample.scores),
            pa.array(self.labels.names, pa.string()),
        )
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
        }

    def pack(self) -> dict:
        calibration = self.calibration and stored.pack(self.calibration)
        return {"labels": self.labels.pack(), "calibration": calibration, "cutoff": self.cutoff}

    def fits(self, width: int, labels: list[str]) -> bool:
        return all(self.labels.find(label) >= 0 for label in labels)

    @staticmethod
    def unpack(saved: dict) -> "Classes":
        fields = stored.take(
            saved, {"labels": dict, "calibration": dict | None, "cutoff": float | None}, "task"
        )
        calibration = None
        if fields["calibration"] is not None:
            calibration = stored.unpack(Calibration, fields["calibration"], "calibration")
        return Classes.of(Labels.unpack(fields["labels"]), calibration, fields["cutoff"])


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
        probabilities, predicted = self.calibration.probabilities(scored.scores), scored.predicted
        if self.cutoff is not None:
            flagged = probabilities[:, self.positive] >= self.cutoff
            predicted = np.where(flagged, self.positive, 1 - self.positive)
        return Verdicts(scored.scores, predicted, probabilities)

    def _ranking_for_cutoff(self, trial: TrialScores) -> Ranking:
        """A few rows of a class would give a noisy cutoff. Then the trial's own rows are scored, by folds."""
        held = trial.held_out
        if np.bincount(held.truth, minlength=2).min() * held.stride < _ENOUGH_OF_A_CLASS:
            sample = trial.cross_fitted()
            if sample and (ranking := self.ranking(sample, self.positive)).has_both:
                return ranking
        return self.ranking(held, self.positive)

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        task = super().calibrated(trial, goal, notes)
        if not (goal and task.calibration):
            return task
        if goal.kind == "probability":
            return task.with_cutoff(goal.level)
        threshold, met = self._ranking_for_cutoff(trial).threshold(goal)
        if not met:
            notes.warn("goal_missed", option="--cutoff", level=goal.level)
        chances = task.calibration.probabilities(np.array([[self.sign * threshold]]))
        return task.with_cutoff(float(chances[0, self.positive]))

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        task = super().after_trial(tried, goal, notes)
        return (
            task.with_cutoff(goal.level) if goal and goal.kind == "probability" and task.calibration else task
        )

    def with_cutoff(self, cutoff: float | None) -> Self:
        if cutoff is None:
            return self
        rule.check_probability("--cutoff", cutoff)
        if not self.calibration:
            raise Refusal("cutoff_uncalibrated")
        return replace(self, cutoff=float(cutoff))

    def note_decision(self, notes: Notes) -> None:
        if self.cutoff is not None:
            notes.add("by_cutoff", name=self.output_names[0], cutoff=self.cutoff)

    def _cutoff_table(self, sample: ScoreSample, calibration: Calibration) -> list[Facts]:
        chances = calibration.probabilities(sample.scores)[:, self.positive]
        positive, table = sample.truth == self.positive, []
        for cutoff in sorted({*_CUTOFFS, *([] if self.cutoff is None else [self.cutoff])}, reverse=True):
            flagged, hits = int((chances >= cutoff).sum()), int(positive[chances >= cutoff].sum())
            precision = hits / flagged if flagged else None
            table.append(
                {
                    "cutoff": cutoff,
                    "flagged": flagged * sample.stride,
                    "precision": precision,
                    "recall": hits / int(positive.sum()),
                    "lift": None if precision is None else precision / float(positive.mean()),
                }
            )
        return table

    def _ranking_scores(self, sample: ScoreSample) -> Facts:
        facts = super()._ranking_scores(sample) | {"positive": self.output_names[0], "cutoff": self.cutoff}
        if (ranking := self.ranking(sample, self.positive)).has_both:
            cutoffs = self._cutoff_table(sample, self.calibration) if self.calibration else []
            facts |= {"auc": ranking.auc, "average_precision": ranking.average_precision, "cutoffs": cutoffs}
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
        scores, rows, known = verdicts.scores, np.arange(len(truth)), truth < self.outputs
        true_scores = np.where(known, scores[rows, np.where(known, truth, 0)], scores.min(axis=1))
        return np.where(truth == verdicts.predicted, np.nan, scores[rows, verdicts.predicted] - true_scores)

    def ranking(self, sample: ScoreSample, k: int) -> Ranking:
        return Ranking.of(sample.scores[:, k], sample.truth == k)

    def check_goal(self, goal: Goal | None) -> None:
        if goal:
            raise Refusal("cutoff_of_many", classes=self.outputs)

    def likeliest(self, scores: Array, top: int) -> Array:
        return np.argsort(-scores, axis=1, kind="stable")[:, :top]

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        rows, columns = np.arange(len(verdicts.predicted)), {}
        ranks = self.likeliest(verdicts.scores, top).T if top > 1 else [verdicts.predicted]
        for rank, classes in enumerate(ranks, 1):
            for name, column in self._columns(
                verdicts, classes, verdicts.scores[rows, classes], classes
            ).items():
                columns[name if rank == 1 else f"{name}_{rank}"] = column
        return columns
