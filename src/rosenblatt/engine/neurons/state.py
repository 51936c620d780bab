"""What a neuron has learned: its weights, and a summary of the loss's Hessian that stands in for past rows.

Near the weights, the loss of the rows so far is about a quadratic. So a neuron can go on learning from new
rows without forgetting the old ones, and without keeping them.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.neurons.moments import Moments, moments_of
from rosenblatt.engine.neurons.penalty import scores_of
from rosenblatt.engine.neurons.problem import PastRows
from rosenblatt.engine.neurons.search import Search
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.state import Growth, finite

_FULL_HESSIAN_FEATURES = 300  # up to this many features the whole Hessian is kept, and beyond it the diagonal
_HESSIAN_ENTRIES = (
    2_000_000  # a whole Hessian is estimated from a sample of rows with about this many entries
)
NEW_CLASS_LAG = 3.0  # how far below the rarest class a new one starts, in log-odds
_NEW_CLASS_SHARE = 0.1  # how firmly the past rows hold a new class there, relative to the rarest class


@dataclass
class Hessian:
    """The Hessian of a neuron's loss over some rows, as one matrix that all outputs share."""

    moments: Moments  # of the features, with each row weighted by the mean curvature of its outputs
    masses: Array  # for each output, the sum of the rows' weighted curvatures

    def __add__(self, other: "Hessian") -> "Hessian":
        return Hessian(self.moments + other.moments, self.masses + other.masses)


def hessian_of(batch: Batch, solution: LinearWeights) -> Hessian:
    """Return the Hessian of the batch's loss at the weights ``solution``. For wide rows it is diagonal."""
    is_narrow = batch.rows.width <= _FULL_HESSIAN_FEATURES
    stride = 1  # one row in this many is used, and stands for the others
    if is_narrow:
        stride += batch.rows.entries // _HESSIAN_ENTRIES
    sample = replace(batch, active=batch.active[::stride].copy())
    if sample.loss.is_quadratic:  # any scores give the same curvature
        scores = np.zeros((len(sample.active), len(solution.bias)))
    else:
        scores = scores_of(sample, solution, sample.active)
    curvatures = sample.loss.curvatures(scores, sample.labels[sample.active])
    weighted = curvatures * sample.weights_of(sample.active)[:, None]
    moments = moments_of(sample, is_narrow, stride * curvatures.mean(axis=1))
    return Hessian(moments, stride * weighted.sum(axis=0))


@dataclass(eq=False, kw_only=True)
class NeuronState(LinearState):
    """A neuron's weights and penalty, with the Hessian of the loss over all rows that it has learned from."""

    STORED = LinearState.STORED | {
        "alpha": float,
        "mass": float,
        "mean": Array,
        "scatter": Array,
        "shares": Array,
        "search": Search | None,
    }
    alpha: float = 0.0  # the penalty that was given or chosen
    # The Hessian, as the fields of ``PastRows`` and its ``Moments``. The arrays are empty before any fit.
    mass: float = 0.0
    mean: Array = field(default_factory=lambda: np.zeros(0))
    scatter: Array = field(default_factory=lambda: np.zeros(0))
    shares: Array = field(default_factory=lambda: np.zeros(0))
    search: Search | None = None  # the solver's position, while a fit is under way

    @property
    def past_rows(self) -> PastRows | None:
        """The summary of the rows that the neuron has learned from, or None before the first fit."""
        if not self.shares.size:
            return None
        return PastRows(Moments(self.mass, self.mean, self.scatter), self.shares)

    def remember(self, hessian: Hessian) -> None:
        """Add the Hessian over newly learned rows to the stored one."""
        past = self.past_rows
        if past:
            hessian += Hessian(past.moments, past.shares * past.moments.mass)
        self.mass = hessian.moments.mass
        self.mean = hessian.moments.mean
        self.scatter = hessian.moments.scatter
        self.shares = hessian.masses / (hessian.moments.mass or 1)

    def grown(self, growth: Growth) -> Self:
        """Return a copy with more outputs or features. A new class starts as less likely than any other."""
        state = super().grown(growth)
        if len(self.bias) == 1 and len(growth.sources) > 1:  # two scores of ±s/2 give the odds that s gave
            state.weights = state.weights / 2
            state.bias = state.bias / 2
        past = self.past_rows
        if not past:
            return state
        moved = np.arange(growth.width)[growth.columns]
        state.mean = np.zeros(growth.width)
        state.mean[moved] = self.mean
        if self.scatter.ndim == 2 and growth.width <= _FULL_HESSIAN_FEATURES:
            state.scatter = np.zeros((growth.width, growth.width))
            state.scatter[np.ix_(moved, moved)] = self.scatter
        else:
            state.scatter = np.zeros(growth.width)
            state.scatter[moved] = past.moments.diagonal
        is_new = growth.signs == 0
        state.shares = np.where(is_new, _NEW_CLASS_SHARE * self.shares.min(), self.shares[growth.sources])
        scores_of_mean_row = state.weights @ state.mean + state.bias
        state.bias[is_new] = scores_of_mean_row[~is_new].min() - NEW_CLASS_LAG
        return state

    def is_sound(self) -> bool:
        """Return whether the weights and the Hessian, as read from a file, are finite and fit one another."""
        if not super().is_sound():
            return False
        outputs, width = self.shape
        arrays = (self.mean, self.scatter, self.shares)
        shapes = tuple(array.shape for array in arrays)
        valid_shapes = (
            ((0,), (0,), (0,)),  # no Hessian yet
            ((width,), (width,), (outputs,)),  # its diagonal
            ((width,), (width, width), (outputs,)),  # the whole matrix
        )
        are_floats = all(array.dtype == float and finite(array) for array in arrays)
        return shapes in valid_shapes and are_floats and self.alpha >= 0 and self.mass >= 0
