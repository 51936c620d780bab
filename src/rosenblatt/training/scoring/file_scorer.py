"""Scoring a model on a file's rows, a chunk at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.messages import Refusal
from rosenblatt.model.layout import AnyChunk, Encoded, Opened
from rosenblatt.model.model import Model
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.training.scoring.evaluation import Evaluation


class Judged(NamedTuple):
    """Some labelled rows of a file, with a model's answers."""

    chunk: AnyChunk
    encoded: Encoded
    truth: Array
    verdicts: Verdicts
    weights: Array | None


Onlooker = Callable[[Judged], None]


def cells_named(chunk: AnyChunk, column: str | int) -> Cells:
    """Return the cells of a column that a flag names."""
    if not isinstance(chunk, Chunk):
        raise Refusal("sparse_columns", file=chunk.file.name)
    return Cells(cleaned(chunk), chunk.table.column(column))


def _weights_in(cells: Cells) -> Array:
    column = NumberColumn(cells.name)
    column.survey(cells)
    values = column.parse(cells)
    for unfit in np.flatnonzero(~(values >= 0) & (cells.counts > 0)).tolist():
        raise Refusal("bad_weight", place=cells.style.place, cell=cells.place(unfit))
    return values[cells.index]


class FileScorer:
    """``label`` and ``weight`` name columns. Each of the ``onlookers`` sees all rows that are scored."""

    def __init__(
        self,
        model: Model,
        label: str | int | None = None,
        weight: str | int | None = None,
        onlookers: Sequence[Onlooker] = (),
    ) -> None:
        self.model = model
        self.label = label
        self.weight = weight
        self.onlookers = list(onlookers)
        self.evaluation = Evaluation(model.task)
        self._file = ""

    def begin(self, data: Opened) -> None:
        """Get ready for the chunks of this file."""
        self._data, self._reader, self._file = data, self.model.reading(data), self._file or data.name

    @property
    def rows(self) -> int:
        return self.evaluation.tally.rows

    def label_column(self) -> int | None:
        """Return the number, from 1, of the present file's column of labels. A LIBSVM file has none."""
        if not isinstance(self._data, Table):
            return None
        schema = self._reader.schema
        return 1 + schema.header.label_position(self._data, self.label, schema.names)

    def score(self, chunk: AnyChunk) -> None:
        model = self._reader
        evaluation = self.evaluation
        weights = None
        labelled = model.layout.shown().labelled(chunk, self.label)
        if self.weight is not None and len(labelled.chunk):
            weights = _weights_in(cells_named(labelled.chunk, self.weight))
            if isinstance(labelled.chunk, Chunk) and not weights.all():  # as in training, those are skipped
                labelled = model.layout.shown().labelled(labelled.chunk.take(weights > 0), self.label)
                weights = weights[weights > 0]
        if not len(labelled.chunk):
            return
        truth = evaluation.tally.truth_of(labelled, self._data.notes, self._data.place)
        start = self.rows
        for part, encoded in model.encoded([labelled.chunk]):
            first = self.rows
            verdicts = model.judge(encoded)
            rows = np.arange(len(part)) + first - start
            judged = Judged(part, encoded, truth[rows], verdicts, None if weights is None else weights[rows])
            evaluation.add(judged.truth, verdicts, start + rows, judged.weights)
            for mistake in (mistake for mistake in evaluation.mistakes if mistake.row >= first):
                mistake.look_up(part, mistake.row - first)
            for onlooker in self.onlookers:
                onlooker(judged)

    def result(self) -> Evaluation:
        if not self.rows:
            raise Refusal("no_labelled_rows", file=self._file)
        if self.evaluation.tally.unseen == self.rows:
            raise Refusal("no_known_label", file=self._file, names=self.model.task.spellings)
        return self.evaluation


class Scorer(Protocol):
    def begin(self, data: Opened) -> None: ...

    def score(self, chunk: AnyChunk) -> None: ...


def score_file(data: Opened, scorers: Sequence[Scorer]) -> None:
    """Read the file once, and hand each chunk to the scorers in turn."""
    for scorer in scorers:
        scorer.begin(data)
    for chunk in data.chunks:
        for scorer in scorers:
            scorer.score(chunk)
