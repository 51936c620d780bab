"""Two models on the same rows, for ``evaluate --against``: which is better, and which decisions differ."""

from dataclasses import replace

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.messages import Facts, Refusal
from rosenblatt.model.layout import AnyChunk, Opened
from rosenblatt.model.model import Model
from rosenblatt.tasks.comparison import RowAnswers
from rosenblatt.training.scoring.file_scorer import FileScorer, Judged


def _answers_in(judged: Judged) -> RowAnswers:
    weights = np.ones(len(judged.truth)) if judged.weights is None else judged.weights
    return RowAnswers(judged.chunk.lines, judged.truth, judged.verdicts.predicted, weights)


class Versus:
    """Scores an old model on each chunk that the ``new`` one has just been scored on."""

    def __init__(self, old: Model, new: FileScorer, options: Options) -> None:
        if old.task.name != new.model.task.name:
            raise Refusal("against_other_task")
        self._options = old.layout.reading(options)
        self._new = new
        self._comparison = new.model.task.comparison_with(old.task)
        self._old_answers: list[RowAnswers] = []
        self._new_answers: list[RowAnswers] = []
        self.old = FileScorer(old, onlookers=[lambda judged: self._old_answers.append(_answers_in(judged))])
        new.onlookers.append(lambda judged: self._new_answers.append(_answers_in(judged)))

    def begin(self, data: Opened) -> None:
        """The old model reads the cells by its own training, and its notes on them are not shown."""
        self._data = (
            replace(data, options=self._options, notes=Notes(), styles={})
            if isinstance(data, Table)
            else data
        )
        self.old.label, self.old.weight = self._new.label_column(), self._new.weight
        self.old.begin(self._data)

    def score(self, chunk: AnyChunk) -> None:
        if isinstance(chunk, Chunk) and isinstance(self._data, Table):
            chunk = replace(chunk, table=self._data)
        self.old.score(chunk)
        if self.old.rows != self._new.rows:
            raise Refusal("against_other_rows")
        if self._new_answers:
            sides = self._old_answers, self._new_answers
            self._comparison.add(*(RowAnswers(*map(np.concatenate, zip(*parts))) for parts in sides))
            self._old_answers = []
            self._new_answers = []

    def summary(self) -> Facts:
        old = self.old.result()
        new = self._new.result()
        details = self._comparison.details(old.sample, new.sample, new.is_weighted)
        return self._comparison.difference() | details
