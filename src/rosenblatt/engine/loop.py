"""The epoch loop, and when it stops."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import Protocol

import numpy as np

from rosenblatt.engine.learners import Learner
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import error_weight
from rosenblatt.engine.shuffle import hold_out, shuffled
from rosenblatt.engine.state import State


@dataclass
class Plan:
    max_iter: int
    tol: float | None = None  # None: never stall
    patience: int | None = None  # None: "auto"
    run_out: bool = False  # go on after an epoch without updates, as textbooks do
    validation: Callable[[State], float] | None = None  # the held-out error, for early stopping


@dataclass
class Cursor:
    """Where a run stands. With the state, it is all that a checkpoint needs."""

    epoch: int = 0
    block: int = 0
    row: int = 0  # within the block
    seen: int = 0  # rows of this epoch
    loss: float = 0  # their updates or cost
    best: float | None = None  # the fewest updates in an epoch
    stale: int = 0  # epochs without progress
    finished: bool = False


class Source(Protocol):
    """Rows that can be gone through again and again, a block at a time."""

    @property
    def count(self) -> int:
        """The rows in an epoch."""

    def blocks(self, epoch: int, first: int) -> Iterator[tuple[Batch, Array]]:
        """An epoch's blocks from number ``first`` on, each with the order in which to visit its rows."""


Watch = Callable[[State, Cursor], None]


class InMemory:
    """One block. With a second thread, the next epoch's order is made while this one runs."""

    def __init__(self, batch: Batch, seed: int | None, threads: int = 1) -> None:
        self.batch, self.seed, self.count = batch, seed, len(batch.active)
        self._pool = ThreadPoolExecutor(1) if threads > 1 and self.count > 50_000 else None
        self._next: dict[int, Future] = {}

    def blocks(self, epoch: int, first: int) -> Iterator[tuple[Batch, Array]]:
        order = active = self.batch.active
        if self.seed is not None:
            order = (
                self._next.pop(epoch).result() if epoch in self._next else shuffled(active, self.seed, epoch)
            )
            if self._pool:
                self._next = {epoch + 1: self._pool.submit(shuffled, active, self.seed, epoch + 1)}
        if first == 0:
            yield self.batch, order


def split_validation(
    batch: Batch, share: float, seed: int, tie_positive: bool
) -> tuple[Batch, Callable[[State], float]]:
    """The rows left for training, and a function that gives a state's error on the others."""
    labels = batch.labels[batch.active]
    held = hold_out(labels, np.zeros(labels.max() + 1, np.int64), share, seed)
    if not held.any():
        raise ValueError(
            f"validation_fraction={share} of {len(labels)} rows leaves none for early stopping. "
            "Raise it, or set early_stopping=False."
        )
    validation = replace(batch, active=batch.active[held])
    return replace(batch, active=batch.active[~held]), lambda s: error_weight(
        validation, *s.answer(), tie_positive
    )


def run_block(
    state: State, learner: Learner, batch: Batch, order: Array, at: Cursor, watch: Watch | None = None
) -> None:
    size = learner.stretch(state, batch)
    while at.row < len(order):
        part = order[at.row : at.row + size]
        at.loss = learner.advance(state, batch, part, at.loss)
        at.row += len(part)
        at.seen += len(part)
        if watch:
            watch(state, at)
    at.block, at.row = at.block + 1, 0


def _stalled(plan: Plan, at: Cursor, loss: float, rows: int) -> bool:
    if plan.tol is None:
        return False
    at.stale = 0 if at.best is None or loss < at.best * (1 - plan.tol) else at.stale + 1
    at.best = loss if at.best is None else min(at.best, loss)
    # Small or nearly separated problems are cheap or promising enough to run on.
    return at.stale >= (
        plan.patience or max(5, ceil((1_000_000 if at.best < 0.05 * rows else 100_000) / rows))
    )


def close_epoch(state: State, plan: Plan, at: Cursor, rows: int) -> None:
    """Record the epoch that has just ended, and decide whether it was the last."""
    loss = at.loss
    state.history.append(loss)
    state.passes += 1
    state.epoch += 1
    at.epoch, at.block, at.seen, at.loss = at.epoch + 1, 0, 0, 0
    state.stop_reason = "max_iter" if loss else "converged"
    if not loss and not plan.run_out:
        if state.sums.size:  # the remaining epochs would only add these same weights to the mean
            state.steps = min(state.steps + (plan.max_iter - at.epoch) * rows, 2**61)
            state.epoch = min(state.epoch + plan.max_iter - at.epoch, 2**61)
        at.finished = True
    elif _stalled(plan, at, loss, rows):
        state.stop_reason, at.finished = "stalled", True
    else:
        at.finished = at.epoch >= plan.max_iter


def fit(
    state: State, learner: Learner, source: Source, plan: Plan, at: Cursor, watch: Watch | None = None
) -> State:
    """Train from ``at`` to the end. Returns ``state``, or under early stopping a copy from the best epoch."""
    kept, least, stale = state, inf, 0
    while not at.finished:
        for batch, order in source.blocks(state.epoch, at.block):
            run_block(state, learner, batch, order, at, watch)
        close_epoch(state, plan, at, source.count)
        if plan.validation:
            error = plan.validation(state)
            kept, least, stale = (state.copy(), error, 0) if error < least else (kept, least, stale + 1)
            if stale >= (plan.patience or 5) and state.stop_reason != "converged":
                state.stop_reason, at.finished = "early_stopping", True
    kept.history, kept.passes, kept.stop_reason = state.history, state.passes, state.stop_reason
    kept.check_finite()
    return kept
