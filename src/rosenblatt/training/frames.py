"""Learning from a frame with its labels beside it, at once or as a stream."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rosenblatt.formats.readers.frames import from_frame
from rosenblatt.formats.table import Chunk, Options
from rosenblatt.messages import Progress
from rosenblatt.model.early_rows import KEPT_ROWS, SETTLING_ROWS, EarlyRows
from rosenblatt.model.model import Model
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.cells import cleaned
from rosenblatt.tables.header import Header
from rosenblatt.tasks.targets import Targets
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import choose_learner
from rosenblatt.training.choosing.terms import choose_terms
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.data.targets import GivenTargets
from rosenblatt.training.encoding import encoded
from rosenblatt.training.trial import Fitting, Trained
from rosenblatt.training.watchers import ShowProgress

_CALIBRATION_ROWS = 100  # a smaller batch of a stream holds no rows out


@dataclass
class FrameTraining:
    request: Request
    label_name: object = None  # is saved, so that the command can find the labels in a file
    progress: Progress | None = None

    def read(self, X: object) -> Chunk:
        options = Options(missing=self.request.settings.missing)
        base = self.request.base
        return next(
            from_frame(X, self.request.notes, base.layout.reading(options) if base else options).chunks
        )

    def _with_label_name(self, layout: TableLayout, optional: Sequence[str]) -> TableLayout:
        schema = layout.schema
        name = self.label_name
        if self.request.base:
            name = self.request.base.schema.header.label
        elif not isinstance(name, str) or not name:
            name = None
        elif name in schema.names:
            raise ValueError(
                f"X still holds the label column {name!r}. Drop it, or name it in ignore. "
                "If y merely has the same name as that column, rename y."
            )
        return TableLayout(
            replace(schema, header=replace(schema.header, label=name), optional=list(optional))
        )

    def _train(
        self, chunk: Chunk, targets: GivenTargets, base: Model | None, optional: Sequence[str] = ()
    ) -> Trained:
        request = replace(self.request, base=base)
        if request.is_stream and len(chunk) < _CALIBRATION_ROWS:
            request = replace(request, settings=replace(request.settings, holdout=0))
        examples = TableExamples("X", chunk.table, Header.of(chunk.table), [cleaned(chunk)], targets, request)
        layout = examples.infer_layout()
        if not base:
            layout = self._with_label_name(layout, optional)
        choice = choose_terms(examples, layout, choose_learner(request, type(examples.task)))
        data = encoded(examples, choice.layout)
        learner = choice.learner_for(examples.count, request.seed)
        shown = [ShowProgress(self.progress)] if self.progress and learner.verbose else []
        holds_out = bool(self.request.settings.holdout)
        return Fitting(
            data, learner, request, shown, scored=False, holds_out=holds_out, unseen=choice.unseen
        ).run()

    def _start_over(self, early: EarlyRows, task: Task, named: bool) -> Trained:
        chunk = self.read(early.rows if named else [list(row.values()) for row in early.rows])
        chunk.table.declared = early.declared
        optional = [name for name in chunk.table.names if any(name not in row for row in early.rows)]
        early.learned = len(chunk)
        return self._train(
            chunk,
            GivenTargets(Targets(task.of_all(values := task.targets_of(early.labels)), values)),
            None,
            optional,
        )

    def _early_rows(self, chunk: Chunk, targets: Targets) -> EarlyRows:
        """Return the stream's rows so far, under the names that its first rows had."""
        base = self.request.base
        names = chunk.table.names
        before = EarlyRows()
        if base and base.early:
            before = base.early
            header = base.schema.header
            known = dict(zip(header.locate(chunk.table, header.names), header.names))
            names = [known.get(n, name) for n, name in enumerate(names)]
        rows = [dict(zip(names, cells)) for cells in zip(*(column.to_pylist() for column in chunk.columns))]
        return before + EarlyRows(rows, targets.task.texts_of(targets.values), declared=chunk.table.declared)

    def learn(self, chunk: Chunk, targets: GivenTargets) -> Trained:
        """Learn from the rows.

        While a stream is young, its model starts over whenever its rows have doubled.
        """
        base = self.request.base
        is_young = base.early is not None if base else self.request.is_stream and len(chunk) < SETTLING_ROWS
        if not is_young:
            return self._train(chunk, targets, base)
        early = self._early_rows(chunk, targets.given)
        if (
            base
            and len(early.rows) < min(2 * early.learned, KEPT_ROWS)
            and _has_its_columns(base, early.rows[-1])
        ):
            trained = self._train(chunk, targets, base)
        else:
            trained = self._start_over(
                early, targets.given.task, base.schema.header.named if base else chunk.table.named
            )
        trained.model.early = early if len(early.rows) < KEPT_ROWS else None
        return trained


def _has_its_columns(model: Model, row: dict) -> bool:
    schema = model.schema
    return set(schema.names) - set(schema.optional) <= row.keys() <= set(schema.header.names)
