"""From a dataset to a model: a trial fit, which held-out rows score and calibrate, and the final fit."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.loop import Watch
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.structure import Structure
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile
from rosenblatt.tables.splines import Spline
from rosenblatt.tables.terms import Line
from rosenblatt.tasks.calibration import FEW_ROWS
from rosenblatt.tasks.cutoff import Goal, goal_of, share_of_training_rows
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task
from rosenblatt.training import folds, run
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split
from rosenblatt.training.keeping_up import keep_up
from rosenblatt.training.run import Fit, Watcher
from rosenblatt.training.scoring.evaluation import Evaluation, evaluate_rows, sample_scores
from rosenblatt.training.validation_folds import cross_fitting_folds

_FEWEST_ROWS = 10  # of fewer, none is held out
_NO_EFFECT = 1e-9
_FEW_WEIGHTS = 2**23  # so few that a second model in memory is no burden


class Trained(NamedTuple):
    model: Model
    advice: Message | None  # the learner's warning about its fit
    trial: Evaluation | None = None  # on the held-out rows


class _Trial(NamedTuple):
    evaluation: Evaluation  # of the held-out rows, on which its task has been calibrated
    share: float | None  # of its own rows that the final model should flag, if the goal is a share


@dataclass
class _TrialScores:
    held_out: ScoreSample
    dataset: Dataset
    learner: Learner | None  # None if the trial's rows cannot be scored by folds
    watchers: Sequence[Watcher]

    def cross_fitted(self) -> ScoreSample | None:
        if not self.learner:
            return None
        rows = self.dataset.in_memory()
        assert rows.block.held is not None
        kept = np.flatnonzero(~rows.block.held)
        splits = []
        for inner in cross_fitting_folds(self.dataset.splitter.take(kept), rows.block.labels[kept]):
            splits.append(Split(*np.zeros((2, rows.block.rows.count), bool)))
            splits[-1].trained[kept], splits[-1].tested[kept] = inner
        if not splits:
            return None
        sample = folds.out_of_fold(rows, self.learner, splits, self.watchers)
        weights = rows.block.weights
        return sample if weights is None else replace(sample, weights=weights[sample.rows])

    def features(self, positions: Array) -> tuple[Rows, Structure]:
        parts = []
        found = []
        for block in map(self.dataset.rows.load, range(self.dataset.rows.size)):
            numbers = np.arange(block.rows.count) if block.numbers is None else block.numbers
            wanted = np.isin(numbers, positions)
            parts.append(block.rows.matrix()[wanted])
            found.append(numbers[wanted])
        X = sparse.vstack(parts, "csr")[np.argsort(np.concatenate(found))]
        return Rows(X), self.dataset.layout.structure


@dataclass
class Fitting:
    dataset: Dataset
    learner: Learner
    request: Request
    shown: Sequence[Watcher] = ()  # of two fits side by side, these follow only the final one
    watchers: Sequence[Watcher] = ()
    scored: bool = True  # False: no trial is made unless the model has something to learn from one
    holds_out: bool = True  # False if the user asked for no held-out rows, and so for no probabilities
    unseen: ScoreSample | None = None  # scores from the folds on which the learner was chosen

    @cached_property
    def _calibrated_on_folds(self) -> Task | None:
        """The task with what those folds can teach it, which spares a trial the work."""
        if not (self.unseen and self.holds_out):
            return None
        scores = _TrialScores(self.unseen, self.dataset, None, ())
        return self.dataset.task.calibrated_on_folds(scores, self.request.notes)

    @cached_property
    def _earlier_goal(self) -> Goal | None:
        """The goal of the model that goes on, unless its cutoff spoke for another positive class."""
        if not (base := self.request.base):
            return None
        goal = goal_of(base.settings.cutoff if base.settings else None) or base.task.standing_goal
        keeps_meaning = base.task.output_names == self.dataset.task.output_names
        return goal if goal and (keeps_meaning or goal.marks_sure_rows) else None

    @property
    def _goal(self) -> Goal | None:
        return self.request.goal or self._earlier_goal

    def _start(self) -> Model:
        data = self.dataset
        base = self.request.base
        if base is None:
            return run.started(self.learner, data.layout, data.task)
        model = run.grown(base, data.layout, data.task, data.moved)
        if self._goal is None or self._goal != self._earlier_goal:
            model.task = model.task.without_cutoff()
        return replace(model, learner=self.learner, state=self.learner.continued(model.state).copy("F"))

    def _fit(self, trial: bool, watchers: Sequence[Watcher]) -> Trained:
        model = self._start()
        rows = self.dataset.rows
        if not self.request.is_stream:
            return Trained(model, run.fit(model, rows, trial, watchers))
        assert isinstance(rows, OneBlock)
        run.one_pass(model, rows, trial)
        return Trained(model, None)

    def _trial(self, watchers: Sequence[Watcher], of_folds: Sequence[Watcher] = ()) -> _Trial:
        model = self._fit(True, watchers).model
        data = self.dataset
        goal = self._goal
        share = None
        sample = sample_scores(model, data.rows, "held out")
        refittable = self.learner.lighter() if data.rows.in_memory and not self.request.base else None
        scores = _TrialScores(sample, data, refittable, of_folds)
        model.task = self._calibrated_on_folds or model.task.uncalibrated().calibrated(
            scores, goal, self.request.notes
        )
        if goal and goal.kind == "share":
            trained = sample_scores(model, data.rows, "not held out")
            sign = model.task.sign
            share = share_of_training_rows(
                goal.level, sign * trained.scores[:, 0], sign * sample.scores[:, 0]
            )
        return _Trial(evaluate_rows(model, data.rows, "held out"), share)

    def _both_at_once(self) -> tuple[_Trial, Trained]:
        abandoned = Event()

        def give_up(*_: object) -> None:
            if abandoned.is_set():
                raise CancelledError

        @contextmanager
        def until_abandoned(fit: Fit) -> Iterator[Watch]:
            yield give_up

        with ThreadPoolExecutor(1) as pool:
            try:
                trial = pool.submit(self._trial, [*self.watchers, until_abandoned], [until_abandoned])
                final = self._fit(False, [*self.shown, *self.watchers])
                return trial.result(), final
            finally:
                abandoned.set()  # so that Ctrl-C need not wait for the trial's end

    def _can_run_side_by_side(self) -> bool:
        data = self.dataset
        is_small = data.layout.width * data.task.strata <= _FEW_WEIGHTS
        # Two threads that drew from one generator would race for its numbers.
        is_seeded = isinstance(self.learner.random_state, int)
        return data.rows.in_memory and is_small and is_seeded and not self.request.resources.checkpoint

    def _profile(self, model: Model) -> Profile | None:
        data = self.dataset
        base = self.request.base
        if not (data.profile and data.sample) or (base and not base.profile):  # that one predicts as it did
            return None
        profile = base.profile.joined(data.profile, data.moved) if base and base.profile else data.profile
        typed = data.sample
        rows = len(data.sample_targets) if data.sample_targets is not None else 0

        def sample(most: int) -> Encoded:
            some = typed.take(np.arange(0, rows, 1 + rows // most))
            return Encoded(model.schema.encode(some), some)

        if profile.text_effects is data.profile.text_effects:  # most of the profile's rows are new
            replace(model, profile=profile).explanation.measure(sample)
        return profile

    def _calibrate(self, model: Model, trial: _Trial | None) -> None:
        """Give the final model what the trial learned or, after a small batch, what the latest rows show."""
        data = self.dataset
        base = self.request.base
        notes = self.request.notes
        tried = trial.evaluation.task if trial else self._calibrated_on_folds or data.task
        model.task = task = model.task.after_trial(tried, self._goal, notes)
        is_renewed = tried.is_calibrated and task.calibration_rows == tried.calibration_rows
        if is_renewed and trial and trial.share is not None:
            # The final model's scores differ in size from the trial's, and a share needs no labels.
            model.task = task.flagging(trial.share, sample_scores(model, data.rows, "all"), notes)
        if not base or base.early or not (self.holds_out or task.is_calibrated):
            return
        if task.strata != base.task.strata or (is_renewed and task.calibration_rows >= FEW_ROWS):
            model.recent = None
        else:
            before = run.grown(base, data.layout, data.task, data.moved)
            keep_up(model, sample_scores(before, data.rows, "all"), self._goal, notes)

    def _warn_of_flat_columns(self, model: Model) -> None:
        """A direction that the rows go against leaves its column with no effect."""
        if self.request.base or not self.request.settings.directions:
            return
        for n, size in model.explanation.importances():
            term = model.schema.terms[n]
            if isinstance(term, Line | Spline) and term.direction and size < _NO_EFFECT:
                place = Place(column=term.column.name)
                subject = model.task.output_names[0]
                self.request.notes.warn("held_flat", place, subject=subject)

    def run(self) -> Trained:
        data = self.dataset
        request = self.request
        watchers = [*self.shown, *self.watchers]
        data.task.check_goal(request.goal)
        teaches = not self._calibrated_on_folds and data.task.learned_by(self.learner).needs_trial(self._goal)
        is_useful = self.scored or teaches
        if not (is_useful and data.rows.counts.held.any()) or data.store.count < _FEWEST_ROWS:
            trial = None
            final = self._fit(False, watchers)
        elif self._can_run_side_by_side():
            trial, final = self._both_at_once()
        else:
            trial = self._trial(watchers)
            final = self._fit(False, watchers)
        model = final.model
        self._calibrate(model, trial)
        if not model.task.standing_goal and request.goal and not request.is_stream:
            raise Refusal("cutoff_needs_rows")
        if not model.task.standing_goal and request.base and (dropped := request.base.task.standing_goal):
            request.notes.warn("cutoff_dropped", cutoff=dropped.level)
        has_far_values = any(note.kind == "far_values" for note in request.notes)
        if request.base and self.learner.counts_updates and has_far_values:
            request.notes.warn("far_values_learned")
        model.profile = self._profile(model)
        self._warn_of_flat_columns(model)
        return final._replace(trial=trial.evaluation if trial else None)
