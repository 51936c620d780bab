"""Free text as n-grams. Those of characters find the stems in Korean words, so no tokeniser is needed."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from operator import add

import numpy as np
from scipy import sparse

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import Column, bucket

_WORD = re.compile(r"\w+")
_WORD_MARK = "\t"  # no cleaned text holds one, so a word never equals a run of characters
_SLICE = 2_000  # rows whose n-grams are held as strings at once


def grams(text: str) -> set[str]:
    """Runs of 1 to 3 characters, words, and pairs of words."""
    if not text:
        return set()
    text = f" {' '.join(unicodedata.normalize('NFKC', text).casefold().split())} "
    pairs = list(map(add, text, text[1:]))
    words = [_WORD_MARK + word for word in _WORD.findall(text)]
    return {*text, *pairs, *map(add, pairs, text[2:]), *words, *map(add, words, words[1:])}


@dataclass(eq=False)
class TextColumn(Column):
    """Each n-gram that is present counts by its inverse document frequency, and the cell has length 1."""

    kind = "text"
    bits: int = 0
    values: list[str] = field(default_factory=list)
    idf: np.ndarray = field(default_factory=lambda: np.zeros(0))
    _new: Counter = field(default_factory=Counter, init=False)
    _rows: int = field(default=0, init=False)
    _index: dict[str, int] | None = field(default=None, init=False)

    def _features_of(self, text: str) -> list[int]:
        if self.bits:
            return sorted({bucket(gram, self.bits) for gram in grams(text)})
        if self._index is None:
            self._index = {gram: n for n, gram in enumerate(self.values)}
        return sorted(n for n in map(self._index.get, grams(text)) if n is not None)

    def observe(self, cells: Cells) -> None:
        texts, index = cells.distinct()
        self._rows += len(index)
        for start in range(0, len(index), _SLICE):
            rows = (texts[n] for n in index[start : start + _SLICE].tolist())
            self._new.update(chain.from_iterable(map(self._features_of if self.bits else grams, rows)))
            if (
                len(self._new) > 2 * limits.VOCABULARY and not self.bits
            ):  # forget the rare, to bound the memory
                floor = sorted(self._new.values())[-limits.VOCABULARY]
                self._new = Counter({gram: count for gram, count in self._new.items() if count > floor})

    def settle(self, notes: Notes) -> bool:
        seen = self._new
        if self.bits:
            counts = [] if len(self.idf) else [seen[n] for n in range(2**self.bits)]
        else:
            known, least = set(self.values), 2 if self._rows > 100 else 1
            new = sorted(gram for gram, count in seen.items() if count >= least and gram not in known)
            room = limits.VOCABULARY - len(known)
            if len(new) > room:
                new = sorted(sorted(new, key=lambda gram: -seen[gram])[:room])
            self.values, counts = self.values + new, [seen[gram] for gram in new]
        self.idf = np.r_[self.idf, np.log((1 + self._rows) / (1 + np.array(counts, float))) + 1]
        varied = any(count < self._rows for count in counts)
        self._new, self._rows, self._index = Counter(), 0, None
        return varied

    def encode(self, cells: Cells) -> sparse.csr_array:
        texts, index = cells.distinct()
        rows = list(map(self._features_of, texts))
        lengths = np.fromiter(map(len, rows), np.intp, len(rows))
        features = np.fromiter(chain.from_iterable(rows), np.int32, lengths.sum())
        values, row = self.idf[features], np.repeat(np.arange(len(rows)), lengths)
        values /= np.sqrt(np.bincount(row, values**2, len(rows)))[row]
        indptr = np.r_[0, np.cumsum(lengths)].astype(np.int32)
        return sparse.csr_array((values, features, indptr), (len(rows), self.width))[index]

    @property
    def width(self) -> int:
        return len(self.idf)

    def features(self) -> list[str]:
        """Words stand in quotes, and runs of characters in brackets with _ for a space."""
        if self.bits:
            return [f"hash {n}" for n in range(self.width)]
        return [
            f'"{gram[1:].replace(_WORD_MARK, " ")}"'
            if gram[:1] == _WORD_MARK
            else f"[{gram.replace(' ', '_')}]"
            for gram in self.values
        ]

    def is_sound(self) -> bool:
        sound = 0 <= self.bits <= limits.HASH_BITS and self.idf.dtype == float and (self.idf >= 1).all()
        return bool(sound and self.idf.shape == (2**self.bits if self.bits else len(self.values),))
