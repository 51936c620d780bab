"""Reading a column of free text as bags of n-grams.

N-grams of characters find the stems of Korean words, so no tokeniser is needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.jit import kernel
from rosenblatt.formats.ahead import mapped_ahead
from rosenblatt.formats.stored import STRINGS
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import Array, Column
from rosenblatt.tables.gram_index import GramIndex
from rosenblatt.tables.grams import WORD_MARK, Occurrences, in_batches, keys_of, normalised
from rosenblatt.tables.observers import Observer
from rosenblatt.tables.text_observers import HashedGramObserver, MeanVectorObserver, VocabularyObserver
from rosenblatt.vectors.record import EncoderRecord

_THREADS = 2  # that find the n-grams of a long list of texts
_NUMBER_BITS = 32  # an n-gram's number fits in the low bits of an int64


@kernel
def _tag_with_texts(numbers: Array, starts: Array, unknown: Array) -> None:
    """Put each text's position into the high bits of its n-gram numbers, in place.

    Text n has ``numbers[starts[n]:starts[n + 1]]``. One sort then orders the n-grams within every text. The
    -1 of an unknown n-gram has all bits set, so it stays -1 and sorts to the front. ``unknown`` counts those.
    """
    for text in range(len(starts) - 1):
        for position in range(starts[text], starts[text + 1]):
            unknown[text] += numbers[position] < 0
            numbers[position] |= text << _NUMBER_BITS


@kernel
def _keep_distinct(tagged: Array, numbers: Array, sizes: Array) -> int:
    """Copy each text's distinct, known n-gram numbers into ``numbers``, and return how many there are in all.

    ``tagged`` is the result of ``_tag_with_texts``, sorted. Each text's count is added to ``sizes``.
    """
    count = 0
    previous = -1  # so the unknown n-grams at the front are skipped
    for position in range(len(tagged)):
        if tagged[position] != previous:
            previous = tagged[position]
            numbers[count] = previous & (2**_NUMBER_BITS - 1)
            count += 1
            sizes[previous >> _NUMBER_BITS] += 1
    return count


class Bags(NamedTuple):
    """The parsed cells of a text column: a set of n-grams for each text, and the text that each row holds.

    Row i holds text n = ``text_of[i]``, whose sorted n-gram numbers are ``grams[starts[n]:starts[n + 1]]``.
    """

    grams: Array
    starts: Array
    text_of: Array
    unknown: Array  # how often an n-gram that the vocabulary lacks occurs in each text
    vectors: Array | None = None  # of shape (texts, dimensions), if the column has a pretrained encoder

    def take(self, rows: Array | slice) -> "Bags":
        """Return the bags of the selected rows. In the result, each row has its own copy of its text."""
        texts = self.text_of[rows]
        sizes = np.diff(self.starts)[texts]
        starts = np.r_[0, np.cumsum(sizes)]
        shifts = self.starts[texts] - starts[:-1]  # from each bag's new position back to its old one
        old_positions = np.repeat(shifts, sizes) + np.arange(starts[-1])
        vectors = None if self.vectors is None else self.vectors[texts]
        return Bags(self.grams[old_positions], starts, np.arange(len(texts)), self.unknown[texts], vectors)

    @classmethod
    def joined(cls, parts: Sequence["Bags"]) -> "Bags":
        """Return the rows of all ``parts`` concatenated. The parts must come from the same column."""
        grams = np.concatenate([part.grams for part in parts])
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        starts = np.r_[0, np.cumsum(sizes)]
        text_offsets = np.cumsum([0, *(len(part.starts) - 1 for part in parts)])
        text_of = np.concatenate([offset + part.text_of for offset, part in zip(text_offsets, parts)])
        vector_parts = [part.vectors for part in parts if part.vectors is not None]
        vectors = np.vstack(vector_parts) if vector_parts else None
        unknown = np.concatenate([part.unknown for part in parts])
        return cls(grams, starts, text_of, unknown, vectors)


@dataclass(frozen=True, eq=False)
class TextColumn(Column):
    """A column of free text, whose cells are read as sets of n-gram numbers.

    An n-gram's number is its position in the vocabulary ``values``, or a hash if ``bits`` is above 0.
    """

    kind = "text"
    STORED = Column.STORED | {
        "bits": int,
        "values": STRINGS,
        "idf": Array,
        "encoder": EncoderRecord | None,
        "centre": Array,
    }
    bits: int = 0  # the size of the hash
    values: list[str] = field(default_factory=list)
    idf: Array = field(default_factory=lambda: np.zeros(0))  # each n-gram's inverse document frequency
    encoder: EncoderRecord | None = None  # the pretrained model that also turns each text into a vector
    centre: Array = field(default_factory=lambda: np.zeros(0))  # the mean vector of the training texts

    @cached_property
    def index(self) -> GramIndex:
        """The hash table from an n-gram's key to its position in the vocabulary."""
        return GramIndex(keys_of(self.values))

    def numbers_of(self, occurrences: Occurrences) -> Array:
        """Return the number of each occurrence's n-gram, or -1 if the vocabulary lacks it."""
        if self.bits:
            return occurrences.spelled().checksums() & (2**self.bits - 1)
        return self.index.numbers(occurrences.keys)

    def were_seen(self, numbers: Array) -> Array:
        """Return a mask of the n-gram numbers that training met. An empty hash bucket has the highest idf."""
        if self.bits:
            return self.idf[numbers] < self._highest_idf
        return numbers >= 0

    @cached_property
    def _highest_idf(self) -> float:
        return float(self.idf.max())

    def grams_of(self, texts: list[str]) -> Bags:
        """Return the bag of known n-grams in each text, with a row for each text and no vectors."""
        occurrences = Occurrences.within(normalised(texts))
        numbers = self.numbers_of(occurrences)
        unknown = np.zeros(len(texts), np.intp)
        _tag_with_texts(numbers, occurrences.starts, unknown)
        numbers.sort()
        grams = np.empty(len(numbers), np.int32)
        sizes = np.zeros(
            len(texts) + 1, np.intp
        )  # with a leading 0, so that its running sum gives the starts
        count = _keep_distinct(numbers, grams, sizes[1:])
        return Bags(grams[:count], starts=sizes.cumsum(), text_of=np.arange(len(texts)), unknown=unknown)

    def vectors_of(self, texts: list[str], cells: Cells | None = None) -> Array | None:
        """Return the pretrained encoder's vector for each text, or None if the column has no encoder.

        If the texts come from ``cells``, progress and notes are reported to the table of those cells.
        """
        if not self.encoder:
            return None
        from rosenblatt.vectors.opening import reopen  # so that other models start without it

        encoder = reopen(self.encoder)
        if not cells:
            return encoder.text_vectors(texts)
        notes = cells.table.notes
        return encoder.text_vectors(texts, notes.progress, notes, cells.style.place)

    def bags_of(self, texts: list[str], cells: Cells | None = None) -> Bags:
        """Return the n-grams and any vector of each text, with a row for each. Many texts use threads.

        If the texts come from ``cells``, progress and notes are reported to the table of those cells.
        """
        self.index  # noqa: B018  # built once here, before the threads ask for it
        batches = in_batches(texts)
        if len(batches) == 1:
            bags = self.grams_of(batches[0])
        else:
            bags = Bags.joined(list(mapped_ahead(self.grams_of, batches, _THREADS)))
        return bags._replace(vectors=self.vectors_of(texts, cells))

    def observer(self) -> Observer:
        gram_observer = HashedGramObserver(self) if self.bits else VocabularyObserver(self)
        if self.encoder and not self.centre.size:
            return MeanVectorObserver(self, gram_observer)
        return gram_observer

    def read(self, cells: Cells) -> Bags:
        """Return each row's bag of n-grams. A text that repeats is parsed once, and a gap is an empty bag."""
        texts, index = cells.distinct()
        return self.bags_of(texts, cells)._replace(text_of=index)

    def spelling(self, number: int) -> str:
        """Return an n-gram for display: words in quotes, or characters in brackets with _ for a space."""
        if self.bits:
            return f"hash {number}"
        gram = self.values[number]
        if gram.startswith(WORD_MARK):
            words = gram[1:].replace(WORD_MARK, " ")
            return f'"{words}"'
        characters = gram.replace(" ", "_")
        return f"[{characters}]"

    def is_sound(self) -> bool:
        """Return whether the frequencies and the mean vector are valid, as a check on a loaded model file."""
        if not 0 <= self.bits <= limits.HASH_BITS:
            return False
        gram_count = 2**self.bits if self.bits else len(self.values)
        if self.idf.shape != (gram_count,) or self.idf.dtype != float or not (self.idf >= 1).all():
            return False
        dimensions = self.encoder.width if self.encoder else 0
        if self.centre.shape != (dimensions,) or self.centre.dtype != float:
            return False
        return bool(np.isfinite(self.centre).all())
