"""The base classes of the linear classifiers: their weights and margins, and the fast path for one row."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from rosenblatt.engine import scoring
from rosenblatt.engine.jit import bound
from rosenblatt.engine.learner import SingleStep
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import ArrayClassifier
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.margins import margins_of
from rosenblatt.estimators.row_by_row import RowByRowClassifier
from rosenblatt.model.model import Model

_FLOAT64 = np.dtype(np.float64)
_FLOAT32 = np.dtype(np.float32)


def with_weights(model: Model, coef: ArrayLike, intercept: ArrayLike) -> Model:
    """Return a copy of a linear model with the given weights and bias. None keeps the model's own.

    The copy has no calibration, since that held only for the old weights.
    """
    assert isinstance(model.state, LinearState)
    state = model.state.restarted()
    inputs.write_weights(state, coef, intercept)
    return replace(model, state=state, task=model.task.uncalibrated(), training_score=None)


def distances(model: Any, X: Data, y: ArrayLike) -> Array:
    """Return each row's distance to a fitted classifier's boundary, negative on the wrong side for its label.

    Unlike the ``margins`` method, this also serves the textbook's classes.
    """
    if isinstance(model, ArrayClassifier):
        return margins_of(model, X, y, geometric=True)
    return model.margins(X, y, geometric=True)


def _as_list(labels: ArrayLike) -> list | None:
    """Return a plain array, list or tuple as a list, and None for any other type."""
    if type(labels) is np.ndarray:
        return labels.tolist()
    if type(labels) in (list, tuple):
        return [*labels]
    return None


class _OneRowPath:
    """What a linear classifier caches to learn or predict a single row quickly.

    On one row, the usual input checks take longer than the arithmetic. This keeps the label lookups and the
    compiled functions ready, so that a row of the expected shape and type can skip those checks.
    """

    def __init__(self, model: Model, has_feature_names: bool) -> None:
        assert isinstance(model.state, LinearState)
        self.state = model.state
        classes = model.labels.classes
        self.shape: tuple[int, int] | None = None  # of the arrays that it takes. None if it takes none
        self.classes = []
        if 2 <= len(classes) <= scoring.SINGLE_CLASSES and not has_feature_names:
            self.shape = (1, model.layout.width)
            self.classes = classes.tolist()
        self.class_numbers = {label: number for number, label in enumerate(self.classes)}
        # What ``predict`` returns for each class: an array that holds its label.
        self.predictions = [classes[number : number + 1] for number in range(len(self.classes))]
        # Compiled functions for each float type, made on first use.
        self.steps: dict[np.dtype, SingleStep | None] = {}
        self.predictors: dict[np.dtype, Callable] = {}

    def takes(self, X: Data) -> bool:
        """Return True if X is one row of floats, stored as the compiled functions need it."""
        return (
            type(X) is np.ndarray
            and X.shape == self.shape
            and (X.dtype is _FLOAT64 or X.dtype is _FLOAT32)
            and X.flags.carray
        )

    def __getstate__(self) -> dict[str, Any]:
        """Leave the compiled functions out of a pickle."""
        return {**self.__dict__, "steps": {}, "predictors": {}}


class LinearClassifier(RowByRowClassifier):
    """A classifier whose score is a weighted sum of the features, plus a bias."""

    _one_row: _OneRowPath | None = None

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if self._one_row:  # its steps have the old parameters built in
            self._one_row.steps = {}

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self._one_row = _OneRowPath(model, hasattr(self, "feature_names_in_"))

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn the weights from labelled rows. If the input is refused, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            The labels, of any one type.
        coef_init, intercept_init : array-like, optional
            The weights and the bias to start from, shaped as ``coef_`` and ``intercept_``.
            Either one overrides ``warm_start``.
        sample_weight : array-like of shape (rows,), optional
            Scales each row's step. A row of weight 0 is as if absent.

        Returns
        -------
        self

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron().fit([[-1], [1]], ["no", "yes"], coef_init=[[5]]).coef_
        array([[5.]])
        """
        start_is_given = coef_init is not None or intercept_init is not None
        going_on = bool(self.warm_start) and self.__sklearn_is_fitted__() and not start_is_given
        with self._unchanged_on_failure():
            model, rows = self._take(X, y, sample_weight, going_on)
            assert isinstance(model.state, LinearState)
            inputs.write_weights(model.state, coef_init, intercept_init)
            self._fit_model(model, rows, going_on)
        return self

    def predict(self, X: Data) -> Array:
        """Return each row's class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
            A single row is quickest as a NumPy array of floats with the shape (1, features).

        Returns
        -------
        ndarray of shape (rows,)
            One of ``classes_`` for each row.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron().fit([[-1], [1]], ["no", "yes"]).predict([[3]]).tolist()
        ['yes']
        """
        path = self._one_row
        if path and path.takes(X):
            with path.state.lock:
                weights, bias = path.state.prediction_weights()
                predictor = path.predictors.get(X.dtype)
                if predictor is None:
                    predictor = bound(scoring.predict_single, X, weights, bias, True)
                    path.predictors[X.dtype] = predictor
                class_number = predictor(X, weights, bias, self._tie_positive)
            if class_number != scoring.BROKEN:  # else the full path says what is wrong with the row
                return path.predictions[class_number].copy()
        return super().predict(X)

    def margins(self, X: Data, y: ArrayLike, geometric: bool = False) -> Array:
        """Return each row's margin, which is above 0 if the row is on the right side of the boundary.

        With two classes, the margin is the label (±1) times the score. With more, it is the score of the
        true class less the best other score.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
        y : array-like of shape (rows,)
            The true labels, each one of ``classes_``.
        geometric : bool, default=False
            Divide by the length of the weights (without the bias), which gives the distance to the boundary.

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> model = Perceptron(shuffle=False).fit([[-1], [1]], ["no", "yes"])
        >>> model.margins([[3], [1]], ["yes", "no"], geometric=True)
        array([ 3., -1.])
        """
        return margins_of(self, X, y, geometric)

    @property
    def coef_(self) -> Array:
        """The weights used to predict, of shape (1, features) for two classes, else (classes, features)."""
        return self._fitted().explanation.linear_weights.weights

    @coef_.setter
    def coef_(self, coef: ArrayLike) -> None:
        self._adopt(with_weights(self._fitted(), coef, None))

    @property
    def intercept_(self) -> Array:
        """The bias that goes with each row of ``coef_``."""
        return self._fitted().explanation.linear_weights.bias

    @intercept_.setter
    def intercept_(self, intercept: ArrayLike) -> None:
        self._adopt(with_weights(self._fitted(), None, intercept))


