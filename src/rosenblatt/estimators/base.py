"""The base classes of the estimators: holding a model, checking input, fitting and predicting."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import ClassVar, NamedTuple, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags

from rosenblatt import rule
from rosenblatt.display.progress import Display
from rosenblatt.engine.classes import find_classes, merge_classes
from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.estimators import inputs
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.array_layout import ArrayLayout
from rosenblatt.model.model import Model
from rosenblatt.options.groups import LINKS
from rosenblatt.tasks.amount.link import Link
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.task import Task
from rosenblatt.training import run
from rosenblatt.training.data.rows import Block, OneBlock, RowSource
from rosenblatt.training.watchers import ShowProgress
from rosenblatt.wording.words import Words


def warn_of(advice: Message | None) -> None:
    """Issue a learner's advice after a fit, if it has any, as a ``ConvergenceWarning``."""
    if advice:
        warnings.warn(f"{advice}.", ConvergenceWarning, stacklevel=3)


def flat_if_one_column(scores: Array) -> Array:
    """Return scores of shape (rows, outputs) as scikit-learn does: with one output, as shape (rows,)."""
    if scores.shape[1] == 1:
        return scores[:, 0]
    return scores


class EstimatorBase(BaseEstimator):
    """An estimator that keeps all that it has learned in one ``Model``."""

    _model: Model  # absent until the estimator is fitted

    def _fitted(self) -> Model:
        """Return the fitted model, or raise ``NotFittedError``."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        """Restore the estimator's attributes if the ``with`` block raises."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise


class FitInput(NamedTuple):
    """A model that is ready to be trained, and the checked rows to train it on."""

    model: Model
    rows: OneBlock


class ArrayEstimator(EstimatorBase):
    """An estimator whose input is a matrix of numbers, dense or sparse."""

    n_features_in_: int

    def _learner(self) -> Learner:
        """Return the engine's learner that the estimator's current parameters describe."""
        raise NotImplementedError

    def _as_model(self) -> Model:
        """Return the fitted model with the estimator's current parameters, as it is to be saved."""
        return replace(self._fitted(), learner=self._learner())

    def _adopt(self, model: Model) -> None:
        """Make ``model`` the estimator's fitted model, and set the attributes that describe its input."""
        self._model = model
        self.n_features_in_ = model.layout.width
        if isinstance(model.layout, ArrayLayout) and model.layout.names:
            self.feature_names_in_ = np.array(model.layout.names, object)

    def _task_for(self, y: Array, weights: Array | None, going_on: bool, classes: ArrayLike | None) -> Task:
        """Return the task for the labels ``y``: the classes to tell apart, or the amount to predict.

        ``y`` holds only the labels of rows with a weight above 0. ``going_on`` means that training continues
        from the fitted model, whose classes are then kept. ``classes`` names further ones.
        """
        raise NotImplementedError

    def _model_for(self, learner: Learner, task: Task, width: int, like: Rows, going_on: bool) -> Model:
        """Return the model to train: a new one, or if ``going_on`` the fitted one with any new classes.

        A new model has ``width`` features, and its weights take the float type and memory layout that suit
        the rows ``like``. A continued model shares its weights with the fitted one, unless it gains a class.
        """
        if not going_on:
            names = None
            if hasattr(self, "feature_names_in_"):
                names = list(self.feature_names_in_)
            return run.started(learner, ArrayLayout(width, names), task, like.dtype, like.weight_order)
        model = run.grown(self._model, self._model.layout, task)
        state = learner.continued(model.state)
        # A calibration holds only for the weights that it was fitted to.
        return replace(
            model, learner=learner, state=state, task=model.task.uncalibrated(), training_score=None
        )

    def _take(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        going_on: bool,
        classes: ArrayLike | None = None,
    ) -> FitInput:
        """Check the parameters and the arguments of a fit, and return the model and the rows to train on.

        If ``going_on``, training starts from the fitted model. ``classes`` names classes that y may lack.
        """
        learner = self._learner()
        learner.check()
        rows = inputs.as_rows(self, X, reset=not going_on)
        labels = inputs.as_labels(y, rows.count)
        weights = inputs.as_sample_weight(sample_weight, labels, learner.class_weight)

        # A row of weight 0 is as if absent, so its label must not become a class.
        counted: slice | Array = slice(None)
        counted_weights = None
        if weights is not None:
            counted = weights > 0
            counted_weights = weights[counted]
        task = self._task_for(labels[counted], counted_weights, going_on, classes)
        model = self._model_for(learner, task, rows.width, rows, going_on)
        model.state = model.state.suited_to(rows)

        counted_targets = model.task.targets_from(labels[counted])
        targets = np.zeros(rows.count, counted_targets.dtype)
        targets[counted] = counted_targets
        return FitInput(model, OneBlock(Block(rows, targets, weights=weights), model.task.strata))

    def _scored(self, X: Data, model: Model) -> Scored:
        """Check the rows of X, and return the model's scores and predictions for them."""
        return model.score(inputs.as_rows(self, X, reset=False))

    def _scores(self, X: Data) -> Array:
        """Return the fitted model's scores for X, of shape (rows,) or with many classes (rows, classes)."""
        return flat_if_one_column(self._scored(X, self._fitted()).scores)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class ArrayClassifier(ClassifierMixin, ArrayEstimator):
    """An estimator on arrays that predicts classes. The textbook's classes derive from it too."""

    classes_: Array

    def _adopt(self, model: Model) -> None:
        self.classes_ = model.labels.classes
        super()._adopt(model)

    def _task_for(self, y: Array, weights: Array | None, going_on: bool, classes: ArrayLike | None) -> Task:
        batch_classes = find_classes(y)
        if classes is not None and len(classes):
            declared = find_classes(inputs.as_labels(classes))
            batch_classes = merge_classes(declared, batch_classes)
        if going_on:
            known = self._model.labels
            if merge_classes(known.classes, batch_classes) is known.classes:  # no class is new
                return self._model.task
            return Classes.of(known.merged(Labels.of(batch_classes)))
        if not len(batch_classes):
            raise Refusal("no_weight")
        return Classes.of(Labels.of(batch_classes))

    def _predictions(self, X: Data) -> Array:
        """Return each row's class by its score alone, whatever cutoff the model has."""
        model = self._fitted()  # once, since another thread may replace it by one with more classes
        verdicts = model.task.uncalibrated().decide(self._scored(X, model))
        if verdicts.gives_several:  # as the ``estimator_`` of a table's model may
            return verdicts.predicted.astype(int)
        return model.labels.classes[verdicts.predicted]


