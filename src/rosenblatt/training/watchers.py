"""Things that follow a fit: its progress, and its learning curve. ``checkpoint`` has the third."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import monotonic

from rosenblatt.engine.loop import Cursor, Watch
from rosenblatt.engine.state import State
from rosenblatt.messages import Message, Progress
from rosenblatt.training.data.rows import RowSet
from rosenblatt.training.run import Fit
from rosenblatt.training.scoring.evaluation import held_out_error


@dataclass
class ShowProgress:
    """Rows, rate, running error and time left."""

    progress: Progress
    title: str | None = None  # None: say which of the two fits it is

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch]:
        learner, started = fit.model.learner, monotonic()
        title = Message("trial_fit" if fit.trial else "final_fit")
        kind, epochs = "epoch_error" if learner.counts_updates else "epoch_cost", learner.max_iter
        with self.progress(
            Message("named", name=self.title) if self.title else title, fit.rows * epochs
        ) as show:

            def watch(state: State, at: Cursor) -> None:
                done = at.epoch * fit.rows + at.seen
                rate, loss = done / max(monotonic() - started, 1e-6), at.loss / max(at.seen, 1)
                show(
                    done, Message(kind, epoch=at.epoch + 1, epochs=epochs, rows=at.seen, rate=rate, loss=loss)
                )

            yield watch


@dataclass
class LearningCurve:
    """Of the trial fit: each epoch's loss per row, and its error on the held-out rows."""

    rows: RowSet
    losses: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)

    @contextmanager
    def __call__(self, fit: Fit) -> Iterator[Watch | None]:
        def watch(state: State, at: Cursor) -> None:
            if at.seen == fit.rows and len(self.losses) <= at.epoch:
                self.losses.append(at.loss / at.seen)
                self.errors.append(
                    held_out_error(replace(fit.model, state=state, calibration=None), self.rows)
                )

        yield watch if fit.trial else None
