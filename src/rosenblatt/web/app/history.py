"""Comparing a project's new model with its earlier ones, on the test rows that they have in common.

Each model's folder keeps the scores that its test rows got while they were held out of training.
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
        """Return the predictions and the raw scores of the rows at the positions ``rows``, ready to compare.

        ``task`` is that of the model which gave the scores. It numbers the classes, and turns scores into
        predictions.
        """
        truth = task.targets_of(self.truth[rows].tolist())
        scores = self.scores[rows]
        predicted = task.decide(Scored(scores, task.predicted(scores, False))).predicted
        answers = RowAnswers(self.lines[rows], truth, predicted, np.ones(len(rows)))
        return answers, ScoreSample.of(scores, truth, rows)


def keep_tested_rows(folder: Path, outcome: Outcome, lines: Array) -> None:
    """Save the labels and scores of a run's test rows in its model's ``folder``, to compare later models on.

    ``lines`` holds the line in the uploaded file of each row that training read. Nothing is saved if the
    model was scored only on its own training rows.
    """
    if outcome.facts["scored_on"].kind == "on_training":
        return
    sample = outcome.evaluation.sample
    truth = np.array(outcome.evaluation.task.texts_of(sample.truth), str)
    rows = _TestedRows(lines[sample.rows], truth, sample.scores, np.array(sample.design_effect))
    np.savez_compressed(folder / _FILE, **rows._asdict())


def _tested_rows(project: Project, trained: Trained) -> _TestedRows | None:
    """Return the test rows that were saved with a model, or None if none were."""
    path = project.folder / trained.folder / _FILE
    if not path.exists():
        return None
    with np.load(path) as arrays:
        return _TestedRows(**arrays)


def _verdict(measured: Facts, measure: str, design_effect: float) -> str:
    """Return "better" or "worse" if the 95% interval of a difference excludes 0, and else "unclear".

    ``measured`` holds the old and the new model's value of ``measure``, their difference and its interval.
    The interval is first widened for ``design_effect``, the factor by which groups of related rows raise its
    variance.
    """
    low, high = measured["interval"]
    margin = (high - low) / 2 * sqrt(design_effect)
    if abs(measured["difference"]) <= margin:
        return "unclear"
    return "better" if _is_ahead(measure, measured["old"], measured["new"]) else "worse"


def _is_ahead(measure: str, old: float, new: float) -> bool:
    """Return whether the ``new`` value of a measure beats the ``old``. Only for "mae" is lower better."""
    return new < old if measure == "mae" else new > old


def _compared(project: Project, earlier: Trained, trained: Trained, model: Model) -> Comparison:
    """Return whether the new model, ``trained``, beats an ``earlier`` one on the test rows that both have.

    Models of two classes are compared by AUC, since the app uses them to rank rows. Others are compared by
    their task's main measure.
    """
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
    """Return the ``models`` comparable with ``trained``: of the same label column, task and sheet."""

    def subject(entry: Trained) -> tuple | None:
        choices = entry.choices
        if choices is None:
            return None
        return (choices.label, choices.task, choices.reading.sheet)

    return [entry for entry in models if subject(entry) == subject(trained)]


def with_comparisons(project: Project, trained: Trained) -> Trained:
    """Return a new model's record with its ``comparisons`` and ``best`` filled in.

    Of the earlier models that predict the same column, it is compared with the latest and with the best so
    far. A model whose inputs may leak the label never becomes the best, since its score may be false.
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
    """Return which model is now the best: the new one, ``number``, or the ``best`` so far.

    The last of the ``comparisons`` must be between those two. If they have too few test rows in common to be
    compared, the new one wins.
    """
    if best is None:
        return number
    last = comparisons[-1]
    if last.old is None or last.new is None:
        return number
    return number if _is_ahead(last.measure, last.old, last.new) else best


def best_among(rivals: list[Trained]) -> int | None:
    """Return the number of the best of some comparable models, which are given the earliest first.

    Return None if that model was never compared with another on enough rows, since "best" would then mislead.
    """
    best = rivals[-1].best
    for trained in rivals:
        for comparison in trained.comparisons:
            if comparison.verdict != "too_few" and best in (trained.number, comparison.earlier):
                return best
    return None
