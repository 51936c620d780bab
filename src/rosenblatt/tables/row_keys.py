"""A 64-bit hash, or "key", of each parsed row, by which duplicate rows are found."""

from collections.abc import Collection

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.schema import Typed
from rosenblatt.tables.text import Bags

_GAP = np.uint64(0x7FF8 << 48)  # the bits that stand for any NaN


def scrambled(keys: Array) -> Array:
    """Return unsigned 64-bit keys with their bits mixed, by the last step of the generator SplitMix64."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def _number_keys(values: Array) -> Array:
    """Return the bits of each number, which are the same for 0 and -0, and for all gaps."""
    return np.where(np.isnan(values), _GAP, (values + 0.0).view(np.uint64))


def text_keys(bags: Bags) -> Array:
    """Return a hash of each row's set of n-grams: the sum of their hashes, which ignores their order."""
    running_sums = np.zeros(len(bags.grams) + 1, np.uint64)
    np.cumsum(scrambled(bags.grams.astype(np.uint64)), out=running_sums[1:])
    return np.diff(running_sums[bags.starts])[bags.text_of]


def _column_keys(typed: Typed, column: int) -> Array:
    """Return a key for each row's cell in the column at this position. Text columns come last."""
    if column < len(typed.values):
        return _number_keys(typed.values[column])
    return text_keys(typed.texts[column - len(typed.values)])


def row_keys(typed: Typed, ignored: Collection[int] = ()) -> Array:
    """Return a 64-bit hash of each parsed row, leaving out the columns at the ``ignored`` positions."""
    keys = np.zeros(typed.values.shape[1], np.uint64)
    for column in range(len(typed.values) + len(typed.texts)):
        if column not in ignored:
            keys = scrambled(keys ^ _column_keys(typed, column))
    return keys


def with_targets(keys: Array, targets: Array) -> Array:
    """Return hashes that cover both a row's inputs, hashed as ``keys``, and its one or more ``targets``."""
    for column in targets.reshape(len(keys), -1).T:
        keys = scrambled(keys ^ _number_keys(column.astype(float)))
    return keys
