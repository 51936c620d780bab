"""From a dataset to a model: a trial fit, which held-out rows score and calibrate, and the final fit."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.loop import Watch
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.structure import Structure
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training import folds, run
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split
from rosenblatt.training.run import Fit, Watcher
from rosenblatt.training.scoring.evaluation import Evaluation, evaluate_rows

_FEWEST_ROWS = 10  # of fewer, none is held out
_FEW_WEIGHTS = 2**23  # so few that a second model in memory is no burden


class Trained(NamedTuple):
    model: Model
    advice: Message | None  # the learner's warning about its fit
    trial: Evaluation | None = None  # on the held-out rows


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
        kept, splits = np.flatnonzero(~rows.block.held), []
        for inner in self.dataset.splitter.take(kept).up_to(folds.INNER_FOLDS, rows.block.labels[kept]):
            splits.append(Split(*np.zeros((2, rows.block.rows.count), bool)))
            splits[-1].trained[kept], splits[-1].tested[kept] = inner
        return folds.out_of_fold(rows, self.learner, splits, self.watchers) if splits else None

    def features(self, positions: Array) -> tuple[Rows, Structure]:
        parts, found = [], []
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

    def _start(self) -> Model:
        data, base = self.dataset, self.request.base
        if base is None:
            return run.started(self.learner, data.layout, data.task)
        model = run.grown(base, data.layout, data.task, data.moved)
        return replace(model, learner=self.learner, state=self.learner.continued(model.state).copy("F"))

    def _fit(self, trial: bool, watchers: Sequence[Watcher]) -> Trained:
        model, rows = self._start(), self.dataset.rows
        if not self.request.is_stream:
            return Trained(model, run.fit(model, rows, trial, watchers))
        assert isinstance(rows, OneBlock)
        run.one_pass(model, rows, trial)
        return Trained(model, None)

    def _trial(self, watchers: Sequence[Watcher], of_folds: Sequence[Watcher] = ()) -> Evaluation:
        """Return the held-out rows' evaluation, whose task has been calibrated on them."""
        model, data, request = self._fit(True, watchers).model, self.dataset, self.request
        model.task = model.task.uncalibrated()
        sample = evaluate_rows(model, data.rows, held_only=True).sample
        refittable = self.learner.lighter() if data.rows.in_memory and not request.base else None
        model.task = model.task.calibrated(
            _TrialScores(sample, data, refittable, of_folds), request.goal, request.notes
        )
        return evaluate_rows(model, data.rows, held_only=True)

    def _both_at_once(self) -> tuple[Evaluation, Trained]:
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
        data, base = self.dataset, self.request.base
        if not (data.profile and data.sample) or (base and not base.profile):  # that one predicts as it did
            return None
        profile = base.profile.joined(data.profile, data.moved) if base and base.profile else data.profile
        typed, rows = data.sample, len(data.sample_targets) if data.sample_targets is not None else 0

        def sample(most: int) -> Encoded:
            some = typed.take(np.arange(0, rows, 1 + rows // most))
            return Encoded(model.schema.encode(some), some)

        if profile.text_effects is data.profile.text_effects:  # most of the profile's rows are new
            replace(model, profile=profile).explanation.measure(sample)
        return profile

    def run(self) -> Trained:
        data, request, watchers = self.dataset, self.request, [*self.shown, *self.watchers]
        data.task.check_goal(request.goal)
        is_useful = self.scored or data.task.learned_by(self.learner).needs_trial(request.goal)
        if not (is_useful and data.rows.counts.held.any()) or data.store.count < _FEWEST_ROWS:
            trial, final = None, self._fit(False, watchers)
        elif self._can_run_side_by_side():
            trial, final = self._both_at_once()
        else:
            trial, final = self._trial(watchers), self._fit(False, watchers)
        model = final.model
        model.task = model.task.after_trial(trial.task if trial else data.task, request.goal, request.notes)
        if request.goal and model.classes.cutoff is None and not request.is_stream:
            raise Refusal("cutoff_needs_rows")
        model.profile = self._profile(model)
        return final._replace(trial=trial)
