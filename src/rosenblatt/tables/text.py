"""Reading free text as n-grams. N-grams of characters find Korean stems, so no tokeniser is needed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.jit import kernel
from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.stored import STRINGS
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import Array, Column, Learned, Observer
from rosenblatt.tables.gram_index import GramCounts, GramIndex
from rosenblatt.tables.grams import WORD_MARK, Found, cleaned, keys_of
from rosenblatt.tables.strings import Strings
from rosenblatt.vectors.record import EncoderRecord

_SLICE_CHARACTERS = 2**15  # whose n-grams are found at once
_PRUNING_ROWS = 2_000  # after each so many, rare n-grams may be forgotten
_FEW_ROWS = 100  # among more, an n-gram must occur twice
_THREADS = 2
_CENTRED_ROWS = 100_000  # the encoder remembers their vectors, so none is worked out twice
_NUMBER_BITS = 32


def _slices(texts: list[str]) -> list[list[str]]:
    slice_of = np.fromiter(map(len, texts), np.intp, len(texts)).cumsum() // _SLICE_CHARACTERS
    cuts = [0, *(np.flatnonzero(np.diff(slice_of)) + 1).tolist(), len(texts)]
    return [texts[start:end] for start, end in pairwise(cuts)]


def _cleaned_slices(texts: list[str]) -> list[Strings]:
    return list(map(cleaned, _slices(texts)))


@kernel
def _mark_texts(numbers: Array, starts: Array) -> None:
    """Put each text's position into the high bits of its n-gram numbers, so that one sort orders them all."""
    for text in range(len(starts) - 1):
        for p in range(starts[text], starts[text + 1]):
            numbers[p] |= text << _NUMBER_BITS


@kernel
def _keep_distinct(marked: Array, numbers: Array, sizes: Array) -> int:
    count = 0
    last = -1
    for p in range(len(marked)):
        if marked[p] != last:
            last = marked[p]
            numbers[count] = last & (2**_NUMBER_BITS - 1)
            count = count + 1
            sizes[last >> _NUMBER_BITS] += 1
    return count


class Bags(NamedTuple):
    """Row i holds text n = ``text_of[i]``, whose n-grams are ``grams[starts[n]:starts[n + 1]]``, sorted."""

    grams: Array
    starts: Array
    text_of: Array
    vectors: Array | None = None  # of each text, from a pretrained encoder

    def take(self, rows: Array | slice) -> "Bags":
        texts = self.text_of[rows]
        sizes = np.diff(self.starts)[texts]
        starts = np.r_[0, np.cumsum(sizes)]
        positions = np.repeat(self.starts[texts] - starts[:-1], sizes) + np.arange(starts[-1])
        return Bags(
            self.grams[positions],
            starts,
            np.arange(len(texts)),
            None if self.vectors is None else self.vectors[texts],
        )

    @classmethod
    def joined(cls, parts: Sequence["Bags"]) -> "Bags":
        firsts = np.cumsum([0, *(len(part.starts) - 1 for part in parts)])
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        text_of = np.concatenate([first + part.text_of for first, part in zip(firsts, parts)])
        vectors = [part.vectors for part in parts if part.vectors is not None]
        grams = np.concatenate([part.grams for part in parts])
        return cls(grams, np.r_[0, np.cumsum(sizes)], text_of, np.vstack(vectors) if vectors else None)


@dataclass(frozen=True, eq=False)
class TextColumn(Column):
    """A column whose cells are read as n-gram numbers. ``idf`` holds their inverse document frequencies."""

    kind = "text"
    STORED = Column.STORED | {
        "bits": int,
        "values": STRINGS,
        "idf": Array,
        "encoder": EncoderRecord | None,
        "centre": Array,
    }
    bits: int = 0
    values: list[str] = field(default_factory=list)
    idf: Array = field(default_factory=lambda: np.zeros(0))
    encoder: EncoderRecord | None = None
    centre: Array = field(default_factory=lambda: np.zeros(0))  # the mean vector of the training texts

    @cached_property
    def index(self) -> GramIndex:
        return GramIndex(keys_of(self.values))

    def grams_of(self, texts: list[str]) -> Bags:
        found = Found.within(cleaned(texts))
        if self.bits:
            marked = found.spelled().checksums() & (2**self.bits - 1)
        else:
            marked = self.index.numbers(found.keys)
        _mark_texts(marked, found.starts)
        marked.sort()
        numbers = np.empty(len(marked), np.int32)
        sizes = np.zeros(len(found.starts), np.intp)
        count = _keep_distinct(marked, numbers, sizes[1:])
        return Bags(numbers[:count], sizes.cumsum(), np.arange(len(sizes) - 1))

    def vectors_of(self, texts: list[str], cells: Cells | None = None) -> Array | None:
        """Return the encoder's vectors, if there is one.

        Progress and notes go to the table of the ``cells``.
        """
        if not self.encoder:
            return None
        from rosenblatt.vectors.opening import reopen  # so that other models start without it

        if not cells:
            return reopen(self.encoder).text_vectors(texts)
        notes = cells.table.notes
        return reopen(self.encoder).text_vectors(texts, notes.progress, notes, cells.style.place)

    def bags_of(self, texts: list[str], cells: Cells | None = None) -> Bags:
        self.index  # noqa: B018  # made once, before the threads ask for it
        first, *others = _slices(texts)
        bags = (
            Bags.joined(list(mapped_ahead(self.grams_of, [first, *others], _THREADS)))
            if others
            else self.grams_of(first)
        )
        return bags._replace(vectors=self.vectors_of(texts, cells))

    def observer(self) -> Observer:
        of_grams = _Buckets(self) if self.bits else _Frequencies(self)
        return _Centre(self, of_grams) if self.encoder and not self.centre.size else of_grams

    def read(self, cells: Cells) -> Bags:
        texts, index = cells.distinct()
        return self.bags_of(texts, cells)._replace(text_of=index)

    def spelling(self, number: int) -> str:
        """Return an n-gram for display: words in quotes, or characters in brackets with _ for a space."""
        if self.bits:
            return f"hash {number}"
        gram = self.values[number]
        if gram.startswith(WORD_MARK):
            return f'"{gram[1:].replace(WORD_MARK, " ")}"'
        return f"[{gram.replace(' ', '_')}]"

    def is_sound(self) -> bool:
        sound = 0 <= self.bits <= limits.HASH_BITS and self.idf.dtype == float and (self.idf >= 1).all()
        width = self.encoder.width if self.encoder else 0
        sound = (
            sound
            and self.centre.shape == (width,)
            and self.centre.dtype == float
            and np.isfinite(self.centre).all()
        )
        return bool(sound and self.idf.shape == (2**self.bits if self.bits else len(self.values),))


