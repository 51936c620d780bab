"""The state of a linear model: weights w and a bias b."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rosenblatt.engine import scoring
from rosenblatt.engine.row_ops import Weights
from rosenblatt.engine.rows import Array, Rows, overflow
from rosenblatt.engine.state import Growth, Order, State, check_size, finite

_CACHE_LINE = 64


class Plane(NamedTuple):
    weights: Array  # (outputs, features)
    bias: Array


def aligned_zeros(shape: tuple[int, int], dtype: Any, order: Any) -> Array:
    """Zeros that start on a cache line, so that a vector's load does not straddle two."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape, order=order)


@cache
def _no_sums() -> Plane:
    return Plane(np.zeros((0, 1)), np.zeros(0))


@dataclass(eq=False, kw_only=True)
class LinearState(State):
    """A subclass lists in ``ARRAYS`` whatever else it has for each output, or each output and feature.

    It lists in ``CELLS`` its arrays of one number, which kernels keep up as they go.
    """

    ARRAYS: ClassVar[tuple[str, ...]] = ("weights", "bias")
    CELLS: ClassVar[tuple[str, ...]] = ()
    STORED = State.STORED | {"weights": Array, "bias": Array}
    weights: Array
    bias: Array

    @classmethod
    def zeros(cls, outputs: int, width: int, dtype: Any, order: Order = "C") -> Self:
        check_size(outputs, width)
        return cls.starting_at(Plane(aligned_zeros((outputs, width), dtype, order), np.zeros(outputs, dtype)))

    @classmethod
    def starting_at(cls, plane: Plane) -> Self:
        return cls(weights=plane.weights, bias=plane.bias)

    @property
    def shape(self) -> tuple[int, int]:
        return self.weights.shape

    @property
    def changing(self) -> Weights:
        """What the kernels change."""
        return Weights(self.weights, self.bias, *_no_sums())

    def answer(self) -> Plane:
        """The weights and bias that predict."""
        return Plane(self.weights, self.bias)

    def answer_for(self, rows: Any) -> Plane:
        """``answer``, right at least in ``rows.columns()``."""
        return self.answer()

    def totals(self) -> Plane | None:
        """The sum of (w, b) over all steps, for a state that averages."""
        return None

    def score(
        self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1
    ) -> scoring.Scored:
        with self.lock:
            if rows.entries <= self.weights.size:
                return scoring.score(rows, *self.answer_for(rows), tie_positive, order, threads)
            # A copy costs less than these rows, and lets other threads go on meanwhile.
            weights, bias = self.answer()
            weights, bias = weights.copy(rows.weight_order), bias.copy()
        return scoring.score(rows, weights, bias, tie_positive, order, threads)

    def _with(self, arrays: dict[str, Any]) -> Self:
        cells = {name: getattr(self, name).copy() for name in self.CELLS}
        return replace(
            self, **arrays, **cells, history=list(self.history), class_totals=list(self.class_totals)
        )

    def copy(self, order: Order = "K") -> Self:
        with self.lock:
            return self._with({name: getattr(self, name).copy(order) for name in self.ARRAYS})

    def suited_to(self, rows: Rows) -> Self:
        if rows.entries > self.weights.size and not self.weights.flags[rows.weight_order]:
            return self.copy(rows.weight_order)
        return self

    def restarted(self, kind: Any = None) -> Any:
        """A state of any kind that starts from the answer, with no average or pocket behind it."""
        with self.lock:
            state = (kind or type(self)).starting_at(Plane(*(array.copy("K") for array in self.answer())))
        state.epoch, state.passes, state.stop_reason = self.epoch, self.passes, self.stop_reason
        state.history, state.class_totals = list(self.history), list(self.class_totals)
        return state

    def rescale(self) -> None:
        """For a step that asks. It replaces arrays, and changes none, so that it can be undone."""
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
        return self._with(arrays)

    def check_finite(self) -> None:
        if not all(map(finite, self.answer())):
            raise overflow()

    @contextmanager
    def all_or_nothing(self, rows: Rows) -> Iterator[None]:
        """Only the rows' columns are saved, so that a small batch does not pay for a wide model."""
        columns = np.s_[:, rows.columns()]

        def touched() -> list[tuple[Array, Any]]:
            arrays = (getattr(self, name) for name in (*self.ARRAYS, *self.CELLS))
            return [(array, columns if array.ndim == 2 else np.s_[:]) for array in arrays]

        saved, fields = [(array, at, array[at].copy()) for array, at in touched()], dict(self.__dict__)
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
        like = self.zeros(*self.shape, self.weights.dtype)
        for name in (*self.ARRAYS, *self.CELLS):
            own, expected = getattr(self, name), getattr(like, name)
            if own.shape != expected.shape or own.dtype != expected.dtype or not finite(own):
                return False
        return all(getattr(self, name)[0] >= 0 for name in self.CELLS) and super().is_sound()

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # joblib may hand over read-only memory maps, which kernels could not go on training.
        self.__dict__.update(fields)
        for name in (*self.ARRAYS, *self.CELLS):
            setattr(self, name, np.require(fields[name], None, ("W", "E")))
