"""Everything that a linear model has learned, and that it needs in order to go on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.jit import kernel
from rosenblatt.engine.rows import Array, Rows, overflow

HISTORY = 10_000  # partial_fit remembers at least this many passes, and at most twice as many
_ARRAYS = ("weights", "bias", "sums", "bias_sums", "pocket", "pocket_bias")
_COUNTERS = ("steps", "epoch", "passes", "history", "stop_reason", "rate", "class_totals")


@kernel
def _write_mean(weights: Array, sums: Array, steps: float, mean: Array) -> None:
    for j in range(len(mean)):
        # Written as w - sums/T, the mean of whole numbers can miss an exact tie.
        mean[j] = (steps * weights[j] - sums[j]) / steps


def _mean(weights: Array, sums: Array, steps: int) -> Array:
    mean = np.empty_like(weights)
    _write_mean(weights.ravel("K"), sums.ravel("K"), float(steps), mean.ravel("K"))
    return mean


def _aligned(shape: tuple[int, int], dtype: Any, order: Literal["C", "F"]) -> Array:
    """Zeros that start on a cache line, so that a vector's load does not straddle two."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    start = -room.ctypes.data % 64
    return room[start : start + size].view(dtype).reshape(shape, order=order)


def _finite(array: Array) -> bool:
    return not array.size or bool(np.isfinite(array.min()) and np.isfinite(array.max()))


def check_size(outputs: int, width: int) -> None:
    limits.check(outputs, limits.CLASSES, "classes", "Is the label a number or an ID rather than a class?")
    limits.check(
        outputs * width, limits.WEIGHTS, "weights (features x classes)", "Hash the features into fewer."
    )


