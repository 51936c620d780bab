"""The classifier for tables of mixed columns."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from rosenblatt import rule
from rosenblatt.engine.learner import Learner, Seed
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import Classifier, EstimatorBase, warn_of
from rosenblatt.estimators.inputs import ArrayLike, Data
from rosenblatt.estimators.wrapping import estimator_of
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.frames import from_frame
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.array_layout import ArrayLayout
from rosenblatt.model.description import base_score
from rosenblatt.model.layout import AnyChunk, Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.reasons import reasons
from rosenblatt.model.settings import DEFAULT_LEARNER, Settings, Terms
from rosenblatt.tasks.classes import Classes
from rosenblatt.tasks.task import Verdicts
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.targets import Extras, GivenTargets
from rosenblatt.training.frames import FrameTraining, class_targets
from rosenblatt.training.row_stream import RowStream
from rosenblatt.views.progress import Display
from rosenblatt.wording.words import Words

_MODEL_AND_ESTIMATOR = itemgetter("_model", "_estimator")  # both at once, whatever other threads do


def _warn_of_notes(notes: Notes, X: Data) -> None:
    for note in notes:
        expected = note.kind == "by_position" and isinstance(X, np.ndarray | list)
        if (note.count or note.warning) and not expected:
            warnings.warn(Words("en", keywords=True).message(note), stacklevel=4)


def _estimator_for(learner: Learner) -> Classifier:
    return algorithms.of(learner).estimator_type(**learner.settings())


@dataclass(eq=False, repr=False, kw_only=True)
class TableClassifier(TransformerMixin, EstimatorBase):
    """Learns a schema and a model from a pandas, Polars or Arrow table. See docs/tables.md.

    >>> table = {"plan": ["basic", "pro", "basic", "pro"], "calls": [7, 1, 9, 2]}
    >>> model = TableClassifier().fit(table, ["left", "stayed", "left", "stayed"])
    >>> model.predict({"Calls": [8], "plan": [" Basic"]}).tolist()
    ['left']
    """

    estimator: Classifier | None = field(default=None, kw_only=False)
    numeric: Sequence[str | int] = ()
    category: Sequence[str | int] = ()
    text: Sequence[str | int] = ()
    ignore: Sequence[str | int] = ()
    scale: bool = True
    positive: object = None
    holdout: float = 0.2
    random_state: Seed = 0
    hash_bits: int | None = None
    match_case: bool = False
    missing: Sequence[str] | None = None
    terms: Terms = "linear"
    cutoff: float | str | None = None

    if TYPE_CHECKING:  # so that they are no parameters
        notes_: list[str] = field(init=False)
        _estimator: list[Classifier] = field(init=False)  # made when first asked for
    _stream = cast(RowStream | None, None)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._stream:  # the full path checks the new parameter
            self.__dict__["_stream"] = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_stream"}

    def set_params(self, **params: Any) -> Self:
        """``estimator__min_margin`` and the like also set one parameter of the default estimator."""
        nested = any(name.startswith("estimator__") for name in params)
        if nested and params.get("estimator", self.estimator) is None:
            params["estimator"] = _estimator_for(DEFAULT_LEARNER)
        return super().set_params(**params)

    def _settings(self) -> Settings:
        if not isinstance(self.estimator, Classifier | None):
            raise ValueError(f"estimator must be one of rosenblatt's, not a {type(self.estimator).__name__}.")
        learner = None if self.estimator is None else self.estimator._learner()
        settings = Settings(learner=learner, **{name: getattr(self, name) for name in Settings.names()})
        settings.check()
        return settings

    def _fitted(self) -> Model:
        super()._fitted()
        model, estimator = _MODEL_AND_ESTIMATOR(self.__dict__)
        if estimator and (state := estimator[0]._fitted().state) is not model.state:
            return replace(model, state=state)  # estimator_ has been given other weights
        return model

    def _as_model(self) -> Model:
        return replace(self._fitted(), settings=self._settings(), notes=self.notes_)

    @classmethod
    def _around(cls, model: Model) -> Self:
        settings = model.settings
        assert settings
        estimator = _estimator_for(settings.learner) if settings.learner else None
        table = cls(estimator, **{name: getattr(settings, name) for name in Settings.names()})
        table._adopt(model)
        return table

    def _adopt(self, model: Model) -> None:
        """Take the model in one step, so that other threads never see half of it."""
        self.__dict__.update(_model=model, notes_=model.notes, _estimator=[], _stream=None)

    def _learn(
        self,
        X: Data,
        y: ArrayLike,
        classes: ArrayLike | None,
        partial: bool,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        base = self._fitted() if partial and self.__sklearn_is_fitted__() else None
        request = Request(self._settings(), base=base, is_stream=partial)
        training = FrameTraining(request, getattr(y, "name", None), Display(Words("en")))
        chunk = training.read(X)
        labels = inputs.as_labels(y, len(chunk))
        extras = Extras(inputs.as_weights(sample_weight, len(chunk)), inputs.as_groups(groups, len(chunk)))
        if extras.weights is not None and not (counted := extras.weights > 0).all():
            if not counted.any():
                raise Refusal("no_weight")
            chunk, labels = chunk.take(counted), labels[counted]
            extras = Extras(*(None if column is None else column[counted] for column in extras))
        targets = class_targets(labels, None if classes is None else inputs.as_labels(classes), request)
        trained = training.learn(chunk, GivenTargets(targets, extras))
        self._adopt(replace(trained.model, settings=request.settings, notes=Words("en").notes(request.notes)))
        _warn_of_notes(request.notes, X)
        warn_of(trained.advice)
        return self

    def fit(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Learn the schema and the weights. ``notes_`` then lists what was assumed.

        Rows with equal ``groups`` stay on one side of every split. A row of weight 0 is as if absent.
        """
        return self._learn(X, y, None, False, sample_weight, groups)

    @available_if(lambda self: self.estimator is None or hasattr(self.estimator, "partial_fit"))
    def partial_fit(self, X: Data, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Make one pass over new rows, which may bring new categories, n-grams and classes.

        One row may be a dict, and its label need not be in a list.
        """
        stream, y = self._stream, [y] if np.isscalar(y) else y
        if stream and not self._estimator and stream.learn(X, y, classes):
            self.__dict__["notes_"] = []
            return self
        self._learn(X, y, classes, partial=True)
        if self._model.single_rows.takes(X):
            self.__dict__["_stream"] = RowStream(self._model)
        return self

    def _slices(
        self, model: Model, X: Data, allow_missing: bool = False
    ) -> Iterator[tuple[AnyChunk, Encoded]]:
        notes, options = Notes(), model.layout.reading(Options(allow_missing=allow_missing))
        yield from model.encoded(from_frame(X, notes, options).chunks)
        _warn_of_notes(notes, X)

    def _verdicts(self, model: Model, X: Data, allow_missing: bool = False) -> Iterator[Verdicts]:
        if (scored := model.single_rows.score(X)) is not None:
            return iter([model.task.decide(scored)])
        return (model.judge(encoded) for _, encoded in self._slices(model, X, allow_missing))

    def _predicted(self, model: Model, X: Data, allow_missing: bool = False) -> Array:
        follows_score = model.classes.cutoff is None and model.task.strata > 1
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
            model.classes.likeliest(verdicts.scores, top)
            for verdicts in self._verdicts(model, X, allow_missing)
        ]
        return model.labels.classes[np.concatenate(best)]

    def decision_function(self, X: Data) -> Array:
        """Scores in scikit-learn's way: for two classes, above 0 means ``classes_[1]``."""
        scores = np.concatenate([verdicts.scores for verdicts in self._verdicts(self._fitted(), X)])
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _offers_probabilities(self) -> bool:
        if not (self._model.task.is_calibrated if self.__sklearn_is_fitted__() else self.holdout):
            raise AttributeError("There are no probabilities: too few rows were held out to calibrate them.")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Data, *, allow_missing: bool = False) -> Any:
        """A column for each of ``classes_``, calibrated on held-out training rows."""
        found = (verdicts.probabilities for verdicts in self._verdicts(self._fitted(), X, allow_missing))
        return np.vstack([probabilities for probabilities in found if probabilities is not None])

    def explain(self, X: Data, top: int | None = 3) -> list[list[tuple[str, float]]]:
        """Each row's strongest reasons: a column or pair with its cells, and what it adds to ``base_score_``.

        They are for the positive class or, with many classes, for the predicted one.
        """
        if top is not None:
            rule.check_count("top", top)
        model = self._fitted()
        return [
            [(reason.text, reason.contribution) for reason in row]
            for chunk, encoded in self._slices(model, X)
            for row in reasons(model, chunk, encoded, model.judge(encoded).predicted, top)
        ]

    @property
    def base_score_(self) -> Any:
        """The average training row's score: for the positive class, or with more than two for each."""
        return base_score(self._fitted())

    @property
    def terms_(self) -> str:
        """The terms in use: linear, curves or pairs."""
        return self._fitted().schema.form

    @property
    def cutoff_(self) -> float | None:
        """The probability from which the positive class is predicted, or None if the score decides."""
        return self._fitted().classes.cutoff

    def score(self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, with labels matched across spaces, letter case and a trailing period."""
        model = self._fitted()
        predicted = self._predicted(model, X)
        found, index = np.unique(inputs.as_labels(y, len(predicted)).astype(str), return_inverse=True)
        truth = np.array([model.labels.find(str(text)) for text in found])[index]
        return float(np.average(predicted == truth, weights=sample_weight))

    def transform(self, X: Data) -> Any:
        """Return the features that ``estimator_`` sees: a sparse matrix, or a frame after ``set_output``."""
        features = sparse.vstack([encoded.X for _, encoded in self._slices(self._fitted(), X)], "csr")
        output = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        return features if output == "default" else features.toarray()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.dict = True
        return tags

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The name of each column of ``transform``."""
        layout = self._fitted().layout.shown()
        return np.array([layout.feature(n).name for n in range(layout.width)], object)

    @property
    def classes_(self) -> Array:
        """The classes, sorted."""
        return self._fitted().labels.classes

    @property
    def n_features_in_(self) -> int:
        """The columns of X in training, whether used or not."""
        header = self._fitted().schema.header
        return sum(name != header.label for name in header.names)

    @property
    def feature_names_in_(self) -> Array:
        """The names of X's columns in training, if it had names."""
        header = self._fitted().schema.header
        if not header.named:
            raise AttributeError("The columns of X had no names in training.")
        return np.array([name for name in header.names if name != header.label], object)

    @property
    def estimator_(self) -> Classifier:
        """The fitted estimator, which works on the encoded features."""
        model = self._fitted()
        if not self._estimator:
            bare = Model(
                model.learner, ArrayLayout(model.layout.width), Classes.of(model.labels), model.state
            )
            self._estimator.append(estimator_of(bare))
        return self._estimator[0]

    @property
    def columns_(self) -> dict[str, str]:
        """What each column is read as: number, date, category or text."""
        return {column.name: column.kind for column in self._fitted().schema.columns}
