"""Between a model and the public class that holds it. Only making a classifier imports scikit-learn."""

from importlib import import_module
from typing import Any


def model_of(shell: Any) -> Any:
    """A fitted shell's model, with the shell's present parameters."""
    if not hasattr(shell, "_as_model") or isinstance(shell, type):
        raise TypeError(f"Expected a fitted rosenblatt model, not a {type(shell).__name__}.")
    return shell._as_model()


def shell_of(model: Any) -> Any:
    from rosenblatt.model import algorithms
    from rosenblatt.model.model import Model

    if not isinstance(model, Model):
        kind = import_module("rosenblatt.estimators.tagger").Tagger
    elif model.settings:
        kind = import_module("rosenblatt.estimators.table").TableClassifier
    elif model.preset:
        kind = getattr(import_module("rosenblatt.estimators.presets"), model.preset)
    else:
        kind = algorithms.of(model.learner).estimator_type
    return kind._around(model)


def subclass_name(shell: Any) -> str | None:
    """The name of the user's own class, if the shell or its estimator is of one."""
    from rosenblatt.model import algorithms

    ours = {algorithm.estimator for algorithm in algorithms.ALGORITHMS}
    for own in (shell, getattr(shell, "estimator", None)):
        kind = type(own)
        known = kind.__module__.startswith("rosenblatt.") or f"{kind.__module__}:{kind.__name__}" in ours
        if own is not None and not known:
            return f"{kind.__module__}.{kind.__qualname__}"
    return None
