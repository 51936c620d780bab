"""Minimising a convex function by L-BFGS (Nocedal, 1980), with bounds on some coordinates."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, fold, load, multiply_add, splat
from rosenblatt.engine.rows import Array

# L-BFGS remembers pairs of a move and a change of gradient: as many as fit in this many numbers.
_REMEMBERED_NUMBERS = 2**20
_FEWEST_PAIRS = 4
_MOST_PAIRS = 12
_ENOUGH_FALL = 1e-4  # a step must achieve this share of the fall that its slope promises (Armijo's rule)
_ENOUGH_FIRST_FALL = 0.05  # with no earlier step to give it a scale, a step may land far past the minimum
_ROUNDING = 1e-14  # a change of the function below this share of its value is rounding error
_SHORTEST_STEP = 1e-10  # as a share of a whole step
_LEAST_PROMISE = 1e-24  # a search ends if a step promises a fall below this share of the value


class Measured(NamedTuple):
    """A function's value and derivatives at one point."""

    value: float
    gradient: Array
    inverse: Array  # a guess at 1 over the second derivative along each coordinate


class Bounds(NamedTuple):
    """Limits on some coordinates: at each of ``positions``, sign · coordinate must be at least -slack.

    They keep a curve monotonic, or a weight on one side of zero.
    """

    positions: Array
    signs: Array
    slack: Array

    def pinned(self, point: Array, gradient: Array) -> Array:
        """Return the positions of the coordinates that are at their bound, and would descend past it."""
        is_at_bound = self.signs * point[self.positions] <= -self.slack
        would_cross = self.signs * gradient[self.positions] > 0
        return self.positions[is_at_bound & would_cross]

    def enforce(self, point: Array) -> None:
        """Move each coordinate of ``point`` that is past its bound back onto it, in place."""
        point[self.positions] = self.signs * np.maximum(self.signs * point[self.positions], -self.slack)


@part
def _dot(left: Array, right: Array) -> float:
    """Return the dot product of two vectors, inside a kernel."""
    sums = splat(0.0)
    whole = len(left) & -LANES  # the entries that fill whole vectors
    for j in range(0, whole, LANES):
        sums = multiply_add(load(left, j, LANES), load(right, j, LANES), sums)
    rest = len(left) - whole
    return fold(multiply_add(load(left, whole, rest), load(right, whole, rest), sums))


@kernel
def dot(left: Array, right: Array) -> float:
    """Return the dot product of two vectors. Unlike BLAS, it starts no threads to compete with ours."""
    return _dot(left, right)


@kernel
def _apply_inverse(
    vector: Array, moves: Array, changes: Array, products: Array, count: int, inverse: Array, buffer: Array
) -> None:
    """Multiply ``vector`` in place by L-BFGS's estimate of the inverse Hessian (the two-loop recursion).

    ``moves``, ``changes`` of gradient and their ``products`` are ring buffers into which ``count`` steps have
    been put. ``inverse`` is a guess at the inverse Hessian's diagonal, and ``buffer`` has an entry for each
    move.
    """
    size = len(moves)
    oldest = max(0, count - len(moves))
    for n in range(count - 1, oldest - 1, -1):
        change = changes[n % size]
        share = _dot(moves[n % size], vector) / products[n % size]
        buffer[n % size] = share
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
        share = buffer[n % size] - _dot(changes[n % size], vector) / products[n % size]
        for j in range(len(vector)):
            vector[j] += share * move[j]


@kernel
def _move_exactly(
    point: Array,
    gradient: Array,
    direction: Array,
    gradient_ahead: Array,
    length: float,
    move: Array,
    change: Array,
) -> None:
    """Move ``point`` by ``length`` times ``direction`` on a quadratic, and update ``gradient`` to match.

    ``gradient_ahead`` is the gradient after a whole step, from which that after any step follows. The step
    and the change of gradient are written into ``move`` and ``change``.
    """
    for j in range(len(point)):
        move[j] = length * direction[j]
        change[j] = length * (gradient_ahead[j] - gradient[j])
        point[j] += move[j]
        gradient[j] += change[j]


class Tolerance(NamedTuple):
    """When a search is done: its next step is below ``step``, and would gain less than ``fall``."""

    fall: float  # as a share of the function's value
    step: float = np.inf  # as a share of the largest coordinate


class Objective(Protocol):
    """A convex function that a ``Search`` can minimise."""

    bounds: Bounds
    is_quadratic: bool

    def measure(self, point: Array) -> Measured: ...


