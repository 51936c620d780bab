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

# What each seed that is derived from a run's seed is for. Block n's rows use ``_ROW_ORDER + n``.
_BLOCK_ORDER = 1
_ROW_ORDER = 2


@dataclass
class Block:
    """Encoded rows that are in memory together. Each array has one entry for each row."""

    rows: Rows
    labels: Array  # class numbers, or amounts
    held: Array | None = None  # True for a held-out row
    weights: Array | None = None
    numbers: Array | None = None  # each row's position among all that were read, or None if they are in order


@dataclass
class Counts:
    """For each class, the number of rows that are not held out, and of those that are."""

    kept: Array
    held: Array

    @classmethod
    def of(cls, block: Block, classes: int, weighted: bool = False) -> "Counts":
        """Count a block's rows, each by its weight if ``weighted``. Amounts count as one class."""
        bins = strata_of(block.labels)
        if block.held is not None:
            bins = bins + classes * block.held  # held-out rows go to a second set of bins
        weights = block.weights if weighted else None
        kept, held = np.bincount(bins, weights, 2 * classes).reshape(2, classes)
        return cls(kept, held)

    def within(self, trial: bool) -> Array:
        """Return each class's count in a fit: without the held-out rows for a ``trial``, else with them."""
        return self.kept if trial else self.kept + self.held


@dataclass
class Subset:
    """Which rows a fit learns from, and how much each class and each age counts."""

    trial: bool  # True leaves the held-out rows out
    task: Task
    class_weights: Array | None
    # A row's features times this vector give the weight by which an old row counts less.
    recency: Array | None = None

    def batch(self, block: Block) -> Batch:
        """Return a block as the engine takes it: weighted, and with only the fit's rows active."""
        weights = block.weights
        if self.class_weights is not None:
            by_class = self.class_weights[strata_of(block.labels)]
            weights = by_class if weights is None else by_class * weights
        if self.recency is not None:
            by_age = block.rows.matrix() @ self.recency
            weights = by_age if weights is None else by_age * weights
        batch = Batch.of(block.rows, self.task.for_learners(block.labels), self.task.loss, weights)
        if self.trial and block.held is not None:
            batch.active = batch.active[~block.held[batch.active]]
        return batch

    def count(self, counts: Counts) -> int:
        """Return the number of rows in one of the fit's epochs. A class of weight zero takes no part."""
        class_rows = counts.within(self.trial)
        if self.class_weights is not None:
            class_rows = class_rows[self.class_weights > 0]
        return int(class_rows.sum())


class RowSource(ABC):
    """Encoded rows that a fit can go through, whether they are in memory, on disk or on a cluster."""

    @property
    @abstractmethod
    def counts(self) -> Counts:
        """The number of rows of each class."""

    @property
    def totals(self) -> Counts:
        """The sum of the rows' weights in each class. Without weights, it equals ``counts``."""
        return self.counts

    @abstractmethod
    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> loop.Source:
        """Return the source of epochs over a ``subset`` of the rows. No ``seed`` means no shuffling."""


class RowSet(RowSource):
    """A ``RowSource`` whose rows this process can also read, a block at a time."""

    size: int  # the number of blocks

    @abstractmethod
    def load(self, block: int) -> Block:
        """Return the block with this number, from 0."""

    def blocks(self) -> Iterator[Block]:
        """Yield every block in turn, reading each only when it is needed."""
        return map(self.load, range(self.size))

    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> loop.Source:
        return _StreamedEpochs(self, subset, seed)

    @property
    def in_memory(self) -> bool:
        return False


class OneBlock(RowSet):
    """Rows that are all in memory, as a single block whose labels have ``classes`` classes."""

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


class _StreamedEpochs(loop.Source):
    """Epochs over blocks on disk, each in a new order. The next block is read while one is learned."""

    def __init__(self, rows: RowSet, subset: Subset, seed: int | None) -> None:
        self._rows = rows
        self._subset = subset
        self._seed = seed
        self.count = subset.count(rows.counts)

    def run_epoch(
        self, state: State, learner: Learner, cursor: loop.Cursor, watch: loop.Watch | None
    ) -> None:
        """Learn the blocks that are left of the present epoch, from where ``cursor`` stands."""
        seed = self._seed
        epoch = state.epoch

        def batch_and_order(block: int) -> tuple[Batch, Array]:
            batch = self._subset.batch(self._rows.load(block))
            if seed is None:
                return batch, batch.active
            return batch, shuffled(batch.active, subseed(seed, _ROW_ORDER + block), epoch)

        if seed is None:
            block_order = np.arange(self._rows.size)
        else:
            block_order = permutation(self._rows.size, subseed(seed, _BLOCK_ORDER), epoch)
        remaining = block_order[cursor.block :].tolist()
        for batch, order in mapped_ahead(batch_and_order, remaining, 1):
            loop.run_block(state, learner, batch, order, cursor, watch)

    def total(self, measure: Callable[..., loop.Sum], *arguments: object) -> loop.Sum:
        blocks = mapped_ahead(self._rows.load, range(self._rows.size), 1)
        return reduce(add, (measure(self._subset.batch(block), *arguments) for block in blocks))

    def first_batch(self) -> Batch:
        return self._subset.batch(self._rows.load(0))
