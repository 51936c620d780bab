"""Where a run's rows come from, the one epoch loop, and when it stops."""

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
_PATIENCE = 5  # epochs
# Small or nearly separated problems are cheap or promising enough to run on for this many rows.
_PATIENT_ROWS = 100_000
_HOPEFUL_ROWS = 1_000_000
_HOPEFUL_SHARE = 0.05
_SHUFFLE_AHEAD_ROWS = 50_000


@dataclass
class EpochPlan:
    """When a run stops."""

    max_iter: int
    tol: float | None = None  # None: never stall
    tol_is_share: bool = True  # of the least loss so far, or else an amount for each row
    patience: int | None = None  # None: "auto"
    run_out: bool = False  # go on after an epoch without updates, as textbooks do
    validation: Callable[[State], float] | None = None  # the held-out error, for early stopping


@dataclass
class Cursor:
    """Where a run stands. With the state, it is all that a checkpoint needs."""

    STORED: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(("epoch", "block", "row", "seen", "stale"), int),
        "loss": int | float,
        "best": int | float | None,
        "finished": bool,
    }
    epoch: int = 0
    block: int = 0
    row: int = 0  # within the block
    seen: int = 0  # rows of this epoch
    loss: float = 0  # their updates or cost
    best: float | None = None  # the fewest updates in an epoch
    stale: int = 0  # epochs without progress
    finished: bool = False

    def is_sound(self) -> bool:
        return min(self.epoch, self.block, self.row, self.seen, self.stale) >= 0


Watch = Callable[[State, Cursor], None]


class Source(ABC):
    """Rows that can be gone through again and again: in memory, on disk or on a cluster."""

    count: int  # the rows in an epoch
    whole: Batch | None = None  # all of them, if they are in memory

    @abstractmethod
    def run_epoch(self, state: State, learner: "Learner", at: Cursor, watch: Watch | None) -> None:
        """Learn from what is left of the epoch. ``watch`` is called whenever state and cursor agree."""

    @abstractmethod
    def total(self, measure: Callable[..., Sum], *arguments: object) -> Sum:
        """Return the sum of ``measure(batch, *arguments)`` over all rows, added up in a fixed order."""

    @abstractmethod
    def first_batch(self) -> Batch:
        """Return as many of the rows as fit in memory. They are a fair sample."""


@dataclass
class FitContext:
    """What a fit is given besides the state."""

    source: Source
    plan: EpochPlan
    cursor: Cursor = field(default_factory=Cursor)
    structure: Structure = field(default_factory=Structure)
    watch: Watch | None = None
    is_stream: bool = False  # more batches will follow


class InMemory(Source):
    """With a second thread, the next epoch's order is made while this one runs."""

    whole: Batch

    def __init__(self, batch: Batch, seed: int | None, threads: int = 1) -> None:
        self.whole = batch
        self._seed = seed
        self.count = len(batch.active)
        self._pool = ThreadPoolExecutor(1) if threads > 1 and self.count > _SHUFFLE_AHEAD_ROWS else None
        self._next: dict[int, Future] = {}

    def _order(self, epoch: int) -> Array:
        active = self.whole.active
        if self._seed is None:
            return active
        order = self._next.pop(epoch).result() if epoch in self._next else shuffled(active, self._seed, epoch)
        if self._pool:
            self._next = {epoch + 1: self._pool.submit(shuffled, active, self._seed, epoch + 1)}
        return order

    def run_epoch(self, state: State, learner: "Learner", at: Cursor, watch: Watch | None) -> None:
        if at.block == 0:
            run_block(state, learner, self.whole, self._order(state.epoch), at, watch)

    def total(self, measure: Callable[..., Sum], *arguments: object) -> Sum:
        return measure(self.whole, *arguments)

    def first_batch(self) -> Batch:
        return self.whole


def split_validation(batch: Batch, share: float, seed: int) -> tuple[Batch, Batch]:
    """The rows left for training, and those that judge early stopping."""
    labels = strata_of(batch.labels[batch.active])
    held = hold_out(labels, np.zeros(labels.max() + 1, np.int64), share, seed)
    if not held.any():
        raise ValueError(
            f"validation_fraction={share} of {len(labels)} rows leaves none for early stopping. "
            "Raise it, or set early_stopping=False."
        )
    return replace(batch, active=batch.active[~held]), replace(batch, active=batch.active[held])


def run_block(
    state: State, learner: "Learner", batch: Batch, order: Array, at: Cursor, watch: Watch | None = None
) -> None:
    size = learner.stretch(state, batch)
    while at.row < len(order):
        stretch = order[at.row : at.row + size]
        at.loss = learner.advance(state, batch, stretch, at.loss)
        at.row += len(stretch)
        at.seen += len(stretch)
        if watch:
            watch(state, at)
    at.block = at.block + 1
    at.row = 0


def _stalled(plan: EpochPlan, at: Cursor, loss: float, rows: int) -> bool:
    if plan.tol is None:
        return False
    goal = inf
    if at.best is not None:
        goal = at.best * (1 - plan.tol) if plan.tol_is_share else at.best - plan.tol * rows
    at.stale = 0 if loss < goal else at.stale + 1
    at.best = loss if at.best is None else min(at.best, loss)
    patient_rows = _HOPEFUL_ROWS if at.best < _HOPEFUL_SHARE * rows else _PATIENT_ROWS
    return at.stale >= (plan.patience or max(_PATIENCE, ceil(patient_rows / rows)))


def close_epoch(state: State, plan: EpochPlan, at: Cursor, rows: int) -> None:
    """Record the epoch that has just ended, and decide whether it was the last."""
    loss = at.loss
    state.history.append(loss)
    state.passes += 1
    state.epoch += 1
    at.epoch += 1
    at.block = at.seen = at.loss = 0
    state.stop_reason = "max_iter" if loss else "converged"
    if not loss and not plan.run_out:
        state.rest(plan.max_iter - at.epoch, rows)
        at.finished = True
    elif _stalled(plan, at, loss, rows):
        state.stop_reason = "stalled"
        at.finished = True
    else:
        at.finished = at.epoch >= plan.max_iter


def fit(state: State, learner: "Learner", run: FitContext) -> State:
    """Train to the end. Returns ``state``, or under early stopping a copy from the best epoch."""
    source = run.source
    plan = run.plan
    at = run.cursor
    kept = state
    least = inf
    stale = 0
    while not at.finished:
        source.run_epoch(state, learner, at, run.watch)
        close_epoch(state, plan, at, source.count)
        if plan.validation:
            error = plan.validation(state)
            stale += 1
            if error < least:
                kept = state.copy()
                least = error
                stale = 0
            if stale >= (plan.patience or _PATIENCE) and state.stop_reason != "converged":
                state.stop_reason = "early_stopping"
                at.finished = True
    kept.history = state.history
    kept.passes = state.passes
    kept.stop_reason = state.stop_reason
    kept.check_finite()
    return kept
