"""The outputs of a regressor's exported ONNX graph: the prediction and its range."""

from rosenblatt.engine.rows import Array
from rosenblatt.exports.onnx import Inputs
from rosenblatt.model.model import Model
from rosenblatt.tasks.amount.decision import COVERAGE
from rosenblatt.tasks.amount.ranges import LOG_WIDTH_REACH, Ranges
from rosenblatt.tasks.amount.task import Amount


def _widths(inputs: Inputs, score: str, ranges: Ranges) -> str:
    """Add the nodes that give the scale of each row's error, as ``Ranges.widths`` does. Return the tensor."""
    graph = inputs.graph
    clipped = graph("Clip", score, ranges.lowest, ranges.highest)
    log_widths = graph("Add", graph("Mul", clipped, ranges.slope), ranges.bias)
    if ranges.feature_weights is not None:
        feature_scores = inputs.linear_scores(ranges.feature_weights)
        log_widths = graph("Add", log_widths, graph("Squeeze", feature_scores, [1]))
    return graph("Exp", graph("Clip", log_widths, -LOG_WIDTH_REACH, LOG_WIDTH_REACH))


def _reach(inputs: Inputs, score: str, ranges: Ranges, ends: Array) -> str | float:
    """Add nodes for the offset of one end of the prediction interval, in units of the row's error scale.

    The offset is interpolated by ``score`` between ``ends``, which has a value for each band of scores.
    Return the tensor's name, or a constant if there is only one band.
    """
    graph = inputs.graph
    reach: str | float = float(ends[0])
    for start, stop, slope in ranges.ramps(ends):
        past_start = graph("Sub", graph("Clip", score, start, stop), start)
        reach = graph("Add", graph("Mul", past_start, slope), reach)
    return reach


def add_outputs(inputs: Inputs, scores: str, model: Model) -> None:
    """Add a regressor's outputs to the graph: "prediction" and, if it has ranges, "low" and "high".

    ``scores`` names the tensor of the model's scores, which is (rows, 1).
    """
    task = model.task
    assert isinstance(task, Amount)
    graph = inputs.graph
    score = graph("Squeeze", scores, [1])
    predicted = graph("Clip", score, *task.score_limits)
    if task.link.is_log:
        predicted = graph("Exp", predicted)
    graph.add_output("prediction", predicted, float)
    if not task.ranges:
        return
    widths = _widths(inputs, score, task.ranges)
    below, above = (_reach(inputs, score, task.ranges, ends) for ends in task.ranges.reach_of_bands(COVERAGE))
    low = graph("Add", predicted, graph("Mul", widths, below))
    high = graph("Add", predicted, graph("Mul", widths, above))
    if task.floor is not None:
        floored = graph("Max", low, task.floor)
        low = graph("Min", floored, predicted)  # the prediction may be below the floor
    graph.add_output("low", low, float)
    graph.add_output("high", high, float)
