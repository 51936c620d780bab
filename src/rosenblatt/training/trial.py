"""From a dataset to a model: a trial fit, scored and calibrated on held-out rows, and then the real one."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, NamedTuple

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.loop import Watch
from rosenblatt.messages import Message
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.model import Model
from rosenblatt.training import run
from rosenblatt.training.dataset import Dataset
from rosenblatt.training.evaluation import tally_rows
from rosenblatt.training.metrics import Tally, log_losses
from rosenblatt.training.run import Fit, Watcher

_FEWEST_ROWS = 10  # of fewer, none is held out
_FEW_WEIGHTS = 2**23  # for which a second model in memory is no burden


class Trial(NamedTuple):
    held: Tally | None = None
    calibration: Calibration | None = None


class Trained(NamedTuple):
    model: Model
    held: Tally | None  # the trial's scores
    advice: Message | None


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
        return replace(model, learner=self.learner, state=model.state.copy("F"))

    def _fit(self, trial: bool, watchers: Sequence[Watcher]) -> Trained:
        model, rows, advice = self._start(), self.dataset.rows, None
        if self.one_pass:
            run.one_pass(model, rows, trial)
        else:
            advice = run.fit(model, rows, trial, watchers)
        return Trained(model, None, advice)

    def _trial(self, watchers: Sequence[Watcher]) -> Trial:
        held = tally_rows(self._fit(True, watchers).model, self.dataset.rows, held_only=True)
        scores, truth, _ = held.sample
        calibration = Calibration.fit(scores, truth)
        if calibration:
            held.log_loss = float(log_losses(calibration.probabilities(scores), truth).mean())
        return Trial(held, calibration)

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
        small = data.layout.width * len(data.labels.names) <= _FEW_WEIGHTS
        # Two threads that drew from one generator would race for its numbers.
        seeded = isinstance(self.learner.random_state, int)
        if not data.rows.counts.held.any() or data.count < _FEWEST_ROWS:
            trial, final = Trial(), self._fit(False, watchers)
        elif self.side_by_side and data.rows.in_memory and small and seeded:
            trial, final = self._both_at_once()
        else:
            trial, final = self._trial(watchers), self._fit(False, watchers)
        final.model.profile = data.profile(final.model)
        old, new = final.model.calibration, trial.calibration
        if new and (not old or old.gives_way_to(new)):
            final.model.calibration = new
        elif new and old:
            data.loading.notes.add("calibration_kept", rows=new.rows)
        return final._replace(held=trial.held)
