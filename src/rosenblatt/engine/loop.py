"""The epoch loop: where its rows come from, where it stands, and when it stops."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from math import ceil, inf
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from rosenblatt.engine.rows import Array, Batch, strata_of
from rosenblatt.engine.shuffle import hold_out, shuffled
from rosenblatt.engine.state import State
from rosenblatt.engine.structure import Structure

if TYPE_CHECKING:
    from rosenblatt.engine.learner import Learner

Sum = TypeVar("Sum")
_PATIENCE = 5  # epochs without progress, after which a fit stops by default
_PATIENT_ROWS = 100_000  # small data is cheap, so a fit goes on for this many rows without progress
_HOPEFUL_ROWS = 1_000_000  # and for this many if the data is nearly separated,
_HOPEFUL_SHARE = 0.05  # which means that an epoch updated on less than this share of the rows
_SHUFFLE_AHEAD_ROWS = 50_000  # with more rows, shuffling on a second thread pays


@dataclass
class EpochPlan:
    """The conditions under which the epoch loop stops."""

    max_iter: int  # the most epochs
    tol: float | None = None  # the least fall of the loss that is progress. With None, a fit never stalls
    tol_is_share: bool = True  # True: ``tol`` is a share of the least loss so far. False: it is per row
    patience: int | None = None  # epochs without progress. With None, it depends on the number of rows
    run_out: bool = False  # go on after an epoch without updates, as textbooks do
    validation: Callable[[State], float] | None = None  # gives the held-out error, for early stopping


@dataclass
class Cursor:
    """How far a fit has come. A checkpoint needs only the cursor and the learner's state."""

    STORED: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(("epoch", "block", "row", "seen", "stale"), int),
        "loss": int | float,
        "best": int | float | None,
        "finished": bool,
    }
    epoch: int = 0
    block: int = 0  # of rows, within the epoch. Rows in memory are one block
    row: int = 0  # within the block
    seen: int = 0  # the rows visited in this epoch
    loss: float = 0  # the updates or cost of those rows
    best: float | None = None  # the least loss of any epoch so far
    stale: int = 0  # epochs without progress
    finished: bool = False

    def is_sound(self) -> bool:
        """Return whether a cursor that was read from a file has no negative count."""
        return min(self.epoch, self.block, self.row, self.seen, self.stale) >= 0


# Is called during a fit, to show progress or save a checkpoint. It may cancel the fit by raising an error.
Watch = Callable[[State, Cursor], None]


class Source(ABC):
    """Training rows that can be read any number of times: in memory, on disk or on a cluster."""

    count: int  # the rows in an epoch
    whole: Batch | None = None  # all the rows, if they are in memory

    @abstractmethod
    def run_epoch(self, state: State, learner: "Learner", cursor: Cursor, watch: Watch | None) -> None:
        """Train the state from the cursor to the end of the epoch.

        ``watch`` is called from time to time, and only when the state and the cursor agree.
        """

    @abstractmethod
    def total(self, measure: Callable[..., Sum], *arguments: object) -> Sum:
        """Return the sum of ``measure(batch, *arguments)`` over all batches, added up in a fixed order."""

    @abstractmethod
    def first_batch(self) -> Batch:
        """Return a fair sample of the rows, as large as fits in memory."""


@dataclass
class FitContext:
    """All that ``Learner.fit`` is given besides the state: the rows, when to stop, and where to resume."""

    source: Source
    plan: EpochPlan
    cursor: Cursor = field(default_factory=Cursor)
    structure: Structure = field(default_factory=Structure)
    watch: Watch | None = None
    is_stream: bool = False  # the rows are one batch of a stream, and more batches will follow


class InMemory(Source):
    """A source whose rows are one batch in memory. With a ``seed`` of None, they are not shuffled.

    With two or more ``threads``, the next epoch's order is made while the present epoch runs.
    """

    whole: Batch

    def __init__(self, batch: Batch, seed: int | None, threads: int = 1) -> None:
        self.whole = batch
        self.count = len(batch.active)
        self._seed = seed
        self._orders_ahead: dict[int, Future] = {}  # by epoch
        self._pool = None
        if threads > 1 and self.count > _SHUFFLE_AHEAD_ROWS:
            self._pool = ThreadPoolExecutor(1)

    def _order(self, epoch: int) -> Array:
        """Return the positions of the active rows, in the order in which the epoch visits them."""
        active = self.whole.active
        if self._seed is None:
            return active
        if epoch in self._orders_ahead:
            order = self._orders_ahead.pop(epoch).result()
        else:
            order = shuffled(active, self._seed, epoch)
        if self._pool:
            self._orders_ahead = {epoch + 1: self._pool.submit(shuffled, active, self._seed, epoch + 1)}
        return order

    def run_epoch(self, state: State, learner: "Learner", cursor: Cursor, watch: Watch | None) -> None:
        if cursor.block == 0:
            run_block(state, learner, self.whole, self._order(state.epoch), cursor, watch)

    def total(self, measure: Callable[..., Sum], *arguments: object) -> Sum:
        return measure(self.whole, *arguments)

    def first_batch(self) -> Batch:
        return self.whole


