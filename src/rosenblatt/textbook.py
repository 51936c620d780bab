"""The signatures that courses use, as presets over the same engine as the estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from rosenblatt import rule
from rosenblatt.engine import loop
from rosenblatt.estimators import adaline, perceptron
from rosenblatt.estimators.base import LinearClassifier

__all__ = ["AdalineGD", "AdalineSGD", "Perceptron", "averaged_perceptron", "plot_decision_regions"]


class _AsTaught(LinearClassifier):
    """Runs every epoch, predicts +1 at a score of 0, and does not warn."""

    tie = "positive"

    def _plan(self) -> loop.Plan:
        return loop.Plan(self.max_iter, run_out=True)

    def _advise(self, batch: Any) -> None:
        pass


class _TaughtPerceptron(_AsTaught, perceptron.Perceptron):
    pass


class _TaughtAdaline(_AsTaught, adaline.Adaline):
    pass


class _Preset(ClassifierMixin, BaseEstimator):
    _name: str
    _curve_name = "cost_"
    _model: Any

    def __init__(self, eta: float = 0.01, n_iter: int = 50, random_state: Any = 1) -> None:
        self.eta = eta
        self.n_iter = n_iter
        self.random_state = random_state

    def _fit(self, kind: type, X: Any, y: Any, **settings: Any) -> Any:
        rule.check_number("eta", self.eta)
        rule.check_count("n_iter", self.n_iter)
        model = kind(
            eta0=self.eta, max_iter=self.n_iter, random_state=self.random_state, init="normal", **settings
        )
        self._model = model.fit(X, y)
        self.classes_ = model.classes_
        return model

    def _curve(self) -> list:
        self._fitted()
        return getattr(self, self._curve_name)

    def _fitted(self) -> Any:
        if not hasattr(self, "_model"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    @property
    def w_(self) -> np.ndarray:
        """The bias, then the weights. With more than two classes, one such row for each."""
        both = np.c_[self._fitted().intercept_, self._fitted().coef_]
        return both[0] if len(both) == 1 else both

    @w_.setter
    def w_(self, w: Any) -> None:
        both = np.atleast_2d(w)
        self._fitted().coef_, self._model.intercept_ = both[:, 1:], both[:, 0]

    def net_input(self, X: Any) -> Any:
        """The score w·x + b of one row, or of each of many."""
        return _one_or_many(self._fitted().decision_function, X)

    def predict(self, X: Any) -> Any:
        """The class of one row, or of each of many. A score of 0 gives the positive class."""
        return _one_or_many(self._fitted().predict, X)


def _restore(name: str, settings: dict, model: LinearClassifier, curve: list) -> _Preset:
    preset = {kind._name: kind for kind in (Perceptron, AdalineGD, AdalineSGD)}[name](**settings)
    model.tie = "positive"
    preset._model, preset.classes_ = model, model.classes_
    setattr(preset, preset._curve_name, list(curve))
    return preset


def _one_or_many(method: Any, X: Any) -> Any:
    return method(np.asarray(X)[None])[0] if np.ndim(X) == 1 else method(X)


class Perceptron(_Preset):
    """Steps η·(y - ŷ)·(x, 1) over the rows in order. ``errors_`` counts each epoch's updates."""

    _name, _curve_name = "Perceptron", "errors_"

    def fit(self, X: Any, y: Any) -> Self:
        self.errors_ = self._fit(
            _TaughtPerceptron, X, y, update="error", tie="positive", shuffle=False
        ).updates_
        return self


class AdalineGD(_Preset):
    """Steps η·Σ(y - s)·(x, 1) once an epoch. ``cost_`` is ½·Σ(y - s)² before each step."""

    _name = "AdalineGD"

    def fit(self, X: Any, y: Any) -> Self:
        self.cost_ = self._fit(_TaughtAdaline, X, y).cost_
        return self


class AdalineSGD(_Preset):
    """Steps η·(y - s)·(x, 1) on each shuffled row. ``cost_`` is each epoch's mean of ½(y - s)²."""

    _name = "AdalineSGD"

    def fit(self, X: Any, y: Any) -> Self:
        self.cost_ = [cost / len(y) for cost in self._fit(_TaughtAdaline, X, y, batch_size=1).cost_]
        return self


def averaged_perceptron(X_train: Any, y_train: Any, X_test: Any, n_epochs: int = 10) -> list[int]:
    """Predict ±1 for ``X_test`` by the mean weights over ``n_epochs`` passes in order. A score of 0 gives -1.

    >>> averaged_perceptron([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1], [[0, 1], [0, -1]])
    [1, -1]
    """
    model = perceptron.AveragedPerceptron(max_iter=n_epochs, shuffle=False)
    labels = set(np.ravel(y_train).tolist())
    if len(labels) > 2:
        raise ValueError(f"averaged_perceptron takes two classes, but y_train has {len(labels)}.")
    for _ in range(n_epochs if len(labels) == 1 else 0):
        model.partial_fit(X_train, y_train)  # fit refuses a single class
    if not model.__sklearn_is_fitted__():
        model.fit(X_train, y_train)
    return [1 if score > 0 else -1 for score in model.decision_function(X_test)] if len(X_test) else []


def plot_decision_regions(X: Any, y: Any, classifier: Any, resolution: float = 0.02) -> Any:
    """Draw a classifier's regions in red and blue on the current axes, padded by 1, and return the axes."""
    from rosenblatt.views.regions import textbook_regions

    return textbook_regions(X, y, classifier, resolution)
