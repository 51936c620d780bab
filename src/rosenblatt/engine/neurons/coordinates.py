"""The coordinates in which a neuron is solved, so that the penalty is a plain sum of squares.

A curve's weights are a sum of smooth shapes, so a penalty on the shapes' sizes is one on the curve's
roughness. Rotating the shapes until they are uncorrelated leaves that penalty as it is. It also makes the
loss's curvature about equal in all directions, which keeps the search short.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.neurons.moments import Moments
from rosenblatt.engine.neurons.search import Bounds
from rosenblatt.engine.rows import Array
from rosenblatt.engine.structure import CurveFeatures, GridFeatures, Structure

_NARROW = 200  # up to this many plain features are decorrelated all together
# Where features overlap, a coordinate's variance overstates the curvature in most directions. So it is
# multiplied by the first number, or by the second if there are pairs or very many plain features.
_TRUST = 0.3
_LOW_TRUST = 0.03
_MANY_SINGLES = 2_000
_LEAST_STEP = 0.01  # in a monotonic curve, no step is expected to be below this share of the largest
_ALONE = np.ones((1, 1))  # the second factor of a block that is no grid


def wants_covariance(width: int, structure: Structure) -> bool:
    """Return whether ``Coordinates`` can use the whole scatter matrix of ``width`` features."""
    return width <= _NARROW and not structure.curves


class _Block(NamedTuple):
    """Consecutive features whose weights are down · C · acrossᵀ, for a matrix C of coordinates."""

    start: int  # the position of the first feature
    down: Array
    across: Array = _ALONE


@part
def _add_multiple(
    target: Array, target_start: int, factor: float, source: Array, source_start: int, count: int
) -> None:
    """Add ``factor`` times ``count`` elements of ``source`` to ``target``, from the given offsets on."""
    for n in range(np.uintp(count)):
        target[np.uintp(target_start) + n] += factor * source[np.uintp(source_start) + n]


@part
def _sum_of_products(left: Array, left_start: int, right: Array, right_start: int, count: int) -> float:
    """Return the dot product of ``count`` elements of two arrays, from the given offsets on."""
    total = 0.0
    for n in range(np.uintp(count)):
        total += left[np.uintp(left_start) + n] * right[np.uintp(right_start) + n]
    return total


@kernel
def _apply_blocks(
    plan: Array, matrices: Array, columns: int, source: Array, target: Array, buffer: Array
) -> None:
    """Add A · S · Bᵀ to the target, for each block's matrices A and B and its part S of the source.

    Each row of ``plan`` gives a block's offsets and shapes, and ``matrices`` holds all A and B end to end.
    Each entry of S is itself a row of ``columns`` numbers, one for each output.
    """
    for n in range(len(plan)):
        source_start = plan[n, 0] * columns
        target_start = plan[n, 1] * columns
        a_start = plan[n, 2]
        b_start = plan[n, 3]
        a_rows = plan[n, 4]
        a_columns = plan[n, 5]
        b_rows = plan[n, 6]
        b_columns = plan[n, 7]
        size = b_columns * columns  # of a row of S
        for i in range(a_rows):
            # First, row i of A · S goes into the buffer.
            a_row = a_start + i * a_columns
            if size == 1:
                buffer[0] = _sum_of_products(matrices, a_row, source, source_start, a_columns)
            else:
                buffer[:size] = 0
                for k in range(a_columns):
                    _add_multiple(buffer, 0, matrices[a_row + k], source, source_start + k * size, size)
            # Then its product with Bᵀ is added to the target.
            for j in range(b_rows):
                cell = target_start + (i * b_rows + j) * columns
                b_row = b_start + j * b_columns
                if columns == 1:
                    target[cell] += _sum_of_products(matrices, b_row, buffer, np.intp(0), b_columns)
                else:
                    for k in range(b_columns):
                        _add_multiple(target, cell, matrices[b_row + k], buffer, k * columns, columns)


@kernel
def _uncentre(gradient: Array, centre: Array) -> None:
    """Turn a gradient by the weights into one for features centred at ``centre``, in place.

    With centred features, a change of a weight also moves the bias, so that the average row keeps its score.
    The last row of ``gradient`` is that of the bias.
    """
    of_bias = gradient[len(centre)]
    for j in range(len(centre)):
        for k in range(len(of_bias)):
            gradient[j, k] -= centre[j] * of_bias[k]


class _BlockMap:
    """A linear map made of blocks, each of which takes a part S of its source to A · S · Bᵀ in its target.

    A block is given as (source start, target start, A, B).
    """

    def __init__(self, blocks: list[tuple[int, int, Array, Array]]) -> None:
        plan = []
        matrices = [np.zeros(0)]
        offset = 0
        self._widest = 0
        for source_start, target_start, down, across in blocks:
            plan.append((source_start, target_start, offset, offset + down.size, *down.shape, *across.shape))
            matrices += [down.ravel(), across.ravel()]
            offset += down.size + across.size
            self._widest = max(self._widest, across.shape[1])
        self._plan = np.array(plan, np.intp).reshape(-1, 8)
        self._matrices = np.concatenate(matrices)

    def add(self, source: Array, target: Array, squared: bool = False) -> None:
        """Map ``source``, and add the result to ``target``. If ``squared``, square the map's entries."""
        if len(self._plan):
            columns = source.shape[1]
            matrices = self._matrices**2 if squared else self._matrices
            buffer = np.empty(self._widest * columns)
            _apply_blocks(self._plan, matrices, columns, source.ravel(), target.ravel(), buffer)


