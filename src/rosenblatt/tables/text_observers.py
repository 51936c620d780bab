"""Learning a text column's vocabulary, n-gram frequencies and mean vector from training rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.notes import Notes
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.gram_index import GramCounts
from rosenblatt.tables.grams import Occurrences, in_batches, normalised
from rosenblatt.tables.observers import Learned, Observer
from rosenblatt.tables.strings import Strings

if TYPE_CHECKING:
    from rosenblatt.tables.text import TextColumn

Array = np.ndarray
_PRUNING_ROWS = 2_000  # after each group of this many rows, rare n-grams may be forgotten
_FEW_ROWS = 100  # with more rows than this, an n-gram must occur in two to join the vocabulary
_MEAN_VECTOR_ROWS = 100_000  # few enough to stay in the encoder's cache, so none is computed twice


def least_row_count(rows: int) -> int:
    """Return in how many of the training ``rows`` an n-gram must occur to join the vocabulary."""
    return 2 if rows > _FEW_ROWS else 1


def _with_new_grams(column: "TextColumn", spellings: list[str], row_counts: Array, rows: int) -> Learned:
    """Return a text column with new n-grams appended, each with its smoothed inverse document frequency.

    ``row_counts`` holds in how many of the ``rows`` each new n-gram occurs. Hashed ones have no spellings.
    """
    new_idf = np.log((1 + rows) / (1 + row_counts.astype(float))) + 1
    column = replace(column, values=column.values + spellings, idf=np.r_[column.idf, new_idf])
    return Learned(column, varied=bool((row_counts < rows).any()))


def _normalised_batches(texts: list[str]) -> list[Strings]:
    return [normalised(batch) for batch in in_batches(texts)]


class VocabularyObserver:
    """Learns the n-grams that a text column does not know yet, and in how many rows each occurs."""

    def __init__(self, column: "TextColumn") -> None:
        self._column = column
        self._rows = 0
        self._grams = GramCounts(np.zeros(0, np.uint64), np.zeros(0, np.intp))
        self._spellings: list[Strings] = []  # concatenated, they are in the order of ``_grams``

    def see(self, cells: Cells, classes: Array) -> None:
        """Count the n-grams in one chunk's texts. A second thread normalises the next texts meanwhile."""
        distinct, index = cells.distinct()
        texts = [distinct[n] for n in index.tolist()]
        self._rows += len(texts)
        groups = (texts[start : start + _PRUNING_ROWS] for start in range(0, len(texts), _PRUNING_ROWS))
        for batches in mapped_ahead(_normalised_batches, groups, 1):
            for batch in batches:
                self._count_grams(batch)
            if self._grams.size > 2 * limits.VOCABULARY:
                self._forget_rare_grams()

    def _count_grams(self, texts: Strings) -> None:
        """Count the n-grams of normalised texts, and keep the spelling of each that is seen first here."""
        occurrences = Occurrences.within(texts)
        self._grams = self._grams.with_capacity_for(len(occurrences.keys))
        first_seen = self._grams.add(occurrences.keys, occurrences.starts)
        self._spellings.append(occurrences.spelled(first_seen))

    def _forget_rare_grams(self) -> None:
        """Keep only the commonest n-grams counted so far, so that the memory stays bounded."""
        counts = self._grams.counts
        is_kept = counts > np.sort(counts)[-limits.VOCABULARY]
        self._spellings = [Strings.joined(self._spellings).picked(is_kept)]
        self._grams = GramCounts(self._grams.keys[is_kept], counts[is_kept])

    def result(self, notes: Notes) -> Learned:
        """Return the column with the new n-grams appended in sorted order, the commonest if not all fit."""
        column = self._column
        is_new = column.index.numbers(self._grams.keys) < 0
        is_wanted = is_new & (self._grams.counts >= least_row_count(self._rows))
        spellings = Strings.joined(self._spellings).picked(is_wanted)
        counts = self._grams.counts[is_wanted]
        order = spellings.order()
        capacity = limits.VOCABULARY - len(column.values)
        if len(order) > capacity:
            commonest = np.argsort(-counts[order], kind="stable")[:capacity]
            order = order[np.sort(commonest)]
        return _with_new_grams(column, spellings.picked(order).to_list(), counts[order], self._rows)


class HashedGramObserver:
    """Learns in how many rows each hash bucket of a text column occurs, unless the column knows already."""

    def __init__(self, column: "TextColumn") -> None:
        self._column = column
        self._rows = 0
        is_trained = len(column.idf) > 0
        new_buckets = 0 if is_trained else 2**column.bits
        self._row_counts = np.zeros(new_buckets, np.intp)

    def see(self, cells: Cells, classes: Array) -> None:
        self._rows += len(cells.index)
        if len(self._row_counts):
            bag_per_row = self._column.read(cells).take(slice(None))  # a repeated text counts each time
            np.add.at(self._row_counts, bag_per_row.grams, 1)

    def result(self, notes: Notes) -> Learned:
        return _with_new_grams(self._column, [], self._row_counts, self._rows)


class MeanVectorObserver:
    """Learns the mean of a text column's pretrained vectors, and passes the rows on to an n-gram observer."""

    def __init__(self, column: "TextColumn", gram_observer: Observer) -> None:
        self._column = column
        self._gram_observer = gram_observer
        self._chunk_sums: list[Array] = []
        self._rows = 0

    def see(self, cells: Cells, classes: Array) -> None:
        """Count one chunk's n-grams, and add up its texts' vectors unless enough rows have been summed."""
        self._gram_observer.see(cells, classes)
        if self._rows >= _MEAN_VECTOR_ROWS:
            return
        texts, index = cells.distinct()
        used, row_counts = np.unique(index, return_counts=True)
        vectors = self._column.vectors_of([texts[n] for n in used], cells)
        assert vectors is not None
        self._chunk_sums.append(row_counts @ vectors)
        self._rows += len(index)

    def result(self, notes: Notes) -> Learned:
        column, varied = self._gram_observer.result(notes)
        mean = np.sum(self._chunk_sums, axis=0, dtype=float) / self._rows
        return Learned(replace(cast("TextColumn", column), centre=mean), varied)
