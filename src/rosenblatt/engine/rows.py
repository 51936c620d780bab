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
from rosenblatt.engine.value_codes import CODE, CODES
from rosenblatt.messages import Message, Refusal

Array = np.ndarray
Matrix: TypeAlias = Any  # a 2-D array or a SciPy sparse matrix, which have no common type
Columns = Array | slice  # an index into a matrix's columns
_MANY_ENTRIES = 1_000  # a sparse matrix with fewer is left to SciPy to sort
_SHORT_ROW = 512  # entries. Sorting by counting takes quadratic time, so longer rows are left to SciPy
_CALL_WORK = 20_000_000  # multiplications in one compiled call: some milliseconds, so that Ctrl-C is heard
_ROW_OVERHEAD = 8  # visiting a row costs as much as this many entries


class Csr(NamedTuple):
    """The three arrays of a compressed sparse row matrix, in a form that kernels can take."""

    values: Array
    indices: Array
    indptr: Array


class CodedCsr(NamedTuple):
    """A ``Csr`` that takes half the memory: the value of entry p is ``table[codes[p]]``."""

    codes: Array
    indices: Array
    indptr: Array
    table: Array


RowData = Array | Csr | CodedCsr  # rows as a kernel takes them


def read_only(array: Any, dtype: DTypeLike | None = None) -> Array:
    """Return a read-only view or copy of the array in C order.

    Numba compiles a kernel anew for each combination of array flags, so all input is given this one.
    """
    view = np.require(array, dtype, ("C", "A", "E")).view()
    view.flags.writeable = False
    return view


@kernel
def _index_facts(indices: Array, indptr: Array) -> tuple[int, int, int]:
    """Return a CSR matrix's lowest and highest column index, and how many are out of order in their row."""
    low = indices[0]
    high = indices[0]
    descents = 0
    for p in range(1, len(indices)):
        low = min(low, indices[p])
        high = max(high, indices[p])
        descents += indices[p] <= indices[p - 1]
    for i in range(1, len(indptr) - 1):  # a descent from one row to the next is no fault
        p = indptr[i]
        if indptr[i - 1] < p < len(indices):
            descents -= indices[p] <= indices[p - 1]
    return low, high, descents


@kernel
def _sort_short_rows(
    values: Array, indices: Array, indptr: Array, new_values: Array, new_indices: Array
) -> int:
    """Copy a CSR matrix's entries into the new arrays, with each short row sorted by column.

    Return the number of rows that are copied unsorted, because they are long or repeat a column. An entry's
    place is the number of lower indices in its row, which vector instructions count quickly.
    """
    unsorted_rows = 0
    for i in range(len(indptr) - 1):
        start = np.intp(indptr[i])
        size = np.intp(indptr[i + 1] - indptr[i])
        sum_of_places = 0
        whole = size & -LANES  # rounded down to whole vectors
        if size <= _SHORT_ROW:
            for p in range(start, start + size):
                place = count_below(indices, start + whole, size - whole, indices[p])
                for q in range(start, start + whole, LANES):
                    place += count_below(indices, q, LANES, indices[p])
                new_values[start + place] = values[p]
                new_indices[start + place] = indices[p]
                sum_of_places += place
        if 2 * sum_of_places != size * (size - 1):  # distinct places add up to 0 + 1 + ... + (size - 1)
            unsorted_rows += 1
            for p in range(start, start + size):
                new_values[p] = values[p]
                new_indices[p] = indices[p]
    return unsorted_rows


def _check_indptr(X: Matrix) -> None:
    """Refuse a CSR matrix whose rows' starts would lead a kernel outside the arrays of its entries."""
    indptr = X.indptr
    is_valid = (
        indptr.shape == (X.shape[0] + 1,)
        and indptr.dtype.kind == "i"
        and X.indices.dtype.kind == "i"
        and X.indices.ndim == 1
        and X.data.ndim == 1
        and indptr[0] == 0
        and indptr[-1] <= min(len(X.indices), len(X.data))
        and (indptr[1:] >= indptr[:-1]).all()
    )
    if not is_valid:
        raise ValueError("X is a malformed CSR matrix: indptr must rise from 0 to the number of entries.")


def _check_indices(indices: Array, indptr: Array, width: int) -> bool:
    """Refuse CSR column indices outside the matrix's ``width``. Return whether every row's are rising."""
    low = high = descents = 0
    if len(indices):
        low, high, descents = _index_facts(indices, read_only(indptr, indices.dtype))
    if low < 0 or high >= width:
        column = low if low < 0 else high
        raise ValueError(
            f"X is a malformed CSR matrix: it has {width} columns, but an entry in column {column}."
        )
    return descents == 0


def _checked_csr(X: Matrix, dtype: np.dtype) -> sparse.csr_array:
    """Return ``X`` as a well-formed CSR matrix with sorted indices. It is copied only if it must change."""
    if X.format != "csr":
        X = X.copy()
        if hasattr(X, "check_format"):
            X.check_format(full_check=True)
        X = X.tocsr()
    _check_indptr(X)
    indptr = X.indptr
    indices = read_only(X.indices[: indptr[-1]])
    is_sorted = _check_indices(indices, indptr, X.shape[1])
    if is_sorted and X.dtype == dtype:
        return X
    # The order of a row's entries is the order of its sum. The caller's matrix stays as it is.
    values = read_only(X.data[: len(indices)], dtype)
    if not is_sorted and len(indices) > _MANY_ENTRIES:
        new_values = np.empty_like(values)
        new_indices = np.empty_like(indices)
        row_starts = read_only(indptr, indices.dtype)
        is_sorted = _sort_short_rows(values, indices, row_starts, new_values, new_indices) == 0
    else:
        new_values = values.copy()
        new_indices = indices.copy()
    X = sparse.csr_array((new_values, new_indices, indptr.copy()), X.shape)
    if not is_sorted:
        X.sum_duplicates()
    return X