def _decorrelated(shapes: Array, covariance: Array) -> Array:
    """Return the columns of ``shapes``, rotated so that they are uncorrelated under ``covariance``.

    A rotation changes neither the weights that they can express, nor the penalty on them.
    """
    return shapes @ np.linalg.eigh(shapes.T @ covariance @ shapes).eigenvectors


def _expected_steps(curve: CurveFeatures) -> Array:
    """Return the expected size of each step from knot to knot in a monotonic curve, with the curve's sign."""
    sizes = np.linalg.norm(np.diff(curve.shapes, axis=0), axis=1)
    sizes = np.maximum(sizes, _LEAST_STEP * sizes.max())
    total_rise = np.linalg.norm(curve.shapes[-1] - curve.shapes[0])
    return curve.direction * sizes * total_rise / np.linalg.norm(sizes)


def _curve_block(curve: CurveFeatures, mean: Array) -> _Block:
    """Return the map from a curve's coordinates to its weights, given the ``mean`` of all features."""
    if curve.direction:  # each coordinate is one step from knot to knot, which stays at 0 or above
        knots = len(curve.shapes)
        steps_before_knot = np.tri(knots, knots - 1, -1)
        return _Block(curve.start, steps_before_knot * _expected_steps(curve))
    shares = mean[curve.span]  # a row has about one of the features, so their means tell their covariance
    covariance = np.diag(shares) - np.outer(shares, shares)
    return _Block(curve.start, _decorrelated(curve.shapes, covariance))


def _grid_block(grid: GridFeatures, mean: Array) -> _Block:
    """Return the map from a pair's coordinates to its weights, given the ``mean`` of all features.

    Each column's shapes are centred, so that the pair adds little that either column could do alone.
    """
    shares = mean[grid.span].reshape(len(grid.down), -1)
    down = shares.sum(axis=1)
    across = shares.sum(axis=0)
    return _Block(grid.start, grid.down - down @ grid.down, grid.across - across @ grid.across)


