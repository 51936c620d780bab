"""Between a model and the public class that holds it. Only making a classifier imports scikit-learn."""

from pkgutil import resolve_name
from typing import Any

from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.saved_kinds import PRESETS, AnyModel, for_tagger

_TABLES = {
    "classifier": "rosenblatt.estimators.table_classifier:TableClassifier",
    "regressor": "rosenblatt.estimators.table_regressor:TableRegressor",
}


def model_of(estimator: object) -> AnyModel:
    """Return a fitted estimator's model, with the estimator's present parameters."""
    if not hasattr(estimator, "_as_model") or isinstance(estimator, type):
        raise TypeError(f"Expected a fitted rosenblatt model, not a {type(estimator).__name__}.")
    return estimator._as_model()


def estimator_of(model: AnyModel) -> Any:
    """Return an instance of the public class that holds such a model."""
    if not isinstance(model, Model):
        return for_tagger("estimator")._around(model)
    if model.settings:
        path = _TABLES[model.task.estimator_kind]
    elif model.preset:
        path = PRESETS[model.preset].estimator
    else:
        path = algorithms.of(model.learner).estimators[model.task.estimator_kind]
    return resolve_name(path)._around(model)


def subclass_name(estimator: object) -> str | None:
    """Return the name of the user's own class, if the estimator or the one inside it is of such a class."""
    ours = {path for algorithm in algorithms.ALGORITHMS for path in algorithm.estimators.values()}
    for part in (estimator, getattr(estimator, "estimator", None)):
        kind = type(part)
        is_ours = kind.__module__.startswith("rosenblatt.") or f"{kind.__module__}:{kind.__name__}" in ours
        if not (is_ours or isinstance(part, str | None)):
            return f"{kind.__module__}.{kind.__qualname__}"
    return None
