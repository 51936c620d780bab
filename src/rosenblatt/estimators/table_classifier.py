"""The classifier for tables of mixed columns."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from rosenblatt import rule
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs, several_labels
from rosenblatt.estimators.base import flat_if_one_column
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.table import TableEstimator
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.settings import DEFAULT_LEARNER
from rosenblatt.options.declaring import lists_parameters
from rosenblatt.options.groups import DecisionOptions
from rosenblatt.tasks.classes.reading import classes_in_array
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.several_labels.task import SeveralLabels
from rosenblatt.tasks.targets import Targets
from rosenblatt.training.data.request import Request
from rosenblatt.training.row_stream import RowStream

_LOG_ODDS_ALGORITHMS = ("logistic", "multilayer", "auto")  # their probabilities need no held-out rows


def _classes_of(model: Model) -> Classes:
    """Return the task of a model that is known to predict classes."""
    assert isinstance(model.task, Classes)
    return model.task


@lists_parameters
@dataclass(eq=False, repr=False, kw_only=True)
class TableClassifier(ClassifierMixin, TableEstimator, DecisionOptions):
    """A classifier for a pandas, Polars or Arrow table of numbers, dates, categories and text.

    It learns the models of ``train``, and returns labels as ``y`` spelled them. A parameter that takes
    columns takes their names, or their positions counted from 1.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    cutoff_ : float or None
        The probability from which the positive class is predicted, or None if the likelier class is.
    base_score_ : float or ndarray
        The average training row's log-odds, from which the reasons are measured.
    term_names_ : ndarray
        The columns and pairs for which ``contributions`` gives the reasons.
    feature_importances_ : ndarray
        Each column's share of the mean size of all reasons.
    columns_ : dict
        What each column was read as: "number", "date", "category" or "text".
    notes_ : list of str
        What else was assumed in training.
    terms_ : str
        The kind of terms in use: "linear", "curves" or "pairs".
    estimator_ : estimator
        The fitted estimator on arrays, which works on the features that ``transform`` gives.
    n_features_in_, feature_names_in_ : int, ndarray
        The number of columns in training, and their names if X had any.

    Examples
    --------
    >>> table = {"plan": ["basic", "pro", "basic", "pro"], "calls": [7, 1, 9, 2]}
    >>> model = TableClassifier().fit(table, ["left", "stayed", "left", "stayed"])
    >>> model.predict({"Calls": [8], "plan": [" Basic"]}).tolist()
    ['left']
    """

    _task = Classes

    def _labels(self, y: ArrayLike, count: int) -> Any:
        return several_labels.label_lists(y, count) or super()._labels(y, count)

    def _targets(self, y: Any, name: object, classes: ArrayLike | None, request: Request) -> Targets:
        has_several = isinstance(y, several_labels.LabelLists)
        if request.is_stream and (has_several or (request.base and request.base.task.takes_several)):
            raise Refusal("stream_of_labels")
        if has_several:
            return several_labels.targets_of(y, request.notes, bool(self.match_case))
        declared = None if classes is None else inputs.as_labels(classes)
        earlier_labels = request.base.labels if request.base else None
        labels, class_numbers = classes_in_array(
            y, declared, earlier_labels, bool(self.match_case), self.positive, request.notes
        )
        task = Classes.of(labels)
        if not request.is_stream:
            learner = request.settings.learner or DEFAULT_LEARNER
            task.check_fit(learner.class_weight)
        return Targets(task, class_numbers)

    def _has_partial_fit(self) -> bool:
        """Return True if the learner that ``estimator`` names can learn from a stream."""
        if self.estimator is None:
            return True
        if not isinstance(self.estimator, str):
            return hasattr(self.estimator, "partial_fit")
        if self.estimator not in algorithms.by_name():  # "auto", or a mistake that the call will explain
            return True
        return algorithms.named(self.estimator).learner_type.streams

    @available_if(_has_partial_fit)
    def partial_fit(
        self, X: Data, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn one more batch, which may bring new categories, n-grams and classes.

        The batch is not checked against earlier ones, so a mistyped label becomes a new class. To have it
        checked, use ``train(batch, from_=model)``.

        Parameters
        ----------
        X : table, dict of columns, or dict of single values for one row
        y : array-like of shape (rows,), or one label
        classes : array-like, optional
            Classes to add now, even if no row has them yet.
        sample_weight : array-like of shape (rows,), or one number, optional
            How much each row counts. An ordinary row has 1, or the mean of any weights that ``fit`` had.

        Returns
        -------
        self

        Examples
        --------
        >>> model = TableClassifier().fit({"plan": ["basic", "pro"] * 2}, ["left", "stayed"] * 2)
        >>> model.partial_fit({"plan": "family"}, "paused").classes_.tolist()
        ['left', 'paused', 'stayed']
        """
        if type(y) is not list and np.isscalar(y):  # the first test only saves time
            y = [y]
        stream = self._stream
        # The fast path would miss weights that were given to ``estimator_``.
        if stream and sample_weight is None and not self._inner and stream.learn(X, y, classes):
            self.__dict__["notes_"] = []  # an ordinary assignment would drop the stream
            return self
        self._learn(X, y, classes, partial=True, sample_weight=sample_weight)
        if self._model.single_rows.takes(X):
            self.__dict__["_stream"] = RowStream(self._model)
        return self

    def _class_numbers(self, model: Model, X: Data, allow_missing: bool = False) -> Array:
        """Return each row's predicted class, as its position in ``classes_``, or a mask of several labels."""
        score_decides = model.task.strata > 1 and _classes_of(model).cutoff is None
        if score_decides:  # then a single row can skip the probabilities
            scored = model.single_rows.score(X)
            if scored is not None:
                return scored.predicted
        return np.concatenate([verdicts.predicted for verdicts in self._verdicts(model, X, allow_missing)])

    def predict(self, X: Data, *, top: int | None = None, allow_missing: bool = False) -> Array:
        """Return each row's class, or its several likeliest classes.

        Parameters
        ----------
        X : table, dict of columns, or dict of single values for one row
            Columns are matched by name, in any order.
        top : int, optional
            With more than two classes, give this many for each row, the likeliest first.
        allow_missing : bool, default=False
            Take a column that X lacks as gaps.

        Returns
        -------
        ndarray of shape (rows,), or with ``top`` (rows, top)
            A model of several labels gives a matrix of 0 and 1, whose columns follow ``classes_``.

        Examples
        --------
        >>> model = TableClassifier().fit({"plan": ["basic", "pro"] * 2}, ["left", "stayed"] * 2)
        >>> model.predict({"plan": "pro"}).tolist()
        ['stayed']
        """
        model = self._fitted()
        if model.task.takes_several:
            if top is not None:
                raise Refusal("top_of_labels")
            return self._class_numbers(model, X, allow_missing).astype(int)
        if top is None:
            return model.labels.classes.take(self._class_numbers(model, X, allow_missing))
        rule.check_count("top", top)
        task = _classes_of(model)
        likeliest = [
            task.likeliest(verdicts.scores, top) for verdicts in self._verdicts(model, X, allow_missing)
        ]
        return model.labels.classes[np.concatenate(likeliest)]

    def decision_function(self, X: Data) -> Array:
        """Return each row's score.

        Parameters
        ----------
        X : table, dict of columns, or dict of single values for one row

        Returns
        -------
        ndarray of shape (rows,) for two classes, else (rows, classes)
            With two classes, a score above 0 means ``classes_[1]``, whichever class is ``positive``.

        Examples
        --------
        >>> model = TableClassifier().fit({"plan": ["basic", "pro"] * 2}, ["left", "stayed"] * 2)
        >>> model.decision_function({"plan": ["basic", "pro"]}) > 0
        array([False,  True])
        """
        scores = [verdicts.scores for verdicts in self._verdicts(self._fitted(), X)]
        return flat_if_one_column(np.concatenate(scores))

    def _offers_probabilities(self) -> bool:
        """Return True if the model has probabilities, or will once fitted. Else raise ``AttributeError``."""
        if self.__sklearn_is_fitted__():
            offered = self._model.task.is_calibrated
        else:
            gives_log_odds = self.estimator in _LOG_ODDS_ALGORITHMS or hasattr(
                self.estimator, "predict_proba"
            )
            offered = bool(self.holdout) or gives_log_odds
        if not offered:
            raise AttributeError("There are no probabilities: too few rows were held out to calibrate them.")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Data, *, allow_missing: bool = False) -> Any:
        """Return each row's probability of each class.

        A perceptron's probabilities are calibrated on held-out training rows. If there were too few of
        those, the estimator does not have this method.

        Parameters
        ----------
        X : table, dict of columns, or dict of single values for one row
        allow_missing : bool, default=False
            Take a column that X lacks as gaps.

        Returns
        -------
        ndarray of shape (rows, classes)
            The columns follow ``classes_``, and each row adds up to 1, unless it may have several labels.

        Examples
        --------
        >>> model = TableClassifier("logistic").fit({"calls": [1, 2, 8, 9]}, ["stayed"] * 2 + ["left"] * 2)
        >>> model.predict_proba({"calls": [5]}).round(2)
        array([[0.5, 0.5]])
        """
        slices = [verdicts.probabilities for verdicts in self._verdicts(self._fitted(), X, allow_missing)]
        return np.concatenate([probabilities for probabilities in slices if probabilities is not None])

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy on labelled rows.

        Parameters
        ----------
        X : table, or dict of columns
        y : array-like of shape (rows,)
            The true labels. They match a class across spaces, letter case and a trailing period.
        sample_weight : array-like of shape (rows,), optional
            How much each row counts.

        Returns
        -------
        float
            The share of the rows that are predicted right.

        Examples
        --------
        >>> model = TableClassifier().fit({"plan": ["basic", "pro"] * 2}, ["left", "stayed"] * 2)
        >>> model.score({"plan": ["basic", "pro"]}, ["Left", "left"])
        0.5
        """
        model = self._fitted()
        predicted = self._class_numbers(model, X)
        if model.task.takes_several:
            return several_labels.share_right(model.task, y, predicted, sample_weight)
        labels = inputs.as_labels(y, len(predicted)).astype(str)
        spellings, spelling_of_row = np.unique(labels, return_inverse=True)
        class_of_spelling = np.array([model.labels.find(str(spelling)) for spelling in spellings])
        is_right = predicted == class_of_spelling[spelling_of_row]
        return float(np.average(is_right, weights=sample_weight))

    @property
    def cutoff_(self) -> Any:
        """The probability from which the positive class is predicted, or None if the likelier class is.

        With ``cutoff="accuracy=..."``, it is the probability of the predicted class from which a row is sure.
        A text must also be like the training texts, which the function ``predict`` checks.
        With several labels, it is an array with the cutoff of each.
        """
        task = self._fitted().task
        if isinstance(task, SeveralLabels):
            return task.cutoffs
        return task.standing_goal.level if task.standing_goal else task.shown_cutoff

    @property
    def classes_(self) -> Array:
        """The labels that the model can predict, sorted."""
        return self._fitted().labels.classes