@dataclass(eq=False)
class Search:
    """The state of an L-BFGS search. A checkpoint stores it, and so resumes to the very same bits."""

    STORED: ClassVar[dict] = {
        **dict.fromkeys(("point", "gradient", "inverse", "moves", "changes", "products"), Array),
        "value": float,
        "count": int,
    }
    point: Array
    value: float
    gradient: Array
    inverse: Array  # as in ``Measured``
    moves: Array  # the latest steps, in a ring buffer
    changes: Array  # of the gradient, over each move
    products: Array  # of each move and its change
    count: int = 0  # the moves that have been put into the ring

    @classmethod
    def at(cls, point: Array, measured: Measured, is_quadratic: bool) -> "Search":
        """Return a new search at ``point``, where the function has been ``measured``."""
        affordable = _REMEMBERED_NUMBERS // len(point)
        if is_quadratic and affordable < _MOST_PAIRS:
            # With exact steps on a quadratic, one pair is as good as many: the method is conjugate gradients.
            pairs = 1
        else:
            pairs = min(max(affordable, _FEWEST_PAIRS), _MOST_PAIRS)
        moves, changes = np.zeros((2, pairs, len(point)))
        return cls(point, *measured, moves, changes, np.zeros(pairs))

    def is_sound(self) -> bool:
        """Return whether the arrays, as read from a checkpoint, have matching types and shapes."""
        vectors = (self.point, self.gradient, self.inverse)
        pairs = (self.moves, self.changes)
        if self.products.ndim != 1 or self.products.size == 0 or self.count < 0:
            return False
        if any(array.shape != (self.point.size,) for array in vectors):
            return False
        if any(array.shape != (self.products.size, self.point.size) for array in pairs):
            return False
        return all(array.dtype == float for array in (*vectors, *pairs, self.products))

    def direction(self, pinned: Array) -> Array:
        """Return the next quasi-Newton step, in which the ``pinned`` coordinates stay put."""
        direction = -self.gradient
        buffer = np.empty(len(self.moves))
        direction[pinned] = 0
        _apply_inverse(direction, self.moves, self.changes, self.products, self.count, self.inverse, buffer)
        direction[pinned] = 0
        return direction

    def step(self, objective: Objective, tolerance: Tolerance) -> bool:
        """Move to a lower point and return True, or return False if the search is done.

        It is done once it is within the tolerance, or rounding allows no further fall.
        """
        # A coordinate that presses against its bound takes no part in this step.
        pinned = objective.bounds.pinned(self.point, self.gradient)
        direction = self.direction(pinned)
        promise = -dot(self.gradient, direction)  # the fall over a whole step, if the slope held
        if not promise > _LEAST_PROMISE * self.value:
            return False
        if self._is_within(tolerance, direction, promise):
            return False
        if objective.is_quadratic:
            has_moved = self._exact_step(objective, direction, promise)
        else:
            has_moved = self._backtrack(objective, direction, pinned)
        if has_moved:
            return True
        # The remembered pairs may mislead, so forget them and try once more.
        had_pairs = self.count > 0
        self.count = 0
        return had_pairs and self.step(objective, tolerance)

    def _is_within(self, tolerance: Tolerance, direction: Array, promise: float) -> bool:
        """Return whether the next step, ``direction``, and the fall that it promises are both too small."""
        if (
            promise > 2 * tolerance.fall * self.value
        ):  # on a parabola, the fall is half of what the slope promises
            return False
        largest_coordinate = np.abs(self.point).max() or 1
        return not np.abs(direction).max() > tolerance.step * largest_coordinate

    def _exact_step(self, objective: Objective, direction: Array, promise: float) -> bool:
        """Move to a quadratic's minimum along ``direction``. Return False if it has none there.

        ``promise`` is minus the slope along the direction.
        """
        gradient_ahead = objective.measure(self.point + direction).gradient
        slot = self.count % len(self.moves)
        curvature = dot(gradient_ahead, direction) + promise  # along the direction
        if not curvature > 0:
            return False
        length = promise / curvature
        _move_exactly(
            self.point, self.gradient, direction, gradient_ahead, length, self.moves[slot], self.changes[slot]
        )
        self.value = max(self.value - length * promise / 2, _ROUNDING * self.value)
        self.products[slot] = length * promise
        self.count += 1
        return True

    def _backtrack(self, objective: Objective, direction: Array, pinned: Array) -> bool:
        """Step along ``direction``, ever shorter until the value falls enough. Return whether it did."""
        move = direction
        length = 1.0
        needed_share = _ENOUGH_FALL if self.count else _ENOUGH_FIRST_FALL
        while length > _SHORTEST_STEP:
            point = self.point + move
            if len(objective.bounds.positions):
                objective.bounds.enforce(point)
                move = point - self.point
            measured = objective.measure(point)
            slope = dot(self.gradient, move)
            rise = measured.value - self.value
            if rise <= needed_share * min(slope, 0) + _ROUNDING * abs(self.value):
                self._remember(move, measured.gradient - self.gradient, pinned)
                self.point = point
                self.value, self.gradient, self.inverse = measured
                return True
            to_minimum = 0.5
            if rise > slope:  # where the parabola through both ends has its minimum
                to_minimum = -slope / (2 * (rise - slope))
            length *= min(max(to_minimum, 0.1), 0.5)
            move = length * direction
        return False

    def _remember(self, move: Array, change: Array, pinned: Array) -> None:
        """Put a move and its change of gradient into the ring, unless they show no positive curvature."""
        change[pinned] = 0
        product = dot(move, change)
        if product > 0:
            slot = self.count % len(self.moves)
            self.moves[slot] = move
            self.changes[slot] = change
            self.products[slot] = product
            self.count += 1
