"""The outputs of a classifier's exported ONNX graph: the label, the score and the probabilities."""

import numpy as np

from rosenblatt.exports.onnx import Inputs
from rosenblatt.exports.onnx_graph import GraphBuilder
from rosenblatt.model.model import Model
from rosenblatt.tasks.calibration import Calibration
from rosenblatt.tasks.classes.task import Classes


def _class_values(model: Model) -> np.ndarray:
    """Return a classifier's classes in a type that the graph can output: bool, int64, float or string."""
    classes = model.labels.classes
    if classes.dtype.kind == "O":
        classes = np.array(classes.tolist())  # NumPy finds the objects' common type
    kind = classes.dtype.kind
    if kind == "b":
        return classes
    if kind == "i" or (kind == "u" and classes.max() < 2**63):
        return classes.astype(np.int64)
    if kind == "f":
        return classes.astype(float)
    return np.array(model.labels.names, object)


def _probabilities(graph: GraphBuilder, scores: str, calibration: Calibration, classes: int) -> str:
    """Add the nodes that turn ``scores`` into probabilities, and return their tensor: (rows, classes)."""
    logits = graph("Add", graph("Mul", scores, calibration.slope), calibration.offset)
    if calibration.shifts.size:
        logits = graph("Add", logits, calibration.shifts)
    if classes == 2:
        logits = graph("Mul", logits, [0.0, 1.0])  # the one score is class 1's logit, and class 0's is 0
    return graph("Softmax", logits, axis=1)


def add_outputs(inputs: Inputs, scores: str, model: Model) -> None:
    """Add a classifier's outputs to the graph: "label", "score" and, where it can, "probability" and "sure".

    ``scores`` names the tensor of the model's scores, which is (rows, outputs).
    """
    task = model.task
    assert isinstance(task, Classes)
    graph = inputs.graph
    class_values = _class_values(model)
    classes = len(class_values)
    if classes == 2:
        shown_scores = graph("Squeeze", scores, [1])
        score_shape = []
        comparison = "GreaterOrEqual" if model.tie_positive else "Greater"
        predicted = graph.as_integers(graph(comparison, shown_scores, 0.0))
    else:
        shown_scores = scores
        score_shape = [classes]
        predicted = graph("ArgMax", scores, axis=1, keepdims=0)

    probabilities = ""  # a task without a calibration has no cutoff or sure rows to need them
    if task.calibration:
        probabilities = _probabilities(graph, scores, task.calibration, classes)
    if task.cutoff is not None:
        positive = task.positive or 0
        positive_probabilities = graph("Gather", probabilities, positive, axis=1)
        is_flagged = graph("GreaterOrEqual", positive_probabilities, task.cutoff)
        predicted = graph("Where", is_flagged, positive, 1 - positive)

    graph.add_output("label", graph("Gather", class_values, predicted), class_values.dtype)
    graph.add_output("score", shown_scores, float, *score_shape)
    if task.calibration:
        graph.add_output("probability", probabilities, float, classes)
    if task.sure_from is not None:
        confidences = graph("GatherElements", probabilities, graph.as_column(predicted), axis=1)
        is_sure = graph("GreaterOrEqual", graph("Squeeze", confidences, [1]), task.sure_from)
        graph.add_output("sure", is_sure, bool)
