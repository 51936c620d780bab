"""The row store: encoded rows in memory while they fit, and else in a temporary file.

On disk, each piece of rows is shuffled as it is written, and block b is the b-th slice of every piece. So
every block is a fair sample of the whole file, however that was sorted, and nothing is written twice.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from typing import IO, Any, NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array, Rows, strata_of
from rosenblatt.engine.shuffle import permutation, subseed
from rosenblatt.training.data.rows import Block, Counts, OneBlock, RowSet
from rosenblatt.training.data.scratch import Scratch

_ROW = np.dtype(
    [("number", "i8"), ("weight", "f8"), ("label", "f8"), ("start", "i4"), ("size", "i4"), ("held", "?")],
    align=True,
)
_INDEX_BYTES = 4
_VALUE_BYTES = 8
_ENTRY_BYTES = _INDEX_BYTES + _VALUE_BYTES
_ROW_BYTES = 64  # with what an epoch needs for each row
_BLOCKS_AT_ONCE = 3  # one in use, one being read, and one that may not have been freed yet
_GROWTH = 16  # generous, since room that is never written costs nothing
_TURN = 7919  # any prime
_SEEKING = threading.Lock()


class Piece(NamedTuple):
    """Rows that were written together: first their records, then their indices, then their values."""

    start: int
    rows: int
    entries: int


def _fill(file: BufferedIOBase, position: int, target: Array) -> None:
    file.seek(position)
    if file.readinto(target.view(np.uint8).data) != target.nbytes:
        raise OSError("The temporary row store has been cut off.")


@dataclass
class Stored(RowSet):
    """Rows on disk, in ``size`` blocks. With a path for ``file``, it can be sent to a worker."""

    file: IO[bytes] | str
    pieces: list[Piece]
    dealt: bool
    width: int
    base: int
    classes: Array | None  # the class number of each stored label, unless they are amounts
    class_counts: Counts
    size: int
    class_totals: Counts | None = None  # if the rows have weights

    @property
    def counts(self) -> Counts:
        return self.class_counts

    @property
    def totals(self) -> Counts:
        return self.class_totals or self.class_counts

    def _cuts(self, block: int) -> Array:
        """Return for each piece the row at which this block starts."""
        _, rows, entries = np.array(self.pieces).T
        if self.dealt:  # the turn spreads the remainders, or short pieces would all fill the same blocks
            return (rows * block + np.arange(len(rows)) * _TURN % self.size) // self.size
        weight = entries * _ENTRY_BYTES + rows * _ROW_BYTES
        before = np.cumsum(weight) - weight
        return np.clip(int(weight.sum()) * block // self.size - before, 0, weight) * rows // weight

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        if isinstance(self.file, str):
            with open(self.file, "rb") as file:
                yield file
        else:
            with _SEEKING:
                yield self.file

    def load(self, block: int) -> Block:
        firsts = self._cuts(block)
        ends = np.cumsum(self._cuts(block + 1) - firsts)
        rows = np.empty(ends[-1], _ROW)
        slices = [
            part for part in zip(self.pieces, firsts.tolist(), np.split(rows, ends[:-1])) if len(part[-1])
        ]
        with self._opened() as file:
            for piece, first, records in slices:
                _fill(file, piece.start + first * _ROW.itemsize, records)
            indptr = np.r_[0, np.cumsum(rows["size"])]
            indices = np.empty(indptr[-1], np.int32)
            values = np.empty(indptr[-1])
            at = 0
            for piece, _, records in slices:
                skipped = int(records["start"][0])
                count = int(records["size"].sum())
                start = piece.start + piece.rows * _ROW.itemsize
                _fill(file, start + _INDEX_BYTES * skipped, indices[at : at + count])
                _fill(
                    file,
                    start + _INDEX_BYTES * piece.entries + _VALUE_BYTES * skipped,
                    values[at : at + count],
                )
                at += count
        X = _matrix(values, indices, indptr, self.base, self.width)
        return Block(
            Rows(X),
            _targets(rows, self.classes),
            rows["held"].copy(),
            rows["weight"].copy() if self.class_totals else None,
            rows["number"].copy(),
        )


def _targets(rows: Array, classes: Array | None) -> Array:
    return rows["label"].copy() if classes is None else classes[rows["label"].astype(np.intp)]


def _matrix(values: Array, indices: Array, indptr: Array, base: int, width: int) -> sparse.csr_array:
    if base:
        indices -= base
    indptr = indptr.astype(np.int32) if indptr[-1] < 2**31 else indptr
    return sparse.csr_array((values, indices, indptr), (len(indptr) - 1, width))


class RowStore:
    """``seed`` is None to keep the rows' order. A ``shared`` store is always on disk, under a name."""

    def __init__(self, scratch: Scratch, memory: int, seed: int | None, shared: bool, digested: bool) -> None:
        self._scratch = scratch
        self._memory = memory
        self._seed = seed
        self._shared = shared
        self._room = memory * 2 // 3
        self._waiting: list[Array] = []  # each piece's rows; their entries are end to end in these two
        self._values = np.empty(0)
        self._indices = np.empty(0, np.int32)
        self._entries = 0
        self._pieces: list[Piece] = []
        self._file: IO[bytes] | None = None
        self._counts = np.zeros((limits.CLASSES + 1, 2), np.int64)  # by label, and by whether held out
        self._totals = np.zeros(self._counts.shape)
        self._digest = hashlib.sha256() if digested else None
        self.count = self.bytes = 0

    @property
    def digest(self) -> str:
        return self._digest.hexdigest() if self._digest else ""

    def add(self, X: sparse.csr_array, labels: Array, held: Array, weights: Array | None = None) -> None:
        """Add rows. The store may keep and change ``X``."""
        rows = np.zeros(len(labels), _ROW)
        rows["number"] = self.count + np.arange(len(rows))
        rows["label"] = labels
        rows["held"] = held
        rows["size"] = np.diff(X.indptr)
        keys = 2 * strata_of(labels) + held
        counts = np.bincount(keys)
        self._counts.ravel()[: len(counts)] += counts
        if weights is not None:
            rows["weight"] = weights
            self._totals.ravel()[: len(counts)] += np.bincount(keys, weights)
        self.count += len(rows)
        self.bytes += X.nnz * _ENTRY_BYTES + len(rows) * _ROW_BYTES
        if self._digest:
            for array in (X.data, X.indices, X.indptr, labels, *([] if weights is None else [weights])):
                self._digest.update(np.ascontiguousarray(array).data)
        if self._file is None and not self._shared and self.bytes <= self._room:
            self._keep(X, rows)
            return
        start = 0
        for earlier in self._waiting:
            self._write(self._in_memory(earlier, start, 0, limits.FEATURES + 1), earlier)
            start += int(earlier["size"].sum())
        self._waiting = []
        self._values = np.empty(0)
        self._indices = np.empty(0, np.int32)
        self._write(X, rows)

    def _keep(self, X: sparse.csr_array, rows: Array) -> None:
        start = self._entries
        self._entries = self._entries + X.nnz
        self._waiting.append(rows)
        if len(self._waiting) == 1:  # it may be the only piece
            self._values = X.data
            self._indices = X.indices.astype(np.int32, copy=False)
            return
        if self._entries > len(self._values):
            room = min(_GROWTH * self._entries, self._room // _ENTRY_BYTES)
            values = np.empty(room)
            indices = np.empty(room, np.int32)
            values[:start] = self._values[:start]
            indices[:start] = self._indices[:start]
            self._values = values
            self._indices = indices
        self._values[start : self._entries] = X.data
        self._indices[start : self._entries] = X.indices

    def _in_memory(self, rows: Array, start: int, base: int, width: int) -> sparse.csr_array:
        indptr = np.r_[0, np.cumsum(rows["size"])]
        # By way of the buffer, or SciPy would copy a view that is small beside its array.
        span = slice(start, start + indptr[-1])
        values, indices = (np.frombuffer(a[span].data, a.dtype) for a in (self._values, self._indices))
        return _matrix(values, indices, indptr, base, width)

    def _write(self, X: sparse.csr_array, rows: Array) -> None:
        self._file = file = self._file or self._scratch.file(self._shared)
        if self._seed is not None:
            order = permutation(len(rows), subseed(self._seed, -1), len(self._pieces))
            X = X[order]
            rows = rows[order]
        rows["start"] = X.indptr[:-1]
        rows["size"] = np.diff(X.indptr)
        self._pieces.append(Piece(file.tell(), len(rows), X.nnz))
        with self._scratch.writing():
            for array in (rows, X.indices.astype(np.int32, copy=False), X.data):
                file.write(array.view(np.uint8).data)
            file.flush()

    def finish(self, width: int, base: int, classes: Array | None, class_count: int) -> RowSet:
        """Return the rows, with ``base`` taken off their indices and label n turned into ``classes[n]``."""
        if self._file is None:
            rows = np.concatenate(self._waiting)
            X = self._in_memory(rows, 0, base, width)
            weights = rows["weight"].copy() if self._totals.any() else None
            self._waiting = []
            return OneBlock(
                Block(Rows(X), _targets(rows, classes), rows["held"].copy(), weights), class_count
            )
        strata = np.zeros(1, int) if classes is None else classes
        counts = np.zeros((class_count, 2), np.int64)
        totals = np.zeros((class_count, 2))
        np.add.at(counts, strata, self._counts[: len(strata)])
        np.add.at(totals, strata, self._totals[: len(strata)])
        size = min(max(2, -(-_BLOCKS_AT_ONCE * self.bytes // self._memory)), self.count)
        file = self._file.name if self._shared else self._file
        dealt = self._seed is not None
        weighed = Counts(*totals.T) if totals.any() else None
        return Stored(file, self._pieces, dealt, width, base, classes, Counts(*counts.T), size, weighed)
