"""Kernel functions K(x, z) between two sets of rows, computed in tiles so that no large matrix is made."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.rows import Array, Matrix

_TILE = 256  # support vectors: with a block of rows, their similarities stay in the cache
_WIDE = 64  # from this many features on, the matrix product dominates, and large tiles are quicker
_WIDE_TILE = 2048
_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves a whole number, with the exponent's bias, in the last bits
LOG2_E = 1 / np.log(2)
_LOWEST_POWER = -500.0  # of two. Smaller similarities are raised to this, since denormal numbers are slow


def exp2_series(degree: int) -> tuple[float, ...]:
    """Return a polynomial for 2^x - 1 between -1/2 and 1/2, as coefficients from the highest power to x."""
    fitted = np.polynomial.Chebyshev.interpolate(np.exp2, degree, (-0.5, 0.5))
    return tuple(fitted.convert(kind=np.polynomial.Polynomial).coef[:0:-1])


_SERIES = exp2_series(10)


@part
def _exp2(power: float) -> float:
    """Return 2^power to 14 digits, for power <= 0. Unlike the C library's, this vectorises on every CPU."""
    power = _LOWEST_POWER if power < _LOWEST_POWER else power
    rounded = power + _ROUNDER
    fraction = power - (rounded - _ROUNDER)
    series = 0.0
    for coefficient in _SERIES:
        series = (series + coefficient) * fraction
    # Shifted into a float's exponent, the whole part of the power gives two to that power.
    exponent_bits = np.int64(np.float64(rounded).view(np.int64) << 52)
    return (1 + series) * exponent_bits.view(np.float64)


@kernel
def _gaussian(products: Array, left: Array, right: Array, gamma: float) -> None:
    """Turn the products x·z into exp(-γ‖x - z‖²) in place. ``left`` and ``right`` are squared lengths."""
    rate = gamma * LOG2_E
    for i in range(len(left)):
        row = products[i]
        square = left[i]
        for j in range(len(right)):
            power = rate * (2 * row[j] - square - right[j])
            power = 0.0 if power > 0 else power  # it can be positive only by rounding
            row[j] = _exp2(power)


@dataclass(frozen=True)
class Points:
    """Rows in float64, dense or CSR, with their squared lengths and their transpose cached."""

    matrix: Matrix

    @cached_property
    def squares(self) -> Array:
        """Each row's squared length."""
        if sparse.issparse(self.matrix):
            return self.matrix.power(2).sum(axis=1)
        return np.einsum("ij,ij->i", self.matrix, self.matrix)

    @cached_property
    def columns(self) -> Matrix:
        """The transposed matrix, in a format that is quick as the right side of a product."""
        return self.matrix.T.tocsr() if sparse.issparse(self.matrix) else self.matrix.T

    def __len__(self) -> int:
        return self.matrix.shape[0]


class KernelFunction(NamedTuple):
    """A kernel function K(x, z), with its parameters as scikit-learn's SVC names them."""

    name: str  # "rbf", "poly" or "linear"
    gamma: float
    degree: int
    coef0: float

    def _from_products(self, products: Array, left: Array, right: Array) -> Array:
        """Return K(x, z), given the products x·z, which it may overwrite, and the squared lengths."""
        if self.name == "rbf":
            _gaussian(products, left, right, self.gamma)
        elif self.name == "poly":
            base = self.gamma * products + self.coef0
            products = base.copy()
            for _ in range(self.degree - 1):  # far quicker than a power
                products *= base
        return products

    def diagonal(self, points: Points) -> Array:
        """Return K(x, x) for each of the points."""
        if self.name == "rbf":
            return np.ones(len(points))
        return self._from_products(points.squares, points.squares, points.squares)

    def between(self, left: Points, right: Points, rows: Array | slice = slice(None)) -> Array:
        """Return the matrix of K(x, z), for x in the given ``rows`` of ``left`` and z in ``right``."""
        products = left.matrix[rows] @ right.columns
        if sparse.issparse(products):
            products = products.toarray()
        return self._from_products(products, left.squares[rows], right.squares)

    def tiles(self, support: Points, block: Points) -> Iterator[tuple[slice, Array]]:
        """Yield slices of the support vectors, each with the matrix of K between them and the block."""
        size = _WIDE_TILE if support.matrix.shape[1] >= _WIDE else _TILE
        for start in range(0, len(support), size):
            rows = slice(start, start + size)
            yield rows, self.between(support, block, rows)
