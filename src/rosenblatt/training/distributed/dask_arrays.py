"""The rows of a Dask array, spread at random over shards for ``fit_dask``."""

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
from rosenblatt.training.distributed.mixing import ShardedEpochs

Matrix = Any  # a NumPy array or a SciPy sparse matrix


def _count_labels(y: Array) -> tuple[Array, Array]:
    """Return the distinct labels in one block of y, and the number of rows that have each."""
    if y.dtype.kind == "f":
        return np.unique(y, return_counts=True)
    classes = find_classes(y)
    return classes, np.bincount(np.searchsorted(classes, y), minlength=len(classes))


def _concatenate(matrices: list[Matrix], axis: int) -> Matrix:
    """Join matrices along an axis. The result is a CSR matrix if any of them is sparse."""
    if not any(sparse.issparse(matrix) for matrix in matrices):
        return np.concatenate(matrices, axis)
    as_csr = [sparse.csr_array(matrix) for matrix in matrices]
    if axis == 0:
        return sparse.vstack(as_csr, "csr")
    return sparse.hstack(as_csr, "csr")


def _checked_matrix(block: Any) -> Matrix:
    """Return one block of a Dask array as a dense or CSR matrix that has passed the engine's checks."""
    if hasattr(block, "tocsr"):
        block = block.tocsr()
    return Rows(block).matrix()


def _split_into_shards(
    blocks: list, y: Array, first_row: int, shards: int, seed: int
) -> list[tuple[Matrix, Array]]:
    """Split one chunk of rows among the shards, and return each shard's part of X and of y.

    ``blocks`` hold the chunk's columns side by side, and ``first_row`` is its position in the whole array.
    A row's shard depends only on the seed and on the row's position.
    """
    X = _concatenate([_checked_matrix(block) for block in blocks], axis=1)
    if X.shape[0] != len(y):
        raise ValueError(f"A block of X has {X.shape[0]} rows, but its block of y has {len(y)}.")
    shard_of_row = random_groups(first_row, len(y), shards, seed)
    return [(X[shard_of_row == n], y[shard_of_row == n]) for n in range(shards)]


def _join_shard(parts: list[tuple[Matrix, Array]], subset: Subset) -> Batch:
    """Return one shard's batch, from its parts of X and y."""
    targets = subset.task.targets_from(np.concatenate([y for _, y in parts]))
    X = _concatenate([X for X, _ in parts], axis=0)
    return subset.batch(Block(Rows(X), targets))


def _tiny_matrix_like(batch: Batch) -> Matrix:
    """Return a 2 by 2 matrix with the batch's dtype, sparse if the batch is, to compile the kernels with."""
    matrix = np.eye(2, dtype=batch.rows.dtype)
    return sparse.csr_array(matrix) if batch.rows.is_sparse else matrix


class DaskRows(RowSource):
    """Training rows in the Dask arrays ``X`` and ``y``, which must be chunked alike along the rows."""

    def __init__(self, X: Any, y: Any, client: Client, shards: int) -> None:
        from dask import delayed

        self._client = client
        self._shards = shards
        # For each chunk of rows: its blocks of X, its block of y, and the position of its first row.
        self._chunks = []
        first_row = 0
        for X_blocks, y_block, rows in zip(X.to_delayed(), y.to_delayed(), X.chunks[0]):
            if rows:
                self._chunks.append((list(X_blocks), y_block, first_row))
            first_row += int(rows)
        counting = [delayed(_count_labels)(y_block) for _, y_block, _ in self._chunks]
        counted = client.gather(client.compute(counting))
        # Each chunk's distinct labels, end to end, and how many of the chunk's rows have each.
        self.labels = np.concatenate([labels for labels, _ in counted])
        self.sizes = np.concatenate([sizes for _, sizes in counted])
        self._counts = Counts(np.zeros(0), np.zeros(0))

    def count_for(self, task: Task) -> None:
        """Count the rows of each of a task's classes. This must be called before any fit."""
        classes = strata_of(task.targets_from(self.labels))
        class_rows = np.bincount(classes, self.sizes, task.strata).astype(int)
        self._counts = Counts(kept=class_rows, held=np.zeros_like(class_rows))

    @property
    def counts(self) -> Counts:
        return self._counts

    def epochs(self, learner: Learner, subset: Subset, seed: int | None) -> ShardedEpochs:
        """Have the workers build the shards, and return the source of epochs over them."""
        from dask import delayed

        count = self._shards
        sharding_seed = seed_of(learner.random_state) if seed is None else seed
        split = delayed(_split_into_shards, nout=count)
        chunk_parts = [split(*chunk, count, sharding_seed) for chunk in self._chunks]
        joining = []
        for n in range(count):
            parts_of_shard = [parts[n] for parts in chunk_parts]
            joining.append(delayed(_join_shard)(parts_of_shard, subset))
        shards = self._client.compute(joining)
        tiny_matrix = self._client.submit(_tiny_matrix_like, shards[0]).result()
        return ShardedEpochs(self._client, shards, subset.count(self.counts), seed, tiny_matrix)
