"""Encoded training rows in one or more blocks, and the epochs over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from rosenblatt.engine.rows import Array, Batch, Rows, read_only
from rosenblatt.engine.shuffle import permutation, shuffled, subseed
from rosenblatt.formats.ahead import mapped_ahead


@dataclass
class Block:
    rows: Rows
    labels: Array  # class numbers
    held: Array  # which rows are held out
    numbers: Array  # each row's position among all that were read


class RowSet(Protocol):
    size: int  # in blocks
    class_counts: Array  # (2, classes): the rows that are not held out, and those that are

    def load(self, block: int) -> Block: ...


def count_classes(labels: Array, held: Array, classes: int) -> Array:
    return np.bincount(labels + held * classes, minlength=2 * classes).reshape(2, classes)


class OneBlock:
    size = 1

    def __init__(self, X: Any, labels: Array, held: Array, classes: int) -> None:
        self._block = Block(Rows(X), labels, held, np.arange(len(labels)))
        self.class_counts = count_classes(labels, held, classes)

    def load(self, block: int) -> Block:
        return self._block


@dataclass
class Part:
    """The rows that one fit learns from: a source for the epoch loop."""

    rows: RowSet
    trial: bool  # whether the held-out rows stay out
    sides: Array  # each class's number for the engine, which differs only for a lone class
    class_weights: Array | None
    seed: int | None

    @property
    def count(self) -> int:
        counts = self.rows.class_counts[: 1 if self.trial else 2].sum(axis=0)
        return int(counts.sum() if self.class_weights is None else counts[self.class_weights > 0].sum())

    def batch(self, number: int) -> Batch:
        block = self.rows.load(number)
        weights = None if self.class_weights is None else self.class_weights[block.labels]
        batch = Batch.of(block.rows, read_only(self.sides[block.labels], np.int32), weights)
        if self.trial:
            batch.active = batch.active[~block.held[batch.active]]
        return batch

    def blocks(self, epoch: int, first: int) -> Iterator[tuple[Batch, Array]]:
        size, seed = self.rows.size, self.seed

        def prepare(number: int) -> tuple[Batch, Array]:
            batch = self.batch(number)
            return batch, batch.active if seed is None else shuffled(
                batch.active, subseed(seed, 2 + number), epoch
            )

        order = np.arange(size) if seed is None else permutation(size, subseed(seed, 1), epoch)
        return mapped_ahead(prepare, order[first:].tolist(), 1)
