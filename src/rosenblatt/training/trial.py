"""From a dataset to a model: a trial fit, scored and calibrated on held-out rows, and then the real one."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.loop import Watch
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.cutoff import Goal, Ranking, goal_of
from rosenblatt.model.model import Model
from rosenblatt.training import folds, run
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.data.splits import Split
from rosenblatt.training.run import Fit, Watcher
from rosenblatt.training.scoring.evaluation import tally_rows
from rosenblatt.training.scoring.metrics import Tally, log_losses

_FEWEST_ROWS = 10  # of fewer, none is held out
_ENOUGH_OF_A_CLASS = 500  # held-out rows, for choosing a cutoff on them alone
_FEW_WEIGHTS = 2**23  # for which a second model in memory is no burden


class Trial(NamedTuple):
    held: Tally | None = None
    calibration: Calibration | None = None
    cutoff: float | None = None


class Trained(NamedTuple):
    model: Model
    held: Tally | None  # the trial's scores
    advice: Message | None
    calibration: Calibration | None = None  # the trial's own


@dataclass
class Training:
    dataset: Dataset
    learner: Learner
    base: Model | None = None  # a model that goes on. It is not changed itself
    one_pass: bool = False
    shown: Sequence[Watcher] = ()  # of two fits side by side, these follow the real one
    watchers: Sequence[Watcher] = ()
    side_by_side: bool = True  # whether the trial may run on a second thread

    def _start(self) -> Model:
        data = self.dataset
        if self.base is None:
            return run.started(self.learner, data.layout, data.labels)
        model = run.grown(self.base, data.layout, data.labels, data.moved)
        return replace(model, learner=self.learner, state=self.learner.continued(model.state).copy("F"))

    def _fit(self, trial: bool, watchers: Sequence[Watcher]) -> Trained:
        model, rows, advice = self._start(), self.dataset.rows, None
        if trial:
            model.calibration = None
        if self.one_pass:
            run.one_pass(model, rows, trial)
        else:
            advice = run.fit(model, rows, trial, watchers)
        return Trained(model, None, advice)

    def _ranking(self, held: Tally) -> Ranking:
        """A few rows of a class would give a noisy cutoff. Then the trial's own rows are scored, by folds."""
        data, positive = self.dataset, self.dataset.labels.positive or 0
        if self.base or not data.rows.in_memory or data.rows.counts.held.min() >= _ENOUGH_OF_A_CLASS:
            return held.ranking(positive)
        block = data.rows.load(0)
        kept, splits = np.flatnonzero(~block.held), []
        for inner in data.splitter.take(kept).up_to(folds.INNER_FOLDS, block.labels[kept]):
            splits.append(Split(*np.zeros((2, data.count), bool)))
            splits[-1].trained[kept], splits[-1].tested[kept] = inner
        if not splits:
            return held.ranking(positive)
        rows, scores = folds.out_of_fold(data, self.learner, splits)
        ranking = Ranking.of(scores[:, 0] * (1 if positive else -1), block.labels[rows] == positive)
        return ranking if ranking.has_both else held.ranking(positive)

    def _cutoff(self, goal: Goal, held: Tally, calibration: Calibration) -> float:
        if goal.kind == "probability":
            return goal.level
        threshold, met = self._ranking(held).threshold(goal)
        if not met:
            self.dataset.loading.notes.warn("goal_missed", option="--cutoff", level=goal.level)
        positive = self.dataset.labels.positive or 0
        return float(
            calibration.probabilities(np.array([[threshold if positive else -threshold]]))[0, positive]
        )

    def _trial(self, watchers: Sequence[Watcher]) -> Trial:
        model, rows = self._fit(True, watchers).model, self.dataset.rows
        held = tally_rows(model, rows, held_only=True)
        model.calibration = calibration = held.calibration()
        if not calibration:
            return Trial(held)
        if self._goal:
            model.cutoff = self._cutoff(self._goal, held, calibration)
        if model.cutoff_in_use is not None:
            return Trial(tally_rows(model, rows, held_only=True), calibration, model.cutoff)
        held.log_loss = float(
            log_losses(calibration.probabilities(held.sample.scores), held.sample.truth).mean()
        )
        return Trial(held, calibration)

    @property
    def _goal(self) -> Goal | None:
        return (
            goal_of(self.dataset.loading.settings.cutoff)
            if self.dataset.labels.positive is not None
            else None
        )

    def _finish(self, model: Model, trial: Trial) -> None:
        old, new, goal = model.calibration, trial.calibration, self._goal
        if new and (not old or old.gives_way_to(new)):
            model.calibration, model.cutoff = new, trial.cutoff
        elif new and old:
            self.dataset.loading.notes.add("calibration_kept", rows=new.rows)
        if goal and goal.kind == "probability":
            model.cutoff = goal.level
        elif goal and model.cutoff is None:
            model.cutoff = trial.cutoff
        if goal and model.cutoff_in_use is None and not self.one_pass:
            raise Refusal("cutoff_needs_rows")
        model.profile = self.dataset.profile(model)

    def _both_at_once(self) -> tuple[Trial, Trained]:
        abandoned = Event()

        def give_up(*_: Any) -> None:
            if abandoned.is_set():
                raise CancelledError

        @contextmanager
        def until_abandoned(fit: Fit) -> Iterator[Watch]:
            yield give_up

        with ThreadPoolExecutor(1) as pool:
            try:
                trial = pool.submit(self._trial, [*self.watchers, until_abandoned])
                final = self._fit(False, [*self.shown, *self.watchers])
                return trial.result(), final
            finally:
                abandoned.set()  # so that Ctrl-C need not wait for the trial's end

    def run(self) -> Trained:
        data, watchers = self.dataset, [*self.shown, *self.watchers]
        if data.loading.settings.cutoff is not None and len(data.labels.names) > 2:
            raise Refusal("cutoff_of_many", classes=len(data.labels.names))
        small = data.layout.width * len(data.labels.names) <= _FEW_WEIGHTS
        # Two threads that drew from one generator would race for its numbers.
        seeded = isinstance(self.learner.random_state, int)
        if not data.rows.counts.held.any() or data.count < _FEWEST_ROWS:
            trial, final = Trial(), self._fit(False, watchers)
        elif self.side_by_side and data.rows.in_memory and small and seeded:
            trial, final = self._both_at_once()
        else:
            trial, final = self._trial(watchers), self._fit(False, watchers)
        self._finish(final.model, trial)
        return final._replace(held=trial.held, calibration=trial.calibration)
