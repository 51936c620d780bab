"""The classes of ``textbook``: the signatures that courses use, over the same engine as the estimators."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from rosenblatt import rule
from rosenblatt.engine.classes import check_fit_classes
from rosenblatt.engine.learner import Learner, Seed
from rosenblatt.engine.learners.adaline import AdalineLearner
from rosenblatt.engine.learners.plain import PlainLearner
from rosenblatt.engine.loop import EpochPlan
from rosenblatt.estimators.base import ArrayClassifier
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.linear import with_weights
from rosenblatt.model.model import Model
from rosenblatt.training import run


class TextbookClassifier(ArrayClassifier):
    """The base of the ``textbook`` classes, which run all epochs, predict +1 at a score of 0, never warn."""

    _name: ClassVar[str]  # under which the class is saved
    _rule: ClassVar[Learner]
    _curve_name = "cost_"  # the attribute that holds the learning curve

    def __init__(self, eta: float = 0.01, n_iter: int = 50, random_state: Seed = 1) -> None:
        self.eta = eta
        self.n_iter = n_iter
        self.random_state = random_state

    def _learner(self) -> Learner:
        """Return the engine's learner for the class's rule, with this estimator's parameters."""
        settings = {
            "eta0": self.eta,
            "max_iter": self.n_iter,
            "random_state": self.random_state,
            "init": "normal",
        }
        return replace(self._rule, **settings)  # type: ignore[arg-type]

    @classmethod
    def _around(cls, model: Model) -> Self:
        """Return a fitted estimator that wraps a model which was loaded from a file."""
        learner: Any = model.learner
        estimator = cls(learner.eta0, learner.max_iter, learner.random_state)
        estimator._adopt(model)
        return estimator

    def _adopt(self, model: Model) -> None:
        """Take over a fitted model, and expose its learning curve as ``errors_`` or ``cost_``."""
        super()._adopt(model)
        setattr(self, self._curve_name, list(model.state.history))

    def _curve(self, losses: list, row_count: int) -> list:
        """Return the values of ``errors_`` or ``cost_``, given each epoch's total of updates or loss."""
        return losses

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Train from small random weights for ``n_iter`` epochs.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,)
            Each row's label.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> Perceptron(n_iter=5).fit([[1], [-1]], [1, -1]).errors_[-1]
        0
        """
        rule.check_number("eta", self.eta)
        rule.check_count("n_iter", self.n_iter)
        with self._unchanged_on_failure():
            model, rows = self._take(X, y, None, going_on=False)
            check_fit_classes(model.labels.classes, None)
            run.fit(model, rows, plan=EpochPlan(self.n_iter, run_out=True))
            model.state.history = self._curve(model.state.history, len(y))
            model.preset = self._name
            self._adopt(model)
        return self

    @property
    def w_(self) -> np.ndarray:
        """The bias, then the weights. With more than two classes, one such row for each."""
        weights, bias = self._fitted().explanation.linear_weights
        vectors = np.c_[bias, weights]
        if len(vectors) == 1:
            return vectors[0]
        return vectors

    @w_.setter
    def w_(self, w: ArrayLike) -> None:
        vectors = np.atleast_2d(w)
        self._model = with_weights(self._fitted(), vectors[:, 1:], vectors[:, 0])

    def net_input(self, X: Data) -> Any:
        """Return the score w·x + b of one row, or of each of many.

        Parameters
        ----------
        X : array-like of shape (n_features,) or (n_rows, n_features)
            One row, or many.

        Returns
        -------
        float or ndarray
            A score for each row. With more than two classes, each row has one for each class.

        Examples
        --------
        >>> model = Perceptron().fit([[1], [-1]], [1, -1])
        >>> model.w_ = [1, 2]
        >>> float(model.net_input([3]))
        7.0
        """
        if np.ndim(X) == 1:
            return self.net_input(np.asarray(X)[None])[0]
        return self._scores(X)

    def predict(self, X: Data) -> Any:
        """Return the class of one row, or of each of many. A score of 0 gives the positive class.

        Parameters
        ----------
        X : array-like of shape (n_features,) or (n_rows, n_features)
            One row, or many.

        Returns
        -------
        label or ndarray of shape (n_rows,)
            The predicted label of each row.

        Examples
        --------
        >>> Perceptron().fit([[1], [-1]], [1, -1]).predict([[2], [-2]]).tolist()
        [1, -1]
        """
        if np.ndim(X) == 1:
            return self.predict(np.asarray(X)[None])[0]
        return self._predictions(X)


class Perceptron(TextbookClassifier):
    """The textbook's perceptron: each row in turn adds η·(y - ŷ)·(x, 1) to the weights and the bias.

    Parameters
    ----------
    eta : float, default=0.01
        The learning rate η.
    n_iter : int, default=50
        The number of epochs. All of them are run.
    random_state : int, numpy.random.RandomState or None, default=1
        Seeds the small normal starting weights.

    Attributes
    ----------
    w_ : ndarray of shape (1 + n_features,)
        The bias, and then the weights. With more than two classes, one such row for each.
    errors_ : list of int
        The number of updates in each epoch.
    classes_ : ndarray
        The labels, sorted. Of two, the later one is +1.

    Examples
    --------
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> model = Perceptron(eta=0.1, n_iter=10).fit(X, y)
    >>> model.errors_[-1], model.predict(X).tolist()
    (0, [1, -1, 1, -1])
    """

    _name = "Perceptron"
    _curve_name = "errors_"
    _rule = PlainLearner(update="error", tie="positive", shuffle=False)


class AdalineGD(TextbookClassifier):
    """The textbook's Adaline by batch gradient descent: each epoch adds η·Σ(y - s)·(x, 1) to (w, b).

    Parameters
    ----------
    eta : float, default=0.01
        The learning rate η.
    n_iter : int, default=50
        The number of epochs. All of them are run.
    random_state : int, numpy.random.RandomState or None, default=1
        Seeds the small normal starting weights.

    Attributes
    ----------
    w_ : ndarray of shape (1 + n_features,)
        The bias, and then the weights. With more than two classes, one such row for each.
    cost_ : list of float
        ½·Σ(y - s)² over all rows, before each epoch's update. s is a row's score.
    classes_ : ndarray
        The labels, sorted. Of two, the later one is +1.

    Examples
    --------
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> model = AdalineGD(eta=0.01, n_iter=20).fit(X, y)
    >>> model.cost_[-1] < model.cost_[0], model.predict(X).tolist()
    (True, [1, -1, 1, -1])
    """

    _name = "AdalineGD"
    _rule = AdalineLearner()


class AdalineSGD(TextbookClassifier):
    """The textbook's Adaline by stochastic descent: each shuffled row adds η·(y - s)·(x, 1) to (w, b).

    Parameters
    ----------
    eta : float, default=0.01
        The learning rate η.
    n_iter : int, default=50
        The number of epochs. All of them are run.
    random_state : int, numpy.random.RandomState or None, default=1
        Seeds the small normal starting weights, and the shuffling.

    Attributes
    ----------
    w_ : ndarray of shape (1 + n_features,)
        The bias, and then the weights. With more than two classes, one such row for each.
    cost_ : list of float
        The mean of ½(y - s)² over the rows of each epoch. s is a row's score.
    classes_ : ndarray
        The labels, sorted. Of two, the later one is +1.

    Examples
    --------
    >>> X, y = [[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1]
    >>> model = AdalineSGD(eta=0.01, n_iter=20).fit(X, y)
    >>> model.cost_[-1] < model.cost_[0], model.predict(X).tolist()
    (True, [1, -1, 1, -1])
    """

    _name = "AdalineSGD"
    _rule = AdalineLearner(batch_size=1)

    def _curve(self, losses: list, row_count: int) -> list:
        return [cost / row_count for cost in losses]
