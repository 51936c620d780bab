"""Reading a file's labels as amounts, and adding up how far predictions are from them."""

from collections import defaultdict
from collections.abc import Callable
from math import sqrt

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place, Refusal
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.sample import Z_95, ScoreSample
from rosenblatt.tasks.task import Labelled, Tally, Verdicts


def amounts_in(cells: Cells, column: NumberColumn) -> Array:
    """Return each row's amount. The cells have no gaps, and their style has been surveyed."""
    values = column.parse(cells)
    if len(unread := np.flatnonzero(np.isnan(values) & (cells.counts > 0))):
        raise Refusal("label_not_amount", place=cells.style.place, cell=cells.place(int(unread[0])))
    return values[cells.index]


class AmountTally(Tally):
    """``interval`` gives the rows' ranges, if the model has any."""

    def __init__(self, column: NumberColumn, interval: Callable[[Verdicts], Array | None]) -> None:
        self._column, self._interval = column, interval
        self._sums: defaultdict[str, float] = defaultdict(float)

    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        if labelled.cells is None:
            return np.array(labelled.spellings, float)[labelled.spelling_of]
        self._column.survey(labelled.cells)
        return amounts_in(labelled.cells, self._column)

    def spelling(self, target: float) -> str:
        return f"{target:,.0f}" if 1e5 <= abs(target) < 1e15 else f"{target:,.5g}"

    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None:
        errors, from_mean = verdicts.predicted - truth, truth - self._column.mean
        weights = np.ones(len(truth)) if weights is None else weights
        terms = {
            "weight": 1.0,
            "squared_weight": weights,
            "absolute": np.abs(errors),
            "squared": errors**2,
            "fourth": errors**4,
            "from_mean": from_mean,
            "absolute_from_mean": np.abs(from_mean),
            "squared_from_mean": from_mean**2,
        }
        if (ends := self._interval(verdicts)) is not None:
            terms["covered"] = (ends[:, 0] <= truth) & (truth <= ends[:, 1])
            terms["range"] = ends[:, 1] - ends[:, 0]
        for name, values in terms.items():
            self._sums[name] += float((weights * values).sum())
        self.rows += len(truth)

    def summary(self, sample: ScoreSample) -> Facts:
        means = {name: total / self._sums["weight"] for name, total in self._sums.items()}
        squared, effective_rows = means["squared"], self._sums["weight"] / means["squared_weight"]
        # The interval of a mean of squares is lopsided, so it is taken on their logarithm.
        doubt = sqrt(max(means["fourth"] - squared**2, 0) / effective_rows) / (squared or 1)
        factor, variance = (
            float(np.exp(Z_95 * doubt / 2)),
            means["squared_from_mean"] - means["from_mean"] ** 2,
        )
        return {
            "task": "amount",
            "rows": self.rows,
            "rmse": sqrt(squared),
            "rmse_interval": [sqrt(squared) / factor, sqrt(squared) * factor],
            "mae": means["absolute"],
            "r2": 1 - squared / variance if variance > 1e-12 * means["squared_from_mean"] else None,
            "mean": self._column.mean,
            "baseline_rmse": sqrt(means["squared_from_mean"]),
            "baseline_mae": means["absolute_from_mean"],
            "coverage": means.get("covered"),
            "mean_range": means.get("range"),
        }
