"""Which pairs of columns the data asks for: those in whose cells a model's residuals lean one way.

It follows FAST (Lou, Caruana, Gehrke and Hooker, 2013).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel
from rosenblatt.tables.columns import Array, CategoryColumn
from rosenblatt.tables.curves import COARSE_PAIR, FINE_PAIR, Pair, Spread

_RANKING_INTERVALS = 5
_DAMPING = 3.0  # keeps a cell of a few rows from counting for much
_PAIRS_A_COLUMN, _MOST_PAIRS = 4, 60  # of two numbers. One with a category costs half, one of two a quarter
_FINE_PAIRS = 10
_WORK = 2e8  # pairs x rows x classes
_FEWEST_COLUMNS, _MOST_COLUMNS = 16, 300  # that are tried against one another


@kernel
def _gains(cells: Array, sizes: Array, pairs: Array, moments: Array, sums: Array, gains: Array) -> None:
    """A row's ``moments`` are each class's residual r, then r², then the curvature p·(1 - p)."""
    width = moments.shape[1]
    classes = width // 3
    for p in range(len(pairs)):
        first = cells[pairs[p, 0]]
        second = cells[pairs[p, 1]]
        stride = sizes[pairs[p, 1]]
        used = sizes[pairs[p, 0]] * stride
        sums[:used] = 0
        for i in range(len(moments)):
            cell = uintp(first[i] * stride + second[i])
            for m in range(width):
                sums[cell, m] += moments[i, m]
        gain = 0.0
        for cell in range(used):
            for k in range(classes):
                # Less the squares, a cell of unrelated residuals is expected to add nothing.
                gain += (sums[cell, k] ** 2 - sums[cell, classes + k]) / (
                    sums[cell, 2 * classes + k] + _DAMPING
                )
        gains[p] = gain


class Axis:
    """A column that can be one side of a pair."""

    def __init__(self, column: Any, spread: Spread) -> None:
        self.column = column
        self._spread = spread
        self.is_category = isinstance(column, CategoryColumn)
        self._tables: dict[int, list[float]] = {}

    def table(self, intervals: int) -> list[float]:
        """Return its knots for so many intervals, or its commonest categories."""
        if intervals not in self._tables:
            self._tables[intervals] = (
                self._spread.commonest() if self.is_category else self._spread.knots(intervals)
            )
        return self._tables[intervals]

    def cells(self, values: Array) -> Array:
        """Each row's nearest knot, or its category."""
        if self.is_category:
            table = np.array(self.table(COARSE_PAIR))
            at = np.minimum(np.searchsorted(table, values), len(table) - 1)
            return np.where(table[at] == values, at, len(table))
        knots = np.array(self._spread.knots(_RANKING_INTERVALS))
        return np.searchsorted(
            knots[:-1] / 2 + knots[1:] / 2, np.where(np.isnan(values), self.column.mean, values)
        )


def affordable_columns(rows: int, classes: int) -> int:
    return int(np.clip(np.sqrt(2 * _WORK / (rows * classes)), _FEWEST_COLUMNS, _MOST_COLUMNS))


def gains(cells: Array, columns: Array, residuals: Array, curvatures: Array) -> dict[tuple[int, int], float]:
    """For each pair of ``columns``. ``cells`` is (axes, rows), and the others are (rows, classes)."""
    pairs = np.ascontiguousarray(np.sort(columns)[np.array(np.triu_indices(len(columns), 1)).T])
    moments = np.hstack([residuals, residuals**2, curvatures])
    sizes = cells.max(axis=1) + 1
    found = np.empty(len(pairs))
    _gains(
        np.ascontiguousarray(cells),
        sizes,
        pairs,
        moments,
        np.empty((sizes.max() ** 2, moments.shape[1])),
        found,
    )
    # Rounded, so that the last bits of exp, which differ between machines, decide no order.
    return dict(zip(map(tuple, pairs.tolist()), found.astype(np.float32).tolist()))


def most_promising(axes: Sequence[Axis], gain: Mapping[tuple[int, int], float]) -> list[tuple[int, int]]:
    """Return the positions of as many of the best pairs as a model can afford."""
    budget = float(min(_PAIRS_A_COLUMN * len(axes), _MOST_PAIRS))
    chosen = []
    for first, second in sorted(gain, key=lambda pair: -gain[pair]):
        budget -= 1 / 2 ** (axes[first].is_category + axes[second].is_category)
        if budget < 0:
            break
        chosen.append((first, second))
    return chosen


def best_pairs(axes: Sequence[Axis], gain: Mapping[tuple[int, int], float]) -> list[Pair]:
    pairs: list[Pair] = []
    for positions in most_promising(axes, gain):
        first, second = (axes[n] for n in positions)
        grids = [[first.table(COARSE_PAIR), second.table(COARSE_PAIR)]]
        fine = [first.table(FINE_PAIR), second.table(FINE_PAIR)]
        if len(pairs) < _FINE_PAIRS and fine not in grids:
            grids.append(fine)
        pairs.append(Pair((first.column, second.column), grids))
    return pairs