class Coordinates:
    """The linear map between the solver's coordinates and a neuron's weights.

    The coordinates are, in order: those of single features, of curves, of pairs, and last the score of the
    average row. There are ``count`` of them, and the slice ``of_pairs`` picks those of pairs.
    """

    def __init__(self, structure: Structure, moments: Moments, fit_intercept: bool) -> None:
        mean = moments.mean
        self._structure = structure
        self._fit_intercept = fit_intercept
        self._centre = mean * float(fit_intercept)  # without a bias, nothing can centre the features
        blocks = [_curve_block(curve, mean) for curve in structure.curves]
        blocks += [_grid_block(grid, mean) for grid in structure.grids]
        has_covariance = moments.scatter.ndim == 2 and len(mean) <= _NARROW
        if has_covariance and not (blocks or structure.directions or structure.offsets):
            variances = self._set_up_decorrelated(moments)
        else:
            variances = self._set_up_by_blocks(blocks, moments)
        self.variances = np.maximum(variances, 0)  # for each coordinate, of what it multiplies in a row

    def _set_up_decorrelated(self, moments: Moments) -> Array:
        """Take the principal axes of all features as coordinates, and return the variance along each."""
        mean = moments.mean
        covariance = moments.scatter / moments.mass + np.outer(mean, mean - self._centre)
        axes = _decorrelated(np.eye(len(mean)), covariance)
        self._lay_out([_Block(0, axes)], np.zeros(len(mean), bool))
        variances = (axes * (covariance @ axes)).sum(axis=0)
        return np.r_[variances, 1]

    def _set_up_by_blocks(self, blocks: list[_Block], moments: Moments) -> Array:
        """Take the blocks' shapes and the other features as coordinates, and return each one's variance."""
        mean = moments.mean
        is_single = np.ones(len(mean), bool)
        for curve in self._structure.curves:
            is_single[curve.span] = False
        for grid in self._structure.grids:
            is_single[grid.span] = False
        self._lay_out(blocks, is_single)
        # A feature of a curve or a grid is nearly 0 or 1, so its mean serves as its mean square.
        squares = np.where(is_single, moments.diagonal / moments.mass + mean**2, mean)
        mean_squares = self._gathered(squares[:, None], squared=True)[:, 0]
        means = self._gathered(self._centre[:, None])[:, 0]
        variances = mean_squares - means**2
        variances[-1] = 1
        overlaps_much = bool(self._structure.grids) or self._single_count > _MANY_SINGLES
        trust = _LOW_TRUST if overlaps_much else _TRUST
        return trust * variances

    def _lay_out(self, blocks: list[_Block], is_single: Array) -> None:
        """Number the coordinates, and build the maps between them and the weights.

        ``is_single`` marks the features that are in no block, each of which is a coordinate by itself.
        """
        self._singles = np.flatnonzero(is_single) if blocks else slice(len(is_single))
        self._single_count = int(is_single.sum())
        sizes = [block.down.shape[1] * block.across.shape[1] for block in blocks]
        starts = np.cumsum([self._single_count, *sizes]).tolist()
        self._starts = starts  # of each block's coordinates, and last that of the bias
        self.count: int = starts[-1] + 1
        first_grid = len(blocks) - len(self._structure.grids)
        self.of_pairs = slice(starts[first_grid], starts[-1])
        self._forward = _BlockMap([(start, *block) for start, block in zip(starts, blocks)])
        self._backward = _BlockMap(
            [(block.start, start, block.down.T, block.across.T) for start, block in zip(starts, blocks)]
        )

    def _gathered(self, values: Array, squared: bool = False) -> Array:
        """Map values by feature to values by coordinate, with the transpose of the map to the weights.

        If ``squared``, each entry of the map is squared first. The result's last row, for the bias, is zero.
        """
        gathered = np.zeros((self.count, values.shape[1]))
        gathered[: self._single_count] = values[self._singles]
        self._backward.add(values, gathered, squared)
        return gathered

    def weights(self, point: Array) -> Array:
        """Return the weights as (features + 1, columns), bias last, for a point of (coordinates, columns)."""
        weights = np.zeros((len(self._centre) + 1, point.shape[1]))
        weights[self._singles] = point[: self._single_count]
        self._forward.add(point, weights)
        if self._fit_intercept:
            weights[-1] = point[-1] - np.einsum("f,fk->k", self._centre, weights[:-1])
        return weights

    def gradient(self, by_weights: Array) -> Array:
        """Return the gradient by the coordinates, given the gradient ``by_weights``, which is overwritten."""
        _uncentre(by_weights, self._centre)
        if self._structure.offsets:  # with no gradient, their weights stay as they started
            by_weights[self._structure.offsets] = 0
        has_blocks = len(self._starts) > 1
        gradient = self._gathered(by_weights) if has_blocks else by_weights
        gradient[-1] = by_weights[-1] * float(self._fit_intercept)
        return gradient

    def bounds(self, start: Array) -> Bounds:
        """Return the bounds that enforce the features' directions, on a change from the weights ``start``."""
        positions = [np.zeros(0, int)]
        signs = [np.zeros(0)]
        slack = [np.zeros(0)]
        singles = np.arange(len(start))[self._singles]
        for feature, direction in self._structure.directions.items():
            positions.append(np.searchsorted(singles, [feature]))
            signs.append(np.array([direction]))
            slack.append(direction * start[[feature]])
        for first, curve in zip(self._starts, self._structure.curves):
            if curve.direction:
                positions.append(first + np.arange(len(curve.shapes) - 1))
                signs.append(np.ones(len(curve.shapes) - 1))
                slack.append(np.diff(start[curve.span]) / _expected_steps(curve))
        return Bounds(np.concatenate(positions), np.concatenate(signs), np.maximum(np.concatenate(slack), 0))
