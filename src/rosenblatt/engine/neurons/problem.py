"""What a neuron minimises: its loss over the rows, plus α/2 times the squared size of its coordinates.

That is scikit-learn's ``LogisticRegression(C=1/α)`` for classes, and its ``Ridge(alpha=α)`` for amounts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.loop import Source
from rosenblatt.engine.losses import Loss
from rosenblatt.engine.neurons.coordinates import Coordinates
from rosenblatt.engine.neurons.gradient import gradient_pass, padded
from rosenblatt.engine.neurons.moments import Moments
from rosenblatt.engine.neurons.search import Measured, Search, Tolerance, dot
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Refusal

_BIAS_PENALTY = 0.1  # when going on, so that a batch of one class cannot drive the bias without end
_FLATTEST = 1e-14  # of the largest curvature


class Memory(NamedTuple):
    """Stands in for earlier rows: near the old weights, their loss rises as a quadratic."""

    moments: Moments  # of those rows, each weighted by how much its loss bends
    shares: Array  # each output's part of that, with a mean of 1


def as_columns(plane: LinearWeights) -> Array:
    outputs, width = plane.weights.shape
    columns = np.zeros((width + 1, padded(outputs)))
    columns[:-1, :outputs] = plane.weights.T
    columns[-1, :outputs] = plane.bias
    return columns


@kernel
def _penalise(
    point: Array,
    penalties: Array,
    variances: Array,
    curvature: Array,
    least: float,
    gradient: Array,
    inverse: Array,
) -> float:
    """Add the penalty's gradient, and guess the inverse curvatures. Return the penalty."""
    total = 0.0
    columns = len(curvature)
    for j in range(len(penalties)):
        for k in range(columns):
            at = np.uintp(j * columns + k)
            gradient[at] += penalties[j] * point[at]
            total += penalties[j] * point[at] * point[at] / 2
            inverse[at] = 1 / max(variances[j] * curvature[k] + penalties[j], least)
    return total


@dataclass
class Problem:
    """A point is a change from the ``start`` weights, as (coordinates, columns) flattened."""

    source: Source
    coordinates: Coordinates
    start: Array  # (features + 1, columns)
    outputs: int
    alpha: float
    loss: Loss
    threads: int = 1
    memory: Memory | None = None
    pair_factor: float = 1.0  # multiplies the expected size of the pairs' weights

    def __post_init__(self) -> None:
        columns = self.start.shape[1]
        self.bounds = self.coordinates.bounds(self.start[:, 0])
        if len(self.bounds.positions) and self.outputs > 1:
            raise Refusal("direction_of_many", classes=self.outputs)
        self._shape = self.coordinates.count, columns
        self.is_quadratic = self.loss.is_quadratic and not len(self.bounds.positions)
        self._most_variance = float(self.coordinates.variances.max())
        self._penalties = np.full(self._shape[0], self.alpha)
        self._penalties[self.coordinates.of_pairs] /= self.pair_factor**2
        self._penalties[-1] = _BIAS_PENALTY if self.memory else 0
        self._shares = np.zeros(columns)
        if self.memory:
            self._shares[: self.outputs] = self.memory.shares

    def weights_at(self, point: Array) -> Array:
        weights = self.coordinates.weights(point.reshape(self._shape))
        weights += self.start
        return weights

    def plane_at(self, point: Array) -> LinearWeights:
        weights = self.weights_at(point)[:, : self.outputs]
        return LinearWeights(weights[:-1].T, weights[-1])

    def _pull_of_memory(self, moments: Moments, change: Array) -> Array:
        """Return the gradient of the earlier rows' loss, at this change of the weights."""
        shift = moments.mass * (np.einsum("f,fk->k", moments.mean, change[:-1]) + change[-1])
        spread = (
            moments.scatter[:, None] * change[:-1]
            if moments.scatter.ndim == 1
            else moments.scatter @ change[:-1]
        )
        return np.vstack([spread + np.outer(moments.mean, shift), shift]) * self._shares

    def measure(self, point: Array) -> Measured:
        weights = self.weights_at(point)
        loss, gradient, curvature = self.source.total(gradient_pass, weights, self.outputs, self.threads)
        if self.memory:
            change = weights - self.start
            pull = self._pull_of_memory(self.memory.moments, change)
            loss = loss + dot(pull.ravel(), change.ravel()) / 2
            gradient = gradient + pull
            curvature = curvature + self.memory.moments.mass * self._shares
        if not self.loss.is_quadratic:
            curvature = np.maximum(curvature, np.abs(gradient[-1]) / self.loss.longest_step)
        gradient = self.coordinates.gradient(gradient).ravel()
        inverse = np.empty(len(point))
        least = _FLATTEST * (self._most_variance * curvature.max() + self.alpha) or 1.0
        penalty = _penalise(
            point, self._penalties, self.coordinates.variances, curvature, least, gradient, inverse
        )
        return Measured(loss + penalty, gradient, inverse)

    def search_from(self, point: Array | None = None) -> Search:
        point = np.zeros(self._shape[0] * self._shape[1]) if point is None else point.copy()
        return Search.at(point, self.measure(point), self.is_quadratic)

    def steps(self, search: Search, goal: Tolerance) -> Iterator[None]:
        """Yield after each step, until the goal is met."""
        while search.step(self, goal):
            yield
