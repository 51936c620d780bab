"""What the linear classifiers add: weights, margins, and the quick way for one row."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from rosenblatt.engine import classes as labelling
from rosenblatt.engine import scoring
from rosenblatt.engine.jit import bound
from rosenblatt.engine.learner import SingleStep
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import ArrayClassifier, Classifier
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.model.model import Model

_DOUBLE = np.dtype(np.float64)
_SINGLE = np.dtype(np.float32)


def with_weights(model: Model, coef: ArrayLike, intercept: ArrayLike) -> Model:
    """Return the model with other weights. Its calibration would not hold for them."""
    assert isinstance(model.state, LinearState)
    state = inputs.with_start(model.state.restarted(), coef, intercept)
    return replace(model, state=state, task=model.task.uncalibrated())


def margins(estimator: ArrayClassifier, X: Data, y: ArrayLike, geometric: bool) -> Array:
    scores = estimator._scored(X, estimator._fitted()).scores
    classes = estimator.classes_
    labels = inputs.as_labels(y, len(scores))
    if labelling.merge_classes(classes, labelling.find_classes(labels)) is not classes:
        raise ValueError(f"y holds a label that is not among the classes {classes.tolist()}.")
    codes = labelling.engine_labels(labelling.class_numbers(labels, classes), classes)
    if scores.shape[1] == 1:
        found = np.where(codes, scores[:, 0], -scores[:, 0])
    else:
        true = np.take_along_axis(scores, codes[:, None], 1)[:, 0]
        np.put_along_axis(scores, codes[:, None], -np.inf, 1)
        found = true - scores.max(axis=1)
    if not geometric:
        return found
    weights = estimator._fitted().explanation.linear_weights.weights
    lengths: Any = np.linalg.norm(weights)
    if scores.shape[1] > 1:
        pairs, which = np.unique(np.c_[codes, scores.argmax(axis=1)], axis=0, return_inverse=True)
        lengths = np.array([np.linalg.norm(weights[a] - weights[b]) for a, b in pairs])[which.ravel()]
    if not np.all(lengths):
        raise ValueError("The weights are zero, so there is no boundary to measure a distance to.")
    return found / lengths


def distances(model: Any, X: Data, y: ArrayLike) -> Array:
    """Return geometric margins, also for the textbook's classes, which have no such method."""
    return (
        margins(model, X, y, True)
        if isinstance(model, ArrayClassifier)
        else model.margins(X, y, geometric=True)
    )


def _listed(labels: ArrayLike) -> list | None:
    if type(labels) is np.ndarray:
        return labels.tolist()
    return [*labels] if type(labels) in (list, tuple) else None


class _OneRow:
    """The quick way for a plain array of one row, for which the usual checks take longer than the score."""

    def __init__(self, model: Model, named: bool) -> None:
        assert isinstance(model.state, LinearState)
        self.state = model.state
        classes = model.labels.classes
        quick = 1 < len(classes) <= scoring.SINGLE_CLASSES and not named
        self.shape = (1, model.layout.width) if quick else None
        self.classes = classes.tolist() if quick else []
        self.numbers = {label: k for k, label in enumerate(self.classes)}
        self.answers = [classes[k : k + 1] for k in range(len(self.classes))]
        self.steps: dict[np.dtype, SingleStep | None] = {}
        self.predictors: dict[np.dtype, Callable] = {}

    def takes(self, X: Data) -> bool:
        return (
            type(X) is np.ndarray
            and X.shape == self.shape
            and (X.dtype is _DOUBLE or X.dtype is _SINGLE)
            and X.flags.carray
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "steps": {}, "predictors": {}}


class LinearClassifier(Classifier):
    _one_row: _OneRow | None = None

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if self._one_row:  # its steps have the old parameters built in
            self._one_row.steps = {}

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self._one_row = _OneRow(model, hasattr(self, "feature_names_in_"))

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from X (an array, a sparse matrix or a frame) and the labels y.

        ``coef_init`` and ``intercept_init`` give the start. ``sample_weight`` scales each row's step, and a
        row of weight 0 is as if absent. If anything is refused, the model stays as it was.
        """
        given = coef_init is not None or intercept_init is not None
        going_on = bool(self.warm_start) and self.__sklearn_is_fitted__() and not given
        with self._unchanged_on_failure():
            model, rows = self._take(X, y, sample_weight, going_on)
            assert isinstance(model.state, LinearState)
            inputs.with_start(model.state, coef_init, intercept_init)
            self._fit_model(model, rows, going_on)
        return self

    def _single_step(self, like: Array) -> SingleStep | None:
        learner = self._learner()
        learner.check()
        self._model.task = self._model.task.uncalibrated()
        state = self._model.state
        if learner.class_weight is not None or type(state) is not learner.state_type:
            return None
        return learner.single_step(state, like)

    def _step_once(self, quick: _OneRow, X: Array, y: ArrayLike, classes: ArrayLike | None) -> bool:
        """Learn one row of a known class. The full path takes a new class, or explains a fault."""
        if X.dtype not in quick.steps:
            quick.steps[X.dtype] = self._single_step(X)
        step = quick.steps[X.dtype]
        labels = _listed(y)
        try:
            if (
                not step
                or len(labels or ()) != 1
                or (classes is not None and _listed(classes) != quick.classes)
            ):
                return False
            label = quick.numbers[labels[0]]  # type: ignore[index]
        except (KeyError, TypeError, ValueError):
            return False
        with quick.state.lock:
            loss = step(X, label)
            if loss is not None:
                quick.state.record(loss)
        return loss is not None

    def predict(self, X: Data) -> Array:
        """Return the class of each row."""
        quick = self._one_row
        if quick and quick.takes(X):
            with quick.state.lock:
                weights, bias = quick.state.prediction_weights()
                predictor = quick.predictors.get(X.dtype)
                if predictor is None:
                    predictor = quick.predictors[X.dtype] = bound(
                        scoring.predict_single, X, weights, bias, True
                    )
                code = predictor(X, weights, bias, self._tie_positive)
            if code != scoring.BROKEN:
                return quick.answers[code].copy()
        return super().predict(X)

    def margins(self, X: Data, y: ArrayLike, geometric: bool = False) -> Array:
        """Return each row's y·s, which is above 0 where it is on the right side.

        With more than two classes it is the true class's score less the best other. ``geometric`` divides
        by ‖w‖ (without the bias), which gives the distance to the boundary.
        """
        return margins(self, X, y, geometric)

    @property
    def coef_(self) -> Array:
        """The weights that predict: (1, features) for two classes, else (classes, features)."""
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
    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Make one pass over the rows in the order given, going on from the last state.

        ``classes`` is optional: a class may first appear in any batch. A refused batch changes nothing.
        """
        quick = self._one_row
        if sample_weight is None and quick and quick.takes(X) and self._step_once(quick, X, y, classes):
            return self
        return self._partial_fit(X, y, classes, sample_weight)
