"""The plain, averaged and pocket perceptrons. docs/estimators.md describes every parameter."""

from typing import Literal

from rosenblatt import rule
from rosenblatt.engine.learner import Seed
from rosenblatt.engine.learners.averaged import AveragedLearner
from rosenblatt.engine.learners.plain import PlainLearner
from rosenblatt.engine.learners.pocket import PocketLearner
from rosenblatt.estimators.base import CountsUpdates
from rosenblatt.estimators.linear import LinearClassifier, OnlineClassifier

# scikit-learn reads a class's parameters from its signature, so each has them all written out.


class Perceptron(CountsUpdates, OnlineClassifier):
    """Rosenblatt's perceptron: the last weights. It separates whatever is separable.

    >>> model = Perceptron(shuffle=False).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.coef_, model.intercept_, model.stop_reason_
    (array([[3., 2.]]), array([-4.]), 'converged')
    """

    _learner_type = PlainLearner

    def __init__(
        self,
        *,
        max_iter: int = 1000,
        eta0: float = 1.0,
        update: rule.Update = "margin",
        min_margin: float = 0.0,
        tie: rule.Tie = "negative",
        init: rule.Init = "zeros",
        multi_class: rule.MultiClass = "joint",
        fit_intercept: bool = True,
        shuffle: bool = True,
        random_state: Seed = 0,
        class_weight: dict | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | Literal["auto"] = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        tol: float | None = 0.02,
        penalty: rule.Penalty | None = None,
        alpha: float = 0.0001,
        l1_ratio: float = 0.15,
    ) -> None:
        self._keep(locals())


class AveragedPerceptron(CountsUpdates, OnlineClassifier):
    """The mean of the weights after every step (Freund and Schapire, 1999). The choice for real data.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> model = AveragedPerceptron(max_iter=2, shuffle=False).fit(X, y)
    >>> model.coef_, model.intercept_
    (array([[0.75 , 0.375]]), array([-1.125]))
    """

    _learner_type = AveragedLearner

    def __init__(
        self,
        *,
        max_iter: int = 10,
        eta0: float = 1.0,
        update: rule.Update = "margin",
        min_margin: float = 0.0,
        tie: rule.Tie = "negative",
        init: rule.Init = "zeros",
        multi_class: rule.MultiClass = "joint",
        fit_intercept: bool = True,
        shuffle: bool = True,
        random_state: Seed = 0,
        class_weight: dict | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | Literal["auto"] = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        half_life: float | None = None,
    ) -> None:
        self._keep(locals())


class PocketPerceptron(CountsUpdates, LinearClassifier):
    """Of the weights that the perceptron visits, those with the best training accuracy (Gallant, 1990).

    >>> X, y = [[0], [1], [2], [3], [4]], [0, 0, 1, 0, 1]
    >>> PocketPerceptron().fit(X, y).score(X, y)
    0.8
    """

    _learner_type = PocketLearner

    def __init__(
        self,
        *,
        max_iter: int = 100,
        eta0: float = 1.0,
        update: rule.Update = "margin",
        min_margin: float = 0.0,
        tie: rule.Tie = "negative",
        init: rule.Init = "zeros",
        multi_class: rule.MultiClass = "joint",
        fit_intercept: bool = True,
        shuffle: bool = True,
        random_state: Seed = 0,
        class_weight: dict | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | Literal["auto"] = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._keep(locals())
