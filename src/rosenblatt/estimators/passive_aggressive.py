"""The passive-aggressive classifier. docs/estimators.md describes every parameter."""

from dataclasses import dataclass
from typing import Literal

from rosenblatt import rule
from rosenblatt.engine.learners.passive_aggressive import PassiveAggressiveLearner
from rosenblatt.estimators.linear import OnlineClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class PassiveAggressiveClassifier(OnlineClassifier):
    """Each step is just long enough to give its row a margin of 1, and at most C (Crammer et al., 2006).

    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> PassiveAggressiveClassifier(fit_intercept=False).partial_fit(X, y).coef_.round(9)
    array([[0.1, 0.7]])
    """

    _learner_type = PassiveAggressiveLearner
    C: float = 1.0
    loss: rule.Hinge = "hinge"
    average: bool | int = False
    max_iter: int = 1000
    tol: float | None = 0.001
    init: rule.Init = "zeros"
    n_iter_no_change: int | Literal["auto"] = 5

    @property
    def cost_(self) -> list[float]:
        """The hinge loss, summed over each epoch's rows. With many classes it is their mean."""
        return list(self._fitted().state.history)
