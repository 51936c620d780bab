"""Finding the least of a convex function by L-BFGS (Nocedal, 1980), with bounds on some coordinates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, fold, load, multiply_add, splat
from rosenblatt.engine.rows import Array

_REMEMBERED_NUMBERS, _FEWEST_PAIRS, _MOST_PAIRS = 2**24, 3, 12
_ENOUGH_FALL = 1e-4  # of what the slope promises (Armijo's rule)
_ROUNDING = 1e-14  # of the function's value
_SHORTEST_STEP = 1e-10


class Measured(NamedTuple):
    value: float
    gradient: Array
    curvature: Array  # a guess at the second derivative along each coordinate


class Bounds(NamedTuple):
    """At these positions, sign times the coordinate may not fall below -slack."""

    positions: Array
    signs: Array
    slack: Array

    def pinned(self, point: Array, gradient: Array) -> Array:
        """Return the positions that press against their bounds."""
        at = self.positions
        return at[(self.signs * point[at] <= -self.slack) & (self.signs * gradient[at] > 0)]

    def enforce(self, point: Array) -> None:
        point[self.positions] = self.signs * np.maximum(self.signs * point[self.positions], -self.slack)


@part
def _dot(left: Array, right: Array) -> float:
    sums, whole = splat(0.0), len(left) & -LANES
    for j in range(0, whole, LANES):
        sums = multiply_add(load(left, j, LANES), load(right, j, LANES), sums)
    return fold(
        multiply_add(load(left, whole, len(left) - whole), load(right, whole, len(left) - whole), sums)
    )


@kernel
def dot(left: Array, right: Array) -> float:
    """Unlike BLAS, this starts no threads that would compete with the passes over the rows."""
    return _dot(left, right)


@kernel
def _apply_inverse(
    vector: Array, moves: Array, changes: Array, products: Array, count: int, curvature: Array, room: Array
) -> None:
    """Multiply the vector by the inverse Hessian that the last moves and changes of gradient suggest."""
    size, oldest = len(moves), max(0, count - len(moves))
    for n in range(count - 1, oldest - 1, -1):
        change = changes[n % size]
        share = room[n % size] = _dot(moves[n % size], vector) / products[n % size]
        for j in range(len(vector)):
            vector[j] -= share * change[j]
    scale = 1.0
    if count:
        last, total = changes[(count - 1) % size], 0.0
        for j in range(len(vector)):
            total += last[j] * last[j] / curvature[j]
        scale = products[(count - 1) % size] / total
    for j in range(len(vector)):
        vector[j] *= scale / curvature[j]
    for n in range(oldest, count):
        move = moves[n % size]
        share = room[n % size] - _dot(changes[n % size], vector) / products[n % size]
        for j in range(len(vector)):
            vector[j] += share * move[j]


@dataclass(eq=False)
class Search:
    """Where a search stands. With this, a checkpoint goes on to the very same bits."""

    STORED: ClassVar[dict] = {
        **dict.fromkeys(("point", "gradient", "curvature", "moves", "changes", "products"), Array),
        "value": float,
        "count": int,
    }
    point: Array
    value: float
    gradient: Array
    curvature: Array
    moves: Array  # the latest, in a ring
    changes: Array  # of the gradient, over each move
    products: Array  # of each move and its change
    count: int = 0

    @classmethod
    def at(cls, point: Array, measured: Measured) -> "Search":
        pairs = min(max(_REMEMBERED_NUMBERS // len(point), _FEWEST_PAIRS), _MOST_PAIRS)
        moves, changes = np.zeros((2, pairs, len(point)))
        return cls(point, *measured, moves, changes, np.zeros(pairs))

    def is_sound(self) -> bool:
        vectors, pairs = (self.point, self.gradient, self.curvature), (self.moves, self.changes)
        shapes = {array.shape for array in vectors} == {(self.point.size,)} and {
            array.shape for array in pairs
        } == {(self.products.size, self.point.size)}
        are_floats = all(array.dtype == float for array in (*vectors, *pairs, self.products))
        return shapes and are_floats and self.products.ndim == 1 and self.products.size > 0 <= self.count

    def step(self, measure: Callable[[Array], Measured], bounds: Bounds, least_fall: float) -> bool:
        """Move to a lower point. Return False instead if less than ``least_fall`` is left to gain."""
        # A coordinate that presses against its bound takes no part in this step.
        pinned = bounds.pinned(self.point, self.gradient)
        direction = -self.gradient
        direction[pinned] = 0
        _apply_inverse(
            direction,
            self.moves,
            self.changes,
            self.products,
            self.count,
            self.curvature,
            np.empty(len(self.moves)),
        )
        direction[pinned] = 0
        promise, length = -dot(self.gradient, direction), 1.0
        if not promise > 2 * least_fall:
            return False
        while length > _SHORTEST_STEP:
            point = self.point + length * direction
            bounds.enforce(point)
            measured, move = measure(point), point - self.point
            rise, slope = measured.value - self.value, dot(self.gradient, move)
            if rise <= _ENOUGH_FALL * min(slope, 0) + _ROUNDING * abs(self.value):
                self._remember(move, measured.gradient - self.gradient, pinned)
                self.point, (self.value, self.gradient, self.curvature) = point, measured
                return True
            length *= (
                min(max(-slope / (2 * (rise - slope)), 0.1), 0.5) if rise > slope else 0.5
            )  # a parabola's least
        remembered, self.count = self.count, 0
        return remembered > 0 and self.step(measure, bounds, least_fall)

    def _remember(self, move: Array, change: Array, pinned: Array) -> None:
        change[pinned] = 0
        if (product := dot(move, change)) > 0:
            at = self.count % len(self.moves)
            self.moves[at], self.changes[at], self.products[at] = move, change, product
            self.count += 1
