"""The pieces of rows that a ``RowStore`` keeps in memory, with all their entries end to end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.value_codes import CODE, ValueCoder
from rosenblatt.training.data.disk_rows import csr_matrix_of, row_starts, targets_of
from rosenblatt.training.data.rows import Block

CODED_ENTRIES = 2**23  # with fewer, the memory that codes save is not worth compiling kernels for them
_GROWTH = 16  # of the buffers. It is generous, since memory that is never written costs nothing
_DECODED_AT_ONCE = 2**20  # entries, so that no second copy of all values is made


class RowMarks(NamedTuple):
    """What a piece has for each row besides its features."""

    labels: Array
    held: Array  # True for a held-out row
    weights: Array | None


def _enlarged(buffer: Array, used: int, capacity: int) -> Array:
    """Return a new buffer of ``capacity`` elements that begins with the ``used`` ones of ``buffer``."""
    larger = np.empty(capacity, buffer.dtype)
    larger[:used] = buffer[:used]
    return larger


class KeptPieces:
    """Collects sparse matrices of rows ("pieces") in shared buffers, so that joining them copies nothing.

    They may have ``most_entries`` nonzeros in all. With ``codes_values``, a value is kept without loss as a
    two-byte index into a table, unless too many values are distinct.
    """

    def __init__(self, most_entries: int, codes_values: bool) -> None:
        self._most_entries = most_entries
        self._coder = ValueCoder() if codes_values else None
        self._clear()

    def _clear(self) -> None:
        self._marks: list[RowMarks] = []  # of each piece
        self._sizes: list[Array] = []  # for each piece, the number of entries in each row
        self._values = np.empty(0, CODE if self._coder else float)  # or their codes, while there is a coder
        self._indices = np.empty(0, np.int32)
        self._entries = 0

    def add(self, X: sparse.csr_array, marks: RowMarks) -> None:
        """Append a piece, whose entries go to the end of the buffers. ``X`` may be kept."""
        start = self._entries
        stop = start + X.nnz
        self._entries = stop
        self._marks.append(marks)
        self._sizes.append(np.diff(X.indptr))
        if len(self._marks) == 1 and not self._coder:  # it may be the only piece, so it is not copied
            self._values = X.data
            self._indices = X.indices.astype(np.int32, copy=False)
            return
        if stop > len(self._values):
            capacity = min(_GROWTH * stop, self._most_entries)
            self._values = _enlarged(self._values, start, capacity)
            self._indices = _enlarged(self._indices, start, capacity)
        self._indices[start:stop] = X.indices
        if self._coder and not self._coder.encode(X.data, self._values[start:stop]):
            self._stop_coding(start)
        if not self._coder:
            self._values[start:stop] = X.data

    def _stop_coding(self, coded: int) -> None:
        """Replace the buffer of codes by one of values, of which the first ``coded`` are filled in."""
        assert self._coder
        values = np.empty(len(self._values))
        for start in range(0, coded, _DECODED_AT_ONCE):
            span = slice(start, min(start + _DECODED_AT_ONCE, coded))
            values[span] = self._coder.table[self._values[span]]
        self._values = values
        self._coder = None

    def _matrix(self, sizes: Array, first_entry: int, index_base: int, width: int) -> sparse.csr_array:
        """Return rows of these ``sizes`` as a matrix that views the buffers from ``first_entry`` on."""
        indptr = row_starts(sizes)
        span = slice(first_entry, first_entry + indptr[-1])
        # With a plain slice, SciPy would copy a view that is small beside its array.
        values = np.frombuffer(self._values[span].data, self._values.dtype)
        indices = np.frombuffer(self._indices[span].data, self._indices.dtype)
        return csr_matrix_of(values, indices, indptr, index_base, width)

    def pop_pieces(self) -> Iterator[tuple[sparse.csr_array, RowMarks]]:
        """Yield each piece's matrix and marks as they were added, and then free the buffers."""
        first_entry = 0
        for sizes, marks in zip(self._sizes, self._marks):
            X = self._matrix(sizes, first_entry, 0, limits.FEATURES + 1)
            if self._coder:
                X.data = self._coder.table[X.data]
            first_entry += X.nnz
            yield X, marks
        self._clear()

    def pop_block(self, width: int, index_base: int, classes: Array | None, is_weighted: bool) -> Block:
        """Return all pieces as one block of ``width`` features, which takes over the buffers.

        ``index_base`` is subtracted from every index. A label n becomes the class ``classes[n]``, unless
        ``classes`` is None because the labels are amounts.
        """
        if self._coder and self._entries < CODED_ENTRIES:
            self._stop_coding(self._entries)
        X = self._matrix(np.concatenate(self._sizes), 0, index_base, width)
        rows = Rows(X, self._coder.table if self._coder else None)
        labels, held, weights = zip(*self._marks)
        self._clear()
        targets = np.concatenate([targets_of(piece, classes) for piece in labels])
        joined_weights = np.concatenate(weights, dtype=float) if is_weighted else None
        return Block(rows, targets, np.concatenate(held), joined_weights)
