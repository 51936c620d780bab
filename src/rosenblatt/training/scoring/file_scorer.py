"""Scoring a model on a file's rows, a chunk at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.messages import Refusal
from rosenblatt.model.empty_columns import EmptyColumns
from rosenblatt.model.layout import AnyChunk, Encoded, Opened
from rosenblatt.model.model import Model
from rosenblatt.model.table_layout import with_amounts
from rosenblatt.options.groups import Columns
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.training.data.targets import checked_weights
from rosenblatt.training.scoring import baselines
from rosenblatt.training.scoring.evaluation import Evaluation


class Judged(NamedTuple):
    """Some labelled rows of a file, with a model's answers."""

    chunk: AnyChunk
    encoded: Encoded
    truth: Array
    verdicts: Verdicts
    weights: Array | None


# A function that is shown all rows that a ``FileScorer`` scores, to collect further figures from them.
Onlooker = Callable[[Judged], None]


class Scorer(Protocol):
    """Something that ``score_file`` hands a file's chunks to."""

    def begin(self, data: Opened) -> None:
        """Get ready for the chunks of an opened file."""

    def score(self, chunk: AnyChunk) -> None:
        """Take in the next chunk of the file that was passed to ``begin``."""


def score_file(data: Opened, scorers: Sequence[Scorer]) -> None:
    """Read an opened file once, and hand each chunk to the scorers in turn."""
    for scorer in scorers:
        scorer.begin(data)
    for chunk in data.chunks:
        for scorer in scorers:
            scorer.score(chunk)


def cells_named(chunk: AnyChunk, column: str | int) -> Cells:
    """Return a chunk's cells in a column that is given by name or number. A LIBSVM chunk is refused."""
    if not isinstance(chunk, Chunk):
        raise Refusal("sparse_columns", file=chunk.file.name)
    return Cells(cleaned(chunk), chunk.table.column(column))


def _read_weights(cells: Cells) -> Array:
    column = NumberColumn(cells.name)
    column.survey(cells)
    return checked_weights(cells, column.parse(cells))


class FileScorer:
    """A ``Scorer`` that adds a model's results on the labelled rows of one or more files to an evaluation.

    ``label`` and ``weight`` give columns by name or number. By default, the labels are where they were in
    training, and rows have no weights. Each of the ``onlookers`` is shown all rows that are scored.
    """

    def __init__(
        self,
        model: Model,
        label: Columns | None = None,
        weight: str | int | None = None,
        onlookers: Sequence[Onlooker] = (),
    ) -> None:
        self.model = model
        self.label = label
        self.weight = weight
        self.onlookers = list(onlookers)
        self.evaluation = Evaluation(model.task, baselines.rule_of(model))
        self._empty_columns = EmptyColumns(model)
        self._first_file = ""  # its name, for messages

    def begin(self, data: Opened) -> None:
        """Get ready for the chunks of an opened file."""
        self._data = data
        self._file_model = self.model.reading(data)  # the model, with a layout that reads this file
        if not self._first_file:
            self._first_file = data.name

    @property
    def rows(self) -> int:
        """The number of rows that have been scored so far."""
        return self.evaluation.tally.rows

    def label_columns(self) -> list[int] | None:
        """Return the numbers, from 1, of the present file's columns of labels. A LIBSVM file has none."""
        if not isinstance(self._data, Table):
            return None
        schema = self._file_model.schema
        return [
            1 + position for position in schema.header.label_positions(self._data, self.label, schema.names)
        ]

    def score(self, chunk: AnyChunk) -> None:
        """Score a chunk's rows. As in training, those with no label or a weight of zero are skipped."""
        model = self._file_model
        layout = model.layout.shown()
        several = model.task.takes_several
        labelled = layout.labelled(chunk, self.label, several)
        if labelled.cells and not (model.task.has_classes or several):
            labelled = layout.labelled(with_amounts(labelled.cells), self.label, several)
        weights = None
        if self.weight is not None and len(labelled.chunk):
            weights = _read_weights(cells_named(labelled.chunk, self.weight))
            if isinstance(labelled.chunk, Chunk) and not weights.all():
                labelled = layout.labelled(labelled.chunk.take(weights > 0), self.label, several)
                weights = weights[weights > 0]
        if not len(labelled.chunk):
            return
        truth = self.evaluation.tally.truth_of(labelled, self._data.notes, self._data.place)
        rows_done = 0
        for part, encoded in model.encoded([labelled.chunk]):
            self._empty_columns.see(part, encoded)
            rows = rows_done + np.arange(len(part))
            part_weights = None if weights is None else weights[rows]
            verdicts = model.judge(encoded)._replace(baseline=baselines.amounts_by_rule(model, encoded))
            self._record(Judged(part, encoded, truth[rows], verdicts, part_weights))
            rows_done += len(part)

    def _record(self, judged: Judged) -> None:
        """Add scored rows to the evaluation, keep the cells of any new mistakes, and tell the onlookers."""
        first_row = self.rows
        positions = first_row + np.arange(len(judged.chunk))
        self.evaluation.add(judged.truth, judged.verdicts, positions, judged.weights)
        for mistake in self.evaluation.mistakes:
            if mistake.row >= first_row:
                mistake.look_up(judged.chunk, mistake.row - first_row)
        for onlooker in self.onlookers:
            onlooker(judged)

    def result(self) -> Evaluation:
        """Return the evaluation of all files. It is refused if no row had a label that the model knows."""
        if not self.rows:
            raise Refusal("no_labelled_rows", file=self._first_file)
        self._empty_columns.check()
        if self.evaluation.tally.unseen == self.rows:
            raise Refusal("no_known_label", file=self._first_file, names=self.model.task.spellings)
        return self.evaluation
