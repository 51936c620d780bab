"""How each label gets its probability and its cutoff, and keeps them when training continues."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt import rule
from rosenblatt.engine.learner import AUTO, Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import TaskDecision, TrialScores, Unit, Verdicts
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.several_labels.calibration import LabelCalibration, choose_cutoffs
from rosenblatt.tasks.several_labels.targets import SetTargets

_BEST_F1 = Goal("f1")  # the goal of the cutoffs, unless the user names another
GOALS = ("probability", "f1", "recall", "precision")
_ENOUGH_ROWS = 2_000  # with fewer held out, cross-validated scores join them
# On many rows, a perceptron's later epochs only learn the labels that people forgot or gave by mistake.
_MANY_ROWS = 20_000
_EPOCHS_OF_MANY_ROWS = 5


def _sample_to_calibrate_on(trial: TrialScores) -> ScoreSample:
    """Return the held-out scores and, if those are few, cross-validated scores of the other rows."""
    held_out = trial.held_out
    if held_out.offered >= _ENOUGH_ROWS:
        return held_out
    cross_validated = trial.cross_fitted()
    return held_out.followed_by(cross_validated) if cross_validated else held_out


@dataclass(frozen=True, eq=False)
class LabelDecision(SetTargets, TaskDecision):
    """The part of ``SeveralLabels`` that says which labels a row gets. Its predictions are (rows, labels)."""

    calibration: LabelCalibration | None = None
    cutoffs: Array | None = None  # the probability from which each label is given. Without, a score above 0
    goal: Goal = _BEST_F1  # for which the cutoffs are chosen

    @property
    def _is_exact(self) -> bool:
        """Whether the learner's scores are log-odds already, so that no calibration has to be fitted."""
        return self.calibration is not None and self.calibration.exact

    def suited(self, learner: Learner, rows: int) -> Learner:
        if learner.max_iter == AUTO and learner.counts_updates and rows >= _MANY_ROWS:
            return replace(learner, max_iter=_EPOCHS_OF_MANY_ROWS)
        return learner

    def learned_by(self, learner: Learner) -> Self:
        if learner.gives_log_odds:
            return replace(self, calibration=LabelCalibration.of_log_odds(self.outputs))
        return self

    @property
    def unit(self) -> Unit:
        if not self.calibration:
            return Unit("score", 1.0)
        slopes = self.calibration.slopes
        return Unit("log-odds", float(slopes.mean()), own=(slopes, self.calibration.offsets))

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        return scores > 0

    def decide(self, scored: Scored) -> Verdicts:
        scores = scored.scores
        if not self.calibration:
            return Verdicts(scores, scores > 0, None)
        probabilities = self.calibration.probabilities(scores)
        predicted = scores > 0 if self.cutoffs is None else probabilities >= self.cutoffs
        return Verdicts(scores, predicted, probabilities)

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return verdicts.strengths.max(axis=1)

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.ones(len(verdicts.predicted), int)

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        """Return each row's list of labels, the likeliest first, and the list of their probabilities."""
        if top > 1:
            raise Refusal("top_of_labels")
        rows, labels = verdicts.given_labels()
        row_starts = np.searchsorted(rows, np.arange(len(verdicts.predicted) + 1)).astype(np.int32)
        values = {"prediction": pa.array(self.labels.names, pa.string()).take(labels)}
        if verdicts.probabilities is not None:
            values["probabilities"] = pa.array(verdicts.probabilities[rows, labels])
        return {name: pa.ListArray.from_arrays(row_starts, items) for name, items in values.items()}

    def probability_columns(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        if verdicts.probabilities is None:
            raise Refusal("needs_probabilities", flag="--all-probabilities")
        columns = zip(self.labels.names, verdicts.probabilities.T)
        return {f"probability_{name}": pa.array(column) for name, column in columns}

    def check_goal(self, goal: Goal | None) -> None:
        if goal and goal.kind not in GOALS:
            raise Refusal("goal_of_labels", goal=goal.kind)

    @property
    def standing_goal(self) -> Goal | None:
        return None if self.cutoffs is None else self.goal

    def with_cutoff(self, cutoff: float | None) -> Self:
        """Return a copy that gives every label from this one probability up. None changes nothing."""
        if cutoff is None:
            return self
        rule.check_probability("--cutoff", cutoff)
        if not self.calibration:
            raise Refusal("needs_probabilities", flag="--cutoff")
        return replace(
            self, cutoffs=np.full(self.outputs, float(cutoff)), goal=Goal("probability", float(cutoff))
        )

    def scores_depend_on_calibration(self, goal: Goal | None) -> bool:
        return True

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        """Return a copy with each label's calibration and cutoff fitted to the trial's held-out scores.

        The cutoffs aim at ``goal``, by default the best F1. If no goal is given and the task already has
        cutoffs, they are kept, so that a cross-validation scores the very cutoffs that the model uses.
        """
        sample = _sample_to_calibrate_on(trial)
        has_label = self.indicators(sample.truth)
        if has_label.all() or not has_label.any():
            return self
        if self.calibration and self._is_exact:
            calibration = replace(self.calibration, rows=len(has_label))
        else:
            calibration = LabelCalibration.fit(sample.scores, has_label, sample.weights)
        task = replace(self, calibration=calibration)
        if not goal and self.cutoffs is not None:
            return task
        goal = goal or self.goal
        if goal.is_fixed:
            return task.with_cutoff(goal.level)
        probabilities = calibration.probabilities(sample.scores)
        cutoffs, is_missed = choose_cutoffs(probabilities, has_label, sample.weights, goal)
        if is_missed.any():
            names = tuple(self.labels.names[k] for k in np.flatnonzero(is_missed))
            notes.warn("labels_miss_goal", option="--cutoff", level=goal.level, names=names)
        return replace(task, cutoffs=cutoffs, goal=goal)

    @property
    def is_calibrated(self) -> bool:
        return self.calibration is not None

    @property
    def calibration_rows(self) -> int:
        return self.calibration.rows if self.calibration else 0

    def uncalibrated(self) -> Self:
        calibration = self.calibration if self._is_exact else None
        return replace(self, calibration=calibration, cutoffs=None)

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        """Return the task that the trial calibrated, unless the existing calibration rests on more rows."""
        if not tried.calibration or tried.cutoffs is None:
            task = self
        elif tried.calibration.rows >= min(self.calibration_rows / 2, _ENOUGH_ROWS):
            task = tried
        elif tried.goal != self.goal and not tried.goal.is_fixed:
            notes.warn("cutoff_from_few", rows=tried.calibration.rows)
            task = tried
        else:
            notes.add("calibration_kept", rows=tried.calibration.rows)
            task = self
        if goal and goal.is_fixed and task.calibration:
            return task.with_cutoff(goal.level)
        return task