class Rows:
    """A checked matrix of floats, dense or sparse. It shares the caller's memory where it can.

    With the ``table`` of a ``ValueCoder``, ``X`` is a CSR matrix of its codes, with no entry twice.
    """

    def __init__(self, X: Matrix, table: Array | None = None) -> None:
        self.count, self.width = X.shape
        limits.check(self.width, limits.FEATURES, Message("many_features"))
        limits.check(self.count, limits.ROWS_IN_MEMORY, Message("many_rows"))
        float_type = np.float32 if X.dtype == np.float32 else np.float64
        self.dtype = np.dtype(float_type)
        self.is_sparse = sparse.issparse(X)
        # The memory layout of a linear model's weights that is quickest for these rows.
        self.weight_order: Literal["C", "F"] = "F" if self.is_sparse else "C"
        self.data: Matrix  # a 2-D array, a Csr or a CodedCsr
        if table is not None and (X.dtype != CODE or table.shape != (CODES,)):
            raise ValueError("Coded rows need codes of two bytes, and a value for every code.")
        if self.is_sparse:
            X = _checked_csr(X, self.dtype if table is None else X.dtype)
            self.entries = int(X.indptr[-1])
            indices = read_only(X.indices[: self.entries])
            arrays = (read_only(X.data[: self.entries]), indices, read_only(X.indptr, indices.dtype))
            self.data = Csr(*arrays) if table is None else CodedCsr(*arrays, read_only(table, self.dtype))
        else:
            self.entries = X.size
            self.data = read_only(X, self.dtype)

    def matrix(self, chosen: Array | None = None) -> Matrix:
        """Return the rows as a NumPy array or a SciPy CSR matrix, without copying them unless they are coded.

        ``chosen`` is a mask or an array of positions. With it, return a copy of only those rows.
        """
        X = self.data
        if self.is_sparse:
            X = sparse.csr_array(self.data[:3], (self.count, self.width))
        if chosen is not None:
            X = X[chosen]
        if isinstance(self.data, CodedCsr):
            X.data = self.data.table[X.data]
        return X

    def __reduce__(self) -> tuple:
        return Rows, (self.matrix(),)  # unpickling checks the matrix again, and makes it read-only

    @property
    def mean_entries(self) -> int:
        """The number of entries in an average row, rounded down."""
        return self.entries // max(self.count, 1)

    @property
    def row_work(self) -> int:
        """The cost of scoring an average row for one output, in multiplications."""
        return self.mean_entries + _ROW_OVERHEAD

    def rows_per_call(self, outputs: int) -> int:
        """Return how many rows one call of a kernel should get, so that it takes some milliseconds."""
        return max(1, _CALL_WORK // (self.row_work * outputs))

    def columns(self) -> Columns:
        """Return an index that covers the columns in which these rows have entries, perhaps with repeats."""
        if self.is_sparse and self.entries < self.width // 4:
            return self.data.indices
        return slice(None)

    def fault(self, i: int) -> ValueError:
        """Return the error that explains why row i has no finite score."""
        row = self.matrix(np.array([i]))
        if self.is_sparse:
            row = row.data
        if np.isfinite(row).all():
            return overflow()
        bad_value = "NaN" if np.isnan(row).any() else "infinity"
        return ValueError(
            f"X contains {bad_value} in row {i} (counting from 0). Fill such values or drop the row."
        )


def overflow() -> ValueError:
    """Return the error to raise when weights or scores have grown past the range of floats."""
    return Refusal("overflow")


def are_amounts(targets: Array) -> bool:
    """Return True for amounts, which are held as floats, and False for class numbers, which are integers."""
    return targets.dtype.kind == "f"


def strata_of(targets: Array) -> Array:
    """Return each row's group for a stratified split: its class number, or 0 for every amount."""
    if are_amounts(targets):
        return np.zeros(len(targets), np.int32)
    return targets


@dataclass
class Batch:
    """Training rows together with their targets, their weights and the loss that judges their scores."""

    rows: Rows
    labels: Array  # class numbers as int32 (0 or 1 for two classes), or amounts as float64
    weights: Array  # float64, or empty if all are 1
    active: Array  # uint32: the positions of the rows that take part, rising
    loss: Loss  # what a neuron or a network minimises. A perceptron has a rule of its own

    @classmethod
    def of(cls, rows: Rows, labels: Array, loss: Loss, weights: Array | None = None) -> "Batch":
        """Return a batch in the types that kernels take, in which all rows of positive weight are active."""
        label_type = np.float64 if are_amounts(labels) else np.int32
        labels = read_only(labels, label_type)
        active = np.arange(rows.count, dtype=np.uint32)
        if weights is None:
            return cls(rows, labels, read_only((), np.float64), active, loss)
        return cls(rows, labels, read_only(weights, np.float64), active[weights > 0], loss)

    @cached_property
    def target_matrix(self) -> Array:
        """The targets as a loss's formula takes them: floats, as (rows, targets of a row)."""
        return target_matrix(self.labels)

    def weights_of(self, positions: Array) -> Array:
        """Return the weights of the rows at these positions, which are ones if the batch has no weights."""
        if self.weights.size:
            return self.weights[positions]
        return np.ones(len(positions))

    def error_weight(self, predicted: Array) -> float:
        """Return the total weight of the misclassified rows, given the predicted class of each active row."""
        is_wrong = predicted != self.labels[self.active]
        if self.weights.size:
            return float(self.weights[self.active[is_wrong]].sum())
        return float(np.count_nonzero(is_wrong))
