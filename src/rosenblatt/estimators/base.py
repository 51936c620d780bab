"""What the estimators of arrays share: taking in rows, fitting, going on, and predicting."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import Tags

from rosenblatt import rule
from rosenblatt.display.progress import Display
from rosenblatt.engine import classes as labelling
from rosenblatt.engine.learner import Learner, Seed
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.estimators import inputs
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.array_layout import ArrayLayout
from rosenblatt.model.model import Model
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.task import Task
from rosenblatt.training import run
from rosenblatt.training.data.rows import Block, OneBlock, RowSource
from rosenblatt.training.watchers import ShowProgress
from rosenblatt.wording.words import Words


def warn_of(advice: Message | None) -> None:
    if advice:
        warnings.warn(f"{advice}.", ConvergenceWarning, stacklevel=3)


class EstimatorBase(BaseEstimator):
    _model: Model

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise


class Taken(NamedTuple):
    model: Model
    rows: OneBlock


class ArrayEstimator(EstimatorBase):
    n_features_in_: int

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _as_model(self) -> Model:
        return replace(self._fitted(), learner=self._learner())

    def _adopt(self, model: Model) -> None:
        self._model = model
        self.n_features_in_ = model.layout.width
        if isinstance(model.layout, ArrayLayout) and model.layout.names:
            self.feature_names_in_ = np.array(model.layout.names, object)

    def _task_for(self, y: Array, weights: Array | None, going_on: bool, classes: ArrayLike | None) -> Task:
        """Return the task for these labels, all of which have some weight."""
        raise NotImplementedError

    def _model_for(self, learner: Learner, task: Task, width: int, like: Rows, going_on: bool) -> Model:
        """Return the model to train. It shares the fitted state if no class is new."""
        if not going_on:
            names = getattr(self, "feature_names_in_", None)
            layout = ArrayLayout(width, None if names is None else list(names))
            return run.started(learner, layout, task, like.dtype, like.weight_order)
        model = run.grown(self._model, self._model.layout, task)
        # A calibration holds for the weights that it was fitted to.
        return replace(
            model, learner=learner, state=learner.continued(model.state), task=model.task.uncalibrated()
        )

    def _take(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        going_on: bool,
        classes: ArrayLike | None = None,
    ) -> Taken:
        learner = self._learner()
        learner.check()
        rows = inputs.as_rows(self, X, not going_on)
        labels = inputs.as_labels(y, rows.count)
        weights = inputs.as_sample_weight(sample_weight, labels, learner.class_weight)
        present = slice(None) if weights is None else weights > 0
        task = self._task_for(
            labels[present], None if weights is None else weights[present], going_on, classes
        )
        model = self._model_for(learner, task, rows.width, rows, going_on)
        model.state = model.state.suited_to(rows)
        known = model.task.targets_from(labels[present])
        targets = np.zeros(rows.count, known.dtype)
        targets[present] = known
        return Taken(model, OneBlock(Block(rows, targets, weights=weights), model.task.strata))

    def _scored(self, X: Data, model: Model) -> Scored:
        return model.score(inputs.as_rows(self, X, reset=False))

    def _scores(self, X: Data) -> Array:
        scores = self._scored(X, self._fitted()).scores
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class ArrayClassifier(ClassifierMixin, ArrayEstimator):
    classes_: Array

    def _adopt(self, model: Model) -> None:
        self.classes_ = model.labels.classes
        super()._adopt(model)

    def _task_for(self, y: Array, weights: Array | None, going_on: bool, classes: ArrayLike | None) -> Task:
        found = labelling.find_classes(y)
        if classes is not None and len(classes):
            found = labelling.merge_classes(labelling.find_classes(inputs.as_labels(classes)), found)
        if going_on:
            known = self._model.labels
            is_new = labelling.merge_classes(known.classes, found) is not known.classes
            return Classes.of(known.merged(Labels.of(found))) if is_new else self._model.task
        if not len(found):
            raise Refusal("no_weight")
        return Classes.of(Labels.of(found))

    def _predictions(self, X: Data) -> Array:
        model = self._fitted()  # once, since another thread may replace it by one with more classes
        return model.labels.classes[model.task.uncalibrated().decide(self._scored(X, model)).predicted]


class HoldsLearner(ArrayEstimator):
    """A subclass names its learner, and declares that learner's settings as its fields."""

    _learner_type: ClassVar[type[Learner]]

    def _learner(self) -> Learner:
        return self._learner_type(
            **{
                name: getattr(self, name)
                for name in self._learner_type.setting_names()
                if hasattr(self, name)
            }
        )

    @classmethod
    def _with_settings_of(cls, learner: Learner) -> Self:
        return cls(**{field.name: getattr(learner, field.name) for field in fields(cls)})

    @classmethod
    def _around(cls, model: Model) -> Self:
        estimator = cls._with_settings_of(model.learner)
        estimator._adopt(model)
        return estimator

    def _fit_model(self, model: Model, rows: RowSource, going_on: bool) -> None:
        model.task.check_fit(model.learner.class_weight)
        if going_on:
            model.state = model.state.copy()
        model.state.class_totals = []
        shown = [ShowProgress(Display(Words("en")), type(self).__name__)] if model.learner.verbose else []
        advice = run.fit(model, rows, watchers=shown)
        self._adopt(model)
        warn_of(advice)

    def _partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> Self:
        with self._unchanged_on_failure():
            model, rows = self._take(X, y, sample_weight, self.__sklearn_is_fitted__(), classes)
            run.one_pass(model, rows)
            self._adopt(model)
        return self

    @property
    def n_iter_(self) -> int:
        """The epochs run since the start, across ``partial_fit`` and ``warm_start``."""
        return self._fitted().state.passes

    @property
    def stop_reason_(self) -> str:
        """Why training ended: converged, stalled, early_stopping or max_iter; for a neuron, solved or
        unsolved.
        """
        return self._fitted().state.stop_reason


