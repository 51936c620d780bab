"""A hash table with linear probing, which maps the key of a feature to a number. 0 means absent."""

import numpy as np
from numba import int64, uint64

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import prefetch
from rosenblatt.engine.shuffle import GOLDEN

Array = np.ndarray


@part
def _home(table: Array, key: int) -> int:
    return ((key ^ key >> uint64(29)) * GOLDEN >> uint64(32)) & uint64(len(table) - 1)


@part
def _slot(table: Array, key: int) -> int:
    at = _home(table, key)
    while (table[at, 0] != key) & (table[at, 0] != 0):
        at = (at + uint64(1)) & uint64(len(table) - 1)
    return at


@part
def prefetch_key(table: Array, key: int) -> None:
    prefetch(table, np.intp(_home(table, key)) * 2)


@part
def look_up(table: Array, key: int) -> int:
    return int64(table[_slot(table, key), 1])


@kernel
def _insert(table: Array, keys: Array, values: Array) -> None:
    for n in range(len(keys)):
        at = _slot(table, keys[n])
        table[at, 0] = keys[n]
        table[at, 1] = values[n]


def table_of(keys: Array, values: Array, room: int = 0) -> Array:
    """Return a table of (key, value) rows that stays at most half full after ``room`` more keys."""
    table = np.zeros((2 ** (2 * (len(keys) + room) + 1).bit_length(), 2), np.uint64)
    _insert(table, np.array(keys, np.uint64), values.astype(np.uint64))
    return table


@kernel
def _number(table: Array, keys: Array, count: Array, numbers: Array) -> None:
    for n in range(len(keys)):
        if n + 16 < len(keys):
            prefetch_key(table, keys[n + 16])
        at = _slot(table, keys[n])
        if table[at, 0] != keys[n]:
            count[0] += 1
            table[at, 0] = keys[n]
            table[at, 1] = count[0]
        numbers[n] = table[at, 1]


@kernel
def _find(table: Array, keys: Array, numbers: Array) -> None:
    for n in range(len(keys)):
        numbers[n] = look_up(table, keys[n])


class Index:
    """Gives each key a number, from 1, in order of first appearance."""

    def __init__(self, keys: Array) -> None:
        self._table = table_of(keys, 1 + np.arange(len(keys)))
        self._count = np.array(
            [len(keys)]
        )  # updated by the kernel, so Ctrl-C leaves it in step with the table

    @property
    def count(self) -> int:
        return int(self._count[0])

    def keys(self) -> Array:
        keys = np.zeros(self.count + 1, np.uint64)
        keys[self._table[:, 1]] = self._table[:, 0]
        return keys[1:]

    def find(self, keys: Array) -> Array:
        numbers = np.empty(len(keys), np.int64)
        _find(self._table, keys, numbers)
        return numbers

    def add(self, keys: Array) -> Array:
        """Return the number of each key, adding the keys that are new."""
        numbers = np.empty(len(keys), np.int32)
        for start in range(0, len(keys), 2**16):
            some = slice(start, start + 2**16)
            if 2 * (self.count + len(keys[some])) >= len(self._table):
                self._table = table_of(self.keys(), 1 + np.arange(self.count), len(keys[some]))
            _number(self._table, keys[some], self._count, numbers[some])
        return numbers
