"""The plain, averaged and pocket perceptrons. docs/estimators.md describes every parameter."""

import warnings
from dataclasses import replace
from operator import attrgetter
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from rosenblatt import rule
from rosenblatt.engine.learners import PerceptronLearner, PocketLearner
from rosenblatt.engine.loop import Plan
from rosenblatt.engine.rows import Batch
from rosenblatt.engine.state import State
from rosenblatt.engine.steps import single_step
from rosenblatt.estimators.base import LinearClassifier

_step_settings = attrgetter(
    "eta0", "min_margin", "update", "tie", "fit_intercept", "multi_class", "class_weight"
)
# scikit-learn reads defaults from each signature, so classes that differ in one repeat the others.
_NOT_SHARED = ("self", "__class__", "tol")


class _MistakeDriven(LinearClassifier):
    _learner_type = PerceptronLearner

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
        self.update = update
        self.min_margin = min_margin
        self.tie = tie
        self.init = init
        self.multi_class = multi_class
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
        rule.check_number("eta0", self.eta0)
        rule.check_number("min_margin", self.min_margin, zero=True)
        rule.check_choice("update", self.update, rule.Update)
        rule.check_choice("tie", self.tie, rule.Tie)
        rule.check_choice("multi_class", self.multi_class, rule.MultiClass)
        if self.min_margin and self.update == "error":
            raise ValueError("min_margin needs update='margin': update='error' looks only at the prediction.")

    def _learner(self) -> PerceptronLearner:
        return self._learner_type(
            eta=float(self.eta0),
            min_margin=float(self.min_margin),
            on_error=self.update == "error",
            tie_positive=self.tie == "positive",
            intercept=bool(self.fit_intercept),
            joint=self.multi_class == "joint",
        )

    @property
    def updates_(self) -> list[int]:
        """The number of updates in each epoch, or in each of the latest 10,000 calls to ``partial_fit``."""
        return list(self._fitted().history)


class _Online(_MistakeDriven):
    def _adopt(self, state: State) -> None:
        super()._adopt(state)
        self._quick: tuple | None = None

    def _quick_step(self, X: Any, y: Any, classes: Any) -> bool:
        """Learn one row of a known class without the checks that the last call has passed already."""
        state = self._state
        quick = self._quick
        if quick is None or quick[0] != _step_settings(self):
            if self.class_weight is not None:
                return False
            self._check_params()
            known = self.classes_.tolist()
            numbers = {label: k for k, label in enumerate(known)}
            quick = self._quick = _step_settings(self), self._learner().rule(len(state.bias)), numbers, known
        _, step_rule, numbers, known = quick
        try:
            if classes is not None and _listed(classes) != known:
                return False
            (label,) = _listed(y)
            updates = single_step(X, numbers[label], state.model, state.steps, step_rule)
        except (KeyError, TypeError, ValueError):  # the full path takes a new class, or explains the fault
            return False
        if updates >= 0:
            state.steps += 1
            state.record(updates)
        return updates >= 0

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over the rows in the order given, going on from the last state.

        ``classes`` is optional: a class may first appear in any batch. A refused batch changes nothing.
        """
        if sample_weight is None and self._is_one_row(X) and self._quick_step(X, y, classes):
            return self
        return self._partial_fit(X, y, classes, sample_weight)


def _listed(labels: Any) -> Any:
    return (
        labels.tolist()
        if type(labels) is np.ndarray
        else [*labels]
        if type(labels) in (list, tuple)
        else None
    )


class Perceptron(_Online):
    """Rosenblatt's perceptron: the last weights. It separates whatever is separable.

    >>> model = Perceptron(shuffle=False).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> model.coef_, model.intercept_, model.stop_reason_
    (array([[3., 2.]]), array([-4.]), 'converged')
    """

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
        random_state: Any = 0,
        class_weight: dict | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: Any = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        tol: float | None = 0.02,
    ) -> None:
        super().__init__(**{name: value for name, value in locals().items() if name not in _NOT_SHARED})
        self.tol = tol

    def _check_params(self) -> None:
        super()._check_params()
        if self.tol is not None:
            rule.check_number("tol", self.tol, zero=True, below=1)

    def _plan(self) -> Plan:
        return replace(super()._plan(), tol=None if self.early_stopping else self.tol)

    def _advise(self, batch: Batch | None) -> None:
        if self.stop_reason_ in ("stalled", "max_iter"):
            longer = "set tol=None" if self.stop_reason_ == "stalled" else "raise max_iter"
            warnings.warn(
                f"Perceptron did not converge ({self.stop_reason_}): epoch {self.n_iter_} still made "
                f"{self.updates_[-1]:,} updates. If the classes overlap, use AveragedPerceptron. "
                f"If they may be separable, scale the features or {longer}.",
                ConvergenceWarning,
                stacklevel=4,
            )


class AveragedPerceptron(_Online):
    """The mean of the weights after every step (Freund and Schapire, 1999). The choice for real data.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]
    >>> model = AveragedPerceptron(max_iter=2, shuffle=False).fit(X, y)
    >>> model.coef_, model.intercept_
    (array([[0.75 , 0.375]]), array([-1.125]))
    """

    _averaged = True


class PocketPerceptron(_MistakeDriven):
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
        random_state: Any = 0,
        class_weight: dict | str | None = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: Any = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(**{name: value for name, value in locals().items() if name not in _NOT_SHARED})
