"""The mean and the scatter of the features, from which a neuron's Hessian follows without another pass."""

from dataclasses import dataclass
from math import isfinite

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.row_ops import column, fetch_ahead, span, value
from rosenblatt.engine.rows import Array, Batch, Csr, overflow

# A whole scatter matrix is estimated from a sample. Its size is about the largest that these three ask for.
_SAMPLE_ROWS = 5_000
_SAMPLE_ROWS_PER_FEATURE = 20
_LONGEST_STRIDE = 16  # one row in this many


@dataclass(frozen=True)
class Moments:
    """The total weight, the weighted mean and the scatter of some rows."""

    mass: float  # the rows' total weight
    mean: Array
    scatter: Array  # Σ weight·(x - mean)(x - mean)ᵀ, or only its diagonal

    @property
    def diagonal(self) -> Array:
        """Each feature's weighted sum of squared deviations from its mean."""
        if self.scatter.ndim == 1:
            return self.scatter
        return np.diag(self.scatter)

    def __add__(self, other: "Moments") -> "Moments":
        """Return the moments of both groups of rows together (Chan, Golub and LeVeque)."""
        mass = self.mass + other.mass
        difference = other.mean - self.mean
        share = other.mass / mass if mass else 0.0
        if self.scatter.ndim == 2 and other.scatter.ndim == 2:
            scatter = self.scatter + other.scatter + np.outer(difference, difference) * self.mass * share
        else:
            scatter = self.diagonal + other.diagonal + difference**2 * self.mass * share
        return Moments(mass, self.mean + difference * share, scatter)

    def times(self, factor: float) -> "Moments":
        """Return the moments that the rows would have if each one's weight were multiplied by ``factor``."""
        return Moments(self.mass * factor, self.mean, self.scatter * factor)


@kernel
def _add_up(X: Array | Csr, order: Array, weights: Array, sums: Array, squares: Array) -> None:
    """Add each column's weighted values to ``sums``, and its weighted squares to ``squares``.

    ``weights`` has an entry for each position in ``order``.
    """
    for n in range(len(order)):
        fetch_ahead(X, weights, order, n)
        i = uintp(order[n])
        weight = weights[n]
        start, stop = span(X, i)
        for p in range(start, stop):
            x = np.float64(value(X, i, p))
            sums[column(X, p)] += weight * x
            squares[column(X, p)] += weight * x * x


def _error_for_infinite_sums(batch: Batch) -> ValueError:
    """Return the error that names the batch's first row with NaN or infinity, or else tells of overflow."""
    X = batch.rows.matrix(batch.active)
    with np.errstate(all="ignore"):
        is_finite = np.isfinite(X @ np.zeros(X.shape[1]))  # 0 times NaN or infinity is NaN
    if is_finite.all():
        return overflow()
    return batch.rows.fault(batch.active[is_finite.argmin()])


def _whole_scatter(batch: Batch, weights: Array, mean: Array, diagonal: Array) -> Array:
    """Return the scatter matrix of the active rows, whose ``weights``, ``mean`` and ``diagonal`` are known.

    With many rows, a sample gives the correlations, and only the variances come from all rows.
    """
    sample_rows = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_FEATURE * len(mean), len(weights) // _LONGEST_STRIDE)
    stride = 1 + len(weights) // sample_rows
    X = batch.rows.matrix(batch.active[::stride])
    if sparse.issparse(X):
        X = X.toarray()
    X = X.astype(float, copy=False)  # it is a copy already, and fresh memory costs more than the arithmetic
    X -= mean
    X *= np.sqrt(weights[::stride, None])
    scatter = X.T @ X
    if stride > 1:
        sampled = np.diag(scatter)
        ratios = diagonal / np.where(sampled > 0, sampled, np.inf)
        factors = np.sqrt(np.minimum(ratios, 2 * stride))  # capped, for a feature that the sample barely saw
        scatter *= np.outer(factors, factors)
        np.fill_diagonal(scatter, diagonal)
    return scatter


def moments_of(batch: Batch, whole: bool, factors: Array | None = None) -> Moments:
    """Return the weighted mean and scatter of the batch's active rows.

    The scatter is a matrix if ``whole`` is True, and otherwise only its diagonal. ``factors`` multiply the
    active rows' weights.
    """
    weights = batch.weights_of(batch.active)
    if factors is not None:
        weights = weights * factors
    sums = np.zeros(batch.rows.width)
    squares = np.zeros(batch.rows.width)
    mass = float(weights.sum())
    _add_up(batch.rows.data, batch.active, weights, sums, squares)
    if not isfinite(squares.sum()):
        raise _error_for_infinite_sums(batch)
    mean = sums / (mass or 1)
    diagonal = np.maximum(squares - mean * sums, 0)
    if whole:
        return Moments(mass, mean, _whole_scatter(batch, weights, mean, diagonal))
    return Moments(mass, mean, diagonal)
