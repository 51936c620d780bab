"""Remembering vectors, so that folds, trials and epochs do not encode a text again."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

Key = TypeVar("Key", bound=Hashable)
CACHE_BYTES = 2**29  # for each open encoder
_BYTES_PER_CHARACTER = 4  # the most that a Python string takes
_OVERHEAD_BYTES = 300  # of an entry's Python objects


class EncodedText(NamedTuple):
    """What an encoder gave for one text (a vector), or for one sentence (a row for each word)."""

    vectors: np.ndarray
    too_long: bool  # True if the text did not fit the encoder at once
    characters: int  # the length of the text, which the cache keeps as its key

    @property
    def size(self) -> int:
        """About how many bytes this takes in the cache, with its text."""
        return self.vectors.nbytes + _BYTES_PER_CHARACTER * self.characters + _OVERHEAD_BYTES


class VectorCache:
    """A cache of encoded texts that threads may share. Past ``CACHE_BYTES``, it drops the least recent."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, EncodedText] = OrderedDict()  # the last one used comes last
        self._size = 0
        self._lock = threading.Lock()

    def get_all(self, keys: Iterable[Key]) -> dict[Key, EncodedText]:
        """Return the entries that the cache has for any of the keys, and mark those as just used."""
        entries = {}
        with self._lock:
            for key in keys:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    entries[key] = self._entries[key]
        return entries

    def put(self, key: Hashable, entry: EncodedText) -> None:
        """Store an entry unless its key is present, and drop the oldest ones while the cache is too big."""
        with self._lock:
            if key not in self._entries:
                self._entries[key] = entry
                self._size += entry.size
            while self._size > CACHE_BYTES and self._entries:
                _, oldest = self._entries.popitem(last=False)
                self._size -= oldest.size