class LearnerEstimator(ArrayEstimator):
    """An estimator on arrays whose parameters are the settings of one of the engine's learners.

    A subclass sets ``_learner_type``, and declares each of that learner's settings as a dataclass field.
    """

    _learner_type: ClassVar[type[Learner]]

    def _learner(self) -> Learner:
        names = self._learner_type.setting_names()
        # A regressor has no class_weight, though its learner may.
        settings = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return self._learner_type(**settings)

    @classmethod
    def _with_settings_of(cls, learner: Learner) -> Self:
        """Return an unfitted estimator whose parameters are the learner's settings."""
        names = [field.name for field in fields(cls) if hasattr(learner, field.name)]  # a link is the task's
        return cls(**{name: getattr(learner, name) for name in names})

    @classmethod
    def _around(cls, model: Model) -> Self:
        """Return a fitted estimator that holds ``model``."""
        estimator = cls._with_settings_of(model.learner)
        estimator._adopt(model)
        return estimator

    def _fit_model(self, model: Model, rows: RowSource, going_on: bool) -> None:
        """Train ``model`` on the rows to the end, and make it the estimator's fitted model."""
        model.task.check_fit(model.learner.class_weight)
        if going_on:  # the fitted model must survive a failure
            model.state = model.state.copy()
        model.state.class_totals = []
        watchers = []
        if model.learner.verbose:
            watchers.append(ShowProgress(Display(Words("en")), type(self).__name__))
        advice = run.fit(model, rows, watchers=watchers)
        self._adopt(model)
        warn_of(advice)

    def _partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> Self:
        """Learn one batch of a stream, starting from the fitted model if there is one."""
        with self._unchanged_on_failure():
            model, rows = self._take(X, y, sample_weight, self.__sklearn_is_fitted__(), classes)
            run.one_pass(model, rows)
            self._adopt(model)
        return self

    @property
    def n_iter_(self) -> int:
        """The number of epochs, or of a neuron's steps, summed over all calls since the model was new."""
        return self._fitted().state.passes

    @property
    def stop_reason_(self) -> str:
        """Why training ended: "converged", "stalled", "early_stopping" or "max_iter".

        For a neuron it is "solved" or "unsolved". Later releases may add reasons.
        """
        return self._fitted().state.stop_reason


class ClassPredictor(LearnerEstimator, ArrayClassifier):
    """The prediction methods that all public classifiers on arrays have."""

    def decision_function(self, X: Data) -> Array:
        """Return each row's score.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,) for two classes, else (rows, classes)
            With two classes, a score above 0 means ``classes_[1]``. With more, the highest score wins.

        Examples
        --------
        >>> from rosenblatt import Perceptron
        >>> Perceptron(shuffle=False).fit([[-1], [1]], ["no", "yes"]).decision_function([[3]])
        array([6.])
        """
        return self._scores(X)

    def predict(self, X: Data) -> Array:
        """Return each row's class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,)
            One of ``classes_`` for each row.

        Examples
        --------
        >>> from rosenblatt import LogisticNeuron
        >>> LogisticNeuron().fit([[-1], [1]], ["no", "yes"]).predict([[3]]).tolist()
        ['yes']
        """
        return self._predictions(X)


class Regressor(RegressorMixin, LearnerEstimator):
    """An estimator on arrays that predicts an amount."""

    link: str

    @classmethod
    def _around(cls, model: Model) -> Self:
        assert isinstance(model.task, Amount)
        estimator = super()._around(model)
        estimator.link = model.task.link.name
        return estimator

    def _task_for(self, y: Array, weights: Array | None, going_on: bool, classes: ArrayLike | None) -> Task:
        if not len(y):
            raise Refusal("no_weight")
        rule.check_choice("link", self.link, LINKS)
        if going_on and self.link != cast(Amount, self._model.task).link.name:
            raise ValueError("The link cannot change in partial_fit. Call fit to start anew.")
        return cast(Amount, Amount.from_array(y, None, weights).task).linked(Link(self.link))

    def predict(self, X: Data) -> Array:
        """Return each row's amount.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (rows, features)

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from rosenblatt import LinearNeuron
        >>> LinearNeuron(alpha=0).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(2)
        array([7.])
        """
        model = self._fitted()
        scores = self._scored(X, model).scores
        return model.task.predicted(scores, tie_positive=False)
