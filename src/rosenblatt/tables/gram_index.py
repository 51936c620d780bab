"""Compiled hash tables that number n-grams by their 64-bit keys, and count the texts that have each.

A table is an array of slots, whose length is a power of two. It resolves collisions by linear probing.
"""

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import prefetch
from rosenblatt.engine.shuffle import GOLDEN

Array = np.ndarray
_SLOT = np.dtype(
    [
        ("key", np.uint64),  # 0 in a free slot, since no n-gram has that key
        ("number", np.int32),  # the n-gram's number plus 1, and 0 in a free slot
        ("last_text", np.int32),  # the ID of the last text that was counted for this n-gram
    ]
)
_PREFETCH_DISTANCE = 12  # the slot of the key this far ahead is fetched into the CPU's cache


@part
def _home_slot(slots: Array, key: int) -> int:
    """Return the position of the slot at which the search for a key starts."""
    mixed = (key ^ (key >> uint64(29))) * GOLDEN
    return uintp(mixed >> uint64(32)) & uintp(len(slots) - 1)


@part
def _find_slot(slots: Array, keys: Array, n: int) -> int:
    """Return the position of the hash table's slot that holds ``keys[n]``, or of the free slot for it."""
    if n + _PREFETCH_DISTANCE < len(keys):
        later_key = keys[uintp(n + _PREFETCH_DISTANCE)]
        prefetch(slots, np.intp(_home_slot(slots, later_key)))
    key = keys[uintp(n)]
    position = _home_slot(slots, key)
    while slots[position].key != key and slots[position].key != 0:
        position = (position + uintp(1)) & uintp(len(slots) - 1)
    return position


@kernel
def _insert(slots: Array, keys: Array) -> None:
    """Insert distinct keys into an empty hash table, each numbered by its position in ``keys``."""
    for n in range(len(keys)):
        slot = slots[_find_slot(slots, keys, n)]
        slot.key = keys[n]
        slot.number = n + 1
        slot.last_text = 0


@kernel
def _look_up(slots: Array, keys: Array, numbers: Array) -> None:
    """Write into ``numbers`` each key's number in the hash table, or -1 for a key that is not there."""
    for n in range(len(keys)):
        numbers[n] = slots[_find_slot(slots, keys, n)].number - 1


@kernel
def _count_texts(
    slots: Array, keys: Array, starts: Array, texts_before: int, counts: Array, size: int, first_seen: Array
) -> int:
    """Add 1 to an n-gram's entry in ``counts`` for each text that has it, and insert the new n-grams.

    Text n has ``keys[starts[n]:starts[n + 1]]``. The hash table ``slots`` already holds ``size`` n-grams,
    from ``texts_before`` texts. Write the new n-grams' positions in ``keys`` into ``first_seen``, and return
    how many they are.
    """
    added = 0
    for text in range(len(starts) - 1):
        text_id = (texts_before + text) % (2**31 - 1) + 1  # fits an int32, and is never 0
        for n in range(starts[text], starts[text + 1]):
            slot = slots[_find_slot(slots, keys, n)]
            if not slot.number:
                first_seen[added] = n
                added += 1
                slot.key = keys[n]
                slot.number = size + added
            is_first_in_text = slot.last_text != text_id
            counts[uintp(slot.number - 1)] += int(is_first_in_text)  # the CPU would often mispredict an if
            slot.last_text = text_id
    return added


class GramIndex:
    """A hash table from the keys of distinct n-grams to their numbers: their positions in the given array."""

    def __init__(self, keys: Array, capacity: int = 0) -> None:
        """Index ``keys`` in a table that stays under half full with up to ``capacity`` keys."""
        capacity = max(len(keys), capacity)
        slot_count = 1 << (2 * capacity).bit_length()
        self._slots = np.zeros(slot_count, _SLOT)
        _insert(self._slots, keys)

    def numbers(self, keys: Array) -> Array:
        """Return the number of each n-gram key, or -1 for a key that is not in the table."""
        numbers = np.empty(len(keys), np.intp)
        _look_up(self._slots, keys, numbers)
        return numbers


class GramCounts(GramIndex):
    """A hash table of n-grams that can take new ones, and that counts the texts in which each occurs."""

    def __init__(self, keys: Array, counts: Array, capacity: int = 0) -> None:
        super().__init__(keys, capacity)
        self.size = len(keys)  # the number of n-grams so far
        self._texts_seen = 0
        max_size = len(self._slots) * 3 // 4  # probing slows down in a fuller table
        self._keys = np.zeros(max_size, np.uint64)
        self._counts = np.zeros(max_size, np.intp)
        self._keys[: self.size] = keys
        self._counts[: self.size] = counts

    @property
    def keys(self) -> Array:
        """The key of each n-gram, in the order in which the n-grams were first seen."""
        return self._keys[: self.size]

    @property
    def counts(self) -> Array:
        """For each n-gram in ``keys``, the number of texts in which it occurs."""
        return self._counts[: self.size]

    def with_capacity_for(self, more: int) -> "GramCounts":
        """Return this table if ``more`` new n-grams would fit in it, and otherwise a larger copy."""
        if self.size + more <= len(self._keys):
            return self
        return GramCounts(self.keys, self.counts, self.size + more)

    def add(self, keys: Array, starts: Array) -> Array:
        """Count the n-grams of more texts, and return the position in ``keys`` of each that is new.

        Text n has ``keys[starts[n]:starts[n + 1]]``. The kernel checks no bounds, so call
        ``with_capacity_for(len(keys))`` first.
        """
        first_seen = np.empty(len(keys), np.intp)
        added = _count_texts(self._slots, keys, starts, self._texts_seen, self._counts, self.size, first_seen)
        first_seen = first_seen[:added]
        self._keys[self.size : self.size + added] = keys[first_seen]
        self.size += added
        self._texts_seen += len(starts) - 1
        return first_seen
