"""A classifier's label, score and probabilities in ONNX."""

from typing import Any

import numpy as np

from rosenblatt.exports.onnx import Inputs
from rosenblatt.model.model import Model
from rosenblatt.tasks.classes.task import Classes


def _labels(model: Model) -> np.ndarray:
    classes = model.labels.classes
    if classes.dtype.kind == "O":
        classes = np.array(classes.tolist())
    dtypes: dict[str, Any] = {"b": bool, "i": np.int64, "f": float}
    kind = "i" if classes.dtype.kind == "u" and classes.max() < 2**63 else classes.dtype.kind
    return classes.astype(dtypes[kind]) if kind in dtypes else np.array(model.labels.names, object)


def add_outputs(inputs: Inputs, scores: str, model: Model) -> None:
    task = model.task
    assert isinstance(task, Classes)
    g = inputs.graph
    labels = _labels(model)
    calibration = task.calibration
    probabilities = ""
    if len(labels) == 2:
        score = g("Squeeze", scores, [1])
        shape = []
        predicted = g.whole(g("GreaterOrEqual" if model.tie_positive else "Greater", score, 0.0))
    else:
        score = scores
        shape = [len(labels)]
        predicted = g("ArgMax", scores, axis=1, keepdims=0)
    if calibration:
        logits = g("Add", g("Mul", scores, calibration.slope), calibration.offset)
        probabilities = g("Softmax", g("Mul", logits, [0.0, 1.0]) if len(labels) == 2 else logits, axis=1)
    if task.cutoff is not None:
        positive = task.positive or 0
        flagged = g("GreaterOrEqual", g("Gather", probabilities, positive, axis=1), task.cutoff)
        predicted = g("Where", flagged, positive, 1 - positive)
    g.add_output("label", g("Gather", labels, predicted), labels.dtype)
    g.add_output("score", score, float, *shape)
    if calibration:
        g.add_output("probability", probabilities, float, len(labels))
    if task.sure_from is not None:
        of_predicted = g("Squeeze", g("GatherElements", probabilities, g.column(predicted), axis=1), [1])
        g.add_output("sure", g("GreaterOrEqual", of_predicted, task.sure_from), bool)
