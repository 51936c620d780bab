"""Free text as n-grams. Those of characters find the stems in Korean words, so no tokeniser is needed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import add
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.stored import STRINGS
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import Array, Column, Learned, Observer, bucket

_WORD = re.compile(r"\w+")
_WORD_MARK = "\t"  # no cleaned text holds one, so a word never equals a run of characters
_SLICE = 2_000  # rows whose n-grams are held as strings at once
_FEW_ROWS = 100  # among more, an n-gram must occur twice


def grams(text: str) -> set[str]:
    """Runs of 1 to 3 characters, words, and pairs of words."""
    if not text:
        return set()
    text = f" {' '.join(unicodedata.normalize('NFKC', text).casefold().split())} "
    pairs = list(map(add, text, text[1:]))
    words = [_WORD_MARK + word for word in _WORD.findall(text)]
    return {*text, *pairs, *map(add, pairs, text[2:]), *words, *map(add, words, words[1:])}


class Bags(NamedTuple):
    """Row i has text ``text_of[i]``, and text n the n-grams ``grams[starts[n]:starts[n + 1]]``, rising."""

    grams: Array
    starts: Array
    text_of: Array

    def take(self, rows: Any) -> "Bags":
        texts = self.text_of[rows]
        sizes = np.diff(self.starts)[texts]
        starts = np.r_[0, np.cumsum(sizes)]
        positions = np.repeat(self.starts[texts] - starts[:-1], sizes) + np.arange(starts[-1])
        return Bags(self.grams[positions], starts, np.arange(len(texts)))

    @classmethod
    def joined(cls, parts: Sequence["Bags"]) -> "Bags":
        firsts = np.cumsum([0, *(len(part.starts) - 1 for part in parts)])
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        text_of = np.concatenate([first + part.text_of for first, part in zip(firsts, parts)])
        return cls(np.concatenate([part.grams for part in parts]), np.r_[0, np.cumsum(sizes)], text_of)


@dataclass(frozen=True, eq=False)
class TextColumn(Column):
    """A cell is read as the numbers of its n-grams. ``idf`` is each one's inverse document frequency."""

    kind = "text"
    STORED = Column.STORED | {"bits": int, "values": STRINGS, "idf": Array}
    bits: int = 0
    values: list[str] = field(default_factory=list)
    idf: Array = field(default_factory=lambda: np.zeros(0))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {gram: n for n, gram in enumerate(self.values)}

    def numbers_of(self, text: str) -> list[int]:
        if self.bits:
            return sorted({bucket(gram, self.bits) for gram in grams(text)})
        return sorted(n for n in map(self._numbers.get, grams(text)) if n is not None)

    def observer(self) -> Observer:
        return _Frequencies(self)

    def read(self, cells: Cells) -> Bags:
        texts, index = cells.distinct()
        rows = list(map(self.numbers_of, texts))
        starts = np.cumsum([0, *map(len, rows)])
        return Bags(np.fromiter(chain.from_iterable(rows), np.int32, starts[-1]), starts, index)

    def spelling(self, number: int) -> str:
        """Words stand in quotes, and runs of characters in brackets with _ for a space."""
        if self.bits:
            return f"hash {number}"
        gram = self.values[number]
        if gram.startswith(_WORD_MARK):
            return f'"{gram[1:].replace(_WORD_MARK, " ")}"'
        return f"[{gram.replace(' ', '_')}]"

    def is_sound(self) -> bool:
        sound = 0 <= self.bits <= limits.HASH_BITS and self.idf.dtype == float and (self.idf >= 1).all()
        return bool(sound and self.idf.shape == (2**self.bits if self.bits else len(self.values),))


@dataclass
class _Frequencies:
    column: TextColumn
    counts: Counter = field(default_factory=Counter)
    rows: int = 0

    def see(self, cells: Cells) -> None:
        texts, index = cells.distinct()
        self.rows += len(index)
        split = self.column.numbers_of if self.column.bits else grams
        for start in range(0, len(index), _SLICE):
            self.counts.update(
                chain.from_iterable(split(texts[n]) for n in index[start : start + _SLICE].tolist())
            )
            if len(self.counts) > 2 * limits.VOCABULARY and not self.column.bits:
                floor = sorted(self.counts.values())[
                    -limits.VOCABULARY
                ]  # forget the rare, to bound the memory
                self.counts = Counter({gram: count for gram, count in self.counts.items() if count > floor})

    def result(self, notes: Notes) -> Learned:
        column, seen, new = self.column, self.counts, []
        if column.bits:
            counts = [] if len(column.idf) else [seen[n] for n in range(2**column.bits)]
        else:
            known, least = set(column.values), 2 if self.rows > _FEW_ROWS else 1
            new = sorted(gram for gram, count in seen.items() if count >= least and gram not in known)
            room = limits.VOCABULARY - len(known)
            if len(new) > room:
                new = sorted(sorted(new, key=lambda gram: -seen[gram])[:room])
            counts = [seen[gram] for gram in new]
        idf = np.r_[column.idf, np.log((1 + self.rows) / (1 + np.array(counts, float))) + 1]
        varied = any(count < self.rows for count in counts)
        return Learned(replace(column, values=column.values + new, idf=idf), varied)
