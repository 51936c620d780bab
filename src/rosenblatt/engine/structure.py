"""What a table knows of its features that a learner can use: which form a curve, and which must not fall."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rosenblatt.engine.rows import Array


class CurveFeatures(NamedTuple):
    """The features of one curve. A row shares a total of 1 between two neighbouring ones.

    So their weights are the curve's heights at its knots.
    """

    start: int
    knots: Array
    shapes: Array  # (knots, shapes): the curve is a sum of these, each times a number of about 1 or less
    direction: int = 0  # 1 or -1 if the curve may only rise or only fall

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.shapes))


class GridFeatures(NamedTuple):
    """The features of a pair of columns, row by row of a grid. Its surface is a sum of products of shapes."""

    start: int
    down: Array  # (the first column's knots or categories, shapes)
    across: Array  # likewise for the second

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self.down) * len(self.across))


@dataclass(frozen=True)
class Structure:
    """A feature that it does not mention stands for itself."""

    curves: list[CurveFeatures] = field(default_factory=list)
    grids: list[GridFeatures] = field(default_factory=list)
    directions: dict[int, int] = field(
        default_factory=dict
    )  # the sign that a single feature's weight must have

    def without_directions(self) -> "Structure":
        return Structure([curve._replace(direction=0) for curve in self.curves], self.grids)
