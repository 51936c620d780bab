"""Scoring a model: on encoded rows, or on labelled files."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Place, Refusal
from rosenblatt.model.layout import AnyChunk, Opened
from rosenblatt.model.model import Model
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task, Verdicts
from rosenblatt.training.data.rows import RowSet
from rosenblatt.training.scoring.drift import Drift

_MISTAKES = 10


@dataclass(order=True)
class Mistake:
    size: float
    row: int  # among all rows read, from 0
    truth: float
    predicted: float
    place: Place | None = None
    cells: list[tuple[str, str]] | None = None

    def look_up(self, chunk: AnyChunk, n: int) -> None:
        """Take its place and cells from row n of a chunk."""
        self.place, self.cells = chunk.at(n), chunk.named_cells(n)


class Evaluation:
    """A model's results on some rows: exact counts, a sample of scores, and the worst mistakes."""

    def __init__(self, task: Task) -> None:
        self.task, self.tally = task, task.tally()
        self.sample = ScoreSample.of(np.zeros((0, task.outputs)), np.zeros(0, int), np.zeros(0, int))
        self.mistakes: list[Mistake] = []
        self.wrong = 0

    def add(self, truth: Array, verdicts: Verdicts, rows: Array, weights: Array | None = None) -> None:
        self.tally.add(truth, verdicts, weights)
        self.sample = self.sample.followed_by(ScoreSample.of(verdicts.scores, truth, rows, weights))
        sizes = self.task.error_sizes(truth, verdicts)
        wrong = np.flatnonzero(~np.isnan(sizes))
        for n in wrong[np.argsort(-sizes[wrong], kind="stable")[:_MISTAKES]]:
            self.mistakes.append(
                Mistake(float(sizes[n]), int(rows[n]), truth[n].item(), verdicts.predicted[n].item())
            )
        self.mistakes, self.wrong = sorted(self.mistakes, reverse=True)[:_MISTAKES], self.wrong + len(wrong)

    def summary(self) -> Facts:
        return self.tally.summary(self.sample)


def evaluate_rows(model: Model, rows: RowSet, held_only: bool) -> Evaluation:
    evaluation = Evaluation(model.task)
    for block in map(rows.load, range(rows.size)):
        chosen = np.arange(len(block.labels), dtype=np.uint32)
        if held_only:
            chosen = chosen[block.held]
        for start in range(0, len(chosen), model.rows_at_once):
            some = chosen[start : start + model.rows_at_once]
            evaluation.add(
                block.labels[some],
                model.verdicts(block.rows, some),
                some if block.numbers is None else block.numbers[some],
                None if block.weights is None else block.weights[some],
            )
    return evaluation


def _evaluate_file(
    evaluation: Evaluation, model: Model, data: Opened, label: str | int | None, drift: Drift | None
) -> None:
    for labelled in (model.layout.shown().labelled(chunk, label) for chunk in data.chunks):
        if not len(labelled.chunk):
            continue
        truth = evaluation.tally.truth_of(labelled, data.notes, data.place)
        for part, encoded in model.encoded([labelled.chunk]):
            first = evaluation.tally.rows
            evaluation.add(truth[: len(part)], model.judge(encoded), first + np.arange(len(part)))
            truth = truth[len(part) :]
            for mistake in (mistake for mistake in evaluation.mistakes if mistake.row >= first):
                mistake.look_up(part, mistake.row - first)
            if drift and encoded.typed:
                drift.see(encoded.typed.values)


def evaluate_files(
    model: Model, files: Iterable[Opened], label: str | int | None, drift: Drift | None = None
) -> Evaluation:
    evaluation, name = Evaluation(model.task), None
    for data in files:
        name = name or data.name
        _evaluate_file(evaluation, model.reading(data), data, label, drift)
    if not evaluation.tally.rows:
        raise Refusal("no_labelled_rows", file=name)
    if evaluation.tally.unseen == evaluation.tally.rows:
        raise Refusal("no_known_label", file=name, names=model.task.spellings)
    return evaluation
