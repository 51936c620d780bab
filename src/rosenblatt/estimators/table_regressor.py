"""The regressor for tables of mixed columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import RegressorMixin

from rosenblatt.engine.rows import Array
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.table import TableEstimator
from rosenblatt.messages import Refusal
from rosenblatt.options.declaring import lists_parameters
from rosenblatt.tasks.amount.decision import COVERAGE
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.targets import Targets
from rosenblatt.training.data.request import Request


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class TableRegressor(RegressorMixin, TableEstimator):
    """Learns to predict an amount from a pandas, Polars or Arrow table.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> rooms = [1, 2, 3, 4] * 10
    >>> model = TableRegressor().fit({"rooms": rooms}, [50 + 20 * n for n in rooms])
    >>> model.predict({"rooms": [3]}).round()
    array([110.])
    """

    _task = Amount

    def _targets(self, y: Array, name: object, classes: ArrayLike | None, request: Request) -> Targets:
        return Amount.from_array(y, name)

    def partial_fit(self, X: Data, y: ArrayLike) -> Self:
        """Learn one more batch, which may bring new categories and n-grams. One row may be a dict."""
        return self._learn(X, [y] if np.isscalar(y) else y, None, partial=True)

    def predict(self, X: Data, *, allow_missing: bool = False) -> Array:
        """Return each row's amount. Columns match by name, in any order.

        With ``allow_missing``, a column that X lacks counts as gaps.
        """
        return np.concatenate([own.predicted for own in self._verdicts(self._fitted(), X, allow_missing)])

    def predict_interval(self, X: Data, coverage: float = COVERAGE, *, allow_missing: bool = False) -> Array:
        """Return (low, high) for each row. This share of the true amounts should lie between them."""
        model = self._fitted()
        parts = []
        assert isinstance(model.task, Amount)
        for _, encoded in self._slices(model, X, allow_missing):
            if (ends := model.task.interval(model.judge(encoded), coverage)) is None:
                raise Refusal("no_ranges")
            parts.append(ends)
        return np.concatenate(parts)
