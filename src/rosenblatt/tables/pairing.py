"""Ranking pairs of columns by how much their interaction would improve a model that lacks it.

The rows are binned on a coarse grid of the two columns. A pair is promising if the model's residuals have a
common sign within the grid's cells. The method follows FAST (Lou, Caruana, Gehrke and Hooker, 2013).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel
from rosenblatt.tables.columns import Array, CategoryColumn
from rosenblatt.tables.curves import Pair, Spread

_RANKING_INTERVALS = 5  # between a number's knots, in the grid on which pairs are ranked
_DAMPING = 3.0  # added to a grid cell's Hessian, so that a cell of a few rows counts for little

# A model's budget, in pairs of two numbers. Each column of categories in a pair halves the pair's cost.
_PAIRS_PER_COLUMN = 4
_MAX_PAIRS = 60

# Each of a perceptron's pairs has a coarse grid, and the best _FINE_PAIRS also have a fine one.
_COARSE_INTERVALS = 6
_FINE_INTERVALS = 20
_FINE_PAIRS = 10

# Ranking may cost _MAX_WORK, in pairs x rows x classes. That limits its columns, within these two bounds.
_MAX_WORK = 2e8
_MIN_COLUMNS = 16
_MAX_COLUMNS = 300


@kernel
def _compute_gains(
    bins: Array, sizes: Array, pairs: Array, moments: Array, sums: Array, gains: Array
) -> None:
    """Write into ``gains`` how much a constant for each cell of each pair's grid would lower the loss.

    ``bins`` has the shape (columns, rows), and ``sizes`` holds each column's number of bins. ``pairs`` has
    the shape (pairs, 2). A row of ``moments`` holds each class's residual, then the squares of those, and
    then each class's Hessian. ``sums`` is a buffer for the sum of the moments in each cell.
    """
    width = moments.shape[1]
    classes = width // 3
    for pair in range(len(pairs)):
        first_bins = bins[pairs[pair, 0]]
        second_bins = bins[pairs[pair, 1]]
        stride = sizes[pairs[pair, 1]]
        cell_count = sizes[pairs[pair, 0]] * stride
        sums[:cell_count] = 0
        for row in range(len(moments)):
            cell = uintp(first_bins[row] * stride + second_bins[row])
            for moment in range(width):
                sums[cell, moment] += moments[row, moment]
        gain = 0.0
        for cell in range(cell_count):
            for k in range(classes):
                residual = sums[cell, k]
                squares = sums[cell, classes + k]
                hessian = sums[cell, 2 * classes + k]
                # With the squares subtracted, a cell of unrelated residuals is expected to add nothing.
                gain += (residual**2 - squares) / (hessian + _DAMPING)
        gains[pair] = gain


class Axis:
    """A column that can be one side of a pair, with the distribution of its training values."""

    def __init__(self, column: Any, spread: Spread) -> None:
        self.column = column
        self._spread = spread
        self.is_category = isinstance(column, CategoryColumn)
        self._tables: dict[int, list[float]] = {}  # a cache, by the number of intervals

    def table(self, intervals: int) -> list[float]:
        """Return the column's side of a grid: knots that make ``intervals``, or its commonest categories."""
        if intervals not in self._tables:
            if self.is_category:
                self._tables[intervals] = self._spread.commonest()
            else:
                self._tables[intervals] = self._spread.knots(intervals)
        return self._tables[intervals]

    def cells(self, values: Array) -> Array:
        """Return the bin of each of the column's parsed ``values``, for ranking pairs.

        A number falls in the bin of its nearest knot. Common categories have a bin each, and the rest share
        the last.
        """
        if self.is_category:
            common = np.array(self.table(_COARSE_INTERVALS))
            positions = np.minimum(np.searchsorted(common, values), len(common) - 1)
            is_common = common[positions] == values
            return np.where(is_common, positions, len(common))
        knots = np.array(self._spread.knots(_RANKING_INTERVALS))
        midpoints = knots[:-1] / 2 + knots[1:] / 2
        filled = np.where(np.isnan(values), self.column.mean, values)
        return np.searchsorted(midpoints, filled)


def affordable_columns(rows: int, classes: int) -> int:
    """Return the number of columns whose pairs can all be ranked quickly, on a sample of this size."""
    affordable = np.sqrt(2 * _MAX_WORK / (rows * classes))  # n columns make about n² / 2 pairs
    return int(np.clip(affordable, _MIN_COLUMNS, _MAX_COLUMNS))


def gains(bins: Array, columns: Array, residuals: Array, hessians: Array) -> dict[tuple[int, int], float]:
    """Return, for each pair of ``columns``, an estimate of how much its interaction would lower the loss.

    This is the FAST heuristic (Lou et al., 2013). A pair's bins form a grid, and a Newton step in one cell
    would gain about (sum of residuals)² / (sum of Hessians). The sum of the squared residuals is subtracted
    from that numerator, since pure noise would give as much.

    ``bins[c, r]`` is the number, from 0, of the bin in which row r's value of column c falls. ``columns``
    lists the values of c to try. ``residuals`` and ``hessians`` are the current model's, as (rows, classes).
    """
    upper_triangle = np.array(np.triu_indices(len(columns), 1)).T
    pairs = np.ascontiguousarray(np.sort(columns)[upper_triangle])
    moments = np.hstack([residuals, residuals**2, hessians])
    sizes = bins.max(axis=1) + 1
    sums = np.empty((sizes.max() ** 2, moments.shape[1]))
    pair_gains = np.empty(len(pairs))
    _compute_gains(np.ascontiguousarray(bins), sizes, pairs, moments, sums, pair_gains)
    # Rounded, so that the last bits of exp, which differ between machines, decide no order.
    rounded = pair_gains.astype(np.float32).tolist()
    firsts, seconds = pairs.T.tolist()
    return dict(zip(zip(firsts, seconds), rounded))


def most_promising(axes: Sequence[Axis], gain: Mapping[tuple[int, int], float]) -> list[tuple[int, int]]:
    """Return the pairs with the highest ``gain``, best first, until the model's budget for pairs is spent.

    A pair is given as the positions of its two columns in ``axes``.
    """
    budget = float(min(_PAIRS_PER_COLUMN * len(axes), _MAX_PAIRS))
    chosen = []
    for pair in sorted(gain, key=lambda pair: -gain[pair]):
        cost = 1.0
        for position in pair:
            if axes[position].is_category:
                cost /= 2
        budget -= cost
        if budget < 0:
            break
        chosen.append(pair)
    return chosen


def best_pairs(axes: Sequence[Axis], gain: Mapping[tuple[int, int], float]) -> list[Pair]:
    """Return a perceptron's ``Pair`` terms for the pairs of ``axes`` with the highest ``gain``."""
    terms: list[Pair] = []
    for first_position, second_position in most_promising(axes, gain):
        first = axes[first_position]
        second = axes[second_position]
        coarse = [first.table(_COARSE_INTERVALS), second.table(_COARSE_INTERVALS)]
        fine = [first.table(_FINE_INTERVALS), second.table(_FINE_INTERVALS)]
        grids = [coarse]
        if len(terms) < _FINE_PAIRS and fine != coarse:
            grids.append(fine)
        terms.append(Pair((first.column, second.column), grids))
    return terms
