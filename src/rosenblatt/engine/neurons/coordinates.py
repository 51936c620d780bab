"""Coordinates in which the penalty is a plain sum of squares, and the loss bends about alike in all ways.

A curve's weights are a sum of smooth shapes, so a penalty on the shapes' sizes is one on the curve's bends.
Turning the shapes so that they are uncorrelated leaves that penalty as it is, and makes the search short.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.neurons.moments import Moments
from rosenblatt.engine.neurons.search import Bounds
from rosenblatt.engine.rows import Array
from rosenblatt.engine.structure import CurveFeatures, GridFeatures, Structure

NARROW = 200  # so few plain features are all turned together
# Where features overlap, a coordinate's variance overstates how the loss bends in most directions.
_TRUST = 0.3
_LOW_TRUST = 0.03
_MANY_SINGLES = 2_000
_LEAST_STEP = 0.01  # of the largest step of a curve that keeps its direction
_ALONE = np.ones((1, 1))


class _Block(NamedTuple):
    """Its weights are down · C · acrossᵀ, for a matrix C of coordinates."""

    start: int
    down: Array
    across: Array = _ALONE


@part
def _add_multiple(target: Array, at: int, factor: float, source: Array, start: int, count: int) -> None:
    for n in range(np.uintp(count)):
        target[np.uintp(at) + n] += factor * source[np.uintp(start) + n]


@kernel
def _apply_blocks(
    plan: Array, matrices: Array, columns: int, source: Array, target: Array, room: Array
) -> None:
    """Add A · S · Bᵀ to the target, for each block's matrices A and B and its part S of the source."""
    for b in range(len(plan)):
        taken = plan[b, 0] * columns
        given = plan[b, 1] * columns
        first = plan[b, 2]
        second = plan[b, 3]
        rows = plan[b, 4]
        inner_rows = plan[b, 5]
        cells = plan[b, 6]
        inner_cells = plan[b, 7]
        size = inner_cells * columns
        for i in range(rows):
            room[:size] = 0
            if size == 1:
                for k in range(inner_rows):
                    room[0] += matrices[first + i * inner_rows + k] * source[taken + k]
            else:
                for k in range(inner_rows):
                    _add_multiple(
                        room, 0, matrices[first + i * inner_rows + k], source, taken + k * size, size
                    )
            for j in range(cells):
                at = given + (i * cells + j) * columns
                factors = second + j * inner_cells
                for c in range(columns):
                    total = 0.0
                    for k in range(inner_cells):
                        total += matrices[np.uintp(factors + k)] * room[np.uintp(k * columns + c)]
                    target[at + c] += total


@kernel
def _uncentre(gradient: Array, centre: Array) -> None:
    """A weight also moves the bias, which keeps the average row's score where it is."""
    for k in range(gradient.shape[1]):
        of_bias = gradient[len(centre), k]
        for j in range(len(centre)):
            gradient[j, k] -= centre[j] * of_bias


class _BlockMap:
    """A linear map that is made of blocks. Each is given as (source start, target start, A, B)."""

    def __init__(self, blocks: list[tuple[int, int, Array, Array]]) -> None:
        plan = []
        at = 0
        for taken, given, down, across in blocks:
            plan.append((taken, given, at, at + down.size, *down.shape, *across.shape))
            at += down.size + across.size
        self._widest = max((block[3].shape[1] for block in blocks), default=0)
        self._plan = np.array(plan, np.intp).reshape(-1, 8)
        self._matrices = np.concatenate(
            [np.zeros(0), *(matrix.ravel() for block in blocks for matrix in block[2:])]
        )

    def add(self, source: Array, target: Array, squared: bool = False) -> None:
        if len(self._plan):
            columns = source.shape[1]
            matrices = self._matrices**2 if squared else self._matrices
            room = np.empty(self._widest * columns)
            _apply_blocks(self._plan, matrices, columns, source.ravel(), target.ravel(), room)


def _turned(shapes: Array, covariance: Array) -> Array:
    """Return shapes that give the same sums under the same penalty, but are uncorrelated."""
    return shapes @ np.linalg.eigh(shapes.T @ covariance @ shapes).eigenvectors


def _steps(curve: CurveFeatures) -> Array:
    """Return how large each step from knot to knot is expected to be, in a curve that keeps its direction."""
    sizes = np.linalg.norm(np.diff(curve.shapes, axis=0), axis=1)
    sizes = np.maximum(sizes, _LEAST_STEP * sizes.max())
    return (
        curve.direction * sizes * np.linalg.norm(curve.shapes[-1] - curve.shapes[0]) / np.linalg.norm(sizes)
    )


def _curve_block(curve: CurveFeatures, mean: Array) -> _Block:
    if curve.direction:  # each coordinate is one step, which stays at 0 or above
        return _Block(curve.start, np.tri(len(curve.shapes), len(curve.shapes) - 1, -1) * _steps(curve))
    shares = mean[curve.span]  # a row has about one of the features, so their means tell their covariance
    return _Block(curve.start, _turned(curve.shapes, np.diag(shares) - np.outer(shares, shares)))


