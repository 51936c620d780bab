"""Adaline. docs/estimators.md describes every parameter."""

from dataclasses import dataclass
from typing import Literal

from rosenblatt import rule
from rosenblatt.engine.learners.adaline import AdalineLearner
from rosenblatt.estimators.linear import OnlineClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class Adaline(OnlineClassifier):
    """Least squares on labels of ±1 by gradient descent (Widrow and Hoff, 1960), each class against the rest.

    A step adds η·Σ(y - s)·(x, 1) over ``batch_size`` rows: all of them if that is None.

    >>> X, y = [[-2], [-1], [1], [2]], ["no", "no", "yes", "yes"]
    >>> Adaline().fit(X, y).coef_.round(3)
    array([[0.6]])
    """

    _learner_type = AdalineLearner
    max_iter: int = 50
    eta0: float | Literal["auto"] = "auto"
    batch_size: int | None = None
    init: rule.Init = "zeros"

    @property
    def cost_(self) -> list[float]:
        """Each epoch's ½·Σ(y - s)², every row's error being taken before its step."""
        return list(self._fitted().state.history)
