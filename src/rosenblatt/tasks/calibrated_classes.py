"""How a task of classes gets its probabilities and its cutoff, and keeps them when the model goes on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.tasks.calibration import EXACT, Calibration
from rosenblatt.tasks.cutoff import Goal, Ranking
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task, TrialScores, Unit, Verdicts

ENOUGH_OF_A_CLASS = 500  # held-out rows, for choosing a cutoff on them alone
_CALIBRATION_ROWS = 50_000
_FEWEST_OF_A_CLASS = 25  # among a stream's latest rows, for calibrating on them


@dataclass(frozen=True, eq=False)
class CalibratedClasses(Task):
    """The part of ``Classes`` that is learned from held-out rows."""

    labels: Labels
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

    def verdicts_on(self, sample: ScoreSample) -> Verdicts:
        return self.decide(Scored(sample.scores, self.predicted(sample.scores, False)))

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
