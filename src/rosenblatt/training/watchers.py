"""Watchers, which follow a fit to show its progress or record its learning curve. See ``run.Watcher``."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from time import monotonic

import numpy as np

from rosenblatt.engine.loop import Cursor, Watch
from rosenblatt.engine.network.descent import AVERAGE
from rosenblatt.engine.network.state import NetworkState
from rosenblatt.engine.state import State
from rosenblatt.messages import Message, Progress
from rosenblatt.model.model import Model
from rosenblatt.training.data.rows import RowSet
from rosenblatt.training.run import Fit, Watcher


@dataclass
class ShowProgress:
    """A watcher that reports the rows done, their rate and the running error."""

    progress: Progress
    title: str | None = None  # by default, "trial fit" or "final fit"

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch]:
        """Open a progress bar for the fit, and yield the function that advances the bar."""
        learner = fit.model.learner
        started = monotonic()
        if self.title:
            title = Message("named", name=self.title)
        elif fit.trial:
            title = Message("trial_fit")
        else:
            title = Message("final_fit")
        kind = "epoch_error" if learner.counts_updates else "epoch_cost"
        with self.progress(title, fit.rows * fit.epochs) as show:

            def watch(state: State, cursor: Cursor) -> None:
                """Show how far the fit has come, by its cursor."""
                if learner.solves:  # a solver cannot tell how many steps it will need
                    show(0, Message("solver_step", step=cursor.epoch, loss=cursor.loss / fit.rows))
                    return
                rows_done = cursor.epoch * fit.rows + cursor.seen
                rate = rows_done / max(monotonic() - started, 1e-6)
                loss = cursor.loss / max(cursor.seen, 1)
                status = Message(
                    kind, epoch=cursor.epoch + 1, epochs=fit.epochs, rows=cursor.seen, rate=rate, loss=loss
                )
                show(rows_done, status)

            yield watch
            if learner.solves:
                show(fit.rows * fit.epochs, Message("named", name=""))


@contextmanager
def keeping_alive(progress: Progress, title: Message) -> Iterator[Callable[[], None]]:
    """Open a progress bar for work of unknown length, and yield a function to call now and then.

    Each call reports that the work goes on, which gives the user a chance to cancel the work.
    """
    with progress(title, 1) as show:
        yield lambda: show(0, Message("named", name=""))


def calling(function: Callable[[], None]) -> Watcher:
    """Return a watcher that calls ``function``, with no arguments, whenever a fit reports its progress."""

    def watch(state: State, cursor: Cursor) -> None:
        function()

    return lambda fit: nullcontext(watch)


def _with_latest_weights(state: State) -> State:
    """Return a state that predicts with the latest weights of a fit that is under way.

    Networks would otherwise answer with their best weights so far, blended with a neuron not yet trained.
    """
    if not isinstance(state, NetworkState):
        return state
    latest = [replace(network, kept=network.working[AVERAGE]) for network in state.networks]
    return replace(state, networks=latest, neuron=None, neuron_share=0.0)


@dataclass
class LearningCurve:
    """A watcher that records, for each epoch of the trial fit, the training loss and the held-out error.

    The held-out error is the share of wrong classes, or how far off an amount is on average.
    """

    rows: RowSet
    losses: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch | None]:
        """Yield the function that records each epoch, or None for a final fit and for a solver's fit."""

        def watch(state: State, cursor: Cursor) -> None:
            is_end_of_epoch = cursor.seen == fit.rows
            is_recorded = cursor.epoch < len(self.losses)
            if is_end_of_epoch and not is_recorded:
                self.losses.append(cursor.loss / cursor.seen)
                model = replace(fit.model, state=_with_latest_weights(state))
                self.errors.append(self._held_out_error(model))

        has_curve = fit.trial and not fit.model.learner.solves
        yield watch if has_curve else None

    def _held_out_error(self, model: Model) -> float:
        """Return the model's mean error on the held-out rows."""
        errors = []
        for block in self.rows.blocks():
            assert block.held is not None
            held = np.flatnonzero(block.held).astype(np.uint32)
            for positions in np.array_split(held, 1 + len(held) // model.rows_at_once):
                scored = model.score(block.rows, positions)
                errors.append(model.task.plain_errors(block.labels[positions], scored))
        return float(np.concatenate(errors).mean())
