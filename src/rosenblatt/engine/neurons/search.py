"""Finding the least of a convex function by L-BFGS (Nocedal, 1980), with bounds on some coordinates."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, fold, load, multiply_add, splat
from rosenblatt.engine.rows import Array

_REMEMBERED_NUMBERS = 2**20
_FEWEST_PAIRS = 4
_MOST_PAIRS = 12
_ENOUGH_FALL = 1e-4  # of what the slope promises (Armijo's rule)
_ENOUGH_FIRST_FALL = 0.05  # with no earlier step to give it a scale, a step may land far past the least
_ROUNDING = 1e-14  # of the function's value
_SHORTEST_STEP = 1e-10
_LEAST_PROMISE = 1e-24


class Measured(NamedTuple):
    value: float
    gradient: Array
    inverse: Array  # a guess at 1 over the second derivative along each coordinate


class Bounds(NamedTuple):
    """Limits that hold curves to one direction: at each position, sign * coordinate >= -slack."""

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
    sums = splat(0.0)
    whole = len(left) & -LANES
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
    vector: Array, moves: Array, changes: Array, products: Array, count: int, inverse: Array, room: Array
) -> None:
    """Multiply the vector by the inverse Hessian that the last moves and changes of gradient suggest."""
    size = len(moves)
    oldest = max(0, count - len(moves))
    for n in range(count - 1, oldest - 1, -1):
        change = changes[n % size]
        share = room[n % size] = _dot(moves[n % size], vector) / products[n % size]
        for j in range(len(vector)):
            vector[j] -= share * change[j]
    scale = 1.0
    if count:
        last = changes[(count - 1) % size]
        sums = splat(0.0)
        for j in range(0, len(last), LANES):
            lanes = load(last, j, len(last) - j)
            sums = multiply_add(lanes * lanes, load(inverse, j, len(last) - j), sums)
        scale = products[(count - 1) % size] / fold(sums)
    for j in range(len(vector)):
        vector[j] *= scale * inverse[j]
    for n in range(oldest, count):
        move = moves[n % size]
        share = room[n % size] - _dot(changes[n % size], vector) / products[n % size]
        for j in range(len(vector)):
            vector[j] += share * move[j]


@kernel
def _move_exactly(
    point: Array, gradient: Array, direction: Array, ahead: Array, length: float, move: Array, change: Array
) -> None:
    """On a quadratic, the gradient ``ahead``, after a whole step, tells that after a step of any length."""
    for j in range(len(point)):
        move[j] = length * direction[j]
        change[j] = length * (ahead[j] - gradient[j])
        point[j] = point[j] + move[j]
        gradient[j] = gradient[j] + change[j]


class Tolerance(NamedTuple):
    """When a search is done: it promises less than this share of the value, and its step is this small."""

    fall: float
    step: float = np.inf  # beside the largest coordinate


class Objective(Protocol):
    bounds: Bounds
    is_quadratic: bool

    def measure(self, point: Array) -> Measured: ...


@dataclass(eq=False)
class Search:
    """Where a search stands. With this, a checkpoint goes on to the very same bits."""

    STORED: ClassVar[dict] = {
        **dict.fromkeys(("point", "gradient", "inverse", "moves", "changes", "products"), Array),
        "value": float,
        "count": int,
    }
    point: Array
    value: float
    gradient: Array
    inverse: Array
    moves: Array  # the latest, in a ring
    changes: Array  # of the gradient, over each move
    products: Array  # of each move and its change
    count: int = 0

    @classmethod
    def at(cls, point: Array, measured: Measured, is_quadratic: bool) -> "Search":
        """With exact steps on a quadratic, one pair is as good as many: the method is conjugate gradients."""
        affordable = _REMEMBERED_NUMBERS // len(point)
        pairs = (
            1
            if is_quadratic and affordable < _MOST_PAIRS
            else min(max(affordable, _FEWEST_PAIRS), _MOST_PAIRS)
        )
        moves, changes = np.zeros((2, pairs, len(point)))
        return cls(point, *measured, moves, changes, np.zeros(pairs))

    def is_sound(self) -> bool:
        vectors = (self.point, self.gradient, self.inverse)
        pairs = (self.moves, self.changes)
        shapes = {array.shape for array in vectors} == {(self.point.size,)} and {
            array.shape for array in pairs
        } == {(self.products.size, self.point.size)}
        are_floats = all(array.dtype == float for array in (*vectors, *pairs, self.products))
        return shapes and are_floats and self.products.ndim == 1 and self.products.size > 0 <= self.count

    def _direction(self, pinned: Array) -> Array:
        direction = -self.gradient
        room = np.empty(len(self.moves))
        direction[pinned] = 0
        _apply_inverse(direction, self.moves, self.changes, self.products, self.count, self.inverse, room)
        direction[pinned] = 0
        return direction

    def step(self, objective: Objective, goal: Tolerance) -> bool:
        """Move to a lower point. Return False instead if the goal is met, or rounding allows no more."""
        # A coordinate that presses against its bound takes no part in this step.
        pinned = objective.bounds.pinned(self.point, self.gradient)
        direction = self._direction(pinned)
        promise = -dot(self.gradient, direction)
        if not promise > _LEAST_PROMISE * self.value:
            return False
        if promise <= 2 * goal.fall * self.value and not np.abs(direction).max() > goal.step * (
            np.abs(self.point).max() or 1
        ):
            return False
        if (
            self._exact_step(objective, direction, promise)
            if objective.is_quadratic
            else self._backtrack(objective, direction, pinned)
        ):
            return True
        remembered = self.count
        self.count = 0
        return remembered > 0 and self.step(objective, goal)

    def _exact_step(self, objective: Objective, direction: Array, promise: float) -> bool:
        ahead = objective.measure(self.point + direction).gradient
        at = self.count % len(self.moves)
        if not (bend := dot(ahead, direction) + promise) > 0:
            return False
        length = promise / bend
        _move_exactly(self.point, self.gradient, direction, ahead, length, self.moves[at], self.changes[at])
        self.value = max(self.value - length * promise / 2, _ROUNDING * self.value)
        self.products[at] = length * promise
        self.count += 1
        return True

    def _backtrack(self, objective: Objective, direction: Array, pinned: Array) -> bool:
        move = direction
        length = 1.0
        enough = _ENOUGH_FALL if self.count else _ENOUGH_FIRST_FALL
        while length > _SHORTEST_STEP:
            point = self.point + move
            if len(objective.bounds.positions):
                objective.bounds.enforce(point)
                move = point - self.point
            measured = objective.measure(point)
            slope = dot(self.gradient, move)
            rise = measured.value - self.value
            if rise <= enough * min(slope, 0) + _ROUNDING * abs(self.value):
                self._remember(move, measured.gradient - self.gradient, pinned)
                self.point = point
                (self.value, self.gradient, self.inverse) = measured
                return True
            to_least = (
                -slope / (2 * (rise - slope)) if rise > slope else 0.5
            )  # of the parabola through both ends
            length *= min(max(to_least, 0.1), 0.5)
            move = length * direction
        return False

    def _remember(self, move: Array, change: Array, pinned: Array) -> None:
        change[pinned] = 0
        if (product := dot(move, change)) > 0:
            at = self.count % len(self.moves)
            self.moves[at] = move
            self.changes[at] = change
            self.products[at] = product
            self.count += 1
