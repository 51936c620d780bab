"""A model's settings, columns, effects and weights as plain data, for ``train`` and ``inspect`` to report."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.model import algorithms
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.model import Model


def describe(model: Model) -> Facts:
    settings = model.learner.settings()
    return {
        "algorithm": algorithms.of(model.learner).class_name_for(model.task.estimator_kind),
        "settings": {name: value for name, value in settings.items() if name not in ("n_jobs", "verbose")},
        "epochs": model.state.passes,
        "stop_reason": model.state.stop_reason,
        **model.task.describe(),
        "features": model.layout.width,
        **model.layout.shown().describe(),
    }


def base_score(model: Model) -> float | Array:
    """Return the average training row's score: for the positive class, or with many classes for each."""
    base = model.explanation.base
    return float(model.task.sign * base[0]) if len(base) == 1 else base


def effects(model: Model) -> Facts:
    """Return the columns and pairs by the mean size of their effect, in the task's unit."""
    importances = model.explanation.importances()
    unit = model.task.unit
    if not importances:
        return {"base": None, "effects": [], "effects_in": None}
    ranked = [
        {
            "columns": model.schema.terms[n].names,
            "mean_effect": size * unit.factor,
        }
        for n, size in importances
    ]
    return {"base": np.asarray(base_score(model)).tolist(), "effects": ranked, "effects_in": unit.name}


def _strongest(layout: FileLayout, weights: Array, bias: float, top: int) -> Facts:
    """Return one output's largest weights. ``per_unit`` and ``bias`` are for numbers as the file has them."""
    for n, (shift, scale) in layout.scales().items():
        bias -= weights[n] * shift / scale
    used = np.flatnonzero(weights * layout.named_features())
    entries = []
    for n in used[np.argsort(-np.abs(weights[used]), kind="stable")[: top or None]].tolist():
        feature = layout.feature(n)
        weight = float(weights[n])
        per_unit = weight / feature.scale.scale if feature.scale else None
        entries.append(
            {"feature": feature.name, "column": feature.column, "weight": weight, "per_unit": per_unit}
        )
    return {"bias": float(bias), "nonzero": len(used), "weights": entries}


def weights(model: Model, top: int) -> list[Facts]:
    """Return the ``top`` weights of each output, or all of them for 0."""
    if not model.explanation.has_weights:
        return []
    layout = model.layout.shown()
    sign = model.task.sign
    return [
        {"label": name, **_strongest(layout, sign * row + 0, float(sign * bias + 0), top)}
        for name, row, bias in zip(model.task.output_names, *model.explanation.linear_weights)
    ]