def split_validation(batch: Batch, share: float, seed: int) -> tuple[Batch, Batch]:
    """Split a batch for early stopping into training rows and validation rows, ``share`` of each class."""
    strata = strata_of(batch.labels[batch.active])
    is_held = hold_out(strata, np.zeros(strata.max() + 1, np.int64), share, seed)
    if not is_held.any():
        raise ValueError(
            f"validation_fraction={share} of {len(strata)} rows leaves none for early stopping. "
            "Raise it, or set early_stopping=False."
        )
    training = replace(batch, active=batch.active[~is_held])
    validation = replace(batch, active=batch.active[is_held])
    return training, validation


def run_block(
    state: State, learner: "Learner", batch: Batch, order: Array, cursor: Cursor, watch: Watch | None = None
) -> None:
    """Train the state on the batch's rows in ``order``, from the cursor's row on, and advance the cursor."""
    size = learner.rows_per_call(state, batch)
    while cursor.row < len(order):
        positions = order[cursor.row : cursor.row + size]
        cursor.loss = learner.advance(state, batch, positions, cursor.loss)
        cursor.row += len(positions)
        cursor.seen += len(positions)
        if watch:
            watch(state, cursor)
    cursor.block += 1
    cursor.row = 0


def _has_stalled(plan: EpochPlan, cursor: Cursor, loss: float, rows: int) -> bool:
    """Note an epoch's loss in the cursor, and return whether too many epochs have made no progress."""
    if plan.tol is None:
        return False
    if cursor.best is None:
        loss_to_beat = inf
    elif plan.tol_is_share:
        loss_to_beat = cursor.best * (1 - plan.tol)
    else:
        loss_to_beat = cursor.best - plan.tol * rows
    if loss < loss_to_beat:
        cursor.stale = 0
    else:
        cursor.stale += 1
    if cursor.best is None or loss < cursor.best:
        cursor.best = loss
    patient_rows = _HOPEFUL_ROWS if cursor.best < _HOPEFUL_SHARE * rows else _PATIENT_ROWS
    patience = plan.patience or max(_PATIENCE, ceil(patient_rows / rows))
    return cursor.stale >= patience


def close_epoch(state: State, plan: EpochPlan, cursor: Cursor, rows: int) -> None:
    """Record the epoch that has just ended, and mark the cursor as finished if the plan says to stop."""
    loss = cursor.loss
    state.history.append(loss)
    state.passes += 1
    state.epoch += 1
    cursor.epoch += 1
    cursor.block = 0
    cursor.seen = 0
    cursor.loss = 0
    state.stop_reason = "max_iter" if loss else "converged"
    if not loss and not plan.run_out:
        state.skip_epochs(plan.max_iter - cursor.epoch, rows)
        cursor.finished = True
    elif _has_stalled(plan, cursor, loss, rows):
        state.stop_reason = "stalled"
        cursor.finished = True
    else:
        cursor.finished = cursor.epoch >= plan.max_iter


def fit(state: State, learner: "Learner", context: FitContext) -> State:
    """Run epochs until the plan says to stop. Return ``state``, or under early stopping its best copy."""
    source = context.source
    plan = context.plan
    cursor = context.cursor
    best = state
    least_error = inf
    epochs_since_best = 0
    while not cursor.finished:
        source.run_epoch(state, learner, cursor, context.watch)
        close_epoch(state, plan, cursor, source.count)
        if plan.validation:
            error = plan.validation(state)
            epochs_since_best += 1
            if error < least_error:
                best = state.copy()
                least_error = error
                epochs_since_best = 0
            if epochs_since_best >= (plan.patience or _PATIENCE) and state.stop_reason != "converged":
                state.stop_reason = "early_stopping"
                cursor.finished = True
    best.history = state.history
    best.passes = state.passes
    best.stop_reason = state.stop_reason
    best.check_finite()
    return best
