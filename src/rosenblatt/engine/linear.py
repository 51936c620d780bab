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

_CACHE_LINE = 64  # bytes
# What kernels get in place of the sums of a model that is not averaged.
_NO_SUMS = np.zeros((0, 1))
_NO_BIAS_SUMS = np.zeros(0)


class LinearWeights(NamedTuple):
    """The weights and bias of a linear model, whose scores for a row x are weights · x + bias."""

    weights: Array  # (outputs, features)
    bias: Array  # (outputs,)


def aligned_zeros(shape: tuple[int, int], dtype: DTypeLike, order: Any) -> Array:
    """Return zeros that start on a cache line, so that no vector load straddles two lines."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    buffer: Array = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE
    return buffer[start : start + size].view(dtype).reshape(shape, order=order)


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
        """Return a state with zero weights, for ``outputs`` scores and ``width`` features."""
        check_size(outputs, width)
        weights = aligned_zeros((outputs, width), dtype, order)
        return cls.starting_at(LinearWeights(weights, np.zeros(outputs, dtype)))

    @classmethod
    def starting_at(cls, start: LinearWeights) -> Self:
        """Return a new state that takes over the arrays of ``start`` as its weights and bias."""
        return cls(weights=start.weights, bias=start.bias)

    @property
    def shape(self) -> tuple[int, int]:
        return self.weights.shape

    @property
    def kernel_weights(self) -> KernelWeights:
        """The arrays that the kernels update in place."""
        return KernelWeights(self.weights, self.bias, _NO_SUMS, _NO_BIAS_SUMS)

    def prediction_weights(self) -> LinearWeights:
        """Return the weights and bias that predict: the trained ones, or in a subclass perhaps their mean."""
        return LinearWeights(self.weights, self.bias)

    def prediction_weights_for(self, rows: Rows) -> LinearWeights:
        """Return weights that equal ``prediction_weights`` at least in the columns that the rows use."""
        return self.prediction_weights()

    def totals(self) -> LinearWeights | None:
        """Return the sum of the weights and bias over all steps, or None if the state does not average."""
        return None

    def score(
        self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1
    ) -> scoring.Scored:
        """Return the scores and classes of all rows, or of those at the positions ``order``."""
        with self.lock:
            if rows.entries <= self.weights.size:
                return scoring.score(rows, *self.prediction_weights_for(rows), tie_positive, order, threads)
            # A copy costs less than these rows, and lets other threads go on meanwhile.
            weights, bias = self.prediction_weights()
            weights = weights.copy(rows.weight_order)
            bias = bias.copy()
        return scoring.score(rows, weights, bias, tie_positive, order, threads)

    def _copy_with(self, arrays: dict[str, Any]) -> Self:
        """Return a copy of the state in which the named ``arrays`` replace the present ones."""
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
        """Return a new state whose weights start at this state's prediction weights.

        It has the class ``kind``, or by default this state's class. The history carries over, and an average
        or a pocket starts empty.
        """
        kind = kind or type(self)
        with self.lock:
            weights, bias = self.prediction_weights()
            state = kind.starting_at(LinearWeights(weights.copy("K"), bias.copy("K")))
        state.epoch = self.epoch
        state.passes = self.passes
        state.stop_reason = self.stop_reason
        state.history = list(self.history)
        state.class_totals = list(self.class_totals)
        return state

    def rescale(self) -> None:
        """Rescale numbers that drift during training back into a safe range, with no change to the model.

        Arrays are replaced and not overwritten, so that ``all_or_nothing`` can undo the change.
        """
        raise NotImplementedError

    def grown(self, growth: Growth) -> Self:
        """Return a copy with the outputs and features that ``growth`` describes. New weights are zero."""
        outputs = len(growth.sources)
        check_size(outputs, growth.width)
        arrays = {}
        for name in self.ARRAYS:
            old = getattr(self, name)
            signs = growth.signs.astype(old.dtype)
            # Adding 0 turns -0.0 into 0.0.
            if old.ndim == 1:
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
        """Restore the state if the enclosed pass over ``rows`` fails or overflows.

        Only the weights of the columns that the rows use are saved, which keeps a sparse stream quick.
        """
        columns = np.s_[:, rows.columns()]

        def touched() -> list[tuple[Array, tuple[slice, Columns] | slice]]:
            """Return each of the state's arrays, with an index to the entries that the pass may change."""
            arrays = (getattr(self, name) for name in (*self.ARRAYS, *self.SCALARS))
            return [(array, columns if array.ndim == 2 else np.s_[:]) for array in arrays]

        saved = [(array, index, array[index].copy()) for array, index in touched()]
        fields = dict(self.__dict__)
        try:
            yield
            if not all(finite(array[index]) for array, index in touched()):
                raise overflow()
        except BaseException:
            for array, index, old_values in saved:
                array[index] = old_values
            self.__dict__ = fields
            raise

    def is_sound(self) -> bool:
        """Return whether each array, as read from a file, is finite and has the type and shape it should."""
        if self.weights.ndim != 2 or not self.weights.size or self.weights.dtype not in (np.float32, float):
            return False
        blank = self.zeros(*self.shape, self.weights.dtype)
        for name in (*self.ARRAYS, *self.SCALARS):
            array = getattr(self, name)
            expected = getattr(blank, name)
            if array.shape != expected.shape or array.dtype != expected.dtype or not finite(array):
                return False
        return all(getattr(self, name)[0] >= 0 for name in self.SCALARS) and super().is_sound()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # joblib may hand over read-only memory maps, which kernels could not go on training.
        self.__dict__.update(fields)
        for name in (*self.ARRAYS, *self.SCALARS):
            setattr(self, name, np.require(fields[name], None, ("W", "E")))
