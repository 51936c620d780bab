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


class Preset(ArrayClassifier):
    """Runs every epoch, predicts +1 at a score of 0, and does not warn."""

    _name: ClassVar[str]
    _rule: ClassVar[Learner]
    _curve_name = "cost_"

    def __init__(self, eta: float = 0.01, n_iter: int = 50, random_state: Seed = 1) -> None:
        self.eta = eta
        self.n_iter = n_iter
        self.random_state = random_state

    def _learner(self) -> Learner:
        settings = {
            "eta0": self.eta,
            "max_iter": self.n_iter,
            "random_state": self.random_state,
            "init": "normal",
        }
        return replace(self._rule, **settings)  # type: ignore[arg-type]

    @classmethod
    def _around(cls, model: Model) -> Self:
        learner: Any = model.learner
        estimator = cls(learner.eta0, learner.max_iter, learner.random_state)
        estimator._adopt(model)
        return estimator

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        setattr(self, self._curve_name, list(model.state.history))

    def _curve(self, losses: list, rows: int) -> list:
        return losses

    def fit(self, X: Data, y: ArrayLike) -> Self:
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
        both = np.c_[bias, weights]
        return both[0] if len(both) == 1 else both

    @w_.setter
    def w_(self, w: ArrayLike) -> None:
        both = np.atleast_2d(w)
        self._model = with_weights(self._fitted(), both[:, 1:], both[:, 0])

    def net_input(self, X: Data) -> Any:
        """The score w·x + b of one row, or of each of many."""
        if np.ndim(X) == 1:
            return self.net_input(np.asarray(X)[None])[0]
        return self._scores(X)

    def predict(self, X: Data) -> Any:
        """The class of one row, or of each of many. A score of 0 gives the positive class."""
        if np.ndim(X) == 1:
            return self.predict(np.asarray(X)[None])[0]
        return self._predictions(X)


class Perceptron(Preset):
    """Steps η·(y - ŷ)·(x, 1) over the rows in order. ``errors_`` counts each epoch's updates."""

    _name = "Perceptron"
    _curve_name = "errors_"
    _rule = PlainLearner(update="error", tie="positive", shuffle=False)


class AdalineGD(Preset):
    """Steps η·Σ(y - s)·(x, 1) once an epoch. ``cost_`` is ½·Σ(y - s)² before each step."""

    _name = "AdalineGD"
    _rule = AdalineLearner()


class AdalineSGD(Preset):
    """Steps η·(y - s)·(x, 1) on each shuffled row. ``cost_`` is each epoch's mean of ½(y - s)²."""

    _name = "AdalineSGD"
    _rule = AdalineLearner(batch_size=1)

    def _curve(self, losses: list, rows: int) -> list:
        return [cost / rows for cost in losses]
