"""An amount's prediction and range in SQL."""

from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql import WORKING_SCORE, case, clipped, identifier, literal, score_of
from rosenblatt.model.model import Model
from rosenblatt.tasks.amount.decision import COVERAGE
from rosenblatt.tasks.amount.ranges import LOG_WIDTH_REACH
from rosenblatt.tasks.amount.task import Amount

ANSWERS = ("prediction", "low", "high")


def expressions(model: Model, formula: Formula) -> tuple[dict[str, str], dict[str, str]]:
    task = model.task
    assert isinstance(task, Amount)
    score = identifier(WORKING_SCORE)
    ranges = task.ranges
    scores = {score: score_of(formula, 0)}
    answers = {"prediction": score}
    if not ranges:
        return scores, answers
    kept = clipped(score, ranges.lowest, ranges.highest)
    logs = f"{literal(ranges.slope)} * {kept} + {literal(ranges.bias)}"
    if ranges.feature_weights is not None:
        of_features = identifier(f"{WORKING_SCORE} of the range")
        scores[of_features] = score_of(Formula.of(model, ranges.feature_weights), 0)
        logs += f" + {of_features}"
    width = f"EXP({clipped(f'({logs})', -LOG_WIDTH_REACH, LOG_WIDTH_REACH)})"
    low, high = (f"({score} + {literal(reach)} * {width})" for reach in ranges.reach(COVERAGE))
    if task.floor is not None:
        floor = literal(task.floor)
        low = case([(f"{score} < {floor}", score), (f"{low} < {floor}", floor)], low)
    return scores, {**answers, "low": low, "high": high}
