"""Encoded training rows in one or more blocks, and the epochs over them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from rosenblatt.engine import loop
from rosenblatt.engine.learner import Learner, threads_for
from rosenblatt.engine.rows import Array, Batch, Rows, strata_of
from rosenblatt.engine.shuffle import permutation, shuffled, subseed
from rosenblatt.engine.state import State
from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.tasks.task import Task


@dataclass
class Block:
    rows: Rows
    labels: Array  # class numbers, or amounts
    held: Array | None = None  # which rows are held out
    weights: Array | None = None
    numbers: Array | None = None  # each row's position among all that were read, unless they are in order


@dataclass
class Counts:
    """For each class, the number of rows that are not held out, and of those that are."""

    kept: Array
    held: Array

    @classmethod
    def of(cls, block: Block, classes: int, weighted: bool = False) -> "Counts":
        strata = strata_of(block.labels)
        keys = strata if block.held is None else strata + classes * block.held
        return cls(*np.bincount(keys, block.weights if weighted else None, 2 * classes).reshape(2, classes))

    def within(self, trial: bool) -> Array:
        return self.kept if trial else self.kept + self.held


@dataclass
class Subset:
    """Which rows a fit learns from, and how much each class counts."""

    trial: bool  # whether the held-out rows stay out
    task: Task
    class_weights: Array | None

    def batch(self, block: Block) -> Batch:
        weights = block.weights
        if self.class_weights is not None:
            weights = self.class_weights[strata_of(block.labels)] * (1 if weights is None else weights)
        batch = Batch.of(block.rows, self.task.for_learners(block.labels), self.task.loss, weights)
        if self.trial and block.held is not None:
            batch.active = batch.active[~block.held[batch.active]]
        return batch

    def count(self, counts: Counts) -> int:
        each = counts.within(self.trial)
        return int(each.sum() if self.class_weights is None else each[self.class_weights > 0].sum())


class RowSource(ABC):
    """Rows that a fit can go through."""

    @property
    @abstractmethod
    def counts(self) -> Counts: ...

    @property
    def totals(self) -> Counts:
        """The counts, with each row counted by its weight."""
        return self.counts

    @abstractmethod
    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> loop.Source:
        """Return the source of a fit's epochs. ``seed`` is None to keep the rows' order."""


class RowSet(RowSource):
    """Rows that this process can also read, a block at a time."""

    size: int  # in blocks

    @abstractmethod
    def load(self, block: int) -> Block: ...

    def blocks(self) -> Iterator[Block]:
        """Yield every block in turn, reading each only when it is needed."""
        return map(self.load, range(self.size))

    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> loop.Source:
        return _Streamed(self, subset, seed)

    @property
    def in_memory(self) -> bool:
        return False


class OneBlock(RowSet):
    size = 1

    def __init__(self, block: Block, classes: int) -> None:
        self._block = block
        self._classes = classes

    @property
    def counts(self) -> Counts:
        return Counts.of(self._block, self._classes)

    @property
    def totals(self) -> Counts:
        return Counts.of(self._block, self._classes, weighted=True)

    @property
    def in_memory(self) -> bool:
        return True

    def load(self, block: int) -> Block:
        return self._block

    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> loop.Source:
        return loop.InMemory(subset.batch(self._block), seed, threads_for(learner.n_jobs))


class _Streamed(loop.Source):
    """The blocks in a new order each epoch. The next is read while this one is learned."""

    def __init__(self, rows: RowSet, subset: Subset, seed: int | None) -> None:
        self._rows = rows
        self._subset = subset
        self._seed = seed
        self.count = subset.count(rows.counts)

    def run_epoch(self, state: State, learner: Learner, at: loop.Cursor, watch: loop.Watch | None) -> None:
        size = self._rows.size
        seed = self._seed
        epoch = state.epoch

        def prepare(number: int) -> tuple[Batch, Array]:
            batch = self._subset.batch(self._rows.load(number))
            if seed is None:
                return batch, batch.active
            return batch, shuffled(batch.active, subseed(seed, 2 + number), epoch)

        blocks = np.arange(size) if seed is None else permutation(size, subseed(seed, 1), epoch)
        for batch, order in mapped_ahead(prepare, blocks[at.block :].tolist(), 1):
            loop.run_block(state, learner, batch, order, at, watch)

    def total(self, measure: Callable[..., loop.Sum], *arguments: object) -> loop.Sum:
        blocks = mapped_ahead(self._rows.load, range(self._rows.size), 1)
        return reduce(add, (measure(self._subset.batch(block), *arguments) for block in blocks))

    def first_batch(self) -> Batch:
        return self._subset.batch(self._rows.load(0))
