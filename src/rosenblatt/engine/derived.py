"""A linear state that predicts with weights derived from the trained ones, such as their mean."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.rows import Array, Columns, Rows


class _CachedAnswer(NamedTuple):
    steps: int
    answer: LinearWeights


@dataclass(eq=False, kw_only=True)
class DerivedState(LinearState):
    _cached: _CachedAnswer | None = field(default=None, init=False)
    _partial_answer: Array | None = field(default=None, init=False)

    @property
    def answer_is_weights(self) -> bool:
        return not self.steps

    @abstractmethod
    def _derive_answer(self, columns: Columns) -> LinearWeights:
        """Return the answer's weights in these columns, and its bias."""

    def prediction_weights(self) -> LinearWeights:
        if self.answer_is_weights:
            return super().prediction_weights()
        with self.lock:
            if self._cached is None or self._cached.steps != self.steps:
                self._cached = _CachedAnswer(self.steps, self._derive_answer(slice(None)))
            return self._cached.answer

    def prediction_weights_for(self, rows: Rows) -> LinearWeights:
        """Derive only the rows' columns, so that predicting between the steps of a stream stays quick."""
        columns = rows.columns()
        is_cached = self._cached is not None and self._cached.steps == self.steps
        if is_cached or isinstance(columns, slice) or self.answer_is_weights:
            return self.prediction_weights()
        if self._partial_answer is None:
            self._partial_answer = np.zeros_like(self.weights)
        self._partial_answer[:, columns], bias = self._derive_answer(columns)
        return LinearWeights(self._partial_answer, bias)

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.__dict__.items() if name not in ("_cached", "_partial_answer")
        }
