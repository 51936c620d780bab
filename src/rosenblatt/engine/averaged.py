"""The averaged perceptron (Freund and Schapire, 1999): the mean of the weights after every step."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.linear import LinearState, Plane, aligned_zeros
from rosenblatt.engine.perceptron import MistakeDriven
from rosenblatt.engine.row_ops import Weights
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.state import MOST_STEPS


@kernel
def _write_mean(weights: Array, sums: Array, steps: float, mean: Array) -> None:
    for j in range(len(mean)):
        # Written as w - sums/T, the mean of whole numbers can miss an exact tie.
        mean[j] = (steps * weights[j] - sums[j]) / steps


def _mean(weights: Array, sums: Array, steps: float) -> Array:
    mean = np.empty_like(weights)
    _write_mean(weights.ravel("K"), sums.ravel("K"), float(steps), mean.ravel("K"))
    return mean


class _Taken(NamedTuple):
    steps: int
    mean: Plane


@dataclass(eq=False, kw_only=True)
class AveragedState(LinearState):
    """With sums of step number x change, the mean is (T·w - sums) / T at any time (Daumé, 2006)."""

    ARRAYS = (*LinearState.ARRAYS, "sums", "bias_sums")
    STORED = LinearState.STORED | {"sums": Array, "bias_sums": Array}
    sums: Array
    bias_sums: Array
    _taken: _Taken | None = field(default=None, init=False)
    _patchwork: Array | None = field(default=None, init=False)

    @classmethod
    def starting_at(cls, plane: Plane) -> Self:
        weights, bias = plane
        sums = aligned_zeros(weights.shape, float, "C" if weights.flags.c_contiguous else "F")
        return cls(weights=weights, bias=bias, sums=sums, bias_sums=np.zeros(len(bias)))

    @property
    def changing(self) -> Weights:
        return Weights(self.weights, self.bias, self.sums, self.bias_sums)

    def answer(self) -> Plane:
        if not self.steps:
            return super().answer()
        with self.lock:
            if self._taken is None or self._taken.steps != self.steps:
                mean = Plane(_mean(self.weights, self.sums, self.steps), self._mean_bias())
                self._taken = _Taken(self.steps, mean)
            return self._taken.mean

    def _mean_bias(self) -> Array:
        return _mean(self.bias, self.bias_sums, self.steps)

    def answer_for(self, rows: Rows) -> Plane:
        """A stream that predicts between its steps pays only for the columns of its rows."""
        columns = rows.columns()
        fresh = self._taken is not None and self._taken.steps == self.steps
        if fresh or isinstance(columns, slice) or not self.steps:
            return self.answer()
        if self._patchwork is None:
            self._patchwork = np.zeros_like(self.weights)
        own = self.weights[:, columns].copy(), self.sums[:, columns].copy()
        self._patchwork[:, columns] = _mean(*own, self.steps)
        return Plane(self._patchwork, self._mean_bias())

    def totals(self) -> Plane:
        weights = self.steps * self.weights.astype(float) - self.sums
        return Plane(weights, self.steps * self.bias.astype(float) - self.bias_sums)

    def set_totals(self, totals: Plane) -> None:
        self.sums[:] = self.steps * self.weights.astype(float) - totals.weights
        self.bias_sums[:] = self.steps * self.bias.astype(float) - totals.bias

    def restarted(self) -> Self:
        state = super().restarted()
        state.sums[:], state.bias_sums[:] = 0, 0
        return state

    def rest(self, epochs: int, rows: int) -> None:
        """They would only add these same weights to the mean."""
        self.steps = min(self.steps + epochs * rows, MOST_STEPS)
        self.epoch = min(self.epoch + epochs, MOST_STEPS)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in ("_taken", "_patchwork")}


@dataclass(frozen=True, kw_only=True)
class AveragedLearner(MistakeDriven):
    state_type = AveragedState
    mixes = True
