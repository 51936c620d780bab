"""The regressor for tables of mixed columns."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from sklearn.base import RegressorMixin

from rosenblatt.engine.rows import Array
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.table import TableEstimator
from rosenblatt.messages import Refusal
from rosenblatt.model.settings import Settings
from rosenblatt.options.declaring import lists_parameters
from rosenblatt.options.groups import AmountOptions
from rosenblatt.tasks.amount.decision import COVERAGE
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.targets import Targets
from rosenblatt.training.data.request import Request


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class TableRegressor(RegressorMixin, TableEstimator, AmountOptions):
    """A regressor for a pandas, Polars or Arrow table of numbers, dates, categories and text.

    It learns the models that ``train`` learns for an amount. A parameter that takes columns takes their
    names, or their positions counted from 1.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    base_score_ : float
        The average training row's prediction, from which the reasons are measured.
    term_names_ : ndarray
        The columns and pairs for which ``contributions`` gives the reasons.
    feature_importances_ : ndarray
        Each column's share of the mean size of all reasons.
    columns_ : dict
        What each column was read as: "number", "date", "category" or "text".
    link_ : str
        The link in use: "identity" or "log". Under "log", reasons add up to the amount's logarithm.
    notes_ : list of str
        What else was assumed in training.
    terms_ : str
        The kind of terms in use: "linear", "curves" or "pairs".
    estimator_ : estimator
        The fitted estimator on arrays, which works on the features that ``transform`` gives.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of columns in training, and their names if X had any.

    Examples
    --------
    >>> rooms = [1, 2, 3, 4] * 10
    >>> model = TableRegressor().fit({"rooms": rooms}, [50 + 20 * n for n in rooms])
    >>> model.predict({"rooms": [3]}).round()
    array([110.])
    """

    _task = Amount

    @property
    def link_(self) -> str:
        """The link in use: "identity" or "log"."""
        return cast(Amount, self._fitted().task).link.name

    def _settings(self) -> Settings:
        settings = super()._settings()
        if getattr(self.estimator, "link", None) == "log" and self.link == "auto":
            return replace(settings, link="log")
        return settings

    def _targets(self, y: Array, name: object, classes: ArrayLike | None, request: Request) -> Targets:
        return Amount.from_array(y, name)

    def partial_fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn one more batch, which may bring new categories and n-grams.

        Parameters
        ----------
        X : table, dict of columns, or dict of single values for one row
        y : array-like of shape (rows,), or one number
        sample_weight : array-like of shape (rows,), or one number, optional
            How much each row counts. An ordinary row has 1, or the mean of any weights that ``fit`` had.

        Returns
        -------
        self

        Examples
        --------
        >>> model = TableRegressor().fit({"rooms": [1, 2, 3] * 10}, [70, 90, 110] * 10)
        >>> model.partial_fit({"rooms": 2}, 90).predict({"rooms": 3}).round()
        array([110.])
        """
        if np.isscalar(y):
            y = [y]
        return self._learn(X, y, classes=None, partial=True, sample_weight=sample_weight)

    def predict(self, X: Data, *, allow_missing: bool = False) -> Array:
        """Return each row's amount.

        Parameters
        ----------
        X : table, dict of columns, or dict of single values for one row
            Columns are matched by name, in any order.
        allow_missing : bool, default=False
            Take a column that X lacks as gaps.

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> model = TableRegressor().fit({"rooms": [1, 2, 3] * 10}, [70, 90, 110] * 10)
        >>> model.predict({"rooms": [1, 3]}).round()
        array([ 70., 110.])
        """
        slices = self._verdicts(self._fitted(), X, allow_missing)
        return np.concatenate([verdicts.predicted for verdicts in slices])

    def predict_interval(self, X: Data, coverage: float = COVERAGE, *, allow_missing: bool = False) -> Array:
        """Return a range for each row's amount, learned from the errors on held-out training rows.

        Parameters
        ----------
        X : table, or dict of columns
        coverage : float, default=0.9
            The share of the true amounts that should lie in their ranges.
        allow_missing : bool, default=False
            Take a column that X lacks as gaps.

        Returns
        -------
        ndarray of shape (rows, 2)
            The low and the high end of each range.

        Examples
        --------
        >>> rooms = [1, 2, 3] * 40
        >>> prices = [50 + 20 * n + row % 7 for row, n in enumerate(rooms)]
        >>> low, high = TableRegressor().fit({"rooms": rooms}, prices).predict_interval({"rooms": [2]})[0]
        >>> bool(85 < low < 93 < high < 101)
        True
        """
        model = self._fitted()
        assert isinstance(model.task, Amount)
        slices = []
        for _, encoded in self._encoded_slices(model, X, allow_missing):
            ranges = model.task.interval(model.judge(encoded), coverage)
            if ranges is None:
                raise Refusal("no_ranges")
            slices.append(ranges)
        return np.concatenate(slices)
