"""The plain, averaged and pocket perceptrons. docs/estimators.md describes every parameter."""

from dataclasses import dataclass

from rosenblatt import rule
from rosenblatt.engine.learners.averaged import AveragedLearner
from rosenblatt.engine.learners.plain import PlainLearner
from rosenblatt.engine.learners.pocket import PocketLearner
from rosenblatt.estimators.base import CountsUpdates
from rosenblatt.estimators.linear import LinearClassifier, OnlineClassifier


@dataclass(eq=False, repr=False, kw_only=True)
class Perceptron(CountsUpdates, OnlineClassifier):
    """Rosenblatt's perceptron: the last weights. It separates whatever is separable.

    >>> model = Perceptron(shuffle=False).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.coef_, model.intercept_, model.stop_reason_
    (array([[3., 2.]]), array([-4.]), 'converged')
    """

    _learner_type = PlainLearner
    init: rule.Init = "zeros"
    max_iter: int = 1000
    tol: float | None = 0.02
    penalty: rule.Penalty | None = None
    alpha: float = 0.0001
    l1_ratio: float = 0.15


@dataclass(eq=False, repr=False, kw_only=True)
class AveragedPerceptron(CountsUpdates, OnlineClassifier):
    """The mean of the weights after every step (Freund and Schapire, 1999). The choice for real data.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> model = AveragedPerceptron(max_iter=2, shuffle=False).fit(X, y)
    >>> model.coef_, model.intercept_
    (array([[0.75 , 0.375]]), array([-1.125]))
    """

    _learner_type = AveragedLearner
    init: rule.Init = "zeros"
    half_life: float | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class PocketPerceptron(CountsUpdates, LinearClassifier):
    """Of the weights that the perceptron visits, those with the best training accuracy (Gallant, 1990).

    >>> X, y = [[0], [1], [2], [3], [4]], [0, 0, 1, 0, 1]
    >>> PocketPerceptron().fit(X, y).score(X, y)
    0.8
    """

    _learner_type = PocketLearner
    init: rule.Init = "zeros"
    max_iter: int = 100
