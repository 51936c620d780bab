"""The state of a kernel perceptron: support vectors, and a coefficient for each and each output."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self, get_args

import numpy as np
from scipy import sparse

from rosenblatt import limits, rule
from rosenblatt.engine.learners import gaussian
from rosenblatt.engine.learners.similarity import KernelFunction, Points
from rosenblatt.engine.rows import Array, Matrix, Rows, overflow
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import MOST_STEPS, Growth, Order, State, check_size, finite

BLOCK = 256  # rows that are scored in one product
_DENSE_WIDTH = 1024  # up to here, sparse rows too are multiplied as dense ones


def _row_hashes(matrix: Matrix) -> Iterator[int]:
    """Return a hash of each row, by which a row that comes again is found among the support vectors."""
    if sparse.issparse(matrix):
        entries = np.stack([matrix.indices, matrix.data], axis=1)
        ends = matrix.indptr
        return (hash(entries[start:stop].tobytes()) for start, stop in zip(ends, ends[1:]))
    normalised = np.add(matrix, 0.0, order="C")  # adding 0 turns -0.0 into 0.0
    row_bytes = normalised.view(f"V{8 * matrix.shape[1]}").ravel().tolist()
    return map(hash, row_bytes)


class _GrowingRows:
    """A matrix with spare capacity, so that adding rows seldom copies it. Earlier views of it stay valid."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        self._buffer = rows

    def add(self, more: Array) -> Array:
        """Append the rows ``more``, and return a view of all rows so far."""
        old = len(self.rows)
        new = len(self.rows) + len(more)
        if new > len(self._buffer):
            self._buffer = np.empty((2 * new, more.shape[1]), more.dtype)
            self._buffer[:old] = self.rows
        self._buffer[old:new] = more
        self.rows = self._buffer[:new]
        return self.rows


