"""What the four classifiers share: fitting, going on, and predicting."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from rosenblatt import rule
from rosenblatt.engine import loop, scoring
from rosenblatt.engine.learners import Learner
from rosenblatt.engine.rows import Array, Batch, Rows
from rosenblatt.engine.state import State, check_size
from rosenblatt.engine.steps import QUICK_CLASSES
from rosenblatt.estimators import inputs
from rosenblatt.estimators.progress import epoch_bar

_PREDICTING_THREADS = min(os.cpu_count() or 1, 4)  # scikit-learn too predicts on several, through BLAS
_DOUBLE, _SINGLE = np.dtype(np.float64), np.dtype(np.float32)


@contextmanager
def unchanged_on_failure(estimator: Any) -> Iterator[None]:
    before = dict(estimator.__dict__)
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """A subclass names its parameters, and says in ``_learner`` how it steps."""

    _averaged = False
    _state: State
    classes_: Array
    n_features_in_: int
    _one_row: tuple[int, int] | None = None
    _file_part: dict | None = None  # what the command remembers of a LIBSVM file
    tie: str = "negative"

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _plan(self) -> loop.Plan:
        return loop.Plan(
            self.max_iter, patience=None if self.n_iter_no_change == "auto" else self.n_iter_no_change
        )

    def _advise(self, batch: Batch | None) -> None:
        """Warn if the fit that has just ended is likely to disappoint."""

    def _check_params(self) -> None:
        rule.check_count("max_iter", self.max_iter)
        rule.check_choice("init", self.init, rule.Init)
        rule.check_number("validation_fraction", self.validation_fraction, below=1)
        for name in ("fit_intercept", "shuffle", "early_stopping", "warm_start"):
            rule.check_flag(name, getattr(self, name))
        if self.n_iter_no_change != "auto":
            rule.check_count("n_iter_no_change", self.n_iter_no_change)
        if isinstance(self.random_state, Integral):
            rule.check_count("random_state", self.random_state, 0)
        if isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                rule.check_number(f"class_weight[{label!r}]", weight, zero=True)
        elif self.class_weight not in (None, "balanced"):
            raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {self.class_weight!r}.")
        self._threads()

    def _threads(self, unset: int = 1) -> int:
        jobs = unset if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, int | np.integer) or jobs == 0:
            raise ValueError(f"n_jobs must be None or a whole number other than 0, not {jobs!r}.")
        return int(jobs) if jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + int(jobs))

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _start(self, classes: int, width: int, dtype: Any, order: Any) -> State:
        check_size(classes, 1)
        state = State.zeros(inputs.outputs_for(classes), width, dtype, self._averaged, order)
        if self.init == "normal":
            start = check_random_state(self.random_state).normal(0, 0.01, (len(state.bias), 1 + width))
            state.bias[:], state.weights[:] = start[:, 0] * self.fit_intercept + 0, start[:, 1:]
        return state

    def _admit(
        self, labels: Array, weights: Array | None, rows: Rows, going_on: bool, classes: Any
    ) -> tuple[State, Array]:
        """Set ``classes_`` and number the labels. The state is the model's own if no class is new."""
        present = slice(None) if weights is None else weights > 0
        found = inputs.find_classes(labels[present])
        if classes is not None and len(classes):
            found = inputs.merge_classes(inputs.find_classes(inputs.as_labels(classes)), found)
        if not going_on or inputs.merge_classes(self.classes_, found) is not self.classes_:
            self.__dict__.pop("_file_part", None)
        if going_on:
            state = self._grow(inputs.merge_classes(self.classes_, found), self.n_features_in_, slice(None))
        elif len(found):
            self.classes_, state = found, self._start(len(found), rows.width, rows.dtype, rows.weight_order)
        else:
            raise ValueError("Every row's weight is zero, so there is nothing to learn from.")
        if rows.entries > state.weights.size and not state.weights.flags[rows.weight_order]:
            state = state.copy(rows.weight_order)
        codes = np.zeros(rows.count, np.int32)
        codes[present] = inputs.class_numbers(labels[present], self.classes_)
        return state, codes

    def _grow(self, classes: Array, width: int, columns: Any) -> State:
        """The state for more classes or features. The old features move to ``columns``."""
        if classes is self.classes_ and width == self.n_features_in_:
            return self._state
        places, lone = np.searchsorted(classes, self.classes_), rule.lone_sign(self.classes_.tolist()[0])
        self.classes_, self.n_features_in_ = classes, width
        return inputs.with_classes(self._state, places, len(classes), lone, width, columns)

    def _read(self, X: Any, y: Any, sample_weight: Any, going_on: bool) -> tuple[Rows, Array, Array | None]:
        self._check_params()
        rows = inputs.as_rows(self, X, reset=not going_on)
        labels = inputs.as_labels(y, rows.count)
        weights = inputs.as_sample_weight(sample_weight, rows.count)
        if isinstance(self.class_weight, dict):
            weights = inputs.weigh_by_label(labels, weights, self.class_weight)
        return rows, labels, weights

    def _batch(self, state: State, rows: Rows, codes: Array, weights: Array | None) -> Batch:
        if self.class_weight != "balanced":
            return Batch.of(rows, codes, weights)
        places = np.minimum(codes, len(self.classes_) - 1)
        factors: Any = self._class_weights(state, np.bincount(places, weights, len(self.classes_)))
        return Batch.of(rows, codes, factors[places] * (1 if weights is None else weights))

    def _class_weights(self, state: State, totals: Array) -> Array | None:
        """Each class's weight, given the total weight of its rows among those that have just come."""
        if self.class_weight == "balanced":
            state.class_totals = (totals + np.array(state.class_totals or 0.0)).tolist()
            return inputs.balanced(np.array(state.class_totals))
        return inputs.weigh_by_label(self.classes_, None, self.class_weight) if self.class_weight else None

    def _forget(self) -> None:
        for name in ("feature_names_in_", "_file_part"):
            self.__dict__.pop(name, None)

    def fit(
        self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn from X (an array, a sparse matrix or a frame) and the labels y.

        ``coef_init`` and ``intercept_init`` give the start. ``sample_weight`` scales each row's step, and a
        row of weight 0 is as if absent. If anything is refused, the model stays as it was.
        """
        given = coef_init is not None or intercept_init is not None
        going_on = bool(self.warm_start) and self.__sklearn_is_fitted__() and not given
        with unchanged_on_failure(self):
            rows, labels, weights = self._read(X, y, sample_weight, going_on)
            state, codes = self._admit(labels, weights, rows, going_on, None)
            inputs.check_fit_classes(self.classes_, self.class_weight)
            state = state.copy() if going_on else inputs.with_start(state, coef_init, intercept_init)
            state.class_totals = []
            batch = self._batch(state, rows, codes, weights)
            if not len(batch.active):
                raise ValueError("Every row's weight is zero, so there is nothing to learn from.")
            with epoch_bar(
                type(self).__name__, len(batch.active), self.max_iter, bool(self.verbose)
            ) as watch:
                self._fit_batch(state, batch, loop.Cursor(), watch)
        return self

    def _fit_batch(self, state: State, batch: Batch, at: loop.Cursor, watch: loop.Watch | None) -> None:
        plan, learner, seed = self._plan(), self._learner(), self._seed()
        if self.early_stopping:
            tie_positive = self.tie == "positive"
            batch, plan.validation = loop.split_validation(
                batch, self.validation_fraction, seed, tie_positive
            )
        learner.begin(state, batch, partial=False)
        source = loop.InMemory(batch, seed if self._shuffles() else None, self._threads())
        self._adopt(loop.fit(state, learner, source, plan, at, watch))
        self._advise(batch)

    def _shuffles(self) -> bool:
        return bool(self.shuffle)

    def _partial_fit(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> Self:
        going_on = self.__sklearn_is_fitted__()
        with unchanged_on_failure(self):
            rows, labels, weights = self._read(X, y, sample_weight, going_on)
            state, codes = self._admit(labels, weights, rows, going_on, classes)
            learner, at = self._learner(), loop.Cursor()
            with state.all_or_nothing(rows):
                batch = self._batch(state, rows, codes, weights)
                if len(batch.active):
                    learner.begin(state, batch, partial=True)
                    loop.run_block(state, learner, batch, batch.active, at)
            if len(batch.active):
                state.record(at.loss)
            self._adopt(state)
        return self

    def _adopt(self, state: State) -> None:
        self._state = state
        # One row at a time, checking takes longer than scoring. So a plain array of the right shape skips
        # the checks, and its answer is a copy of one that is ready.
        count = len(self.classes_)
        quick = 1 < count <= QUICK_CLASSES and not hasattr(self, "feature_names_in_")
        self._one_row = (1, self.n_features_in_) if quick else None
        self._answers = [self.classes_[k : k + 1] for k in range(count * quick)]

    def _is_one_row(self, X: Any) -> bool:
        return (
            type(X) is np.ndarray
            and X.shape == self._one_row
            and (X.dtype is _DOUBLE or X.dtype is _SINGLE)
            and X.flags.carray
        )

    def _scores(self, X: Any) -> tuple[Array, Array]:
        self._fitted()
        return self._score_rows(inputs.as_rows(self, X, reset=False))

    def _score_rows(self, rows: Rows, order: Array | None = None) -> tuple[Array, Array]:
        threads = self._threads(unset=_PREDICTING_THREADS)
        return scoring.score(rows, *self._state.answer_for(rows), self.tie == "positive", order, threads)

    def decision_function(self, X: Any) -> Array:
        """The score w·x + b of each row: one number for two classes, else one for each class."""
        scores = self._scores(X)[0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Array:
        """The class of each row."""
        if self._is_one_row(X):
            weights, bias = self._state.answer()
            code = scoring.predict_single(X, weights, bias, self.tie == "positive")
            if code >= 0:
                return self._answers[code].copy()
        codes = self._scores(X)[1]
        return self.classes_.take(codes, mode="clip")  # a lone class answers on both sides

    def margins(self, X: Any, y: Any, geometric: bool = False) -> Array:
        """Each row's y·s, which is above 0 where it is on the right side.

        With more than two classes it is the true class's score less the best other. ``geometric`` divides
        by ‖w‖ (without the bias), which gives the distance to the boundary.
        """
        scores = self._scores(X)[0]
        labels = inputs.as_labels(y, len(scores))
        if inputs.merge_classes(self.classes_, inputs.find_classes(labels)) is not self.classes_:
            raise ValueError(f"y holds a label that is not among the classes {self.classes_.tolist()}.")
        codes, weights = inputs.class_numbers(labels, self.classes_), self.coef_
        if scores.shape[1] == 1:
            margins = np.where(codes, scores[:, 0], -scores[:, 0])
            lengths: np.floating | np.ndarray = np.linalg.norm(weights)
        else:
            true = np.take_along_axis(scores, codes[:, None], 1)[:, 0]
            np.put_along_axis(scores, codes[:, None], -np.inf, 1)
            margins = true - scores.max(axis=1)
            pairs, which = np.unique(np.c_[codes, scores.argmax(axis=1)], axis=0, return_inverse=True)
            lengths = np.array([np.linalg.norm(weights[a] - weights[b]) for a, b in pairs])[which.ravel()]
        if geometric and not np.all(lengths):
            raise ValueError("The weights are zero, so there is no boundary to measure a distance to.")
        return margins / lengths if geometric else margins

    def _fitted(self) -> State:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._state

    @property
    def coef_(self) -> Array:
        """The weights that predict: (1, features) for two classes, else (classes, features)."""
        return self._fitted().answer()[0]

    @coef_.setter
    def coef_(self, coef: Any) -> None:
        self._adopt(inputs.with_start(self._fitted().restarted(), coef, None))

    @property
    def intercept_(self) -> Array:
        """The bias that goes with each row of ``coef_``."""
        return self._fitted().answer()[1]

    @intercept_.setter
    def intercept_(self, intercept: Any) -> None:
        self._adopt(inputs.with_start(self._fitted().restarted(), None, intercept))

    @property
    def n_iter_(self) -> int:
        """The epochs run since the start, across ``partial_fit`` and ``warm_start``."""
        return self._fitted().passes

    @property
    def stop_reason_(self) -> str:
        """Why training ended: converged, stalled, early_stopping or max_iter. More may be added."""
        return self._fitted().stop_reason

    def __sklearn_is_fitted__(self) -> bool:
        return "_state" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
