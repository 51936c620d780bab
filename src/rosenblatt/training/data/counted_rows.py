"""Weights that count rows, as a frequency table's do. Training then goes by the repeated rows.

Repeating the rows makes every step agree with the file that lists them one by one: the columns' statistics,
the splits, the choice of terms, the penalty and the intervals of the scores.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.row_keys import with_targets

WEIGHTINGS = ("auto", "counts", "relative")
_SMALL_COUNT = 50  # whole weights with a larger median may be sums of money, or a survey's weights
_DISTINCT_CELLS = 0.8  # the most, as a share of the rows, if cells recur with other labels
_DISTINCT_ROWS = 0.95  # the fewest, as a share of the rows, if each is listed once
# The repeated rows are at most so many, with so many cells, or else twice the file's rows.
_MOST_ROWS = 200_000
_MOST_CELLS = 3_000_000


class Repeats(NamedTuple):
    """How often each row of a table is repeated, and how much each of its copies then counts."""

    copies: Array
    weights: Array  # of one copy. They are 1, unless the counts are too large to be repeated in full


def _is_frequency_table(keys: Array, targets: Array) -> bool:
    """Return whether rows look like a frequency table: features recur, but only with different labels.

    ``keys`` has a hash of each row's features.
    """
    cells_recur = len(np.unique(keys)) <= _DISTINCT_CELLS * len(keys)
    are_listed_once = len(np.unique(with_targets(keys, targets))) >= _DISTINCT_ROWS * len(keys)
    return cells_recur and are_listed_once


def are_counts(weights: Array, keys_and_targets: Callable[[], tuple[Array, Array]]) -> bool:
    """Return whether weights count rows: they are whole, and either small or those of a frequency table.

    ``keys_and_targets`` gives a key of each row's cells and its target, for a sample of the rows.
    """
    if (weights % 1).any():
        return False
    return bool(np.median(weights) <= _SMALL_COUNT) or _is_frequency_table(*keys_and_targets())


def repeats_for(counts: Array, columns: int) -> Repeats:
    """Return how to repeat the rows of a table with this many ``columns``, so that they match ``counts``."""
    most_rows = max(min(_MOST_ROWS, _MOST_CELLS // columns), 2 * len(counts))
    rows_in_a_copy = 1.0
    if counts.sum() > most_rows:
        rows_in_a_copy = counts.sum() / (most_rows - len(counts))  # rounding up adds at most one copy a row
    copies = np.ceil(counts / rows_in_a_copy).astype(np.int64)
    return Repeats(copies, counts / copies)
