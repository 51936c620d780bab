"""Numbering n-grams by their keys, and counting the texts that have each."""

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import prefetch
from rosenblatt.engine.shuffle import GOLDEN

Array = np.ndarray
_SLOT = np.dtype([("key", np.uint64), ("number", np.int32), ("text", np.int32)])  # no n-gram has the key 0
_AHEAD = 12  # keys


@part
def _home(slots: Array, key: int) -> int:
    return uintp(((key ^ (key >> uint64(29))) * GOLDEN) >> uint64(32)) & uintp(len(slots) - 1)


@part
def _slot(slots: Array, keys: Array, n: int) -> int:
    """Return the position of the slot that holds keys[n], or of the free slot where it belongs."""
    if n + _AHEAD < len(keys):
        prefetch(slots, np.intp(_home(slots, keys[uintp(n + _AHEAD)])))
    key = keys[uintp(n)]
    at = _home(slots, key)
    while slots[at].key != key and slots[at].key != 0:
        at = (at + uintp(1)) & uintp(len(slots) - 1)
    return at


@kernel
def _insert(slots: Array, keys: Array) -> None:
    for n in range(len(keys)):
        slot = slots[_slot(slots, keys, n)]
        slot.key = keys[n]
        slot.number = n + 1
        slot.text = 0


@kernel
def _look_up(slots: Array, keys: Array, numbers: Array) -> None:
    for n in range(len(keys)):
        numbers[n] = slots[_slot(slots, keys, n)].number - 1


@kernel
def _count(
    slots: Array, keys: Array, starts: Array, before: int, counts: Array, size: int, new: Array
) -> int:
    """Count the texts that have each key, after ``before`` others. New keys' positions go into ``new``."""
    added = 0
    for text in range(len(starts) - 1):
        mark = (before + text) % (2**31 - 1) + 1
        for n in range(starts[text], starts[text + 1]):
            slot = slots[_slot(slots, keys, n)]
            if not slot.number:
                new[added] = n
                added = added + 1
                slot.key = keys[n]
                slot.number = size + added
            counts[uintp(slot.number - 1)] += slot.text != mark  # no branch, which the CPU would often miss
            slot.text = mark
    return added


class GramIndex:
    """A hash table from distinct keys to their positions."""

    def __init__(self, keys: Array, room: int = 0) -> None:
        self._slots = np.zeros(1 << (2 * max(len(keys), room)).bit_length(), _SLOT)
        _insert(self._slots, keys)

    def numbers(self, keys: Array) -> Array:
        """Return the number of each key, or -1 for a key that is not in the table."""
        numbers = np.empty(len(keys), np.intp)
        _look_up(self._slots, keys, numbers)
        return numbers


class GramCounts(GramIndex):
    def __init__(self, keys: Array, counts: Array, room: int = 0) -> None:
        super().__init__(keys, room)
        self.size = len(keys)
        self._texts = 0
        room = len(self._slots) * 3 // 4
        self._keys = np.zeros(room, np.uint64)
        self._counts = np.zeros(room, np.intp)
        self._keys[: self.size] = keys
        self._counts[: self.size] = counts

    @property
    def keys(self) -> Array:
        return self._keys[: self.size]

    @property
    def counts(self) -> Array:
        return self._counts[: self.size]

    def with_room(self, more: int) -> "GramCounts":
        fits = self.size + more <= len(self._keys)
        return self if fits else GramCounts(self.keys, self.counts, self.size + more)

    def add(self, keys: Array, starts: Array) -> Array:
        """Count these texts' keys, and return the positions of the new ones. Call ``with_room`` first."""
        new = np.empty(len(keys), np.intp)
        new = new[: _count(self._slots, keys, starts, self._texts, self._counts, self.size, new)]
        self._keys[self.size : self.size + len(new)] = keys[new]
        self.size, self._texts = self.size + len(new), self._texts + len(starts) - 1
        return new
