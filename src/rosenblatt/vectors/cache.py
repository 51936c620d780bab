"""Remembering vectors, so that folds, trials and epochs do not encode a text again."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

CACHE_BYTES = 2**29
_OVERHEAD_BYTES = 300  # of an entry's Python objects


class Encoded(NamedTuple):
    vectors: np.ndarray
    too_long: bool  # True if the text did not fit the encoder at once
    characters: int

    @property
    def size(self) -> int:
        return self.vectors.nbytes + 4 * self.characters + _OVERHEAD_BYTES


class Cache:
    """Holds up to ``CACHE_BYTES``, and then forgets what was used longest ago. Threads may share it."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, Encoded] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Encoded | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: Hashable, entry: Encoded) -> None:
        with self._lock:
            if self._entries.setdefault(key, entry) is entry:
                self._size += entry.size
            while self._size > CACHE_BYTES and self._entries:
                self._size -= self._entries.popitem(last=False)[1].size
