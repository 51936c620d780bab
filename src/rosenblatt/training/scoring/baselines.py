"""Simple rules that an amount's model is scored against, where the mean would be too easy to beat."""

import numpy as np

from rosenblatt.engine.rows import Array, Matrix
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model

EXPOSURE = "exposure"


def at_one_rate(model: Model, X: Matrix) -> Array:
    """Return each row's exposure times the training rows' overall rate, given the rows' features."""
    (offset,) = model.layout.structure.offsets  # the feature that holds log(exposure / mean exposure)
    log_ratios = X[:, [offset]] @ np.ones(1)
    return model.task.column.mean * np.exp(log_ratios)  # type: ignore[attr-defined]


def rule_of(model: Model) -> str | None:
    """Return the name of the model's baseline: a cycle such as "year", "exposure", or None for the mean."""
    if model.horizon and model.horizon.last_cycle:
        return model.horizon.last_cycle.name
    return EXPOSURE if model.layout.structure.offsets else None


def amounts_by_rule(model: Model, encoded: Encoded) -> Array | None:
    """Return what the rule that ``rule_of`` names predicts for each row, or None if there is no rule."""
    if rule_of(model) == EXPOSURE:
        return at_one_rate(model, encoded.X)
    if model.horizon and encoded.typed:
        return model.horizon.baseline(model.schema, encoded.typed)
    return None
