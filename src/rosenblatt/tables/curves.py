"""A perceptron's nonlinear terms: a piecewise linear curve of one column, and the interaction of two.

Each has a coarse and a fine set of knots side by side. The coarse knots learn from many rows each, and the
fine ones add what is left, so the result is smooth where the data is thin.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import isfinite
from typing import Any

import numpy as np

from rosenblatt.messages import Message
from rosenblatt.tables.columns import Array, CategoryColumn, DateColumn, NumberColumn
from rosenblatt.tables.encoding import Block, Code, Kind
from rosenblatt.tables.terms import Term, calendar_blocks, gap_block

# For a curve's coarse and fine knots: the number of intervals, and the factor on their features.
_RESOLUTIONS = ((5, 1.0), (24, 0.6))
# A column with at most MAX_EXACT_KNOTS distinct values, and _ROWS_PER_EXACT_KNOT rows for each on average,
# also gets a knot at every value.
MAX_EXACT_KNOTS = 256
_ROWS_PER_EXACT_KNOT = 20
# A curve's linear part is clipped at this many standard deviations from the mean, to tame outliers.
LINEAR_REACH = 4
# A pair keeps this many of a column's commonest categories apart, and treats the rest as one.
_PAIRED_CATEGORIES = 20


def _quantiles(ordered: Array, shares: Array) -> Array:
    """Return the elements of a sorted array that are nearest to the quantiles ``shares``, from 0 to 1."""
    positions = np.rint(shares * (len(ordered) - 1)).astype(int)
    return ordered[positions]


class Spread:
    """The distribution of one column's training values, without gaps, from which knots are chosen."""

    def __init__(self, values: Array) -> None:
        self.ordered = np.sort(values[~np.isnan(values)])
        self.distinct = self.ordered[np.diff(self.ordered, prepend=-np.inf) > 0]

    def knots(self, intervals: int) -> list[float]:
        """Return up to ``intervals + 1`` increasing knots, at evenly spaced quantiles of the values.

        If one value fills several quantiles, as 0 often does, the spare knots go to the other values.
        """
        wanted = intervals + 1
        if len(self.distinct) <= wanted:
            return self.distinct.tolist()
        knots = np.unique(_quantiles(self.ordered, np.arange(wanted) / intervals))
        spare = wanted - len(knots)
        if spare:
            other_values = np.delete(self.distinct, np.searchsorted(self.distinct, knots))
            extra_knots = _quantiles(other_values, np.arange(1, spare + 1) / (spare + 1))
            knots = np.union1d(knots, extra_knots)
        return knots.tolist()

    @property
    def counts(self) -> Array:
        """For each of the ``distinct`` values, the number of rows that have it."""
        cumulative_counts = np.searchsorted(self.ordered, self.distinct, "right")
        return np.diff(cumulative_counts, prepend=0)

    def commonest(self) -> list[float]:
        """Return the most frequent values in increasing order: the categories that a pair keeps apart."""
        by_frequency = np.argsort(-self.counts, kind="stable")
        return sorted(self.distinct[by_frequency[:_PAIRED_CATEGORIES]].tolist())


def is_increasing_list(table: Any, min_length: int) -> bool:
    """Return whether ``table`` is a list of at least ``min_length`` finite, strictly increasing floats."""
    if type(table) is not list or len(table) < min_length:
        return False
    if not all(type(entry) is float and isfinite(entry) for entry in table):
        return False
    return all(0 < upper - lower < np.inf for lower, upper in pairwise(table))


def axis_code(column: Any, table: list[float], weight: float = 1.0) -> Code:
    """Return the rule that turns a column's value into features, for a curve or one side of a pair.

    For a number, ``table`` holds the knots, and ``weight`` multiplies their features. For a category, it
    holds the categories that get a feature each, and all others share one more.
    """
    if isinstance(column, CategoryColumn):
        return Code(Kind.GROUPED, column.name, size=len(table) + 1, table=tuple(table))
    return Code(Kind.KNOTS, column.name, size=len(table), weight=weight, fill=column.mean, table=tuple(table))


