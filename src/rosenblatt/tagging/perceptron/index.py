"""A hash table with linear probing, which maps the 64-bit key of a feature to a number.

The table is an array of (key, value) rows, whose count is a power of two. The key 0 marks an empty row, so
looking up an absent key gives the value 0.
"""

import numpy as np
from numba import int64, uint64

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import prefetch
from rosenblatt.engine.shuffle import GOLDEN

Array = np.ndarray

# The columns of a table.
_KEY = 0
_VALUE = 1

_PREFETCH_AHEAD = 16  # a key's row is fetched into the CPU's cache this many keys before it is needed
_KEYS_PER_CALL = 2**16  # the table grows between calls, so it never has much more capacity than it needs


@part
def _first_slot(table: Array, key: int) -> int:
    """Return the row of the hash table at which the search for a key starts."""
    scrambled = (key ^ (key >> uint64(29))) * GOLDEN
    return (scrambled >> uint64(32)) & uint64(len(table) - 1)


@part
def _slot_of(table: Array, key: int) -> int:
    """Return the row of the hash table that holds a key, or the empty row where the key would go."""
    slot = _first_slot(table, key)
    while (table[slot, _KEY] != key) & (table[slot, _KEY] != 0):
        slot = (slot + uint64(1)) & uint64(len(table) - 1)
    return slot


@part
def prefetch_key(table: Array, key: int) -> None:
    """Start loading a key's row of the hash table into the CPU's cache, so that a later lookup is quick."""
    prefetch(table, np.intp(_first_slot(table, key)) * 2)  # a row has two numbers


@part
def look_up(table: Array, key: int) -> int:
    """Return the value that the hash table holds for a key, or 0 if the key is absent."""
    return int64(table[_slot_of(table, key), _VALUE])


@kernel
def _look_up_each(table: Array, keys: Array, values: Array) -> None:
    for n in range(len(keys)):
        values[n] = look_up(table, keys[n])


def look_up_all(table: Array, keys: Array) -> Array:
    """Return the value that the hash table holds for each key, with 0 for a key that is absent."""
    values = np.empty(len(keys), np.int64)
    _look_up_each(table, keys, values)
    return values


@kernel
def _insert(table: Array, keys: Array, values: Array) -> None:
    for n in range(len(keys)):
        slot = _slot_of(table, keys[n])
        table[slot, _KEY] = keys[n]
        table[slot, _VALUE] = values[n]


def table_of(keys: Array, values: Array, spare: int = 0) -> Array:
    """Return a hash table of the keys and values, which stays at most half full after ``spare`` more keys."""
    needed_rows = 2 * (len(keys) + spare) + 1
    table = np.zeros((2 ** needed_rows.bit_length(), 2), np.uint64)
    _insert(table, np.array(keys, np.uint64), values.astype(np.uint64))
    return table


@kernel
def _number_keys(table: Array, keys: Array, count: Array, numbers: Array) -> None:
    """Write each key's number into ``numbers``. A key that the hash table lacks is added with the next one.

    ``count[0]`` is the last number that was given out, and is updated.
    """
    for n in range(len(keys)):
        if n + _PREFETCH_AHEAD < len(keys):
            prefetch_key(table, keys[n + _PREFETCH_AHEAD])
        slot = _slot_of(table, keys[n])
        if table[slot, _KEY] != keys[n]:
            count[0] += 1
            table[slot, _KEY] = keys[n]
            table[slot, _VALUE] = count[0]
        numbers[n] = table[slot, _VALUE]


class FeatureIndex:
    """Gives each feature's key a number, from 1, in order of first appearance."""

    def __init__(self, keys: Array) -> None:
        self._table = table_of(keys, 1 + np.arange(len(keys)))
        # An array that the kernel updates, so that Ctrl-C leaves the count in step with the table.
        self._count = np.array([len(keys)])

    @property
    def count(self) -> int:
        return int(self._count[0])

    def keys(self) -> Array:
        """Return the keys of all features in the index, in the order of their numbers."""
        key_by_number = np.zeros(self.count + 1, np.uint64)
        key_by_number[self._table[:, _VALUE]] = self._table[:, _KEY]
        return key_by_number[1:]

    def find(self, keys: Array) -> Array:
        """Return the number of each key, with 0 for a key that is not in the index."""
        return look_up_all(self._table, keys)

    def add(self, keys: Array) -> Array:
        """Return the number of each key, after giving the next free numbers to the keys that are new."""
        numbers = np.empty(len(keys), np.int32)
        for start in range(0, len(keys), _KEYS_PER_CALL):
            chunk = slice(start, start + _KEYS_PER_CALL)
            chunk_size = len(keys[chunk])
            if 2 * (self.count + chunk_size) >= len(self._table):
                self._table = table_of(self.keys(), 1 + np.arange(self.count), spare=chunk_size)
            _number_keys(self._table, keys[chunk], self._count, numbers[chunk])
        return numbers
