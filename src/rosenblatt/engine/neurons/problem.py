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

_BIAS_PENALTY = 0.1  # on a change of the bias in a stream, or a batch of one class would drive it without end
_FLATTEST = 1e-14  # the least curvature that is assumed, as a share of the largest


class PastRows(NamedTuple):
    """A summary that stands in for rows learned earlier: near the old weights, their loss is a quadratic."""

    moments: Moments  # of the past rows' features, with each row weighted by its loss's curvature
    shares: Array  # each output's share of that curvature, with a mean of 1


def as_columns(linear: LinearWeights) -> Array:
    """Return weights and bias as the solver holds them: (features + 1, padded outputs), bias last."""
    outputs, width = linear.weights.shape
    columns = np.zeros((width + 1, padded(outputs)))
    columns[:-1, :outputs] = linear.weights.T
    columns[-1, :outputs] = linear.bias
    return columns


@kernel
def _penalise(
    point: Array,
    penalties: Array,
    variances: Array,
    curvature: Array,
    least_curvature: float,
    gradient: Array,
    inverse_curvatures: Array,
) -> float:
    """Return the L2 penalty at ``point``, and add its gradient to ``gradient``.

    Also fill ``inverse_curvatures`` with a guess at the inverse Hessian's diagonal. ``penalties`` and
    ``variances`` have an entry for each coordinate, and ``curvature`` has one for each column.
    """
    total = 0.0
    columns = len(curvature)
    for j in range(len(penalties)):
        for k in range(columns):
            n = np.uintp(j * columns + k)
            gradient[n] += penalties[j] * point[n]
            total += penalties[j] * point[n] * point[n] / 2
            inverse_curvatures[n] = 1 / max(variances[j] * curvature[k] + penalties[j], least_curvature)
    return total


@dataclass
class Problem:
    """The penalised loss that a neuron minimises, as a function of a point.

    A point is a change from the ``start`` weights, in the solver's ``coordinates``. It is an array of
    (coordinates, columns), flattened.
    """

    source: Source
    coordinates: Coordinates
    start: Array  # the starting weights, as (features + 1, columns)
    outputs: int
    alpha: float
    loss: Loss
    threads: int = 1
    past: PastRows | None = None
    pair_factor: float = 1.0  # multiplies the expected size of the pairs' weights

    def __post_init__(self) -> None:
        columns = self.start.shape[1]
        self.bounds = self.coordinates.bounds(self.start[:, 0])
        if len(self.bounds.positions) and self.outputs > 1:
            raise Refusal("direction_of_many", classes=self.outputs)
        self._shape = (self.coordinates.count, columns)
        self.is_quadratic = self.loss.is_quadratic and not len(self.bounds.positions)
        self._most_variance = float(self.coordinates.variances.max())
        # Each coordinate's penalty. The last coordinate is the bias.
        self._penalties = np.full(self._shape[0], self.alpha)
        self._penalties[self.coordinates.of_pairs] /= self.pair_factor**2
        self._penalties[-1] = _BIAS_PENALTY if self.past else 0.0
        self._shares = np.zeros(columns)
        if self.past:
            self._shares[: self.outputs] = self.past.shares

    def weights_at(self, point: Array) -> Array:
        """Return the weights that a point stands for, as (features + 1, columns), with the bias last."""
        weights = self.coordinates.weights(point.reshape(self._shape))
        weights += self.start
        return weights

    def solution_at(self, point: Array) -> LinearWeights:
        """Return the weights and bias that a point stands for, as a model holds them."""
        weights = self.weights_at(point)[:, : self.outputs]
        return LinearWeights(weights[:-1].T, weights[-1])

    def _gradient_of_past(self, moments: Moments, change: Array) -> Array:
        """Return the gradient of the past rows' loss, once the weights have moved by ``change``."""
        change_of_mean_score = np.einsum("f,fk->k", moments.mean, change[:-1]) + change[-1]
        of_bias = moments.mass * change_of_mean_score
        if moments.scatter.ndim == 1:
            spread = moments.scatter[:, None] * change[:-1]
        else:
            spread = moments.scatter @ change[:-1]
        of_weights = spread + np.outer(moments.mean, of_bias)
        return np.vstack([of_weights, of_bias]) * self._shares

    def measure(self, point: Array) -> Measured:
        """Return the penalised loss at a point, with its gradient and a guess at its inverse curvatures."""
        weights = self.weights_at(point)
        loss, gradient, curvature = self.source.total(gradient_pass, weights, self.outputs, self.threads)
        if self.past:
            change = weights - self.start
            past_gradient = self._gradient_of_past(self.past.moments, change)
            loss = loss + dot(past_gradient.ravel(), change.ravel()) / 2
            gradient = gradient + past_gradient
            curvature = curvature + self.past.moments.mass * self._shares
        if not self.loss.is_quadratic:  # so that a Newton step moves no bias by more than ``longest_step``
            curvature = np.maximum(curvature, np.abs(gradient[-1]) / self.loss.longest_step)
        gradient = self.coordinates.gradient(gradient).ravel()
        inverse_curvatures = np.empty(len(point))
        largest = self._most_variance * curvature.max() + self.alpha
        least_curvature = _FLATTEST * largest or 1.0
        penalty = _penalise(
            point,
            self._penalties,
            self.coordinates.variances,
            curvature,
            least_curvature,
            gradient,
            inverse_curvatures,
        )
        return Measured(loss + penalty, gradient, inverse_curvatures)

    def search_from(self, point: Array | None = None) -> Search:
        """Return a new search that stands at ``point``, or by default at the starting weights."""
        size = self._shape[0] * self._shape[1]
        point = np.zeros(size) if point is None else point.copy()
        return Search.at(point, self.measure(point), self.is_quadratic)

    def steps(self, search: Search, tolerance: Tolerance) -> Iterator[None]:
        """Advance the search, and yield after each step, until it is within the tolerance."""
        while search.step(self, tolerance):
            yield