@dataclass(eq=False, kw_only=True)
class SupportState(State):
    """What a kernel perceptron has learned: its support vectors, and their coefficients ``alphas``.

    A support vector's position is called its slot. The state predicts with the coefficients' mean over all
    steps. Copies of a state share the vectors.
    """

    STORED = State.STORED | {
        **dict.fromkeys(("vectors", "indices", "indptr", "alphas", "sums", "bias", "bias_sums"), Array),
        **dict.fromkeys(("gamma", "coef0", "unit"), float),
        **dict.fromkeys(("width", "degree"), int),
        "function": str,
    }
    width: int
    function: str  # the name of the kernel function
    degree: int
    coef0: float
    gamma: float = 0.0  # 0 until it is set from the first rows
    unit: float = 1.0  # multiplies the margin. For a polynomial kernel, it is the mean of K(x, x)
    vectors: Array  # (support vectors, features), or the values of a CSR matrix with the next two arrays
    indices: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    indptr: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    alphas: Array  # (support vectors, outputs)
    sums: Array  # each change of the alphas times the steps before it, from which their mean follows
    bias: Array
    bias_sums: Array
    # Caches, which are neither stored nor pickled.
    _points: Points | None = field(default=None, init=False)
    _slots: dict[int, int] | None = field(default=None, init=False)
    _growing: dict[str, _GrowingRows] = field(default_factory=dict, init=False)
    _scaled: _GrowingRows | None = field(default=None, init=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bias), self.width

    @property
    def size(self) -> int:
        """The number of support vectors."""
        return len(self.alphas)

    @property
    def is_dense(self) -> bool:
        """Whether the support vectors are held as a dense matrix."""
        return self.vectors.ndim == 2

    @property
    def kernel(self) -> KernelFunction:
        return KernelFunction(self.function, self.gamma, self.degree, self.coef0)

    @property
    def support(self) -> Points:
        """The support vectors, as the kernel function takes them."""
        if self._points is None:
            matrix = self.vectors
            if not self.is_dense:
                matrix = sparse.csr_array((self.vectors, self.indices, self.indptr), (self.size, self.width))
            self._points = Points(matrix)
        return self._points

    def scaled(self, rows: Array) -> Array:
        """Return dense rows as the ``gaussian`` module takes them, centred on the first support vector."""
        return gaussian.scaled(rows, self.vectors[0], self.gamma)

    @property
    def scaled_vectors(self) -> Array:
        """The dense support vectors in the form that the ``gaussian`` module takes."""
        if self._scaled is None:
            self._scaled = _GrowingRows(np.zeros((0, self.width), np.float32))
        for start in range(len(self._scaled.rows), self.size, BLOCK):
            self._scaled.add(self.scaled(self.vectors[start : start + BLOCK]))
        return self._scaled.rows

    def _set_vectors(self, matrix: Matrix) -> None:
        """Make the rows of a dense or CSR matrix the support vectors."""
        self._points = Points(matrix)
        if sparse.issparse(matrix):
            self.vectors = matrix.data
            self.indices = matrix.indices
            self.indptr = matrix.indptr
        else:
            self.vectors = matrix

    def choose_storage(self, rows: Rows) -> None:
        """Hold the support vectors as a sparse matrix, if the training rows are sparse and wide."""
        if rows.is_sparse and self.width > _DENSE_WIDTH:
            self._set_vectors(sparse.csr_array((0, self.width)))

    def block(self, rows: Rows, positions: Array) -> Points:
        """Return the rows at ``positions`` in float64, dense or sparse as the support vectors are.

        A row that is not finite is refused.
        """
        matrix = rows.matrix(positions).astype(float, copy=False)
        values = matrix.data if rows.is_sparse else matrix
        if not finite(values):
            sizes = abs(matrix) @ np.full(self.width, 1 / self.width)
            raise rows.fault(positions[np.argmin(np.isfinite(sizes))])
        if not self.is_dense:
            matrix = sparse.csr_array(matrix)
            matrix.eliminate_zeros()
        elif rows.is_sparse:
            matrix = matrix.toarray()
        return Points(matrix)

    def admit(self, rows: Matrix, budget: float) -> Array:
        """Add the rows that are not support vectors yet, and return each row's position among the vectors.

        It stops after the row that brings the number of vectors to ``budget``, so the result may be shorter.
        """
        if self._slots is None:
            self._slots = {key: slot for slot, key in enumerate(_row_hashes(self.support.matrix))}
        slot_of_hash = self._slots
        size = self.size
        slots: list[int] = []
        new_rows: list[int] = []
        for key in _row_hashes(rows):
            if key not in slot_of_hash:
                slot_of_hash[key] = size + len(new_rows)
                new_rows.append(len(slots))
            slots.append(slot_of_hash[key])
            if size + len(new_rows) >= budget:
                break
        if new_rows:
            check_size(len(self.bias), size + len(new_rows))
            if sparse.issparse(rows):
                self._set_vectors(sparse.vstack([self.support.matrix, rows[new_rows]]))
            else:
                self._set_vectors(self._extended("vectors", rows[new_rows]))
            zeros = np.zeros((len(new_rows), len(self.bias)))
            self.alphas = self._extended("alphas", zeros)
            self.sums = self._extended("sums", zeros)
        return np.array(slots, np.intp)

    def _extended(self, name: str, more: Array) -> Array:
        """Return the array in the field ``name`` with the rows ``more`` appended."""
        return self._growing.setdefault(name, _GrowingRows(getattr(self, name))).add(more)

    def add(self, slots: Array, changes: Array, bias_changes: Array, times: Array) -> None:
        """Add updates to the coefficients of the support vectors at ``slots``, and to the bias.

        ``changes`` and ``bias_changes`` are (outputs, updates), and ``times`` counts the steps before each
        update.
        """
        outputs, updates = np.nonzero(changes)
        index = (slots[updates], outputs)
        amounts = changes[outputs, updates]
        np.add.at(self.alphas, index, amounts)
        np.add.at(self.sums, index, amounts * times[updates])
        self.bias = self.bias + bias_changes.sum(axis=1)
        self.bias_sums = self.bias_sums + bias_changes @ times

    def mean(self) -> tuple[Array, Array]:
        """Return the averaged coefficients and bias, which are used to predict."""
        steps = float(max(self.steps, 1))
        alphas = (steps * self.alphas - self.sums) / steps
        bias = (steps * self.bias - self.bias_sums) / steps
        return alphas, bias

    def scores_of(self, block: Points, alphas: Array, bias: Array) -> Array:
        """Return the scores of a block of rows under the given coefficients and bias, as (outputs, rows)."""
        scores = np.zeros((len(bias), len(block)))
        for tile, similarities in self.kernel.tiles(self.support, block):
            scores += alphas[tile].T @ similarities
        return scores + bias[:, None]

    def score(self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1) -> Scored:
        """Return the rows' scores and classes under the averaged coefficients.

        The lock is held only to take a snapshot, so another thread may go on training meanwhile.
        """
        with self.lock:
            snapshot = replace(self)
            alphas, bias = self.mean()
            snapshot._points = self.support
        positions = np.arange(rows.count) if order is None else order
        scores = np.empty((len(positions), len(bias)))
        for start in range(0, len(positions), BLOCK):
            with np.errstate(all="ignore"):
                block = snapshot.block(rows, positions[start : start + BLOCK])
                scores[start : start + BLOCK] = snapshot.scores_of(block, alphas, bias).T
        if not finite(scores):
            raise overflow()
        if len(bias) > 1:
            predicted = scores.argmax(axis=1)
        elif tie_positive:
            predicted = scores[:, 0] >= 0
        else:
            predicted = scores[:, 0] > 0
        return Scored(scores, predicted.astype(np.int32))

    def copy(self, order: Order = "K") -> Self:
        """Return a copy with coefficients of its own. The support vectors never change, and are shared."""
        with self.lock:
            copy = replace(self, history=list(self.history), class_totals=list(self.class_totals))
            copy.alphas = self.alphas.copy()
            copy.sums = self.sums.copy()
            copy._points = self._points
            if self._slots is not None:
                copy._slots = dict(self._slots)
            if self._scaled is not None:
                copy._scaled = _GrowingRows(self._scaled.rows)
            return copy

    def grown(self, growth: Growth) -> Self:
        """Return a copy with the outputs and features that ``growth`` describes."""
        check_size(len(growth.sources), self.size)
        copy = replace(self.copy(), width=growth.width)
        for name in ("alphas", "sums", "bias", "bias_sums"):
            by_new_output = np.take(getattr(self, name), growth.sources, axis=-1)
            setattr(copy, name, by_new_output * growth.signs + 0)  # adding 0 turns -0.0 into 0.0
        entries = sparse.coo_array(self.support.matrix)
        columns = np.arange(growth.width)[growth.columns][entries.col]
        moved = sparse.csr_array((entries.data, (entries.row, columns)), (self.size, growth.width))
        if self.is_dense:
            moved = moved.toarray()
        copy._set_vectors(moved)
        return copy

    def check_finite(self) -> None:
        if not all(map(finite, self.mean())):
            raise overflow()

    def skip_epochs(self, epochs: int, rows: int) -> None:
        self.steps = min(self.steps + epochs * rows, MOST_STEPS)
        self.epoch = min(self.epoch + epochs, MOST_STEPS)

    def is_sound(self) -> bool:
        """Return whether the arrays and the kernel's settings, as read from a file, fit one another."""
        numbers = (self.vectors, self.alphas, self.sums, self.bias, self.bias_sums)
        if not all(array.dtype == float and finite(array) for array in numbers) or self.alphas.ndim != 2:
            return False
        outputs = self.alphas.shape[1:]
        if self.sums.shape != self.alphas.shape:
            return False
        if self.bias.shape != outputs or self.bias_sums.shape != outputs:
            return False
        if self.function not in get_args(rule.KernelName) or not 1 <= self.degree <= limits.DEGREE:
            return False
        if not self.is_dense:
            self.support.matrix.check_format(full_check=True)
        return self.support.matrix.shape == (self.size, self.width) and self.gamma >= 0 and super().is_sound()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if not name.startswith("_")}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(
            fields, _growing={}, alphas=np.array(fields["alphas"]), sums=np.array(fields["sums"])
        )
