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


def _joined(parts: list[RowAnswers]) -> RowAnswers:
    """Return the answers for several runs of rows as one."""
    return RowAnswers(*(np.concatenate(arrays) for arrays in zip(*parts)))


class Versus:
    """A ``Scorer`` that compares an ``old`` model with that of the scorer ``new``, row by row.

    It must be given each chunk just after ``new`` has scored the chunk.
    """

    def __init__(self, old: Model, new: FileScorer, options: Options) -> None:
        if old.task.name != new.model.task.name:
            raise Refusal("against_other_task")
        self._options = old.layout.reading(options)
        self._new = new
        self._comparison = new.model.task.comparison_with(old.task)
        # Each model's answers for the present chunk.
        self._old_answers: list[RowAnswers] = []
        self._new_answers: list[RowAnswers] = []
        self.old = FileScorer(old, onlookers=[lambda judged: self._old_answers.append(_answers_in(judged))])
        new.onlookers.append(lambda judged: self._new_answers.append(_answers_in(judged)))

    def begin(self, data: Opened) -> None:
        """Get ready for a file. The old model reads the cells in its own way, and its notes are dropped."""
        if isinstance(data, Table):
            data = replace(data, options=self._options, notes=Notes(), styles={})
        self._data = data
        self.old.label = self._new.label_columns()
        self.old.weight = self._new.weight
        self.old.begin(data)

    def score(self, chunk: AnyChunk) -> None:
        """Score the old model on a chunk, and compare its answers with those that the new model gave."""
        if isinstance(chunk, Chunk) and isinstance(self._data, Table):
            chunk = replace(chunk, table=self._data)
        self.old.score(chunk)
        if self.old.rows != self._new.rows:
            raise Refusal("against_other_rows")
        if self._new_answers:
            self._comparison.add(_joined(self._old_answers), _joined(self._new_answers))
            self._old_answers = []
            self._new_answers = []

    def summary(self) -> Facts:
        """Return by how much the two models' scores differ, and on which rows their answers do."""
        old = self.old.result()
        new = self._new.result()
        details = self._comparison.details(old.sample, new.sample, new.is_weighted)
        return self._comparison.difference() | details
