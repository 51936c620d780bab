"""Adaline. docs/estimators.md describes every parameter."""

import warnings
from typing import Any, Literal, Self

from sklearn.exceptions import ConvergenceWarning

from rosenblatt import rule
from rosenblatt.engine.delta import AdalineLearner
from rosenblatt.engine.rows import Batch
from rosenblatt.estimators.base import LinearClassifier


class Adaline(LinearClassifier):
    """Least squares on labels of ±1 by gradient descent (Widrow and Hoff, 1960), each class against the rest.

    A step adds η·Σ(y - s)·(x, 1) over ``batch_size`` rows: all of them if that is None.

    >>> X, y = [[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"]
    >>> Adaline().fit(X, y).coef_.round(3)
    array([[0.6]])
    """

    def __init__(
        self,
        *,
        max_iter: int = 50,
        eta0: float | Literal["auto"] = "auto",
        batch_size: int | None = None,
        init: rule.Init = "zeros",
        fit_intercept: bool = True,
        shuffle: bool = True,
        random_state: Any = 0,
        class_weight: dict | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: Any = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.max_iter = max_iter
        self.eta0 = eta0
        self.batch_size = batch_size
        self.init = init
        self.fit_intercept = fit_intercept
        self.shuffle = shuffle
        self.random_state = random_state
        self.class_weight = class_weight
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_params(self) -> None:
        super()._check_params()
        if self.eta0 != "auto":
            rule.check_number("eta0", self.eta0)
        if self.batch_size is not None:
            rule.check_count("batch_size", self.batch_size)

    def _learner(self) -> AdalineLearner:
        eta = None if self.eta0 == "auto" else float(self.eta0)
        return AdalineLearner(eta, self.batch_size and int(self.batch_size), bool(self.fit_intercept))

    def _shuffles(self) -> bool:
        return bool(self.shuffle) and self.batch_size is not None

    def _advise(self, batch: Batch | None) -> None:
        if self.eta0 != "auto":
            if self.cost_[-1] <= 2 * self.cost_[0]:
                return
            advice = f"diverged: its cost rose to {self.cost_[-1]:.3g}. Scale the features or lower eta0."
        elif batch and self.stop_reason_ == "max_iter" and self._learner().unfinished(self._state, batch):
            advice = (
                "ended far from converged. Scale the features (StandardScaler, for one) or raise max_iter."
            )
        else:
            return
        warnings.warn(f"Adaline {advice}", ConvergenceWarning, stacklevel=4)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over the rows in the order given. An automatic rate falls if these rows need it."""
        return self._partial_fit(X, y, classes, sample_weight)

    @property
    def cost_(self) -> list[float]:
        """Each epoch's ½·Σ(y - s)², every row's error being taken before its step."""
        return list(self._fitted().history)
