"""The row store: encoded rows in memory while they fit, and else in a temporary file.

On disk, each piece of rows is shuffled as it is written, and block b is the b-th slice of every piece. So
every block is a fair sample of the whole file, however that was sorted, and nothing is written twice.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.shuffle import permutation, subseed
from rosenblatt.scale.scratch import Scratch
from rosenblatt.tables.rowset import Block, OneBlock, RowSet, count_classes

_ROW = np.dtype(
    [("number", "i8"), ("start", "i4"), ("size", "i4"), ("label", "i4"), ("held", "?")], align=True
)
_ENTRY_BYTES = 12
_ROW_BYTES = 64  # with what an epoch needs for each row
_SEEKING = threading.Lock()


@dataclass
class Stored:
    """Rows on disk, in ``size`` blocks. With a path for ``file``, it can be sent to a worker."""

    file: IO[bytes] | str
    pieces: Array  # for each: where it starts in the file, its rows, and its entries
    dealt: bool
    width: int
    base: int
    classes: Array  # the class number of each stored label
    class_counts: Array
    size: int

    def _slices(self, block: int) -> list[tuple[int, ...]]:
        _, rows, entries = self.pieces.T
        if self.dealt:  # the turn spreads the remainders, or short pieces would all fill the same blocks
            turn = np.arange(len(rows)) * 7919 % self.size
            cuts = [(rows * b + turn) // self.size for b in (block, block + 1)]
        else:
            weight = entries * _ENTRY_BYTES + rows * _ROW_BYTES
            before, total = np.cumsum(weight) - weight, int(weight.sum())
            cuts = [
                np.clip(total * b // self.size - before, 0, weight) * rows // weight
                for b in (block, block + 1)
            ]
        return [(*piece, a, b) for piece, a, b in zip(self.pieces.tolist(), *cuts) if a < b]

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        if isinstance(self.file, str):
            with open(self.file, "rb") as file:
                yield file
        else:
            with _SEEKING:
                yield self.file

    def load(self, block: int) -> Block:
        slices = self._slices(block)
        with self._opened() as file:

            def fill(target: Array, position: int) -> Array:
                file.seek(position)
                if file.readinto(target.view(np.uint8)) != target.nbytes:
                    raise OSError("The temporary row store has been cut off.")
                return target

            rows, at, spans = np.empty(sum(b - a for *_, a, b in slices), _ROW), 0, []
            for start, count, entries, a, b in slices:
                part = fill(rows[at : at + b - a], start + a * _ROW.itemsize)
                spans.append(
                    (start + count * _ROW.itemsize, entries, int(part["start"][0]), int(part["size"].sum()))
                )
                at += b - a
            indptr = np.r_[0, np.cumsum(rows["size"])]
            indices, values, at = np.empty(indptr[-1], np.int32), np.empty(indptr[-1]), 0
            for start, entries, first, count in spans:
                fill(indices[at : at + count], start + 4 * first)
                fill(values[at : at + count], start + 4 * entries + 8 * first)
                at += count
        X = _matrix(values, indices, indptr, self.base, self.width)
        return Block(Rows(X), self.classes[rows["label"]], rows["held"].copy(), rows["number"].copy())


def _matrix(values: Array, indices: Array, indptr: Array, base: int, width: int) -> Any:
    if base:
        indices -= base
    return sparse.csr_array(
        (values, indices, indptr.astype(np.int32) if indptr[-1] < 2**31 else indptr), (len(indptr) - 1, width)
    )


class RowStore:
    """``seed`` is None to keep the rows' order. A ``shared`` store is always on disk, under a name."""

    def __init__(self, scratch: Scratch, memory: int, seed: int | None, shared: bool, digested: bool) -> None:
        self._scratch, self._memory, self._seed, self._shared = scratch, memory, seed, shared
        self._waiting: list[Array] = []  # each piece's rows; their entries are end to end in these two
        self._values, self._indices, self._entries = np.empty(0), np.empty(0, np.int32), 0
        self._pieces: list[tuple[int, int, int]] = []
        self._file: IO[bytes] | None = None
        self._counts = np.zeros((2, 0), np.int64)
        self._digest = hashlib.sha256() if digested else None
        self.count = self.bytes = 0

    @property
    def digest(self) -> str:
        return self._digest.hexdigest() if self._digest else ""

    def add(self, X: Any, labels: Array, held: Array) -> None:
        rows = np.zeros(len(labels), _ROW)
        rows["number"], rows["label"], rows["held"] = self.count + np.arange(len(rows)), labels, held
        counts = count_classes(labels, held, max(self._counts.shape[1], int(labels.max()) + 1))
        counts[:, : self._counts.shape[1]] += self._counts
        self._counts, self.count = counts, self.count + len(rows)
        self.bytes += X.nnz * _ENTRY_BYTES + len(rows) * _ROW_BYTES
        for array in (X.data, X.indices, X.indptr, labels) if self._digest else ():
            self._digest.update(np.ascontiguousarray(array).data)  # type: ignore[union-attr]
        rows["size"] = np.diff(X.indptr)
        if self._file is None and not self._shared and self.bytes <= self._memory * 2 // 3:
            self._keep(X, rows)
            return
        start = 0
        for earlier in self._waiting:
            self._write(self._in_memory(earlier, start, 0, limits.FEATURES + 1), earlier)
            start += int(earlier["size"].sum())
        self._waiting, self._values, self._indices = [], np.empty(0), np.empty(0, np.int32)
        self._write(X, rows)

    def _keep(self, X: Any, rows: Array) -> None:
        start, self._entries = self._entries, self._entries + X.nnz
        if self._entries > len(self._values):  # generously, since room that is never written costs nothing
            room = min(16 * self._entries, self._memory * 2 // 3 // _ENTRY_BYTES)
            values, indices = np.empty(room), np.empty(room, np.int32)
            values[:start], indices[:start] = self._values[:start], self._indices[:start]
            self._values, self._indices = values, indices
        self._values[start : self._entries], self._indices[start : self._entries] = X.data, X.indices
        self._waiting.append(rows)

    def _in_memory(self, rows: Array, start: int, base: int, width: int) -> Any:
        indptr = np.r_[0, np.cumsum(rows["size"])]
        # By way of the buffer, or SciPy would copy a view that is small beside its array.
        span = slice(start, start + indptr[-1])
        values, indices = (np.frombuffer(a[span].data, a.dtype) for a in (self._values, self._indices))
        return _matrix(values, indices, indptr, base, width)

    def _write(self, X: Any, rows: Array) -> None:
        self._file = file = self._file or self._scratch.file(self._shared)
        if self._seed is not None:
            order = permutation(len(rows), subseed(self._seed, -1), len(self._pieces))
            X, rows = X[order], rows[order]
        rows["start"], rows["size"] = X.indptr[:-1], np.diff(X.indptr)
        self._pieces.append((file.tell(), len(rows), X.nnz))
        with self._scratch.writing():
            for array in (rows, X.indices.astype(np.int32, copy=False), X.data):
                file.write(array.view(np.uint8).data)
            file.flush()

    def finish(self, width: int, base: int, classes: Array, class_count: int) -> RowSet:
        """The rows, with ``base`` taken off their indices and label n turned into ``classes[n]``."""
        if self._file is None:
            rows = np.concatenate(self._waiting)
            X = self._in_memory(rows, 0, base, width)
            return OneBlock(X, classes[rows["label"]], rows["held"].copy(), class_count)
        counts = np.zeros((2, class_count), np.int64)
        np.add.at(counts.T, classes[: self._counts.shape[1]], self._counts.T)
        # One block is in use, one is being read, and one may not have been freed yet.
        size = min(max(2, -(-3 * self.bytes // self._memory)), self.count)
        file = self._file.name if self._shared else self._file
        return Stored(
            file, np.array(self._pieces), self._seed is not None, width, base, classes, counts, size
        )
