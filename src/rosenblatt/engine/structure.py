"""What a learner knows of a table's features: which form a curve or a grid, and which have a fixed sign."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rosenblatt.engine.rows import Array


class CurveFeatures(NamedTuple):
    """The consecutive features that encode one numeric column as a piecewise linear curve.

    There is a feature for each knot, and a row shares a total of 1 between the two knots around its value. So
    the features' weights are the curve's heights at its knots.
    """

    start: int  # the position of the first feature
    knots: Array
    shapes: Array  # (knots, shapes): the curve is a sum of these, each times a number of about 1 or less
    direction: int = 0  # 1 or -1 if the curve may only rise or only fall

    @property
    def span(self) -> slice:
        """The positions of the curve's features."""
        return slice(self.start, self.start + len(self.shapes))


class GridFeatures(NamedTuple):
    """The consecutive features that encode a pair of columns: one for each cell of a grid, row by row.

    Their weights form a surface, which is a sum of products of the two columns' shapes.
    """

    start: int  # the position of the first feature
    down: Array  # (the first column's knots or categories, shapes)
    across: Array  # likewise for the second

    @property
    def span(self) -> slice:
        """The positions of the grid's features."""
        return slice(self.start, self.start + len(self.down) * len(self.across))


@dataclass(frozen=True)
class Structure:
    """The curves, grids, sign constraints and offsets among a model's features. Any other one is plain."""

    curves: list[CurveFeatures] = field(default_factory=list)
    grids: list[GridFeatures] = field(default_factory=list)
    # By a plain feature's position, the sign that its weight must have.
    directions: dict[int, int] = field(default_factory=dict)
    offsets: list[int] = field(default_factory=list)  # features that are added to the score as they are

    def without_constraints(self) -> "Structure":
        """Return a copy in which no curve must be monotonic and no weight has a fixed sign or value."""
        return Structure([curve._replace(direction=0) for curve in self.curves], self.grids)
