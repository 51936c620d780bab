"""The classifier for tables of mixed columns."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from rosenblatt import rule
from rosenblatt.engine import loop
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import hold_out
from rosenblatt.engine.state import State
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.estimators.perceptron import AveragedPerceptron
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk, Options
from rosenblatt.formats.typed import from_frame
from rosenblatt.tables import training
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.intake import Intake
from rosenblatt.tables.labels import Labels
from rosenblatt.tables.model import Model, Verdicts
from rosenblatt.tables.rowset import OneBlock, Part
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.survey import Roles
from rosenblatt.tables.weights import Weights

_CALIBRATION_ROWS = 100  # a smaller batch of partial_fit leaves the calibration as it is
_SLICE = 100_000


@contextmanager
def _reading(X: Any, schema: Schema | None) -> Iterator[Chunk]:
    """X as a cleaned chunk. Notes become warnings, without the command's flags."""
    notes = Notes()
    yield cleaned(next(from_frame(X, notes, schema.reading(Options()) if schema else Options()).chunks))
    for note in notes:
        if re.search(r": [\d,]+ \(", note) or ("no header" in note and not isinstance(X, np.ndarray | list)):
            warnings.warn(re.sub(r" \(--[^)]*\)", "", note), stacklevel=5)


def _one_pass(estimator: LinearClassifier, state: State, part: Part) -> None:
    batch, learner, at = part.batch(0), estimator._learner(), loop.Cursor()
    learner.begin(state, batch, partial=True)
    loop.run_block(state, learner, batch, batch.active, at)
    state.record(at.loss)
    state.check_finite()
    estimator._adopt(state)


