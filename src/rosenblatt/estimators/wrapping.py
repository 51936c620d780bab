"""Converting between a model and the public estimator that holds it.

The estimators' classes are imported only when one is made, since they import scikit-learn.
"""

from pkgutil import resolve_name
from typing import Any

from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.saved_kinds import PRESETS, AnyModel, for_tagger

_TABLE_ESTIMATORS = {
    "classifier": "rosenblatt.estimators.table_classifier:TableClassifier",
    "regressor": "rosenblatt.estimators.table_regressor:TableRegressor",
}


def model_of(estimator: object) -> AnyModel:
    """Return a fitted estimator's model, with the estimator's current parameters."""
    if not hasattr(estimator, "_as_model") or isinstance(estimator, type):
        raise TypeError(f"Expected a fitted rosenblatt model, not a {type(estimator).__name__}.")
    return estimator._as_model()


def estimator_of(model: AnyModel) -> Any:
    """Return a fitted estimator, of the right public class, that holds the model."""
    if not isinstance(model, Model):
        return for_tagger("estimator")._around(model)
    if model.settings:
        class_path = _TABLE_ESTIMATORS[model.task.estimator_kind]
    elif model.preset:
        class_path = PRESETS[model.preset].estimator
    else:
        class_path = algorithms.of(model.learner).estimators[model.task.estimator_kind]
    return resolve_name(class_path)._around(model)


def _is_known_class(estimator_type: type) -> bool:
    """Return True if the class is rosenblatt's own, or is listed in the table of algorithms."""
    if estimator_type.__module__.startswith("rosenblatt."):
        return True
    class_path = f"{estimator_type.__module__}:{estimator_type.__name__}"
    return any(class_path in algorithm.estimators.values() for algorithm in algorithms.ALGORITHMS)


def subclass_name(estimator: object) -> str | None:
    """Return the full name of the estimator's class if that is a user's subclass, and else None.

    The estimator that a table estimator wraps is looked at too.
    """
    for part in (estimator, getattr(estimator, "estimator", None)):
        if isinstance(part, str | None):
            continue
        if not _is_known_class(type(part)):
            return f"{type(part).__module__}.{type(part).__qualname__}"
    return None
