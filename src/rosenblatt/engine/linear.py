"""The state of a linear model: weights w and a bias b."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from rosenblatt.engine import scoring
from rosenblatt.engine.row_ops import KernelWeights
from rosenblatt.engine.rows import Array, Columns, Rows, overflow
from rosenblatt.engine.state import Growth, Order, State, check_size, finite

_CACHE_LINE = 64
_NO_SUMS = np.zeros((0, 1))
_NO_BIAS_SUMS = np.zeros(0)


class LinearWeights(NamedTuple):
    weights: Array  # (outputs, features)
    bias: Array


def aligned_zeros(shape: tuple[int, int], dtype: DTypeLike, order: Any) -> Array:
    """Return zeros that start on a cache line, so that no vector load straddles two lines."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    room: Array = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape, order=order)


@dataclass(eq=False, kw_only=True)
class LinearState(State):
    """The weights and bias of a linear model.

    A subclass lists in ``ARRAYS`` its arrays that have a row for each output. It lists in ``SCALARS`` the
    numbers that kernels update, each of which is kept as an array of one element.
    """

    ARRAYS: ClassVar[tuple[str, ...]] = ("weights", "bias")
    SCALARS: ClassVar[tuple[str, ...]] = ()
    STORED = State.STORED | {"weights": Array, "bias": Array}
    weights: Array
    bias: Array

    @classmethod
    def zeros(cls, outputs: int, width: int, dtype: DTypeLike, order: Order = "C") -> Self:
        check_size(outputs, width)
        return cls.starting_at(
            LinearWeights(aligned_zeros((outputs, width), dtype, order), np.zeros(outputs, dtype))
        )

    @classmethod
    def starting_at(cls, plane: LinearWeights) -> Self:
        return cls(weights=plane.weights, bias=plane.bias)

    @property
    def shape(self) -> tuple[int, int]:
        return self.weights.shape

    @property
    def kernel_weights(self) -> KernelWeights:
        """The arrays that the kernels update in place."""
        return KernelWeights(self.weights, self.bias, _NO_SUMS, _NO_BIAS_SUMS)

    def prediction_weights(self) -> LinearWeights:
        """Return the weights and bias that are used to predict."""
        return LinearWeights(self.weights, self.bias)

    def prediction_weights_for(self, rows: Rows) -> LinearWeights:
        """Return weights that equal ``answer`` at least in the columns that these rows use."""
        return self.prediction_weights()

    def totals(self) -> LinearWeights | None:
        """Return the sum of (w, b) over all steps, or None if the state does not average."""
        return None

    def score(
        self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1
    ) -> scoring.Scored:
        with self.lock:
            if rows.entries <= self.weights.size:
                return scoring.score(rows, *self.prediction_weights_for(rows), tie_positive, order, threads)
            # A copy costs less than these rows, and lets other threads go on meanwhile.
            weights, bias = self.prediction_weights()
            weights = weights.copy(rows.weight_order)
            bias = bias.copy()
        return scoring.score(rows, weights, bias, tie_positive, order, threads)

    def _copy_with(self, arrays: dict[str, Any]) -> Self:
        scalars = {name: getattr(self, name).copy() for name in self.SCALARS}
        return replace(
            self, **arrays, **scalars, history=list(self.history), class_totals=list(self.class_totals)
        )

    def copy(self, order: Order = "K") -> Self:
        with self.lock:
            return self._copy_with({name: getattr(self, name).copy(order) for name in self.ARRAYS})

    def suited_to(self, rows: Rows) -> Self:
        if rows.entries > self.weights.size and not self.weights.flags[rows.weight_order]:
            return self.copy(rows.weight_order)
        return self

    def restarted(self, kind: "type[LinearState] | None" = None) -> Any:
        """Return a state of this ``kind`` that starts from the answer, with an empty average or pocket."""
        with self.lock:
            state = (kind or type(self)).starting_at(
                LinearWeights(*(array.copy("K") for array in self.prediction_weights()))
            )
        state.epoch = self.epoch
        state.passes = self.passes
        state.stop_reason = self.stop_reason
        state.history = list(self.history)
        state.class_totals = list(self.class_totals)
        return state

    def rescale(self) -> None:
        """Bring the numbers back into a safe range. Arrays are replaced, so that the change can be undone."""
        raise NotImplementedError

    def grown(self, growth: Growth) -> Self:
        outputs = len(growth.sources)
        check_size(outputs, growth.width)
        arrays = {}
        for name in self.ARRAYS:
            old = getattr(self, name)
            signs = growth.signs.astype(old.dtype)
            if old.ndim == 1:  # adding 0 turns -0.0 into 0.0
                arrays[name] = old[growth.sources] * signs + 0
            else:
                arrays[name] = np.zeros((outputs, growth.width), old.dtype)
                arrays[name][:, growth.columns] = old[growth.sources] * signs[:, None] + 0
        return self._copy_with(arrays)

    def check_finite(self) -> None:
        if not all(map(finite, self.prediction_weights())):
            raise overflow()

    @contextmanager
    def all_or_nothing(self, rows: Rows) -> Iterator[None]:
        """Restore the state if the pass fails. Only the rows' columns are saved, which keeps this quick."""
        columns = np.s_[:, rows.columns()]

        def touched() -> list[tuple[Array, tuple[slice, Columns] | slice]]:
            arrays = (getattr(self, name) for name in (*self.ARRAYS, *self.SCALARS))
            return [(array, columns if array.ndim == 2 else np.s_[:]) for array in arrays]

        saved = [(array, at, array[at].copy()) for array, at in touched()]
        fields = dict(self.__dict__)
        try:
            yield
            if not all(finite(array[at]) for array, at in touched()):
                raise overflow()
        except BaseException:
            for array, at, old in saved:
                array[at] = old
            self.__dict__ = fields
            raise

    def is_sound(self) -> bool:
        if self.weights.ndim != 2 or not self.weights.size or self.weights.dtype not in (np.float32, float):
            return False
        model = self.zeros(*self.shape, self.weights.dtype)
        for name in (*self.ARRAYS, *self.SCALARS):
            array = getattr(self, name)
            expected = getattr(model, name)
            if array.shape != expected.shape or array.dtype != expected.dtype or not finite(array):
                return False
        return all(getattr(self, name)[0] >= 0 for name in self.SCALARS) and super().is_sound()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # joblib may hand over read-only memory maps, which kernels could not go on training.
        self.__dict__.update(fields)
        for name in (*self.ARRAYS, *self.SCALARS):
            setattr(self, name, np.require(fields[name], None, ("W", "E")))
