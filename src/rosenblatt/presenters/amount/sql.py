"""The columns of a regressor's exported SQL query: the prediction and its range."""

from rosenblatt.engine.rows import Array
from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql import WORKING_SCORE, score_of
from rosenblatt.exports.sql_syntax import case, clipped, identifier, literal, total_of
from rosenblatt.model.model import Model
from rosenblatt.tasks.amount.decision import COVERAGE
from rosenblatt.tasks.amount.ranges import LOG_WIDTH_REACH, Ranges
from rosenblatt.tasks.amount.task import Amount

ANSWERS = ("prediction", "low", "high")


def _reach(score: str, ranges: Ranges, ends: Array) -> str:
    """Return SQL for the offset of one end of the prediction interval, in units of the row's error scale.

    The offset is interpolated by ``score`` between ``ends``, which has a value for each band of scores.
    """
    summands = [literal(ends[0])]
    for start, stop, slope in ranges.ramps(ends):
        summands.append(f"{literal(slope)} * ({clipped(score, start, stop)} - {literal(start)})")
    return f"({total_of(summands)})"


def expressions(model: Model, formula: Formula) -> tuple[dict[str, str], dict[str, str]]:
    """Return the SQL of a regressor's scores by quoted name, and of "prediction", "low" and "high".

    The second dict's expressions refer to the first's names. A model without ranges has only "prediction".
    """
    task = model.task
    assert isinstance(task, Amount)
    score = identifier(WORKING_SCORE)
    scores = {score: score_of(formula, 0)}
    predicted = clipped(score, *task.score_limits)
    if task.link.is_log:
        predicted = f"EXP({predicted})"
    ranges = task.ranges
    if not ranges:
        return scores, {"prediction": predicted}

    # This follows ``Ranges.widths`` and ``Amount.interval``.
    clipped_score = clipped(score, ranges.lowest, ranges.highest)
    log_width = f"{literal(ranges.slope)} * {clipped_score} + {literal(ranges.bias)}"
    if ranges.feature_weights is not None:
        feature_score = identifier(f"{WORKING_SCORE} of the range")
        scores[feature_score] = score_of(Formula.of(model, ranges.feature_weights), 0)
        log_width += f" + {feature_score}"
    log_width = clipped(f"({log_width})", -LOG_WIDTH_REACH, LOG_WIDTH_REACH)
    below, above = (_reach(score, ranges, ends) for ends in ranges.reach_of_bands(COVERAGE))
    low = f"({predicted} + {below} * EXP({log_width}))"
    high = f"({predicted} + {above} * EXP({log_width}))"
    if task.floor is not None:
        floor = literal(task.floor)
        low = case([(f"{predicted} < {floor}", predicted), (f"{low} < {floor}", floor)], low)
    return scores, {"prediction": predicted, "low": low, "high": high}
