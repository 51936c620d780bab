"""A model's settings and layout as plain data, for ``train`` and ``inspect`` to report."""

from typing import Any

from rosenblatt.model import algorithms
from rosenblatt.model.model import Model


def describe(model: Model) -> dict[str, Any]:
    labels, settings = model.labels, model.learner.settings()
    return {
        "algorithm": algorithms.of(model.learner).class_name,
        "settings": {name: value for name, value in settings.items() if name not in ("n_jobs", "verbose")},
        "epochs": model.state.passes,
        "stop_reason": model.state.stop_reason,
        "labels": labels.names,
        "positive": None if labels.positive is None else labels.names[labels.positive],
        "probabilities": model.calibration is not None,
        "features": model.layout.width,
        **model.layout.shown().describe(),
    }