class OnlineClassifier(LinearClassifier):
    """A linear classifier that can also learn from a stream, one batch or one row at a time."""

    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Make one pass over the rows in the order given, going on exactly from the last state.

        If the batch is refused, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)
            A single row is quickest as a NumPy array of floats with the shape (1, features).
        y : array-like of shape (rows,)
            The labels. A class may first appear in any batch, and then starts with weights of zero.
        classes : array-like, optional
            Classes to add now, even if no row has them yet.
        sample_weight : array-like of shape (rows,), optional
            Scales each row's step. A row of weight 0 is as if absent.

        Returns
        -------
        self

        Examples
        --------
        >>> from rosenblatt import AveragedPerceptron
        >>> model = AveragedPerceptron().partial_fit([[1, 0]], ["spam"])
        >>> model.partial_fit([[0, 1], [-1, -1]], ["ham", "eggs"]).classes_.tolist()
        ['eggs', 'ham', 'spam']
        """
        path = self._one_row
        if sample_weight is None and path and path.takes(X) and self._learn_one_row(path, X, y, classes):
            return self
        return self._partial_fit(X, y, classes, sample_weight)

    def _single_step(self, like: Array) -> SingleStep | None:
        """Return a function that learns one row of the float type of ``like``, or None if there is none.

        The model's calibration is dropped, since its weights are about to change.
        """
        learner = self._learner()
        learner.check()
        self._model.task = self._model.task.uncalibrated()
        state = self._model.state
        if learner.class_weight is not None or type(state) is not learner.state_type:
            return None
        return learner.single_step(state, like)

    def _learn_one_row(self, path: _OneRowPath, X: Array, y: ArrayLike, classes: ArrayLike | None) -> bool:
        """Learn one row by the fast path, and return True.

        Return False, having learned nothing, if the row needs the full path: for a new class, or bad input.
        """
        if X.dtype not in path.steps:
            path.steps[X.dtype] = self._single_step(X)
        step = path.steps[X.dtype]
        labels = _as_list(y)
        if step is None or labels is None:
            return False
        try:
            if len(labels) != 1:
                return False
            if classes is not None and _as_list(classes) != path.classes:
                return False
            class_number = path.class_numbers[labels[0]]
        except (KeyError, TypeError, ValueError):
            return False
        with path.state.lock:
            loss = step(X, class_number)
            if loss is None:
                return False
            path.state.record(loss)
        return True