class ClassPredictor(HoldsLearner, ArrayClassifier):
    def decision_function(self, X: Data) -> Array:
        """Return each row's score: one number for two classes, else one for each class."""
        return self._scores(X)

    def predict(self, X: Data) -> Array:
        """Return the class of each row."""
        return self._predictions(X)


class Regressor(RegressorMixin, HoldsLearner):
    def _task_for(self, y: Array, weights: Array | None, going_on: bool, classes: ArrayLike | None) -> Task:
        if not len(y):
            raise Refusal("no_weight")
        return Amount.from_array(y, None, weights).task

    def predict(self, X: Data) -> Array:
        """Return each row's amount."""
        return self._scores(X)


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassPredictor):
    """What the classifiers that learn row by row share."""

    max_iter: int = 10
    fit_intercept: bool = True
    shuffle: bool = True
    random_state: Seed = 0
    class_weight: dict | str | None = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: int | Literal["auto"] = "auto"
    warm_start: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def _tie_positive(self) -> bool:
        return False

    def _scored(self, X: Data, model: Model) -> Scored:
        """``tie`` and ``n_jobs`` take effect as soon as they are set."""
        return model.score(
            inputs.as_rows(self, X, reset=False), tie_positive=self._tie_positive, n_jobs=self.n_jobs
        )


@dataclass(eq=False, repr=False, kw_only=True)
class CountsUpdates(Classifier):
    """What the perceptrons share."""

    eta0: float = 1.0
    update: rule.Update = "margin"
    min_margin: float = 0.0
    tie: rule.Tie = "negative"
    multi_class: rule.MultiClass = "joint"

    @property
    def _tie_positive(self) -> bool:
        return self.tie == "positive"

    @property
    def updates_(self) -> list[int]:
        """The number of updates in each epoch, or in each of the latest 10,000 calls to ``partial_fit``."""
        return list(self._fitted().state.history)
