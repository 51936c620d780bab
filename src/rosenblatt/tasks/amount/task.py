"""The task of an amount, whole, and its stored form."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import Growth, State, finite
from rosenblatt.formats import stored
from rosenblatt.messages import Facts
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.amount.ranges import Ranges
from rosenblatt.tasks.amount.scoring import AmountScoring
from rosenblatt.tasks.presenter import Presenter
from rosenblatt.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Amount(AmountScoring, Task):
    """Predicts a number, such as a price. The one score is the prediction, in the label's own unit."""

    name = "amount"
    estimator_kind = "regressor"
    neuron = "linear"
    default_algorithm = "linear"
    default_terms = "auto"
    presenter = Presenter("rosenblatt.presenters.amount")

    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Amount", State]:
        if width > state.shape[1]:
            state = state.grown(Growth(np.zeros(1, np.intp), np.ones(1), width, moved))
        return replace(self.joined(newer), ranges=self.ranges and self.ranges.grown(width, moved)), state

    def describe(self) -> Facts:
        return {
            "task": self.name,
            "label": self.column.name,
            "mean": self.column.mean,
            "ranges": self.is_calibrated,
        }

    def pack(self) -> dict:
        return {
            "column": stored.pack(self.column),
            "rows": self.rows,
            "ranges": self.ranges and stored.pack(self.ranges),
        }

    @classmethod
    def unpack(cls, saved: dict) -> "Amount":
        fields = stored.take(saved, {"column": dict, "rows": int, "ranges": dict | None}, "task")
        stored.require(fields["rows"] > 0, "task")
        ranges = None if fields["ranges"] is None else stored.unpack(Ranges, fields["ranges"], "ranges")
        return cls(stored.unpack(NumberColumn, fields["column"], "task"), fields["rows"], ranges)

    def fits(self, width: int, labels: list[str]) -> bool:
        has_weights = not self.ranges or self.ranges.weights.size in (0, width)
        return has_weights and finite(self.targets_of(labels))
