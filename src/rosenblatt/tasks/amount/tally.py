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
from rosenblatt.wording.words import without_exponent

_ROUNDING = 1e-12  # a variance below this share of the mean square is rounding error
# A model has a wide lead if, on this many rows, its errors are surely under this share of the mean's.
_WIDE_LEAD_ROWS = 20
_WIDE_LEAD = 0.5


class AmountTally(Tally):
    """Running totals of a regressor's errors, from which RMSE, MAE, bias and R² follow.

    ``column`` is the model's label column. ``interval`` returns the rows' prediction intervals as (rows, 2),
    or None if the model has none.
    """

    def __init__(self, column: NumberColumn, interval: Callable[[Verdicts], Array | None]) -> None:
        self._column = column
        self._interval = interval
        self._sums: defaultdict[str, float] = defaultdict(float)  # weighted, by the names in ``add``

    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        if labelled.cells is None:  # a LIBSVM file
            return np.array(labelled.spellings, float)[labelled.spelling_of]
        self._column.survey(labelled.cells)
        return amounts_in(labelled.cells, self._column)

    def spelling(self, target: float) -> str:
        if 1e5 <= abs(target) < 1e15:  # five significant digits would need an exponent
            return f"{target:,.0f}"
        return without_exponent(f"{target:,.5g}")

    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None:
        errors = verdicts.predicted - truth
        from_mean = truth - self._column.mean
        if weights is None:
            weights = np.ones(len(truth))
        summands = {  # each is multiplied by the row's weight below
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
        if verdicts.baseline is not None:
            summands["absolute_from_rule"] = np.abs(truth - verdicts.baseline)
            summands["squared_from_rule"] = (truth - verdicts.baseline) ** 2
        bounds = self._interval(verdicts)
        if bounds is not None:
            low, high = bounds.T
            summands["covered"] = (low <= truth) & (truth <= high)
            summands["range"] = high - low
        for name, values in summands.items():
            self._sums[name] += float((weights * values).sum())
        self.rows += len(truth)

    def _means(self) -> dict[str, float]:
        """Return the weighted mean over all rows of each quantity that ``add`` sums, by name."""
        return {name: total / self._sums["weight"] for name, total in self._sums.items()}

    def _standard_error(self, mean: float, mean_square: float) -> float:
        """Return the standard error of a weighted mean over the rows, given the mean of the squares too."""
        effective_rows = self._sums["weight"] ** 2 / self._sums["squared_weight"]
        variance = max(mean_square - mean**2, 0)
        return sqrt(variance / max(effective_rows - 1, 1))

    def _size_interval(self, mean: float, mean_square: float) -> list[float]:
        """Return the 95% interval for the mean of a non-negative quantity, such as the absolute error.

        Such a mean has a skewed distribution, so the interval is symmetric on a logarithmic scale.
        """
        factor = exp(Z_95 * self._standard_error(mean, mean_square) / (mean or 1))
        return [mean / factor, mean * factor]

    def brief(self) -> Facts:
        means = self._means()
        bias = means["error"]
        mae_interval = None
        bias_interval = None
        if self.rows > 1:
            mae_interval = self._size_interval(means["absolute"], means["squared"])
            margin = Z_95 * self._standard_error(bias, means["squared"])
            bias_interval = [bias - margin, bias + margin]
        return {
            "rows": self.rows,
            "mean_amount": means["true"],
            "mae": means["absolute"],
            "mae_interval": mae_interval,
            "bias": bias,
            "bias_interval": bias_interval,
            "rmse": sqrt(means["squared"]),
            "coverage": means.get("covered"),
        }

    def _has_wide_lead(self) -> bool:
        """Return whether the model's absolute and squared errors are under half those of guessing the mean.

        This is a second way to show that a model beats guessing. The usual test, a rank correlation, fails
        where most amounts are equal (say, 0) and the model rightly predicts the few others.
        """
        means = self._means()
        _, highest_mae = self._size_interval(means["absolute"], means["squared"])
        return (
            self.rows >= _WIDE_LEAD_ROWS
            and highest_mae < _WIDE_LEAD * means["absolute_from_mean"]
            and means["squared"] < _WIDE_LEAD * means["squared_from_mean"]
        )

    def summary(self, sample: ScoreSample) -> Facts:
        means = self._means()
        mse = means["squared"]
        baseline_mse = means["squared_from_mean"]  # of always guessing the training mean
        variance = baseline_mse - means["from_mean"] ** 2
        r2 = None
        if variance > _ROUNDING * baseline_mse:
            r2 = 1 - mse / variance
        # The test is on ranks, since a few huge amounts would make any gain look like chance.
        rank_correlation = correlation(ranks(sample.scores[:, 0]), ranks(sample.truth))
        is_clearly_correlated = rank_correlation * sqrt(len(sample.truth) - 1) > Z_CLEAR
        return {
            "task": "amount",
            **self.brief(),
            "rmse_interval": [sqrt(bound) for bound in self._size_interval(mse, means["fourth"])],
            "r2": r2,
            "mean": self._column.mean,
            "baseline_rmse": sqrt(means.get("squared_from_rule", baseline_mse)),
            "baseline_mae": means.get("absolute_from_rule", means["absolute_from_mean"]),
            "beats_guessing": (is_clearly_correlated or self._has_wide_lead()) and mse < baseline_mse,
            "mean_range": means.get("range"),
        }