class TableClassifier(ClassifierMixin, BaseEstimator):
    """Learns a schema and a linear model from a pandas, Polars or Arrow table. See docs/tables.md.

    >>> table = {"plan": ["basic", "pro", "basic", "pro"], "calls": [7, 1, 9, 2]}
    >>> model = TableClassifier().fit(table, ["left", "stayed", "left", "stayed"])
    >>> model.predict({"Calls": [8], "plan": [" Basic"]}).tolist()
    ['left']
    """

    _model: Model
    notes_: list[str]

    def __init__(
        self,
        estimator: LinearClassifier | None = None,
        *,
        numeric: Sequence[str | int] = (),
        category: Sequence[str | int] = (),
        text: Sequence[str | int] = (),
        ignore: Sequence[str | int] = (),
        scale: bool = True,
        positive: Any = None,
        holdout: float = 0.2,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.numeric = numeric
        self.category = category
        self.text = text
        self.ignore = ignore
        self.scale = scale
        self.positive = positive
        self.holdout = holdout
        self.random_state = random_state

    def _check_params(self) -> None:
        rule.check_number("holdout", self.holdout, zero=True, below=1)
        rule.check_count("random_state", self.random_state, 0)
        rule.check_flag("scale", self.scale)
        if not isinstance(self.estimator, LinearClassifier | None):
            raise ValueError(
                f"estimator must be one of rosenblatt's four, not a {type(self.estimator).__name__}."
            )

    def _learner(self, schema: Schema, rows: int) -> LinearClassifier:
        if self.estimator is not None:
            return clone(self.estimator)
        default = training.table_learner(schema, rows) if self.scale else AveragedPerceptron()
        return default.set_params(random_state=self.random_state)

    def _labels(self, y: Array, classes: Any, known: Labels | None, notes: Notes) -> tuple[Labels, Array]:
        found = inputs.find_classes(y)
        index, values = np.searchsorted(found, y), found.tolist()
        every = (
            found
            if classes is None
            else inputs.merge_classes(found, inputs.find_classes(inputs.as_labels(classes)))
        )
        if isinstance(values[0], str):
            counts = dict.fromkeys(every.tolist(), 0) | dict(zip(values, np.bincount(index).tolist()))
            labels = (
                known.grown(counts, "y", notes) if known else Labels.learn(counts, "y", notes, True, False)
            )
        else:
            labels = known.merged(Labels.of(every)) if known else Labels.of(every)
        if len(labels.names) == 2 or (len(labels.names) > 2 and not known):
            labels = labels.with_positive(self.positive)
        return labels, np.array([labels.find(str(value)) for value in values], np.int32)[index]

    def _learn(self, X: Any, y: Any, classes: Any, partial: bool) -> Self:
        self._check_params()
        old = self._model if partial and self.__sklearn_is_fitted__() else None
        with _reading(X, self._schema if old else None) as chunk:
            notes, roles = (
                chunk.table.notes,
                Roles(self.numeric, self.category, self.text, self.ignore, self.scale),
            )
            known = old.labels if old else None
            labels, codes = self._labels(inputs.as_labels(y, len(chunk)), classes, known, notes)
            if not partial:
                inputs.check_fit_classes(labels.classes, getattr(self.estimator, "class_weight", None))
            intake = Intake(chunk.table, None, roles, self._schema if old else None)
            schema, old_features = intake.schema([intake.add(chunk)], keep_constant=partial)
            if not old and isinstance(name := getattr(y, "name", None), str) and name:
                if name in (column.name for column in schema.columns):
                    raise ValueError(
                        f"X still holds the label column {name!r}. Drop it, or name it in ignore."
                    )
                schema.label = name
            share = self.holdout if not partial or len(chunk) >= _CALIBRATION_ROWS else 0
            held = hold_out(codes, np.zeros(len(labels.names), np.int64), share, self.random_state)
            rows = OneBlock(schema.encode(chunk), codes, held, len(labels.names))
            model = (
                replace(old, layout=schema, labels=labels)
                if old
                else Model(schema, labels, self._learner(schema, len(chunk)))
            )
            fit = _one_pass if partial else training.fit_part
            model = training.train(model, rows, old_features if old else None, fit)[0]
        self._model, self.notes_ = model, list(notes)
        return self

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the schema and the weights. ``notes_`` then lists what was assumed."""
        return self._learn(X, y, None, partial=False)

    @available_if(lambda self: self.estimator is None or hasattr(self.estimator, "partial_fit"))
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Make one pass over new rows, which may bring new categories, n-grams and classes."""
        return self._learn(X, y, classes, partial=True)

    def _verdicts(self, X: Any) -> Verdicts:
        model = self._fitted()
        with _reading(X, self._schema) as chunk:
            self._schema.survey(chunk)
            parts = [
                chunk.take(np.arange(n, min(n + _SLICE, len(chunk)))) for n in range(0, len(chunk), _SLICE)
            ]
            return model.judge(sparse.vstack(list(map(self._schema.encode, parts)), "csr"))

    def predict(self, X: Any) -> Array:
        """The class of each row. Columns match by name, in any order."""
        return self.classes_[self._verdicts(X).predicted]

    def decision_function(self, X: Any) -> Array:
        """Scores in scikit-learn's way: for two classes, above 0 means ``classes_[1]``."""
        scores = self._verdicts(X).scores
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _offers_probabilities(self) -> bool:
        if not (self._model.calibration if self.__sklearn_is_fitted__() else self.holdout):
            raise AttributeError("There are no probabilities: too few rows were held out to calibrate them.")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Any) -> Any:
        """A column for each of ``classes_``, calibrated on held-out training rows."""
        return self._verdicts(X).probabilities

    def explain(self, X: Any, top: int | None = 3) -> list[list[tuple[str, float]]]:
        """Each row's strongest (feature, contribution) pairs.

        They are for the positive class or, with many classes, for the predicted one.
        """
        if top is not None:
            rule.check_count("top", top)
        return Weights(self._fitted()).contributions(self._verdicts(X), top)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, with labels matched across spaces, letter case and a trailing period."""
        predicted, labels = self._verdicts(X).predicted, self._model.labels
        found, index = np.unique(inputs.as_labels(y, len(predicted)).astype(str), return_inverse=True)
        truth = np.array([labels.find(str(text)) for text in found])[index]
        return float(np.average(predicted == truth, weights=sample_weight))

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This TableClassifier is not fitted yet. Call fit first.")
        return self._model

    @property
    def _schema(self) -> Any:
        return self._fitted().layout

    @property
    def classes_(self) -> Array:
        """The classes, sorted."""
        return self._fitted().labels.classes

    @property
    def estimator_(self) -> LinearClassifier:
        """The fitted estimator, which works on the encoded features."""
        return self._fitted().estimator

    @property
    def columns_(self) -> dict[str, str]:
        """What each column is read as: number, date, category or text."""
        return {column.name: column.kind for column in self._schema.columns}

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__
