"""The mean and the scatter of the features.

They tell how the loss bends, without a further look at the rows.
"""

from dataclasses import dataclass
from math import isfinite

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.row_ops import column, span, value
from rosenblatt.engine.rows import Array, Batch, Csr, overflow

_ROWS_A_FEATURE, _FEWEST_ROWS = 20, 5_000  # of the sample that gives a whole matrix
_SPARSEST = 16  # it has at least one row in so many


@dataclass(frozen=True)
class Moments:
    mass: float  # the rows' total weight
    mean: Array
    scatter: Array  # Σ weight·(x - mean)(x - mean)ᵀ, or only its diagonal

    @property
    def diagonal(self) -> Array:
        return self.scatter if self.scatter.ndim == 1 else np.diag(self.scatter)

    def __add__(self, other: "Moments") -> "Moments":
        """Merge two groups of rows (Chan, Golub and LeVeque)."""
        mass = self.mass + other.mass
        step = other.mean - self.mean
        share = other.mass / mass if mass else 0.0
        if self.scatter.ndim == other.scatter.ndim == 2:
            scatter = self.scatter + other.scatter + np.outer(step, step) * self.mass * share
        else:
            scatter = self.diagonal + other.diagonal + step**2 * self.mass * share
        return Moments(mass, self.mean + step * share, scatter)

    def times(self, factor: float) -> "Moments":
        return Moments(self.mass * factor, self.mean, self.scatter * factor)


@kernel
def _add_up(X: Array | Csr, order: Array, weights: Array, sums: Array, squares: Array) -> None:
    for n in range(len(order)):
        i = uintp(order[n])
        start, stop = span(X, i)
        for p in range(start, stop):
            x = np.float64(value(X, i, p))
            sums[column(X, p)] += weights[n] * x
            squares[column(X, p)] += weights[n] * x * x


def _refuse_the_row_at_fault(batch: Batch) -> None:
    X = batch.rows.matrix()[batch.active]
    with np.errstate(all="ignore"):
        sound = np.isfinite(X @ np.zeros(X.shape[1]))
    raise overflow() if sound.all() else batch.rows.fault(batch.active[sound.argmin()])


def moments_of(batch: Batch, whole: bool, factors: Array | None = None) -> Moments:
    """Return the moments of the active rows, each weighted also by its factor, with a ``whole`` matrix or
    not.
    """
    weights = batch.weights[batch.active] if batch.weights.size else np.ones(len(batch.active))
    weights = weights if factors is None else weights * factors
    sums = np.zeros(batch.rows.width)
    squares = np.zeros(batch.rows.width)
    mass = float(weights.sum())
    _add_up(batch.rows.data, batch.active, weights, sums, squares)
    if not isfinite(squares.sum()):
        _refuse_the_row_at_fault(batch)
    mean = sums / (mass or 1)
    diagonal = np.maximum(squares - mean * sums, 0)
    if not whole:
        return Moments(mass, mean, diagonal)
    step = 1 + len(weights) // max(_FEWEST_ROWS, _ROWS_A_FEATURE * len(mean), len(weights) // _SPARSEST)
    X = batch.rows.matrix()[batch.active[::step]]
    X = ((X.toarray() if sparse.issparse(X) else X) - mean) * np.sqrt(weights[::step, None])
    scatter = X.T @ X
    if step > 1:  # the sample gives the correlations, and all rows the variances
        sampled = np.diag(scatter)
        stretch = np.sqrt(np.minimum(diagonal / np.where(sampled > 0, sampled, np.inf), 2 * step))
        scatter *= np.outer(stretch, stretch)
        np.fill_diagonal(scatter, diagonal)
    return Moments(mass, mean, scatter)
