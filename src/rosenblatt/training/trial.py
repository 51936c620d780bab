"""From a dataset to a calibrated model, by a trial fit and a final fit.

The trial fit leaves out the held-out rows, which then score it and calibrate its probabilities, its cutoff or
its ranges. No row is scored by a calibration that it had a part in. The final fit learns from all rows,
and takes over that calibration.
"""

from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.model.familiarity import least_known_shares
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile
from rosenblatt.tables.splines import Spline
from rosenblatt.tables.terms import Line
from rosenblatt.tasks.calibration import FEW_ROWS
from rosenblatt.tasks.cutoff import Goal, share_of_training_rows
from rosenblatt.tasks.sample import ScoreSample, mean_group_size
from rosenblatt.tasks.task import Task
from rosenblatt.training import run
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.keeping_up import keep_up, standing_goal_of, suited_goal
from rosenblatt.training.run import Watcher
from rosenblatt.training.scoring.cross_calibration import calibrated_by_part
from rosenblatt.training.scoring.evaluation import Evaluation, evaluate_rows, sample_scores
from rosenblatt.training.timing.calibration import evaluate_backtest, widening_task
from rosenblatt.training.timing.scoring import Dated
from rosenblatt.training.trial_scores import DatasetScores
from rosenblatt.training.watchers import calling

FEWEST_TRIAL_ROWS = 10  # a smaller dataset gets no trial fit
_NO_EFFECT = 1e-9  # a term whose importance is below this is flat
_FEW_WEIGHTS = 2**23  # up to here, a second model in memory is no burden


class Trained(NamedTuple):
    """A fitted model, with what its training found."""

    model: Model
    advice: Message | None  # the learner's warning about its fit
    trial: Evaluation | None = None  # of the trial fit on the held-out rows, if there was one


class _Trial(NamedTuple):
    """What the final model takes over from the trial fit."""

    evaluation: Evaluation  # on the held-out rows. Its task is calibrated on them
    flagged_share: float | None  # of its training rows that the final model should flag, for a goal "share"


