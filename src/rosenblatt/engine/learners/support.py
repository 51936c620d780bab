"""The state of a kernel perceptron: support vectors, and a coefficient for each and each output."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self, get_args

import numpy as np
from scipy import sparse

from rosenblatt import limits, rule
from rosenblatt.engine.learners import gaussian
from rosenblatt.engine.learners.similarity import Kernel, Points
from rosenblatt.engine.rows import Array, Matrix, Rows, overflow
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.state import MOST_STEPS, Growth, Order, State, check_size, finite

BLOCK = 256  # rows that are scored in one product
_DENSE_WIDTH = 1024  # up to here, sparse rows too are multiplied as dense ones


def _keys(matrix: Matrix) -> Iterator[int]:
    """Return a hash of each row, by which a row that comes again is found among the support vectors."""
    if sparse.issparse(matrix):
        entries = np.stack([matrix.indices, matrix.data], axis=1)
        ends = matrix.indptr
        return (hash(entries[start:stop].tobytes()) for start, stop in zip(ends, ends[1:]))
    return map(hash, np.add(matrix, 0.0, order="C").view(f"V{8 * matrix.shape[1]}").ravel().tolist())


class _GrowingRows:
    """A matrix with spare room, so that adding rows does not copy it. Earlier views of it stay valid."""

    def __init__(self, rows: Array) -> None:
        self.rows = self._room = rows

    def add(self, more: Array) -> Array:
        old = len(self.rows)
        new = len(self.rows) + len(more)
        if new > len(self._room):
            self._room = np.empty((2 * new, more.shape[1]), more.dtype)
            self._room[:old] = self.rows
        self._room[old:new] = more
        self.rows = self._room[:new]
        return self.rows


@dataclass(eq=False, kw_only=True)
class SupportState(State):
    """The support vectors and their averaged coefficients. Copies of a state share the vectors."""

    STORED = State.STORED | {
        **dict.fromkeys(("vectors", "indices", "indptr", "alphas", "sums", "bias", "bias_sums"), Array),
        **dict.fromkeys(("gamma", "coef0", "unit"), float),
        **dict.fromkeys(("width", "degree"), int),
        "function": str,
    }
    width: int
    function: str
    degree: int
    coef0: float
    gamma: float = 0.0  # until the first rows settle it
    unit: float = 1.0  # of the margin
    vectors: Array  # a row for each, or the values of a CSR matrix
    indices: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    indptr: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    alphas: Array  # (support vectors, outputs)
    sums: Array
    bias: Array
    bias_sums: Array
    _points: Points | None = field(default=None, init=False)
    _slots: dict[int, int] | None = field(default=None, init=False)
    _growing: dict[str, _GrowingRows] = field(default_factory=dict, init=False)
    _scaled: _GrowingRows | None = field(default=None, init=False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bias), self.width

    @property
    def size(self) -> int:
        return len(self.alphas)

    @property
    def kernel(self) -> Kernel:
        return Kernel(self.function, self.gamma, self.degree, self.coef0)

    @property
    def support(self) -> Points:
        if self._points is None:
            parts = self.vectors, self.indices, self.indptr
            dense = self.vectors.ndim == 2
            self._points = Points(self.vectors if dense else sparse.csr_array(parts, (self.size, self.width)))
        return self._points

    def scaled(self, rows: Array) -> Array:
        return gaussian.scaled(rows, self.vectors[0], self.gamma)

    @property
    def scaled_vectors(self) -> Array:
        """The dense support vectors in the form that the ``gaussian`` module takes."""
        self._scaled = self._scaled or _GrowingRows(np.zeros((0, self.width), np.float32))
        while (done := len(self._scaled.rows)) < self.size:
            self._scaled.add(self.scaled(self.vectors[done : done + BLOCK]))
        return self._scaled.rows

    def _set_vectors(self, matrix: Matrix) -> None:
        self._points = Points(matrix)
        if sparse.issparse(matrix):
            self.vectors = matrix.data
            self.indices = matrix.indices
            self.indptr = matrix.indptr
        else:
            self.vectors = matrix

    def choose_storage(self, rows: Rows) -> None:
        if rows.is_sparse and self.width > _DENSE_WIDTH:
            self._set_vectors(sparse.csr_array((0, self.width)))

    def block(self, rows: Rows, chosen: Array) -> Points:
        """Return the chosen rows, dense or sparse as the support vectors are."""
        matrix = rows.matrix()[chosen].astype(float, copy=False)
        if not finite(matrix.data if rows.is_sparse else matrix):
            sizes = abs(matrix) @ np.full(self.width, 1 / self.width)
            raise rows.fault(chosen[np.argmin(np.isfinite(sizes))])
        if self.vectors.ndim == 2:
            return Points(matrix.toarray() if rows.is_sparse else matrix)
        matrix = sparse.csr_array(matrix)
        matrix.eliminate_zeros()
        return Points(matrix)

    def admit(self, rows: Matrix, budget: float) -> Array:
        """Make each new row a support vector, and return every row's position among the support vectors.

        It stops after the row that uses up the budget.
        """
        if self._slots is None:
            self._slots = {key: slot for slot, key in enumerate(_keys(self.support.matrix))}
        known = self._slots
        size = self.size
        slots: list[int] = []
        new: list[int] = []
        for key in _keys(rows):
            if key not in known:
                known[key] = size + len(new)
                new.append(len(slots))
            slots.append(known[key])
            if size + len(new) >= budget:
                break
        if new:
            check_size(len(self.bias), size + len(new))
            if sparse.issparse(rows):
                self._set_vectors(sparse.vstack([self.support.matrix, rows[new]]))
            else:
                self._set_vectors(self._extended("vectors", rows[new]))
            zeros = np.zeros((len(new), len(self.bias)))
            self.alphas, self.sums = self._extended("alphas", zeros), self._extended("sums", zeros)
        return np.array(slots, np.intp)

    def _extended(self, name: str, more: Array) -> Array:
        return self._growing.setdefault(name, _GrowingRows(getattr(self, name))).add(more)

    def add(self, slots: Array, changes: Array, bias_changes: Array, times: Array) -> None:
        """Apply updates. ``changes`` is (outputs, updates), and ``times`` counts the steps before each."""
        outputs, updates = np.nonzero(changes)
        at = (slots[updates], outputs)
        amounts = changes[outputs, updates]
        np.add.at(self.alphas, at, amounts)
        np.add.at(self.sums, at, amounts * times[updates])
        self.bias = self.bias + bias_changes.sum(axis=1)
        self.bias_sums = self.bias_sums + bias_changes @ times

    def mean(self) -> tuple[Array, Array]:
        """Return the averaged coefficients and bias, which are used to predict."""
        steps = float(max(self.steps, 1))
        return (steps * self.alphas - self.sums) / steps, (steps * self.bias - self.bias_sums) / steps

    def scores_of(self, block: Points, alphas: Array, bias: Array) -> Array:
        """Return the block's scores, with a row for each output and a column for each of its rows."""
        scores = np.zeros((len(bias), len(block)))
        for tile, similar in self.kernel.tiles(self.support, block):
            scores += alphas[tile].T @ similar
        return scores + bias[:, None]

    def score(self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1) -> Scored:
        with self.lock:
            snapshot = replace(self)
            (alphas, bias) = self.mean()
            snapshot._points = self.support
        chosen = np.arange(rows.count) if order is None else order
        scores = np.empty((len(chosen), len(bias)))
        for start in range(0, len(chosen), BLOCK):
            with np.errstate(all="ignore"):
                block = snapshot.block(rows, chosen[start : start + BLOCK])
                scores[start : start + BLOCK] = snapshot.scores_of(block, alphas, bias).T
        if not finite(scores):
            raise overflow()
        if len(bias) > 1:
            return Scored(scores, scores.argmax(axis=1).astype(np.int32))
        return Scored(scores, (scores[:, 0] >= 0 if tie_positive else scores[:, 0] > 0).astype(np.int32))

    def copy(self, order: Order = "K") -> Self:
        with self.lock:
            copy = replace(self, history=list(self.history), class_totals=list(self.class_totals))
            copy.alphas = self.alphas.copy()
            copy.sums = self.sums.copy()
            copy._points = self._points
            copy._slots = self._slots and dict(self._slots)
            copy._scaled = self._scaled and _GrowingRows(self._scaled.rows)
            return copy

    def grown(self, growth: Growth) -> Self:
        check_size(len(growth.sources), self.size)
        copy = replace(self.copy(), width=growth.width)
        for name in ("alphas", "sums", "bias", "bias_sums"):
            setattr(copy, name, np.take(getattr(self, name), growth.sources, -1) * growth.signs + 0)
        entries = sparse.coo_array(self.support.matrix)
        columns = np.arange(growth.width)[growth.columns][entries.col]
        moved = sparse.csr_array((entries.data, (entries.row, columns)), (self.size, growth.width))
        copy._set_vectors(moved.toarray() if self.vectors.ndim == 2 else moved)
        return copy

    def check_finite(self) -> None:
        if not all(map(finite, self.mean())):
            raise overflow()

    def rest(self, epochs: int, rows: int) -> None:
        self.steps = min(self.steps + epochs * rows, MOST_STEPS)
        self.epoch = min(self.epoch + epochs, MOST_STEPS)

    def is_sound(self) -> bool:
        numbers = self.vectors, self.alphas, self.sums, self.bias, self.bias_sums
        if not all(array.dtype == float and finite(array) for array in numbers) or self.alphas.ndim != 2:
            return False
        outputs = self.alphas.shape[1:]
        if not (self.sums.shape == self.alphas.shape and self.bias.shape == self.bias_sums.shape == outputs):
            return False
        if self.function not in get_args(rule.KernelName) or not 1 <= self.degree <= limits.DEGREE:
            return False
        if self.vectors.ndim != 2:
            self.support.matrix.check_format(full_check=True)
        return self.support.matrix.shape == (self.size, self.width) and self.gamma >= 0 and super().is_sound()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if not name.startswith("_")}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.__dict__.update(
            fields, _growing={}, alphas=np.array(fields["alphas"]), sums=np.array(fields["sums"])
        )