@dataclass(eq=False)
class State:
    """Two classes share one row of weights; more have a row each. Arrays that are not in use are empty."""

    weights: Array
    bias: Array
    sums: Array  # of step number x change, for the average
    bias_sums: Array
    pocket: Array
    pocket_bias: Array
    steps: int = 0  # T
    epoch: int = 0  # numbers the next shuffle, and counts epochs finished in closed form
    passes: int = 0
    history: list = field(default_factory=list)  # updates or cost, for each pass
    stop_reason: str = "max_iter"
    rate: float = 0.0  # Adaline's
    class_totals: list[float] = field(default_factory=list)  # for balanced class weights
    _mean: tuple[int, Array, Array] | None = None  # with the step at which it was taken
    _patchwork: Array | None = None

    @classmethod
    def zeros(
        cls, outputs: int, width: int, dtype: Any, averaged: bool, order: Literal["C", "F"] = "C"
    ) -> "State":
        check_size(outputs, width)
        summed = outputs if averaged else 0
        return cls(
            _aligned((outputs, width), dtype, order),
            np.zeros(outputs, dtype),
            _aligned((summed, width), np.float64, order),
            np.zeros(summed),
            np.zeros((0, width), dtype),
            np.zeros(0, dtype),
        )

    @property
    def model(self) -> tuple[Array, Array, Array, Array]:
        """What the kernels change."""
        return self.weights, self.bias, self.sums, self.bias_sums

    def answer(self) -> tuple[Array, Array]:
        """The weights and bias that predict: the mean, the pocket's, or the last."""
        if self.pocket.size:
            return self.pocket, self.pocket_bias
        if not (self.sums.size and self.steps):
            return self.weights, self.bias
        mean = self._mean
        if mean is None or mean[0] != self.steps:
            weights = _mean(self.weights, self.sums, self.steps)
            mean = self._mean = (self.steps, weights, _mean(self.bias, self.bias_sums, self.steps))
        return mean[1], mean[2]

    def answer_for(self, rows: Rows) -> tuple[Array, Array]:
        """``answer``, right at least in the columns of ``rows``, so that a stream pays only for those."""
        columns = rows.columns()
        fresh = self._mean is not None and self._mean[0] == self.steps
        if fresh or isinstance(columns, slice) or not (self.sums.size and self.steps):
            return self.answer()
        patchwork = self._patchwork
        if patchwork is None:
            patchwork = self._patchwork = np.zeros_like(self.weights)
        patchwork[:, columns] = _mean(
            self.weights[:, columns].copy(), self.sums[:, columns].copy(), self.steps
        )
        return patchwork, _mean(self.bias, self.bias_sums, self.steps)

    def copy(self, order: Literal["C", "F", "K"] = "K") -> "State":
        arrays: dict[str, Any] = {name: getattr(self, name).copy(order) for name in _ARRAYS}
        lists: dict[str, Any] = {"history": list(self.history), "class_totals": list(self.class_totals)}
        return replace(self, **arrays, **lists, _mean=None, _patchwork=None)

    def restarted(self) -> "State":
        """A copy that starts from the answer, with no average or pocket behind it."""
        state = self.copy()
        state.weights[:], state.bias[:] = self.answer()
        state.sums[:], state.bias_sums[:], state.steps = 0, 0, 0
        state.pocket, state.pocket_bias = state.pocket[:0], state.pocket_bias[:0]
        return state

    def regrown(self, sources: Array, signs: Array, width: int, columns: Any) -> "State":
        """A copy in which row k is signs[k] times row sources[k], and old features stand at ``columns``."""
        check_size(len(sources), width)
        grown = self.copy()
        for name in _ARRAYS:
            old = getattr(self, name)
            new = np.zeros((len(sources) if len(old) else 0, width)[: old.ndim], old.dtype)
            if len(old):  # adding 0 turns -0.0 into 0.0
                new.T[columns if old.ndim == 2 else slice(None)] = (
                    old[sources].T * signs.astype(old.dtype) + 0
                )
            setattr(grown, name, new)
        return grown

    def record(self, loss: float) -> None:
        """Count a pass of ``partial_fit``."""
        self.passes += 1
        self.epoch += 1
        self.stop_reason = "max_iter" if loss else "converged"
        self.history.append(loss)
        if len(self.history) > 2 * HISTORY:
            del self.history[:-HISTORY]

    def check_finite(self) -> None:
        """No score has been taken since the last update, which may have overflowed."""
        if not all(map(_finite, self.answer())):
            raise overflow()

    @contextmanager
    def all_or_nothing(self, rows: Rows) -> Iterator[None]:
        """Undo a pass over ``rows`` that fails or overflows. Only their columns are saved."""
        index: list[Any] = [(slice(None), rows.columns()), slice(None)] * 2
        saved = [array[at].copy() for array, at in zip(self.model, index)]
        counters = self.steps, self.rate, self.class_totals
        try:
            yield
            if not all(_finite(array[at]) for array, at in zip(self.model, index)):
                raise overflow()
        except BaseException:
            for array, at, old in zip(self.model, index, saved):
                array[at] = old
            self.steps, self.rate, self.class_totals = counters
            raise

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_mean": None, "_patchwork": None}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # joblib may hand over read-only memory maps, which kernels could not go on training.
        self.__dict__.update(fields, **{name: np.require(fields[name], None, ("W", "E")) for name in _ARRAYS})

    def pack(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _ARRAYS + _COUNTERS}

    @classmethod
    def unpack(cls, saved: dict[str, Any]) -> "State":
        """The reverse of ``pack``, trusting nothing."""
        state = cls(**{name: saved[name] for name in _ARRAYS + _COUNTERS})
        outputs, width = state.weights.shape
        dtype = state.weights.dtype
        sound = dtype in (np.float32, np.float64) and outputs > 0 and width > 0
        for name, bias, kind in zip(_ARRAYS[::2], _ARRAYS[1::2], (dtype, np.float64, dtype)):
            matrix, vector = saved[name], saved[bias]
            sound &= matrix.shape in ((outputs, width), (0, width)) and vector.shape == matrix.shape[:1]
            sound &= matrix.dtype == vector.dtype == kind and _finite(matrix) and _finite(vector)
        sound &= all(type(n) is int and 0 <= n < 2**62 for n in (state.steps, state.epoch, state.passes))
        sound &= isinstance(state.history, list) and isinstance(state.class_totals, list)
        numbers = [*state.history, *state.class_totals, state.rate]
        if not (
            sound and all(type(n) in (int, float) for n in numbers) and isinstance(state.stop_reason, str)
        ):
            raise ValueError("its weights or counters are not those of a model")
        return state
