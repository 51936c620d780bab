"""How classes get their probabilities and their cutoff, and keep them when the model goes on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tasks.calibration import EXACT, Calibration
from rosenblatt.tasks.classes.targets import ClassTargets
from rosenblatt.tasks.cutoff import Goal, Ranking
from rosenblatt.tasks.decision import TaskDecision, TrialScores, Unit, Verdicts
from rosenblatt.tasks.sample import ScoreSample

ENOUGH_OF_A_CLASS = 500  # held-out rows, for choosing a cutoff on them alone
_CALIBRATION_ROWS = 50_000
_FEWEST_OF_A_CLASS = 25  # among a stream's latest rows, for calibrating on them


@dataclass(frozen=True, eq=False)
class ClassDecision(ClassTargets, TaskDecision):
    """The part of ``Classes`` that turns scores into classes, with what held-out rows have taught."""

    calibration: Calibration | None = None
    cutoff: float | None = None  # the probability from which the positive class is predicted

    sure_from: float | None = None  # the probability from which a prediction is marked as sure

    @property
    def _is_exact(self) -> bool:
        return self.calibration is not None and self.calibration.exact

    def learned_by(self, learner: Learner) -> Self:
        return replace(self, calibration=EXACT) if learner.gives_log_odds else self

    @property
    def unit(self) -> Unit:
        if self.calibration and self.calibration.slope:
            return Unit("log-odds", self.calibration.slope, self.calibration.offset)
        return Unit("score", 1.0)

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        return scores.argmax(axis=1)

    def decide(self, scored: Scored) -> Verdicts:
        certain = np.ones((len(scored.scores), 1)) if self._is_exact else None
        return Verdicts(scored.scores, np.zeros_like(scored.predicted), certain)

    def verdicts_on(self, sample: ScoreSample) -> Verdicts:
        return self.decide(Scored(sample.scores, self.predicted(sample.scores, False)))

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return self.sign * verdicts.scores[:, 0]

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.where(verdicts.predicted == (self.positive or 0), 1, -1)

    def likeliest(self, scores: Array, top: int) -> Array:
        """Return each row's ``top`` classes, the best first."""
        raise Refusal("top_of_two")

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

    def check_goal(self, goal: Goal | None) -> None:
        """Any goal may be asked for while a stream has shown only one or two classes."""

    def with_cutoff(self, cutoff: float | None) -> Self:
        """Return a copy of the task with this cutoff. If the cutoff is None, return the task itself."""
        if cutoff is not None:
            raise Refusal("cutoff_of_many", classes=self.strata)
        return self

    def _by_confidence(self, sample: ScoreSample) -> Ranking:
        verdicts = self.verdicts_on(sample)
        return Ranking.of(verdicts.confidences, verdicts.predicted == sample.truth, sample.weights)

    @property
    def standing_goal(self) -> Goal | None:
        if self.sure_from is not None:
            return Goal("sure", self.sure_from)
        return None if self.cutoff is None else Goal("probability", self.cutoff)

    def without_cutoff(self) -> Self:
        return replace(self, cutoff=None, sure_from=None)

    def needs_trial(self, goal: Goal | None) -> bool:
        return not self._is_exact or goal is not None

    def _fixed_at(self, goal: Goal) -> Self:
        return replace(self, sure_from=goal.level) if goal.marks_sure_rows else self.with_cutoff(goal.level)

    def _aimed_at(self, goal: Goal, trial: TrialScores, notes: Notes) -> Self:
        """Return a copy that marks as many rows as sure as the accuracy that the goal names allows."""
        sample = trial.held_out
        if len(sample.truth) * sample.stride < ENOUGH_OF_A_CLASS and (more := trial.cross_fitted()):
            sample = sample.followed_by(more)
        sure_from, met = self._by_confidence(sample).threshold(goal)
        if not met:
            notes.warn("accuracy_missed", option="--cutoff", level=goal.level)
        return replace(self, sure_from=sure_from)

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        sample = trial.held_out.at_most(_CALIBRATION_ROWS)
        calibration = self.calibration
        if not self._is_exact:
            calibration = Calibration.fit(sample.scores, sample.truth, sample.weights)
        elif goal:
            calibration = replace(EXACT, rows=len(sample.truth))
        task = replace(self, calibration=calibration)
        if not (goal and calibration and self.strata > 1):
            return task
        return task._fixed_at(goal) if goal.is_fixed else task._aimed_at(goal, trial, notes)

    @property
    def is_calibrated(self) -> bool:
        return self.calibration is not None

    @property
    def calibration_rows(self) -> int:
        return self.calibration.rows if self.calibration else 0

    def is_varied(self, targets: Array) -> bool:
        return len(counts := np.sort(np.bincount(targets))) > 1 and counts[:-1].sum() >= _FEWEST_OF_A_CLASS

    def uncalibrated(self) -> Self:
        if not self.calibration:
            return self
        return replace(self.without_cutoff(), calibration=self.calibration if self._is_exact else None)

    def _with_cutoff_of(self, other: Self) -> Self:
        """Return a copy that decides as a task with another calibration does."""
        return replace(self, sure_from=other.sure_from)

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        task = self
        if tried.calibration and (not self.calibration or self.calibration.gives_way_to(tried.calibration)):
            task = tried
        elif tried.calibration:
            if not self._is_exact:
                notes.add("calibration_kept", rows=tried.calibration_rows)
            if goal and not (goal.is_fixed or self.standing_goal):
                notes.warn("cutoff_from_few", rows=tried.calibration_rows)
                task = self._with_cutoff_of(tried)
        can_be_fixed = task.calibration and self.strata > 1
        return task._fixed_at(goal) if goal and goal.is_fixed and can_be_fixed else task
