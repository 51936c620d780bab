"""How the estimators for tables hold their parameters and their model. ``table`` adds the public methods."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from sklearn.base import is_classifier

from rosenblatt import rule
from rosenblatt.display import pages
from rosenblatt.engine.learner import Learner
from rosenblatt.estimators.base import EstimatorBase, LearnerEstimator
from rosenblatt.estimators.wrapping import estimator_of
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.array_layout import ArrayLayout
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Settings
from rosenblatt.options.declaring import described, part_of
from rosenblatt.options.groups import LearnerOptions, ModelOptions, SeedOptions
from rosenblatt.reports.saved_model import overview
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import AUTO, implied_algorithm, learner_named
from rosenblatt.training.row_stream import RowStream
from rosenblatt.wording.words import Words

# Reads both attributes in one step, so that no other thread can refit the estimator in between.
_MODEL_AND_INNER = itemgetter("_model", "_inner")


def _array_estimator_for(learner: Learner, task: type[Task]) -> LearnerEstimator:
    """Return an unfitted estimator on arrays that suits the task, and has the learner's settings."""
    estimator_type = algorithms.of(learner).estimator_type(task.estimator_kind)
    return estimator_type._with_settings_of(learner)


@dataclass(eq=False, repr=False, kw_only=True)
class TableBase(EstimatorBase, SeedOptions, ModelOptions):
    """An estimator whose parameters are the ``Settings`` of a table's model, and which holds such a model."""

    _task: ClassVar[type[Task]]
    estimator: LearnerEstimator | str | None = field(
        default=None,
        kw_only=False,
        metadata=described(
            'The learner: a name that ``train`` takes as ``algorithm``, such as "logistic" or "auto", '
            "or one of rosenblatt's estimators on arrays. None takes the default of ``train``."
        ),
    )

    if TYPE_CHECKING:  # at run time, these annotations would become parameters
        notes_: list[str] = field(init=False)
        _inner: list[LearnerEstimator] = field(init=False)  # holds ``estimator_``, once that is asked for
    _stream = cast(RowStream | None, None)  # the fast path of ``partial_fit`` for single rows

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "vectors" and self.__sklearn_is_fitted__():  # it says where the encoder is now
            self.__dict__["_encoder_moved"] = True
        if self._stream:  # the next row must take the full path, which checks the new parameter
            self.__dict__["_stream"] = None

    def __getstate__(self) -> dict[str, Any]:
        """Leave the fast path for single rows out of a pickle."""
        return {name: value for name, value in super().__getstate__().items() if name != "_stream"}

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn. They take effect at the next ``fit`` or ``partial_fit``.

        Parameters
        ----------
        **params : dict
            New values by name. ``estimator__min_margin`` and the like also work if ``estimator`` is a name
            or None. With None, a parameter that only a perceptron has asks for the averaged perceptron.

        Returns
        -------
        self

        Examples
        --------
        >>> from rosenblatt import TableClassifier
        >>> TableClassifier("logistic").set_params(estimator__alpha=3).estimator
        LogisticNeuron(alpha=3)
        """
        estimator = params.get("estimator", self.estimator)
        nested = [name.removeprefix("estimator__") for name in params if name.startswith("estimator__")]
        if nested and isinstance(estimator, str | None):
            algorithm = estimator or self._fitted_algorithm(nested) or implied_algorithm(nested, self._task)
            algorithm = algorithm or self._task.neuron
            if estimator is None and algorithm == self._task.neuron:
                params.setdefault("terms", self.terms or "auto")
            learner = learner_named(algorithm, LearnerOptions(), self._task)
            params["estimator"] = _array_estimator_for(learner, self._task)
        return super().set_params(**params)

    def _fitted_algorithm(self, setting_names: list[str]) -> str | None:
        """Return the fitted model's algorithm by name, or None if unfitted or if it lacks a named setting.

        ``set_params`` uses it to tell which algorithm a parameter such as ``estimator__alpha`` is meant for.
        """
        if not self.__sklearn_is_fitted__():
            return None
        learner = self._fitted().learner
        if not set(setting_names).issubset(learner.setting_names()):
            return None
        return algorithms.of(learner).name

    def _asked_learner(self) -> Learner | None:
        """Return the learner that the parameter ``estimator`` asks for, or None to leave it to training."""
        estimator = self.estimator
        if estimator is None:
            return None
        if isinstance(estimator, str):
            rule.check_choice("--algorithm", estimator, [*algorithms.by_name(), AUTO])
            return learner_named(estimator, LearnerOptions(random_state=self.random_state), self._task)
        if not isinstance(estimator, LearnerEstimator):
            raise ValueError(f"estimator must be one of rosenblatt's, not a {type(estimator).__name__}.")
        if is_classifier(estimator) != is_classifier(self):
            raise Refusal(self._task.message("cannot_learn", algorithm=type(estimator).__name__))
        return estimator._learner()

    def _settings(self) -> Settings:
        """Return the estimator's current parameters as checked ``Settings``."""
        algorithm = self.estimator if isinstance(self.estimator, str) else None
        settings = part_of(self, Settings, learner=self._asked_learner(), algorithm=algorithm)
        settings.check()
        return settings

    def _fitted(self) -> Model:
        """Return the fitted model, brought up to date with what the user has assigned since the fit.

        That may be a new place of the pretrained encoder in ``vectors``, or new weights in ``estimator_``.
        """
        super()._fitted()
        if "_encoder_moved" in self.__dict__:
            self._adopt(self._model.with_encoder_at(self.vectors))
        model, inner = _MODEL_AND_INNER(self.__dict__)
        if inner:
            inner_state = inner[0]._fitted().state
            if inner_state is not model.state:
                return replace(model, state=inner_state, training_score=None)
        return model

    def _as_model(self) -> Model:
        """Return the fitted model with the estimator's current parameters and notes, as it is to be saved."""
        return replace(self._fitted(), settings=self._settings(), notes=self.notes_)

    @classmethod
    def _around(cls, model: Model) -> Self:
        """Return a fitted estimator that holds ``model``, and has the parameters that it was trained with."""
        settings = model.settings
        assert settings
        estimator: LearnerEstimator | str | None = None
        if settings.algorithm:
            estimator = settings.algorithm
        elif settings.learner:
            estimator = _array_estimator_for(settings.learner, cls._task)
        names = [parameter.name for parameter in fields(cls) if parameter.name != "estimator"]
        table_estimator = cls(estimator, **{name: getattr(settings, name) for name in names})
        table_estimator._adopt(model)
        return table_estimator

    def _adopt(self, model: Model) -> None:
        """Make ``model`` the fitted model, in one step so that no other thread sees half of the change."""
        self.__dict__.update(_model=model, notes_=model.notes, _inner=[], _stream=None)
        self.__dict__.pop("_encoder_moved", None)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """The function that draws the estimator in a notebook, unless scikit-learn is set to show text."""
        draw_parameters = super()._repr_html_
        if not self.__sklearn_is_fitted__():
            return draw_parameters
        return lambda: pages.for_notebook([repr(self), *overview(self._fitted(), Words(None, keywords=True))])

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = {"text/plain": repr(self)}
        if hasattr(self, "_repr_html_"):
            bundle["text/html"] = self._repr_html_()
        return bundle

    @property
    def estimator_(self) -> LearnerEstimator:
        """The fitted estimator on arrays, which works on the features that ``transform`` gives."""
        model = self._fitted()
        if not self._inner:
            layout = ArrayLayout(model.layout.width)
            on_features = Model(model.learner, layout, model.task.uncalibrated(), model.state)
            self._inner.append(estimator_of(on_features))
        return self._inner[0]
