"""The methods that ``TableClassifier`` and ``TableRegressor`` share: fitting, explaining and transforming."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from rosenblatt import rule
from rosenblatt.display.progress import Display
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import warn_of
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.table_base import TableBase
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.frames import from_frame
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal
from rosenblatt.model.description import base_score, column_shares
from rosenblatt.model.empty_columns import EmptyColumns
from rosenblatt.model.layout import AnyChunk, Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.reasons import contributions, reasons
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.targets import Targets
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.targets import GivenTargets, RowAttributes
from rosenblatt.training.frames import FrameTraining
from rosenblatt.wording.words import Words


def _warn_of_notes(notes: Notes, X: Data) -> None:
    """Issue a Python warning for each note on X that is a warning, or that counts affected rows or cells."""
    for note in notes:
        if note.kind == "by_position" and isinstance(X, np.ndarray | list):
            continue  # X has no column names, so matching by position is what the caller expects
        if note.count or note.warning:
            warnings.warn(Words("en", keywords=True).message(note), stacklevel=4)


class TableEstimator(TransformerMixin, TableBase):
    """The base of ``TableClassifier`` and ``TableRegressor``. A subclass says how labels become targets."""

    # With metadata routing, ``groups`` reach ``fit`` unasked, as they reach ``GroupKFold``.
    __metadata_request__fit = {"groups": True}  # noqa: RUF012
    _output = cast(str | None, None)  # what ``set_output`` asked for

    def _labels(self, y: ArrayLike, count: int) -> Any:
        """Check ``y``, and return its ``count`` labels in a form that a boolean mask can index."""
        return inputs.as_labels(y, count)

    def _targets(self, y: Any, name: object, classes: ArrayLike | None, request: Request) -> Targets:
        """Return the task and each row's target for the labels ``y``.

        ``name`` is that of the labels' column, if they had one. ``classes`` names classes that y may lack.
        """
        raise NotImplementedError

    def _learn(
        self,
        X: Data,
        y: ArrayLike,
        classes: ArrayLike | None,
        partial: bool,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Do the work of ``fit``, or if ``partial`` that of ``partial_fit``, and warn of what was assumed."""
        base = None
        if partial and self.__sklearn_is_fitted__():
            base = self._fitted()
        request = Request(self._settings(), base=base, is_stream=partial)
        label_name = list(y.columns) if hasattr(y, "columns") else getattr(y, "name", None)
        training = FrameTraining(request, label_name, Display(Words("en")))

        chunk = training.read(X)
        labels = self._labels(y, len(chunk))
        weights = inputs.as_weights(sample_weight, len(chunk))
        group_numbers = inputs.as_groups(groups, len(chunk))
        if weights is not None and not weights.all():  # a row of weight 0 is as if absent
            counted = weights > 0
            if not counted.any() and base:
                return self
            if not counted.any():
                raise Refusal("no_weight")
            chunk = chunk.take(counted)
            labels = labels[counted]
            weights = weights[counted]
            if group_numbers is not None:
                group_numbers = group_numbers[counted]

        targets = self._targets(labels, training.label_name, classes, request)
        trained = training.learn(chunk, GivenTargets(targets, RowAttributes(weights, group_numbers)))
        notes = Words("en").notes(request.notes)
        self._adopt(replace(trained.model, settings=request.settings, notes=notes))
        _warn_of_notes(request.notes, X)
        warn_of(trained.advice)
        return self

    def fit(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Infer what each column holds, and learn a new model. ``notes_`` then lists what was assumed.

        Parameters
        ----------
        X : pandas, Polars or Arrow table, or dict of columns
            Columns of numbers, dates, categories or text, without the labels.
        y : array-like of shape (rows,)
            Labels of any one type for a classifier, or numbers for a regressor. For several labels in a row,
            a list of them for each row, or a matrix of 0 and 1 with a column for each label.
        sample_weight : array-like of shape (rows,), optional
            How much each row counts. A row of weight 0 is as if absent.
        groups : array-like of shape (rows,), optional
            Rows with equal values stay on one side of every split.

        Returns
        -------
        self

        Examples
        --------
        >>> from rosenblatt import TableClassifier
        >>> table = {"plan": ["basic", "pro", "basic", "pro"], "calls": [7, 1, 9, 2]}
        >>> TableClassifier().fit(table, ["left", "stayed", "left", "stayed"]).columns_
        {'plan': 'category', 'calls': 'number'}
        """
        return self._learn(X, y, classes=None, partial=False, sample_weight=sample_weight, groups=groups)

    def _encoded_slices(
        self, model: Model, X: Data, allow_missing: bool = False
    ) -> Iterator[tuple[AnyChunk, Encoded]]:
        """Yield the rows of X in slices, each with its features. At the end, warn of unreadable cells."""
        notes = Notes()
        options = model.layout.reading(Options(allow_missing=allow_missing))
        yield from EmptyColumns(model).checked(model.encoded(from_frame(X, notes, options).chunks))
        _warn_of_notes(notes, X)

    def _verdicts(self, model: Model, X: Data, allow_missing: bool = False) -> Iterator[Verdicts]:
        """Return the model's scores and predictions for the rows of X, one slice of rows after another."""
        scored = model.single_rows.score(X)  # None unless X is a dict that the fast path for one row takes
        if scored is not None:
            return iter([model.task.decide(scored)])
        return (model.judge(encoded) for _, encoded in self._encoded_slices(model, X, allow_missing))

    def explain(self, X: Data, top: int | None = 3) -> list[list[tuple[str, float]]]:
        """Return the strongest reasons for each row's score.

        They speak of the amount, of the positive class or, with many classes, of the predicted one. Their
        unit is that of ``contributions``, of ``predict --explain`` and of the report.

        Parameters
        ----------
        X : table, or dict of columns
        top : int or None, default=3
            The most reasons for a row. None gives all of them.

        Returns
        -------
        list of lists of (str, float)
            For each row, the strongest reason first: a column or pair with its cells, and what that adds to
            ``base_score_``.

        Examples
        --------
        >>> from rosenblatt import TableRegressor
        >>> model = TableRegressor().fit({"rooms": [1, 2, 3] * 10}, [70, 90, 110] * 10)
        >>> text, contribution = model.explain({"rooms": [3]})[0][0]
        >>> text, round(contribution), round(model.base_score_)
        ('rooms = 3', 20, 90)
        """
        if top is not None:
            rule.check_count("top", top)
        model = self._fitted()
        explained = []
        for chunk, encoded in self._encoded_slices(model, X):
            predicted = model.judge(encoded).predicted
            for row_reasons in reasons(model, chunk, encoded, predicted, top):
                explained.append([(reason.with_label, reason.contribution) for reason in row_reasons])
        return explained

    def contributions(self, X: Data) -> Array:
        """Return what each column or pair adds to each row's score. ``term_names_`` names them.

        With ``base_score_`` they add up to the amount, or to the log-odds of the positive class. With many
        classes, the softmax of their sums gives the probabilities. A model that has no probabilities gives
        parts of its raw score.

        Parameters
        ----------
        X : table, or dict of columns

        Returns
        -------
        ndarray of shape (rows, terms), or with more than two classes (rows, terms, classes)

        Examples
        --------
        >>> from rosenblatt import TableRegressor
        >>> model = TableRegressor().fit({"rooms": [1, 2, 3] * 10}, [70, 90, 110] * 10)
        >>> model.term_names_.tolist(), model.contributions({"rooms": [1, 3]}).round().tolist()
        (['rooms'], [[-20.0], [20.0]])
        """
        model = self._fitted()
        slices = [contributions(model, encoded) for _, encoded in self._encoded_slices(model, X)]
        return np.concatenate(slices)

    def transform(self, X: Data) -> Any:
        """Return the rows as the features that ``estimator_`` works on.

        Parameters
        ----------
        X : table, or dict of columns

        Returns
        -------
        sparse matrix of shape (rows, features)
            A frame instead, if ``set_output`` asked for one.

        Examples
        --------
        >>> from rosenblatt import TableClassifier
        >>> model = TableClassifier().fit({"plan": ["basic", "pro"] * 2}, ["left", "stayed"] * 2)
        >>> model.transform({"plan": ["pro"]}).toarray().tolist()
        [[0.0, 1.0]]
        """
        slices = [encoded.X for _, encoded in self._encoded_slices(self._fitted(), X)]
        features = sparse.vstack(slices, "csr")
        output = self._output or get_config()["transform_output"]
        if output == "default":
            return features
        return features.toarray()  # scikit-learn makes a frame only of a dense array

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what ``transform`` gives, as in scikit-learn.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            "default" is a sparse matrix. None changes nothing.

        Returns
        -------
        self

        Examples
        --------
        >>> from rosenblatt import TableClassifier
        >>> model = TableClassifier().fit({"plan": ["basic", "pro"] * 2}, ["left", "stayed"] * 2)
        >>> model.set_output(transform="default").transform({"plan": ["pro"]}).shape
        (1, 2)
        """
        self._output = transform or self._output
        return super().set_output(transform=transform)

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        if self._output:
            clone.set_output(transform=self._output)
        return clone

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Return the name of each feature that ``transform`` gives.

        Parameters
        ----------
        input_features : array-like, optional
            Not used. scikit-learn's pipelines pass it.

        Returns
        -------
        ndarray of str, of shape (features,)

        Examples
        --------
        >>> from rosenblatt import TableClassifier
        >>> model = TableClassifier().fit({"plan": ["basic", "pro"] * 2}, ["left", "stayed"] * 2)
        >>> model.get_feature_names_out().tolist()
        ['plan = basic', 'plan = pro']
        """
        layout = self._fitted().layout.shown()
        return np.array([layout.feature(number).name for number in range(layout.width)], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        tags.input_tags.dict = True
        return tags

    @property
    def base_score_(self) -> Any:
        """The average training row's score, from which the reasons are measured, and in their unit.

        It is a float for an amount or for the positive one of two classes, else an array over the classes.
        """
        return base_score(self._fitted())

    @property
    def term_names_(self) -> Array:
        """The name of each term of ``contributions``: a column, such as "age", or a pair, "age & plan"."""
        return np.array([" & ".join(term.names) for term in self._fitted().schema.terms], object)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the mean size of all reasons, in the order of X's columns in training.

        A column that the model does not use has 0, and a pair gives half to each of its columns.
        """
        model = self._fitted()
        shares = column_shares(model)
        if not shares:
            raise AttributeError("This model cannot rank its columns, so it has no feature_importances_.")
        header = model.schema.header
        return np.array([shares.get(name, 0.0) for name in header.inputs])

    @property
    def terms_(self) -> str:
        """The kind of terms that the model has: "linear", "curves" or "pairs"."""
        return self._fitted().schema.form

    @property
    def columns_(self) -> dict[str, str]:
        """What each column in use is read as, by its name: "number", "date", "category" or "text"."""
        return {column.name: column.kind for column in self._fitted().schema.columns}

    @property
    def n_features_in_(self) -> int:
        """The number of columns that X had in training, whether the model uses them or not."""
        return len(self._fitted().schema.header.inputs)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that X had in training. It is absent if they had no names."""
        header = self._fitted().schema.header
        if not header.named:
            raise AttributeError("The columns of X had no names in training.")
        return np.array(header.inputs, object)
