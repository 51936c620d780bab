"""A linear state whose answer is worked out from what the kernels keep, such as a mean or a scaled copy."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.linear import LinearState, Plane
from rosenblatt.engine.rows import Array


class _Taken(NamedTuple):
    steps: int
    answer: Plane


@dataclass(eq=False, kw_only=True)
class DerivedState(LinearState):
    _taken: _Taken | None = field(default=None, init=False)
    _patchwork: Array | None = field(default=None, init=False)

    @property
    def is_own_answer(self) -> bool:
        return not self.steps

    @abstractmethod
    def _derived(self, columns: Any) -> Plane:
        """The answer's weights in these columns, and its bias."""

    def answer(self) -> Plane:
        if self.is_own_answer:
            return super().answer()
        with self.lock:
            if self._taken is None or self._taken.steps != self.steps:
                self._taken = _Taken(self.steps, self._derived(slice(None)))
            return self._taken.answer

    def answer_for(self, rows: Any) -> Plane:
        """A stream that predicts between its steps pays only for the columns of its rows."""
        columns = rows.columns()
        fresh = self._taken is not None and self._taken.steps == self.steps
        if fresh or isinstance(columns, slice) or self.is_own_answer:
            return self.answer()
        if self._patchwork is None:
            self._patchwork = np.zeros_like(self.weights)
        self._patchwork[:, columns], bias = self._derived(columns)
        return Plane(self._patchwork, bias)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in ("_taken", "_patchwork")}
