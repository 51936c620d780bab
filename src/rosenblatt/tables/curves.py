"""Terms that bend: a curve for a number or date, and a pair of columns.

Coarse and fine knots stand side by side. The coarse ones learn from many rows each, and the fine ones add
what is left, so a curve is smooth where the data is thin.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import isfinite
from typing import Any

import numpy as np

from rosenblatt.messages import Message
from rosenblatt.tables.columns import Array, CategoryColumn, DateColumn, NumberColumn
from rosenblatt.tables.encoding import Block, Code, Kind
from rosenblatt.tables.terms import Term, calendar_blocks

_RESOLUTIONS = ((5, 1.0), (24, 0.6))  # intervals, and their features' weight
EXACT_VALUES, _ROWS_A_VALUE = 256, 20  # so few values, with so many rows each, get a knot each too
REACH = 4  # standard deviations, beyond which the straight part stays level
_PAIRED_CATEGORIES = 20  # the commonest; in a pair, all others are one
COARSE_PAIR, FINE_PAIR = 6, 20  # intervals


def _quantiles(ordered: Array, shares: Array) -> Array:
    return ordered[np.rint(shares * (len(ordered) - 1)).astype(int)]


class Spread:
    """A column's training values, in order."""

    def __init__(self, values: Array) -> None:
        self.ordered = np.sort(values[~np.isnan(values)])
        self.distinct = self.ordered[np.diff(self.ordered, prepend=-np.inf) > 0]

    def knots(self, intervals: int) -> list[float]:
        """Quantiles. Where one value fills several, as 0 does in an amount, other values get those knots."""
        if len(self.distinct) <= intervals + 1:
            return self.distinct.tolist()
        knots = np.unique(_quantiles(self.ordered, np.arange(intervals + 1) / intervals))
        if spare := intervals + 1 - len(knots):
            others = np.delete(self.distinct, np.searchsorted(self.distinct, knots))
            knots = np.union1d(knots, _quantiles(others, np.arange(1, spare + 1) / (spare + 1)))
        return knots.tolist()

    @property
    def counts(self) -> Array:
        """The number of rows that have each of the distinct values."""
        return np.diff(np.searchsorted(self.ordered, self.distinct, "right"), prepend=0)

    def commonest(self) -> list[float]:
        return sorted(self.distinct[np.argsort(-self.counts, kind="stable")[:_PAIRED_CATEGORIES]].tolist())


def are_rising(table: Any, least: int) -> bool:
    floats = (
        type(table) is list and len(table) >= least and all(type(n) is float and isfinite(n) for n in table)
    )
    return floats and all(0 < b - a < np.inf for a, b in pairwise(table))


def axis_code(column: Any, table: list[float], weight: float = 1.0) -> Code:
    if isinstance(column, CategoryColumn):
        return Code(Kind.GROUPED, column.name, len(table) + 1, table=tuple(table))
    return Code(Kind.KNOTS, column.name, len(table), weight, column.mean, table=tuple(table))


@dataclass(frozen=True, eq=False)
class Curve(Term):
    """Level beyond the training range. A gap counts as the mean, and has a flag if training had gaps."""

    kind = "curve"
    STORED = {"knots": list, "weights": list}
    knots: list[list[float]]
    weights: list[float]

    @classmethod
    def over(cls, column: NumberColumn, spread: Spread) -> "Curve":
        resolutions = list(_RESOLUTIONS)
        if len(spread.distinct) <= min(EXACT_VALUES, len(spread.ordered) / _ROWS_A_VALUE):
            resolutions.append((EXACT_VALUES, 1.0))
        curve = cls((column,), [], [])
        for intervals, weight in resolutions:
            knots = spread.knots(intervals)
            if not curve.knots or len(knots) > len(curve.knots[-1]):
                curve.knots.append(knots)
                curve.weights.append(weight)
        return curve

    def blocks(self) -> list[Block]:
        column = self.column
        reach = REACH * self.column.spread
        low = max(min(knots[0] for knots in self.knots), column.mean - reach)
        high = min(max(knots[-1] for knots in self.knots), column.mean + reach)
        line = Code(
            Kind.SCALED, column.name, 1, 1.0, column.mean, column.mean, column.spread or 1.0, low, high
        )
        blocks: list[Block] = [
            (line,),
            *((axis_code(column, *own),) for own in zip(self.knots, self.weights)),
        ]
        if isinstance(column, DateColumn):
            blocks += calendar_blocks(column.name)
        if column.had_gaps:
            blocks.append((Code(Kind.GAP, column.name),))
        return blocks

    @property
    def detail(self) -> Message:
        kind = "detail_date_curve" if isinstance(self.column, DateColumn) else "detail_curve"
        return Message(kind, knots=len(set().union(*self.knots)))

    def is_sound(self) -> bool:
        weights = len(self.weights) == len(self.knots) > 0 and all(
            are_rising([weight], 1) for weight in self.weights
        )
        return (
            self._reads(NumberColumn, DateColumn)
            and weights
            and all(are_rising(own, 2) for own in self.knots)
        )


@dataclass(frozen=True, eq=False)
class Pair(Term):
    """A weight for each combination of two columns' knots or categories.

    Each of its grids has one table for each column, which says where the column's values fall.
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
        kinds = [type(column) for column in self.columns]
        if len(kinds) != 2 or not set(kinds) <= {NumberColumn, DateColumn, CategoryColumn} or not self.grids:
            return False
        return all(len(grid) == 2 and all(map(_fits, self.columns, grid)) for grid in self.grids)


def _fits(column: Any, table: Any) -> bool:
    if isinstance(column, CategoryColumn):
        return are_rising(table, 1) and 0 <= table[0] <= table[-1] < column.size
    return are_rising(table, 2)
