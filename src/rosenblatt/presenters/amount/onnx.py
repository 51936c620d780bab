"""An amount's prediction and range in ONNX."""

from rosenblatt.exports.onnx import Inputs
from rosenblatt.model.model import Model
from rosenblatt.tasks.amount.decision import COVERAGE
from rosenblatt.tasks.amount.ranges import LOG_WIDTH_REACH
from rosenblatt.tasks.amount.task import Amount


def add_outputs(inputs: Inputs, scores: str, model: Model) -> None:
    g = inputs.graph
    task = model.task
    assert isinstance(task, Amount)
    predicted = g("Squeeze", scores, [1])
    ranges = task.ranges
    g.add_output("prediction", predicted, float)
    if not ranges:
        return
    logs = g("Add", g("Mul", g("Clip", predicted, ranges.lowest, ranges.highest), ranges.slope), ranges.bias)
    if ranges.feature_weights is not None:
        logs = g("Add", logs, g("Squeeze", inputs.sums(ranges.feature_weights), [1]))
    widths = g("Exp", g("Clip", logs, -LOG_WIDTH_REACH, LOG_WIDTH_REACH))
    low, high = (g("Add", predicted, g("Mul", widths, reach)) for reach in ranges.reach(COVERAGE))
    g.add_output("low", low if task.floor is None else g("Min", g("Max", low, task.floor), predicted), float)
    g.add_output("high", high, float)
