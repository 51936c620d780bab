"""Training on a data frame whose labels are given beside it, at once or as a stream of batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rosenblatt.formats.readers.frames import from_frame
from rosenblatt.formats.table import Chunk, Options
from rosenblatt.messages import Progress
from rosenblatt.model.early_rows import KEPT_ROWS, SETTLING_ROWS, EarlyRows
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.model import Model
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.header import Header
from rosenblatt.tasks.targets import Targets
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.columns import choose_columns
from rosenblatt.training.choosing.learner import choose_learner
from rosenblatt.training.choosing.terms import choose_terms
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.data.targets import GivenTargets, RowAttributes
from rosenblatt.training.encoding import encode
from rosenblatt.training.timing.finding import settle_time
from rosenblatt.training.timing.scoring import score_on_later_rows
from rosenblatt.training.trial import Fitting, Trained
from rosenblatt.training.watchers import ShowProgress

_CALIBRATION_ROWS = 100  # a smaller batch of a stream holds no rows out


@dataclass
class FrameTraining:
    """One call of a table estimator's ``fit`` or ``partial_fit``: ``read`` the frame, then ``learn`` it."""

    request: Request
    # The name of y, or those of its columns. It is saved, so that the command can find the labels in a file.
    label_name: object = None
    progress: Progress | None = None

    def read(self, X: object) -> Chunk:
        """Return all of a frame's cells as one chunk, read as the base model, if any, read its own rows."""
        options = Options(missing=self.request.settings.missing)
        if self.request.base:
            options = self.request.base.layout.reading(options)
        return next(from_frame(X, self.request.notes, options).chunks)

    def learn(self, chunk: Chunk, targets: GivenTargets) -> Trained:
        """Return a model that has learned the chunk's rows, on top of the base model if there is one.

        A stream that begins with very few rows cannot show what its columns are like. So its model keeps its
        early rows, and starts over from them whenever they have doubled or their columns have changed.
        """
        base = self.request.base
        if base:
            keeps_early_rows = base.early is not None
        else:
            keeps_early_rows = self.request.is_stream and len(chunk) < SETTLING_ROWS
        if not keeps_early_rows:
            return self._train(chunk, targets, base)
        early = self._early_rows(chunk, targets)
        if base and not _must_start_over(base, early):
            trained = self._train(chunk, targets, base)
        else:
            has_names = base.schema.header.named if base else chunk.table.named
            trained = self._start_over(early, targets.given.task, has_names)
        trained.model.early = early if len(early.rows) < KEPT_ROWS else None
        return trained

    def _train(
        self, chunk: Chunk, targets: GivenTargets, base: Model | None, optional: Sequence[str] = ()
    ) -> Trained:
        """Take the steps of ``pipeline.train`` on one chunk, up to the fit, and return the model.

        ``base`` is the model to continue, if any. ``optional`` names the columns that later rows may lack.
        """
        request = replace(self.request, base=base)
        if request.is_stream and len(chunk) < _CALIBRATION_ROWS:
            request = replace(request, settings=replace(request.settings, holdout=0))
        examples = TableExamples("X", chunk.table, Header.of(chunk.table), [cleaned(chunk)], targets, request)
        layout = choose_columns(examples)
        settle_time(examples, layout)
        if not base:
            layout = self._with_label_name(layout, optional)
        wanted = choose_learner(request, type(examples.task), layout, examples.count)
        choice = choose_terms(examples, layout, wanted)
        data = encode(examples, choice.layout)
        learner = choice.learner_for(examples.count, request.seed)
        dated = score_on_later_rows(examples, choice.layout, learner)
        progress_watchers = [ShowProgress(self.progress)] if self.progress and learner.verbose else []
        fitting = Fitting(
            data,
            learner,
            request,
            progress_watchers,
            needs_score=False,
            holds_out=bool(self.request.settings.holdout),  # as the user asked, however small this batch is
            fold_scores=choice.fold_scores,
            dated=dated,
        )
        return fitting.run()

    def _with_label_name(self, layout: FileLayout, optional: Sequence[str]) -> TableLayout:
        """Return the layout with the label's name, and with the ``optional`` columns that rows may lack."""
        schema = layout.schema
        assert schema
        name = self.label_name
        indicators = []
        if isinstance(name, list) and len(name) > 1 and all(isinstance(column, str) for column in name):
            indicators = name
            name = next((column for column in indicators if column in schema.names), indicators[0])
        if self.request.base:
            name = self.request.base.schema.header.label
        elif not isinstance(name, str) or not name:
            name = None
        elif name in schema.names:
            raise ValueError(
                f"X still holds the label column {name!r}. Drop it, or name it in ignore. "
                "If y merely has the same name as that column, rename y."
            )
        header = replace(schema.header, label=name, indicators=indicators)
        return TableLayout(replace(schema, header=header, optional=list(optional)))

    def _early_rows(self, chunk: Chunk, targets: GivenTargets) -> EarlyRows:
        """Return all of a stream's rows so far, the chunk's included, under the first rows' column names."""
        base = self.request.base
        names = chunk.table.names
        earlier = EarlyRows()
        if base and base.early:
            earlier = base.early
            header = base.schema.header
            first_names = dict(zip(header.locate(chunk.table, header.names), header.names))  # by position
            names = [first_names.get(n, name) for n, name in enumerate(names)]
        columns = [column.to_pylist() for column in chunk.columns]
        rows = [dict(zip(names, cells)) for cells in zip(*columns)]
        labels = targets.given.task.texts_of(targets.given.values)
        given_weights = targets.given_attributes.weights
        weights = {} if given_weights is None else dict(enumerate(given_weights.tolist()))
        return earlier + EarlyRows(rows, labels, declared=chunk.table.declared, weights=weights)

    def _start_over(self, early: EarlyRows, task: Task, has_names: bool) -> Trained:
        """Train a new model on a stream's early rows. ``has_names`` says if their columns had names."""
        if has_names:
            chunk = self.read(early.rows)
        else:
            chunk = self.read([list(row.values()) for row in early.rows])
        chunk.table.declared = early.declared
        optional = [name for name in chunk.table.names if any(name not in row for row in early.rows)]
        early.learned = len(chunk)
        early.unsaved = 0
        values = task.targets_of(early.labels)
        weights = None
        if early.weights:
            weights = np.array([early.weights.get(n, 1.0) for n in range(len(values))])
        targets = GivenTargets(Targets(task.of_all(values), values), RowAttributes(weights))
        return self._train(chunk, targets, base=None, optional=optional)


def _must_start_over(model: Model, early: EarlyRows) -> bool:
    """Return whether a young stream's model should be trained afresh on all the rows that it has kept.

    It should once those ``early`` rows have doubled or reached their limit, or if the latest has other
    columns.
    """
    if len(early.rows) >= min(2 * early.learned, KEPT_ROWS):
        return True
    schema = model.schema
    latest_names = set(early.rows[-1])
    required_names = set(schema.names) - set(schema.optional)
    lacks_column = not required_names.issubset(latest_names)
    has_new_column = not latest_names.issubset(schema.header.names)
    return lacks_column or has_new_column
