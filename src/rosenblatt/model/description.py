"""A model's settings, columns, effects and weights as plain data, for ``train`` and ``inspect`` to report."""

from dataclasses import asdict

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.model import algorithms
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.model import Model

_UNREPORTED_SETTINGS = ("n_jobs", "verbose")  # they do not affect what is learned


def describe(model: Model) -> Facts:
    """Return a model's algorithm, settings, task and columns, as ``train`` and ``inspect`` report them."""
    settings = model.learner.settings()
    return {
        "algorithm": algorithms.of(model.learner).class_name_for(model.task.estimator_kind),
        "settings": {name: value for name, value in settings.items() if name not in _UNREPORTED_SETTINGS},
        "epochs": model.state.passes,
        "stop_reason": model.state.stop_reason,
        **model.task.describe(),
        "features": model.layout.width,
        **model.layout.shown().describe(),
        "time": model.horizon.describe(model.schema) if model.horizon else None,
    }


def label_column(model: Model) -> str | None:
    """Return the name of the column that the model predicts, or None if it has none or there are several."""
    schema = model.layout.schema
    if schema and schema.header.named and not schema.header.indicators:
        return schema.header.label
    return None


def origin(model: Model) -> Facts:
    """Return the name of the model's label column as "predicts", and its training result as "score".

    Either is None if the model did not record it.
    """
    score = None
    if model.training_score:
        score = asdict(model.training_score)
        score = score.pop("figures") | score
    return {"predicts": label_column(model), "score": score}


def base_score(model: Model) -> float | Array:
    """Return the average training row's score in the task's unit: one number, or one for each class."""
    factors, offsets = model.task.unit.by_output(model.task.outputs)
    base = model.task.sign * (factors * model.explanation.base + offsets)
    if len(base) > 1:
        return base
    return float(base[0])


def column_shares(model: Model) -> dict[str, float]:
    """Return each column's share of the model's total importance, or an empty dict if that is not known.

    Importance is the mean absolute contribution to the score. An interaction's is split between its two
    columns.
    """
    importances = model.explanation.importances()
    total = sum(size for _, size in importances) or 1.0
    shares: dict[str, float] = {}
    for term, size in importances:
        names = model.schema.terms[term].names
        for name in names:
            shares[name] = shares.get(name, 0.0) + size / total / len(names)
    return shares


def effects(model: Model) -> Facts:
    """Return the model's columns and pairs of columns, ranked by their mean absolute contribution.

    The result also has "base", the average row's score, and "effects_in", the unit, such as log-odds.
    """
    importances = model.explanation.importances()
    unit = model.task.unit
    if not importances:
        return {"base": None, "effects": [], "effects_in": None}
    ranked = [
        {"columns": model.schema.terms[term].names, "mean_effect": size * unit.factor}
        for term, size in importances
    ]
    return {"base": np.asarray(base_score(model)).tolist(), "effects": ranked, "effects_in": unit.name}


def _largest_weights(layout: FileLayout, weights: Array, bias: float, top: int) -> Facts:
    """Return the ``top`` weights of one output by absolute size, or all for 0, with their features' names.

    In the result, "bias" and each "per_unit" apply to the numbers as the file has them, before scaling.
    """
    for n, (shift, scale) in layout.scales().items():
        bias -= weights[n] * shift / scale
    nonzero = np.flatnonzero(weights * layout.named_features())
    largest_first = nonzero[np.argsort(-np.abs(weights[nonzero]), kind="stable")]
    entries = []
    for n in largest_first[: top or None].tolist():
        feature = layout.feature(n)
        weight = float(weights[n])
        per_unit = weight / feature.scale.scale if feature.scale else None
        entries.append(
            {"feature": feature.name, "column": feature.column, "weight": weight, "per_unit": per_unit}
        )
    return {"bias": float(bias), "nonzero": len(nonzero), "weights": entries}


def weights(model: Model, top: int) -> list[Facts]:
    """Return the ``top`` largest weights of each output, or all for 0. A non-linear model gives none."""
    if not model.explanation.has_weights:
        return []
    layout = model.layout.shown()
    sign = model.task.sign
    weight_matrix, biases = model.explanation.linear_weights
    outputs = []
    for name, output_weights, bias in zip(model.task.output_names, weight_matrix, biases):
        # Adding 0 turns -0.0 into 0.0.
        largest = _largest_weights(layout, sign * output_weights + 0, float(sign * bias + 0), top)
        outputs.append({"label": name, **largest})
    return outputs
