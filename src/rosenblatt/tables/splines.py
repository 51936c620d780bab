"""A neuron's nonlinear terms: linear splines of one column, and surfaces over two, with smoothness penalties.

A spline's features interpolate between its knots, so each weight is the curve's height at a knot. The penalty
is not on those heights, but on the coefficients of a straight line and of cosine waves that sum to the curve.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from rosenblatt.engine.structure import CurveFeatures, GridFeatures, Structure
from rosenblatt.messages import Message
from rosenblatt.tables.columns import Array, DateColumn, NumberColumn
from rosenblatt.tables.curves import (
    LINEAR_REACH,
    MAX_EXACT_KNOTS,
    Pair,
    Spread,
    axis_code,
    is_increasing_list,
)
from rosenblatt.tables.encoding import Block, Kind
from rosenblatt.tables.terms import Term, calendar_blocks, gap_block

_INTERVALS = 32  # between the knots of a spline, unless each value gets a knot
_ROWS_PER_EXACT_KNOT = 8  # each value gets a knot if it has this many rows on average, the commonest aside
_SMOOTH_WAVES = 10  # in a smooth curve, the waves of higher frequency are too small to matter
_SURFACE_DECAY = 0.7  # in a surface, the expected size of wave k is 1 / k to this power


@lru_cache(64)
def _waves(knots: int, count: int) -> Array:
    """Return ``count`` cosine waves sampled at ``knots`` even steps, as an array of shape (knots, count).

    Wave k, counting from 1, makes k half periods between the first knot and the last.
    """
    return np.cos(np.pi / (knots - 1) * np.outer(np.arange(knots), np.arange(1, count + 1)))


@lru_cache(256)
def expected_sizes(knots: int, bend: float, roughness: float) -> Array:
    """Return the prior standard deviation of each basis function of a spline: its line, then its cosines.

    ``knots`` is the number of knots. ``bend`` scales smooth curvature, and ``roughness`` sudden steps.
    """
    wave_count = knots - 1 if roughness else min(knots - 1, _SMOOTH_WAVES)
    frequencies = np.arange(1, wave_count + 1)
    # Sizes that fall as 1/k² penalise a change of slope, and those that fall as 1/k the slope itself.
    of_waves = np.hypot(bend / frequencies**2, roughness / frequencies)
    return np.concatenate([[1.0], of_waves])


@dataclass(frozen=True, eq=False)
class Spline(Term):
    """A neuron's piecewise linear function of a number or date, with a feature for each knot.

    It is level beyond the training range. A gap counts as the mean, and sets a flag if training had gaps. A
    date also gets features for its month, weekday and hour, unless it has a ``direction``.
    """

    kind = "spline"
    STORED = {"knots": list, "bend": float, "roughness": float, "direction": int}
    knots: list[float]
    bend: float = 1.0  # the expected size of smooth departures from a straight line
    roughness: float = 0.0  # the expected size of sudden steps
    direction: int = 0  # 1 if the score may only rise with the value, -1 if it may only fall, and else 0

    @classmethod
    def over(cls, column: NumberColumn, spread: Spread, direction: int) -> "Spline":
        """Return a spline with knots at the column's quantiles, or at each value if it has few values."""
        counts = spread.counts
        rows_beside_commonest = counts.sum() - counts.max()
        has_few_values = len(counts) <= min(MAX_EXACT_KNOTS, rows_beside_commonest / _ROWS_PER_EXACT_KNOT)
        intervals = MAX_EXACT_KNOTS if has_few_values else _INTERVALS
        return cls((column,), spread.knots(intervals), direction=direction)

    def thinned(self, spread: Spread) -> "Spline":
        """Return a copy of the spline with fewer knots, placed at quantiles of the values in ``spread``.

        A spline with ``roughness`` may jump at any knot, so it is returned unchanged.
        """
        if self.roughness:
            return self
        return replace(self, knots=spread.knots(_INTERVALS))

    @property
    def _has_calendar(self) -> bool:
        return isinstance(self.column, DateColumn) and not self.direction

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [(axis_code(self.column, self.knots),)]
        if self._has_calendar:
            blocks += calendar_blocks(self.column.name)
        if self.column.had_gaps:
            blocks.append(gap_block(self.column.name))
        return blocks

    def basis(self, count: int) -> Array:
        """Return ``count`` basis functions at the knots, as an array of shape (knots, count).

        The first is a straight line, and the others are ever faster cosine waves.
        """
        column = self.column
        standardised = (np.array(self.knots) - column.mean) / (column.spread or 1.0)
        line = np.clip(standardised, -LINEAR_REACH, LINEAR_REACH)
        return np.column_stack([line, _waves(len(self.knots), count - 1)])

    def shapes(self) -> Array:
        """Return the spline's basis as (knots, functions), each scaled by its prior standard deviation.

        A plain L2 penalty on their coefficients then keeps the spline smooth.
        """
        sizes = expected_sizes(len(self.knots), self.bend, self.roughness)
        return self.basis(len(sizes)) * sizes

    def add_to(self, structure: Structure, start: int) -> None:
        structure.curves.append(CurveFeatures(start, np.array(self.knots), self.shapes(), self.direction))

    @property
    def detail(self) -> Message:
        kind = "detail_date_curve" if self._has_calendar else "detail_curve"
        return Message(kind, knots=len(self.knots))

    def is_sound(self) -> bool:
        return (
            self._has_one_column_of(NumberColumn, DateColumn)
            and is_increasing_list(self.knots, 2)
            and min(self.bend, self.roughness) >= 0
            and self.direction in (-1, 0, 1)
        )


@lru_cache(64)
def _axis_basis(kind: Kind, size: int) -> Array:
    """Return the basis functions along a surface's axis of ``size`` features, as (features, functions).

    Categories get one indicator each. Knots get cosine waves, which shrink as their frequency rises.
    """
    if kind == Kind.GROUPED:
        return np.eye(size)
    frequencies = np.arange(1, size)
    return _waves(size, len(frequencies)) / frequencies**_SURFACE_DECAY


@dataclass(frozen=True, eq=False)
class Surface(Pair):
    """A neuron's smooth interaction of two columns, on one grid of their knots or categories.

    Its weights are a sum of products of one basis function from each column.
    """

    kind = "surface"
    STORED = Pair.STORED | {"strength": float}
    strength: float = 1.0  # the expected size of the product of the two smoothest basis functions

    def add_to(self, structure: Structure, start: int) -> None:
        first_code, second_code = self.blocks()[0]
        down = self.strength * _axis_basis(first_code.kind, first_code.size)
        across = _axis_basis(second_code.kind, second_code.size)
        structure.grids.append(GridFeatures(start, down, across))

    def is_sound(self) -> bool:
        return super().is_sound() and len(self.grids) == 1 and self.strength > 0