@dataclass
class Fitting:
    """The fits that turn a dataset into a calibrated model. Call ``run`` to make them."""

    dataset: Dataset
    learner: Learner
    request: Request
    progress_watchers: Sequence[Watcher] = ()  # if both fits run at once, these follow only the final one
    watchers: Sequence[Watcher] = ()  # these follow both fits
    needs_score: bool = True  # if False, a trial fit is made only when calibration needs one
    holds_out: bool = True  # False if the user asked for no held-out rows, and so for no probabilities
    fold_scores: ScoreSample | None = None  # from the validation folds on which the learner was chosen
    dated: Dated = Dated()  # a backtest takes the place of the trial fit

    def run(self) -> Trained:
        """Make the final fit, and a trial fit if one is of use, and return the calibrated final model."""
        self.dataset.task.check_goal(self.request.goal)
        watchers = [*self.progress_watchers, *self.watchers]
        if self.dated.backtest:
            final = self._fit(trial=False, watchers=watchers)
            evaluation = evaluate_backtest(self.dated.backtest, final.model, self._goal, self.request.notes)
            trial: _Trial | None = _Trial(evaluation, flagged_share=None)
        elif not self._wants_trial():
            trial = None
            final = self._fit(trial=False, watchers=watchers)
        elif self._can_fit_both_at_once():
            trial, final = self._fit_both_at_once()
        else:
            trial = self._run_trial(watchers)
            final = self._fit(trial=False, watchers=watchers)
        model = final.model
        self._calibrate(model, trial)
        model.task = widening_task(model)
        self._check_cutoff(model)
        model.profile = self._profile(model)
        self._warn_of_flat_columns(model)
        return Trained(model, final.advice, trial.evaluation if trial else None)

    @cached_property
    def _calibrated_on_folds(self) -> Task | None:
        """The task calibrated on ``fold_scores``, or None if only a trial fit can calibrate it."""
        if not self.fold_scores or not self.holds_out:
            return None
        scores = DatasetScores(self.fold_scores, self.dataset)
        return self.dataset.task.calibrated_on_folds(scores, self.request.notes)

    @cached_property
    def _earlier_goal(self) -> Goal | None:
        """The cutoff goal, such as a recall of 0.9, of the model that this run continues.

        It is None if there is no goal, or if the goal was meant for another positive class.
        """
        base = self.request.base
        if not base:
            return None
        goal = standing_goal_of(base)
        has_same_outputs = base.task.output_names == self.dataset.task.output_names
        if goal and (has_same_outputs or goal.marks_sure_rows):
            return goal
        return None

    @property
    def _goal(self) -> Goal | None:
        """The goal for the cutoff: the one that the user gave, or else that of the base model."""
        return self.request.goal or self._earlier_goal

    def _wants_trial(self) -> bool:
        """Return True if the score or the calibration needs a trial fit, and the rows allow one."""
        data = self.dataset
        is_calibrated = self._calibrated_on_folds is not None
        calibration_needs_trial = not is_calibrated and data.task.learned_by(self.learner).needs_trial(
            self._goal
        )
        if not self.needs_score and not calibration_needs_trial:
            return False
        return bool(data.rows.counts.held.any()) and data.store.count >= FEWEST_TRIAL_ROWS

    def _starting_model(self) -> Model:
        """Return an untrained model, or a copy of the base model with any new classes and features."""
        data = self.dataset
        base = self.request.base
        if base is None:
            return run.started(self.learner, data.layout, data.task)
        model = run.grown(base, data.layout, data.task, data.moved)
        if self._goal is None or self._goal != self._earlier_goal:
            model.task = model.task.without_cutoff()
        state = self.learner.continued(model.state).copy("F")
        return replace(model, learner=self.learner, state=state)

    def _fit(self, trial: bool, watchers: Sequence[Watcher]) -> Trained:
        """Fit one model, without the held-out rows if it is a ``trial``. A stream's batch gets one pass."""
        model = self._starting_model()
        model.horizon = self.dated.horizon
        rows = self.dataset.rows
        if self.request.is_stream:
            assert isinstance(rows, OneBlock)
            run.one_pass(model, rows, trial)
            advice = None
        else:
            advice = run.fit(model, rows, trial, watchers)
        model.task = model.task.trained_with(run.class_weights_of(model))
        return Trained(model, advice)

    def _run_trial(self, watchers: Sequence[Watcher], fold_watchers: Sequence[Watcher] = ()) -> _Trial:
        """Fit a model without the held-out rows, and return its calibration and its scores on those rows.

        ``fold_watchers`` follow any further fits that the calibration makes on folds.
        """
        model = self._fit(trial=True, watchers=watchers).model
        data = self.dataset
        goal = suited_goal(self._goal, data.layout)
        held_out = sample_scores(model, data.rows, "held out")
        if data.splitter.groups is not None:  # many rows of a few groups are still few to calibrate on
            held_out.design_effect = mean_group_size(data.splitter.groups[held_out.rows])
        part_tasks = None
        if self._calibrated_on_folds:
            model.task = self._calibrated_on_folds
        else:
            can_cross_fit = data.rows.in_memory and not self.request.base
            fold_learner = self.learner.lighter() if can_cross_fit else None
            scores = DatasetScores(held_out, data, fold_learner, fold_watchers)
            uncalibrated = model.task.uncalibrated()
            model.task = uncalibrated.calibrated(scores, goal, self.request.notes)
            if self.needs_score and uncalibrated.scores_depend_on_calibration(goal):
                part_tasks = calibrated_by_part(uncalibrated, scores, goal, data.splitter.groups)
        flagged_share = None
        if goal and goal.kind == "share":
            trained = sample_scores(model, data.rows, "not held out")
            sign = model.task.sign
            flagged_share = share_of_training_rows(
                goal.level, sign * trained.scores[:, 0], sign * held_out.scores[:, 0]
            )
        return _Trial(evaluate_rows(model, data.rows, "held out", part_tasks), flagged_share)

    def _can_fit_both_at_once(self) -> bool:
        """Return True if the trial fit and the final fit may run on two threads."""
        data = self.dataset
        if not data.rows.in_memory or self.request.resources.checkpoint:
            return False
        weights = data.layout.width * max(data.task.strata, data.task.outputs)
        return weights <= _FEW_WEIGHTS and run.can_fit_in_parallel(self.learner)

    def _fit_both_at_once(self) -> tuple[_Trial, Trained]:
        """Make the trial fit on a second thread while this thread makes the final fit."""
        abandoned = Event()

        def stop_if_abandoned() -> None:
            if abandoned.is_set():
                raise CancelledError

        stopper = calling(stop_if_abandoned)
        with ThreadPoolExecutor(1) as pool:
            try:
                trial = pool.submit(self._run_trial, [*self.watchers, stopper], [stopper])
                final = self._fit(trial=False, watchers=[*self.progress_watchers, *self.watchers])
                return trial.result(), final
            finally:
                abandoned.set()  # so that Ctrl-C need not wait for the trial's end

    def _calibrate(self, model: Model, trial: _Trial | None) -> None:
        """Give the final model the calibration that the trial fit or the validation folds have found.

        A model that continues a stream also keeps up through batches that are too small for either.
        """
        notes = self.request.notes
        if trial:
            measured = trial.evaluation.task
        else:
            measured = self._calibrated_on_folds or self.dataset.task
        model.task = model.task.after_trial(measured, self._goal, notes)
        model.task = model.task.trained_with(run.class_weights_of(model))
        # The base model's calibration may have stayed, if it rests on more rows than this run measured.
        is_renewed = measured.is_calibrated and model.task.calibration_rows == measured.calibration_rows
        is_well_renewed = is_renewed and model.task.calibration_rows >= FEW_ROWS
        if is_renewed and trial and trial.flagged_share is not None:
            # The final model's scores differ in size from the trial's, and a share needs no labels.
            scores = sample_scores(model, self.dataset.rows, "all")
            model.task = model.task.flagging(trial.flagged_share, scores, notes)
        self._update_recent_scores(model, is_well_renewed)

    def _update_recent_scores(self, model: Model, is_well_renewed: bool) -> None:
        """Keep the base model's scores of the new rows, so that enough small batches can recalibrate it.

        They are fair, since the base model had not seen those rows. The kept scores are dropped instead if
        the classes have changed, or if ``is_well_renewed``: this run has recalibrated the model on enough
        rows.
        """
        data = self.dataset
        base = self.request.base
        wants_calibration = self.holds_out or model.task.is_calibrated
        if not base or base.early or not wants_calibration:
            return
        # No file could store the recent targets of several labels, whose numbers last for one run.
        if is_well_renewed or model.task.takes_several or model.task.strata != base.task.strata:
            model.recent = None
            return
        before = run.grown(base, data.layout, data.task, data.moved)
        keep_up(model, sample_scores(before, data.rows, "all"), self._goal, self.request.notes)

    def _check_cutoff(self, model: Model) -> None:
        """If the final model has no cutoff, refuse a run that asked for one, or warn that one was lost."""
        request = self.request
        if model.task.standing_goal:
            return
        if request.goal and not request.is_stream:
            raise Refusal("cutoff_needs_rows")
        if request.base and request.base.task.standing_goal:
            request.notes.warn("cutoff_dropped", cutoff=request.base.task.standing_goal.level)

    def _profile(self, model: Model) -> Profile | None:
        """Return the column statistics of all rows that the final model has learned, earlier runs included.

        Return None if the rows are not from a table, or if the run continues a model without a profile.
        """
        data = self.dataset
        base = self.request.base
        if not data.profile or not data.sample:
            return None
        if not base:
            profile = data.profile
        elif base.profile:
            profile = base.profile.joined(data.profile, data.moved)
        else:  # a profile would change how the base model predicts unseen categories
            return None
        sample = data.sample
        sampled_rows = sample.values.shape[1]

        def encoded_sample(limit: int) -> Encoded:
            thinned = sample.take(np.arange(0, sampled_rows, 1 + sampled_rows // limit))
            return Encoded(model.schema.encode(thinned), thinned)

        # ``joined`` keeps the text statistics of the side with more rows, so this tells which side that is.
        is_mostly_new = profile.text_effects is data.profile.text_effects
        if is_mostly_new:
            profile.least_known = least_known_shares(model.schema, sample, data.profile.rows)
            replace(model, profile=profile).explanation.measure(encoded_sample)
        return profile

    def _warn_of_flat_columns(self, model: Model) -> None:
        """Warn of each column that has no effect because the rows go against its required direction."""
        if self.request.base or not self.request.settings.directions:
            return
        for n, importance in model.explanation.importances():
            term = model.schema.terms[n]
            if isinstance(term, Line | Spline) and term.direction and importance < _NO_EFFECT:
                place = Place(column=term.column.name)
                self.request.notes.warn("held_flat", place, subject=model.task.output_names[0])
