"""Encoded rows in a temporary file, read back a block at a time.

The file is a series of pieces, and each was shuffled as it was written. Block b is the b-th slice of every
piece. So every block is a fair sample of all rows, however they were sorted, and nothing is written twice.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from typing import IO, Any, NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.rows import Array, Rows
from rosenblatt.training.data.rows import Block, Counts, RowSet

# What is kept of a row besides its entries, which are the indices and values of its nonzero features.
RECORD = np.dtype(
    [
        ("number", "i8"),  # the row's position among all that were read
        ("weight", "f8"),
        ("label", "f8"),
        ("start", "i4"),  # the position of its first entry among those of its piece
        ("size", "i4"),  # the number of its entries
        ("held", "?"),
    ],
    align=True,
)
_INDEX_BYTES = 4
_VALUE_BYTES = 8
ENTRY_BYTES = _INDEX_BYTES + _VALUE_BYTES
ROW_BYTES = 64  # a record, and what an epoch needs for each row
_STAGGER = 7919  # any prime
_FILE_LOCK = threading.Lock()  # threads that share an open file share its position


class Piece(NamedTuple):
    """Rows that were written together: first their records, then their indices, then their values."""

    start: int  # the offset in the file, in bytes
    rows: int
    entries: int

    @property
    def indices_start(self) -> int:
        return self.start + self.rows * RECORD.itemsize

    @property
    def values_start(self) -> int:
        return self.indices_start + self.entries * _INDEX_BYTES


def _read_into(target: Array, file: BufferedIOBase, offset: int) -> None:
    """Fill the array ``target`` with the file's bytes from ``offset`` on."""
    file.seek(offset)
    if file.readinto(target.view(np.uint8).data) != target.nbytes:
        raise OSError("The temporary row store has been cut off.")


def targets_of(labels: Array, classes: Array | None) -> Array:
    """Return the rows' targets: ``classes[label]`` for each stored label, or the label itself for amounts."""
    if classes is None:
        return labels.astype(float)
    return classes[labels.astype(np.intp)]


def row_starts(sizes: Array) -> Array:
    """Return the ``indptr`` of a CSR matrix whose rows have these sizes."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def csr_matrix_of(
    values: Array, indices: Array, indptr: Array, index_base: int, width: int
) -> sparse.csr_array:
    """Return a CSR matrix over the given arrays. ``index_base`` is subtracted from ``indices`` in place."""
    if index_base:
        indices -= index_base
    if indptr[-1] < 2**31:
        indptr = indptr.astype(np.int32)
    return sparse.csr_array((values, indices, indptr), (len(indptr) - 1, width))


@dataclass
class DiskRows(RowSet):
    """Rows in a file, cut into ``size`` blocks. If ``file`` is a path, a Dask worker can read them too."""

    file: IO[bytes] | str
    pieces: list[Piece]
    is_shuffled: bool  # if False, the blocks follow one another in the rows' first order
    width: int
    index_base: int  # the stored index of the first feature
    classes: Array | None  # the class number of each stored label, or None for amounts
    class_counts: Counts
    size: int
    class_totals: Counts | None = None  # the sums of the rows' weights, if they have any

    @property
    def counts(self) -> Counts:
        return self.class_counts

    @property
    def totals(self) -> Counts:
        return self.class_totals or self.class_counts

    def _first_rows(self, block: int) -> Array:
        """Return, for each piece, the position within the piece at which a block's rows begin."""
        _, rows, entries = np.array(self.pieces).T
        if self.is_shuffled:
            # Each piece rounds in its own way, or short pieces would all fill the same blocks.
            rounding = np.arange(len(rows)) * _STAGGER % self.size
            return (rows * block + rounding) // self.size
        # Otherwise each block is an equal stretch of all the bytes.
        piece_bytes = entries * ENTRY_BYTES + rows * ROW_BYTES
        piece_starts = np.cumsum(piece_bytes) - piece_bytes
        block_start = int(piece_bytes.sum()) * block // self.size
        return np.clip(block_start - piece_starts, 0, piece_bytes) * rows // piece_bytes

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """Yield the open file, in which no other thread will seek meanwhile."""
        if isinstance(self.file, str):
            with open(self.file, "rb") as file:
                yield file
        else:
            with _FILE_LOCK:
                yield self.file

    def load(self, block: int) -> Block:
        """Read a block from the file: first its rows' records in every piece, and then their entries."""
        first_rows = self._first_rows(block)
        ends = np.cumsum(self._first_rows(block + 1) - first_rows)
        records = np.empty(ends[-1], RECORD)
        parts = []  # each piece that has rows in the block, with their part of ``records``
        with self._opened() as file:
            for piece, first_row, part in zip(self.pieces, first_rows.tolist(), np.split(records, ends[:-1])):
                if len(part):
                    _read_into(part, file, piece.start + first_row * RECORD.itemsize)
                    parts.append((piece, part))
            indptr = row_starts(records["size"])
            indices = np.empty(indptr[-1], np.int32)
            values = np.empty(indptr[-1])
            filled = 0
            for piece, part in parts:
                first_entry = int(part["start"][0])
                span = slice(filled, filled + int(part["size"].sum()))
                _read_into(indices[span], file, piece.indices_start + first_entry * _INDEX_BYTES)
                _read_into(values[span], file, piece.values_start + first_entry * _VALUE_BYTES)
                filled = span.stop
        X = csr_matrix_of(values, indices, indptr, self.index_base, self.width)
        weights = records["weight"].copy() if self.class_totals else None
        targets = targets_of(records["label"], self.classes)
        return Block(Rows(X), targets, records["held"].copy(), weights, records["number"].copy())
