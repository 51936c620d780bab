"""The kernel perceptron. docs/estimators.md describes every parameter."""

from dataclasses import dataclass, field
from typing import Any, Self, cast

from rosenblatt import rule
from rosenblatt.engine.learners.dual import BUDGET, KernelLearner
from rosenblatt.engine.learners.support import SupportState
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import linear
from rosenblatt.estimators.base import CountsUpdates, warn_of
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.messages import Message


@dataclass(eq=False, repr=False, kw_only=True)
class KernelPerceptron(CountsUpdates):
    """A perceptron whose score is a weighted sum of similarities to the rows that it got wrong.

    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> KernelPerceptron().fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    _learner_type = KernelLearner
    kernel: rule.KernelName = field(default="rbf", kw_only=False)
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 1
    min_margin: float = 1
    max_iter: int = 5
    budget: int | None = BUDGET
    fit_intercept: bool | str = "auto"  # type: ignore[assignment]

    def fit(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from X (an array, a sparse matrix or a frame) and the labels y."""
        going_on = bool(self.warm_start) and self.__sklearn_is_fitted__()
        with self._unchanged_on_failure():
            self._fit_model(*self._take(X, y, sample_weight, going_on), going_on)
        return self

    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Make one pass over the rows in the order given. The first batch settles ``gamma_``."""
        before = self._support_state.size if self.__sklearn_is_fitted__() else 0
        self._partial_fit(X, y, classes, sample_weight)
        if self._support_state.size > before:
            warn_of(self._model.learner.advice(self._model.state, None))
        return self

    @property
    def _support_state(self) -> SupportState:
        return cast(SupportState, self._fitted().state)

    def margins(self, X: Data, y: ArrayLike) -> Array:
        """Each row's y·s; with more than two classes, the true class's score less the best other."""
        return linear.margins(self, X, y, geometric=False)

    @property
    def support_vectors_(self) -> Any:
        """The distinct rows that caused an update. Sparse only if the input was sparse and wide."""
        return self._support_state.support.matrix.copy()

    @property
    def dual_coef_(self) -> Array:
        """The mean of α·y over all steps: (1, support vectors) for two classes, else a row for each class."""
        return self._support_state.mean()[0].T

    @property
    def intercept_(self) -> Array:
        """The bias that goes with each row of ``dual_coef_``."""
        return self._support_state.mean()[1]

    @property
    def gamma_(self) -> float:
        """The number that ``gamma`` stands for."""
        return self._support_state.gamma

    @property
    def coef_(self) -> Array:
        """Not offered: see ``dual_coef_``."""
        raise AttributeError(str(Message("no_weights", algorithm="KernelPerceptron")))
