"""A classifier's prediction, score and probability in SQL."""

from functools import cached_property

from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql import (
    WORKING_SCORE,
    case,
    exponential,
    identifier,
    literal,
    quoted,
    score_of,
    total_of,
)
from rosenblatt.model.model import Model
from rosenblatt.tasks.classes.task import Classes

ANSWERS = ("prediction", "score", "probability")


class _Answers:
    """Writes the expressions of one model."""

    def __init__(self, model: Model, formula: Formula) -> None:
        assert isinstance(model.task, Classes)
        self._model = model
        self._task = model.task
        self._formula = formula

    @cached_property
    def _labels(self) -> list[str]:
        labels = self._model.labels
        return list(
            map(str, labels.classes) if labels.classes.dtype.kind in "iu" else map(quoted, labels.names)
        )

    def of_two(self) -> tuple[dict[str, str], dict[str, str]]:
        """The scores, and the answers that follow from them. Both speak for the positive class."""
        model = self._model
        score = identifier(WORKING_SCORE)
        positive = self._task.positive or 0
        sign = 1 if positive else -1
        answers = {}
        test = f"{score} {'>=' if model.tie_positive == bool(positive) else '>'} 0"
        if calibration := self._task.calibration:
            logit = f"({literal(calibration.slope)} * {score} + {literal(sign * calibration.offset)})"
            below = f"{exponential(logit)} / (1 + {exponential(logit)})"
            answers["probability"] = case([(f"{logit} < 0", below)], f"1 / (1 + {exponential(f'-{logit}')})")
        if self._task.cutoff is not None:
            test = f"{answers['probability']} >= {literal(self._task.cutoff)}"
        prediction = case(
            [(f"{score} IS NULL", "NULL"), (test, self._labels[positive])], self._labels[1 - positive]
        )
        answers = {"prediction": prediction, **answers, "score": score}
        if self._task.sure_from is not None:
            answers |= self._sure(case([(test, answers["probability"])], f"1 - {answers['probability']}"))
        return {score: score_of(self._formula, 0, sign)}, answers

    def _sure(self, probability: str) -> dict[str, str]:
        """``probability`` is that of the predicted class."""
        level = self._task.sure_from
        return {} if level is None else {"sure": f"({probability} >= {literal(level)})"}

    def of_many(self) -> tuple[dict[str, str], dict[str, str]]:
        """Of equal scores the first wins. The score and probability are the predicted class's."""
        scores = {
            identifier(f"{WORKING_SCORE} {k + 1}"): score_of(self._formula, k)
            for k in range(len(self._labels))
        }
        names = list(scores)
        calibration = self._task.calibration
        tests = [
            " AND ".join(f"{name} >= {later}" for later in names[k + 1 :])
            for k, name in enumerate(names[:-1])
        ]
        results = {"prediction": self._labels, "score": names}
        if calibration:
            slope = literal(calibration.slope)
            results["probability"] = [
                f"1 / ({total_of([exponential(f'{slope} * ({other} - {name})') for other in names])})"
                for name in names
            ]
        unscored = f"{names[0]} IS NULL", "NULL"
        answers = {
            answer: case([unscored, *zip(tests, values)], values[-1]) for answer, values in results.items()
        }
        answers |= self._sure(answers.get("probability", ""))
        return scores, answers | {f"score_{k}": name for k, name in enumerate(names, 1)}


def expressions(model: Model, formula: Formula) -> tuple[dict[str, str], dict[str, str]]:
    answers = _Answers(model, formula)
    return answers.of_two() if model.task.outputs == 1 else answers.of_many()
