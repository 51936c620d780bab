"""The classifier for tables of mixed columns."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from rosenblatt import rule
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.table import TableEstimator
from rosenblatt.model.model import Model
from rosenblatt.model.settings import DEFAULT_LEARNER
from rosenblatt.options.declaring import lists_parameters
from rosenblatt.options.groups import DecisionOptions
from rosenblatt.tasks.classes.reading import classes_in_array
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.targets import Targets
from rosenblatt.training.data.request import Request
from rosenblatt.training.row_stream import RowStream

_PROBABLE = ("logistic", "multilayer", "auto")  # these need no calibration


def _classes_of(model: Model) -> Classes:
    """Return a classifier's task."""
    assert isinstance(model.task, Classes)
    return model.task


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class TableClassifier(ClassifierMixin, TableEstimator, DecisionOptions):
    """Learns a schema and a model from a pandas, Polars or Arrow table.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> table = {"plan": ["basic", "pro", "basic", "pro"], "calls": [7, 1, 9, 2]}
    >>> model = TableClassifier().fit(table, ["left", "stayed", "left", "stayed"])
    >>> model.predict({"Calls": [8], "plan": [" Basic"]}).tolist()
    ['left']
    """

    _task = Classes

    def _targets(self, y: Array, name: object, classes: ArrayLike | None, request: Request) -> Targets:
        declared = None if classes is None else inputs.as_labels(classes)
        earlier = request.base.labels if request.base else None
        labels, numbers = classes_in_array(
            y, declared, earlier, bool(self.match_case), self.positive, request.notes
        )
        task = Classes.of(labels)
        if not request.is_stream:
            learner = request.settings.learner or DEFAULT_LEARNER
            task.check_fit(learner.class_weight)
        return Targets(task, numbers)

    @available_if(TableEstimator._has_partial_fit)
    def partial_fit(self, X: Data, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Make one pass over new rows, which may bring new categories, n-grams and classes.

        One row may be a dict, and its label need not be in a list.
        """
        stream = self._stream
        y = [y] if type(y) is not list and np.isscalar(y) else y
        if stream and not self._estimator and stream.learn(X, y, classes):
            self.__dict__["notes_"] = []
            return self
        self._learn(X, y, classes, partial=True)
        if self._model.single_rows.takes(X):
            self.__dict__["_stream"] = RowStream(self._model)
        return self

    def _predicted(self, model: Model, X: Data, allow_missing: bool = False) -> Array:
        follows_score = _classes_of(model).cutoff is None and model.task.strata > 1
        if follows_score and (scored := model.single_rows.score(X)) is not None:
            return scored.predicted
        return np.concatenate([verdicts.predicted for verdicts in self._verdicts(model, X, allow_missing)])

    def predict(self, X: Data, *, top: int | None = None, allow_missing: bool = False) -> Array:
        """The class of each row, or its ``top`` likeliest. Columns match by name, in any order.

        With ``allow_missing``, a column that X lacks counts as gaps.
        """
        model = self._fitted()
        if top is None:
            return model.labels.classes[self._predicted(model, X, allow_missing)]
        rule.check_count("top", top)
        best = [
            _classes_of(model).likeliest(verdicts.scores, top)
            for verdicts in self._verdicts(model, X, allow_missing)
        ]
        return model.labels.classes[np.concatenate(best)]

    def decision_function(self, X: Data) -> Array:
        """Scores in scikit-learn's way: for two classes, above 0 means ``classes_[1]``."""
        scores = np.concatenate([verdicts.scores for verdicts in self._verdicts(self._fitted(), X)])
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _offers_probabilities(self) -> bool:
        if self.__sklearn_is_fitted__():
            offered = self._model.task.is_calibrated
        else:
            offered = (
                bool(self.holdout) or self.estimator in _PROBABLE or hasattr(self.estimator, "predict_proba")
            )
        if not offered:
            raise AttributeError("There are no probabilities: too few rows were held out to calibrate them.")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Data, *, allow_missing: bool = False) -> Any:
        """A column for each of ``classes_``. A perceptron's are calibrated on held-out training rows."""
        found = (verdicts.probabilities for verdicts in self._verdicts(self._fitted(), X, allow_missing))
        return np.vstack([probabilities for probabilities in found if probabilities is not None])

    @property
    def cutoff_(self) -> float | None:
        """The probability from which the positive class is predicted, or None if the score decides.

        With ``cutoff="accuracy=..."``, it is the probability of the predicted class from which a row is sure.
        """
        goal = self._fitted().task.standing_goal
        return goal.level if goal else None

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, with labels matched across spaces, letter case and a trailing period."""
        model = self._fitted()
        predicted = self._predicted(model, X)
        found, index = np.unique(inputs.as_labels(y, len(predicted)).astype(str), return_inverse=True)
        truth = np.array([model.labels.find(str(text)) for text in found])[index]
        return float(np.average(predicted == truth, weights=sample_weight))

    @property
    def classes_(self) -> Array:
        """The classes, sorted."""
        return self._fitted().labels.classes
