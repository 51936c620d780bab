"""The columns of a classifier's exported SQL query: the prediction, the score and the probability."""

from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql import WORKING_SCORE, score_of
from rosenblatt.exports.sql_syntax import case, exponential, identifier, literal, quoted, total_of
from rosenblatt.model.model import Model
from rosenblatt.tasks.calibration import Calibration
from rosenblatt.tasks.classes.task import Classes

ANSWERS = ("prediction", "score", "probability")


def _class_literals(task: Classes) -> list[str]:
    """Return each class as an SQL literal: a number if the classes are integers, and otherwise a string."""
    if task.labels.classes.dtype.kind in "iu":
        return [str(value) for value in task.labels.classes]
    return [quoted(name) for name in task.labels.names]


def _sigmoid(logit: str) -> str:
    """Return the SQL for the sigmoid of an expression, in a form whose EXP cannot overflow."""
    if_negative = f"{exponential(logit)} / (1 + {exponential(logit)})"
    if_positive = f"1 / (1 + {exponential('-' + logit)})"
    return case([(f"{logit} < 0", if_negative)], if_positive)


def _softmax(k: int, all_scores: list[str], calibration: Calibration) -> str:
    """Return SQL for the softmax probability of class ``k``, valid where that class has the top score.

    Its score is subtracted from each of ``all_scores``, so that EXP cannot overflow.
    """
    powers = []
    for n, other in enumerate(all_scores):
        logit = f"{literal(calibration.slope)} * ({other} - {all_scores[k]})"
        if calibration.shifts.size:
            logit = f"({logit} + {literal(float(calibration.shifts[n] - calibration.shifts[k]))})"
        powers.append(exponential(logit))
    return f"1 / ({total_of(powers)})"


def _of_two_classes(
    task: Classes, formula: Formula, tie_positive: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the SQL of the one score by its quoted name, and of each output column, for two classes.

    The score and the probability are those of the positive class. ``tie_positive`` says that a score of
    exactly 0 predicts class 1, whichever class is the positive one.
    """
    score = identifier(WORKING_SCORE)
    positive = task.positive or 0
    classes = _class_literals(task)
    probability = None
    if task.calibration:
        offset = task.sign * task.calibration.offset
        probability = _sigmoid(f"({literal(task.calibration.slope)} * {score} + {literal(offset)})")

    class_of_tie = 1 if tie_positive else 0
    if task.cutoff is not None:
        is_positive = f"{probability} >= {literal(task.cutoff)}"
    elif class_of_tie == positive:
        is_positive = f"{score} >= 0"
    else:
        is_positive = f"{score} > 0"

    branches = [(f"{score} IS NULL", "NULL"), (is_positive, classes[positive])]
    answers = {"prediction": case(branches, classes[1 - positive])}
    if probability:
        answers["probability"] = probability
    answers["score"] = score
    if probability and task.sure_from is not None:
        confidence = case([(is_positive, probability)], f"1 - {probability}")
        answers["sure"] = f"({confidence} >= {literal(task.sure_from)})"
    return {score: score_of(formula, 0, task.sign)}, answers


def _of_many_classes(task: Classes, formula: Formula) -> tuple[dict[str, str], dict[str, str]]:
    """Return the SQL of each class's score by its quoted name, and of each output column, for many classes.

    The columns "score" and "probability" are those of the predicted class. Of equal scores, the first wins.
    """
    classes = _class_literals(task)
    names = [identifier(f"{WORKING_SCORE} {k + 1}") for k in range(len(classes))]
    scores = {name: score_of(formula, k) for k, name in enumerate(names)}
    # A CASE takes its first true branch, so each class need only be compared with the later ones.
    wins = []
    for k, name in enumerate(names[:-1]):
        wins.append(" AND ".join(f"{name} >= {later}" for later in names[k + 1 :]))

    def of_winner(value_by_class: list[str]) -> str:
        unscored = (f"{names[0]} IS NULL", "NULL")
        return case([unscored, *zip(wins, value_by_class)], value_by_class[-1])

    answers = {"prediction": of_winner(classes), "score": of_winner(names)}
    if task.calibration:
        probability = of_winner([_softmax(k, names, task.calibration) for k in range(len(names))])
        answers["probability"] = probability
        if task.sure_from is not None:
            answers["sure"] = f"({probability} >= {literal(task.sure_from)})"
    for number, name in enumerate(names, 1):
        answers[f"score_{number}"] = name
    return scores, answers


def expressions(model: Model, formula: Formula) -> tuple[dict[str, str], dict[str, str]]:
    """Return the SQL of a classifier's scores by quoted name, and of its output columns in terms of them."""
    task = model.task
    assert isinstance(task, Classes)
    if task.outputs == 1:
        return _of_two_classes(task, formula, model.tie_positive)
    return _of_many_classes(task, formula)
