"""The regression task: reading targets, predicting and scoring in one class, and how it is saved."""

from dataclasses import dataclass, replace
from math import exp
from typing import Self

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import Growth, State, finite
from rosenblatt.formats import stored
from rosenblatt.messages import Facts
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.amount.link import Link
from rosenblatt.tasks.amount.ranges import Ranges
from rosenblatt.tasks.amount.scoring import AmountScoring
from rosenblatt.tasks.presenter import Presenter
from rosenblatt.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Amount(AmountScoring, Task):
    """The regression task: predicting a number, such as a price, from a row's one score."""

    name = "amount"
    estimator_kind = "regressor"
    neuron = "linear"
    default_algorithm = "linear"
    default_terms = "auto"
    presenter = Presenter("rosenblatt.presenters.amount")

    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Amount", State]:
        old_width = state.shape[1]
        if width > old_width:
            # The one output stays as it is, and only gains features.
            growth = Growth(np.zeros(1, np.intp), np.ones(1), width, moved)
            state = state.grown(growth)
        ranges = self.ranges.grown(width, moved) if self.ranges else None
        return replace(self.joined(newer), ranges=ranges), state

    def describe(self) -> Facts:
        lowest, highest = self.score_limits
        has_ceiling = self.link.is_log and self.link.is_bounded
        return {
            "task": self.name,
            "label": self.column.name,
            "mean": self.column.mean,
            "link": self.link.name,
            "floor": 0.0 if lowest == 0 else None,
            "ceiling": exp(highest) if has_ceiling else None,
            "ranges": self.is_calibrated,
        }

    def pack(self) -> dict:
        ranges = stored.pack(self.ranges) if self.ranges else None
        return {
            "column": stored.pack(self.column),
            "rows": self.rows,
            "ranges": ranges,
            "link": stored.pack(self.link),
        }

    @classmethod
    def unpack(cls, saved: dict) -> "Amount":
        fields = stored.take(
            saved, {"column": dict, "rows": int, "ranges": dict | None, "link": dict}, "task"
        )
        stored.require(fields["rows"] > 0, "task")
        ranges = None
        if fields["ranges"] is not None:
            ranges = stored.unpack(Ranges, fields["ranges"], "ranges")
        column = stored.unpack(NumberColumn, fields["column"], "task")
        link = stored.unpack(Link, fields["link"], "link")
        return cls(column, fields["rows"], ranges, link=link)

    def fits(self, width: int, labels: list[str]) -> bool:
        if self.ranges and self.ranges.weights.size not in (0, width):
            return False
        return finite(self.targets_of(labels))
