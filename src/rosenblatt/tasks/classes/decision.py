"""How a classifier gets its probabilities and its cutoff, and keeps them when training continues."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tasks.calibration import EXACT, FEW_ROWS, Calibration, shifts_against
from rosenblatt.tasks.classes.targets import ClassTargets
from rosenblatt.tasks.cutoff import Goal, Ranking
from rosenblatt.tasks.decision import TaskDecision, TrialScores, Unit, Verdicts
from rosenblatt.tasks.sample import ScoreSample

ENOUGH_OF_A_CLASS = 500  # with fewer held-out rows, a cutoff is chosen with cross-validated scores
_MOST_DOUBTED_TEXTS = 0.16  # the share of held-out texts that may go unmarked, to catch off-topic ones
_CALIBRATION_ROWS = 50_000  # more held-out rows are thinned out
_FEWEST_OF_A_CLASS = 25  # recent rows outside the commonest class, before a stream calibrates on them


@dataclass(frozen=True, eq=False)
class ClassDecision(ClassTargets, TaskDecision):
    """The part of ``Classes`` that turns scores into predicted classes and probabilities.

    ``TwoClasses`` and ``ManyClasses`` override the methods that depend on the number of classes.
    """

    calibration: Calibration | None = None
    cutoff: float | None = None  # the probability from which the positive class is predicted
    sure_from: float | None = None  # the probability from which a prediction is marked as sure
    class_weights: Array | None = None  # of the fit that has just been made. They are not stored

    @property
    def _is_exact(self) -> bool:
        """Whether the learner's scores are log-odds already, so that no calibration has to be fitted."""
        return self.calibration is not None and self.calibration.exact

    @property
    def _scored_class(self) -> int:
        """The class that a single score stands for: the positive one, or else the only one."""
        return 0 if self.positive is None else self.positive

    def learned_by(self, learner: Learner) -> Self:
        if learner.gives_log_odds:
            return replace(self, calibration=EXACT)
        return self

    def trained_with(self, class_weights: Array | None) -> Self:
        task = replace(self, class_weights=class_weights)
        if not self.calibration or not self._is_exact or class_weights is None or self.strata < 2:
            return task
        return replace(task, calibration=self.calibration.shifted(shifts_against(class_weights)))

    @property
    def _shifts(self) -> Array | None:
        """What the probabilities of many classes add to the logits, to undo the classes' weights."""
        if self.class_weights is not None:
            return shifts_against(self.class_weights)
        return self.calibration.shifts if self.calibration else None

    @property
    def unit(self) -> Unit:
        if self.calibration and self.calibration.slope:
            return Unit("log-odds", self.calibration.slope, self.calibration.offset)
        return Unit("score", 1.0)

    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        return scores.argmax(axis=1)

    def decide(self, scored: Scored) -> Verdicts:
        """Predict class 0 for every row, as suits a stream that has shown only one class so far."""
        probabilities = np.ones((len(scored.scores), 1)) if self._is_exact else None
        return Verdicts(scored.scores, np.zeros_like(scored.predicted), probabilities)

    def verdicts_on(self, sample: ScoreSample) -> Verdicts:
        """Return the predictions and probabilities for a sample of stored scores."""
        predicted = self.predicted(sample.scores, tie_positive=False)
        return self.decide(Scored(sample.scores, predicted))

    def marked(self, verdicts: Verdicts) -> Verdicts:
        if self.sure_from is None:
            return verdicts
        return verdicts._replace(sure=verdicts.confidences >= self.sure_from)

    def sort_keys(self, verdicts: Verdicts) -> Array:
        return self.sign * verdicts.scores[:, 0]

    def leanings(self, verdicts: Verdicts) -> Array:
        return np.where(verdicts.predicted == self._scored_class, 1, -1)

    def likeliest(self, scores: Array, top: int) -> Array:
        """Return each row's ``top`` class numbers, the best first. This needs three or more classes."""
        raise Refusal("top_of_two")

    def _answer_columns(
        self, verdicts: Verdicts, classes: Array, scores: Array, probability_of: Array | int
    ) -> dict[str, pa.Array]:
        """Return the output columns "prediction", "score" and, if calibrated, "probability".

        ``classes`` and ``scores`` have the value to show for each row. ``probability_of`` is the class
        whose probability is shown: one for all rows, or one for each.
        """
        names = pa.array(self.labels.names, pa.string())
        columns = {"prediction": names.take(classes), "score": pa.array(scores)}
        if verdicts.probabilities is not None:
            rows = np.arange(len(classes))
            columns["probability"] = pa.array(verdicts.probabilities[rows, probability_of])
        return columns

    def _sure_column(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        """Return the output column "sure" by its name, or an empty dict if no rows are marked as sure."""
        sure = self.marked(verdicts).sure if verdicts.sure is None else verdicts.sure
        return {} if sure is None else {"sure": pa.array(sure)}

    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        if top > 1:
            raise Refusal("top_of_two")
        scores = self.sign * verdicts.scores[:, 0] + 0  # adding 0 turns -0.0 into 0.0
        columns = self._answer_columns(verdicts, verdicts.predicted, scores, self._scored_class)
        return columns | self._sure_column(verdicts)

    def probability_columns(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        if verdicts.probabilities is None:
            raise Refusal("needs_probabilities", flag="--all-probabilities")
        columns = zip(self.labels.names, verdicts.probabilities.T)
        return {f"probability_{name}": pa.array(column) for name, column in columns}

    def note_decision(self, notes: Notes) -> None:
        if self.calibration and self.calibration.shifts.size:
            notes.add("by_class_weights")

    def check_goal(self, goal: Goal | None) -> None:
        """Accept any ``--cutoff`` goal, since all apply to two classes and a stream may yet show a second."""

    def with_cutoff(self, cutoff: float | None) -> Self:
        if cutoff is not None:
            raise Refusal("cutoff_of_many", classes=self.strata)
        return self

    def _by_confidence(self, sample: ScoreSample) -> Ranking:
        """Rank rows by the probability of their predicted class, counting correct rows as the positives."""
        verdicts = self.verdicts_on(sample)
        is_correct = verdicts.predicted == sample.truth
        return Ranking.of(verdicts.confidences, is_correct, sample.weights)

    @property
    def standing_goal(self) -> Goal | None:
        if self.sure_from is not None:
            return Goal("sure", self.sure_from)
        if self.cutoff is not None:
            return Goal("probability", self.cutoff)
        return None

    def without_cutoff(self) -> Self:
        return replace(self, cutoff=None, sure_from=None)

    def needs_trial(self, goal: Goal | None) -> bool:
        return not self._is_exact or goal is not None

    def scores_depend_on_calibration(self, goal: Goal | None) -> bool:
        return not self._is_exact or (goal is not None and not goal.is_fixed)

    @property
    def _can_have_cutoff(self) -> bool:
        """Whether the task has probabilities, and more than one class to choose from."""
        return self.calibration is not None and self.strata > 1

    def _with_fixed_goal(self, goal: Goal) -> Self:
        """Return a copy whose cutoff, or threshold for sure rows, is the probability in ``goal``."""
        if goal.marks_sure_rows:
            return replace(self, sure_from=goal.level)
        return self.with_cutoff(goal.level)

    def _tuned_to(self, goal: Goal, trial: TrialScores, notes: Notes) -> Self:
        """Return a copy with the probability from which a prediction is "sure", or safe to use unchecked.

        It is the lowest threshold at which the marked held-out rows reach the goal's accuracy. For texts it
        is then raised toward the goal's level, because a text that fits no class tends to get a middling
        probability. The raise stops before more than ``_MOST_DOUBTED_TEXTS`` of the held-out texts are left
        unmarked.
        """
        sample = trial.held_out
        if len(sample.truth) * sample.stride / sample.design_effect < ENOUGH_OF_A_CLASS:
            cross_validated = trial.cross_fitted()
            if cross_validated:
                sample = sample.followed_by(cross_validated)
        ranking = self._by_confidence(sample)
        sure_from, is_met = ranking.threshold(goal)
        if not is_met:
            notes.warn("accuracy_missed", option="--cutoff", level=goal.level)
        sure_from = ranking.rounded(sure_from)
        if goal.is_for_texts:
            affordable = ranking.rounded(ranking.below(ranking.nearest_share(1 - _MOST_DOUBTED_TEXTS)))
            raised = min(goal.level, affordable)
            if raised > sure_from:
                notes.add("sure_raised", raised=raised, enough=sure_from)
                sure_from = raised
        return replace(self, sure_from=sure_from)

    def _fitted_calibration(self, sample: ScoreSample, trial: TrialScores) -> Calibration | None:
        """Fit a calibration to held-out scores and, if those are few, to cross-validated ones too."""
        if len(sample.truth) / sample.design_effect < FEW_ROWS:
            cross_validated = trial.cross_fitted()
            if cross_validated:
                sample = sample.followed_by(cross_validated)
        return Calibration.fit(sample.scores, sample.truth, sample.weights, self._shifts)

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        """Return a copy with probabilities fitted to the held-out scores, and a cutoff for any ``goal``."""
        sample = trial.held_out.at_most(_CALIBRATION_ROWS)
        calibration = self.calibration
        if not self._is_exact:
            calibration = self._fitted_calibration(sample, trial)
        elif calibration and goal:
            calibration = replace(calibration, rows=len(sample.truth))  # records what the cutoff rests on
        task = replace(self, calibration=calibration)
        if not goal or not task._can_have_cutoff:
            return task
        if goal.is_fixed:
            return task._with_fixed_goal(goal)
        return task._tuned_to(goal, trial, notes)

    @property
    def is_calibrated(self) -> bool:
        return self.calibration is not None

    @property
    def calibration_rows(self) -> int:
        return self.calibration.rows if self.calibration else 0

    def is_varied(self, targets: Array) -> bool:
        """Return whether enough of the targets lie outside the commonest class to calibrate on them."""
        commonest_size = np.bincount(targets).max(initial=0)
        return len(targets) - commonest_size >= _FEWEST_OF_A_CLASS

    def uncalibrated(self) -> Self:
        if not self.calibration:
            return self
        if self._is_exact:
            return self.without_cutoff()
        return replace(self.without_cutoff(), calibration=None)

    def _with_cutoff_of(self, other: Self) -> Self:
        """Return a copy that keeps its calibration, but takes the threshold for sure rows from ``other``."""
        return replace(self, sure_from=other.sure_from)

    def _keeping_calibration(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        """Return the task with its old calibration, when training continued on too few rows to replace it.

        ``tried`` is the task as calibrated on those few rows. Its cutoff is taken only if ``goal`` asks for a
        tuned cutoff and this task has none yet.
        """
        if not self._is_exact:
            notes.add("calibration_kept", rows=tried.calibration_rows)
        if goal and not goal.is_fixed and not self.standing_goal:
            notes.warn("cutoff_from_few", rows=tried.calibration_rows)
            return self._with_cutoff_of(tried)
        return self

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        """Return the task that the trial calibrated, unless the existing calibration rests on more rows."""
        if not tried.calibration:
            task = self
        elif not self.calibration or self.calibration.gives_way_to(tried.calibration):
            task = tried
        else:
            task = self._keeping_calibration(tried, goal, notes)
        if goal and goal.is_fixed and task._can_have_cutoff:
            return task._with_fixed_goal(goal)
        return task