def _with_counts(column: TextColumn, new: list[str], counts: Array, rows: int) -> Learned:
    idf = np.r_[column.idf, np.log((1 + rows) / (1 + counts.astype(float))) + 1]
    return Learned(replace(column, values=column.values + new, idf=idf), bool((counts < rows).any()))


class _Centre:
    """Finds the mean vector, while another observer counts the n-grams."""

    def __init__(self, column: TextColumn, of_grams: Observer) -> None:
        self._column = column
        self._of_grams = of_grams
        self._sums = list[Array]()
        self._rows = 0

    def see(self, cells: Cells, classes: Array) -> None:
        self._of_grams.see(cells, classes)
        if self._rows < _CENTRED_ROWS:
            texts, index = cells.distinct()
            used, counts = np.unique(index, return_counts=True)
            vectors = self._column.vectors_of([texts[n] for n in used], cells)
            assert vectors is not None
            self._sums.append(counts @ vectors)
            self._rows += len(index)

    def result(self, notes: Notes) -> Learned:
        column, varied = self._of_grams.result(notes)
        assert isinstance(column, TextColumn)
        return Learned(replace(column, centre=np.sum(self._sums, axis=0, dtype=float) / self._rows), varied)


class _Buckets:
    def __init__(self, column: TextColumn) -> None:
        self._column = column
        self._rows = 0
        self._counts = np.zeros(0 if len(column.idf) else 2**column.bits, np.intp)

    def see(self, cells: Cells, classes: Array) -> None:
        self._rows += len(cells.index)
        if len(self._counts):
            np.add.at(self._counts, self._column.read(cells).take(slice(None)).grams, 1)

    def result(self, notes: Notes) -> Learned:
        return _with_counts(self._column, [], self._counts, self._rows)


class _Frequencies:
    def __init__(self, column: TextColumn) -> None:
        self._column = column
        self._rows = 0
        self._seen = GramCounts(np.zeros(0, np.uint64), np.zeros(0, np.intp))
        self._spellings: list[Strings] = []  # in the order of their numbers

    def see(self, cells: Cells, classes: Array) -> None:
        distinct, index = cells.distinct()
        texts = [distinct[n] for n in index.tolist()]
        self._rows += len(texts)
        batches = (texts[start : start + _PRUNING_ROWS] for start in range(0, len(texts), _PRUNING_ROWS))
        for slices in mapped_ahead(_cleaned_slices, batches, 1):
            for found in map(Found.within, slices):
                self._seen = self._seen.with_room(len(found.keys))
                self._spellings.append(found.spelled(self._seen.add(found.keys, found.starts)))
            if self._seen.size > 2 * limits.VOCABULARY:
                self._forget_the_rare()

    def _forget_the_rare(self) -> None:
        """Keep only the commonest n-grams, so that the memory stays bounded."""
        counts = self._seen.counts
        kept = counts > np.sort(counts)[-limits.VOCABULARY]
        self._spellings = [Strings.joined(self._spellings).picked(kept)]
        self._seen = GramCounts(self._seen.keys[kept], counts[kept])

    def result(self, notes: Notes) -> Learned:
        column = self._column
        seen = self._seen
        wanted = (seen.counts >= (2 if self._rows > _FEW_ROWS else 1)) & (column.index.numbers(seen.keys) < 0)
        spellings = Strings.joined(self._spellings).picked(wanted)
        counts = seen.counts[wanted]
        order = spellings.order()
        room = limits.VOCABULARY - len(column.values)
        if len(order) > room:
            order = order[np.sort(np.argsort(-counts[order], kind="stable")[:room])]
        return _with_counts(column, spellings.picked(order).to_list(), counts[order], self._rows)