@dataclass(frozen=True, eq=False)
class Curve(Term):
    """A perceptron's piecewise linear function of a number or date: a line, plus several sets of knots.

    It is level beyond the training range. A gap counts as the mean, and sets a flag if training had gaps.
    """

    kind = "curve"
    STORED = {"knots": list, "weights": list}
    knots: list[list[float]]  # the sets of knots, from coarse to fine
    weights: list[float]  # for each set, the factor on its features

    @classmethod
    def over(cls, column: NumberColumn, spread: Spread) -> "Curve":
        """Return a curve for ``column``, with knots at the quantiles of its training values in ``spread``."""
        resolutions = list(_RESOLUTIONS)
        if len(spread.distinct) <= min(MAX_EXACT_KNOTS, len(spread.ordered) / _ROWS_PER_EXACT_KNOT):
            resolutions.append((MAX_EXACT_KNOTS, 1.0))
        knot_sets: list[list[float]] = []
        weights = []
        for intervals, weight in resolutions:
            knots = spread.knots(intervals)
            if not knot_sets or len(knots) > len(knot_sets[-1]):  # a set that is no finer adds nothing
                knot_sets.append(knots)
                weights.append(weight)
        return cls((column,), knot_sets, weights)

    def _line_code(self) -> Code:
        """Return the encoding of the curve's linear part: the standardised and clipped value."""
        column = self.column
        lowest_knot = min(knots[0] for knots in self.knots)
        highest_knot = max(knots[-1] for knots in self.knots)
        reach = LINEAR_REACH * column.spread
        return Code(
            Kind.SCALED,
            column.name,
            fill=column.mean,
            shift=column.mean,
            scale=column.spread or 1.0,
            low=max(lowest_knot, column.mean - reach),
            high=min(highest_knot, column.mean + reach),
        )

    def blocks(self) -> list[Block]:
        """Return the blocks for the line, each set of knots, a date's calendar, and any gap flag."""
        column = self.column
        blocks: list[Block] = [(self._line_code(),)]
        for knots, weight in zip(self.knots, self.weights):
            blocks.append((axis_code(column, knots, weight),))
        if isinstance(column, DateColumn):
            blocks += calendar_blocks(column.name)
        if column.had_gaps:
            blocks.append(gap_block(column.name))
        return blocks

    @property
    def detail(self) -> Message:
        kind = "detail_date_curve" if isinstance(self.column, DateColumn) else "detail_curve"
        distinct_knots = set().union(*self.knots)
        return Message(kind, knots=len(distinct_knots))

    def is_sound(self) -> bool:
        return (
            self._has_one_column_of(NumberColumn, DateColumn)
            and len(self.knots) > 0
            and len(self.weights) == len(self.knots)
            and all(type(weight) is float and isfinite(weight) for weight in self.weights)
            and all(is_increasing_list(knots, 2) for knots in self.knots)
        )


@dataclass(frozen=True, eq=False)
class Pair(Term):
    """The interaction of two columns: a feature for each combination of their knots or categories.

    Each of the ``grids`` is a list of two tables, one for each column. A table lists a number's knots, or
    the categories that are kept apart.
    """

    kind = "pair"
    STORED = {"grids": list}
    grids: list[list[list[float]]]

    def blocks(self) -> list[Block]:
        return [tuple(map(axis_code, self.columns, grid)) for grid in self.grids]

    @property
    def detail(self) -> Message:
        return Message("detail_pair")

    def is_sound(self) -> bool:
        if len(self.columns) != 2 or not self.grids:
            return False
        if any(type(column) not in (NumberColumn, DateColumn, CategoryColumn) for column in self.columns):
            return False
        return all(len(grid) == 2 and all(map(_is_valid_table, self.columns, grid)) for grid in self.grids)


def _is_valid_table(column: Any, table: Any) -> bool:
    """Return whether a pair's stored ``table`` suits its column: increasing knots, or known categories."""
    if isinstance(column, CategoryColumn):
        return is_increasing_list(table, 1) and table[0] >= 0 and table[-1] < column.size
    return is_increasing_list(table, 2)
