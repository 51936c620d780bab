"""Rows as kernels take them. Kernels check no bounds, so every matrix passes through here first."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from rosenblatt import limits
from rosenblatt.engine.jit import kernel
from rosenblatt.engine.lanes import LANES, count_below
from rosenblatt.engine.losses import Loss, target_matrix
from rosenblatt.messages import Message, Refusal

Array = np.ndarray
Matrix: TypeAlias = Any  # a 2-D array or a SciPy sparse matrix, which have no common type
Columns = Array | slice  # an index into a matrix's columns
_MANY_ENTRIES = 1_000
_SHORT_ROW = 512  # entries
_STRETCH_WORK = 20_000_000  # multiplications in one compiled call: some milliseconds, so Ctrl-C is heard


class Csr(NamedTuple):
    values: Array
    indices: Array
    indptr: Array


RowData = Array | Csr  # rows as a kernel takes them


def read_only(array: Any, dtype: DTypeLike | None = None) -> Array:
    """Return a read-only view in C order. Numba compiles anew for each set of flags, so we use one set."""
    view = np.require(array, dtype, ("C", "A", "E")).view()
    view.flags.writeable = False
    return view


@kernel
def _index_facts(indices: Array, indptr: Array) -> tuple[int, int, int]:
    """Return the lowest index, the highest, and the number of indices that are out of order in their row."""
    low = high = indices[0]
    descents = 0
    for p in range(1, len(indices)):
        low = min(low, indices[p])
        high = max(high, indices[p])
        descents += indices[p] <= indices[p - 1]
    for i in range(1, len(indptr) - 1):
        p = indptr[i]
        if indptr[i - 1] < p < len(indices):
            descents -= indices[p] <= indices[p - 1]
    return low, high, descents


@kernel
def _sort_short_rows(
    values: Array, indices: Array, indptr: Array, new_values: Array, new_indices: Array
) -> int:
    """Copy the rows with sorted indices. Return how many stay unsorted, being long or repeating an index.

    An entry's place is the number of lower indices in its row, which vector instructions count quickly.
    """
    unsorted_rows = 0
    for i in range(len(indptr) - 1):
        start = np.intp(indptr[i])
        size = np.intp(indptr[i + 1] - indptr[i])
        places = 0
        whole = size & -LANES
        if size <= _SHORT_ROW:
            for p in range(start, start + size):
                place = count_below(indices, start + whole, size - whole, indices[p])
                for q in range(start, start + whole, LANES):
                    place += count_below(indices, q, LANES, indices[p])
                new_values[start + place] = values[p]
                new_indices[start + place] = indices[p]
                places += place
        if 2 * places != size * (size - 1):
            unsorted_rows += 1
            for p in range(start, start + size):
                new_values[p] = values[p]
                new_indices[p] = indices[p]
    return unsorted_rows


def _checked_csr(X: Matrix, dtype: np.dtype) -> sparse.csr_array:
    """Return ``X`` as a well-formed CSR matrix with sorted indices. It is copied only if it must change."""
    if X.format != "csr":
        X = X.copy()
        if hasattr(X, "check_format"):
            X.check_format(full_check=True)
        X = X.tocsr()
    indptr = X.indptr
    indices = X.indices
    if not (
        indptr.shape == (X.shape[0] + 1,)
        and indptr.dtype.kind == indices.dtype.kind == "i"
        and indices.ndim == X.data.ndim == 1
        and indptr[0] == 0
        and indptr[-1] <= min(len(indices), len(X.data))
        and (indptr[1:] >= indptr[:-1]).all()
    ):
        raise ValueError("X is a malformed CSR matrix: indptr must rise from 0 to the number of entries.")
    indices = read_only(indices[: indptr[-1]])
    low, high, unsorted = (
        _index_facts(indices, read_only(indptr, indices.dtype)) if len(indices) else (0, 0, 0)
    )
    if low < 0 or high >= X.shape[1]:
        raise ValueError(
            f"X is a malformed CSR matrix: it has {X.shape[1]} columns, but an entry in column "
            f"{low if low < 0 else high}."
        )
    if unsorted or X.dtype != dtype:
        # The order of a row's entries is the order of its sum. The caller's matrix stays as it is.
        values = read_only(X.data[: len(indices)], dtype)
        if unsorted and len(indices) > _MANY_ENTRIES:
            copies = np.empty_like(values), np.empty_like(indices)
            unsorted = _sort_short_rows(values, indices, read_only(indptr, indices.dtype), *copies)
        else:
            copies = values.copy(), indices.copy()
        X = sparse.csr_array((*copies, indptr.copy()), X.shape)
        if unsorted:
            X.sum_duplicates()
    return X


class Rows:
    """A checked matrix of floats, dense or sparse. It shares the caller's memory where it can."""

    def __init__(self, X: Matrix) -> None:
        self.count, self.width = X.shape
        limits.check(self.width, limits.FEATURES, Message("many_features"))
        limits.check(self.count, limits.ROWS_IN_MEMORY, Message("many_rows"))
        self.dtype = np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
        self.is_sparse = sparse.issparse(X)
        self.weight_order: Literal["C", "F"] = "F" if self.is_sparse else "C"
        self.data: Matrix  # a 2-D array or a Csr
        if self.is_sparse:
            X = _checked_csr(X, self.dtype)
            self.entries = int(X.indptr[-1])
            indices = read_only(X.indices[: self.entries])
            self.data = Csr(read_only(X.data[: self.entries]), indices, read_only(X.indptr, indices.dtype))
        else:
            self.entries = X.size
            self.data = read_only(X, self.dtype)

    def matrix(self) -> Matrix:
        return sparse.csr_array(tuple(self.data), (self.count, self.width)) if self.is_sparse else self.data

    def __reduce__(self) -> tuple:
        return Rows, (self.matrix(),)  # unpickling checks the matrix again, and makes it read-only

    def stretch(self, classes: int) -> int:
        """Return how many rows one call of a kernel should get, so that it takes some milliseconds."""
        return max(1, _STRETCH_WORK // ((self.entries // max(self.count, 1) + 8) * classes))

    def columns(self) -> Columns:
        """Return an index that covers the columns in which these rows have entries, perhaps with repeats."""
        return self.data.indices if self.is_sparse and self.entries < self.width // 4 else slice(None)

    def fault(self, i: int) -> ValueError:
        """Return the error that explains why row i has no finite score."""
        row = self.data.values[slice(*self.data.indptr[i : i + 2])] if self.is_sparse else self.data[i]
        if np.isfinite(row).all():
            return overflow()
        found = "NaN" if np.isnan(row).any() else "infinity"
        return ValueError(
            f"X contains {found} in row {i} (counting from 0). Fill such values or drop the row."
        )


def overflow() -> ValueError:
    return Refusal("overflow")


def are_amounts(targets: Array) -> bool:
    """Targets are class numbers, held as integers, or amounts, held as floats."""
    return targets.dtype.kind == "f"


def strata_of(targets: Array) -> Array:
    """Return the groups in which rows are counted and split evenly: the classes, or one for all amounts."""
    return np.zeros(len(targets), np.int32) if are_amounts(targets) else targets


@dataclass
class Batch:
    """A batch holds rows together with their targets, their weights and the loss that judges their scores."""

    rows: Rows
    labels: Array  # class numbers as int32 (0 or 1 for two classes), or amounts as float64
    weights: Array  # float64, or empty if all are 1
    active: Array  # uint32: the positions of the rows that take part, rising
    loss: Loss  # what a neuron or a network minimises. A perceptron has a rule of its own

    @classmethod
    def of(cls, rows: Rows, labels: Array, loss: Loss, weights: Array | None = None) -> "Batch":
        labels = read_only(labels, np.float64 if are_amounts(labels) else np.int32)
        active = np.arange(rows.count, dtype=np.uint32)
        if weights is None:
            return cls(rows, labels, read_only((), np.float64), active, loss)
        return cls(rows, labels, read_only(weights, np.float64), active[weights > 0], loss)

    @cached_property
    def target_matrix(self) -> Array:
        """The targets as a loss's formula takes them: floats, as (rows, targets of a row)."""
        return target_matrix(self.labels)

    def error_weight(self, predicted: Array) -> float:
        """Return the total weight of the active rows that are predicted wrongly."""
        wrong = predicted != self.labels[self.active]
        return float(self.weights[self.active[wrong]].sum() if self.weights.size else np.count_nonzero(wrong))
