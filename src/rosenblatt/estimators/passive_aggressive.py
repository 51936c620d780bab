"""The passive-aggressive classifier. docs/estimators.md describes every parameter."""

from typing import Literal

from rosenblatt import rule
from rosenblatt.engine.learner import Seed
from rosenblatt.engine.learners.passive_aggressive import PassiveAggressiveLearner
from rosenblatt.estimators.linear import OnlineClassifier


class PassiveAggressiveClassifier(OnlineClassifier):
    """Each step is just long enough to give its row a margin of 1, and at most C (Crammer et al., 2006).

    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> PassiveAggressiveClassifier(fit_intercept=False).partial_fit(X, y).coef_.round(9)
    array([[0.1, 0.7]])
    """

    _learner_type = PassiveAggressiveLearner

    def __init__(
        self,
        *,
        C: float = 1.0,
        loss: rule.Hinge = "hinge",
        average: bool | int = False,
        max_iter: int = 1000,
        tol: float | None = 0.001,
        init: rule.Init = "zeros",
        fit_intercept: bool = True,
        shuffle: bool = True,
        random_state: Seed = 0,
        class_weight: dict | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | Literal["auto"] = 5,
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._keep(locals())

    @property
    def cost_(self) -> list[float]:
        """The hinge loss, summed over each epoch's rows. With many classes it is their mean."""
        return list(self._fitted().state.history)
