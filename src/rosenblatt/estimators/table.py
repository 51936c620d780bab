"""What the estimators for tables of mixed columns share."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import TransformerMixin, is_classifier
from sklearn.utils import Tags

from rosenblatt import rule
from rosenblatt.display.progress import Display
from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import EstimatorBase, HoldsLearner, warn_of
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
from rosenblatt.model.settings import DEFAULT_LEARNER, Settings
from rosenblatt.options.declaring import described, part_of
from rosenblatt.options.groups import LearnerOptions, ModelOptions, SeedOptions
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.targets import Targets
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import AUTO, asked_learner
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.targets import Extras, GivenTargets
from rosenblatt.training.frames import FrameTraining
from rosenblatt.training.row_stream import RowStream
from rosenblatt.wording.words import Words

_MODEL_AND_ESTIMATOR = itemgetter("_model", "_estimator")  # both at once, whatever other threads do


def _warn_of_notes(notes: Notes, X: Data) -> None:
    for note in notes:
        expected = note.kind == "by_position" and isinstance(X, np.ndarray | list)
        if (note.count or note.warning) and not expected:
            warnings.warn(Words("en", keywords=True).message(note), stacklevel=4)


def _estimator_for(learner: Learner, task: type[Task]) -> HoldsLearner:
    return algorithms.of(learner).estimator_type(task.estimator_kind)._with_settings_of(learner)


@dataclass(eq=False, repr=False, kw_only=True)
class TableEstimator(TransformerMixin, EstimatorBase, SeedOptions, ModelOptions):
    """The base of ``TableClassifier`` and ``TableRegressor``."""

    _task: ClassVar[type[Task]]
    estimator: HoldsLearner | str | None = field(
        default=None,
        kw_only=False,
        metadata=described(
            "An algorithm's name, as for ``train``, or one of rosenblatt's estimators on arrays."
        ),
    )

    if TYPE_CHECKING:  # so that they are no parameters
        notes_: list[str] = field(init=False)
        _estimator: list[HoldsLearner] = field(init=False)  # made when first asked for
    _stream = cast(RowStream | None, None)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "vectors" and self.__sklearn_is_fitted__():  # it says where the encoder is now
            self.__dict__["_encoder_moved"] = True
        if self._stream:  # the full path checks the new parameter
            self.__dict__["_stream"] = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_stream"}

    def set_params(self, **params: Any) -> Self:
        """``estimator__min_margin`` and the like also set one parameter of the default estimator."""
        nested = any(name.startswith("estimator__") for name in params)
        if nested and isinstance(named := params.get("estimator", self.estimator), str | None):
            learner = asked_learner(named, LearnerOptions(), self._task)
            params["estimator"] = _estimator_for(learner or DEFAULT_LEARNER, self._task)
        return super().set_params(**params)

    @classmethod
    def _setting_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name != "estimator"]

    def _settings(self) -> Settings:
        given = self.estimator
        settings = part_of(self, Settings)
        if isinstance(given, str | None):
            rule.check_choice("--algorithm", given or AUTO, [*algorithms.by_name(), AUTO])
            learner = asked_learner(given, LearnerOptions(random_state=self.random_state), self._task)
            settings = replace(settings, learner=learner, algorithm=given)
            settings.check()
            return settings
        if not isinstance(given, HoldsLearner):
            raise ValueError(f"estimator must be one of rosenblatt's, not a {type(given).__name__}.")
        if is_classifier(given) != is_classifier(self):
            raise Refusal(self._task.message("cannot_learn", algorithm=type(given).__name__))
        settings = replace(settings, learner=given._learner())
        settings.check()
        return settings

    def _fitted(self) -> Model:
        super()._fitted()
        if "_encoder_moved" in self.__dict__:
            self._adopt(self._model.with_encoder_at(self.vectors))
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
        estimator = settings.algorithm or (settings.learner and _estimator_for(settings.learner, cls._task))
        table = cls(estimator, **{name: getattr(settings, name) for name in cls._setting_names()})
        table._adopt(model)
        return table

    def _adopt(self, model: Model) -> None:
        """Take the model in one step, so that other threads never see half of it."""
        self.__dict__.update(_model=model, notes_=model.notes, _estimator=[], _stream=None)
        self.__dict__.pop("_encoder_moved", None)

    def _targets(self, y: Array, name: object, classes: ArrayLike | None, request: Request) -> Targets:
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
        base = self._fitted() if partial and self.__sklearn_is_fitted__() else None
        request = Request(self._settings(), base=base, is_stream=partial)
        training = FrameTraining(request, getattr(y, "name", None), Display(Words("en")))
        chunk = training.read(X)
        labels = inputs.as_labels(y, len(chunk))
        extras = Extras(inputs.as_weights(sample_weight, len(chunk)), inputs.as_groups(groups, len(chunk)))
        if extras.weights is not None and not (counted := extras.weights > 0).all():
            if not counted.any():
                raise Refusal("no_weight")
            chunk = chunk.take(counted)
            labels = labels[counted]
            extras = Extras(*(None if column is None else column[counted] for column in extras))
        targets = self._targets(labels, training.label_name, classes, request)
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

    def _has_partial_fit(self) -> bool:
        if isinstance(self.estimator, str):
            return (
                self.estimator not in algorithms.by_name()
                or algorithms.named(self.estimator).learner_type.streams
            )
        return self.estimator is None or hasattr(self.estimator, "partial_fit")

    def _slices(
        self, model: Model, X: Data, allow_missing: bool = False
    ) -> Iterator[tuple[AnyChunk, Encoded]]:
        notes = Notes()
        options = model.layout.reading(Options(allow_missing=allow_missing))
        yield from model.encoded(from_frame(X, notes, options).chunks)
        _warn_of_notes(notes, X)

    def _verdicts(self, model: Model, X: Data, allow_missing: bool = False) -> Iterator[Verdicts]:
        if (scored := model.single_rows.score(X)) is not None:
            return iter([model.task.decide(scored)])
        return (model.judge(encoded) for _, encoded in self._slices(model, X, allow_missing))

    def explain(self, X: Data, top: int | None = 3) -> list[list[tuple[str, float]]]:
        """Each row's strongest reasons: a column or pair with its cells, and what it adds to ``base_score_``.

        They are for the amount, for the positive class or, with many classes, for the predicted one.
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
    def estimator_(self) -> HoldsLearner:
        """The fitted estimator, which works on the encoded features."""
        model = self._fitted()
        if not self._estimator:
            bare = Model(
                model.learner, ArrayLayout(model.layout.width), model.task.uncalibrated(), model.state
            )
            self._estimator.append(estimator_of(bare))
        return self._estimator[0]

    @property
    def columns_(self) -> dict[str, str]:
        """What each column is read as: number, date, category or text."""
        return {column.name: column.kind for column in self._fitted().schema.columns}
