"""Reading a file's labels as amounts, and adding up how far predictions are from them."""

from collections import defaultdict
from collections.abc import Callable
from math import exp, sqrt

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.amount.targets import amounts_in
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.sample import Z_95, Z_CLEAR, ScoreSample, correlation, ranks
from rosenblatt.tasks.scoring import Tally
from rosenblatt.tasks.targets import Labelled


class AmountTally(Tally):
    """``interval`` gives the rows' ranges, if the model has any."""

    def __init__(self, column: NumberColumn, interval: Callable[[Verdicts], Array | None]) -> None:
        self._column = column
        self._interval = interval
        self._sums: defaultdict[str, float] = defaultdict(float)

    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        if labelled.cells is None:
            return np.array(labelled.spellings, float)[labelled.spelling_of]
        self._column.survey(labelled.cells)
        return amounts_in(labelled.cells, self._column)

    def spelling(self, target: float) -> str:
        return f"{target:,.0f}" if 1e5 <= abs(target) < 1e15 else f"{target:,.5g}"

    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None:
        errors = verdicts.predicted - truth
        from_mean = truth - self._column.mean
        weights = np.ones(len(truth)) if weights is None else weights
        terms = {
            "weight": 1.0,
            "squared_weight": weights,
            "error": errors,
            "absolute": np.abs(errors),
            "squared": errors**2,
            "fourth": errors**4,
            "true": truth,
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

    def _means(self) -> dict[str, float]:
        return {name: total / self._sums["weight"] for name, total in self._sums.items()}

    def _standard_error(self, mean: float, mean_square: float) -> float:
        effective_rows = self._sums["weight"] ** 2 / self._sums["squared_weight"]
        return sqrt(max(mean_square - mean**2, 0) / max(effective_rows - 1, 1))

    def _size_interval(self, mean: float, mean_square: float) -> list[float]:
        """The interval of a mean of sizes is lopsided, so it is taken on the mean's logarithm."""
        factor = exp(Z_95 * self._standard_error(mean, mean_square) / (mean or 1))
        return [mean / factor, mean * factor]

    def brief(self) -> Facts:
        means = self._means()
        has_spread = self.rows > 1
        bias = means["error"]
        reach = Z_95 * self._standard_error(means["error"], means["squared"])
        return {
            "rows": self.rows,
            "mean_amount": means["true"],
            "mae": means["absolute"],
            "mae_interval": self._size_interval(means["absolute"], means["squared"]) if has_spread else None,
            "bias": bias,
            "bias_interval": [bias - reach, bias + reach] if has_spread else None,
            "rmse": sqrt(means["squared"]),
            "coverage": means.get("covered"),
        }

    def summary(self, sample: ScoreSample) -> Facts:
        means = self._means()
        squared = means["squared"]
        variance = means["squared_from_mean"] - means["from_mean"] ** 2
        # By ranks, since a few huge amounts would make any gain look like chance.
        agreement = correlation(ranks(sample.scores[:, 0]), ranks(sample.truth))
        follows_amounts = agreement * sqrt(len(sample.truth) - 1) > Z_CLEAR
        return {
            "task": "amount",
            **self.brief(),
            "rmse_interval": list(map(sqrt, self._size_interval(squared, means["fourth"]))),
            "r2": 1 - squared / variance if variance > 1e-12 * means["squared_from_mean"] else None,
            "mean": self._column.mean,
            "baseline_rmse": sqrt(means["squared_from_mean"]),
            "baseline_mae": means["absolute_from_mean"],
            "beats_guessing": follows_amounts and squared < means["squared_from_mean"],
            "mean_range": means.get("range"),
        }
