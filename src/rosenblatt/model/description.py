"""A model's settings and layout as plain data, for ``train`` and ``inspect`` to report."""

from typing import Any

import numpy as np

from rosenblatt.model import algorithms
from rosenblatt.model.model import Model
from rosenblatt.model.weights import Weights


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
        "cutoff": model.cutoff_in_use,
        "features": model.layout.width,
        **model.layout.shown().describe(),
    }


def base_score(model: Model) -> Any:
    """The average training row's score: for the positive class, or with more than two for each."""
    base = model.effects.base
    return float(-base[0] if model.labels.flipped else base[0]) if len(base) == 1 else base


def effects(model: Model) -> dict[str, Any]:
    """Columns and pairs by the mean size of their effect, in log-odds if the model is calibrated."""
    if not (model.profile and model.is_linear):
        return {"base": None, "effects": [], "effects_in": None}
    slope = model.calibration.slope if model.calibration else 0.0
    ranked = [
        {"columns": effect.names, "mean_effect": size * (slope or 1)}
        for effect, size in model.effects.ranked()
    ]
    return {
        "base": np.asarray(base_score(model)).tolist(),
        "effects": ranked,
        "effects_in": "log-odds" if slope else "score",
    }


def weights(model: Model, top: int) -> dict[str, Any]:
    return {"weights": Weights(model).strongest(top) if model.is_linear else []}
