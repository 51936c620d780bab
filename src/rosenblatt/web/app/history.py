"""Setting a project's new model against its earlier ones, on the rows that were hidden from both.

Each model's folder keeps the scores that its trial gave to the rows it was tested on.
"""

from math import sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.messages import Facts
from rosenblatt.model.model import Model
from rosenblatt.tasks.comparison import RowAnswers
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task
from rosenblatt.training.pipeline import Outcome
from rosenblatt.web.app.models import model_of
from rosenblatt.web.app.records import Comparison, Trained
from rosenblatt.web.app.workspace import Project

_FILE = "tested-rows.npz"
_FEWEST_ROWS = 20  # on fewer, the interval of a difference cannot be trusted


class _TestedRows(NamedTuple):
    """The rows that a model was tested on, and the scores that it gave them before it had learned them."""

    lines: Array  # in the uploaded file
    truth: Array  # as text, since each model numbers the classes in its own way
    scores: Array
    design_effect: Array  # one number: by how much groups of rows raise the variance of a score

    def for_task(self, task: Task, rows: Array) -> tuple[RowAnswers, ScoreSample]:
        """Return the answers and the scores of the rows at some positions, given the model's task."""
        truth = task.targets_of(self.truth[rows].tolist())
        scores = self.scores[rows]
        predicted = task.decide(Scored(scores, task.predicted(scores, False))).predicted
        answers = RowAnswers(self.lines[rows], truth, predicted, np.ones(len(rows)))
        return answers, ScoreSample.of(scores, truth, rows)


def keep_tested_rows(folder: Path, outcome: Outcome, lines: Array) -> None:
    """Store a run's tested rows in its model's ``folder``. ``lines`` has each read row's line."""
    if outcome.facts["scored_on"].kind == "on_training":
        return
    sample = outcome.evaluation.sample
    truth = np.array(outcome.evaluation.task.texts_of(sample.truth), str)
    rows = _TestedRows(lines[sample.rows], truth, sample.scores, np.array(sample.design_effect))
    np.savez_compressed(folder / _FILE, **rows._asdict())


def _tested_rows(project: Project, trained: Trained) -> _TestedRows | None:
    path = project.folder / trained.folder / _FILE
    if not path.exists():
        return None
    with np.load(path) as arrays:
        return _TestedRows(**arrays)


def _verdict(measured: Facts, measure: str, design_effect: float) -> str:
    """Return "better" or "worse" if the 95% interval of a difference excludes 0, and else "unclear"."""
    low, high = measured["interval"]
    margin = (high - low) / 2 * sqrt(design_effect)
    if abs(measured["difference"]) <= margin:
        return "unclear"
    return "better" if _is_ahead(measure, measured["old"], measured["new"]) else "worse"


def _is_ahead(measure: str, old: float, new: float) -> bool:
    return new < old if measure == "mae" else new > old


def _compared(project: Project, earlier: Trained, trained: Trained, model: Model) -> Comparison:
    """Compare a model with an earlier one. Two classes are compared by AUC, since they are for ranking."""
    old = _tested_rows(project, earlier)
    new = _tested_rows(project, trained)
    if old is None or new is None:
        return Comparison(earlier=earlier.number, rows=0, verdict="too_few")
    shared, old_rows, new_rows = np.intersect1d(old.lines, new.lines, return_indices=True)
    if len(shared) < _FEWEST_ROWS:
        return Comparison(earlier=earlier.number, rows=len(shared), verdict="too_few")
    old_task = model_of(project, earlier).task
    old_answers, old_sample = old.for_task(old_task, old_rows)
    new_answers, new_sample = new.for_task(model.task, new_rows)
    paired = model.task.comparison_with(old_task)
    paired.add(old_answers, new_answers)
    auc = paired.details(old_sample, new_sample, is_weighted=False).get("auc")
    measured = auc or paired.difference()
    measure = "auc" if auc else paired.measure
    verdict = _verdict(measured, measure, float(max(old.design_effect, new.design_effect)))
    return Comparison.model_validate(
        {**measured, "earlier": earlier.number, "rows": len(shared), "measure": measure, "verdict": verdict}
    )


def rivals_of(trained: Trained, models: list[Trained]) -> list[Trained]:
    """Return those of the ``models`` that predict what ``trained`` does, from the same sheet."""

    def subject(entry: Trained) -> tuple | None:
        choices = entry.choices
        if choices is None:
            return None
        return (choices.label, choices.task, choices.reading.sheet)

    return [entry for entry in models if subject(entry) == subject(trained)]


def with_comparisons(project: Project, trained: Trained) -> Trained:
    """Return a new model's record, compared with the last rival and the best one, and naming the best now.

    A model that may have a leak is never the best, since its score may be false.
    """
    models = project.record.models
    model = model_of(project, trained)
    rivals = rivals_of(trained, models)
    numbers = [rival.number for rival in rivals[-1:]]
    best = rivals[-1].best if rivals else None
    if best and best not in numbers:
        numbers.append(best)
    comparisons = [_compared(project, models[number - 1], trained, model) for number in numbers]
    if not trained.may_leak:
        best = _best_of(trained.number, best, comparisons)
    return trained.model_copy(update={"comparisons": comparisons, "best": best})


def _best_of(number: int, best: int | None, comparisons: list[Comparison]) -> int:
    """Return the number of the new model or of the ``best`` so far, with which the last comparison is.

    If they share too few rows, it is the new one, from which the count then starts afresh.
    """
    if best is None:
        return number
    last = comparisons[-1]
    if last.old is None or last.new is None:
        return number
    return number if _is_ahead(last.measure, last.old, last.new) else best


def best_among(rivals: list[Trained]) -> int | None:
    """Return the number of the best of some rivals, or None unless it has been measured against another."""
    best = rivals[-1].best
    for trained in rivals:
        for comparison in trained.comparisons:
            if comparison.verdict != "too_few" and best in (trained.number, comparison.earlier):
                return best
    return None
