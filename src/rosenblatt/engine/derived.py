"""A linear state that predicts with weights derived from the trained ones, such as their mean."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.rows import Array, Columns, Rows


class _CachedWeights(NamedTuple):
    """Derived weights, with the number of training steps after which they were worked out."""

    steps: int
    weights: LinearWeights


@dataclass(eq=False, kw_only=True)
class DerivedState(LinearState):
    """A linear state whose prediction weights are worked out from its trained weights, and then cached."""

    _cached: _CachedWeights | None = field(default=None, init=False)
    _partial_weights: Array | None = field(default=None, init=False)  # up to date in some columns only

    @property
    def predicts_with_trained_weights(self) -> bool:
        """True if there is nothing to derive yet, so that the trained weights serve as they are."""
        return not self.steps

    @abstractmethod
    def _derive_weights(self, columns: Columns) -> LinearWeights:
        """Return the prediction weights of the features in ``columns``, and the prediction bias."""

    def prediction_weights(self) -> LinearWeights:
        if self.predicts_with_trained_weights:
            return super().prediction_weights()
        with self.lock:
            if self._cached is None or self._cached.steps != self.steps:
                self._cached = _CachedWeights(self.steps, self._derive_weights(slice(None)))
            return self._cached.weights

    def prediction_weights_for(self, rows: Rows) -> LinearWeights:
        """Return prediction weights that are up to date at least in the columns that the rows use.

        Deriving only those columns keeps a prediction between the steps of a sparse stream quick.
        """
        columns = rows.columns()
        is_cached = self._cached is not None and self._cached.steps == self.steps
        if is_cached or isinstance(columns, slice) or self.predicts_with_trained_weights:
            return self.prediction_weights()
        if self._partial_weights is None:
            self._partial_weights = np.zeros_like(self.weights)
        derived = self._derive_weights(columns)
        self._partial_weights[:, columns] = derived.weights
        return LinearWeights(self._partial_weights, derived.bias)

    def __getstate__(self) -> dict[str, Any]:
        caches = ("_cached", "_partial_weights")
        return {name: value for name, value in self.__dict__.items() if name not in caches}
