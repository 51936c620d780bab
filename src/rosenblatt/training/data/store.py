"""The row store, which collects encoded rows: in memory while they fit, and else in a temporary file."""

import hashlib
from math import ceil
from typing import IO

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.rows import Array, strata_of
from rosenblatt.engine.shuffle import permutation, subseed
from rosenblatt.training.data.disk_rows import ENTRY_BYTES, RECORD, ROW_BYTES, DiskRows, Piece
from rosenblatt.training.data.kept_pieces import KeptPieces, RowMarks
from rosenblatt.training.data.rows import Counts, OneBlock, RowSet
from rosenblatt.training.data.scratch import Scratch

_BLOCKS_AT_ONCE = 3  # in memory during a fit: one in use, one being read, and one that is not yet freed
_PIECE_ORDER = -1  # tells the seed that shuffles the pieces from a run's other seeds


class RowStore:
    """Collects a run's encoded rows piece by piece with ``add``, and hands them over with ``finish``.

    Once the rows outgrow two thirds of ``memory`` bytes, all go to a file of ``scratch``. There each piece
    is shuffled, unless ``seed`` is None. A store that ``is_shared`` with Dask workers is always on disk.
    One that ``keeps_digest`` hashes its rows, so that a checkpoint can tell whether they have changed.
    One that ``codes_values`` keeps them in less memory where it can, as ``KeptPieces`` describes.
    """

    def __init__(
        self,
        scratch: Scratch,
        memory: int,
        seed: int | None,
        is_shared: bool,
        keeps_digest: bool,
        codes_values: bool,
    ) -> None:
        self._scratch = scratch
        self._memory = memory
        self._memory_limit = memory * 2 // 3
        self._seed = seed
        self._is_shared = is_shared
        self._digest = hashlib.sha256() if keeps_digest else None
        self.count = 0  # of rows
        self.bytes = 0  # that the rows take in memory, unless their values are coded
        # Indexed by label, and then by 1 if held out or else 0.
        self._counts = np.zeros((limits.CLASSES + 1, 2), np.int64)
        self._weight_totals = np.zeros(self._counts.shape)
        self._kept = KeptPieces(self._memory_limit // ENTRY_BYTES, codes_values)
        # On disk.
        self._pieces: list[Piece] = []
        self._written = 0  # rows
        self._file: IO[bytes] | None = None

    @property
    def digest(self) -> str:
        """A hash of all rows so far, or "" if the store keeps none."""
        return self._digest.hexdigest() if self._digest else ""

    @property
    def memory_needed(self) -> int:
        """The ``memory``, in bytes, with which all rows so far would have stayed in memory."""
        return self.bytes * 3 // 2

    def add(self, X: sparse.csr_array, labels: Array, held: Array, weights: Array | None = None) -> None:
        """Add a piece of rows. ``held`` marks the held-out ones. The store may keep and change them."""
        marks = RowMarks(labels, held, weights)
        self._count_classes(labels, held, weights)
        self.count += len(labels)
        self.bytes += X.nnz * ENTRY_BYTES + len(labels) * ROW_BYTES
        if self._digest:
            for array in (X.data, X.indices, X.indptr, labels, weights):
                if array is not None:
                    self._digest.update(np.ascontiguousarray(array).data)
        if self._file is None and not self._is_shared and self.bytes <= self._memory_limit:
            self._kept.add(X, marks)
        else:
            self._move_to_disk()
            self._write(X, marks)

    def _count_classes(self, labels: Array, held: Array, weights: Array | None) -> None:
        """Add a piece's rows, and their weights, to the counts by label and by whether they are held out."""
        flat_positions = 2 * strata_of(labels) + held
        counts = np.bincount(flat_positions)
        self._counts.ravel()[: len(counts)] += counts
        if weights is not None:
            self._weight_totals.ravel()[: len(counts)] += np.bincount(flat_positions, weights)

    def _move_to_disk(self) -> None:
        """Write every piece that is in memory to the file, and free their memory."""
        for X, marks in self._kept.pop_pieces():
            self._write(X, marks)

    def _write(self, X: sparse.csr_array, marks: RowMarks) -> None:
        """Append a piece to the file, with its rows shuffled if the store has a seed."""
        if self._file is None:
            self._file = self._scratch.file(named=self._is_shared)
        records = np.zeros(len(marks.labels), RECORD)
        records["number"] = self._written + np.arange(len(records))
        records["label"] = marks.labels
        records["held"] = marks.held
        if marks.weights is not None:
            records["weight"] = marks.weights
        self._written += len(records)
        if self._seed is not None:
            order = permutation(len(records), subseed(self._seed, _PIECE_ORDER), len(self._pieces))
            X = X[order]
            records = records[order]
        records["start"] = X.indptr[:-1]
        records["size"] = np.diff(X.indptr)
        self._pieces.append(Piece(self._file.tell(), len(records), X.nnz))
        with self._scratch.writing():
            for array in (records, X.indices.astype(np.int32, copy=False), X.data):
                self._file.write(array.view(np.uint8).data)
            self._file.flush()

    def finish(self, width: int, index_base: int, classes: Array | None, class_count: int) -> RowSet:
        """Return all rows that were added, as a matrix of ``width`` features. No more may be added then.

        ``index_base`` is subtracted from every index. A label n becomes the class number ``classes[n]``,
        unless ``classes`` is None because the labels are amounts.
        """
        is_weighted = bool(self._weight_totals.any())
        if self._file is None:
            block = self._kept.pop_block(width, index_base, classes, is_weighted)
            return OneBlock(block, class_count)
        totals = _by_class(self._weight_totals, classes, class_count) if is_weighted else None
        blocks_needed = ceil(_BLOCKS_AT_ONCE * self.bytes / self._memory)
        return DiskRows(
            file=self._file.name if self._is_shared else self._file,
            pieces=self._pieces,
            is_shuffled=self._seed is not None,
            width=width,
            index_base=index_base,
            classes=classes,
            class_counts=_by_class(self._counts, classes, class_count),
            size=min(max(2, blocks_needed), self.count),
            class_totals=totals,
        )


def _by_class(by_label: Array, classes: Array | None, class_count: int) -> Counts:
    """Add up (labels, 2) counts of kept and held-out rows by class. Label n is of class ``classes[n]``."""
    class_of_label = np.zeros(1, int) if classes is None else classes  # amounts count as one class
    sums = np.zeros((class_count, 2), by_label.dtype)
    np.add.at(sums, class_of_label, by_label[: len(class_of_label)])
    return Counts(kept=sums[:, 0], held=sums[:, 1])
