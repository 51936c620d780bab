"""The rows of a Dask array, dealt to shards."""

from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.engine.classes import find_classes
from rosenblatt.engine.learner import Learner, seed_of
from rosenblatt.engine.rows import Array, Batch, Rows, strata_of
from rosenblatt.engine.shuffle import random_groups
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.rows import Block, Counts, RowSource, Subset
from rosenblatt.training.distributed.cluster import Client
from rosenblatt.training.distributed.mixing import Mixed


def _count(y: Array) -> tuple[Array, Array]:
    """Return the distinct labels, and the number of rows that have each."""
    return np.unique(y, return_counts=True) if y.dtype.kind == "f" else _count_classes(y)


def _count_classes(y: Array) -> tuple[Array, Array]:
    classes = find_classes(y)
    return classes, np.bincount(np.searchsorted(classes, y), minlength=len(classes))


def _joined(blocks: list, stack: str) -> Any:
    if any(map(sparse.issparse, blocks)):
        return getattr(sparse, stack)([sparse.csr_array(block) for block in blocks], "csr")
    return getattr(np, stack)(blocks)


def _split(blocks: list, y: Array, first: int, shards: int, seed: int) -> list[tuple[Any, Array]]:
    blocks = [Rows(block.tocsr() if hasattr(block, "tocsr") else block).matrix() for block in blocks]
    X = _joined(blocks, "hstack")
    shard = random_groups(first, len(y), shards, seed)
    if X.shape[0] != len(y):
        raise ValueError(f"A block of X has {X.shape[0]} rows, but its block of y has {len(y)}.")
    return [(X[shard == n], y[shard == n]) for n in range(shards)]


def _shard(parts: list[tuple[Any, Array]], subset: Subset) -> Batch:
    labels = subset.task.targets_from(np.concatenate([y for _, y in parts]))
    return subset.batch(Block(Rows(_joined([X for X, _ in parts], "vstack")), labels))


def _rows_like(batch: Batch) -> Any:
    like = np.eye(2, dtype=batch.rows.dtype)
    return sparse.csr_array(like) if batch.rows.is_sparse else like


class DaskRows(RowSource):
    """``X`` and ``y`` have the same chunks of rows."""

    def __init__(self, X: Any, y: Any, client: Client, shards: int) -> None:
        from dask import delayed

        self._client = client
        self._shards = shards
        starts = np.cumsum([0, *X.chunks[0]]).tolist()
        self._blocks = [
            (list(row), labels, first)
            for row, labels, first, size in zip(X.to_delayed(), y.to_delayed(), starts, X.chunks[0])
            if size
        ]
        counted = client.gather(client.compute([delayed(_count)(labels) for _, labels, _ in self._blocks]))
        # Each block's distinct labels, and how many of its rows have each.
        self.labels, self.sizes = map(np.concatenate, zip(*counted))
        self._counts = Counts(np.zeros(0), np.zeros(0))

    def count_for(self, task: Task) -> None:
        """Count the rows of each class. This comes before any fit."""
        sizes = np.bincount(strata_of(task.targets_from(self.labels)), self.sizes, task.strata).astype(int)
        self._counts = Counts(sizes, np.zeros_like(sizes))

    @property
    def counts(self) -> Counts:
        return self._counts

    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> Mixed:
        from dask import delayed

        client = self._client
        count = self._shards
        dealing = seed_of(learner.random_state) if seed is None else seed
        dealt = [delayed(_split, nout=count)(*block, count, dealing) for block in self._blocks]
        shards = client.compute(
            [delayed(_shard)([parts[n] for parts in dealt], subset) for n in range(count)]
        )
        like = client.submit(_rows_like, shards[0]).result()
        return Mixed(client, shards, subset.count(self.counts), seed, like)