def _grid_block(grid: GridFeatures, mean: Array) -> _Block:
    """Each column's shapes are centred, so that the pair adds little that either column could do alone."""
    shares = mean[grid.span].reshape(len(grid.down), -1)
    down = shares.sum(axis=1)
    across = shares.sum(axis=0)
    return _Block(grid.start, grid.down - down @ grid.down, grid.across - across @ grid.across)


class Coordinates:
    """They are those of single features, of curves, of pairs, and last the score of the average row."""

    def __init__(self, structure: Structure, moments: Moments, fit_intercept: bool) -> None:
        mean = moments.mean
        self._structure = structure
        self._fit_intercept = fit_intercept
        self._centre = mean * fit_intercept  # without a bias, nothing can centre the features
        blocks = [_curve_block(curve, mean) for curve in structure.curves]
        blocks += [_grid_block(grid, mean) for grid in structure.grids]
        is_single = np.ones(len(mean), bool)
        squares = mean.copy()
        for span in [curve.span for curve in structure.curves] + [grid.span for grid in structure.grids]:
            is_single[span] = False
        squares[is_single] = (moments.diagonal / moments.mass + mean**2)[is_single]
        covariance = None
        if not blocks and not structure.directions and moments.scatter.ndim == 2 and len(mean) <= NARROW:
            covariance = moments.scatter / moments.mass + np.outer(mean, mean - self._centre)
            blocks = [_Block(0, _turned(np.eye(len(mean)), covariance))]
            is_single[:] = False
        self._singles = np.flatnonzero(is_single) if blocks else slice(len(mean))
        self._single_count = int(is_single.sum())
        sizes = [block.down.shape[1] * block.across.shape[1] for block in blocks]
        self._starts = starts = np.cumsum([self._single_count, *sizes]).tolist()
        self.count = starts[-1] + 1
        self.of_pairs = slice(starts[len(blocks) - len(structure.grids)], starts[-1])
        self._forward = _BlockMap([(at, *block) for at, block in zip(starts, blocks)])
        self._backward = _BlockMap(
            [(block.start, at, block.down.T, block.across.T) for at, block in zip(starts, blocks)]
        )
        if covariance is None:
            variances = self._gathered(squares[:, None], True) - self._gathered(self._centre[:, None]) ** 2
            trust = _LOW_TRUST if structure.grids or self._single_count > _MANY_SINGLES else _TRUST
        else:
            variances = np.r_[(blocks[0].down * (covariance @ blocks[0].down)).sum(axis=0), 0][:, None]
            trust = 1.0
        variances[-1] = 1
        self.variances = trust * np.maximum(variances[:, 0], 0)  # of what each multiplies in a row

    def _gathered(self, values: Array, squared: bool = False) -> Array:
        """Return, for each coordinate, the sum of the features' values by its part in each weight."""
        gathered = np.zeros((self.count, values.shape[1]))
        gathered[: self._single_count] = values[self._singles]
        self._backward.add(values, gathered, squared)
        return gathered

    def weights(self, point: Array) -> Array:
        """Return the weights and the bias, as (features + 1, columns), for (coordinates, columns)."""
        weights = np.zeros((len(self._centre) + 1, point.shape[1]))
        weights[self._singles] = point[: self._single_count]
        self._forward.add(point, weights)
        if self._fit_intercept:
            weights[-1] = point[-1] - np.einsum("f,fk->k", self._centre, weights[:-1])
        return weights

    def gradient(self, by_weights: Array) -> Array:
        """Return the gradient by the coordinates, given that by the weights, which is used up."""
        _uncentre(by_weights, self._centre)
        gradient = self._gathered(by_weights) if len(self._starts) > 1 else by_weights
        gradient[-1] = by_weights[-1] * self._fit_intercept
        return gradient

    def bounds(self, start: Array) -> Bounds:
        """Return the bounds that keep each direction, for a change from one output's ``start`` weights."""
        positions = [np.zeros(0, int)]
        signs = [np.zeros(0)]
        slack = [np.zeros(0)]
        singles = np.arange(len(start))[self._singles]
        for feature, direction in self._structure.directions.items():
            positions.append(np.searchsorted(singles, [feature]))
            signs.append(np.array([direction]))
            slack.append(direction * start[[feature]])
        for at, curve in zip(self._starts, self._structure.curves):
            if curve.direction:
                positions.append(at + np.arange(len(curve.shapes) - 1))
                signs.append(np.ones(len(curve.shapes) - 1))
                slack.append(np.diff(start[curve.span]) / _steps(curve))
        return Bounds(np.concatenate(positions), np.concatenate(signs), np.maximum(np.concatenate(slack), 0))
