"""A neuron's terms that bend: straight between knots, and smooth unless the data says otherwise.

A curve's features are the knots' shares of a value, so that each weight is the curve's height at a knot. The
penalty is not on those heights, but on the sizes of a straight line and of waves that add up to the curve.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from rosenblatt.engine.structure import CurveFeatures, GridFeatures, Structure
from rosenblatt.messages import Message
from rosenblatt.tables.columns import Array, CategoryColumn, DateColumn, NumberColumn
from rosenblatt.tables.curves import EXACT_VALUES, REACH, Pair, Spread, are_rising, axis_code
from rosenblatt.tables.encoding import Block, Code, Kind
from rosenblatt.tables.terms import Term, calendar_blocks

_INTERVALS = 32
_ROWS_A_VALUE = 8  # with so many, the commonest value apart, each value can have a knot
_SLOW_WAVES = 10  # in a smooth curve, quicker ones are too small to matter
_PAIR_SMOOTHNESS = 0.7  # in a pair, the size of wave k falls as k to this power


@lru_cache(64)
def _waves(knots: int, count: int) -> Array:
    """Return (knots, waves). Wave k, from 1, turns k - 1 times between the first knot and the last."""
    return np.cos(np.pi / (knots - 1) * np.outer(np.arange(knots), np.arange(1, count + 1)))


@dataclass(frozen=True, eq=False)
class Spline(Term):
    """Level beyond the training range. A gap counts as the mean, and has a flag if training had gaps."""

    kind = "spline"
    STORED = {"knots": list, "bend": float, "roughness": float, "direction": int}
    knots: list[float]
    bend: float = 1.0  # the expected size of slow waves
    roughness: float = 0.0  # and that of sudden steps
    direction: int = 0  # 1 or -1 if the score may only rise, or only fall. Then a date has no calendar

    @classmethod
    def over(cls, column: NumberColumn, spread: Spread, direction: int) -> "Spline":
        counts = spread.counts
        has_few_values = len(counts) <= min(EXACT_VALUES, (counts.sum() - counts.max()) / _ROWS_A_VALUE)
        knots = spread.knots(EXACT_VALUES if has_few_values else _INTERVALS)
        return cls((column,), knots, direction=direction)

    def thinned(self, spread: Spread) -> "Spline":
        """Return the curve with no more knots than its smoothness calls for."""
        return self if self.roughness else replace(self, knots=spread.knots(_INTERVALS))

    @property
    def _has_calendar(self) -> bool:
        return isinstance(self.column, DateColumn) and not self.direction

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [(axis_code(self.column, self.knots),)]
        if self._has_calendar:
            blocks += calendar_blocks(self.column.name)
        if self.column.had_gaps:
            blocks.append((Code(Kind.GAP, self.column.name),))
        return blocks

    def shapes(self) -> Array:
        """Return the line and the waves, as (knots, shapes), each at its expected size."""
        column = self.column
        count = len(self.knots)
        line = np.clip((np.array(self.knots) - column.mean) / (column.spread or 1.0), -REACH, REACH)
        turns = np.arange(1, count if self.roughness else min(count, 1 + _SLOW_WAVES))
        # Sizes that fall as 1/k² penalise a change of slope, and those that fall as 1/k the slope itself.
        return np.column_stack(
            [line, _waves(count, len(turns)) * np.hypot(self.bend / turns**2, self.roughness / turns)]
        )

    def add_to(self, structure: Structure, start: int) -> None:
        structure.curves.append(CurveFeatures(start, np.array(self.knots), self.shapes(), self.direction))

    @property
    def detail(self) -> Message:
        return Message("detail_date_curve" if self._has_calendar else "detail_curve", knots=len(self.knots))

    def is_sound(self) -> bool:
        has_sizes = min(self.bend, self.roughness) >= 0 and self.direction in (-1, 0, 1)
        return self._reads(NumberColumn, DateColumn) and are_rising(self.knots, 2) and has_sizes


@dataclass(frozen=True, eq=False)
class Surface(Pair):
    """A pair with one grid, whose weights are a sum of products of the two columns' waves or categories."""

    kind = "surface"
    STORED = Pair.STORED | {"strength": float}
    strength: float = 1.0  # the expected size of the slowest product

    def add_to(self, structure: Structure, start: int) -> None:
        down, across = (
            np.eye(code.size)
            if isinstance(column, CategoryColumn)
            else _waves(code.size, code.size - 1) / np.arange(1, code.size) ** _PAIR_SMOOTHNESS
            for column, code in zip(self.columns, self.blocks()[0])
        )
        structure.grids.append(GridFeatures(start, self.strength * down, across))

    def is_sound(self) -> bool:
        return super().is_sound() and len(self.grids) == 1 and self.strength > 0
