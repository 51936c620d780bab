"""Things that follow a fit: its progress, and its learning curve. ``checkpoint`` has the third."""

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
    title: str | None = None  # None: say which of the two fits it is

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch]:
        learner = fit.model.learner
        started = monotonic()
        title = Message("trial_fit" if fit.trial else "final_fit")
        kind = "epoch_error" if learner.counts_updates else "epoch_cost"
        epochs = fit.epochs
        with self.progress(
            Message("named", name=self.title) if self.title else title, fit.rows * epochs
        ) as show:

            def watch(state: State, at: Cursor) -> None:
                if learner.solves:
                    show(0, Message("solver_step", step=at.epoch, loss=at.loss / fit.rows))
                    return
                done = at.epoch * fit.rows + at.seen
                rate = done / max(monotonic() - started, 1e-6)
                loss = at.loss / max(at.seen, 1)
                show(
                    done, Message(kind, epoch=at.epoch + 1, epochs=epochs, rows=at.seen, rate=rate, loss=loss)
                )

            yield watch


@contextmanager
def keeping_alive(progress: Progress, title: Message) -> Iterator[Callable[[], None]]:
    """Give a function for work of unknown length.

    It reports that work goes on, so that it can be cancelled.
    """
    with progress(title, 1) as show:
        yield lambda: show(0, Message("named", name=""))


def calling(function: Callable[[], None]) -> Watcher:
    """Return a watcher that calls the function at each look."""
    return lambda fit: nullcontext(lambda state, at: function())


def _as_it_stands(state: State) -> State:
    """In mid-fit, networks answer with their best checked weights and with a neuron that is yet untrained."""
    if not isinstance(state, NetworkState):
        return state
    latest = [replace(network, kept=network.working[AVERAGE]) for network in state.networks]
    return replace(state, networks=latest, neuron=None, neuron_share=0.0)


@dataclass
class LearningCurve:
    """A watcher that records, for each epoch of the trial fit, the loss and the held-out error.

    That error is the share of wrong classes, or how far off an amount is on average.
    """

    rows: RowSet
    losses: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch | None]:
        def watch(state: State, at: Cursor) -> None:
            if at.seen == fit.rows and len(self.losses) <= at.epoch:
                self.losses.append(at.loss / at.seen)
                self.errors.append(self._held_out_error(replace(fit.model, state=_as_it_stands(state))))

        yield watch if fit.trial and not fit.model.learner.solves else None

    def _held_out_error(self, model: Model) -> float:
        errors = []
        for block in map(self.rows.load, range(self.rows.size)):
            held = np.flatnonzero(block.held).astype(np.uint32)  # type: ignore[arg-type]
            for some in np.array_split(held, 1 + len(held) // model.rows_at_once):
                errors.append(model.task.plain_errors(block.labels[some], model.score(block.rows, some)))
        return float(np.concatenate(errors).mean())
